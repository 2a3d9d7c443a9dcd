import json

from downwind.actions.assets import record_event
from downwind.core.assets import AliasSpec, AllOf, AssetRef, AssetSpec, AssetUpdate
from downwind.core.spec import TaskSpec
from downwind.store import connections, variables
from tests.api.served import stamp


def test_variables_are_masked_by_name_and_survive_being_sent_back(api):
    for key, value in {"a/b": "plain", "db_password": "hush", "doc": {"n": 1, "deep": [{"token": "hush"}]}}.items():
        api.ok("POST", "/variables", {"key": key, "value": value})
    plain, password, document = api.column("/variables", "value")
    assert (plain, password, json.loads(document)) == ("plain", "***", {"n": 1, "deep": [{"token": "***"}]})
    api.ok("PATCH", "/variables/doc", {"key": "doc", "value": document.replace("1", "2")})
    api.ok("PATCH", "/variables/db_password", {"key": "db_password", "value": "***", "description": "d"})
    with api.database.read() as tx:
        assert json.loads(variables.get(tx, "doc").value) == {"n": 2, "deep": [{"token": "hush"}]}
        assert variables.get(tx, "db_password").value == "hush"
    changed = api.ok(
        "PATCH", "/variables/a/b", {"key": "a/b", "value": "new", "description": "d"}, update_mask="description"
    )
    assert (changed["value"], changed["description"]) == ("plain", "d")
    assert "renamed" in api.refused(400, "PATCH", "/variables/doc", {"key": "other", "value": ""})
    assert [api.status("DELETE", "/variables/a%2Fb") for _ in range(2)] == [204, 404]


def test_each_bulk_action_is_done_whole_or_not_at_all(api):
    def create(*keys, **options):
        return {"action": "create", "entities": [{"key": key, "value": str(options)} for key in keys]} | options

    def bulk(*actions):
        return api.ok("PATCH", "/variables", {"actions": actions})

    done = bulk(create("a"), create("b", "a"))["create"]
    assert (done["success"], [error["status_code"] for error in done["errors"]]) == (["a"], [409])
    assert api.column("/variables", "key") == ["a"]
    assert bulk(create("a", "c", action_on_existence="skip"))["create"]["success"] == ["c"]
    bulk(create("a", action_on_existence="overwrite"))
    assert "overwrite" in api.get("/variables/a")["value"]
    assert bulk({"action": "delete", "entities": ["z", "c"], "action_on_non_existence": "skip"})["delete"][
        "success"
    ] == ["c"]


def test_connections_keep_their_secrets(api):
    body = {"connection_id": "c", "conn_type": "http", "password": "hush", "extra": '{"api_key": "hush", "n": 1}'}
    shown = api.ok("POST", "/connections", body)
    assert (shown["password"], json.loads(shown["extra"])) == ("***", {"api_key": "***", "n": 1})
    api.ok("PATCH", "/connections/c", shown | {"host": "h"})
    api.ok("PATCH", "/connections/c", body | {"password": "no", "port": 1}, update_mask="port")
    with api.database.read() as tx:
        kept = connections.get(tx, "c")
    assert (kept.host, kept.port, kept.password, json.loads(kept.extra)["api_key"]) == ("h", 1, "hush", "hush")
    assert api.status("POST", "/connections", body) == 409
    assert api.status("POST", "/connections", body | {"connection_id": "d", "extra": "[]"}) == 422
    assert "test_connection" in api.refused(403, "POST", "/connections/test", body)
    for _ in range(2):
        api.ok("POST", "/connections/defaults")
    assert api.column(
        "/connections", "connection_id", connection_id_pattern="fs|c", order_by="-conn_type", limit=1
    ) == ["c"]


def test_a_stored_secret_is_not_lent_to_another_host(new_api):
    api = new_api(AIRFLOW__CORE__TEST_CONNECTION="Enabled")
    shown = api.ok("POST", "/connections", {"connection_id": "c", "conn_type": "fs", "host": "a", "password": "hush"})
    assert "another host" in api.refused(400, "POST", "/connections/test", shown | {"host": "b"})
    assert "worker" in api.refused(503, "POST", "/connections/test", shown)
    with api.database.read() as tx:
        assert connections.ids(tx) == ["c"]


def test_pools(api):
    assert api.ok("POST", "/pools", {"name": "a/b", "slots": 3})["open_slots"] == 3
    changed = api.ok("PATCH", "/pools/a/b", {"slots": -1, "description": "d"}, update_mask="slots")
    assert (changed["open_slots"], changed["description"]) == (-1, None)
    assert api.column("/pools", "name", order_by="-name") == ["default_pool", "a/b"]
    assert [api.status("DELETE", f"/pools/{name}") for name in ("default_pool", "a/b", "a/b")] == [400, 204, 404]


def test_assets_and_their_queued_events(api):
    orders, stock = AssetSpec("orders", "s3://orders", extra={"token": "hush"}), AssetSpec("stock", "s3://stock")
    api.dag("maker", (TaskSpec(task_id="t", outlets=(orders, AliasSpec("any", "files"))),))
    api.dag("user", (TaskSpec(task_id="t", inlets=(orders,)),), asset_condition=AllOf((AssetRef("orders"), stock)))
    api.dag("gone", (TaskSpec(task_id="t", outlets=(AssetSpec("old", "old"),)),))
    api.parse("gone.py")
    assert api.column("/assets", "name") == ["orders", "stock"]
    assert api.column("/assets", "name", only_active=False, order_by="name", limit=1) == ["old"]
    assert api.column("/assets", "name", dag_ids="maker") == ["orders"]
    event = api.ok("POST", "/assets/events", {"asset_id": 1, "extra": {"rows": 3}})
    with api.database.write() as tx:
        record_event(tx, AssetUpdate(stock, aliases=("any",)))
    asset = api.get("/assets/1")
    uses = [[use["dag_id"] for use in asset[name]] for name in ("producing_tasks", "consuming_tasks", "scheduled_dags")]
    assert (uses, asset["extra"]) == ([["maker"], ["user"], ["user"]], {"token": "***"})
    assert asset["last_asset_event"]["id"] == event["id"]
    assert (
        api.get("/assets/2")["aliases"] == api.get("/assets/aliases")["asset_aliases"] == [api.get("/assets/aliases/1")]
    )
    assert api.column("/assets/events", "extra", name_pattern="ord") == [{"rows": 3, "from_rest_api": True}]

    assert api.column("/dags/user/assets/queuedEvents", "asset_id") == [1, 2]
    assert api.status("DELETE", "/dags/user/assets/queuedEvents", before=stamp(1)) == 404
    api.ok("DELETE", "/assets/1/queuedEvents")
    assert [api.status("GET", f"/dags/user/assets/{number}/queuedEvents") for number in (1, 2)] == [404, 200]

    made = api.ok("POST", "/assets/1/materialize")
    assert (made["dag_id"], made["run_type"]) == ("maker", "asset_materialization")
    assert api.status("POST", "/assets/2/materialize") == 404


def test_settings_are_shown_only_if_asked_for_and_never_the_secrets(new_api):
    assert "expose_config" in new_api().refused(403, "GET", "/config")
    api = new_api(AIRFLOW__API__EXPOSE_CONFIG="True", AIRFLOW__CORE__PARALLELISM="7")
    shown = api.get("/config/section/core/option/parallelism")
    assert shown == {"sections": [{"name": "core", "options": [{"key": "parallelism", "value": "7"}]}]}
    assert "admin_password = < hidden >" in api.send("GET", "/config", headers={"Accept": "text/plain"}).text
    assert api.status("GET", "/config", section="nothing") == 404
