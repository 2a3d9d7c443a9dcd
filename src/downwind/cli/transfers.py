"""What `variables`, `connections` and `pools` have in common: mostly the files that they exchange."""

from __future__ import annotations

import argparse
import json
import os
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from downwind.cli import flags, output
from downwind.core.errors import Invalid, Refused

T = TypeVar("T")
_FORMATS = {"json": "json", "yaml": "yaml", "yml": "yaml", "env": "env"}
_SPREADSHEETS = (".csv", ".tsv", ".xls", ".xlsx", ".ods")


def add_disclosure_options(parser: argparse.ArgumentParser) -> None:
    flags.switch(parser, "--show-values", "print what each holds, secrets included")
    flags.switch(parser, "--hide-sensitive", "with --show-values, mask the secrets")


def read(file: str, convert: Callable[[str, Any], T]) -> dict[str, T]:
    """Every entry of a file, each made by `convert` from its name and its value."""
    from downwind.sdk.exceptions import AirflowException
    from downwind.sdk.secret_files import load_variables

    try:
        entries = load_variables(file, default_format="json")
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    except AirflowException as error:
        raise Invalid(f"{error} Nothing was imported.") from None
    if not entries and Path(file).expanduser().stat().st_size == 0:  # As an export that failed leaves it.
        raise Invalid(f"{file} is empty. Nothing was imported.")
    converted = {}
    for name, entry in entries.items():
        with blaming(file, name):
            if not isinstance(name, str):
                raise Invalid("YAML does not read this name as text. Put it in quotes.")
            converted[name] = convert(name, entry)
    return converted


@contextmanager
def blaming(file: str, name: object) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        raise Invalid(f"In {file}, at {name!r}: {error} Nothing was imported.") from None


def check_text(what: str, *texts: object) -> None:
    """JSON and YAML can spell a NUL, and half of a surrogate pair. The databases can hold neither."""
    for text in texts:
        if not isinstance(text, str | None):
            raise Invalid(f"{what} must be text. Put it in quotes.")
        if text and any(letter == "\0" or "\ud800" <= letter <= "\udfff" for letter in text):
            raise Invalid(f"{what} holds a NUL, or half of a surrogate pair.")


def format_of(file: str) -> str | None:
    return _FORMATS.get(Path(file).name.rpartition(".")[2].lower())


def write(file: str, entries: Mapping[str, Any], form: str, noun: str) -> None:
    """`-` is standard output. For `env`, the values must be text."""
    if file.lower().endswith(_SPREADSHEETS):  # One would open it, and run any part of a value that begins with `=`.
        raise Invalid(f"{file} names a spreadsheet, which Downwind does not write. End it in .json, .yaml or .env.")
    text = _as_text(entries, form)
    if file == "-":
        sys.stdout.write(text)
        output.note(f"Exported {output.counted(len(entries), noun)}.")
        return
    try:
        with open(os.open(file, os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="utf-8") as target:
            if stat.S_ISREG(os.fstat(target.fileno()).st_mode):  # And not a pipe, or /dev/stdout on a terminal.
                os.fchmod(target.fileno(), 0o600)
                target.truncate()
            target.write(text)
    except OSError as error:
        raise Invalid(f"{file} cannot be written: {error.strerror}.") from None
    output.note(f"Exported {output.counted(len(entries), noun)} to {file}.")


def _as_text(entries: Mapping[str, Any], form: str) -> str:
    if form == "yaml":
        import yaml

        return yaml.safe_dump(dict(entries), sort_keys=False, allow_unicode=True)
    if form == "json":
        return json.dumps(entries, indent=4) + "\n"
    from downwind.sdk.secret_files import fits_env

    if unfit := [name for name, value in entries.items() if not fits_env(name, value)]:
        raise Invalid(f"{unfit[0]!r} cannot be written as one line of NAME=value. Export to JSON or YAML.")
    return "".join(f"{name}={value}\n" for name, value in entries.items())
