"""Signing in through an OpenID Connect provider, by the authorization code flow with PKCE."""

from __future__ import annotations

import secrets
import time
from base64 import urlsafe_b64encode
from functools import lru_cache
from hashlib import sha256
from typing import Any
from urllib.parse import quote, urlencode

import jwt
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from downwind.actions import audit, users
from downwind.actions.access import Forbidden
from downwind.api.accounts import LoginResponse
from downwind.api.calls import Call
from downwind.api.inputs import Text
from downwind.api.routing import ANYONE, Routes
from downwind.core.errors import Invalid, NotFound, Unusable
from downwind.settings import Settings

routes = Routes("Accounts", prefix="")

_CALLBACK = "/auth/oidc/callback"
_COOKIE = "downwind_oidc"
_SECONDS_TO_SIGN_IN = 600
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")


@routes.get("/api/v2/auth/login", ANYONE, status=307)
def login(call: Call) -> Response:
    """Leads a browser to the identity provider."""
    settings = call.settings
    address = _discover(settings)["authorization_endpoint"]
    attempt = {name: secrets.token_urlsafe(32) for name in ("state", "nonce", "verifier")}
    query = {
        "response_type": "code",
        "client_id": settings.oidc_client_id,
        "redirect_uri": settings.base_url + _CALLBACK,
        "scope": settings.oidc_scopes,
        "state": attempt["state"],
        "nonce": attempt["nonce"],
        "code_challenge": urlsafe_b64encode(sha256(attempt["verifier"].encode()).digest()).rstrip(b"="),
        "code_challenge_method": "S256",
    }
    response = RedirectResponse(f"{address}{'&' if '?' in address else '?'}{urlencode(query)}")
    signed, secure = call.logins.sign(_COOKIE, _SECONDS_TO_SIGN_IN, **attempt), settings.base_url.startswith("https:")
    response.set_cookie(_COOKIE, signed, _SECONDS_TO_SIGN_IN, secure=secure, httponly=True)
    return response


@routes.get(_CALLBACK, ANYONE)
def finish_login(call: Call, state: Text, code: Text | None = None, error: Text | None = None) -> LoginResponse:
    """Where the provider sends the browser back. The user's roles are set anew from their groups."""
    signed = call.request.cookies.get(_COOKIE)
    attempt = call.logins.verify(_COOKIE, signed) if signed else {}
    if not attempt or not secrets.compare_digest(attempt["state"].encode(), state.encode()):
        raise Invalid("This sign-in was not begun in this browser. Begin again at /api/v2/auth/login.")
    if code is None:
        raise HTTPException(401, f"The identity provider refused the sign-in: {error}")
    claims = _redeem(call.settings, code, attempt)
    username = str(claims.get("preferred_username") or claims.get("email") or claims["sub"])
    roles = _roles(call.settings, claims)
    with call.database.write() as tx:
        user = users.admit(tx, f"{claims['iss']} {claims['sub']}", username, roles)
        audit.record(tx, "oidc_login", user.username if user else username, {"roles": roles})
    if user is None:
        raise Forbidden(f"{username!r} is in no group that DOWNWIND_OIDC_ROLES gives a role.")
    return LoginResponse(call.logins.begin(user))


def _roles(settings: Settings, claims: dict[str, Any]) -> list[str]:
    groups = claims.get(settings.oidc_groups_claim)
    groups = groups if isinstance(groups, list) else [groups]
    return [role for group, role in settings.oidc_roles if group in groups]


def _redeem(settings: Settings, code: str, attempt: dict[str, Any]) -> dict[str, Any]:
    """The claims of the ID token that a code is good for."""
    provider, client, secret = _discover(settings), settings.oidc_client_id, settings.oidc_client_secret
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "redirect_uri": settings.base_url + _CALLBACK,
        "client_id": client,
        "code_verifier": attempt["verifier"],
    }
    credentials = (quote(client, safe=""), quote(secret, safe="")) if secret else None
    answer = _fetch("POST", provider["token_endpoint"], data=form, auth=credentials)
    if "id_token" not in answer:
        raise HTTPException(401, f"The identity provider gave no ID token: {answer.get('error')}")
    try:
        keys = jwt.PyJWKSet.from_dict(_fetch("GET", provider["jwks_uri"]))
        named = jwt.get_unverified_header(answer["id_token"]).get("kid")
        key = (keys[named] if named else keys.keys[0]).key
        options: Any = {"require": ["exp", "sub", "nonce"]}
        claims = jwt.decode(
            answer["id_token"], key, _ALGORITHMS, options, audience=client, issuer=provider["issuer"], leeway=60
        )
    except (jwt.PyJWTError, KeyError, TypeError) as error:
        raise HTTPException(401, f"The identity provider's ID token is not valid: {error}") from None
    if claims["nonce"] != attempt["nonce"]:
        raise HTTPException(401, "The identity provider's ID token is for another sign-in.")
    return claims


def _discover(settings: Settings) -> dict[str, Any]:
    if settings.oidc_issuer is None:
        raise NotFound("No identity provider is set (DOWNWIND_OIDC_ISSUER). Get a token from POST /auth/token.")
    return _provider(settings.oidc_issuer.rstrip("/"), time.monotonic() // _SECONDS_TO_SIGN_IN)


@lru_cache(1)
def _provider(issuer: str, period: float) -> dict[str, Any]:
    """Kept for a while, so that a stranger cannot make us call the provider again and again."""
    provider = _fetch("GET", f"{issuer}/.well-known/openid-configuration")
    if str(provider.get("issuer")).rstrip("/") != issuer:
        raise Unusable(f"DOWNWIND_OIDC_ISSUER is {issuer}, but the provider there names {provider.get('issuer')}.")
    return provider


def _fetch(method: str, address: str, **options: Any) -> dict[str, Any]:
    import requests  # Slow to import, and most installations never get here.

    try:
        return dict(requests.request(method, address, timeout=10, allow_redirects=False, **options).json())
    except (requests.RequestException, TypeError, ValueError) as error:
        raise Unusable(f"The identity provider gave no usable answer at {address}: {type(error).__name__}.") from None
