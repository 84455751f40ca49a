import base64
import errno
import gzip
import json
import socket
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pytest

from batteries.base.errors import BadInput
from batteries.formats.capture_file import CaptureFile
from batteries.workflows.capture import Capture
from tests.support.capturing import QUESTIONS, body, capturing, lines, send
from tests.support.standin import CUT_OFF, HANG, KEY, RESET, Response, StandIn

ANSWERED = json.dumps({"model": "jev-1.14.0", "answers": {"leak": {"type": "noul", "noul": 0.9}}}).encode()
CODINGS = {
    "gzip": gzip.compress,
    "deflate": zlib.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "br": lambda data: pa.compress(data, "brotli", asbytes=True),
}


@contextmanager
def answering(response):
    """A server that gives the same bytes to every request. Gives its URL, and each request's target, headers, body."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            seen.append((self.path, dict(self.headers), self.rfile.read(int(self.headers["content-length"]))))
            self.wfile.write(response)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_line_holds_the_request_and_its_answers_before_the_reply_arrives(capture, standin, out):
    asked = body("Água\u2028“fria”\n🚰")
    status, _, content = send(capture.url, asked)
    [line], reply = lines(out), json.loads(content)
    assert (status, standin.bodies) == (200, [asked])
    assert json.dumps([line["state"], line["questions"]]) == json.dumps([asked["state"], QUESTIONS])
    assert {name: line[name] for name in reply} == reply
    assert (line["requested_model"], line["backend"], line["endpoint"]) == ("jev-latest", "live", standin.url)
    assert (line["format"], datetime.fromisoformat(line["time"]).tzinfo) == (1, UTC)


@pytest.mark.parametrize(
    "fault",
    [
        None,
        Response(429, {"detail": "Slow down"}, {"retry-after-ms": 250}),
        Response(403, "<html>Blocked</html>"),
        Response(307, "", {"location": "/elsewhere", "set-cookie": f"visit={'1' * 20_000}"}),
        Response(200, "Sign in to the network"),
    ],
)
def test_the_reply_is_unchanged(capture, standin, out, fault):
    standin.fault = lambda _: fault
    replies = []
    for url in (capture.url, capture.url, standin.url):
        standin.headers.clear()  # the stand-in numbers its replies by them
        status, headers, content = send(url, body())
        replies.append((status, [each for each in headers if each[0] != "connection"], content))
        assert standin.headers[0].keys() - {"via"} == {"host", "accept-encoding", "content-length", "authorization"}
    assert replies[0] == replies[1] == replies[2]
    assert ["error" in line for line in lines(out)] == [fault is not None] * 2


def test_other_endpoints_pass_and_are_not_recorded(capture, standin, out):
    for path in ("/v1/models", "/nothing"):
        through, direct = (send(url, path=path, method="GET") for url in (capture.url, standin.url))
        assert (through[0], through[2]) == (direct[0], direct[2])
    assert (lines(out), capture.told) == ([], [])


@pytest.mark.parametrize("coding", CODINGS)
def test_compressed_bodies_pass_as_they_are_and_are_recorded_plain(coding, out, monkeypatch):
    asked, reply = CODINGS[coding](json.dumps(body()).encode()), CODINGS[coding](ANSWERED)
    head = f"HTTP/1.1 200 OK\r\nContent-Encoding: {coding}\r\nX-A: 1\r\nX-A: 2\r\nTransfer-Encoding: chunked\r\n\r\n"
    with answering(b"%s%x\r\n%s\r\n0\r\n\r\n" % (head.encode(), len(reply), reply)) as (url, seen):
        monkeypatch.setenv("TYPESAFE_BASE_URL", f"{url}/gateway/")
        with capturing(out) as capture:
            _, headers, content = send(capture.url, asked, {"Content-Encoding": coding}, "/v1/systemone?a=%2F+b")
    assert (seen[0][0], seen[0][2], content) == ("/gateway/v1/systemone?a=%2F+b", asked, reply)
    assert headers[:3] == [("content-encoding", coding), ("x-a", "1"), ("x-a", "2")]
    assert [(line["questions"], line["answers"]["leak"]["noul"]) for line in lines(out)] == [(QUESTIONS, 0.9)]


def test_no_key_is_added(capture, standin):
    assert send(capture.url, body(), {})[0] == 403
    assert "authorization" not in standin.headers[0]


@pytest.mark.parametrize(
    ("headers", "query"),
    [
        ({"Authorization": f"Bearer {KEY}"}, ""),
        ({"Authorization": f"Basic {base64.b64encode(f'token:{KEY}'.encode()).decode()}"}, ""),
        ({"X-Api-Key": KEY}, ""),
        ({}, f"?api_key={KEY}"),
    ],
)
def test_no_key_is_stored_or_told(capture, standin, out, headers, query, caplog):
    echo = Response(401, {"detail": f"{'x' * 290}{KEY} is wrong"}, {"x-typesafe-request-id": KEY})
    for fault in (echo, Response(200, {"model": KEY, "answers": {"leak": KEY}}), RESET):
        standin.fault = lambda _, fault=fault: fault
        send(capture.url, body(f"export KEY={KEY}"), headers, f"/v1/systemone{query}")
    assert send(capture.url, body(), {"Authorization": f"Bearer {KEY}\x01"})[0] == 400
    assert [line["state"]["note"] for line in lines(out)] == ["export KEY=[key]"] * 3
    assert KEY[:9] not in out.read_text() + "".join(capture.told) + caplog.text


def test_what_is_not_a_key_stays_in_the_state(capture, out):
    note = "An example: ticket-0123456789abcdef"
    send(capture.url, body(note), {"Authorization": "Bearer example", "Idempotency-Key": "ticket-0123456789abcdef"})
    assert lines(out)[0]["state"] == {"note": note}


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "pages.example"},
        {"Host": "127.0.0.1.example:80"},
        {"Host": "["},
        {"Origin": "http://localhost:3000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_web_pages_are_refused(capture, standin, out, headers):
    assert send(capture.url, body(), headers)[0] in (400, 403)
    assert (standin.headers, lines(out), len(capture.told)) == ([], [], 1)


def test_it_is_no_proxy(capture, standin):
    assert send(capture.url, body(), path=f"{standin.url}/v1/systemone")[0] == 403
    assert standin.headers == []


@pytest.mark.parametrize(
    ("content", "kind", "cause"),
    [
        (b'{"state": "half a pair \\ud83d", "questions": {"a": 1}}', "application/json", "not valid JSON"),
        (b"[" * 100_000, "application/json", "not valid JSON"),
        (json.dumps(body() | {"state": None}).encode(), "application/json", "not valid JSON"),
        (json.dumps(body() | {"assets": [{}]}).encode(), "application/json", "images"),
        (b"--x--", "multipart/form-data; boundary=x", "images"),
    ],
    ids=["surrogate", "deep", "null", "assets", "multipart"],
)
def test_what_no_recording_can_hold_is_passed_on_and_named(out, monkeypatch, content, kind, cause):
    with answering(b"HTTP/1.0 200 OK\r\n\r\n" + ANSWERED) as (url, seen):
        monkeypatch.setenv("TYPESAFE_BASE_URL", url)
        with capturing(out) as capture:
            assert send(capture.url, content, {"Content-Type": kind})[::2] == (200, ANSWERED)
    assert (seen[0][2], lines(out), capture.recorder.counts) == (content, [], {"not recorded": 1})
    assert cause in capture.told[0]


def test_a_retry_takes_the_id_of_what_failed_and_a_copy_does_not(capture, standin, out):
    faults = [Response(529), CUT_OFF, None, None, Response(422), Response(422)]
    standin.fault = lambda _: faults.pop(0)
    assert [send(capture.url, body())[0] for _ in range(6)] == [529, 502, 200, 200, 422, 422]
    assert [line["id"][-1] for line in lines(out)] == list("111234")
    assert capture.recorder.counts == {"answered": 2, "failed": 2}


def test_a_request_that_the_caller_gives_up_on_is_recorded(standin, out):
    arrived = threading.Event()
    standin.fault = lambda _: arrived.set() or HANG
    content = json.dumps(body()).encode()
    with capturing(out) as capture, socket.create_connection(("127.0.0.1", int(capture.url.split(":")[2]))) as caller:
        caller.sendall(b"POST /v1/systemone HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(content))
        caller.sendall(content)
        assert arrived.wait(60)
    assert "stopped waiting" in lines(out)[0]["error"]


def test_an_endpoint_that_is_down(out, monkeypatch):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        monkeypatch.setenv("TYPESAFE_BASE_URL", f"http://127.0.0.1:{held.getsockname()[1]}")
        with capturing(out) as capture:
            status, _, content = send(capture.url, body())
    assert status == 502
    assert "cannot be reached" in json.loads(content)["detail"]
    assert "cannot be reached" in lines(out)[0]["error"]


def test_a_loop_is_refused(out, tmp_path, monkeypatch):
    port = free_port()
    monkeypatch.setenv("TYPESAFE_BASE_URL", f"http://localhost:{port}/v1")
    with pytest.raises(BadInput, match="leads back to this capture"):
        Capture(out, port, tell=print)
    assert not out.exists()
    monkeypatch.setenv("TYPESAFE_BASE_URL", f"http://127.0.0.1:{port}")
    with capturing(out) as first:
        monkeypatch.setenv("TYPESAFE_BASE_URL", first.url)
        with capturing(tmp_path / "second.jsonl", port=port):
            status, _, content = send(first.url, body())
    assert status == 400
    assert b"leads back" in content


def test_the_environments_proxy_is_used_and_no_key_crosses_it_unencrypted(out, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login someone password from-netrc\n")
    with answering(b"HTTP/1.0 200 OK\r\n\r\n" + ANSWERED) as (url, seen):
        settings = {"TYPESAFE_BASE_URL": "http://jev.invalid", "http_proxy": url, "NETRC": str(tmp_path / "netrc")}
        for name, value in (settings | {"no_proxy": "", "NO_PROXY": ""}).items():
            monkeypatch.setenv(name, value)
        with capturing(out) as capture:
            assert b"unencrypted" in send(capture.url, body())[2]
            assert send(capture.url, body(), {})[0] == 200
    [(target, headers, _)] = seen
    assert target == "http://jev.invalid/v1/systemone"
    assert "Authorization" not in headers


def test_two_captures_share_a_file(capture, out, monkeypatch):
    with StandIn() as other:
        monkeypatch.setenv("TYPESAFE_BASE_URL", other.url)
        with capturing(out) as second, ThreadPoolExecutor(8) as pool:
            list(pool.map(lambda n: send((capture, second)[n % 2].url, body(f"{n} {'drip ' * 4000}")), range(40)))
    assert len({line["id"] for line in lines(out)}) == len({line["state"]["note"] for line in lines(out)}) == 40


def test_lines_wait_while_the_disk_is_full(capture, out, monkeypatch):
    def full(self, data):
        self._file.write(data[:50])
        raise OSError(errno.ENOSPC, "No space left on device")

    send(capture.url, body("a"))
    with monkeypatch.context() as patched:
        patched.setattr(CaptureFile, "_write", full)
        assert [send(capture.url, body(note))[0] for note in "bc"] == [200, 200]
    assert (len(lines(out)), capture.recorder.unwritten, len(capture.told)) == (1, 2, 1)
    send(capture.url, body("d"))
    assert [line["state"]["note"] for line in lines(out)] == list("abcd")


def test_a_request_for_a_gateway_does_not_reach_typesafe(capture, standin, monkeypatch):
    monkeypatch.setattr("batteries.workflows.capture.forwarding.TYPESAFE", standin.url)
    for_a_gateway = body() | {"model": "typesafe/jev-1.14"}
    for request, key in (body(), "sk-or-v1-0123456789"), (for_a_gateway, "another-key-0123456789"):
        status, _, content = send(capture.url, request, {"Authorization": f"Bearer {key}"})
        assert status == 400 and b"Set TYPESAFE_BASE_URL to the gateway" in content
    assert not standin.bodies and send(capture.url, body())[0] == 200
