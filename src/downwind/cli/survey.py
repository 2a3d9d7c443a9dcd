"""Bringing the database up to date with the DAGs folder, when nothing that is running does."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from downwind.actions import answers, dag_files, why
from downwind.cli import home, output
from downwind.core import reasons
from downwind.core.addresses import Address
from downwind.core.asks import Ask
from downwind.core.messages import Listed, Parsed
from downwind.sdk.discovery import Listing, Scanner, ignore_syntax, source_of
from downwind.settings import Settings
from downwind.store import dag_files as stored_files
from downwind.store import dags
from downwind.store.dag_files import FileRecord
from downwind.store.database import Database, Transaction

_SLOW = 3
"""Seconds after which we say what takes so long. A broken file that took longer is not tried on the off chance."""


def refresh(
    *, retry_broken: bool = False, everything: bool = False, also: Collection[str] = (), tries: int = 3
) -> None:
    """Parse what has changed. A broken file may have been mended from outside, as by installing a package."""
    database = home.database()
    settings = database.settings
    with database.read() as tx:
        # Without the folder this is another machine or the wrong home, and no sign that the DAGs are gone.
        if not (everything or why.outage(tx)) or not _folders(settings):
            return
        unlisted = tuple(settings.dag_bundles.keys() - _folders(settings).keys())
        known = _stored(tx, unlisted)
        with_dags = {dag.path for dag in dags.every(tx) if dag.is_owned}
    listing = _settled_listing(settings)
    due = set(listing.files) if everything else _outdated(settings, listing, known, with_dags)
    has_moved = {path: file.skipped for path, file in known.items()} != dict.fromkeys(listing.files) | listing.skipped
    if due or has_moved or retry_broken:
        due |= {path for path, file in known.items() if file.error and (file.seconds or 0) < _SLOW}
    due = {*due, *also} & listing.files.keys()
    if due or has_moved:
        results = _parse(database, due) if due else []
        listed = Listed(tuple(listing.files), listing.skipped, unlisted)
        if not _record(database, known, listed, results) and tries > 1:  # Commands may keep overtaking each other.
            refresh(also=due, tries=tries - 1)


def scan(settings: Settings, folder: Path | None = None) -> Listing:
    return Scanner(folder or settings.dags_folder, settings.safe_mode).scan(ignore_syntax(settings))


def _folders(settings: Settings) -> dict[str, Path]:
    """Git bundles are left to the worker."""
    return {name: folder for name, folder in settings.local_bundles.items() if folder.is_dir()}


def _stored(tx: Transaction, unlisted: Collection[str]) -> dict[str, FileRecord]:
    return {one.path: one for one in stored_files.every(tx) if Address.of(one.path).bundle not in unlisted}


def _settled_listing(settings: Settings) -> Listing:
    listing = Listing.of_bundles({name: scan(settings, folder) for name, folder in _folders(settings).items()})
    if not listing.files or settings.airflow_generation:
        return listing
    from downwind.worker.first_start import settle_generation

    with redirect_stdout(sys.stderr):
        settle_generation(settings, Listing({str(settings.dag_file(path)): () for path in listing.files}))
    return _settled_listing(settings)


def _outdated(settings: Settings, listing: Listing, known: dict[str, FileRecord], with_dags: set[str]) -> set[str]:
    """A Python file without DAGs is there to be imported, by any of the others."""
    edited = {
        path
        for path in listing.files
        if path not in known or known[path].source_hash != dags.digest(source_of(settings.dag_file(path)))
    }
    gone = {path for path, file in known.items() if file.skipped != "ignored"} - {*listing.files, *listing.others}
    if ((edited & known.keys()) | gone) - with_dags - {path for path in known if known[path].error}:
        return set(listing.files)
    changed_at = max((stamp[-1] / 1e9 for stamp in listing.others.values() if stamp), default=0)
    parsed_at = {path: file.parsed_at.timestamp() for path, file in known.items() if file.parsed_at}
    return edited | {path for path in listing.files if parsed_at.get(path, 0) < changed_at}


def _record(database: Database, known: dict[str, FileRecord], listed: Listed, results: list[Parsed]) -> bool:
    """False if a worker or a command has recorded anything since `known` was read. That may be newer, and stands."""
    with database.write() as tx:
        stored = _stored(tx, listed.unlisted)
        results = [parsed for parsed in results if stored.get(parsed.path) == known.get(parsed.path)]
        if stored == known:
            dag_files.record_listing(tx, listed)
        for parsed in results:
            dag_files.record_parse(tx, parsed)
        contested = {file.path for file in stored_files.every(tx, broken=True) if file.contested}
        for parsed in results:
            if parsed.path in contested:  # Its rival may have let go of the id since.
                dag_files.record_parse(tx, parsed)
    return stored == known


def _parse(database: Database, paths: Collection[str]) -> list[Parsed]:
    from downwind.cli.workbench import parse_all, workbench

    results: dict[str, Parsed] = {}

    def explain_delay() -> None:
        output.note(f"Still parsing {reasons.listed(set(paths) - results.keys())}...")
        site.loop.timer(explain_delay).start(4 * _SLOW)

    with workbench(Settings(dict(os.environ)), partial(_answer, database)) as site:
        parse_all(site, paths, lambda parse, parsed: results.update({parse.key: parsed}), site.trees.in_place)
        site.loop.timer(explain_delay).start(_SLOW)
        site.loop.run()
    return [results[path] for path in sorted(results)]


def _answer(database: Database, ask: Ask[Any]) -> object:
    """What a file asks for as it is executed, such as a Variable."""
    if isinstance(ask, answers.Write):
        with database.write() as tx:
            return answers.write(tx, ask, None, receipt=os.urandom(8).hex())
    with database.read() as tx:
        return answers.read(tx, ask)
