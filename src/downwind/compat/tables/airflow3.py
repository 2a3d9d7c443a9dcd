"""Airflow 3's modules, each with its names. `New=Name` serves the object `Name` as `New`."""

from downwind.compat.tables.homes import (
    EMAIL,
    EXCEPTIONS,
    HELPERS,
    MACROS,
    SKIPPING,
    TABLE_MODELS,
    TIMEZONE,
    TRIGGERS,
)

# fmt: off
_MACROS = f"""
    {MACROS} datetime=datetime:datetime timedelta=datetime:timedelta dateutil=dateutil: random=random:random
    time=time: uuid=uuid: json=json:"""
_CHAINS = "chain chain_linear cross_downstream"
_INTERVALS = "CronDataIntervalTimetable DeltaDataIntervalTimetable"
_TICKS = "CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable"
_SIMPLE = "ContinuousTimetable NullTimetable OnceTimetable"

MODULES = {
    "airflow": "Asset DAG Dataset XComArg AirflowException __version__=version",

    "airflow.sdk": f"""
        Asset AssetAlias AssetAll AssetAny AssetOrTimeSchedule AssetWatcher BaseAsyncOperator BaseBranchOperator
        BaseHook BaseNotifier BaseOperator BaseOperatorLink BaseSensorOperator BaseXCom BranchMixIn Connection Context
        DAG DagRunState EdgeModifier EventsTimetable Label Metadata ObjectStoragePath Param ParamsDict PokeReturnValue
        SkipMixin TaskGroup TaskInstance TaskInstanceState TriggerRule Variable WeightRule XComArg asset conf dag
        get_current_context get_parsing_context literal setup task task_group teardown {_CHAINS} {_INTERVALS} {_TICKS}
        macros=airflow.sdk.execution_time.macros:""",
    "airflow.sdk.bases.branch": "BaseBranchOperator BranchMixIn",
    "airflow.sdk.bases.decorator": """
        DecoratedOperator KeywordParameters TaskDecorator _TaskDecorator determine_kwargs get_unique_task_id
        is_async_callable task_decorator_factory""",
    "airflow.sdk.bases.hook": "BaseHook",
    "airflow.sdk.bases.notifier": "BaseNotifier",
    "airflow.sdk.bases.operator": f"BaseAsyncOperator BaseOperator BaseOperatorMeta OperatorPartial {_CHAINS}",
    "airflow.sdk.bases.operatorlink": "BaseOperatorLink",
    "airflow.sdk.bases.secrets_backend": "BaseSecretsBackend",
    "airflow.sdk.bases.sensor": "BaseSensorOperator PokeReturnValue poke_mode_only",
    "airflow.sdk.bases.skipmixin": SKIPPING,
    "airflow.sdk.bases.timetable": "BaseTimetable=Timetable",
    "airflow.sdk.bases.xcom": "BaseXCom",
    "airflow.sdk.configuration": "conf",
    "airflow.sdk.definitions._internal.abstractoperator": "AbstractOperator",
    "airflow.sdk.definitions._internal.contextmanager": "DagContext TaskGroupContext",
    "airflow.sdk.definitions._internal.decorators": "remove_task_decorator",
    "airflow.sdk.definitions._internal.expandinput": "MappedArgument",
    "airflow.sdk.definitions._internal.logging_mixin": "LoggingMixin",
    "airflow.sdk.definitions._internal.mixins": "DependencyMixin",
    "airflow.sdk.definitions._internal.node": "DAGNode validate_key",
    "airflow.sdk.definitions._internal.types": "ArgNotSet NOTSET",
    "airflow.sdk.definitions.asset": """
        Asset AssetAlias AssetAll AssetAny AssetNameRef AssetRef AssetUriRef AssetWatcher BaseAsset Dataset Model""",
    "airflow.sdk.definitions.asset.decorators": "asset",
    "airflow.sdk.definitions.asset.metadata": "Metadata",
    "airflow.sdk.definitions.connection": "Connection",
    "airflow.sdk.definitions.context": """
        Context KNOWN_CONTEXT_KEYS context_merge get_current_context get_parsing_context render_template_as_native
        render_template_to_string""",
    "airflow.sdk.definitions.dag": "DAG dag",
    "airflow.sdk.definitions.decorators": "dag setup task task_group teardown",
    "airflow.sdk.definitions.decorators.task_group": "task_group",
    "airflow.sdk.definitions.edges": "EdgeModifier Label",
    "airflow.sdk.definitions.mappedoperator": "MappedOperator OperatorPartial",
    "airflow.sdk.definitions.param": "DagParam Param ParamsDict process_params",
    "airflow.sdk.definitions.taskgroup": "MappedTaskGroup TaskGroup",
    "airflow.sdk.definitions.template": "literal",
    "airflow.sdk.definitions.timetables.assets": "AssetOrTimeSchedule AssetTriggeredTimetable",
    "airflow.sdk.definitions.timetables.events": "EventsTimetable",
    "airflow.sdk.definitions.timetables.interval": _INTERVALS,
    "airflow.sdk.definitions.timetables.simple": _SIMPLE,
    "airflow.sdk.definitions.timetables.trigger": _TICKS,
    "airflow.sdk.definitions.variable": "Variable",
    "airflow.sdk.definitions.xcom_arg": "PlainXComArg XComArg",
    "airflow.sdk.exceptions": EXCEPTIONS,
    "airflow.sdk.execution_time.context": "context_to_airflow_vars",
    "airflow.sdk.execution_time.lazy_sequence": "LazyXComSequence",
    "airflow.sdk.execution_time.macros": _MACROS,
    "airflow.sdk.execution_time.secrets_masker": "mask_secret redact",
    "airflow.sdk.execution_time.task_runner": "RuntimeTaskInstance=TaskInstance",
    "airflow.sdk.execution_time.xcom": "XCom",
    "airflow.sdk.io": "ObjectStoragePath",
    "airflow.sdk.io.path": "ObjectStoragePath",
    "airflow.sdk.log": "mask_secret redact",
    "airflow.sdk.plugins_manager": "AirflowPlugin",
    "airflow.sdk.timezone": TIMEZONE,
    "airflow.sdk.types": """
        Context DagRunProtocol=DagRun Operator=AbstractOperator RuntimeTaskInstanceProtocol=TaskInstance TaskInstance
        TaskInstanceKey""",

    "airflow.configuration": "conf AirflowConfigException",
    "airflow.dag_processing.dagbag": "DagBag",
    "airflow.exceptions": f"{EXCEPTIONS} FailStopDagInvalidTriggerRule=FailFastDagInvalidTriggerRule",
    "airflow.listeners": "hookimpl",
    "airflow.macros": _MACROS,
    "airflow.models": f"""
        BaseOperator BaseOperatorLink BaseXCom Connection DAG DagBag DagRun MappedOperator Operator=AbstractOperator
        Param SkipMixin TaskInstance Variable XCom {TABLE_MODELS}""",
    "airflow.models.connection": "Connection",
    "airflow.models.dag": "DAG DagContext DagModel DagTag dag",
    "airflow.models.dagbag": "DagBag",
    "airflow.models.dagrun": "DagRun",
    "airflow.models.taskinstance": "TaskInstance TaskInstanceKey",
    "airflow.models.taskinstancekey": "TaskInstanceKey",
    "airflow.models.variable": "Variable",
    "airflow.models.xcom": "BaseXCom XCOM_RETURN_KEY XCom",
    "airflow.models.xcom_arg": "PlainXComArg XComArg",
    "airflow.plugins_manager": "AirflowPlugin",
    "airflow.policies": "hookimpl",
    "airflow.secrets": "BaseSecretsBackend",
    "airflow.secrets.base_secrets": "BaseSecretsBackend",
    "airflow.secrets.environment_variables": "EnvironmentVariablesBackend",
    "airflow.secrets.local_filesystem": "LocalFilesystemBackend",
    "airflow.settings": "Session",
    "airflow.task.priority_strategy": "PriorityWeightStrategy",
    "airflow.task.trigger_rule": "TriggerRule",
    "airflow.task.weight_rule": "WeightRule",
    "airflow.timetables.assets": "AssetOrTimeSchedule",
    "airflow.timetables.base": "DagRunInfo DataInterval TimeRestriction Timetable",
    "airflow.timetables.events": "EventsTimetable",
    "airflow.timetables.interval": _INTERVALS,
    "airflow.timetables.simple": f"{_SIMPLE} AssetTriggeredTimetable DatasetTriggeredTimetable=AssetTriggeredTimetable",
    "airflow.timetables.trigger": _TICKS,
    "airflow.triggers.base": TRIGGERS,
    "airflow.utils.db": "NEW_SESSION create_session provide_session",
    "airflow.utils.email": EMAIL,
    "airflow.utils.helpers": f"{HELPERS} chain cross_downstream",
    "airflow.utils.log.logging_mixin": "LoggingMixin",
    "airflow.utils.session": "NEW_SESSION create_session provide_session",
    "airflow.utils.state": "DagRunState State TaskInstanceState",
    "airflow.utils.types": "ArgNotSet DagRunType NOTSET",
    "airflow.version": "version",
}
