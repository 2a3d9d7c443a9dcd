"""Users, their passwords and their API tokens."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Collection, Iterable
from datetime import datetime
from hashlib import sha256

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError

from downwind.actions.access import ROLES
from downwind.core.errors import Conflict, Invalid, NotFound
from downwind.store import users
from downwind.store.database import Database, Transaction
from downwind.store.keys import kept_secret
from downwind.store.users import TokenRecord, UserRecord

ADMIN = "admin"
TOKEN_PREFIX = "dw_"

_SHORTEST_PASSWORD = 8
_LONGEST_NAME = 256
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
_HASHING = threading.Lock()  # Each hash takes 19 MB, so a crowd of logins waits in line.


def ensure_admin(database: Database) -> str | None:
    """Make the user `admin`, or give it the configured password. Returns the password if it is a generated one."""
    configured = database.settings.admin_password
    file = database.settings.state_folder / "admin.password"
    password = configured or kept_secret(file, lambda: secrets.token_urlsafe(12))
    with database.read() as tx:
        admin = users.get(tx, ADMIN)
    if admin is None or not _matches(admin, password):
        if admin and not configured:
            return None  # Someone chose another since.
        made = UserRecord(username=ADMIN, password_hash=_hash(password), roles=(ROLES[-1],), stamp=_stamp())
        with database.write() as tx:
            if is_first := users.get(tx, ADMIN) == admin:
                users.put(tx, made)
        if not is_first:  # Another API server was, and a new stamp would end the logins made there.
            return ensure_admin(database)
    return None if configured else password


def hash_password(password: str) -> str:
    """This is slow on purpose, so call it before a write transaction begins."""
    if len(password) < _SHORTEST_PASSWORD:
        raise Invalid(f"A password needs at least {_SHORTEST_PASSWORD} characters.")
    return _hash(password)


def with_password(database: Database, username: str, password: str) -> UserRecord | None:
    with database.read() as tx:
        user = users.get(tx, username)
    if user is None or user.password_hash is None:
        _hash(password)  # So that the time taken does not tell which users exist.
        return None
    return user if _matches(user, password) else None


def get(tx: Transaction, username: str) -> UserRecord:
    if found := users.get(tx, username):
        return found
    raise NotFound(f"There is no user {username!r}.")


def create(
    tx: Transaction, username: str, password_hash: str | None, roles: Iterable[str], identity: str | None = None
) -> UserRecord:
    if not 0 < len(username) <= _LONGEST_NAME or not username.isprintable() or ":" in username:
        raise Invalid(f"A username has 1 to {_LONGEST_NAME} printable characters, and no colon.")
    if users.get(tx, username):
        raise Conflict(f"The user {username!r} already exists.")
    user = UserRecord(
        username=username, password_hash=password_hash, roles=_spelt(roles), stamp=_stamp(), identity=identity
    )
    users.put(tx, user)
    return user


def change(
    tx: Transaction, username: str, *, password_hash: str | None = None, roles: Iterable[str] | None = None
) -> UserRecord:
    """A new password ends the user's logins. New roles take effect with their next request."""
    user = get(tx, username)
    if password_hash:
        if user.identity:
            raise Invalid(f"The user {username!r} signs in through OIDC, and has no password here.")
        user.password_hash, user.stamp = password_hash, _stamp()
    if roles is not None:
        spelt = _spelt(roles)
        if ROLES[-1] not in spelt:
            _spare_last_admin(tx, user)
        user.roles = spelt
    users.put(tx, user)
    return user


def delete(tx: Transaction, username: str) -> None:
    _spare_last_admin(tx, get(tx, username))
    users.remove(tx, username)


def admit(tx: Transaction, identity: str, username: str, roles: Collection[str]) -> UserRecord | None:
    """Someone whom an identity provider vouches for, unless they have no role. A taken name stays with its owner."""
    user = users.with_identity(tx, identity)
    if user is None:
        return create(tx, username, None, roles, identity) if roles else None
    user.roles = _spelt(roles)
    users.put(tx, user)
    return user if roles else None


def issue_token(tx: Transaction, username: str, name: str, expires_at: datetime | None) -> tuple[TokenRecord, str]:
    """Returns the secret too. Only its hash is kept."""
    if expires_at and expires_at <= tx.now:
        raise Invalid("expires_at must be in the future.")
    token = TokenRecord(username=get(tx, username).username, name=name, created_at=tx.now, expires_at=expires_at)
    secret = TOKEN_PREFIX + secrets.token_urlsafe(32)
    users.add_token(tx, token, _digest(secret))
    return token, secret


def with_token(tx: Transaction, secret: str) -> UserRecord | None:
    return users.holding_token(tx, _digest(secret))


def revoke_token(tx: Transaction, username: str, token_id: int) -> None:
    if not users.remove_token(tx, username, token_id):
        raise NotFound(f"The user {username!r} has no token {token_id}.")


def _spare_last_admin(tx: Transaction, leaving: UserRecord) -> None:
    if [user.username for user in users.every(tx) if ROLES[-1] in user.roles] == [leaving.username]:
        raise Conflict(f"{leaving.username!r} is the only Admin. Give another user that role first.")


def _spelt(roles: Iterable[str]) -> tuple[str, ...]:
    built_in = {role.lower(): role for role in ROLES}
    return tuple(sorted({built_in.get(role.lower(), role) for role in roles}))


def _hash(password: str) -> str:
    with _HASHING:
        return _HASHER.hash(password)


def _matches(user: UserRecord, password: str) -> bool:
    try:
        with _HASHING:
            return user.password_hash is not None and _HASHER.verify(user.password_hash, password)
    except VerificationError:
        return False


def _digest(secret: str) -> str:
    return sha256(secret.encode()).hexdigest()


def _stamp() -> str:
    return secrets.token_hex(8)
