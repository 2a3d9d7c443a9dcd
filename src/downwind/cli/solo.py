"""A rehearsal of one task. If it is of a run that the home has had, the task sees that run's conf and XComs."""

from __future__ import annotations

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from msgspec.structs import replace

from downwind.actions import lookup
from downwind.actions import runs as actions
from downwind.cli import flags, home, naming, stage
from downwind.cli.rehearsal import Rehearsal
from downwind.core import asks, reasons, reruns
from downwind.core.errors import Invalid, NotFound
from downwind.core.graph import Graph
from downwind.core.journal import Journal, Key
from downwind.core.records import Instance, RunRecord, XComRecord
from downwind.core.spec import DagSpec, Fixed
from downwind.core.states import RunState, TaskState
from downwind.sdk import config, generation
from downwind.sdk.attempt import rendered_task
from downwind.sdk.context import set_current_context
from downwind.sdk.dag import DAG
from downwind.sdk.dag_run import DagRun
from downwind.sdk.describe import describe
from downwind.sdk.failures import error_of
from downwind.sdk.masking import masker
from downwind.sdk.task_instance import TaskInstance
from downwind.sdk.timezone import convert_to_utc
from downwind.store import backends, runs, xcoms
from downwind.store.database import Transaction


@contextmanager
def staged(arguments: Namespace) -> Iterator[Solo]:
    pushed: list[XComRecord] = []
    real, spilled = None, config.settings().xcom_folder
    if arguments.run_name is not None and backends.may_exist(config.settings()):
        with home.reading() as tx:
            if real := naming.find_run(tx, arguments.dag_id, arguments.run_name):
                pushed = xcoms.pull(tx, asks.PullXComs(real.dag_id, real.run_id))
    with stage.loaded(arguments.dag_id, arguments.source, arguments.bundle_name) as (rehearsal, dag):
        for name in {xcom.value.file for xcom in pushed}:
            if name and (link := xcoms.file_of(rehearsal.database.settings, name)):
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(spilled / name)
        solo = Solo(rehearsal, dag, arguments.task_id, arguments.map_index, real or _date(arguments.run_name), pushed)
        solo.task.params.update(arguments.task_params)
        yield solo


def _date(text: str | None) -> datetime:
    try:
        return datetime.now(UTC) if text is None else flags.moment(text)
    except ArgumentTypeError:
        raise NotFound(f"{text!r} is neither a run of this DAG nor a date, such as 2030-01-31.") from None


class Solo:
    def __init__(
        self,
        rehearsal: Rehearsal,
        dag: DAG,
        task_id: str,
        map_index: int,
        when: RunRecord | datetime,
        pushed: list[XComRecord],
    ) -> None:
        if task_id not in dag.task_dict:
            hint = reasons.suggestion(task_id, dag.task_dict)
            raise NotFound(f"The DAG {dag.dag_id!r} has no task {task_id!r}.{hint}")
        self.task: Any = dag.task_dict[task_id]
        self._rehearsal, self._dag, self._map_index, self._when, self._pushed = rehearsal, dag, map_index, when, pushed

    def play(self) -> Instance:
        result = self._rehearsal.finish(self._begin())
        return next(instance for instance in result.instances if instance.map_index == self._map_index)

    def render(self) -> dict[str, object]:
        record = self._begin()
        if not record.data_interval_start and record.logical_date:  # Its own timetable has yet to be asked.
            interval = self._dag.timetable.infer_manual_data_interval(run_after=convert_to_utc(record.logical_date))
            record.data_interval_start, record.data_interval_end = interval.start, interval.end
        instance = Instance(
            task_id=self.task.task_id, map_index=self._map_index, try_number=1, start_date=record.queued_at
        )
        ti = TaskInstance.of(instance, DagRun(record, self._dag))
        try:
            with generation.running(self._dag), set_current_context(context := ti.get_template_context()):
                task = rendered_task(ti, context)
        except Exception as error:
            raise Invalid(masker.text(f"{instance.task_id!r} cannot be rendered. {error_of(error)}")) from None
        return {name: masker.text(str(masker.value(getattr(task, name), name))) for name in task.template_fields}

    def _begin(self) -> RunRecord:
        self._rehearsal.add(self._dag, self._alone(describe(self._dag)))
        with self._rehearsal.database.write() as tx:
            record = self._new_run(tx)
            run = runs.load(tx, record, Journal())
            others = [instance for instance in run if instance.map_index != self._map_index]
            reruns.mark(run, others, TaskState.SKIPPED, "another index is being tested", tx.now)
            actions.save_edit(tx, run)
            for xcom in self._pushed:
                if (xcom.task_id, xcom.map_index) != (self.task.task_id, self._map_index):
                    xcoms.replace(tx, Key(record.id, xcom.task_id, xcom.map_index), xcom.key, xcom.value)
        return record

    def _new_run(self, tx: Transaction) -> RunRecord:
        dag_id = self._dag.dag_id
        if isinstance(self._when, datetime):
            return actions.trigger(tx, actions.Trigger(dag_id=dag_id, triggered_by="test", logical_date=self._when))
        record = replace(self._when, state=RunState.QUEUED, triggered_by="test", start_date=None, end_date=None)
        record.backfill_id = record.only_tasks = None
        runs.save(tx, actions.create(tx, lookup.graph(tx, dag_id), record, Journal()).journal)
        return record

    def _alone(self, spec: DagSpec) -> DagSpec:
        """The DAG cut down to this task, with one try and nothing to wait for."""
        graph, task_id, index = Graph(spec), self.task.task_id, self._map_index
        length = graph.length.get(task_id)
        if (length is None) != (index < 0):
            need = "is mapped: name one of its instances with" if length else "is not mapped: leave out"
            raise Invalid(f"The task {task_id!r} {need} --map-index.")
        if isinstance(length, Fixed) and index >= length.count:
            raise Invalid(f"The task {task_id!r} has {length.count} instances, so --map-index {index} is too high.")
        task = replace(
            graph.tasks[task_id],
            upstream=(),
            group=None,
            expansion=length and Fixed(index + 1),
            start_date=None,
            end_date=None,
            retries=0,
            is_noop=False,
        )
        return replace(spec, tasks=(task,), groups=(), edge_labels=(), events=(), run_timeout=None)
