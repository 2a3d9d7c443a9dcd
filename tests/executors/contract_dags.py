"""The DAGs of the contract. They share nothing with the tests but the folder `$SCRATCH`."""

import os
import signal
import subprocess
import time
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path

from airflow.providers.standard.triggers.temporal import TimeDeltaTrigger
from airflow.sdk import DAG, BaseOperator, Connection, Variable, task

SCRATCH = Path(os.environ["SCRATCH"])
ONCE_MORE = {"retries": 1, "retry_delay": timedelta()}


def note(ti, text):
    with (SCRATCH / f"{ti.dag_id}.{ti.task_id}").open("a") as file:
        file.write(f"{text}\n")


def noting(word):
    def callback(context):
        print(f"the {word} callback ran")
        note(context["ti"], f"{word} {context['ti'].try_number}")

    return callback


CALLBACKS = {f"on_{word}_callback": noting(word) for word in ("success", "retry", "failure")}


def hang(ti):
    print("before the end")
    note(ti, os.getpid())
    time.sleep(600)


with DAG("results"):

    @task
    def give(ti=None):
        ti.xcom_push("pushed", "p" * 300_000)
        return {"large": "é" * 1_000_000, "small": (1, 2)}

    @task
    def take(value, ti=None):
        return [len(value["large"]), len(ti.xcom_pull("give", key="pushed")), list(value["small"])]

    take(give())

with DAG("surroundings"):

    @task
    def look():
        password = Connection.get("shop").password
        print("the password is", password)
        Variable.set("answer", Variable.get("question") + password[::-1])
        child = get_context("fork").Process(target=print, args=("from a child",))
        child.start()
        child.join()
        return subprocess.check_output("env", text=True)

    look()

with DAG("failing", default_args=ONCE_MORE | CALLBACKS, on_failure_callback=lambda _: (SCRATCH / "failing").touch()):

    @task
    def flaky(ti=None):
        assert ti.try_number == 2, "not yet"

    @task(retries=0)
    def broken():
        raise ValueError("for good")

    flaky() >> broken() >> task(print, task_id="never")()

with DAG("dying", default_args=CALLBACKS):

    @task(**ONCE_MORE)
    def killed(ti=None):
        if ti.try_number == 1:
            os.kill(os.getpid(), signal.SIGKILL)

    @task(execution_timeout=timedelta(seconds=0.2))
    def slow():
        time.sleep(600)

    killed(), slow()

with DAG("interrupted"):

    @task
    def cleared(ti=None):
        if ti.try_number == 1:
            hang(ti)

    @task
    def marked(ti=None):
        hang(ti)

    cleared(), marked()

with DAG("waiting"):

    @task.sensor(mode="reschedule", poke_interval=0.05)
    def poked(ti=None):
        note(ti, os.getpid())
        return len((SCRATCH / "waiting.poked").read_text().split()) == 2

    class Deferred(BaseOperator):
        def execute(self, context):
            self.defer(trigger=TimeDeltaTrigger(timedelta(seconds=0.05)), method_name="resume", kwargs={"kept": 7})

        def resume(self, context, event, kept):
            return kept

    poked(), Deferred(task_id="deferred")

with DAG("mapping"):
    numbers = task(lambda: [1, 2, 3], task_id="numbers")()
    task(lambda every: sum(every), task_id="total")(task(lambda n: n * n, task_id="square").expand(n=numbers))

with DAG("mixed"):

    def home(*_):
        return os.environ["DOWNWIND_HOME"]

    task(home, task_id="default")(task(home, task_id="local", executor="LocalExecutor")())

with DAG("orphaned"):

    @task
    def talker(ti=None):
        hang(ti)

    talker()
