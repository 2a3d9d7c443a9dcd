"""Where each try of a task is queued, once `task_instance_mutation_hook` and its weight strategy have had their say.

Airflow calls both in its scheduler. No user code runs in ours, so they are called ahead of time, for each try.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from downwind.core.spec import Placement
from downwind.sdk.refusals import Unsupported
from downwind.sdk.task_node import AbstractOperator
from downwind.sdk.weights import PriorityWeightStrategy

_FIXED = ("task_id", "dag_id", "run_as_user", "executor", "executor_config", "task_display_name")
_CHANGEABLE = ("pool", "pool_slots", "queue", "priority_weight")
_FEWEST_TRIES_FORESEEN = 10
"""Clearing a task gives it more tries than `retries` does."""


class _ForeseenInstance:
    """A task instance with all that is known before there is a run."""

    def __init__(self, task: AbstractOperator, tries_so_far: int) -> None:
        known = {name: getattr(task, name) for name in (*_FIXED, "pool", "pool_slots", "queue")}
        vars(self).update(known, task=task, operator=task.task_type, max_tries=task.retries, _tries=tries_so_far)

    def __getattr__(self, name: str) -> Any:
        if name == "try_number":
            return vars(self).setdefault(name, self._tries)
        if name == "priority_weight":
            return self.task.priority_weight_total
        raise self._refusal(f"reading {name}", f"Go by try_number, task, {', '.join(_FIXED[:2])} or operator.")

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _CHANGEABLE:
            raise self._refusal(f"setting {name}", f"Set {', '.join(_CHANGEABLE)} here, and the rest in a task_policy.")
        vars(self)[name] = value

    def _refusal(self, action: str, remedy: str) -> Unsupported:
        where = "in task_instance_mutation_hook or a PriorityWeightStrategy, which are called before there is a run"
        return Unsupported(f"{action} of a task instance ({self.task_id}) {where}", remedy)


def placements(task: AbstractOperator, hooks: Sequence[Callable[..., Any]]) -> list[Placement]:
    """One for each try, the last of which holds from then on."""
    strategy = task.weight_rule if isinstance(task.weight_rule, PriorityWeightStrategy) else None
    if not hooks and not strategy:
        return [Placement(task.pool, task.pool_slots, task.queue, None)]
    found = []
    for tries_so_far in range(max(task.retries + 1, _FEWEST_TRIES_FORESEEN)):
        instance = _ForeseenInstance(task, tries_so_far)
        if strategy:
            instance.priority_weight = strategy.get_weight(instance)
        for hook in hooks:
            hook(instance)
        found.append(
            Placement(instance.pool, instance.pool_slots, instance.queue, vars(instance).get("priority_weight"))
        )
        if "try_number" not in vars(instance):
            break
    while len(found) > 1 and found[-1] == found[-2]:
        found.pop()
    return found
