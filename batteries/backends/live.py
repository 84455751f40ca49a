"""Answers from a System One server."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from threading import Event, Thread

import httpx
import msgspec

from batteries.backends.base import RunStopped
from batteries.backends.connection import Connection
from batteries.backends.endpoint import Endpoint
from batteries.backends.faults import RETRIED, Fault, Kind, fault_of, request_id_of
from batteries.backends.pacing import CONCURRENCY, MAX_CONCURRENCY, PATIENT, QUICK, Budget, Patience
from batteries.backends.throttle import Gate, Pace
from batteries.base.errors import BadInput, BatteriesError
from batteries.base.words import duration
from batteries.data.answers import LIVE, Reply, Source
from batteries.data.request import Request
from batteries.data.wire import AnswerReader, BadAnswer, decode
from batteries.design.questions import Noul, Question

_BATCH_SECONDS = 1.0
#: Requests that are in flight when a run stops are paid for, so they get this long to come back.
_GRACE_SECONDS = 3.0
_TRUNCATED = "The server says that the model read only a part of the text."


class _Usage(msgspec.Struct):
    input_tokens: int | None = None
    output_tokens: int | None = None
    #: Some servers cut a long state and say so, here or beside the usage, as a flag or a count.
    truncated: object = None


class _Body(msgspec.Struct):
    model: str
    answers: dict[str, msgspec.Raw]
    usage: _Usage | None = None
    truncated: object = None


_BODY = msgspec.json.Decoder(_Body)


class Live:
    """The backend that asks a server: many requests at once, with retries, under a rate limit and a spending cap."""

    name = LIVE

    def __init__(
        self,
        endpoint: Endpoint,
        concurrency: int = CONCURRENCY,
        patience: Patience = PATIENT,
        budget: Budget | None = None,
    ) -> None:
        if not 1 <= concurrency <= MAX_CONCURRENCY:
            raise BadInput(f"The concurrency must be from 1 to {MAX_CONCURRENCY}.")
        self.place = endpoint.url
        self.endpoint = endpoint
        self._connection = Connection(endpoint)
        self._concurrency = concurrency
        self._patience = patience
        self._budget = budget or Budget()
        # Close to the cap, the first bill must show how good the estimates are.
        self._gate, self._pace = Gate(concurrency, opened=self._budget.covers(concurrency)), Pace()
        self._readers: dict[tuple[str, str], AnswerReader] = {}
        self._halted = False
        self._in_flight = 0
        self._give_up_at = self._longest_asked = 0.0

    def answer(self, requests: Sequence[Request], stop: Event) -> Iterator[list[Reply]]:
        """Send the requests from a thread of their own, which goes on while the caller saves a batch."""
        arrived: deque[Reply] = deque()
        sent: Future[None] = Future()

        def send() -> None:
            try:
                sent.set_result(asyncio.run(self._send_all(requests, arrived.append, stop)))
            except BaseException as error:
                sent.set_exception(error)

        self._halted, self._give_up_at = False, time.monotonic() + self._patience.outage
        self._gate.clear()
        Thread(target=send, daemon=True).start()
        try:
            finished = False
            while not finished:
                finished = bool(wait([sent], _BATCH_SECONDS).done)
                yield [arrived.popleft() for _ in range(len(arrived))]
        finally:
            self._halted = True
        sent.result()

    async def _send_all(self, requests: Sequence[Request], deliver: Callable[[Reply], None], stop: Event) -> None:
        waiting = iter(requests)
        errors: list[Exception] = []

        async def work() -> None:
            try:
                for request in waiting:
                    deliver(await self._answer(request))
            except Exception as error:
                errors.append(error)
                self._halted = True

        async with self._connection:
            workers = {asyncio.create_task(work()) for _ in range(min(self._concurrency, len(requests)))}
            while workers and not (self._halted or stop.is_set()):
                _, workers = await asyncio.wait(workers, timeout=0.05)
            self._halted = True
            deadline = time.monotonic() + _GRACE_SECONDS
            while self._in_flight and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
            for worker in workers:
                worker.cancel()
        if errors:
            raise errors[0]

    async def _answer(self, request: Request) -> Reply:
        """Get one reply for a request, however many parts it takes."""
        parts, replies = deque(request.parts()), list[Reply]()
        while parts and not (replies and replies[-1].error):
            part = parts.popleft()
            try:
                replies.append(await self._send_with_retries(part))
            except Fault as fault:
                if fault.kind is Kind.TOO_LARGE and len(part.questions) > 1:
                    parts.extendleft(reversed(part.halves()))
                else:
                    replies.append(Reply(part, Source(LIVE), error=str(fault), request_id=fault.request_id))
        return joined(request, replies)

    async def _send_with_retries(self, request: Request) -> Reply:
        """Send with retries. A request keeps its place at the gate meanwhile, so a pause slows the whole run."""
        patience, failures, timeout = self._patience, 0.0, self._patience.timeout
        while True:
            await self._gate.enter()
            limit, turn = self._gate.limit, self._pace.turn(time.monotonic())
            try:
                if (delay := turn.at - time.monotonic()) > 0:
                    await asyncio.sleep(delay)
                if self._halted:
                    raise asyncio.CancelledError
                reply = await self._attempt(request, timeout)
            except Fault as fault:
                self._stop_if_hopeless(fault, failures)
                # Waiting one's turn under a rate limit is normal, and says little about this request.
                failures += 0.25 if fault.kind is Kind.RATE_LIMITED else 1
                paced = fault.kind is Kind.RATE_LIMITED and self._pace.refused(turn, fault.wait or 0, time.monotonic())
                if fault.kind in (Kind.RATE_LIMITED, Kind.OVERLOADED) and not paced:
                    self._gate.narrow(limit)
                if fault.kind not in RETRIED or failures >= patience.attempts:
                    raise
                if isinstance(fault.__cause__, TimeoutError):
                    timeout = max(timeout, min(timeout * 2, patience.longest_timeout))
                await asyncio.sleep(fault.wait or patience.pause(failures))
            else:
                self._gate.widen()
                self._give_up_at = time.monotonic() + patience.outage
                return reply
            finally:
                if self._connection.reached:
                    self._gate.open()
                self._gate.leave()

    def _stop_if_hopeless(self, fault: Fault, failures: float) -> None:
        """Stop the run if no request can succeed. `failures` are this request's earlier ones."""
        reason = None
        self._longest_asked = max(self._longest_asked, fault.wait or 0)
        if fault.kind is Kind.FATAL or (not self._connection.reached and failures >= 2):
            reason = str(fault)
        elif fault.kind not in RETRIED:
            self._give_up_at = time.monotonic() + self._patience.outage
        elif fault.wait and fault.wait > self._patience.longest_wait:
            reason = f"{fault} The service asks for a wait of {duration(fault.wait)}."
        elif time.monotonic() > self._give_up_at + self._longest_asked:
            reason = f"{fault} Nothing has been answered for {duration(self._patience.outage)}."
        if reason:
            self._halted = True
            raise RunStopped(reason)

    async def _attempt(self, request: Request, timeout: float) -> Reply:
        content, estimate, billed = msgspec.json.encode(request.body()), request.tokens(), 0
        while (reserved := self._budget.reserve(estimate, len(content))) is None:
            await asyncio.sleep(0.01)
            if self._halted:
                raise asyncio.CancelledError
        self._in_flight += 1
        started = time.perf_counter()
        try:
            async with asyncio.timeout(timeout):
                response = await self._connection.post(content)
            reply = self._read(request, response, time.perf_counter() - started)
            billed = reply.input_tokens or estimate
            return reply
        except TimeoutError as error:
            kind = Kind.PASSING if self._connection.reached else Kind.UNREACHABLE
            raise Fault(kind, f"No reply came from {self.place} within {timeout:g} s") from error
        finally:
            self._in_flight -= 1
            self._budget.settle(reserved, estimate, billed)

    def _read(self, request: Request, response: httpx.Response, seconds: float) -> Reply:
        redact = self.endpoint.redact
        try:
            body = decode(_BODY, response.content) if response.status_code == 200 else None
        except (ValueError, RecursionError):
            body = None
        if body is None:
            raise fault_of(response.status_code, response.headers, response.content, redact)
        usage = body.usage or _Usage()
        reply = Reply(
            request,
            self.endpoint.source(redact(body.model)),
            input_tokens=usage.input_tokens or 0,
            output_tokens=usage.output_tokens or 0,
            seconds=seconds,
            request_id=redact(request_id_of(response.headers)) or None,
            body=redact(response.content.decode(errors="replace")),
            truncation=_TRUNCATED if usage.truncated or body.truncated else None,
        )
        try:
            reply.answers = {question.id: self._numbers(question, body) for question in request.questions}
        except BadAnswer as error:
            reply.error = redact(str(error))
        return reply

    def _numbers(self, question: Question, body: _Body) -> tuple[float, ...]:
        if question.key not in body.answers:
            raise BadAnswer(f"The reply has no answer to “{question.key}”.")
        if len(self._readers) > 10_000:  # questions whose options come from the record never repeat
            self._readers.clear()
        name = question.key, question.fingerprint
        reader = self._readers.get(name) or self._readers.setdefault(name, AnswerReader(question))
        return reader.read(bytes(body.answers[question.key]))


def joined(request: Request, parts: Sequence[Reply]) -> Reply:
    """Join the replies to the parts of a request. A record is answered wholly, by one model, or not at all."""
    last = parts[-1]
    if len(parts) == 1 and last.request is request:
        return last
    error = last.error
    if not error and any(part.source != last.source for part in parts):
        error = "The model changed between the parts of this record's request."
    bodies = [part.body for part in parts if part.body]
    return replace(
        last,
        request=request,
        answers={} if error else {name: numbers for part in parts for name, numbers in part.answers.items()},
        error=error,
        input_tokens=sum(part.input_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        seconds=sum(part.seconds or 0 for part in parts) or None,
        truncation=next((part.truncation for part in parts if part.truncation), None),
        body=f"[{','.join(bodies)}]" if len(bodies) > 1 else next(iter(bodies), None),
    )


def check_connection(endpoint: Endpoint, model: str) -> Reply:
    """Ask one tiny question. Listing the models would not show that the key has credit, and fails on gateways."""
    request = Request(0, "test", model, '"Hello."', (Noul(key="greeting", instructions="Is this a greeting?"),))
    [reply] = [reply for batch in Live(endpoint, patience=QUICK).answer([request], Event()) for reply in batch]
    if reply.error:
        raise BatteriesError(reply.error)
    return reply
