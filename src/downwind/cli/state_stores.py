"""`downwind state-store`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from downwind.cli import flags, home, output
from downwind.store import state_stores

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "state-store", "look after what tasks keep between tries")
    parser = flags.command(verbs, "clean", clean, "delete the keys that have expired", formats=True)
    flags.switch(parser, "--dry-run", "only list them")


def clean(arguments: Namespace) -> None:
    if arguments.dry_run:
        with home.reading() as tx:
            rows = [asdict(scope) | {"key": key} for scope, key in state_stores.expired(tx)]
        output.show(rows, arguments.output, empty="Nothing to delete.")
        return
    with home.changing("state_store_clean") as tx:
        count = state_stores.remove_expired(tx)
    output.say(f"Deleted {output.counted(count, 'expired key')}.")
