"""Firefox, driven over WebDriver BiDi. Playwright can drive only a build of its own."""

import json
import shutil
import subprocess
import time
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect


def firefox_path():
    return shutil.which("firefox-esr") or shutil.which("firefox")


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Waited in vain for {what}."
        time.sleep(0.05)
    return found


class Firefox:
    def __init__(self, socket):
        self._socket, self._ids = socket, count()
        #: What the page logged, uncaught errors included.
        self.logged = []
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.create", type="tab")["context"]

    def _send(self, method, **params):
        number = next(self._ids)
        self._socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self._socket.recv(120))).get("id") != number:
            self.logged.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, path, width, height):
        self._send("browsingContext.setViewport", context=self._tab, viewport={"width": width, "height": height})
        self._send("browsingContext.navigate", context=self._tab, url=path.as_uri(), wait="complete")

    def evaluate(self, expression):
        """Give the expression's value, which is JSON."""
        target, expression = {"context": self._tab}, f"JSON.stringify(({expression}) ?? null)"
        found = self._send("script.evaluate", expression=expression, target=target, awaitPromise=False)
        assert found["type"] == "success", found
        return json.loads(found["result"]["value"])

    def click(self, selector):
        """Click with the mouse, in the middle of an element."""
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{element}.getBoundingClientRect()")
        move = {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] / 2),
            "y": round(box["y"] + box["height"] / 2),
        }
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def type(self, selector, text):
        self.click(selector)
        self._act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def _act(self, kind, actions):
        self._send("input.performActions", context=self._tab, actions=[{"type": kind, "id": kind, "actions": actions}])


@contextmanager
def firefox(folder):
    """Start it with a new profile, and without a network. Downloads go to `folder`."""
    profile = folder / "profile"
    profile.mkdir()
    settings = {"browser.download.folderList": 2, "browser.download.dir": str(folder), "network.dns.disabled": True}
    settings |= {"network.proxy.type": 0, "browser.download.alwaysOpenPanel": False}
    rows = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in settings.items())
    (profile / "user.js").write_text("".join(rows), encoding="utf-8")
    command = [firefox_path(), "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            address = json.loads(wait_for(lambda: announced.exists() and announced.read_bytes(), "Firefox to start"))
            with connect(
                f"ws://{address['ws_host']}:{address['ws_port']}/session", proxy=None, max_size=None
            ) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
