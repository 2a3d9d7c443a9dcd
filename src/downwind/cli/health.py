"""`downwind jobs check` and `downwind info`: how an installation is doing."""

from __future__ import annotations

import os
import platform
import sys
from argparse import Namespace
from typing import TYPE_CHECKING

from downwind import __version__
from downwind.actions import why
from downwind.cli import flags, home, output
from downwind.core import reasons
from downwind.core.errors import Invalid, Unusable
from downwind.settings import Settings
from downwind.settings.locks import is_locked
from downwind.store import backends, dag_files, dags

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(commands: Commands) -> None:
    verbs = flags.group(commands, "jobs", "check that Downwind's processes are alive")
    parser = flags.command(verbs, "check", check, "exit with 0 if the scheduler and its worker are alive")
    kinds = ("SchedulerJob", "TriggererJob", "DagProcessorJob")
    parser.add_argument("--job-type", choices=kinds, help="with SchedulerJob, no worker is needed")
    flags.switch(parser, "--local", "this home must have a scheduler too, leading or standing by")
    parser.add_argument("--hostname", help="this machine's name, which means --local")
    flags.tolerate(parser, "--limit=", "--allow-multiple")

    parser = flags.command(commands, "info", info, "describe this installation", formats=True)
    flags.switch(parser, "--anonymize", "leave out paths and the database's address")
    flags.refuse(parser, "Downwind uploads nothing.", "--file-io")


def check(arguments: Namespace) -> None:
    here = os.uname().nodename
    if arguments.hostname and arguments.hostname.partition(".")[0] != here.partition(".")[0]:
        raise Invalid(f"--hostname can only name this machine, {here}. Leave it out to ask about the one that leads.")
    with home.reading() as tx:
        outage = why.outage(tx)
    if outage and not (arguments.job_type == "SchedulerJob" and outage == reasons.no_worker()):
        raise Unusable(f"No alive jobs found. {outage}")
    if (arguments.local or arguments.hostname) and not is_locked(tx.settings.scheduler_lock):
        raise Unusable(f"No alive jobs found. No scheduler runs in {tx.settings.home}.")
    output.say("Found one alive job.")


def info(arguments: Namespace) -> None:
    from downwind.sdk import providers

    settings = Settings()
    files = (settings.sources.own_path, settings.sources.airflow_path)
    facts: dict[str, object] = {
        "version": __version__,
        "python": platform.python_version(),
        "system": platform.platform(),
        "cores": os.cpu_count(),
        "generation": settings.airflow_generation or "not settled yet",
        "providers": [f"{name}=={provider.version}" for name, provider in providers.installed().items()],
    }
    places: dict[str, object] = {
        "python_location": sys.executable,
        "home": settings.home,
        "config_files": [str(path) for path in files if path.exists()],
        "dags_folder": settings.dags_folder,
        "plugins_folder": settings.plugins_folder,
        "logs_folder": settings.logs_folder,
        "url": settings.base_url,
    }
    output.show_one(
        facts | ({} if arguments.anonymize else places) | _state(settings, arguments.anonymize), arguments.output
    )


def _state(settings: Settings, anonymize: bool) -> dict[str, object]:
    """This command is what people run when something is wrong, so it must not fail with the database."""
    if not backends.may_exist(settings):
        return {"database": "not made yet"}
    try:
        with home.reading() as tx:
            outage = why.outage(tx)
            return {
                "database": tx.connection.dialect.name if anonymize else tx.database.backend.name,
                "status": outage.text if outage else "The scheduler and its worker are running.",
                "dags": sum(not dag.is_stale for dag in dags.every(tx)),
                "import_errors": len(dag_files.every(tx, broken=True)),
            }
    except Unusable as error:
        return {"database": "cannot be used" if anonymize else error}
