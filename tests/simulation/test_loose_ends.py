"""What the scheduler still owes after a launch, in cases that random histories leave out."""

from datetime import timedelta

import pytest

from downwind.actions import dag_files, remote
from downwind.actions.runs import Trigger, trigger
from downwind.core import wire
from downwind.core.errands import ArchiveLogs
from downwind.core.executors import CELERY, KUBERNETES, LOCAL
from downwind.core.messages import Ended, Errand, ErrandDone, Hello, Launch, Parsed, Request
from downwind.core.outcomes import Succeeded
from downwind.core.records import Error
from downwind.core.remote import Claim, Letter
from downwind.scheduler.turns import Scheduler
from downwind.store import errands, leases
from tests.support.table import START, dag, task

ARCHIVING = {"logging__remote_logging": True, "logging__remote_base_log_folder": "file:///archive"}


class Scene:
    """One run of a DAG, just after its first tasks were launched."""

    def __init__(self, stage, spec, **settings):
        stage.set(core__dags_are_paused_at_creation=False, core__killed_task_cleanup_time=0, **settings)
        self.now, self.parsed = START, Parsed("file.py", "source", (spec,))
        self.database = stage.open(clock=lambda: self.now, ring=lambda: None)
        with self.database.write() as tx:
            dag_files.record_parse(tx, self.parsed)
            trigger(tx, Trigger(dag_id="dag", triggered_by="cli"))
        self.orders = self.restart()

    def restart(self):
        self.scheduler = Scheduler(self.database, fence=0)
        return self.scheduler.turn([Hello("worker")])

    def tell(self, body, launch_id=None):
        return self.scheduler.turn([Request(1, body, launch_id)])

    def archived_soon(self, *, restart=False):
        self.now += timedelta(seconds=5)
        orders = self.restart() if restart else self.scheduler.turn([])
        batches = [order for order in orders if isinstance(order, Errand)]
        for batch in batches:
            assert isinstance(batch.job, ArchiveLogs)
            self.tell(ErrandDone(batch.id, wire.raw([])))
        return [log for batch in batches for log in batch.job.logs]


@pytest.mark.parametrize(("is_late", "restart"), [(False, False), (True, False), (True, True)])
def test_a_log_is_archived_again_if_its_callback_comes_after_that(stage, is_late, restart):
    scene = Scene(stage, dag(task("a", events=("success",))), **ARCHIVING)
    [launch] = scene.orders
    [reply] = scene.tell(Ended(Succeeded(), scene.now), launch.id)
    callback = wire.decode(reply.value, Errand)
    assert scene.archived_soon() == []
    if is_late:
        scene.tell(ErrandDone(callback.id, error=Error("SyntaxError", "broken"), has_begun=False))
        assert scene.archived_soon() == [str(launch.log)]
        assert scene.tell(scene.parsed)[0].id == callback.id
    scene.tell(ErrandDone(callback.id))
    assert [scene.archived_soon(restart=restart), scene.archived_soon()] == [[str(launch.log)], []]
    with scene.database.read() as tx:
        assert not errands.pending(tx)


def test_a_log_is_not_archived_while_its_worker_still_sends_it(stage):
    scene = Scene(stage, dag(task("a")), core__executor=CELERY, **ARCHIVING)
    [(_, parcel)] = scene.scheduler.leases.take_deliveries()
    launch_id, ended = parcel.ticket.launch_id, Request(1, Ended(Succeeded(), scene.now))
    [answer] = remote.exchange(scene.database, [Letter(launch_id, "token", Claim(parcel.ticket.token, "far"))])
    remote.exchange(scene.database, [Letter(launch_id, "token", requests=[ended])])
    assert scene.archived_soon() == scene.archived_soon() == []
    remote.exchange(scene.database, [Letter(launch_id, "token", is_last=True)])
    assert scene.archived_soon() + scene.archived_soon() == [str(answer.grant.launch.log)]


@pytest.mark.parametrize("wrong", "abc")
def test_a_missing_executor_with_fail_fast_leaves_no_other_launch_behind(stage, wrong):
    tasks = [task(name, executor=KUBERNETES if name == wrong else None) for name in "abc"]
    spec = dag(*tasks, task("d", executor=LOCAL), fail_fast=True)
    scene = Scene(stage, spec, core__executor=f"{CELERY},{LOCAL}")
    assert {order.instance.task_id for order in scene.orders if isinstance(order, Launch)} <= {"d"}
    scene.scheduler.turn([])
    with scene.database.read() as tx:
        assert not leases.every(tx) and not scene.scheduler.board.stragglers.launch_ids
