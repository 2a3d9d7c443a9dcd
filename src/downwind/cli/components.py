"""Each part of Downwind as a command of its own, for a service manager to run."""

from __future__ import annotations

import argparse
import contextlib
import logging
import os
import signal
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, logs, parts
from downwind.cli.family import Family
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.worker.signals import STOP_NOW

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.store.database import Database

log = logging.getLogger(__name__)

_SURVEY_EVERY = 5


def register(commands: Commands) -> None:
    parser = service(commands, "scheduler", scheduler, "run the scheduler, with a worker unless the home has one")
    flags.switch(parser, "--no-worker", "leave tasks to `downwind worker`, so that they outlive this command")
    flags.refuse(
        parser, "The scheduler has no rounds to count: it runs until stopped.", "-n --num-runs", "-i --only-idle"
    )
    flags.tolerate(parser, "-s --skip-serve-logs", "-p --do-pickle")
    flags.one_folder(parser)

    service(commands, "worker", worker, "parse DAG files, and run tasks and triggers")

    for name, about in (("api-server", "serve the REST API"), ("webserver", "Airflow 2's name for api-server")):
        parser = service(commands, name, api_server, about)
        parser.add_argument("-p", "--port", type=flags.whole(0, 65535), help="(default: 8080)")
        parser.add_argument("-H", "--host", "--hostname", help="(default: 127.0.0.1)")
        tls = ("--ssl-cert", "--ssl-key", "--ssl-ca-file", "--ssl-cert-reqs")
        flags.refuse(parser, "Put a proxy in front for TLS.", *tls)
        flags.refuse(parser, "Name the proxy's address in FORWARDED_ALLOW_IPS.", "--proxy-headers")
        flags.refuse(parser, "It logs errors alone, to standard error.", "--log-config", "-A --access-logfile")
        flags.tolerate(parser, "-w --workers=", "-t --worker-timeout=", "-k --workerclass=", "--apps=")

    parser = service(commands, "dag-processor", dag_processor, "parse DAG files while no worker does")
    parser.add_argument(
        "-n", "--num-runs", type=flags.whole(-1), default=-1, metavar="N", help="parse all N times, and exit"
    )
    flags.one_folder(parser)

    parser = service(commands, "triggerer", triggerer, "do nothing until stopped, as the worker runs the triggers")
    flags.refuse(parser, "The worker runs every trigger.", "--queues", "--team-name", "--capacity")
    flags.tolerate(parser, "-s --skip-serve-logs")


def service(commands: Commands, name: str, run: flags.Run, about: str) -> argparse.ArgumentParser:
    parser = flags.command(commands, name, run, about)
    parser.add_argument("--pid", type=Path, metavar="FILE", help="keep the process's id in this file")
    flags.refuse(parser, "Run it under systemd, Docker or the like.", "-D --daemon")
    flags.refuse(parser, "Logs go to standard error: redirect that.", "--stdout", "--stderr", "-l --log-file")
    flags.refuse(parser, "Downwind does not reload its own code.", "-d --dev --debug")
    return parser


def scheduler(arguments: argparse.Namespace) -> None:
    with running(arguments) as settings, Family() as family:
        family.start_sharing(partial(parts.open_database, settings, to_schedule=True), {"scheduler": _schedule})
        if not arguments.no_worker:
            family.start("worker", lambda: _work_when_free(settings))
        family.keep_alive()
        if not arguments.no_worker:
            _stop_worker(family, settings)


def worker(arguments: argparse.Namespace) -> None:
    with running(arguments) as settings, Family() as family:
        family.start("worker", lambda: _work_when_free(settings))
        family.keep_alive()
        _stop_worker(family, settings)


def api_server(arguments: argparse.Namespace) -> None:
    for name, value in (("AIRFLOW__API__HOST", arguments.host), ("AIRFLOW__API__PORT", arguments.port)):
        if value is not None:
            os.environ[name] = str(value)
    with running(arguments) as settings, parts.listen(settings) as listener, Family() as family:
        serve = partial(parts.serve_api, listener)
        family.start_sharing(partial(parts.open_database, settings), {"api": serve})
        family.keep_alive()


def dag_processor(arguments: argparse.Namespace) -> None:
    from downwind.cli import survey

    with running(arguments):
        for _ in range(arguments.num_runs):
            survey.refresh(everything=True)
        if arguments.num_runs < 0:
            log.info("The worker parses DAG files. This command does so only while there is no worker.")
            with _until_stopped():
                while True:
                    survey.refresh()
                    time.sleep(_SURVEY_EVERY)


def triggerer(arguments: argparse.Namespace) -> None:
    with running(arguments), _until_stopped():
        log.info("The worker runs triggers, so this command has nothing to do, and can be left out.")
        while True:
            signal.pause()


@contextlib.contextmanager
def running(arguments: argparse.Namespace) -> Iterator[Settings]:
    settings = Settings()
    settings.validate()
    logs.configure()
    try:
        settings.state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if arguments.pid:
            arguments.pid.write_text(f"{os.getpid()}\n")
    except OSError as error:
        raise Unusable(f"{error.filename} cannot be written: {error.strerror}.") from None
    try:
        yield settings
    finally:
        if arguments.pid:
            arguments.pid.unlink(missing_ok=True)


def _until_stopped() -> contextlib.AbstractContextManager[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return contextlib.suppress(KeyboardInterrupt)


def _schedule(database: Database) -> None:
    from downwind.scheduler.service import serve

    log.info("Scheduling the DAGs in %s, with the database %s.", database.settings.dag_sources, database.backend.name)
    serve(database)


def _work_when_free(settings: Settings) -> None:
    with parts.turn_to_work(settings):
        log.info("Starting the worker.")
        parts.become_worker(settings)


def _stop_worker(family: Family, settings: Settings) -> None:
    log.info("Stopping. Running tasks have %g s to finish.", settings.stop_grace)
    family.stop("worker", again=STOP_NOW)
