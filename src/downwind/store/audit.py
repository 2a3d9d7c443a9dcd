"""Who changed what."""

from __future__ import annotations

import operator
from datetime import datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import asdict
from sqlalchemy import insert, select

from downwind.store.database import Transaction
from downwind.store.listings import filters as f
from downwind.store.listings.paging import Listing
from downwind.store.tables import audit_log

_log = audit_log.c
_ADD = insert(audit_log)
_NAMES = ("dag_id", "task_id", "run_id", "owner", "event")


class Entry(Struct, kw_only=True):
    id: int = 0
    at: datetime
    event: str
    owner: str | None = None
    dag_id: str | None = None
    run_id: str | None = None
    task_id: str | None = None
    map_index: int | None = None
    extra: str | None = None


ENTRIES = Listing(
    table=audit_log,
    query=select(audit_log),
    read=lambda row: Entry(**row),
    identity=[_log.id],
    filters={
        "id": f.equal(_log.id, None),
        **{name: f.equal(_log[name]) for name in _NAMES},
        **{key: search for name in _NAMES for key, search in f.searched(name, _log[name]).items()},
        "map_index": f.equal(_log.map_index, f.Int),
        "try_number": f.only(None, f.Int),
        "included_events": f.among(_log.event),
        "excluded_events": f.Filter(f.several(f.Text), _log.event.not_in),
        "before": f.Filter(datetime, partial(operator.lt, _log.at)),
        "after": f.Filter(datetime, partial(operator.gt, _log.at)),
    },
    orders={
        **dict.fromkeys(("id", "event_log_id", "logical_date"), _log.id),
        **dict.fromkeys(("when", "dttm"), _log.at),
        **{name: _log[name] for name in (*_NAMES, "extra")},
    },
)


def add(tx: Transaction, entry: Entry) -> None:
    tx.execute(_ADD, {name: value for name, value in asdict(entry).items() if name != "id"})
