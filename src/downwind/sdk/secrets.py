"""Where Connections and Variables are looked for before the database: a secrets backend, then the environment."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from downwind.sdk.config import conf
from downwind.sdk.exceptions import AirflowConfigException, AirflowSecretsBackendAccessDenied
from downwind.sdk.importing import import_string
from downwind.sdk.log import task_log
from downwind.settings.sources import variable_name

if TYPE_CHECKING:
    from downwind.sdk.connection import Connection

T = TypeVar("T")
CONN_ENV_PREFIX = "AIRFLOW_CONN_"
VAR_ENV_PREFIX = "AIRFLOW_VAR_"


class BaseSecretsBackend:
    """A backend overrides the look-ups that it serves. Each gives None for a name that it lacks."""

    @staticmethod
    def build_path(path_prefix: str, secret_id: str, sep: str = "/") -> str:
        return f"{path_prefix}{sep}{secret_id}"

    def get_conn_value(self, conn_id: str, team_name: str | None = None) -> str | None:
        """The Connection as a URI or as JSON."""
        return self.get_conn_uri(conn_id)

    def get_conn_uri(self, conn_id: str) -> str | None:
        return None

    def deserialize_connection(self, conn_id: str, value: str) -> Connection:
        from downwind.sdk.connection import Connection

        value = value.strip()
        return Connection.from_json(value, conn_id) if value.startswith("{") else Connection.from_uri(value, conn_id)

    def get_connection(self, conn_id: str, team_name: str | None = None) -> Connection | None:
        value = self.get_conn_value(conn_id=conn_id)
        return self.deserialize_connection(conn_id, value) if value else None

    def get_variable(self, key: str, team_name: str | None = None) -> str | None:
        return None

    def get_config(self, key: str) -> str | None:
        return None


class EnvironmentVariablesBackend(BaseSecretsBackend):
    def get_conn_value(self, conn_id: str, team_name: str | None = None) -> str | None:
        return os.environ.get(CONN_ENV_PREFIX + conn_id.upper())

    def get_variable(self, key: str, team_name: str | None = None) -> str | None:
        return os.environ.get(VAR_ENV_PREFIX + key.upper())


_environment = EnvironmentVariablesBackend()
_outages: dict[str, str] = {}


def get_custom_secret_backend() -> Any:
    """That of `[workers]`, else that of `[secrets]`, else None."""
    for section, key in (("workers", "secrets_backend"), ("secrets", "backend")):
        if name := conf.get(section, key).strip():
            return _backend(section, key, name, os.getpid())
    return None


@cache
def _backend(section: str, key: str, name: str, pid: int) -> Any:
    """One for each process: its client may hold a socket, which a fork must not share."""
    options = conf.getjson(section, f"{key}_kwargs") or {}
    if not isinstance(options, dict):
        raise AirflowConfigException(f"[{section}] {key}_kwargs must be a JSON object.")
    prefix = variable_name(section, f"{key}_kwarg__")
    singly = {each.removeprefix(prefix).lower(): text for each, text in os.environ.items() if each.startswith(prefix)}
    try:
        kind = import_string(name)
    except ImportError as error:
        raise AirflowConfigException(f"[{section}] {key} is {name!r}, which cannot be imported: {error}") from error
    return kind(**options | singly)


def why_missing(kind: str, name: str) -> str:
    """For the end of an error, as a backend that is down looks like a secret that was never set."""
    outage = _outages.get(f"the {kind} {name!r}")
    return f", or is out of reach: {outage}" if outage else ""


def _from_backend(what: str, look_up: Callable[[Any], T | None]) -> T | None:
    backend = get_custom_secret_backend()
    _outages.pop(what, None)
    try:
        return None if backend is None else look_up(backend)
    except AirflowSecretsBackendAccessDenied:
        raise
    except Exception as error:
        _outages[what] = f"{type(backend).__name__} failed to look it up ({type(error).__name__}: {error})"
        task_log.exception(
            "%s failed to look up %s. Trying the environment and the database.", type(backend).__name__, what
        )
        return None


def connection(conn_id: str) -> Connection | None:
    found = _from_backend(f"the Connection {conn_id!r}", lambda backend: backend.get_connection(conn_id=conn_id))
    return found or _environment.get_connection(conn_id)


def variable(key: str) -> str | None:
    found = _from_backend(f"the Variable {key!r}", lambda backend: backend.get_variable(key=key))
    return _environment.get_variable(key) if found is None else found


def config_value(key: str) -> str | None:
    return _from_backend(f"the setting {key!r}", lambda backend: backend.get_config(key))
