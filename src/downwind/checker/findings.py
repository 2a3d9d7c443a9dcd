"""What a check finds."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

Severity = Literal["error", "warning"]
"""With an error, a file does not load or a task is sure to fail."""

Rule = Literal[
    "load-error",
    "duplicate-dag-id",
    "unsupported-name",
    "missing-provider",
    "database-access",
    "top-level-variable",
    "top-level-network",
    "moving-start-date",
    "conf-in-shell",
    "unsettled-generation",
]


class Finding(Struct, frozen=True):
    rule: Rule
    severity: Severity
    line: int | None
    message: str
    fix: str = ""


class DagFacts(Struct):
    dag_id: str
    generation: int
    generation_reason: str
    tasks: int


class FileReport(Struct, kw_only=True):
    path: str
    status: Literal["loads", "fails", "skipped"]
    why_skipped: str | None = None
    seconds: float | None = None
    generation: int | None = None
    """Unset for a file without DAGs, and for one whose DAGs differ in it."""
    dags: list[DagFacts] = []
    traceback: str | None = None
    findings: list[Finding] = []


class Report(Struct, kw_only=True):
    folder: str
    default_generation: int
    default_generation_reason: str | None
    """Unset if nothing says which is meant."""
    files: list[FileReport]
    missing_providers: list[str]
    errors: int
    warnings: int
