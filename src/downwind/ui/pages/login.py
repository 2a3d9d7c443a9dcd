"""Logging in, and the answer to an address that is no page."""

from __future__ import annotations

import re
from urllib.parse import quote, unquote

from starlette.responses import JSONResponse, RedirectResponse, Response

from downwind.actions.access import Can, Forbidden
from downwind.api import accounts, oidc
from downwind.api.accounts import LoginBody
from downwind.api.calls import Call
from downwind.api.inputs import Text
from downwind.api.routing import ANYONE, Routes
from downwind.core.errors import NotFound
from downwind.ui import sessions
from downwind.ui.rendering import render

routes = Routes("Login", prefix="")


def _own_page(call: Call, wanted: str) -> str:
    """A link to the login page must not be able to lead on to another site."""
    prefix: str = call.request.scope["prefix"]
    return prefix + (wanted if re.fullmatch(r"/(?![/\\])[!-~]*", wanted) else "/")


@routes.get("/login", ANYONE)
def login_page(call: Call, next: Text = "/") -> Response:
    return render(call, "login.html", wanted=next, then=_own_page(call, next), has_provider=call.settings.oidc_issuer)


@routes.post("/login", ANYONE, reads=True)
def log_in(call: Call, body: LoginBody) -> Response:
    if sessions.CSRF_HEADER not in call.request.headers:  # Another site cannot make a browser send a header.
        raise Forbidden("Log in with the form at /login, or get a token from POST /auth/token.")
    return sessions.begin(call, JSONResponse({}), accounts.create_token(call, body).access_token)


@routes.get("/login/provider", ANYONE)
def leave_for_provider(call: Call, next: Text = "/") -> Response:
    response = oidc.login(call)
    sessions.set_cookie(call, response, sessions.AFTER_SIGN_IN, quote(next, safe=""), 600)
    return response


@routes.get("/auth/oidc/callback", ANYONE)
def return_from_provider(call: Call, state: Text, code: Text | None = None, error: Text | None = None) -> Response:
    login = oidc.finish_login(call, state, code, error).access_token
    response = RedirectResponse(_own_page(call, unquote(call.request.cookies[sessions.AFTER_SIGN_IN])), 303)
    sessions.set_cookie(call, response, sessions.AFTER_SIGN_IN, "", 0)
    return sessions.begin(call, response, login)


@routes.get("/{rest:path}", Can.SIGN_IN)
def no_such_page(call: Call) -> Response:
    raise NotFound("There is no page at this address.")
