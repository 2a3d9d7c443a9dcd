from datetime import timedelta

from downwind.core.assets import AssetSpec
from downwind.core.cron import Cron
from downwind.core.schedules import Ticks
from downwind.core.spec import DagSpec, ParamSpec, TaskSpec
from tests.api.served import chain, stamp


def test_filters_and_orders(api):
    api.dag("Alpha", tags=("x", "y"), display_name="Zed", schedule=Ticks(Cron("@daily", "UTC")))
    api.dag("be_ta", tags=("x",), tasks=(TaskSpec(task_id="a", owner="ann, bob"),), paused_at_creation=True)
    api.dag("gamma", asset_condition=AssetSpec("orders", "s3://orders"))
    api.dag("stale")
    api.parse("stale.py", error="Boom")
    api.ok("PATCH", api.trigger("gamma", "old", run_after=stamp(1)), {"state": "failed"})
    api.trigger("gamma", "new", run_after=stamp(2))
    api.ok("POST", "/dags/be_ta/favorite")
    for query, expected in [
        ({}, "Alpha be_ta gamma"),
        ({"exclude_stale": False, "offset": 2}, "gamma stale"),
        ({"has_import_errors": True}, "stale"),
        ({"tags": ["x", "y"]}, "Alpha be_ta"),
        ({"tags": ["x", "y"], "tags_match_mode": "all"}, "Alpha"),
        ({"owners": "bob"}, "be_ta"),
        ({"paused": False}, "Alpha gamma"),
        ({"dag_id_pattern": "ALP | mm"}, "Alpha gamma"),
        ({"dag_id_pattern": "a%a"}, "Alpha gamma"),
        ({"dag_id_prefix_pattern": "be_"}, "be_ta"),
        ({"dag_id_prefix_pattern": "alpha"}, ""),
        ({"dag_display_name_pattern": "zed"}, "Alpha"),
        ({"timetable_type": "CronTriggerTimetable"}, "Alpha"),
        ({"has_asset_schedule": True}, "gamma"),
        ({"asset_dependency": "s3://ord"}, "gamma"),
        ({"dag_run_state": "failed"}, "gamma"),
        ({"last_dag_run_state": "failed"}, ""),
        ({"last_dag_run_state": "queued"}, "gamma"),
        ({"is_favorite": True}, "be_ta"),
        ({"is_favorite": False}, "Alpha gamma"),
        ({"bundle_name": "another"}, ""),
        ({"order_by": "-dag_id", "limit": 2}, "gamma be_ta"),
        ({"order_by": "last_run_state"}, "gamma Alpha be_ta"),
    ]:
        assert api.column("/dags", "dag_id", **query) == expected.split(), query
    assert [api.get("/dags", limit=2, offset=offset)["total_entries"] for offset in (0, 2, 9)] == [3, 3, 3]
    assert api.get("/dagTags", order_by="-name")["tags"] == ["y", "x"]
    assert {one["state"]: one["count"] for one in api.get("/dagStats")["dags"][0]["stats"]} == {
        "queued": 1,
        "running": 0,
        "success": 0,
        "failed": 1,
    }


def test_a_page_is_never_larger_than_the_setting(new_api):
    api = new_api(AIRFLOW__API__MAXIMUM_PAGE_LIMIT="2")
    api.parse("all.py", *(DagSpec(dag_id=name) for name in "abc"))
    assert api.column("/dags", "dag_id", limit=1000) == ["a", "b"]


def test_details_and_tasks(lite):
    tasks = (TaskSpec(task_id="a", retries=2, execution_timeout=timedelta(days=1, seconds=5)), *chain("a", "b")[1:])
    lite.dag("d", tasks, params={"n": ParamSpec(3, "How many", {"type": "integer"})}, default_args={"password": "hush"})
    lite.dag("e", run_timeout=timedelta(days=2, minutes=70, seconds=0.5))
    assert lite.get("/dags/e/details")["dag_run_timeout"] == "P2DT1H10M0.5S"
    details = lite.get("/dags/d/details")
    assert (
        details["params"]["n"].items() >= {"value": 3, "description": "How many", "schema": {"type": "integer"}}.items()
    )
    assert details["default_args"] == {"password": "***"}
    assert details["fileloc"] == str(lite.settings.dags_folder / "d.py")
    task = lite.get("/dags/d/tasks/a")
    assert task["downstream_task_ids"] == ["b"]
    assert task["execution_timeout"] == {"__type": "TimeDelta", "days": 1, "seconds": 5, "microseconds": 0}
    assert lite.column("/dags/d/tasks", "task_id", order_by="retries") == ["b", "a"]
    assert lite.column("/dags/d/tasks", "task_id", order_by="-execution_timeout") == ["b", "a"]


def test_pausing_many_needs_a_pattern(lite):
    lite.dag("a")
    lite.dag("b")
    assert lite.ok("PATCH", "/dags", {"is_paused": True})["total_entries"] == 0
    assert [dag["is_paused"] for dag in lite.ok("PATCH", "/dags", {"is_paused": True}, dag_id_pattern="b")["dags"]] == [
        True
    ]
    assert lite.column("/dags", "is_paused") == [False, True]
    assert "update_mask" in lite.refused(400, "PATCH", "/dags/a", {"is_paused": True}, update_mask="tags")


def test_versions_keep_their_sources_and_runs_list_those_they_used(api):
    api.dag("d", chain("a"), source="one")
    run = api.trigger("d")
    api.mark(run, a="success")
    api.dag("d", chain("a", "b"), source="two")
    assert api.column("/dags/d/dagVersions", "version_number", order_by="-version_number") == [2, 1]
    assert api.get("/dagSources/d", version_number=1)["content"] == "one"
    assert api.send("GET", "/dagSources/d", headers={"Accept": "text/plain"}).text == "two"
    assert [one["task_id"] for one in api.ok("POST", f"{run}/clear", {"only_new": True})["task_instances"]] == ["b"]
    cleared = api.ok("POST", f"{run}/clear", {"only_new": True, "dry_run": False})
    assert [one["version_number"] for one in cleared["dag_versions"]] == [1, 2]
    assert api.states(run) == {"a": "success", "b": None}


def test_import_errors_and_warnings_go_with_their_causes(api):
    api.parse("bad.py", error="Boom")
    api.dag("d", (TaskSpec(task_id="a", pool="rare"),))
    [error] = api.get("/importErrors", filename_pattern="BAD")["import_errors"]
    assert api.get(f"/importErrors/{error['import_error_id']}")["stack_trace"] == "Boom"
    assert api.column("/dagWarnings", "warning_type") == ["non-existent pool"]
    api.parse("bad.py")
    api.ok("POST", "/pools", {"name": "rare", "slots": 1})
    assert api.get("/importErrors")["total_entries"] == api.get("/dagWarnings")["total_entries"] == 0


def test_deleting_a_dag_takes_its_history_and_has_its_file_parsed_again(api):
    api.dag("d", tags=("t",))
    run = api.trigger("d")
    token = api.get("/dags/d")["file_token"]
    assert (api.status("PUT", f"/parseDagFile/{token}"), api.status("PUT", "/parseDagFile/x")) == (201, 404)
    with api.database.write() as tx:
        tx.take_changes()
    api.ok("DELETE", "/dags/d")
    with api.database.write() as tx:
        assert ("file", "d.py") in tx.take_changes()
    assert api.get("/dagTags")["tags"] == []
    api.dag("d", chain("z"))
    assert api.status("GET", run) == 404
    assert api.column("/dags/d/tasks", "task_id") == ["z"]
