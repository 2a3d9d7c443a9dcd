"""`downwind dags test`: one run in this process, with no server."""

from __future__ import annotations

from argparse import Namespace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, main, output
from downwind.cli.dags import drawing
from downwind.core.reasons import name_of
from downwind.core.records import Instance
from downwind.core.states import FAILURES, RunState

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "test", test, "run a DAG here and now, with no server, and keep nothing", "dag_id")
    parser.add_argument("logical_date", nargs="?", type=flags.moment, help="(default: now)")
    parser.add_argument("-c", "--conf", type=flags.json_object, help="the run's conf, as JSON")
    parser.add_argument(
        "--mark-success-pattern", type=flags.pattern, metavar="REGEX", help="tasks to take as done, by their whole id"
    )
    flags.add_source(parser, "-f", "--dagfile-path")
    flags.switch(parser, "--show-dagrun", "print the run as a Graphviz graph")
    parser.add_argument("--save-dagrun", type=Path, metavar="FILE", help="save that graph")
    flags.refuse(parser, drawing.NO_IMGCAT, "--imgcat-dagrun")
    flags.refuse(parser, "Use `downwind dags trigger --wait` for a run through the scheduler.", "--use-executor")


def test(arguments: Namespace) -> int:
    with main.importing():
        from downwind.cli import stage
        from downwind.sdk.describe import describe

    with stage.loaded(arguments.dag_id, arguments.source, arguments.bundle_name) as (rehearsal, dag):
        result = rehearsal.play(
            dag,
            logical_date=arguments.logical_date or datetime.now(UTC),
            conf=arguments.conf,
            mark_success_pattern=arguments.mark_success_pattern,
        )
    worst_last = sorted(result.instances, key=lambda one: one.state in FAILURES)
    for file in [None] * arguments.show_dagrun + [arguments.save_dagrun] * bool(arguments.save_dagrun):
        drawing.deliver(drawing.of_dag(describe(dag), {one.task_id: one.state for one in worst_last}), file)
    never = datetime.max.replace(tzinfo=UTC)
    output.say("")
    output.show(
        map(_row, sorted(result.instances, key=lambda one: one.end_date or never)), "table", empty="No task ran."
    )
    output.say(f"\nThe run of {dag.dag_id} {'succeeded' if result.run.state is RunState.SUCCESS else 'failed'}.")
    return 0 if result.run.state is RunState.SUCCESS else 1


def _row(instance: Instance) -> output.Row:
    took = instance.end_date - instance.start_date if instance.start_date and instance.end_date else None
    return {
        "task": name_of(instance),
        "state": instance.state,
        "tries": instance.try_number,
        "seconds": None if took is None else f"{took.total_seconds():.2f}",
        "error": instance.error and str(instance.error).partition("\n")[0],
    }
