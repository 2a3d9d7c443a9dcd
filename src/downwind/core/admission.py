"""Which ready tasks may start now, by pools and concurrency limits, best first."""

from __future__ import annotations

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import count
from typing import Literal, NamedTuple

from downwind.core import reasons
from downwind.core.reasons import Reason
from downwind.core.records import Instance, PoolRecord
from downwind.core.run import Run
from downwind.core.states import LAUNCHED, SUSPENDED, TaskState

Kind = Literal[
    "open", "callback", "pool", "max_active_tasks", "max_active_tis_per_dag", "max_active_tis_per_dagrun", "parallelism"
]
Limit = tuple[Kind, str]
_EVERYTHING: Limit = ("parallelism", "")


class Claim(NamedTuple):
    limit: Limit
    size: float
    amount: int = 1


class _Ready(NamedTuple):
    rank: tuple[int, datetime, datetime, int, int]
    run: Run
    instance: Instance


class Admission:
    """A task that does not fit is parked at the limit that stopped it, and looked at again only when that eases.

    So a crowd at one limit neither starves other tasks nor costs anything while it waits.
    """

    def __init__(self, parallelism: int) -> None:
        self.parallelism = parallelism or math.inf
        self.pools: Mapping[str, PoolRecord] = {}
        self.closed: dict[str, Reason] = {}
        """DAGs that may start nothing, and why."""
        self._behind_callbacks: dict[Limit, list[str]] = {}
        self._used: Counter[Limit] = Counter()
        self._held: dict[Instance, tuple[Run, list[Claim]]] = {}
        self._waiting: dict[Instance, _Ready] = {}
        self._queue: list[tuple[_Ready, Claim | None]] = []
        self._parked: dict[Limit, dict[Claim, list[_Ready]]] = defaultdict(dict)
        self._arrivals = count()

    def set_pools(self, pools: Iterable[PoolRecord]) -> None:
        self.pools = {pool.name: pool for pool in pools}
        for instance, (run, _) in list(self._held.items()):
            self.observe(run, instance)
        for limit in [limit for limit in self._parked if limit[0] == "pool"]:
            self._unpark_all(limit)

    def set_closed(self, dag_id: str, reason: Reason | None) -> None:
        if reason:
            self.closed[dag_id] = reason
        elif self.closed.pop(dag_id, None):
            self._unpark_all(("open", dag_id))

    def hold(self, run: int, task_ids: Iterable[str], caller: str) -> None:
        """Keep these tasks back until they are released, because the callbacks of `caller` are running."""
        for task_id in task_ids:
            self._behind_callbacks.setdefault(("callback", f"{run} {task_id}"), []).append(caller)

    def release(self, run: int, task_ids: Iterable[str], caller: str) -> None:
        for task_id in task_ids:
            limit: Limit = ("callback", f"{run} {task_id}")
            self._behind_callbacks[limit].remove(caller)
            if not self._behind_callbacks[limit]:
                del self._behind_callbacks[limit]
                self._unpark_all(limit)

    def observe(self, run: Run, instance: Instance) -> None:
        """Bring the books in line with an instance's state."""
        self.forget(instance)
        if instance.state is TaskState.SCHEDULED and not instance.straggler:
            date = run.record.logical_date or run.record.run_after
            # By date alone, a long catch-up would keep every run of today waiting until it was over.
            rank = (-instance.priority, run.record.start_date or date, date, instance.map_index, next(self._arrivals))
            ready = self._waiting[instance] = _Ready(rank, run, instance)
            heapq.heappush(self._queue, (ready, None))
        elif instance.state in LAUNCHED or instance.state in SUSPENDED:
            claims = self._claims(run, instance)
            self._held[instance] = (run, claims)
            for claim in claims:
                self._used[claim.limit] += claim.amount

    def forget(self, instance: Instance) -> None:
        self._waiting.pop(instance, None)
        for claim in self._held.pop(instance, (None, ()))[1]:
            self._used[claim.limit] -= claim.amount
            if not self._used[claim.limit]:
                del self._used[claim.limit]
            for parked_with in list(self._parked.get(claim.limit, ())):
                self._unpark_one(parked_with)

    def admit(self) -> Iterator[tuple[Run, Instance]]:
        """Each that may start. Launch it and `observe` it before asking for the next."""
        while self._queue and self._used[_EVERYTHING] < self.parallelism:
            ready, parked_with = heapq.heappop(self._queue)
            if self._waiting.get(ready.instance) is ready:
                if claim := self._unmet(ready.run, ready.instance):
                    heapq.heappush(self._parked[claim.limit].setdefault(claim, []), ready)
                else:
                    yield ready.run, ready.instance
            if parked_with:
                self._unpark_one(parked_with)

    def obstacle(self, run: Run, instance: Instance) -> Reason | None:
        """What keeps a scheduled instance from starting."""
        claim = self._unmet(run, instance)
        if claim is None:
            return None
        (kind, name), size = claim.limit, int(claim.size)
        if kind == "open":
            return self.closed[name]
        if kind == "callback":
            return reasons.callback(self._behind_callbacks[claim.limit][0])
        if kind == "pool" and name not in self.pools:
            return reasons.missing_pool(name)
        if kind == "pool" and size < claim.amount:
            return reasons.small_pool(name, size, claim.amount)
        holders = self._holders(claim.limit)
        if kind == "pool":
            title, limit, remedy = "Pool Slots Available", f"Its pool {name!r}", "Give the pool more slots."
        else:
            title, limit, remedy = "Task Concurrency", kind, f"Wait for one to end, or raise {kind}."
        return reasons.full(title, limit, size, holders, remedy, by_sensors=all(holders.values()))

    def _holders(self, limit: Limit) -> dict[str, bool]:
        """The name of each instance that takes up some of a limit, and whether it is a sensor that holds a process."""
        holders = {}
        for held, (run, claims) in self._held.items():
            if any(claim.limit == limit for claim in claims):
                task = run.graph.tasks.get(held.task_id)
                is_poking = task is not None and task.is_sensor and held.state in LAUNCHED
                holders[f"{run.record.dag_id}.{reasons.name_of(held)}"] = is_poking
        return holders

    def _claims(self, run: Run, instance: Instance) -> list[Claim]:
        """What an instance takes up. A deferred one has no process, and only some limits count it."""
        spec, task, record = run.graph.spec, run.graph.tasks.get(instance.task_id), run.record
        has_process, pool = instance.state not in SUSPENDED, self.pools.get(instance.pool)
        claims = []
        if has_process or (pool and pool.include_deferred and instance.state is TaskState.DEFERRED):
            slots = 0 if pool is None else math.inf if pool.slots < 0 else pool.slots
            claims.append(Claim(("pool", instance.pool), slots, instance.pool_slots))
        if task and task.max_active_tis_per_dag is not None:
            claims.append(
                Claim(("max_active_tis_per_dag", f"{spec.dag_id} {task.task_id}"), task.max_active_tis_per_dag)
            )
        if task and task.max_active_tis_per_dagrun is not None:
            name = f"{record.id} {task.task_id}"
            claims.append(Claim(("max_active_tis_per_dagrun", name), task.max_active_tis_per_dagrun))
        if has_process:
            # Airflow 2 counts a DAG's tasks across its runs, and Airflow 3 in each run.
            scope = f"dag {spec.dag_id}" if spec.generation == 2 else f"run {record.id}"
            claims += [Claim(("max_active_tasks", scope), spec.max_active_tasks), Claim(_EVERYTHING, self.parallelism)]
        return claims

    def _unmet(self, run: Run, instance: Instance) -> Claim | None:
        if run.record.dag_id in self.closed:
            return Claim(("open", run.record.dag_id), 0)
        limit: Limit = ("callback", f"{run.record.id} {instance.task_id}")
        if limit in self._behind_callbacks:
            return Claim(limit, 0)
        return next((claim for claim in self._claims(run, instance) if not self._fits(claim)), None)

    def _fits(self, claim: Claim) -> bool:
        return self._used[claim.limit] + claim.amount <= claim.size

    def _unpark_one(self, claim: Claim) -> None:
        """Return the best task parked with this claim to the queue. When its turn has come, it fetches the next."""
        crowds = self._parked.get(claim.limit, {})
        if claim in crowds and self._fits(claim):
            heapq.heappush(self._queue, (heapq.heappop(crowds[claim]), claim))
            if not crowds[claim]:
                del crowds[claim]
            if not crowds:
                del self._parked[claim.limit]

    def _unpark_all(self, limit: Limit) -> None:
        for crowd in self._parked.pop(limit, {}).values():
            for ready in crowd:
                heapq.heappush(self._queue, (ready, None))
