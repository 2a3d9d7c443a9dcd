"""The ASGI application: from a request to its operation, and from a refusal to its status code."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from downwind.actions.access import Forbidden
from downwind.api.calls import Call
from downwind.api.inputs import Malformed
from downwind.api.logins import Logins
from downwind.api.operations import OPERATIONS
from downwind.api.routing import ANYONE, Operation
from downwind.core import wire
from downwind.core.errors import Conflict, NotFound, Refused, Unusable
from downwind.store.database import Database, is_outage

if TYPE_CHECKING:
    from downwind.api.execution import Execution

log = logging.getLogger(__name__)

_THREADS = 16
_LARGEST_FROM_A_STRANGER = 16 * 1024
_STATUSES = {NotFound: 404, Conflict: 409, Forbidden: 403, Unusable: 503}
_ALWAYS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}


class App:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.logins = Logins(database)
        self._threads = ThreadPoolExecutor(_THREADS, "api")
        # Where both fit, a word in an address wins over a parameter.
        ordered = sorted(OPERATIONS, key=lambda one: [step.startswith("{") for step in one.path.split("/")])
        routes = [Route(one.path, partial(self._serve, one), methods=[one.method], name=one.name) for one in ordered]
        routes.insert(0, Route("/execution/{call}", self._serve_worker, methods=["POST"]))  # The busiest.
        self._router = Router(routes, redirect_slashes=False)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Matching comes before unescaping, so that an id may hold an escaped slash.
        scope.update(path=scope["raw_path"].decode("latin-1"), app=self)
        try:
            await self._router(scope, receive, send)
        except HTTPException as error:
            await _refusal(scope["path"], error)(scope, receive, send)

    async def _serve(self, operation: Operation, request: Request) -> Response:
        call = Call(operation, request, self._database, self.logins)
        in_thread = partial(asyncio.get_running_loop().run_in_executor, self._threads)
        try:
            if "body" in operation.hints:
                await in_thread(call.admit)
                response = await in_thread(call.answer, await self._body(operation, request))
            else:
                response = await in_thread(_admit_and_answer, call)
        except Exception as error:
            response = _refusal(operation.path, error, operation.invalid)
        response.headers.update(_ALWAYS)
        return response

    @cached_property
    def _execution(self) -> Execution:
        from downwind.api.execution import Execution

        return Execution(self._database)

    async def _serve_worker(self, request: Request) -> Response:
        try:
            return await self._execution.serve(request)
        except Exception as error:
            return _refusal(request.url.path, error)

    async def _body(self, operation: Operation, request: Request) -> bytes:
        most = _LARGEST_FROM_A_STRANGER if operation.needs == ANYONE else self._database.settings.max_request_size
        remedy = "" if operation.needs == ANYONE else " Send less at once, or raise DOWNWIND_MAX_REQUEST_SIZE."
        message = f"The body of this request may have {most:,} bytes.{remedy}"
        too_large = HTTPException(413, message, {"Connection": "close"})
        if int(request.headers.get("content-length", 0)) > most:
            raise too_large
        # A form on another site can send a browser's stored credentials, but cannot send this type.
        if "json" not in request.headers.get("content-type", "json").partition(";")[0].lower():
            raise HTTPException(415, "Send the body as JSON, with `Content-Type: application/json`.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > most:
                raise too_large
        return bytes(body)


def _admit_and_answer(call: Call) -> Response:
    call.admit()
    return call.answer(b"")


def _refusal(path: str, error: Exception, invalid: int = 400) -> Response:
    status, detail, headers = explain(error, invalid)
    content = {"detail": detail}
    if path.startswith("/api/v1/"):
        if isinstance(error, Malformed):
            status, detail = 400, f"{detail[0]['msg']} - {'.'.join(map(str, detail[0]['loc']))}"
        content = {"detail": detail, "status": status, "title": HTTPStatus(status).phrase, "type": "about:blank"}
    return Response(wire.encode(content), status, headers, "application/json")


def explain(error: Exception, invalid: int) -> tuple[int, Any, Mapping[str, str] | None]:
    match error:
        case HTTPException():
            return error.status_code, error.detail, error.headers
        case Malformed():
            return 422, error.detail, None
        case Refused():
            return (
                next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), invalid),
                str(error),
                None,
            )
        case ClientDisconnect():
            return 400, "The request ended before its body did.", None
    if is_outage(error):
        log.error("The database failed: %s", getattr(error, "orig", error))
        return 503, "The database cannot be reached. The server's log has the cause.", None
    log.error("A request failed.", exc_info=error)
    return 500, "Downwind failed to answer this request. The server's log has the cause.", None
