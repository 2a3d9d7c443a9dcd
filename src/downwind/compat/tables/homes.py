"""Where each object lives under `downwind`. The other tables name objects, and only this one says where they are."""

# fmt: off
PARTITIONED = "CronPartitionTimetable PartitionedAssetTimetable PartitionedAtRuntime"
KEY_MAPPERS = "AllowedKeyMapper ChainMapper FixedKeyMapper IdentityMapper PartitionMapper ProductMapper RollupMapper"
TIME_MAPPERS = """
    FanOutMapper StartOfDayMapper StartOfHourMapper StartOfMonthMapper StartOfQuarterMapper StartOfWeekMapper
    StartOfYearMapper"""
WINDOWS = "DayWindow HourWindow MonthWindow QuarterWindow SegmentWindow WeekWindow Window YearWindow"
EXCEPTIONS = """
    AirflowBadRequest AirflowClusterPolicyError AirflowClusterPolicySkipDag AirflowClusterPolicyViolation
    AirflowConfigException AirflowContextDeprecationWarning AirflowDagCycleException AirflowDagDuplicatedIdException
    AirflowDagInconsistent AirflowException AirflowFailException AirflowFileParseException
    AirflowInactiveAssetInInletOrOutletException AirflowInternalRuntimeError AirflowNotFoundException
    AirflowOptionalProviderFeatureException AirflowProviderDeprecationWarning AirflowRescheduleException
    AirflowRuntimeError AirflowSecretsBackendAccessDenied AirflowSensorTimeout AirflowSkipException
    AirflowTaskTerminated AirflowTaskTimeout AirflowTimetableInvalid AirflowUnsupportedFileTypeException
    ConnectionNotUnique DagCodeNotFound DagNotFound DagRunAlreadyExists DagRunNotFound DagRunTriggerException
    DagRunTypeNotAllowed DeserializationError DeserializingResultError DownstreamTasksSkipped DuplicateTaskIdFound
    ErrorType FailFastDagInvalidTriggerRule FailStopDagInvalidTriggerRule InvalidStatsNameException NodeNotFound
    NotMapped ParamValidationError PodMutationHookException PodReconciliationError PoolNotFound
    RemovedInAirflow3Warning RemovedInAirflow4Warning SerializationError TaskAlreadyInTaskGroup TaskAwaitingInput
    TaskDeferralError TaskDeferralTimeout TaskDeferred TaskInstanceNotFound TaskNotFound UnknownExecutorException
    UnmappableOperator UnmappableXComLengthPushed UnmappableXComTypePushed VariableNotUnique XComForMappingNotPushed
    XComNotFound
"""
STANDARD_EXCEPTIONS = """
    AirflowExternalTaskSensorException DuplicateStateError ExternalDagDeletedError ExternalDagFailedError
    ExternalDagNotFoundError ExternalTaskFailedError ExternalTaskGroupFailedError ExternalTaskGroupNotFoundError
    ExternalTaskNotFoundError HITLRejectException HITLTimeoutError HITLTriggerEventError
"""
TIMEZONE = """
    coerce_datetime convert_to_utc datetime from_timestamp is_localized is_naive local_timezone make_aware make_naive
    parse parse_timezone td_format utc utc_epoch utcnow
"""
MACROS = "datetime_diff_for_humans ds_add ds_format ds_format_locale"
SKIPPING = "SkipMixin XCOM_SKIPMIXIN_FOLLOWED XCOM_SKIPMIXIN_KEY XCOM_SKIPMIXIN_SKIPPED"
EMAIL = "build_mime_message get_email_address_list send_email send_email_smtp send_mime_email"
TRIGGERS = """
    BaseEventTrigger BaseTaskEndEvent BaseTrigger StartTriggerArgs TaskFailedEvent TaskSkippedEvent TaskSuccessEvent
    TriggerEvent
"""
SQL_HANDLERS = "fetch_all_handler fetch_one_handler return_single_query_results"
SQL_CHECKS = "SQLCheckOperator SQLIntervalCheckOperator SQLThresholdCheckOperator SQLValueCheckOperator"
HELPERS = """
    as_flattened_list as_tuple at_most_one chunks convert_camel_to_snake exactly_one is_container merge_dicts
    parse_template_string partition prune_dict reduce_in_chunks render_template_as_native render_template_to_string
"""
TABLE_MODELS = """
    Base DagModel DagPickle DagTag DagWarning ID_LEN Job Log Pool RenderedTaskInstanceFields SlaMiss TaskFail
    TaskReschedule Trigger clear_task_instances
"""
DEADLINES = """
    AverageRuntimeDeadline BaseDeadlineReference DagRunLogicalDateDeadline DagRunQueuedAtDeadline DeadlineAlert
    DeadlineReference FixedDatetimeDeadline VariableInterval deadline_reference
"""
LINEAGE = "HookLineage HookLineageCollector HookLineageReader NoOpCollector get_hook_lineage_collector"
CONF_FUNCTIONS = "get getboolean getfloat getint getsection has_option get_airflow_home"
SETTINGS = "AIRFLOW_HOME DAGS_FOLDER LOGGING_LEVEL LOG_FORMAT PLUGINS_FOLDER SIMPLE_LOG_FORMAT TIMEZONE"
TASK_DEFAULTS = "DEFAULT_OWNER DEFAULT_QUEUE DEFAULT_RETRIES"
ASSET_ACCESSORS = """
    InletEventsAccessor InletEventsAccessors OutletEventAccessor OutletEventAccessors TriggeringAssetEventsAccessor
"""
DECORATING = """
    DecoratedMappedOperator DecoratedOperator TaskDecorator _TaskDecorator get_unique_task_id task_decorator_factory
"""
RETRY_POLICIES = "ExceptionRetryPolicy RetryAction RetryDecision RetryPolicy RetryRule"
HUMAN_INPUT = "ApprovalOperator HITLBranchOperator HITLEntryOperator HITLOperator request_input"
VERSION_FLAGS = " ".join(f"AIRFLOW_V_3_{minor}_PLUS" for minor in range(5))
XCOM_ARGS = "ConcatXComArg MapXComArg PlainXComArg XComArg ZipXComArg"

HOMES = {
    "sdk.asset_events": ASSET_ACCESSORS,
    "sdk.assets": """
        Asset AssetAlias AssetAll AssetAny AssetNameRef AssetRef AssetUriRef AssetWatcher BaseAsset Dataset
        DatasetAlias Metadata Model""",
    "sdk.branching": f"BaseBranchOperator BranchMixIn {SKIPPING}",
    "sdk.calling": "KeywordParameters determine_kwargs is_async_callable make_kwargs_callable",
    "sdk.config": "conf",
    "sdk.connection": "Connection",
    "sdk.context": """
        AIRFLOW_VAR_NAME_FORMAT_MAPPING Context KNOWN_CONTEXT_KEYS _CURRENT_CONTEXT context_copy_partial context_merge
        context_to_airflow_vars get_current_context set_current_context""",
    "sdk.context_keys": "ConnectionAccessor VariableAccessor",
    "sdk.dag": "DAG dag",
    "sdk.dag_run": "DagRun",
    "sdk.dagbag": "DagBag check_cycle",
    "sdk.decorators": "TaskDecoratorCollection asset result setup task task_group teardown",
    "sdk.decorators.assets": "AssetDefinition",
    "sdk.decorators.base": DECORATING,
    "sdk.decorators.source": "remove_task_decorator",
    "sdk.defaults": "BaseOperatorMeta apply_defaults",
    "sdk.edges": "DependencyMixin EdgeModifier Label chain chain_linear cross_downstream",
    "sdk.email": EMAIL,
    "sdk.exceptions": EXCEPTIONS,
    "sdk.expansion": "MappedArgument",
    "sdk.filesystems": "ObjectStore attach get_fs has_fs",
    "sdk.groups": "MappedTaskGroup TaskGroup",
    "sdk.hook": "BaseHook",
    "sdk.human_input": "HITLUser upsert_hitl_detail",
    "sdk.ids": "validate_group_key validate_key",
    "sdk.importing": "import_string qualname",
    "sdk.jinja": "FILTERS NativeEnvironment SandboxedEnvironment",
    "sdk.links": "BaseOperatorLink",
    "sdk.listeners": "hookimpl",
    "sdk.loading": "AirflowParsingContext get_parsing_context get_unique_dag_module_name",
    "sdk.log": "Logger LoggingMixin",
    "sdk.macros": MACROS,
    "sdk.mapping": "MappedOperator OperatorPartial",
    "sdk.masking": "mask_secret redact should_hide_value_for_key",
    "sdk.deadlines": DEADLINES + " AsyncCallback Callback SyncCallback",
    "sdk.node": "DAGNode",
    "sdk.notifier": "BaseNotifier",
    "sdk.notset": "ArgNotSet NOTSET is_arg_set",
    "sdk.object_storage": "ObjectStoragePath",
    "sdk.operator": "BaseAsyncOperator BaseOperator",
    "sdk.params": "DagParam Param ParamsDict process_params",
    "sdk.plugins": "AirflowPlugin AirflowPluginException",
    "sdk.retry_policy": f"ChainRetryPolicy {RETRY_POLICIES}",
    "sdk.scope": "DagContext TaskGroupContext",
    "sdk.secret_files": "LocalFilesystemBackend load_connections_dict load_variables",
    "sdk.secrets": "BaseSecretsBackend EnvironmentVariablesBackend get_custom_secret_backend",
    "sdk.sensor": "BaseSensorOperator PokeReturnValue poke_mode_only",
    "sdk.serde": "XComDecoder XComEncoder deserialize serialize",
    "sdk.setup_teardown": "SetupTeardownContext",
    "sdk.shared_streams": "AdvanceItem AdvanceOutcome SharedStreamProducer reject_shared_stream_event",
    "sdk.states": "DagRunState DagRunTriggeredByType DagRunType State TaskInstanceState TerminalTIState TriggerRule",
    "sdk.task_instance": "TaskInstance TaskInstanceKey",
    "sdk.task_node": "AbstractOperator",
    "sdk.templates": "LiteralValue Templater literal",
    "sdk.refusals": "AssetAccessControl",
    "sdk.state_stores": "AssetStateStoreAccessor AssetStateStoreAccessors NEVER_EXPIRE TaskStateStoreAccessor",
    "sdk.timetables": """
        AssetOrTimeSchedule AssetTriggeredTimetable ContinuousTimetable CronDataIntervalTimetable CronTriggerTimetable
        DagRunInfo DataInterval DeltaDataIntervalTimetable DeltaTriggerTimetable EventsTimetable
        MultipleCronTriggerTimetable NullTimetable OnceTimetable TimeRestriction Timetable""",
    "sdk.timetables.partitioned": PARTITIONED,
    "core.partitions.mappers": KEY_MAPPERS,
    "core.partitions.temporal": f"{TIME_MAPPERS} BaseTemporalMapper",
    "core.partitions.windows": f"{WINDOWS} MinimumCount WaitForAll WaitPolicy",
    "sdk.timetables.built_in": "CronMixin",
    "sdk.timezone": TIMEZONE,
    "sdk.triggers": TRIGGERS,
    "sdk.variable": "Variable",
    "sdk.weights": "PriorityWeightStrategy WeightRule",
    "sdk.xcom": "BaseXCom LazyXComSequence MAX_XCOM_SIZE XCOM_RETURN_KEY XCom resolve_xcom_backend",
    "sdk.xcom_arg": f"ResolveMixin {XCOM_ARGS}",

    "operators.assets": "AssetEventSensor DataIntervalEnd DataIntervalStart LogicalDate RunAfter RunStart",
    "operators.bash": "BashOperator BashSensor",
    "operators.calendar": """
        BranchDateTimeOperator BranchDayOfWeekOperator DayOfWeekSensor LatestOnlyOperator WeekDay
        target_times_as_dates""",
    "operators.clock": """
        DateTimeSensor DateTimeSensorAsync DateTimeTrigger TimeDeltaSensor TimeDeltaSensorAsync TimeDeltaTrigger
        TimeSensor TimeSensorAsync WaitSensor""",
    "operators.decorators": """
        DecoratedSensorOperator _BashDecoratedOperator _PythonDecoratedOperator bash_task branch_external_python_task
        branch_task branch_virtualenv_task external_python_task python_task sensor_task short_circuit_task stub
        virtualenv_task""",
    "operators.email": "BackendEmailOperator",
    "operators.empty": "EmptyOperator SmoothOperator SubDagOperator",
    "operators.environments": "PackageIndexHook _execute_in_subprocess prepare_virtualenv write_python_script",
    "operators.exceptions": STANDARD_EXCEPTIONS,
    "operators.external_task": "ExternalDagLink ExternalTaskMarker ExternalTaskSensor WorkflowTrigger",
    "operators.files": "DirectoryFileDeleteTrigger FSHook FileDeleteTrigger FileSensor FileTrigger",
    "operators.http.hook": "HttpHook",
    "operators.http.operator": "HttpNotifier HttpOperator HttpSensor send_http_notification",
    "operators.http.triggers": "HttpEventTrigger HttpSensorTrigger HttpTrigger",
    "operators.human_input": f"HITLTriggerEventSuccessPayload {HUMAN_INPUT}",
    "operators.processes": "SubprocessHook SubprocessResult working_directory",
    "operators.python": "BranchPythonOperator PythonOperator PythonSensor ShortCircuitOperator",
    "operators.smtp": "EmailOperator SmtpHook SmtpNotifier send_smtp_notification",
    "operators.sql.checks": SQL_CHECKS,
    "operators.sql.decorator": "sql_task",
    "operators.sql.handlers": SQL_HANDLERS,
    "operators.sql.hook": "DbApiHook",
    "operators.sql.postgres": "PostgresHook",
    "operators.sql.quality": "SQLColumnCheckOperator SQLTableCheckOperator",
    "operators.sql.query": "BaseSQLOperator BranchSQLOperator SQLExecuteQueryOperator SqlSensor SqlSensorTrigger",
    "operators.sql.sqlite": "SqliteHook",
    "operators.sql.transfer": "GenericTransfer SQLBulkLoadOperator SQLInsertRowsOperator",
    "operators.trigger_dagrun": """
        DagIsPaused DagStateTrigger TriggerDagRunLink TriggerDagRunOperator XCOM_LOGICAL_DATE_ISO XCOM_RUN_ID""",
    "operators.virtualenv": """
        BranchExternalPythonOperator BranchPythonVirtualenvOperator ExternalPythonOperator PythonVirtualenvOperator
        _BasePythonVirtualenvOperator _SERIALIZERS is_venv_installed""",

    "compat.adapters.authoring": """
        ScheduleInterval coerce_to_core_timetable context_get_outlet_events create_executable_runner""",
    "compat.adapters.database": f"""
        AssetEvent AssetModel DagCode NEW_SESSION ParseImportError SerializedDagModel Session create_session delete_dag
        engine initdb merge_conn provide_session set_state {TABLE_MODELS}""",
    "compat.adapters.dates": "cron_presets date_range days_ago parse_execution_date",
    "compat.adapters.helpers": f"get_random_string md5 to_boolean {HELPERS}",
    "compat.adapters.kerberos": "get_components get_kerberos_principal renew_from_kt replace_hostname_pattern",
    "compat.adapters.lineage": f"AssetLineageInfo Column ExtraLineageInfo File Table Tag User {LINEAGE}",
    "compat.adapters.modules": "DeprecatedImportWarning add_deprecated_classes is_valid_dotpath iter_namespace",
    "compat.adapters.providers_manager": "DialectInfo HookInfo ProvidersManager",
    "compat.adapters.records": "AssetAliasDetails AssetDetails SET_DURING_EXECUTION",
    "compat.adapters.resumable": "ResumableJobMixin",
    "compat.adapters.runs": "Client build_airflow_dagrun_url expand_alias_to_assets trigger_dag",
    "compat.adapters.settings": f"AIRFLOW_CONFIG pod_mutation_hook {CONF_FUNCTIONS} {SETTINGS} {TASK_DEFAULTS}",
    "compat.adapters.stats": "Stats",
    "compat.adapters.system": """
        correct_maybe_zipped get_host_ip_address get_hostname list_py_file_paths mkdirs patch_environ timeout""",
    "compat.version": f"version {VERSION_FLAGS}",
}
