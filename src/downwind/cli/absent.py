"""Airflow's top-level commands that Downwind lacks, and what to do instead."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind.cli import flags

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_REASONS = {
    "cheat-sheet": "`downwind --help` lists the commands.",
    "db-manager": "`downwind db migrate` makes every table that Downwind has.",
    "kerberos": "Keep the ticket cache fresh with `k5start`, or with `kinit` on a timer.",
    "sync-perm": "A DAG's access_control takes effect when its file is parsed.",
    "teams": "Run one Downwind for each team.",
}


def register(commands: Commands) -> None:
    for name, why in _REASONS.items():
        flags.refuse_command(commands, why, name)
