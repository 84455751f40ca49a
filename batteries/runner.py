"""Sends requests to a backend, several at a time."""

import asyncio
from collections.abc import Callable, Iterable

from batteries.answers import Reply, Source
from batteries.backends.base import Backend
from batteries.request import Request


def run_requests(
    requests: Iterable[Request], backend: Backend, on_reply: Callable[[Reply], None], concurrency: int = 32
) -> None:
    """Hand each request's reply to `on_reply`, in the order of arrival."""
    waiting = iter(requests)

    async def work() -> None:
        for request in waiting:
            if request.problem:
                on_reply(Reply(request, Source(backend.name), error=request.problem))
            else:
                on_reply(await backend.answer(request))

    async def work_together() -> None:
        try:
            await asyncio.gather(*(work() for _ in range(concurrency)))
        finally:
            await backend.aclose()

    asyncio.run(work_together())
