"""`downwind db shell`."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import TYPE_CHECKING, NoReturn

from downwind.cli import flags, home
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.store import backends

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    flags.command(verbs, "shell", shell, "open the database in sqlite3 or psql")


def shell(_: Namespace) -> NoReturn:
    """It opens a database of any format, as that may be the very thing to look into."""
    home.check_has_database()
    command, environment = backends.for_settings(Settings()).client()
    try:
        os.execvpe(command[0], command, os.environ | environment)
    except FileNotFoundError:
        raise Unusable(f"This needs the program {command[0]}, which is not on PATH.") from None
