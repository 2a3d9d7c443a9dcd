"""Names that both sides must spell alike."""

from __future__ import annotations

import re
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import quote

from downwind.core.errors import Invalid
from downwind.core.records import Instance, RunRecord

_SENSITIVE = (
    *("access_token", "api_key", "apikey", "authorization", "keyfile_dict", "passphrase", "passwd", "password"),
    *("private_key", "proxies", "proxy", "secret", "service_account", "token", "access_key", "auth_header"),
    *("bearer", "connection_string", "dsn", "service_key", "webhook_url"),
)
_LONGEST_FILE_NAME = 240
_LONGEST_XCOM_KEY = 512
_LONGEST_ASSET = 2600  # A little less than PostgreSQL can index.


@lru_cache(maxsize=256)
def is_sensitive(name: str, more: tuple[str, ...] = ()) -> bool:
    """Whether a Variable, or a key in a Connection's extras, is a secret by its name."""
    name = re.sub(r"\W+", "_", name.strip().lower())
    return any(word.lower() in name for word in (*_SENSITIVE, *more))


def check_xcom_key(key: str) -> None:
    if len(key) > _LONGEST_XCOM_KEY or "\0" in key:
        raise Invalid(f"An XCom's key may have up to {_LONGEST_XCOM_KEY} characters, and no NUL: {key[:40]!r}.")


def check_asset(name: str, uri: str) -> None:
    both = (name + uri).encode()
    if len(both) > _LONGEST_ASSET or b"\0" in both:
        raise Invalid(f"An asset's name and URI may have {_LONGEST_ASSET} bytes together, and no NUL: {name[:40]!r}.")


def might_hold_dags(source: bytes) -> bool:
    """Safe mode's test of whether a file is worth executing."""
    text = source.lower()
    return (b"airflow" in text or b"downwind" in text) and (b"dag" in text or b"asset" in text)


@lru_cache(maxsize=64)  # A launch asks more than once.
def log_path(dag_id: str, run_id: str, task_id: str, map_index: int, try_number: int) -> PurePosixPath:
    """Where a try's log is, under the logs folder. No id can lead out of it."""
    parts = [*_of_run(dag_id, run_id), _folder("task_id", task_id)]
    if map_index >= 0:
        parts.append(f"map_index={map_index}")
    return PurePosixPath(*parts, f"attempt={try_number}.log")


def log_of(run: RunRecord, instance: Instance) -> PurePosixPath:
    """That of its latest try."""
    return log_path(run.dag_id, run.run_id, instance.task_id, instance.map_index, instance.try_number)


def run_log_folder(dag_id: str, run_id: str) -> PurePosixPath:
    return PurePosixPath(*_of_run(dag_id, run_id))


def _of_run(dag_id: str, run_id: str) -> tuple[str, str]:
    return _folder("dag_id", dag_id), _folder("run_id", run_id)


def _folder(label: str, value: str) -> str:
    name = f"{label}={quote(value, safe=':+')}"
    if len(name) <= _LONGEST_FILE_NAME:
        return name
    from hashlib import sha256

    return f"{name[: _LONGEST_FILE_NAME - 17]}~{sha256(value.encode()).hexdigest()[:16]}"
