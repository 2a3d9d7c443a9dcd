import datetime as dt
from itertools import count

import pendulum
import pytest

from downwind import DAG, task
from downwind.operators.calendar import (
    BranchDateTimeOperator,
    BranchDayOfWeekOperator,
    DayOfWeekSensor,
    WeekDay,
)
from downwind.operators.clock import (
    DateTimeSensor,
    DateTimeSensorAsync,
    DateTimeTrigger,
    TimeDeltaSensor,
    TimeSensor,
    TimeSensorAsync,
    WaitSensor,
)
from downwind.operators.empty import EmptyOperator
from downwind.operators.files import FileSensor
from downwind.operators.python import PythonSensor
from downwind.sdk.exceptions import AirflowFailException
from downwind.sdk.sensor import BaseSensorOperator, PokeReturnValue, poke_mode_only

WAYS = {"poke": {}, "reschedule": {"mode": "reschedule"}, "deferred": {"deferrable": True}}
FRIDAY = dt.datetime(2024, 3, 15, 23, 30, tzinfo=dt.UTC)
HOUR = dt.timedelta(hours=1)


@pytest.fixture(params=WAYS)
def way(request):
    return WAYS[request.param]


@pytest.mark.parametrize("mode", ["poke", "reschedule"])
def test_a_sensor_pokes_until_done_within_one_try(run, mode):
    pokes = count(1)
    with DAG("d") as dag:

        @task.sensor(poke_interval=0.01, mode=mode)
        def third():
            number = next(pokes)
            return PokeReturnValue(number == 3, f"poke {number}")

        third()
    result = run(dag)
    assert result.values == {"third": "poke 3"}
    assert result.instances["third"].try_number == 1


@pytest.mark.parametrize(
    ("error", "options", "state", "tries"),
    [
        (None, {}, "failed", 1),
        (None, {"mode": "reschedule"}, "failed", 1),
        (None, {"soft_fail": True}, "skipped", 1),
        (OSError, {}, "failed", 2),
        (OSError, {"soft_fail": True}, "failed", 2),
        (OSError, {"never_fail": True}, "skipped", 1),
        (OSError, {"silent_fail": True, "soft_fail": True}, "skipped", 1),
        (AirflowFailException, {"silent_fail": True}, "failed", 1),
        (AirflowFailException, {"soft_fail": True}, "skipped", 1),
    ],
)
def test_ways_of_giving_up(run, error, options, state, tries):
    def poke():
        if error:
            raise error("no")

    with DAG("d", default_args={"retries": 1, "retry_delay": 0}) as dag:
        PythonSensor(task_id="s", python_callable=poke, poke_interval=0.01, timeout=0.05, **options)
    instance = run(dag).instances["s"]
    assert (instance.state, instance.try_number) == (state, tries)


def test_back_off_doubles_up_to_max_wait_and_the_timeout():
    def waits(numbers, elapsed=0, **options):
        sensor = BaseSensorOperator(task_id="s", poke_interval=8, exponential_backoff=True, timeout=1000, **options)
        return [sensor._get_next_poke_interval(FRIDAY, lambda: elapsed, number) for number in numbers]

    assert all(least <= wait < 2 * least for least, wait in zip([4, 8, 16, 32], waits([1, 2, 3, 4]), strict=True))
    assert waits([5, 5000], max_wait=dt.timedelta(minutes=1)) == [60, 60]
    assert waits([9], elapsed=990) == [10]


@pytest.mark.parametrize(
    "options",
    [{"mode": "async"}, {"poke_interval": -1}, {"timeout": "5"}, {"max_wait": -1}, {"soft_fail": 1, "never_fail": 1}],
)
def test_bad_arguments_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        BaseSensorOperator(task_id="s", **options)


def test_poke_mode_only():
    @poke_mode_only
    class Stateful(BaseSensorOperator):
        pass

    assert Stateful(task_id="s").mode == "poke"
    with pytest.raises(ValueError, match="only in mode 'poke'"):
        Stateful(task_id="s", mode="reschedule")


def test_file_sensor_pushes_the_path_that_arrives(run, tmp_path, way):
    class Announcing(FileSensor):
        def poke(self, context):
            found = super().poke(context)
            (tmp_path / "a b.csv").touch()
            return found

    with DAG("d") as dag:
        Announcing(task_id="s", filepath=f"{tmp_path}/*.csv", poke_interval=0.01, **way)
    assert run(dag).xcoms["s"] == {"path": str(tmp_path / "a b.csv")}


@pytest.mark.parametrize(("soft_fail", "states"), [(True, ["skipped"] * 2), (False, ["failed", "upstream_failed"])])
def test_file_sensor_times_out_alike_in_every_way(run, tmp_path, way, soft_fail, states):
    (tmp_path / "empty" / "too").mkdir(parents=True)
    with DAG("d") as dag:
        options = {"poke_interval": 0.01, "timeout": 0.1, "soft_fail": soft_fail, **way}
        FileSensor(task_id="s", filepath=str(tmp_path / "empty"), **options) >> EmptyOperator(task_id="t")
    assert run(dag).states == dict(zip("st", states, strict=True))


def test_file_sensor_looks_under_its_connection(run, tmp_path, connect):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    (tmp_path / "in" / "deep" / "x.txt").touch()
    connect("drop", conn_type="fs", extra={"path": str(tmp_path)})
    with DAG("d", default_args={"timeout": 0, "fs_conn_id": "drop"}) as dag:
        FileSensor(task_id="folder", filepath="in")
        FileSensor(task_id="recursive", filepath="**/*.txt", recursive=True)
        FileSensor(task_id="misspelt", filepath="in", fs_conn_id="dorp")
    result = run(dag)
    assert result.xcoms == {"folder": {"path": f"{tmp_path}/in"}, "recursive": {"path": f"{tmp_path}/in/deep/x.txt"}}
    assert "dorp" in result.errors["misspelt"]


def test_waits_on_the_clock_end_at_their_moment_and_not_at_the_next_poke(run, way):
    soon = dt.timedelta(seconds=0.3)
    with DAG("d", default_args={"poke_interval": 3600, **way}) as dag:
        moment = task(task_id="moment")(lambda: dt.datetime.now(dt.UTC) + soon)()
        DateTimeSensor(task_id="date", target_time=moment)
        TimeDeltaSensor(task_id="delta", delta=soon * 2)
        WaitSensor(task_id="wait", time_to_wait=soon / 3)
    begun = dt.datetime.now(dt.UTC)
    result = run(dag, logical_date=begun)
    assert set(result.states.values()) == {"success"}
    assert result.instances["date"].end_date >= result.values["moment"]
    assert result.instances["delta"].end_date >= begun + soon * 2


def test_moments_that_have_passed(run):
    with DAG("d") as dag:
        TimeSensor(task_id="time", target_time=dt.time())
        TimeSensorAsync(task_id="time_deferred", target_time=dt.time(), end_from_trigger=True)
        DateTimeSensorAsync(task_id="template", target_time="{{ logical_date }}", start_from_trigger=True)
        DateTimeSensor(task_id="nonsense", target_time="soon")
    result = run(dag, logical_date=FRIDAY)
    assert result.having("success") == {"time", "time_deferred", "template"}
    assert "'soon' is not a date and time" in result.errors["nonsense"]


def test_a_time_of_day_is_in_the_dags_zone():
    with DAG("d", start_date=pendulum.datetime(2024, 1, 1, tz="Asia/Kolkata")):
        assert TimeSensor(task_id="s", target_time=dt.time(12)).target_datetime.time() == dt.time(6, 30)


def test_a_trigger_refuses_a_moment_without_a_zone():
    with pytest.raises(ValueError, match="time zone"):
        DateTimeTrigger(dt.datetime(2024, 1, 1))


@pytest.mark.parametrize(
    ("operator", "options", "followed"),
    [
        (BranchDayOfWeekOperator, {"week_day": "friday"}, "yes"),
        (BranchDayOfWeekOperator, {"week_day": {WeekDay.SATURDAY, "Sunday"}}, "no"),
        (BranchDateTimeOperator, {"target_lower": FRIDAY, "target_upper": FRIDAY}, "yes"),
        (BranchDateTimeOperator, {"target_lower": None, "target_upper": FRIDAY - HOUR}, "no"),
        (BranchDateTimeOperator, {"target_lower": dt.time(23), "target_upper": dt.time(1)}, "yes"),
        (BranchDateTimeOperator, {"target_lower": dt.time(9), "target_upper": dt.time(17)}, "no"),
    ],
)
def test_calendar_branches(run, operator, options, followed):
    arms = {"follow_task_ids_if_true": "yes", "follow_task_ids_if_false": ["no"]}
    with DAG("d") as dag:
        branch = operator(task_id="b", use_task_logical_date=True, **arms, **options)
        branch >> [EmptyOperator(task_id="yes"), EmptyOperator(task_id="no")]
    assert run(dag, logical_date=FRIDAY).having("success") == {"b", followed}


def test_weekday_sensor(run):
    with DAG("d", default_args={"timeout": 0, "use_task_logical_date": True}) as dag:
        DayOfWeekSensor(task_id="friday", week_day=WeekDay.FRIDAY)
        DayOfWeekSensor(task_id="monday", week_day="Monday")
        DayOfWeekSensor(task_id="today", week_day=list(WeekDay), use_task_logical_date=False)
    assert run(dag, logical_date=FRIDAY).having("failed") == {"monday"}
    with pytest.raises(AttributeError, match="'Fri'"):
        DayOfWeekSensor(task_id="s", week_day="Fri")
