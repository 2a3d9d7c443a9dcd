"""Every setting that Downwind reads. `docs/settings.md` is generated from this table."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

from downwind.core.executors import Executors
from downwind.settings.bundles import ONE_FOLDER, bundles
from downwind.settings.destinations import destinations
from downwind.settings.kinds import (
    Setting,
    absolute,
    count,
    count_or_endless,
    delete_options,
    flag,
    generation,
    one_of,
    optional,
    pairs,
    pattern,
    permissions,
    refused,
    seconds,
    timeout,
    urls,
    words,
)
from downwind.settings.remote_logging import check_remote_logging
from downwind.settings.sources import SettingError, Sources, chosen_home

T = TypeVar("T")

# Airflow's own keys to its database and sessions. Downwind does not use them, and hands them to no task.
_AIRFLOW_SECRETS = (
    ("database", "sql_alchemy_conn"),
    ("database", "sql_alchemy_conn_async"),
    ("core", "sql_alchemy_conn"),
    ("core", "internal_api_secret_key"),
    ("celery", "result_backend"),
    ("celery", "flower_basic_auth"),
    ("celery_broker_transport_options", "sentinel_kwargs"),
    ("celery_result_backend_transport_options", "sentinel_kwargs"),
    ("api", "secret_key"),
    ("webserver", "secret_key"),
)


_METASTORE = "airflow.state.metastore.MetastoreBackend"
_in_database = refused("Downwind keeps state stores in its database, and supports no other backend", _METASTORE)
_one_team = refused("multi-team mode is out of scope. Run one Downwind for each team", "false", "f", "0")
_no_factory = refused("no user code runs in the scheduler. Use a kubeconfig with an `exec` plugin as config_file")


def _kube(key: str, parse: Callable[[str], T], default: str, doc: str) -> Setting[T]:
    return Setting(f"kubernetes_executor/{key}", parse, default, doc, formerly=f"kubernetes/{key}")


class Table:
    # fmt: off
    database_url = Setting("downwind/database_url", optional(str), "",
        "A `postgresql://` or `sqlite:///` address. Unset, state is kept in SQLite under `.downwind/`.", secret=True)
    admin_password = Setting("downwind/admin_password", optional(str), "",
        "The password of the user `admin`. Unset, one is made in `.downwind/admin.password`.", secret=True)
    airflow_generation = Setting("downwind/airflow_generation", optional(generation), "",
        "2 or 3: whose meaning a DAG gets when it is valid in both. Written on the first start that finds DAGs.")
    stop_grace = Setting("downwind/stop_grace", seconds, "30",
        "Seconds that running tasks get to finish after Ctrl-C or SIGTERM.")
    alerts = Setting("downwind/alerts", destinations, "",
        "Where alerts go, between spaces: `https://...` for JSON, `slack+https://...` or `mailto:...`.", secret=True)
    alert_interval = Setting("downwind/alert_interval", seconds, "60",
        "The least seconds between two messages to a destination. Alerts that arise meanwhile are sent as one.")
    alert_after = Setting("downwind/alert_after", seconds, "900",
        "Seconds before a run that takes far longer than usual raises an alert. 0 is never.")
    spill_xcoms = Setting("downwind/spill_xcoms", optional(flag), "",
        "Whether XComs over 64 KB are kept in files and not in the database. Unset, only under `LocalExecutor` alone.")
    retention_days = Setting("downwind/retention_days", count, "0",
        "Days after which the scheduler [deletes history](operations.md#delete-old-history) and its logs. 0 is never.")
    xcom_folder = Setting("downwind/xcom_folder", absolute, "{home}/.downwind/xcom", "Where XComs over 64 KB are kept.")
    max_xcom_size = Setting("downwind/max_xcom_size", count, "268435456", "The most bytes of JSON in one XCom.")
    max_tasks_per_dag = Setting("downwind/max_tasks_per_dag", count, "50000",
        "The most tasks that a DAG may define. A mapped task counts once.")

    dags_folder = Setting("core/dags_folder", absolute, "{home}/dags", "Where DAG files are.")
    plugins_folder = Setting("core/plugins_folder", absolute, "{home}/plugins", "Where plugins are.")
    fernet_key = Setting("core/fernet_key", words, "",
        "Keys that encrypt Connections and Variables, newest first. Unset, one is made under `.downwind/`.",
        secret=True)
    default_timezone = Setting("core/default_timezone", str, "utc", "The zone of dates that name none.")
    executors = Setting("core/executor", Executors.parse, "LocalExecutor",
        "`LocalExecutor`, `CeleryExecutor` or `KubernetesExecutor`, or several between commas, the default first.")
    execution_urls = Setting("core/execution_api_server_url", urls, "",
        "Where workers on other machines reach the API server. They try several in turn. Unset, `execution/` under "
        "the base URL.")
    parallelism = Setting("core/parallelism", count, "32", "Tasks that may run at once. 0 is no limit.")
    default_pool_slots = Setting("core/default_pool_task_slot_count", count, "128",
        "Slots that `default_pool` has when it is first made.")
    max_active_tasks = Setting("core/max_active_tasks_per_dag", count, "16",
        "A DAG's default `max_active_tasks`.", formerly="core/dag_concurrency")
    max_active_runs = Setting("core/max_active_runs_per_dag", count, "16", "A DAG's default `max_active_runs`.")
    max_consecutive_failed_runs = Setting("core/max_consecutive_failed_dag_runs_per_dag", count, "0",
        "A DAG's default `max_consecutive_failed_dag_runs`. 0 never pauses it.")
    paused_at_creation = Setting("core/dags_are_paused_at_creation", flag, "True", "Whether a new DAG starts paused.")
    check_slas = Setting("core/check_slas", flag, "True", "Whether new runs are held to their tasks' `sla`.")
    max_map_length = Setting("core/max_map_length", count, "1024", "The longest value that a task may be mapped over.")
    max_rendered_length = Setting("core/max_templated_field_length", count, "4096",
        "The most characters of a rendered field that are kept for display.")
    import_timeout = Setting("core/dagbag_import_timeout", seconds, "30",
        "Seconds that a DAG file may take to execute. 0 or less is no limit.")
    safe_mode = Setting("core/dag_discovery_safe_mode", flag, "True",
        "Skip files that lack the word `airflow` or `downwind`, or the word `dag` or `asset`.")
    ignore_file_syntax = Setting("core/dag_ignore_file_syntax", optional(one_of("glob", "regexp")), "",
        "How `.airflowignore` is read. Unset, `regexp` in generation 2 and `glob` in 3.")
    kill_grace = Setting("core/killed_task_cleanup_time", seconds, "60",
        "Seconds between SIGTERM and SIGKILL when a user stops a task.")
    default_impersonation = Setting("core/default_impersonation", optional(str), "",
        "The Unix user of tasks that name no `run_as_user`.")
    fresh_interpreters = Setting("core/execute_tasks_new_python_interpreter", flag, "False",
        "Start a new interpreter for each task and parse instead of forking one, as is always done off Linux.")
    default_retries = Setting("core/default_task_retries", count, "0", "A task's default `retries`.")
    default_retry_delay = Setting("core/default_task_retry_delay", seconds, "300", "A task's default `retry_delay`.")
    max_retry_delay = Setting("core/max_task_retry_delay", seconds, "86400", "The longest that back-off waits.")
    default_weight_rule = Setting("core/default_task_weight_rule", str, "downstream", "A task's default `weight_rule`.")
    default_execution_timeout = Setting("core/default_task_execution_timeout", optional(seconds), "",
        "A task's default `execution_timeout`.")
    conf_overrides_params = Setting("core/dag_run_conf_overrides_params", flag, "True",
        "Whether a run's conf takes the place of params of the same name.")
    hide_sensitive_fields = Setting("core/hide_sensitive_var_conn_fields", flag, "True",
        "Whether Variables and Connection extras with a sensitive name are masked.")
    sensitive_names = Setting("core/sensitive_var_conn_names", words, "", "More words that make a name sensitive.")
    xcom_backend = Setting("core/xcom_backend", str, "", "The class of a custom XCom backend.")
    deserialization_classes = Setting("core/allowed_deserialization_classes", words, "airflow.*",
        "Globs for the classes that may be rebuilt from an XCom.")

    catchup_by_default = Setting("scheduler/catchup_by_default", optional(flag), "",
        "A DAG's default `catchup`. Unset, True in generation 2 and False in 3.")
    cron_data_intervals = Setting("scheduler/create_cron_data_intervals", optional(flag), "",
        "Whether a cron schedule's run covers the interval before it. Unset, True in generation 2 and False in 3.")
    delta_data_intervals = Setting("scheduler/create_delta_data_intervals", optional(flag), "",
        "The same for a `timedelta` schedule.")
    ignore_first_depends_on_past = Setting("scheduler/ignore_first_depends_on_past_by_default", optional(flag), "",
        "A task's default `ignore_first_depends_on_past`. Unset, True in generation 2 and False in 3.")
    use_job_schedule = Setting("scheduler/use_job_schedule", flag, "True",
        "Whether schedules make runs. If not, runs start only when triggered.")
    heartbeat_timeout = Setting("scheduler/task_instance_heartbeat_timeout", timeout, "28",
        "Seconds of silence after which a task on another machine is lost. A worker that is cut off stops its tasks "
        "after 70% of them.", airflow_cfg=False)
    run_id_pattern = Setting("scheduler/allowed_run_id_pattern", pattern, "^[A-Za-z0-9_.~:+-]+$",
        "What the id that a user gives a run must match.")
    reparse_interval = Setting("dag_processor/min_file_process_interval", seconds, "30",
        "Seconds between parses of a file that reads the clock or reaches outside.",
        formerly="scheduler/min_file_process_interval")
    parsing_processes = Setting("dag_processor/parsing_processes", count, "2", "Files parsed at once.",
        formerly="scheduler/parsing_processes")
    dag_bundles = Setting("dag_processor/dag_bundle_config_list", bundles, ONE_FOLDER,
        "The folders and git repositories that DAGs come from, as JSON.", hidden=True)
    bundle_storage = Setting("dag_processor/dag_bundle_storage_path", absolute, "{home}/.downwind/bundles",
        "Where a worker keeps git checkouts, and its copies of git-sync and ConfigMap folders.")
    bundle_refresh_interval = Setting("dag_processor/refresh_interval", seconds, "300",
        "Seconds between fetches of a git bundle that has no `refresh_interval` of its own. Folders are watched.")
    bundle_check_interval = Setting("dag_processor/bundle_refresh_check_interval", seconds, "5",
        "The least seconds between two fetches of a git bundle.")
    disable_bundle_versioning = Setting("dag_processor/disable_bundle_versioning", flag, "False",
        "A DAG's default `disable_bundle_versioning`: its runs follow the latest commit.")
    rerun_with_latest_version = Setting("core/rerun_with_latest_version", optional(flag), "",
        "Whether a run that is run again moves to the latest commit. Unset, only in a backfill.")
    bundle_cleanup_interval = Setting("dag_processor/stale_bundle_cleanup_interval", seconds, "1800",
        "Seconds between looks for checkouts and copies to delete. 0 or less is never.")
    bundle_max_idle = Setting("dag_processor/stale_bundle_cleanup_age_threshold", seconds, "21600",
        "Seconds that a checkout or copy stays after its last use.")
    bundle_min_versions = Setting("dag_processor/stale_bundle_cleanup_min_versions", count, "10",
        "How many of each bundle's checkouts or copies stay, however old.")
    triggerer_patience = Setting("triggerer/triggerer_health_check_threshold", seconds, "30",
        "Seconds that a trigger may block the triggerer before it is started again.")

    broker_url = Setting("celery/broker_url", optional(str), "",
        "The address of Redis or RabbitMQ, which `CeleryExecutor` and its workers need.", secret=True)
    celery_prefix = Setting("downwind/celery_prefix", str, "downwind",
        "Begins the name of each queue and exchange. Installations that share a broker each need their own.")
    worker_concurrency = Setting("celery/worker_concurrency", count, "16", "Tasks that a Celery worker runs at once.")
    worker_autoscale = Setting("celery/worker_autoscale", optional(str), "",
        "`MOST,LEAST`. The first takes the place of `worker_concurrency`. An empty slot has no process anyway.")
    celery_remote_control = Setting("celery/worker_enable_remote_control", flag, "True",
        "Whether Celery workers answer `downwind celery list-workers` and the like, and tell `why` their queues.")
    celery_extra_config = Setting("celery/extra_celery_config", str, "", "More of Celery's own settings, as JSON.",
        secret=True)
    celery_config_options = Setting("celery/celery_config_options", str, "",
        "Any but Airflow's default is refused with Celery, as it is user code. Use `extra_celery_config`.")
    broker_tls = Setting("celery/ssl_active", flag, "False", "Whether to reach the broker over TLS.")
    broker_mutual_tls = Setting("celery/ssl_mutual_tls", flag, "True",
        "Whether `ssl_active` needs `ssl_key` and `ssl_cert`.")
    broker_tls_key = Setting("celery/ssl_key", optional(absolute), "", "The file of our private key.")
    broker_tls_cert = Setting("celery/ssl_cert", optional(absolute), "", "The file of our certificate.")
    broker_tls_authority = Setting("celery/ssl_cacert", optional(absolute), "",
        "The file of the authority that signed the broker's certificate. Unset, the system's authorities.")

    queued_timeout = Setting("scheduler/task_queued_timeout", seconds, "600",
        "Seconds that a task's pod may take to be made and to start, after which the try fails. 0 is no limit.",
        formerly="kubernetes_executor/worker_pods_pending_timeout")
    pod_template_file = _kube("pod_template_file", optional(str), "", "The manifest that each task's pod starts from.")
    pod_image_repository = _kube("worker_container_repository", str, "",
        "With the tag, the image of a task's pod. It outweighs the template's.")
    pod_image_tag = _kube("worker_container_tag", str, "", "That image's tag.")
    pod_namespace = _kube("namespace", str, "default", "Where pods are made. It outweighs the template's.")
    multi_namespace = _kube("multi_namespace_mode", flag, "False", "Whether a task may choose another namespace.")
    pod_namespaces = _kube("multi_namespace_mode_namespace_list", words, "",
        "All the namespaces of that mode. Unset, any, and the scheduler needs a ClusterRole.")
    delete_pods = _kube("delete_worker_pods", flag, "True", "Whether a pod is deleted once it has ended.")
    delete_failed_pods = _kube("delete_worker_pods_on_failure", flag, "False",
        "Whether that includes a pod which failed. A task that fails does not fail its pod.")
    pod_delete_options = _kube("delete_option_kwargs", delete_options, "",
        'Options for deleting a pod, such as `{"grace_period_seconds": 10}`.')
    pod_fatal_reasons = _kube("worker_pod_pending_fatal_container_state_reasons", words,
        "CreateContainerConfigError, ErrImagePull, CreateContainerError, ImageInspectError, InvalidImageName",
        "A container that waits for one of these reasons fails the try at once.")
    pod_relaunches = _kube("pod_launch_failure_retries", count_or_endless, "1",
        "How often a pod that is lost before its task began is replaced without using a try. -1 is no limit.")
    pod_no_relaunch_reasons = _kube("pod_launch_failure_excluded_container_reasons", words, "Error",
        "It is not replaced if an init container ended for one of these reasons.")
    kube_in_cluster = _kube("in_cluster", flag, "True", "Whether to sign in as the scheduler's own pod.")
    kube_config_file = _kube("config_file", optional(str), "", "Otherwise, the kubeconfig. Unset, that of `kubectl`.")
    kube_context = _kube("cluster_context", optional(str), "", "The context in that file. Unset, the current one.")
    kube_verify_ssl = _kube("verify_ssl", flag, "True", "Whether the cluster's certificate is checked.")
    kube_ca_file = _kube("ssl_ca_cert", optional(str), "", "The file of the authority that signed it.")
    kube_client_factory = _kube("client_factory", _no_factory, "", "Refused if it is set, as it is user code.")

    default_owner = Setting("operators/default_owner", str, "airflow", "A task's default `owner`.")
    default_queue = Setting("operators/default_queue", str, "default", "A task's default `queue`.")
    allow_illegal_arguments = Setting("operators/allow_illegal_arguments", flag, "False",
        "Whether an operator ignores arguments that it does not know, instead of refusing them.")
    default_email_on_retry = Setting("email/default_email_on_retry", flag, "True", "A task's default `email_on_retry`.")
    default_email_on_failure = Setting("email/default_email_on_failure", flag, "True",
        "A task's default `email_on_failure`.")
    default_deferrable = Setting("operators/default_deferrable", flag, "False", "An operator's default `deferrable`.")
    sensor_timeout = Setting("sensors/default_timeout", seconds, "604800", "A sensor's default `timeout`.")
    venv_install_method = Setting("standard/venv_install_method", one_of("auto", "pip", "uv"), "auto",
        "What builds the environment of a virtualenv task. `auto` is uv if it is on `PATH`, else pip.")
    logging_level = Setting("logging/logging_level", str.upper, "INFO", "The least level that task logs keep.")
    json_logs = Setting("logging/json_logs", flag, "False",
        "Whether the scheduler and the API log one JSON object to a line. Task logs stay text.")
    logs_folder = Setting("logging/base_log_folder", absolute, "{home}/.downwind/logs", "Where task logs go.",
        airflow_cfg=False)
    remote_logging = Setting("logging/remote_logging", flag, "False",
        "Whether the log of each finished try is copied to object storage.")
    remote_logs = Setting("logging/remote_base_log_folder", str, "", "Where to, such as `s3://BUCKET/logs`.")
    remote_log_conn_id = Setting("logging/remote_log_conn_id", optional(str), "", "The Connection to that storage.")
    delete_local_logs = Setting("logging/delete_local_logs", flag, "False", "Whether to delete a log once it is there.")
    log_folder_mode = Setting("logging/file_task_handler_new_folder_permissions", permissions, "0o700",
        "The permissions of new log folders.", airflow_cfg=False)
    log_file_mode = Setting("logging/file_task_handler_new_file_permissions", permissions, "0o600",
        "The permissions of task logs.", airflow_cfg=False)

    state_retention_days = Setting("state_store/default_retention_days", count, "30",
        "Days until a key in a task's state store expires, unless it was given a retention. 0 is never.")
    state_clear_on_success = Setting("state_store/clear_on_success", flag, "False",
        "Whether a task's state store is emptied when it succeeds.")
    state_value_bytes = Setting("state_store/max_value_storage_bytes", count, "65535",
        "The API refuses a larger value, and a task logs a warning. 0 is no limit.")
    state_backend = Setting("state_store/backend", _in_database, _METASTORE, "Any other is refused.")
    state_worker_backend = Setting("workers/state_store_backend", _in_database, "", "Refused if it is set.")
    max_downstream_keys = Setting("scheduler/partition_mapper_max_downstream_keys", count, "1000",
        "The most partitions that one asset event may fan out to, unless its mapper has a limit of its own.")
    multi_team = Setting("core/multi_team", _one_team, "False", "Refused if it is on: teams are out of scope.")

    email_backend = Setting("email/email_backend", optional(str), "", "The function that sends email. Unset, SMTP.")
    email_conn_id = Setting("email/email_conn_id", str, "smtp_default", "The Connection that email is sent with.")
    email_from = Setting("email/from_email", optional(str), "", "The sender of email.")
    email_ssl_context = Setting("email/ssl_context", one_of("default", "none"), "default",
        "`none` leaves the mail server's certificate unchecked.")
    smtp_host = Setting("smtp/smtp_host", str, "localhost",
        "The mail server. While this and the port are unchanged, the Connection's host is used if it has one.")
    smtp_port = Setting("smtp/smtp_port", count, "25", "The mail server's port.")
    smtp_starttls = Setting("smtp/smtp_starttls", flag, "True", "Whether to turn to TLS after connecting.")
    smtp_ssl = Setting("smtp/smtp_ssl", flag, "False", "Whether to use TLS from the start.")
    smtp_mail_from = Setting("smtp/smtp_mail_from", str, "airflow@example.com",
        "The sender of email over SMTP. Once changed, it outweighs `[email] from_email`.")
    smtp_timeout = Setting("smtp/smtp_timeout", seconds, "30", "Seconds to wait for the mail server.")
    smtp_retry_limit = Setting("smtp/smtp_retry_limit", count, "5", "Times to connect again if the server hangs up.")

    host = Setting("api/host", str, "127.0.0.1", "The address that the API listens on.", airflow_cfg=False)
    port = Setting("api/port", count, "8080", "The port that it listens on.", formerly="webserver/web_server_port")
    public_url = Setting("api/base_url", optional(str), "", "The address that users reach it by, for links.",
        formerly="webserver/base_url")
    page_limit = Setting("api/maximum_page_limit", count, "100", "The most rows on one page of a listing.")
    signing_key = Setting("api_auth/jwt_secret", optional(str), "",
        "Signs login tokens. Unset, one is made under `.downwind/`.", secret=True, airflow_cfg=False)
    max_request_size = Setting("downwind/max_request_size", count, "10485760",
        "The most bytes that the body of a request to the API, or a run's conf, may have.")
    default_page_size = Setting("api/fallback_page_limit", count, "50", "The rows on a page, if no limit is given.")
    expose_config = Setting("api/expose_config", lambda text: text == "non-sensitive-only" or flag(text), "False",
        "Whether the API shows settings to the roles Op and Admin. Secrets stay hidden.", airflow_cfg=False)
    test_connection = Setting("core/test_connection", str.lower, "Disabled",
        "`Enabled` lets the API have a worker test a Connection.")
    oidc_issuer = Setting("downwind/oidc_issuer", optional(str), "",
        "The address of an OpenID Connect provider that users may sign in through.")
    oidc_client_id = Setting("downwind/oidc_client_id", str, "", "Downwind's id at that provider.")
    oidc_client_secret = Setting("downwind/oidc_client_secret", optional(str), "", "Its secret there.", secret=True)
    oidc_scopes = Setting("downwind/oidc_scopes", str, "openid profile email", "The scopes that it asks for.")
    oidc_groups_claim = Setting("downwind/oidc_groups_claim", str, "groups", "The claim that lists a user's groups.")
    oidc_roles = Setting("downwind/oidc_roles", pairs, "",
        "Pairs such as `data-eng=Op`, between commas. A user in none of these groups is refused.")
    token_lifetime = Setting("api_auth/jwt_expiration_time", seconds, "86400", "Seconds that a login token lasts.")
    # fmt: on

    def __init__(self, environ: Mapping[str, str] = os.environ) -> None:
        self.home = absolute(chosen_home(environ) or ".")
        self.sources = Sources(self.home, environ)

    @classmethod
    def table(cls) -> Iterator[Setting[Any]]:
        return (row for row in vars(Table).values() if isinstance(row, Setting))

    @classmethod
    def secret_names(cls) -> set[tuple[str, str]]:
        """The sections and keys that user code is never handed."""
        return {*_AIRFLOW_SECRETS, *(name for row in cls.table() if row.secret for name in row.names)}

    def validate(self) -> None:
        """Raise `SettingError` now for any bad value, rather than when it is first needed."""
        for row in self.table():
            getattr(self, row.attribute)
        if self.remote_logging:
            check_remote_logging(self.remote_logs, self.sources)
        in_backend = self.sources.find("core", "fernet_key_secret")
        if in_backend and in_backend.text and not self.fernet_key:
            raise SettingError(
                f"{in_backend.origin} is not supported: a secrets backend is user code, which is never handed the key. "
                "Set AIRFLOW__CORE__FERNET_KEY, or AIRFLOW__CORE__FERNET_KEY_CMD to a command that fetches it."
            )
