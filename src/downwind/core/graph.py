"""What follows from a DAG's edges, worked out once for each version."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from graphlib import TopologicalSorter

from msgspec.structs import replace

from downwind.core.schedules import Bounds
from downwind.core.spec import Combined, DagSpec, Length, OutputOf, TaskSpec


def sources(length: Length | None) -> Iterator[str]:
    """The tasks whose results decide a mapping's length."""
    if isinstance(length, OutputOf):
        yield length.task_id
    elif isinstance(length, Combined):
        for part in length.parts:
            yield from sources(part)


class Graph:
    def __init__(self, spec: DagSpec, version_id: int = 0) -> None:
        self.spec = spec
        self.version_id = version_id
        self.tasks = {task.task_id: task for task in spec.tasks}
        self.upstream = {task.task_id: task.upstream for task in spec.tasks}
        self.downstream: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        for task in spec.tasks:
            for parent in task.upstream:
                self.downstream[parent].append(task.task_id)
        self.order = list(TopologicalSorter(self.upstream).static_order())
        self.position = {task_id: place for place, task_id in enumerate(self.order)}
        self.mapped_group, self.length = self._mappings()
        self.feeds_mapping = {source for length in self.length.values() for source in sources(length)}
        self.looks_back = [task.task_id for task in spec.tasks if task.depends_on_past]

    def _mappings(self) -> tuple[dict[str, str], dict[str, Length]]:
        groups = {group.group_id: group for group in self.spec.groups}
        mapped_group, length = {}, {}
        for task in self.spec.tasks:
            group = groups.get(task.group or "")
            while group and not group.expansion:
                group = groups.get(group.parent or "")
            if group and group.expansion:
                mapped_group[task.task_id], length[task.task_id] = group.group_id, group.expansion
            elif task.expansion:
                length[task.task_id] = task.expansion
        return mapped_group, length

    def in_step(self, one: str, other: str) -> bool:
        """Whether two tasks share a mapped group, so that each index of one concerns only that index of the other."""
        return one in self.mapped_group and self.mapped_group[one] == self.mapped_group.get(other)

    @cached_property
    def upstream_in_step(self) -> dict[str, list[str]]:
        found = {task: [up for up in self.upstream[task] if self.in_step(task, up)] for task in self.mapped_group}
        return {task: parents for task, parents in found.items() if parents}

    def ancestors(self, task_ids: Iterable[str]) -> set[str]:
        return _reach(task_ids, self.upstream.__getitem__)

    def descendants(self, task_ids: Iterable[str]) -> set[str]:
        return _reach(task_ids, self.downstream.__getitem__)

    def next_with_work(self, task_id: str) -> set[str]:
        """The tasks directly below one, and those beyond any of them that needs no process."""
        return _reach([task_id], lambda at: self.downstream[at] if at == task_id or self.tasks[at].is_noop else ())

    def teardowns_of(self, setup: str) -> list[str]:
        return [child for child in self.downstream[setup] if self.tasks[child].is_teardown]

    @cached_property
    def setups(self) -> dict[str, list[str]]:
        """For each task, the setups that it works under: those above it that are torn down below it, or never."""
        found = defaultdict(list)
        for setup in (task.task_id for task in self.spec.tasks if task.is_setup):
            scope = self.descendants([setup])
            if teardowns := self.teardowns_of(setup):
                scope &= self.ancestors(teardowns)
            for task_id in scope:
                found[task_id].append(setup)
        return dict(found)

    @cached_property
    def teardown_scope(self) -> dict[str, set[str]]:
        """For each teardown, the tasks between it and its setups."""
        return {
            task.task_id: self.ancestors([task.task_id])
            & self.descendants(parent for parent in task.upstream if self.tasks[parent].is_setup)
            for task in self.spec.tasks
            if task.is_teardown
        }

    @cached_property
    def dependents(self) -> dict[str, set[str]]:
        """For each task, those whose verdict can change when it ends."""
        found = {task_id: set(children) for task_id, children in self.downstream.items()}
        lengths = {task_id: set(sources(length)) for task_id, length in self.length.items()}
        for needs in (self.setups, self.teardown_scope, lengths):
            for task_id, needed in needs.items():
                for other in needed:
                    found[other].add(task_id)
        return found

    @cached_property
    def leaves(self) -> list[str]:
        """The tasks that decide a run's state. A teardown counts only if it asks to."""

        def counts(task_id: str) -> bool:
            return not self.tasks[task_id].is_teardown or self.tasks[task_id].on_failure_fail_dagrun

        leaves = [task for task, below in self.downstream.items() if counts(task) and not any(map(counts, below))]
        return leaves or [task for task, below in self.downstream.items() if not below]

    @cached_property
    def priority(self) -> dict[str, int]:
        """Each task's weight plus, by its rule, those of all tasks below or above it."""
        # Sets of tasks are bit masks here, so that a chain of thousands stays cheap.
        by_weight: dict[int, int] = defaultdict(int)
        for task in self.spec.tasks:
            by_weight[task.priority_weight] |= 1 << self.position[task.task_id]
        totals = {task.task_id: task.priority_weight for task in self.spec.tasks}
        walks: list[tuple[str, Mapping[str, Collection[str]], list[str]]] = [
            ("downstream", self.downstream, self.order[::-1]),
            ("upstream", self.upstream, self.order),
        ]
        for rule, edges, order in walks:
            reach: dict[str, int] = {}
            for task_id in order:
                mask = 1 << self.position[task_id]
                for other in edges[task_id]:
                    mask |= reach[other]
                reach[task_id] = mask
                if self.tasks[task_id].weight_rule == rule:
                    totals[task_id] = sum(weight * (mask & tasks).bit_count() for weight, tasks in by_weight.items())
        return totals

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.spec.start_date, self.spec.end_date, self.spec.catchup)

    def with_relatives(
        self, task_ids: Collection[str], *, upstream: bool, downstream: bool, with_setups: bool
    ) -> set[str]:
        """These tasks and their relatives, and perhaps the setups and teardowns that they cannot run again without."""
        chosen = set(task_ids) | (self.descendants(task_ids) if downstream else set())
        work = [task for task in chosen if not (self.tasks[task].is_setup or self.tasks[task].is_teardown)]
        if upstream:
            chosen |= self.ancestors(task_ids)
        if with_setups:
            chosen.update(setup for task in work for setup in self.setups.get(task, ()))
            chosen.update([last for task in chosen if self.tasks[task].is_setup for last in self.teardowns_of(task)])
        return chosen

    def restricted(self, task_ids: Iterable[str]) -> Graph:
        """The graph of only these tasks and those that they are mapped over, each still after those it followed."""
        kept = set(task_ids) & self.tasks.keys()
        kept |= _reach(kept, lambda task_id: sources(self.length.get(task_id)))
        nearest: dict[str, set[str]] = {}
        for task_id in self.order:
            nearest[task_id] = {far for up in self.upstream[task_id] for far in ({up} if up in kept else nearest[up])}
        tasks: Iterator[TaskSpec] = (task for task in self.spec.tasks if task.task_id in kept)
        cut = tuple(replace(task, upstream=tuple(sorted(nearest[task.task_id]))) for task in tasks)
        return Graph(replace(self.spec, tasks=cut), self.version_id)


def _reach(starts: Iterable[str], edges: Callable[[str], Iterable[str]]) -> set[str]:
    found: set[str] = set()
    frontier = list(starts)
    while frontier:
        fresh = set(edges(frontier.pop())) - found
        found |= fresh
        frontier += fresh
    return found
