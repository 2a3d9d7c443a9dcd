"""From an HTTP API into PostgreSQL, written as for Airflow 2.

It needs two Connections: `weather` (HTTP), whose `/winds` answers with `{"winds": [{"harbour": ..., "knots": ...}]}`,
and `warehouse` (PostgreSQL).
"""

import csv
import tempfile
from datetime import datetime, timedelta

from airflow import DAG
from airflow.operators.python import PythonOperator
from airflow.providers.http.operators.http import SimpleHttpOperator
from airflow.providers.http.sensors.http import HttpSensor
from airflow.providers.postgres.hooks.postgres import PostgresHook
from airflow.providers.postgres.operators.postgres import PostgresOperator


def load(ti, ds):
    winds = ti.xcom_pull(task_ids="download").get("winds")
    if not winds:
        raise ValueError("The API sent no winds.")
    hook = PostgresHook(postgres_conn_id="warehouse")
    hook.run("DELETE FROM winds WHERE day = %s", parameters=[ds])  # So that a second try adds nothing twice.
    with tempfile.NamedTemporaryFile("w", newline="", encoding="utf-8") as rows:
        csv.writer(rows).writerows((ds, wind["harbour"], wind["knots"]) for wind in winds)
        rows.flush()
        hook.copy_expert("COPY winds FROM STDIN WITH CSV", rows.name)
    return hook.get_records("SELECT harbour FROM winds WHERE day = %s ORDER BY knots DESC", parameters=[ds])[0][0]


with DAG(
    "harbour_winds",
    schedule_interval="@daily",
    start_date=datetime(2026, 1, 1),
    catchup=False,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=1)},
    doc_md=__doc__,
):
    make_table = PostgresOperator(
        task_id="make_table",
        postgres_conn_id="warehouse",
        sql="CREATE TABLE IF NOT EXISTS winds (day date, harbour text, knots integer)",
    )
    is_up = HttpSensor(task_id="is_up", http_conn_id="weather", endpoint="winds", mode="reschedule")
    download = SimpleHttpOperator(
        task_id="download",
        http_conn_id="weather",
        endpoint="winds",
        method="GET",
        response_filter=lambda response: response.json(),
    )
    make_table >> is_up >> download >> PythonOperator(task_id="load", python_callable=load)
