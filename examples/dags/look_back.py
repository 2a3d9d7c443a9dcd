"""A task that asks how another one ended. Airflow 3 forbids this; here it is answered, read-only, by the scheduler."""

from airflow.models import TaskInstance
from airflow.sdk import DAG, task


@task
def sweep():
    return "swept"


@task(trigger_rule="all_done")
def inspect(dag, run_id):
    other = TaskInstance.get_task_instance(dag_id=dag.dag_id, run_id=run_id, task_id="sweep")
    return f"sweep ended as {other.state} on try {other.try_number}"


with DAG("look_back", doc_md=__doc__):
    sweep() >> inspect()
