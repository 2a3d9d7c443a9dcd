"""Requests to the service that a connection names."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from downwind.sdk.exceptions import AirflowException
from downwind.sdk.hook import BaseHook
from downwind.sdk.refusals import Unsupported

if TYPE_CHECKING:
    import requests

    from downwind.sdk.connection import Connection

_SESSION_OPTIONS = ("stream", "cert", "proxies", "verify", "max_redirects", "trust_env")
_OPTIONS = (*_SESSION_OPTIONS, "timeout", "allow_redirects", "check_response", "srv_lookup")
_SPELLINGS = {"proxy": "proxies", "verify_ssl": "verify"}


class HttpStatusError(AirflowException):
    """Its text begins with the status, which is what DAGs look for."""

    def __init__(self, response: requests.Response) -> None:
        super().__init__(f"{response.status_code}:{response.reason}")
        self.response = response


class HttpHook(BaseHook):
    """The connection's schema is the scheme, unless its host has one. Its login and password go to `auth_type`.

    Its extras are headers, but for options of `requests` such as `timeout`, `verify` and `proxies`.
    """

    conn_name_attr = "http_conn_id"
    default_conn_name = "http_default"
    conn_type = "http"
    hook_name = "HTTP"
    default_host = ""
    default_headers: Mapping[str, str] = {}

    def __init__(
        self,
        method: str = "POST",
        http_conn_id: str = default_conn_name,
        auth_type: Any = None,
        tcp_keep_alive: bool = True,
        tcp_keep_alive_idle: int = 120,
        tcp_keep_alive_count: int = 20,
        tcp_keep_alive_interval: int = 30,
        adapter: Any = None,
    ) -> None:
        super().__init__()
        self.method = method.upper()
        self.http_conn_id = http_conn_id
        self.auth_type = auth_type
        self.adapter = adapter
        self.base_url = ""
        self.merged_extra: dict[str, Any] = {}
        probes = (tcp_keep_alive_idle, tcp_keep_alive_count, tcp_keep_alive_interval)
        self._keep_alive = probes if tcp_keep_alive else None

    def get_conn(
        self, headers: Mapping[str, Any] | None = None, extra_options: Mapping[str, Any] | None = None
    ) -> requests.Session:
        from downwind.operators.http.session import KeepAliveAdapter, Session

        connection = self.get_connection(self.http_conn_id)
        self.base_url = self._base_url(connection)
        extra = _respelt(connection.extra_dejson)
        self.merged_extra = {name: _typed(extra.pop(name)) for name in _OPTIONS if name in extra}
        self.merged_extra |= _respelt(extra_options or {})
        if self.merged_extra.get("srv_lookup"):
            raise Unsupported("srv_lookup by itself", "Run `downwind providers add http`.")
        session = Session()
        session.auth = self._auth(connection)
        session.private_headers = list(extra)
        vars(session).update({name: self.merged_extra[name] for name in _SESSION_OPTIONS if name in self.merged_extra})
        for given in ({name: str(value) for name, value in extra.items()}, self.default_headers, headers or {}):
            session.headers.update(given)
        if adapter := self.adapter or (self._keep_alive and KeepAliveAdapter(*self._keep_alive)):
            session.mount("http://", adapter)
            session.mount("https://", adapter)
        return session

    def _base_url(self, connection: Connection) -> str:
        from urllib.parse import urlsplit

        host = connection.host or self.default_host
        scheme = connection.schema or ("https" if connection.conn_type == "https" else "http")
        address = host if "://" in host else f"{scheme}://{host}"
        parts = urlsplit(address)
        if connection.port and not parts.port:
            return parts._replace(netloc=f"{parts.netloc}:{connection.port}").geturl()
        return address

    def _auth(self, connection: Connection) -> Any:
        from requests.auth import HTTPBasicAuth

        if connection.login:
            return (self.auth_type or HTTPBasicAuth)(connection.login, connection.password or "")
        return self.auth_type and self.auth_type()

    def url_from_endpoint(self, endpoint: str | None) -> str:
        base = self.base_url = self.base_url or self._base_url(self.get_connection(self.http_conn_id))
        if not endpoint:
            return base
        return base + endpoint if base.endswith("/") or endpoint.startswith("/") else f"{base}/{endpoint}"

    def run(
        self,
        endpoint: str | None = None,
        data: Any = None,
        headers: Mapping[str, Any] | None = None,
        extra_options: Mapping[str, Any] | None = None,
        **request_kwargs: Any,
    ) -> Any:
        """Make one request. `data` is the query of a GET, and the body of other methods."""
        from requests import Request

        session = self.get_conn(headers, extra_options) if extra_options else self.get_conn(headers)
        payload = {} if self.method == "HEAD" else {"params" if self.method == "GET" else "data": data}
        request = Request(self.method, self.url_from_endpoint(endpoint), headers, **(payload | request_kwargs))
        self.log.info("Sending %s to %s", self.method, request.url)
        return self.run_and_check(session, session.prepare_request(request), self.merged_extra)

    def run_and_check(
        self, session: requests.Session, prepped_request: requests.PreparedRequest, extra_options: Mapping[str, Any]
    ) -> Any:
        given = (extra_options.get(name, getattr(session, name)) for name in ("proxies", "stream", "verify", "cert"))
        response = session.send(
            prepped_request,
            timeout=extra_options.get("timeout"),
            allow_redirects=extra_options.get("allow_redirects", True),
            **session.merge_environment_settings(prepped_request.url, *given),
        )
        if extra_options.get("check_response", True):
            self.check_response(response)
        return response

    def check_response(self, response: requests.Response) -> None:
        if not response.ok:
            self.log.error("HTTP error %s %s: %.2000s", response.status_code, response.reason, response.text)
            raise HttpStatusError(response)

    def run_with_advanced_retry(self, _retry_args: Mapping[str, Any], *args: Any, **kwargs: Any) -> Any:
        """`run`, retried as tenacity's `Retrying(**_retry_args)` says."""
        return import_module("tenacity").Retrying(**_retry_args)(self.run, *args, **kwargs)

    def test_connection(self) -> tuple[bool, str]:
        try:
            self.run()
        except Exception as error:
            return False, str(error)
        return True, "Connection successfully tested"


def _respelt(options: Mapping[str, Any]) -> dict[str, Any]:
    return {_SPELLINGS.get(name, name): value for name, value in options.items()}


def _typed(value: Any) -> Any:
    """In a connection's URI, every option is text."""
    if isinstance(value, str) and value.lower() in ("true", "false"):
        return value.lower() == "true"
    if isinstance(value, str) and value.replace(".", "", 1).isdecimal():
        return float(value)
    return value
