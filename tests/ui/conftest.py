import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.engine import PASSWORD
from tests.support.needs import need

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """For a module only, as Playwright keeps an event loop running that other tests must not meet."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    need(program, "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--no-proxy-server", "--disable-gpu"])


@pytest.fixture
def visit(browser):
    """Opens a page in a new browser profile, and logs in. The test fails if its console shows an error."""
    profiles, errors = [], []

    def visit(url, username="admin", password=PASSWORD, refusals=False, **options):
        def hear(message):
            if message.type == "error" and not (refusals and "responded with a status of 4" in message.text):
                errors.append(f"{page.url}: {message.text}")

        profiles.append(browser.new_context(**options))
        page = profiles[-1].new_page()
        page.on("console", hear)
        page.on("pageerror", errors.append)
        page.goto(url)
        if username:
            page.get_by_label("Username").fill(username)
            page.get_by_label("Password").fill(password)
            page.get_by_role("button", name="Log in").click()
            page.wait_for_selector(".top")
            page.wait_for_load_state()
        return page

    yield visit
    for profile in profiles:
        profile.close()
    assert not errors
