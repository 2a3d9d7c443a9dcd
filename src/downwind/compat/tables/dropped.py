"""Names that providers have dropped and DAGs still import, in the form of `moved`. Each needs its provider."""

_SQL = "downwind.compat.adapters.sql_operators"
_BIGQUERY = "downwind.compat.adapters.bigquery"


def _ours(module: str, *names: str) -> str:
    return " ".join(f"{name}={module}:{name}" for name in names)


# fmt: off
DROPPED = {
    "amazon.aws.operators.redshift_sql": _ours(_SQL, "RedshiftSQLOperator"),
    "jdbc.operators.jdbc": _ours(_SQL, "JdbcOperator"),
    "microsoft.mssql.operators.mssql": _ours(_SQL, "MsSqlOperator"),
    "mysql.operators.mysql": _ours(_SQL, "MySqlOperator"),
    "oracle.operators.oracle": _ours(_SQL, "OracleOperator"),
    "postgres.operators.postgres": _ours(_SQL, "PostgresOperator"),
    "snowflake.operators.snowflake": _ours(_SQL, "SnowflakeOperator"),
    "sqlite.operators.sqlite": _ours(_SQL, "SqliteOperator"),
    "trino.operators.trino": _ours(_SQL, "TrinoOperator"),
    "vertica.operators.vertica": _ours(_SQL, "VerticaOperator"),
    "google.cloud.operators.bigquery": _ours(
        _BIGQUERY, "BigQueryCreateEmptyTableOperator", "BigQueryCreateExternalTableOperator",
        "BigQueryExecuteQueryOperator"),

    "amazon.aws.hooks.athena": "amazon.aws.hooks.athena AWSAthenaHook=AthenaHook",
    "amazon.aws.hooks.glue": "amazon.aws.hooks.glue AwsGlueJobHook=GlueJobHook",
    "amazon.aws.hooks.lambda_function": "amazon.aws.hooks.lambda_function AwsLambdaHook=LambdaHook",
    "amazon.aws.hooks.redshift": """
        amazon.aws.hooks.redshift_cluster RedshiftHook amazon.aws.hooks.redshift_sql RedshiftSQLHook""",
    "amazon.aws.operators.athena": "amazon.aws.operators.athena AWSAthenaOperator=AthenaOperator",
    "amazon.aws.operators.aws_lambda": """
        amazon.aws.operators.lambda_function AwsLambdaInvokeFunctionOperator=LambdaInvokeFunctionOperator""",
    "amazon.aws.operators.batch": "amazon.aws.operators.batch AwsBatchOperator=BatchOperator",
    "amazon.aws.operators.ecs": """
        amazon.aws.operators.ecs ECSOperator=EcsRunTaskOperator EcsOperator=EcsRunTaskOperator""",
    "amazon.aws.operators.emr_add_steps": "amazon.aws.operators.emr EmrAddStepsOperator",
    "amazon.aws.operators.emr_create_job_flow": "amazon.aws.operators.emr EmrCreateJobFlowOperator",
    "amazon.aws.operators.emr_terminate_job_flow": "amazon.aws.operators.emr EmrTerminateJobFlowOperator",
    "amazon.aws.operators.glue": "amazon.aws.operators.glue AwsGlueJobOperator=GlueJobOperator",
    "amazon.aws.operators.glue_crawler": "amazon.aws.operators.glue_crawler AwsGlueCrawlerOperator=GlueCrawlerOperator",
    "amazon.aws.operators.lambda_function": """
        amazon.aws.operators.lambda_function AwsLambdaInvokeFunctionOperator=LambdaInvokeFunctionOperator""",
    "amazon.aws.operators.redshift": "amazon.aws.operators.redshift_sql RedshiftSQLOperator",
    "amazon.aws.operators.s3_bucket": "amazon.aws.operators.s3 S3CreateBucketOperator S3DeleteBucketOperator",
    "amazon.aws.operators.s3_copy_object": "amazon.aws.operators.s3 S3CopyObjectOperator",
    "amazon.aws.operators.s3_delete_objects": "amazon.aws.operators.s3 S3DeleteObjectsOperator",
    "amazon.aws.operators.s3_file_transform": "amazon.aws.operators.s3 S3FileTransformOperator",
    "amazon.aws.operators.s3_list": "amazon.aws.operators.s3 S3ListOperator",
    "amazon.aws.sensors.emr_job_flow": "amazon.aws.sensors.emr EmrJobFlowSensor",
    "amazon.aws.sensors.emr_step": "amazon.aws.sensors.emr EmrStepSensor",
    "amazon.aws.sensors.s3_key": "amazon.aws.sensors.s3 S3KeySensor",
    "cncf.kubernetes.operators.kubernetes_pod": "cncf.kubernetes.operators.pod KubernetesPodOperator",
    "cncf.kubernetes.triggers.kubernetes_pod": "cncf.kubernetes.triggers.pod KubernetesPodTrigger",
    "elasticsearch.hooks.elasticsearch": "elasticsearch.hooks.elasticsearch ElasticsearchHook=ElasticsearchSQLHook",
    "http.operators.http": "http.operators.http SimpleHttpOperator=HttpOperator",
    "slack.notifications.slack_notifier": "slack.notifications.slack SlackNotifier send_slack_notification",
}

_BIGQUERY_CONN = "bigquery_conn_id=gcp_conn_id"
_STORAGE_CONN = "google_cloud_storage_conn_id=gcp_conn_id"

# Arguments that providers have dropped: by module, the classes that had them and a row for `accept_old`.
ARGUMENTS = {
    "docker.operators.docker": ("DockerOperator", "auto_remove:never/success skip_exit_code=skip_on_exit_code"),
    "google.cloud.hooks.bigquery": ("BigQueryHook", _BIGQUERY_CONN),
    "google.cloud.hooks.gcs": ("GCSHook", _STORAGE_CONN),
    "google.cloud.operators.bigquery": ("""
        BigQueryCheckOperator BigQueryCreateEmptyDatasetOperator BigQueryDeleteDatasetOperator
        BigQueryDeleteTableOperator BigQueryGetDataOperator BigQueryIntervalCheckOperator
        BigQueryValueCheckOperator""", _BIGQUERY_CONN),
    "google.cloud.operators.gcs": (
        "GCSCreateBucketOperator GCSDeleteObjectsOperator GCSListObjectsOperator", _STORAGE_CONN),
    "google.cloud.sensors.bigquery": (
        "BigQueryTableExistenceSensor BigQueryTablePartitionExistenceSensor", _BIGQUERY_CONN),
    "google.cloud.transfers.bigquery_to_bigquery": ("BigQueryToBigQueryOperator", _BIGQUERY_CONN),
    "google.cloud.transfers.bigquery_to_gcs": ("BigQueryToGCSOperator", _BIGQUERY_CONN),
    "google.cloud.transfers.gcs_to_bigquery": ("GCSToBigQueryOperator", f"{_BIGQUERY_CONN} {_STORAGE_CONN}"),
    "google.cloud.transfers.gcs_to_gcs": ("GCSToGCSOperator", _STORAGE_CONN),
    "google.cloud.transfers.gcs_to_local": ("GCSToLocalFilesystemOperator", _STORAGE_CONN),
    "google.cloud.transfers.local_to_gcs": ("LocalFilesystemToGCSOperator", _STORAGE_CONN),
    "google.cloud.transfers.sql_to_gcs": ("BaseSQLToGCSOperator", _STORAGE_CONN),
    "slack.hooks.slack_webhook": ("SlackWebhookHook", "http_conn_id=slack_webhook_conn_id"),
    "slack.operators.slack_webhook": ("SlackWebhookOperator", "http_conn_id=slack_webhook_conn_id"),
}
