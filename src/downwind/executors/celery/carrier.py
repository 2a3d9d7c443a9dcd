"""The scheduler's side: one thread publishes tickets, and another finds out why some are not claimed."""

from __future__ import annotations

import logging
import threading
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from downwind.core.errors import Unusable
from downwind.core.reasons import command
from downwind.core.remote import Ticket
from downwind.executors.carriers import Delayed, Parcel, Tell
from downwind.executors.celery.config import configuration
from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.executors.celery.broker import Broker

log = logging.getLogger(__name__)

_PAUSE = 1.0
_LONGEST_QUEUE_NAME = 255  # In bytes, on RabbitMQ.


@dataclass(eq=False)
class _Message:
    ticket: Ticket
    queue: str
    sends: int = 0
    told: Delayed | None = None


class CeleryCarrier:
    def __init__(self, settings: Settings, tell: Tell, open_launches: Collection[str]) -> None:
        """Earlier leaders leave nothing to adopt: a message that outlives its launch claims nothing."""
        self._configuration, self._tell = configuration(settings), tell
        self._changed = threading.Condition()
        self._closed = threading.Event()
        self._messages: dict[str, _Message] = {}
        self._unsent: dict[str, _Message] = {}
        self._in_doubt: dict[str, _Message] = {}
        self._listeners: Counter[str] = Counter()
        """How many workers that reach the API server each queue had when we last asked."""
        for work in (self._keep_publishing, self._keep_explaining):
            threading.Thread(target=work, name=f"celery{work.__name__}", daemon=True).start()

    @staticmethod
    def check(settings: Settings) -> None:
        configuration(settings)

    def send(self, parcel: Parcel) -> None:
        launch_id = parcel.ticket.launch_id
        with self._changed:
            message = self._messages.setdefault(launch_id, _Message(parcel.ticket, parcel.instance.queue))
            message.sends += 1
            self._unsent[launch_id] = message
            self._changed.notify_all()

    def forget(self, launch_id: str) -> None:
        with self._changed:
            for messages in (self._messages, self._unsent, self._in_doubt):
                messages.pop(launch_id, None)

    def close(self) -> None:
        with self._changed:
            self._closed.set()
            self._changed.notify_all()

    @cached_property
    def _broker(self) -> Broker:
        from downwind.executors.celery.broker import Broker  # A fifth of a second, so not on the scheduler's thread.

        return Broker(self._configuration)

    def _wait_for(self, messages: dict[str, _Message]) -> list[_Message]:
        """Empty once we are closed."""
        with self._changed:
            self._changed.wait_for(lambda: messages or self._closed.is_set())
            return [] if self._closed.is_set() else list(messages.values())

    def _keep_publishing(self) -> None:
        broker, outage = self._broker, None
        while batch := self._wait_for(self._unsent):
            try:
                for message in batch:
                    self._publish(message)
            except Unusable as error:
                if not outage:
                    log.warning("%s Tasks for Celery wait until it is back.", error)
                outage = error
                self._explain_outage(self._wait_for(self._unsent), error)
                self._closed.wait(_PAUSE)
            else:
                if outage:
                    log.info("The broker is back.")
                outage = None
        broker.hang_up()

    def _publish(self, message: _Message) -> None:
        launch_id = message.ticket.launch_id
        fits = len(self._broker.queue_name(message.queue).encode()) <= _LONGEST_QUEUE_NAME
        if fits:
            self._broker.publish(message.ticket, message.queue)
        else:
            self._explain(message, "The name of its queue is too long for a broker.", "Shorten the task's `queue`.")
        with self._changed:
            wanted = self._unsent.pop(launch_id, None)
            if wanted and fits and (message.sends > 1 or message.told or not self._listeners[message.queue]):
                self._in_doubt[launch_id] = message
                self._changed.notify_all()

    def _keep_explaining(self) -> None:
        while batch := self._wait_for(self._in_doubt):
            try:
                self._explain_queues(batch)
            except Unusable as error:
                self._explain_outage(batch, error)
            self._closed.wait(_PAUSE)

    def _explain_queues(self, batch: list[_Message]) -> None:
        """A message stays in doubt for as long as its queue has no worker that could claim it."""
        can_ask = self._configuration["worker_enable_remote_control"]
        workers = self._broker.survey() if can_ask else []
        self._listeners = Counter(queue for worker in workers if not worker.fault for queue in worker.queues)
        cut_off = {queue: worker for worker in workers if worker.fault for queue in worker.queues}
        for message in batch:
            queue = message.queue
            if not self._listeners[queue] and (worker := cut_off.get(queue)):
                reason = f"No Celery worker on its queue, {queue!r}, can reach the API server."
                remedy = "Start the API server, or correct its address on the workers. No try is used up."
                self._explain(message, f"{reason} {worker.name} says: {worker.fault}.", remedy)
                continue
            if can_ask and not self._listeners[queue]:
                remedy = f"Start one with {command('celery', 'worker', f'--queues={queue}')}."
                self._explain(message, f"No Celery worker listens on its queue, {queue!r}.", remedy)
                continue
            remedy = "If the queue's workers are idle, see their output: they may not reach the API server."
            self._explain(message, f"It waits in the Celery queue {queue!r} for a worker with a free slot.", remedy)
            with self._changed:
                self._in_doubt.pop(message.ticket.launch_id, None)

    def _explain_outage(self, batch: list[_Message], error: Unusable) -> None:
        for message in batch:
            self._explain(message, str(error), "Start the broker, or correct [celery] broker_url. No try is used up.")

    def _explain(self, message: _Message, reason: str, remedy: str) -> None:
        delayed = Delayed(message.ticket.launch_id, reason, remedy)
        if delayed != message.told and not self._closed.is_set():
            message.told = delayed
            self._tell(delayed)
