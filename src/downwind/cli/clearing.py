"""Clearing task instances, after showing which."""

from __future__ import annotations

import argparse

from downwind.actions import reruns
from downwind.cli import flags, home, output
from downwind.core.asks import RunInstances
from downwind.core.errors import Invalid
from downwind.core.reasons import name_of

_SHOWN = 20


def add_options(parser: argparse.ArgumentParser) -> None:
    flags.switch(parser, "-f --only-failed", "only those that are failed or upstream_failed")
    flags.switch(parser, "-r --only-running", "only those that are running")
    flags.add_yes(parser)


def clear(selections: list[reruns.Selection], arguments: argparse.Namespace) -> None:
    if arguments.only_failed and arguments.only_running:
        raise Invalid("No task is both failed and running. Give one of --only-failed and --only-running.")
    for selection in selections:
        selection.only_failed, selection.only_running = arguments.only_failed, arguments.only_running
    cause = f"{home.user()} cleared it"
    if not arguments.yes:
        with home.reading() as tx:
            chosen = [found for each in selections for found in reruns.clear(tx, each, cause, dry_run=True)]
        if chosen:
            output.confirm(f"{_listed(chosen)}\nClear {_counted(chosen)}?")
    cleared = []
    for selection in selections:
        with home.changing("task_clear", dag_id=selection.dag_id, run_id=selection.run_id) as tx:
            cleared += reruns.clear(tx, selection, cause)
    output.say(f"Cleared {_counted(cleared)}." if cleared else "No task instance matches, so none was cleared.")


def _listed(chosen: list[RunInstances]) -> str:
    lines = [
        f"  {found.run.dag_id}  {found.run.run_id}  {name_of(instance)}  {instance.state}"
        for found in chosen
        for instance in found.instances
    ]
    return "\n".join(lines if len(lines) <= _SHOWN else [*lines[:_SHOWN], f"  and {len(lines) - _SHOWN:,} more"])


def _counted(chosen: list[RunInstances]) -> str:
    count = sum(len(found.instances) for found in chosen)
    return f"{output.counted(count, 'task instance')} of {output.counted(len(chosen), 'run')}"
