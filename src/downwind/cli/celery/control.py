"""Asking and telling the Celery workers of any machine, through the broker."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from downwind.cli import flags, output
from downwind.cli.celery.common import add_name, open_broker, queue_names
from downwind.core.errors import NotFound, Unusable
from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.executors.celery.broker import Broker


def register(verbs: Commands) -> None:
    flags.command(verbs, "list-workers", list_workers, "list the workers that answer, with their queues", formats=True)
    flags.add_yes(flags.command(verbs, "shutdown-all-workers", shut_down_all, "have every worker drain and exit"))
    for name, run, about in (
        ("shutdown-worker", shut_down, "have a worker drain and exit"),
        ("add-queue", add_queues, "have a worker listen on more queues, until it restarts"),
        ("remove-queue", remove_queues, "have a worker stop listening on some queues, until it restarts"),
        ("remove-all-queues", remove_queues, "have a worker take no more tasks, until it restarts"),
    ):
        parser = flags.command(verbs, name, run, about)
        add_name(parser, "as list-workers prints it", required=True)
        parser.set_defaults(queues=None)
        if name.endswith("-queue"):
            parser.add_argument("-q", "--queues", type=queue_names, required=True, help="between commas")

    flags.refuse_command(verbs, "The UI shows tasks, and `downwind celery list-workers` shows workers.", "flower")


def list_workers(arguments: argparse.Namespace) -> None:
    rows = [{"worker_name": name, "queues": queues} for name, queues in _control().workers().items()]
    output.show(rows, arguments.output, empty="No Celery worker answered.")


def shut_down(arguments: argparse.Namespace) -> None:
    broker, name, _ = _answering(arguments.name)
    broker.shut_down([name])
    output.say(f"{name} exits once its tasks have finished.")


def shut_down_all(arguments: argparse.Namespace) -> None:
    broker = _control()
    if not (names := list(broker.workers())):
        raise NotFound("No Celery worker answered.")
    if not arguments.yes:
        output.confirm(f"Shut down {', '.join(names)}?")
    broker.shut_down(names)
    output.say(f"{output.counted(len(names), 'worker')} will exit once the running tasks have finished.")


def add_queues(arguments: argparse.Namespace) -> None:
    broker, name, _ = _answering(arguments.name)
    broker.add_queues(name, arguments.queues)
    output.say(f"{name} listens on {', '.join(arguments.queues)} too.")


def remove_queues(arguments: argparse.Namespace) -> None:
    broker, name, present = _answering(arguments.name)
    queues = arguments.queues or present
    if absent := [queue for queue in queues if queue not in present]:
        raise NotFound(f"{name} does not listen on {', '.join(absent)}.")
    broker.remove_queues(name, queues)
    output.say(f"{name} listens on {', '.join(queue for queue in present if queue not in queues) or 'no queue'} now.")


def _answering(name: str) -> tuple[Broker, str, list[str]]:
    """The broker, and this worker's full name and queues."""
    broker = _control()
    from downwind.executors.celery.worker import full_name

    [(name, queues)] = broker.workers(only=full_name(name)).items()
    return broker, name, queues


def _control() -> Broker:
    settings = Settings()
    if not settings.celery_remote_control:
        raise Unusable("Workers cannot be asked while [celery] worker_enable_remote_control is off.")
    return open_broker(settings)
