"""Names that an Airflow module only imports for its own use. Editors offer them, so DAGs take them from there."""

# fmt: off
MODULES = {
    "airflow.decorators.base": "BaseOperator Dataset NOTSET Pool TriggerRule XComArg",
    "airflow.hooks.base": "LoggingMixin",
    "airflow.hooks.filesystem": "BaseHook",
    "airflow.hooks.package_index": "BaseHook",
    "airflow.hooks.subprocess": "BaseHook",
    "airflow.models.baseoperator": """
        AirflowException Context NOTSET ParamsDict Pool TaskInstance TriggerRule conf provide_session""",
    "airflow.models.connection": "AirflowException AirflowNotFoundException LoggingMixin provide_session",
    "airflow.models.dag": """
        AirflowException BaseOperator Context DagRun DagRunInfo DagRunState DagRunType DataInterval Dataset
        LoggingMixin NOTSET ParamsDict State TaskInstance TaskInstanceKey TaskInstanceState TimeRestriction
        Timetable TriggerRule provide_session""",
    "airflow.models.dagbag": "AirflowException LoggingMixin NOTSET conf provide_session",
    "airflow.models.dagrun": """
        AirflowException DagRunState DagRunType Log LoggingMixin NOTSET State TaskInstanceState provide_session""",
    "airflow.models.taskinstance": """
        AirflowException AirflowFailException AirflowSensorTimeout AirflowSkipException Context DagBag DagRunState
        Dataset Log LoggingMixin State TaskInstanceState XCom conf create_session provide_session""",
    "airflow.models.variable": "LoggingMixin conf create_session provide_session",
    "airflow.models.xcom": "LoggingMixin conf provide_session",
    "airflow.models.xcom_arg": "AirflowException NOTSET State TaskInstance TriggerRule provide_session",
    "airflow.operators.bash": "AirflowException AirflowSkipException BaseOperator SubprocessHook",
    "airflow.operators.branch": "BaseOperator SkipMixin",
    "airflow.operators.datetime": "AirflowException BaseBranchOperator",
    "airflow.operators.email": "BaseOperator",
    "airflow.operators.empty": "BaseOperator",
    "airflow.operators.latest_only": "BaseBranchOperator",
    "airflow.operators.python": "AirflowException AirflowSkipException BaseOperator SkipMixin Variable",
    "airflow.operators.smooth": "BaseOperator",
    "airflow.operators.subdag": """
        AirflowException BaseSensorOperator DagRun DagRunState DagRunType Pool TaskInstance TaskInstanceState
        create_session provide_session""",
    "airflow.operators.trigger_dagrun": """
        AirflowException AirflowSkipException BaseOperator BaseOperatorLink DagBag DagModel DagRun DagRunState
        DagRunType XCom conf provide_session""",
    "airflow.operators.weekday": "BaseBranchOperator WeekDay",
    "airflow.providers.standard.operators.bash": "AirflowException AirflowSkipException BaseOperator SubprocessHook",
    "airflow.providers.standard.operators.branch": "BaseOperator SkipMixin",
    "airflow.providers.standard.operators.datetime": "AirflowException BaseBranchOperator",
    "airflow.providers.standard.operators.empty": "BaseOperator",
    "airflow.providers.standard.operators.latest_only": "BaseBranchOperator DagRunType",
    "airflow.providers.standard.operators.python": """
        AirflowException AirflowSkipException BaseBranchOperator SkipMixin Variable""",
    "airflow.providers.standard.operators.smooth": "BaseOperator",
    "airflow.providers.standard.operators.trigger_dagrun": """
        AirflowException AirflowSkipException BaseOperator BaseOperatorLink DagModel DagRun DagRunState DagRunType
        NOTSET XCom conf""",
    "airflow.providers.standard.operators.weekday": "BaseBranchOperator WeekDay",
    "airflow.providers.standard.sensors.asset": "BaseSensorOperator PokeReturnValue",
    "airflow.providers.standard.sensors.bash": "AirflowFailException BaseSensorOperator",
    "airflow.providers.standard.sensors.date_time": "BaseSensorOperator",
    "airflow.providers.standard.sensors.external_task": """
        AirflowSkipException BaseOperator BaseOperatorLink BaseSensorOperator DagBag DagModel EmptyOperator State
        TaskInstanceState XCom conf""",
    "airflow.providers.standard.sensors.filesystem": "AirflowException BaseSensorOperator FSHook conf",
    "airflow.providers.standard.sensors.python": "BaseSensorOperator PokeReturnValue",
    "airflow.providers.standard.sensors.time": "BaseSensorOperator conf",
    "airflow.providers.standard.sensors.time_delta": "AirflowSkipException BaseSensorOperator conf",
    "airflow.providers.standard.sensors.weekday": "BaseSensorOperator WeekDay",
    "airflow.sensors.base": """
        AirflowException AirflowFailException AirflowSensorTimeout AirflowSkipException BaseOperator SkipMixin conf
        provide_session""",
    "airflow.sensors.bash": "AirflowFailException BaseSensorOperator",
    "airflow.sensors.date_time": "BaseSensorOperator",
    "airflow.sensors.external_task": """
        AirflowException AirflowSkipException BaseOperatorLink BaseSensorOperator DagBag DagModel EmptyOperator
        State TaskInstance TaskInstanceState conf provide_session""",
    "airflow.sensors.filesystem": "AirflowException BaseSensorOperator FSHook conf",
    "airflow.sensors.python": "BaseSensorOperator PokeReturnValue",
    "airflow.sensors.time_delta": "AirflowSkipException BaseSensorOperator",
    "airflow.sensors.time_sensor": "BaseSensorOperator",
    "airflow.sensors.weekday": "BaseSensorOperator WeekDay",
    "airflow.timetables.interval": "CronMixin DagRunInfo DataInterval Timetable",
    "airflow.timetables.trigger": "CronMixin DagRunInfo DataInterval Timetable",
    "airflow.utils.context": "Asset Dataset NOTSET create_session",
    "airflow.utils.db": "AirflowException conf",
    "airflow.utils.email": "AirflowException conf",
    "airflow.utils.helpers": "AirflowException NOTSET conf",
    "airflow.utils.task_group": "AirflowException TriggerRule",
    "airflow.utils.dates": """
        datetime=datetime:datetime relativedelta=dateutil.relativedelta:relativedelta timedelta=datetime:timedelta""",
}
