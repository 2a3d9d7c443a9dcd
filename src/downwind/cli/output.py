"""All that commands print. Users' text stays text: no markup is read in it, and no terminal escape gets through."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from downwind.core.errors import Invalid, Refused

Row = Mapping[str, object]

# Control characters but for the tab and the newline, marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def add_option(parser: argparse.ArgumentParser) -> None:
    formats = ("table", "json", "yaml", "plain")
    parser.add_argument("-o", "--output", choices=formats, default="table", help="how to print it (default: table)")


def show(rows: Iterable[Row], form: str, *, empty: str = "No data found") -> None:
    """Print rows that share their keys. `empty` stands in for a table without rows."""
    listed = list(rows)
    if form == "json":
        import json

        print(json.dumps(_data(listed)))
    elif form == "yaml":
        import yaml

        print(yaml.safe_dump(_data(listed), sort_keys=False), end="")
    elif not listed:
        say(empty)
    else:
        print("\n".join(_table(listed) if form == "table" else _plain(listed)))


def show_one(row: Row, form: str) -> None:
    """A row with too many fields to read across is turned on its side."""
    sideways = [{"property_name": name, "property_value": value} for name, value in row.items()]
    show(sideways if form in ("table", "plain") else [row], form)


def pick(row: Row, columns: Sequence[str]) -> Row:
    if unknown := [name for name in columns if name not in row]:
        raise Invalid(f"There is no column {unknown[0]!r}. Choose from {', '.join(row)}.")
    return {name: row[name] for name in columns}


def say(text: object) -> None:
    print(safe(str(text)), flush=True)


def note(text: object) -> None:
    """For the person and not for the pipe."""
    print(safe(str(text)), file=sys.stderr, flush=True)


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def confirm(question: str) -> None:
    """Returns only if the user says yes."""
    print(safe(question), "[y/N] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    if answer.strip().lower() not in ("y", "yes"):
        raise Refused("Nothing was changed." if answer else "There was no answer. Add --yes to go ahead without one.")


def _data(value: object) -> object:
    """Scalars become text, as in Airflow, whose users' scripts compare with "True" and the like."""
    if isinstance(value, Mapping):
        return {str(key): _data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_data(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return None if value is None else str(value)


def _cell(value: object) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(_cell, value))
    text = value.isoformat() if isinstance(value, datetime) else "" if value is None else str(value)
    return safe(text).expandtabs(4)


def _table(rows: Sequence[Row]) -> Iterable[str]:
    """Nothing is cut or wrapped, so that an id can be copied. A cell of several lines makes its row taller."""
    lines = [list(rows[0])]
    for row in rows:
        cells = [_cell(value).rstrip("\n").split("\n") for value in row.values()]
        lines += [[cell[n] if n < len(cell) else "" for cell in cells] for n in range(max(map(len, cells)))]
    header, *body = _aligned(lines)
    rule = "=+=".join("=" * len(title) for title in header[:-1])
    rule += "=+=" * bool(rule) + "=" * min(max(len(line[-1]) for line in lines), 60)
    return [" | ".join(header).rstrip(), rule, *(" | ".join(line).rstrip() for line in body)]


def _plain(rows: Sequence[Row]) -> Iterable[str]:
    """One line to a row and no blank cell, for awk and its like."""
    lines = [list(rows[0]), *([_cell(value).replace("\n", "\\n") or "-" for value in row.values()] for row in rows)]
    return ("  ".join(line) for line in _aligned(lines))


def _aligned(lines: list[list[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    widths[-1] = 0
    return [[cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines]
