"""Retry policies: a task's own say, from the exception, in whether and when it is tried again."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import Enum
from typing import TYPE_CHECKING, Any, Self

from downwind.core.outcomes import Failed
from downwind.core.records import Error
from downwind.sdk.failures import format_traceback, shown_text
from downwind.sdk.importing import import_string
from downwind.sdk.log import task_log

if TYPE_CHECKING:
    from downwind.sdk.context import Context
    from downwind.sdk.task_instance import TaskInstance

ExceptionSpec = type[BaseException] | str
_LONGEST_REASON = 200


class RetryAction(Enum):
    RETRY = "retry"
    FAIL = "fail"
    DEFAULT = "default"


@dataclass(frozen=True)
class RetryDecision:
    action: RetryAction = RetryAction.DEFAULT
    retry_delay: timedelta | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.action, RetryAction):
            raise TypeError(f"action must be a RetryAction, such as RetryAction.FAIL, and is {self.action!r}.")
        if not isinstance(self.retry_delay, timedelta | None):
            raise TypeError(f"retry_delay must be a timedelta, and is {self.retry_delay!r}.")

    @classmethod
    def fail(cls, reason: str | None = None) -> Self:
        return cls(RetryAction.FAIL, reason=reason)

    @classmethod
    def retry(cls, delay: timedelta | None = None, reason: str | None = None) -> Self:
        return cls(RetryAction.RETRY, delay, reason)

    @classmethod
    def default(cls) -> Self:
        return cls()


class RetryPolicy(ABC):
    """It can end the tries early or change the delay. It cannot give more than `retries` allows."""

    @abstractmethod
    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Context | None = None
    ) -> RetryDecision: ...

    def serialize(self) -> dict[str, Any]:
        raise NotImplementedError(f"{type(self).__name__} does not define serialize().")

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> RetryPolicy:
        raise NotImplementedError(f"{cls.__name__} does not define deserialize().")


@dataclass
class RetryRule:
    """An exception named by its import path is imported only once the task has failed."""

    exception: ExceptionSpec | Sequence[ExceptionSpec]
    action: RetryAction = RetryAction.RETRY
    retry_delay: timedelta | None = None
    reason: str | None = None
    match_subclasses: bool = True

    def __post_init__(self) -> None:
        RetryDecision(self.action, self.retry_delay)  # Its checks, while the file loads.
        for spec in self._specs:
            if not (isinstance(spec, type) or (isinstance(spec, str) and "." in spec)):
                raise ValueError(
                    f"A RetryRule takes a class or a dotted path such as 'builtins.OSError', not {spec!r}."
                )

    @property
    def _specs(self) -> Sequence[ExceptionSpec]:
        return self.exception if isinstance(self.exception, list | tuple) else [self.exception]  # type: ignore[list-item]

    @property
    def exception_path(self) -> str:
        return ",".join(one if isinstance(one, str) else f"{one.__module__}.{one.__qualname__}" for one in self._specs)

    def matches(self, exc: BaseException) -> bool:
        return any(isinstance(exc, kind) if self.match_subclasses else type(exc) is kind for kind in self._classes())

    def _classes(self) -> Iterator[type]:
        for spec in self._specs:
            try:
                yield import_string(spec) if isinstance(spec, str) else spec
            except (ImportError, AttributeError):
                task_log.warning("The retry rule for %s matches nothing, as that cannot be imported.", spec)

    def serialize(self) -> dict[str, Any]:
        paths = self.exception_path.split(",")
        fields = {
            "exception": paths[0] if len(paths) == 1 else paths,
            "action": self.action.value,
            "match_subclasses": self.match_subclasses,
            "retry_delay": None if self.retry_delay is None else self.retry_delay.total_seconds(),
            "reason": self.reason,
        }
        return {name: value for name, value in fields.items() if value is not None}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        delay = timedelta(seconds=data["retry_delay"]) if "retry_delay" in data else None
        action, subclasses = RetryAction(data["action"]), data.get("match_subclasses", True)
        return cls(data["exception"], action, delay, data.get("reason"), subclasses)


class ExceptionRetryPolicy(RetryPolicy):
    """The first rule that matches decides."""

    def __init__(self, rules: list[RetryRule], default: RetryAction = RetryAction.DEFAULT) -> None:
        self.rules, self.default = rules, default

    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Context | None = None
    ) -> RetryDecision:
        rule = next((rule for rule in self.rules if rule.matches(exception)), None)
        if rule is None:
            return RetryDecision(self.default)
        return RetryDecision(
            rule.action, rule.retry_delay, rule.reason or f"Matched rule for {type(exception).__name__}"
        )

    def serialize(self) -> dict[str, Any]:
        rules = [rule.serialize() for rule in self.rules]
        return {"__type": "ExceptionRetryPolicy", "rules": rules, "default": self.default.value}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(list(map(RetryRule.deserialize, data["rules"])), RetryAction(data.get("default", "default")))


class ChainRetryPolicy(RetryPolicy):
    """The first policy that does not answer `DEFAULT` decides."""

    def __init__(self, policies: Sequence[RetryPolicy]) -> None:
        self.policies = [] if isinstance(policies, RetryPolicy) else list(policies)
        if not (self.policies and all(isinstance(policy, RetryPolicy) for policy in self.policies)):
            raise TypeError(f"ChainRetryPolicy takes a list of at least one RetryPolicy, not {policies!r}.")

    def evaluate(
        self, exception: BaseException, try_number: int, max_tries: int, context: Context | None = None
    ) -> RetryDecision:
        for policy in self.policies:
            decision = _consult(
                policy, exception=exception, try_number=try_number, max_tries=max_tries, context=context
            )
            if decision.action is not RetryAction.DEFAULT:
                return replace(decision, reason=f"{type(policy).__name__}: {decision.reason or decision.action.value}")
        return RetryDecision()


def judged(error: BaseException, record: Error, ti: TaskInstance, context: Context | None) -> Failed:
    """The failure of a task that has a policy."""
    decision = _consult(
        ti.task.retry_policy, exception=error, try_number=ti.try_number, max_tries=ti.max_tries, context=context
    )
    if decision.action is RetryAction.DEFAULT:
        return Failed(record)
    reason = " ".join(shown_text(str(decision.reason or "")).split())[:_LONGEST_REASON]
    verdict = f"its retry policy says to {decision.action.value}{f': {reason}' * bool(reason)}"
    if decision.action is RetryAction.RETRY and ti.try_number > ti.max_tries:
        verdict = "no retries are left"
    task_log.info("%s%s", verdict[0].upper(), verdict[1:])
    delay = None
    if decision.retry_delay is not None and ti.dag_run.record.triggered_by != "test":
        delay = timedelta(seconds=decision.retry_delay.total_seconds())  # Pendulum's own kind cannot be sent.
    return Failed(record, decision.action is RetryAction.RETRY, delay, verdict)


def _consult(policy: RetryPolicy, **facts: Any) -> RetryDecision:
    """A policy that is at fault leaves the decision to `retries`."""
    try:
        decision = policy.evaluate(**facts)
        if not isinstance(decision, RetryDecision):
            raise TypeError(f"evaluate() must return a RetryDecision, and returned {decision!r}.")
    except BaseException as error:
        task_log.error(
            "The retry policy %s failed, and is ignored.\n%s", type(policy).__name__, format_traceback(error)
        )
        return RetryDecision()
    return decision
