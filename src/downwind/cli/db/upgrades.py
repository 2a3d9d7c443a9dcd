"""`downwind db check` and `db migrate`."""

from __future__ import annotations

import time
from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING

from downwind.cli import flags, home, output
from downwind.core.errors import Unusable
from downwind.settings import Settings
from downwind.store import schema
from downwind.store.database import Database

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "check", check, "exit with 0 if the database can be used")
    parser.add_argument("--retry", type=flags.whole(0), default=0, metavar="N", help="try so many more times")
    parser.add_argument("--retry-delay", type=flags.whole(0), default=1, metavar="SECONDS", help="(default: 1)")

    parser = flags.command(verbs, "check-migrations", check_migrations, "wait until the database is up to date")
    parser.add_argument("-t", "--migration-wait-timeout", type=flags.whole(0), default=60, metavar="SECONDS")

    older = "Airflow 2's name for migrate"
    for name, about in (
        ("migrate", "make or upgrade the tables, as starting does"),
        ("init", older),
        ("upgrade", older),
    ):
        parser = flags.command(verbs, name, migrate, about)
        partial = ("-r --to-revision", "-n --to-version", "--from-revision", "--from-version", "-s --show-sql-only")
        flags.refuse(parser, "The database is always brought all the way up to date.", *partial)
        flags.tolerate(parser, "-m --use-migration-files", "--no-reserialize-dags")
    flags.refuse_command(verbs, "To go back, restore the backup from before the upgrade.", "downgrade")


def check(arguments: Namespace) -> None:
    database = _patiently(home.database, arguments.retry, arguments.retry_delay)
    output.say(f"The database at {database.backend.name} can be used.")


def check_migrations(arguments: Namespace) -> None:
    _report(_patiently(home.database, arguments.migration_wait_timeout, 1))


def migrate(_: Namespace) -> None:
    _report(home.open_database(Settings(), migrate=True))


def _report(database: Database) -> None:
    output.say(f"The database at {database.backend.name} is up to date, at revision {schema.REVISION}.")


def _patiently(attempt: Callable[[], Database], retries: int, delay: int) -> Database:
    for left in range(retries, 0, -1):
        try:
            return attempt()
        except Unusable as error:
            output.note(f"{error}\nTrying {output.counted(left, 'more time')}.")
            time.sleep(delay)
    return attempt()
