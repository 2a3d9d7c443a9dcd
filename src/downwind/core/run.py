"""One run in memory: its instances, the counts that keep each event cheap, and the one door for changes of state."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime

from downwind.core.graph import Graph
from downwind.core.journal import Journal, Key, Transition
from downwind.core.limits import LARGEST_COUNT
from downwind.core.records import Instance, RunRecord
from downwind.core.spec import Placement
from downwind.core.states import FINISHED, MOVES, IllegalMove, RunState, TaskState

Tally = Counter[TaskState]
"""Instances by how they ended. All that have not ended count as `NONE`."""


def ending(state: TaskState) -> TaskState:
    return state if state in FINISHED else TaskState.NONE


class Run:
    def __init__(self, record: RunRecord, graph: Graph, instances: Iterable[Instance], journal: Journal) -> None:
        self.record = record
        self.journal = journal
        self.previous: Run | None = None
        """The run before this one. Whoever loads the run sets it, if a task depends on the past."""
        self.moved: list[Instance] = []
        """Instances that changed state since the board last looked."""
        self.is_halted = False
        self.index(graph, instances)

    def index(self, graph: Graph, instances: Iterable[Instance]) -> None:
        """Count everything afresh, under this graph."""
        instances = list(instances)
        self.graph = graph if self.record.only_tasks is None else graph.restricted(self.record.only_tasks)
        self.instances: dict[str, dict[int, Instance]] = defaultdict(dict)
        self.undecided: dict[str, dict[int, Instance]] = defaultdict(dict)
        self.tally: dict[str, Tally] = defaultdict(Counter)
        self.upstream_tally: dict[str, Tally] = defaultdict(Counter)
        """For each task, all instances directly above it, apart from those in step with it."""
        self.states: Counter[TaskState] = Counter()
        self.skippers: dict[tuple[str, int], set[Instance]] = defaultdict(set)
        """By the task that they skip, and their own map index."""
        self.sized: set[str] = set()
        """Tasks known to have the instances that their mapping calls for."""
        self.stale: dict[str, set[int] | None] = {}
        """Tasks whose verdict may have changed: at these indexes, or (None) at all."""
        for instance in instances:
            self.instances[instance.task_id][instance.map_index] = instance
            self._count(instance, +1)
            self.note_skips(instance)
        for task_id in self.graph.tasks:
            if not self.instances[task_id]:
                self._count_above(task_id, TaskState.NONE, +1)  # Outside its dates: it never ends.
        self.stale = dict.fromkeys(self.undecided)

    def __iter__(self) -> Iterator[Instance]:
        return (instance for indexes in list(self.instances.values()) for instance in list(indexes.values()))

    def key(self, instance: Instance) -> Key:
        return Key(self.record.id, instance.task_id, instance.map_index)

    @property
    def unfinished(self) -> int:
        return sum(count for state, count in self.states.items() if state not in FINISHED)

    def move(self, instance: Instance, state: TaskState, cause: str, now: datetime) -> None:
        old = instance.state
        if state not in MOVES[old]:
            raise IllegalMove(f"{self.record.dag_id} {self.key(instance)} cannot go from {old} to {state} ({cause})")
        recount = ending(old) is not ending(state)
        self._count(instance, -1, above=recount)
        instance.state = state
        self._count(instance, +1, above=recount)
        key = self.key(instance)
        self.journal.changed[key] = instance
        self.journal.transitions.append(Transition(*key, instance.try_number, old, state, cause, now))
        self.moved.append(instance)

    def move_run(self, state: RunState, cause: str, now: datetime) -> None:
        record = self.record
        self.journal.transitions.append(Transition(record.id, None, -1, 0, record.state, state, cause, now))
        self.journal.runs[record.id] = record
        record.state = state
        if state is RunState.QUEUED:
            record.queued_at, record.start_date, record.end_date = now, None, None
        elif state is RunState.RUNNING:
            record.start_date = now
        else:
            record.start_date, record.end_date = record.start_date or now, now

    def add(self, task_id: str, map_index: int) -> Instance:
        if not self.instances[task_id]:
            self._count_above(task_id, TaskState.NONE, -1)
        instance = self.instances[task_id][map_index] = Instance(task_id=task_id, map_index=map_index)
        self.refresh(instance)
        self._count(instance, +1)
        self.journal.dropped.discard(self.key(instance))
        return instance

    def drop(self, instance: Instance) -> None:
        """Take away a mapping's placeholder, once the real instances have been added."""
        self._count(instance, -1)
        del self.instances[instance.task_id][instance.map_index]
        key = self.key(instance)
        self.journal.written.pop(key, None)
        self.journal.changed.pop(key, None)
        self.journal.dropped.add(key)

    def refresh(self, instance: Instance) -> None:
        """Give an instance that has yet to run the settings of its task, and a full set of retries."""
        task = self.graph.tasks[instance.task_id]
        instance.version_id, instance.operator = self.graph.version_id, task.operator
        instance.max_tries = min(instance.try_number + task.retries, LARGEST_COUNT)
        self.place(instance)

    def place(self, instance: Instance) -> None:
        """Set where an instance's next try waits and runs, which a cluster policy may vary from try to try."""
        task = self.graph.tasks[instance.task_id]
        placements = (Placement(task.pool, task.pool_slots, task.queue, None), *task.retry_placements)
        place = placements[min(instance.try_number, len(placements) - 1)]
        instance.pool, instance.pool_slots, instance.queue = (
            place.pool,
            min(place.pool_slots, LARGEST_COUNT),
            place.queue,
        )
        priority = self.graph.priority[task.task_id] if place.priority is None else place.priority
        instance.priority = max(-LARGEST_COUNT, min(priority, LARGEST_COUNT))
        self.journal.written[self.key(instance)] = instance

    def note_skips(self, instance: Instance) -> None:
        for task_id in instance.skips:
            self.skippers[task_id, instance.map_index].add(instance)

    def skippers_of(self, task_id: str, map_index: int) -> list[Instance]:
        """The branches that have skipped a task, of those that may speak for this index."""
        return [one for index in {-1, map_index} for one in self.skippers.get((task_id, index), ())]

    def reconsider(self, task_id: str, map_index: int | None = None) -> None:
        if map_index is None or map_index < 0:
            self.stale[task_id] = None
            self.sized.discard(task_id)
        elif (indexes := self.stale.setdefault(task_id, set())) is not None:
            indexes.add(map_index)

    def _count(self, instance: Instance, step: int, *, above: bool = True) -> None:
        task_id, state = instance.task_id, instance.state
        self.states[state] += step
        if state is TaskState.NONE and step > 0:
            self.undecided[task_id][instance.map_index] = instance
            self.reconsider(task_id, instance.map_index)
        elif state is TaskState.NONE:
            del self.undecided[task_id][instance.map_index]
        if above and task_id in self.graph.tasks:
            self.tally[task_id][ending(state)] += step
            self._count_above(task_id, ending(state), step)
            if state in FINISHED and step > 0:
                self._tell_dependents(instance)

    def _tell_dependents(self, ended: Instance) -> None:
        """Seen as a whole, a mapped task has news only when an instance is the first to end so, or the last to end."""
        tally = self.tally[ended.task_id]
        is_news = tally[ended.state] == 1 or not tally[TaskState.NONE]
        for other in self.graph.dependents[ended.task_id]:
            if self.graph.in_step(ended.task_id, other):
                self.reconsider(other, ended.map_index)
            elif is_news:
                self.reconsider(other)

    def _count_above(self, task_id: str, state: TaskState, step: int) -> None:
        for child in self.graph.downstream[task_id]:
            if not self.graph.in_step(task_id, child):
                self.upstream_tally[child][state] += step
