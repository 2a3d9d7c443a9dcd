"""A run whose middle task waits, while a test does something to the engine, until it is told to go on."""

from tests.support.dags import HEAD, noted
from tests.support.waiting import until

UNHARMED = ["before", "during 1", "after yes"]
"""What it notes under "ran" if each task runs once."""

PATIENT = """
from airflow.sdk import Variable
with DAG("patient", default_args={"retries": 1, "retry_delay": timedelta(0)}):
    @task
    def before():
        note("ran", "before")
    @task(on_success_callback=lambda context: note("called", "back"))
    def during(ti):
        note("ran", f"during {ti.try_number}")
        wait_for("go")
        note("asking", "")
        Variable.set("seen", "yes")
        return Variable.get("seen")
    @task
    def after(value):
        note("ran", f"after {value}")
    before() >> (value := during())
    after(value)
"""


def begin(engine):
    engine.start().add("patient", HEAD + PATIENT)
    run = engine.trigger("patient")
    until(lambda: len(noted(engine, "ran")) == 2)
    return run


def go(engine):
    (engine.scratch / "go").touch()
