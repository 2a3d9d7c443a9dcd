"""Turning what a client sent into typed values, or into an error that names the field."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from typing import Annotated, Any

import msgspec
from msgspec import UNSET, Meta, Struct

from downwind.core.errors import Invalid
from downwind.core.limits import DEEPEST_CONF, LARGEST_COUNT, is_deeper
from downwind.store.listings.filters import MOST_VALUES, NO_NUL, Int, Text

__all__ = ["Body", "Count", "Int", "Malformed", "Mask", "Name", "Note", "Text", "Texts", "Unsupported", "When"]

Count = Annotated[int, Meta(ge=0, le=LARGEST_COUNT)]
Note = Annotated[str, Meta(pattern=NO_NUL, max_length=1000)]
Name = Annotated[str, Meta(pattern=NO_NUL, min_length=1, max_length=250)]
Texts = Annotated[list[Text], Meta(max_length=MOST_VALUES)]
Mask = Texts | None

_DEEPEST = DEEPEST_CONF + 1
_YEARS = range(2, 9999)  # Not the first or last, so that a schedule can step a year either way.
_PLACE = re.compile(r" - at `(?:key` in `)?\$(.*)`$")
_FIELD = re.compile(r"(missing required|unknown) field `(.*)`", re.DOTALL)


class When(datetime):
    """Any form of ISO 8601, as Airflow takes them. One without a zone is in UTC."""


class AsWritten(When):
    """It keeps its offset, for a partitioned timetable reads the time of day on its own clocks."""


class Team:
    """A team's name, which is taken only as null."""


class Unsupported:
    """A field of Airflow's that is taken only as null."""


class Body(Struct, kw_only=True, forbid_unknown_fields=True):
    def given(self, update_mask: Collection[str] | None = None) -> dict[str, Any]:
        """The fields that were sent, less any that an update mask leaves out."""
        names = dict(zip(self.__struct_encode_fields__, self.__struct_fields__, strict=True))
        wanted = [word.strip() for words in update_mask or names for word in words.split(",")]
        if unknown := [word for word in wanted if word not in names]:
            raise Invalid(f"update_mask cannot hold {unknown[0]!r}. Choose from {', '.join(names)}.")
        return {names[word]: value for word in wanted if (value := getattr(self, names[word])) is not UNSET}


class Malformed(Exception):
    def __init__(self, place: list[str | int], message: str, kind: str = "value_error") -> None:
        self.detail = [{"type": kind, "loc": place, "msg": message}]


def read_json(data: bytes) -> Any:
    if is_deeper(data, _DEEPEST):
        raise Malformed(["body"], f"Expected values that are nested no more than {DEEPEST_CONF} deep. Flatten them")
    try:
        return msgspec.json.decode(data or b"null")
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise Malformed(["body"], f"Expected JSON in UTF-8: {error}", "json_invalid") from None


def from_body(document: Any, kind: Any) -> Any:
    return _convert(document, kind, lambda _: "body")


def from_words(words: dict[str, Any], kind: Any, in_path: Collection[str]) -> Any:
    return _convert(words, kind, lambda name: "path" if name in in_path else "query")


def _custom(kind: type, value: Any) -> Any:
    if kind is Team:
        raise ValueError("Multi-team mode is out of scope for Downwind. Leave this field out")
    if kind is Unsupported:
        raise ValueError("Downwind does not support this field. Leave it out")
    try:
        # In a query, the plus of an offset often comes unescaped, and so as a space.
        moment = When.fromisoformat(re.sub(r"(?<=:\d\d) (?=\d\d:\d\d$)|(?<=\.\d{6}) ", "+", value))
        if moment.year in _YEARS and kind is AsWritten:
            return AsWritten.combine(moment.date(), moment.time(), moment.tzinfo or UTC)
        if moment.year in _YEARS:
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (TypeError, ValueError):
        pass
    raise ValueError("Expected a date and time in the years 2 to 9998, such as 2024-01-31T12:00:00Z")


def _convert(value: Any, kind: Any, source_of: Callable[[object], str]) -> Any:
    try:
        return msgspec.convert(value, kind, strict=False, dec_hook=_custom)
    except msgspec.ValidationError as error:
        message, *path = _PLACE.split(str(error))
        steps = re.findall(r"\.(\w+)|\[(\d+)\]", path[0] if path else "")
        place: list[str | int] = [name or int(index) for name, index in steps]
        kind = "value_error"
        if field := _FIELD.search(message):
            place.append(field[2])
            kind = "extra_forbidden" if field[1] == "unknown" else "missing"
        elif repr(NO_NUL) in message:
            message = "Expected text without a NUL character"
        raise Malformed([source_of(place[0] if place else None), *place], message, kind) from None
