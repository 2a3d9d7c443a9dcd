"""Where each object lives under `downwind`. The other tables name objects, and only this one says where they are."""

# fmt: off
EXCEPTIONS = """
    AirflowBadRequest AirflowClusterPolicyError AirflowClusterPolicySkipDag AirflowClusterPolicyViolation
    AirflowConfigException AirflowDagCycleException AirflowDagDuplicatedIdException AirflowException
    AirflowFailException AirflowNotFoundException AirflowOptionalProviderFeatureException
    AirflowProviderDeprecationWarning AirflowRescheduleException AirflowRuntimeError AirflowSensorTimeout
    AirflowSkipException AirflowTaskTerminated AirflowTaskTimeout AirflowTimetableInvalid DagNotFound
    DagRunAlreadyExists DagRunNotFound DeserializingResultError DuplicateTaskIdFound FailFastDagInvalidTriggerRule
    NodeNotFound ParamValidationError PoolNotFound RemovedInAirflow3Warning RemovedInAirflow4Warning
    SerializationError TaskAlreadyInTaskGroup TaskDeferralError TaskDeferralTimeout TaskDeferred TaskInstanceNotFound
    TaskNotFound UnmappableXComTypePushed XComForMappingNotPushed XComNotFound
"""
STANDARD_EXCEPTIONS = """
    AirflowExternalTaskSensorException DuplicateStateError ExternalDagDeletedError ExternalDagFailedError
    ExternalDagNotFoundError ExternalTaskFailedError ExternalTaskGroupFailedError ExternalTaskGroupNotFoundError
    ExternalTaskNotFoundError
"""
TIMEZONE = """
    coerce_datetime convert_to_utc datetime from_timestamp is_localized is_naive local_timezone make_aware make_naive
    parse parse_timezone td_format utc utc_epoch utcnow
"""
MACROS = "datetime_diff_for_humans ds_add ds_format ds_format_locale"
SKIPPING = "SkipMixin XCOM_SKIPMIXIN_FOLLOWED XCOM_SKIPMIXIN_KEY XCOM_SKIPMIXIN_SKIPPED"
EMAIL = "build_mime_message get_email_address_list send_email send_email_smtp send_mime_email"
TRIGGERS = """
    BaseEventTrigger BaseTrigger StartTriggerArgs TaskFailedEvent TaskSkippedEvent TaskSuccessEvent TriggerEvent
"""
SQL_HANDLERS = "fetch_all_handler fetch_one_handler return_single_query_results"
SQL_CHECKS = "SQLCheckOperator SQLIntervalCheckOperator SQLThresholdCheckOperator SQLValueCheckOperator"
HELPERS = """
    as_flattened_list as_tuple at_most_one chunks convert_camel_to_snake exactly_one is_container merge_dicts
    parse_template_string partition prune_dict reduce_in_chunks render_template_as_native render_template_to_string
    validate_key
"""
TABLE_MODELS = """
    Base DagModel DagPickle DagTag DagWarning Log Pool RenderedTaskInstanceFields SlaMiss TaskFail TaskReschedule
    Trigger
"""

HOMES = {
    "core.spec": "TriggerRule",

    "sdk.assets": """
        Asset AssetAlias AssetAll AssetAny AssetNameRef AssetRef AssetUriRef AssetWatcher BaseAsset Dataset
        DatasetAlias Metadata Model""",
    "sdk.branching": f"BaseBranchOperator BranchMixIn {SKIPPING}",
    "sdk.callables": "is_async_callable",
    "sdk.config": "conf",
    "sdk.connection": "Connection",
    "sdk.context": "Context KNOWN_CONTEXT_KEYS context_merge context_to_airflow_vars get_current_context",
    "sdk.dag": "DAG dag",
    "sdk.dag_run": "DagRun",
    "sdk.dagbag": "DagBag",
    "sdk.decorators": "asset setup task task_group teardown",
    "sdk.decorators.base": "DecoratedOperator TaskDecorator _TaskDecorator get_unique_task_id task_decorator_factory",
    "sdk.decorators.source": "remove_task_decorator",
    "sdk.defaults": "BaseOperatorMeta",
    "sdk.edges": "DependencyMixin EdgeModifier Label chain chain_linear cross_downstream",
    "sdk.email": EMAIL,
    "sdk.exceptions": EXCEPTIONS,
    "sdk.expansion": "MappedArgument",
    "sdk.groups": "MappedTaskGroup TaskGroup",
    "sdk.hook": "BaseHook",
    "sdk.links": "BaseOperatorLink",
    "sdk.loading": "get_parsing_context",
    "sdk.log": "LoggingMixin",
    "sdk.macros": MACROS,
    "sdk.mapping": "MappedOperator OperatorPartial",
    "sdk.masking": "mask_secret redact",
    "sdk.node": "DAGNode",
    "sdk.notifier": "BaseNotifier",
    "sdk.notset": "ArgNotSet NOTSET",
    "sdk.object_storage": "ObjectStoragePath",
    "sdk.operator": "BaseAsyncOperator BaseOperator",
    "sdk.params": "DagParam Param ParamsDict process_params",
    "sdk.plugins": "AirflowPlugin",
    "sdk.policies": "hookimpl",
    "sdk.scope": "DagContext TaskGroupContext",
    "sdk.secrets": "BaseSecretsBackend EnvironmentVariablesBackend LocalFilesystemBackend",
    "sdk.sensor": "BaseSensorOperator PokeReturnValue poke_mode_only",
    "sdk.states": "DagRunState DagRunType State TaskInstanceState",
    "sdk.task_instance": "TaskInstance TaskInstanceKey",
    "sdk.task_node": "AbstractOperator",
    "sdk.templates": "literal",
    "sdk.timetables": """
        AssetOrTimeSchedule AssetTriggeredTimetable ContinuousTimetable CronDataIntervalTimetable CronTriggerTimetable
        DagRunInfo DataInterval DeltaDataIntervalTimetable DeltaTriggerTimetable EventsTimetable
        MultipleCronTriggerTimetable NullTimetable OnceTimetable TimeRestriction Timetable""",
    "sdk.timezone": TIMEZONE,
    "sdk.triggers": TRIGGERS,
    "sdk.variable": "Variable",
    "sdk.weights": "PriorityWeightStrategy WeightRule",
    "sdk.xcom": "BaseXCom LazyXComSequence XCOM_RETURN_KEY XCom",
    "sdk.xcom_arg": "PlainXComArg XComArg",

    "operators.assets": "AssetEventSensor DataIntervalEnd DataIntervalStart LogicalDate RunAfter RunStart",
    "operators.bash": "BashOperator BashSensor SubprocessHook SubprocessResult working_directory",
    "operators.calendar": """
        BranchDateTimeOperator BranchDayOfWeekOperator DayOfWeekSensor LatestOnlyOperator WeekDay
        target_times_as_dates""",
    "operators.clock": """
        DateTimeSensor DateTimeSensorAsync DateTimeTrigger TimeDeltaSensor TimeDeltaSensorAsync TimeDeltaTrigger
        TimeSensor TimeSensorAsync WaitSensor""",
    "operators.decorators": """
        bash_task branch_external_python_task branch_task branch_virtualenv_task external_python_task python_task
        sensor_task short_circuit_task stub virtualenv_task""",
    "operators.empty": "EmptyOperator SmoothOperator SubDagOperator",
    "operators.environments": "PackageIndexHook prepare_virtualenv write_python_script",
    "operators.exceptions": STANDARD_EXCEPTIONS,
    "operators.external_task": "ExternalDagLink ExternalTaskMarker ExternalTaskSensor WorkflowTrigger",
    "operators.files": "DirectoryFileDeleteTrigger FSHook FileDeleteTrigger FileSensor FileTrigger",
    "operators.http.hook": "HttpHook",
    "operators.http.operator": "HttpOperator HttpSensor",
    "operators.http.triggers": "HttpEventTrigger HttpSensorTrigger HttpTrigger",
    "operators.keywords": "KeywordParameters determine_kwargs make_kwargs_callable",
    "operators.python": "BranchPythonOperator PythonOperator PythonSensor ShortCircuitOperator",
    "operators.smtp": "EmailOperator SmtpHook SmtpNotifier send_smtp_notification",
    "operators.sql.checks": SQL_CHECKS,
    "operators.sql.handlers": SQL_HANDLERS,
    "operators.sql.hook": "DbApiHook",
    "operators.sql.postgres": "PostgresHook PostgresOperator",
    "operators.sql.quality": "SQLColumnCheckOperator SQLTableCheckOperator",
    "operators.sql.query": """
        BaseSQLOperator BranchSQLOperator GenericTransfer SQLExecuteQueryOperator SQLInsertRowsOperator SqlSensor""",
    "operators.sql.sqlite": "SqliteHook SqliteOperator",
    "operators.trigger_dagrun": "DagIsPaused DagStateTrigger TriggerDagRunLink TriggerDagRunOperator",
    "operators.virtualenv": """
        BranchExternalPythonOperator BranchPythonVirtualenvOperator ExternalPythonOperator PythonVirtualenvOperator
        _BasePythonVirtualenvOperator _SERIALIZERS is_venv_installed""",

    "compat.adapters.database": f"NEW_SESSION Session create_session provide_session {TABLE_MODELS}",
    "compat.adapters.dates": "days_ago",
    "compat.adapters.helpers": f"apply_defaults {HELPERS}",
    "compat.version": "version",
}
