"""`downwind backfill`, and Airflow 2's `dags backfill`."""

from __future__ import annotations

import argparse
from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from downwind.actions import backfills as actions
from downwind.actions import lookup
from downwind.cli import flags, home, output, progress, survey
from downwind.core.errors import Invalid, NotFound
from downwind.core.states import RunState
from downwind.store import backfills, partitions, runs
from downwind.store.backfills import BackfillRecord

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "backfill", "run a DAG over a range of past dates")
    parser = flags.command(verbs, "create", create, "queue a run for each date in a range", formats=True)
    parser.add_argument("--dag-id", required=True)
    _add_options(parser, dates=("--from-date", "--to-date"), conf="--dag-run-conf")
    about = "which dates that have a run get it again (default: none)"
    parser.add_argument("--reprocess-behavior", choices=("none", "failed", "completed"), default="none", help=about)
    flags.switch(parser, "-w --wait", "show its progress until it ends, and exit with 1 if a run fails")
    about = "whether runs of a git bundle that are run again move to the latest commit"
    parser.add_argument("--run-on-latest-version", action=argparse.BooleanOptionalAction, help=about)

    parser = flags.command(verbs, "list", list_backfills, "list the backfills", formats=True)
    parser.add_argument("--dag-id")
    for name, about in (
        ("pause", "start no more of its runs"),
        ("unpause", "let it go on"),
        ("cancel", "fail the runs that have not started"),
    ):
        flags.command(verbs, name, partial(steer, name), about).add_argument("id", type=flags.whole(1), metavar="ID")


def register_airflow2(dag_verbs: Commands) -> None:
    about = "Airflow 2's form of `downwind backfill create --wait`"
    parser = flags.command(dag_verbs, "backfill", create, about, "dag_id", formats=True)
    _add_options(parser, dates=("-s --start-date", "-e --end-date"), conf="-c --conf")
    for flag, value in (("--rerun-failed-tasks", "failed"), ("--reset-dagruns", "completed")):
        about = f"as --reprocess-behavior {value}"
        parser.add_argument(flag, dest="reprocess_behavior", action="store_const", const=value, help=about)
    parser.set_defaults(wait=True, reprocess_behavior="none")
    flags.tolerate(parser, "-y --yes", "-l --local", "-x --donot-pickle", "--continue-on-failures", "--delay-on-limit=")
    flags.tolerate(parser, "-I --ignore-first-depends-on-past")
    unsupported = ("-m --mark-success", "--pool", "--disable-retry", "--treat-dag-as-regex", "--treat-dag-id-as-regex")
    flags.refuse(parser, "A backfill is of one DAG, and its runs are ordinary ones.", *unsupported)
    flags.refuse(parser, flags.ONE_FOLDER, "-S --subdir")


def _add_options(parser: argparse.ArgumentParser, *, dates: tuple[str, str], conf: str) -> None:
    for spellings, dest, end in zip(dates, ("from_date", "to_date"), ("first", "last"), strict=True):
        about = f"the {end} logical date"
        parser.add_argument(*spellings.split(), dest=dest, type=flags.as_written, metavar="DATE", help=about)
    parser.add_argument(*conf.split(), dest="conf", type=flags.json_object, default={}, help="each run's conf, as JSON")
    parser.add_argument("--max-active-runs", type=flags.whole(1), metavar="N", help="(default: the DAG's own)")
    parser.add_argument(
        "-t", "--task-regex", type=flags.pattern, metavar="REGEX", help="only tasks whose id holds a match"
    )
    flags.switch(parser, "-i --ignore-dependencies", "with --task-regex, leave out the tasks above them")
    flags.switch(parser, "-B --run-backwards", "the latest date first")
    flags.switch(parser, "-n --dry-run", "only show what would be run")


def create(arguments: Namespace) -> int:
    survey.refresh()
    backfill, database = _described(arguments), home.database()
    steps = actions.preview(database, backfill)
    due = [step for step in steps if step.action in ("create", "rerun")]
    if due and not arguments.dry_run:
        steps = actions.create(database, backfill, home.user(), getattr(arguments, "run_on_latest_version", None))
        with database.write() as tx:
            home.log_change(tx, "backfill_create", dag_id=backfill.dag_id, id=backfill.id, runs=len(due))
    rows = [
        (
            {"partition_key": step.plan.partition.key}
            if step.plan.partition
            else {"logical_date": step.plan.interval.start}
        )
        | {"action": step.action}
        for step in steps
    ]
    output.show(rows, arguments.output, empty="The schedule has no date in this range that is due yet.")
    if arguments.dry_run:
        return 0
    if not due:
        hint = " To run dates again, see --help." if steps else ""
        raise Invalid(f"There is nothing to run, so no backfill was made.{hint}")
    output.note(f"The backfill {backfill.id} has {output.counted(len(due), 'run')}.")
    if arguments.wait:
        return _wait(backfill)
    progress.mention_obstacles(backfill.dag_id)
    return 0


def _described(arguments: Namespace) -> BackfillRecord:
    start, end = arguments.from_date, arguments.to_date
    if not (start or end):
        raise Invalid("A backfill needs a range of dates. See --help.")
    with home.reading() as tx:
        graph = lookup.runnable_graph(tx, arguments.dag_id)
    backfill = BackfillRecord(
        dag_id=arguments.dag_id,
        from_date=start or end,
        to_date=end or start,
        conf=arguments.conf,
        reprocess=arguments.reprocess_behavior,
        max_active_runs=arguments.max_active_runs or graph.spec.max_active_runs,
        backwards=arguments.run_backwards,
    )
    if arguments.task_regex:
        chosen = set(filter(arguments.task_regex.search, graph.tasks))
        if not chosen:
            raise NotFound(f"No task's id matches {arguments.task_regex.pattern!r}. See `downwind tasks list`.")
        backfill.task_ids = tuple(sorted(chosen if arguments.ignore_dependencies else chosen | graph.ancestors(chosen)))
    elif arguments.ignore_dependencies:
        raise Invalid("--ignore-dependencies only has a meaning with --task-regex.")
    return backfill


def _wait(backfill: BackfillRecord) -> int:
    with home.reading() as tx:
        in_range = runs.between(tx, backfill.dag_id, backfill.from_date, backfill.to_date)
        in_range += [run for run in partitions.find_runs(tx, backfill.dag_id) if run.logical_date is None]
    members = [record for record in in_range if record.backfill_id == backfill.id]
    output.note("Ctrl-C stops the waiting, and not the backfill.")
    failed = 0
    for number, record in enumerate(members[::-1] if backfill.backwards else members, 1):
        state = progress.follow(record, with_tasks=False).state
        failed += state is RunState.FAILED
        output.note(f"{number}/{len(members)}  {state:<7}  {record.run_id}")
    return 1 if failed else 0


def list_backfills(arguments: Namespace) -> None:
    with home.reading() as tx:
        found = backfills.every(tx, arguments.dag_id and lookup.dag(tx, arguments.dag_id).dag_id)
    names = ("id", "dag_id", "from_date", "to_date", "task_ids", "is_paused", "completed_at")
    output.show([{name: getattr(backfill, name) for name in names} for backfill in found], arguments.output)


def steer(verb: str, arguments: Namespace) -> None:
    with home.changing(f"backfill_{verb}", id=arguments.id) as tx:
        if verb == "cancel":
            actions.cancel(tx, arguments.id)
        else:
            actions.set_paused(tx, arguments.id, verb == "pause")
    output.say(f"The backfill {arguments.id} is {'cancelled' if verb == 'cancel' else f'{verb}d'}.")
