"""Whatever user code has a worker report, the scheduler goes on, and can read back all that it stored."""

from datetime import UTC, datetime
from random import Random

import pytest

from downwind.actions import dag_files
from downwind.actions.runs import Trigger, trigger
from downwind.core import wire
from downwind.core.asks import AnyAsk, AwaitNews
from downwind.core.messages import Ended, Hello, Launch, Order, Parsed, Progress, Reply, Request
from downwind.core.outcomes import NotBegun, Outcome, Succeeded
from downwind.core.spec import OutputOf
from downwind.scheduler.turns import Scheduler
from downwind.settings import Settings
from downwind.store import instances, runs
from downwind.store.database import Database
from tests.safety.noise import SEED, any_
from tests.support.table import dag, task


class Bench:
    def __init__(self, database):
        self.database = database
        spec = dag(task("a", retries=1), task("b", "a", expansion=OutputOf("a")), max_active_runs=10**6)
        with database.write() as tx:
            dag_files.record_parse(tx, Parsed("file.py", "source", (spec,)))
        self.scheduler = Scheduler(database, fence=0)
        self.scheduler.turn([Hello("worker")])

    def launch(self):
        with self.database.write() as tx:
            record = trigger(tx, Trigger(dag_id="dag", triggered_by="cli"))
        orders = self.scheduler.turn([])
        return next(one for one in orders if isinstance(one, Launch) and one.run.id == record.id)

    def tell(self, body, launch):
        """The replies, as a worker would read them."""
        replies, rest = self.scheduler.answer_reads([Request(1, body, launch.id)])
        orders = replies + self.scheduler.turn(rest)
        return [order for order in wire.Lines(Order).feed(b"".join(map(wire.line, orders))) if isinstance(order, Reply)]

    def discard(self, launch):
        with self.database.write() as tx:
            assert instances.of_run(tx, launch.run.id)
            runs.remove(tx, launch.run.id)
            tx.post("run", launch.run.id)


@pytest.fixture
def bench(tmp_path, database_url):
    environ = {"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": database_url or ""}
    database = Database(Settings(environ | {"AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False"}))
    yield Bench(database)
    database.close()


def test_any_outcome_is_stored_or_fails_its_task(bench):
    random = Random(SEED)
    for _ in range(80):
        outcome, progress = any_(Outcome, random), any_(Progress, random)
        if not isinstance(outcome, NotBegun):
            launch = bench.launch()
            at = random.choice([datetime.now(UTC), any_(datetime, random)])
            assert bench.tell(progress, launch)
            assert bench.tell(Ended(outcome, at, progress), launch)
            assert launch.id not in bench.scheduler.board.launches
            bench.discard(launch)


def test_any_question_is_answered_or_refused(bench):
    random, launch = Random(SEED), bench.launch()
    for _ in range(200):
        question = any_(AnyAsk, random)
        for name, known in (("dag_id", "dag"), ("run_id", launch.run.run_id), ("task_id", "a"), ("map_index", -1)):
            if hasattr(question, name) and random.random() < 0.7:
                setattr(question, name, known)
        assert bench.tell(question, launch) or isinstance(question, AwaitNews)
    launch = bench.launch()
    bench.tell(Ended(Succeeded(length=0), datetime.now(UTC)), launch)
    with bench.database.read() as tx:
        assert [one.state for one in instances.of_run(tx, launch.run.id)] == ["success", "skipped"]
