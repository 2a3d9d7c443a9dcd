"""A run as user code sees it. It can be read, but not changed."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any

from downwind.core.asks import FindInstances, FindRuns
from downwind.core.records import RunRecord
from downwind.core.states import RunState, RunType, TaskState
from downwind.sdk import channel
from downwind.sdk import generation as generations
from downwind.sdk.context import Context, current_or_none
from downwind.sdk.exceptions import AirflowException, DagRunNotFound
from downwind.sdk.states import DagRunState, DagRunTriggeredByType, DagRunType

if TYPE_CHECKING:
    from downwind.sdk.task_instance import TaskInstance


class Recorded:
    """An attribute that reads a field of its owner's `record`."""

    def __init__(self, field: str = "") -> None:
        self._field = field

    def __set_name__(self, owner: type, name: str) -> None:
        self._field = self._field or name

    def __get__(self, owner: Any, kind: type) -> Any:
        return self if owner is None else getattr(owner.record, self._field)


def read_only(what: str) -> AirflowException:
    return AirflowException(
        f"User code cannot {what} directly in Downwind. Use the REST API, or raise AirflowSkipException or "
        "AirflowFailException to end the task that is running."
    )


def several(items: Any) -> tuple[Any, ...] | None:
    """A filter for an ask. As in Airflow, one that is empty lets all through."""
    if not items:
        return None
    return (items,) if isinstance(items, str | datetime) else tuple(items)


def run_states(states: Any) -> tuple[RunState, ...] | None:
    given = several(states)
    return given and tuple(state for state in RunState if state in given)


def task_states(states: Any) -> tuple[TaskState, ...] | None:
    given = several(states)
    unset = given is not None and (None in given or "null" in given)
    return given and tuple(state for state in TaskState if state in given or (unset and state is TaskState.NONE))


class DagRun:
    id = Recorded()
    dag_id = Recorded()
    run_id = Recorded()
    logical_date = Recorded()
    data_interval_start = Recorded()
    data_interval_end = Recorded()
    run_after = Recorded()
    queued_at = Recorded()
    start_date = Recorded()
    end_date = Recorded()
    conf = Recorded()
    note = Recorded()
    clear_number = Recorded()
    backfill_id = Recorded()
    triggering_user_name = Recorded("triggering_user")
    partition_key = Recorded()
    partition_date = Recorded()
    bundle_version = Recorded()
    team_name = None

    def __init__(self, record: RunRecord, dag: Any = None) -> None:
        self.record = record
        self.dag = dag

    def __repr__(self) -> str:
        return f"<DagRun {self.dag_id} @ {self.execution_date}: {self.run_id}, state:{self.state}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DagRun) and (self.dag_id, self.run_id) == (other.dag_id, other.run_id)

    def __hash__(self) -> int:
        return hash((self.dag_id, self.run_id))

    @property
    def generation(self) -> int:
        return int(self.dag.generation if self.dag else generations.current())

    @property
    def state(self) -> DagRunState:
        return DagRunState(self.record.state)

    def get_state(self) -> DagRunState:
        return self.state

    def set_state(self, state: Any) -> None:
        raise read_only("set the state of a run")

    @property
    def run_type(self) -> DagRunType:
        kind = self.record.run_type
        if self.generation == 2 and kind is RunType.ASSET_TRIGGERED:
            return DagRunType.DATASET_TRIGGERED
        if self.generation == 2 and kind is RunType.OPERATOR_TRIGGERED:
            return DagRunType.MANUAL
        return DagRunType(kind)

    @property
    def triggered_by(self) -> DagRunTriggeredByType:
        return DagRunTriggeredByType(self.record.triggered_by)

    @property
    def execution_date(self) -> datetime:
        return self.record.logical_date or self.record.run_after

    @property
    def external_trigger(self) -> bool:
        return self.record.run_type in (RunType.MANUAL, RunType.OPERATOR_TRIGGERED)

    @property
    def is_backfill(self) -> bool:
        return self.record.run_type is RunType.BACKFILL

    @cached_property
    def consumed_asset_events(self) -> list[Any]:
        from downwind.sdk.asset_events import consumed_by

        return consumed_by(self.record)

    @property
    def consumed_dataset_events(self) -> list[Any]:
        return self.consumed_asset_events

    def get_dag(self) -> Any:
        if self.dag is None:
            raise AirflowException(f"The DAG {self.dag_id!r} is not loaded here. Only a task's own DAG is.")
        return self.dag

    def refresh_from_db(self, session: Any = None) -> None:
        self.record = self.get(self.dag_id, self.run_id).record

    # Its tasks.

    def find_instances(self, **filters: Any) -> list[TaskInstance]:
        return find_instances(FindRuns((self.dag_id,), (self.run_id,)), **filters)

    def get_task_instances(
        self, state: Iterable[str | None] | str | None = None, session: Any = None
    ) -> list[TaskInstance]:
        return self.find_instances(states=task_states(state))

    @property
    def task_instances(self) -> list[TaskInstance]:
        return self.find_instances()

    def get_task_instance(self, task_id: str, session: Any = None, *, map_index: int = -1) -> TaskInstance | None:
        return next(iter(self.find_instances(task_ids=(task_id,), map_index=map_index)), None)

    # Other runs.

    @classmethod
    def matching(cls, question: FindRuns) -> list[DagRun]:
        return [cls(record, _loaded_dag(record.dag_id)) for record in channel.ask(question)]

    @classmethod
    def get(cls, dag_id: str, run_id: str) -> DagRun:
        for run in cls.matching(FindRuns((dag_id,), (run_id,))):
            return run
        raise DagRunNotFound(f"The DAG {dag_id!r} has no run {run_id!r}.")

    @classmethod
    def find(
        cls,
        dag_id: str | Iterable[str] | None = None,
        run_id: str | Iterable[str] | None = None,
        execution_date: datetime | Iterable[datetime] | None = None,
        state: str | None = None,
        external_trigger: bool | None = None,
        no_backfills: bool = False,
        run_type: str | None = None,
        session: Any = None,
        execution_start_date: datetime | None = None,
        execution_end_date: datetime | None = None,
        *,
        logical_date: datetime | Iterable[datetime] | None = None,
        logical_start_date: datetime | None = None,
        logical_end_date: datetime | None = None,
    ) -> list[DagRun]:
        earliest, latest = logical_start_date or execution_start_date, logical_end_date or execution_end_date
        question = FindRuns(
            several(dag_id), several(run_id), several(logical_date or execution_date), run_states(state)
        )
        return [
            run
            for run in cls.matching(question)
            if external_trigger in (None, run.external_trigger)
            and run_type in (None, run.run_type, run.record.run_type)
            and not (no_backfills and run.is_backfill)
            and (earliest is None or run.execution_date >= earliest)
            and (latest is None or run.execution_date <= latest)
        ]

    def get_previous_dagrun(self, state: str | None = None, session: Any = None) -> DagRun | None:
        if self.logical_date is None or not channel.is_connected():
            return None
        question = FindRuns(
            (self.dag_id,), states=run_states(state), before=self.logical_date, newest_first=True, limit=1
        )
        return next(iter(self.matching(question)), None)

    def get_previous_scheduled_dagrun(self, session: Any = None) -> DagRun | None:
        run = self.get_previous_dagrun()
        while run and run.external_trigger:
            run = run.get_previous_dagrun()
        return run

    @staticmethod
    def generate_run_id(
        run_type: str,
        execution_date: datetime | None = None,
        *,
        logical_date: datetime | None = None,
        run_after: datetime | None = None,
    ) -> str:
        if date := execution_date or (logical_date and (run_after or logical_date)):
            return f"{run_type}__{date.isoformat()}"
        if run_after is None:
            raise ValueError("A run's id needs its `logical_date` or its `run_after`.")
        from secrets import token_hex

        return f"{run_type}__{run_after.isoformat()}_{token_hex(4)}"


def _loaded_dag(dag_id: str) -> Any:
    dag = (current_or_none() or Context()).get("dag")
    return dag if dag is not None and dag.dag_id == dag_id else None


def find_instances(runs: FindRuns, **filters: Any) -> list[TaskInstance]:
    from downwind.sdk.task_instance import TaskInstance

    found = []
    for each in channel.ask(FindInstances(runs, **filters)):
        run = DagRun(each.run, _loaded_dag(each.run.dag_id))
        found += [TaskInstance.of(record, run) for record in each.instances]
    return found
