"""A Celery worker that passes each ticket on to its slots, and listens only while one is free.

A message is acknowledged on arrival. A late acknowledgement would have Redis deliver a long task again and RabbitMQ
close the channel, and it is the scheduler that makes good what is lost. No message is held in reserve, so none waits
behind a long task while another worker is idle.
"""

from __future__ import annotations

import logging
import signal
from collections.abc import Callable, Sequence
from typing import Any

import msgspec
from celery.utils.nodenames import default_nodename, host_format
from celery.worker import state
from celery.worker.control import inspect_command

from downwind.core.remote import Ticket
from downwind.executors.celery.broker import SURVEY, TASK, Broker
from downwind.executors.celery.slots import Slots

log = logging.getLogger(__name__)

_BODY = msgspec.json.Decoder(tuple[tuple[str, str], Any, Any])
"""Version 2 of Celery's protocol: the arguments, the keywords, and what to do next."""
_BEAT_EVERY = 1.0  # Also how soon Celery's loop wakes to see that it should stop.


def full_name(name: str | None) -> str:
    """`celery@NAME`, unless it has an @ of its own. Celery's `%h` stands for the machine."""
    return host_format(default_nodename(name or ""))


class Worker:
    def __init__(
        self, broker: Broker, slots: Slots, name: str | None, queues: Sequence[str], on_beat: Callable[[], None]
    ) -> None:
        """`on_beat` is called each second in which all is well."""
        self._broker, self._slots, self._queues, self._on_beat = broker, slots, queues, on_beat
        self._is_pacing = False
        self._is_signalled = False
        # A task's strategy makes the handler of its messages. Ours leaves Celery's pool with nothing to run.
        strategy = staticmethod(lambda *_: self._receive)
        broker.app.register_task(type("Launch", (broker.app.Task,), {"name": TASK, "Strategy": strategy}))
        inspect_command(name=SURVEY)(self._describe)
        self._celery: Any = broker.app.WorkController(
            hostname=full_name(name),
            queues=[broker.queue_name(queue) for queue in queues],
            ready_callback=self._announce,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=not broker.app.conf.worker_send_task_events,
        )

    def run(self) -> int:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if number is signal.SIGTERM or signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._on_signal)
        self._slots.on_room = lambda: self._celery.hub.call_soon(self._pace)
        self._slots.start()
        self._celery.timer.call_repeatedly(_BEAT_EVERY, self._beat)
        try:
            self._celery.start()
        finally:
            log.info("Draining: %d still running. Signal again to stop them now.", self._slots.busy)
            while not self._slots.drain(_BEAT_EVERY):
                self._beat()
        return int(self._celery.exitcode or 0)

    def _on_signal(self, *_: object) -> None:
        state.should_stop = 0  # type: ignore[assignment]  # It is the exit status.
        if self._is_signalled:
            self._slots.stop_tasks()
        self._is_signalled = True
        self._slots.close()

    def _announce(self, _: object) -> None:
        queues, address = ", ".join(self._queues), self._broker.address
        log.info("%s has %d slots, and listens on %s at %s.", self._celery.hostname, self._slots.size, queues, address)
        self._beat()

    def _describe(self, _: object) -> tuple[list[str], str | None]:
        """Its queues, and why it takes nothing from them."""
        consumer = self._celery.consumer.task_consumer
        return [queue.name for queue in (consumer.queues if consumer else ())], self._slots.fault

    def _beat(self) -> None:
        if self._slots.is_fit:
            self._on_beat()

    def _receive(self, message: Any, *_: object) -> None:
        try:
            ticket = Ticket(*_BODY.decode(message.body)[0])
        except msgspec.DecodeError as error:
            log.warning("Dropped a message that holds no ticket: %s.", error)
            message.reject()
            return
        taken = self._slots.offer(ticket)
        self._pace()  # First, for RabbitMQ sends the next message as soon as this one is settled.
        if taken:
            message.ack()
        else:
            message.requeue()

    def _pace(self) -> None:
        """While we wait for RabbitMQ to confirm a change, a message may arrive and call for another."""
        consumer = self._celery.consumer.task_consumer
        if self._is_pacing or consumer is None:
            return
        self._is_pacing, listening = True, None
        try:
            while listening != self._slots.has_room:
                listening = self._slots.has_room
                (consumer.consume if listening else consumer.cancel)()
        finally:
            self._is_pacing = False
