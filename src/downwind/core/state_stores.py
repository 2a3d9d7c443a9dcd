"""What a task instance or an asset remembers between tries and runs."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Literal

from msgspec import Struct

from downwind.core.errors import Invalid

_LONGEST_KEY = 512


class TaskScope(Struct, frozen=True, tag=True):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int = -1


class Writer(Struct, frozen=True):
    kind: Literal["task", "watcher", "api"]
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    map_index: int | None = None


class Entry(Struct, kw_only=True):
    key: str
    value: str
    """JSON."""
    updated_at: datetime
    expires_at: datetime | None = None
    writer: Writer | None = None


def check_key(key: str) -> None:
    if not key or len(key) > _LONGEST_KEY or "\0" in key:
        raise Invalid(f"A state store's key has 1 to {_LONGEST_KEY} characters, and no NUL: {key[:40]!r}.")


def default_expiry(retention_days: int, now: datetime) -> datetime | None:
    return now + timedelta(days=retention_days) if retention_days else None
