"""Today's code on a populated database of each format that there has been."""

import json
from datetime import datetime
from urllib.parse import quote

import pytest
from sqlalchemy import select

from downwind.settings import Settings
from downwind.store import tables
from downwind.store.database import Database
from tests.api.served import Served
from tests.operations.make_format import approve, post_event
from tests.operations.old_formats import REVISIONS, install, moment
from tests.operations.stored import violations
from tests.support.engine import Run
from tests.support.waiting import until

pytestmark = pytest.mark.parametrize("revision", REVISIONS)


def readings(rows):
    """For each row that the API shows, where it does so and some of what it must say."""
    runs = {row["id"]: f"/dags/{row['dag_id']}/dagRuns/{quote(row['run_id'], safe='')}" for row in rows["runs"]}

    def task(row, below):
        return f"{runs[row['run']]}/taskInstances/{row['task_id']}" + below.format_map(row)

    def fields(row, *names):
        return {name: moment(row[name]) if name.endswith("_date") and row[name] else row[name] for name in names}

    of_try = ("try_number", "pool", "start_date", "end_date")
    for row in rows["dags"]:
        yield f"/dags/{row['dag_id']}/details", {"is_paused": row["is_paused"]}
        yield f"/dags/{row['dag_id']}/why", {}
    for row in rows["dag_versions"]:
        yield f"/dags/{row['dag_id']}/dagVersions/{row['number']}", {"version_number": row["number"]}
    for row in rows["dag_files"]:
        if row["error"]:
            yield f"/importErrors/{row['id']}", {"stack_trace": row["error"]}
    for row in rows["runs"]:
        known = fields(row, "state", "run_type", "logical_date", "end_date", "note", "partition_key")
        yield runs[row["id"]], known | {"conf": json.loads(row["conf"])}
        yield f"{runs[row['id']]}/why", {}
        consumed = {each["event_id"] for each in rows["asset_deliveries"] if each["run"] == row["id"]}
        yield f"{runs[row['id']]}/upstreamAssetEvents", {"total_entries": len(consumed)}
        deadlines = [each for each in rows["deadlines"] if each["run"] == row["id"]]
        yield f"{runs[row['id']]}/deadlines", {"total_entries": len(deadlines)}
    for row in rows["task_instances"]:
        state = None if row["state"] == "none" else row["state"]
        yield task(row, "/{map_index}"), fields(row, *of_try, "note") | {"state": state}
    for row in rows["past_tries"]:
        yield task(row, "/{map_index}/tries/{try_number}"), fields(row, *of_try, "state")
    for row in rows["xcoms"]:
        value = {} if row["file"] or "__" in row["text"] else {"value": json.loads(row["text"])}
        yield task(row, "/xcomEntries/{key}?map_index={map_index}&stringify=false"), value
    for row in rows["input_requests"]:
        yield (
            task(row, "/{map_index}/hitlDetails"),
            {"subject": row["subject"], "response_received": bool(row["answer"])},
        )
    for row in rows["task_state"]:
        yield task(row, "/state-store/{key}?map_index={map_index}"), {"value": json.loads(row["value"])}
    for row in rows["asset_state"]:
        yield f"/assets/{row['asset_id']}/state-store/{row['key']}", {"value": json.loads(row["value"])}
    for table, path, names in (
        ("assets", "/assets/{id}", ("name", "uri")),
        ("asset_aliases", "/assets/aliases/{id}", ("name",)),
        ("backfills", "/backfills/{id}", ("dag_id", "from_date")),
        ("pools", "/pools/{name}", ("slots", "description")),
        ("variables", "/variables/{key}", ("description",)),
        ("connections", "/connections/{conn_id}", ("conn_type", "host", "port")),
        ("users", "/auth/users/{username}", ("username",)),
        ("audit_log", "/eventLogs/{id}", ("event", "owner")),
    ):
        yield from ((path.format_map(row), fields(row, *names)) for row in rows[table])
    yield "/assets/events", {"total_entries": len(rows["asset_events"])}
    yield "/auth/users/reader/tokens", {"total_entries": len(rows["api_tokens"])}
    yield "/dags?is_favorite=true&tags=café", {"total_entries": 1}
    yield "/dagSources/daily", {"content": next(row["text"] for row in rows["sources"] if "edited" in row["text"])}


def test_every_row_can_be_read(revision, database_url, tmp_path):
    environ = {"DOWNWIND_HOME": str(tmp_path), "DOWNWIND_DATABASE_URL": database_url or ""}
    rows = install(revision, environ)
    api = Served(tmp_path, database_url, environ)
    try:
        with api.database.read() as tx:
            for table in tables.metadata.sorted_tables:  # Selecting a row decodes the structs in it.
                assert len(tx.execute(select(table)).all()) >= len(rows.get(table.name, ())), table.name
        for path, expected in readings(rows):
            shown = api.get(path)
            for name, value in expected.items():
                said = datetime.fromisoformat(shown[name]) if isinstance(value, datetime) else shown[name]
                assert said == value, (path, name)
        assert api.log_in("reader").get("/auth/me")["roles"] == ["Viewer"]
        assert not violations(api.database)
    finally:
        api.close()


def test_unfinished_work_carries_on(revision, database_url, new_engine):
    engine = new_engine(database_url)
    rows = install(revision, engine.env)
    (engine.scratch / "go").touch()
    engine.start()
    begun, queued = (Run(engine, "unfinished", run_id) for run_id in ("begun", "queued"))
    for run in (begun, queued):
        approve(run.wait_for("asking", "awaiting_input"), "asking")
        assert run.wait().state == "success", run.states
        assert run.xcom("last") == [66000, "nord", "s3cret"]
    assert [begun.tasks[name]["try_number"] for name in ("large", "deferred", "rescheduled", "running")] == [1, 1, 1, 2]
    until((engine.scratch / "called back").exists)
    if "leases" in rows:  # It was offered to an executor that is no longer set.
        assert Run(engine, "away", "offered").wait().tasks["t"]["try_number"] == 1

    post_event(engine, "rates")
    (run,) = engine.wait_for_runs("pricing", 1)
    owed = [row for row in rows["asset_deliveries"] if row["dag_id"] == "pricing"]
    assert engine.get(f"{run.path}/upstreamAssetEvents")["total_entries"] == len(owed) + 1 > 1
    post_event(engine, "south", partition_key="2024-01-02")
    assert engine.wait_for_runs("regions", 2)[1].record["partition_key"] == "2024-01-02"

    assert engine.get("/dags/~/dagRuns")["total_entries"] == len(rows["runs"]) + 2
    assert "Traceback" not in engine.output, engine.output
    database = Database(Settings(engine.env))
    assert not violations(database)
    database.close()
