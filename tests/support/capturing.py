"""A capture in a thread or in a process of its own, and a client that sends and shows exactly the bytes."""

import asyncio
import http.client
import json
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from pathlib import Path

from batteries.workflows.capture import Capture
from tests.support.standin import KEY

BATTERIES = str(Path(sys.executable).with_name("batteries"))
QUESTIONS = {
    "leak": {"type": "noul", "instructions": "Does the note report a leak?"},
    "crew": {"type": "choice", "instructions": "Who repairs this?", "criteria": {"plumber": "Pipes", "joiner": None}},
    "harm": {"type": "score", "instructions": "How bad is it?", "criteria": ["Cosmetic", "Stops work"]},
}


def body(note="The tap drips.", questions=QUESTIONS):
    return {"model": "jev-latest", "state": {"note": note}, "questions": questions}


def send(url, content=None, headers=None, path="/v1/systemone", method="POST", timeout=60):
    """Give the status, headers and bytes of the response."""
    content = json.dumps(content, indent=1).encode() if isinstance(content, dict) else content
    with closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=timeout)) as connection:
        connection.request(method, path, content, {"Authorization": f"Bearer {KEY}"} if headers is None else headers)
        response = connection.getresponse()
        kept = [(name.lower(), value) for name, value in response.getheaders()]
        return response.status, kept, response.read()


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@contextmanager
def capturing(out, backend=None, port=0):
    """Serve from a thread. What the capture tells is in its `told`."""
    told, stop = [], threading.Event()
    with Capture(out, port, backend, tell=told.append) as capture:
        capture.told = told
        thread = threading.Thread(target=asyncio.run, args=[capture.serve_during(lambda: asyncio.to_thread(stop.wait))])
        thread.start()
        try:
            yield capture
        finally:
            stop.set()
            thread.join()


@contextmanager
def started(*arguments, **options):
    """Run `batteries capture`, and give its process and the first line of its output."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([BATTERIES, "capture", *map(str, arguments)], **pipes | options) as process:
        try:
            yield process, process.stdout.readline().strip().removeprefix("TYPESAFE_BASE_URL=")
        finally:
            process.kill()
