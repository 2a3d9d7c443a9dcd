"""Having a worker test a Connection, with the answer at once or later."""

from __future__ import annotations

import secrets
import threading
from datetime import timedelta

from msgspec import Struct
from msgspec.structs import replace

from downwind.actions import connections
from downwind.actions.access import Can
from downwind.api.calls import Call
from downwind.api.inputs import Unsupported
from downwind.api.routing import Routes
from downwind.api.v2.connections import ConnectionBody
from downwind.core.errors import NotFound, Refused
from downwind.core.records import ConnectionRecord
from downwind.store import connection_tests
from downwind.store import connections as stored
from downwind.store.connection_tests import ConnectionTest
from downwind.store.database import Database

routes = Routes("Connection")

_HEADER = "Airflow-Connection-Test-Token"
_LONGEST = timedelta(minutes=2)


class ConnectionTestRequestBody(ConnectionBody):
    commit_on_success: bool = False
    executor: Unsupported | None = None
    queue: Unsupported | None = None


class ConnectionTestResponse(Struct):
    status: bool
    message: str


@routes.post("/connections/test", Can.EDIT_CONNECTIONS)
def test_connection(call: Call, body: ConnectionBody) -> ConnectionTestResponse:
    with call.database.read() as tx:
        connection = connections.candidate(tx, body.record())
    return ConnectionTestResponse(*connections.test(call.database, connection))


@routes.post("/connections/enqueue-test", Can.EDIT_CONNECTIONS, status=202)
def enqueue_connection_test(call: Call, body: ConnectionTestRequestBody) -> ConnectionTest:
    connection = connections.candidate(call.tx, body.record())
    test = ConnectionTest(token=secrets.token_urlsafe(), connection_id=connection.conn_id, created_at=call.tx.now)
    connection_tests.put(call.tx, test)
    former = stored.get(call.tx, connection.conn_id)
    arguments = (call.database, test, connection, former, body.commit_on_success)
    call.tx.after_commit.append(threading.Thread(target=_finish, args=arguments, daemon=True).start)
    return test


def _finish(
    database: Database, test: ConnectionTest, connection: ConnectionRecord, former: ConnectionRecord | None, keep: bool
) -> None:
    try:
        works, message = connections.test(database, connection)
    except Refused as error:
        works, message = False, str(error)
    with database.write() as tx:
        if works and keep and stored.get(tx, connection.conn_id) != former:
            works, message = False, "It works, but was not saved, as the Connection changed meanwhile. Try again."
        if works and keep:
            connections.create(tx, connection, overwrite=True)
        connection_tests.put(tx, replace(test, state="success" if works else "failed", result_message=message))


@routes.get("/connections/enqueue-test", Can.READ_CONNECTIONS)
def get_connection_test(call: Call) -> ConnectionTest:
    """The test's token goes in the header `Airflow-Connection-Test-Token`."""
    test = connection_tests.get(call.tx, call.request.headers.get(_HEADER, ""))
    if test is None:
        raise NotFound(f"No test has the token in the header {_HEADER}.")
    if test.state == "pending" and call.tx.now > test.created_at + _LONGEST:
        return replace(test, state="failed", result_message="The API server stopped during the test. Try again.")
    return test
