"""The endpoint on loopback, which serves programs on this machine and no web page."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit

from aiohttp import web

from batteries.base.hosting import is_loopback
from batteries.workflows.capture.messages import MAX_BODY, MAX_HEADER, Answerer, Call, Response
from batteries.workflows.capture.recorder import Recorder

#: Requests that are in flight at the end are paid for, so they get this long to come back.
_GRACE_SECONDS = 3.0
#: aiohttp gives these to a response that lacks them.
_DEFAULT_HEADERS = ("Server", "Date", "Content-Type")
_ADDED = web.ResponseKey("added", list[str])


@asynccontextmanager
async def serving(listener: socket.socket, answerer: Answerer, recorder: Recorder) -> AsyncIterator[None]:
    """Answer and record the requests that come to a socket."""

    async def exchange(request: web.Request) -> Response:
        if cause := _refusal(request):
            recorder.note(f"A request was refused. {cause}")
            return Response.refusal(403, cause)
        try:
            call = Call(request.headers, await request.read(), request.method, request.raw_path)
        except web.HTTPRequestEntityTooLarge:
            recorder.note(cause := f"A request may have up to {MAX_BODY:,} bytes.")
            return Response.refusal(413, cause)
        response = Response.refusal(408, "The program or the capture stopped waiting for the reply.")
        try:
            response = await answerer.respond(call)
        finally:  # also when the caller hangs up, which cancels this task
            if call.method == "POST":
                recorder.record(call, response)
        return response

    async def handle(request: web.Request) -> web.Response:
        given = await exchange(request)
        response = web.Response(body=given.body, status=given.status, reason=given.reason, headers=given.headers)
        response[_ADDED] = [name for name in _DEFAULT_HEADERS if name not in given.headers]
        return response

    async def drop_added_headers(_: web.Request, response: web.StreamResponse) -> None:
        for name in response.get(_ADDED, ()):
            response.headers.popall(name, None)

    app = web.Application(client_max_size=MAX_BODY)
    app.router.add_route("*", "/{path:.*}", handle)
    app.on_response_prepare.append(drop_added_headers)
    # aiohttp logs a malformed request by quoting it, key and all.
    quiet = logging.Logger("capture")
    quiet.addHandler(_WithoutDetails(recorder))
    runner = web.AppRunner(
        app,
        access_log=None,
        logger=quiet,
        auto_decompress=False,
        max_field_size=MAX_HEADER,
        handler_cancellation=True,
        shutdown_timeout=_GRACE_SECONDS,
    )
    await runner.setup()
    try:
        await web.SockSite(runner, listener, backlog=socket.SOMAXCONN).start()
        yield
    finally:
        await runner.cleanup()
        await asyncio.sleep(0)  # the handlers that were cancelled write their lines
        await answerer.close()


class _WithoutDetails(logging.Handler):
    """Tells the server's errors by their kind alone."""

    def __init__(self, recorder: Recorder) -> None:
        super().__init__(logging.ERROR)
        self._recorder = recorder

    def emit(self, record: logging.LogRecord) -> None:
        kind = type(record.exc_info[1]).__name__ if record.exc_info else "unknown cause"
        self._recorder.note(f"A request could not be handled ({kind}).")


def _refusal(request: web.Request) -> str | None:
    """Say why a request is not served, if it is not. A page can reach loopback, also under a host name of its own."""
    if "origin" in request.headers or "sec-fetch-site" in request.headers:
        return "Web pages are not served. Point a program at this address."
    with suppress(ValueError):
        if request.raw_path.startswith("/") and is_loopback(urlsplit(f"//{request.host}").hostname or ""):
            return None
    return "Only requests to 127.0.0.1 or localhost are served."
