"""The `downwind` command. Only the module of the command that is asked for is imported."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias

from downwind.cli import output
from downwind.cli.outages import refusing_outages
from downwind.core.errors import Invalid, Refused

if TYPE_CHECKING:
    Commands: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]

# Each module has `register(commands)`, whose parsers set `run`: a function from the arguments to an exit status.
_MODULES = {
    "init": "init",
    "standalone": "standalone",
    "why": "why",
    "dags": "dags",
    "tasks": "tasks",
    "inbox": "inbox",
    "backfill": "backfill",
    "assets": "assets",
    "partitions": "partitions",
    "state-store": "state_stores",
    "variables": "variables",
    "connections": "connections",
    "pools": "pools",
    "alerts": "alerts",
    "rotate-fernet-key": "rotation",
    "check": "check",
    "import-airflow": "import_airflow",
    "airflow-command": "airflow_command",
    "providers": "providers",
    "plugins": "plugins",
    **dict.fromkeys(("users", "tokens"), "users"),
    "roles": "roles",
    "config": "config",
    "db": "db",
    **dict.fromkeys(("jobs", "info"), "health"),
    **dict.fromkeys(("scheduler", "worker", "api-server", "webserver", "dag-processor", "triggerer"), "components"),
    "launch": "launch",
    "celery": "celery",
    "completion": "completion",
    "version": "version",
}
COMMANDS = tuple(_MODULES)


class _Parser(argparse.ArgumentParser):
    def _check_value(self, action: argparse.Action, value: Any) -> None:
        """argparse has no public way to say what a mistyped word may have meant."""
        if action.choices is not None and isinstance(value, str) and value not in action.choices:
            from difflib import get_close_matches

            if near := get_close_matches(value, list(map(str, action.choices)), n=1):
                raise argparse.ArgumentError(action, f"there is no {value!r}. Did you mean {near[0]!r}?")
            if isinstance(action, argparse._SubParsersAction):  # Its choices include those that are refused.
                raise argparse.ArgumentError(action, f"there is no {value!r}.")
        super()._check_value(action, value)

    def error(self, message: str) -> NoReturn:
        if message.endswith("required: COMMAND"):
            self.exit(2, self.format_help())
        self.exit(2, f"{self.prog}: {output.safe(message)}\nSee `{self.prog} --help`.\n")


def build_parser(only: str | None = None) -> argparse.ArgumentParser:
    parser = _Parser(prog="downwind", description="Runs Apache Airflow's DAGs unchanged, and fast.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in [_MODULES[only]] if only in _MODULES else [*dict.fromkeys(_MODULES.values()), "absent"]:
        importlib.import_module(f"downwind.cli.{module}").register(commands)
    return parser


@contextmanager
def importing() -> Iterator[None]:
    """Modules are never garbage, and looking through them, now and at exit, would be a fifth of a command's time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def restart_if_ascii() -> None:
    """Under a forced ASCII locale no path with an accent can be spelled, here or in any process that we start."""
    if sys.getfilesystemencoding() == "ascii" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONUTF8": "1"})


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:
        restart_if_ascii()
    try:
        status = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As after `| head`. Python would try the pipe again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Refused as error:
        output.note(f"downwind: {error}")
        return 1


def _run(words: Sequence[str]) -> int:
    words = ["version"] if words == ["--version"] else words
    for word in words:
        if word != word.encode(errors="replace").decode():
            raise Invalid(f"The argument {word!a} is not UTF-8 text.")
    with importing():
        arguments = build_parser(words[0] if words else None).parse_args(words)
    try:
        with refusing_outages():
            return int(arguments.run(arguments) or 0)
    except argparse.ArgumentTypeError as error:  # From an argument whose kind depends on another.
        raise Invalid(str(error)) from None
