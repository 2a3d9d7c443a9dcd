"""The warm processes that others are forked from.

The root has imported the SDK. A library parent, forked from it, has also imported the installed packages that some DAG
file imports. A run parent, forked from either, has executed a file whose load was plain. A task parent,
forked from that, has also imported what some of its tasks import as they begin.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Hashable
from itertools import takewhile
from time import localtime, monotonic, strftime

from downwind.core.exits import describe_exit
from downwind.worker.footprint import Footprint
from downwind.worker.loop import Action, Loop, Watchdog
from downwind.worker.processes import Owner, Process, Processes
from downwind.worker.protocol import Imported, Notice, Preload, Preloaded, Question, Warm
from downwind.worker.streams import Stream

MOST_LIBRARY_PARENTS, LIBRARY_IDLE = 4, 60
MOST_RUN_PARENTS, RUN_IDLE, RUN_LIFE = 24, 5, 60
MOST_TASK_PARENTS = 4
MOST_SPARES, SPARE_IDLE = 4, 3


def hour_of(timestamp: float | None = None) -> str:
    """By the local clock. None is now."""
    return strftime("%F %H", localtime(timestamp))


class Shelf:
    """Processes by key. Those that stay unused go, and so does the least recently used when there are too many."""

    def __init__(self, loop: Loop, capacity: int, idle: float) -> None:
        self._capacity = capacity
        self._idle = idle
        self._items: dict[Hashable, tuple[float, Action]] = {}
        self._timer = loop.timer(self._evict)

    def touch(self, key: Hashable, evict: Action) -> None:
        self._items.pop(key, None)
        self._items[key] = monotonic() + self._idle, evict
        if len(self._items) > self._capacity or self._timer.due is None:
            self._evict()

    def has_room_for(self, key: Hashable) -> bool:
        return key in self._items or len(self._items) < self._capacity

    def discard(self, key: Hashable) -> None:
        self._items.pop(key, None)

    def _evict(self) -> None:
        for key, (expiry, evict) in list(self._items.items()):
            if len(self._items) <= self._capacity and expiry > monotonic():
                self._timer.start(expiry - monotonic())
                return
            self.discard(key)
            evict()


class Parent(Owner):
    """While it is in demand it keeps one child forked ahead, so that no task waits for a fork."""

    def __init__(self, parents: Parents, start: Callable[[Owner], Process]) -> None:
        self.is_retired = False
        self._parents = parents
        self._spare: Process | None = None
        self._restock = parents.loop.timer(self._fork_spare)
        self.process = start(self)

    def take(self, owner: Owner) -> Process:
        child, self._spare = self._spare or self.process.fork(owner), None
        child.owner = owner
        self._restock.start_within(0)  # After the caller has set the child to work.
        return child

    def retire(self) -> None:
        """Its children live on."""
        self.is_retired = True
        self._restock.cancel()
        self._drop_spare()
        self.process.dismiss()

    def on_exit(self, process: Process, code: int | None) -> None:
        if process is self._spare:
            self._spare = None
        else:
            if process.output and (code is None or code > 0):
                print(f"A warm process {describe_exit(code)}.\n{process.output}", file=sys.stderr, flush=True)
            self.retire()

    def _fork_spare(self) -> None:
        if self._parents.spares.has_room_for(self):  # Turning another's spare out would only waste its fork.
            self._spare = self.process.fork(self)
            self._parents.spares.touch(self, self._drop_spare)

    def _drop_spare(self) -> None:
        self._parents.spares.discard(self)
        if self._spare:
            self._spare.dismiss()
            self._spare = None


class LibraryParent(Parent):
    def __init__(self, parents: Parents, base: Parent, modules: tuple[str, ...]) -> None:
        super().__init__(parents, base.take)
        self.modules = frozenset(modules)
        self.is_ready = False
        self._deadline = Watchdog(parents.loop, self.process.kill)
        if parents.import_timeout > 0:
            self._deadline.start(parents.import_timeout)
        self.process.send(Preload(modules))

    def on_notice(self, notice: Notice, line: Stream) -> None:
        if isinstance(notice, Preloaded):
            self.is_ready = True
            self._deadline.cancel()
            if notice.unfit:
                self._parents.unfit.add(notice.unfit)
                self.retire()
        elif isinstance(notice, Question) and not self.is_ready:  # The answer may differ from task to task.
            self.process.kill()

    def on_exit(self, process: Process, code: int | None) -> None:
        if process is self.process and code is not None and not self.is_ready:
            self._parents.unfit |= self.modules
        super().on_exit(process, code)


class RunParent(Parent):
    def __init__(self, parents: Parents, loaded: Process, footprint: Footprint) -> None:
        super().__init__(parents, lambda _: loaded)
        loaded.owner = self
        self.load_output = loaded.output
        """What the file printed as it was executed, which belongs in the log of every task."""
        self.answers = footprint.answers
        self._footprint = footprint
        self._expiry = monotonic() + RUN_LIFE
        self._imports: dict[tuple[str, str], tuple[str, ...]] = {}
        self._task_parents: dict[tuple[str, ...], LibraryParent] = {}

    def is_current(self) -> bool:
        return monotonic() < self._expiry and not self._footprint.changes()

    def learn(self, dag_id: str, imported: Imported) -> None:
        for task_id in imported.task_ids:
            known = self._imports.get((dag_id, task_id), ())
            self._imports[dag_id, task_id] = tuple(dict.fromkeys((*known, *imported.modules)))

    def task_parent(self, dag_id: str, task_id: str) -> Parent | None:
        """None until one is ready. No task waits for it, so none depends on how an import behaves outside a task."""
        modules = self._parents.fit(self._imports.get((dag_id, task_id), ()))
        shelf, key = self._parents.task_shelf, (self, modules)
        if not modules or not shelf.has_room_for(key):
            return None
        parent = self._task_parents.get(modules)
        if parent is None or parent.is_retired:
            parent = self._task_parents[modules] = LibraryParent(self._parents, self, modules)
        shelf.touch(key, lambda: self._task_parents.pop(modules).retire())
        return parent if parent.is_ready else None

    def retire(self) -> None:
        super().retire()
        while self._task_parents:
            modules, parent = self._task_parents.popitem()
            self._parents.task_shelf.discard((self, modules))
            parent.retire()


class Parents:
    def __init__(self, processes: Processes, import_timeout: float, may_fork: bool) -> None:
        self.loop = processes.loop
        self.import_timeout = import_timeout
        self.may_fork = may_fork
        self.footprints: dict[str, Footprint] = {}
        """By path, what the latest observed load of each file showed."""
        self.unfit: set[str] = set()
        """Modules that cannot be preloaded."""
        self.spares = Shelf(self.loop, MOST_SPARES, SPARE_IDLE)
        self.task_shelf = Shelf(self.loop, MOST_TASK_PARENTS, RUN_IDLE)
        self._processes = processes
        self._root: Parent | None = None
        self._libraries: dict[frozenset[str], LibraryParent] = {}
        self._library_shelf = Shelf(self.loop, MOST_LIBRARY_PARENTS, LIBRARY_IDLE)
        self._runs: dict[str, RunParent] = {}
        self._run_shelf = Shelf(self.loop, MOST_RUN_PARENTS, RUN_IDLE)
        self._waiting: dict[str, list[Action]] = {}
        self._hour = ""

    def root(self) -> Parent:
        if self._root is None or self._root.is_retired:
            self._root = Parent(self, self._processes.spawn)
        return self._root

    def blank(self, owner: Owner, libraries: tuple[str, ...] = ()) -> Process:
        """A process that has run no user code."""
        self._retire_on_the_hour()
        return self._library_parent(libraries).take(owner) if self.may_fork else self._processes.spawn(owner)

    def footprint(self, path: str) -> Footprint | None:
        """What is known of a file, unless its code has changed since."""
        footprint = self.footprints.get(path)
        return footprint if footprint and "code" not in footprint.changes() else None

    def run_parent(self, path: str) -> RunParent | None:
        self._retire_on_the_hour()
        parent = self._runs.get(path)
        if parent and not parent.is_retired and parent.is_current():
            self._run_shelf.touch(path, lambda: self.forget(path))
            return parent
        self.forget(path)
        return None

    def claim(self, path: str, otherwise: Action) -> bool:
        """Whether the caller is the one to try for a run parent. If not, `otherwise` is called after that try."""
        if path in self._waiting:
            self._waiting[path].append(otherwise)
            return False
        self._waiting[path] = []
        return True

    def may_promote(self, path: str) -> bool:
        """When more files take turns than can be kept, each new parent would go before it had served a second task."""
        return self._run_shelf.has_room_for(path) or bool(self._waiting.get(path))

    def promote(self, path: str, dag_id: str, loaded: Process, footprint: Footprint) -> RunParent:
        self.forget(path)
        parent = self._runs[path] = RunParent(self, loaded, footprint)
        self._run_shelf.touch(path, lambda: self.forget(path))
        loaded.send(Warm(dag_id))
        return parent

    def release(self, path: str) -> None:
        for action in self._waiting.pop(path):
            action()

    def forget(self, path: str) -> None:
        if parent := self._runs.pop(path, None):
            self._run_shelf.discard(path)
            parent.retire()

    def retire_all(self) -> None:
        """For when the settings that they have read are out of date."""
        for parent in filter(None, (self._root, *self._libraries.values(), *self._runs.values())):
            parent.retire()

    def fit(self, modules: tuple[str, ...]) -> tuple[str, ...]:
        """Those before the first that is unfit, as the order of imports may matter."""
        return tuple(takewhile(lambda name: name not in self.unfit, modules))

    def _retire_on_the_hour(self) -> None:
        """A package may note the date as it is imported, and a parent that is in demand would keep it for ever."""
        if (hour := hour_of()) != self._hour:
            self._hour = hour
            for parent in (*self._libraries.values(), *self._runs.values()):
                parent.retire()

    def _library_parent(self, libraries: tuple[str, ...]) -> Parent:
        modules = self.fit(libraries)
        if not modules:
            return self.root()
        key = frozenset(modules)
        parent = self._libraries.get(key)
        if parent is None or parent.is_retired:
            bases = [other for other in self._libraries.values() if other.modules < key and not other.is_retired]
            base = max(bases, key=lambda other: len(other.modules)) if bases else self.root()
            parent = self._libraries[key] = LibraryParent(self, base, modules)
        self._library_shelf.touch(key, lambda: self._libraries.pop(key).retire())
        return parent
