"""Running, checking and stopping the Celery worker of this machine."""

from __future__ import annotations

import argparse
import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import components, flags, output
from downwind.cli.celery import pulse
from downwind.cli.celery.common import add_name, open_broker, queue_names
from downwind.core.errors import Unusable
from downwind.settings import SettingError, Settings

if TYPE_CHECKING:
    from downwind.cli.main import Commands


_MOST_SLOTS = 10_000


def register(verbs: Commands) -> None:
    parser = components.service(verbs, "worker", worker, "run the tasks that CeleryExecutor puts in these queues")
    parser.add_argument("-q", "--queues", type=queue_names, help="between commas (default: [operators] default_queue)")
    parser.add_argument("-c", "--concurrency", type=flags.whole(1, _MOST_SLOTS), metavar="N", help="tasks at once")
    parser.add_argument("-a", "--autoscale", type=_most, metavar="MOST,LEAST", help="the same as --concurrency MOST")
    add_name(parser, "needed for a second worker on one machine")
    flags.refuse(parser, "Set the umask in the shell or service that starts it.", "-u --umask")
    flags.refuse(parser, "Teams are out of scope: run one Downwind for each.", "-t --team")
    flags.tolerate(parser, "-s --skip-serve-logs", "--without-mingle", "--without-gossip")

    parser = flags.command(verbs, "stop", stop, "have this machine's worker finish its tasks and exit")
    add_name(parser, "as it was given to the worker")
    parser.add_argument("--pid", type=Path, metavar="FILE", help="as it was given to the worker")
    parser = flags.command(verbs, "health", health, "exit with 0 if this machine's worker is fit to take tasks")
    add_name(parser, "as it was given to the worker")


def _most(text: str) -> int:
    return flags.whole(1, _MOST_SLOTS)(text.partition(",")[0].strip())


def worker(arguments: argparse.Namespace) -> int:
    size = arguments.autoscale or arguments.concurrency or _configured_slots(Settings())
    # The name is taken first, so that a worker that is turned away leaves the other's --pid file alone.
    with pulse.own(arguments.name) as own, components.running(arguments) as settings:
        broker = open_broker(settings)
        from downwind.executors.celery.slots import Slots
        from downwind.executors.celery.worker import Worker

        slots, queues = Slots(size, settings.worker_environment()), arguments.queues or [settings.default_queue]
        return Worker(broker, slots, arguments.name, queues, on_beat=lambda: os.utime(own)).run()


def _configured_slots(settings: Settings) -> int:
    try:
        return _most(settings.worker_autoscale or str(settings.worker_concurrency))
    except argparse.ArgumentTypeError as error:
        name = "worker_autoscale" if settings.worker_autoscale else "worker_concurrency"
        raise SettingError(f"[celery] {name} is wrong: {error}.") from None


def health(arguments: argparse.Namespace) -> None:
    pulse.find(arguments.name)
    if pulse.is_silent(arguments.name):
        raise Unusable(
            "The Celery worker cannot reach the broker or the API server, or cannot run tasks. See its output."
        )
    output.say("The Celery worker is healthy.")


def stop(arguments: argparse.Namespace) -> None:
    pid = pulse.pid_in(arguments.pid) if arguments.pid else pulse.find(arguments.name)
    os.kill(pid, signal.SIGTERM)
    output.say("The worker exits once its tasks have finished. Run this again to stop them now.")
