"""Placing the boxes and arrows of a graph, from left to right.

Boxes go into columns, each column is sorted, and then spaced. A group is laid out alone, and placed as one box.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil, sqrt
from statistics import fmean

_GAP, _ROW_GAP, _PADDING, _TITLE = 56, 14, 14, 34
_MOST_STOPS = 10_000
"""If a group's arrows skip more columns than this, they are drawn straight, and not led around the boxes between."""


@dataclass(eq=False)
class Box:
    """One with members takes its size from them."""

    id: str
    width: float = 0
    height: float = 0
    members: list[Box] = field(default_factory=list)
    x: float = 0
    y: float = 0
    lane_end: float = 0
    """How far beyond its own left side its column ends."""

    @property
    def middle(self) -> float:
        return self.y + self.height / 2


@dataclass
class Arrow:
    source: str
    target: str
    path: str
    x: int
    y: int
    """Where its label goes."""


@dataclass
class Drawing:
    width: int
    height: int
    boxes: dict[str, Box]
    arrows: list[Arrow]


Pair = tuple[Box, Box]
Neighbours = defaultdict[Box, list[Box]]


def draw(members: list[Box], edges: Iterable[tuple[str, str]], gap: float = _GAP) -> Drawing:
    root = Box("", members=members)
    lines = dict(_lineages(root, ()))
    joined: defaultdict[Box, dict[Pair, list[Box]]] = defaultdict(dict)
    routes = []
    for source, target in edges:
        above, below = lines[source], lines[target]
        depth = next(place for place, box in enumerate(above) if box is not below[place])
        stops = joined[above[depth - 1]].setdefault((above[depth], below[depth]), [])
        routes.append((above[depth:], stops, below[depth:]))
    _size(root, joined, gap, _PADDING)
    _settle(root, joined)
    boxes = {name: line[-1] for name, line in lines.items()}
    return Drawing(ceil(root.width), ceil(root.height), boxes, [_arrow(*route) for route in routes])


def _lineages(box: Box, above: tuple[Box, ...]) -> Iterator[tuple[str, tuple[Box, ...]]]:
    for member in box.members:
        yield member.id, (*above, box, member)
        yield from _lineages(member, (*above, box))


def _size(group: Box, joined: Mapping[Box, dict[Pair, list[Box]]], gap: float, top: float) -> None:
    """Place its members, measuring from its own corner."""
    for member in group.members:
        if member.members:
            _size(member, joined, gap, _TITLE)
    pairs = joined[group]
    y = top
    for columns, links in _components(group.members, pairs):
        y = _arrange(columns, links, y, gap) + _ROW_GAP
    linked = {box for pair in pairs for box in pair}
    _tile([member for member in group.members if member not in linked], y)
    placed = [*group.members, *(stop for stops in pairs.values() for stop in stops)]
    group.width = max([group.width, *(box.x + box.width + _PADDING for box in placed)])
    group.height = max((box.y + box.height for box in placed), default=0) + _PADDING


def _components(members: list[Box], pairs: dict[Pair, list[Box]]) -> Iterator[tuple[list[list[Box]], list[Pair]]]:
    """Each connected part, in columns. An arrow that skips a column gets an empty box there, which `pairs` is given."""
    before, after = _neighbours(pairs)
    rank = _ranks(members, before, after)
    is_routed = sum(abs(rank[target] - rank[source]) - 1 for source, target in pairs) <= _MOST_STOPS
    place = {box: number for number, box in enumerate(members)}
    done: set[Box] = set()
    for first in (member for member in members if before[member] or after[member]):
        part = sorted(_deepest_first(first, lambda box: (*before[box], *after[box]), done), key=place.__getitem__)
        columns: defaultdict[int, list[Box]] = defaultdict(list)
        links: list[Pair] = []
        for source in part:
            columns[rank[source]].append(source)
            for target in after[source]:
                stops = pairs[source, target]
                for between in range(rank[source] + 1, rank[target]) if is_routed else ():
                    stops.append(Box(""))
                    columns[between].append(stops[-1])
                links += pairwise((source, *stops, target))
        if part:
            yield _untangled([columns[number] for number in sorted(columns)], links), links


def _neighbours(links: Iterable[Pair]) -> tuple[Neighbours, Neighbours]:
    before, after = defaultdict(list), defaultdict(list)
    for source, target in links:
        before[target].append(source)
        after[source].append(target)
    return before, after


def _deepest_first(start: Box, onward: Callable[[Box], Iterable[Box]], seen: set[Box]) -> Iterator[Box]:
    """Each box that is not yet seen, after all that it leads to."""
    path = [] if start in seen else [(start, iter(onward(start)))]
    seen.add(start)
    while path:
        if box := next((one for one in path[-1][1] if one not in seen), None):
            seen.add(box)
            path.append((box, iter(onward(box))))
        else:
            yield path.pop()[0]


def _ranks(members: list[Box], before: Neighbours, after: Neighbours) -> dict[Box, int]:
    """Groups and assets can make a cycle. The arrow that closes it is left to point backwards."""
    seen: set[Box] = set()
    order = [box for member in members for box in _deepest_first(member, after.__getitem__, seen)]
    rank: dict[Box, int] = {}
    for box in reversed(order):
        rank[box] = max((rank[other] + 1 for other in before[box] if other in rank), default=0)
    for box in members:
        if after[box] and not before[box]:
            rank[box] = min(rank[other] for other in after[box]) - 1
    return rank


def _untangled(columns: list[list[Box]], links: list[Pair]) -> list[list[Box]]:
    """Sort each column by where its boxes' neighbours are, which leaves few crossings."""
    before, after = _neighbours(links)
    height = {box: (row + 0.5) / len(column) for column in columns for row, box in enumerate(column)}
    for sweep, neighbours in ((columns, before), (columns[::-1], after)) * 2 + ((columns, before),):
        for column in sweep:
            wanted = {box: fmean([height[other] for other in neighbours[box] or [box]]) for box in column}
            column.sort(key=wanted.__getitem__)
            height |= {box: (row + 0.5) / len(column) for row, box in enumerate(column)}
    return columns


def _arrange(columns: list[list[Box]], links: list[Pair], top: float, gap: float) -> float:
    """Put each box as level with its neighbours as there is room for. Returns where the lowest ends."""
    before, after = _neighbours(links)
    x: float = _PADDING
    for column in columns:
        width = max(box.width for box in column)
        for box in column:
            box.x, box.lane_end = x, width
        x += width + gap
    for sweep, neighbours in ((columns, before), (columns[::-1], after), (columns, before)):
        for column in sweep:
            near = [neighbours[box] or [box] for box in column]
            _stack(column, [sum(other.middle for other in others) / len(others) for others in near])
    shift = top - min(column[0].y for column in columns)
    for column in columns:
        for box in column:
            box.y += shift
    return max(column[-1].y + column[-1].height for column in columns)


def _stack(column: list[Box], wanted: list[float]) -> None:
    """Boxes that would overlap move as a block, to the mean of where they want to be."""
    offsets, offset = [], 0.0
    blocks: list[tuple[float, int]] = []
    for box, middle in zip(column, wanted, strict=True):
        offsets.append(offset)
        total, count = middle - box.height / 2 - offset, 1
        while blocks and blocks[-1][0] / blocks[-1][1] > total / count:
            earlier = blocks.pop()
            total, count = total + earlier[0], count + earlier[1]
        blocks.append((total, count))
        offset += box.height + _ROW_GAP
    shifts = (total / count for total, count in blocks for _ in range(count))
    for box, place, shift in zip(column, offsets, shifts, strict=True):
        box.y = place + shift


def _tile(boxes: list[Box], top: float) -> None:
    """In one column if they are few, and else in a block about as wide as a screen is."""
    area = sum((box.width + _ROW_GAP) * (box.height + _ROW_GAP) for box in boxes)
    bottom = top + max(sqrt(area / 1.6), 400)
    x, y, widest = float(_PADDING), top, 0.0
    for box in boxes:
        if y > bottom:
            x, y, widest = x + widest + _ROW_GAP, top, 0
        box.x, box.y = x, y
        y, widest = y + box.height + _ROW_GAP, max(widest, box.width)


def _settle(group: Box, joined: Mapping[Box, dict[Pair, list[Box]]]) -> None:
    """Measure from the corner of the whole drawing."""
    for box in (*group.members, *(stop for stops in joined[group].values() for stop in stops)):
        box.x, box.y = round(box.x + group.x), round(box.y + group.y)
        if box.members:
            _settle(box, joined)


def _arrow(above: Sequence[Box], stops: list[Box], below: Sequence[Box]) -> Arrow:
    """It runs level within a column, and bends only between two."""
    source, target = above[-1], below[-1]
    lanes = [(above[0].x + above[0].lane_end, source.middle)]
    path = [f"M{source.x + source.width:.0f} {source.middle:.0f}H{lanes[0][0]:.0f}"]
    ahead = [
        *((stop.x, stop.middle, stop.x + stop.lane_end) for stop in stops),
        (below[0].x - 8, target.middle, target.x - 1),
    ]
    for start, level, end in ahead:
        x, y = lanes[-1]
        bend = max(abs(start - x) / 2, 20) if start > x else 60
        path.append(f"C{x + bend:.0f} {y:.0f} {start - bend:.0f} {level:.0f} {start:.0f} {level:.0f}H{end:.0f}")
        lanes.append((end, level))
    path.append("m-5-4l5 4-5 4")
    label = (round((lanes[0][0] + ahead[0][0]) / 2), round((source.middle + ahead[0][1]) / 2))
    return Arrow(source.id, target.id, "".join(path), *label)
