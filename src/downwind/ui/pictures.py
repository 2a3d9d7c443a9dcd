"""The geometry of a DAG's grid, graph and Gantt chart. Templates draw them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from markupsafe import Markup

from downwind.core.graph import Graph
from downwind.core.records import Instance, RunRecord
from downwind.core.states import FINISHED, TaskState
from downwind.ui import layout
from downwind.ui.layout import Box, Drawing
from downwind.ui.outline import Item
from downwind.ui.words import counted

CELL = 20
LONGEST_LABEL = 34

_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400)


def cells(states: Mapping[int, str], runs: Sequence[RunRecord]) -> Markup:
    """A row of the grid. Neighbours in one state are one rectangle, filled with a pattern, so few are drawn."""
    rectangles, x = [], 0
    for state, alike in groupby([states.get(run.id) for run in runs]):
        width = len(list(alike)) * CELL
        if state:
            rectangles.append(f'<rect class="{state}" x="{x}" width="{width}" height="24" fill="url(#p-{state})"/>')
        x += width
    return Markup("".join(rectangles))


def box(name: str, label: str, detail: str) -> Box:
    """Wide enough for a line of each, by the mean width of a letter."""
    text = max(min(len(label), LONGEST_LABEL) * 7.3, min(len(detail), LONGEST_LABEL) * 6.2)
    return Box(name, max(round(text) + 62, 130), 46)


def operator_of(item: Item) -> str:
    if item.task is None:
        return counted(len(item.task_ids), "task")
    role = "setup · " * item.task.is_setup + "teardown · " * item.task.is_teardown + "mapped · " * item.is_mapped
    return role + (item.task.operator_name or item.task.operator)


class _Shape(NamedTuple):
    """An item, as far as the layout cares."""

    id: str
    label: str
    detail: str
    members: tuple[_Shape, ...]


def graph_drawing(graph: Graph, root: Item) -> tuple[Drawing, dict[tuple[str, str], str]]:
    """With the labels of its arrows. A folded group stands in for its tasks."""
    drawn_as = {task: item.id for item in root.shown() if item.task or not item.is_open for task in item.task_ids}
    ends = ((drawn_as[parent], drawn_as[task]) for task, parents in graph.upstream.items() for parent in parents)
    edges = tuple(dict.fromkeys(pair for pair in ends if pair[0] != pair[1]))
    labels = {(drawn_as.get(up, up), drawn_as.get(down, down)): text for up, down, text in graph.spec.edge_labels}
    gap = 56 + min(max(map(len, labels.values()), default=0), 24) * 5
    return _laid_out(_shape(root).members, edges, gap), labels


def _shape(item: Item) -> _Shape:
    members = tuple(map(_shape, item.children)) if item.is_open else ()
    return _Shape(item.id, item.label, operator_of(item), members)


@lru_cache(16)
def _laid_out(shapes: tuple[_Shape, ...], edges: tuple[tuple[str, str], ...], gap: int) -> Drawing:
    def boxed(shape: _Shape) -> Box:
        made = box(shape.id, shape.label, shape.detail)
        made.members = [boxed(member) for member in shape.members]
        return made

    return layout.draw([boxed(shape) for shape in shapes], edges, gap)


class Bar(NamedTuple):
    """A try, in per cent of the chart's width."""

    instance: Instance
    ready: float
    start: float
    end: float
    queued_seconds: float


class Gantt(NamedTuple):
    rows: list[tuple[Instance, list[Bar]]]
    critical: set[Instance]
    origin: datetime
    ticks: list[tuple[float, float]]
    """Each one's place, and its seconds from the start."""


def gantt(graph: Graph, latest: Sequence[Instance], earlier: Sequence[Instance], now: datetime) -> Gantt:
    def moments(one: Instance) -> tuple[datetime, datetime, datetime]:
        start = one.start_date or now
        end = one.end_date if one.end_date and one.end_date >= start else start if one.state in FINISHED else now
        return min(one.scheduled_at or start, start), start, end

    begun = [one for one in latest if _has_begun(one)]
    tries = defaultdict(list)
    for one in (*(one for one in earlier if one.start_date), *begun):
        tries[one.task_id, one.map_index].append((one, *moments(one)))
    begun.sort(key=lambda one: (tries[one.task_id, one.map_index][0][2], one.task_id, one.map_index))
    spans = [each for one in begun for each in tries[one.task_id, one.map_index]]
    origin = min((span[1] for span in spans), default=now)
    whole = max((max((span[3] for span in spans), default=now) - origin).total_seconds(), 0.001)

    def bar(one: Instance, ready: datetime, start: datetime, end: datetime) -> Bar:
        a, b, c = (round((moment - origin).total_seconds() / whole * 100, 2) for moment in (ready, start, end))
        return Bar(one, a, b, c, (start - ready).total_seconds())

    rows = [(one, [bar(*each) for each in tries[one.task_id, one.map_index]]) for one in begun]
    ends = {one: moments(one)[2] for one in begun}
    return Gantt(rows, set(_critical_path(graph, ends)), origin, [(at / whole * 100, at) for at in ticks(whole)])


def _has_begun(instance: Instance) -> bool:
    """A task that was skipped or failed from above has dates too, but never ran."""
    if instance.state in FINISHED:
        return bool(instance.start_date and (instance.queued_at or instance.state is TaskState.SUCCESS))
    return instance.state is not TaskState.NONE and bool(instance.start_date or instance.scheduled_at)


def _critical_path(graph: Graph, ends: Mapping[Instance, datetime]) -> Iterator[Instance]:
    """Back from the task that ended last, each time to the one above it that ended last."""
    by_task = defaultdict(list)
    for instance in ends:
        by_task[instance.task_id].append(instance)
    candidates = list(ends)
    while candidates:
        last = max(candidates, key=lambda one: (ends[one], graph.position.get(one.task_id, 0)))
        yield last
        candidates = [
            other
            for parent in _nearest_above(graph, last.task_id, by_task)
            for other in by_task[parent]
            if other.map_index == last.map_index or not graph.in_step(last.task_id, parent)
        ]


def _nearest_above(graph: Graph, task_id: str, ran: Container[str]) -> Iterator[str]:
    """Those that ran, looking through any that did not."""
    pending = list(graph.upstream.get(task_id, ()))
    seen = set(pending)
    for parent in pending:
        if parent in ran:
            yield parent
        else:
            pending += (further := [one for one in graph.upstream[parent] if one not in seen])
            seen.update(further)


def ticks(seconds: float) -> list[float]:
    """Up to five round numbers of seconds, from zero."""
    steps = (*(size / scale for scale in (1000, 100, 10) for size in (1, 2, 5)), *_STEPS)
    step = next((step for step in steps if seconds / step < 5), (seconds // (4 * 86400) + 1) * 86400)
    return [step * place for place in range(int(seconds / step) + 1)]
