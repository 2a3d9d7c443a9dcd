"""Metrics for Prometheus. They are read from the database when it asks, so they cost the scheduler nothing."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from weakref import WeakKeyDictionary

from starlette.responses import PlainTextResponse

from downwind.actions import pools
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.routing import Routes
from downwind.api.v2.health import jobs
from downwind.core.states import TaskState
from downwind.store import figures
from downwind.store.database import Database, Transaction
from downwind.store.listings.dags import DAGS, IMPORT_ERRORS
from downwind.store.listings.paging import Wanted
from downwind.store.listings.resources import POOLS, slots_by_state

routes = Routes("Monitor", prefix="")

_BOUNDS = (0.01, 0.05, 0.25, 1, 5, 30, 120, 600, 3600)
_ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})

Samples = Iterable[tuple[Mapping[str, object], float]]


def _sample(name: str, labels: Mapping[str, object], value: float) -> str:
    pairs = ",".join(f'{key}="{str(text).translate(_ESCAPES)}"' for key, text in labels.items())
    return f"downwind_{name}{f'{{{pairs}}}' if pairs else ''} {value:.15g}\n"


def _family(name: str, kind: str, meaning: str, samples: Samples = ()) -> str:
    head = f"# HELP downwind_{name} {meaning}\n# TYPE downwind_{name} {kind}\n"
    return head + "".join(_sample(name, *sample) for sample in samples)


class _Totals:
    """What has happened since this server was first asked. Prometheus allows for counters that start again."""

    def __init__(self, seen: int) -> None:
        self._seen = seen
        self._endings: Counter[tuple[bool, str, str]] = Counter()
        self._delays: Counter[object] = Counter()
        self._delay_sum = 0.0

    def catch_up(self, tx: Transaction) -> None:
        latest = max(self._seen, figures.last_transition(tx))
        endings, spread = figures.endings(tx, self._seen, latest), figures.delays(tx, self._seen, latest, _BOUNDS)
        self._endings.update({(of_run, dag_id, state): count for of_run, dag_id, state, count in endings})
        self._delays.update(dict(zip((*_BOUNDS, "+Inf"), (*spread.at_most, spread.size), strict=True)))
        self._delay_sum += spread.total
        self._seen = latest

    def families(self) -> Iterator[str]:
        for of_run, name, what in ((True, "runs_ended_total", "Runs"), (False, "tasks_ended_total", "Tries of tasks")):
            counts = (({"dag_id": key[1], "state": key[2]}, n) for key, n in self._endings.items() if key[0] == of_run)
            yield _family(name, "counter", f"{what} that have ended.", counts)
        name = "scheduling_delay_seconds"
        yield _family(name, "histogram", "From when a task was ready until it was handed to a worker.")
        yield from (_sample(f"{name}_bucket", {"le": bound}, count) for bound, count in self._delays.items())
        yield _sample(f"{name}_sum", {}, self._delay_sum) + _sample(f"{name}_count", {}, self._delays["+Inf"])


_totals: WeakKeyDictionary[Database, _Totals] = WeakKeyDictionary()
_counting = threading.Lock()


def _gauges(tx: Transaction) -> Iterator[tuple[str, str, Samples]]:
    scheduler, worker, _ = jobs(tx)
    parts = {"scheduler": scheduler, "worker": worker}
    yield "up", "Whether a part is alive.", [({"part": name}, job.state == "running") for name, job in parts.items()]
    paused = {flag: DAGS.page(tx, Wanted({"paused": flag, "is_stale": False}, limit=0)).total for flag in (False, True)}
    yield "dags", "DAGs that load.", [({"paused": str(flag).lower()}, count) for flag, count in paused.items()]
    yield "import_errors", "Files that fail to load.", [({}, IMPORT_ERRORS.page(tx, Wanted(limit=0)).total)]
    yield "runs", "Runs that have not ended.", [({"state": state}, n) for state, n in figures.open_runs(tx).items()]

    tasks = figures.open_tasks(tx)
    yield "tasks", "Tasks that have not ended.", [({"state": one.state, "queue": one.queue}, one.size) for one in tasks]
    ready = [one for one in tasks if one.state == TaskState.SCHEDULED]
    yield "queue_depth", "Tasks that are ready and wait for room.", [({}, sum(one.size for one in ready))]
    since = min((one.oldest for one in ready if one.oldest), default=tx.now)
    yield "longest_wait_seconds", "How long the oldest of those has waited.", [({}, (tx.now - since).total_seconds())]

    slots, every = slots_by_state(tx), [({"pool": pool.name}, pool) for pool in POOLS.every(tx)]
    yield "pool_slots", "A pool's size. -1 is no limit.", [(label, pool.slots) for label, pool in every]
    yield (
        "pool_slots_occupied",
        "Slots in use.",
        [(label, pools.occupied(pool, slots[pool.name])) for label, pool in every],
    )
    wanted = [(label, slots[pool.name][TaskState.SCHEDULED]) for label, pool in every]
    yield "pool_slots_wanted", "Slots that ready tasks wait for.", wanted


@routes.get("/metrics", Can.READ_STATUS, media_type="text/plain")
def get_metrics(call: Call) -> PlainTextResponse:
    with _counting:
        totals = _totals.setdefault(call.database, _Totals(figures.last_transition(call.tx)))
        totals.catch_up(call.tx)
        families = list(totals.families())
    families += (_family(name, "gauge", meaning, samples) for name, meaning, samples in _gauges(call.tx))
    return PlainTextResponse("".join(families), media_type="text/plain; version=0.0.4")
