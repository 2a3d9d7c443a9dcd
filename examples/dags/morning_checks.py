"""Shell commands: one, then two side by side, then one. It runs each day at six, once it is unpaused."""

from datetime import datetime

from airflow import DAG
from airflow.operators.bash import BashOperator

with DAG("morning_checks", schedule="0 6 * * *", start_date=datetime(2026, 1, 1), catchup=False, doc_md=__doc__):
    greet = BashOperator(task_id="greet", bash_command="echo Checks for {{ ds }}")
    disk = BashOperator(task_id="disk", bash_command="df -h /")
    load = BashOperator(task_id="load", bash_command="uptime")
    sum_up = BashOperator(task_id="sum_up", bash_command="echo All is well")

    greet >> [disk, load] >> sum_up
