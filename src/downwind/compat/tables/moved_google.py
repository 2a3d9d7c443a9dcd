"""Airflow 1.10's paths to what now lives in the Google provider, in the form of `moved`."""

# fmt: off
MOVED = {
    "contrib.hooks.bigquery_hook": "google.cloud.hooks.bigquery BigQueryHook",
    "contrib.hooks.datastore_hook": "google.cloud.hooks.datastore DatastoreHook",
    "contrib.hooks.gcp_api_base_hook":
        "google.common.hooks.base_google GoogleBaseHook GoogleCloudBaseHook=GoogleBaseHook",
    "contrib.hooks.gcp_bigtable_hook": "google.cloud.hooks.bigtable BigtableHook",
    "contrib.hooks.gcp_cloud_build_hook": "google.cloud.hooks.cloud_build CloudBuildHook",
    "contrib.hooks.gcp_compute_hook": "google.cloud.hooks.compute ComputeEngineHook GceHook=ComputeEngineHook",
    "contrib.hooks.gcp_container_hook": "google.cloud.hooks.kubernetes_engine GKEClusterHook=GKEHook GKEHook",
    "contrib.hooks.gcp_dataflow_hook": "google.cloud.hooks.dataflow DataFlowHook=DataflowHook DataflowHook",
    "contrib.hooks.gcp_dataproc_hook": "google.cloud.hooks.dataproc DataProcHook=DataprocHook DataprocHook",
    "contrib.hooks.gcp_dlp_hook": "google.cloud.hooks.dlp CloudDLPHook",
    "contrib.hooks.gcp_function_hook": "google.cloud.hooks.functions CloudFunctionsHook GcfHook=CloudFunctionsHook",
    "contrib.hooks.gcp_kms_hook": "google.cloud.hooks.kms CloudKMSHook GoogleCloudKMSHook=CloudKMSHook",
    "contrib.hooks.gcp_natural_language_hook": "google.cloud.hooks.natural_language CloudNaturalLanguageHook",
    "contrib.hooks.gcp_pubsub_hook": "google.cloud.hooks.pubsub PubSubHook",
    "contrib.hooks.gcp_spanner_hook": "google.cloud.hooks.spanner CloudSpannerHook=SpannerHook SpannerHook",
    "contrib.hooks.gcp_speech_to_text_hook":
        "google.cloud.hooks.speech_to_text CloudSpeechToTextHook GCPSpeechToTextHook=CloudSpeechToTextHook",
    "contrib.hooks.gcp_sql_hook": """
        google.cloud.hooks.cloud_sql CloudSQLDatabaseHook CloudSQLHook CloudSqlDatabaseHook=CloudSQLDatabaseHook
        CloudSqlHook=CloudSQLHook""",
    "contrib.hooks.gcp_tasks_hook": "google.cloud.hooks.tasks CloudTasksHook",
    "contrib.hooks.gcp_text_to_speech_hook":
        "google.cloud.hooks.text_to_speech CloudTextToSpeechHook GCPTextToSpeechHook=CloudTextToSpeechHook",
    "contrib.hooks.gcp_transfer_hook": """
        google.cloud.hooks.cloud_storage_transfer_service CloudDataTransferServiceHook
        GCPTransferServiceHook=CloudDataTransferServiceHook""",
    "contrib.hooks.gcp_translate_hook": "google.cloud.hooks.translate CloudTranslateHook",
    "contrib.hooks.gcp_video_intelligence_hook": "google.cloud.hooks.video_intelligence CloudVideoIntelligenceHook",
    "contrib.hooks.gcp_vision_hook": "google.cloud.hooks.vision CloudVisionHook",
    "contrib.hooks.gcs_hook": "google.cloud.hooks.gcs GCSHook GoogleCloudStorageHook=GCSHook",
    "contrib.hooks.gdrive_hook": "google.suite.hooks.drive GoogleDriveHook",
    "contrib.operators.adls_to_gcs":
        "google.cloud.transfers.adls_to_gcs ADLSToGCSOperator AdlsToGoogleCloudStorageOperator=ADLSToGCSOperator",
    "contrib.operators.bigquery_check_operator": """
        google.cloud.operators.bigquery BigQueryCheckOperator BigQueryIntervalCheckOperator
        BigQueryValueCheckOperator""",
    "contrib.operators.bigquery_get_data": "google.cloud.operators.bigquery BigQueryGetDataOperator",
    "contrib.operators.bigquery_operator": """
        google.cloud.operators.bigquery BigQueryCreateEmptyDatasetOperator BigQueryCreateEmptyTableOperator
        BigQueryCreateExternalTableOperator BigQueryDeleteDatasetOperator BigQueryExecuteQueryOperator
        BigQueryGetDatasetOperator BigQueryGetDatasetTablesOperator BigQueryOperator=BigQueryExecuteQueryOperator
        BigQueryUpdateDatasetOperator BigQueryUpsertTableOperator""",
    "contrib.operators.bigquery_table_delete_operator": """
        google.cloud.operators.bigquery BigQueryDeleteTableOperator
        BigQueryTableDeleteOperator=BigQueryDeleteTableOperator""",
    "contrib.operators.bigquery_to_bigquery": "google.cloud.transfers.bigquery_to_bigquery BigQueryToBigQueryOperator",
    "contrib.operators.bigquery_to_gcs": """
        google.cloud.transfers.bigquery_to_gcs BigQueryToCloudStorageOperator=BigQueryToGCSOperator
        BigQueryToGCSOperator""",
    "contrib.operators.bigquery_to_mysql_operator": "google.cloud.transfers.bigquery_to_mysql BigQueryToMySqlOperator",
    "contrib.operators.cassandra_to_gcs": """
        google.cloud.transfers.cassandra_to_gcs CassandraToGCSOperator
        CassandraToGoogleCloudStorageOperator=CassandraToGCSOperator""",
    "contrib.operators.dataflow_operator": """
        google.cloud.operators.dataflow DataflowTemplateOperator=DataflowTemplatedJobStartOperator
        DataflowTemplatedJobStartOperator""",
    "contrib.operators.dataproc_operator": """
        google.cloud.operators.dataproc DataProcJobBaseOperator=DataprocJobBaseOperator
        DataprocClusterCreateOperator=DataprocCreateClusterOperator
        DataprocClusterDeleteOperator=DataprocDeleteClusterOperator DataprocCreateClusterOperator
        DataprocDeleteClusterOperator DataprocInstantiateInlineWorkflowTemplateOperator
        DataprocInstantiateWorkflowTemplateOperator DataprocJobBaseOperator
        DataprocWorkflowTemplateInstantiateInlineOperator=DataprocInstantiateInlineWorkflowTemplateOperator
        DataprocWorkflowTemplateInstantiateOperator=DataprocInstantiateWorkflowTemplateOperator""",
    "contrib.operators.datastore_export_operator": """
        google.cloud.operators.datastore CloudDatastoreExportEntitiesOperator
        DatastoreExportOperator=CloudDatastoreExportEntitiesOperator""",
    "contrib.operators.datastore_import_operator": """
        google.cloud.operators.datastore CloudDatastoreImportEntitiesOperator
        DatastoreImportOperator=CloudDatastoreImportEntitiesOperator""",
    "contrib.operators.file_to_gcs": """
        google.cloud.transfers.local_to_gcs FileToGoogleCloudStorageOperator=LocalFilesystemToGCSOperator
        LocalFilesystemToGCSOperator""",
    "contrib.operators.gcp_bigtable_operator": """
        google.cloud.operators.bigtable BigtableClusterUpdateOperator=BigtableUpdateClusterOperator
        BigtableCreateInstanceOperator BigtableCreateTableOperator BigtableDeleteInstanceOperator
        BigtableDeleteTableOperator BigtableInstanceCreateOperator=BigtableCreateInstanceOperator
        BigtableInstanceDeleteOperator=BigtableDeleteInstanceOperator
        BigtableTableCreateOperator=BigtableCreateTableOperator
        BigtableTableDeleteOperator=BigtableDeleteTableOperator BigtableUpdateClusterOperator
        google.cloud.sensors.bigtable BigtableTableReplicationCompletedSensor
        BigtableTableWaitForReplicationSensor=BigtableTableReplicationCompletedSensor""",
    "contrib.operators.gcp_cloud_build_operator": "google.cloud.operators.cloud_build CloudBuildCreateBuildOperator",
    "contrib.operators.gcp_compute_operator": """
        google.cloud.operators.compute ComputeEngineBaseOperator ComputeEngineCopyInstanceTemplateOperator
        ComputeEngineInstanceGroupUpdateManagerTemplateOperator ComputeEngineSetMachineTypeOperator
        ComputeEngineStartInstanceOperator ComputeEngineStopInstanceOperator
        GceBaseOperator=ComputeEngineBaseOperator
        GceInstanceGroupManagerUpdateTemplateOperator=ComputeEngineInstanceGroupUpdateManagerTemplateOperator
        GceInstanceStartOperator=ComputeEngineStartInstanceOperator
        GceInstanceStopOperator=ComputeEngineStopInstanceOperator
        GceInstanceTemplateCopyOperator=ComputeEngineCopyInstanceTemplateOperator
        GceSetMachineTypeOperator=ComputeEngineSetMachineTypeOperator""",
    "contrib.operators.gcp_container_operator": """
        google.cloud.operators.kubernetes_engine GKEClusterCreateOperator=GKECreateClusterOperator
        GKEClusterDeleteOperator=GKEDeleteClusterOperator GKECreateClusterOperator GKEDeleteClusterOperator
        GKEPodOperator=GKEStartPodOperator GKEStartPodOperator""",
    "contrib.operators.gcp_dlp_operator": """
        google.cloud.operators.dlp CloudDLPCancelDLPJobOperator CloudDLPCreateDLPJobOperator
        CloudDLPCreateDeidentifyTemplateOperator CloudDLPCreateInspectTemplateOperator
        CloudDLPCreateJobTriggerOperator CloudDLPCreateStoredInfoTypeOperator CloudDLPDeidentifyContentOperator
        CloudDLPDeleteDLPJobOperator CloudDLPDeleteDeidentifyTemplateOperator
        CloudDLPDeleteDlpJobOperator=CloudDLPDeleteDLPJobOperator CloudDLPDeleteInspectTemplateOperator
        CloudDLPDeleteJobTriggerOperator CloudDLPDeleteStoredInfoTypeOperator CloudDLPGetDLPJobOperator
        CloudDLPGetDLPJobTriggerOperator CloudDLPGetDeidentifyTemplateOperator
        CloudDLPGetDlpJobOperator=CloudDLPGetDLPJobOperator CloudDLPGetInspectTemplateOperator
        CloudDLPGetJobTripperOperator=CloudDLPGetDLPJobTriggerOperator CloudDLPGetStoredInfoTypeOperator
        CloudDLPInspectContentOperator CloudDLPListDLPJobsOperator CloudDLPListDeidentifyTemplatesOperator
        CloudDLPListDlpJobsOperator=CloudDLPListDLPJobsOperator CloudDLPListInfoTypesOperator
        CloudDLPListInspectTemplatesOperator CloudDLPListJobTriggersOperator CloudDLPListStoredInfoTypesOperator
        CloudDLPRedactImageOperator CloudDLPReidentifyContentOperator CloudDLPUpdateDeidentifyTemplateOperator
        CloudDLPUpdateInspectTemplateOperator CloudDLPUpdateJobTriggerOperator CloudDLPUpdateStoredInfoTypeOperator""",
    "contrib.operators.gcp_function_operator": """
        google.cloud.operators.functions CloudFunctionDeleteFunctionOperator CloudFunctionDeployFunctionOperator
        GcfFunctionDeleteOperator=CloudFunctionDeleteFunctionOperator
        GcfFunctionDeployOperator=CloudFunctionDeployFunctionOperator""",
    "contrib.operators.gcp_natural_language_operator": """
        google.cloud.operators.natural_language
        CloudLanguageAnalyzeEntitiesOperator=CloudNaturalLanguageAnalyzeEntitiesOperator
        CloudLanguageAnalyzeEntitySentimentOperator=CloudNaturalLanguageAnalyzeEntitySentimentOperator
        CloudLanguageAnalyzeSentimentOperator=CloudNaturalLanguageAnalyzeSentimentOperator
        CloudLanguageClassifyTextOperator=CloudNaturalLanguageClassifyTextOperator
        CloudNaturalLanguageAnalyzeEntitiesOperator CloudNaturalLanguageAnalyzeEntitySentimentOperator
        CloudNaturalLanguageAnalyzeSentimentOperator CloudNaturalLanguageClassifyTextOperator""",
    "contrib.operators.gcp_spanner_operator": """
        google.cloud.operators.spanner
        CloudSpannerInstanceDatabaseDeleteOperator=SpannerDeleteDatabaseInstanceOperator
        CloudSpannerInstanceDatabaseDeployOperator=SpannerDeployDatabaseInstanceOperator
        CloudSpannerInstanceDatabaseQueryOperator=SpannerQueryDatabaseInstanceOperator
        CloudSpannerInstanceDatabaseUpdateOperator=SpannerUpdateDatabaseInstanceOperator
        CloudSpannerInstanceDeleteOperator=SpannerDeleteInstanceOperator
        CloudSpannerInstanceDeployOperator=SpannerDeployInstanceOperator SpannerDeleteDatabaseInstanceOperator
        SpannerDeleteInstanceOperator SpannerDeployDatabaseInstanceOperator SpannerDeployInstanceOperator
        SpannerQueryDatabaseInstanceOperator SpannerUpdateDatabaseInstanceOperator""",
    "contrib.operators.gcp_speech_to_text_operator": """
        google.cloud.operators.speech_to_text CloudSpeechToTextRecognizeSpeechOperator
        GcpSpeechToTextRecognizeSpeechOperator=CloudSpeechToTextRecognizeSpeechOperator""",
    "contrib.operators.gcp_sql_operator": """
        google.cloud.operators.cloud_sql CloudSQLBaseOperator CloudSQLCreateInstanceDatabaseOperator
        CloudSQLCreateInstanceOperator CloudSQLDeleteInstanceDatabaseOperator CloudSQLDeleteInstanceOperator
        CloudSQLExecuteQueryOperator CloudSQLExportInstanceOperator CloudSQLImportInstanceOperator
        CloudSQLInstancePatchOperator CloudSQLPatchInstanceDatabaseOperator
        CloudSqlBaseOperator=CloudSQLBaseOperator CloudSqlInstanceCreateOperator=CloudSQLCreateInstanceOperator
        CloudSqlInstanceDatabaseCreateOperator=CloudSQLCreateInstanceDatabaseOperator
        CloudSqlInstanceDatabaseDeleteOperator=CloudSQLDeleteInstanceDatabaseOperator
        CloudSqlInstanceDatabasePatchOperator=CloudSQLPatchInstanceDatabaseOperator
        CloudSqlInstanceDeleteOperator=CloudSQLDeleteInstanceOperator
        CloudSqlInstanceExportOperator=CloudSQLExportInstanceOperator
        CloudSqlInstanceImportOperator=CloudSQLImportInstanceOperator
        CloudSqlInstancePatchOperator=CloudSQLInstancePatchOperator
        CloudSqlQueryOperator=CloudSQLExecuteQueryOperator""",
    "contrib.operators.gcp_tasks_operator": """
        google.cloud.operators.tasks CloudTasksQueueCreateOperator CloudTasksQueueDeleteOperator
        CloudTasksQueueGetOperator CloudTasksQueuePauseOperator CloudTasksQueuePurgeOperator
        CloudTasksQueueResumeOperator CloudTasksQueueUpdateOperator CloudTasksQueuesListOperator
        CloudTasksTaskCreateOperator CloudTasksTaskDeleteOperator CloudTasksTaskGetOperator
        CloudTasksTaskRunOperator CloudTasksTasksListOperator""",
    "contrib.operators.gcp_text_to_speech_operator": """
        google.cloud.operators.text_to_speech CloudTextToSpeechSynthesizeOperator
        GcpTextToSpeechSynthesizeOperator=CloudTextToSpeechSynthesizeOperator""",
    "contrib.operators.gcp_transfer_operator": """
        google.cloud.operators.cloud_storage_transfer_service CloudDataTransferServiceCancelOperationOperator
        CloudDataTransferServiceCreateJobOperator CloudDataTransferServiceDeleteJobOperator
        CloudDataTransferServiceGCSToGCSOperator CloudDataTransferServiceGetOperationOperator
        CloudDataTransferServiceListOperationsOperator CloudDataTransferServicePauseOperationOperator
        CloudDataTransferServiceResumeOperationOperator CloudDataTransferServiceS3ToGCSOperator
        CloudDataTransferServiceUpdateJobOperator
        GcpTransferServiceJobCreateOperator=CloudDataTransferServiceCreateJobOperator
        GcpTransferServiceJobDeleteOperator=CloudDataTransferServiceDeleteJobOperator
        GcpTransferServiceJobUpdateOperator=CloudDataTransferServiceUpdateJobOperator
        GcpTransferServiceOperationCancelOperator=CloudDataTransferServiceCancelOperationOperator
        GcpTransferServiceOperationGetOperator=CloudDataTransferServiceGetOperationOperator
        GcpTransferServiceOperationPauseOperator=CloudDataTransferServicePauseOperationOperator
        GcpTransferServiceOperationResumeOperator=CloudDataTransferServiceResumeOperationOperator
        GcpTransferServiceOperationsListOperator=CloudDataTransferServiceListOperationsOperator
        GoogleCloudStorageToGoogleCloudStorageTransferOperator=CloudDataTransferServiceGCSToGCSOperator
        S3ToGoogleCloudStorageTransferOperator=CloudDataTransferServiceS3ToGCSOperator""",
    "contrib.operators.gcp_translate_operator": "google.cloud.operators.translate CloudTranslateTextOperator",
    "contrib.operators.gcp_translate_speech_operator": """
        google.cloud.operators.translate_speech CloudTranslateSpeechOperator
        GcpTranslateSpeechOperator=CloudTranslateSpeechOperator""",
    "contrib.operators.gcp_video_intelligence_operator": """
        google.cloud.operators.video_intelligence CloudVideoIntelligenceDetectVideoExplicitContentOperator
        CloudVideoIntelligenceDetectVideoLabelsOperator CloudVideoIntelligenceDetectVideoShotsOperator""",
    "contrib.operators.gcp_vision_operator": """
        google.cloud.operators.vision CloudVisionAddProductToProductSetOperator
        CloudVisionAnnotateImageOperator=CloudVisionImageAnnotateOperator CloudVisionCreateProductOperator
        CloudVisionCreateProductSetOperator CloudVisionCreateReferenceImageOperator CloudVisionDeleteProductOperator
        CloudVisionDeleteProductSetOperator CloudVisionDetectDocumentTextOperator=CloudVisionTextDetectOperator
        CloudVisionDetectImageLabelsOperator CloudVisionDetectImageSafeSearchOperator CloudVisionDetectTextOperator
        CloudVisionGetProductOperator CloudVisionGetProductSetOperator CloudVisionImageAnnotateOperator
        CloudVisionProductCreateOperator=CloudVisionCreateProductOperator
        CloudVisionProductDeleteOperator=CloudVisionDeleteProductOperator
        CloudVisionProductGetOperator=CloudVisionGetProductOperator
        CloudVisionProductSetCreateOperator=CloudVisionCreateProductSetOperator
        CloudVisionProductSetDeleteOperator=CloudVisionDeleteProductSetOperator
        CloudVisionProductSetGetOperator=CloudVisionGetProductSetOperator
        CloudVisionProductSetUpdateOperator=CloudVisionUpdateProductSetOperator
        CloudVisionProductUpdateOperator=CloudVisionUpdateProductOperator
        CloudVisionReferenceImageCreateOperator=CloudVisionCreateReferenceImageOperator
        CloudVisionRemoveProductFromProductSetOperator CloudVisionTextDetectOperator
        CloudVisionUpdateProductOperator CloudVisionUpdateProductSetOperator""",
    "contrib.operators.gcs_acl_operator": """
        google.cloud.operators.gcs GCSBucketCreateAclEntryOperator GCSObjectCreateAclEntryOperator
        GoogleCloudStorageBucketCreateAclEntryOperator=GCSBucketCreateAclEntryOperator
        GoogleCloudStorageObjectCreateAclEntryOperator=GCSObjectCreateAclEntryOperator""",
    "contrib.operators.gcs_delete_operator":
        "google.cloud.operators.gcs GCSDeleteObjectsOperator GoogleCloudStorageDeleteOperator=GCSDeleteObjectsOperator",
    "contrib.operators.gcs_download_operator": """
        google.cloud.transfers.gcs_to_local GCSToLocalFilesystemOperator
        GoogleCloudStorageDownloadOperator=GCSToLocalFilesystemOperator""",
    "contrib.operators.gcs_list_operator":
        "google.cloud.operators.gcs GCSListObjectsOperator GoogleCloudStorageListOperator=GCSListObjectsOperator",
    "contrib.operators.gcs_operator": """
        google.cloud.operators.gcs GCSCreateBucketOperator
        GoogleCloudStorageCreateBucketOperator=GCSCreateBucketOperator""",
    "contrib.operators.gcs_to_bq": """
        google.cloud.transfers.gcs_to_bigquery GCSToBigQueryOperator
        GoogleCloudStorageToBigQueryOperator=GCSToBigQueryOperator""",
    "contrib.operators.gcs_to_gcs": """
        google.cloud.transfers.gcs_to_gcs GCSToGCSOperator
        GoogleCloudStorageToGoogleCloudStorageOperator=GCSToGCSOperator""",
    "contrib.operators.gcs_to_gdrive_operator": "google.suite.transfers.gcs_to_gdrive GCSToGoogleDriveOperator",
    "contrib.operators.mssql_to_gcs":
        "google.cloud.transfers.mssql_to_gcs MSSQLToGCSOperator MsSqlToGoogleCloudStorageOperator=MSSQLToGCSOperator",
    "contrib.operators.mysql_to_gcs":
        "google.cloud.transfers.mysql_to_gcs MySQLToGCSOperator MySqlToGoogleCloudStorageOperator=MySQLToGCSOperator",
    "contrib.operators.postgres_to_gcs_operator": """
        google.cloud.transfers.postgres_to_gcs PostgresToGCSOperator
        PostgresToGoogleCloudStorageOperator=PostgresToGCSOperator""",
    "contrib.operators.pubsub_operator": """
        google.cloud.operators.pubsub PubSubCreateSubscriptionOperator PubSubCreateTopicOperator
        PubSubDeleteSubscriptionOperator PubSubDeleteTopicOperator PubSubPublishMessageOperator
        PubSubPublishOperator=PubSubPublishMessageOperator
        PubSubSubscriptionCreateOperator=PubSubCreateSubscriptionOperator
        PubSubSubscriptionDeleteOperator=PubSubDeleteSubscriptionOperator
        PubSubTopicCreateOperator=PubSubCreateTopicOperator PubSubTopicDeleteOperator=PubSubDeleteTopicOperator""",
    "contrib.operators.s3_to_gcs_operator": "google.cloud.transfers.s3_to_gcs S3ToGCSOperator",
    "contrib.operators.s3_to_gcs_transfer_operator":
        "google.cloud.operators.cloud_storage_transfer_service CloudDataTransferServiceS3ToGCSOperator",
    "contrib.operators.sql_to_gcs": """
        google.cloud.transfers.sql_to_gcs BaseSQLToGCSOperator
        BaseSQLToGoogleCloudStorageOperator=BaseSQLToGCSOperator""",
    "contrib.secrets.gcp_secrets_manager": """
        google.cloud.secrets.secret_manager CloudSecretManagerBackend
        CloudSecretsManagerBackend=CloudSecretManagerBackend""",
    "contrib.sensors.bigquery_sensor":
        "google.cloud.sensors.bigquery BigQueryTableExistenceSensor BigQueryTableSensor=BigQueryTableExistenceSensor",
    "contrib.sensors.gcp_transfer_sensor": """
        google.cloud.sensors.cloud_storage_transfer_service CloudDataTransferServiceJobStatusSensor
        GCPTransferServiceWaitForJobStatusSensor=CloudDataTransferServiceJobStatusSensor""",
    "contrib.sensors.gcs_sensor": """
        google.cloud.sensors.gcs GCSObjectExistenceSensor GCSObjectUpdateSensor GCSObjectsWithPrefixExistenceSensor
        GCSUploadSessionCompleteSensor GoogleCloudStorageObjectSensor=GCSObjectExistenceSensor
        GoogleCloudStorageObjectUpdatedSensor=GCSObjectUpdateSensor
        GoogleCloudStoragePrefixSensor=GCSObjectsWithPrefixExistenceSensor
        GoogleCloudStorageUploadSessionCompleteSensor=GCSUploadSessionCompleteSensor""",
    "contrib.sensors.pubsub_sensor": "google.cloud.sensors.pubsub PubSubPullSensor",
}
