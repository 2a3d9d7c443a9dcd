"""The DAGs folder of a history: a few small DAGs, which feed each other's assets, and may be edited or broken."""

from datetime import timedelta

from msgspec.structs import replace

from downwind.core import wire
from downwind.core.assets import AllOf, AnyOf, AssetSpec, TriggerSpec
from downwind.core.cron import Cron
from downwind.core.deadlines import QUEUED_AT, DeadlineSpec
from downwind.core.executors import LOCAL
from downwind.core.messages import Listed, Parsed
from downwind.core.schedules import Custom, Every, Intervals, Never, Ticks
from tests.support.random_dags import random_dag
from tests.support.table import START

MINUTE = timedelta(minutes=1)
EVERY_MINUTE = Ticks(Every(MINUTE))
"""What a user's own timetable answers, too."""
WATCHED = AssetSpec("watched", "watched", watchers=(TriggerSpec("some.Watcher", "{}"),))

_SCHEDULES = (Never(), Never(), EVERY_MINUTE, Intervals(Every(MINUTE)), Ticks(Cron("* * * * *")), Custom("own"))


def asset_of(dag_id):
    return AssetSpec(dag_id, dag_id)


def ticks(spec):
    """The logical dates that its schedule calls for, worked out without the schedule."""
    count = 0 if isinstance(spec.schedule, Never) else (spec.end_date - spec.start_date) // MINUTE + 1
    return [spec.start_date + number * MINUTE for number in range(count)]


class Folder:
    """Each DAG has a file of its own name. An edit changes all but when it runs."""

    def __init__(self, draw, tell):
        self._draw = draw
        self._tell = tell
        self._timing = {}
        self.specs = {}
        self.broken = set()
        self.removed = set()
        for dag_id in "abc"[: draw.randint(1, 3)]:
            self._timing[dag_id] = self._random_timing()
            self.edit(dag_id)

    def loads(self, dag_id):
        return dag_id not in self.broken | self.removed

    def listing(self):
        return Listed(tuple(dag_id for dag_id in self.specs if dag_id not in self.removed))

    def parse(self, dag_id):
        if dag_id in self.broken:
            return Parsed(dag_id, "(", error="SyntaxError")
        return Parsed(dag_id, "source", (self.specs[dag_id],))

    def edit(self, dag_id):
        draw = self._draw
        spec = random_dag(
            draw,
            dag_id,
            most_tasks=4,
            max_active_runs=draw.randint(1, 3),
            fail_fast=draw.random() < 0.1,
            run_timeout=draw.choice([None, None, None, timedelta(seconds=20)]),
            events=draw.choice([(), ("success", "failure")]),
            deadlines=draw.choice([(), (), (self._random_deadline(),)]),
            max_consecutive_failed_runs=draw.choice([0] * 9 + [2]),
            paused_at_creation=False,
            **self._timing[dag_id],
        )
        self.specs[dag_id] = replace(spec, tasks=tuple(self._embellish(dag_id, task) for task in spec.tasks))
        self._tell(f"saved: {wire.encode(self.specs[dag_id]).decode()}")

    def _random_timing(self):
        draw, start = self._draw, START - self._draw.randrange(3) * MINUTE
        timing = {"generation": draw.choice([2, 3]), "schedule": draw.choice(_SCHEDULES), "start_date": start}
        if not isinstance(timing["schedule"], Never):
            timing |= {"end_date": start + draw.randrange(3) * MINUTE, "catchup": draw.random() < 0.8}
        if draw.random() < 0.5:
            parts = tuple(draw.choices([WATCHED, *map(asset_of, self.specs)], k=2))
            timing["asset_condition"] = draw.choice([parts[0], AllOf(parts), AnyOf(parts)])
        return timing

    def _random_deadline(self):
        interval = self._draw.choice([None, timedelta(seconds=2), MINUTE])
        return DeadlineSpec(reference=QUEUED_AT, interval=interval, callback="page")

    def _embellish(self, dag_id, task):
        draw = self._draw
        task = replace(
            task,
            depends_on_past=draw.random() < 0.08,
            executor=draw.choice([None, None, LOCAL]),
            wait_for_downstream=draw.random() < 0.3,
            max_active_tis_per_dagrun=draw.choice([None, None, None, 1]),
        )
        if task.is_noop:
            return task
        events = draw.choice([(), (), ("success", "failure", "retry", "skipped")])
        return replace(task, events=events, outlets=draw.choice([(), (), (asset_of(dag_id),)]))
