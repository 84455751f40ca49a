"""A request and a response as they cross the wire, and the boundary to whatever answers."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

import msgspec
import pyarrow as pa
from multidict import CIMultiDict, MultiMapping

from batteries.backends.endpoint import SHORTEST_SECRET
from batteries.base.errors import BadInput
from batteries.data.answers import Source
from batteries.data.wire import decode

#: Twice what the service takes.
MAX_BODY = 2**26
MAX_HEADER = 2**16
#: Arrow's gzip also reads zlib's format, which HTTP calls deflate.
_CODECS = {"gzip": "gzip", "deflate": "gzip", "zstd": "zstd", "br": "brotli"}
_CREDENTIAL = re.compile("auth|cookie|secret|token$|(^|api.?|access.?|subscription.?)key$", re.IGNORECASE)
_OBJECT = msgspec.json.Decoder(dict[str, Any])


@dataclass
class Message:
    headers: MultiMapping[str]
    body: bytes

    @cached_property
    def content(self) -> bytes:
        """The body without its compression, or as it is if that cannot be undone."""
        if codec := _CODECS.get(self.headers.get("content-encoding", "").lower()):
            with suppress(OSError):
                return bytes(pa.CompressedInputStream(pa.BufferReader(self.body), codec).read(MAX_BODY))
        return self.body

    @cached_property
    def document(self) -> dict[str, Any]:
        """The body as a JSON object, which is empty if it is none."""
        try:
            return decode(_OBJECT, self.content)
        except (ValueError, RecursionError):
            return {}


@dataclass
class Call(Message):
    """A program's request."""

    method: str
    #: The path and query, as they were written.
    target: str

    @property
    def path(self) -> str:
        return urlsplit(self.target).path.rstrip("/")

    def check(self) -> None:
        """Raise BadInput unless a recording can hold this request."""
        if "multipart/" in self.headers.get("content-type", "") or self.document.get("assets"):
            raise BadInput("It has images, which a battery cannot ask about.")
        state, questions = self.document.get("state"), self.document.get("questions")
        if state is None or not questions or not isinstance(questions, dict):
            raise BadInput("It is not valid JSON with a “state” and “questions”.")

    @cached_property
    def secrets(self) -> list[str]:
        """Whatever it carries that may be a key, the longest first."""
        named = [*self.headers.items(), *parse_qsl(urlsplit(self.target).query)]
        words = [word for name, value in named if _CREDENTIAL.search(name) for word in _credentials(value)]
        return sorted({word for word in words if len(word) >= SHORTEST_SECRET}, key=len, reverse=True)


def _credentials(value: str) -> list[str]:
    scheme, _, rest = value.partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return [rest, *base64.b64decode(rest).decode().split(":", 1)]
    return [rest.strip() if scheme.lower() == "bearer" else value]


@dataclass
class Response(Message):
    status: int
    reason: str | None = None
    #: Why there is no answer, if this response is our own.
    error: str | None = None

    @classmethod
    def of(cls, document: Mapping[str, Any], status: int = 200, error: str | None = None) -> "Response":
        return cls(
            CIMultiDict({"Content-Type": "application/json"}), msgspec.json.encode(document), status, None, error
        )

    @classmethod
    def refusal(cls, status: int, error: str) -> "Response":
        """Refuse in the service's own shape, so that its SDKs show the message."""
        return cls.of({"detail": f"batteries capture: {error}"}, status, error)


class Answerer(Protocol):
    #: Where its answers come from, without the model.
    source: Source

    async def respond(self, call: Call) -> Response:
        """Give a response. A fault comes back as a refusal."""

    async def close(self) -> None: ...
