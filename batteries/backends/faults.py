"""What a refusal means: whether to try again, and one sentence for the user."""

import math
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from enum import Enum, auto

import msgspec

from batteries.data.field_values import as_number

_LONGEST_DETAIL = 300


class Kind(Enum):
    #: Worth another try: as it is, or after slowing down.
    PASSING = auto()
    OVERLOADED = auto()
    RATE_LIMITED = auto()
    UNREACHABLE = auto()
    #: Worth trying with fewer questions.
    TOO_LARGE = auto()
    #: This record fails, or every record would.
    REFUSED = auto()
    FATAL = auto()


RETRIED = (Kind.PASSING, Kind.OVERLOADED, Kind.RATE_LIMITED, Kind.UNREACHABLE)


class Fault(Exception):
    def __init__(self, kind: Kind, cause: str, request_id: str | None = None, wait: float | None = None) -> None:
        super().__init__(f"{cause}; request id {request_id}." if request_id else f"{cause}.")
        self.kind = kind
        self.request_id = request_id
        #: How many seconds the server asked us to wait.
        self.wait = wait


def request_id_of(headers: Mapping[str, str]) -> str:
    """A header's bytes need not be text."""
    return (headers.get("x-typesafe-request-id") or headers.get("x-request-id", "")).encode(errors="replace").decode()


def fault_of(status: int, headers: Mapping[str, str], content: bytes, redact: Callable[[str], str]) -> Fault:
    try:
        error_type, detail = _explanation(msgspec.json.decode(content))
    except (ValueError, RecursionError):
        error_type, detail = None, ""
    kind, cause = _meaning(status, error_type, detail)
    detail = " ".join(redact(detail).split())[:_LONGEST_DETAIL].rstrip(".")
    sentence = f"{cause} (HTTP {status})" + f": “{detail}”" * bool(detail)
    return Fault(kind, sentence, redact(request_id_of(headers)) or None, _wait(headers))


def _meaning(status: int, error_type: str | None, detail: str) -> tuple[Kind, str]:
    """`error_type` is None if the body was not JSON."""
    about_model = "model" in detail.lower() and not any(word in detail.lower() for word in ("token", "context"))
    if status == 413 or error_type == "max_tokens_exceeded":
        return Kind.TOO_LARGE, "The record is too large for the model, even with one question"
    if status == 401 or error_type == "authentication_error":
        return Kind.FATAL, "The API key is missing or was not accepted"
    if status == 402 or error_type == "billing_error":
        return Kind.FATAL, "The account has no credit left"
    if status in (400, 404) and about_model:
        return Kind.FATAL, "The endpoint does not know the model"
    if status in (404, 405):
        return Kind.FATAL, "There is no System One server at this address"
    if 300 <= status < 400:
        return Kind.FATAL, "The endpoint redirects elsewhere, and redirects are never followed; give its new address"
    if status == 403 and error_type is None:
        return Kind.REFUSED, "A firewall blocked the request, as it may for text that looks like a shell command"
    if status == 429:
        return Kind.RATE_LIMITED, "The rate limit was reached"
    if status in (503, 529):
        return Kind.OVERLOADED, "The service is overloaded"
    if status == 408 or status >= 500:
        return Kind.PASSING, "The service failed"
    if status == 200:
        return Kind.PASSING if error_type is None else Kind.REFUSED, "The reply is not a whole System One reply"
    return Kind.REFUSED, "The service refused the request"


def _explanation(body: object) -> tuple[str, str]:
    """The error's type and message, in TypeSafe's shapes or a gateway's. `input` echoes the record: it is unread."""
    match body:
        case str():
            return "", body
        case list():
            return "", "; ".join(_explanation(problem)[1] for problem in body[:3])
        case {"loc": list(place), "msg": str(message)}:
            return "", f"{'.'.join(map(str, place))}: {message}"
        case {"detail": inner} | {"error": inner} if inner:
            return _explanation(inner)
        case dict():
            return str(body.get("error_type") or body.get("type") or ""), str(body.get("message") or "")
    return "", ""


def _wait(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := as_number(headers.get("retry-after-ms"))) is not None:
        return max(milliseconds / 1000, 0)
    given = headers.get("retry-after", "")
    if (seconds := as_number(given)) is not None:
        return max(seconds, 0)
    try:
        return max(math.ceil(parsedate_to_datetime(given).timestamp() - time.time()), 0)
    except ValueError:
        return None
