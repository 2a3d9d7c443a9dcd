import os

import pytest

from tests.providers.outcomes import succeeded
from tests.support.waiting import until

JOB = """
import sys, time
from pathlib import Path
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
Path(sys.argv[2]).write_text(str(spark.range(int(sys.argv[1])).groupBy().sum().first()[0]))
print("Summed by", spark.sparkContext.appName, flush=True)
time.sleep(int(sys.argv[3]))
"""
SUBMITTING = """
from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG
import os

with DAG("submit", params={"count": "101", "linger": 0}):
    SparkSubmitOperator(
        task_id="sum",
        name="{{ run_id }}",
        application=os.environ["SCRATCH"] + "/job.py",
        application_args=["{{ params.count }}", os.environ["SCRATCH"] + "/{{ run_id }}", "{{ params.linger }}"],
        conf={"spark.ui.enabled": "false"},
    )
"""


@pytest.fixture(scope="module")
def engine(start_engine, tools):
    engine = start_engine(
        {"spark_default": {"conn_type": "spark", "host": "local[1]"}},
        PATH=f"{tools}{os.pathsep}{os.environ['PATH']}",
        SPARK_LOCAL_IP="127.0.0.1",
        SPARK_LOCAL_HOSTNAME="localhost",
    )
    (engine.scratch / "job.py").write_text(JOB)
    engine.add("submit", SUBMITTING)
    return engine


def test_a_job_runs_and_its_output_is_logged(engine):
    run = succeeded(engine.trigger("submit", dag_run_id="good"))
    assert (engine.scratch / "good").read_text() == "5050"
    assert "Summed by good" in run.log("sum")


def test_a_job_that_fails_fails_its_task(engine):
    run = succeeded(engine.trigger("submit", conf={"count": "many"}), but={"sum": "failed"})
    assert "invalid literal for int()" in run.log("sum")


def test_marking_the_task_failed_ends_the_job(engine):
    def drivers():
        return [each for each in engine.processes() if each.name() == "java"]

    run = engine.trigger("submit", dag_run_id="slow", conf={"linger": 600})
    until((engine.scratch / "slow").exists)
    assert drivers()
    run.mark("sum", "failed")
    until(lambda: not drivers(), "Spark's driver to end")
    assert "Sending kill signal" in run.log("sum")
