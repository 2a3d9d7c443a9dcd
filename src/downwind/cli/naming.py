"""From what a user typed to the DAGs, run or task that it names."""

from __future__ import annotations

import argparse
from collections.abc import Iterable
from contextlib import suppress

from downwind.actions import lookup
from downwind.cli import flags
from downwind.core.asks import FindRuns
from downwind.core.errors import NotFound
from downwind.core.records import Instance, RunRecord
from downwind.store import dags as stored_dags
from downwind.store import instances, runs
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


def task_instances(tx: Transaction, record: RunRecord, task_id: str, map_index: int | None) -> list[Instance]:
    """Without an index, all of the task's."""
    found = instances.of_run(tx, record.id, task_ids=[task_id])
    if not found:
        known = {instance.task_id for instance in instances.of_run(tx, record.id)}
        raise NotFound(f"The run {record.run_id!r} has no task {task_id!r}.{suggestion(task_id, known)}")
    if chosen := [instance for instance in found if map_index in (None, instance.map_index)]:
        return chosen
    if found[-1].map_index < 0:
        raise NotFound(f"The task {task_id!r} has no mapped instances in this run. Leave out --map-index.")
    raise NotFound(f"The task {task_id!r} is mapped. Give --map-index, from 0 to {found[-1].map_index}.")


def suggestion(text: str, known: Iterable[str]) -> str:
    """A sentence to add to a message, or nothing."""
    from difflib import get_close_matches

    return "".join(f" Did you mean {near!r}?" for near in get_close_matches(text, list(known), n=1))
