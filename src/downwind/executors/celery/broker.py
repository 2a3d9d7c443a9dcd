"""All that is said to the broker. Queues go by the names that tasks use, and get their prefix here."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from celery import Celery

from downwind.core.errors import NotFound, Unusable
from downwind.core.remote import Ticket

if TYPE_CHECKING:
    from kombu import Connection, Producer

TASK = "downwind.launch"
SURVEY = "downwind_survey"
_CONFIRM_WITHIN = 10


class Listener(NamedTuple):
    name: str
    queues: list[str]
    fault: str | None
    """Why it cannot reach the API server."""


class Broker:
    def __init__(self, configuration: dict[str, Any]) -> None:
        self.app = Celery("downwind", backend="disabled", set_as_current=False, fixups=[])
        self.app.conf.update(configuration)
        self._prefix = f"{configuration['control_exchange']}."
        self._producer: Producer | None = None
        self.address = self.app.connection_for_write().as_uri()
        """Without its password."""

    def queue_name(self, queue: str) -> str:
        return self._prefix + queue

    def publish(self, ticket: Ticket, queue: str) -> None:
        """For one thread only, as the connection is kept."""
        if self._producer:
            with suppress(Exception):  # A kept connection may have gone stale. Only a new one tells of the broker.
                return self._publish(ticket, queue)
            self.hang_up()
        with self._refusing():
            self._producer = self.app.amqp.Producer(self._connect(), auto_declare=False)
            return self._publish(ticket, queue)

    def _publish(self, ticket: Ticket, queue: str) -> None:
        self.app.send_task(
            TASK,
            (ticket.launch_id, ticket.token),
            task_id=ticket.launch_id,
            argsrepr="(a ticket)",
            queue=self.queue_name(queue),
            producer=self._producer,
            ignore_result=True,
            retry=False,
            confirm_timeout=_CONFIRM_WITHIN,
        )

    def hang_up(self) -> None:
        producer, self._producer = self._producer, None
        if producer and producer.connection:
            producer.connection.collect()

    def workers(self, only: str | None = None) -> dict[str, list[str]]:
        return {listener.name: listener.queues for listener in self.survey(only)}

    def survey(self, only: str | None = None) -> list[Listener]:
        """Each worker that answers within a second."""
        return [
            Listener(name, sorted(queue.removeprefix(self._prefix) for queue in queues), fault)
            for name, (queues, fault) in sorted(self._ask(SURVEY, only).items())
        ]

    def add_queues(self, worker: str, queues: Sequence[str]) -> None:
        for queue in queues:
            self._ask("add_consumer", worker, queue=self.queue_name(queue))

    def remove_queues(self, worker: str, queues: Sequence[str]) -> None:
        for queue in queues:
            self._ask("cancel_consumer", worker, queue=self.queue_name(queue))

    def shut_down(self, workers: Sequence[str]) -> None:
        with self._refusing(), self._connect() as connection:
            self.app.control.shutdown(destination=list(workers), connection=connection)

    def _ask(self, command: str, worker: str | None = None, **arguments: str) -> dict[str, Any]:
        with self._refusing(), self._connect() as connection:
            replies = self.app.control.broadcast(
                command, arguments, destination=[worker] if worker else None, connection=connection, reply=True
            )
        if worker and not replies:
            raise NotFound(f"The worker {worker} did not answer. See `downwind celery list-workers`.")
        return {name: answer for reply in replies or () for name, answer in reply.items()}

    def _connect(self) -> Connection:
        connection = self.app.connection_for_write()
        # With a list of addresses, each gets a try.
        return connection.ensure_connection(max_retries=max(len(connection.alt) - 1, 0), interval_start=0)

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        """The clients of the two brokers share no base for their errors."""
        try:
            yield
        except Exception as error:
            why = str(error).rstrip(".") or type(error).__name__
            raise Unusable(f"The broker at {self.address} cannot be used: {why}.") from None
