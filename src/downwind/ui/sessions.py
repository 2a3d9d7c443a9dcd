"""A browser's session: a login token in a cookie that scripts cannot read, and a CSRF token in one that they can."""

from __future__ import annotations

from hashlib import sha256
from secrets import compare_digest

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import Response

from downwind.api.calls import Call

CSRF_HEADER = "X-CSRF-Token"
AFTER_SIGN_IN = "downwind_after"
"""A cookie with the page to come back to from an identity provider."""

_SESSION, _CSRF = "downwind_session", "downwind_csrf"


def _csrf_token(login: str) -> str:
    return sha256(f"csrf {login}".encode()).hexdigest()


def is_from_our_page(request: Request) -> bool:
    login = request.cookies.get(_SESSION)
    sent = request.headers.get(CSRF_HEADER, "")
    return login is not None and compare_digest(sent.encode(), _csrf_token(login).encode())


def adopt(request: Request) -> None:
    """Make the request carry its session as the API expects a login."""
    if login := request.cookies.get(_SESSION):
        MutableHeaders(scope=request.scope)["Authorization"] = f"Bearer {login}"
        request.scope["via"] = "ui"


def set_cookie(call: Call, response: Response, name: str, value: str, seconds: float) -> None:
    secure = call.settings.base_url.startswith("https:") or call.request.url.scheme == "https"
    path = call.request.scope["prefix"] or "/"
    response.set_cookie(name, value, int(seconds), path=path, secure=secure, httponly=name != _CSRF, samesite="lax")


def begin(call: Call, response: Response, login: str) -> Response:
    set_cookie(call, response, _SESSION, login, call.settings.token_lifetime)
    set_cookie(call, response, _CSRF, _csrf_token(login), call.settings.token_lifetime)
    return response
