import contextlib
import http.client
import json
import re

import jsonschema
import msgspec
import pytest

from downwind.api.operations import OPERATIONS
from downwind.core.cron import Cron
from downwind.core.schedules import Intervals
from downwind.store.listings.paging import Wanted
from tests.api.served import Client, day, stamp


def test_a_wrong_field_is_named(lite):
    lite.dag("d")
    for method, path, body, place in [
        ("POST", "/dags/d/dagRuns", {"logical_date": "soon"}, ["body", "logical_date"]),
        ("POST", "/dags/d/dagRuns", {"logical_date": "0001-01-01T00:00:00+10:00"}, ["body", "logical_date"]),
        ("POST", "/dags/d/dagRuns", {"run_id": "x"}, ["body", "run_id"]),
        ("POST", "/dags/d/dagRuns", {"note": "a\0"}, ["body", "note"]),
        ("POST", "/dags/d/dagRuns", {"partition_key": 7}, ["body", "partition_key"]),
        ("POST", "/pools", {"name": "p"}, ["body", "slots"]),
        ("POST", "/pools", {"name": "p", "slots": 2**40}, ["body", "slots"]),
        (
            "PATCH",
            "/pools",
            {"actions": [{"action": "create", "entities": [{"name": 1}]}]},
            ["body", "actions", 0, "entities", 0, "name"],
        ),
        ("GET", "/dags?limit=-1", None, ["query", "limit"]),
        ("GET", "/dags/~/dagRuns?state=asleep", None, ["query", "state", 0]),
        ("GET", "/dags/a%00", None, ["path", "dag_id"]),
        ("GET", "/dags/d/dagVersions/first", None, ["path", "version_number"]),
    ]:
        assert lite.refused(422, method, path, body)[0]["loc"] == place
    assert "Choose from dag_id" in lite.refused(400, "GET", "/dags", order_by="colour")
    assert "Did you mean 'd'" in lite.refused(404, "GET", "/dags/dd")
    assert (lite.status("GET", "/nothing"), lite.status("PUT", "/dags")) == (404, 405)


@pytest.mark.parametrize(
    "text",
    ["2024-01-02", "2024-01-02T00:00", "2024-01-02 00:00:00", "2024-01-02T03:00:00+03:00", "2024-01-02T00:00:00.000Z"],
)
def test_dates_are_read_in_every_usual_form(lite, text):
    lite.dag("d")
    assert lite.get(lite.trigger("d", logical_date=text))["logical_date"] == stamp(2)
    assert lite.get(f"/dags/d/dagRuns?logical_date_gte={text}&logical_date_lte={text}")["total_entries"] == 1


def test_bodies_that_are_not_json_are_refused(lite):
    def post(data, kind="application/json"):
        return lite.http.post(f"{lite.url}/api/v2/variables", data, headers={"Content-Type": kind}).status_code

    deep = b'{"key": "k", "value": ' + b"[" * 500 + b"]" * 500 + b"}"
    assert [post(data) for data in (b"", b"{", b'{"key": "\xff"}', b'{"key": "\\ud800"}', b"[" * 100_000, deep)] == [
        422
    ] * 6
    assert post(b'{"key": "k", "value": ""}', "text/plain") == 415


def test_a_large_body_is_refused_before_it_is_sent(new_api):
    api = new_api(DOWNWIND_MAX_REQUEST_SIZE="1000")

    def status(headers, begun=b""):
        connection = http.client.HTTPConnection(api.url.removeprefix("http://"), timeout=30)
        connection.request("POST", "/api/v2/variables", headers=headers)
        connection.send(begun)
        with connection.getresponse() as reply:
            return reply.status

    login = {"Authorization": api.http.headers["Authorization"]}
    assert status(login | {"Content-Length": "1001"}) == 413
    assert status(login | {"Transfer-Encoding": "chunked"}, b"3e9\r\n" + b" " * 1001 + b"\r\n") == 413
    assert status({"Content-Length": "500"}) == 401


def samples(kind):
    """Awkward values of a filter's type."""
    for value in (
        "%\\|_'",
        ["%\\"],
        2**31 - 1,
        [-(2**31)],
        1e308,
        True,
        day(1),
        "2024-01-01",
        "failed",
        ["failed"],
        ["manual"],
    ):
        with contextlib.suppress(msgspec.ValidationError):
            yield msgspec.convert(value, kind)


def test_every_filter_and_order_of_every_listing_runs(api):
    api.dag("d")
    api.trigger("d")
    with api.database.read() as tx:
        for listing in {id(one.listing): one.listing for one in OPERATIONS if one.listing}.values():
            everything = listing.page(tx, Wanted()).total
            for name, offered in listing.filters.items():
                values = list(samples(offered.kind)) if offered.kind else []
                assert values or not offered.kind, name
                assert all(listing.page(tx, Wanted({name: value}, limit=1)).total <= everything for value in values)
            for name in listing.orders:
                assert len(listing.page(tx, Wanted(order_by=[f"-{name}"])).rows) == everything


def test_no_database_sees_text_or_a_number_that_it_cannot_hold(api):
    api.dag("d")
    api.trigger("d")
    sound = {"dag_id": "d", "dag_run_id": "r", "task_id": "a", "map_index": "-1"}
    for operation in (one for one in OPERATIONS if one.method == "GET" and one.parameters.__struct_fields__):
        path = re.sub(r"\{(\w+).*?\}", lambda name: sound.get(name[1], "1"), operation.path)
        for value in ("%00", "9" * 30):
            query = "&".join(f"{name}={value}" for name in operation.parameters.__struct_fields__)
            for address in (f"{path}?{query}", re.sub(r"\{.*?\}", value, operation.path)):
                assert api.status("GET", address) < 500 or "/plugins" in address, address


@pytest.mark.parametrize("year", ["1001", "1883", "8999"])
def test_a_run_may_have_any_date_that_is_taken(api, year):
    api.dag("d", schedule=Intervals(Cron("0 0 1 1 *", "America/Chicago")), start_date=day(1))
    assert api.get(api.trigger("d", logical_date=f"{year}-06-01"))["logical_date"] == f"{year}-06-01T00:00:00Z"
    assert (
        api.status(
            "POST", "/backfills/dry_run", {"dag_id": "d", "from_date": f"{year}-01-01", "to_date": f"{year}-12-31"}
        )
        < 500
    )


def test_replies_fit_the_openapi_document(lite):
    document = Client(lite.url).get("/openapi.json")
    names = [one["operationId"] for methods in document["paths"].values() for one in methods.values()]
    assert len(names) == len(set(names)) == len(OPERATIONS)
    assert (
        set(re.findall(r'#/components/schemas/([^"]+)', json.dumps(document)))
        <= document["components"]["schemas"].keys()
    )
    lite.dag("d", tags=("t",))
    lite.mark(lite.trigger("d"), a="success")
    run = "/dags/{dag_id}/dagRuns/{dag_run_id}"
    for path in (
        "/dags",
        "/dags/{dag_id}/details",
        "/dags/{dag_id}/tasks",
        run,
        f"{run}/taskInstances",
        "/pools",
        "/eventLogs",
    ):
        schema = document["paths"]["/api/v2" + path]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
        jsonschema.validate(
            lite.get(path.format(dag_id="d", dag_run_id="r")), schema | {"components": document["components"]}
        )
