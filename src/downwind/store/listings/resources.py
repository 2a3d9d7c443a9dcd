"""Pools, Variables and Connections."""

from __future__ import annotations

from collections import Counter, defaultdict

from sqlalchemy import func, select

from downwind.core.records import PoolRecord
from downwind.core.states import FINISHED, RunState, TaskState
from downwind.store.database import Transaction
from downwind.store.listings import filters as f
from downwind.store.listings.paging import Listing
from downwind.store.tables import connections, pools, runs, task_instances, variables

ON_TRIAL = "~trial-"
"""How the id begins of a Connection that is kept only while it is tested. No real one's can."""

POOLS = Listing(
    table=pools,
    query=select(pools),
    read=lambda row: PoolRecord(**row),
    identity=[pools.c.name],
    filters=f.searched("pool_name", pools.c.name),
    orders=dict.fromkeys(("id", "name", "pool"), pools.c.name),
)

# The rows of these two are still encrypted.
VARIABLES = Listing(
    table=variables,
    query=select(variables),
    read=dict,
    identity=[variables.c.key],
    filters=f.searched("variable_key", variables.c.key),
    orders={
        **dict.fromkeys(("id", "key", "is_encrypted", "team_name"), variables.c.key),
        "description": variables.c.description,
    },
)

_kept = select(connections).where(~connections.c.conn_id.startswith(ON_TRIAL)).subquery()

CONNECTIONS = Listing(
    table=_kept,
    query=select(_kept),
    read=dict,
    identity=[_kept.c.conn_id],
    filters=f.searched("connection_id", _kept.c.conn_id),
    orders={
        **dict.fromkeys(("id", "conn_id", "connection_id", "team_name"), _kept.c.conn_id),
        **{name: _kept.c[name] for name in ("conn_type", "description", "host", "port")},
    },
)

OPEN_RUNS = select(runs.c.id).where(runs.c.state.in_([RunState.QUEUED.value, RunState.RUNNING.value]))
_ti = task_instances.c
_SLOTS = (
    select(_ti.pool, _ti.state, func.sum(_ti.pool_slots))
    .where(_ti.run.in_(OPEN_RUNS), _ti.state.not_in([state.value for state in FINISHED]))
    .group_by(_ti.pool, _ti.state)
)


def slots_by_state(tx: Transaction) -> defaultdict[str, Counter[TaskState]]:
    """For each pool, the slots that unfinished tasks hold or want."""
    slots: defaultdict[str, Counter[TaskState]] = defaultdict(Counter)
    for pool, state, count in tx.execute(_SLOTS):
        slots[pool][TaskState(state)] = count
    return slots
