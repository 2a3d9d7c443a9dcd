"""`downwind import-airflow`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, get_args

from downwind.cli import flags, output

if TYPE_CHECKING:
    from downwind.cli.main import Commands
    from downwind.core.spec import Generation
    from downwind.importer.move import Account
    from downwind.settings import Settings


def register(commands: Commands) -> None:
    about = "bring secrets, pools, paused flags and history over from Airflow's database"
    parser = flags.command(commands, "import-airflow", run, about)
    parser.add_argument(
        "airflow",
        nargs="?",
        metavar="AIRFLOW",
        help="its home folder, its airflow.db, or its database's URL (default: the one in AIRFLOW_HOME or ~/airflow)",
    )
    parser.add_argument(
        "--fernet-key", action="append", default=[], metavar="KEY", help="Airflow's key, if its settings lack it"
    )
    flags.switch(parser, "-n --dry-run", "say what would be imported, and change nothing")
    flags.switch(parser, "--paused", "import every DAG paused, which is safe while Airflow still runs")
    flags.switch(parser, "--without-secrets", "leave out Connections and Variables")


def run(arguments: argparse.Namespace) -> None:
    from downwind.cli import home, lookups
    from downwind.importer import installation, resources, source, steps
    from downwind.importer.move import Move
    from downwind.settings import Settings

    settings, is_dry, all_paused = Settings(), arguments.dry_run, arguments.paused
    airflow = installation.locate(arguments.airflow, arguments.fernet_key, os.environ)
    with source.opened(airflow) as theirs:
        output.note(f"Reading Airflow {theirs.generation}'s database at {theirs.name}")
        is_alive = steps.check_stopped(theirs, airflow.patience, all_paused=all_paused or is_dry)
        entries = [] if arguments.without_secrets else list(resources.read_secrets(theirs, airflow.fernet_keys))
        entries += resources.read_pools(theirs)
        remark = _settle_generation(settings, theirs.generation, is_dry=is_dry)
        database = lookups.existing_database(settings) if is_dry else home.database()
        with _progress(steps.size(theirs)) as advance:
            move = Move(theirs, database, is_dry, all_paused, is_alive, advance)
            steps.bring_all(move, entries)
    _tell(move.account)
    if remark:
        output.say(remark)
    if is_dry:
        refusal = " Airflow is still running: stop it first, or add --paused." if is_alive and not all_paused else ""
        output.say(f"This was a dry run, and nothing was changed.{refusal}")
        return
    home.log_done("import_airflow", source=theirs.name)
    later = " Every DAG is paused. Once Airflow has stopped, import again without --paused." if all_paused else ""
    output.say(f"Imported into {database.backend.name}.{later}")


def _settle_generation(settings: Settings, generation: Generation, *, is_dry: bool) -> str | None:
    """DAGs that are valid in both generations must go on meaning what they did."""
    if settings.airflow_generation is None and not is_dry:
        try:
            settings.home.mkdir(parents=True, exist_ok=True)
            settings.record_generation(generation)
        except OSError as error:
            return f"Set DOWNWIND_AIRFLOW_GENERATION={generation}, as downwind.cfg cannot be written: {error.strerror}."
        return f"Wrote airflow_generation = {generation} to {settings.sources.own_path}."
    if settings.airflow_generation in (None, generation):
        return None
    return (
        f"airflow_generation is {settings.airflow_generation}, but this was Airflow {generation}. DAGs whose dates "
        f"would shift are on hold. Set it to {generation} in {settings.sources.own_path}, and restart Downwind."
    )


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int], object]]:
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task("Runs and asset events", total=total)
        yield lambda done: progress.advance(task, done)


def _tell(account: Account) -> None:
    from downwind.importer.move import Fate

    counts = (
        {"": kind} | {fate: f"{fates[fate]:,}" for fate in get_args(Fate)} for kind, fates in account.fates.items()
    )
    output.show(counts, "table")
    for caveat, total in account.caveats.items():
        names = account.examples[caveat]
        more = [f"and {total - len(names):,} more"] if total > len(names) else []
        output.say("\n  ".join([f"\n{caveat}:", *names, *more]))
    output.say("")
