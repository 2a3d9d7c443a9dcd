"""The part of a DAG that holds its tasks and groups."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable
from datetime import datetime
from re import Pattern
from typing import TYPE_CHECKING, Any, Self, cast

from downwind.sdk.config import settings
from downwind.sdk.exceptions import NodeNotFound, TaskNotFound
from downwind.sdk.groups import TaskGroup
from downwind.sdk.node import DAGNode, in_running_order
from downwind.sdk.task_arguments import moment
from downwind.sdk.task_node import AbstractOperator

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG


class TaskGraph:
    dag_id: str
    start_date: datetime | None
    end_date: datetime | None

    def __init__(self) -> None:
        self.task_dict: dict[str, AbstractOperator] = {}
        self.task_group = TaskGroup.create_root(cast("DAG", self))
        self.edge_info: dict[str, dict[str, dict[str, Any]]] = {}
        self.partial = False

    def add_task(self, task: AbstractOperator) -> None:
        if task._dag is not None:
            task.dag = cast("DAG", self)  # Which is refused unless it is in this one already.
            return
        group = task.task_group or self.task_group
        if group._dag is not cast("DAG", self):
            raise ValueError(f"{task!r} cannot be in {self!r} and in a group of {group.dag!r} at once.")
        if len(self.task_dict) >= (most := settings().max_tasks_per_dag):
            raise ValueError(
                f"The DAG {self.dag_id!r} may have {most:,} tasks. "
                "Split it, map one task with `.expand`, or raise DOWNWIND_MAX_TASKS_PER_DAG."
            )
        group.used_group_ids.claim(task.task_id, self.dag_id)
        self.task_dict[task.task_id] = group.children[task.task_id] = task
        task._dag, task.task_group = cast("DAG", self), group
        for name, narrower in (("start_date", max), ("end_date", min)):
            if limit := moment(task, name, getattr(self, name)):
                own = getattr(task, name)
                setattr(task, name, narrower(own, limit) if isinstance(own, datetime) else own or limit)

    def add_tasks(self, tasks: Iterable[AbstractOperator]) -> None:
        for task in tasks:
            self.add_task(task)

    @property
    def tasks(self) -> list[AbstractOperator]:
        return list(self.task_dict.values())

    @property
    def task_ids(self) -> list[str]:
        return list(self.task_dict)

    @property
    def task_count(self) -> int:
        return len(self.task_dict)

    @property
    def task_group_dict(self) -> dict[str, TaskGroup]:
        return {group_id: group for group_id, group in self.task_group.get_task_group_dict().items() if group_id}

    @property
    def roots(self) -> list[AbstractOperator]:
        return [task for task in self.tasks if not task.upstream_task_ids]

    @property
    def leaves(self) -> list[AbstractOperator]:
        return [task for task in self.tasks if not task.downstream_task_ids]

    @property
    def teardowns(self) -> list[AbstractOperator]:
        return [task for task in self.tasks if task.is_teardown]

    @property
    def tasks_upstream_of_teardowns(self) -> list[AbstractOperator]:
        return [task for teardown in self.teardowns for task in teardown.upstream_list if not task.is_teardown]

    def has_task(self, task_id: str) -> bool:
        return task_id in self.task_dict

    def has_task_group(self, task_group_id: str) -> bool:
        return task_group_id in self.task_group_dict

    def get_task(self, task_id: str, include_subdags: bool = False) -> AbstractOperator:
        if task_id not in self.task_dict:
            raise TaskNotFound(f"Task {task_id} not found in the DAG {self.dag_id!r}.")
        return self.task_dict[task_id]

    def __getitem__(self, node_id: str) -> DAGNode:
        if node := self.task_dict.get(node_id) or self.task_group_dict.get(node_id):
            return node
        raise NodeNotFound(f"The DAG {self.dag_id!r} has no task or group {node_id!r}.")

    def set_dependency(self, upstream_task_id: str, downstream_task_id: str) -> None:
        self.get_task(upstream_task_id).set_downstream(self.get_task(downstream_task_id))

    def get_edge_info(self, upstream_task_id: str, downstream_task_id: str) -> dict[str, Any]:
        return self.edge_info.get(upstream_task_id, {}).get(downstream_task_id, {})

    def set_edge_info(self, upstream_task_id: str, downstream_task_id: str, info: dict[str, Any]) -> None:
        self.edge_info.setdefault(upstream_task_id, {})[downstream_task_id] = info

    def topological_sort(self, include_subdag_tasks: bool = False) -> tuple[AbstractOperator, ...]:
        upstream = {task.task_id: task.upstream_task_ids for task in self.tasks}
        return tuple(self.task_dict[task_id] for task_id in in_running_order(upstream, self.dag_id))

    def check_cycle(self) -> None:
        self.topological_sort()

    def get_tree_view(self) -> str:
        """Each root with what follows it, indented. What follows a task is listed under its first mention only."""
        lines, seen = [], set()
        waiting = [(task, 0) for task in sorted(self.roots, key=lambda task: task.task_id, reverse=True)]
        while waiting:
            task, depth = waiting.pop()
            lines.append(f"{'    ' * depth}{task!r}")
            if task.task_id not in seen:
                seen.add(task.task_id)
                waiting += [(after, depth + 1) for after in reversed(task.downstream_list)]
        return "\n".join(lines)

    def tree_view(self) -> None:
        print(self.get_tree_view())

    def partial_subset(
        self,
        task_ids: str | Pattern[str] | Iterable[str] = (),
        include_downstream: bool = False,
        include_upstream: bool = True,
        include_direct_upstream: bool = False,
        depth: int | None = None,
        *,
        task_ids_or_regex: str | Pattern[str] | Iterable[str] = (),
    ) -> Self:
        """A copy with only these tasks, the relatives asked for, and the setups and teardowns that they need."""
        chosen = self._matching(task_ids or task_ids_or_regex, regex=bool(task_ids_or_regex))
        kept, has_setups = set(chosen), any(task.is_setup for task in self.tasks)
        for task in chosen:
            below = task.get_flat_relatives(depth=depth) if include_downstream else []
            kept.update(below, task.get_upstreams_follow_setups(depth) if include_upstream else ())
            for work in (task, *below) if has_setups else ():
                if not work.is_setup and not work.is_teardown:
                    kept.update(work.get_upstreams_only_setups_and_teardowns())
            if task.is_setup:
                kept.update(task._teardowns_of(task))
        if include_direct_upstream:
            kept.update([before for task in kept for before in task.upstream_list])
        subset = copy.deepcopy(self)
        for task in set(self.tasks) - kept:
            subset._remove_task(task.task_id)
        subset.partial = len(kept) < len(self.task_dict)
        return subset

    sub_dag = partial_subset

    def _matching(self, wanted: str | Pattern[str] | Iterable[str], *, regex: bool) -> list[AbstractOperator]:
        if isinstance(wanted, str | Pattern):
            pattern = re.compile(wanted if regex or isinstance(wanted, Pattern) else re.escape(wanted))
            return [task for task in self.tasks if pattern.search(task.task_id)]
        named = set(wanted)
        return [task for task in self.tasks if task.task_id in named]

    def _remove_task(self, task_id: str) -> None:
        task = self.task_dict[task_id]
        for relative in (*task.upstream_list, *task.downstream_list):
            relative.upstream_task_ids.discard(task_id)
            relative.downstream_task_ids.discard(task_id)
        del self.task_dict[task_id]
        self.task_group.used_group_ids.discard(task_id)
        node: DAGNode = task
        for group in task.iter_groups():  # A group goes with its last task.
            del group.children[node.node_id]
            if group.children:
                break
            node = group
