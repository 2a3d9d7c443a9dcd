"""Airflow's `[celery]` settings, as Celery's own."""

from __future__ import annotations

import json
import ssl
from importlib.util import find_spec
from typing import Any
from urllib.parse import urlsplit

from downwind.core.errors import Unusable
from downwind.settings import SettingError, Settings

_REDIS = ("redis", "rediss", "redis+socket", "sentinel")
_RABBITMQ = ("amqp", "amqps", "pyamqp")
_TRANSPORT_SECTION = "celery_broker_transport_options"
_PATIENCE = 10

_FIXED = {
    "accept_content": ["json"],
    "task_serializer": "json",
    "task_protocol": 2,
    "task_create_missing_queues": True,
    # One message at a time, so that a worker can stop taking them the moment that its last slot fills.
    "worker_concurrency": 1,
    "worker_prefetch_multiplier": 1,
    "worker_pool": "solo",
}
_DEFAULTS = {
    "broker_connection_retry_on_startup": True,
    "broker_connection_max_retries": None,
    "broker_channel_error_retry": True,
    "broker_heartbeat": 30,
    "worker_enable_prefetch_count_reduction": False,
    # The scheduler sends a lost message again, so the broker need not write any to disk.
    "task_default_delivery_mode": "transient",
}


def configuration(settings: Settings) -> dict[str, Any]:
    """Raises `Unusable` unless Celery is installed and its settings will do."""
    if not find_spec("celery"):
        raise Unusable("CeleryExecutor needs Celery. Install Downwind with its extra: pip install '.[celery]'.")
    url = settings.broker_url
    if not url:
        raise SettingError("CeleryExecutor needs a broker. Set AIRFLOW__CELERY__BROKER_URL, as in redis://HOST:6379/0.")
    scheme = url.partition("://")[0]
    if scheme not in _REDIS + _RABBITMQ:
        raise SettingError("[celery] broker_url must be that of Redis (redis://...) or of RabbitMQ (amqp://...).")
    if not all(map(_is_well_formed, url.split(";"))):
        raise SettingError("[celery] broker_url is malformed. Check its port, and percent-encode its password.")
    if scheme in _REDIS and not find_spec("redis"):
        raise Unusable("Celery needs Redis's client. Install Downwind with its extra: pip install '.[celery]'.")
    extra = _extra(settings)
    return {
        **_DEFAULTS,
        **_FIXED,
        # Unlike `broker_url`, these outweigh a CELERY_BROKER_URL that is meant for the tasks.
        "broker_read_url": url,
        "broker_write_url": url,
        "broker_use_ssl": _tls(settings, url, scheme),
        "control_exchange": settings.celery_prefix,
        "event_exchange": f"{settings.celery_prefix}ev",
        "worker_enable_remote_control": settings.celery_remote_control,
        **extra,
        "broker_transport_options": _transport(settings, scheme) | extra.get("broker_transport_options", {}),
    }


def _is_well_formed(url: str) -> bool:
    """A password that is not taken for one would be printed."""
    try:
        parts = urlsplit(url)
        return parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        return False


def _extra(settings: Settings) -> dict[str, Any]:
    module = settings.celery_config_options
    if module and not (module.startswith("airflow.") and module.endswith(".DEFAULT_CELERY_CONFIG")):
        raise SettingError(
            f"[celery] celery_config_options is {module!r}, and the scheduler loads no code of yours. "
            "Put what it changes in [celery] extra_celery_config, as JSON."
        )
    text = settings.celery_extra_config
    extra = {} if text in ("", "{{}}") else _value(text)  # Airflow writes its default with the braces doubled.
    if not isinstance(extra, dict) or not isinstance(extra.get("broker_transport_options", {}), dict):
        raise SettingError('[celery] extra_celery_config must be a JSON object, such as {"broker_heartbeat": 60}.')
    for name in extra:
        if name == "broker_url" or (name in _FIXED and extra[name] != _FIXED[name]):
            raise SettingError(f"[celery] extra_celery_config cannot set {name}, which Downwind sets. Leave it out.")
    return extra


def _transport(settings: Settings, scheme: str) -> dict[str, Any]:
    """Without the timeouts, a broker that vanishes would hold a write for good."""
    options: dict[str, Any]
    if scheme in _REDIS:
        # Each message is acknowledged on arrival, so keeping a copy until then would only cost two round trips.
        options = {"ack_emulation": False, "socket_timeout": _PATIENCE, "socket_connect_timeout": _PATIENCE}
    else:
        options = {"confirm_publish": True, "read_timeout": _PATIENCE, "write_timeout": _PATIENCE}
    for section, key in settings.sources.names():
        name = key.removesuffix("_cmd")
        found = section == _TRANSPORT_SECTION and settings.sources.find(section, name, command=True)
        if found and found.text.strip():
            options[name] = _value(found.text)
    return options


def _value(text: str) -> Any:
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        return text


def _tls(settings: Settings, url: str, scheme: str) -> dict[str, Any] | None:
    """Left alone, Celery takes any certificate from a `rediss://` or `amqps://` address."""
    if not (settings.broker_tls or (scheme in ("rediss", "amqps") and "ssl_" not in url.partition("?")[2])):
        return None
    files = {"ca_certs": settings.broker_tls_authority}
    if settings.broker_tls and settings.broker_mutual_tls:
        files |= {"keyfile": settings.broker_tls_key, "certfile": settings.broker_tls_cert}
        if not (settings.broker_tls_key and settings.broker_tls_cert):
            raise SettingError("[celery] ssl_active needs ssl_key and ssl_cert. Set them, or turn off ssl_mutual_tls.")
    for path in filter(None, files.values()):
        if not path.is_file():
            raise SettingError(f"{path}, which a [celery] ssl setting names, is not a file.")
    options = {"cert_reqs": ssl.CERT_REQUIRED} | {name: str(path) for name, path in files.items() if path}
    if scheme in _REDIS:
        return {f"ssl_{name}": value for name, value in options.items()}
    return options | {"server_hostname": None}  # Which has the certificate checked against the address's host.
