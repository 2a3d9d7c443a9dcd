"""What the commands for this machine's worker and those for every worker have in common."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from downwind.settings import Settings

if TYPE_CHECKING:
    from downwind.executors.celery.broker import Broker


def add_name(parser: argparse.ArgumentParser, about: str, *, required: bool = False) -> None:
    parser.add_argument("-H", "--celery-hostname", dest="name", required=required, help=f"the worker's name, {about}")


def queue_names(text: str) -> list[str]:
    if queues := [name.strip() for name in text.split(",") if name.strip()]:
        return list(dict.fromkeys(queues))
    raise argparse.ArgumentTypeError("name a queue, or several between commas")


def open_broker(settings: Settings) -> Broker:
    from downwind.executors.celery.config import configuration

    checked = configuration(settings)  # It says what to do if Celery is missing, so it comes before the import.
    from downwind.executors.celery.broker import Broker

    return Broker(checked)
