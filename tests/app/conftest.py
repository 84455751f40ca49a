import os
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from batteries.design.battery import Battery
from batteries.store import versions
from tests.engine.test_evaluate import QUESTIONS, two_decisions
from tests.support.browser import App, chromium_path

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, which other modules' tests must not find there."""
    path = chromium_path()
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH; set CHROMIUM to its path")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path)
        yield launched
        launched.close()


@pytest.fixture
def app(browser, isolated, tmp_path):
    """The app on this test's workspace. It starts at the first `open`, with the environment as it is then."""
    driver = App(browser, Path(tmp_path))
    yield driver
    driver.close()


@pytest.fixture
def stored(workspace):
    """Puts a small battery in the workspace. Call it for the battery as the app has saved it."""
    saved = versions.create(workspace, Battery(name="Test", questions=QUESTIONS, policy=two_decisions()))
    workspace.release()

    def load():
        battery = versions.load(workspace, saved.id).battery
        workspace.release()
        return battery

    return load
