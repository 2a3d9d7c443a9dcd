"""Messages as bytes: one line of JSON each."""

from __future__ import annotations

from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import msgspec


def _plain(value: Any) -> Any:
    """msgspec takes no subclass of these, and user code hands us pendulum's and Jinja's."""
    if isinstance(value, datetime):
        return datetime.fromisoformat(value.isoformat()).astimezone(UTC)
    if isinstance(value, timedelta):
        return timedelta(seconds=value.total_seconds())
    if isinstance(value, str):
        return str.__str__(value)
    raise NotImplementedError(f"A value of type {type(value).__name__} cannot be written as JSON.")


encode = msgspec.json.Encoder(enc_hook=_plain).encode


@cache
def _decoder(kind: Any) -> msgspec.json.Decoder[Any]:
    return msgspec.json.Decoder(kind)


def decode(data: bytes | bytearray | str | msgspec.Raw, kind: Any) -> Any:
    return _decoder(kind).decode(data)


def raw(value: object) -> msgspec.Raw:
    return msgspec.Raw(encode(value))


def line(message: object) -> bytes:
    return encode(message) + b"\n"


class Lines:
    """Turns the chunks of a stream back into messages of one type."""

    def __init__(self, kind: Any) -> None:
        self._decoder = _decoder(kind)
        self._partial: list[bytes] = []

    def feed(self, chunk: bytes) -> list[Any]:
        whole, newline, rest = chunk.rpartition(b"\n")
        if not newline:
            self._partial.append(rest)
            return []
        data, self._partial = b"".join([*self._partial, whole]), [rest]
        return self._decoder.decode_lines(data)
