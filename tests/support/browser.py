"""Starts the real app and drives it in Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]


def chromium_path():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)


class App:
    def __init__(self, browser, folder, width=1280, height=900, scheme="light"):
        self.folder = folder
        self.log = folder / "app.log"
        self.process = None
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.context.set_default_timeout(30_000)
        self.elsewhere = []
        self.context.on("request", self._watch)
        self.page = self.context.new_page()

    def _watch(self, request):
        if request.url.startswith("http") and not request.url.startswith(self.url):
            self.elsewhere.append(request.url)

    def command(self, port):
        options = [f"--server.port={port}", "--server.headless=true"]
        return [sys.executable, "-m", "streamlit", "run", str(ROOT / "app/main.py"), *options]

    def start(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command(port),
                cwd=self.folder,
                stdout=log,
                stderr=log,
                env={"BATTERIES_WORKSPACE": str(self.folder / "workspace.duckdb"), **os.environ},
            )
        deadline = time.monotonic() + 90
        while True:
            try:
                httpx.get(f"{self.url}/_stcore/health", trust_env=False).raise_for_status()
                return
            except httpx.HTTPError:
                assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
                time.sleep(0.1)

    def stop(self):
        if self.process:
            self.process.terminate()
            self.process.wait()
            self.process = None

    def close(self):
        """Every test also shows that the app raised nothing and fetched nothing from elsewhere."""
        self.context.close()
        self.stop()
        log = self.log.read_text() if self.log.exists() else ""
        assert "Traceback" not in log, log
        assert not self.elsewhere, self.elsewhere

    def open(self, path=""):
        """Load a page afresh, as a new session."""
        if not self.process:
            self.start()
        self.page.goto(f"{self.url}/{path}")
        self.page.locator("h1").wait_for()
        self.settle()
        return self.page

    def restart(self, path=""):
        self.page.goto("about:blank")
        self.stop()
        return self.open(path)

    def settle(self):
        """Wait until the script has stopped running, and stays so."""
        idle = '[data-testid="stApp"][data-test-script-state="notRunning"]'
        while True:
            self.page.locator(idle).wait_for(timeout=120_000)
            self.page.wait_for_timeout(250)
            if self.page.locator(idle).count():
                return

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        expect(self.page.locator("h1")).to_have_text(title)
        self.settle()

    def click(self, name, within=None):
        (within or self.page).get_by_role("button").filter(has=self.page.get_by_text(name, exact=True)).first.click()
        self.settle()

    def fill(self, label, text, within=None):
        box = (within or self.page).get_by_label(label, exact=True).and_(self.page.locator("input, textarea")).first
        box.fill(text)
        box.blur()
        self.settle()

    def choose(self, label, option, within=None):
        box = (within or self.main).get_by_role("combobox", name=label, exact=True).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).first.click()
        self.settle()

    def upload(self, path, within=None):
        (within or self.main).locator("input[type=file]").first.set_input_files(path)
        self.page.wait_for_timeout(500)
        self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        path = self.folder / started.value.suggested_filename
        started.value.save_as(path)
        return path

    def sees(self, text):
        expect(self.main.get_by_text(text).filter(visible=True).first).to_be_visible()
