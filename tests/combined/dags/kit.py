"""What the combined DAGs share. They are valid in both generations, and are run as each."""

from datetime import datetime, timedelta

from airflow import DAG
from airflow.exceptions import AirflowSkipException
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator

ONE_RETRY = {"retries": 1, "retry_delay": timedelta(seconds=1)}


def dag(dag_id, **options):
    return DAG(dag_id, **{"schedule": None, "start_date": datetime(2024, 1, 1), "catchup": False} | options)


def act(fate, ti):
    """`fate` is "fail", "skip" or a value to return. A tuple holds one for each try, and the last goes on."""
    if isinstance(fate, tuple):
        fate = fate[min(ti.try_number, len(fate)) - 1]
    if fate == "fail":
        raise RuntimeError("as planned")
    if fate == "skip":
        raise AirflowSkipException("as planned")
    return fate


def step(task_id, fate="ok", **options):
    return PythonOperator(task_id=task_id, python_callable=lambda ti: act(fate, ti), **options)


def noop(task_id, rule="all_success", **options):
    return EmptyOperator(task_id=task_id, trigger_rule=rule, **options)
