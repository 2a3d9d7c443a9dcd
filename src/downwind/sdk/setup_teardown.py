"""`with setup >> teardown:` blocks, which put the tasks made in them between the two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

from downwind.sdk.edges import DependencyMixin, Relatives, cross_downstream
from downwind.sdk.notset import ArgNotSet
from downwind.sdk.states import TriggerRule

if TYPE_CHECKING:
    from downwind.sdk.task_node import AbstractOperator


@dataclass
class _Block:
    setups: list[AbstractOperator]
    teardowns: list[AbstractOperator]
    opened_by_setup: bool
    work: list[AbstractOperator] = field(default_factory=list)
    collecting: bool = True


class SetupTeardownContext:
    _open: ClassVar[list[_Block]] = []

    @classmethod
    def enter(cls, tasks: Sequence[AbstractOperator]) -> type[SetupTeardownContext]:
        by_setup = all(task.is_setup for task in tasks)
        if not by_setup and not all(task.is_teardown for task in tasks):
            raise ValueError(f"Only setup tasks, or only teardown tasks, can open a `with` block. Got {list(tasks)}.")
        partners = _nearest(tasks[0], teardowns=by_setup)
        block = _Block(list(tasks), partners, True) if by_setup else _Block(partners, list(tasks), False)
        cls._open.append(block)
        return cls

    @classmethod
    def exit(cls) -> None:
        block = cls._open.pop()
        setups, teardowns = block.setups, block.teardowns
        outer = cls._open[-1] if cls._open else None
        if outer and outer.opened_by_setup != block.opened_by_setup:  # `with setup, teardown:` is one block.
            setups, teardowns = setups or outer.setups, teardowns or outer.teardowns
        if work := [task for task in block.work if not task.is_setup and not task.is_teardown]:
            cross_downstream(setups, [task for task in work if not task.upstream_task_ids] or work[0])
            cross_downstream([task for task in work if not task.downstream_task_ids] or work[-1], teardowns)
        if outer:
            cross_downstream([task for task in outer.setups if task not in setups], setups)
            cross_downstream(teardowns, [task for task in outer.teardowns if task not in teardowns])
            outer.collecting = False  # As in Airflow, what is made after an inner block is linked by hand.

    @classmethod
    def collect(cls, task: AbstractOperator) -> None:
        if cls._open and cls._open[-1].collecting:
            cls._open[-1].work.append(task)

    @classmethod
    def add_task(cls, task: DependencyMixin) -> None:
        """Count a task that was made elsewhere as part of the open block."""
        if not cls._open:
            raise RuntimeError("add_task() works only inside the `with` block of a setup or teardown.")
        cls._open[-1].work += task.roots


def _nearest(start: AbstractOperator, *, teardowns: bool) -> list[AbstractOperator]:
    """The teardowns that are fewest edges from a setup, or the setups from a teardown."""
    seen = {start.task_id}
    ring = start.downstream_list if teardowns else start.upstream_list
    while ring:
        if found := [task for task in ring if (task.is_teardown if teardowns else task.is_setup)]:
            return found
        seen.update(task.task_id for task in ring)
        around = {other.task_id: other for task in ring for other in (*task.downstream_list, *task.upstream_list)}
        ring = [task for task_id, task in around.items() if task_id not in seen]
    return []


class ContextWrapper(list[DependencyMixin]):
    """Lets a list of setups or teardowns open a block: `with setup >> context_wrapper([first, second]):`."""

    def __enter__(self) -> type[SetupTeardownContext]:
        return SetupTeardownContext.enter([task for item in self for task in item.roots])

    def __exit__(self, *exception: object) -> None:
        SetupTeardownContext.exit()


context_wrapper = ContextWrapper


class Scopable(DependencyMixin):
    """A task, or a task's output, which can be made a setup or a teardown."""

    def as_setup(self) -> Self:
        for task in self.roots:
            task.is_setup = True
        return self

    def as_teardown(
        self, *, setups: Relatives | ArgNotSet | None = None, on_failure_fail_dagrun: bool | ArgNotSet | None = None
    ) -> Self:
        for task in self.roots:
            task.is_teardown = True
            task.trigger_rule = TriggerRule.ALL_DONE_SETUP_SUCCESS
            if isinstance(on_failure_fail_dagrun, bool):
                task.on_failure_fail_dagrun = on_failure_fail_dagrun
        if setups is not None and not isinstance(setups, ArgNotSet):
            for setup in [setups] if isinstance(setups, DependencyMixin) else setups:
                for task in setup.roots:
                    task.is_setup = True
                setup.set_downstream(self)
        return self

    def __enter__(self) -> type[SetupTeardownContext]:
        return SetupTeardownContext.enter(self.roots)

    def __exit__(self, *exception: object) -> None:
        SetupTeardownContext.exit()
