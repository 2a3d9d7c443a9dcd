"""How a task's priority follows from its `priority_weight`."""

from __future__ import annotations

from typing import Any, Self

from downwind.sdk.importing import import_string
from downwind.sdk.states import WeightRule


class PriorityWeightStrategy:
    """Subclass this to work out a task's priority in code."""

    def get_weight(self, ti: Any) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define get_weight().")

    def serialize(self) -> dict[str, Any]:
        return {}

    @classmethod
    def deserialize(cls, data: dict[str, Any]) -> Self:
        return cls(**data)


def weight_rule_of(value: Any, task_id: str) -> WeightRule | PriorityWeightStrategy:
    """A rule's name, or a strategy: an instance, its class, or the import path of that."""
    if isinstance(value, str) and "." in value:
        value = import_string(value)
    if isinstance(value, type):
        value = value()
    if isinstance(value, PriorityWeightStrategy):
        return value
    try:
        return WeightRule(value)
    except ValueError:
        raise ValueError(
            f"The weight_rule of {task_id!r} is {value!r}. Use {', '.join(WeightRule)} or a PriorityWeightStrategy."
        ) from None
