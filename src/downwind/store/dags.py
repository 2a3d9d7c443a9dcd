"""DAGs and their versions."""

from __future__ import annotations

from collections import Counter
from datetime import datetime
from hashlib import sha256
from typing import Any

from msgspec import Struct
from sqlalchemy import bindparam, delete, exists, insert, select, update

from downwind.core import wire
from downwind.core.addresses import at_commit
from downwind.core.graph import Graph
from downwind.core.schedules import Interval, Partition, Plan
from downwind.core.spec import DagSpec
from downwind.store import tables
from downwind.store.database import Transaction, new_id
from downwind.store.tables import dag_versions, dags, sources

_CACHED_GRAPHS, _CACHED_VERSIONS, _TIDY_EVERY = 4096, 4, 16
_GET = select(dags).where(dags.c.dag_id == bindparam("dag_id"))
_ALL = select(dags).order_by(dags.c.dag_id)
_OF_FILE = _ALL.where(dags.c.path == bindparam("path"))
_ADD, _ADD_VERSION = insert(dags), insert(dag_versions)
_UPDATE = update(dags).where(dags.c.dag_id == bindparam("id"))
_SPEC = select(dag_versions.c.spec).where(dag_versions.c.id == bindparam("id"))
_VERSION = select(*dag_versions.c["number", "spec_hash", "source_hash", "file"]).where(
    dag_versions.c.id == bindparam("id")
)


class DagRecord(Struct, kw_only=True):
    dag_id: str
    path: str
    version_id: int = 0
    is_paused: bool
    is_stale: bool = False
    is_owned: bool = True
    parsed_at: datetime
    last_interval: Interval | None = None
    last_meaning: str | None = None
    """Whether its scheduled runs so far were for ticks or for intervals."""
    next_run_after: datetime | None = None
    next_start: datetime | None = None
    next_end: datetime | None = None
    next_run_id: str | None = None
    last_partition: Partition | None = None
    next_partition: Partition | None = None
    schedule_error: str | None = None
    bundle_version: str | None = None
    """In a git bundle, the commit that it was last parsed from."""

    @property
    def file(self) -> str:
        """The address of its latest code."""
        return at_commit(self.path, self.bundle_version)

    @property
    def next_plan(self) -> Plan | None:
        if self.next_run_after and self.next_start and self.next_end:
            return Plan(
                self.next_run_after, Interval(self.next_start, self.next_end), self.next_run_id, self.next_partition
            )
        return None


def digest(text: str | bytes) -> str:
    return sha256(text.encode() if isinstance(text, str) else text).hexdigest()[:32]


def get(tx: Transaction, dag_id: str) -> DagRecord | None:
    row = tx.execute(_GET, {"dag_id": dag_id}).first()
    return None if row is None else DagRecord(**row._mapping)


def every(tx: Transaction) -> list[DagRecord]:
    return [DagRecord(**row._mapping) for row in tx.execute(_ALL)]


def of_file(tx: Transaction, path: str) -> list[DagRecord]:
    return [DagRecord(**row._mapping) for row in tx.execute(_OF_FILE, {"path": path})]


def add(tx: Transaction, dag: DagRecord) -> None:
    tx.execute(_ADD, {name: getattr(dag, name) for name in dag.__struct_fields__})


def change(tx: Transaction, dag: DagRecord, **values: Any) -> bool:
    """Set these fields, in the record and in its row. Returns whether any was different."""
    different = {name: value for name, value in values.items() if getattr(dag, name) != value}
    for name, value in different.items():
        setattr(dag, name, value)
    if different:
        tx.execute(_UPDATE, {"id": dag.dag_id, **different})
    return bool(different)


def set_next_plan(tx: Transaction, dag: DagRecord, plan: Plan | None, **more: Any) -> None:
    start, end = (plan.interval.start, plan.interval.end) if plan else (None, None)
    due, run_id = (plan.run_after, plan.run_id) if plan else (None, None)
    change(
        tx,
        dag,
        next_run_after=due,
        next_start=start,
        next_end=end,
        next_run_id=run_id,
        next_partition=plan.partition if plan else None,
        **more,
    )


def graph(tx: Transaction, version_id: int) -> Graph:
    if (found := tx.database.graphs.get(version_id)) is not None:
        return found
    return _remember(tx.database.graphs, version_id, tx.execute(_SPEC, {"id": version_id}).scalar_one())


def _remember(cache: dict[int, Graph], version_id: int, spec: str | bytes) -> Graph:
    found = Graph(wire.decode(spec, DagSpec), version_id)
    if len(cache) >= _CACHED_GRAPHS:
        cache.clear()
    cache[version_id] = found
    if len(cache) % _TIDY_EVERY == 0:
        _drop_old_versions(cache)
    return found


def _drop_old_versions(cache: dict[int, Graph]) -> None:
    """Keep the few of each DAG that were loaded last, or every edit would cost memory for good."""
    kept: Counter[str] = Counter()
    for version_id, found in reversed(list(cache.items())):
        kept[found.spec.dag_id] += 1
        if kept[found.spec.dag_id] > _CACHED_VERSIONS:
            cache.pop(version_id, None)


def keep_source(tx: Transaction, text: str) -> str:
    key = digest(text)
    tx.upsert(sources, [{"hash": key, "text": text}], keep=True)
    return key


def record_version(tx: Transaction, dag: DagRecord, spec: DagSpec, source_hash: str, file: str | None = None) -> int:
    """The id of the version with this spec. An edit that leaves the spec alone only updates the source shown."""
    encoded = wire.encode(spec)
    spec_hash, number = digest(encoded), 1
    if dag.version_id and (latest := tx.execute(_VERSION, {"id": dag.version_id}).first()):
        this = dag_versions.c.id == dag.version_id
        if latest.spec_hash == spec_hash:
            if (latest.source_hash, latest.file) != (source_hash, file):
                tx.execute(update(dag_versions).where(this).values(source_hash=source_hash, file=file))
            return dag.version_id
        # A version that never ran gives way, so that a moving `start_date` does not add one on every parse.
        number = latest.number + 1
        if not tx.execute(select(exists().where(tables.runs.c.version_id == dag.version_id))).scalar():
            tx.execute(delete(dag_versions).where(this))
            tx.database.graphs.pop(dag.version_id, None)
            number = latest.number
    version = {"dag_id": dag.dag_id, "number": number, "spec": encoded.decode(), "spec_hash": spec_hash}
    made = tx.execute(_ADD_VERSION, version | {"source_hash": source_hash, "file": file, "created_at": tx.now})
    return _remember(tx.database.graphs, new_id(made), encoded).version_id  # The scheduler wants it next.


def forget_source(tx: Transaction, source_hash: str) -> None:
    """Delete a source text, if no version shows it any more."""
    shown = exists().where(dag_versions.c.source_hash == source_hash)
    tx.execute(delete(sources).where(sources.c.hash == source_hash, ~shown))
