"""Calls that meet another change while they are under way."""

import threading

import pytest

from downwind.actions import connections, users
from downwind.store import connections as stored
from tests.api.served import PASSWORD
from tests.support.waiting import until


def test_a_read_does_not_wait_behind_a_call_that_waits_to_write(api, monkeypatch):
    write, is_waiting = api.database.backend.writing, threading.Event()
    writer = threading.Thread(target=api.ok, args=("POST", "/variables", {"key": "k", "value": "v"}))
    reader = api.log_in("admin")
    with api.database.write():
        monkeypatch.setattr(api.database.backend, "writing", lambda: is_waiting.set() or write())
        writer.start()
        assert is_waiting.wait(60)
        assert reader.http.get(f"{api.url}/api/v2/variables", timeout=20).json()["total_entries"] == 0
    writer.join()
    assert reader.column("/variables", "key") == ["k"]


def test_a_users_new_password_does_not_undo_an_admins_reset(lite, monkeypatch):
    ann, hash_password = lite.user("ann", "Viewer"), users.hash_password

    def be_overtaken(password):
        with lite.database.write() as tx:
            users.change(tx, "ann", password_hash=hash_password("the-admins"))
        return hash_password(password)

    monkeypatch.setattr(users, "hash_password", be_overtaken)
    ann.refused(409, "PUT", "/auth/me/password", {"current_password": PASSWORD, "password": "her-own-one"})
    assert lite.log_in("ann", "the-admins").get("/auth/me")["username"] == "ann"


@pytest.mark.parametrize("rotated", ["new", None])
def test_a_tested_connection_is_not_saved_over_a_later_change(new_api, monkeypatch, rotated):
    api = new_api(AIRFLOW__CORE__TEST_CONNECTION="Enabled")
    body = {"connection_id": "c", "conn_type": "http"}
    api.ok("POST", "/connections", body | {"password": "old"})
    other = api.log_in("admin")

    def be_overtaken(*_):
        other.ok(
            *("PATCH", "/connections/c", body | {"password": rotated}) if rotated else ("DELETE", "/connections/c")
        )
        return True, "It works."

    monkeypatch.setattr(connections, "test", be_overtaken)
    queued = api.ok("POST", "/connections/enqueue-test", body | {"password": "***", "commit_on_success": True})
    api.http.headers["Airflow-Connection-Test-Token"] = queued["token"]
    assert "was not saved" in until(lambda: api.get("/connections/enqueue-test")["result_message"])
    with api.database.read() as tx:
        assert getattr(stored.get(tx, "c"), "password", None) == rotated
