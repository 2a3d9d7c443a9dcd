"""A database that fails is no bug of ours, so it gets a sentence and no traceback."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from downwind.core.errors import Unusable


@contextmanager
def refusing_outages() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith(("sqlalchemy", "sqlite3", "psycopg")):  # Or the store need not be loaded.
            from downwind.store.database import is_outage

            if is_outage(error):
                raise Unusable(f"The database failed: {getattr(error, 'orig', error)}") from None
        raise
