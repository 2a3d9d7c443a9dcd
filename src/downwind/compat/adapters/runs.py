"""Functions that read or write Airflow's database there, and ask the scheduler here."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any
from urllib.parse import quote

from downwind.core.asks import FindAssetEvents, TriggerRun
from downwind.core.assets import AliasSpec
from downwind.core.errors import Conflict, NotFound
from downwind.sdk import channel, generation, timezone
from downwind.sdk.assets import Asset
from downwind.sdk.dag_run import DagRun
from downwind.sdk.exceptions import DagNotFound, DagRunAlreadyExists


def trigger_dag(
    dag_id: str,
    run_id: str | None = None,
    conf: dict[str, Any] | str | None = None,
    execution_date: datetime | None = None,
    replace_microseconds: bool = True,
    *,
    logical_date: datetime | None = None,
    run_after: datetime | None = None,
    note: str | None = None,
    triggered_by: object = None,
    session: object = None,
) -> DagRun:
    """The run is recorded as triggered by a task, which it is, whatever `triggered_by` says."""
    date = logical_date or execution_date or (timezone.utcnow() if generation.current() == 2 else None)
    if date and timezone.is_naive(date):
        raise ValueError(f"The date of a run needs a time zone, and {date} has none.")
    if date and replace_microseconds:
        date = date.replace(microsecond=0)
    question = TriggerRun(
        dag_id,
        run_id,
        logical_date=timezone.convert_to_utc(date),
        run_after=timezone.convert_to_utc(run_after),
        conf=json.loads(conf) if isinstance(conf, str) else conf or {},
        note=note,
    )
    try:
        return DagRun(channel.ask(question))
    except NotFound as error:
        raise DagNotFound(str(error)) from None
    except Conflict as error:
        raise DagRunAlreadyExists(str(error)) from None


class Client:
    """Airflow's local API client, for the one thing that DAGs do with it."""

    def __init__(self, api_base_url: object = None, auth: object = None, session: object = None) -> None:
        pass

    def trigger_dag(self, dag_id: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        run = trigger_dag(dag_id, *args, **kwargs)
        fields = ("conf", "dag_id", "data_interval_end", "data_interval_start", "logical_date", "run_type", "state")
        return {"dag_run_id": run.run_id, **{field: getattr(run, field) for field in fields}}


def expand_alias_to_assets(alias_name: str, session: object = None) -> list[Asset]:
    """The assets that have had an event through this alias."""
    events = channel.ask(FindAssetEvents(AliasSpec(alias_name)))
    return [Asset.from_spec(spec) for spec in {event.asset_id: event.asset for event in events}.values()]


def build_airflow_dagrun_url(dag_id: str, run_id: str) -> str:
    return f"/dags/{quote(dag_id, safe='')}/runs/{quote(run_id, safe='')}"
