from airflow.providers.amazon.aws.operators.s3 import S3CreateObjectOperator
from airflow.sdk import DAG, chain
from stamps import PROVIDER_LENGTH, stamp

with DAG("amazon_provider", default_args={"post_execute": lambda context, result: stamp(context["ti"])}):
    upload = {"s3_key": "s3://bucket/{{ ti.task_id }}", "data": "{{ ti.task_id }}", "replace": True}
    chain(*(S3CreateObjectOperator(task_id=f"t{n}", **upload) for n in range(PROVIDER_LENGTH)))
