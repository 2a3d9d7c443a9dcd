"""`downwind plugins`: what the plugins offer, and which fail to load."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.cli import flags, output

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    flags.command(commands, "plugins", run, "list the plugins, and exit with 1 if any fails to load", formats=True)


def run(arguments: Namespace) -> int:
    from msgspec.structs import asdict

    from downwind.cli import lookups
    from downwind.core.errands import ListPlugins, Plugins

    found: Plugins = lookups.ask(ListPlugins(), Plugins, "Loading the plugins")
    rows = map(asdict, sorted(found.plugins, key=lambda plugin: plugin.name))
    output.show(rows, arguments.output, empty="No plugins loaded")
    for source, error in found.errors.items():
        output.note(f"{source} fails to load: {error}")
    return int(bool(found.errors))
