"""Wait for the day's file without holding a process, then add it up.

To let a run go on: `printf '3\\n4\\n' > examples/inbox/readings_YYYY-MM-DD.txt`, with the run's date.
"""

import os
from datetime import datetime, timedelta
from pathlib import Path

from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.sensors.filesystem import FileSensor
from airflow.sdk import DAG

INBOX = os.environ.get("READINGS_INBOX", Path(__file__).parent.parent / "inbox")


def add_up(ti):
    found = Path(ti.xcom_pull(task_ids="arrived", key="path"))
    return sum(int(line) for line in found.read_text().split())


with DAG("meter_readings", schedule="@daily", start_date=datetime(2026, 1, 1), doc_md=__doc__):
    arrived = FileSensor(
        task_id="arrived",
        filepath=f"{INBOX}/readings_{{{{ ds }}}}.txt",
        poke_interval=1,
        timeout=timedelta(hours=12),
        deferrable=True,
    )
    arrived >> PythonOperator(task_id="add_up", python_callable=add_up)
