"""Generations, timetables and assets."""

from datetime import UTC, datetime, timedelta

import pendulum
import pytest
from dateutil.relativedelta import FR, relativedelta

from downwind import DAG, Asset, AssetAlias, Param
from downwind.core.assets import AliasSpec, AllOf, AnyOf, AssetRef, AssetSpec
from downwind.core.cron import Cron
from downwind.core.schedules import Bounds, Custom, Every, Intervals, Never, Ticks
from downwind.operators.empty import EmptyOperator
from downwind.sdk import config, timetables
from downwind.sdk.assets import Dataset
from downwind.sdk.describe import describe
from downwind.sdk.exceptions import AirflowTimetableInvalid
from downwind.sdk.timetables import CronDataIntervalTimetable, DagRunInfo, Timetable, plan_runs

START = datetime(2024, 1, 1, tzinfo=UTC)
DAILY = Cron("0 0 * * *")
DAY = Every(timedelta(days=1))


@pytest.fixture(autouse=True)
def configure(monkeypatch, tmp_path):
    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        config.reset()

    set_variables(DOWNWIND_HOME=str(tmp_path))
    yield set_variables
    monkeypatch.undo()
    config.reset()


class Weekdays(Timetable):
    def __init__(self, last_day=4):
        self.last_day = last_day

    def next_dagrun_info(self, *, last_automated_data_interval, restriction):
        start = last_automated_data_interval.end if last_automated_data_interval else restriction.earliest
        while start.weekday() > self.last_day:
            start = start.add(days=1)
        return DagRunInfo.interval(start, start.add(days=1))


def days(timetable, limit=7):
    return [plan.interval.start.day for plan in plan_runs(timetable, None, Bounds(START, None, True), limit)]


@pytest.mark.parametrize(
    ("default", "arguments", "generation", "schedule", "catchup"),
    [
        ("3", {"schedule": "@daily"}, 3, Ticks(DAILY), False),
        ("2", {"schedule": "@daily"}, 2, Intervals(DAILY), True),
        ("3", {"schedule_interval": "@daily"}, 2, Intervals(DAILY), True),
        ("3", {"schedule_interval": "@daily", "fail_fast": True}, 2, Intervals(DAILY), True),
        ("2", {"schedule": timedelta(days=1), "fail_fast": True}, 3, Ticks(DAY), False),
        ("3", {"concurrency": 2}, 2, Intervals(DAY), True),
        ("3", {}, 3, Never(), False),
        ("3", {"schedule_interval": None, "catchup": False}, 2, Never(), False),
        ("3", {"schedule": "@daily", "default_args": {"task_concurrency": 1}}, 3, Ticks(DAILY), False),
    ],
)
def test_a_dag_gets_the_meaning_of_its_generation(configure, default, arguments, generation, schedule, catchup):
    configure(DOWNWIND_AIRFLOW_GENERATION=default)
    with DAG("meaning", start_date=START, **arguments) as dag:
        EmptyOperator(task_id="a", depends_on_past=True)
    spec = describe(dag)
    assert (spec.generation, spec.schedule, spec.catchup) == (generation, schedule, catchup)
    assert spec.tasks[0].ignore_first_depends_on_past == (generation == 2)


def test_a_task_made_later_can_still_decide_the_generation():
    dag = DAG("late", schedule="@daily", start_date=START)
    assert dag.generation == 3
    EmptyOperator(task_id="a", trigger_rule="none_failed_or_skipped", dag=dag)
    assert describe(dag).schedule == Intervals(DAILY)
    assert "none_failed_or_skipped" in describe(dag).generation_reason


def test_the_setting_for_data_intervals_covers_timedeltas_too(configure):
    configure(AIRFLOW__SCHEDULER__CREATE_CRON_DATA_INTERVALS="True")
    assert describe(DAG("d", schedule=timedelta(days=1), start_date=START)).schedule == Intervals(DAY)


def test_dates_come_from_default_args_and_tasks():
    paris = pendulum.datetime(2024, 1, 5, tz="Europe/Paris")
    with DAG("dates", schedule="@daily", default_args={"start_date": paris, "end_date": "2024-02-01"}) as dag:
        EmptyOperator(task_id="a")
    spec = describe(dag)
    assert (spec.timezone, spec.schedule.rule.zone, spec.start_date) == ("Europe/Paris", "Europe/Paris", paris)
    assert spec.end_date == datetime(2024, 1, 31, 23, tzinfo=UTC)


@pytest.mark.parametrize(("spelling", "zone"), [("schedule", "UTC"), ("schedule_interval", "Asia/Tokyo")])
def test_only_airflow_2_looks_past_a_naive_start_date_for_a_zone(spelling, zone):
    zoned = {"start_date": pendulum.datetime(2024, 1, 1, tz="Asia/Tokyo")}
    assert (
        describe(DAG("d", start_date=datetime(2024, 1, 1), default_args=zoned, **{spelling: "@daily"})).timezone == zone
    )


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"schedule": "61 * * * *"}, AirflowTimetableInvalid, "61"),
        ({"schedule": timedelta()}, AirflowTimetableInvalid, "forward"),
        ({"schedule": 5}, ValueError, "not a valid schedule"),
        ({"schedule": ["s3://a"]}, ValueError, "only assets"),
        ({"schedule": "@daily", "schedule_interval": "@hourly"}, ValueError, "both schedule and schedule_interval"),
        ({"schedule": "@continuous"}, ValueError, "max_active_runs=1"),
        ({"schedule": "@daily", "catchup": True}, ValueError, "start_date is required"),
        ({"schedule": "@daily", "params": {"p": Param(type="string")}}, ValueError, "param p"),
        ({"schedule": "@daily", "allowed_run_types": ["manual"]}, ValueError, "SCHEDULED"),
        ({"deadline": object()}, ValueError, "must be a DeadlineAlert"),
    ],
)
def test_bad_schedules_are_refused(arguments, error, words):
    with pytest.raises(error, match=words):
        DAG("bad", **arguments).validate()


@pytest.mark.parametrize(
    ("timetable", "expected"),
    [
        (timetables.OnceTimetable(), [1]),
        (timetables.DeltaDataIntervalTimetable(relativedelta(days=1, weekday=FR(1))), [1, 5, 12]),
        (timetables.DeltaTriggerTimetable(pendulum.duration(days=2)), [1, 3, 5]),
        (timetables.CronTriggerTimetable("0 0 */10 * *", timezone="UTC", interval=timedelta(days=1)), [31, 10, 20]),
        (timetables.MultipleCronTriggerTimetable("0 0 3 * *", "0 0 2,9 * *", timezone="UTC"), [2, 3, 9]),
        (timetables.EventsTimetable([START + timedelta(days) for days in (8, 3)]), [4, 9]),
    ],
)
def test_built_in_timetables_need_no_worker(timetable, expected):
    assert days(timetable, limit=3) == expected
    assert not isinstance(describe(DAG("d", schedule=timetable)).schedule, Custom)


def test_a_users_timetable_is_asked_for_plans():
    assert days(Weekdays()) == [1, 2, 3, 4, 5, 8, 9]
    first, same, other = (describe(DAG("d", schedule=Weekdays(day))).schedule for day in (4, 4, 5))
    assert isinstance(first, Custom)
    assert first == same != other


def test_a_subclass_is_custom_only_if_it_changes_behaviour():
    class Preset(CronDataIntervalTimetable):
        def __init__(self):
            super().__init__("@daily", "UTC")

    class OddDays(Preset):
        def _get_next(self, current):
            tick = super()._get_next(current)
            return tick if tick.day % 2 else self._get_next(tick)

        def _get_prev(self, current):
            tick = super()._get_prev(current)
            return tick if tick.day % 2 else self._get_prev(tick)

        def generate_run_id(self, *, run_type, data_interval, **extra):
            return f"{run_type}-{data_interval.start.day}"

    assert timetables.schedule_of(Preset()) == Intervals(DAILY)
    assert isinstance(timetables.schedule_of(OddDays()), Custom)
    plans = plan_runs(OddDays(), None, Bounds(START, None, True), 3)
    assert [plan.run_id for plan in plans] == ["scheduled-1", "scheduled-3", "scheduled-5"]


def test_a_timetable_that_stands_still_is_refused():
    class Stuck(Timetable):
        def next_dagrun_info(self, *, last_automated_data_interval, restriction):
            return DagRunInfo.exact(restriction.earliest)

    with pytest.raises(AirflowTimetableInvalid, match="Stuck"):
        days(Stuck())


def test_asset_conditions_combine_with_time():
    condition = (Asset("a") & Asset.ref(name="b")) | AssetAlias("c")
    both = timetables.AssetOrTimeSchedule(timetable=CronDataIntervalTimetable("@daily", "UTC"), assets=condition)
    spec = describe(DAG("d", schedule=both, start_date=START))
    assert spec.schedule == Intervals(DAILY)
    assert spec.asset_condition == AnyOf((AllOf((AssetSpec("a", "a"), AssetRef(name="b"))), AliasSpec("c")))


def test_uris_have_one_spelling_and_no_password():
    assert Asset(uri="DB://me:secret@host/table/?b=2&a=1#top").uri == "db://host/table?a=1&b=2"
    assert "secret" not in repr(Asset("db://me:secret@host/table"))
    assert Dataset("db://host/table/", {"k": 1}) == Dataset(uri="db://host/table", extra={"k": 1})
    with pytest.raises(ValueError, match="reserved"):
        Asset("airflow://x")
