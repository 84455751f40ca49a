"""A loopback server that speaks the published System One contract. Its answers are made up, and mean nothing."""

import asyncio
import json
import random
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path

KEY = "standin-key-0123456789"
#: Faults below HTTP: the connection is reset, no reply ever comes, or the body stops halfway.
RESET, HANG, CUT_OFF = "reset", "hang", "cut off"


@dataclass
class Response:
    status: int
    #: Text is sent as it is; anything else as JSON.
    body: object = ""
    headers: dict = field(default_factory=dict)


def refusal(status, error_type, message=None):
    return Response(status, {"detail": {"error_type": error_type} | ({"message": message} if message else {})})


def made_up(state, question):
    """An answer that depends on the state and the question's body alone. Most are confident, and some are not."""
    chance = random.Random(json.dumps([state, question]))
    if question["type"] == "noul":
        return {"type": "noul", "noul": round(chance.betavariate(0.4, 0.5), 2)}
    criteria = question["criteria"]
    size = len(criteria)
    weights = [chance.random() ** 4 / size for _ in criteria]
    weights[chance.randrange(size)] += chance.random() ** 2 * 4 + 0.01
    total = sum(weights)
    exact = [weight / total for weight in weights]
    mode = exact.index(max(exact))
    if question["type"] == "choice":
        names = list(criteria)
        shuffled = chance.sample(range(size), size)
        return {
            "type": "choice",
            "choice": names[mode],
            "confidence": round((exact[mode] - 1 / size) / (1 - 1 / size), 2) if size > 1 else 1.0,
            "probabilities": {names[n]: round(exact[n], 2) for n in shuffled},
        }
    spread = sum(p * abs(n - mode) for n, p in enumerate(exact))
    return {
        "type": "score",
        "score": round(sum(n * p for n, p in enumerate(exact)), 2),
        "confidence": round(max(0, 1 - spread * size / (size * size // 4)), 2) if size > 1 else 1.0,
        "legend": {str(n): level for n, level in enumerate(criteria)},
        "probabilities": {str(n): round(p, 2) for n, p in enumerate(exact)},
    }


class StandIn:
    """`with StandIn() as server:` serves at `server.url`. Every attribute may be changed while it runs."""

    def __init__(self, latency=0.0, rate=None):
        self.latency = latency
        #: Requests a second, beyond which the reply is 429.
        self.rate = rate
        #: Whether that is counted in whole seconds, with `Retry-After: 1`, rather than by a token bucket.
        self.in_windows = False
        #: None accepts any key, or none.
        self.key = KEY
        #: The version that each accepted model name resolves to.
        self.models = {"jev-1.13.0": "jev-1.13.0"} | dict.fromkeys(
            ("jev-1.14.0", "jev-latest", "jev-preview"), "jev-1.14.0"
        )
        #: body -> answers by key, in place of the scripted or made-up ones.
        self.answer = None
        #: body -> a Response, RESET, HANG or CUT_OFF in place of the usual reply, or None.
        self.fault = None
        #: The body and headers of every request, and the bodies of those that were answered in full.
        self.bodies, self.headers, self.answered = [], [], []
        self._script = {}
        self._allowance, self._counted_at = 0.0, 0.0

    def script(self, path):
        """Answer a recording's states as recorded, under the recorded model."""
        for text in Path(path).read_text(encoding="utf-8").splitlines():
            line = json.loads(text)
            self._script.setdefault(json.dumps(line["state"]), line)

    def __enter__(self):
        ready = threading.Event()
        self._thread = threading.Thread(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        self._thread.start()
        ready.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    async def _serve(self, ready):
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        server = await asyncio.start_server(self._converse, "127.0.0.1", 0, backlog=1024)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        ready.set()
        await self._stop.wait()
        server.close()

    async def _converse(self, reader, writer):
        try:
            while await self._exchange(reader, writer):
                await writer.drain()
        except (asyncio.IncompleteReadError, asyncio.CancelledError, ConnectionError):
            pass
        finally:
            writer.close()

    async def _exchange(self, reader, writer):
        """Serve one request, and say whether the connection goes on."""
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
        due = time.monotonic() + self.latency
        headers = {name.lower(): value for name, _, value in (line.partition(": ") for line in lines)}
        data = await reader.readexactly(int(headers.get("content-length", 0)))
        self.headers.append(headers)
        body = json.loads(data) if data else None
        fault = None
        if body is not None:
            self.bodies.append(body)
            fault = self.fault and self.fault(body)
        if fault == RESET:
            writer.transport.abort()
            return False
        if fault == HANG:
            await reader.read()
            return False
        response = fault if isinstance(fault, Response) else self._respond(first.split()[:2], headers, body)
        if response.status == 200:
            await asyncio.sleep(due - time.monotonic())
        is_text = isinstance(response.body, str)
        content = (response.body if is_text else json.dumps(response.body)).encode()
        sent = {
            "content-type": "text/html" if is_text else "application/json",
            "content-length": len(content),
            "x-typesafe-request-id": f"req_{len(self.headers):032x}",
        } | response.headers
        head = f"HTTP/1.1 {response.status} -\r\n" + "".join(f"{name}: {value}\r\n" for name, value in sent.items())
        if body is not None and response.status == 200 and not fault:
            self.answered.append(body)
        writer.write(f"{head}\r\n".encode() + (content[: len(content) // 2] if fault == CUT_OFF else content))
        return fault != CUT_OFF

    def _respond(self, route, headers, body):
        if self.key and headers.get("authorization") != f"Bearer {self.key}":
            return refusal(401 if "authorization" in headers else 403, "authentication_error", "The key is not known.")
        if route == ["GET", "/v1/models"]:
            aliases = [name for name, version in self.models.items() if name != version]
            listed = [{"name": name, "description": name, "release_date": "2026-10-14T00:00:00Z"} for name in aliases]
            return Response(200, {"models": listed})
        if route != ["POST", "/v1/systemone"]:
            return Response(404, {"detail": "Not Found"})
        return self._throttled() or self._invalid(body) or self._answers(body)

    def _throttled(self):
        """The bucket holds a quarter of a second's requests."""
        if self.rate is None:
            return None
        now = time.monotonic()
        if self.in_windows:
            self._allowance = (self._allowance if int(now) == self._counted_at else self.rate) - 1
            self._counted_at = int(now)
            return Response(429, {"detail": "Too many requests"}, {"retry-after": 1}) if self._allowance < 0 else None
        self._allowance = min(max(1, self.rate / 4), self._allowance + (now - self._counted_at) * self.rate)
        self._counted_at = now
        if self._allowance >= 1:
            self._allowance -= 1
            return None
        wait = round((1 - self._allowance) / self.rate * 1000) + 1
        return Response(429, {"detail": "Too many requests"}, {"retry-after-ms": wait})

    def _invalid(self, body):
        for name in ("state", "model", "questions"):
            if body.get(name) is None or (name == "questions" and not body[name]):
                return Response(422, {"detail": [{"type": "missing", "loc": ["body", name], "msg": "Field required"}]})
        if len(body) > 3 or "" in body["questions"]:
            return Response(400, {"detail": "An unknown field, or an empty key"})
        if body["model"] not in self.models:
            return refusal(400, "api_usage_error", f"Unknown model: {body['model']}")
        for question in body["questions"].values():
            if len(question.get("criteria") or ()) > {"noul": 2, "choice": 255, "score": 10}[question["type"]]:
                return Response(400, {"detail": "Too many criteria"})
        state, sizes = _tokens(body["state"]), [_tokens(question) for question in body["questions"].values()]
        if state + max(sizes) > 32_000 or state + sum(sizes) > 64_000:
            return refusal(400, "max_tokens_exceeded")
        return None

    def _answers(self, body):
        state, questions = body["state"], body["questions"]
        line = self._script.get(json.dumps(state), {})
        if self.answer:
            answers = self.answer(body)
        else:
            recorded = line.get("answers", {})
            answers = {key: recorded.get(key) or made_up(state, question) for key, question in questions.items()}
        usage = {"input_tokens": 270 + _tokens([state, questions]), "output_tokens": 15 * len(questions)}
        return Response(
            200, {"model": line.get("model") or self.models[body["model"]], "answers": answers, "usage": usage}
        )


def _tokens(value):
    return round(len(json.dumps(value, ensure_ascii=False, separators=(",", ":"))) / 4.5)
