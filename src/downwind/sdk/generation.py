"""Which Airflow's meaning a DAG gets: 2's or 3's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from downwind.core.spec import Generation
from downwind.sdk.config import settings

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG

WEAK = 1
"""The other generation would refuse or ignore it, but it is often left over, or left out, by accident."""
STRONG = 2
"""A name or argument that only one generation has."""
DECISIVE = 3
"""It states the schedule in one generation's way."""

VALID_IN_BOTH = "valid in both, so it follows airflow_generation"


class Evidence(NamedTuple):
    generation: Generation
    reason: str
    weight: int = STRONG


class Verdict(NamedTuple):
    generation: Generation
    reason: str
    only_valid_in: Generation | None


def _no_evidence(dag: DAG) -> list[Evidence]:
    return []


source_evidence: Callable[[DAG], list[Evidence]] = _no_evidence
"""What a DAG's source shows. `compat`, which alone knows Airflow's import paths, replaces this."""


def judge(evidence: Iterable[Evidence]) -> Verdict:
    """The weightiest evidence decides. A tie goes to 3: old spellings linger in code, and new ones do not stray in."""
    best = max(evidence, key=lambda item: (item.weight, item.generation), default=None)
    if best is None:
        return Verdict(settings().default_generation, VALID_IN_BOTH, None)
    return Verdict(best.generation, best.reason, best.generation)


_running: list[DAG] = []


@contextmanager
def running(dag: DAG) -> Iterator[None]:
    """Within this, `current()` is that DAG's generation."""
    _running.append(dag)
    try:
        yield
    finally:
        _running.pop()


def current() -> Generation:
    return _running[-1].generation if _running else settings().default_generation
