"""What DAGs there are, and what each is like."""

from __future__ import annotations

from argparse import Namespace
from datetime import timedelta
from typing import TYPE_CHECKING

from downwind.actions import lookup, warnings
from downwind.actions.dags import whereabouts
from downwind.cli import flags, home, output, survey
from downwind.core import planning
from downwind.core.addresses import Address
from downwind.core.spec import DagSpec
from downwind.settings import Settings
from downwind.store import dag_files, dags, labels, specs
from downwind.store.dags import DagRecord

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    listing = flags.command(verbs, "list", list_dags, "list the DAGs", formats=True)
    flags.add_columns(listing, "dag_id,fileloc,owners,is_paused,generation,hold")
    about = "show why files fail to load, and exit with 1 if any does"
    errors = flags.command(verbs, "list-import-errors", list_import_errors, about, formats=True)
    for parser in (listing, errors):
        flags.switch(parser, "-l --local", "parse every file again first")
        flags.one_folder(parser)
    flags.command(verbs, "details", details, "show a DAG's settings and its next run", "dag_id", formats=True)
    flags.one_folder(flags.command(verbs, "report", report, "show how long each file took to parse", formats=True))
    flags.one_folder(flags.command(verbs, "reserialize", reserialize, "parse every file again now"))


def list_dags(arguments: Namespace) -> None:
    survey.refresh(everything=arguments.local)
    with home.reading() as tx:
        every, latest = dags.every(tx), specs.latest(tx)
        broken = dag_files.every(tx, broken=True)
    place = tx.settings.dag_sources
    shown = [(dag, latest[dag.dag_id]) for dag in every if not dag.is_stale and _is_wanted(dag.path, arguments)]
    rows = [output.pick(_facts(tx.settings, dag, spec), arguments.columns) for dag, spec in shown]
    empty = f"There is no folder {place}." if tx.settings.lacks_dags_folder else f"There are no DAGs in {place}."
    output.show(rows, arguments.output, empty=empty)
    for dag, spec in shown:
        if reason := planning.hold(spec, dag.last_meaning):
            output.note(f"{dag.dag_id}: {reason}")
    if broken:
        output.note(f"{output.counted(len(broken), 'file')} failed to load. See `downwind dags list-import-errors`.")


def list_import_errors(arguments: Namespace) -> int:
    survey.refresh(retry_broken=True, everything=arguments.local)
    with home.reading() as tx:
        broken = [file for file in dag_files.every(tx, broken=True) if _is_wanted(file.path, arguments)]
    rows = [_naming(file.path, arguments) | {"error": file.error} for file in broken]
    output.show(rows, arguments.output, empty="Every file loads.")
    return 1 if broken else 0


def _is_wanted(file: str, arguments: Namespace) -> bool:
    return not arguments.bundle_name or Address.of(file).bundle in arguments.bundle_name


def _naming(file: str, arguments: Namespace) -> dict[str, str | None]:
    bundle, path, _ = Address.of(file)
    return {"filepath": file} if arguments.output == "table" else {"bundle_name": bundle, "filepath": path or file}


def details(arguments: Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        dag = lookup.dag(tx, arguments.dag_id)
        facts = _facts(tx.settings, dag, dags.graph(tx, dag.version_id).spec)
        facts["warnings"] = [warning.message for warning in warnings.find(tx, dag.dag_id)]
    output.show_one(facts, arguments.output)


def report(arguments: Namespace) -> None:
    survey.refresh()
    with home.reading() as tx:
        files, latest = dag_files.every(tx), specs.latest(tx)
        defined: dict[str, list[DagSpec]] = {file.path: [] for file in files}
        for dag in dags.every(tx):
            if not dag.is_stale:
                defined.setdefault(dag.path, []).append(latest[dag.dag_id])
    rows = [
        {
            "file": file.path,
            "duration": timedelta(seconds=file.seconds or 0),
            "dag_num": len(defined[file.path]),
            "task_num": sum(len(spec.tasks) for spec in defined[file.path]),
            "dags": [spec.dag_id for spec in defined[file.path]],
        }
        for file in sorted(files, key=lambda file: -(file.seconds or 0))
        if not file.skipped and _is_wanted(file.path, arguments)
    ]
    output.show(rows, arguments.output)


def reserialize(_: Namespace) -> None:
    survey.refresh(everything=True)
    with home.reading() as tx:
        count, broken = sum(not dag.is_stale for dag in dags.every(tx)), len(dag_files.every(tx, broken=True))
    output.say(f"Found {output.counted(count, 'DAG')}, and {output.counted(broken, 'file')} with an import error.")


def _facts(settings: Settings, dag: DagRecord, spec: DagSpec) -> dict[str, object]:
    hold = planning.hold(spec, dag.last_meaning)
    return {
        "dag_id": dag.dag_id,
        "dag_display_name": spec.display_name or dag.dag_id,
        "is_paused": dag.is_paused,
        "is_stale": dag.is_stale,
        "generation": spec.generation,
        "generation_reason": spec.generation_reason,
        "hold": hold and hold.title.lower(),
        "last_parsed_time": dag.parsed_at,
        **whereabouts(settings, dag),
        "description": spec.description,
        "timetable_summary": spec.schedule.summary() or ("Asset" if spec.asset_condition else None),
        "catchup": spec.catchup,
        "tags": spec.tags,
        "owners": labels.owners(spec),
        "max_active_tasks": spec.max_active_tasks,
        "max_active_runs": spec.max_active_runs,
        "max_consecutive_failed_dag_runs": spec.max_consecutive_failed_runs,
        "allowed_run_types": spec.allowed_run_types,
        "has_import_errors": dag.is_stale and dag.is_owned,
        "next_dagrun_logical_date": dag.next_start,
        "next_dagrun_data_interval_start": dag.next_start,
        "next_dagrun_data_interval_end": dag.next_end,
        "next_dagrun_run_after": dag.next_run_after,
    }
