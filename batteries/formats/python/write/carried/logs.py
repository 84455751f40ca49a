"""Logging what a module asked and decided, as the lines of a recording."""

# ruff: noqa: F821  (the exported module defines the annotated names)

import hashlib
import json
import logging
import os
import pathlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

import typesafe_sdk as ts

LOG_ORIGIN: dict[str, Any]


@dataclass(frozen=True)
class AnswerLog:
    """A file that gets a line for each record. Threads and processes may share it."""

    path: str | os.PathLike[str]
    text: bool = False
    """Whether to write the record itself, and not only its answers and outcomes."""
    id: str | int | None = None
    """The record's id, by which it can be looked up and labelled."""

    def append(self, entry: "LogEntry") -> None:
        """Write an entry's line. A fault is only reported, so that it never costs the caller a decision."""
        try:
            line = entry.line(text=self.text) | ({} if self.id is None else {"id": self.id})
            line = json.loads(json.dumps(line, default=str), parse_constant=lambda _: None)  # JSON has no NaN
            data = f"{json.dumps(line, ensure_ascii=False)}\n".encode(errors="replace")
            with pathlib.Path(self.path).open("ab") as file:
                file.write(data)  # in one piece, so that lines never mix
        except Exception:
            logging.getLogger(__name__).exception("Could not write to %s.", self.path)


@dataclass
class LogEntry:
    """What was asked and decided about one record."""

    state: Any
    meta: Any = None
    # Picks what may be logged of the state and meta when the text is not.
    rule_fields: Callable[[Any, Any], dict[str, Any]] | None = None
    questions: Any = field(default_factory=dict)
    response: ts.SystemOneResponse | None = None
    # Further requests about the record, each with its answers.
    stages: list[dict[str, Any]] = field(default_factory=list)
    outcomes: dict[str, str] | None = None
    error: str | None = None

    async def send(self, sender: Callable[..., Any], state: Any, questions: Any, client: Any) -> ts.SystemOneResponse:
        """Make the request, and keep its questions and reply."""
        self.questions = questions
        response: ts.SystemOneResponse = await sender(state, questions, client)
        self.response = response
        return response

    def line(self, *, text: bool) -> dict[str, Any]:
        # Only the time tells apart the lines of requests that failed together.
        line = {"time": datetime.now().astimezone().isoformat(timespec="microseconds"), **LOG_ORIGIN}
        endpoint = re.sub(r"(?<=//)[^/]*@|[?#].*", "", os.environ.get("TYPESAFE_BASE_URL", "")).strip().rstrip("/")
        if endpoint not in ("", "https://api.typesafe.ai"):
            line.setdefault("endpoint", endpoint)
        line["fingerprints"] = {key: wording_hash(question) for key, question in self.questions.items()}
        if self.error is None:
            replies = self.response.answers if self.response else {}
            line["answers"] = {key: replies[key].model_dump(mode="json", exclude={"legend"}) for key in self.questions}
            line["model"] = self.response and self.response.model
        if text:
            sent, given = (part if isinstance(part, dict) else {} for part in (self.state, self.meta))
            meta = {name: value for name, value in given.items() if name not in sent or sent[name] is not value}
            line |= {"state": self.state, "meta": meta or None, "stages": self.stages or None}
        else:
            line["meta"] = self.rule_fields and self.rule_fields(self.state, self.meta)
        line |= {"outcomes": self.outcomes, "error": self.error}
        return {name: part for name, part in line.items() if part is not None}


@contextmanager
def log_entry(log_to: AnswerLog | None, entry: LogEntry) -> Iterator[LogEntry]:
    """Log an entry when the block ends, however it ends."""
    try:
        yield entry
    except BaseException as error:  # a caller's timeout arrives as a cancellation
        entry.error = brief_cause(error)
        raise
    finally:
        if log_to:
            log_to.append(entry)


def brief_cause(error: BaseException) -> str:
    """Name an error without its message, which may quote the record or the key."""
    status = f" (HTTP {error.status})" if isinstance(error, ts.TypeSafeAPIError) else ""
    return type(error).__name__ + status


def wording_hash(question: Any) -> str:
    """Hash a question as it was sent, so that its answers are never taken for those to another wording."""
    parts = dict(question)
    body = {name: parts[name] for name in ("type", "instructions", "criteria") if parts.get(name) is not None}
    text = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
    text = re.sub(r'"(?:\\.|[^"\\])*"|([\d.]+)e([-+]\d+)', plain_exponent, text)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def plain_exponent(found: re.Match[str]) -> str:
    """Spell a number as fingerprints do: 0.00001, 1e-6 and 1e16. A string stays as it is."""
    digits, power = found.groups()
    if digits is None:
        return found[0]
    return "0.0000" + digits.replace(".", "") if power == "-05" else f"{digits}e{int(power)}"
