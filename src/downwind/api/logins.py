"""Finding out who is calling: by a login's token, an API token or a password."""

from __future__ import annotations

import logging
import secrets
import threading
from base64 import b64decode
from datetime import UTC, datetime, timedelta
from hashlib import sha512
from typing import Any

import jwt
from starlette.exceptions import HTTPException
from starlette.requests import Request

from downwind.actions import users
from downwind.api.throttle import Throttle
from downwind.store import users as stored
from downwind.store.database import Database, Transaction
from downwind.store.keys import kept_secret
from downwind.store.users import UserRecord

log = logging.getLogger(__name__)

_ALGORITHM = "HS512"
_LOGIN = "downwind-api"


class Logins:
    def __init__(self, database: Database) -> None:
        self._database = database
        settings = database.settings
        secret = settings.signing_key or kept_secret(settings.state_folder / "signing.key", secrets.token_urlsafe)
        self._key = sha512(secret.encode()).digest()
        self._throttle = Throttle()
        self._one_guess = threading.Lock()  # Guesses sent all at once must not all pass before the first is counted.

    def sign(self, audience: str, seconds: float, **claims: Any) -> str:
        now = datetime.now(UTC)
        claims |= {"aud": audience, "iat": now, "exp": now + timedelta(seconds=seconds)}
        return jwt.encode(claims, self._key, _ALGORITHM)

    def verify(self, audience: str, token: str) -> dict[str, Any]:
        try:
            return jwt.decode(token, self._key, [_ALGORITHM], audience=audience, leeway=1)
        except jwt.ExpiredSignatureError:
            raise _unknown("The token has expired. Log in again.") from None
        except jwt.InvalidTokenError:
            raise _unknown("The token is not valid. Get one from POST /auth/token.") from None

    def begin(self, user: UserRecord) -> str:
        lifetime = self._database.settings.token_lifetime
        return self.sign(_LOGIN, lifetime, sub=user.username, stamp=user.stamp, jti=secrets.token_hex(16))

    def end(self, tx: Transaction, request: Request) -> None:
        claims = self.verify(_LOGIN, _credentials(request)[1])
        stored.end_login(tx, claims["jti"], datetime.fromtimestamp(claims["exp"] + 60, UTC))

    @staticmethod
    def is_api_token(request: Request) -> bool:
        return _credentials(request)[1].startswith(users.TOKEN_PREFIX)

    def by_password(self, request: Request, username: str, password: str) -> UserRecord:
        address = request.client.host if request.client else ""
        with self._one_guess:
            self._throttle.check(address, username)
            if username.isprintable() and (user := users.with_password(self._database, username, password)):
                return user
            self._throttle.fail(address, username)
        log.warning("A login as %r from %s failed.", username[:100], address)
        raise _unknown("The username or the password is wrong.")

    def identify(self, request: Request, *, basic: bool) -> UserRecord:
        scheme, token = _credentials(request)
        if scheme == "basic" and basic:
            try:
                username, password = b64decode(token).decode().split(":", 1)
            except ValueError:
                raise _unknown("Basic credentials are USERNAME:PASSWORD, in UTF-8 and base64.") from None
            return self.by_password(request, username, password)
        if scheme != "bearer":
            message = "Send the header `Authorization: Bearer TOKEN`, with a token from POST /auth/token."
            raise _unknown(message, 'Basic realm="Downwind"' if basic else "Bearer")
        claims = None if self.is_api_token(request) else self.verify(_LOGIN, token)
        with self._database.glance() as tx:
            if claims is None:
                user = users.with_token(tx, token)
            else:
                user = stored.logged_in(tx, claims["sub"], claims["stamp"], claims["jti"])
        if user is None:
            raise _unknown("The token has expired or was revoked. Get a new one.")
        return user


def _credentials(request: Request) -> tuple[str, str]:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return scheme.lower(), token.strip()


def _unknown(message: str, challenge: str = "Bearer") -> HTTPException:
    return HTTPException(401, message, {"WWW-Authenticate": challenge})
