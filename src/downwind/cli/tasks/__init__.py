"""`downwind tasks`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind.cli import flags
from downwind.cli.tasks import logs, states, trial

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "tasks", "list, test and clear tasks, and read their logs")
    for module in (states, logs, trial):
        module.register(verbs)
    why = "`downwind tasks test` runs a task here, and `downwind tasks clear` has the scheduler run it again."
    flags.refuse_command(verbs, why, "run")
