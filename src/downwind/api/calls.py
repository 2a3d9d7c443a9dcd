"""One call of an operation: checking the caller, reading the input, the transaction, and the audit log."""

from __future__ import annotations

from contextlib import AbstractContextManager, ExitStack
from typing import Any
from urllib.parse import unquote

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from downwind.actions import access, audit
from downwind.actions.access import Can
from downwind.api import inputs
from downwind.api.logins import Logins
from downwind.api.routing import EVERY, Operation
from downwind.core import wire
from downwind.store.database import Database, Transaction
from downwind.store.listings.paging import Wanted
from downwind.store.users import UserRecord


class Call:
    user: UserRecord
    """Unset in an operation that anyone may call."""

    def __init__(self, operation: Operation, request: Request, database: Database, logins: Logins) -> None:
        self.operation = operation
        self.request = request
        self.database = database
        self.logins = logins
        self.settings = database.settings
        self.reads = operation.reads
        """Set this before `tx` is first used, if this call turns out to be a dry run."""
        self.visible: frozenset[str] | None = None
        """The DAGs for which the caller has the operation's permission. None is all of them."""
        self.run_id: str | None = None
        """For the audit log, where the request does not name it."""
        self._address = {name: unquote(text) for name, text in request.path_params.items()}
        self._touched: set[str] = set()
        self._transactions = ExitStack()
        self._tx: Transaction | None = None

    @property  # In Python 3.11, a `cached_property` that waits for the write lock makes every other call wait too.
    def tx(self) -> Transaction:
        """Begun on first use, and committed with the call's entry in the audit log."""
        if self._tx is None:
            self._tx = self._transactions.enter_context(self._begin())
        return self._tx

    def _begin(self) -> AbstractContextManager[Transaction]:
        if not self.reads:
            return self.database.write()
        return self.database.glance(snapshot=True) if self.operation.method == "GET" else self.database.read()

    def require(self, dag_id: str, permission: Can | None = None) -> None:
        """Refuse a caller who lacks a permission for this DAG. It is the operation's own, unless another is named."""
        assert isinstance(self.operation.needs, Can)
        allowed = access.dags_for(self.tx, self.user, permission) if permission else self.visible
        if allowed is not None and dag_id not in allowed:
            raise access.refusal(self.user, permission or self.operation.needs, dag_id)
        self._touched.add(dag_id)

    def accepts(self, media_type: str) -> bool:
        """Whether the caller would rather have this than JSON."""
        accept = self.request.headers.get("accept", "")
        return media_type in accept and "application/json" not in accept

    def page(self, limit: int | None, offset: int = 0) -> slice:
        size = (self.operation.page_size or self.settings.default_page_size) if limit is None else limit
        return slice(offset, offset + min(size, self.settings.page_limit))

    def wanted(self, filters: dict[str, Any], order_by: list[str], limit: int | None, offset: int) -> Wanted:
        return Wanted(filters, order_by, self.page(limit).stop, offset, visible=self.visible)

    def admit(self) -> None:
        """This comes before the body is read, so that a stranger can make us hold nothing."""
        operation = self.operation
        if not isinstance(operation.needs, Can):
            return
        self.user = self.logins.identify(self.request, basic=operation.basic_auth)
        if access.has(self.user, operation.needs):
            return
        with self.database.read() as tx:
            self.visible = access.dags_for(tx, self.user, operation.needs)
        dag_id = self._address.get("dag_id", EVERY)
        if dag_id != EVERY:
            self.require(dag_id)
        elif not (self.visible and (operation.checks_dags or (operation.listing and operation.listing.within))):
            raise access.refusal(self.user, operation.needs)

    def answer(self, data: bytes) -> Response:
        document = inputs.read_json(data)
        arguments = self._arguments(document)
        with self._transactions:
            result = self.operation.handler(self, **arguments)
            if not self.reads and hasattr(self, "user"):
                self._record(arguments, document)
        if isinstance(result, Response):
            return result
        if self.operation.status == 204:
            return Response(status_code=204)
        return Response(wire.encode(result), self.operation.status, media_type="application/json")

    def _arguments(self, document: Any) -> dict[str, Any]:
        operation, query = self.operation, self.request.query_params
        words = {name: query.getlist(name) if name in operation.repeatable else query[name] for name in query}
        values = msgspec.structs.asdict(inputs.from_words(words | self._address, operation.parameters, self._address))
        arguments = {name: values[name] for name in operation.own_parameters}
        if operation.listing:
            filters = {name: values[name] for name in operation.filters}
            wanted = arguments["wanted"] = self.wanted(filters, values["order_by"], values["limit"], values["offset"])
            wanted.cursor = values.get("cursor")
        if "body" in operation.hints:
            arguments["body"] = inputs.from_body(document, operation.hints["body"])
        return arguments

    def _record(self, arguments: dict[str, Any], body: dict[str, Any] | None) -> None:
        details = {**self.request.query_params, **self._address, **(body or {})}
        named = {arguments.get("dag_id", EVERY)} - {EVERY}
        for dag_id in sorted(self._touched | named) or [""]:
            audit.record(
                self.tx,
                self.operation.name,
                self.user.username,
                details | {"method": self.operation.method},
                dag_id=dag_id or None,
                run_id=self.run_id or arguments.get("dag_run_id") or (body or {}).get("dag_run_id"),
                task_id=arguments.get("task_id"),
                map_index=arguments.get("map_index"),
            )
