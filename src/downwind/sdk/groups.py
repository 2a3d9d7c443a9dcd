"""Task groups: a name, and default arguments, for some of a DAG's tasks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from downwind.sdk.edges import DependencyMixin, EdgeModifier, Relatives
from downwind.sdk.exceptions import NodeNotFound, TaskAlreadyInTaskGroup
from downwind.sdk.ids import UsedIds, stem_of, validate_group_key
from downwind.sdk.node import DAGNode, in_running_order
from downwind.sdk.refusals import Unsupported
from downwind.sdk.scope import TaskGroupContext, surroundings
from downwind.sdk.task_node import AbstractOperator

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.expansion import Expansion


class TaskGroup(DAGNode):
    def __init__(
        self,
        group_id: str | None,
        prefix_group_id: bool = True,
        parent_group: TaskGroup | None = None,
        dag: DAG | None = None,
        default_args: Mapping[str, Any] | None = None,
        tooltip: str = "",
        ui_color: str = "CornflowerBlue",
        ui_fgcolor: str = "#000",
        add_suffix_on_collision: bool = False,
        *,
        group_display_name: str = "",
        doc_md: str | None = None,
    ) -> None:
        """A `group_id` of None makes the root, which holds all that is in no other group."""
        parent = None
        if group_id is not None:
            validate_group_key(group_id)
            dag, parent = surroundings(dag, parent_group)
        if dag is None:
            raise RuntimeError(
                f"The group {group_id!r} is in no DAG. Make it inside `with DAG(...)`, or give it `dag=`."
            )
        if parent and parent.dag is not dag:
            raise ValueError(f"The group {group_id!r} cannot be in {dag!r} and in a group of {parent.dag!r} at once.")
        self._dag, self.task_group = dag, parent
        self._group_id = group_id
        self.prefix_group_id = prefix_group_id
        self.default_args: dict[str, Any] = {**(parent.default_args if parent else {}), **(default_args or {})}
        self.group_display_name = group_display_name
        self.tooltip = tooltip
        self.doc_md = doc_md
        self.ui_color, self.ui_fgcolor = ui_color, ui_fgcolor
        self.children: dict[str, DAGNode] = {}
        self.upstream_task_ids, self.downstream_task_ids = set(), set()
        self.upstream_group_ids: set[str] = set()
        self.downstream_group_ids: set[str] = set()
        self.used_group_ids: UsedIds = parent.used_group_ids if parent else UsedIds()
        if parent and group_id:
            if add_suffix_on_collision:
                self._group_id = parent._free_group_id(group_id)
            self.used_group_ids.claim(self.node_id, dag.dag_id)
            parent.children[self.node_id] = self

    @classmethod
    def create_root(cls, dag: DAG) -> Self:
        return cls(None, dag=dag)

    def _free_group_id(self, wanted: str) -> str:
        used, candidate = self.used_group_ids, wanted
        for counted in (wanted, self.child_id(wanted)):  # Airflow numbers on from the top-level groups of that name.
            if self.child_id(candidate) in used:
                candidate = f"{stem_of(wanted)}__{used.next_number(counted)}"
        return candidate

    @property
    def group_id(self) -> str | None:
        return self.task_group.child_id(self._group_id) if self.task_group and self._group_id else None

    @property
    def node_id(self) -> str:
        return self.group_id or ""

    @property
    def dag_id(self) -> str:
        return self.dag.dag_id

    @property
    def parent_group(self) -> TaskGroup | None:
        return self.task_group

    @parent_group.setter
    def parent_group(self, group: TaskGroup | None) -> None:
        self.task_group = group

    def _join_dag(self, dag: DAG) -> None:
        self._dag = dag

    @property
    def is_root(self) -> bool:
        return self.task_group is None

    @property
    def label(self) -> str | None:
        return self.group_display_name or self._group_id

    @property
    def upstream_join_id(self) -> str:
        return f"{self.group_id}.upstream_join_id"

    @property
    def downstream_join_id(self) -> str:
        return f"{self.group_id}.downstream_join_id"

    def child_id(self, label: str) -> str:
        group_id = self.group_id
        return f"{group_id}.{label}" if group_id and self.prefix_group_id else label

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.group_id}>"

    def __enter__(self) -> Self:
        TaskGroupContext.push(self)
        return self

    def __exit__(self, *exception: object) -> None:
        TaskGroupContext.pop()

    def add(self, task: Any) -> Any:
        """Take in a task that was made outside the group's block. Its id stays as it is."""
        for member in task.roots if not isinstance(task, DAGNode) else [task]:
            member.dag = self.dag
            former = member.task_group
            if former is self or former is None:
                continue
            if isinstance(member, TaskGroup):
                raise ValueError(f"{member!r} cannot be moved. Make it in {self!r}, or give it `parent_group=`.")
            if not former.is_root and not TaskGroupContext._open:
                raise TaskAlreadyInTaskGroup(member.node_id, former.node_id, self.node_id)
            self.children[member.node_id] = former.children.pop(member.node_id)
            member.task_group = self
        return task

    def walk(self) -> Iterator[DAGNode]:
        """Every task and group inside, at any depth."""
        for child in self.children.values():
            yield child
            if isinstance(child, TaskGroup):
                yield from child.walk()

    def __iter__(self) -> Iterator[AbstractOperator]:
        return (node for node in self.walk() if isinstance(node, AbstractOperator))

    iter_tasks = __iter__

    def has_task(self, task: AbstractOperator) -> bool:
        return any(member.task_id == task.task_id for member in self)

    def get_task_group_dict(self) -> dict[str | None, TaskGroup]:
        return {node.group_id: node for node in (self, *self.walk()) if isinstance(node, TaskGroup)}

    def get_child_by_label(self, label: str) -> DAGNode:
        return self.children[self.child_id(label)]

    def __getitem__(self, label: str) -> DAGNode:
        if self.child_id(label) not in self.children:
            raise NodeNotFound(f"{self!r} holds no task or group called {label!r}.")
        return self.get_child_by_label(label)

    def hierarchical_alphabetical_sort(self) -> list[DAGNode]:
        return sorted(self.children.values(), key=lambda node: (not isinstance(node, TaskGroup), node.node_id))

    def topological_sort(self) -> list[DAGNode]:
        members = {
            key: list(child) if isinstance(child, TaskGroup) else child.roots for key, child in self.children.items()
        }
        holder = {task.task_id: key for key, tasks in members.items() for task in tasks}
        upstream = {
            key: {holder.get(before, key) for task in tasks for before in task.upstream_task_ids} - {key}
            for key, tasks in members.items()
        }
        return [self.children[key] for key in in_running_order(upstream, self.dag_id)]

    @property
    def roots(self) -> list[AbstractOperator]:
        inside = {task.task_id: task for task in self}
        return [task for task in inside.values() if inside.keys().isdisjoint(task.upstream_task_ids)]

    @property
    def leaves(self) -> list[AbstractOperator]:
        """What follows a group waits for its last work, and not for its teardowns."""
        inside = {task.task_id: task for task in self}
        found: dict[str, AbstractOperator] = {}
        for task in inside.values():
            if inside.keys().isdisjoint(task.downstream_task_ids):
                found |= {last.task_id: last for last in _last_work(task, inside)}
        return list(found.values())

    def get_roots(self) -> Iterator[AbstractOperator]:
        return iter(self.roots)

    def get_leaves(self) -> Iterator[AbstractOperator]:
        return iter(self.leaves)

    def set_downstream(self, task_or_task_list: Relatives, edge_modifier: EdgeModifier | None = None) -> None:
        """An empty group hands on what came before it, or else the ends of the group around it."""
        if self.leaves:
            super().set_downstream(task_or_task_list, edge_modifier)
            return
        around = (group.leaves or group.upstream_list for group in (self, *self.iter_groups()) if not group.is_root)
        for task in next(filter(None, around), []):
            task.set_downstream(task_or_task_list, edge_modifier)

    def _label_ends(self, *, upstream: bool) -> list[str]:
        return [self.upstream_join_id if upstream else self.downstream_join_id]

    def _note_relative(self, other: DependencyMixin, *, upstream: bool) -> None:
        if isinstance(other, TaskGroup):
            (self.upstream_group_ids if upstream else self.downstream_group_ids).add(other.node_id)
        if upstream:
            self.upstream_task_ids.update(task.task_id for task in other.leaves)
        elif not isinstance(other, TaskGroup):
            self.downstream_task_ids.update(task.task_id for task in other.roots)

    def _as_mapped(self) -> MappedTaskGroup | None:
        return None


def _last_work(task: AbstractOperator, inside: Mapping[str, AbstractOperator]) -> Iterator[AbstractOperator]:
    if not task.is_teardown:
        yield task
        return
    for before in task.upstream_list:
        if before.task_id not in inside or before.is_setup:
            continue
        more_work = (after.task_id in inside and not after.is_teardown for after in before.downstream_list)
        if before.is_teardown or not any(more_work):
            yield from _last_work(before, inside)


class MappedTaskGroup(TaskGroup):
    """A group whose tasks each have an instance for every item of an expansion."""

    def __init__(self, *, expand_input: Expansion, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.expand_input = expand_input
        if outer := self.get_closest_mapped_task_group():
            raise nested_expansion(self.node_id, outer)

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self.set_upstream(self.iter_mapped_dependencies())

    def iter_mapped_dependencies(self) -> Iterator[AbstractOperator]:
        return (task for task, _ in self.expand_input.iter_references())

    def _as_mapped(self) -> Self:
        return self


def nested_expansion(node_id: str, group: MappedTaskGroup) -> Unsupported:
    return Unsupported(
        f"nested expansion, and nor does Airflow: {node_id!r} is expanded inside the expanded group {group.node_id!r}",
        "Flatten the two lists in a task, and expand once over its output.",
    )
