"""What the server sends, on both databases."""

import subprocess
import sys

import pytest

from tests.support.engine import PASSWORD
from tests.support.waiting import until
from tests.ui.site import ADDRESSES, HOSTILE, RUN, Session, add_user, stock_up


@pytest.fixture(scope="module")
def run(engine):
    return stock_up(engine)


@pytest.fixture
def admin(engine, run):
    return Session(engine.url)


def test_an_empty_home_says_where_it_looked_and_what_it_skipped(new_engine):
    engine = new_engine()
    engine.write("helpers.py", "x = 1")
    admin = Session(engine.start().url)
    until(lambda: "helpers.py" in admin.get("/dags").text)
    assert str(engine.dags) in admin.get("/").text
    for address in ("/runs", "/assets", "/assets/lineage", "/variables", "/connections", "/tokens", "/settings"):
        assert 'class="empty"' in admin.get(address).text, address


def test_every_page_keeps_text_as_text_and_needs_a_login(engine, admin):
    stranger = Session(engine.url, None)
    for address in ADDRESSES:
        reply = admin.get(address)
        assert reply.status_code == 200, (address, engine.output)
        assert "default-src 'none'" in reply.headers["Content-Security-Policy"]
        for forbidden in (HOSTILE, "<img", 'href="javascript', " style="):
            assert forbidden not in reply.text, address
        assert stranger.get(address, allow_redirects=False).headers["Location"].startswith("/login?next=")


def test_home_gives_the_error_and_the_reason(admin):
    until(lambda: "Its pool &#39;gpu&#39; does not exist" in admin.get("/").text)
    until(lambda: "No module named &#39;no_such_module&#39;" in admin.get("/").text)
    home = admin.get("/").text
    assert "<strong>KeyError</strong>: &#39;&lt;img" in home
    assert f'href="{RUN}/tasks/close"' in home


def test_the_calendar_counts_a_run_on_its_day_in_the_readers_zone(admin):
    assert "2024-01-01: 1 failed" in admin.get("/dags/shop/calendar").text
    admin.cookies["downwind_zone"] = "America%2FChicago"
    assert "2023-12-31: 1 failed" in admin.get("/dags/shop/calendar").text
    assert "scheduled__2024" in admin.get("/dags/shop/runs?day=2023-12-31").text
    admin.cookies["downwind_zone"] = "../../nowhere"
    assert 'data-zone="UTC"' in admin.get("/").text


@pytest.mark.parametrize(
    ("address", "status", "text"),
    [
        ("/nowhere", 404, "no page"),
        ("/dags/shpo", 404, "Did you mean"),
        (f"{RUN}/tasks/nothing", 404, "has no task"),
        (f"{RUN}/tasks/close?try_number=9", 404, "has no try 9"),
        (f"{RUN}/tasks/shelves.fill/mapped/7", 404, "from 0 to 1"),
        ("/dags/shop?view=pie", 422, "wrong view"),
        ("/dags?q=%00", 422, "wrong q"),
        ("/assets/99", 404, "no asset"),
    ],
)
def test_a_wrong_address_is_explained(admin, address, status, text):
    reply = admin.get(address)
    assert (reply.status_code, text in reply.text) == (status, True)


def test_a_cookie_alone_cannot_call_the_api(engine, admin):
    assert "httponly" in admin.login.raw.headers.getlist("Set-Cookie")[0].lower()
    body = {"key": "by_cookie", "value": "1"}
    for headers in ({}, {"X-CSRF-Token": "guess"}, Session(engine.url).csrf):
        assert admin.post("/api/v2/variables", json=body, headers=headers).status_code == 401
    assert admin.post("/api/v2/variables", json=body, headers=admin.csrf).status_code == 201
    assert admin.post("/login", json={"username": "admin", "password": PASSWORD}).status_code == 403


def test_a_login_leads_to_no_other_site(admin):
    for wanted in ("//elsewhere.test", "/\\elsewhere.test", "https://elsewhere.test", "/\t/elsewhere.test"):
        assert 'data-go="/"' in admin.get("/login", params={"next": wanted}).text


def test_a_role_from_access_control_sees_only_its_dags(engine, run):
    add_user(engine, "clerk", "Clerks")
    clerk = Session(engine.url, "clerk")
    for address in ("/", "/dags", "/runs", "/ui/dag-names"):
        text = clerk.get(address).text
        assert "shop" in text and "stuck" not in text and "no_such_module" not in text, address
    others = ("/dags/stuck", "/runs?dag_id=stuck", "/ui/logs/stuck/a/b/-1/1", "/dags/shop/code", "/assets", "/audit")
    assert {clerk.get(address).status_code for address in others} == {403}


def test_nothing_heavy_is_loaded_before_the_first_page():
    code = (
        "import sys, downwind.ui.gate; print({'jinja2', 'downwind.ui.layout', 'downwind.ui.site'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
