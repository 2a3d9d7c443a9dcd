"""Declaring commands, and the kinds of argument that several of them take."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from downwind.cli import output
from downwind.core.errors import Invalid

if TYPE_CHECKING:
    from downwind.cli.main import Commands

Run = Callable[[argparse.Namespace], int | None]

ONE_FOLDER = "Set AIRFLOW__CORE__DAGS_FOLDER, or add the folder to [dag_processor] dag_bundle_config_list."
HELP = {"run": "a run's id, its logical date, or `latest`"}


def group(commands: Commands, name: str, about: str) -> Commands:
    parser = commands.add_parser(name, help=about, description=_sentence(about))
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def command(
    commands: Commands, name: str, run: Run, about: str, *positionals: str, formats: bool = False
) -> argparse.ArgumentParser:
    """A positional whose name ends in `?` may be left out. With `formats`, the command takes `-o`."""
    parser = commands.add_parser(name, help=about, description=_sentence(about))
    parser.set_defaults(run=run)
    for positional in positionals:
        name = positional.rstrip("?")
        many = None if name == positional else "?"
        parser.add_argument(
            "run_name" if name == "run" else name, nargs=many, metavar=name.upper(), help=HELP.get(name)
        )
    if formats:
        output.add_option(parser)
    tolerate(parser, "-v --verbose")
    return parser


def switch(parser: argparse.ArgumentParser, spellings: str, about: str) -> None:
    parser.add_argument(*spellings.split(), action="store_true", help=about)


def add_yes(parser: argparse.ArgumentParser) -> None:
    switch(parser, "-y --yes", "do not ask first")


def tolerate(parser: argparse.ArgumentParser, *flags: str) -> None:
    """Take Airflow's flags that change nothing here. Each lists its spellings, and ends in `=` if it has a value."""
    for flag in flags:
        action = "store" if flag.endswith("=") else "store_true"
        parser.add_argument(*flag.rstrip("=").split(), action=action, dest="tolerated", help=argparse.SUPPRESS)


def refuse(parser: argparse.ArgumentParser, why: str, *flags: str) -> None:
    """Turn down Airflow's flags by name, each given by its spellings."""
    for flag in flags:
        parser.add_argument(
            *flag.split(), action=_Refusal, nargs="?", const=why, dest="refused", help=argparse.SUPPRESS
        )


def refuse_command(commands: Commands, why: str, *names: str) -> None:
    """Turn down Airflow's commands by name, whatever follows. Help does not list them."""
    for name in names:
        parser = commands.add_parser(name, add_help=False, prefix_chars="\0")
        parser.add_argument("words", nargs="*")
        parser.set_defaults(run=lambda _, one=parser: one.exit(2, f"{one.prog} is not supported. {why}\n"))


class _Refusal(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, _: Any, __: Any, option: str | None = None) -> NoReturn:
        parser.exit(2, f"downwind: {option} is not supported. {self.const}\n")


def one_folder(parser: argparse.ArgumentParser, *, subdir: bool = True) -> None:
    """Airflow's ways of naming another source of DAGs."""
    parser.add_argument("-B", "--bundle-name", action="append", type=_bundle, help=argparse.SUPPRESS)
    if subdir:
        refuse(parser, ONE_FOLDER, "-S --subdir")


def _bundle(name: str) -> str:
    from downwind.settings import Settings

    if name not in (known := Settings().dag_bundles):
        raise argparse.ArgumentTypeError(f"there is no bundle {name!r}. Choose from {', '.join(known)}")
    return name


def add_source(parser: argparse.ArgumentParser, *more_spellings: str) -> None:
    about = "the DAG's file, or a folder that holds it"
    parser.add_argument(*more_spellings, "-S", "--subdir", dest="source", type=Path, metavar="PATH", help=about)
    one_folder(parser, subdir=False)


def add_date_range(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-s", "--start-date", type=moment, metavar="DATE", help="the first logical date")
    parser.add_argument("-e", "--end-date", type=moment, metavar="DATE", help="the last logical date")


def check_date_range(arguments: argparse.Namespace, *, unless: str = "") -> None:
    """`unless` is an option that picks runs in another way."""
    start, end = arguments.start_date, arguments.end_date
    if start and end and start > end:
        raise Invalid(f"--start-date ({start}) must not be after --end-date ({end}).")
    if (start or end) and unless and getattr(arguments, unless):
        raise Invalid(f"Give dates or --{unless.replace('_', '-')}, and not both.")


def add_map_index(parser: argparse.ArgumentParser, default: int | None = -1) -> None:
    about = "which instance of a mapped task"
    parser.add_argument("--map-index", type=whole(-1, 1_000_000), default=default, metavar="N", help=about)


def json_object(text: str) -> dict[str, Any]:
    import msgspec

    try:
        return msgspec.json.decode(text.encode(), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"""write a JSON object, such as '{{"key": "value"}}'. {error}""") from None


def moment(text: str) -> datetime:
    return as_written(text).astimezone(UTC)


def as_written(text: str) -> datetime:
    """It keeps its offset, for a partitioned timetable reads the time of day on its own clocks."""
    from downwind.sdk import timezone

    try:
        found = timezone.parse(text, strict=True)
        found.astimezone(UTC)
        return datetime.fromisoformat(found.isoformat())
    except (ValueError, OverflowError, AttributeError):  # The last is for a duration, which has no zone.
        raise argparse.ArgumentTypeError(f"{text!r} is no date. Write 2030-01-31 or 2030-01-31T09:00+01:00.") from None


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from None


def names(text: str) -> list[str]:
    """An empty one, as from an unset variable in a script, must not come to mean all."""
    return [name.strip() for name in text.split(",")]


def whole(least: int, most: int = 2**31 - 1) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.removeprefix("-").isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"write a whole number from {least} to {most}, not {text!r}")
        return int(text)

    return parse


def add_columns(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument("--columns", type=names, default=default, help="the fields to show (default: %(default)s)")


def _sentence(about: str) -> str:
    return f"{about[0].upper()}{about[1:]}."
