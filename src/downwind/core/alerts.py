"""What the installation tells those who look after it."""

from __future__ import annotations

from datetime import datetime
from typing import Literal

from msgspec import Struct

Kind = Literal["run_failed", "deadline_missed", "sla_missed", "import_error", "schedule_held", "long_wait", "test"]


class Alert(Struct, kw_only=True):
    id: str
    """The same each time that it is sent."""
    kind: Kind
    at: datetime
    title: str
    reason: str = ""
    """If empty, `why` is asked about its run when it is sent."""
    link: str
    dag_id: str | None = None
    run_id: str | None = None
