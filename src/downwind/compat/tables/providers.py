"""Modules under `airflow.providers` that Downwind serves itself."""

from downwind.compat.tables.homes import SKIPPING, SQL_CHECKS, SQL_HANDLERS, STANDARD_EXCEPTIONS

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
    "standard.triggers.temporal": "DateTimeTrigger TimeDeltaTrigger",
    "standard.utils.python_virtualenv": "_execute_in_subprocess prepare_virtualenv write_python_script",
    "standard.utils.skipmixin": SKIPPING,
    "standard.utils.weekday": "WeekDay",
}

# Ours until the official package is installed.
BUILT_IN = {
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
