"""A part of a log, found by its place in the file or by a search. No more of it than that is held in memory."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from downwind.actions.logs import LINE_HEAD, read_blocks, size_of
from downwind.ui.markup import whose

MOST_MATCHES = 300

_WINDOW = 48 * 1024
_LONGEST_MATCH = 2000
_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|\r$")


class Line(NamedTuple):
    offset: int
    at: datetime | None
    level: str
    text: str
    kind: str


class Excerpt(NamedTuple):
    lines: list[Line]
    start: int
    end: int
    size: int


def excerpt(
    path: Path, *, find: str = "", around: int | None = None, after: int | None = None, before: int | None = None
) -> Excerpt:
    """The end of the log, unless something else is asked for."""
    size = size_of(path)
    if not size:
        return Excerpt([], 0, 0, 0)
    if find:
        return Excerpt(_parsed(list(islice(_matches(path, size, find), MOST_MATCHES))), 0, size, size)
    with path.open("rb") as file:
        end = min(size, size if before is None else before)
        if after is None:
            start = _line_start(file, end - _WINDOW if around is None else min(around, size) - _WINDOW // 4, end)
        else:
            start = min(after, size)
        if before is None:
            end = _line_start(file, start + _WINDOW, size)
        file.seek(start)
        data = file.read(end - start)
    pieces = [(start + found.start(), found[0]) for found in re.finditer(rb"[^\n]*\n|[^\n]+", data)]
    return Excerpt(_parsed(pieces), start, end, size)


def _line_start(file: BinaryIO, place: int, limit: int) -> int:
    """The first at or after a place. A very long line is cut at that place instead."""
    if not 0 < place < limit:
        return min(max(place, 0), limit)
    file.seek(place - 1)
    rest = file.readline(_WINDOW // 8)
    return min(place - 1 + len(rest), limit) if rest.endswith(b"\n") else place


def _matches(path: Path, size: int, text: str) -> Iterator[tuple[int, bytes]]:
    """The lines that hold a text. The case of ASCII letters does not count."""
    needle, offset = text.encode().lower(), 0
    for block in read_blocks(path, 0, size):
        lowered, end = block.lower(), 0
        while (found := lowered.find(needle, end)) >= 0:
            start = max(block.rfind(b"\n", 0, found) + 1, found - _LONGEST_MATCH // 2)
            end = block.find(b"\n", found) + 1 or len(block)
            yield offset + start, block[start : min(end, start + _LONGEST_MATCH)]
        offset += len(block)


def _parsed(pieces: list[tuple[int, bytes]]) -> list[Line]:
    texts = [_ESCAPES.sub("", piece.decode(errors="replace").removesuffix("\n")) for _, piece in pieces]
    return [_line(offset, text, kind) for (offset, _), text, kind in zip(pieces, texts, whose(texts), strict=True)]


def _line(offset: int, text: str, kind: str) -> Line:
    head = LINE_HEAD.match(text)
    try:
        at = datetime.fromisoformat(head[1]) if head else None
    except ValueError:
        at = None
    if head and at and 1 < at.year < 9999:
        return Line(offset, at, head[4].lower(), text[head.end() :], kind)
    return Line(offset, None, "", text, kind)
