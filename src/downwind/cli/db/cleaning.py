"""`downwind db clean`."""

from __future__ import annotations

import time
from argparse import Namespace
from functools import partial
from typing import TYPE_CHECKING

from downwind.cli import flags, home, output
from downwind.core.errors import Invalid

if TYPE_CHECKING:
    from downwind.actions.cleaning import Cleaning, Kind
    from downwind.cli.main import Commands

# The tables that Airflow 2 and 3 clean, by what becomes of each here.
_KINDS: dict[str, Kind] = {
    "dag_run": "run",
    "xcom": "run's XComs",
    "asset_event": "asset event",
    "dataset_event": "asset event",
    "backfill": "backfill",
    "dag_version": "DAG version",
    "log": "audit event",
}
_PARTS_OF_A_RUN = {
    *("task_instance", "task_instance_history", "task_reschedule", "task_fail", "task_state_store", "sla_miss"),
    "deadline",
}
_NEVER_PILE_UP = {
    *("job", "session", "import_error", "trigger", "callback", "callback_request", "celery_taskmeta"),
    *("celery_tasksetmeta", "revoked_token", "connection_test_request", "partitioned_asset_key_log", "_xcom_archive"),
}
_NO_ARCHIVES = "Downwind has no archive tables. `downwind db backup` keeps a copy of everything."


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "clean", clean, "delete old history that nothing needs any more")
    about = "delete what ended before this"
    parser.add_argument("--clean-before-timestamp", type=flags.moment, required=True, metavar="DATE", help=about)
    flags.switch(parser, "--dry-run", "say what would be deleted, and change nothing")
    add_list = partial(parser.add_argument, type=flags.names, default=[])
    add_list("-t", "--tables", help=f"some of {', '.join(_KINDS)} (default: all)")
    add_list("--dag-ids", metavar="IDS", help="only these DAGs, between commas")
    add_list("--exclude-dag-ids", metavar="IDS", help="all DAGs but these")
    parser.add_argument("--batch-size", type=flags.whole(1), metavar="N", help="the most runs or rows in a transaction")
    flags.switch(parser, "--keep-logs", "leave the logs of the runs that are deleted")
    flags.switch(parser, "--skip-archive", "needed with --yes, as no copy is kept of what is deleted")
    flags.add_yes(parser)
    flags.tolerate(parser, "--error-on-cleanup-failure")
    flags.refuse_command(verbs, _NO_ARCHIVES, "export-archived", "drop-archived")


def clean(arguments: Namespace) -> None:
    from downwind.actions import lookup
    from downwind.actions.cleaning import BATCH_SIZE, EVERYTHING, Cleaning
    from downwind.store.cleaning import Scope

    kinds = _kinds(set(arguments.tables)) if arguments.tables else set(EVERYTHING)
    scope = Scope(arguments.clean_before_timestamp, arguments.dag_ids, arguments.exclude_dag_ids)
    if arguments.yes and not (arguments.skip_archive or arguments.dry_run):
        raise Invalid(f"Airflow would archive what it deletes. {_NO_ARCHIVES} Add --skip-archive to go ahead.")
    home.check_has_database()
    with home.reading() as tx:
        for dag_id in scope.except_dag_ids:  # A slip here would delete what it was meant to save.
            lookup.dag(tx, dag_id)

    def go_through(*, is_dry: bool) -> None:
        cleaning = Cleaning(home.database(), scope, is_dry=is_dry, keeps_logs=arguments.keep_logs)
        for seconds in cleaning.batches(kinds, arguments.batch_size or BATCH_SIZE):
            time.sleep(0 if is_dry else seconds / 4)  # For a scheduler that waits to write.
        _tell(cleaning, "Would delete" if is_dry else "Deleted", keeps_logs=arguments.keep_logs)

    if arguments.dry_run or not arguments.yes:
        go_through(is_dry=True)
    if not arguments.dry_run:
        if not arguments.yes:
            output.confirm("Delete that for good? No copy is kept.")
        go_through(is_dry=False)
        home.log_done("db_clean", before=scope.before.isoformat(), kinds=sorted(kinds), dag_ids=scope.dag_ids)


def _kinds(tables: set[str]) -> set[Kind]:
    if "dag" in tables:
        raise Invalid(
            "The table dag is not cleaned, as a DAG knows how far it has caught up. Use `downwind dags delete`."
        )
    if unknown := tables - _KINDS.keys() - _PARTS_OF_A_RUN - _NEVER_PILE_UP:
        raise Invalid(f"There is no table {min(unknown)!r} to clean. Choose from {', '.join(_KINDS)}.")
    if (parts := tables & _PARTS_OF_A_RUN) and "dag_run" not in tables:
        raise Invalid(f"The rows of {min(parts)} are deleted only with their run. Add dag_run to --tables.")
    if idle := tables & _NEVER_PILE_UP:
        output.note(f"Downwind keeps no old rows for {', '.join(sorted(idle))}.")
    return {_KINDS[name] for name in tables & _KINDS.keys() if name != "xcom" or "dag_run" not in tables}


def _tell(cleaning: Cleaning, verb: str, *, keeps_logs: bool) -> None:
    for kind, count in cleaning.deleted.items():
        parts = "tasks and XComs" if keeps_logs else "tasks, XComs and logs"
        output.say(f"{verb} {_counted(count, kind)}{f', with all {parts}' if kind == 'run' else ''}.")
    if not cleaning.deleted:
        output.say(f"{verb} nothing.")
    for (kind, reason), count in cleaning.kept.items():
        output.say(f"Keeping {_counted(count, kind)}: {reason}.")


def _counted(count: int, kind: Kind) -> str:
    if kind == "run's XComs":
        return f"the XComs of {output.counted(count, 'run')}"
    return output.counted(count, kind)
