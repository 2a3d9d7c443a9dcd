"""Airflow 3's modules, each with its names. `New=Name` serves the object `Name` as `New`."""

from downwind.compat.tables.homes import (
    ASSET_ACCESSORS,
    CONF_FUNCTIONS,
    DEADLINES,
    DECORATING,
    EMAIL,
    EXCEPTIONS,
    HELPERS,
    KEY_MAPPERS,
    LINEAGE,
    MACROS,
    PARTITIONED,
    RETRY_POLICIES,
    SETTINGS,
    SKIPPING,
    TABLE_MODELS,
    TASK_DEFAULTS,
    TIME_MAPPERS,
    TIMEZONE,
    TRIGGERS,
    WINDOWS,
    XCOM_ARGS,
)

# fmt: off
_MACROS = f"""
    {MACROS} datetime=datetime:datetime timedelta=datetime:timedelta dateutil=dateutil: random=random:random
    time=time: uuid=uuid: json=json:"""
_MODULES = "import_string is_valid_dotpath iter_namespace qualname"
_MASKING = "mask_secret redact should_hide_value_for_key"
_YAML = """
    FullLoader=yaml:FullLoader SafeDumper=yaml:SafeDumper SafeLoader=yaml:SafeLoader YAMLError=yaml:YAMLError
    dump=yaml:dump dump_all=yaml:dump_all load=yaml:load safe_dump=yaml:safe_dump safe_load=yaml:safe_load
    safe_load_all=yaml:safe_load_all"""
_CHAINS = "chain chain_linear cross_downstream"
_INTERVALS = "CronDataIntervalTimetable DeltaDataIntervalTimetable"
_TICKS = "CronTriggerTimetable DeltaTriggerTimetable MultipleCronTriggerTimetable"
_SIMPLE = "ContinuousTimetable NullTimetable OnceTimetable"
_PARTITIONS = f"{KEY_MAPPERS} {TIME_MAPPERS} {WINDOWS} MinimumCount WaitForAll"
_MAPPER_MODULES = {
    "allowed_key": "AllowedKeyMapper", "base": "PartitionMapper RollupMapper", "chain": "ChainMapper",
    "fixed_key": "FixedKeyMapper", "identity": "IdentityMapper", "product": "ProductMapper",
    "temporal": f"{TIME_MAPPERS} _BaseTemporalMapper=BaseTemporalMapper",
    "wait_policy": "MinimumCount WaitForAll WaitPolicy", "window": WINDOWS,
}

MODULES = {
    "airflow.partition_mappers": _PARTITIONS,
    **{f"airflow.partition_mappers.{module}": names for module, names in _MAPPER_MODULES.items()},
    **{f"airflow.sdk.definitions.partition_mappers.{module}": names for module, names in _MAPPER_MODULES.items()},

    "airflow": "Asset DAG Dataset XComArg AirflowException __version__=version",

    "airflow.sdk": f"""
        {RETRY_POLICIES}
        AssetAccessControl NEVER_EXPIRE {PARTITIONED} {_PARTITIONS}
        Asset AssetAlias AssetAll AssetAny AssetOrTimeSchedule AssetWatcher BaseAsyncOperator BaseBranchOperator
        BaseHook BaseNotifier BaseOperator BaseOperatorLink BaseSensorOperator BaseXCom BranchMixIn Connection Context
        DAG DagRunState EdgeModifier EventsTimetable Label Metadata ObjectStoragePath Param ParamsDict PokeReturnValue
        ResumableJobMixin SkipMixin TaskGroup TaskInstance TaskInstanceState TriggerRule Variable WeightRule XComArg
        AsyncCallback DeadlineAlert DeadlineReference SyncCallback
        asset conf dag get_current_context get_parsing_context literal result setup task task_group teardown
        {_CHAINS} {_INTERVALS} {_TICKS} macros=airflow.sdk.execution_time.macros:""",
    "airflow.sdk._shared.configuration.exceptions": "AirflowConfigException",
    "airflow.sdk._shared.listeners": "hookimpl",
    "airflow.sdk._shared.module_loading": _MODULES,
    "airflow.sdk._shared.secrets_masker": _MASKING,
    "airflow.sdk.api.datamodels._generated": "DagRunState DagRunType TaskInstanceState TriggerRule WeightRule",
    "airflow.sdk.bases.branch": "BaseBranchOperator BranchMixIn",
    "airflow.sdk.bases.decorator": f"KeywordParameters determine_kwargs is_async_callable {DECORATING}",
    "airflow.sdk.bases.hook": "BaseHook",
    "airflow.sdk.bases.notifier": "BaseNotifier",
    "airflow.sdk.bases.operator": f"BaseAsyncOperator BaseOperator BaseOperatorMeta OperatorPartial {_CHAINS}",
    "airflow.sdk.bases.operatorlink": "BaseOperatorLink",
    "airflow.sdk.bases.resumablejobmixin": "ResumableJobMixin",
    "airflow.sdk.bases.secrets_backend": "BaseSecretsBackend",
    "airflow.sdk.bases.sensor": "BaseSensorOperator PokeReturnValue poke_mode_only",
    "airflow.sdk.bases.skipmixin": SKIPPING,
    "airflow.sdk.bases.timetable": "BaseTimetable=Timetable",
    "airflow.sdk.bases.xcom": "BaseXCom",
    "airflow.sdk.configuration": "conf",
    "airflow.sdk.definitions._internal.abstractoperator": f"AbstractOperator {TASK_DEFAULTS}",
    "airflow.sdk.definitions._internal.contextmanager": "DagContext TaskGroupContext",
    "airflow.sdk.definitions._internal.decorators": "remove_task_decorator",
    "airflow.sdk.definitions._internal.expandinput": "MappedArgument",
    "airflow.sdk.definitions._internal.logging_mixin": "LoggingMixin",
    "airflow.sdk.definitions._internal.mixins": "DependencyMixin ResolveMixin",
    "airflow.sdk.definitions._internal.node": "DAGNode validate_group_key validate_key",
    "airflow.sdk.definitions._internal.templater": """
        FILTERS LiteralValue NativeEnvironment SandboxedEnvironment Templater""",
    "airflow.sdk.definitions._internal.types": "ArgNotSet NOTSET SET_DURING_EXECUTION is_arg_set",
    "airflow.sdk.definitions.callback": "AsyncCallback Callback SyncCallback",
    "airflow.sdk.definitions.deadline": f"AsyncCallback SyncCallback {DEADLINES}",
    "airflow.sdk.definitions.asset": """
        Asset AssetAlias AssetAll AssetAny AssetNameRef AssetRef AssetUriRef AssetWatcher BaseAsset Dataset Model""",
    "airflow.sdk.definitions.asset.decorators": "AssetDefinition asset",
    "airflow.sdk.definitions.asset.metadata": "Metadata",
    "airflow.sdk.definitions.connection": "Connection",
    "airflow.sdk.definitions.context": """
        AirflowParsingContext Context KNOWN_CONTEXT_KEYS context_merge get_current_context get_parsing_context
        render_template_as_native render_template_to_string""",
    "airflow.sdk.definitions.dag": "DAG dag",
    "airflow.sdk.definitions.decorators": "TaskDecoratorCollection dag result setup task task_group teardown",
    "airflow.sdk.definitions.decorators.task_group": "task_group",
    "airflow.sdk.definitions.edges": "EdgeModifier Label",
    "airflow.sdk.definitions.mappedoperator": "MappedOperator OperatorPartial",
    "airflow.sdk.definitions.param": "DagParam Param ParamsDict process_params",
    "airflow.sdk.definitions.retry_policy": RETRY_POLICIES,
    "airflow.sdk.definitions.taskgroup": "MappedTaskGroup TaskGroup",
    "airflow.sdk.definitions.template": "literal",
    "airflow.sdk.definitions.timetables.assets": """
        AssetOrTimeSchedule AssetTriggeredTimetable PartitionedAssetTimetable PartitionedAtRuntime""",
    "airflow.sdk.definitions.timetables.events": "EventsTimetable",
    "airflow.sdk.definitions.timetables.interval": _INTERVALS,
    "airflow.sdk.definitions.timetables.simple": _SIMPLE,
    "airflow.sdk.definitions.timetables.trigger": f"{_TICKS} CronPartitionTimetable",
    "airflow.sdk.definitions.variable": "Variable",
    "airflow.sdk.definitions.xcom_arg": XCOM_ARGS,
    "airflow.sdk.exceptions": EXCEPTIONS,
    "airflow.sdk.execution_time.callback_runner": "create_executable_runner",
    "airflow.sdk.execution_time.comms": """
        AssetEventDagRunReferenceResult=downwind.sdk.asset_events:AssetEvent
        AssetEventResult=downwind.sdk.asset_events:AssetEvent""",
    "airflow.sdk.execution_time.context": f"""
        AIRFLOW_VAR_NAME_FORMAT_MAPPING ConnectionAccessor VariableAccessor context_get_outlet_events
        context_to_airflow_vars set_current_context {ASSET_ACCESSORS}
        AssetStateStoreAccessor AssetStateStoreAccessors NEVER_EXPIRE TaskStateStoreAccessor""",
    "airflow.sdk.execution_time.lazy_sequence": "LazyXComSequence",
    "airflow.sdk.execution_time.hitl": "HITLUser upsert_hitl_detail",
    "airflow.sdk.execution_time.macros": _MACROS,
    "airflow.sdk.execution_time.secrets_masker": _MASKING,
    "airflow.sdk.execution_time.task_runner": "RuntimeTaskInstance=TaskInstance",
    "airflow.sdk.execution_time.timeout": "timeout",
    "airflow.sdk.execution_time.xcom": "BaseXCom XCom resolve_xcom_backend",
    "airflow.sdk.io": "ObjectStoragePath attach get_fs has_fs",
    "airflow.sdk.io.path": "ObjectStoragePath",
    "airflow.sdk.io.store": "ObjectStore attach",
    "airflow.sdk.lineage": f"AssetLineageInfo ExtraLineageInfo {LINEAGE}",
    "airflow.sdk.log": "mask_secret redact",
    "airflow.sdk.module_loading": _MODULES,
    "airflow.sdk.observability.stats": "Stats",
    "airflow.sdk.plugins_manager": "AirflowPlugin AirflowPluginException",
    "airflow.sdk.providers_manager_runtime": "ProvidersManagerTaskRuntime=ProvidersManager",
    "airflow.sdk.serde": "deserialize serialize",
    "airflow.sdk.timezone": TIMEZONE,
    "airflow.sdk.types": """
        Context DagRunProtocol=DagRun Logger Operator=AbstractOperator RuntimeTaskInstanceProtocol=TaskInstance
        TaskInstance TaskInstanceKey""",
    "airflow.sdk.yaml": _YAML,

    "airflow.api.client.local_client": "Client",
    "airflow.api.common.delete_dag": "delete_dag",
    "airflow.api.common.mark_tasks": "set_state",
    "airflow.api.common.trigger_dag": "trigger_dag",
    "airflow.api_fastapi.auth.managers.models.resource_details": "AssetAliasDetails AssetDetails",
    "airflow.configuration": f"""
        AIRFLOW_CONFIG AIRFLOW_HOME AirflowConfigException conf get_custom_secret_backend {CONF_FUNCTIONS}""",
    "airflow.dag_processing.dagbag": "DagBag",
    "airflow.exceptions": EXCEPTIONS,
    "airflow.jobs.job": "Job",
    "airflow.listeners": "hookimpl",
    "airflow.macros": _MACROS,
    "airflow.models": f"""
        BaseOperator BaseOperatorLink BaseXCom Connection DAG DagBag DagRun MappedOperator Operator=AbstractOperator
        Param SkipMixin TaskInstance Variable XCom ImportError=ParseImportError {TABLE_MODELS}""",
    "airflow.models.asset": "AssetEvent AssetModel expand_alias_to_assets",
    "airflow.models.base": "Base ID_LEN",
    "airflow.models.connection": "Connection",
    "airflow.models.dag": "DAG DagContext DagModel DagTag ScheduleInterval dag",
    "airflow.models.dagbag": "DagBag",
    "airflow.models.dagcode": "DagCode",
    "airflow.models.dagrun": "DagRun",
    "airflow.models.dagwarning": "DagWarning",
    "airflow.models.errors": "ImportError=ParseImportError ParseImportError",
    "airflow.models.log": "Log",
    "airflow.models.pool": "Pool",
    "airflow.models.renderedtifields": "RenderedTaskInstanceFields",
    "airflow.models.serialized_dag": "SerializedDagModel",
    "airflow.models.taskinstance": """
        TaskInstance TaskInstanceKey _CURRENT_CONTEXT clear_task_instances set_current_context""",
    "airflow.models.taskinstancekey": "TaskInstanceKey",
    "airflow.models.taskreschedule": "TaskReschedule",
    "airflow.models.trigger": "Trigger",
    "airflow.models.variable": "Variable",
    "airflow.models.xcom": """
        BaseXCom LazyXComAccess=LazyXComSequence LazyXComSelectSequence=LazyXComSequence XCOM_RETURN_KEY XCom""",
    "airflow.models.xcom_arg": XCOM_ARGS,
    "airflow.plugins_manager": "AirflowPlugin AirflowPluginException",
    "airflow.policies": "hookimpl=downwind.sdk.policies:hookimpl",
    "airflow.providers_manager": "DialectInfo HookInfo ProvidersManager",
    "airflow.secrets": "BaseSecretsBackend",
    "airflow.secrets.base_secrets": "BaseSecretsBackend",
    "airflow.secrets.environment_variables": "EnvironmentVariablesBackend",
    "airflow.secrets.local_filesystem": "LocalFilesystemBackend load_connections_dict load_variables",
    "airflow.security.kerberos": "get_kerberos_principal renew_from_kt",
    "airflow.security.utils": "get_components replace_hostname_pattern",
    "airflow.serialization.encoders": "coerce_to_core_timetable",
    "airflow.serialization.serde": "deserialize serialize",
    "airflow.settings": f"Session conf engine json=json: pod_mutation_hook {SETTINGS}",
    "airflow.stats": "Stats",
    "airflow.task.priority_strategy": "PriorityWeightStrategy",
    "airflow.task.trigger_rule": "TriggerRule",
    "airflow.task.weight_rule": "WeightRule",
    "airflow.timetables._cron": "CronMixin",
    "airflow.timetables.assets": "AssetOrTimeSchedule",
    "airflow.timetables.base": "DagRunInfo DataInterval TimeRestriction Timetable",
    "airflow.timetables.events": "EventsTimetable",
    "airflow.timetables.interval": _INTERVALS,
    "airflow.timetables.simple": f"""
        {_SIMPLE} AssetTriggeredTimetable DatasetTriggeredTimetable=AssetTriggeredTimetable
        PartitionedAssetTimetable PartitionedAtRuntime""",
    "airflow.timetables.trigger": f"{_TICKS} CronPartitionTimetable",
    "airflow.triggers.base": TRIGGERS,
    "airflow.triggers.shared_stream": "AdvanceItem AdvanceOutcome SharedStreamProducer reject_shared_stream_event",
    "airflow.utils.dag_cycle_tester": "check_cycle test_cycle=check_cycle",
    "airflow.utils.db": "NEW_SESSION create_session initdb merge_conn provide_session",
    "airflow.utils.deprecation_tools": "DeprecatedImportWarning add_deprecated_classes",
    "airflow.utils.email": EMAIL,
    "airflow.utils.file": """
        TemporaryDirectory=tempfile:TemporaryDirectory correct_maybe_zipped get_unique_dag_module_name
        list_py_file_paths mkdirs""",
    "airflow.utils.hashlib_wrapper": "md5",
    "airflow.utils.helpers": f"""
        build_airflow_dagrun_url chain cross_downstream validate_group_key validate_key {HELPERS}""",
    "airflow.utils.json": "XComDecoder XComEncoder",
    "airflow.utils.log.logging_mixin": "LoggingMixin",
    "airflow.utils.module_loading": _MODULES,
    "airflow.utils.net": "get_host_ip_address get_hostname getfqdn=socket:getfqdn",
    "airflow.utils.platform": "getuser=getpass:getuser",
    "airflow.utils.process_utils": "execute_in_subprocess=_execute_in_subprocess patch_environ",
    "airflow.utils.session": "NEW_SESSION create_session provide_session",
    "airflow.utils.state": "DagRunState State TaskInstanceState TerminalTIState",
    "airflow.utils.strings": "get_random_string to_boolean",
    "airflow.utils.types": "ArgNotSet DagRunTriggeredByType DagRunType NOTSET",
    "airflow.utils.yaml": _YAML,
    "airflow.version": "version",
}
