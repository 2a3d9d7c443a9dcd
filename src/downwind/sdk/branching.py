"""Tasks that decide which of the tasks after them are skipped."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from downwind.sdk.exceptions import AirflowException
from downwind.sdk.log import LoggingMixin
from downwind.sdk.operator import BaseOperator
from downwind.sdk.task_node import AbstractOperator

if TYPE_CHECKING:
    from downwind.sdk.context import Context

XCOM_SKIPMIXIN_KEY = "skipmixin_key"
XCOM_SKIPMIXIN_SKIPPED = "skipped"
XCOM_SKIPMIXIN_FOLLOWED = "followed"

Choice = str | Iterable[str] | None


class SkipMixin(LoggingMixin):
    """The skips are committed with the task's own success, so a try that fails later skips nothing."""

    def skip(self, *args: Any, tasks: Iterable[Any] | None = None, **_: Any) -> None:
        """Skip `tasks`. Takes Airflow 3's `(ti, tasks)` and Airflow 2's `(dag_run, execution_date, tasks)`."""
        from downwind.sdk.context import get_current_context

        if tasks is None:
            if len(args) < 2:
                raise TypeError("skip() needs the tasks to skip: call it as skip(ti, tasks).")
            tasks = args[min(len(args), 3) - 1]
        if task_ids := [task.task_id for task in tasks if isinstance(task, AbstractOperator)]:
            _record(get_current_context()["ti"], task_ids, {XCOM_SKIPMIXIN_SKIPPED: task_ids})

    def skip_all_except(self, ti: Any, branch_task_ids: Choice) -> list[str]:
        """Skip the tasks directly after this one, but for those chosen and those that come after a chosen one."""
        dag = ti.task.dag
        chosen = _ids(branch_task_ids)
        if unknown := [task_id for task_id in chosen if not dag.has_task(task_id)]:
            raise AirflowException(
                f"The branch chose {unknown}, but DAG {dag.dag_id!r} has no such task. The tasks after the branch "
                f"are {sorted(ti.task.downstream_task_ids)}."
            )
        self.log.info("Following branch %s", chosen)
        kept = set(chosen).union(*(dag.get_task(task_id).get_flat_relative_ids(upstream=False) for task_id in chosen))
        following = set(ti.task.downstream_task_ids)
        skipped = sorted(following - kept)
        if following:
            _record(ti, skipped, {XCOM_SKIPMIXIN_FOLLOWED: sorted(following & kept)})
        return skipped


class BranchMixIn(SkipMixin):
    def do_branch(self, context: Context, branches_to_execute: Choice) -> Choice:
        """Follow these tasks or task groups. Returns what the task should."""
        ti = context["ti"]
        choice = list(branches_to_execute) if isinstance(branches_to_execute, Iterator) else branches_to_execute
        groups = ti.task.dag.task_group_dict
        task_ids: list[str] = []
        for name in _ids(choice):
            task_ids += [root.task_id for root in groups[name].roots] if name in groups else [name]
        result: Choice = result_after_skipping(ti, choice) if self.skip_all_except(ti, task_ids) else choice
        return result


class BaseBranchOperator(BaseOperator, BranchMixIn):
    """Follows the task or group ids that `choose_branch` returns, and skips the other tasks directly after it."""

    inherits_from_skipmixin = True

    def choose_branch(self, context: Context) -> Choice:
        raise NotImplementedError(f"{type(self).__name__} needs a choose_branch(self, context) method.")

    def execute(self, context: Context) -> Any:
        return self.do_branch(context, self.choose_branch(context))


def result_after_skipping(ti: Any, value: Any) -> Any:
    """In Airflow 3, an unmapped task ends at the moment that it skips others, and so returns nothing."""
    return None if ti.task.dag.generation == 3 and ti.map_index < 0 else value


def _ids(choice: object) -> list[str]:
    if choice is None:
        return []
    items: list[Any] = list(choice) if isinstance(choice, Iterable) and not isinstance(choice, str) else [choice]
    if not all(isinstance(item, str) for item in items):
        raise AirflowException(f"A branch must choose a task id, a list of task ids or None, but chose {choice!r}.")
    return items


def _record(ti: Any, skipped: list[str], decision: dict[str, list[str]]) -> None:
    ti.xcom_push(key=XCOM_SKIPMIXIN_KEY, value=decision)
    if skipped:
        ti.task.log.info("Skipping tasks %s", skipped)
        ti.skip_tasks(skipped)
