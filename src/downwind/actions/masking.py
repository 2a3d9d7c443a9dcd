"""Keeping secrets out of what users are shown, by the names that they are kept under."""

from __future__ import annotations

import json
from typing import Any

from downwind.core.names import is_sensitive
from downwind.settings import Settings

MASK = "***"


def masked(settings: Settings, value: Any, name: str = "", *, hide: bool = False) -> Any:
    hide = hide or (settings.hide_sensitive_fields and is_sensitive(name, settings.sensitive_names))
    if isinstance(value, dict):
        return {key: masked(settings, item, str(key), hide=hide) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [masked(settings, item, hide=hide) for item in value]
    return MASK if hide and value is not None else value


def masked_text(settings: Settings, text: str, name: str = "") -> str:
    """Text that may be a JSON document. It comes back as it was typed unless it holds a secret."""
    document = _document(text)
    try:
        shown = masked(settings, document, name)
    except RecursionError:
        return MASK
    if shown == document:
        return text
    return shown if isinstance(shown, str) else json.dumps(shown)


def restored_text(sent: str, stored: str) -> str:
    """A client that edits what it was shown sends the masks back. Each then stands for what it hid."""
    document = _document(sent)
    whole = _restored(document, _document(stored))
    if whole == document:
        return sent
    return whole if isinstance(whole, str) else json.dumps(whole)


def _restored(sent: Any, stored: Any) -> Any:
    if isinstance(sent, dict) and isinstance(stored, dict):
        return {key: _restored(item, stored.get(key, item)) for key, item in sent.items()}
    if isinstance(sent, list) and isinstance(stored, list) and len(sent) == len(stored):
        return [_restored(*pair) for pair in zip(sent, stored, strict=True)]
    return stored if sent == MASK else sent


def _document(text: str) -> Any:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return document if isinstance(document, dict | list) else text
