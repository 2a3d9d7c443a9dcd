"""`downwind celery`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind.cli import flags
from downwind.cli.celery import control, here

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "celery", "run and manage Celery workers")
    for module in (here, control):
        module.register(verbs)
