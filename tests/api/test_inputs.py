import http.client
import json
import re

import jsonschema
import pytest

from downwind.api.operations import OPERATIONS
from tests.api.served import Client, stamp


def test_a_wrong_field_is_named(lite):
    lite.dag("d")
    for method, path, body, place in [
        ("POST", "/dags/d/dagRuns", {"logical_date": "soon"}, ["body", "logical_date"]),
        ("POST", "/dags/d/dagRuns", {"logical_date": "0001-01-01T00:00:00+10:00"}, ["body", "logical_date"]),
        ("POST", "/dags/d/dagRuns", {"run_id": "x"}, ["body", "run_id"]),
        ("POST", "/dags/d/dagRuns", {"note": "a\0"}, ["body", "note"]),
        ("POST", "/dags/d/dagRuns", {"partition_key": "k"}, ["body", "partition_key"]),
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


def test_no_parameter_of_any_operation_can_cause_a_server_error(api):
    api.dag("d")
    api.trigger("d")
    sound = {"dag_id": "d", "dag_run_id": "r", "task_id": "a", "map_index": "-1"}
    for operation in (
        one for one in OPERATIONS if one.method == "GET" and one.name not in ("logout", "get_plugins", "import_errors")
    ):
        path = re.sub(r"\{(\w+).*?\}", lambda name: sound.get(name[1], "1"), operation.path)
        names = [name for name in operation.parameters.__struct_fields__ if name not in operation.in_path]
        for value in ("\0", "9" * 30, "%\\|", "1", stamp(1)):
            query = dict.fromkeys(set(names) - {"interval", "cursor", "order_by"}, value)
            # Drop what is refused by name until the rest is taken, so that each filter that can hold this value runs.
            while (reply := api.send("GET", path, **query)).status_code == 422 and value in ("1", "%\\|", stamp(1)):
                if query.pop(reply.json()["detail"][0]["loc"][1], None) is None:
                    break
            assert reply.status_code < 500, (operation.name, value)
        for name in operation.listing.orders if operation.listing else ():
            assert api.status("GET", path, order_by=f"-{name}") in (200, 404), (operation.name, name)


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
