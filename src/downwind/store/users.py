"""Users, their API tokens, their ended logins and their favourite DAGs."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import Select, bindparam, delete, exists, insert, or_, select

from downwind.store.database import Transaction, new_id
from downwind.store.tables import api_tokens, ended_logins, favorites, users

_GET = select(users).where(users.c.username == bindparam("username"))
_LOGGED_IN = _GET.where(
    users.c.stamp == bindparam("stamp"), ~exists().where(ended_logins.c.login_id == bindparam("login_id"))
)
_BY_TOKEN = (
    select(users)
    .join(api_tokens)
    .where(api_tokens.c.secret_hash == bindparam("secret_hash"))
    .where(or_(api_tokens.c.expires_at.is_(None), api_tokens.c.expires_at > bindparam("now")))
)


class UserRecord(Struct, kw_only=True):
    username: str
    password_hash: str | None = None
    roles: tuple[str, ...] = ()
    stamp: str
    identity: str | None = None


class TokenRecord(Struct, kw_only=True):
    id: int = 0
    username: str
    name: str
    created_at: datetime
    expires_at: datetime | None = None


def _one(tx: Transaction, query: Select[Any], **values: Any) -> UserRecord | None:
    row = tx.execute(query, values).mappings().first()
    return None if row is None else UserRecord(**row)


def get(tx: Transaction, username: str) -> UserRecord | None:
    return _one(tx, _GET, username=username)


def with_identity(tx: Transaction, identity: str) -> UserRecord | None:
    return _one(tx, select(users).where(users.c.identity == identity))


def logged_in(tx: Transaction, username: str, stamp: str, login_id: str) -> UserRecord | None:
    return _one(tx, _LOGGED_IN, username=username, stamp=stamp, login_id=login_id)


def holding_token(tx: Transaction, secret_hash: str) -> UserRecord | None:
    return _one(tx, _BY_TOKEN, secret_hash=secret_hash, now=tx.now)


def every(tx: Transaction) -> list[UserRecord]:
    return [UserRecord(**row) for row in tx.execute(select(users).order_by(users.c.username)).mappings()]


def put(tx: Transaction, user: UserRecord) -> None:
    tx.upsert(users, [asdict(user)])


def remove(tx: Transaction, username: str) -> None:
    tx.execute(delete(users).where(users.c.username == username))


def end_login(tx: Transaction, login_id: str, expires_at: datetime) -> None:
    tx.execute(delete(ended_logins).where(ended_logins.c.expires_at < tx.now))
    tx.upsert(ended_logins, [{"login_id": login_id, "expires_at": expires_at}])


def add_token(tx: Transaction, token: TokenRecord, secret_hash: str) -> None:
    values = {name: value for name, value in asdict(token).items() if name != "id"}
    token.id = new_id(tx.execute(insert(api_tokens), values | {"secret_hash": secret_hash}))


def tokens_of(tx: Transaction, username: str) -> list[TokenRecord]:
    query = select(*api_tokens.c[TokenRecord.__struct_fields__]).where(api_tokens.c.username == username)
    return [TokenRecord(**row) for row in tx.execute(query.order_by(api_tokens.c.id)).mappings()]


def remove_token(tx: Transaction, username: str, token_id: int) -> bool:
    return bool(
        tx.execute(delete(api_tokens).where(api_tokens.c.username == username, api_tokens.c.id == token_id)).rowcount
    )


def favor(tx: Transaction, username: str, dag_id: str) -> None:
    tx.upsert(favorites, [{"username": username, "dag_id": dag_id}])


def unfavor(tx: Transaction, username: str, dag_id: str) -> bool:
    return bool(
        tx.execute(delete(favorites).where(favorites.c.username == username, favorites.c.dag_id == dag_id)).rowcount
    )
