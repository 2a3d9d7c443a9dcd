"""Modules under `airflow.providers` that Downwind serves itself."""

from downwind.compat.tables.homes import (
    DECORATING,
    HUMAN_INPUT,
    RETRY_POLICIES,
    SKIPPING,
    SQL_CHECKS,
    SQL_HANDLERS,
    STANDARD_EXCEPTIONS,
    VERSION_FLAGS,
)

# fmt: off
# Always ours: the official package reaches into Airflow's database.
STANDARD = {
    "standard.decorators.bash": "_BashDecoratedOperator bash_task",
    "standard.decorators.branch_external_python": "branch_external_python_task",
    "standard.decorators.branch_python": "branch_task",
    "standard.decorators.branch_virtualenv": "branch_virtualenv_task",
    "standard.decorators.external_python": "external_python_task",
    "standard.decorators.python": "_PythonDecoratedOperator python_task",
    "standard.decorators.python_virtualenv": "virtualenv_task",
    "standard.decorators.sensor": "DecoratedSensorOperator sensor_task",
    "standard.decorators.short_circuit": "short_circuit_task",
    "standard.decorators.stub": "stub",
    "standard.exceptions": f"AirflowException {STANDARD_EXCEPTIONS}",
    "standard.hooks.filesystem": "FSHook",
    "standard.hooks.package_index": "PackageIndexHook",
    "standard.hooks.subprocess": "SubprocessHook SubprocessResult working_directory",
    "standard.operators.bash": "BashOperator",
    "standard.operators.branch": "BaseBranchOperator BranchMixIn",
    "standard.operators.datetime": "BranchDateTimeOperator target_times_as_dates",
    "standard.operators.empty": "EmptyOperator",
    "standard.operators.hitl": HUMAN_INPUT,
    "standard.operators.latest_only": "LatestOnlyOperator",
    "standard.operators.python": """
        BranchExternalPythonOperator BranchPythonOperator BranchPythonVirtualenvOperator ExternalPythonOperator
        PythonOperator PythonVirtualenvOperator ShortCircuitOperator _BasePythonVirtualenvOperator _SERIALIZERS
        get_current_context""",
    "standard.operators.smooth": "SmoothOperator",
    "standard.operators.trigger_dagrun": """
        DagIsPaused TriggerDagRunLink TriggerDagRunOperator XCOM_LOGICAL_DATE_ISO XCOM_RUN_ID""",
    "standard.operators.weekday": "BranchDayOfWeekOperator",
    "standard.sensors.asset": "AssetEventSensor DataIntervalEnd DataIntervalStart LogicalDate RunAfter RunStart",
    "standard.sensors.bash": "BashSensor",
    "standard.sensors.date_time": "DateTimeSensor DateTimeSensorAsync",
    "standard.sensors.external_task": "ExternalDagLink ExternalTaskMarker ExternalTaskSensor",
    "standard.sensors.filesystem": "FileSensor",
    "standard.sensors.python": "PythonSensor",
    "standard.sensors.time": "TimeSensor TimeSensorAsync",
    "standard.sensors.time_delta": "TimeDeltaSensor TimeDeltaSensorAsync WaitSensor",
    "standard.sensors.weekday": "DayOfWeekSensor",
    "standard.triggers.external_task": "DagStateTrigger WorkflowTrigger",
    "standard.triggers.file": "DirectoryFileDeleteTrigger FileDeleteTrigger FileTrigger",
    "standard.triggers.hitl": "HITLTriggerEventSuccessPayload",
    "standard.triggers.temporal": "DateTimeTrigger TimeDeltaTrigger",
    "standard.utils.python_virtualenv": "_execute_in_subprocess prepare_virtualenv write_python_script",
    "standard.utils.skipmixin": SKIPPING,
    "standard.utils.weekday": "WeekDay",
    "standard.version_compat": VERSION_FLAGS,
}

# Ours until the official package is installed.
BUILT_IN = {
    "common.compat.sdk": f"""
        AirflowConfigException AirflowException AirflowFailException AirflowNotFoundException
        AirflowOptionalProviderFeatureException AirflowPlugin AirflowSensorTimeout AirflowSkipException
        AirflowTaskTimeout Asset AssetAlias AssetAll AssetAny BaseBranchOperator BaseHook BaseNotifier BaseOperator
        BaseOperatorLink BaseSensorOperator BranchMixIn Connection Context DAG DagRunState EdgeModifier Label
        MappedOperator Metadata ObjectStoragePath Param ParamValidationError PokeReturnValue SkipMixin Stats
        TaskDeferred TaskGroup TaskInstanceKey TaskInstanceState TriggerRule Variable WeightRule XCOM_RETURN_KEY XCom
        XComArg XComNotFound chain chain_linear conf context_merge cross_downstream dag determine_kwargs
        get_current_context get_parsing_context hookimpl literal mask_secret poke_mode_only redact setup task
        task_group teardown timeout timezone=airflow.sdk.timezone: ChainRetryPolicy {RETRY_POLICIES} {DECORATING}""",
    "common.compat.version_compat": VERSION_FLAGS,
    "common.sql.decorators.sql": "sql_task",
    "common.sql.hooks.handlers": SQL_HANDLERS,
    "common.sql.hooks.sql": f"DbApiHook {SQL_HANDLERS}",
    "common.sql.operators.generic_transfer": "GenericTransfer",
    "common.sql.operators.sql": f"""
        BaseSQLOperator BranchSQLOperator SQLColumnCheckOperator SQLExecuteQueryOperator SQLInsertRowsOperator
        SQLBulkLoadOperator SQLTableCheckOperator {SQL_CHECKS}""",
    "common.sql.sensors.sql": "SqlSensor",
    "common.sql.triggers.sql": "SqlSensorTrigger",
    "http.hooks.http": "HttpHook",
    "http.notifications.http": "HttpNotifier send_http_notification",
    "http.operators.http": "HttpOperator",
    "http.sensors.http": "HttpSensor",
    "http.triggers.http": "HttpEventTrigger HttpSensorTrigger HttpTrigger",
    "postgres.hooks.postgres": "PostgresHook",
    "smtp.hooks.smtp": "SmtpHook",
    "smtp.notifications.smtp": "SmtpNotifier send_smtp_notification",
    "smtp.operators.smtp": "EmailOperator",
    "sqlite.hooks.sqlite": "SqliteHook",
}
