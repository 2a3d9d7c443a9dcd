"""Checks of what a scheduler holds in memory, between two turns."""

from collections import Counter

from msgspec.structs import asdict

from downwind.actions import boards
from downwind.core.states import FINISHED, LAUNCHED
from downwind.store import backfills, dags, leases
from tests.support.invariants import claims


def check_limits(world, board, runs_before, launches_before):
    """Lowering a limit stops nothing, so only the limits of what has just begun are looked at."""
    begun = board.launches.keys() - launches_before
    used, sizes = Counter(), {}
    for run in board.runs.values() if begun else ():
        for instance in run:
            for limit, size, amount in claims(
                run.record, run.graph, instance, board.admission.pools, world.settings.parallelism
            ):
                used[limit] += amount
                if instance.launch_id in begun:
                    sizes[limit] = size
            if instance.launch_id in begun:
                assert run.record.dag_id not in board.admission.closed, f"{instance.task_id} began in a closed DAG"
    for limit, size in sizes.items():
        assert used[limit] <= size, f"{limit} is {size}, and {used[limit]} run"
    for number in board.runs.keys() - runs_before:
        record, limited = board.runs[number].record, board.runs[number].graph.spec
        if record.backfill_id:
            with world.database.read() as tx:
                limited = backfills.get(tx, record.backfill_id)
        running = [run.record.id for run in board.running(record.dag_id, record.backfill_id)]
        # One that makes way for an earlier run leaves as many running as there were.
        assert len(running) <= limited.max_active_runs or runs_before - board.runs.keys(), (
            f"max_active_runs is {limited.max_active_runs}, and {running} run"
        )


def check_against_store(world, scheduler):
    """A scheduler that began now would hold the same, and would find nothing that this one has left undone."""
    board, cache = scheduler.board, scheduler._cache
    with world.database.read() as tx:
        rebuilt, stored_dags, stored_leases = boards.load(tx), dags.every(tx), leases.every(tx)
    assert {lease.launch_id for lease in stored_leases} == scheduler.leases._held.keys(), "the leases differ"
    _assert_same(_contents(board, cache.planner.dags.values()), _contents(rebuilt, stored_dags))
    rebuilt.settle(world.now)
    assert not rebuilt.journal.transitions, f"a new scheduler would go on to {rebuilt.journal.transitions}"
    if scheduler.has_worker and scheduler._intake.worker_id and not scheduler._intake.rest_until:
        for run in board.runs.values():
            for instance in run:
                if instance.state not in FINISHED | LAUNCHED and run.record.dag_id not in board.admission.closed:
                    assert board.reason(run, instance), f"{run.key(instance)} is {instance.state} for no reason"


def _contents(board, dag_records):
    return {
        **{f"the DAG {dag.dag_id}": asdict(dag) | {"parsed_at": None} for dag in dag_records},
        **{f"the run {number}": asdict(run.record) for number, run in board.runs.items()},
        **{str(run.key(instance)): asdict(instance) for run in board.runs.values() for instance in run},
        "the board": {
            "launches": set(board.launches),
            "waits": set(board.waits),
            "pools": board.admission.pools,
            "closed": {dag.dag_id: board.admission.closed.get(dag.dag_id) for dag in dag_records},
            "used": +board.admission._used,
        },
    }


def _assert_same(live, stored):
    assert live.keys() == stored.keys(), f"only one of memory and the database has {live.keys() ^ stored.keys()}"
    for name, fields in live.items():
        for field, value in fields.items():
            other = stored[name][field]
            assert value == other, f"{name} has {field} {value!r} in memory, and {other!r} in the database"
