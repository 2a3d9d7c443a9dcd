"""Finding runs by their partition, and taking their partitions away."""

from __future__ import annotations

from datetime import datetime
from typing import NamedTuple

from downwind.actions import lookup, reruns
from downwind.core.errors import Invalid
from downwind.core.journal import Journal
from downwind.core.partitions.keys import bound
from downwind.core.records import RunRecord
from downwind.store import partitions, runs
from downwind.store.database import Transaction


class Choice(NamedTuple):
    """Some of a DAG's runs, in exactly one of three ways."""

    run_id: str | None = None
    key: str | None = None
    start: datetime | None = None
    end: datetime | None = None

    def check(self) -> None:
        if [self.run_id, self.key, self.start or self.end].count(None) != 2:
            raise Invalid("Choose runs in exactly one way: by id, by partition key, or by a range of partition dates.")
        if self.start and self.end and self.start > self.end:
            raise Invalid("The range of partition dates must not start after it ends.")


def chosen(tx: Transaction, dag_id: str, choice: Choice) -> list[RunRecord]:
    choice.check()
    partitioning = lookup.graph(tx, dag_id).spec.partitioning
    if choice.run_id is not None:
        return list(filter(None, [runs.named(tx, dag_id, choice.run_id)]))
    start, end = (moment and bound(partitioning, moment) for moment in (choice.start, choice.end))
    return partitions.find_runs(tx, dag_id, key=choice.key, start=start, end=end)


def clear(
    tx: Transaction, dag_id: str, choice: Choice, cause: str, *, tasks_too: bool, dry_run: bool
) -> tuple[int, int]:
    """Take their key and date from runs. Returns how many had one, and how many task instances were cleared."""
    changed = cleared = 0
    for record in chosen(tx, dag_id, choice):
        if record.partition_key is not None:
            changed += 1
            if not dry_run:
                record.partition_key = record.partition_date = None
                runs.save(tx, Journal(runs={record.id: record}))
                tx.post("run", record.id)
        if tasks_too:
            found = reruns.clear(tx, reruns.Selection(dag_id=dag_id, run_id=record.run_id), cause, dry_run=dry_run)
            cleared += sum(len(one.instances) for one in found)
    return changed, cleared
