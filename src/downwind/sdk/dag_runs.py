"""The part of a DAG that reads its own runs, as task code written for Airflow 2 may."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from downwind.core.asks import FindRuns, GetDag
from downwind.sdk import channel
from downwind.sdk.dag_run import DagRun, read_only
from downwind.sdk.exceptions import DagRunNotFound
from downwind.sdk.refusals import Unsupported


class DagHistory:
    dag_id: str

    def get_last_dagrun(self, session: Any = None, include_externally_triggered: bool = False) -> DagRun | None:
        limit = 1 if include_externally_triggered else None
        runs = DagRun.matching(FindRuns((self.dag_id,), newest_first=True, limit=limit))
        return next((run for run in runs if include_externally_triggered or not run.external_trigger), None)

    def get_latest_execution_date(self, session: Any = None) -> datetime | None:
        run = self.get_last_dagrun(include_externally_triggered=True)
        return run.execution_date if run else None

    @property
    def latest_execution_date(self) -> datetime | None:
        return self.get_latest_execution_date()

    def get_dagrun(
        self, execution_date: datetime | None = None, run_id: str | None = None, session: Any = None
    ) -> DagRun | None:
        if not execution_date and not run_id:
            raise DagRunNotFound("get_dagrun() needs an execution_date or a run_id.")
        return next(iter(DagRun.find(self.dag_id, run_id, execution_date)), None)

    def get_dagruns_between(self, start_date: datetime, end_date: datetime, session: Any = None) -> list[DagRun]:
        return DagRun.find(self.dag_id, logical_start_date=start_date, logical_end_date=end_date)

    def get_active_runs(self) -> list[datetime]:
        return [run.execution_date for run in DagRun.find(self.dag_id, state="running")]

    def get_num_active_runs(self, external_trigger: bool | None = None, only_running: bool = True) -> int:
        states = ("running",) if only_running else ("running", "queued")
        return sum(len(DagRun.find(self.dag_id, state=state, external_trigger=external_trigger)) for state in states)

    def get_is_paused(self, session: Any = None) -> bool | None:
        facts = channel.ask(GetDag(self.dag_id))
        return facts.is_paused if facts else None

    def get_is_active(self, session: Any = None) -> bool | None:
        facts = channel.ask(GetDag(self.dag_id))
        return not facts.is_stale if facts else None

    def clear(self, *args: Any, **kwargs: Any) -> int:
        """`dag.clear(); dag.run()` under `__main__` was how Airflow 2 tried a DAG. There is nothing to clear there."""
        if channel.is_connected():
            raise read_only("clear tasks")
        return 0

    def create_dagrun(self, *args: Any, **kwargs: Any) -> DagRun:
        raise Unsupported("DAG.create_dagrun()", "In a test, call dag.test(). In a DAG, use TriggerDagRunOperator.")

    def run(self, *args: Any, **kwargs: Any) -> None:
        raise Unsupported("DAG.run()", "Call dag.test() for one run in this process, or start a backfill.")
