"""`downwind rotate-fernet-key`."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from downwind.cli import flags, output

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    flags.command(commands, "rotate-fernet-key", run, "encrypt Connections and Variables again, with a new key")


def run(_: argparse.Namespace) -> None:
    from downwind.cli import home
    from downwind.store import rotation

    database = home.database()
    done = output.counted(rotation.rotate(database), "secret")
    home.log_done("rotate_fernet_key")
    if database.settings.fernet_key:
        output.say(
            f"Encrypted {done} with the first key in [core] fernet_key. The other keys can now be removed.\n"
            "A Downwind that was started without that first key must be restarted."
        )
    else:
        output.say(
            f"Encrypted {done} with a new key. A running Downwind picks it up by itself.\n"
            f"Back up {database.cipher.key_file} again, and copy it to any other machine that has the old one."
        )
