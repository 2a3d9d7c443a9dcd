"""A task's rendered fields, as they are kept for display: JSON, masked, and of bounded size."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from downwind.sdk.config import settings
from downwind.sdk.failures import wire_text
from downwind.sdk.importing import qualname
from downwind.sdk.masking import masker
from downwind.sdk.xcom import LazyXComSequence

_TRUNCATED = "Truncated. You can change this behaviour in [core]max_templated_field_length. "


def rendered_fields(task: Any) -> dict[str, Any]:
    limit = settings().max_rendered_length
    return {field: _shown(getattr(task, field, None), field, limit) for field in task.template_fields or ()}


def _shown(value: Any, field: str, limit: int) -> Any:
    if value is None:
        return None
    try:
        shown = masker.value(_Copier(limit).copy(value), field)
    except Exception:  # A value's own `__str__` or `serialize` failed. That is no reason to fail its task.
        return f"<{qualname(type(value))} object>"
    text = str(shown)
    return shown if len(text) <= limit else f"{_TRUNCATED}{text[: max(0, limit - len(_TRUNCATED) - 3)].rstrip()}..."


class _Copier:
    """It stops once it has more than can be shown, so that a huge argument costs no more than a small one."""

    def __init__(self, room: int) -> None:
        self._room = room

    def _while_room(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            if self._room < 0:
                return
            self._room -= 2
            yield item

    def copy(self, value: Any) -> Any:
        if value is None or type(value) in (bool, int, float):
            return value
        if isinstance(value, Mapping):
            return {self._text(key): self.copy(item) for key, item in self._while_room(value.items())}
        if isinstance(value, list | tuple):
            return [self.copy(item) for item in self._while_room(value)]
        if isinstance(value, set | frozenset):
            return sorted((self.copy(item) for item in self._while_room(value)), key=str)
        if isinstance(value, str):
            return self._text(value)
        if inspect.isfunction(getattr(type(value), "serialize", None)):
            return self.copy(value.serialize())
        if type(value).__module__.startswith("kubernetes") and hasattr(value, "to_dict"):
            return self.copy(value.to_dict())
        return self._text(_describe(value))

    def _text(self, value: Any) -> str:
        text = wire_text(masker.text(str(value))[: max(self._room, 0) + 1])
        self._room -= len(text)
        return text


def _describe(value: Any) -> str:
    if isinstance(value, LazyXComSequence):
        return repr(value)  # Showing its items would fetch them.
    if callable(value):
        return f"<callable {qualname(value, True)}>"
    kind: Any = type(value)
    speaks = kind.__str__ is not object.__str__ or kind.__repr__ is not object.__repr__
    return str(value) if speaks else f"<{qualname(kind, True)} object>"
