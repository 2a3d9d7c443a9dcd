"""The checks that other tests rely on do notice damage."""

import pytest
from sqlalchemy import delete, insert, update

from downwind.actions import dag_files
from downwind.actions.runs import Trigger, trigger
from downwind.core.messages import Ended, Hello, Launch, Parsed, Request
from downwind.core.outcomes import Succeeded
from downwind.core.records import Stored
from downwind.scheduler.turns import Scheduler
from downwind.settings import Settings
from downwind.store import tables
from downwind.store.database import Database
from tests.support import invariants
from tests.support.table import START, dag, task

_second = update(tables.task_instances).where(tables.task_instances.c.task_id == "second")


@pytest.fixture
def database(tmp_path):
    """With a run whose first task has succeeded and whose second is running."""
    database = Database(Settings({"DOWNWIND_HOME": str(tmp_path)}))
    spec = dag(task("first"), task("second", "first"), paused_at_creation=False)
    with database.write() as tx:
        dag_files.record_parse(tx, Parsed("file.py", "source", (spec,)))
        trigger(tx, Trigger(dag_id="dag", triggered_by="cli", logical_date=START))
    scheduler = Scheduler(database, fence=0)
    (first,) = (order for order in scheduler.turn([Hello("worker")]) if isinstance(order, Launch))
    scheduler.turn([Request(1, Ended(Succeeded(xcoms={"key": Stored("1")}), START), first.id)])
    yield database
    database.close()


def test_work_under_way_is_sound_but_not_quiet(database):
    invariants.check(database)
    with pytest.raises(AssertionError, match="is still running"):
        invariants.check(database, quiet=True)


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        (_second.values(state="scheduled"), "its last move was to running"),
        (_second.values(details="{}"), "running with no launch_id"),
        (delete(tables.transitions).where(tables.transitions.c.new == "running"), "while it was scheduled"),
        (update(tables.runs).values(state="success", end_date=START), "in a run that is success"),
        (update(tables.runs).values(run_type="scheduled"), "its schedule has only come to"),
        (update(tables.pools).values(slots=0), "the pool default_pool is 0, and 1 run"),
        (update(tables.xcoms).values(file="gone.json"), "has lost the file"),
        (insert(tables.changes).values(kind="dag", subject="dag"), "no scheduler will look for"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_noticed(database, damage, complaint):
    with database.write() as tx:
        tx.execute(damage)
    with pytest.raises(AssertionError, match=complaint):
        invariants.check(database)
