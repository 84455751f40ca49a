"""Starts the real app and drives it in Chromium.

`click`, `fill` and `choose` wait for the redraw. A hurried user does not:

    app.slow = 0.6  # seconds added to each rerun; set it before the first `open`
    app.open("rules")
    other = app.second_tab("rules")
    app.double_click("Delete rule")
    other.type("0.65\\t", into="Threshold")
    app.settle()
"""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

ROOT = Path(__file__).parents[2]
#: The pages that have no entry of their own name in the menu.
ENTRY_OF_TAB = {
    "Mistakes": "Results",
    "Compare": "Results",
    "Tune and certify": "Thresholds",
    "Share": "Ship",
    "Export": "Ship",
}


def chromium_path():
    return os.environ.get("CHROMIUM") or next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)


class Reruns:
    """Follows a tab's websocket, to know whether every rerun that it asked for has finished."""

    def __init__(self, page):
        self.sent, self.state, self.fragment_asked_at = 0, "asked", None
        page.on("websocket", self._connect)

    def _connect(self, socket):
        self.state = "asked"
        socket.on("framesent", lambda frame: self._send(BackMsg.FromString(frame)))
        socket.on("framereceived", lambda frame: self._receive(ForwardMsg.FromString(frame)))

    def _send(self, message):
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.sent, self.state = self.sent + 1, "asked"
            self.fragment_asked_at = time.monotonic() if message.rerun_script.fragment_id else None

    def _receive(self, message):
        if message.HasField("new_session"):
            self.state = "running"
        elif message.HasField("script_finished") and self.state == "running":
            self.state = "asked" if message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN else "finished"
            self.fragment_asked_at = None

    @property
    def finished(self):
        # The server does not answer at all for a fragment that has gone.
        unanswered = self.state == "asked" and self.fragment_asked_at and time.monotonic() > self.fragment_asked_at + 5
        return self.state == "finished" or unanswered


# After two frames, so that what the last message or key set off in the browser has happened.
_DRAWN = """async () => {
  for (const _ of [1, 2]) await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return Boolean(document.querySelector('[data-testid="stApp"][data-test-script-state="notRunning"]'))
    && !document.querySelector('[data-testid="stSkeleton"], [data-testid="stFileChipIconSpinner"]')
    && !document.querySelector('text-box:empty, text-box[data-unsent="soon"]')
    && !window.frame?.unacknowledged().length;
}"""


class Tab:
    """One tab of the browser."""

    def __init__(self, app):
        self.app, self.folder = app, app.folder
        self.page = app.context.new_page()
        self.reruns = Reruns(self.page)

    def open(self, path=""):
        """Load a page afresh, as a new session."""
        if not self.app.process:
            self.app.start()
        self.page.goto(f"{self.app.url}/{path}")
        self.page.locator("h1").wait_for()
        self.settle()
        return self.page

    def reload(self):
        return self.open(self.page.url.removeprefix(f"{self.app.url}/"))

    def settle(self):
        """Wait until every input has been handled and the result is drawn."""

        def settled():
            sent = self.reruns.sent
            return all(self.page.evaluate(_DRAWN) and self.reruns.finished for _ in (1, 2)) and self.reruns.sent == sent

        self._wait_until(settled, "the redraw")

    def _wait_until(self, condition, what):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, f"Waited in vain for {what}; the last rerun is {self.reruns.state}."
            self.page.wait_for_timeout(30)

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    def link_to(self, title):
        """Give the link to a page. If that is a tab, its entry of the menu is opened first."""
        sidebar, entry = self.page.get_by_test_id("stSidebar"), ENTRY_OF_TAB.get(title)
        in_menu = sidebar.get_by_role("link").get_by_text(entry or title, exact=True)
        tab = self.page.locator(".st-key-tabs").get_by_text(title, exact=True)
        if tab.count():
            return tab
        if entry is None or title == "Share":
            return in_menu
        in_menu.click()
        tab.wait_for()
        self.settle()
        return tab

    def go(self, title):
        self.link_to(title).click()
        expect(self.page.locator("h1")).to_have_text("Battery Designer" if title == "Home" else title)
        self.settle()

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button").filter(has=self.page.get_by_text(name, exact=True)).first

    def box(self, label, within=None):
        return (within or self.page).get_by_label(label, exact=True).and_(self.page.locator("input, textarea")).first

    def click(self, name, within=None):
        self.button(name, within).click()
        self.settle()

    def double_click(self, name, within=None, *, after_redraw=False):
        """Click twice on one spot, at once or after the first click's redraw, and do not wait for the result."""
        self.button(name, within).click()
        if after_redraw:
            self.settle()
        self.page.mouse.down(click_count=2)
        self.page.mouse.up(click_count=2)

    def type(self, keys, into=None, within=None, *, delay=40):
        """Type without waiting for redraws, over the text of the box labelled `into` or else wherever the focus is.

        A tab character presses Tab, and a newline Enter. `delay` is in milliseconds between keys.
        """
        if into:
            self.box(into, within).click()
            self.page.keyboard.press("ControlOrMeta+a")
        for key in keys:
            if key == "\t":
                self.page.keyboard.press("Tab", delay=delay)
            else:
                self.page.keyboard.type(key, delay=delay)

    def fill(self, label, text, within=None):
        box = self.box(label, within)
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
        sent, refused = self.reruns.sent, self.page.get_by_test_id("stFileChipIconError")
        (within or self.main).locator("input[type=file]").first.set_input_files(path)
        self._wait_until(lambda: self.reruns.sent > sent or refused.count(), "the upload")
        self.settle()

    def download(self, name):
        with self.page.expect_download() as started:
            self.page.get_by_role("button", name=name).first.click()
        path = self.folder / started.value.suggested_filename
        started.value.save_as(path)
        self.settle()
        return path

    def sees(self, text):
        expect(self.main.get_by_text(text).filter(visible=True).first).to_be_visible()


class App(Tab):
    """The server, and its first tab."""

    def __init__(self, browser, folder, width=1280, height=900, scheme="light"):
        self.folder = folder
        self.log = folder / "app.log"
        self.process = None
        self.slow = 0
        self.context = browser.new_context(viewport={"width": width, "height": height}, color_scheme=scheme)
        self.context.set_default_timeout(30_000)
        self.elsewhere = []
        self.context.on("request", self._watch)
        super().__init__(self)

    def _watch(self, request):
        if request.url.startswith("http") and not request.url.startswith(self.url):
            self.elsewhere.append(request.url)

    def command(self, port):
        streamlit = [str(Path(__file__).with_name("slowed.py")), str(self.slow)] if self.slow else ["-m", "streamlit"]
        options = [f"--server.port={port}", "--server.headless=true"]
        return [sys.executable, *streamlit, "run", str(ROOT / "app/main.py"), *options]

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
                socket.create_connection(("127.0.0.1", port)).close()
                return
            except OSError:
                assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
                time.sleep(0.02)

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

    def restart(self, path=""):
        self.page.goto("about:blank")
        self.stop()
        return self.open(path)

    def second_tab(self, path=""):
        tab = Tab(self)
        tab.open(path)
        return tab
