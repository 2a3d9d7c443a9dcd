"""Acting on what a worker says."""

from __future__ import annotations

import logging
from datetime import datetime, timedelta
from functools import partial

from downwind.actions import answers, dag_files, human_input
from downwind.actions.assets import record_event
from downwind.core import wire
from downwind.core.asks import Ask, AwaitNews
from downwind.core.assets import AssetRef, AssetUpdate
from downwind.core.errands import TaskCallback
from downwind.core.messages import (
    Ended,
    ErrandDone,
    Hello,
    Listed,
    Parsed,
    Progress,
    Reply,
    Report,
    Request,
    StopTrigger,
    TriggerEnded,
)
from downwind.core.outcomes import Failed, Fired, NotBegun
from downwind.core.states import TaskState
from downwind.core.vetting import is_moment, sound_outcome, sound_progress
from downwind.scheduler.cache import Cache
from downwind.store.database import Database, Transaction

log = logging.getLogger(__name__)

_REST = timedelta(seconds=1)


def answer_at_once(database: Database, report: Report) -> Reply | None:
    """The reply to a question that changes nothing, and so needs no turn."""
    if (
        isinstance(report, Hello)
        or not isinstance(report.body, Ask)
        or isinstance(report.body, answers.Write | AwaitNews)
    ):
        return None
    with database.glance() as tx:
        return answers.reply(report, partial(answers.read, tx, report.body))


class Intake:
    def __init__(self, cache: Cache) -> None:
        self._cache = cache
        self.worker_id: str | None = None
        self.rest_until: datetime | None = None
        """A worker that could not begin a launch is stopping, or cannot fork. It is sent none for a moment."""
        self.replies_to_ends: dict[str, Reply] = {}
        """By launch, for this turn. Each may yet be given the callbacks that the launch's end made due."""

    def write_through(self, tx: Transaction, report: Report) -> bool:
        """Act on a report that goes straight to the store, past the cache. Returns whether it was one."""
        if isinstance(report, Hello):
            self.worker_id = report.worker_id
            return False
        if not isinstance(report.body, answers.Write | Parsed | Listed | ErrandDone):
            return False
        reply = answers.reply(report, partial(self._write, tx, report))
        if reply.refusal and isinstance(report.body, Parsed):
            error = f"Its DAGs cannot be stored: {reply.refusal[1]}"
            dag_files.record_parse(tx, Parsed(report.body.path, "", error=error))
        self._cache.orders.append(reply)
        return True

    def apply(self, tx: Transaction, report: Report) -> None:
        """Act on any other report, once the cache has caught up."""
        cache = self._cache
        if isinstance(report, Hello):
            self._greet(report, tx.now)
            return
        body, launch_id, reply = report.body, report.launch_id or "", Reply(report.id)
        if isinstance(body, AwaitNews):
            cache.news.expect(report.id, body, tx.now)
            return
        cache.orders.append(reply)
        if isinstance(body, Progress):
            cache.board.note(launch_id, sound_progress(body))
        elif isinstance(body, Ended):
            self.end_launch(tx, launch_id, body)
            self.replies_to_ends[launch_id] = reply
        elif isinstance(body, TriggerEnded) and body.watched:
            _hear_watcher(tx, AssetRef(*body.watched), body)
        elif isinstance(body, TriggerEnded):
            cache.board.end_wait(body.id, sound_outcome(body.outcome), tx.now)

    def _write(self, tx: Transaction, request: Request) -> object:
        with tx.attempt():
            match request.body:
                case Parsed() as parsed:
                    dag_files.record_parse(tx, parsed)
                    self._cache.errands.resume(tx, parsed)
                case Listed() as listed:
                    dag_files.record_listing(tx, listed)
                case ErrandDone() as done:
                    self.finish_errand(tx, done)
                case ask if isinstance(ask, answers.Write):
                    receipt = answers.receipt_of(request, request.launch_id or self.worker_id)
                    return answers.write(tx, ask, request.launch_id, receipt)
        return None

    def finish_errand(self, tx: Transaction, done: ErrandDone) -> None:
        errand = self._cache.errands.open.pop(done.id, None)
        if errand is None:
            return
        if isinstance(errand.job, TaskCallback):
            self._cache.board.callback_waits.end(errand.job.instance.launch_id)
        if self._cache.timetables.awaits(errand):
            self._cache.timetables.answered(tx, errand.dag_id, done)
        else:
            self._cache.errands.finish(tx, errand, done)

    def _greet(self, hello: Hello, now: datetime) -> None:
        cache, self.rest_until = self._cache, None
        cache.news.forget_requests()
        cache.board.greet(hello.worker_id, dict.fromkeys(hello.launches), set(hello.triggers), now)
        cache.watchers.greet(hello.triggers)
        cache.errands.greet()
        wanted = cache.board.waits.keys() | cache.watchers.running.keys()
        cache.orders += [StopTrigger(trigger) for trigger in hello.triggers if trigger not in wanted]

    def end_launch(self, tx: Transaction, launch_id: str, ended: Ended) -> None:
        now, place = tx.now, self._cache.board.launches.get(launch_id)
        if ended.progress:
            self._cache.board.note(launch_id, sound_progress(ended.progress))
        if isinstance(ended.outcome, NotBegun):
            self.rest_until = now + _REST
        at = min(ended.at, now) if is_moment(ended.at) else now
        self._cache.board.end_launch(launch_id, sound_outcome(ended.outcome), at)
        if place and place[1].state is TaskState.AWAITING_INPUT and human_input.is_answered(tx, *place):
            self._cache.board.wake(*place, now, "it was answered before it began to wait")


def _hear_watcher(tx: Transaction, asset: AssetRef, heard: TriggerEnded) -> None:
    if isinstance(heard.outcome, Fired):
        extra = {"from_trigger": True, "payload": _payload(heard.outcome.event)}
        record_event(tx, AssetUpdate(asset, extra), receipt=heard.receipt or None)
    elif isinstance(heard.outcome, Failed):
        log.warning("A watcher of %s failed: %s", asset.name, heard.outcome.error)


def _payload(event: str) -> object:
    try:
        return wire.decode(event, object)
    except ValueError:  # Such as half of a surrogate pair, which could not be stored as a value.
        return event
