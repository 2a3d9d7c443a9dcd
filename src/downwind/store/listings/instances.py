"""Task instances, their earlier tries and their XComs."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from sqlalchemy import Text, cast, func, literal_column, select

from downwind.core.asks import RunInstances
from downwind.core.journal import Key
from downwind.core.records import Instance, RunRecord
from downwind.core.states import TaskState
from downwind.store import instances
from downwind.store.database import Transaction
from downwind.store.labels import Kind
from downwind.store.listings import filters as f
from downwind.store.listings.dags import display_name
from downwind.store.listings.paging import Fields, Listing, Wanted
from downwind.store.listings.runs import DATE_FILTERS
from downwind.store.tables import dag_labels, dag_versions, past_tries, runs, task_instances, xcoms

if TYPE_CHECKING:
    StateWord = str
else:
    StateWord = Literal[*(state.value for state in TaskState), "no_status"]

_ti = task_instances.c
_RUN_COLUMNS = runs.c["id", "dag_id", "run_id", "logical_date", "run_after"]
_RUN_FILTERS = {
    "dag_id": f.equal(runs.c.dag_id),
    "dag_ids": f.among(runs.c.dag_id),
    "dag_run_id": f.equal(runs.c.run_id),
    "dag_run_ids": f.among(runs.c.run_id),
    **f.searched("dag_id", runs.c.dag_id),
    **f.searched("run_id", runs.c.run_id),
    **DATE_FILTERS,
}
_DURATION = f.Seconds(_ti.start_date, _ti.end_date)
_INDEX_SHOWN = func.coalesce(_ti.rendered_map_index, func.nullif(cast(_ti.map_index, Text), "-1"))
_IDENTITY = [_ti.run, _ti.task_id, _ti.map_index]


class RunBrief(NamedTuple):
    id: int
    dag_id: str
    run_id: str
    logical_date: datetime | None
    run_after: datetime

    @classmethod
    def of(cls, record: RunRecord) -> RunBrief:
        return cls(record.id, record.dag_id, record.run_id, record.logical_date, record.run_after)


class InstanceRow(NamedTuple):
    run: RunBrief
    instance: Instance
    note: str | None = None
    rendered_fields: dict[str, Any] | None = None


class XComRow(NamedTuple):
    run: RunBrief
    version_id: int
    task_id: str
    map_index: int
    key: str
    timestamp: datetime


def _brief(row: Fields) -> RunBrief:
    return RunBrief(row["id"], row["dag_id"], row["run_id"], row["logical_date"], row["run_after"])


def _runs_of(dag_ids: Collection[str]) -> Any:
    return select(runs.c.id).where(runs.c.dag_id.in_(dag_ids)).correlate(None)


def _in_states(words: list[str | None]) -> f.Condition:
    states = {TaskState.NONE.value if word in (None, "no_status") else word for word in words}
    return instances.in_states(states)


def _unmapped(wanted: Wanted) -> f.Condition | None:
    """The default order is by map index, which across many runs would sort all of their instances."""
    return None if wanted.order_by or wanted.filters.get("run") else _ti.map_index == -1


def _task_label(kind: Kind) -> Any:
    """From its DAG's latest version."""
    task, shown = func.substr(dag_labels.c.value, 1, func.length(_ti.task_id) + 1), _ti.task_id + "/"
    label = select(func.substr(dag_labels.c.value, func.length(_ti.task_id) + 2)).where(
        dag_labels.c.kind == kind,
        dag_labels.c.dag_id
        == select(runs.c.dag_id).where(runs.c.id == _ti.run).correlate(task_instances).scalar_subquery(),
        task == shown,
    )
    return label.correlate(task_instances).scalar_subquery()


def _task_searched(name: str, kind: Kind, plain: Any) -> dict[str, f.Filter]:
    """By the name that a task is shown with, if it has one."""
    return f.searched(name, func.coalesce(_task_label(kind), plain))


_SHOWN = select(*_RUN_COLUMNS, *instances.columns(), _ti.note, _ti.rendered_fields)

INSTANCES = Listing(
    table=task_instances,
    query=_SHOWN.join_from(task_instances, runs),
    # Adding 0 keeps SQLite, which has no statistics, from sorting every instance: it must walk the runs in order.
    led_by={runs: _SHOWN.join_from(runs, task_instances, _ti.run == runs.c.id + literal_column("0"))},
    read=lambda row: InstanceRow(_brief(row), instances.from_row(row), row["note"], row["rendered_fields"]),
    identity=_IDENTITY,
    within=lambda dag_ids: _ti.run.in_(_runs_of(dag_ids)),
    front=_unmapped,
    has_cursors=True,
    filters={
        "run": f.equal(_ti.run, None),
        "task_id": f.equal(_ti.task_id),
        "task_ids": f.among(_ti.task_id),
        "state": f.Filter(f.several(StateWord), _in_states),
        "pool": f.among(_ti.pool),
        "queue": f.among(_ti.queue),
        "operator": f.among(_ti.operator),
        "try_number": f.among(_ti.try_number, f.Int),
        "map_index": f.among(_ti.map_index, f.Int),
        "executor": f.among(_task_label("executor")),
        "is_mapped": f.Filter(None, f.whether(_ti.map_index >= 0).condition),
        **f.through(_ti.run, select(runs.c.id), _RUN_FILTERS),
        **f.through(
            _ti.version_id, select(dag_versions.c.id), {"version_number": f.among(dag_versions.c.number, f.Int)}
        ),
        **f.ranged("start_date", _ti.start_date),
        **f.ranged("end_date", _ti.end_date),
        **f.ranged("updated_at", func.coalesce(_ti.end_date, _ti.start_date, _ti.queued_at, _ti.scheduled_at)),
        **f.ranged("duration", _DURATION, float),
        **f.searched("pool_name", _ti.pool),
        **f.searched("queue_name", _ti.queue),
        **f.searched("rendered_map_index", _INDEX_SHOWN),
        **_task_searched("task_display_name", "task_name", _ti.task_id),
        **_task_searched("operator_name", "operator_name", _ti.operator),
    },
    orders={
        "id": _IDENTITY,
        **{name: _ti[name] for name in ("state", "start_date", "end_date", "map_index", "try_number", "operator")},
        **{name: runs.c[name] for name in ("logical_date", "run_after", "data_interval_start", "data_interval_end")},
        "task_id": _ti.task_id,
        "duration": _DURATION,
        "rendered_map_index": [_ti.rendered_map_index, _ti.map_index],
    },
    default_order=["map_index"],
)

_XCOM_RUN_FILTERS = _RUN_FILTERS | f.searched("dag_display_name", display_name(runs.c.dag_id))

XCOMS = Listing(
    table=xcoms,
    query=select(*_RUN_COLUMNS, runs.c.version_id, *xcoms.c[XComRow._fields[2:]]).join_from(xcoms, runs),
    read=lambda row: XComRow(_brief(row), *(row[name] for name in XComRow._fields[1:])),
    identity=list(xcoms.primary_key),
    within=lambda dag_ids: xcoms.c.run.in_(_runs_of(dag_ids)),
    filters={
        "run": f.equal(xcoms.c.run, None),
        "task_id": f.equal(xcoms.c.task_id),
        "xcom_key": f.equal(xcoms.c.key),
        **dict.fromkeys(("map_index", "map_index_filter"), f.equal(xcoms.c.map_index, f.Int)),
        **f.searched("xcom_key", xcoms.c.key),
        **f.searched("task_id", xcoms.c.task_id),
        **f.through(xcoms.c.run, select(runs.c.id), _XCOM_RUN_FILTERS),
    },
    orders={
        **{name: xcoms.c[name] for name in ("key", "task_id", "map_index", "timestamp")},
        **{name: runs.c[name] for name in ("dag_id", "run_id", "run_after")},
    },
    default_order=["dag_id", "task_id", "run_id", "map_index", "key"],
)


def rows_of(tx: Transaction, found: Iterable[RunInstances]) -> list[InstanceRow]:
    """Instances that are already at hand, with what a listing has besides."""
    rows = []
    for one in found:
        run = RunBrief.of(one.run)
        query = select(_ti.task_id, _ti.map_index, _ti.note, _ti.rendered_fields).where(_ti.run == run.id)
        more = {(task_id, index): rest for task_id, index, *rest in tx.execute(query)}
        rows += [InstanceRow(run, each, *more.get((each.task_id, each.map_index), ())) for each in one.instances]
    return rows


def earlier_tries(tx: Transaction, key: Key) -> list[Instance]:
    query = (
        select(*instances.columns(past_tries)).where(*instances.by_key(past_tries)).order_by(past_tries.c.try_number)
    )
    return [instances.from_row(row) for row in tx.execute(query, instances.key_values(key)).mappings()]
