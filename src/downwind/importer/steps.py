"""An import from its first look at Airflow to its last write. It may be stopped anywhere, and run again."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import timedelta

from downwind.core.errors import Conflict
from downwind.importer import assets, dags, history, resources
from downwind.importer.move import Move
from downwind.importer.source import Source
from downwind.store.dags import every as known_dags


def check_stopped(source: Source, patience: timedelta, *, all_paused: bool) -> bool:
    """Returns whether Airflow is at work, and refuses then unless everything is to be paused."""
    jobs = "job_type IN ('SchedulerJob', 'BackfillJob', 'LocalTaskJob')"
    queries = [f"SELECT max(latest_heartbeat) AS heartbeat FROM job WHERE state = 'running' AND {jobs}"]
    if "last_heartbeat_at" in source.columns("task_instance"):
        queries.append("SELECT max(last_heartbeat_at) AS heartbeat FROM task_instance WHERE state = 'running'")
    beats = [row["heartbeat"] for query in queries for row in source.rows(query) if row["heartbeat"]]
    if not beats or (age := source.now - max(beats)) > patience:
        return False
    if not all_paused:
        raise Conflict(
            f"Airflow's scheduler, or one of its tasks, was alive {max(age.total_seconds(), 0):.0f} s ago, and the two "
            f"would both run your DAGs. Stop it (if it was killed, wait until {patience.total_seconds():.0f} s have "
            "passed), or add --paused to import every DAG paused. Nothing was imported."
        )
    return True


def size(source: Source) -> int:
    """What the calls of `Move.advance` add up to."""
    return source.count("dag_run") + source.count(f"{assets.word(source)}_event")


def bring_all(move: Move, entries: Sequence[resources.Entry]) -> None:
    resources.bring(move, entries)
    rows = list(move.source.rows("SELECT * FROM dag ORDER BY dag_id"))
    with move.database.read() as tx:
        known_before = {dag.dag_id for dag in known_dags(tx)}
    for row in rows:
        history.bring(move, dags.introduce(move, row))
    assets.bring(move)
    dags.set_flags(move, rows, known_before)
