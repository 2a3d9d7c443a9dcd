"""What tasks used, on the durations page, and a run's deadlines, on its own."""

import re

import pytest

from tests.support.dags import HEAD
from tests.support.waiting import until
from tests.ui.site import Session

HUNGRY = """
with DAG("hungry"):
    @task(retries=1, retry_delay=timedelta(0))
    def eat(ti, dag_run):
        if ti.try_number == 1 and dag_run.conf.get("much"):
            held = b"x" * 200_000_000
            raise ValueError
    eat() >> EmptyOperator(task_id="nothing")
"""

LATE = """
from airflow.sdk import DeadlineAlert, DeadlineReference, SyncCallback

def ignore(**kwargs): ...

due = DeadlineAlert(DeadlineReference.DAGRUN_LOGICAL_DATE, timedelta(hours=1), SyncCallback(ignore), name="dawn")
with DAG("late", deadline=due):
    BashOperator(task_id="work", bash_command="exit {{ dag_run.conf.code }}")
"""


def test_cpu_time_and_memory_are_plotted_with_a_failed_try_counted(engine):
    engine.play("hungry", HEAD + HUNGRY)
    engine.trigger("hungry", conf={"much": True}).wait()
    page = Session(engine.url).get("/dags/hungry/durations").text
    (row,) = [row for row in page.split("<tr>") if ">eat<" in row]
    seconds, cpu, memory = ([float(y) for y in re.findall(r",(\S+)", one)] for one in re.findall('points="(.*?)"', row))
    assert len(seconds) == len(cpu) == 2
    assert memory[0] > memory[1]  # Higher is nearer the top.
    assert float(re.search(r"([\d.]+) MB", row)[1]) > 200


@pytest.mark.parametrize("code", [0, 1])
def test_a_run_that_has_ended_shows_the_deadline_that_it_missed(engine, code):
    engine.add("late", HEAD + LATE)
    run = engine.trigger("late", logical_date=f"202{code}-01-01T00:00:00Z", conf={"code": code}).wait()
    admin, address = Session(engine.url), f"/dags/late/runs/{run.run_id}"
    until(lambda: "It missed its deadline" in admin.get(address).text)
    assert admin.get(address).text.count("dawn") == 1
