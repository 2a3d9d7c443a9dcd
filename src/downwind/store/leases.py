"""Launches that run, or are to run, away from the leading scheduler. Here API servers and that scheduler meet."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import bindparam, delete, insert, select, update

from downwind.core import wire
from downwind.core.messages import Errand
from downwind.core.remote import Claimed, Grant, Mail
from downwind.store.database import Transaction
from downwind.store.tables import leases


class Stage(IntEnum):
    OFFERED = 0
    CLAIMED = 1
    ENDED = 2
    """Its outcome is in the mail."""
    RECORDED = 3
    """The scheduler has acted on that. Stored only for a process that waits to run its callbacks."""
    CLOSED = 4


class Lease(NamedTuple):
    launch_id: str
    executor: str
    stage: int = Stage.OFFERED
    ticket: str | None = None
    holder: str | None = None
    """The digest of its worker's token."""
    log: str | None = None
    """Its file under the logs folder, unless its worker writes that itself."""
    stop: str | None = None
    errand: Errand | None = None
    """The callbacks that were left to its own process."""
    delay: tuple[str, str] | None = None
    """What its executor says holds it up, and the remedy."""


_ONE = leases.c.launch_id == bindparam("id")
_SOME = leases.c.launch_id.in_(bindparam("ids", expanding=True))
_ALL = select(*leases.c[Lease._fields])
_GET = _ALL.where(_SOME)
_UPDATE = update(leases).where(_ONE)
_CLAIM = (
    _UPDATE.where(leases.c.stage == Stage.OFFERED)
    .values(stage=Stage.CLAIMED, ticket=None, delay=None, holder=bindparam("by"))
    .values(mail=leases.c.mail + bindparam("lines"))
    .returning(leases.c.grant)
)
_GRANT = select(leases.c.grant).where(_ONE)
_POST = _UPDATE.values(mail=leases.c.mail + bindparam("lines"))
_POST_AND_MOVE = _POST.where(leases.c.stage < bindparam("to")).values(stage=bindparam("to"))
_MAIL = select(leases.c.launch_id, leases.c.stage, leases.c.mail).where(_SOME)
_UNLOCKED = select(leases.c.launch_id).where(_SOME).with_for_update(skip_locked=True)
_BEAT = (
    update(leases)
    .where(leases.c.launch_id.in_(_UNLOCKED))
    .values(beats=leases.c.beats + 1)
    .returning(leases.c.launch_id)
)
_BEATS = select(leases.c.launch_id, leases.c.beats).where(leases.c.stage > Stage.OFFERED)
_ADD = insert(leases).values(beats=0, mail="")
_REMOVE = delete(leases).where(_SOME)


def add(tx: Transaction, new: Sequence[tuple[Lease, Grant | None]]) -> None:
    tx.execute_each(_ADD, [lease._asdict() | {"grant": grant} for lease, grant in new])


def every(tx: Transaction) -> list[Lease]:
    return [Lease(*row) for row in tx.execute(_ALL)]


def find(tx: Transaction, launch_ids: Collection[str]) -> dict[str, Lease]:
    possible = [one for one in launch_ids if "\0" not in one]  # Anyone may ask, and PostgreSQL would refuse a NUL.
    return {row.launch_id: Lease(*row) for row in tx.execute(_GET, {"ids": possible})}


def claim(tx: Transaction, launch_id: str, holder: str, news: Claimed) -> Grant | None:
    """None unless this is the first claim, which leaves the news for the scheduler."""
    tx.post("lease", launch_id)
    return tx.execute(_CLAIM, {"id": launch_id, "by": holder, "lines": wire.line(news).decode()}).scalar()


def grant(tx: Transaction, launch_id: str) -> Grant | None:
    return tx.execute(_GRANT, {"id": launch_id}).scalar()


def change(tx: Transaction, launch_id: str, **values: Any) -> None:
    tx.execute(_UPDATE, {"id": launch_id, **values})


def post(tx: Transaction, launch_id: str, mail: Sequence[Mail], stage: Stage | None = None) -> bool:
    """Leave mail for the scheduler. With a stage, only if the lease has yet to reach it. Returns whether it did."""
    values = {"id": launch_id, "lines": b"".join(map(wire.line, mail)).decode()}
    done = tx.execute(_POST, values) if stage is None else tx.execute(_POST_AND_MOVE, {**values, "to": stage})
    tx.post("lease", launch_id)
    return done.rowcount > 0


def withdraw_offers(tx: Transaction) -> None:
    """Their tickets become void, and the next scheduler admits their tasks afresh, with no try used."""
    tx.execute(update(leases).where(leases.c.stage == Stage.OFFERED).values(stage=Stage.CLOSED, ticket=None))


def take_mail(tx: Transaction, launch_ids: Collection[str]) -> list[tuple[str, Stage, list[Mail]]]:
    rows = tx.execute(_MAIL, {"ids": list(launch_ids)}).all()
    tx.execute_each(_UPDATE, [{"id": one, "mail": ""} for one, stage, mail in rows if mail and stage < Stage.CLOSED])
    return [(one, Stage(stage), wire.Lines(Mail).feed(mail.encode())) for one, stage, mail in rows]


def beat(tx: Transaction, launch_ids: Collection[str]) -> list[str]:
    """Returns those that it renewed. It waits for no other writer, and so needs no place in their order."""
    return list(tx.execute(_BEAT, {"ids": list(launch_ids)}).scalars())


def beats(tx: Transaction) -> dict[str, int]:
    return {row.launch_id: row.beats for row in tx.execute(_BEATS)}


def remove(tx: Transaction, launch_ids: Collection[str]) -> None:
    if launch_ids:
        tx.execute(_REMOVE, {"ids": list(launch_ids)})
