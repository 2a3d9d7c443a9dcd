"""Mappers as data, so that the scheduler can make the built-in ones again without a DAG's file."""

from __future__ import annotations

import json
from typing import Any

from downwind.core.partitions import mappers, temporal, windows
from downwind.core.partitions.keys import Recipe

_BUILT_IN = {
    name: kind
    for module in (mappers, temporal, windows)
    for name, kind in vars(module).items()
    if isinstance(kind, type) and kind.__module__ == module.__name__
}
_PARTS = ("upstream_mapper", "downstream_mapper", "window", "wait_policy")


class _Absent(mappers.PartitionMapper):
    """Stands for a user's mapper or window, so that the built-in ones around it can still date a key."""

    expected_decoded_type = object


def recipe_of(thing: Any) -> Recipe:
    if not isinstance(thing, mappers.PartitionMapper | windows.Window | windows.WaitPolicy):
        raise TypeError(f"Expected an instance of a PartitionMapper or a Window, and got {thing!r}.")
    kind = type(thing)
    arguments = json.loads(json.dumps(thing.serialize(), default=lambda value: type(value).__name__))
    if _BUILT_IN.get(kind.__name__) is not kind:
        return Recipe(kind.__name__, arguments, is_own=True)
    parts = {name: recipe_of(getattr(thing, name)) for name in _PARTS if hasattr(thing, name)}
    return Recipe(kind.__name__, arguments, parts, tuple(map(recipe_of, getattr(thing, "mappers", ()))))


def made(recipe: Recipe) -> Any:
    if recipe.is_own:
        return _Absent()
    parts = {name: made(part) for name, part in recipe.parts.items()}
    return _BUILT_IN[recipe.kind](*map(made, recipe.members), **parts, **recipe.arguments)
