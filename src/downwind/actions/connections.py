"""What a user may do to Connections."""

from __future__ import annotations

import json
import re
import secrets
from contextlib import suppress
from typing import Any

from msgspec.structs import replace

from downwind.actions import questions
from downwind.actions.access import Forbidden
from downwind.actions.masking import MASK, masked_text, restored_text
from downwind.core.errands import TestConnection
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.core.records import ConnectionRecord
from downwind.settings import Settings
from downwind.store import connections
from downwind.store.database import Database, Transaction
from downwind.store.listings.resources import ON_TRIAL

_ID = re.compile(r"[\w.-]{1,200}")
_DEFAULTS = (
    ConnectionRecord(conn_id="fs_default", conn_type="fs", extra='{"path": "/"}'),
    ConnectionRecord(conn_id="aws_default", conn_type="aws"),
    ConnectionRecord(conn_id="google_cloud_default", conn_type="google_cloud_platform"),
)


def get(tx: Transaction, conn_id: str) -> ConnectionRecord:
    if found := connections.get(tx, conn_id):
        return found
    raise _missing(conn_id)


def create(tx: Transaction, connection: ConnectionRecord, *, overwrite: bool = False) -> ConnectionRecord:
    _check(connection)
    if not overwrite and connections.get(tx, connection.conn_id):
        raise Conflict(f"The Connection {connection.conn_id!r} already exists.")
    connections.put(tx, connection)
    return connection


def create_defaults(tx: Transaction) -> None:
    """Only those that work as they are: none names a host or holds a password."""
    for connection in _DEFAULTS:
        with suppress(Conflict):
            create(tx, connection)


def change(tx: Transaction, conn_id: str, **fields: Any) -> ConnectionRecord:
    stored = get(tx, conn_id)
    return create(tx, _restored(replace(stored, **fields), stored), overwrite=True)


def delete(tx: Transaction, conn_id: str) -> None:
    if not connections.remove(tx, conn_id):
        raise _missing(conn_id)


def shown(settings: Settings, connection: ConnectionRecord) -> ConnectionRecord:
    extra = connection.extra and masked_text(settings, connection.extra)
    return replace(connection, password=connection.password and MASK, extra=extra)


def candidate(tx: Transaction, connection: ConnectionRecord) -> ConnectionRecord:
    """What to test for a Connection as it was sent. A stored secret is never lent to one that leads elsewhere."""
    if tx.settings.test_connection != "enabled":
        raise Forbidden("Testing Connections is turned off. Set [core] test_connection to Enabled.")
    _check(connection)
    stored = connections.get(tx, connection.conn_id)
    whole = _restored(connection, stored) if stored else connection
    if stored and whole != connection and (connection.host, connection.port) != (stored.host, stored.port):
        raise Invalid(f"To test {connection.conn_id!r} with another host or port, give its secrets in place of {MASK}.")
    return whole


def test(database: Database, connection: ConnectionRecord) -> tuple[bool, str]:
    """Have a worker try a `candidate`. It is stored meanwhile under another id, which keeps its secrets encrypted."""
    trial = replace(connection, conn_id=ON_TRIAL + secrets.token_hex(16))
    with database.write() as tx:
        connections.put(tx, trial)
    try:
        works, message = questions.ask(
            database, TestConnection(trial.conn_id), tuple[bool, str], "The Connection's test"
        )
    except Invalid as error:
        works, message = False, str(error)
    finally:
        with database.write() as tx:
            connections.remove(tx, trial.conn_id)
    message = message.replace(trial.conn_id, connection.conn_id)
    return works, message.replace(trial.password, MASK) if trial.password else message


def _restored(sent: ConnectionRecord, stored: ConnectionRecord) -> ConnectionRecord:
    extra = restored_text(sent.extra, stored.extra) if sent.extra and stored.extra else sent.extra
    return replace(sent, password=stored.password if sent.password == MASK else sent.password, extra=extra)


def _check(connection: ConnectionRecord) -> None:
    if not _ID.fullmatch(connection.conn_id):
        raise Invalid("A connection_id has 1 to 200 letters, digits, dots, dashes and underscores.")
    if connection.extra and not is_json_object(connection.extra):
        raise Invalid("""A Connection's extra must be a JSON object, such as {"key": "value"}.""")


def is_json_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False


def _missing(conn_id: str) -> NotFound:
    return NotFound(f"There is no Connection {conn_id!r}.")
