"""`downwind why`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from downwind.actions import explaining
from downwind.cli import flags, home, naming, output, survey

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    about = "say why a DAG, a run or a task waits, failed or was skipped, and what to do"
    parser = flags.command(commands, "why", run, about, "dag_id", "run?", "task_id?", formats=True)
    flags.add_map_index(parser, default=None)


def run(arguments: Namespace) -> None:
    survey.refresh(retry_broken=True)
    with home.reading() as tx:
        record = None if arguments.run_name is None else naming.run(tx, arguments.dag_id, arguments.run_name)
        if record is None:
            told = explaining.of_dag(tx, arguments.dag_id)
        elif arguments.task_id is None:
            told = explaining.of_run(tx, record)
        else:
            told = explaining.of_task(tx, record, arguments.task_id, arguments.map_index)
    if arguments.output in ("table", "plain"):
        output.say(told)
    else:
        output.show_one(asdict(told), arguments.output)
