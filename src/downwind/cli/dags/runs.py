"""Starting a DAG's runs, and looking at them."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import TYPE_CHECKING

from downwind.actions import explaining, lookup, partitions, reruns
from downwind.actions import runs as actions
from downwind.cli import clearing, flags, home, naming, output, progress, survey
from downwind.core.errors import Invalid
from downwind.core.records import RunRecord
from downwind.core.states import RunState, RunType
from downwind.store import runs

if TYPE_CHECKING:
    from downwind.cli.main import Commands


def register(verbs: Commands) -> None:
    _register_trigger(verbs)
    parser = flags.command(verbs, "list-runs", list_runs, "list a DAG's runs, newest first", "dag_id?", formats=True)
    parser.add_argument("-d", "--dag-id", dest="flagged_dag_id", metavar="DAG_ID", help="Airflow 2's way to name it")
    parser.add_argument("--state", type=str.lower, choices=[state.value for state in RunState])
    flags.switch(parser, "--no-backfill", "leave out the runs of backfills")
    flags.add_date_range(parser)

    flags.one_folder(flags.command(verbs, "state", state, "print a run's state", "dag_id", "run"))

    parser = flags.command(verbs, "clear", clear, "run a run's tasks again", "dag_id")
    parser.add_argument("--run-id", help=flags.HELP["run"])
    clearing.add_options(parser)
    parser.add_argument("--partition-key", metavar="KEY", help="in place of --run-id, every run of this partition")
    for flag, end in (("--partition-date-start", "first"), ("--partition-date-end", "last")):
        parser.add_argument(flag, type=flags.as_written, metavar="DATE", help=f"or the {end} partition date")


def _register_trigger(verbs: Commands) -> None:
    parser = flags.command(verbs, "trigger", trigger, "start a run", "dag_id", formats=True)
    parser.add_argument("-r", "--run-id", help="(default: manual__ and the time)")
    parser.add_argument("-c", "--conf", type=flags.json_object, default={}, help="the run's conf, as JSON")
    parser.add_argument("-l", "--logical-date", "-e", "--exec-date", type=flags.moment, metavar="DATE")
    parser.add_argument("--partition-key", metavar="KEY", help="for a DAG with a partitioned timetable")
    flags.switch(parser, "--no-replace-microseconds", "keep the fraction of a second in the logical date")
    flags.switch(parser, "-w --wait", "show its progress until it ends, and exit with 1 if it fails")
    flags.one_folder(parser)


def trigger(arguments: Namespace) -> int:
    survey.refresh()
    date = arguments.logical_date
    if date and not arguments.no_replace_microseconds:
        date = date.replace(microsecond=0)
    wanted = actions.Trigger(
        dag_id=arguments.dag_id, triggered_by="cli", run_id=arguments.run_id, logical_date=date, conf=arguments.conf
    )
    wanted.partition_key = arguments.partition_key
    return start(wanted, arguments.output, wait=arguments.wait)


def start(wanted: actions.Trigger, form: str, *, wait: bool) -> int:
    wanted.user = home.user()
    with home.database().write() as tx:
        record = actions.trigger(tx, wanted)
        home.log_change(tx, "dag_trigger", dag_id=record.dag_id, run_id=record.run_id, conf=record.conf)
    if wait:
        output.note(f"Waiting for {record.run_id}. Ctrl-C stops the waiting, and not the run.")
        record = progress.follow(record)
    row = _triggered(record)
    brief = ("dag_id", "dag_run_id", "logical_date", "state")
    output.show([output.pick(row, brief) if form == "table" else row], form)
    if not wait:
        progress.mention_obstacles(record.dag_id)
    elif record.state is RunState.FAILED:
        with home.reading() as tx:
            output.note(explaining.of_run(tx, record))
        return 1
    return 0


def _triggered(record: RunRecord) -> dict[str, object]:
    return {
        "conf": record.conf,
        "dag_id": record.dag_id,
        "dag_run_id": record.run_id,
        "data_interval_start": record.data_interval_start,
        "data_interval_end": record.data_interval_end,
        "end_date": record.end_date,
        "last_scheduling_decision": None,
        "logical_date": record.logical_date,
        "run_type": record.run_type,
        "start_date": record.start_date,
        "state": record.state,
        "triggering_user_name": record.triggering_user,
    }


def list_runs(arguments: Namespace) -> None:
    flags.check_date_range(arguments)
    dag_id = arguments.dag_id or arguments.flagged_dag_id
    if dag_id is None:
        raise Invalid("Name the DAG: downwind dags list-runs DAG_ID.")
    with home.reading() as tx:
        found = runs.between(tx, lookup.dag(tx, dag_id).dag_id, arguments.start_date, arguments.end_date)
    rows = [
        {"dag_id": dag_id, "run_id": run.run_id, "state": run.state, "run_after": run.run_after}
        | {name: getattr(run, name) or "" for name in ("logical_date", "start_date", "end_date")}
        for run in reversed(found)
        if arguments.state in (None, run.state) and not (arguments.no_backfill and run.run_type is RunType.BACKFILL)
    ]
    output.show(rows, arguments.output)


def state(arguments: Namespace) -> None:
    """In Airflow's words, `None` for no such run included, as scripts poll this."""
    with home.reading() as tx:
        record = naming.find_run(tx, lookup.dag(tx, arguments.dag_id).dag_id, arguments.run_name)
    output.say(f"{record.state}, {json.dumps(record.conf)}" if record and record.conf else record and record.state)


def clear(arguments: Namespace) -> None:
    survey.refresh()
    dag_id, dates = arguments.dag_id, (arguments.partition_date_start, arguments.partition_date_end)
    choice = partitions.Choice(arguments.run_id, arguments.partition_key, *dates)
    choice.check()
    with home.reading() as tx:
        chosen = [naming.run(tx, dag_id, choice.run_id)] if choice.run_id else partitions.chosen(tx, dag_id, choice)
    clearing.clear([reruns.Selection(dag_id=dag_id, run_id=record.run_id) for record in chosen], arguments)
