"""The address and credentials of an outside system."""

from __future__ import annotations

import json
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Self
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from msgspec.structs import asdict

from downwind.core.asks import GetConnection
from downwind.core.records import ConnectionRecord
from downwind.sdk import channel, secrets
from downwind.sdk.exceptions import AirflowException, AirflowNotFoundException
from downwind.sdk.log import LoggingMixin
from downwind.sdk.masking import mask_secret

_FIELDS = ("conn_id", "conn_type", "description", "host", "login", "password", "schema", "port")
_under_test: ContextVar[Connection | None] = ContextVar("connection_under_test", default=None)


class Connection(LoggingMixin):
    EXTRA_KEY = "__extra__"

    # Queries of Airflow's database name these on the class.
    conn_id: Any = None
    conn_type: Any = None

    def __init__(
        self,
        conn_id: str | None = None,
        conn_type: str | None = None,
        description: str | None = None,
        host: str | None = None,
        login: str | None = None,
        password: str | None = None,
        schema: str | None = None,
        port: int | None = None,
        extra: str | dict[str, Any] | None = None,
        uri: str | None = None,
    ) -> None:
        if uri and any((conn_type, host, login, password, schema, port, extra)):
            raise AirflowException("Give a Connection either a `uri` or its separate fields, not both.")
        self.conn_id = conn_id
        self.conn_type = conn_type
        self.description = description
        self.host = host
        self.login = login
        self.password = password
        self.schema = schema
        self.port = port
        self.extra = extra if extra is None or isinstance(extra, str) else json.dumps(extra)
        if uri:
            self._parse_from_uri(uri)

    def __repr__(self) -> str:
        return self.conn_id or ""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Connection) and all(
            getattr(self, name) == getattr(other, name) for name in (*_FIELDS, "extra")
        )

    def __hash__(self) -> int:
        return hash(self.conn_id)

    @classmethod
    def from_record(cls, record: ConnectionRecord) -> Self:
        return cls(**asdict(record))

    def to_record(self) -> ConnectionRecord:
        fields = {name: getattr(self, name) for name in (*_FIELDS, "extra")}
        fields["conn_type"] = self.conn_type or ""
        return ConnectionRecord(**fields)

    # Looking one up.

    @classmethod
    def get(cls, conn_id: str) -> Connection:
        found = _outside_the_database(conn_id)
        if found is None and conn_id and channel.is_connected():
            record = channel.ask(GetConnection(conn_id))
            found = cls.from_record(record) if record else None
        return _handed_over(found, conn_id)

    get_connection_from_secrets = get

    @classmethod
    async def async_get(cls, conn_id: str) -> Connection:
        import asyncio

        found = await asyncio.to_thread(_outside_the_database, conn_id)
        if found is None and conn_id and channel.is_connected():
            record = await channel.current().ask_async(GetConnection(conn_id))
            found = cls.from_record(record) if record else None
        return _handed_over(found, conn_id)

    def get_hook(self, *, hook_params: dict[str, Any] | None = None) -> Any:
        from downwind.sdk.providers import hook_class

        kind: Any = hook_class(self.conn_type or "")
        if kind is None:
            raise AirflowException(
                f'Unknown hook type "{self.conn_type}", in the Connection {self.conn_id!r}. '
                "Correct its type, or install its provider with `downwind providers add`."
            )
        return kind(**{kind.conn_name_attr: self.conn_id}, **(hook_params or {}))

    def test_connection(self) -> tuple[bool, str]:
        """It need not have been saved."""
        token = _under_test.set(self)
        try:
            hook = self.get_hook()
            if not hasattr(hook, "test_connection"):
                return False, f"{type(hook).__name__} cannot test a connection."
            passed, message = hook.test_connection()
            return passed, message
        except Exception as error:
            return False, str(error)
        finally:
            _under_test.reset(token)

    # Its extras.

    @property
    def extra_dejson(self) -> dict[str, Any]:
        return self.get_extra_dejson()

    async def aextra_dejson(self) -> dict[str, Any]:
        return self.extra_dejson

    def get_extra_dejson(self, nested: bool = False) -> dict[str, Any]:
        try:
            extra: dict[str, Any] = json.loads(self.extra or "{}")
        except ValueError:
            self.log.error("The extra of the Connection %r is not JSON, so it is taken as empty.", self.conn_id)
            return {}
        for key, value in list(extra.items()) if nested else ():
            with suppress(TypeError, ValueError):
                extra[key] = json.loads(value)
        return extra

    def get_extra(self) -> str | None:
        return self.extra

    def set_extra(self, value: str | None) -> None:
        self.extra = value

    def get_password(self) -> str | None:
        return self.password

    def set_password(self, value: str | None) -> None:
        self.password = value

    # As a URI.

    @classmethod
    def from_uri(cls, uri: str, conn_id: str | None = None) -> Self:
        return cls(conn_id, uri=uri)

    def _parse_from_uri(self, uri: str) -> None:
        """The host may have a scheme of its own, as in `http://https://user:secret@example.com`."""
        address, _, query = uri.partition("?")
        *schemes, rest = address.split("://")
        problem = f"The URI of the Connection {self.conn_id!r} cannot be read"
        advice = "Write it as type://login:password@host:port/schema, with odd characters percent-encoded."
        if len(schemes) > 2 or any(mark in scheme for scheme in schemes for mark in "@:"):
            raise AirflowException(f"{problem}. {advice}")
        try:
            parts = urlsplit(rest if rest.startswith("//") and not schemes else f"//{rest}")
            self.port = parts.port
        except ValueError:  # Its message may quote a part of the password.
            raise ValueError(f"{problem}: its host or port is not valid. {advice}") from None
        if "@" in parts.fragment and "@" not in parts.netloc:  # The login would be taken for the host.
            raise ValueError(f"{problem}: its password holds a #. {advice}")
        host = unquote(parts.hostname or "")
        if "/" in host:  # The path of a socket, where case matters.
            host = unquote(parts.netloc.rpartition("@")[2].partition(":")[0])
        self.conn_type = _normal_type(schemes[0].lower() if schemes else "")
        self.host = f"{schemes[1]}://{host}" if host and len(schemes) == 2 else host
        self.schema = unquote(parts.path[1:])
        self.login = parts.username and unquote(parts.username)
        self.password = parts.password and unquote(parts.password)
        if query:
            fields = dict(parse_qsl(query, keep_blank_values=True))
            self.extra = fields.get(self.EXTRA_KEY) or json.dumps(fields)

    def get_uri(self) -> str:
        uri = f"{self.conn_type.lower().replace('_', '-')}://" if self.conn_type else "//"
        protocol, marker, host = (self.host or "").partition("://")
        if marker and protocol != self.conn_type:
            uri += f"{protocol}://"
        else:
            host = self.host or ""
        user = quote(self.login or "", safe="") + ("" if self.password is None else f":{quote(self.password, safe='')}")
        uri += f"{user}@" if user or (self.port and not host) else ""
        uri += quote(host, safe="") + (f":{self.port}" if self.port else "")
        uri += f"/{quote(self.schema, safe='')}" if self.schema else ""
        return uri + (f"{'' if self.schema else '/'}?{self._query()}" if self.extra else "")

    async def aget_uri(self) -> str:
        return self.get_uri()

    def _query(self) -> str:
        """Extras that a query string would not give back as they are go whole, as JSON."""
        extra = self.extra_dejson
        flat = isinstance(extra, dict) and extra and all(isinstance(value, str) for value in extra.values())
        return urlencode(extra if flat and self.EXTRA_KEY not in extra else {self.EXTRA_KEY: self.extra})

    # As JSON.

    @classmethod
    def from_json(cls, value: str, conn_id: str | None = None) -> Self:
        given = json.loads(value)
        if not isinstance(given, dict):
            raise ValueError(f"The JSON of the Connection {conn_id!r} must be an object of fields.")
        fields: dict[str, Any] = {"conn_id": conn_id} | given | ({"conn_id": conn_id} if conn_id else {})
        if unknown := fields.keys() - {*_FIELDS, "extra", "uri"}:
            known = ", ".join((*_FIELDS[1:], "extra"))
            raise ValueError(f"The Connection {conn_id!r} has {', '.join(sorted(unknown))}. Its fields are {known}.")
        port = fields.get("port") or None
        if port is not None and not str(port).isdecimal():
            raise ValueError(f"The port of the Connection {conn_id!r} is {port!r}. Write a whole number.")
        if odd := [name for name in ("conn_type", "uri") if not isinstance(fields.get(name), str | None)]:
            raise ValueError(f"The {odd[0]} of the Connection {conn_id!r} must be text.")
        kind = fields.get("conn_type")
        tidy: dict[str, Any] = {"port": port and int(port), "conn_type": kind and _normal_type(kind)}
        fields |= tidy | {"extra": fields.get("extra") or None}
        return cls(**fields)

    def to_dict(self, *, prune_empty: bool = False, validate: bool = True) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in _FIELDS} | {"extra": self.extra_dejson}
        return {name: value for name, value in fields.items() if not prune_empty or value not in (None, {})}

    def as_json(self) -> str:
        return json.dumps({name: value for name, value in self.to_dict(prune_empty=True).items() if name != "conn_id"})


def _normal_type(conn_type: str) -> str:
    return "postgres" if conn_type == "postgresql" else conn_type.replace("-", "_")


def _outside_the_database(conn_id: str) -> Connection | None:
    tested = _under_test.get()
    if tested is not None and tested.conn_id == conn_id:
        return tested
    return secrets.connection(conn_id) if conn_id else None


def _handed_over(connection: Connection | None, conn_id: str) -> Connection:
    if connection is None:
        why = secrets.why_missing("Connection", conn_id)
        raise AirflowNotFoundException(f"The conn_id `{conn_id}` isn't defined{why}")
    extra = None
    with suppress(ValueError):
        extra = json.loads(connection.extra or "{}")
    mask_secret([connection.password, extra if isinstance(extra, dict) else connection.extra])
    return connection
