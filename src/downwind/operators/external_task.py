"""Depending on a run, a task group or tasks of another DAG."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from downwind.core.asks import FindInstances, FindRuns, GetDag
from downwind.core.records import Watch
from downwind.core.spec import MARKER_KEY, ExternalMarker
from downwind.core.states import RunState, TaskState
from downwind.operators import exceptions
from downwind.operators.calendar import run_date
from downwind.operators.clock import as_moment
from downwind.operators.empty import EmptyOperator
from downwind.operators.news import on_news, page_of
from downwind.operators.polling import FieldsTrigger
from downwind.sdk import channel
from downwind.sdk.calling import determine_kwargs
from downwind.sdk.exceptions import AirflowSkipException
from downwind.sdk.links import BaseOperatorLink
from downwind.sdk.sensor import BaseSensorOperator, wants_deferral
from downwind.sdk.triggers import TriggerEvent

if TYPE_CHECKING:
    from downwind.sdk.context import Context

XCOM_EXTERNAL_RUN_IDS = "external_run_ids"


class ExternalDagLink(BaseOperatorLink):
    name = "External DAG"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        run_ids: Sequence[str] = getattr(operator, "external_run_ids", ())
        return page_of(operator.external_dag_id, run_ids[0] if len(run_ids) == 1 else None)


@dataclass(repr=False, eq=False)
class WorkflowTrigger(FieldsTrigger):
    """Fires with a `status` of success, failed or skipped, as what it watches reaches one of the given states."""

    external_dag_id: str
    run_ids: Sequence[str] | None = None
    execution_dates: Sequence[datetime] | None = None
    logical_dates: Sequence[datetime] | None = None
    external_task_ids: Collection[str] | None = None
    external_task_group_id: str | None = None
    failed_states: Collection[str | None] | None = None
    skipped_states: Collection[str | None] | None = None
    allowed_states: Collection[str | None] | None = None
    poke_interval: float = 2.0
    soft_fail: bool = False
    whole_group: bool = True
    """A group has failed or is skipped only once all of its tasks are, as in Airflow 3. In Airflow 2, one is enough."""

    async def run(self) -> AsyncIterator[TriggerEvent]:
        yield TriggerEvent(await on_news(self.verdict, self.watch, self.poke_interval))

    def watch(self, since: datetime) -> Watch:
        return Watch(self.external_dag_id, since, self._task_ids())

    def verdict(self) -> dict[str, Any] | None:
        dates = {as_moment(date) for date in self.logical_dates or self.execution_dates or ()}
        wanted = set(self.run_ids or dates)
        runs = FindRuns(
            (self.external_dag_id,), *((tuple(self.run_ids), None) if self.run_ids else (None, tuple(dates)))
        )
        found = self._states(runs) if wanted else {}
        enough = all if self.external_task_group_id and self.whole_group else any
        for status, named in (("failed", self.failed_states), ("skipped", self.skipped_states)):
            if any(enough(state in _names(named) for state in states) for states in found.values()):
                return {"status": status, "run_ids": sorted(found)}
        allowed = _names(self.allowed_states or ["success"])
        if len(found) == len(wanted) and all(states <= allowed for states in found.values()):
            return {"status": "success", "run_ids": sorted(found)}
        return None

    def _states(self, runs: FindRuns) -> dict[str, set[str]]:
        """By run id, the states of all that is watched. Every index of a mapped task counts."""
        if not (self.external_task_ids or self.external_task_group_id):
            return {run.run_id: {run.state} for run in channel.ask(runs)}
        if not (task_ids := self._task_ids()):
            return {}
        found = {}
        for each in channel.ask(FindInstances(runs, task_ids)):
            # A mapping that shrank leaves removed indexes beside its live ones.
            live = [one for one in each.instances if one.state is not TaskState.REMOVED or one.map_index < 0]
            states: set[str] = {one.state for one in live}
            if self.external_task_ids and set(task_ids) - {one.task_id for one in live}:
                states.add("absent")
            if states:
                found[each.run.run_id] = states
        return found

    def _task_ids(self) -> tuple[str, ...]:
        if not self.external_task_group_id:
            return tuple(self.external_task_ids or ())
        facts = channel.ask(GetDag(self.external_dag_id))
        return facts.spec.members(self.external_task_group_id) if facts else ()


class ExternalTaskSensor(BaseSensorOperator):
    """Waits for another DAG's run, or for tasks or a group in it. In every mode, it looks again as soon as they end.

    The run is the one with this run's logical date, less `execution_delta`, or those that `execution_date_fn` names.
    """

    template_fields: Sequence[str] = (
        *("external_dag_id", "external_task_id"),
        *("external_task_ids", "external_task_group_id"),
    )
    operator_extra_links = (ExternalDagLink(),)
    ui_color = "#4db7db"

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str | None = None,
        external_task_ids: Collection[str] | None = None,
        external_task_group_id: str | None = None,
        allowed_states: Iterable[str] | None = None,
        skipped_states: Iterable[str] | None = None,
        failed_states: Iterable[str] | None = None,
        execution_delta: timedelta | None = None,
        execution_date_fn: Callable[..., Any] | None = None,
        check_existence: bool = False,
        poll_interval: float | None = None,
        deferrable: bool | None = None,
        **kwargs: Any,
    ) -> None:
        if poll_interval is not None:
            kwargs.setdefault("poke_interval", poll_interval)
        super().__init__(**kwargs)
        targets = [each for each in (external_task_id, external_task_ids, external_task_group_id) if each]
        if len(targets) > 1:
            raise ValueError("Give only one of external_task_id, external_task_ids and external_task_group_id.")
        if execution_delta is not None and execution_date_fn is not None:
            raise ValueError("Give only one of execution_delta and execution_date_fn.")
        self.external_dag_id = external_dag_id
        self.external_task_id = external_task_id
        self.external_task_ids = [external_task_id] if external_task_id else external_task_ids or None
        self.external_task_group_id = external_task_group_id
        self.allowed_states = list(allowed_states or ["success"])
        self.skipped_states = list(skipped_states or ())
        self.failed_states = list(failed_states or ())
        _check_states([*self.allowed_states, *self.skipped_states, *self.failed_states], of_tasks=bool(targets))
        self.execution_delta = execution_delta
        self.execution_date_fn = execution_date_fn
        self.check_existence = check_existence
        self.deferrable = wants_deferral(deferrable)
        self.external_run_ids: Sequence[str] = ()

    def execute(self, context: Context) -> Any:
        if not self.deferrable:
            return super().execute(context)
        # Airflow reads a deferred timeout of 0 as none.
        self.timeout = self.timeout or timedelta(days=36500).total_seconds()
        return self._poke_or_defer(context, self._trigger(self._get_dttm_filter(context)))

    def poke(self, context: Context) -> bool:
        if self.check_existence or (self.external_task_group_id and self.dag.generation == 3):
            self._check_for_existence()
        dates = self._get_dttm_filter(context)
        self.log.info("Poking for %s on %s", self._subject, ", ".join(date.isoformat() for date in dates))
        if verdict := self._trigger(dates).verdict():
            self.execute_complete(context, verdict)
        return bool(verdict)

    def execute_complete(self, context: Context, event: dict[str, Any]) -> None:
        self.external_run_ids = event.get("run_ids", ())
        if self.dag.generation == 3:
            context["ti"].xcom_push(key=XCOM_EXTERNAL_RUN_IDS, value=self.external_run_ids)
        if event["status"] == "skipped":
            raise AirflowSkipException(f"Skipping, because {self._subject} reached one of {self.skipped_states}.")
        if event["status"] == "success":
            return
        message = f"The wait has failed, because {self._subject} reached one of {self.failed_states}."
        if self.soft_fail:
            raise AirflowSkipException(f"{message} Skipping, because soft_fail is set.")
        if self.external_task_group_id:
            raise exceptions.ExternalTaskGroupFailedError(message)
        if self.external_task_ids:
            raise exceptions.ExternalTaskFailedError(message)
        raise exceptions.ExternalDagFailedError(message)

    def _news_to_watch(self, since: datetime) -> Watch:
        return self._trigger([]).watch(since)

    def _trigger(self, dates: Sequence[datetime]) -> WorkflowTrigger:
        return WorkflowTrigger(
            self.external_dag_id,
            logical_dates=[as_moment(date) for date in dates],
            external_task_ids=self._task_ids,
            external_task_group_id=self.external_task_group_id,
            failed_states=sorted(_names(self.failed_states)),
            skipped_states=sorted(_names(self.skipped_states)),
            allowed_states=sorted(_names(self.allowed_states)),
            poke_interval=self.poke_interval,
            whole_group=self.dag.generation == 3,
        )

    @property
    def _task_ids(self) -> list[str]:
        given = self.external_task_ids
        return [given] if isinstance(given, str) else list(given or ())

    @property
    def _subject(self) -> str:
        group = self.external_task_group_id and f"group {self.external_task_group_id} of "
        return f"{', '.join(self._task_ids) + ' of ' if self._task_ids else group or ''}DAG {self.external_dag_id}"

    def _get_dttm_filter(self, context: Context) -> list[datetime]:
        date = run_date(context)
        if not self.execution_date_fn:
            return [date - (self.execution_delta or timedelta())]
        offered = context.copy()
        offered["context"] = context
        for name in ("logical_date", "execution_date"):
            offered.pop(name, None)
        chosen = self.execution_date_fn(date, **determine_kwargs(self.execution_date_fn, [date], offered))
        return [as_moment(each) for each in (chosen if isinstance(chosen, list | tuple | set) else [chosen])]

    def _check_for_existence(self) -> None:
        dag_id, group_id = self.external_dag_id, self.external_task_group_id
        facts = channel.ask(GetDag(dag_id))
        if facts is None:
            raise exceptions.ExternalDagNotFoundError(f"The external DAG {dag_id} does not exist.")
        if facts.is_stale:
            raise exceptions.ExternalDagDeletedError(f"The external DAG {dag_id} was deleted, or no longer loads.")
        if missing := sorted(set(self._task_ids) - {task.task_id for task in facts.spec.tasks}):
            raise exceptions.ExternalTaskNotFoundError(f"The external DAG {dag_id} has no task {', '.join(missing)}.")
        if group_id and group_id not in {group.group_id for group in facts.spec.groups}:
            raise exceptions.ExternalTaskGroupNotFoundError(f"The external DAG {dag_id} has no task group {group_id}.")


class ExternalTaskMarker(EmptyOperator):
    """Clearing this task, once it has run, also clears a task of another DAG: by default, at the same logical date."""

    template_fields: Sequence[str] = ("external_dag_id", "external_task_id", "logical_date")
    operator_extra_links = (ExternalDagLink(),)
    ui_color = "#4db7db"
    _is_empty = False

    def __init__(
        self,
        *,
        external_dag_id: str,
        external_task_id: str,
        logical_date: str | datetime | None = None,
        execution_date: str | datetime | None = None,
        recursion_depth: int = 10,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if recursion_depth <= 0:
            raise ValueError("recursion_depth should be a positive integer")
        if execution_date is not None:
            self.generation_evidence(2, "execution_date=")
        self.external_dag_id = external_dag_id
        self.external_task_id = external_task_id
        self.logical_date = logical_date or execution_date
        self.recursion_depth = recursion_depth

    @property
    def external_marker(self) -> ExternalMarker:
        return ExternalMarker(self.external_dag_id, self.external_task_id, self.recursion_depth)

    def execute(self, context: Context) -> None:
        date = as_moment(self.logical_date or run_date(context)).isoformat()
        target = {"dag_id": self.external_dag_id, "task_id": self.external_task_id, "logical_date": date}
        context["ti"].xcom_push(key=MARKER_KEY, value=target)


def _names(states: Iterable[str | None] | None) -> set[str]:
    return {str(state or TaskState.NONE) for state in states or ()}


def _check_states(states: Sequence[str | None], *, of_tasks: bool) -> None:
    if len(_names(states)) < len(states):
        raise exceptions.DuplicateStateError("A state may be in only one of allowed, skipped and failed_states.")
    valid = _names(TaskState if of_tasks else RunState)
    if unknown := sorted(_names(states) - valid):
        raise ValueError(f"A {'task' if of_tasks else 'run'} is never {unknown}. Its states are {sorted(valid)}.")
