"""What tasks and groups share: a place in a DAG, and ways to walk from it."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING

from downwind.sdk.edges import DependencyMixin
from downwind.sdk.exceptions import AirflowDagCycleException

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.groups import MappedTaskGroup, TaskGroup
    from downwind.sdk.task_node import AbstractOperator


class DAGNode(DependencyMixin):
    task_group: TaskGroup | None = None
    upstream_task_ids: set[str]
    downstream_task_ids: set[str]
    _dag: DAG | None = None

    @property
    def node_id(self) -> str:
        raise NotImplementedError

    @property
    def dag(self) -> DAG:
        if self._dag is None:
            raise RuntimeError(f"{self!r} is in no DAG yet. Make it inside `with DAG(...)`, or give it `dag=`.")
        return self._dag

    @dag.setter
    def dag(self, dag: DAG | None) -> None:
        if dag is self._dag:
            return
        if dag is None or self._dag is not None:
            raise ValueError(f"{self!r} belongs to {self._dag!r}, and cannot be moved to another DAG.")
        self._join_dag(dag)

    def _join_dag(self, dag: DAG) -> None:
        raise NotImplementedError

    def get_dag(self) -> DAG | None:
        return self._dag

    def has_dag(self) -> bool:
        return self._dag is not None

    @property
    def upstream_list(self) -> list[AbstractOperator]:
        return self._tasks_with_ids(self.upstream_task_ids)

    @property
    def downstream_list(self) -> list[AbstractOperator]:
        return self._tasks_with_ids(self.downstream_task_ids)

    def get_direct_relative_ids(self, upstream: bool = False) -> set[str]:
        return self.upstream_task_ids if upstream else self.downstream_task_ids

    def get_direct_relatives(self, upstream: bool = False) -> list[AbstractOperator]:
        return self._tasks_with_ids(self.get_direct_relative_ids(upstream))

    def get_flat_relative_ids(self, upstream: bool = False, depth: int | None = None) -> set[str]:
        """All that lies upstream or downstream, within `depth` edges if that is given."""
        if depth is not None and depth < 0:
            raise ValueError(f"depth must be 0 or more, not {depth}.")
        found: set[str] = set()
        ring, distance = self.get_direct_relative_ids(upstream), 0
        while ring and distance != depth:
            found |= ring
            tasks = self.dag.task_dict
            ring = {further for near in ring for further in tasks[near].get_direct_relative_ids(upstream)} - found
            distance += 1
        return found

    def get_flat_relatives(self, upstream: bool = False, depth: int | None = None) -> list[AbstractOperator]:
        return self._tasks_with_ids(self.get_flat_relative_ids(upstream, depth))

    def get_upstreams_follow_setups(self, depth: int | None = None) -> Iterator[AbstractOperator]:
        """All that is upstream, and the teardowns of the setups among it."""
        for task in self.get_flat_relatives(upstream=True, depth=depth):
            yield task
            if task.is_setup:
                yield from self._teardowns_of(task)

    def get_upstreams_only_setups_and_teardowns(self) -> Iterator[AbstractOperator]:
        """The setups in whose scope this lies, each with its teardowns."""
        below = self.get_flat_relative_ids()
        for task in self.get_flat_relatives(upstream=True):
            if task.is_setup:
                ends = {after.task_id for after in task.downstream_list if after.is_teardown}
                if not ends or ends & below:
                    yield task
                    yield from self._teardowns_of(task)

    def get_upstreams_only_setups(self) -> Iterator[AbstractOperator]:
        return (task for task in self.get_upstreams_only_setups_and_teardowns() if task.is_setup)

    def iter_groups(self) -> Iterator[TaskGroup]:
        """The groups around this, from the innermost to the DAG's root."""
        group = self.task_group
        while group is not None:
            yield group
            group = group.task_group

    def iter_mapped_task_groups(self) -> Iterator[MappedTaskGroup]:
        return (mapped for group in self.iter_groups() if (mapped := group._as_mapped()))

    def get_closest_mapped_task_group(self) -> MappedTaskGroup | None:
        return next(self.iter_mapped_task_groups(), None)

    def _teardowns_of(self, setup: AbstractOperator) -> list[AbstractOperator]:
        return [task for task in setup.downstream_list if task.is_teardown and task.task_id != self.node_id]

    def _tasks_with_ids(self, task_ids: Iterable[str]) -> list[AbstractOperator]:
        return [self.dag.task_dict[task_id] for task_id in sorted(task_ids)]

    def _enclosing_group(self) -> TaskGroup | None:
        return self.task_group


def in_running_order(upstream: Mapping[str, Iterable[str]], dag_id: str) -> list[str]:
    """The keys in their own order, except that none comes before what it follows."""
    sorter = TopologicalSorter({node: sorted(before) for node, before in upstream.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        cycle = " >> ".join(error.args[1])
        raise AirflowDagCycleException(
            f"Cycle detected in DAG {dag_id!r}: {cycle}. Remove one of these edges."
        ) from None
    position = {node: number for number, node in enumerate(upstream)}
    ready: list[tuple[int, str]] = []
    order = []
    while sorter.is_active():
        for node in sorter.get_ready():
            heapq.heappush(ready, (position[node], node))
        order.append(heapq.heappop(ready)[1])
        sorter.done(order[-1])
    return order
