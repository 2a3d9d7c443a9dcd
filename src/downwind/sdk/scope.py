"""The DAG and the task group whose `with` blocks are open."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from downwind.sdk.dag import DAG
    from downwind.sdk.groups import TaskGroup


class DagContext:
    _open: ClassVar[list[DAG]] = []
    registered: ClassVar[list[DAG] | None] = None
    """While a file loads, the DAGs whose blocks have ended. They need no name in the module to be found."""

    @classmethod
    def push(cls, dag: DAG) -> None:
        cls._open.append(dag)

    @classmethod
    def pop(cls) -> DAG:
        dag = cls._open.pop()
        if cls.registered is not None and dag and dag.auto_register:
            cls.registered.append(dag)
        return dag

    @classmethod
    def get_current(cls) -> DAG | None:
        return cls._open[-1] if cls._open else None

    get_current_dag = get_current
    push_context_managed_dag = push
    pop_context_managed_dag = pop


class TaskGroupContext:
    _open: ClassVar[list[TaskGroup]] = []

    @classmethod
    def push(cls, group: TaskGroup) -> None:
        cls._open.append(group)

    @classmethod
    def pop(cls) -> TaskGroup:
        return cls._open.pop()

    @classmethod
    def get_current(cls, dag: DAG | None = None) -> TaskGroup | None:
        dag = dag or DagContext.get_current()
        if cls._open and (dag is None or dag is cls._open[-1].dag):
            return cls._open[-1]
        return dag.task_group if dag else None

    get_current_task_group = get_current
    push_context_managed_task_group = push
    pop_context_managed_task_group = pop


def surroundings(dag: DAG | None, group: TaskGroup | None) -> tuple[DAG | None, TaskGroup | None]:
    """The DAG and group that a new task or group joins: those it names, else those whose blocks are open."""
    group = group or TaskGroupContext.get_current(dag)
    return dag or (group.dag if group else None), group
