"""Questions about any DAG's runs and tasks, which Airflow puts on the class of `ti`."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from downwind.core.addresses import Address
from downwind.core.asks import DagFacts, FindRuns, GetDag
from downwind.sdk import channel
from downwind.sdk.dag_run import DagRun, find_instances, run_states, several, task_states
from downwind.sdk.exceptions import AirflowNotFoundException, DagNotFound
from downwind.sdk.states import State

if TYPE_CHECKING:
    from downwind.sdk.task_instance import TaskInstance

_Dates = Iterable[datetime] | None
_Words = Iterable[str] | None


def _facts(dag_id: str) -> DagFacts:
    facts = channel.ask(GetDag(dag_id))
    if facts is None:
        raise DagNotFound(f"There is no DAG {dag_id!r}.")
    return facts


def _tasks_in_group(dag_id: str, group_id: str) -> tuple[str, ...]:
    spec = _facts(dag_id).spec
    if all(group.group_id != group_id for group in spec.groups):
        raise AirflowNotFoundException(f"The DAG {dag_id!r} has no task group {group_id!r}.")
    return spec.members(group_id)


def _runs(dag_id: str, logical_dates: _Dates, run_ids: _Words, states: _Words = None) -> FindRuns:
    return FindRuns((dag_id,), several(run_ids), several(logical_dates), run_states(states))


class Lookups:
    @staticmethod
    def get_task_instance(
        dag_id: str,
        run_id: str,
        task_id: str,
        map_index: int = -1,
        lock_for_update: bool = False,
        session: Any = None,
    ) -> TaskInstance | None:
        return next(iter(find_instances(_runs(dag_id, None, [run_id]), task_ids=(task_id,), map_index=map_index)), None)

    @staticmethod
    def get_ti_count(
        dag_id: str,
        map_index: int | None = None,
        task_ids: _Words = None,
        task_group_id: str | None = None,
        logical_dates: _Dates = None,
        run_ids: _Words = None,
        states: _Words = None,
    ) -> int:
        """Given both task ids and a group, it counts the tasks that are in both."""
        tasks = several(task_ids)
        if task_group_id:
            tasks = tuple(task for task in _tasks_in_group(dag_id, task_group_id) if tasks is None or task in tasks)
        runs = _runs(dag_id, logical_dates, run_ids)
        return len(find_instances(runs, task_ids=tasks, map_index=map_index, states=task_states(states)))

    @staticmethod
    def get_task_states(
        dag_id: str,
        map_index: int | None = None,
        task_ids: _Words = None,
        task_group_id: str | None = None,
        logical_dates: _Dates = None,
        run_ids: _Words = None,
    ) -> dict[str, dict[str, str | None]]:
        """By run id, then by task id, which for a mapped instance ends in `_<map index>`."""
        tasks = several(task_ids)
        if task_group_id:
            tasks = (*(tasks or ()), *_tasks_in_group(dag_id, task_group_id))
        states: dict[str, dict[str, str | None]] = {}
        for ti in find_instances(_runs(dag_id, logical_dates, run_ids), task_ids=tasks, map_index=map_index):
            name = ti.task_id if ti.map_index < 0 else f"{ti.task_id}_{ti.map_index}"
            states.setdefault(ti.run_id, {})[name] = ti.state.value if ti.state else None
        return states

    @staticmethod
    def get_task_breadcrumbs(dag_id: str, run_id: str) -> list[dict[str, Any]]:
        fields = ("task_id", "map_index", "state", "operator", "duration")
        ended = find_instances(_runs(dag_id, None, [run_id]), states=task_states(State.finished))
        return [{field: getattr(ti, field) for field in fields} for ti in ended]

    @staticmethod
    def get_dr_count(dag_id: str, logical_dates: _Dates = None, run_ids: _Words = None, states: _Words = None) -> int:
        return len(channel.ask(_runs(dag_id, logical_dates, run_ids, states)))

    @staticmethod
    def get_dagrun_state(dag_id: str, run_id: str) -> str:
        return DagRun.get(dag_id, run_id).state

    @staticmethod
    def get_dag(dag_id: str) -> SimpleNamespace:
        facts = _facts(dag_id)
        address = Address.of(facts.path)
        return SimpleNamespace(
            dag_id=dag_id,
            is_paused=facts.is_paused,
            relative_fileloc=address.path,
            owners=", ".join(sorted({task.owner for task in facts.spec.tasks})),
            tags=sorted(facts.spec.tags),
            next_dagrun=facts.next_run_after,
            bundle_name=address.bundle,
            bundle_version=address.commit,
        )
