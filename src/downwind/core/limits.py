"""Bounds on what users hand in, where no setting gives them. `docs/limits.md` lists them all."""

from __future__ import annotations

from array import array
from itertools import accumulate
from typing import Any

from downwind.core import wire
from downwind.core.errors import Invalid

# Code that walks a value recurses, and Python allows it 1,000 frames.
DEEPEST_CONF = 100
DEEPEST_XCOM = 200
DEEPEST_MESSAGE = 250

LARGEST_MESSAGE = 64 << 20
LONGEST_LOG_LINE = 1 << 20

LARGEST_COUNT = 2**31 - 1
"""That a column holds. People write `sys.maxsize` for "no end of retries"."""

_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_ALL_BUT_MARKS = bytes(set(range(256)) - set(b'"[]{}'))


def is_deeper(json: bytes, levels: int) -> bool:
    """Whether JSON nests more lists and objects than this. It is not decoded, as that would recurse."""
    if json.count(b"[") + json.count(b"{") <= levels:
        return False
    marks = json.replace(b"\\\\", b"").replace(b'\\"', b"").translate(_STEPS, _ALL_BUT_MARKS)
    outside_text = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    return max(accumulate(array("b", outside_text)), default=0) > levels


def check_conf(conf: dict[str, Any], most: int) -> None:
    try:
        json = wire.encode(conf)
    except RecursionError:
        json = None
    if json is None or is_deeper(json, DEEPEST_CONF):
        raise Invalid(f"A run's conf may be nested {DEEPEST_CONF} deep. Flatten it, or pass that part as JSON text.")
    if len(json) > most:
        raise Invalid(
            f"This conf has {len(json):,} bytes, and {most:,} are allowed. "
            "Pass the address of the data instead, or raise DOWNWIND_MAX_REQUEST_SIZE."
        )


def check_xcom_size(size: int, most: int) -> None:
    if size > most:
        raise Invalid(
            f"This XCom has {size:,} bytes as JSON, and {most:,} are allowed. "
            "Store the data elsewhere and pass its address, or raise DOWNWIND_MAX_XCOM_SIZE."
        )


def check_inline_xcom(text: str) -> None:
    """It travels as a string in a message, where its quotes are escaped."""
    if len(text) + text.count('"') + text.count("\\") > LARGEST_MESSAGE:
        raise Invalid(
            f"This XCom is over the {LARGEST_MESSAGE >> 20} MiB that the database takes when tasks share no disk. "
            "Set [common.io] xcom_objectstorage_path, or store the data elsewhere and pass its address."
        )


def check_message_size(size: int) -> None:
    if size > LARGEST_MESSAGE:
        raise Invalid(
            f"User code may send Downwind {LARGEST_MESSAGE >> 20} MiB at once. "
            "Store the data elsewhere, and pass its address."
        )


def check_message(json: bytes) -> None:
    check_message_size(len(json))
    if is_deeper(json, DEEPEST_MESSAGE):
        raise Invalid(f"What user code sends Downwind may be nested {DEEPEST_MESSAGE} deep. Flatten the value.")
