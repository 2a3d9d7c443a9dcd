"""What is kept to explain a run: why each state came about, and what each task was given."""

from __future__ import annotations

from typing import Any

from sqlalchemy import select

from downwind.core.journal import Key, Transition
from downwind.core.records import Watch
from downwind.store.database import Transaction
from downwind.store.instances import by_key, key_values
from downwind.store.tables import runs, task_instances, transitions

_ALL = select(transitions.c.id, *(transitions.c[name] for name in Transition._fields))


def of_run(tx: Transaction, run: int, *, after: int = 0) -> dict[int, Transition]:
    """Oldest first, by an id that `after` takes."""
    query = _ALL.where(transitions.c.run == run, transitions.c.id > after).order_by(transitions.c.id)
    return {row[0]: Transition(*row[1:]) for row in tx.execute(query)}


def latest_cause(tx: Transaction, run: int, task_id: str | None = None, map_index: int = -1) -> str | None:
    """Without a task, the run's own."""
    of = (transitions.c.run == run, transitions.c.task_id == task_id, transitions.c.map_index == map_index)
    return tx.execute(select(transitions.c.cause).where(*of).order_by(transitions.c.id.desc()).limit(1)).scalar()


def has_news(tx: Transaction, watch: Watch) -> bool:
    of_dag = select(runs.c.id).where(runs.c.dag_id == watch.dag_id).limit(1)
    of_tasks = of_dag.join(task_instances).where(
        task_instances.c.task_id.in_(watch.task_ids), task_instances.c.end_date >= watch.since
    )
    queries = (of_dag.where(runs.c.end_date >= watch.since), of_tasks)
    return any(tx.execute(query).first() for query in queries)


def rendered_fields(tx: Transaction, key: Key) -> dict[str, Any]:
    query = select(task_instances.c.rendered_fields).where(*by_key(task_instances))
    return tx.execute(query, key_values(key)).scalar() or {}
