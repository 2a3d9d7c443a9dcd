"""Values as JSON, in Airflow's envelope. Nothing is pickled, and only allowed classes are rebuilt."""

from __future__ import annotations

import dataclasses
import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from fnmatch import fnmatchcase
from typing import Any

import msgspec

from downwind.core.errors import Invalid
from downwind.core.limits import DEEPEST_XCOM
from downwind.sdk import generation
from downwind.sdk.config import conf, settings
from downwind.sdk.importing import import_string, qualname
from downwind.sdk.lazy import unwrap
from downwind.sdk.serializers import CODECS, codec_for

CLASSNAME, VERSION, DATA = "__classname__", "__version__", "__data__"
_PLAIN = frozenset({str, int, bool, type(None)})
_allowed: set[str] = set()


def envelope(classname: str, version: int, data: Any) -> dict[str, Any]:
    return {CLASSNAME: classname, VERSION: version, DATA: data}


def allow_class(kind: type) -> None:
    _allowed.add(qualname(kind))


def serialize(o: Any, depth: int = 0) -> Any:
    """What `json.dumps` can write, and `deserialize` turns back."""
    if type(o) in _PLAIN or (type(o) is float and math.isfinite(o)):
        return o
    o = unwrap(o)
    below = _deeper(o, depth)
    if isinstance(o, dict):
        if CLASSNAME in o:
            raise AttributeError(f"The key {CLASSNAME} is reserved, and cannot be in a dict that goes through XCom.")
        return {str(key): item if type(item) in _PLAIN else serialize(item, below) for key, item in o.items()}
    if isinstance(o, list):
        return [item if type(item) in _PLAIN else serialize(item, below) for item in o]
    if found := codec_for(o):
        name, codec = found
        return envelope(name, codec.version, serialize(codec.write(o), below))
    if o is None or isinstance(o, str | int | float):
        return o.value if isinstance(o, Enum) else o
    if isinstance(o, Sequence) and type(o).__module__.startswith("downwind."):  # One of our lazy sequences.
        return [serialize(item, below) for item in o]
    return envelope(qualname(type(o)), getattr(o, "__version__", 0), serialize(_state_of(o), below))


def _deeper(o: Any, depth: int) -> int:
    if depth >= DEEPEST_XCOM and not isinstance(o, str | int | float | None):
        raise Invalid(f"An XCom may be nested {DEEPEST_XCOM} deep. Flatten it, and check that it does not hold itself.")
    return depth + 1


def _state_of(o: Any) -> Any:
    kind = type(o)
    if hasattr(kind, "model_dump"):
        return o.model_dump(mode="json")
    if hasattr(kind, "serialize"):
        return o.serialize()
    if dataclasses.is_dataclass(kind):
        inputs = {field.name for field in dataclasses.fields(o) if field.init}
        return {name: item for name, item in dataclasses.asdict(o).items() if name in inputs}
    if hasattr(kind, "__attrs_attrs__"):
        return {field.alias: getattr(o, field.name) for field in kind.__attrs_attrs__ if field.init}
    raise TypeError(
        f"Cannot serialize an object of type {qualname(kind)}. Pass plain data, make the class a dataclass, "
        "or give it `serialize()` and a static `deserialize(data, version)`."
    )


def deserialize(o: Any) -> Any:
    if isinstance(o, list):
        return [deserialize(item) for item in o]
    if isinstance(o, dict):
        return _rebuild({key: deserialize(item) for key, item in o.items()})
    return o


def _rebuild(fields: dict[str, Any]) -> Any:
    """Its items are already rebuilt."""
    if CLASSNAME not in fields or VERSION not in fields:
        return fields
    name, version, data = fields[CLASSNAME], fields[VERSION], fields.get(DATA, {})
    if not isinstance(name, str):
        raise ValueError(f"The {CLASSNAME} in this XCom is not text.")
    if name in CODECS:
        try:
            return CODECS[name].read(data)
        except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError) as error:
            raise ValueError(f"This XCom holds a {name} that cannot be rebuilt: {error}") from error
    if not _is_allowed(name):
        raise ImportError(
            f"{name} was not found in allow list for deserialization imports. "
            "To trust it, add it to [core] allowed_deserialization_classes."
        )
    kind = import_string(name)
    if hasattr(kind, "model_validate"):
        return kind.model_validate(data)
    if hasattr(kind, "deserialize"):
        return kind.deserialize(data, version)
    if not (isinstance(kind, type) and (dataclasses.is_dataclass(kind) or hasattr(kind, "__attrs_attrs__"))):
        raise TypeError(f"{name} cannot be rebuilt. Give it a static `deserialize(data, version)`.")
    if version > getattr(kind, "__version__", 0):
        raise TypeError(f"This value was written by version {version} of {name}, which is newer than the class.")
    return kind(**data)


def _is_allowed(name: str) -> bool:
    globs = (*settings().deserialization_classes, "downwind.sdk.*", "downwind.operators.*")
    patterns = conf.get("core", "allowed_deserialization_classes_regexp").split()
    return (
        name in _allowed
        or any(fnmatchcase(name, glob) for glob in globs)
        or any(re.fullmatch(pattern, name) for pattern in patterns)
    )


def _as_airflow_2_writes(value: Any, depth: int = 0) -> Any:
    """It leaves lists and dicts to `json`, so that tuples inside them become lists, and keys are spelt its way."""
    if isinstance(value, list | tuple):
        below = _deeper(value, depth)
        return [_as_airflow_2_writes(item, below) for item in value]
    if isinstance(value, dict):
        below = _deeper(value, depth)
        return {
            json.dumps(key) if key is None or isinstance(key, bool) else key: _as_airflow_2_writes(item, below)
            for key, item in value.items()
        }
    return value


def to_text(serialized: Any) -> str:
    """All ASCII, so that no NUL or lone surrogate reaches the wire or the database."""
    return json.dumps(serialized, separators=(",", ":"))


def dumps(value: Any, *, faithful: bool = False) -> str:
    """With `faithful`, types are kept even where the running task's generation would lose them."""
    if not faithful and isinstance(value, list | dict) and generation.current() == 2:
        value = _as_airflow_2_writes(value)
    serialized = serialize(value)
    # msgspec is ten times as quick as `json`, but escapes less, and takes no subclass of `str` or of a number.
    with suppress(TypeError, ValueError):
        if (encoded := msgspec.json.encode(serialized)).isascii():
            return encoded.decode()
    return to_text(serialized)


def loads(text: str | bytes) -> Any:
    try:
        if isinstance(text, str) and CLASSNAME not in text:
            with suppress(msgspec.DecodeError, ValueError):  # It is stricter than `json`, as about lone surrogates.
                return msgspec.json.decode(text)
        return json.loads(text, object_hook=_rebuild)
    except RecursionError:
        raise ValueError("This XCom is nested too deeply to be read.") from None


def split_list(text: str) -> list[msgspec.Raw] | None:
    """The JSON of each item, which is far quicker to find than to rebuild. None if this is no plain list."""
    try:
        return msgspec.json.decode(text, type=list[msgspec.Raw])
    except msgspec.DecodeError:
        return None


class XComEncoder(json.JSONEncoder):
    def default(self, o: Any) -> Any:
        return serialize(o)

    def encode(self, o: Any) -> str:
        return super().encode(serialize(o) if isinstance(o, tuple) else o)


class XComDecoder(json.JSONDecoder):
    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "object_hook": options.get("object_hook") or _rebuild})
