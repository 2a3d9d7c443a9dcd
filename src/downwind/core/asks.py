"""What user code may ask of the scheduler. `Ask[T]` is answered with a `T`, or refused with a `Refused`."""

from __future__ import annotations

from datetime import datetime
from functools import cache
from typing import Any, Generic, TypeVar, get_args

from msgspec import Struct

from downwind.core.assets import AssetEvent, AssetLink, AssetRef, AssetSpec
from downwind.core.human_input import Answer, Question
from downwind.core.records import ConnectionRecord, Instance, RunRecord, Stored, Watch, XComRecord
from downwind.core.spec import DagSpec
from downwind.core.state_stores import TaskScope, Writer
from downwind.core.states import RunState, TaskState

T = TypeVar("T")


class Ask(Struct, Generic[T], tag=True, omit_defaults=True):
    pass


@cache
def answer_type(ask: type[Ask[Any]]) -> Any:
    return get_args(vars(ask)["__orig_bases__"][0])[0]


class GetVariable(Ask[str | None]):
    key: str


class ListVariables(Ask[list[str]]):
    prefix: str = ""


class SetVariable(Ask[None]):
    key: str
    value: str
    description: str | None = None


class DeleteVariable(Ask[None]):
    key: str


class GetConnection(Ask[ConnectionRecord | None]):
    conn_id: str


class PullXComs(Ask[list[XComRecord]]):
    """Ordered by run (newest first), task id and map index. A filter that is None lets all through."""

    dag_id: str
    run_id: str
    task_ids: tuple[str, ...] | None = None
    key: str | None = None
    map_indexes: tuple[int, ...] | None = None
    include_prior_dates: bool = False
    offset: int = 0
    limit: int | None = None


class ListXComIndexes(Ask[list[int]]):
    """The map indexes of a task that hold this key, in order."""

    dag_id: str
    run_id: str
    task_id: str
    key: str


class PushXCom(Ask[None]):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    key: str
    value: Stored | None
    """None deletes it."""


class FindRuns(Ask[list[RunRecord]]):
    """Ordered by logical date, or by `run_after` where there is none."""

    dag_ids: tuple[str, ...] | None = None
    run_ids: tuple[str, ...] | None = None
    logical_dates: tuple[datetime, ...] | None = None
    states: tuple[RunState, ...] | None = None
    before: datetime | None = None
    """Only those with an earlier logical date."""
    newest_first: bool = False
    limit: int | None = None


class RunInstances(Struct):
    run: RunRecord
    instances: list[Instance]


class FindInstances(Ask[list[RunInstances]]):
    runs: FindRuns
    task_ids: tuple[str, ...] | None = None
    map_index: int | None = None
    states: tuple[TaskState, ...] | None = None


class DagFacts(Struct):
    spec: DagSpec
    path: str
    is_paused: bool
    is_stale: bool
    next_run_after: datetime | None


class GetDag(Ask[DagFacts | None]):
    dag_id: str


class TriggerRun(Ask[RunRecord]):
    """Refused with `Conflict` if the run id or logical date is taken, unless `reset` clears that run instead."""

    dag_id: str
    run_id: str | None = None
    logical_date: datetime | None = None
    run_after: datetime | None = None
    conf: dict[str, Any] = {}
    note: str | None = None
    reset: bool = False


class AwaitNews(Ask[bool]):
    """Answered with True as soon as there is such news, and with False once `seconds` have passed."""

    watch: Watch
    seconds: float


class GetAsset(Ask[AssetSpec | None]):
    ref: AssetRef


class FindAssetEvents(Ask[list[AssetEvent]]):
    link: AssetLink
    after: datetime | None = None
    before: datetime | None = None
    ascending: bool = True
    limit: int | None = None


class GetTriggeringEvents(Ask[list[AssetEvent]]):
    dag_id: str
    run_id: str


class GetState(Ask[str | None]):
    owner: TaskScope | AssetRef
    key: str


class SetState(Ask[None]):
    owner: TaskScope | AssetRef
    key: str
    value: str
    expires_at: datetime | None = None
    writer: Writer | None = None


class DeleteState(Ask[None]):
    owner: TaskScope | AssetRef
    key: str | None
    """None deletes every key."""


class PoseQuestion(Ask[None]):
    dag_id: str
    run_id: str
    task_id: str
    map_index: int
    question: Question


class CollectAnswer(Ask[Answer | None]):
    """Closes the question. If nobody has answered it, its defaults do, if it has any."""

    dag_id: str
    run_id: str
    task_id: str
    map_index: int


AnyAsk = (
    GetVariable
    | PoseQuestion
    | CollectAnswer
    | ListVariables
    | SetVariable
    | DeleteVariable
    | GetConnection
    | PullXComs
    | ListXComIndexes
    | PushXCom
    | FindRuns
    | FindInstances
    | GetDag
    | TriggerRun
    | AwaitNews
    | GetAsset
    | FindAssetEvents
    | GetTriggeringEvents
    | GetState
    | SetState
    | DeleteState
)
