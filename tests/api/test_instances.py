import json
from urllib.parse import quote

from downwind.actions import lookup
from downwind.core.journal import Key
from downwind.core.names import log_path
from downwind.core.records import Stored
from downwind.core.spec import Fixed, GroupSpec, TaskSpec
from downwind.store import xcoms
from tests.api.served import stamp


def names(reply):
    return [
        row["task_id"] + (f"[{row['map_index']}]" if row["map_index"] >= 0 else "") for row in reply["task_instances"]
    ]


def test_filters(api):
    tasks = (
        TaskSpec(task_id="a", display_name="Fetch", operator="PythonOperator", operator_name="@task", pool="small"),
        TaskSpec(task_id="g.h.b", group="g.h", queue="gpu"),
        TaskSpec(task_id="m", expansion=Fixed(2)),
    )
    api.dag("d", tasks, groups=(GroupSpec(group_id="g"), GroupSpec(group_id="g.h", parent="g")))
    api.dag("e", (TaskSpec(task_id="a"),))
    run = api.trigger("d", logical_date=stamp(1))
    api.trigger("e", logical_date=stamp(2))
    api.ok("PATCH", f"{run}/taskInstances/m/1", {"new_state": "failed"})
    for query, expected in [
        ({}, "a g.h.b m[0] m[1]"),
        ({"state": "failed"}, "m[1]"),
        ({"state": ["no_status", "running"], "task_id": "m"}, "m[0]"),
        ({"pool": "small"}, "a"),
        ({"queue_name_prefix_pattern": "g"}, "g.h.b"),
        ({"task_group_id": "g"}, "g.h.b"),
        ({"task_display_name_pattern": "fetch|h.b"}, "a g.h.b"),
        ({"operator_name_prefix_pattern": "@"}, "a"),
        ({"rendered_map_index_pattern": "1"}, "m[1]"),
        ({"duration_lt": 1}, "m[1]"),
        ({"order_by": "-map_index", "limit": 2}, "m[1] m[0]"),
    ]:
        assert names(api.get(f"{run}/taskInstances", **query)) == expected.split(), query
    every = "/dags/~/dagRuns/~/taskInstances"
    assert api.column(every, "dag_id", task_display_name_pattern="a") == ["e"]
    assert api.column(every, "dag_id", logical_date_gt=stamp(1)) == ["e"]
    assert api.get(every, limit=1, dag_id_pattern="d")["total_entries"] == 4
    assert names(api.ok("POST", f"{every}/list", {"dag_ids": ["d"], "task_ids": ["m"], "state": [None]})) == ["m[0]"]
    assert names(api.get(f"{run}/taskInstances/m/listMapped")) == ["m[0]", "m[1]"]
    assert "is mapped" in api.refused(404, "GET", f"{run}/taskInstances/m")
    assert "no mapped task" in api.refused(404, "GET", f"{run}/taskInstances/a/listMapped")
    assert names(api.ok("PATCH", f"{run}/taskGroupInstances/g", {"new_state": "skipped"})) == ["g.h.b"]


def test_marking(api):
    api.dag("d")
    earlier, run = api.trigger("d", "earlier", logical_date=stamp(1)), api.trigger("d", logical_date=stamp(2))
    body = {"new_state": "success", "include_upstream": True, "include_past": True, "note": "by hand"}
    assert names(api.ok("PATCH", f"{run}/taskInstances/b/dry_run", body)) == ["a", "b", "a", "b"]
    assert api.get(f"{run}/taskInstances/b").items() >= {"state": None, "note": None}.items()
    [marked] = api.ok("PATCH", f"{run}/taskInstances/b", body)["task_instances"]
    assert (marked["state"], marked["note"]) == ("success", "by hand")
    assert api.states(run) == api.states(earlier) == {"a": "success", "b": "success", "c": None}
    assert "already" in api.refused(409, "PATCH", f"{run}/taskInstances/b", body)
    update = {"action": "update", "entities": [{"task_id": "c", "new_state": "failed"}]}
    assert api.ok("PATCH", f"{run}/taskInstances", {"actions": [update]})["update"]["success"] == ["d.r.c[-1]"]
    assert "has not ended" in api.refused(409, "DELETE", f"{run}/taskInstances/c")
    api.ok("PATCH", run, {"state": "failed"})
    api.ok("DELETE", f"{run}/taskInstances/c")
    assert list(api.states(run)) == ["a", "b"]


def test_clearing_is_a_dry_run_of_failures_unless_told_otherwise(api):
    api.dag("d")
    run = api.trigger("d", logical_date=stamp(2))
    api.mark(run, a="success", b="failed", c="skipped")
    api.ok("PATCH", run, {"state": "failed"})
    clear = "/dags/d/clearTaskInstances"
    assert names(api.ok("POST", clear, {})) == ["b"]
    assert names(api.ok("POST", clear, {"start_date": stamp(3)})) == []
    assert api.get(run)["state"] == "failed"
    body = {"dry_run": False, "only_failed": False, "task_ids": ["b"], "include_downstream": True, "note": "again"}
    assert [row["note"] for row in api.ok("POST", clear, body)["task_instances"]] == ["again"] * 2
    assert (api.states(run), api.get(run)["state"]) == ({"a": "success", "b": None, "c": None}, "queued")
    api.ok("POST", "/dags/~/clearDagRuns", {"dry_run": False, "dag_runs": [{"dag_id": "d", "dag_run_id": "r"}]})
    assert api.states(run)["a"] is None
    assert api.status("POST", clear, {"dag_run_id": "r", "end_date": stamp(1)}) == 422


def test_xcom_keys_may_look_like_parts_of_an_address(api):
    api.dag("d")
    entries = f"{api.trigger('d')}/taskInstances/a/xcomEntries"
    keys = ["50% ?#", "a%2Fb", "in/a.csv", "é"]
    for value, key in enumerate(keys):
        api.ok("POST", entries, {"key": key, "value": value})
    assert api.column(entries, "key") == api.column("/dags/~/dagRuns/~/taskInstances/~/xcomEntries", "key") == keys
    assert [api.get(f"{entries}/{quote(key, safe='')}")["value"] for key in keys] == [0, 1, 2, 3]
    assert api.ok("PATCH", f"{entries}/in/a.csv", {"value": {"x": [True]}})["value"] == {"x": [True]}
    assert api.get(f"{entries}/in/a.csv", stringify=True)["value"] == "{'x': [True]}"
    assert api.status("POST", entries, {"key": "é", "value": 1}) == 409
    assert api.status("POST", entries, {"key": "k", "value": [{"__classname__": "os.system"}]}) == 422
    api.ok("DELETE", f"{entries}/é")
    assert api.status("GET", f"{entries}/é") == 404


def test_xcoms_in_files_and_envelopes(lite):
    lite.dag("d", (TaskSpec(task_id="a", extra_links={"Job": "_link_Job", "Later": "_link_Later"}),))
    task = f"{lite.trigger('d')}/taskInstances/a"
    pair = {"__classname__": "builtins.tuple", "__version__": 1, "__data__": [1, 2**70]}
    lite.settings.xcom_folder.mkdir()
    (lite.settings.xcom_folder / "big").write_text(json.dumps(pair))
    (lite.settings.state_folder / "outside").write_text("1")
    values = {"big": Stored(file="big"), "out": Stored(file="../outside"), "_link_Job": Stored('"https://example.org"')}
    values["odd"] = Stored(json.dumps("\udcff"))
    with lite.database.write() as tx:
        xcoms.put(tx, {Key(lookup.run(tx, "d", "r").id, "a", -1): values})
    assert lite.get(f"{task}/xcomEntries/big")["value"] == pair
    assert lite.get(f"{task}/xcomEntries/big", deserialize=True)["value"] == f"(1,{2**70})"
    assert [lite.get(f"{task}/xcomEntries/odd", stringify=flag)["value"] for flag in (False, True)] == ["\udcff"] * 2
    assert lite.status("GET", f"{task}/xcomEntries/out") == 404
    assert lite.get(f"{task}/links")["extra_links"] == {"Job": "https://example.org", "Later": None}


def test_a_log_is_followed_by_its_token(lite):
    lite.dag("d")
    run = lite.trigger("d")
    log, file = f"{run}/taskInstances/a/logs/0", lite.settings.logs_folder / log_path("d", "r", "a", -1, 0)
    assert lite.get(log)["content"] == []
    file.parent.mkdir(parents=True)
    file.write_bytes(b"[2024-01-01T00:00:00.123Z] {dag.py:7} WARNING - look\nbare \xff\n")
    first = lite.get(log)
    warning = {"timestamp": "2024-01-01T00:00:00.123Z", "level": "warning", "filename": "dag.py", "lineno": 7}
    assert first["content"] == [warning | {"event": "look"}, {"event": "bare \ufffd"}]
    more = [f"line {number}" for number in range(60_000)]
    file.write_bytes(file.read_bytes() + "\n".join(more).encode())
    lite.mark(run, a="success")
    rest = lite.get(log, token=first["continuation_token"])
    assert ([one["event"] for one in rest["content"]], rest["continuation_token"]) == (more, None)
    assert lite.send("GET", log, headers={"Accept": "text/plain"}).content == file.read_bytes()
    assert len(lite.send("GET", log, headers={"Accept": "application/x-ndjson"}).text.splitlines()) == 60_002
    assert (lite.status("GET", log, token="-1"), lite.status("GET", f"{run}/taskInstances/a/logs/5")) == (400, 404)
