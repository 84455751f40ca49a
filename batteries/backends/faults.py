"""What a refusal means: whether to try again, and one sentence for the user."""

import math
import re
import time
from collections.abc import Callable, Mapping
from email.utils import parsedate_to_datetime
from enum import Enum, auto

import msgspec

from batteries.data.field_values import as_number

_MAX_DETAIL = 300
_UNKNOWN_MODEL = re.compile(r"^(body\.)?model: |\b(unknown|unsupported|invalid|no such) model\b", re.IGNORECASE)
#: A 403 in JSON is about the key, unless a gateway's filter objects to this one text.
_MODERATION = re.compile(r"moderat|flagged|guardrail|content (filter|policy)", re.IGNORECASE)


class Kind(Enum):
    """What to do about a fault."""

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
    """A request that got no answer. Its message is the record's error."""

    def __init__(self, kind: Kind, cause: str, request_id: str | None = None, wait: float | None = None) -> None:
        super().__init__(f"{cause}; request id {request_id}." if request_id else f"{cause}.")
        self.kind = kind
        self.request_id = request_id
        #: How many seconds the server asked us to wait.
        self.wait = wait


def request_id_of(headers: Mapping[str, str]) -> str:
    """Give the server's id for a request, as text even where the header's bytes are not."""
    return (headers.get("x-typesafe-request-id") or headers.get("x-request-id", "")).encode(errors="replace").decode()


def fault_of(status: int, headers: Mapping[str, str], content: bytes, redact: Callable[[str], str]) -> Fault:
    """Explain a response that holds no answers."""
    try:
        error_type, detail = _explanation(msgspec.json.decode(content))
    except (ValueError, RecursionError):
        error_type, detail = None, ""
    kind, cause = _meaning(status, error_type, detail)
    detail = " ".join(redact(detail).split())[:_MAX_DETAIL].rstrip(".")
    sentence = f"{cause} (HTTP {status}): “{detail}”" if detail else f"{cause} (HTTP {status})"
    return Fault(kind, sentence, redact(request_id_of(headers)) or None, _wait(headers))


def _meaning(status: int, error_type: str | None, detail: str) -> tuple[Kind, str]:
    """Classify a refusal, and give its cause in words. `error_type` is None if the body was not JSON."""
    if status == 413 or error_type == "max_tokens_exceeded":
        return Kind.TOO_LARGE, "The record is too large for the model, even with one question"
    if status == 401 or error_type == "authentication_error":
        return Kind.FATAL, "The API key is missing or was not accepted"
    if status == 402 or error_type == "billing_error":
        return Kind.FATAL, "The account has no credit left"
    if status in (400, 404, 422) and _is_about_model(status, detail):
        return Kind.FATAL, "The endpoint does not know the model"
    if status in (404, 405):
        return Kind.FATAL, "There is no System One server at this address"
    if 300 <= status < 400:
        return Kind.FATAL, "The endpoint redirects elsewhere, and redirects are never followed; give its new address"
    if status == 403 and error_type is None:
        return Kind.REFUSED, "A firewall blocked the request, as it may for text that looks like a shell command"
    if status == 403 and not _MODERATION.search(detail):
        return Kind.FATAL, "The key may not be used for this"
    if status == 429:
        return Kind.RATE_LIMITED, "The rate limit was reached"
    if status in (503, 529):
        return Kind.OVERLOADED, "The service is overloaded"
    if status == 408 or status >= 500:
        return Kind.PASSING, "The service failed"
    if status == 200:
        return Kind.PASSING if error_type is None else Kind.REFUSED, "The reply is not a whole System One reply"
    return Kind.REFUSED, "The service refused the request"


def _is_about_model(status: int, detail: str) -> bool:
    """Tell a refused model from a refused record. A 422 names the faulty part, which may be a field of the state."""
    if status == 422:
        return bool(_UNKNOWN_MODEL.search(detail))
    return "model" in detail.lower() and not any(word in detail.lower() for word in ("token", "context"))


def _explanation(body: object) -> tuple[str, str]:
    """Find the error's type and message, in TypeSafe's shapes or a gateway's, but not the `input` that it echoes."""
    match body:
        case str():
            return _relayed(body) or ("", body)
        case list():
            return "", "; ".join(_explanation(problem)[1] for problem in body[:3])
        case {"loc": list(place), "msg": str(message)}:
            return "", f"{'.'.join(map(str, place))}: {message}"
        case {"detail": inner} | {"error": inner} if inner:
            return _explanation(inner)
        case dict():
            message = str(body.get("message") or "")
            return _relayed(message) or (str(body.get("error_type") or body.get("type") or ""), message)
    return "", ""


def _relayed(message: str) -> tuple[str, str] | None:
    """Explain the service's own error where a gateway quotes it in a message, as in `HTTP 400: {"detail": ...}`."""
    _, brace, rest = message.partition("{")
    try:
        found = _explanation(msgspec.json.decode(brace + rest))
    except ValueError:
        return None
    return found if any(found) else None


def _wait(headers: Mapping[str, str]) -> float | None:
    """Read how many seconds the server asks us to wait."""
    if (milliseconds := as_number(headers.get("retry-after-ms"))) is not None:
        return max(milliseconds / 1000, 0)
    given = headers.get("retry-after", "")
    if (seconds := as_number(given)) is not None:
        return max(seconds, 0)
    try:
        return max(math.ceil(parsedate_to_datetime(given).timestamp() - time.time()), 0)
    except ValueError:
        return None
