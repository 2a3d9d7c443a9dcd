"""What a role without the right is refused, in the API and on pages."""

import re

import pytest

from downwind.actions.access import Can
from downwind.api.routing import ANYONE
from downwind.ui.site import PAGES
from tests.support.dags import HEAD
from tests.support.engine import PASSWORD
from tests.ui.site import Session, add_user

SOURCE = """
grants = {"Readers": {"can_read"}, "Editors": {"can_edit"}, "Starters": {"DAG Runs": {"can_create"}}}
with DAG("guarded", schedule="@daily", start_date=datetime(2024, 1, 1), access_control=grants,
         is_paused_upon_creation=True):
    EmptyOperator(task_id="a", outlets=[Asset("guarded")])
with DAG("unguarded", access_control={"Outsiders": {"can_read", "can_edit"}}):
    EmptyOperator(task_id="a")
"""
BACKFILL = {"dag_id": "guarded", "from_date": "2024-01-01T00:00:00Z", "to_date": "2024-01-02T00:00:00Z"}


@pytest.fixture(scope="module")
def log_in(capped):
    capped.add("guarded", HEAD + SOURCE)
    sessions = {}

    def log_in(role):
        if role not in sessions:
            add_user(capped, f"one-of-{role}", role)
            session = sessions[role] = Session(capped.url, f"one-of-{role}")
            session.headers.update(session.csrf)
        return sessions[role]

    return log_in


def test_backfills_take_the_right_to_edit_their_dag(capped, log_in):
    one = f"/backfills/{capped.api('POST', '/backfills', BACKFILL)['id']}"
    calls = [("POST", "/backfills"), ("POST", "/backfills/dry_run")]
    calls += [("PUT", f"{one}/{verb}") for verb in ("pause", "unpause", "cancel")]

    def statuses(role):
        return [log_in(role).request(method, f"/api/v2{path}", json=BACKFILL).status_code for method, path in calls]

    for role in ("Viewer", "Readers", "Starters", "Outsiders"):
        assert statuses(role) == [403] * 5, role
        assert log_in(role).get("/ui/forms/backfill/guarded").status_code == 403
        assert log_in(role).get(f"/api/v2{one}").status_code == (200 if role in ("Viewer", "Readers") else 403)
    assert capped.get(one)["completed_at"] is None
    assert statuses("Editors")[1:] == [200] * 4


def test_every_page_of_a_dag_refuses_a_role_that_has_only_another(log_in):
    pages = [page for page in PAGES if "{dag_id}" in page.path]
    assert len(pages) > 15
    for page in pages:
        address = re.sub(r"\{.*?\}", "1", page.path.replace("{dag_id}", "guarded"))
        assert log_in("Outsiders").get(address).status_code == 403, page.name


def test_a_viewer_is_refused_the_pages_of_higher_roles(log_in):
    open_to_all = {page.name for page in PAGES if page.needs == ANYONE}
    assert open_to_all == {"login_page", "log_in", "leave_for_provider", "return_from_provider", "static_file"}
    for page in PAGES:
        if isinstance(page.needs, Can) and page.needs.least_role not in (None, "Viewer"):
            address = re.sub(r"\{.*?\}", "guarded", page.path)
            assert log_in("Viewer").get(address).status_code == 403, page.name
    assert log_in("Viewer").get("/tokens?user=admin").status_code == 403


def test_one_who_may_only_trigger_cannot_read_a_runs_conf_through_the_form(capped, log_in):
    capped.trigger("guarded", dag_run_id="earlier", conf={"customer": "hush"})
    assert log_in("Starters").get("/ui/forms/trigger/guarded").status_code == 200
    assert log_in("Starters").get("/ui/forms/trigger/guarded?like=earlier").status_code == 403
    assert "hush" in log_in("Editors").get("/ui/forms/trigger/guarded?like=earlier").text


def test_an_assets_page_masks_what_the_api_masks(capped, log_in):
    (asset,) = capped.get("/assets", name_pattern="guarded")["assets"]
    capped.api("POST", "/assets/events", {"asset_id": asset["id"], "extra": {"token": "hush", "rows": "many"}})
    page = log_in("Viewer").get(f"/assets/{asset['id']}").text
    assert "many" in page and "hush" not in page


def test_a_session_begun_over_https_stays_on_https(capped):
    login, browser = {"username": "admin", "password": PASSWORD}, Session(capped.url, None)
    for scheme in ("http", "https"):
        reply = browser.post("/login", json=login, headers=browser.csrf | {"X-Forwarded-Proto": scheme})
        assert ("Secure" in reply.headers["Set-Cookie"]) == (scheme == "https")
