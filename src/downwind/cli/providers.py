"""`downwind providers`: add Airflow's provider packages, and list them."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from downwind.cli import flags, output

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_INVENTORIES = (
    *("auth", "auth-managers", "behaviours", "configs", "executors", "get", "hooks", "lazy-loaded", "links"),
    *("logging", "notifications", "queues", "secrets", "triggers", "widgets"),
)


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "providers", "add and list Airflow's provider packages")
    adding = flags.command(verbs, "add", add, "install providers and what they need, without Airflow's core")
    adding.add_argument("names", nargs="+", metavar="NAME", help="as in amazon, cncf.kubernetes or slack==9.1.0")
    flags.command(verbs, "list", show, "show the providers that DAGs can import", formats=True)
    flags.refuse_command(verbs, "`downwind providers list` shows the packages and their versions.", *_INVENTORIES)


def add(arguments: argparse.Namespace) -> None:
    from downwind.compat import installing

    requirements = [installing.requirement(name) for name in arguments.names]
    built_in = [each for each in requirements if each.startswith(f"{installing.PREFIX}standard")]
    if built_in:
        output.say("The standard provider is built in, so there is nothing to add for it.")
    if wanted := [each for each in requirements if each not in built_in]:
        installing.add(wanted)
        output.say(f"Added {', '.join(wanted)}. If Downwind is running, restart it.")


def show(arguments: argparse.Namespace) -> None:
    from downwind import __version__
    from downwind.compat import finder, installing, refusals
    from downwind.sdk import providers

    finder.install()
    sources = dict.fromkeys(("standard", *refusals.BUILT_IN_PROVIDERS), ("downwind", __version__))
    for package, provider in providers.installed().items():
        name = package.removeprefix(installing.PREFIX)
        sources[name if name == package else name.replace("-", ".")] = (package, provider.version)
    rows = [
        {"provider": name, "package_name": package, "version": version}
        for name, (package, version) in sorted(sources.items())
    ]
    output.show(rows, arguments.output)
