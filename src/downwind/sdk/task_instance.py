"""`ti`: one task in one run, as user code sees it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Self
from urllib.parse import quote

from downwind.core.asks import FindRuns
from downwind.core.records import Instance, RunRecord
from downwind.core.spec import RETURN_KEY
from downwind.core.states import RunType, TaskState
from downwind.sdk import channel, pulling, timezone
from downwind.sdk.config import settings
from downwind.sdk.context import Context
from downwind.sdk.dag_run import DagRun, Recorded, find_instances, read_only, task_states
from downwind.sdk.log import LoggingMixin
from downwind.sdk.lookups import Lookups
from downwind.sdk.notset import NOTSET
from downwind.sdk.states import TaskInstanceState
from downwind.sdk.xcom import XCom

if TYPE_CHECKING:
    from uuid import UUID


class TaskInstanceKey(NamedTuple):
    dag_id: str
    task_id: str
    run_id: str
    try_number: int = 1
    map_index: int = -1

    @property
    def key(self) -> TaskInstanceKey:
        return self

    @property
    def primary(self) -> tuple[str, str, str, int]:
        return self.dag_id, self.task_id, self.run_id, self.map_index


class TaskInstance(Lookups, LoggingMixin):
    task_id = Recorded()
    map_index = Recorded()
    try_number = Recorded()
    max_tries = Recorded()
    operator = Recorded()
    pool = Recorded()
    pool_slots = Recorded()
    queue = Recorded()
    priority_weight = Recorded("priority")
    scheduled_dttm = Recorded("scheduled_at")
    queued_dttm = Recorded("queued_at")
    start_date = Recorded()
    end_date = Recorded()
    hostname = Recorded()
    pid = Recorded()
    job_id = Recorded("launch_id")
    rendered_map_index = Recorded()
    note = external_executor_id = None
    _log_config_logger_name = "airflow.task"
    _logger_name = ""

    def __init__(
        self,
        task: Any,
        execution_date: datetime | None = None,
        run_id: str | None = None,
        state: str | None = None,
        map_index: int = -1,
    ) -> None:
        """Airflow's constructor. It finds the instance that these name or, as in a unit test, makes up one."""
        date = timezone.convert_to_utc(execution_date)
        runs = FindRuns((task.dag_id,), (run_id,) if run_id else None, (date,) if date else None)
        named = (date or run_id) and channel.is_connected()
        for found in find_instances(runs, task_ids=(task.task_id,), map_index=map_index) if named else ():
            self._hold(found.record, found.dag_run, task)
            return
        date = date or timezone.convert_to_utc(timezone.utcnow())
        run = RunRecord(
            dag_id=task.dag_id,
            run_id=run_id or DagRun.generate_run_id(RunType.MANUAL, date),
            run_type=RunType.MANUAL,
            logical_date=date,
            data_interval_start=date,
            data_interval_end=date,
            run_after=date,
        )
        record = Instance(task_id=task.task_id, map_index=map_index, state=TaskState(state or TaskState.NONE))
        self._hold(record, DagRun(run, task.get_dag()), task)

    @classmethod
    def of(cls, record: Instance, run: DagRun) -> Self:
        ti = cls.__new__(cls)
        ti._hold(record, run, run.dag.task_dict.get(record.task_id) if run.dag else None)
        return ti

    def _hold(self, record: Instance, run: DagRun, task: Any) -> None:
        self.record = record
        self.dag_run = run
        self.task = task
        self.skips: list[str] = []
        self._context: Context | None = None

    def __repr__(self) -> str:
        index = f" map_index={self.map_index}" if self.map_index >= 0 else ""
        return f"<TaskInstance: {self.dag_id}.{self.task_id} {self.run_id}{index} [{self.state}]>"

    # What it is.

    @property
    def dag_id(self) -> str:
        return self.dag_run.record.dag_id

    @property
    def run_id(self) -> str:
        return self.dag_run.record.run_id

    @property
    def logical_date(self) -> datetime | None:
        return self.dag_run.record.logical_date

    @property
    def execution_date(self) -> datetime:
        return self.dag_run.execution_date

    @property
    def key(self) -> TaskInstanceKey:
        return TaskInstanceKey(self.dag_id, self.task_id, self.run_id, self.try_number, self.map_index)

    @property
    def id(self) -> UUID:
        """The same throughout a try, however often it is rescheduled or deferred."""
        from uuid import NAMESPACE_URL, uuid5

        return uuid5(NAMESPACE_URL, repr((*self.key, self.dag_run.id)))

    @cached_property
    def state(self) -> TaskInstanceState | None:
        return None if self.record.state is TaskState.NONE else TaskInstanceState(self.record.state)

    @property
    def duration(self) -> float | None:
        return (self.end_date - self.start_date).total_seconds() if self.start_date and self.end_date else None

    @property
    def prev_attempted_tries(self) -> int:
        return self.record.try_number

    @property
    def next_method(self) -> str | None:
        return self.record.deferral.method if self.record.deferral else None

    @property
    def is_mapped(self) -> bool:
        task = self.dag_run.dag.task_dict.get(self.task_id) if self.dag_run.dag else None
        return bool(task.is_mapped) if task else self.map_index >= 0

    @property
    def test_mode(self) -> bool:
        return False

    @property
    def operator_name(self) -> str:
        return str(self.task.operator_name if self.task else self.operator)

    @property
    def task_display_name(self) -> str:
        return str(self.task.task_display_name if self.task else self.task_id)

    @property
    def executor_config(self) -> Any:
        return self.task.executor_config if self.task else {}

    @property
    def unixname(self) -> str:
        import pwd

        return pwd.getpwuid(os.getuid()).pw_name

    @property
    def log_url(self) -> str:
        page = f"{settings().base_url}/dags/{quote(self.dag_id)}/runs/{quote(self.run_id, safe='')}"
        index = f"/mapped/{self.map_index}" if self.map_index >= 0 else ""
        attempt = f"?try_number={self.try_number}" if self.try_number else ""
        return f"{page}/tasks/{quote(self.task_id)}{index}{attempt}"

    mark_success_url = log_url

    def is_eligible_to_retry(self) -> bool:
        return self.record.try_number <= self.record.max_tries

    def get_first_reschedule_date(self, context: Any = None) -> datetime | None:
        return self.record.first_poke_at

    def get_dagrun(self, session: Any = None) -> DagRun:
        return self.dag_run

    def take(self, record: Instance) -> None:
        """Go by a newer record."""
        self.record = record
        vars(self).pop("state", None)

    def refresh_from_db(self, session: Any = None, lock_for_update: bool = False) -> None:
        if found := self.dag_run.get_task_instance(self.task_id, map_index=self.map_index):
            self.take(found.record)

    def current_state(self, session: Any = None) -> TaskInstanceState | None:
        found = self.dag_run.get_task_instance(self.task_id, map_index=self.map_index)
        return found.state if found else None

    def set_state(self, state: Any, session: Any = None) -> None:
        raise read_only("set the state of a task")

    # Running it.

    def get_template_context(self, session: Any = None, ignore_param_exceptions: bool = True) -> Context:
        from downwind.sdk.context_keys import task_context

        if self._context is None:
            self._context = task_context(self)
        return self._context

    def render_templates(self, context: Context | None = None, jinja_env: Any = None) -> Any:
        self.task.render_template_fields(context or self.get_template_context(), jinja_env)
        return self.task

    def skip_tasks(self, task_ids: Iterable[str]) -> None:
        """They are skipped when this task succeeds."""
        self.skips.extend(task_ids)

    # XCom.

    def xcom_push(self, key: str, value: Any, execution_date: datetime | None = None, session: Any = None) -> None:
        if execution_date not in (None, self.execution_date):
            raise ValueError("xcom_push() cannot push to another run: leave out `execution_date`.")
        XCom.set(key, value, dag_id=self.dag_id, task_id=self.task_id, run_id=self.run_id, map_index=self.map_index)

    def xcom_pull(
        self,
        task_ids: str | Iterable[str] | None = None,
        dag_id: str | None = None,
        key: str | None = RETURN_KEY,
        include_prior_dates: bool = False,
        session: Any = None,
        *,
        map_indexes: Any = NOTSET,
        default: Any = None,
        run_id: str | None = None,
    ) -> Any:
        request = pulling.Pull(dag_id or self.dag_id, run_id or self.run_id, key, include_prior_dates, default)
        if self.dag_run.generation == 2:
            return request.as_airflow_2(task_ids, None if map_indexes is NOTSET else map_indexes)
        return request.as_airflow_3(self.task_id if task_ids is None else task_ids, map_indexes)

    async def axcom_push(self, key: str, value: Any) -> None:
        import asyncio

        await asyncio.to_thread(self.xcom_push, key, value)

    async def axcom_pull(self, *args: Any, **kwargs: Any) -> Any:
        import asyncio

        return await asyncio.to_thread(self.xcom_pull, *args, **kwargs)

    # Earlier runs.

    def get_previous_dagrun(self, state: str | None = None, session: Any = None) -> DagRun | None:
        return self.dag_run.get_previous_dagrun(state)

    def get_previous_ti(
        self, state: str | None = None, logical_date: datetime | None = None, map_index: int = -1, session: Any = None
    ) -> TaskInstance | None:
        """`state` is that of the run in generation 2, and that of the task in generation 3."""
        if self.dag_run.generation == 2:
            run = self.get_previous_dagrun(state)
            return run.get_task_instance(self.task_id, map_index=map_index) if run else None
        before = logical_date or self.logical_date
        for limit in (10, None):  # It is nearly always in one of the last few runs.
            runs = FindRuns((self.dag_id,), before=before, newest_first=True, limit=limit)
            for found in find_instances(runs, task_ids=(self.task_id,), map_index=map_index, states=task_states(state)):
                if found.run_id != self.run_id:
                    return found
        return None

    @property
    def previous_ti(self) -> TaskInstance | None:
        return self.get_previous_ti()

    @property
    def previous_ti_success(self) -> TaskInstance | None:
        return self.get_previous_ti("success")

    def get_previous_execution_date(self, state: str | None = None, session: Any = None) -> datetime | None:
        previous = self.get_previous_ti(state)
        return timezone.coerce_datetime(previous.execution_date) if previous else None

    def get_previous_start_date(self, state: str | None = None, session: Any = None) -> datetime | None:
        previous = self.get_previous_ti(state)
        return timezone.coerce_datetime(previous.start_date) if previous else None

    @property
    def previous_start_date_success(self) -> datetime | None:
        return self.get_previous_start_date("success")


RuntimeTaskInstance = TaskInstance
