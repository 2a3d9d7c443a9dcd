"""What the user code of a history does: the asks that tasks make, and how tasks, triggers and errands end."""

from datetime import timedelta

from msgspec.structs import replace

from downwind.core.asks import AwaitNews, GetVariable, PushXCom, SetVariable, TriggerRun
from downwind.core.assets import AssetUpdate, TriggerSpec
from downwind.core.errands import InferInterval, PlaceDeadline, PlanRuns
from downwind.core.graph import Graph
from downwind.core.outcomes import Deferred, Failed, Fired, NotBegun, Rescheduled, Skipped, Succeeded
from downwind.core.records import Deferral, Error, Stored, Watch
from tests.simulation.folder import EVERY_MINUTE
from tests.support.table import BOOM

VARIABLE = "shared"
BY = "by"
"""The key of the XCom, and of an asset event's extra, that names the launch which made it."""

_DEFERRAL = Deferral(TriggerSpec("some.Trigger", "{}"), "resume")


def random_ask(world, launch):
    """Each value that is written is new, so that one which is written twice shows."""
    draw, run, instance, value = world.draw, launch.run, launch.instance, str(world.serial())
    dag_ids = list(world.folder.specs)
    asks = [
        GetVariable(VARIABLE),
        *[SetVariable(VARIABLE, value)] * 3,
        PushXCom(run.dag_id, run.run_id, instance.task_id, instance.map_index, BY, Stored(launch.id)),
        AwaitNews(Watch(draw.choice(dag_ids), world.now), 5),
    ]
    later = dag_ids[dag_ids.index(run.dag_id) + 1 :]
    return draw.choice([*asks, *(TriggerRun(dag_id, conf={"ask": value}) for dag_id in later)])


def random_outcome(world, launch):
    draw, graph, task_id = world.draw, Graph(world.folder.specs[launch.run.dag_id]), launch.instance.task_id
    if task_id not in graph.tasks or not world.folder.loads(launch.run.dag_id):
        return Failed(Error("ImportError", "The task is not to be found."))
    updates = tuple(AssetUpdate(outlet, {BY: launch.id}) for outlet in graph.tasks[task_id].outlets)
    success = Succeeded({BY: Stored(launch.id)}, draw.randrange(3), asset_updates=updates)
    if world.is_calm or draw.random() < 0.5:
        return success
    soon = world.now + timedelta(seconds=draw.choice([0, 1, 30]))
    return draw.choice(
        [
            replace(success, skips=tuple(graph.downstream[task_id][:1])),
            BOOM,
            BOOM,
            replace(BOOM, retryable=False),
            Skipped(),
            NotBegun(),
            Rescheduled(soon, draw.choice([None, Watch(draw.choice(list(world.folder.specs)), world.now)])),
            Deferred(_DEFERRAL, draw.choice([None, soon])),
            Deferred(replace(_DEFERRAL, awaits_input=True), soon),
        ]
    )


def random_trigger_outcome(draw):
    return draw.choice([Fired("1"), Fired("1"), BOOM, replace(BOOM, retryable=False), Skipped()])


def perform(job, now):
    match job:
        case PlanRuns():
            return [plan for plan in [EVERY_MINUTE.next(job.last, job.bounds, now)] if plan]
        case InferInterval():
            return EVERY_MINUTE.manual_interval(job.moment)
        case PlaceDeadline():
            return job.base + timedelta(seconds=5)
    return None
