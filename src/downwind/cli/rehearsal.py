"""A run played out in this process, so that a debugger works: the real scheduler, on a database in memory."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from downwind.actions import dag_files
from downwind.actions.runs import Trigger, trigger
from downwind.cli.inline import InlineWorker
from downwind.core import asks
from downwind.core.errors import NotFound
from downwind.core.messages import Parsed
from downwind.core.records import ConnectionRecord, RunRecord, VariableRecord
from downwind.core.spec import DEFAULT_POOL, RETURN_KEY, DagSpec
from downwind.core.states import RunState, TaskState
from downwind.scheduler.turns import Scheduler
from downwind.sdk import channel, config, log, xcom
from downwind.sdk.dagbag import DagBag
from downwind.sdk.describe import describe
from downwind.sdk.stand_ins import stand_in
from downwind.settings import Settings
from downwind.store import backends, connections, instances, runs, variables, xcoms
from downwind.store.database import Database

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG


class Result(asks.RunInstances):
    """A mapped instance goes by the name `task[index]`."""

    xcoms: dict[str, dict[str, Any]]

    @property
    def states(self) -> dict[str, TaskState]:
        return {_name(instance.task_id, instance.map_index): instance.state for instance in self.instances}

    @property
    def state(self) -> RunState:
        return self.run.state

    @property
    def returned(self) -> dict[str, Any]:
        return {name: values[RETURN_KEY] for name, values in self.xcoms.items() if RETURN_KEY in values}

    @property
    def errors(self) -> dict[str, str]:
        failed = (instance for instance in self.instances if instance.state is TaskState.FAILED)
        return {_name(instance.task_id, instance.map_index): str(instance.error) for instance in failed}


def rehearse(
    dag: DAG,
    *,
    variables: Mapping[str, str] | None = None,
    connections: Mapping[str, Any] | None = None,
    **options: Any,
) -> Result:
    """What `dag.test()` does. The options are those of `Rehearsal.play`."""
    with rehearsal() as stage:
        stage.provide(variables or {}, connections or {})
        return stage.play(dag, **options)


@contextmanager
def rehearsal(*, use_home: bool = True) -> Iterator[Rehearsal]:
    """While it lasts, user code reads the home's Variables and Connections, and all that it writes is thrown away."""
    home = config.settings()
    log.configure()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="downwind-test-")))
        stack.callback(setattr, home, "xcom_folder", home.xcom_folder)
        home.xcom_folder = scratch / ".downwind" / "xcom"
        stage = Rehearsal(home, scratch, use_home=use_home)
        stack.callback(stage.close)
        stack.callback(channel.connect, channel.connect(stage.worker))
        yield stage


class Rehearsal:
    def __init__(self, home: Settings, scratch: Path, *, use_home: bool) -> None:
        settings = Settings({"DOWNWIND_HOME": str(scratch), "AIRFLOW__CORE__PARALLELISM": "1"})
        settings.run_id_pattern = home.run_id_pattern
        self._home = home if use_home else None
        self.database = Database(settings, backends.Sqlite(None))
        self._stored: Database | None = None
        self._borrowed: set[tuple[str, str]] = set()
        self._taken_as_done = re.compile("$^")
        self.worker = InlineWorker(Scheduler(self.database, fence=0, use_schedules=False), self._prepare_for)

    def provide(self, given_variables: Mapping[str, str], given_connections: Mapping[str, Any]) -> None:
        with self.database.write() as tx:
            for key, value in given_variables.items():
                variables.put(tx, VariableRecord(key, value))
                self._borrowed.add(("variable", key))
            for conn_id, connection in given_connections.items():
                fields = {name: getattr(connection, name) for name in ConnectionRecord.__struct_fields__}
                connections.put(tx, replace(ConnectionRecord(**fields), conn_id=conn_id))
                self._borrowed.add(("connection", conn_id))

    def play(
        self,
        dag: DAG,
        *,
        logical_date: datetime | None = None,
        run_after: datetime | None = None,
        conf: dict[str, Any] | None = None,
        mark_success_pattern: str | re.Pattern[str] | None = None,
        results: Mapping[str, Any] | None = None,
    ) -> Result:
        for task_id, result in (results or {}).items():
            if task_id not in dag.task_dict:
                raise NotFound(f"The DAG {dag.dag_id!r} has no task {task_id!r} to give a result to.")
            self.worker.stand_ins[dag.dag_id, task_id] = partial(stand_in, result)
        if mark_success_pattern is not None:
            self._taken_as_done = re.compile(mark_success_pattern)
        self.add(dag)
        wanted = Trigger(dag_id=dag.dag_id, triggered_by="test", logical_date=logical_date, run_after=run_after)
        wanted.conf = conf or {}
        with self.database.write() as tx:
            record = trigger(tx, wanted)
        return self.finish(record)

    def finish(self, record: RunRecord) -> Result:
        def has_ended() -> bool:
            with self.database.read() as tx:
                latest = runs.get(tx, record.id)
            return latest is None or latest.end_date is not None

        self.worker.work_until(has_ended)
        with self.database.read() as tx:
            values: dict[str, dict[str, Any]] = {}
            for row in xcoms.pull(tx, asks.PullXComs(record.dag_id, record.run_id)):
                values.setdefault(_name(row.task_id, row.map_index), {})[row.key] = xcom.decode(row)
            return Result(runs.get(tx, record.id) or record, instances.of_run(tx, record.id), values)

    def close(self) -> None:
        self.worker.close()
        self.database.close()
        if self._stored:
            self._stored.close()

    def add(self, dag: DAG, spec: DagSpec | None = None) -> None:
        self.worker.dags[dag.dag_id] = dag
        with self.database.write() as tx:
            dag_files.record_parse(tx, Parsed(dag.dag_id, "", (self._unhindered(spec or describe(dag)),)))

    def _unhindered(self, spec: DagSpec) -> DagSpec:
        """A test waits for no pause, pool or retry delay."""
        tasks = tuple(
            replace(
                task,
                pool=DEFAULT_POOL,
                pool_slots=1,
                retry_delay=timedelta(),
                backoff=0,
                retry_placements=(),
                is_noop=(spec.dag_id, task.task_id) not in self.worker.stand_ins
                and (task.is_noop or bool(self._taken_as_done.fullmatch(task.task_id))),
            )
            for task in spec.tasks
        )
        return replace(spec, tasks=tasks, paused_at_creation=False, allowed_run_types=None, asset_condition=None)

    def _prepare_for(self, ask: asks.Ask[Any]) -> None:
        """Bring in what the question is about: from the home's database, or from the DAGs folder."""
        match ask:
            case asks.GetVariable(key) | asks.DeleteVariable(key) | asks.SetVariable(key):
                self._borrow("variable", key)
            case asks.GetConnection(conn_id):
                self._borrow("connection", conn_id)
            case asks.TriggerRun(dag_id) | asks.GetDag(dag_id) if dag_id not in self.worker.dags:
                if other := DagBag(include_examples=False).dags.get(dag_id):
                    self.add(other)

    def _borrow(self, kind: str, name: str) -> None:
        if (kind, name) in self._borrowed or not (self._home and backends.may_exist(self._home)):
            return
        self._borrowed.add((kind, name))
        self._stored = self._stored or Database(self._home, migrate=False)
        with self._stored.read() as source, self.database.write() as tx:
            if kind == "variable" and (variable := variables.get(source, name)):
                variables.put(tx, variable)
            if kind == "connection" and (connection := connections.get(source, name)):
                connections.put(tx, connection)


def _name(task_id: str, map_index: int) -> str:
    return task_id if map_index < 0 else f"{task_id}[{map_index}]"
