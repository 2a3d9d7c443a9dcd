"""`downwind celery`: run a Celery worker, and look after those that run."""

from __future__ import annotations

import argparse
import contextlib
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from downwind.cli import components, flags, output
from downwind.core.errors import Conflict, Invalid, NotFound, Unusable
from downwind.settings import SettingError, Settings
from downwind.settings.private import make_folder

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.executors.celery.broker import Broker

_SILENT_FOR = 10
_MOST_SLOTS = 10_000


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "celery", "run and manage Celery workers")

    parser = components.service(verbs, "worker", worker, "run the tasks that CeleryExecutor puts in these queues")
    parser.add_argument("-q", "--queues", type=_queues, help="between commas (default: [operators] default_queue)")
    parser.add_argument("-c", "--concurrency", type=flags.whole(1, _MOST_SLOTS), metavar="N", help="tasks at once")
    parser.add_argument("-a", "--autoscale", type=_most, metavar="MOST,LEAST", help="the same as --concurrency MOST")
    _add_name(parser, "needed for a second worker on one machine")
    flags.refuse(parser, "Set the umask in the shell or service that starts it.", "-u --umask")
    flags.refuse(parser, "Teams are out of scope: run one Downwind for each.", "-t --team")
    flags.tolerate(parser, "-s --skip-serve-logs", "--without-mingle", "--without-gossip")

    parser = flags.command(verbs, "stop", stop, "have this machine's worker finish its tasks and exit")
    _add_name(parser, "as it was given to the worker")
    parser.add_argument("--pid", type=Path, metavar="FILE", help="as it was given to the worker")
    parser = flags.command(verbs, "health", health, "exit with 0 if this machine's worker is fit to take tasks")
    _add_name(parser, "as it was given to the worker")

    flags.command(verbs, "list-workers", list_workers, "list the workers that answer, with their queues", formats=True)
    flags.add_yes(flags.command(verbs, "shutdown-all-workers", shut_down_all, "have every worker drain and exit"))
    for name, run, about in (
        ("shutdown-worker", shut_down, "have a worker drain and exit"),
        ("add-queue", add_queues, "have a worker listen on more queues, until it restarts"),
        ("remove-queue", remove_queues, "have a worker stop listening on some queues, until it restarts"),
        ("remove-all-queues", remove_queues, "have a worker take no more tasks, until it restarts"),
    ):
        parser = flags.command(verbs, name, run, about)
        _add_name(parser, "as list-workers prints it", required=True)
        parser.set_defaults(queues=None)
        if name.endswith("-queue"):
            parser.add_argument("-q", "--queues", type=_queues, required=True, help="between commas")

    verbs.add_parser("flower", prefix_chars="\0").add_argument("words", nargs="*")
    verbs.choices["flower"].set_defaults(run=flower)


def _add_name(parser: argparse.ArgumentParser, about: str, *, required: bool = False) -> None:
    parser.add_argument("-H", "--celery-hostname", dest="name", required=required, help=f"the worker's name, {about}")


def _queues(text: str) -> list[str]:
    if queues := [name.strip() for name in text.split(",") if name.strip()]:
        return list(dict.fromkeys(queues))
    raise argparse.ArgumentTypeError("name a queue, or several between commas")


def _most(text: str) -> int:
    return flags.whole(1, _MOST_SLOTS)(text.partition(",")[0].strip())


def worker(arguments: argparse.Namespace) -> int:
    size = arguments.autoscale or arguments.concurrency or _configured_slots(Settings())
    # The name is taken first, so that a worker that is turned away leaves the other's --pid file alone.
    with _own_pulse(arguments.name) as pulse, components.running(arguments) as settings:
        broker = _broker(settings)
        from downwind.executors.celery.slots import Slots
        from downwind.executors.celery.worker import Worker

        slots, queues = Slots(size, settings.worker_environment()), arguments.queues or [settings.default_queue]
        return Worker(broker, slots, arguments.name, queues, on_beat=lambda: os.utime(pulse)).run()


def _configured_slots(settings: Settings) -> int:
    try:
        return _most(settings.worker_autoscale or str(settings.worker_concurrency))
    except argparse.ArgumentTypeError as error:
        name = "worker_autoscale" if settings.worker_autoscale else "worker_concurrency"
        raise SettingError(f"[celery] {name} is wrong: {error}.") from None


def _pulse_path(name: str | None) -> Path:
    """A worker keeps this file locked, with its process's id in it, and touches it while all is well."""
    words = filter(None, (os.uname().nodename, name))  # Machines may share a home.
    return Settings().state_folder / "celery" / quote("+".join(words), safe="+@")


@contextlib.contextmanager
def _own_pulse(name: str | None) -> Iterator[int]:
    path = _pulse_path(name)
    try:
        make_folder(path.parent)
        pulse = os.fdopen(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), "a")
    except OSError as error:
        raise Unusable(f"{error.filename} cannot be written: {error.strerror}. Set DOWNWIND_HOME.") from None
    with pulse:
        try:
            fcntl.flock(pulse, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict("A Celery worker of this name runs here already. Name this one with -H.") from None
        pulse.truncate(0)
        print(os.getpid(), file=pulse, flush=True)
        os.utime(path, (0, 0))
        try:
            yield pulse.fileno()
        finally:
            path.unlink(missing_ok=True)


def _running_pid(path: Path) -> int | None:
    with contextlib.suppress(FileNotFoundError, ValueError), path.open() as pulse:
        try:
            fcntl.flock(pulse, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return int(pulse.read())
    return None


def _find(name: str | None) -> int:
    if pid := _running_pid(_pulse_path(name)):
        return pid
    which = f"named {name!r}" if name else "without a name"
    raise NotFound(f"No Celery worker {which} runs in {Settings().home} on this machine.")


def health(arguments: argparse.Namespace) -> None:
    _find(arguments.name)
    if time.time() - _pulse_path(arguments.name).stat().st_mtime > _SILENT_FOR:
        raise Unusable("The Celery worker cannot reach the broker, or cannot run tasks. See its output.")
    output.say("The Celery worker is healthy.")


def stop(arguments: argparse.Namespace) -> None:
    pid = _pid_in(arguments.pid) if arguments.pid else _find(arguments.name)
    os.kill(pid, signal.SIGTERM)
    output.say("The worker exits once its tasks have finished. Run this again to stop them now.")


def _pid_in(file: Path) -> int:
    """A file that a killed worker left may by now name some other process."""
    try:
        pid = int(file.read_text())
    except (OSError, ValueError):
        raise NotFound(f"{file} does not hold the id of a process.") from None
    default = _pulse_path(None)
    if pid not in map(_running_pid, [default, *default.parent.glob(f"{default.name}+*")]):
        raise NotFound(f"Process {pid}, which {file} names, is no Celery worker of this home.")
    return pid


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


def flower(_: argparse.Namespace) -> None:
    raise Invalid("Flower is not supported. The UI shows tasks, and `downwind celery list-workers` shows workers.")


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
    return _broker(settings)


def _broker(settings: Settings) -> Broker:
    from downwind.executors.celery.config import configuration

    checked = configuration(settings)  # It says what to do if Celery is missing, so it comes before the import.
    from downwind.executors.celery.broker import Broker

    return Broker(checked)
