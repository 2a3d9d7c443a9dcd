from airflow.providers.standard.operators.python import PythonOperator
from airflow.sdk import DAG
from stamps import stamp

with DAG("warm_up"):
    PythonOperator(task_id="only", python_callable=stamp)
