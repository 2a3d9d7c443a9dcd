"""`downwind partitions`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.actions import partitions
from downwind.cli import flags, home, output
from downwind.core.errors import Invalid

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "partitions", "change the partitions of runs")
    parser = flags.command(verbs, "clear", clear, "unset the partition key and date of some runs")
    parser.add_argument("-d", "--dag-id", required=True)
    parser.add_argument("-r", "--run-id")
    parser.add_argument("-k", "--partition-key", metavar="KEY")
    parser.add_argument("-s", "--start-date", type=flags.as_written, metavar="DATE", help="the first partition date")
    parser.add_argument("-e", "--end-date", type=flags.as_written, metavar="DATE", help="the last partition date")
    parser.add_argument("--date", metavar="FIRST~LAST", help="both of those")
    flags.switch(parser, "--clear-task-instances", "also run their tasks again")
    flags.switch(parser, "--dry-run", "only count them")


def clear(arguments: Namespace) -> None:
    start, end, dry_run = arguments.start_date, arguments.end_date, arguments.dry_run
    if arguments.date is not None:
        if start or end or arguments.date.count("~") != 1:
            raise Invalid("Write --date as 2030-01-01~2030-01-31, and without --start-date or --end-date.")
        start, end = (flags.as_written(side.strip()) for side in arguments.date.split("~"))
    choice = partitions.Choice(arguments.run_id, arguments.partition_key, start, end)
    cause, tasks_too = f"{home.user()} cleared its partition", arguments.clear_task_instances
    with home.reading() if dry_run else home.changing("partitions_clear", dag_id=arguments.dag_id) as tx:
        runs, tasks = partitions.clear(tx, arguments.dag_id, choice, cause, tasks_too=tasks_too, dry_run=dry_run)
    also = f", and {output.counted(tasks, 'task instance')}" if tasks_too else ""
    output.say(f"{'Would clear' if dry_run else 'Cleared'} the partition of {output.counted(runs, 'run')}{also}.")
