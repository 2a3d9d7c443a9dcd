"""From what a user typed to the DAGs or the run that it names."""

from __future__ import annotations

import argparse
from contextlib import suppress

from downwind.actions import lookup
from downwind.cli import flags
from downwind.core.asks import FindRuns
from downwind.core.errors import NotFound
from downwind.core.reasons import suggestion
from downwind.core.records import RunRecord
from downwind.store import dags as stored_dags
from downwind.store import runs
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction

LATEST = "latest"
_RECENT = 200


def dags(tx: Transaction, text: str, is_regex: bool) -> list[DagRecord]:
    if not is_regex:
        return [lookup.dag(tx, text)]
    pattern = flags.pattern(text)
    if found := [dag for dag in stored_dags.every(tx) if dag.is_owned and pattern.search(dag.dag_id)]:
        return found
    raise NotFound(f"No DAG's id matches {text!r}. See `downwind dags list`.")


def find_run(tx: Transaction, dag_id: str, text: str) -> RunRecord | None:
    """By its id, by its logical date, or as `latest`."""
    if found := runs.named(tx, dag_id, text):
        return found
    if text == LATEST:
        return next(iter(runs.find(tx, FindRuns(dag_ids=(dag_id,), newest_first=True, limit=1))), None)
    with suppress(argparse.ArgumentTypeError):
        return runs.dated(tx, dag_id, flags.moment(text))
    return None


def run(tx: Transaction, dag_id: str, text: str) -> RunRecord:
    lookup.dag(tx, dag_id)
    if found := find_run(tx, dag_id, text):
        return found
    recent = [run.run_id for run in runs.find(tx, FindRuns(dag_ids=(dag_id,), newest_first=True, limit=_RECENT))]
    if not recent:
        raise NotFound(f"The DAG {dag_id!r} has no run yet. See `downwind why {dag_id}`.")
    hint = suggestion(text, recent) or f" Its latest is {recent[0]!r}."
    raise NotFound(f"The DAG {dag_id!r} has no run with the id or logical date {text!r}.{hint}")
