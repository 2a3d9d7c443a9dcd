"""Airflow 1.10's and 2's paths to what now lives in a provider.

A row gives a provider's module and then the names taken from it. A word with a dot starts another module.
"""

# fmt: off
MOVED = {
    "contrib.hooks.aws_athena_hook": "amazon.aws.hooks.athena AWSAthenaHook=AthenaHook",
    "contrib.hooks.aws_datasync_hook": "amazon.aws.hooks.datasync AWSDataSyncHook=DataSyncHook",
    "contrib.hooks.aws_dynamodb_hook": "amazon.aws.hooks.dynamodb AwsDynamoDBHook=DynamoDBHook",
    "contrib.hooks.aws_firehose_hook": "amazon.aws.hooks.kinesis FirehoseHook",
    "contrib.hooks.aws_glue_catalog_hook": "amazon.aws.hooks.glue_catalog AwsGlueCatalogHook=GlueCatalogHook",
    "contrib.hooks.aws_hook": "amazon.aws.hooks.base_aws AwsBaseHook AwsHook=AwsBaseHook",
    "contrib.hooks.aws_lambda_hook": "amazon.aws.hooks.lambda_function AwsLambdaHook=LambdaHook",
    "contrib.hooks.aws_logs_hook": "amazon.aws.hooks.logs AwsLogsHook",
    "contrib.hooks.aws_sns_hook": "amazon.aws.hooks.sns AwsSnsHook=SnsHook",
    "contrib.hooks.aws_sqs_hook": "amazon.aws.hooks.sqs SQSHook=SqsHook SqsHook",
    "contrib.hooks.azure_container_instance_hook":
        "microsoft.azure.hooks.container_instance AzureContainerInstanceHook",
    "contrib.hooks.azure_container_registry_hook":
        "microsoft.azure.hooks.container_registry AzureContainerRegistryHook",
    "contrib.hooks.azure_container_volume_hook": "microsoft.azure.hooks.container_volume AzureContainerVolumeHook",
    "contrib.hooks.azure_cosmos_hook": "microsoft.azure.hooks.cosmos AzureCosmosDBHook",
    "contrib.hooks.azure_data_lake_hook": "microsoft.azure.hooks.data_lake AzureDataLakeHook",
    "contrib.hooks.azure_fileshare_hook": "microsoft.azure.hooks.fileshare AzureFileShareHook",
    "contrib.hooks.cassandra_hook": "apache.cassandra.hooks.cassandra CassandraHook",
    "contrib.hooks.cloudant_hook": "cloudant.hooks.cloudant CloudantHook",
    "contrib.hooks.databricks_hook": "databricks.hooks.databricks DatabricksHook",
    "contrib.hooks.datadog_hook": "datadog.hooks.datadog DatadogHook",
    "contrib.hooks.dingding_hook": "dingding.hooks.dingding DingdingHook",
    "contrib.hooks.discord_webhook_hook": "discord.hooks.discord_webhook DiscordWebhookHook",
    "contrib.hooks.emr_hook": "amazon.aws.hooks.emr EmrHook",
    "contrib.hooks.ftp_hook": "ftp.hooks.ftp FTPHook FTPSHook",
    "contrib.hooks.grpc_hook": "grpc.hooks.grpc GrpcHook",
    "contrib.hooks.imap_hook": "imap.hooks.imap ImapHook",
    "contrib.hooks.jenkins_hook": "jenkins.hooks.jenkins JenkinsHook",
    "contrib.hooks.jira_hook": "atlassian.jira.hooks.jira JiraHook",
    "contrib.hooks.mongo_hook": "mongo.hooks.mongo MongoHook",
    "contrib.hooks.openfaas_hook": "openfaas.hooks.openfaas OpenFaasHook",
    "contrib.hooks.opsgenie_alert_hook": "opsgenie.hooks.opsgenie OpsgenieAlertHook",
    "contrib.hooks.pagerduty_hook": "pagerduty.hooks.pagerduty PagerdutyHook",
    "contrib.hooks.pinot_hook": "apache.pinot.hooks.pinot PinotAdminHook PinotDbApiHook",
    "contrib.hooks.redis_hook": "redis.hooks.redis RedisHook",
    "contrib.hooks.redshift_hook": "amazon.aws.hooks.redshift_cluster RedshiftHook",
    "contrib.hooks.sagemaker_hook": "amazon.aws.hooks.sagemaker SageMakerHook",
    "contrib.hooks.salesforce_hook": "salesforce.hooks.salesforce SalesforceHook",
    "contrib.hooks.segment_hook": "segment.hooks.segment SegmentHook",
    "contrib.hooks.sftp_hook": "sftp.hooks.sftp SFTPHook",
    "contrib.hooks.slack_webhook_hook": "slack.hooks.slack_webhook SlackWebhookHook",
    "contrib.hooks.snowflake_hook": "snowflake.hooks.snowflake SnowflakeHook",
    "contrib.hooks.spark_jdbc_hook": "apache.spark.hooks.spark_jdbc SparkJDBCHook",
    "contrib.hooks.spark_sql_hook": "apache.spark.hooks.spark_sql SparkSqlHook",
    "contrib.hooks.spark_submit_hook": "apache.spark.hooks.spark_submit SparkSubmitHook",
    "contrib.hooks.ssh_hook": "ssh.hooks.ssh SSHHook",
    "contrib.hooks.vertica_hook": "vertica.hooks.vertica VerticaHook",
    "contrib.hooks.wasb_hook": "microsoft.azure.hooks.wasb WasbHook",
    "contrib.hooks.winrm_hook": "microsoft.winrm.hooks.winrm WinRMHook",
    "contrib.kubernetes.secret": "cncf.kubernetes.secret Secret",
    "contrib.operators.adls_list_operator":
        "microsoft.azure.operators.adls ADLSListOperator AzureDataLakeStorageListOperator=ADLSListOperator",
    "contrib.operators.aws_athena_operator": "amazon.aws.operators.athena AWSAthenaOperator=AthenaOperator",
    "contrib.operators.aws_sqs_publish_operator":
        "amazon.aws.operators.sqs SQSPublishOperator=SqsPublishOperator SqsPublishOperator",
    "contrib.operators.awsbatch_operator": "amazon.aws.operators.batch AWSBatchOperator=BatchOperator BatchOperator",
    "contrib.operators.azure_container_instances_operator":
        "microsoft.azure.operators.container_instances AzureContainerInstancesOperator",
    "contrib.operators.azure_cosmos_operator": "microsoft.azure.operators.cosmos AzureCosmosInsertDocumentOperator",
    "contrib.operators.databricks_operator":
        "databricks.operators.databricks DatabricksRunNowOperator DatabricksSubmitRunOperator",
    "contrib.operators.dingding_operator": "dingding.operators.dingding DingdingOperator",
    "contrib.operators.discord_webhook_operator": "discord.operators.discord_webhook DiscordWebhookOperator",
    "contrib.operators.docker_swarm_operator": "docker.operators.docker_swarm DockerSwarmOperator",
    "contrib.operators.druid_operator": "apache.druid.operators.druid DruidOperator",
    "contrib.operators.dynamodb_to_s3": "amazon.aws.transfers.dynamodb_to_s3 DynamoDBToS3Operator",
    "contrib.operators.ecs_operator": "amazon.aws.operators.ecs EcsOperator=EcsRunTaskOperator EcsRunTaskOperator",
    "contrib.operators.file_to_wasb": """
        microsoft.azure.transfers.local_to_wasb FileToWasbOperator=LocalFilesystemToWasbOperator
        LocalFilesystemToWasbOperator""",
    "contrib.operators.gcs_to_s3":
        "amazon.aws.transfers.gcs_to_s3 GCSToS3Operator GoogleCloudStorageToS3Operator=GCSToS3Operator",
    "contrib.operators.grpc_operator": "grpc.operators.grpc GrpcOperator",
    "contrib.operators.hive_to_dynamodb": "amazon.aws.transfers.hive_to_dynamodb HiveToDynamoDBOperator",
    "contrib.operators.imap_attachment_to_s3_operator":
        "amazon.aws.transfers.imap_attachment_to_s3 ImapAttachmentToS3Operator",
    "contrib.operators.jenkins_job_trigger_operator": "jenkins.operators.jenkins_job_trigger JenkinsJobTriggerOperator",
    "contrib.operators.jira_operator": "atlassian.jira.operators.jira JiraOperator",
    "contrib.operators.kubernetes_pod_operator": "cncf.kubernetes.operators.pod KubernetesPodOperator",
    "contrib.operators.mongo_to_s3": "amazon.aws.transfers.mongo_to_s3 MongoToS3Operator",
    "contrib.operators.opsgenie_alert_operator":
        "opsgenie.operators.opsgenie OpsgenieAlertOperator=OpsgenieCreateAlertOperator OpsgenieCreateAlertOperator",
    "contrib.operators.oracle_to_azure_data_lake_transfer":
        "microsoft.azure.transfers.oracle_to_azure_data_lake OracleToAzureDataLakeOperator",
    "contrib.operators.oracle_to_oracle_transfer":
        "oracle.transfers.oracle_to_oracle OracleToOracleOperator OracleToOracleTransfer=OracleToOracleOperator",
    "contrib.operators.redis_publish_operator": "redis.operators.redis_publish RedisPublishOperator",
    "contrib.operators.s3_to_sftp_operator": "amazon.aws.transfers.s3_to_sftp S3ToSFTPOperator",
    "contrib.operators.segment_track_event_operator": "segment.operators.segment_track_event SegmentTrackEventOperator",
    "contrib.operators.sftp_operator": "sftp.operators.sftp SFTPOperator",
    "contrib.operators.sftp_to_s3_operator": "amazon.aws.transfers.sftp_to_s3 SFTPToS3Operator",
    "contrib.operators.slack_webhook_operator": "slack.operators.slack_webhook SlackWebhookOperator",
    "contrib.operators.snowflake_operator": "snowflake.operators.snowflake SnowflakeOperator",
    "contrib.operators.sns_publish_operator": "amazon.aws.operators.sns SnsPublishOperator",
    "contrib.operators.spark_jdbc_operator": "apache.spark.operators.spark_jdbc SparkJDBCOperator SparkSubmitOperator",
    "contrib.operators.spark_sql_operator": "apache.spark.operators.spark_sql SparkSqlOperator",
    "contrib.operators.spark_submit_operator": "apache.spark.operators.spark_submit SparkSubmitOperator",
    "contrib.operators.ssh_operator": "ssh.operators.ssh SSHOperator",
    "contrib.operators.vertica_operator": "vertica.operators.vertica VerticaOperator",
    "contrib.operators.vertica_to_hive":
        "apache.hive.transfers.vertica_to_hive VerticaToHiveOperator VerticaToHiveTransfer=VerticaToHiveOperator",
    "contrib.operators.vertica_to_mysql":
        "mysql.transfers.vertica_to_mysql VerticaToMySqlOperator VerticaToMySqlTransfer=VerticaToMySqlOperator",
    "contrib.operators.wasb_delete_blob_operator": "microsoft.azure.operators.wasb_delete_blob WasbDeleteBlobOperator",
    "contrib.operators.winrm_operator": "microsoft.winrm.operators.winrm WinRMOperator",
    "contrib.secrets.aws_secrets_manager": "amazon.aws.secrets.secrets_manager SecretsManagerBackend",
    "contrib.secrets.aws_systems_manager": "amazon.aws.secrets.systems_manager SystemsManagerParameterStoreBackend",
    "contrib.secrets.azure_key_vault": "microsoft.azure.secrets.key_vault AzureKeyVaultBackend",
    "contrib.secrets.hashicorp_vault": "hashicorp.secrets.vault VaultBackend",
    "contrib.sensors.aws_athena_sensor": "amazon.aws.sensors.athena AthenaSensor",
    "contrib.sensors.aws_glue_catalog_partition_sensor":
        "amazon.aws.sensors.glue_catalog_partition AwsGlueCatalogPartitionSensor=GlueCatalogPartitionSensor",
    "contrib.sensors.aws_redshift_cluster_sensor":
        "amazon.aws.sensors.redshift_cluster AwsRedshiftClusterSensor=RedshiftClusterSensor",
    "contrib.sensors.aws_sqs_sensor": "amazon.aws.sensors.sqs SQSSensor=SqsSensor SqsSensor",
    "contrib.sensors.azure_cosmos_sensor": "microsoft.azure.sensors.cosmos AzureCosmosDocumentSensor",
    "contrib.sensors.cassandra_record_sensor": "apache.cassandra.sensors.record CassandraRecordSensor",
    "contrib.sensors.cassandra_table_sensor": "apache.cassandra.sensors.table CassandraTableSensor",
    "contrib.sensors.celery_queue_sensor": "celery.sensors.celery_queue CeleryQueueSensor",
    "contrib.sensors.datadog_sensor": "datadog.sensors.datadog DatadogSensor",
    "contrib.sensors.ftp_sensor": "ftp.sensors.ftp FTPSSensor FTPSensor",
    "contrib.sensors.imap_attachment_sensor": "imap.sensors.imap_attachment ImapAttachmentSensor",
    "contrib.sensors.jira_sensor": "atlassian.jira.sensors.jira JiraSensor JiraTicketSensor",
    "contrib.sensors.mongo_sensor": "mongo.sensors.mongo MongoSensor",
    "contrib.sensors.redis_key_sensor": "redis.sensors.redis_key RedisKeySensor",
    "contrib.sensors.redis_pub_sub_sensor": "redis.sensors.redis_pub_sub RedisPubSubSensor",
    "contrib.sensors.sagemaker_training_sensor": "amazon.aws.sensors.sagemaker SageMakerHook SageMakerTrainingSensor",
    "contrib.sensors.sftp_sensor": "sftp.sensors.sftp SFTPSensor",
    "contrib.sensors.wasb_sensor": "microsoft.azure.sensors.wasb WasbBlobSensor WasbPrefixSensor",
    "hooks.dbapi_hook": "common.sql.hooks.sql DbApiHook",
    "hooks.docker_hook": "docker.hooks.docker DockerHook",
    "hooks.druid_hook": "apache.druid.hooks.druid DruidDbApiHook DruidHook",
    "hooks.hive_hooks": "apache.hive.hooks.hive HiveCliHook HiveMetastoreHook HiveServer2Hook",
    "hooks.http_hook": "http.hooks.http HttpHook",
    "hooks.jdbc_hook": "jdbc.hooks.jdbc JdbcHook",
    "hooks.mssql_hook": "microsoft.mssql.hooks.mssql MsSqlHook",
    "hooks.mysql_hook": "mysql.hooks.mysql MySqlHook",
    "hooks.oracle_hook": "oracle.hooks.oracle OracleHook",
    "hooks.pig_hook": "apache.pig.hooks.pig PigCliHook",
    "hooks.postgres_hook": "postgres.hooks.postgres PostgresHook",
    "hooks.presto_hook": "presto.hooks.presto PrestoHook",
    "hooks.S3_hook": "amazon.aws.hooks.s3 S3Hook",
    "hooks.samba_hook": "samba.hooks.samba SambaHook",
    "hooks.slack_hook": "slack.hooks.slack SlackHook",
    "hooks.sqlite_hook": "sqlite.hooks.sqlite SqliteHook",
    "hooks.webhdfs_hook": "apache.hdfs.hooks.webhdfs WebHDFSHook",
    "hooks.zendesk_hook": "zendesk.hooks.zendesk ZendeskHook",
    "kubernetes.kube_client": "cncf.kubernetes.kube_client get_kube_client",
    "kubernetes.pod_generator": "cncf.kubernetes.pod_generator PodGenerator",
    "kubernetes.secret": "cncf.kubernetes.secret Secret",
    "operators.check_operator": """
        common.sql.operators.sql CheckOperator=SQLCheckOperator IntervalCheckOperator=SQLIntervalCheckOperator
        SQLCheckOperator SQLIntervalCheckOperator SQLThresholdCheckOperator SQLValueCheckOperator
        ThresholdCheckOperator=SQLThresholdCheckOperator ValueCheckOperator=SQLValueCheckOperator""",
    "operators.docker_operator": "docker.operators.docker DockerOperator",
    "operators.druid_check_operator": "apache.druid.operators.druid_check DruidCheckOperator",
    "operators.gcs_to_s3": "amazon.aws.transfers.gcs_to_s3 GCSToS3Operator",
    "operators.generic_transfer": "common.sql.operators.generic_transfer GenericTransfer",
    "operators.google_api_to_s3_transfer":
        "amazon.aws.transfers.google_api_to_s3 GoogleApiToS3Operator GoogleApiToS3Transfer=GoogleApiToS3Operator",
    "operators.hive_operator": "apache.hive.operators.hive HiveOperator",
    "operators.hive_stats_operator": "apache.hive.operators.hive_stats HiveStatsCollectionOperator",
    "operators.hive_to_druid":
        "apache.druid.transfers.hive_to_druid HiveToDruidOperator HiveToDruidTransfer=HiveToDruidOperator",
    "operators.hive_to_mysql":
        "apache.hive.transfers.hive_to_mysql HiveToMySqlOperator HiveToMySqlTransfer=HiveToMySqlOperator",
    "operators.hive_to_samba_operator": "apache.hive.transfers.hive_to_samba HiveToSambaOperator",
    "operators.http_operator": "http.operators.http SimpleHttpOperator",
    "operators.jdbc_operator": "jdbc.operators.jdbc JdbcOperator",
    "operators.mssql_operator": "microsoft.mssql.operators.mssql MsSqlOperator",
    "operators.mssql_to_hive":
        "apache.hive.transfers.mssql_to_hive MsSqlToHiveOperator MsSqlToHiveTransfer=MsSqlToHiveOperator",
    "operators.mysql_operator": "mysql.operators.mysql MySqlOperator",
    "operators.mysql_to_hive":
        "apache.hive.transfers.mysql_to_hive MySqlToHiveOperator MySqlToHiveTransfer=MySqlToHiveOperator",
    "operators.oracle_operator": "oracle.operators.oracle OracleOperator",
    "operators.papermill_operator": "papermill.operators.papermill PapermillOperator",
    "operators.pig_operator": "apache.pig.operators.pig PigOperator",
    "operators.postgres_operator": "postgres.operators.postgres PostgresOperator",
    "operators.presto_check_operator": """
        common.sql.operators.sql PrestoCheckOperator=SQLCheckOperator
        PrestoIntervalCheckOperator=SQLIntervalCheckOperator PrestoValueCheckOperator=SQLValueCheckOperator
        SQLCheckOperator SQLIntervalCheckOperator SQLValueCheckOperator""",
    "operators.presto_to_mysql":
        "mysql.transfers.presto_to_mysql PrestoToMySqlOperator PrestoToMySqlTransfer=PrestoToMySqlOperator",
    "operators.redshift_to_s3_operator":
        "amazon.aws.transfers.redshift_to_s3 RedshiftToS3Operator RedshiftToS3Transfer=RedshiftToS3Operator",
    "operators.s3_file_transform_operator": "amazon.aws.operators.s3 S3FileTransformOperator",
    "operators.s3_to_hive_operator":
        "apache.hive.transfers.s3_to_hive S3ToHiveOperator S3ToHiveTransfer=S3ToHiveOperator",
    "operators.s3_to_redshift_operator":
        "amazon.aws.transfers.s3_to_redshift S3ToRedshiftOperator S3ToRedshiftTransfer=S3ToRedshiftOperator",
    "operators.sensors":
        "http.sensors.http HttpSensor common.sql.sensors.sql SqlSensor amazon.aws.sensors.s3 S3KeySensor",
    "operators.slack_operator": "slack.operators.slack SlackAPIOperator SlackAPIPostOperator",
    "operators.sql": """
        common.sql.operators.sql BaseSQLOperator BranchSQLOperator SQLCheckOperator SQLColumnCheckOperator
        SQLIntervalCheckOperator SQLTableCheckOperator SQLThresholdCheckOperator SQLValueCheckOperator""",
    "operators.sql_branch_operator": "common.sql.operators.sql BranchSQLOperator BranchSqlOperator=BranchSQLOperator",
    "operators.sqlite_operator": "sqlite.operators.sqlite SqliteOperator",
    "sensors.hive_partition_sensor": "apache.hive.sensors.hive_partition HivePartitionSensor",
    "sensors.http_sensor": "http.sensors.http HttpSensor",
    "sensors.metastore_partition_sensor": "apache.hive.sensors.metastore_partition MetastorePartitionSensor",
    "sensors.named_hive_partition_sensor": "apache.hive.sensors.named_hive_partition NamedHivePartitionSensor",
    "sensors.s3_key_sensor": "amazon.aws.sensors.s3 S3KeySensor",
    "sensors.sql": "common.sql.sensors.sql SqlSensor",
    "sensors.sql_sensor": "common.sql.sensors.sql SqlSensor",
    "sensors.web_hdfs_sensor": "apache.hdfs.sensors.web_hdfs WebHdfsSensor",
}
