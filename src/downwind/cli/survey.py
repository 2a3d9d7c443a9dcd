"""Bringing the database up to date with the DAGs folder, when nothing that is running does."""

from __future__ import annotations

import selectors
import subprocess
import sys
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path

from downwind.actions import answers, dag_files, why
from downwind.cli import home, output
from downwind.core import reasons, wire
from downwind.core.asks import Ask
from downwind.core.errors import Refused, Unusable
from downwind.core.messages import Hello, Listed, Parsed, Reparse, Reply, Request
from downwind.executors.local import LocalExecutor
from downwind.settings import Settings
from downwind.store import dag_files as stored_files
from downwind.store import dags
from downwind.store.dag_files import FileRecord
from downwind.store.database import Database
from downwind.worker.discovery import Listing, Scanner, source_of

_SLOW = 3
"""Seconds after which the user is told what takes so long, and past which a broken file is not tried on the off chance."""


def refresh(*, retry_broken: bool = False, everything: bool = False) -> None:
    """Parse what has changed. A broken file may have been mended from outside, as by installing a package."""
    database = home.database()
    settings = database.settings
    with database.read() as tx:
        # Without the folder this is another machine or the wrong home, and no sign that the DAGs are gone.
        if not (everything or why.outage(tx)) or not settings.dags_folder.is_dir():
            return
        known = {file.path: file for file in stored_files.every(tx)}
        with_dags = {dag.path for dag in dags.every(tx) if dag.is_owned}
    listing = _settled_listing(settings)
    due = set(listing.files) if everything else _outdated(settings, listing, known, with_dags)
    has_moved = {path: file.skipped for path, file in known.items()} != dict.fromkeys(listing.files) | listing.skipped
    if due or has_moved or retry_broken:
        due |= {path for path, file in known.items() if file.error and (file.seconds or 0) < _SLOW}
    due &= listing.files.keys()
    if due or has_moved:
        _record(database, listing, _parse(database, due) if due else [])


def scan(settings: Settings, folder: Path | None = None) -> Listing:
    syntax = settings.ignore_file_syntax or ("regexp" if settings.default_generation == 2 else "glob")
    return Scanner(folder or settings.dags_folder, settings.safe_mode).scan(syntax)


def _settled_listing(settings: Settings) -> Listing:
    listing = scan(settings)
    if not listing.files or settings.airflow_generation:
        return listing
    from downwind.worker.catalog import _settle_generation

    with redirect_stdout(sys.stderr):
        _settle_generation(settings, listing)
    return scan(settings)


def _outdated(settings: Settings, listing: Listing, known: dict[str, FileRecord], with_dags: set[str]) -> set[str]:
    """A Python file without DAGs is there to be imported, by any of the others."""
    edited = {
        path
        for path in listing.files
        if path not in known or known[path].source_hash != dags.digest(source_of(settings.dags_folder / path))
    }
    gone = {path for path, file in known.items() if file.skipped != "ignored"} - {*listing.files, *listing.others}
    if ((edited & known.keys()) | gone) - with_dags - {path for path in known if known[path].error}:
        return set(listing.files)
    changed_at = max((stamp[-1] / 1e9 for stamp in listing.others.values() if stamp), default=0)
    parsed_at = {path: file.parsed_at.timestamp() for path, file in known.items() if file.parsed_at}
    return edited | {path for path in listing.files if parsed_at.get(path, 0) < changed_at}


def _record(database: Database, listing: Listing, results: list[Parsed]) -> None:
    with database.write() as tx:
        dag_files.record_listing(tx, Listed(tuple(listing.files), listing.skipped))
        for parsed in results:
            dag_files.record_parse(tx, parsed)
        contested = {file.path for file in stored_files.every(tx, broken=True) if file.contested}
        for parsed in results:
            if parsed.path in contested:  # Its rival may have let go of the id since.
                dag_files.record_parse(tx, parsed)


def _parse(database: Database, paths: Collection[str]) -> list[Parsed]:
    results: dict[str, Parsed] = {}
    speak_at = time.monotonic() + _SLOW
    with selectors.DefaultSelector() as selector, _surveyor(database.settings, selector) as (process, line):
        while len(results) < len(paths):
            if process.poll() is not None:
                raise Unusable(f"The process that parses DAG files exited with {process.returncode}.")
            if time.monotonic() > speak_at:
                output.note(f"Still parsing {reasons.listed(set(paths) - results.keys())}...")
                speak_at += 10
            for key, ready in selector.select(0.5):
                key.data(ready)
            for report in line.receive():
                if isinstance(report, Hello):
                    line.send([Reparse(tuple(sorted(paths)))])
                elif isinstance(report.body, Parsed):
                    results[report.body.path] = report.body
                else:
                    line.send([_answer(database, report)])
    return [results[path] for path in sorted(results)]


@contextmanager
def _surveyor(
    settings: Settings, selector: selectors.BaseSelector
) -> Iterator[tuple[subprocess.Popen[bytes], LocalExecutor]]:
    """It has a socket of its own, so that it meets neither the home's worker nor another command's."""
    with tempfile.TemporaryDirectory(prefix="downwind-") as scratch:
        address = Path(scratch, "survey.sock")
        command = [sys.executable, "-P", "-m", "downwind.cli.surveyor", str(address)]
        with (
            closing(LocalExecutor(address, selector)) as line,
            subprocess.Popen(
                command, env=settings.worker_environment(), stdin=subprocess.PIPE, stdout=2, process_group=0
            ) as process,
        ):
            yield process, line


def _answer(database: Database, request: Request) -> Reply:
    """What a file asks for as it is executed, such as a Variable."""
    ask = request.body
    assert isinstance(ask, Ask)
    try:
        if isinstance(ask, answers.Write):
            with database.write() as tx:
                return Reply(request.id, wire.raw(answers.write(tx, ask, None, f"survey:{time.time_ns()}")))
        with database.read() as tx:
            return Reply(request.id, wire.raw(answers.read(tx, ask)))
    except Refused as refusal:
        return Reply.refusing(request.id, refusal)
