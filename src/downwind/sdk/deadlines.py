"""Deadline alerts as an author declares them: a moment to count from, an interval, and a callback."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, ClassVar, Self

from downwind.core.deadlines import DeadlineSpec
from downwind.sdk import timezone
from downwind.sdk.importing import import_string
from downwind.sdk.variable import Variable


class Callback:
    def __init__(self, callback_callable: Callable[..., Any] | str, kwargs: dict[str, Any] | None = None) -> None:
        self.kwargs = kwargs or {}
        if "context" in self.kwargs:
            raise ValueError("A callback's kwargs cannot hold 'context', which is reserved for the deadline's own.")
        if callable(callback_callable):
            named: Any = callback_callable if hasattr(callback_callable, "__qualname__") else type(callback_callable)
            self.path, self._given = f"{named.__module__}.{named.__qualname__}", callback_callable
        elif isinstance(callback_callable, str) and all(map(str.isidentifier, callback_callable.strip().split("."))):
            self.path = callback_callable.strip()
        else:
            raise ImportError(f"{callback_callable!r} is neither a callable nor the dotted name of one.")
        with suppress(ImportError):  # It may name a part of the module that is being executed now.
            self._check(self.target())

    def target(self) -> Any:
        return self._given if hasattr(self, "_given") else import_string(self.path)

    def _check(self, target: Any) -> None:
        if not callable(target):
            raise AttributeError(f"The callback {self.path} is not callable.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Callback):
            return NotImplemented
        return (type(self), self.path, self.kwargs) == (type(other), other.path, other.kwargs)

    def __hash__(self) -> int:
        return hash(self.path)


class AsyncCallback(Callback):
    def _check(self, target: Any) -> None:
        if not (inspect.iscoroutinefunction(target) or hasattr(target, "__await__")):
            raise AttributeError(f"The callback {self.path} is not awaitable. Write `async def`, or use SyncCallback.")


class SyncCallback(Callback):
    def __init__(
        self,
        callback_callable: Callable[..., Any] | str,
        kwargs: dict[str, Any] | None = None,
        executor: str | None = None,
    ) -> None:
        super().__init__(callback_callable, kwargs)
        self.executor = executor


class BaseDeadlineReference:
    """A user's own defines `_evaluate_with`, and lists which of `dag_id` and `run_id` that takes."""

    required_kwargs: ClassVar[set[str]] = set()

    @property
    def reference_name(self) -> str:
        return type(self).__name__

    def _evaluate_with(self, *, session: Any, **kwargs: Any) -> datetime | None:
        raise NotImplementedError(f"{self.reference_name} does not define _evaluate_with().")

    def serialize_reference(self) -> dict[str, Any]:
        return {"reference_type": self.reference_name}

    @classmethod
    def deserialize_reference(cls, reference_data: dict[str, Any]) -> Self:
        return cls()


@dataclass(frozen=True)
class DagRunLogicalDateDeadline(BaseDeadlineReference):
    pass


@dataclass(frozen=True)
class DagRunQueuedAtDeadline(BaseDeadlineReference):
    pass


@dataclass(frozen=True)
class FixedDatetimeDeadline(BaseDeadlineReference):
    _datetime: datetime


@dataclass(unsafe_hash=True)
class AverageRuntimeDeadline(BaseDeadlineReference):
    max_runs: int
    min_runs: int | None = None

    def __post_init__(self) -> None:
        self.min_runs = self.max_runs if self.min_runs is None else self.min_runs
        if min(self.min_runs, self.max_runs) < 1:
            raise ValueError("min_runs must be at least 1, and so must max_runs.")


Kinds = tuple[type[BaseDeadlineReference], ...]


class DeadlineReference:
    class TYPES:
        DAGRUN_CREATED: Kinds = (DagRunLogicalDateDeadline, FixedDatetimeDeadline, AverageRuntimeDeadline)
        DAGRUN_QUEUED: Kinds = (DagRunQueuedAtDeadline,)
        DAGRUN: Kinds = DAGRUN_CREATED + DAGRUN_QUEUED

    DAGRUN_LOGICAL_DATE = DagRunLogicalDateDeadline()
    DAGRUN_QUEUED_AT = DagRunQueuedAtDeadline()

    @staticmethod
    def AVERAGE_RUNTIME(max_runs: int = 0, min_runs: int | None = None) -> AverageRuntimeDeadline:
        return AverageRuntimeDeadline(max_runs or 10, min_runs)

    @staticmethod
    def FIXED_DATETIME(dt: datetime) -> FixedDatetimeDeadline:
        return FixedDatetimeDeadline(dt)

    @classmethod
    def register_custom_reference(
        cls, reference_class: type[BaseDeadlineReference], deadline_reference_type: Kinds | None = None
    ) -> type[BaseDeadlineReference]:
        """A run is queued as it is made, so both types are worked out at that moment."""
        if not issubclass(reference_class, BaseDeadlineReference):
            raise ValueError(f"{reference_class.__name__} must inherit from BaseDeadlineReference.")
        if deadline_reference_type not in (None, cls.TYPES.DAGRUN_CREATED, cls.TYPES.DAGRUN_QUEUED):
            raise ValueError("The type of a reference is DeadlineReference.TYPES.DAGRUN_CREATED or DAGRUN_QUEUED.")
        setattr(cls, reference_class.__name__, reference_class())
        return reference_class


def deadline_reference(deadline_reference_type: Any = None) -> Any:
    if isinstance(deadline_reference_type, type):
        return DeadlineReference.register_custom_reference(deadline_reference_type)
    return lambda kind: DeadlineReference.register_custom_reference(kind, deadline_reference_type)


@dataclass(frozen=True)
class VariableInterval:
    key: str

    def resolve(self) -> timedelta:
        text = Variable.get(self.key)
        try:
            return timedelta(seconds=int(text))
        except ValueError:
            raise ValueError(f"The Variable {self.key!r} must hold a whole number of seconds.") from None


@dataclass(unsafe_hash=True)
class DeadlineAlert:
    reference: BaseDeadlineReference = field(hash=False)
    interval: timedelta | VariableInterval
    callback: Callback
    name: str | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if not isinstance(self.callback, AsyncCallback | SyncCallback):
            raise ValueError("The callback of a DeadlineAlert must be wrapped in AsyncCallback or SyncCallback.")
        if not isinstance(self.reference, BaseDeadlineReference):
            raise TypeError(f"{self.reference!r} is no reference. Use one such as DeadlineReference.DAGRUN_QUEUED_AT.")

    def to_spec(self, position: int) -> DeadlineSpec:
        reference = self.reference
        is_average = isinstance(reference, AverageRuntimeDeadline)
        return DeadlineSpec(
            name=self.name,
            reference=reference.reference_name,
            interval=None if isinstance(self.interval, VariableInterval) else self.interval,
            at=timezone.convert_to_utc(reference._datetime) if isinstance(reference, FixedDatetimeDeadline) else None,
            max_runs=vars(reference)["max_runs"] if is_average else 0,
            min_runs=vars(reference)["min_runs"] if is_average else 0,
            is_custom=type(reference) not in DeadlineReference.TYPES.DAGRUN,
            position=position,
            callback=self.callback.path.rpartition(".")[2],
        )


def alerts_from(given: DeadlineAlert | Iterable[DeadlineAlert]) -> list[DeadlineAlert]:
    alerts: list[Any] = list(given) if isinstance(given, list | tuple) else [given]
    if not all(isinstance(alert, DeadlineAlert) for alert in alerts):
        raise ValueError("A DAG's deadline must be a DeadlineAlert, or a list of them.")
    return alerts
