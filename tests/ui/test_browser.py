"""What a person does, in Chromium, against a real engine."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.api.test_oidc import provider  # noqa: F401
from tests.support.dags import HEAD
from tests.support.engine import Engine
from tests.ui.site import ADDRESSES, RUN, add_user, stock_up


@pytest.fixture(scope="module")
def engine(browser, tmp_path_factory):
    engine = Engine(tmp_path_factory.mktemp("home"))
    engine.env |= {"AIRFLOW__CORE__TEST_CONNECTION": "Enabled", "AIRFLOW__API__EXPOSE_CONFIG": "True"}
    try:
        stock_up(engine.start())
        yield engine
        assert "A request failed" not in engine.output, engine.output
    finally:
        engine.kill()


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def faults(page):
    found = Axe().run(page).response["violations"]
    serious = [one for one in found if one["impact"] in ("serious", "critical")]
    return [(page.url, one["id"], node["html"], node["failureSummary"]) for one in serious for node in one["nodes"][:2]]


def test_log_in_and_out(engine, visit):
    page = visit(f"{engine.url}/dags?q=shop", None, refusals=True)
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("not-the-password")
    press(page, "Log in")
    expect(page.get_by_role("alert")).to_have_text("The username or the password is wrong.")
    assert not faults(page)

    page = visit(f"{engine.url}/dags?q=shop", refusals=True)
    expect(page.locator("tbody .name")).to_have_text(["shop"])
    page.get_by_role("button", name="Account").click()
    press(page, "Log out")
    expect(page.get_by_role("heading")).to_have_text("Log in to Downwind")


def test_unpause_trigger_with_params_and_watch_it_turn_green(engine, visit):
    source = """
from airflow.sdk import Param
params = {
    "size": Param(2, type="integer", minimum=1), "colour": Param("red", enum=["red", "blue"]), "fast": False,
    "id": 2**60 + 1, "name": Param("ab", type="string", minLength=2), "more": {"rate": 1.0}, "action": None,
    "since": Param("2024-01-01T00:00:00+02:00", type="string", format="date-time"),
}
with DAG("paint", params=params, is_paused_upon_creation=True):
    @task
    def mix(params=None, ti=None):
        print("first coat", ti.log_url)
        wait_for("dry")
        print("second coat")
        wait_for("done")
        return repr(dict(params))
    mix()
"""
    engine.add("paint", HEAD + source)
    page = visit(f"{engine.url}/dags", refusals=True)
    switch = page.get_by_role("switch", name="paint is active")
    switch.click()
    expect(switch).to_be_checked()
    press(page, "Trigger paint")
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("size").fill("7")
    dialog.get_by_label("colour").select_option("blue")
    dialog.get_by_label("fast").check()
    dialog.get_by_label("name").fill("x")
    press(dialog, "Trigger")
    expect(dialog.get_by_role("alert")).to_contain_text("'x' is too short")
    assert not faults(page)
    dialog.get_by_label("name").fill("xy")
    press(dialog, "Trigger")

    page.locator(".grid rect.running").click()
    expect(page.locator(".log")).to_contain_text("first coat")
    search = page.get_by_label("Search the log")
    search.focus()
    (engine.scratch / "dry").touch()
    expect(page.locator(".log")).to_contain_text("second coat")
    (engine.scratch / "done").touch()
    expect(page.locator(".grid rect.success")).to_be_visible()
    expect(page.locator(".panel h2 + .badge")).to_have_text("Success")
    expect(search).to_be_focused()

    (run,) = engine.runs("paint")
    given = {"size": 7, "colour": "blue", "fast": True, "id": 2**60 + 1, "name": "xy", "more": {"rate": 1.0}}
    assert run.xcom("mix") == repr(given | {"action": None, "since": "2024-01-01T00:00:00+02:00"})
    assert run.record["triggered_by"] == "ui"
    assert [one["event"] for one in engine.get("/eventLogs", dag_id="paint")["event_logs"]] == [
        "patch_dag",
        "trigger_dag_run",
    ]
    page.goto(re.search(r"first coat \S+?(/dags/\S+)", run.log("mix")).expand(engine.url + r"\1"))
    expect(page.locator(".log")).to_contain_text("second coat")


def test_read_a_failure_clear_it_and_rerun_it(engine, visit):
    source = """
with DAG("flaky"):
    @task
    def fetch(ti=None):
        print("asking the server")
        if ti.try_number < 3:
            raise ConnectionError(f"no route on try {ti.try_number}")
    fetch() >> EmptyOperator(task_id="after")
"""
    page = visit(engine.url)
    run = engine.play("flaky", HEAD + source)
    failure = page.locator("#failures article", has_text="flaky")
    expect(failure).to_contain_text("ConnectionError: no route on try 1")
    failure.get_by_role("link", name="Log").click()
    expect(page.locator(".log")).to_contain_text("asking the server")
    expect(page.locator(".frame")).to_contain_text("raise ConnectionError")

    press(page, "Clear")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator("li .clip:not(.muted)")).to_have_text(["after", "fetch"])
    assert not faults(page)
    dialog.get_by_label("Downstream").uncheck()
    expect(dialog).to_contain_text("1 task will run again.")
    press(dialog, "Clear")
    expect(page.locator(".exception")).to_contain_text("no route on try 2")
    page.get_by_role("link", name="Try 1").click()
    expect(page.locator(".log")).to_contain_text("no route on try 1")

    page.get_by_role("link", name="Home").click()
    press(failure, "Rerun failed")
    expect(failure).to_have_count(0)
    assert run.wait().states == {"fetch": "success", "after": "success"}


def test_mark_and_note_with_previews_then_delete_in_bulk(engine, visit):
    engine.add(
        "idle",
        HEAD
        + 'with DAG("idle", is_paused_upon_creation=True): EmptyOperator(task_id="a") >> EmptyOperator(task_id="b")',
    )
    run = engine.trigger("idle", dag_run_id="one")
    page = visit(f"{engine.url}/dags/idle/runs/one/tasks/a")
    dialog = page.get_by_role("dialog")
    expect(page.locator(".panel .notice")).to_contain_text("is paused")
    press(page, "Note")
    dialog.get_by_label("Note").fill("<b>soon</b>")
    press(dialog, "Save")
    expect(page.locator(".written")).to_have_text("<b>soon</b>")
    press(page, "Mark")
    dialog.get_by_label("Skipped").check()
    expect(dialog).to_contain_text("1 task will change state.")
    press(dialog, "Mark")
    run.wait_for("a", "skipped")

    page.get_by_role("link", name="Close").click()
    expect(page.locator(".panel header h2")).to_have_text("one")
    press(page, "Mark")
    expect(dialog.locator(".if-success")).to_contain_text("becomes skipped")
    assert run.state == "queued"
    press(dialog, "Mark")
    expect(page.locator(".panel h2 + .badge")).to_have_text("Success")

    assert run.states["b"] == "skipped"
    page.goto(f"{engine.url}/dags/idle/runs")
    page.get_by_label("Select all").check()
    press(page, "Delete")
    expect(dialog).to_contain_text("idle / one")
    press(dialog, "Delete")
    expect(page.locator(".empty")).to_contain_text("No runs yet")


def test_backfill_in_the_chosen_time_zone(engine, visit):
    source = 'with DAG("past", schedule="@daily", start_date=datetime(2024, 1, 1)): EmptyOperator(task_id="a")'
    engine.add("past", HEAD + source)
    page = visit(f"{engine.url}/dags/past")
    page.get_by_role("button", name="Account").click()
    page.get_by_role("combobox", name="Time zone").select_option("Asia/Tokyo")
    expect(page.locator(".zone")).to_have_text("JST")
    page.keyboard.press("Escape")
    press(page, "Backfill")
    dialog = page.get_by_role("dialog")
    dialog.locator("[name=from_date]").fill("2024-03-01T09:00")
    dialog.locator("[name=to_date]").fill("2024-03-04T08:59")
    expect(dialog.locator("li")).to_have_text([f"2024-03-0{day} 09:00:00" for day in (1, 2, 3)])
    press(dialog, "Start the backfill")
    expect(page.locator(".tally")).to_have_text("3 success")


def test_add_test_and_edit_a_connection(engine, visit):
    page = visit(f"{engine.url}/connections")
    press(page, "Add a connection")
    dialog = page.get_by_role("dialog")
    fields = {"Connection id": "lake", "Type": "sqlite", "Host": str(engine.scratch / "db"), "Password": "hunter22"}
    for label, value in fields.items():
        dialog.get_by_label(label).fill(value)
    press(dialog, "Test")
    expect(dialog.locator(".problem.good")).to_be_visible()
    press(dialog, "Save")
    press(page, "Edit lake")
    expect(dialog.get_by_label("Password")).to_have_value("***")
    dialog.get_by_label("Description").fill("The lake")
    press(dialog, "Save")
    expect(page.locator("tbody")).to_contain_text("The lake")
    assert "hunter22" in engine.cli("connections", "get", "lake", "-o", "json").stdout


def test_make_a_user_a_pool_a_variable_and_a_token(engine, visit):
    page = visit(engine.url)
    dialog = page.get_by_role("dialog")
    for address, button, fields in (
        ("users", "Add a user", {"Username": "olga", "Roles": "op, Clerks"}),
        ("pools", "Add a pool", {"Name": "a/b", "Slots": "3"}),
        ("variables", "Add a variable", {"Key": "greeting", "Value": "\nhello"}),
    ):
        page.goto(f"{engine.url}/{address}")
        press(page, button)
        for label, value in fields.items():
            dialog.locator(f"[name={label.lower()}]").fill(value)
        press(dialog, "Save")
        name = next(iter(fields.values()))
        press(page, f"Edit {name}")
        press(dialog, "Save")
        expect(dialog).to_have_count(0)
    assert engine.get("/variables/greeting")["value"] == "\nhello"
    assert engine.get("/pools/a%2Fb")["slots"] == 3
    page.goto(f"{engine.url}/tokens?user=olga")
    press(page, "Create a token")
    dialog.locator("[name=name]").fill("deploy")
    press(dialog, "Create")
    headers = {"Authorization": f"Bearer {dialog.locator('[readonly]').input_value()}"}
    assert engine.http.get(f"{engine.url}/auth/me", headers=headers).json()["roles"] == ["Clerks", "Op"]


def test_a_viewer_is_refused(engine, visit):
    add_user(engine, "vera", "Viewer")
    page = visit(f"{engine.url}{RUN}/tasks/close", "vera", refusals=True)
    for name in ("Trigger", "Backfill", "Clear", "Mark"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_disabled()
    page.get_by_role("switch").evaluate("button => { button.disabled = false; button.click() }")
    expect(page.locator("#toasts")).to_contain_text("'vera' may not change DAGs")
    assert not engine.get("/dags/shop")["is_paused"]
    assert page.goto(f"{engine.url}/connections").status == 403
    expect(page.locator("main")).to_contain_text("That takes the role Op")


def test_get_around_by_keyboard_and_pointer(engine, visit):
    page = visit(engine.url)
    page.keyboard.press("Control+k")
    page.keyboard.type("shp")
    page.keyboard.press("Enter")
    page.locator(".grid").press("ArrowDown")
    expect(page.locator(".panel header h2")).to_have_text("count")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".panel header h2")).to_have_text("shelves")
    page.go_back()
    expect(page.get_by_role("heading", name="Needs attention")).to_be_visible()

    page.goto(f"{engine.url}{RUN}?view=graph")
    page.get_by_label("Fold shelves").click()
    expect(page.get_by_label("Unfold shelves")).to_be_visible()
    node = page.locator(".node.failed")
    before = node.bounding_box()
    node.hover()
    page.mouse.down()
    page.mouse.move(before["x"] - 100, before["y"], steps=4)
    page.mouse.up()
    assert node.bounding_box()["x"] < before["x"] - 100 and "/tasks/" not in page.url
    press(page, "Zoom in")
    zoomed = node.bounding_box()["width"]
    assert zoomed > before["width"] * 1.2
    node.click()
    expect(page.locator(".panel header h2")).to_have_text("close")
    assert node.bounding_box()["width"] == pytest.approx(zoomed, abs=3)


def test_search_scroll_and_download_a_long_log(engine, visit):
    source = """
with DAG("chatty"):
    @task
    def talk(): print("".join(f"line {number}.\\n" for number in range(100_000)))
    talk()
"""
    run = engine.play("chatty", HEAD + source)
    page = visit(f"{engine.url}/dags/chatty/tasks/talk")
    log = page.locator(".log")
    expect(log.get_by_text("line 99999.")).to_be_in_viewport()
    first = log.locator(".line").first.inner_text()
    log.evaluate("log => log.scrollTop = 0")
    expect(log.locator(".chunk")).to_have_count(2)
    expect(log.get_by_text(first)).to_be_in_viewport()
    page.get_by_label("Search the log").fill("LINE 4242.")
    log.get_by_role("link", name="line 4242.").click()
    expect(log.get_by_text("line 4243.")).to_be_in_viewport()
    with page.expect_download() as download:
        page.get_by_label("Download the log").click()
    assert download.value.path().read_text() == run.log("talk")


@pytest.mark.parametrize(("scheme", "width", "step"), [("light", 1280, 1), ("dark", 390, 4)])
def test_every_page_is_accessible_and_fits(engine, visit, scheme, width, step):
    page = visit(engine.url, color_scheme=scheme, viewport={"width": width, "height": 800})
    found = []
    for address in ADDRESSES[::step]:
        page.goto(engine.url + address)
        found += faults(page)
        assert page.evaluate("document.documentElement.scrollWidth") == width, address
    assert not found


def test_a_cold_page_is_light(engine, visit):
    page = visit(engine.url)
    cold = page.context.browser.new_context(storage_state=page.context.storage_state()).new_page()
    cold.goto(f"{engine.url}{RUN}/tasks/close")
    sizes = cold.evaluate("performance.getEntries().map(entry => entry.transferSize ?? 0)")
    cold.context.close()
    assert 10_000 < sum(sizes) < 150_000


def test_single_sign_on_and_live_pages_under_a_prefix(new_engine, provider, visit):  # noqa: F811
    engine = new_engine()
    base = f"{engine.url}/tools/flow"
    engine.env |= {
        "AIRFLOW__API__BASE_URL": base,
        "DOWNWIND_OIDC_ISSUER": provider.url,
        "DOWNWIND_OIDC_CLIENT_ID": "downwind",
        "DOWNWIND_OIDC_CLIENT_SECRET": "hush",
        "DOWNWIND_OIDC_ROLES": "Data Eng=Op",
        "no_proxy": "127.0.0.1",
    }
    engine.start().add("tiny", HEAD + 'with DAG("tiny"): EmptyOperator(task_id="a")')
    page, asked = visit(f"{base}/dags/tiny", None), []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_role("link", name="Use single sign-on").click()
    page.wait_for_selector(".top")
    page.wait_for_load_state()
    press(page, "Trigger")
    press(page.get_by_role("dialog"), "Trigger")
    page.locator(".grid rect.success").click()
    expect(page.locator(".panel header h2")).to_have_text("a")
    engine.trigger("tiny")
    expect(page.locator(".columns a")).to_have_count(2)
    assert all(url.startswith((f"{base}/", provider.url)) for url in asked)
    assert engine.runs("tiny")[0].record["triggering_user_name"] == "ann"
