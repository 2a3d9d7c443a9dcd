"""Encrypting every secret again under the newest key. At each step, the keys on hand open all that is stored."""

from __future__ import annotations

from cryptography.fernet import Fernet
from sqlalchemy import select, update

from downwind.store import imports
from downwind.store.cipher import WrongKey
from downwind.store.database import Database, Transaction
from downwind.store.keys import fernet_file, replace_secret
from downwind.store.tables import connections, variables

_ENCRYPTED = (
    ("Variable", variables.c.key, variables.c.value),
    ("Connection", connections.c.conn_id, connections.c.password),
    ("Connection", connections.c.conn_id, connections.c.extra),
)


def rotate(database: Database) -> int:
    """Returns how many values there were. Unless the user sets the keys, a new one replaces those in the key file."""
    key_file = database.cipher.key_file
    new_key = None if database.settings.fernet_key else Fernet.generate_key().decode()
    with database.write() as tx, imports.unnoticed(tx):
        secrets = _read_all(tx)  # A wrong key stops us here, before anything has changed.
        if new_key:
            replace_secret(key_file, f"{new_key}\n{key_file.read_text().strip()}")
        for (_, name, column), values in zip(_ENCRYPTED, secrets, strict=True):
            for owner, text in values.items():
                tx.execute(update(column.table).where(name == owner).values({column: database.cipher.encrypt(text)}))
    with database.write():
        if new_key and key_file.read_text().split()[0] == new_key:  # Or another rotation has begun since.
            replace_secret(key_file, new_key)
    return sum(map(len, secrets))


def can_read_all(tx: Transaction) -> bool:
    """Whether the keys on hand open every secret. Asking makes no key."""
    if not (tx.settings.fernet_key or fernet_file(tx.settings).exists()):
        return not any(tx.execute(select(name).where(column.is_not(None))).first() for _, name, column in _ENCRYPTED)
    try:
        _read_all(tx)
    except WrongKey:
        return False
    return True


def _read_all(tx: Transaction) -> list[dict[str, str]]:
    return [
        {
            owner: tx.database.cipher.decrypt(token, f"The {kind} {owner!r}")
            for owner, token in tx.execute(select(name, column).where(column.is_not(None)))
        }
        for kind, name, column in _ENCRYPTED
    ]
