"""Answering a worker on another machine. What is the scheduler's to act on is left for it in the launch's lease."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping, Sequence
from functools import partial
from hmac import compare_digest
from pathlib import Path
from typing import Any

from downwind.actions import answers, xcoms
from downwind.core import asks, wire
from downwind.core.errors import Invalid
from downwind.core.journal import Key
from downwind.core.messages import Ended, ErrandDone, Progress, Reply, Request
from downwind.core.outcomes import Succeeded
from downwind.core.records import Stored
from downwind.core.remote import Answer, Claimed, Grant, Letter, Renewals, digest
from downwind.core.states import TaskState
from downwind.settings import Settings
from downwind.settings.disks import LONG_LOG, PAUSE_NOTICE, is_nearly_full
from downwind.settings.private import open_log
from downwind.store import history, instances, leases
from downwind.store.database import Database, Transaction
from downwind.store.leases import Lease, Stage

log = logging.getLogger(__name__)


def renew(database: Database, tokens: Mapping[str, str]) -> Renewals:
    with database.aside() as tx:
        found = leases.find(tx, tokens)
        held = {one: lease for one, lease in found.items() if _is_held(lease, tokens[one])}
        renewed = leases.beat(tx, held) if held else []
    stops = {one: lease.stop for one, lease in held.items() if lease.stop}
    return Renewals(renewed, [one for one in tokens if one not in held], stops)


def holds(database: Database, launch_id: str, token: str) -> bool:
    with database.glance() as tx:
        return _is_held(leases.find(tx, [launch_id]).get(launch_id), token)


def exchange(database: Database, letters: Sequence[Letter]) -> list[Answer]:
    """Logs and questions come first, so that they keep no other writer waiting. The rest is one commit."""
    with database.glance() as tx:
        found = leases.find(tx, [letter.launch_id for letter in letters])
        talks = [_Talk(letter, found.get(letter.launch_id)) for letter in letters]
        for talk in talks:
            talk.read(tx)
    if writing := [talk for talk in talks if talk.has_writes]:
        with database.write() as tx:
            for talk in writing:
                talk.write(tx)
    return [talk.answer for talk in talks]


def _is_held(lease: Lease | None, token: str) -> bool:
    return bool(lease and lease.holder and lease.stage < Stage.CLOSED and compare_digest(lease.holder, digest(token)))


class _Talk:
    """One letter, and the answer to it."""

    def __init__(self, letter: Letter, lease: Lease | None) -> None:
        self._letter = letter
        self._lease = lease if _is_held(lease, letter.token) else None
        ticket, claim = lease and lease.ticket, letter.claim
        has_ticket = ticket and claim and compare_digest(digest(ticket), digest(claim.ticket))
        self._may_claim = bool(has_ticket or (claim and self._lease))
        self._writes: list[Request] = []
        self.answer = Answer(is_void=self._lease is None and not self._may_claim)

    @property
    def has_writes(self) -> bool:
        return self._may_claim or bool(self._lease and (self._writes or self._letter.is_last))

    def read(self, tx: Transaction) -> None:
        letter, lease = self._letter, self._lease
        if lease is None:
            return
        if letter.log and lease.log:
            _append(tx.settings, tx.settings.logs_folder / lease.log, letter.log, may_repeat=letter.may_repeat)
        for request in letter.requests:
            if reply := self._read(tx, lease, request):
                self.answer.replies.append(reply)

    def _read(self, tx: Transaction, lease: Lease, request: Request) -> Reply | None:
        match body := request.body:
            case Ended() if lease.stage >= Stage.ENDED:
                is_due = lease.stage >= Stage.RECORDED or not body.waits
                return Reply(request.id, wire.raw(lease.errand)) if is_due else None
            case asks.AwaitNews():
                reply = answers.reply(request, partial(history.has_news, tx, body.watch))
                return None if bytes(reply.value) == b"false" else reply
            case asks.Ask() if not isinstance(body, answers.Write):
                return answers.reply(request, partial(_look_up, tx, body))
        if fault := _fault(lease, request):
            return Reply.refusing(request.id, Invalid(fault))
        self._writes.append(request)
        return None

    def write(self, tx: Transaction) -> None:
        launch_id = self._letter.launch_id
        if self._may_claim:
            self._claim(tx)
        for request in self._writes:
            if isinstance(body := request.body, Ended | Progress | ErrandDone):
                is_posted = leases.post(tx, launch_id, [body], Stage.ENDED if isinstance(body, Ended) else None)
                if is_posted and not (isinstance(body, Ended) and body.waits):
                    self.answer.replies.append(Reply(request.id))
            else:
                self.answer.replies.append(answers.reply(request, partial(self._store, tx, request)))
        if self._lease and self._letter.is_last:
            leases.post(tx, launch_id, [], Stage.CLOSED)

    def _claim(self, tx: Transaction) -> None:
        letter, holder = self._letter, digest(self._letter.token)
        assert letter.claim
        grant = leases.claim(tx, letter.launch_id, holder, Claimed(letter.claim.worker_id, tx.now))
        if grant and not _is_wanted(tx, grant):
            leases.post(tx, letter.launch_id, [], Stage.CLOSED)
            grant = None
        elif not grant and _is_held(leases.find(tx, [letter.launch_id]).get(letter.launch_id), letter.token):
            # It has claimed before. Either it never heard, and counts its timeout from now, or its task has begun.
            leases.beat(tx, [letter.launch_id])
            grant = leases.grant(tx, letter.launch_id)
        self.answer = Answer(is_void=grant is None, grant=_as_claimed(grant, tx))

    def _store(self, tx: Transaction, request: Request) -> object:
        assert isinstance(request.body, answers.Write)
        launch_id = self._letter.launch_id
        with tx.attempt():
            return answers.write(tx, request.body, launch_id, answers.receipt_of(request, launch_id))


def _is_wanted(tx: Transaction, grant: Grant) -> bool:
    """A user may have cleared or marked the task while no scheduler was there to withdraw its launch."""
    launch = grant.launch
    instance = instances.get(tx, Key(launch.run.id, launch.instance.task_id, launch.instance.map_index))
    is_ours = instance is not None and instance.launch_id == launch.id
    return bool(instance and is_ours and instance.state in (TaskState.QUEUED, TaskState.RUNNING))


def _as_claimed(grant: Grant | None, tx: Transaction) -> Grant | None:
    if grant:
        instance = grant.launch.instance
        instance.state, instance.start_date = TaskState.RUNNING, instance.start_date or tx.now
    return grant


def _fault(lease: Lease, request: Request) -> str | None:
    """What a launch may not say."""
    values: list[Stored | None] = []
    match request.body:
        case Ended(Succeeded(xcoms=returned)):
            values += returned.values()
        case asks.PushXCom(value=value):
            values.append(value)
        case ErrandDone(id=errand_id) if lease.errand and lease.errand.id == errand_id:
            pass
        case other if not isinstance(other, Ended | Progress | asks.Ask):
            return f"A launch cannot send this {type(other).__name__}."
    if lease.log and any(value and value.file for value in values):
        return "A worker on another machine cannot keep an XCom in a file."
    return None


def _look_up(tx: Transaction, ask: asks.Ask[Any]) -> object:
    found = answers.read(tx, ask)
    for record in found if isinstance(ask, asks.PullXComs) and isinstance(found, list) else ():
        if record.value.file:
            record.value = Stored(bytes(xcoms.json_of(tx.settings, record.value)).decode())
    return found


def _append(settings: Settings, path: Path, text: bytes, *, may_repeat: bool) -> None:
    """A log that cannot be written stops no task."""
    try:
        with open(open_log(settings, path), "ab") as file:
            if file.tell() > LONG_LOG and is_nearly_full(file.fileno()):
                text, may_repeat = f"\n{PAUSE_NOTICE}\n".encode(), True
            if not (may_repeat and _tail(path, len(text)) == text):
                file.write(text)
    except OSError as error:
        log.error("The log %s cannot be written: %s.", path, error.strerror)


def _tail(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - size, 0))
        return file.read()
