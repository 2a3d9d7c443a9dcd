"""Airflow's sessions and table models. They import, so that a file loads, and refuse when they are used."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")

ID_LEN = 250
NEW_SESSION = None

_REST = "the REST API at /api/v2"
_ANYTHING = (
    f"Variable, Connection.get() or BaseHook.get_connection(), ti.xcom_pull(), dag_run.get_task_instances(), or {_REST}"
)


class NoDatabase(RuntimeError):
    def __init__(self, what: str, instead: str = _ANYTHING) -> None:
        super().__init__(f"{what} needs Airflow's database, which user code cannot reach in Downwind. Use {instead}.")


class Session:
    """May be opened, passed on and closed: much code takes a session that it never queries."""

    def __init__(self, *args: object, **kwargs: object) -> None:
        pass

    def __enter__(self) -> Session:
        return self

    def _nothing_to_do(self, *args: object, **kwargs: object) -> None:
        pass

    __exit__ = close = commit = rollback = flush = expunge_all = _nothing_to_do

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NoDatabase(f"`session.{name}`")


@contextmanager
def create_session(scoped: bool = True) -> Iterator[Session]:
    yield Session()


def provide_session(func: Callable[..., T]) -> Callable[..., T]:
    signature = inspect.signature(func)

    @wraps(func)
    def with_session(*args: Any, **kwargs: Any) -> T:
        if "session" not in signature.bind_partial(*args, **kwargs).arguments:
            kwargs["session"] = Session()
        return func(*args, **kwargs)

    return with_session


class _Member:
    """A column or a class method. Files name columns at top level, in lists for a later query."""

    def __init__(self, name: str, instead: str) -> None:
        self._name = name
        self._instead = instead

    def _refuse(self, *args: object, **kwargs: object) -> NoReturn:
        raise NoDatabase(f"`{self._name}`", self._instead)

    __call__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __bool__ = _refuse
    __hash__ = object.__hash__

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        self._refuse()


class _Table(type):
    _instead: str

    def __getattr__(cls, name: str) -> _Member:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Member(f"{cls.__name__}.{name}", cls._instead)

    def __call__(cls, *args: object, **kwargs: object) -> NoReturn:
        raise NoDatabase(f"`{cls.__name__}`", cls._instead)


def _table(name: str, instead: str) -> _Table:
    return _Table(name, (), {"_instead": instead, "__module__": __name__})


AssetModel = _table("AssetModel", f"{_REST}/assets")
AssetEvent = _table("AssetEvent", "`inlet_events` or `triggering_asset_events` from the context")
Base = _table("Base", "a database of your own")
DagCode = _table("DagCode", f"{_REST}/dagSources")
DagModel = _table("DagModel", f"{_REST}/dags")
DagPickle = _table("DagPickle", f"{_REST}/dags")
DagTag = _table("DagTag", "`dag.tags`")
DagWarning = _table("DagWarning", f"{_REST}/dagWarnings")
Job = _table("Job", f"{_REST}/monitor/health")
Log = _table("Log", f"{_REST}/eventLogs")
ParseImportError = _table("ParseImportError", f"{_REST}/importErrors")
Pool = _table("Pool", f"{_REST}/pools")
RenderedTaskInstanceFields = _table("RenderedTaskInstanceFields", "the fields of `context['task']`")
SerializedDagModel = _table("SerializedDagModel", f"{_REST}/dags")
SlaMiss = _table("SlaMiss", f"the `slas` that `sla_miss_callback` is given, or a run's deadlines, from {_REST}")
TaskFail = _table("TaskFail", f"a task instance's tries, from {_REST}")
TaskReschedule = _table("TaskReschedule", f"a task instance, from {_REST}")
Trigger = _table("Trigger", f"a task instance, from {_REST}")

clear_task_instances = _Member("clear_task_instances", f"{_REST}/dags/DAG_ID/clearTaskInstances")
merge_conn = _Member("merge_conn", f"an AIRFLOW_CONN_* variable or {_REST}/connections")
initdb = _Member("initdb", "nothing: Downwind sets its own database up")
delete_dag = _Member("delete_dag", f"{_REST}/dags")
set_state = _Member("set_state", f"{_REST}/dags/DAG_ID/dagRuns")
engine = _Member("settings.engine", _ANYTHING)
