"""Where alerts go."""

from __future__ import annotations

from typing import Literal, NamedTuple
from urllib.parse import urlsplit


class Destination(NamedTuple):
    kind: Literal["webhook", "slack", "email"]
    address: str

    def __repr__(self) -> str:
        return f"<{self.kind}>"  # Whoever has a webhook's address can post to it.


def destinations(text: str) -> tuple[Destination, ...]:
    return tuple(_destination(word.rstrip(",")) for word in text.split())


def _destination(word: str) -> Destination:
    address = word.removeprefix("slack+")
    try:
        parts = urlsplit(address)
    except ValueError:  # Its message may quote the address.
        parts = urlsplit("")
    if word.startswith("mailto:") and "@" in parts.path:
        return Destination("email", parts.path)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("write https://..., slack+https://... or mailto:name@example.com, between spaces")
    return Destination("slack" if address != word or parts.hostname == "hooks.slack.com" else "webhook", address)
