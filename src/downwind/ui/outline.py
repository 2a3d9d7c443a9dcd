"""A DAG's tasks as a tree of groups that fold, and what state each is in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from downwind.core.graph import Graph
from downwind.core.spec import TaskSpec
from downwind.ui.words import STATES

_MOST_SHOWN_UNFOLDED = 100
_RANK = {state: place for place, state in enumerate(STATES)}


@dataclass(eq=False)
class Item:
    """A task, or a group."""

    id: str
    label: str
    depth: int = 0
    task: TaskSpec | None = None
    is_mapped: bool = False
    is_open: bool = False
    children: list[Item] = field(default_factory=list)

    @cached_property
    def task_ids(self) -> list[str]:
        return [self.id] if self.task else [task_id for child in self.children for task_id in child.task_ids]

    def shown(self) -> Iterator[Item]:
        """All within it that no folded group hides, each group before its members."""
        for child in self.children:
            yield child
            if child.is_open:
                yield from child.shown()


def outline(graph: Graph, opened: Collection[str], shut: Collection[str], chosen: str | None) -> Item:
    """Groups are open in a small DAG, and around the chosen task, unless the reader has said otherwise."""
    specs = {group.group_id: group for group in graph.spec.groups}
    groups: dict[str | None, Item] = {None: Item("", "", -1, is_open=True)}

    def place(group_id: str | None) -> Item:
        if group_id not in groups:
            spec = specs[str(group_id)]
            parent = place(spec.parent)
            groups[group_id] = Item(spec.group_id, spec.label or spec.group_id, parent.depth + 1)
            groups[group_id].is_mapped = spec.expansion is not None
            parent.children.append(groups[group_id])
        return groups[group_id]

    for task_id in _reading_order(graph):
        task = graph.tasks[task_id]
        parent = place(task.group)
        label = task.display_name or task_id.removeprefix(f"{task.group}.")
        parent.children.append(Item(task_id, label, parent.depth + 1, task, task_id in graph.length, task_id in opened))
    for group_id, group in groups.items():
        by_default = len(graph.tasks) <= _MOST_SHOWN_UNFOLDED or chosen in group.task_ids
        group.is_open = group_id is None or group_id in opened or (by_default and group_id not in shut)
    return groups[None]


def _reading_order(graph: Graph) -> list[str]:
    """Each task after those that it depends on, and otherwise as they were written."""
    done: dict[str, None] = {}
    pending = [task.task_id for task in reversed(graph.spec.tasks)]
    while pending:
        if above := [parent for parent in graph.upstream[pending[-1]] if parent not in done]:
            pending += reversed(above)
        else:
            done[pending.pop()] = None
    return list(done)


def leading(states: Iterable[str]) -> str | None:
    return min(states, key=_RANK.__getitem__, default=None)


class States:
    """Those of the tasks of some runs."""

    def __init__(self, rows: Iterable[tuple[int, str, str]]) -> None:
        self._of: defaultdict[str, dict[int, str]] = defaultdict(dict)
        for run, task_id, state in rows:
            by_run = self._of[task_id]
            if run not in by_run or _RANK[state] < _RANK[by_run[run]]:
                by_run[run] = state

    @property
    def task_ids(self) -> Collection[str]:
        return self._of.keys()

    def by_run(self, item: Item) -> dict[int, str]:
        if item.task:
            return self._of.get(item.id, {})
        members = [self._of[task_id] for task_id in item.task_ids if task_id in self._of]
        runs = {run for member in members for run in member}
        return {run: str(leading(member[run] for member in members if run in member)) for run in runs}
