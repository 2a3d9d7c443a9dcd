"""`downwind dags next-execution`."""

from __future__ import annotations

from argparse import Namespace
from typing import TYPE_CHECKING

from msgspec.structs import replace

from downwind.actions import lookup, outlook, questions
from downwind.cli import flags, home, output, survey
from downwind.core.errands import PlanRuns
from downwind.core.schedules import Custom, Plan
from downwind.store import dags

if TYPE_CHECKING:
    from downwind.cli.main import Commands

_FIELDS = ("logical_date", "data_interval.start", "data_interval.end", "run_after")


def register(verbs: Commands) -> None:
    parser = flags.command(verbs, "next-execution", run, "print the logical dates of the next runs", "dag_id")
    parser.add_argument("-n", "--num-executions", type=flags.whole(1, 100_000), default=1, metavar="N")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--field", choices=_FIELDS, default=_FIELDS[0], help="another date to print")
    choice.add_argument("--table", action="store_true", help="print all of each run's dates")
    flags.one_folder(parser)


def run(arguments: Namespace) -> None:
    survey.refresh()
    plans = _plans(arguments.dag_id, arguments.num_executions)
    dates = [(plan.interval.start, plan.interval.start, plan.interval.end, plan.run_after) for plan in plans]
    rows = [dict(zip(_FIELDS, each, strict=True)) for each in dates]
    is_short = len(plans) < arguments.num_executions
    if arguments.table:
        output.show(rows, "table")
    else:
        output.say("\n".join([row[arguments.field].isoformat() for row in rows] + ["None"] * is_short))
    if is_short:
        output.note("Its schedule has no more dates.")


def _plans(dag_id: str, count: int) -> list[Plan]:
    with home.reading() as tx:
        dag = lookup.runnable_dag(tx, dag_id)
        graph = dags.graph(tx, dag.version_id)
        plan = outlook.next_plan(tx, dag, graph)
    if dag.is_paused:
        output.note("The DAG is paused.")
    schedule, plans, bounds = graph.spec.schedule, list[Plan](), replace(graph.bounds, catchup=True)
    if isinstance(schedule, Custom):
        job = PlanRuns(plan.interval, bounds, count - 1) if plan else PlanRuns(dag.last_interval, graph.bounds, count)
        what = f"The timetable of the DAG {dag_id!r}"
        later = [] if plan and count == 1 else questions.ask(home.database(), job, list[Plan], what, dag)
        return [plan, *later] if plan else later
    while plan and len(plans) < count:
        plans.append(plan)
        plan = schedule.next(plan.interval, bounds, tx.now)
    return plans
