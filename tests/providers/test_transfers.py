"""An Airflow 2 DAG whose operators take one provider's hook through another's Connection."""

import boto3
import psycopg

from tests.providers.outcomes import succeeded


def test_rows_go_from_postgres_to_s3_and_back(start_engine, moto, warehouse):
    source = """
        import csv
        from datetime import datetime
        from airflow import DAG, Dataset
        from airflow.providers.amazon.aws.transfers.s3_to_sql import S3ToSqlOperator
        from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
        from airflow.providers.postgres.operators.postgres import PostgresOperator

        shared = {"sql_conn_id": "postgres_default", "s3_bucket": "exports", "s3_key": "{{ ds_nodash }}.csv"}

        with DAG("transfers", schedule_interval=None, start_date=datetime(2024, 1, 1), default_args=shared):
            (
                PostgresOperator(task_id="make", sql="CREATE TABLE days AS SELECT '{{ yesterday_ds }}' AS ds")
                >> SqlToS3Operator(
                    task_id="export",
                    query="SELECT * FROM days",
                    pd_kwargs={"index": False, "header": False},
                    outlets=[Dataset("s3://exports/days")],
                )
                >> S3ToSqlOperator(task_id="load", table="days", parser=lambda path: csv.reader(open(path)))
            )
    """
    s3 = boto3.client("s3", **moto)
    s3.create_bucket(Bucket="exports")
    engine = start_engine({"aws_default": {"conn_type": "aws", "extra": moto}, "postgres_default": warehouse.fields})
    succeeded(engine.play("transfers", source, logical_date="2024-03-01T00:00:00Z"))
    assert s3.get_object(Bucket="exports", Key="20240301.csv")["Body"].read() == b"2024-02-29\n"
    with psycopg.connect(warehouse.url) as connection:
        assert connection.execute("SELECT * FROM days").fetchall() == [("2024-02-29",)] * 2
    assert [event["uri"] for event in engine.get("/assets/events")["asset_events"]] == ["s3://exports/days"]
