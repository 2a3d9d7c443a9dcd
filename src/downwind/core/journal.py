"""What the core has changed and not yet had stored."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple
from zlib import crc32

from downwind.core.assets import AssetUpdate
from downwind.core.errands import RunCallback, TaskCallback
from downwind.core.records import Instance, RunRecord, Stored


class Key(NamedTuple):
    run: int
    task_id: str
    map_index: int


def launch_prefix(key: Key) -> str:
    """How the id of every launch of an instance begins."""
    return f"{key.run}-{crc32(key.task_id.encode()):08x}-{key.map_index}-"


def prefix_of(launch_id: str) -> str:
    return launch_id[: launch_id.rfind("-") + 1]


class Transition(NamedTuple):
    """A change of state and its cause. One without a task is the run's own."""

    run: int
    task_id: str | None
    map_index: int
    try_number: int
    old: str
    new: str
    cause: str
    at: datetime


class Callback(NamedTuple):
    job: TaskCallback | RunCallback
    launch_id: str | None = None
    """The launch whose own report made it due. That process can still call it with the live context."""


@dataclass
class Journal:
    runs: dict[int, RunRecord] = field(default_factory=dict)
    written: dict[Key, Instance] = field(default_factory=dict)
    """New instances, and those that took on a new version of their task."""
    changed: dict[Key, Instance] = field(default_factory=dict)
    dropped: set[Key] = field(default_factory=set)
    past_tries: list[tuple[Key, Instance]] = field(default_factory=list)
    transitions: list[Transition] = field(default_factory=list)
    wiped_xcoms: set[Key] = field(default_factory=set)
    xcoms: dict[Key, dict[str, Stored]] = field(default_factory=dict)
    rendered_fields: dict[Key, dict[str, Any]] = field(default_factory=dict)
    asset_updates: list[tuple[RunRecord, Instance, AssetUpdate]] = field(default_factory=list)
    callbacks: list[Callback] = field(default_factory=list)

    def take(self) -> Journal:
        """Everything so far. This journal starts afresh."""
        taken = Journal()
        taken.__dict__, self.__dict__ = self.__dict__, taken.__dict__
        return taken
