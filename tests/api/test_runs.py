import json
from datetime import timedelta

import pytest

from downwind.core.schedules import Every, Ticks
from downwind.core.spec import ParamSpec
from tests.api.served import PASSWORD, Client, chain, day, stamp


def test_triggering(api):
    api.dag("d", params={"n": ParamSpec(1, schema={"type": "integer"})})
    interval = {"data_interval_start": stamp(1), "data_interval_end": stamp(3)}
    run = api.get(api.trigger("d", logical_date=stamp(2), conf={"n": 2}, note="why", **interval))
    assert run.items() >= (interval | {"conf": {"n": 2}, "note": "why", "triggering_user_name": "admin"}).items()
    assert "this id" in api.refused(409, "POST", "/dags/d/dagRuns", {"dag_run_id": "r"})
    assert "logical date" in api.refused(409, "POST", "/dags/d/dagRuns", {"logical_date": stamp(2)})
    assert "param n" in api.refused(400, "POST", "/dags/d/dagRuns", {"conf": {"n": "x"}})
    assert api.status("POST", "/dags/d/dagRuns", {"data_interval_start": stamp(1)}) == 422
    generated = api.ok("POST", "/dags/d/dagRuns", {"logical_date": None})["dag_run_id"]
    assert api.get(f"/dags/d/dagRuns/{generated}")["logical_date"] is None


def test_filters(api):
    api.dag("d")
    api.dag("e")
    for number in (1, 2, 3):
        api.trigger("d", f"r{number}", logical_date=stamp(number), conf={"n": number, "m": "%"})
    api.trigger("e", "other")
    api.ok("PATCH", "/dags/d/dagRuns/r2", {"state": "success"})
    for query, expected in [
        ({"state": "success"}, "r2"),
        ({"logical_date_gt": stamp(1), "logical_date_lte": stamp(3)}, "r2 r3"),
        ({"conf_contains": '"n": 3, "m"'}, "r3"),
        ({"conf_contains": "_"}, ""),
        ({"run_id_prefix_pattern": "o|r1"}, "r1 other"),
        ({"dag_version": 2}, ""),
        ({"run_type": "manual", "order_by": "-logical_date"}, "other r3 r2 r1"),
        ({"order_by": ["-state", "run_id"]}, "r2 other r1 r3"),
    ]:
        assert api.column("/dags/~/dagRuns", "dag_run_id", **query) == expected.split(), query
    batch = api.ok(
        "POST", "/dags/~/dagRuns/list", {"dag_ids": ["d"], "states": ["queued"], "order_by": "-id", "page_limit": 1}
    )
    assert ([run["dag_run_id"] for run in batch["dag_runs"]], batch["total_entries"]) == (["r3"], 2)


@pytest.mark.parametrize("path", ["/dags/d/dagRuns", "/dags/d/dagRuns/~/taskInstances"])
def test_offsets_and_cursors_give_each_row_once_both_ways_despite_ties_and_nulls(api, path):
    api.dag("d", chain("a"))
    for number in range(1, 8):
        run = api.trigger("d", f"r{number}", logical_date=stamp(9 - number) if number % 2 else None)
        if number % 3:
            api.mark(run, a="success")
    key = "dag_runs" if path.endswith("Runs") else "task_instances"
    for order in (["id"], ["logical_date"], ["-logical_date"], ["-state", "logical_date"], ["duration"]):
        whole = api.column(path, "dag_run_id", order_by=order)
        assert len(set(whole)) == 7
        assert [
            name for n in (0, 3, 6) for name in api.column(path, "dag_run_id", order_by=order, limit=3, offset=n)
        ] == whole
        pages = [api.get(path, order_by=order, limit=3, cursor="")]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(api.get(path, order_by=order, limit=3, cursor=cursor))
        assert [row["dag_run_id"] for page in pages for row in page[key]] == whole
        back = [pages[-1]]
        while cursor := back[0]["previous_cursor"]:
            back.insert(0, api.get(path, order_by=order, limit=3, cursor=cursor))
        assert [page[key] for page in back] == [page[key] for page in pages]
    assert "cursor" in api.refused(400, "GET", path, cursor="W3RydWVd")


def test_update_masks_and_bulk_changes(api):
    api.dag("d")
    first, second = api.trigger("d", "one"), api.trigger("d", "two")
    changed = api.ok("PATCH", first, {"state": "failed", "note": "n"}, update_mask="note")
    assert (changed["state"], changed["note"]) == ("queued", "n")
    assert api.ok("PATCH", first, {"state": "failed"})["note"] == "n"
    assert api.ok("PATCH", first, {"note": None})["note"] is None
    actions = [
        {"action": "update", "entities": [{"dag_id": "d", "dag_run_id": "two", "state": "success"}]},
        {"action": "delete", "entities": [{"dag_id": "d", "dag_run_id": name} for name in ("one", "none")]},
    ]
    done = api.ok("PATCH", "/dags/~/dagRuns", {"actions": actions})
    assert done["update"] == {"success": ["d.two"], "errors": []}
    assert (done["delete"]["success"], done["delete"]["errors"][0]["status_code"]) == ([], 404)
    assert (api.get(first)["state"], api.get(second)["state"]) == ("failed", "success")
    api.ok("DELETE", first)
    assert api.status("GET", first) == 404


def test_waiting_streams_states_and_then_results(lite):
    lite.dag("d")
    run = lite.trigger("d")
    lite.ok("POST", f"{run}/taskInstances/a/xcomEntries", {"key": "return_value", "value": [1]})
    lines = lite.http.get(f"{lite.url}/api/v2{run}/wait?interval=0.01&result=a", stream=True).iter_lines(None)
    assert json.loads(next(lines)) == {"state": "queued"}
    lite.ok("PATCH", run, {"state": "success"})
    assert json.loads([*lines][-1]) == {"state": "success", "results": {"a": [1]}}


def test_backfills(api):
    api.dag("d", schedule=Ticks(Every(timedelta(days=1))), start_date=day(1))
    api.trigger("d", logical_date=stamp(2))
    wanted = {"dag_id": "d", "from_date": stamp(1), "to_date": stamp(3), "run_backwards": True}
    assert [one["logical_date"] for one in api.ok("POST", "/backfills/dry_run", wanted)["backfills"]] == [
        stamp(3),
        stamp(1),
    ]
    assert "no task 'z'" in api.refused(422, "POST", "/backfills", wanted | {"task_ids": ["z"]})
    assert api.get("/backfills", dag_id="d")["total_entries"] == 0
    path = f"/backfills/{api.ok('POST', '/backfills', wanted | {'task_ids': ['b']})['id']}"
    assert api.get(path)["task_ids"] == ["b"]
    assert api.status("POST", "/backfills", wanted) == 409
    assert [api.ok("PUT", f"{path}/{verb}")["is_paused"] for verb in ("pause", "unpause")] == [True, False]
    assert api.ok("PUT", f"{path}/cancel")["completed_at"]
    assert api.column("/dags/d/dagRuns", "state", run_type="backfill") == ["failed", "failed"]
    assert api.status("PUT", f"{path}/pause") == 409
    assert api.column("/eventLogs", "dag_id", event_pattern="backfill") == ["d"] * 4


def test_an_airflow_2_script_can_trigger_watch_and_pause(api):
    api.dag("d")
    script = Client(api.url)
    assert script.send("GET", "/api/v1/dags").headers["WWW-Authenticate"].startswith("Basic")
    assert (
        script.get("/api/v1/health")["metadatabase"] == script.get("/health")["metadatabase"] == {"status": "healthy"}
    )
    script.http.auth = ("admin", PASSWORD)
    assert script.status("GET", "/dags") == 401
    made = script.ok("POST", "/api/v1/dags/d/dagRuns", {"execution_date": stamp(2), "conf": {"a": 1}})
    date = "2024-01-02T00:00:00+00:00"
    assert made.items() >= {"dag_run_id": f"manual__{date}", "execution_date": date, "external_trigger": True}.items()
    assert script.ok("POST", "/api/v1/dags/d/dagRuns", {})["data_interval_end"]
    run = f"/api/v1/dags/d/dagRuns/{made['dag_run_id']}"
    assert script.get(run)["state"] == "queued"
    assert script.column("/api/v1/dags/d/dagRuns", "conf", execution_date_lte=date, order_by="-execution_date") == [
        {"a": 1}
    ]
    assert script.column(f"{run}/taskInstances", "execution_date") == [date] * 3
    assert script.get(f"{run}/taskInstances/a")["state"] is None
    assert script.ok("PATCH", "/api/v1/dags/d", {"is_paused": True}, update_mask="is_paused")["is_paused"]
    problem = script.send("POST", "/api/v1/dags/d/dagRuns", {"conf": 1}).json()
    assert (problem["status"], problem["title"], "conf" in problem["detail"]) == (400, "Bad Request", True)
