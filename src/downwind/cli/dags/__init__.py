"""`downwind dags`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind.cli import backfill, flags
from downwind.cli.dags import changes, drawing, listing, results, runs, trial, upcoming

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "dags", "list, test, trigger and pause DAGs")
    for module in (listing, trial, runs, results, upcoming, changes, drawing):
        module.register(verbs)
    backfill.register_airflow2(verbs)
    why = "`downwind jobs check` says whether the scheduler is alive, and `downwind backfill list` lists backfills."
    flags.refuse_command(verbs, why, "list-jobs")
