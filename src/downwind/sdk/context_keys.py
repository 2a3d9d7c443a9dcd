"""Building a task's context, with the keys of its DAG's generation. Building one asks the scheduler nothing."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from pendulum import DateTime

from downwind.sdk import generation, macros, state_stores
from downwind.sdk.asset_events import InletEventsAccessors, OutletEventAccessors, TriggeringAssetEventsAccessor
from downwind.sdk.config import conf
from downwind.sdk.connection import Connection
from downwind.sdk.context import Context
from downwind.sdk.exceptions import AirflowNotFoundException, VariableNotFound
from downwind.sdk.lazy import Lazy, unwrap
from downwind.sdk.notset import NOTSET
from downwind.sdk.params import process_params
from downwind.sdk.timezone import coerce_datetime
from downwind.sdk.variable import Variable

if TYPE_CHECKING:
    from downwind.core.records import Error
    from downwind.sdk.dag_run import DagRun
    from downwind.sdk.task_instance import TaskInstance


class _ByAttribute:
    def _require(self, key: str) -> Any:
        raise NotImplementedError

    def __getattr__(self, key: str) -> Any:
        if key.startswith("__"):  # Python's own probes, as when copying, are not look-ups.
            raise AttributeError(key)
        return self._require(key)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"


class VariableAccessor(_ByAttribute):
    def __init__(self, deserialize_json: bool) -> None:
        self._deserialize_json = deserialize_json

    def _require(self, key: str) -> Any:
        return Variable.get(key, deserialize_json=self._deserialize_json)

    def get(self, key: str, default: Any = NOTSET) -> Any:
        """With no default, one that is missing is an error in generation 2, and `NOTSET` in 3."""
        try:
            return self._require(key)
        except VariableNotFound:
            if default is NOTSET and generation.current() == 2:
                raise
            return default


class ConnectionAccessor(_ByAttribute):
    def _require(self, key: str) -> Any:
        return Connection.get(key)

    def get(self, key: str, default_conn: Any = None) -> Any:
        try:
            return Connection.get(key)
        except AirflowNotFoundException:
            return default_conn


def run_context(dag: Any, run: DagRun) -> Context:
    """The keys that need no task."""
    context = Context(
        dag=dag,
        dag_run=run,
        run_id=run.run_id,
        macros=macros,
        var={"json": VariableAccessor(True), "value": VariableAccessor(False)},
        conn=ConnectionAccessor(),
    )
    success = Lazy(lambda: run.get_previous_dagrun("success"))
    context["prev_start_date_success"] = _date_of(success, "start_date")
    context["prev_end_date_success"] = _date_of(success, "end_date")
    if run.logical_date:
        context.update(_dates(run, success))
    if run.generation == 2:
        context.update(_airflow_2_keys(dag, run, success))
    else:
        context.update(
            triggering_asset_events=TriggeringAssetEventsAccessor(run),
            partition_key=run.partition_key,
            partition_date=coerce_datetime(run.partition_date),
        )
    return context


def task_context(ti: TaskInstance) -> Context:
    """Its params are not validated: a task that fails for them still has callbacks to call."""
    task, run = ti.task, ti.dag_run
    context = run_context(task.dag, run)
    context.update(
        ti=ti,
        task_instance=ti,
        task_instance_key_str=f"{ti.dag_id}__{ti.task_id}__{context.get('ds_nodash', ti.run_id)}",
        map_index_template=task.map_index_template,
        params=Lazy(lambda: process_params(task.dag, task, run.conf, suppress_exception=True)),
    )
    adopt(context, task)
    if run.generation == 2:
        context["test_mode"] = ti.test_mode
        context["expanded_ti_count"] = Lazy(lambda: _siblings(ti)) if ti.map_index >= 0 else None
    else:
        context["task_reschedule_count"] = ti.record.reschedules
    return context


def adopt(context: Context, task: Any) -> None:
    """Make this the context's task. The one that executes is a copy of the DAG's, or its mapping's expansion."""
    context["task"] = context["ti"].task = task
    context.update(
        inlets=task.inlets,
        outlets=task.outlets,
        inlet_events=InletEventsAccessors(task.inlets),
        outlet_events=OutletEventAccessors(task.outlets),
    )
    if context["dag_run"].generation == 3:
        context.update(state_stores.context_keys(context["ti"], task))


def _siblings(ti: TaskInstance) -> int:
    instances = ti.dag_run.find_instances(task_ids=(ti.task_id,))
    return sum(instance.state != "removed" for instance in instances)


def _date_of(run: Lazy, field: str) -> Lazy:
    return Lazy(lambda: coerce_datetime(getattr(unwrap(run), field, None)))


def missing_date(run: DagRun, error: Error) -> str | None:
    """Why there is no `ds` or the like, if that is what a function, a look-up or a template has failed on."""
    if run.logical_date or error.type not in ("KeyError", "TypeError", "UndefinedError"):
        return None
    if key := re.search(r"'((?:ds|ts)(?:_nodash\w*)?|logical_date|data_interval_(?:start|end))'", error.message):
        remedy = "Give a manual run one with --logical-date, or use `dag_run.run_after`."
        return f"This run has no logical date, so it has no `{key[1]}`. {remedy}"
    return None


def _dates(run: DagRun, success: Lazy) -> dict[str, Any]:
    ts = run.logical_date.isoformat()
    compact = ts.replace("-", "").replace(":", "")
    return {
        "logical_date": coerce_datetime(run.logical_date),
        "ds": ts[:10],
        "ds_nodash": compact[:8],
        "ts": ts,
        "ts_nodash": compact[:15],
        "ts_nodash_with_tz": compact,
        "data_interval_start": coerce_datetime(run.data_interval_start),
        "data_interval_end": coerce_datetime(run.data_interval_end),
        "prev_data_interval_start_success": _date_of(success, "data_interval_start"),
        "prev_data_interval_end_success": _date_of(success, "data_interval_end"),
    }


def _airflow_2_keys(dag: Any, run: DagRun, success: Lazy) -> dict[str, Any]:
    date = run.execution_date
    keys = {
        "conf": conf,
        "execution_date": coerce_datetime(date),
        "prev_execution_date_success": _date_of(success, "logical_date"),
        "triggering_dataset_events": Lazy(TriggeringAssetEventsAccessor(run).by_uri),
    }
    for name, days in (("yesterday", -1), ("tomorrow", 1)):
        keys[f"{name}_ds"] = _day(date + timedelta(days), "-")
        keys[f"{name}_ds_nodash"] = _day(date + timedelta(days), "")
    keys |= _neighbour("next", lambda: date if run.external_trigger else _next_date(dag, run))
    keys |= _neighbour("prev", lambda: date if run.external_trigger else dag.previous_schedule(coerce_datetime(date)))
    return keys


def _day(moment: datetime | None, separator: str) -> str | None:
    return moment.date().isoformat().replace("-", separator) if moment else None


def _neighbour(name: str, find: Callable[[], datetime | None]) -> dict[str, Lazy]:
    date = Lazy(lambda: coerce_datetime(find()))
    return {
        f"{name}_execution_date": date,
        f"{name}_ds": Lazy(lambda: _day(unwrap(date), "-")),
        f"{name}_ds_nodash": Lazy(lambda: _day(unwrap(date), "")),
    }


def _next_date(dag: Any, run: DagRun) -> DateTime | None:
    from downwind.sdk.timetables import DataInterval, TimeRestriction

    if run.data_interval_start is None:
        return None
    interval = DataInterval(coerce_datetime(run.data_interval_start), coerce_datetime(run.data_interval_end))
    unrestricted = TimeRestriction(None, None, True)
    following = dag.timetable.next_dagrun_info(last_automated_data_interval=interval, restriction=unrestricted)
    return following.logical_date if following else None
