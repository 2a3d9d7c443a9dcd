"""The `downwind` command. Only the module of the command that is asked for is imported."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeAlias

from downwind.core.errors import Refused

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]

# Each module has `register(commands)`, whose parsers set `run`: a function from the arguments to an exit status.
_MODULES = {
    "init": "init",
    "standalone": "standalone",
    "dags": "dags",
    "providers": "providers",
    "version": "version",
}


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="downwind", description="Runs Apache Airflow's DAGs unchanged, and fast.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in [_MODULES[only]] if only in _MODULES else dict.fromkeys(_MODULES.values()):
        importlib.import_module(f"downwind.cli.{module}").register(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    arguments = build_parser(words[0] if words else None).parse_args(words)
    try:
        return int(arguments.run(arguments) or 0)
    except KeyboardInterrupt:
        return 130
    except Refused as error:
        print(f"downwind: {error}", file=sys.stderr)
        return 1
