from tests.support.dags import HEAD, noted
from tests.support.waiting import until
from tests.ui.site import Session

IMPORTS = (
    HEAD
    + """
from airflow.sdk import (
    CronPartitionTimetable, FanOutMapper, FixedKeyMapper, MinimumCount, PartitionedAssetTimetable, PartitionedAtRuntime,
    PartitionMapper, RollupMapper, SegmentWindow, StartOfDayMapper, StartOfQuarterMapper, StartOfWeekMapper,
    QuarterWindow, WeekWindow,
)

def consumer(dag_id, assets, **mappers):
    with DAG(dag_id, schedule=PartitionedAssetTimetable(assets=assets, **mappers), max_active_runs=2):
        EmptyOperator(task_id="t")
"""
)


def post(engine, asset, key):
    (found,) = [one for one in engine.get("/assets", name_pattern=asset)["assets"] if one["name"] == asset]
    return engine.api("POST", "/assets/events", {"asset_id": found["id"], "partition_key": key})


def partitions(runs):
    return sorted((run.record["partition_key"], run.record["partition_date"]) for run in runs)


def consumed(run):
    return [event["partition_key"] for event in run.engine.get(f"{run.path}/upstreamAssetEvents")["asset_events"]]


def why(engine, dag_id):
    return engine.request("GET", f"/dags/{dag_id}/why").text


def test_a_partition_goes_from_the_clock_to_its_consumers_and_can_be_backfilled_and_cleared(engine):
    source = """
DAILY = Asset("daily")
timetable = CronPartitionTimetable("0 0 * * *", timezone="Asia/Taipei", run_offset=-1, key_format="%Y-%m-%d")
with DAG("clock", schedule=timetable, start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 2), catchup=True):
    @task(outlets=[DAILY])
    def make(partition_key, partition_date, dag_run):
        return [partition_key, partition_date.isoformat(), dag_run.logical_date]
    make()
with DAG("unpartitioned", schedule=[DAILY]):
    EmptyOperator(task_id="t")
consumer("same_key", DAILY)
"""
    engine.add("clock", IMPORTS + source)
    (run,) = engine.wait_for_runs("clock", 1)
    assert run.xcom("make") == ["2024-01-01", "2023-12-31T16:00:00+00:00", None]
    assert partitions(engine.wait_for_runs("same_key", 1)) == [("2024-01-01", "2023-12-31T16:00:00Z")]
    assert engine.get("/dags/clock")["timetable_partitioned"]
    browser = Session(engine.url)
    assert "Partition date" in browser.get(run.path.replace("dagRuns", "runs")).text
    assert "2024-01-01 ·" in browser.get("/dags/same_key/runs").text
    assert "Partition key" in browser.get("/ui/forms/trigger/clock").text

    body = {"dag_id": "clock", "from_date": "2023-12-31T00:00:00+08:00", "to_date": "2024-01-02T00:00:00Z"}
    planned = engine.api("POST", "/backfills/dry_run", body)["backfills"]
    assert [(one["partition_key"], one["logical_date"]) for one in planned] == [
        ("2023-12-31", None),
        ("2024-01-02", None),
    ]
    engine.api("POST", "/backfills", body | {"reprocess_behavior": "completed"})
    days = ["2023-12-31", "2024-01-01", "2024-01-01", "2024-01-02"]
    assert [key for key, _ in partitions(engine.wait_for_runs("same_key", 4))] == days
    assert engine.runs("unpartitioned") == []

    assert engine.trigger("clock", partition_key="2020-05-05").record["partition_date"] == "2020-05-04T16:00:00Z"
    for dag_id in ("clock", "unpartitioned"):
        assert engine.request("POST", f"/dags/{dag_id}/dagRuns", {"partition_key": "May"}).status_code == 400
    first = {"partition_date_gte": "2024-01-01", "partition_date_lte": "2024-01-01"}
    assert engine.get("/dags/clock/dagRuns", **first)["total_entries"] == 2
    assert engine.api("POST", "/dags/clock/clearDagRuns", {"partition_key": "2024-01-01"})["total_entries"] == 2
    assert engine.request("POST", "/dags/clock/clearPartitions", {}).status_code == 422
    body = {"partition_date_start": "2024-01-02T00:00:00Z", "clear_task_instances": True}
    counts = {"dag_runs_cleared": 1, "task_instances_cleared": 1, "dry_run": True}
    assert engine.api("POST", "/dags/clock/clearPartitions", body) == counts
    done = engine.cli("partitions", "clear", "-d", "clock", "--date", "2024-01-01~2024-01-02")
    assert done.stdout == "Cleared the partition of 3 runs.\n", done.stderr
    assert engine.get("/dags/clock/dagRuns", partition_key_pattern="2024")["total_entries"] == 0


def test_a_users_own_timetable_names_partitions_and_is_told_the_last(engine):
    source = """
from airflow.timetables.base import DagRunInfo, Timetable

class Editions(Timetable):
    partitioned = True
    def next_dagrun_info_v2(self, *, last_dagrun_info, restriction):
        number = int(last_dagrun_info.partition_key) + 1 if last_dagrun_info else 1
        date = restriction.earliest.add(days=number)
        return DagRunInfo(date, None, date, str(number)) if number <= 2 else None

class Prefixed(CronPartitionTimetable):
    def _format_key(self, partition_date):
        return f"day-{partition_date.day}"

for dag_id, timetable in {"editions": Editions(), "prefixed": Prefixed("@daily", timezone="UTC")}.items():
    with DAG(dag_id, schedule=timetable, start_date=datetime(2024, 1, 1), end_date=datetime(2024, 1, 1), catchup=True):
        EmptyOperator(task_id="t")
"""
    engine.add("prefixed", IMPORTS + source)
    editions = [("1", "2024-01-02T00:00:00Z"), ("2", "2024-01-03T00:00:00Z")]
    assert partitions(engine.wait_for_runs("editions", 2)) == editions
    engine.wait_for_runs("prefixed", 1)
    engine.api("POST", "/backfills", {"dag_id": "prefixed", "from_date": "2023-12-31", "to_date": "2024-01-02"})
    assert [key for key, _ in partitions(engine.wait_for_runs("prefixed", 3))] == ["day-1", "day-2", "day-31"]


def test_teams_are_refused_as_out_of_scope(engine):
    engine.write("teams.py", HEAD + "from airflow.sdk import AssetAccessControl\nAssetAccessControl(producer_teams=[])")
    until(lambda: "out of scope" in str(engine.get("/importErrors")), "the refusal")
    assert "out of scope" in engine.request("POST", "/pools", {"name": "p", "slots": 1, "team_name": "t"}).text


def test_roll_ups_wait_for_their_windows_and_say_for_what(engine):
    source = """
MONTHS, RATES, REGIONS, WEEKS = map(Asset, ["months", "rates", "regions", "weeks"])
quarter = RollupMapper(upstream_mapper=StartOfQuarterMapper(input_format="%Y-%m"), window=QuarterWindow())
consumer("quarterly", MONTHS & RATES, partition_mapper_config={Asset.ref(name="months"): quarter})
two = RollupMapper(upstream_mapper=FixedKeyMapper("all"), window=SegmentWindow("abc"), wait_policy=MinimumCount(-1))
consumer("early", REGIONS, default_partition_mapper=two)
week = dict(upstream_mapper=StartOfWeekMapper(), window=WeekWindow())
consumer("spread", WEEKS, default_partition_mapper=FanOutMapper(**week))
consumer("capped", WEEKS, default_partition_mapper=FanOutMapper(**week, max_downstream_keys=6))
with DAG("named", schedule=PartitionedAtRuntime()):
    @task(outlets=[REGIONS])
    def make(outlet_events):
        outlet_events[REGIONS].add_partitions(["a", "c"])
    make()
"""
    assert engine.play("named", IMPORTS + source).state == "success"
    assert consumed(engine.wait_for_runs("early", 1)[0]) == ["a", "c"]

    for key in ("2024-01", "2024-01", "2024-03", "spring"):
        post(engine, "months", key)
    until(lambda: "'spring'" in (text := why(engine, "quarterly")) and "cannot be mapped" in text, "the bad key")
    assert "1 more of the 3 keys of 'months' (missing: '2024-02') and the asset 'rates'" in why(engine, "quarterly")
    post(engine, "months", "2024-02")
    post(engine, "rates", "2024-Q1")
    (run,) = engine.wait_for_runs("quarterly", 1)
    assert partitions([run]) == [("2024-Q1", "2024-01-01T00:00:00Z")]
    assert consumed(run) == ["2024-01", "2024-01", "2024-03", "2024-02", "2024-Q1"]

    post(engine, "weeks", None)
    post(engine, "weeks", "2024-01-03T09:00:00")
    days = [(f"2024-01-0{day}", f"2024-01-0{day}T00:00:00Z") for day in range(1, 8)]
    assert partitions(engine.wait_for_runs("spread", 7)) == days
    assert engine.runs("capped") == []
    assert "maps to 7 keys, and the limit is 6" in why(engine, "capped")


def test_a_worker_runs_a_users_mapper_and_a_crash_neither_loses_nor_repeats_an_event(new_engine, database_url):
    source = """
class Twice(PartitionMapper):
    def to_downstream(self, key):
        note("mapped", os.getpid())
        wait_for("go")
        return [f"{key}1", f"{key}2"]

consumer("own", Asset("raw"), default_partition_mapper=Twice())
consumer("pair", Asset("raw"), default_partition_mapper=RollupMapper(
    upstream_mapper=FixedKeyMapper("both"), window=SegmentWindow("ab")))
"""
    engine = new_engine(database_url)
    engine.write("own.py", IMPORTS + source)
    engine.start().wait_for_dag("own")
    post(engine, "raw", "a")
    until(lambda: noted(engine, "mapped"), "the mapper")
    assert noted(engine, "mapped") != [str(engine.component("scheduler").pid)]
    assert "has yet to be mapped" in why(engine, "own")
    engine.kill()
    (engine.scratch / "go").touch()
    post(engine.start(), "raw", "b")

    runs = engine.wait_for_runs("own", 4)
    assert sorted((run.record["partition_key"], *consumed(run)) for run in runs) == [
        (f"{key}{n}", key) for key in "ab" for n in (1, 2)
    ]
    assert consumed(engine.wait_for_runs("pair", 1)[0]) == ["a", "b"]
    assert (len(engine.runs("own")), len(engine.runs("pair"))) == (4, 1)
    assert engine.get("/dags/own/assets/queuedEvents")["total_entries"] == 0
