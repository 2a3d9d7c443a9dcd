"""`downwind db`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind.cli import flags
from downwind.cli.db import backups, cleaning, shell, upgrades

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "db", "back up, clean, check and upgrade the database")
    for module in (backups, cleaning, upgrades, shell):
        module.register(verbs)
