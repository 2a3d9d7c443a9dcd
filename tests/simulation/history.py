"""One history: a storm of work, faults and meddling, then calm until all has ended, then the audit."""

from downwind.actions import pools
from downwind.core.asks import FindRuns
from downwind.core.records import PoolRecord
from downwind.store import history, runs
from tests.simulation.calm import Calm
from tests.simulation.storm import Storm
from tests.simulation.world import World, stamped
from tests.support import invariants


class Violation(AssertionError):
    def __init__(self, summary, story):
        super().__init__("\n".join([*story, "", summary]))
        self.summary = summary


def play(seed, stage):
    """Returns the story. Raises `Violation`, with the seed and the story, if any promise is broken."""
    world = World(seed, stage)
    try:
        _play(world)
    except Exception as error:
        summary = f"python -m tests.simulation {seed}: {type(error).__name__}: {error}"
        raise Violation(summary, [*world.story, *_transitions(world.database)]) from error
    return world.story


def _play(world):
    with world.database.write() as tx:
        pools.create(tx, PoolRecord("small", 2))
    world.revive()
    while world.worker.held:
        world.exchange()
    Storm(world).blow()
    invariants.check(world.database, limits=False)
    Calm(world).settle()
    invariants.check(world.database, quiet=True)
    world.ledger.audit()


def _transitions(database):
    with database.read() as tx:
        for run in runs.find(tx, FindRuns()):
            yield f"Run {run.id} is {run.dag_id} {run.run_id}:"
            for move in history.of_run(tx, run.id).values():
                name = f"{move.task_id}[{move.map_index}] try {move.try_number}" if move.task_id else "run"
                yield stamped(move.at, f"{name}: {move.old} > {move.new}, as {move.cause}")
