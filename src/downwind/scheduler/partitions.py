"""Turning keyed asset events into the runs of partitions.

An event is first owed to a DAG. One commit replaces that debt with one to each of its partitions, and makes the runs
of those that are then complete. So a crash, or a worker's answer that comes twice, neither loses nor repeats an event.
"""

from __future__ import annotations

import logging
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from secrets import token_hex

from downwind.actions.runs import create_planned
from downwind.core import planning, wire
from downwind.core.assets import AssetEvent, link_name, links
from downwind.core.errands import MapKeys
from downwind.core.graph import Graph
from downwind.core.journal import Journal
from downwind.core.messages import Errand, ErrandDone
from downwind.core.partitions import routing
from downwind.core.partitions.keys import ByAssets, Route
from downwind.core.partitions.recipes import made
from downwind.core.spec import DagSpec
from downwind.store import audit, dags, errands, partitions, runs
from downwind.store.dags import DagRecord
from downwind.store.database import Transaction

log = logging.getLogger(__name__)

_EVENTS_AT_ONCE = 1000
_KEYS_AT_ONCE = 500
_ASK_AGAIN_AFTER = timedelta(seconds=10)


def follow(tx: Transaction, dag: DagRecord, graph: Graph, partitioning: ByAssets) -> datetime | None:
    """Map the events that the DAG is owed, in their order. Returns when to look again, if some are left."""
    events = partitions.unmapped(tx, dag.dag_id, _EVENTS_AT_ONCE)
    here = list(takewhile(lambda event: not partitioning.recipe_for(event.asset).needs_worker, events))
    if here:
        limit = tx.settings.max_downstream_keys
        _settle(tx, graph, [routing.route(made(partitioning.recipe_for(one.asset)), one, limit) for one in here])
    if rest := events[len(here) :]:
        _ask(tx, dag, graph.spec, rest)
        return tx.now + _ASK_AGAIN_AFTER
    return tx.now if len(events) == _EVENTS_AT_ONCE else None


def answered(tx: Transaction, dag_id: str, job: MapKeys, done: ErrandDone) -> None:
    """If the worker failed, the events stay owed, and it is asked again."""
    if not done.error and (dag := dags.get(tx, dag_id)):
        graph = dags.graph(tx, dag.version_id)
        if job.mappers == _mappers(graph.spec):
            _settle(tx, graph, wire.decode(done.result, list[Route]))
        tx.post("review", dag_id)


def _mappers(spec: DagSpec) -> str:
    """Changes when the DAG's assets or their mappers do."""
    if not (isinstance(spec.partitioning, ByAssets) and spec.asset_condition):
        return ""
    recipe_for = spec.partitioning.recipe_for
    each = {wire.encode((link_name(link), recipe_for(link))) for link in links(spec.asset_condition)}
    return dags.digest(b"".join(sorted(each)))


def _ask(tx: Transaction, dag: DagRecord, spec: DagSpec, events: Sequence[AssetEvent]) -> None:
    if not any(isinstance(one.job, MapKeys) and one.dag_id == dag.dag_id for one in errands.pending(tx)):
        job = MapKeys(tuple(events), _mappers(spec))
        errands.add(tx, [Errand(token_hex(16), dag.file, dag.dag_id, job)])
        tx.post("errands")


def _settle(tx: Transaction, graph: Graph, routes: Sequence[Route]) -> None:
    dag_id, mappers = graph.spec.dag_id, _mappers(graph.spec)
    if dropped := partitions.forget_stale(tx, dag_id, mappers):
        _report(tx, dag_id, "partition mappers changed", f"{dropped} arrivals under its old mappers were dropped.")
    touched: dict[str, None] = {}
    for route in routes:
        if partitions.spread(tx, dag_id, route, mappers):
            touched |= dict.fromkeys(target.key for target in route.targets)
            if route.fault:
                _report(tx, dag_id, *route.fault)
    keys = list(touched)
    for first in range(0, len(keys), _KEYS_AT_ONCE):
        for key, found in partitions.waiting(tx, dag_id, keys[first : first + _KEYS_AT_ONCE]).items():
            _queue_if_complete(tx, graph, key, [routing.Arrival(*each) for each in found])


def _queue_if_complete(tx: Transaction, graph: Graph, key: str, arrivals: Sequence[routing.Arrival]) -> None:
    condition = graph.spec.asset_condition
    if condition and not routing.lacking(condition, arrivals):
        record = planning.asset_run(graph.spec, [], token_hex(4), tx.now)
        record.partition_key, record.partition_date = key, routing.date_of(arrivals)
        runs.save(tx, create_planned(tx, graph, record, Journal()).journal)
        partitions.consume(tx, record)


def _report(tx: Transaction, dag_id: str, event: str, text: str) -> None:
    log.warning("%s: %s", dag_id, text)
    audit.add(tx, audit.Entry(at=tx.now, event=event, dag_id=dag_id, extra=text.replace("\0", "\\0")))
