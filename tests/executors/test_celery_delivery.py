"""From the carrier, through a real broker, to the slots of real Celery workers."""

import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from downwind.cli.main import main
from downwind.core.records import Instance
from downwind.core.remote import Ticket
from downwind.executors.carriers import Parcel
from downwind.executors.celery import CeleryCarrier
from downwind.executors.celery.broker import TASK, Broker
from downwind.executors.celery.config import configuration
from downwind.settings import Settings
from tests.support.brokers import PASSWORD
from tests.support.engine import clean_environment
from tests.support.waiting import until

on_both = pytest.mark.parametrize("kind", ["redis", "rabbitmq"])


class Line:
    """A carrier, and the workers at the far end."""

    def __init__(self, home, broker):
        self.home, self.broker, self.workers, self.told = home, broker, [], {}
        self.carrier = CeleryCarrier(Settings(), lambda news: self.told.update({news.launch_id: news}), [])

    def start_worker(self, *words):
        output = self.home / f"worker{len(self.workers)}.log"
        command = [sys.executable, "-P", Path(__file__).with_name("stand_in.py"), "celery", "worker", *words]
        with output.open("w") as file:
            worker = subprocess.Popen(command, stdout=file, stderr=file)
        self.workers.append(worker)
        worker.output = output.read_text
        until(lambda: "listens on" in worker.output() or worker.poll() is not None, worker.output)
        assert worker.poll() is None, worker.output()
        return worker

    def send(self, *launch_ids, queue="default"):
        for launch_id in launch_ids:
            ticket = Ticket(launch_id, f"token-of-{launch_id}")
            self.carrier.send(Parcel(ticket, None, Instance(task_id="any", queue=queue), None, "any.py"))

    def tickets(self):
        path = self.home / "tickets"
        return list(map(json.loads, path.read_text().split("\n")[:-1])) if path.exists() else []

    def arrival(self, launch_id):
        return until(
            lambda: next((one for one in self.tickets() if one["launch_id"] == launch_id), None),
            lambda: f"{launch_id}: {self.told} {[worker.output() for worker in self.workers]}",
        )

    def reason(self, launch_id, words):
        until(lambda: words in getattr(self.told.get(launch_id), "reason", ""), lambda: f"{words}: {self.told}")
        return self.told[launch_id]

    def finish(self, launch_id):
        (self.home / launch_id).touch()


@pytest.fixture
def kind():
    return "redis"


@pytest.fixture
def line(request, kind, tmp_path, monkeypatch):
    broker = request.getfixturevalue(kind)
    settings = {
        "DOWNWIND_HOME": str(tmp_path),
        "SCRATCH": str(tmp_path),
        "AIRFLOW__CELERY__BROKER_URL": broker.url,
        "DOWNWIND_CELERY_PREFIX": uuid.uuid4().hex,
    }
    for name in os.environ.keys() - clean_environment().keys():
        monkeypatch.delenv(name)
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    line = Line(tmp_path, broker)
    yield line
    line.carrier.close()
    for launch_id in (ticket["launch_id"] for ticket in line.tickets()):
        line.finish(launch_id)
    for worker in line.workers:
        worker.kill()
        worker.wait()
        assert PASSWORD not in worker.output() and "token-of" not in worker.output()


@on_both
def test_a_full_worker_holds_nothing_back_from_another(line):
    first = line.start_worker("-c", "2", "-q", "default,other", "-H", "first")
    line.send("long1")
    line.arrival("long1")
    line.send("long1", "long2")
    line.arrival("long2")
    short = [f"short{number}" for number in range(40)]
    line.send(*short[:20])
    line.send(*short[20:], queue="other")

    second = line.start_worker("-c", "1", "-q", "default,other", "-H", "second")
    assert {line.arrival(name)["worker"] for name in short} == {second.pid}

    line.send("long3")
    assert line.arrival("long3")["worker"] == second.pid
    line.send("last")
    line.finish("long2")
    assert line.arrival("last")["worker"] == first.pid
    assert len(line.tickets()) == len(short) + 4
    assert "Traceback" not in first.output() + second.output()


@on_both
def test_an_outage_of_the_broker_is_told_and_outlived(line):
    worker = line.start_worker()
    line.send("long")
    ticket = line.arrival("long")
    assert ticket["token"] == "token-of-long" and PASSWORD not in str(ticket["environment"])
    until(lambda: main(["celery", "health"]) == 0)

    line.broker.kill()
    try:
        line.send("withdrawn", "meanwhile")
        assert f":{line.broker.port}" in line.reason("meanwhile", "cannot be used").reason
        line.carrier.forget("withdrawn")
    finally:
        line.broker.start()

    assert line.arrival("meanwhile")["pid"] == ticket["pid"]
    assert [one["launch_id"] for one in line.tickets()] == ["long", "meanwhile"]
    assert PASSWORD not in str(line.told) and worker.poll() is None


@on_both
def test_a_queue_without_a_worker_is_named_until_it_has_one(line, capsys):
    worker = line.start_worker("-H", "one")
    line.send("stray", queue="big memory")
    assert "'--queues=big memory'" in line.reason("stray", "No Celery worker listens on its queue, 'big memory'").remedy

    # A worker has a second to answer each of these, which a busy machine may not give it.
    until(lambda: main(["celery", "add-queue", "-H", "one", "-q", "big memory"]) == 0)
    line.arrival("stray")
    line.reason("stray", "for a worker with a free slot")

    def listed_after_removal():
        main(["celery", "remove-queue", "-H", "celery@one", "-q", "default"])
        capsys.readouterr()
        assert main(["celery", "list-workers", "-o", "json"]) == 0
        return json.loads(capsys.readouterr().out)

    until(lambda: listed_after_removal() == [{"worker_name": "celery@one", "queues": ["big memory"]}])
    until(lambda: main(["celery", "shutdown-all-workers", "--yes"]) == 0)
    assert worker.wait() == 0


@on_both
def test_a_signal_drains_and_a_second_stops_the_tasks(line):
    patient = line.start_worker("-H", "patient")
    line.send("long1")
    line.arrival("long1")
    assert main(["celery", "stop", "-H", "patient"]) == 0
    until(lambda: "Draining: 1 still running" in patient.output(), patient.output)
    line.send("long2")

    hurried = line.start_worker("--pid", str(line.home / "pid"))
    assert line.arrival("long2")["worker"] == hurried.pid and patient.poll() is None
    line.finish("long1")
    assert patient.wait() == 0

    assert main(["celery", "stop", "--pid", str(line.home / "pid")]) == 0
    until(lambda: "Draining" in hurried.output(), hurried.output)
    hurried.send_signal(signal.SIGINT)
    assert hurried.wait() == 0 and not (line.home / "pid").exists()
    assert main(["celery", "health"]) == main(["celery", "stop"]) == 1


def test_a_worker_takes_nothing_while_it_cannot_reach_the_api_server(line):
    line.start_worker()
    line.send("long-outage")
    until(lambda: any(worker.fault == "refused" for worker in Broker(configuration(Settings())).survey()))
    line.send("next", "next")  # As the scheduler sends again what nobody claims.
    assert "can reach the API server" in line.reason("next", "says: refused").reason
    [pulse] = (line.home / ".downwind" / "celery").iterdir()
    os.utime(pulse, (0, 0))
    assert main(["celery", "list-workers"]) == 0  # This takes as long as a beat.
    assert main(["celery", "health"]) == 1 and len(line.tickets()) == 1

    line.finish("long-outage")
    line.arrival("next")
    until(lambda: main(["celery", "health"]) == 0)


def test_a_dead_task_runner_is_replaced_and_its_slots_are_free(line):
    worker = line.start_worker("-c", "1")
    line.send("long", "next")
    os.kill(line.arrival("long")["pid"], signal.SIGKILL)
    assert line.arrival("next")["pid"] != line.arrival("long")["pid"]
    assert "was killed by SIGKILL (signal 9). Starting it again" in worker.output()


def test_what_is_no_ticket_and_no_queue_holds_nothing_up(line, capsys):
    worker, broker = line.start_worker(), Broker(configuration(Settings()))
    broker.app.send_task(TASK, ({"not": "a ticket"},), queue=broker.queue_name("default"))
    line.send("unsendable", queue="q" * 300)
    line.send("good")
    line.arrival("good")
    line.reason("unsendable", "too long")
    assert "holds no ticket" in worker.output()

    assert main(["celery", "worker"]) == 1
    assert "runs here already. Name this one with -H" in capsys.readouterr().err
    (line.home / "stale").write_text(str(os.getpid()))
    assert main(["celery", "stop", "--pid", str(line.home / "stale")]) == 1
    assert "is no Celery worker" in capsys.readouterr().err


def test_a_worker_that_has_gone_silent_is_not_healthy(line, capsys):
    line.start_worker().send_signal(signal.SIGSTOP)
    [pulse] = (line.home / ".downwind" / "celery").iterdir()
    until(lambda: os.utime(pulse, (0, 0)) or main(["celery", "health"]) == 1)
    assert "cannot reach the broker" in capsys.readouterr().err
