"""`downwind version`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from downwind import __version__

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    commands.add_parser("version", help="print Downwind's version").set_defaults(run=lambda _: print(__version__))
