"""Starting a run of another DAG, and waiting for it."""

from __future__ import annotations

import json
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING, Any

from downwind.core.asks import AwaitNews, FindRuns, GetDag, TriggerRun
from downwind.core.errors import Conflict, NotFound
from downwind.core.records import RunRecord, Watch
from downwind.operators.clock import as_moment
from downwind.operators.news import on_news, page_of
from downwind.operators.polling import FieldsTrigger
from downwind.sdk import channel
from downwind.sdk.exceptions import (
    AirflowException,
    AirflowFailException,
    AirflowSkipException,
    DagNotFound,
    DagRunAlreadyExists,
)
from downwind.sdk.links import BaseOperatorLink
from downwind.sdk.notset import NOTSET, ArgNotSet
from downwind.sdk.operator import BaseOperator
from downwind.sdk.sensor import wants_deferral
from downwind.sdk.states import DagRunState
from downwind.sdk.triggers import TriggerEvent
from downwind.sdk.xcom import XCom

if TYPE_CHECKING:
    from downwind.sdk.context import Context

XCOM_RUN_ID = "trigger_run_id"
XCOM_LOGICAL_DATE_ISO = "trigger_logical_date_iso"

Moment = str | datetime | ArgNotSet | None


class DagIsPaused(AirflowException):
    def __init__(self, dag_id: str) -> None:
        super().__init__(f"Dag {dag_id} is paused")
        self.dag_id = dag_id


class TriggerDagRunLink(BaseOperatorLink):
    name = "Triggered DAG"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return page_of(operator.trigger_dag_id, XCom.get_value(ti_key=ti_key, key=XCOM_RUN_ID))


class TriggerDagRunOperator(BaseOperator):
    """Starts a run of `trigger_dag_id`, and pushes its id as XCom `trigger_run_id`.

    If that run exists the task fails, unless `reset_dag_run` clears it or `skip_when_already_exists` is set. With
    `wait_for_completion`, the task ends as soon as the run does.
    """

    template_fields: Sequence[str] = (
        *("trigger_dag_id", "trigger_run_id", "logical_date", "run_after", "conf"),
        *("wait_for_completion", "skip_when_already_exists"),
    )
    template_fields_renderers = {"conf": "py"}  # noqa: RUF012
    operator_extra_links = (TriggerDagRunLink(),)
    ui_color = "#ffefeb"

    def __init__(
        self,
        *,
        trigger_dag_id: str,
        trigger_run_id: str | None = None,
        conf: dict[str, Any] | str | None = None,
        logical_date: Moment = NOTSET,
        execution_date: Moment = None,
        run_after: Moment = NOTSET,
        note: str | None = None,
        reset_dag_run: bool = False,
        skip_when_already_exists: bool | str = False,
        fail_when_dag_is_paused: bool = False,
        wait_for_completion: bool | str = False,
        poke_interval: float = 60,
        allowed_states: Collection[str] | None = None,
        failed_states: Collection[str] | None = None,
        deferrable: bool | None = None,
        openlineage_inject_parent_info: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if execution_date is not None:
            self.generation_evidence(2, "execution_date=")
            logical_date = execution_date
        self.trigger_dag_id = trigger_dag_id
        self.trigger_run_id = trigger_run_id
        self.conf = conf
        self.logical_date = logical_date
        self.run_after = run_after
        self.note = note
        self.reset_dag_run = reset_dag_run
        self.skip_when_already_exists = skip_when_already_exists
        self.fail_when_dag_is_paused = fail_when_dag_is_paused
        self.wait_for_completion = wait_for_completion
        self.poke_interval = poke_interval
        self.allowed_states = [DagRunState(state) for state in allowed_states or ["success"]]
        self.failed_states = [DagRunState(state) for state in (["failed"] if failed_states is None else failed_states)]
        self.deferrable = wants_deferral(deferrable)

    def execute(self, context: Context) -> None:
        ti, run = context["ti"], self._start()
        self.trigger_run_id = run.run_id
        ti.xcom_push(key=XCOM_RUN_ID, value=run.run_id)
        if self.dag.generation == 2 and run.logical_date:
            ti.xcom_push(key=XCOM_LOGICAL_DATE_ISO, value=run.logical_date.isoformat())
        if not _is_set(self.wait_for_completion):
            return
        ti.xcom_push(key=TriggerDagRunLink().xcom_key, value=page_of(run.dag_id, run.run_id))
        endings = [str(state) for state in (*self.allowed_states, *self.failed_states)]
        trigger = DagStateTrigger(run.dag_id, endings, [run.run_id], poll_interval=self.poke_interval)
        self.log.info("Waiting for run %s of %s", run.run_id, run.dag_id)
        if self.deferrable:
            self.defer(trigger=trigger, method_name="execute_complete")
        self._conclude(run.run_id, trigger.wait()[run.run_id])

    def execute_complete(self, context: Context, event: Sequence[Any]) -> None:
        run_id = self.trigger_run_id = event[1]["run_ids"][0]
        self._conclude(run_id, event[1][run_id])

    def _conclude(self, run_id: str, state: str) -> None:
        if state in self.failed_states:
            raise AirflowException(f"{self.trigger_dag_id} failed with failed state {state} in run {run_id}")
        self.log.info("Run %s of %s is in state %s", run_id, self.trigger_dag_id, state)

    def _start(self) -> RunRecord:
        request = self._request()
        if self.fail_when_dag_is_paused and (facts := channel.ask(GetDag(request.dag_id))) and facts.is_paused:
            raise DagIsPaused(request.dag_id)
        try:
            return channel.ask(request)
        except NotFound as error:
            raise DagNotFound(str(error)) from None
        except Conflict as error:
            if _is_set(self.skip_when_already_exists):
                raise AirflowSkipException(f"Skipping, because skip_when_already_exists is set: {error}") from None
            kind = DagRunAlreadyExists if self.dag.generation == 2 else AirflowFailException
            raise kind(f"{error} Set reset_dag_run to run it again, or skip_when_already_exists.") from None

    def _request(self) -> TriggerRun:
        now = datetime.now(UTC)
        date, run_after = (
            as_moment(given) if _is_given(given) else None for given in (self.logical_date, self.run_after)
        )
        if self.dag.generation == 2 or (self.logical_date is NOTSET and self.run_after is NOTSET):
            date = date or now
        run_id = self.trigger_run_id or f"manual__{(run_after or date or now).isoformat()}{'' if date else _suffix()}"
        return TriggerRun(
            self.trigger_dag_id, str(run_id), date, run_after, self._conf(), self.note, self.reset_dag_run
        )

    def _conf(self) -> dict[str, Any]:
        try:
            conf = json.loads(self.conf if self.conf and isinstance(self.conf, str) else json.dumps(self.conf or {}))
        except (TypeError, ValueError) as error:
            raise ValueError(f"conf parameter should be JSON Serializable: {error}") from None
        if not isinstance(conf, dict):
            raise ValueError(f"conf must be a dict, but is of type {type(conf).__name__}.")
        return conf


@dataclass(repr=False, eq=False)
class DagStateTrigger(FieldsTrigger):
    """Fires once each of these runs is in one of `states`, with its own arguments and each run's state."""

    dag_id: str
    states: Sequence[str]
    run_ids: Sequence[str] | None = None
    execution_dates: Sequence[datetime] | None = None
    poll_interval: float = 5.0

    async def run(self) -> AsyncIterator[TriggerEvent]:
        states = await on_news(self._reached, partial(Watch, self.dag_id), self.poll_interval)
        path, arguments = self.serialize()
        yield TriggerEvent((path, arguments | states))

    def wait(self) -> dict[str, str]:
        """The same wait, in a task's own process."""
        while True:
            watch = Watch(self.dag_id, datetime.now(UTC))
            if states := self._reached():
                return states
            channel.ask(AwaitNews(watch, self.poll_interval))

    def _reached(self) -> dict[str, str] | None:
        run_ids = tuple(self.run_ids) if self.run_ids else None
        dates = None if run_ids else tuple(self.execution_dates or ())
        runs = channel.ask(FindRuns((self.dag_id,), run_ids, dates))
        states = {run.run_id: str(run.state) for run in runs if run.state in self.states}
        return states if len(states) == len(run_ids or dates or ()) else None


def _is_given(moment: Moment) -> bool:
    return moment is not None and moment is not NOTSET


def _is_set(flag: bool | str) -> bool:
    """A template gives `False` as text."""
    return flag.strip().lower() not in ("", "false", "none", "0") if isinstance(flag, str) else bool(flag)


def _suffix() -> str:
    from secrets import token_hex

    return f"_{token_hex(4)}"
