"""The contents of `airflow.settings` and the module-level names of `airflow.configuration`."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from downwind.sdk import policies, timezone
from downwind.sdk.config import conf, settings

# Read on use: a test may set the home after it has imported this.
_VALUES: dict[str, Callable[[], object]] = {
    "AIRFLOW_CONFIG": lambda: str(settings().sources.airflow_path),
    "AIRFLOW_HOME": lambda: str(settings().home),
    "DAGS_FOLDER": lambda: str(settings().dags_folder),
    "LOGGING_LEVEL": lambda: logging.getLevelName(settings().logging_level),
    "LOG_FORMAT": lambda: conf.get("logging", "log_format"),
    "PLUGINS_FOLDER": lambda: str(settings().plugins_folder),
    "SIMPLE_LOG_FORMAT": lambda: conf.get("logging", "simple_log_format"),
    "TIMEZONE": timezone.default_timezone,
    "DEFAULT_OWNER": lambda: settings().default_owner,
    "DEFAULT_QUEUE": lambda: settings().default_queue,
    "DEFAULT_RETRIES": lambda: settings().default_retries,
}

get = conf.get
getboolean = conf.getboolean
getfloat = conf.getfloat
getint = conf.getint
getsection = conf.getsection
has_option = conf.has_option


def __getattr__(name: str) -> Any:
    if name not in _VALUES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _VALUES[name]()


def get_airflow_home() -> str:
    return str(settings().home)


def pod_mutation_hook(pod: object) -> None:
    """The Kubernetes provider calls this with each pod before it starts it."""
    for policy in policies.hooks("pod_mutation_hook"):
        policy(pod)
