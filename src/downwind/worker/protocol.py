"""What the supervisor and its agents, the processes that run user code, say to each other.

Commands come down an agent's control socket. All that goes up that socket is new sockets, called lines, on which the
agent speaks and is answered. So any thread, or any process that a task forks, can have a line to itself.
"""

from __future__ import annotations

import os

from msgspec import Raw, Struct

from downwind.core.messages import Errand, Launch, Progress, StartTrigger, StopTrigger
from downwind.core.records import Error, Usage
from downwind.worker.footprint import Footprint
from downwind.worker.swaps import Swap


class _Message(Struct, tag=True, omit_defaults=True):
    pass


class Tree(Struct, frozen=True, omit_defaults=True):
    """A folder of DAG files on this machine."""

    folder: str = ""
    """Blank for the DAGs folder itself."""
    root: str | None = None
    """The copy of ours that it is in, if it is in one."""
    live: str | None = None
    """The path that the copy stands in for."""
    commit: str | None = None

    def file(self, path: str) -> str:
        """Absolute, or relative to the DAGs folder."""
        return os.path.join(self.folder, path)


DAGS_FOLDER = Tree()


# Commands.


class Fork(_Message):
    """Comes with the child's control socket and output pipe."""

    tag: int


class Preload(_Message):
    modules: tuple[str, ...]


class Become(_Message):
    user: str


class Load(_Message):
    """Execute a DAG file. The ids are its parsing context. With no path, only plugins are loaded."""

    path: str
    observe: bool = False
    dag_id: str | None = None
    task_id: str | None = None
    tree: Tree = DAGS_FOLDER


class Describe(_Message):
    pass


class Warm(_Message):
    """Prepare to be the parent of this DAG's tasks."""

    dag_id: str


class HostTriggers(_Message):
    beat: float
    """Seconds between `Beat`s."""
    tree: Tree = DAGS_FOLDER


class CheckOut(Struct, frozen=True, tag=True):
    """Answered with the commit, in a `Done`. Without one, it is the latest."""

    bundle: str
    commit: str | None = None


class CopyTree(Struct, frozen=True, tag=True):
    folder: str
    swap: Swap
    root: str


class Prune(Struct, frozen=True, tag=True):
    pass


TreeJob = CheckOut | CopyTree | Prune
Command = Fork | Preload | Become | Load | Describe | Warm | Launch | Errand | HostTriggers | TreeJob
TriggerCommand = StartTrigger | StopTrigger


# Notices.


class Born(_Message):
    pid: int


class ChildExited(_Message):
    pid: int
    code: int


class Preloaded(_Message):
    unfit: str | None = None
    """The module that failed, or left behind something that a fork would break."""


class Loaded(_Message):
    error: Error | None = None
    footprint: Footprint | None = None
    lacks_dag: bool = False


class Imported(_Message):
    """A task imported these modules as it began, and so will the tasks that are named."""

    modules: tuple[str, ...]
    task_ids: tuple[str, ...]


class Described(_Message):
    dags: Raw
    errors: tuple[str, ...]


class Done(_Message):
    """An errand is over, or the callbacks that followed a task."""

    result: Raw
    error: Error | None = None


class Beat(_Message):
    pass


class TriggerLog(_Message):
    trigger_id: str
    text: str


class TriggerGone(_Message):
    trigger_id: str


# These are answered with a `Reply` of the same id. What user code filled in is `Raw`, so that a value of the wrong
# type can be refused without losing the message.


class Call(_Message, kw_only=True):
    id: int = 0


class Question(Call):
    ask: Raw


class Mask(Call):
    secrets: tuple[str, ...]


class Finished(Call):
    """Answered with the errand to do next, if the process `waits` for one."""

    outcome: Raw
    waits: bool
    usage: Usage | None = None


class TriggerResult(Call):
    trigger_id: str
    outcome: Raw


Notice = (
    Born
    | ChildExited
    | Preloaded
    | Loaded
    | Imported
    | Described
    | Progress
    | Done
    | Beat
    | TriggerLog
    | TriggerGone
    | Question
    | Mask
    | Finished
    | TriggerResult
)
