"""Tells a browser's requests from the API's. The rest of the UI is loaded when the first page is asked for."""

from __future__ import annotations

from functools import cached_property
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from downwind.api.app import App
from downwind.store.database import Database
from downwind.ui import sessions

_OF_THE_API = {b"api", b"auth", b"execution", b"metrics", b"openapi.json"}


class Gate:
    def __init__(self, api: App, database: Database) -> None:
        self._api, self._database = api, database
        self._prefix = urlsplit(database.settings.base_url).path

    @cached_property
    def _site(self) -> ASGIApp:
        from downwind.ui.site import Site

        return Site(self._database, self._api.logins)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # A proxy may pass the prefix on, or take it off.
        if self._prefix and (scope["raw_path"] + b"/").startswith(f"{self._prefix}/".encode()):
            scope["raw_path"] = scope["raw_path"][len(self._prefix) :] or b"/"
        scope["prefix"] = self._prefix
        await self._choose(Request(scope))(scope, receive, send)

    def _choose(self, request: Request) -> ASGIApp:
        path = request.scope["raw_path"]
        ends_sign_in = path == b"/auth/oidc/callback" and sessions.AFTER_SIGN_IN in request.cookies
        if path[1:].partition(b"/")[0] not in _OF_THE_API or ends_sign_in:
            sessions.adopt(request)
            return self._site
        if sessions.CSRF_HEADER in request.headers:
            if not sessions.is_from_our_page(request):
                return JSONResponse({"detail": "This page is from a login that has ended. Reload it."}, 401)
            sessions.adopt(request)
        return self._api
