"""The commands that take or replace a whole database: `db backup`, `restore`, `copy` and `reset`."""

from __future__ import annotations

import errno
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from downwind.cli import flags, home, output
from downwind.core.errors import Conflict, Invalid, Unusable
from downwind.settings import Settings
from downwind.settings.locks import is_locked
from downwind.store import backends, dags, leadership, tables, transfer
from downwind.store.database import Database, Transaction
from downwind.store.keys import fernet_file

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "backup", backup, "save the database and large XComs to one file, while running")
    about = "a new file, or a folder that exists (default: .downwind/backups/)"
    parser.add_argument("path", nargs="?", type=Path, metavar="PATH", help=about)

    parser = flags.command(verbs, "restore", restore, "replace the database with a backup")
    parser.add_argument("path", type=Path, metavar="FILE", help="what `db backup` made, on either kind of database")
    flags.switch(parser, "-n --dry-run", "check the backup and the key, and change nothing")
    flags.switch(parser, "--paused", "pause every DAG, so that nothing runs until you say so")
    flags.switch(parser, "--without-key", "go ahead though no key here opens its Variables and Connections")
    flags.add_yes(parser)

    parser = flags.command(verbs, "copy", copy, "copy the database to another, as from SQLite to PostgreSQL")
    parser.add_argument("url", metavar="URL", help="postgresql://USER@HOST/DATABASE, with the password in PGPASSWORD")
    flags.add_yes(parser)

    parser = flags.command(verbs, "reset", reset, "delete all that the database holds")
    flags.add_yes(parser)
    flags.refuse(parser, "Any command would make the tables again.", "-s --skip-init")
    flags.tolerate(parser, "-m --use-migration-files")


def backup(arguments: Namespace) -> int:
    from downwind.store import archives

    home.check_has_database()
    database = home.database()
    settings = database.settings
    path = arguments.path or settings.state_folder / "backups"
    with _explaining(f"No backup was made in {path}"):
        if not arguments.path or path.is_dir():
            path /= f"downwind-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.zip"
        elif not path.parent.is_dir():  # It may be a disk that is not mounted.
            raise Invalid(f"There is no folder {path.parent}.")
        if path.exists():
            raise Conflict(f"{path} exists. Give another name, or a folder.")
        manifest = archives.write(database, path)
    output.say(path)
    spilled = output.counted(len(manifest.spilled), "XCom file")
    output.note(f"Backed up {database.backend.name} and {spilled}. Logs, DAG files and settings are not in it.")
    output.note(f"Nor is the key to its Variables and Connections, so keep that too: {_key_place(settings)}.")
    _note_missing(manifest.lost, settings)
    return bool(manifest.lost)


def restore(arguments: Namespace) -> None:
    from downwind.store import archives

    settings = Settings()
    with _explaining("Nothing was restored"), archives.opened(arguments.path, settings) as found:
        taken = f"{found.manifest.taken_at:%Y-%m-%d %H:%M:%S} UTC"
        with found.database.write() as tx:
            if not arguments.without_key:
                _check_key(tx)
            for dag in dags.every(tx) if arguments.paused else ():
                dags.change(tx, dag, is_paused=True)
            contents = _contents(tx)
        if arguments.dry_run:
            output.say(f"{arguments.path} is whole. It holds {contents}, as of {taken}.")
            return
        with _replacing(home.database(), f"the backup of {taken}", arguments.yes) as tx:
            missing = found.restore(tx)
            home.log_change(tx, "db_restore", taken_at=taken)
    output.say(
        f"Restored {contents} to {tx.database.backend.name}, as of {taken}. Work done since then will run again."
    )
    _note_missing(missing, settings)


def copy(arguments: Namespace) -> None:
    home.check_has_database()
    source = home.database()
    backend = backends.for_url(arguments.url, Path.cwd(), "The address")
    if backend.name == source.backend.name:
        raise Invalid(
            f"{backend.name} is the database in use. Leave DOWNWIND_DATABASE_URL as it was until it is copied."
        )
    _check_stopped(source)
    with (
        _explaining("Nothing was copied"),
        closing(Database(source.settings, backend, migrate=False)) as target,
        _replacing(target, f"a copy of {source.backend.name}", arguments.yes) as tx,
        source.read() as snapshot,
    ):
        missing = transfer.replace_with_files(tx, snapshot)
        _check_stopped(source)  # What a scheduler that started meanwhile has done would be missing.
        contents = _contents(tx)
        home.log_change(tx, "db_copy", source=source.backend.name)
    output.say(
        f"Copied {contents} to {backend.name}. Set DOWNWIND_DATABASE_URL to that, and start Downwind in this home.\n"
        f"Another home would also need {source.settings.xcom_folder} and {_key_place(source.settings)}."
    )
    _note_missing(missing, source.settings)


def reset(arguments: Namespace) -> None:
    """The worker's ledger stays: it may hold results for the database that this one was copied to."""
    database = home.database()
    with (
        closing(Database(database.settings, backends.Sqlite(None))) as empty,
        _replacing(database, "an empty one", arguments.yes) as tx,
        empty.read() as nothing,
    ):
        transfer.replace_with_files(tx, nothing)
    output.say(f"The database at {database.backend.name} is empty. Logs and keys were left as they are.")


@contextmanager
def _replacing(database: Database, replacement: str, is_confirmed: bool) -> Iterator[Transaction]:
    _check_stopped(database)
    with database.read() as tx:
        contents = _contents(tx) if transfer.holds_data(tx) else None
    if contents and not is_confirmed:
        output.confirm(f"{database.backend.name} holds {contents}. Replace all that is in it with {replacement}?")
    with database.write() as tx:
        _check_lease(tx)  # Again, as the answer may have taken long.
        yield tx


def _check_stopped(database: Database) -> None:
    settings = database.settings
    if any(map(is_locked, (settings.standalone_lock, settings.scheduler_lock, settings.worker_lock))):
        raise Conflict(f"Downwind is running in {settings.home}. Stop it first.")
    with database.read() as tx:
        _check_lease(tx)


def _check_lease(tx: Transaction) -> None:
    lease, own = leadership.get(tx), tx.settings.scheduler_lock
    is_dead = own.exists() and own.read_text().strip() == lease.holder and not is_locked(own)
    if lease.is_held(tx.now) and not is_dead:
        raise Conflict(
            f"A scheduler is running on {tx.database.backend.name}, or did so in the last "
            f"{leadership.TERM.seconds} seconds. Stop every scheduler, worker and API server first."
        )


def _check_key(tx: Transaction) -> None:
    from downwind.store import rotation

    if not rotation.can_read_all(tx):
        raise Invalid(
            f"The backup's Variables and Connections cannot be read with {_key_place(tx.settings)}. Nothing was "
            "changed. Put the key that they were encrypted with there, or add --without-key and set them again."
        )


def _note_missing(names: list[str], settings: Settings) -> None:
    if names:
        output.note(
            f"It lacks {output.counted(len(names), 'XCom file')}, such as {names[0]}, that {settings.xcom_folder} "
            "does not have. Put any that you still have there, or clear the tasks that pushed them."
        )


def _key_place(settings: Settings) -> str:
    setting, file = "the setting [core] fernet_key", fernet_file(settings)
    return setting if settings.fernet_key else str(file) if file.exists() else f"{setting} or the file {file}"


def _contents(tx: Transaction) -> str:
    nouns = {"DAG": tables.dags, "run": tables.runs, "Variable": tables.variables, "Connection": tables.connections}
    *most, last = (output.counted(transfer.count(tx, table), noun) for noun, table in nouns.items())
    return f"{', '.join(most)} and {last}"


@contextmanager
def _explaining(failure: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        advice = " It needs room in TMPDIR as well as at its destination." if error.errno == errno.ENOSPC else ""
        raise Unusable(f"{failure}. {error.strerror or error}{place}.{advice}") from None
