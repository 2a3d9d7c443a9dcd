"""Backups. One is a zip file that holds the rows as a SQLite database, and the files of spilled XComs."""

from __future__ import annotations

import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import msgspec
from sqlalchemy.exc import DBAPIError

from downwind import __version__
from downwind.core.errors import Invalid
from downwind.settings import Settings
from downwind.store import instances, leases, schema, transfer, xcoms
from downwind.store.backends import Sqlite, StoreError
from downwind.store.database import Database, Transaction
from downwind.store.files import drafting

_MANIFEST, _ROWS, _SPILLED = "manifest.json", "downwind.db", "xcom/"
# What `zipfile` raises depends on which bytes were hit.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError, msgspec.DecodeError)


class Manifest(msgspec.Struct):
    revision: str
    version: str
    taken_at: datetime
    spilled: list[str]
    lost: list[str]
    """The files of XComs that were missing when it was taken."""


def write(database: Database, path: Path) -> Manifest:
    """Back up one moment of a database that may be in use. No writer waits for this."""
    with (
        drafting(path) as draft,
        ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        _scratch() as rows,
    ):
        with _snapshot_with_files(database, archive) as (source, manifest):
            _save_rows(source, rows)
        archive.write(rows, _ROWS)
        archive.writestr(_MANIFEST, msgspec.json.encode(manifest))
    return manifest


def _save_rows(source: Transaction, path: Path) -> None:
    backend = Sqlite(path)
    try:
        with closing(Database(source.settings, backend)) as copy:
            backend.set_up_journal("DELETE")  # So that the one file holds all, once a commit has succeeded.
            with copy.write() as target:
                transfer.replace(target, source)
    except DBAPIError as error:
        raise StoreError(
            f"No backup was made, as the database could not be copied to {path.parents[1]}: {error.orig}. "
            "If that folder is full, set TMPDIR to another."
        ) from None


@contextmanager
def _snapshot_with_files(database: Database, archive: ZipFile) -> Iterator[tuple[Transaction, Manifest]]:
    """A file goes after its row. So a missing one calls for a later snapshot, and is lost only if that names it too."""
    packed: set[str] = set()
    missed: set[str] = set()
    while True:
        with database.read() as tx:
            named = transfer.spilled(tx)
            packed |= {name for name in named - packed if _pack(archive, tx.settings, name)}
            if (lost := named - packed) <= missed:
                yield tx, Manifest(schema.REVISION, __version__, tx.now, sorted(named - lost), sorted(lost))
                return
            missed |= lost


def _pack(archive: ZipFile, settings: Settings, name: str) -> bool:
    with suppress(FileNotFoundError):
        if xcoms.is_at_hand(settings, name):
            archive.write(settings.xcom_folder / name, _SPILLED + name)
            return True
    return False


class Backup(NamedTuple):
    manifest: Manifest
    database: Database
    """Its rows, upgraded to today's format."""
    archive: ZipFile

    def restore(self, target: Transaction) -> list[str]:
        """Give a home another past. Returns the XCom files that neither has."""
        with self.database.read() as source:
            missing = transfer.replace_with_files(target, source, zipfile.Path(self.archive, _SPILLED))
        instances.forget_workers(target)
        leases.withdraw_offers(target)
        target.settings.worker_ledger.unlink(missing_ok=True)  # Its results are of the past that was replaced.
        return missing


@contextmanager
def opened(path: Path, settings: Settings) -> Iterator[Backup]:
    """Every byte of it has been checked by the time that this yields."""
    with path.open("rb") as file, _scratch() as rows:
        try:
            archive = ZipFile(file)
            manifest = _checked(archive)
        except _DAMAGE as error:
            raise Invalid(f"{path} is damaged, or is no backup of Downwind's ({error}). Nothing was changed.") from None
        if manifest.revision > schema.REVISION:
            raise Invalid(f"{path} was made by a newer Downwind, {manifest.version}. Upgrade Downwind to restore it.")
        archive.extract(_ROWS, rows.parent)
        backend = Sqlite(rows)
        if not _is_of_revision(backend, manifest.revision):
            raise Invalid(f"{path} does not hold the database that its manifest tells of. Nothing was changed.")
        if manifest.revision != schema.REVISION:
            with backend.altering() as connection:
                schema.upgrade(connection)
        with closing(Database(settings, backend)) as database:
            yield Backup(manifest, database, archive)


def _checked(archive: ZipFile) -> Manifest:
    for member in archive.infolist():  # `testzip` reads in larger pieces, and so passes some that cannot be extracted.
        with archive.open(member) as packed, open(os.devnull, "wb") as nowhere:
            shutil.copyfileobj(packed, nowhere)
    manifest = msgspec.json.decode(archive.read(_MANIFEST), type=Manifest)
    if absent := {_ROWS, *(_SPILLED + name for name in manifest.spilled)} - set(archive.namelist()):
        raise BadZipFile(f"it lacks {min(absent)}")
    return manifest


def _is_of_revision(backend: Sqlite, revision: str) -> bool:
    try:
        return schema.revision_of(backend) == revision
    except DBAPIError:
        return False


@contextmanager
def _scratch() -> Iterator[Path]:
    """Not in the home, which with PostgreSQL may be on a network file system."""
    with tempfile.TemporaryDirectory(prefix="downwind-") as folder:
        yield Path(folder, _ROWS)
