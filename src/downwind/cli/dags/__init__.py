"""`downwind dags`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind.cli import flags
from downwind.cli.dags import changes, listing, runs, trial

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "dags", "list, test, trigger and pause DAGs")
    for module in (listing, trial, runs, changes):
        module.register(verbs)
