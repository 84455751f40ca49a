"""The boundary between the runner and whatever answers."""

from typing import Protocol

from batteries.answers import Reply
from batteries.request import Request


class Backend(Protocol):
    name: str

    async def answer(self, request: Request) -> Reply:
        """A fault of this one request comes back as a reply with an error. One that dooms the run is raised."""

    async def aclose(self) -> None: ...
