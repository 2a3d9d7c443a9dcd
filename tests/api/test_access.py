import json
import re
from datetime import timedelta

import jwt
import pytest

from downwind.actions import access, users
from downwind.actions.access import Can
from downwind.api.logins import Logins
from downwind.api.operations import OPERATIONS
from downwind.api.routing import ANYONE
from downwind.api.throttle import Throttle
from downwind.core.schedules import Every, Ticks
from downwind.core.spec import DagSpec, ExternalMarker, TaskSpec
from downwind.settings import Settings
from downwind.store.database import Database
from downwind.store.users import UserRecord
from tests.api.served import PASSWORD, Client, day, stamp

OPEN = {
    "create_token",
    "create_token_cli",
    "login",
    "finish_login",
    "get_health",
    "v1_get_health",
    "v1_get_webserver_health",
    "get_version",
    "get_openapi",
}
GUARDED = [one for one in OPERATIONS if one.needs != ANYONE]


def address(operation, dag_id="d"):
    return re.sub(r"\{.*?\}", "1", operation.path.replace("{dag_id}", dag_id))


def granting(*actions, resource="DAGs"):
    return {"team": {resource: actions}}


def test_only_these_operations_need_no_login():
    assert {one.name for one in OPERATIONS if one.needs == ANYONE} == OPEN


def test_every_other_operation_refuses_a_stranger_and_a_user_without_a_role(lite):
    stranger, nobody = Client(lite.url), lite.user("nobody")
    for operation in GUARDED:
        assert stranger.status(operation.method, address(operation), {}) == 401, operation.name
        if operation.needs is not Can.SIGN_IN:
            for dag_id in ("d", "~"):
                assert nobody.status(operation.method, address(operation, dag_id), {}) == 403, operation.name


def test_a_viewer_can_change_nothing_but_their_own_account():
    viewer = UserRecord(username="v", roles=("Viewer",), stamp="")
    changes = {one.name for one in GUARDED if not one.reads and access.has(viewer, one.needs)}
    assert changes == {
        "favorite_dag",
        "unfavorite_dag",
        "logout",
        "change_password",
        "create_api_token",
        "revoke_api_token",
    }


def test_each_role_adds_to_the_one_before(lite):
    lite.dag("d")
    calls = [("GET", "/dags/d"), ("POST", "/dags/d/dagRuns", {}), ("GET", "/variables"), ("GET", "/auth/users")]
    for rank, role in enumerate(["viewer", "User", "Op", "Admin"], 1):
        client = lite.user(f"a-{role}", role)
        assert [client.status(*call) for call in calls] == [200] * rank + [403] * (4 - rank)


def test_a_grant_on_one_dag_opens_no_operation_on_another(lite):
    lite.dag("mine", access_control=granting("can_read", "can_edit", "can_delete"))
    lite.dag("theirs")
    member = lite.user("member", "team")
    for operation in GUARDED:
        if "{dag_id}" in operation.path:
            assert member.status(operation.method, address(operation, "theirs"), {}) == 403, operation.name


def test_listings_show_only_the_dags_that_one_may_read(api):
    api.dag("mine", access_control=granting("can_read"), tags=("open",))
    api.dag("theirs", tags=("closed",), tasks=(TaskSpec(task_id="a", pool="missing"),))
    api.parse("broken.py", error="Boom")
    for dag_id in ("mine", "theirs"):
        api.ok("POST", f"{api.trigger(dag_id)}/taskInstances/a/xcomEntries", {"key": "k", "value": 1})
    member = api.user("member", "team")
    tasks = "/dags/~/dagRuns/~/taskInstances"
    for path in ("/dags", "/dagStats", "/dags/~/dagRuns", "/dags/~/dagVersions", tasks, f"{tasks}/~/xcomEntries"):
        assert set(member.column(path, "dag_id")) == {"mine"}, path
        assert set(api.column(path, "dag_id")) == {"mine", "theirs"}, path
    assert member.ok("POST", f"{tasks}/list", {})["total_entries"] == 3
    assert member.ok("POST", "/dags/~/dagRuns/list", {"dag_ids": ["theirs"]})["total_entries"] == 0
    assert member.get("/dagTags")["tags"] == ["open"]
    assert [
        client.get(path)["total_entries"] for path in ("/importErrors", "/dagWarnings") for client in (member, api)
    ] == [0, 1, 0, 1]
    assert "can_edit in the access_control" in member.refused(403, "POST", "/dags/mine/dagRuns", {})


def test_a_dag_named_in_a_body_is_checked_too(lite):
    marker = TaskSpec(task_id="a", marker=ExternalMarker("theirs", "a"))
    lite.dag("mine", access_control=granting("can_edit"), tasks=(marker,))
    lite.dag("theirs", schedule=Ticks(Every(timedelta(days=1))), start_date=day(1))
    mine, theirs = (lite.trigger(dag_id, logical_date=stamp(1)) for dag_id in ("mine", "theirs"))
    lite.mark(mine, a="success")
    lite.mark(theirs, a="success")
    member, run = lite.user("member", "team"), {"dag_id": "theirs", "dag_run_id": "r"}
    for method, path, body in [
        ("POST", "/backfills", {"dag_id": "theirs", "from_date": stamp(1), "to_date": stamp(2)}),
        ("POST", "/dags/~/clearDagRuns", {"dag_runs": [run]}),
        ("PATCH", "/dags/~/dagRuns", {"actions": [{"action": "update", "entities": [run | {"note": "x"}]}]}),
        ("PATCH", "/dags/mine/dagRuns", {"actions": [{"action": "delete", "entities": ["r"]}]}),
        ("PATCH", f"{mine}/taskInstances", {"actions": [{"action": "delete", "entities": ["a"]}]}),
        ("POST", "/dags/mine/clearTaskInstances", {"dry_run": False, "only_failed": False, "include_downstream": True}),
    ]:
        assert member.status(method, path, body) == 403, path
    assert lite.states(mine)["a"] == lite.states(theirs)["a"] == "success"
    assert member.ok("PATCH", "/dags", {"is_paused": True}, dag_id_pattern="~")["total_entries"] == 1
    assert lite.column("/dags", "dag_id", paused=True) == ["mine"]


def test_source_needs_every_dag_in_the_file_and_grants_follow_edits(lite):
    mine = DagSpec(dag_id="mine", access_control=granting("can_read"))
    lite.parse("both.py", mine, DagSpec(dag_id="theirs"), source="secret")
    member = lite.user("member", "team")
    assert (member.status("GET", "/dags/mine"), member.status("GET", "/dagSources/mine")) == (200, 403)
    lite.parse("both.py", DagSpec(dag_id="mine"))
    assert member.status("GET", "/dags/mine") == 403


def test_logins_end_with_logout_a_new_password_and_deletion(api):
    first, second = api.user("ann", "Viewer"), api.log_in("ann")
    first.get("/api/v2/auth/logout")
    assert (first.status("GET", "/dags"), second.status("GET", "/dags")) == (401, 200)
    assert second.status("PUT", "/auth/me/password", {"current_password": "wrong", "password": "a-new-one"}) == 401
    second.ok("PUT", "/auth/me/password", {"current_password": PASSWORD, "password": "a-new-one"})
    assert second.status("GET", "/dags") == 401
    third = api.log_in("ann", "a-new-one")
    api.ok("DELETE", "/auth/users/ann")
    api.user("ann", "Admin")
    assert third.status("GET", "/dags") == 401


def test_a_change_of_roles_reaches_logins_at_once(lite):
    ann = lite.user("ann", "Op")
    lite.ok("PATCH", "/auth/users/ann", {"roles": ["Viewer"]})
    assert "takes the role Op" in ann.refused(403, "GET", "/variables")


def test_tokens_that_are_forged_or_expired_are_refused(new_api):
    api = new_api()
    claims = jwt.decode(api.http.headers["Authorization"].split()[1], options={"verify_signature": False})
    for token in (jwt.encode(claims, "k" * 64, "HS512"), jwt.encode(claims, None, "none"), "dw_guess", "é"):
        assert Client(api.url, token).status("GET", "/dags") == 401
    expired = Logins(api.database).sign(claims["aud"], -60, sub="admin", stamp=claims["stamp"], jti="x")
    assert "expired" in Client(api.url, expired).refused(401, "GET", "/dags")


def test_an_api_token_works_until_it_is_revoked(api):
    ann = api.user("ann", "Viewer")
    made = ann.ok("POST", "/auth/users/ann/tokens", {"name": "ci"})
    robot = Client(api.url, made["token"])
    assert robot.get("/auth/me")["username"] == "ann"
    assert made["token"] not in json.dumps([ann.get("/auth/users/ann/tokens"), api.get("/eventLogs")])
    assert robot.status("POST", "/auth/users/ann/tokens", {"name": "more"}) == 403
    assert ann.status("POST", "/auth/users/admin/tokens", {"name": "x"}) == 403
    assert ann.status("POST", "/auth/users/ann/tokens", {"name": "x", "expires_at": stamp(1)}) == 400
    api.ok("DELETE", f"/auth/users/ann/tokens/{made['id']}")
    assert robot.status("GET", "/dags") == 401


def test_users_are_checked(lite):
    assert "only Admin" in lite.refused(409, "DELETE", "/auth/users/admin")
    assert "only Admin" in lite.refused(409, "PATCH", "/auth/users/admin", {"roles": []})
    assert "8 characters" in lite.refused(400, "POST", "/auth/users", {"username": "a", "password": "short"})
    assert lite.status("POST", "/auth/users", {"username": "admin"}) == 409
    lite.ok("POST", "/auth/users", {"username": "robot"})
    assert Client(lite.url).status("POST", "/auth/token", {"username": "robot", "password": ""}) == 401


def test_guessing_is_cut_off_without_locking_out_others(lite):
    lite.user("ann")
    guesser = Client(lite.url)
    statuses = [guesser.status("POST", "/auth/token", {"username": "ann", "password": str(n)}) for n in range(6)]
    assert statuses == [401] * 5 + [429]
    assert guesser.http.get(f"{lite.url}/api/v1/dags", auth=("ann", PASSWORD)).status_code == 429
    lite.log_in("admin")


def test_the_throttle_counts_by_address_and_forgets():
    now = [0]
    throttle = Throttle(lambda: now[0])
    for number in range(30):
        throttle.fail("here", f"user{number}")
    throttle.check("there", "user1")
    with pytest.raises(Exception, match="Try again in 60 seconds"):
        throttle.check("here", "another")
    now[0] = 61
    throttle.check("here", "another")


def test_the_generated_password_is_kept_and_never_replaces_a_chosen_one(tmp_path):
    def database(**environ):
        return Database(Settings({"DOWNWIND_HOME": str(tmp_path)} | environ))

    generated = users.ensure_admin(database())
    assert users.ensure_admin(database()) == generated
    assert users.with_password(database(), "admin", generated).password_hash.startswith("$argon2id$")
    assert users.ensure_admin(database(DOWNWIND_ADMIN_PASSWORD="chosen")) is None
    assert users.ensure_admin(database()) is None
    assert users.with_password(database(), "admin", "chosen")
    assert not users.with_password(database(), "admin", generated)


@pytest.mark.parametrize("configured", ["chosen", ""])
def test_of_two_servers_that_make_the_admin_at_once_the_first_stands(tmp_path, postgres_url, monkeypatch, configured):
    environ = {"DOWNWIND_DATABASE_URL": postgres_url, "DOWNWIND_ADMIN_PASSWORD": configured}
    first, second = (Database(Settings(environ | {"DOWNWIND_HOME": str(tmp_path / name)})) for name in "ab")
    write, logins = second.write, {}

    def be_overtaken():
        password = users.ensure_admin(first) or configured
        logins[password] = users.with_password(first, "admin", password)
        return write()

    monkeypatch.setattr(second, "write", be_overtaken)
    assert users.ensure_admin(second) is None
    [(password, logged_in)] = logins.items()
    assert users.with_password(second, "admin", password).stamp == logged_in.stamp


def test_changes_are_audited_without_their_secrets(api):
    api.dag("d")
    op = api.user("olga", "Op")
    op.ok("POST", "/variables", {"key": "plain", "value": "hush-1"})
    op.ok(
        "POST",
        "/connections",
        {"connection_id": "c", "conn_type": "x", "password": "hush-2", "extra": '{"a": "hush-3"}'},
    )
    run_id = op.ok("POST", "/dags/d/dagRuns", {"conf": {"api_key": "hush-4", "day": 3}})["dag_run_id"]
    op.ok("POST", "/dags/d/clearTaskInstances", {"dry_run": True})
    op.refused(409, "POST", "/variables", {"key": "plain", "value": ""})
    entries = api.get("/eventLogs", owner="olga")["event_logs"]
    assert [one["event"] for one in entries] == ["post_variable", "post_connection", "trigger_dag_run"]
    assert (entries[2]["dag_id"], entries[2]["run_id"]) == ("d", run_id)
    assert json.loads(entries[2]["extra"])["conf"] == {"api_key": "***", "day": 3}
    assert not re.search(f"hush|{PASSWORD}", json.dumps(api.get("/eventLogs")))
    assert api.get(f"/eventLogs/{entries[0]['event_log_id']}") == entries[0]
    assert api.column("/eventLogs", "event", event_pattern="VARIABLE|user", order_by="-when") == [
        "post_variable",
        "post_user",
    ]
