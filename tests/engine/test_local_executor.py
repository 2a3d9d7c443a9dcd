import contextlib
import selectors
import socket
from datetime import timedelta

from downwind.core import wire
from downwind.core.messages import Expect, Hello, Parsed, Request, Stop
from downwind.core.schedules import Every, Ticks
from downwind.executors.local import LocalExecutor
from tests.support.cluster import Cluster
from tests.support.table import START, dag, task


def test_a_worker_is_sent_nothing_before_its_hello_is_in(tmp_path, monkeypatch):
    """A launch that crossed the `Hello` would be taken for one that never began, and be started a second time."""
    monkeypatch.chdir(tmp_path)
    with (
        selectors.DefaultSelector() as selector,
        contextlib.closing(LocalExecutor(tmp_path / "socket", selector)) as executor,
        socket.socket(socket.AF_UNIX) as worker,
    ):

        def serve():
            for key, ready in selector.select(10):
                key.data(ready)

        worker.connect("socket")
        serve()
        assert not executor.takes_work
        executor.send([Stop("early", "")])
        worker.sendall(wire.line(Hello("worker")))
        serve()
        assert (executor.takes_work, executor.receive()) == (True, [Hello("worker")])
        executor.send([Stop("late", "")])
        assert worker.recv(1000) == wire.line(Stop("late", ""))


def test_a_worker_is_told_of_a_scheduled_run_before_it_is_due(tmp_path):
    spec = dag(task("a"), schedule=Ticks(Every(timedelta(seconds=1))), start_date=START, paused_at_creation=False)
    with Cluster(tmp_path, None).as_worker(Hello("worker"), Request(1, Parsed("d.py", "", (spec,)))) as orders:
        told = next(order for order in orders if isinstance(order, Expect))
    assert (told.path, told.dag_id) == ("d.py", "dag")
