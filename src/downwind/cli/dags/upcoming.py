"""`downwind dags next-execution`."""

from __future__ import annotations

from argparse import Namespace
from datetime import datetime
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.actions import lookup, outlook, questions
from downwind.cli import flags, home, output, survey
from downwind.core.errands import PlanRuns
from downwind.core.planning import planned_run
from downwind.core.records import RunRecord
from downwind.core.schedules import Custom, Plan
from downwind.core.states import RunType
from downwind.store import dags

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_FIELDS = ("logical_date", "data_interval.start", "data_interval.end", "run_after")
_OF_PARTITIONS = ("partition_key", "partition_date")


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "next-execution", run, "print the logical dates of the next runs", "dag_id")
    parser.add_argument("-n", "--num-executions", type=flags.whole(1, 100_000), default=1, metavar="N")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--field", choices=_FIELDS + _OF_PARTITIONS, default=_FIELDS[0], help="another date to print")
    choice.add_argument("--table", action="store_true", help="print all of each run's dates")
    flags.one_folder(parser)


def run(arguments: Namespace) -> None:
    survey.refresh()
    plans = _plans(arguments.dag_id, arguments.num_executions)
    with home.reading() as tx:
        spec = lookup.graph(tx, arguments.dag_id).spec
    rows = [_row(planned_run(spec, plan, RunType.SCHEDULED)) for plan in plans]
    is_short = len(plans) < arguments.num_executions
    if arguments.table:
        output.show(rows, "table")
    else:
        values = [row.get(arguments.field) for row in rows] + [None] * is_short
        output.say("\n".join(value.isoformat() if isinstance(value, datetime) else str(value) for value in values))
    if is_short:
        output.note("Its schedule has no more dates.")


def _row(run: RunRecord) -> dict[str, object]:
    if run.partition_key is not None:
        return {name: getattr(run, name) for name in (*_OF_PARTITIONS, "run_after")}
    dates = (run.logical_date, run.data_interval_start, run.data_interval_end, run.run_after)
    return dict(zip(_FIELDS, dates, strict=True))


def _plans(dag_id: str, count: int) -> list[Plan]:
    with home.reading() as tx:
        dag = lookup.runnable_dag(tx, dag_id)
        graph = dags.graph(tx, dag.version_id)
        plan = outlook.next_plan(tx, dag, graph)
    if dag.is_paused:
        output.note("The DAG is paused.")
    schedule, plans, bounds = graph.spec.schedule, list[Plan](), replace(graph.bounds, catchup=True)
    if isinstance(schedule, Custom):
        job = PlanRuns(dag.last_interval, graph.bounds, count, dag.last_partition)
        if plan:
            job = PlanRuns(plan.interval, bounds, count - 1, plan.partition)
        what = f"The timetable of the DAG {dag_id!r}"
        later = [] if plan and count == 1 else questions.ask(home.database(), job, list[Plan], what, dag)
        return [plan, *later] if plan else later
    while plan and len(plans) < count:
        plans.append(plan)
        plan = schedule.next(plan.interval, bounds, tx.now)
    return plans
