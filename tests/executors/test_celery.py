"""What only a whole Celery installation shows. The contract and the tests of delivery have the rest."""

import signal
import socket

from tests.support.celery import CeleryEngine
from tests.support.dags import noted
from tests.support.waiting import until

QUEUES = """
    import os, time
    from airflow.sdk import DAG, task

    def note(ti=None):
        with open(os.path.join(os.environ["SCRATCH"], "starts"), "a") as file:
            print(ti.task_id, file=file)
        while ti.task_id in ("drained", "stopped") and not os.path.exists(f"{os.environ['SCRATCH']}/{ti.task_id}"):
            time.sleep(0.02)

    with DAG("queues"):
        for name in ("doubled", "lost", "astray", "drained", "stopped"):
            task(note, task_id=name, queue=name)()
"""


def test_tasks_run_once_through_repeats_losses_a_wrong_address_and_a_drain(tmp_path, redis):
    engine, client = CeleryEngine(tmp_path, None, redis.url, workers=0), redis.client()
    closed = socket.socket()
    closed.bind(("127.0.0.1", 0))
    try:
        engine.start().add("queues", QUEUES)
        run = engine.trigger("queues")
        until(lambda: "No Celery worker listens on its queue, 'lost'" in run.reasons("lost"))
        assert client.delete("downwind.lost")
        client.lpush("downwind.doubled", *client.lrange("downwind.doubled", 0, -1) * 5)

        address = f"http://127.0.0.1:{closed.getsockname()[1]}/execution/"
        astray = engine.start_worker("astray", "-q", "astray", AIRFLOW__CORE__EXECUTION_API_SERVER_URL=address)
        until(lambda: f"can reach the API server. celery@astray says: {address}" in run.reasons("astray"))
        astray.terminate()

        leaving = engine.start_worker("leaving", "-q", "drained,stopped")
        engine.start_worker("rival", "-q", "doubled")
        engine.start_worker("staying", "-q", "doubled,lost,astray")
        until(lambda: {"drained", "stopped"} <= set(noted(engine, "starts")))
        leaving.terminate()
        until(lambda: "Draining: 2 still running" in engine.output, lambda: engine.output)
        (engine.scratch / "drained").touch()
        run.wait_for("drained", "success")
        leaving.send_signal(signal.SIGINT)
        assert leaving.wait() == 0

        assert run.wait().states == dict.fromkeys(run.tasks, "success") | {"stopped": "failed"}
        assert astray.wait(60) == 0
        assert {row["try_number"] for row in run.tasks.values()} == {1}
        assert sorted(noted(engine, "starts")) == sorted(run.tasks)
        assert "the worker is shutting down" in run.log("stopped")
    finally:
        closed.close()
        engine.kill()
