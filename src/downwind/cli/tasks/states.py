"""A DAG's tasks, their states in a run, and clearing them."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.actions import lookup, reruns, why
from downwind.cli import clearing, flags, home, naming, output, survey
from downwind.core.errors import NotFound
from downwind.core.states import TaskState
from downwind.store import dags, instances

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "list", list_tasks, "list a DAG's tasks", "dag_id")
    flags.refuse(parser, "See `downwind dags show`.", "-t --tree")
    flags.one_folder(parser)
    for name, run, about in (
        ("state", state, "print a task's state in a run"),
        ("failed-deps", failed_deps, "print what a task waits for; `downwind why` goes further"),
    ):
        parser = flags.command(verbs, name, run, about, "dag_id", "task_id", "run")
        flags.add_map_index(parser)
        flags.one_folder(parser)
    about = "list the state of each task in a run"
    flags.command(verbs, "states-for-dag-run", states_for_run, about, "dag_id", "run", formats=True)
    _register_clear(verbs)


def _register_clear(verbs: Commands) -> None:
    parser = flags.command(verbs, "clear", clear, "run tasks again, in every run or in some", "dag_id")
    parser.add_argument("-t", "--task-regex", type=flags.pattern, metavar="REGEX", help="tasks whose id holds a match")
    parser.add_argument("--run-id", help=flags.HELP["run"])
    flags.add_date_range(parser)
    flags.switch(parser, "-u --upstream", "also the tasks above them")
    flags.switch(parser, "-d --downstream", "also the tasks below them")
    flags.switch(parser, "-R --dag-regex", "every DAG whose id holds a match")
    clearing.add_options(parser)
    flags.tolerate(parser, "-x --exclude-subdags", "-X --exclude-parentdag")
    flags.one_folder(parser)


def list_tasks(arguments: Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        graph = lookup.runnable_graph(tx, arguments.dag_id)
    output.say("\n".join(sorted(graph.tasks)))


def state(arguments: Namespace) -> None:
    with home.reading() as tx:
        record = naming.run(tx, arguments.dag_id, arguments.run_name)
        (instance,) = why.chosen(tx, record, arguments.task_id, arguments.map_index)
    output.say(None if instance.state is TaskState.NONE else instance.state)


def failed_deps(arguments: Namespace) -> None:
    with home.reading() as tx:
        record = naming.run(tx, arguments.dag_id, arguments.run_name)
        found = why.task_reasons(tx, record.dag_id, record.run_id, arguments.task_id, arguments.map_index)
    output.say(f"Task instance dependencies {'not met:' if found else 'are all met.'}")
    for reason in found:
        output.say(f"{reason.title}: {reason}")


def states_for_run(arguments: Namespace) -> None:
    with home.reading() as tx:
        record = naming.run(tx, arguments.dag_id, arguments.run_name)
        found = instances.of_run(tx, record.id)
    has_mapped = any(instance.map_index >= 0 for instance in found)
    rows = [
        {
            "dag_id": record.dag_id,
            "logical_date": record.logical_date or "",
            "task_id": instance.task_id,
            "state": "" if instance.state is TaskState.NONE else instance.state,
            "start_date": instance.start_date or "",
            "end_date": instance.end_date or "",
            **({"map_index": instance.map_index if instance.map_index >= 0 else ""} if has_mapped else {}),
        }
        for instance in found
    ]
    output.show(rows, arguments.output)


def clear(arguments: Namespace) -> None:
    flags.check_date_range(arguments, unless="run_id")
    survey.refresh()
    selections = []
    with home.reading() as tx:
        for dag in naming.dags(tx, arguments.dag_id, arguments.dag_regex):
            selection = reruns.Selection(dag_id=dag.dag_id, start=arguments.start_date, end=arguments.end_date)
            selection.upstream, selection.downstream = arguments.upstream, arguments.downstream
            selection.run_id = None if arguments.run_id is None else naming.run(tx, dag.dag_id, arguments.run_id).run_id
            if arguments.task_regex:
                matching = filter(arguments.task_regex.search, dags.graph(tx, dag.version_id).tasks)
                selection.targets = tuple((task_id, None) for task_id in matching)
            selections += [selection] if selection.targets != () else []
    if not selections:
        raise NotFound(f"No task's id matches {arguments.task_regex.pattern!r}. See `downwind tasks list`.")
    clearing.clear(selections, arguments)
