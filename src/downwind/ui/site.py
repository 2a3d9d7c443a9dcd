"""The pages as an ASGI application. Each is an `Operation`, admitted and answered as the API's are."""

from __future__ import annotations

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from http import HTTPStatus
from urllib.parse import urlencode

from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from downwind.api.app import explain
from downwind.api.calls import Call
from downwind.api.logins import Logins
from downwind.api.routing import Operation
from downwind.store.database import Database
from downwind.ui import files, live
from downwind.ui.pages import admin, assets, dag, dags, forms, history, home, inbox, login, logs
from downwind.ui.rendering import render

PAGES = [
    page
    for module in (home, inbox, dags, dag, history, logs, forms, assets, admin, live, files, login)
    for page in module.routes.operations
]

_THREADS = 4  # Of their own, so that open pages never keep the API waiting for one.
_LARGEST_BODY = 16 * 1024
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Site:
    def __init__(self, database: Database, logins: Logins) -> None:
        self._database, self._logins = database, logins
        self._threads = ThreadPoolExecutor(_THREADS, "ui")
        self._feed = live.Feed(database)
        routes = [Route(page.path, partial(self._serve, page), methods=[page.method], name=page.name) for page in PAGES]
        self._app = GZipMiddleware(Router(routes, redirect_slashes=False), compresslevel=3)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Matching comes before unescaping, so that an id may hold an escaped slash.
        scope.update(path=scope["raw_path"].decode("latin-1").rstrip("/") or "/", feed=self._feed)
        await self._app(scope, receive, send)

    async def _serve(self, page: Operation, request: Request) -> Response:
        body = b""
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > _LARGEST_BODY:
                    detail = f"The body of this request may have {_LARGEST_BODY:,} bytes."
                    return JSONResponse({"detail": detail}, 413, {"Connection": "close"})
        except ClientDisconnect:
            return Response(status_code=400)
        call = Call(page, request, self._database, self._logins)
        response = await asyncio.get_running_loop().run_in_executor(self._threads, _answer, call, body)
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response


def _answer(call: Call, body: bytes) -> Response:
    try:
        call.admit()
        return call.answer(body)
    except Exception as error:
        return _refusal(call, error)


def _refusal(call: Call, error: Exception) -> Response:
    scope = call.request.scope
    status, detail, headers = explain(error, 400)
    if call.operation.method != "GET" or scope["path"].startswith("/ui/"):
        return JSONResponse({"detail": detail}, status, headers)
    if status == 401 and not scope["path"].startswith("/auth/"):
        wanted = "?".join(filter(None, [scope["path"], scope["query_string"].decode("latin-1")]))
        return RedirectResponse(f"{scope['prefix']}/login?{urlencode({'next': wanted})}", 303)
    if not isinstance(detail, str):
        detail = f"The address has a wrong {detail[0]['loc'][-1]}. {detail[0]['msg']}."
    return render(call, "refusal.html", status=status, title=HTTPStatus(status).phrase, detail=detail)
