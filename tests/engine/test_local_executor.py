import contextlib
import selectors
import socket

from downwind.core import wire
from downwind.core.messages import Hello, Stop
from downwind.executors.local import LocalExecutor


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
        assert not executor.is_connected
        executor.send([Stop("early", "")])
        worker.sendall(wire.line(Hello("worker")))
        serve()
        assert (executor.is_connected, executor.receive()) == (True, [Hello("worker")])
        executor.send([Stop("late", "")])
        assert worker.recv(1000) == wire.line(Stop("late", ""))
