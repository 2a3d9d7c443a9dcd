"""Users' values as plain JSON data that is the same on every parse."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from datetime import date, time, timedelta
from enum import Enum
from functools import partial
from typing import Any

from downwind.sdk.importing import qualname

_DEEPEST = 32
_LOADED_FILE = re.compile(r"^unusual_prefix_[0-9a-f]+_")


def name_of(code: object) -> str:
    """The dotted name of a function or class, without the part that depends on where its DAG file lies."""
    return public_module(qualname(code.func if isinstance(code, partial) else code))


def public_module(name: str) -> str:
    return _LOADED_FILE.sub("", name)


def plain(value: Any, depth: int = 0) -> Any:
    """What JSON cannot hold becomes text. An object gives only its class, as its `repr` may hold an address."""
    if isinstance(value, Enum):
        return plain(value.value, depth)
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if depth < _DEEPEST and isinstance(value, Mapping):
        return {str(plain(key)): plain(item, depth + 1) for key, item in value.items()}
    if depth < _DEEPEST and isinstance(value, list | tuple | set | frozenset):
        items = [plain(item, depth + 1) for item in value]
        return items if isinstance(value, list | tuple) else sorted(items, key=repr)
    if type(value).__module__.partition(".")[0] in ("decimal", "pathlib", "uuid", "zoneinfo", "pendulum", "dateutil"):
        return str(value)
    return f"<{name_of(value)}>"
