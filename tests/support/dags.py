"""What the engine's test DAGs begin with, and the way that they talk to a test."""

HEAD = """
import os, signal, time
from datetime import datetime, timedelta
from pathlib import Path
from airflow.sdk import DAG, Asset, task, task_group
from airflow.exceptions import AirflowSkipException
from airflow.providers.standard.operators.bash import BashOperator
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
SCRATCH = Path(os.environ["SCRATCH"])

def note(name, line):
    with (SCRATCH / name).open("a") as file:
        print(line, file=file)

def wait_for(name):
    while not (SCRATCH / name).exists():
        time.sleep(0.02)
"""


def noted(engine, name):
    path = engine.scratch / name
    return path.read_text().splitlines() if path.exists() else []
