"""Stating that one thing runs after another: `>>`, labels, and the helpers for many edges at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self, TypeVar

if TYPE_CHECKING:
    from downwind.sdk.groups import TaskGroup
    from downwind.sdk.task_node import AbstractOperator

Linked = TypeVar("Linked", bound="Relatives")


class DependencyMixin:
    """What may stand on either side of `>>`: a task, a group, a task's output or a label."""

    @property
    def roots(self) -> Sequence[AbstractOperator]:
        """The tasks at which an edge into this ends."""
        raise NotImplementedError

    @property
    def leaves(self) -> Sequence[AbstractOperator]:
        """The tasks at which an edge out of this starts."""
        raise NotImplementedError

    def set_downstream(self, task_or_task_list: Relatives, edge_modifier: EdgeModifier | None = None) -> None:
        _link([self], _each(task_or_task_list), edge_modifier)

    def set_upstream(self, task_or_task_list: Relatives, edge_modifier: EdgeModifier | None = None) -> None:
        _link(_each(task_or_task_list), [self], edge_modifier)

    def _label_ends(self, *, upstream: bool) -> list[str]:
        """The ids under which the label of an edge into this (`upstream`), or out of it, is filed."""
        return [task.task_id for task in (self.roots if upstream else self.leaves)]

    def _note_relative(self, other: DependencyMixin, *, upstream: bool) -> None:
        """Groups remember what they were linked to as a whole."""

    def _enclosing_group(self) -> TaskGroup | None:
        return None

    def _seen_from_outside(self, others: list[DependencyMixin]) -> DependencyMixin:
        """What a labelled edge to another group is attached to."""
        return self

    def __rshift__(self, other: Linked) -> Linked:
        self.set_downstream(other)
        return other

    def __lshift__(self, other: Linked) -> Linked:
        self.set_upstream(other)
        return other

    def __rrshift__(self, other: Relatives) -> Self:
        self.set_upstream(other)
        return self

    def __rlshift__(self, other: Relatives) -> Self:
        self.set_downstream(other)
        return self


Relatives = DependencyMixin | Iterable[DependencyMixin]


def _each(relatives: Any) -> list[DependencyMixin]:
    several = isinstance(relatives, Iterable) and not isinstance(relatives, DependencyMixin | str)
    items = list(relatives) if several else [relatives]
    for item in items:
        if not isinstance(item, DependencyMixin):
            hint = " Call it first, as in `first() >> second()`." if callable(item) else ""
            raise TypeError(f"Only tasks, groups and their outputs can be linked, not {item!r}.{hint}")
    return items


def _link(firsts: list[DependencyMixin], seconds: list[DependencyMixin], label: EdgeModifier | None) -> None:
    # A group's ends are found before any edge is drawn, as drawing one may move them.
    ends = [second.roots for second in seconds]
    for first, exits in [(first, first.leaves) for first in firsts]:
        for second, entries in zip(seconds, ends, strict=True):
            if isinstance(second, EdgeModifier):
                second.set_upstream(first)
            elif isinstance(first, EdgeModifier):
                first.set_downstream(second)
            else:
                for task in exits:
                    task._precede(entries)
                first._note_relative(second, upstream=False)
                second._note_relative(first, upstream=True)
                if label and exits:
                    for start in first._label_ends(upstream=False):
                        for end in second._label_ends(upstream=True):
                            exits[0].dag.set_edge_info(start, end, {"label": label.label})


class EdgeModifier(DependencyMixin):
    """A label. It stands between two things, and links them once it knows both."""

    def __init__(self, label: str | None = None) -> None:
        self.label = label
        self._before: list[DependencyMixin] = []
        self._after: list[DependencyMixin] = []

    @property
    def roots(self) -> list[AbstractOperator]:
        return []

    @property
    def leaves(self) -> list[AbstractOperator]:
        return []

    def set_upstream(self, task_or_task_list: Relatives, edge_modifier: EdgeModifier | None = None) -> None:
        added = _each(task_or_task_list)
        self._before += added
        _link(added, self._attachments(self._after, added), self)

    def set_downstream(self, task_or_task_list: Relatives, edge_modifier: EdgeModifier | None = None) -> None:
        added = _each(task_or_task_list)
        self._after += added
        _link(self._attachments(self._before, added), added, self)

    def _attachments(self, known: list[DependencyMixin], added: list[DependencyMixin]) -> list[DependencyMixin]:
        """As in Airflow, a labelled edge that leaves a task's group is drawn from the group as a whole."""
        if any(isinstance(item, EdgeModifier) for item in added):
            raise TypeError("Two labels cannot follow each other. Put a task between them.")
        if len({id(item._enclosing_group()) for item in (*self._before, *self._after)}) == 1:
            return known
        return [item._seen_from_outside(added) for item in known]


def Label(label: str) -> EdgeModifier:
    return EdgeModifier(label)


def chain(*tasks: Relatives) -> None:
    """Link each argument to the next. Two lists in a row are linked item by item."""
    for first, second in pairwise(tasks):
        firsts, seconds = _each(first), _each(second)
        if isinstance(first, DependencyMixin):
            first.set_downstream(seconds)
        elif isinstance(second, DependencyMixin):
            second.set_upstream(firsts)
        elif len(firsts) == len(seconds):
            for one, other in zip(firsts, seconds, strict=True):
                one.set_downstream(other)
        else:
            raise ValueError(
                f"chain() pairs the items of two lists, but got {len(firsts)} and {len(seconds)}. "
                "To link each to all, use chain_linear()."
            )


def chain_linear(*elements: Relatives) -> None:
    """Link all of each argument to all of the next."""
    layers = [_each(element) for element in elements]
    if any(isinstance(element, EdgeModifier) for element in elements):
        raise ValueError("chain_linear() takes no labels. Use chain() or `>>` for labelled edges.")
    if not any(layers[:-1]):
        raise ValueError("chain_linear() was given nothing to link. To pass a list of steps, write `*steps`.")
    for firsts, seconds in pairwise(layers):
        cross_downstream(firsts, seconds)


def cross_downstream(from_tasks: Relatives, to_tasks: Relatives) -> None:
    seconds = _each(to_tasks)
    for first in _each(from_tasks):
        first.set_downstream(seconds)
