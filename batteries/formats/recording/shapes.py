"""Finding a request and its answers in one entry of a log by their shape, whichever program wrote it.

Only what is recognised is taken, so headers and keys stay behind.
"""

import re
from collections.abc import Collection, Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from batteries.base.moments import moment_of
from batteries.design.battery import Battery
from batteries.formats.recording.entries import objects_in
from batteries.formats.recording.secrets import error_text, without_secrets

Object = dict[str, Any]

_KINDS = ("noul", "choice", "score")
#: Users' own content, in which nothing is looked for.
_CONTENT = frozenset({"state", "expect", "label", "labels", "meta", "provenance", "stages", "headers", "outcomes"})
_WORTH_PARSING = re.compile(r"noul|choice|score|detail|error")
_OUTCOME = re.compile(r"\w[\w .-]{0,39}")
_REQUESTS = ("request", "req", "input", "inputs", "payload", "body", "json")
#: What a key stands for, going by its name in lower case and without punctuation. The first that fits counts.
_ROLES = {
    "time": r".*(time|timestamp|timeunixnano)|ts|date|(created|logged|started|sent)(at)?|starteddatetime",
    "outcome": r"(final|program)?(outcome|decision|route|routedto|routing|action|verdict|result|disposition)",
    "conversation": r"(conversation|session|dialog|dialogue|chat)id",
    "parent": r"parent(span)?id",
    "span": r"spanid",
    "call": r"(request|req|call|correlation)id",
    "group": r".*(trace|thread|process|run|user|customer|account|tenant|org|organization|project|model|key)id",
    "error": r"err|error|errormessage|exception|exceptionmessage|detail",
    "status": r"status|statuscode",
}
_ID = re.compile(r"(^|[_.-])(?i:id|uuid)$|[a-z]I[dD]$")


@dataclass(frozen=True)
class Hints:
    """What the reader of a log knows beforehand: the ids of the records, and the names of the decisions."""

    ids: Container[str] = ()
    decisions: Collection[str] = ()

    @classmethod
    def of(cls, battery: Battery, ids: Container[str] = ()) -> "Hints":
        return cls(ids, [decision.name for decision in battery.policy.decisions])


class Entry:
    """One entry of a log, searched from the outside in."""

    def __init__(self, top: Object) -> None:
        self.top = top
        #: Each different set of questions and of answers, with the object that holds it.
        self.requests, self.responses = list[tuple[Object, Object]](), list[tuple[Object, Object]]()
        self.named: dict[str, list[tuple[str, Any]]] = {}
        self.lists: list[list[Any]] = []
        holders = [top]
        for holder in holders:
            for key, role in _roles(tuple(holder)):
                if role != "id" or holder is top:
                    self.named.setdefault(role, []).append((key, holder[key]))
            for key, value in holder.items():
                kind = type(value)
                if kind is str:
                    if "{" not in value or key in _CONTENT or not _WORTH_PARSING.search(value):
                        continue
                    value = objects_in(value)
                elif kind is list and key not in _CONTENT:
                    self.lists.append(value)
                    value = _attributes(value)
                elif kind is not dict or key in _CONTENT:
                    continue
                if not value:
                    continue
                if (found := self._list_for(key, value)) is None:
                    holders.append(value)
                elif not found or value != found[0][0]:
                    found.append((value, holder))

    def _list_for(self, key: str, value: Object) -> list[tuple[Object, Object]] | None:
        first = next(iter(value.values()))
        if type(first) is not dict:
            return None
        # Under their usual keys, faulty ones are taken too: answers must not pass for having no wording.
        if key in ("questions", "answers") and not first.keys().isdisjoint(("type", "instructions", *_KINDS)):
            return self.requests if key == "questions" else self.responses
        if (kind := first.get("type")) not in _KINDS:
            return None
        return self.responses if kind in first else self.requests

    def first(self, role: str) -> Any:
        return self.named[role][0][1] if role in self.named else None

    def inner(self) -> Iterator[Any]:
        """Give the entries within one that holds several, or that holds none outside of its lists."""
        if len(self.responses) > 1 and "answers" not in self.top:
            for key, value in self.top.items():
                if isinstance(value, dict) and value:
                    yield {"id": key} | (value if self._list_for(key, value) is None else {"answers": value})
        elif not (self.requests or self.responses or "state" in self.top):
            yield from (item for items in self.lists for item in items if isinstance(item, dict | list))

    def ids(self) -> Object:
        """Give the ids by which a response that is logged apart names its request."""
        return dict(self.named.get("call") or self.named.get("id") or ())

    def line(self, hints: Hints) -> Object:
        """Give the parts of a recording's line that the entry has."""
        top = self.top
        questions, request = self.requests[0] if self.requests else (None, {})
        answers, response = self.responses[0] if self.responses else (None, {})
        holders = request, top, response, *(top[name] for name in _REQUESTS if type(top.get(name)) is dict)
        state = next((holder["state"] for holder in holders if "state" in holder), None)
        if answers is None and "state" in top:
            answers = top.get("answers")  # however odd, so that the fault is told
        models = (holder.get("model") for holder in (response, top, request))
        line = {
            "id": self._id(hints),
            "state": state,
            "expect": top.get("expect") or _object(top.get("label")) or _object(top.get("labels")),
            "meta": self._meta(),
            "model": next((model for model in models if type(model) is str), None),
            "questions": questions,
            "answers": answers,
            "error": None if answers else self._error(),
            "time": next((stamp for _, stamp in self.named.get("time", ()) if moment_of(stamp)), None),
            "outcomes": self._outcomes(hints),
        }
        return {key: part for key, part in line.items() if part is not None} | _own_parts(top)

    def _id(self, hints: Hints) -> str | int | None:
        own = self.top.get("id")
        named = [value for role in ("id", "call", "span") for _, value in self.named.get(role, ())]
        given = [value for value in (own, *named) if type(value) in (str, int)]
        if "state" in self.top or not given:
            return own if type(own) in (str, int) else None
        return next((value for value in given if str(value) in hints.ids), given[0])

    def _meta(self) -> Any:
        """Keep the entry's own meta, and its conversation, whose turns are not independent evidence."""
        meta, talk = without_secrets(self.top.get("meta")), self.first("conversation")
        if meta is not None and not isinstance(meta, dict):
            return meta if "state" in self.top else None
        return {"conversation_id": talk} | (meta or {}) if type(talk) in (str, int) else meta

    def _outcomes(self, hints: Hints) -> Object | None:
        """Give what may be the program's own outcomes, under the names that it logs them by."""
        if own := _object(self.top.get("outcomes")):
            return own
        given = [*self.named.get("outcome", ()), *((name, self.top.get(name)) for name in hints.decisions)]
        return {key: value for key, value in given if type(value) is str and _OUTCOME.fullmatch(value)} or None

    def _error(self) -> str | None:
        if told := next((error for _, error in self.named.get("error", ()) if error), None):
            return error_text(told)
        for _, status in self.named.get("status", ()):
            if type(status) is dict and (words := status.get("description") or status.get("message")):
                return error_text(words)
            if status == "ERROR" or (type(status) is int and status >= 400):
                return f"The log gives the status {status}."
        return None


@lru_cache(maxsize=1024)
def _roles(keys: tuple[str, ...]) -> list[tuple[str, str]]:
    return [(key, role) for key in keys if (role := _role(key))]


@lru_cache(maxsize=4096)
def _role(key: str) -> str | None:
    name = re.sub(r"[\W_]", "", key).lower()
    found = (role for role, pattern in _ROLES.items() if re.fullmatch(pattern, name))
    return next(found, "id" if _ID.search(key) else None)


def _object(value: Any) -> Object | None:
    return value if type(value) is dict else None


def _attributes(items: list[Any]) -> Object | None:
    """Read OpenTelemetry's list of attributes, each a key with a value under the name of its type, as an object."""
    with suppress(TypeError, KeyError, AttributeError):
        return {str(item["key"]): value for item in items for value in item["value"].values()}
    return None


def _own_parts(top: Object) -> Object:
    """Take what only a recording's line has. Another program's `endpoint` may be an address with a key in it."""
    keys = ["provenance", "fingerprints", "stages", "asked", "experiment", "certificate", "digest"]
    if type(top.get("format")) is int:
        keys += ["format", "backend", "endpoint"]
    elif "state" in top and "backend" in top:
        keys += ["backend", "endpoint"]
    elif "state" not in top:
        keys = ["experiment", "certificate", "digest"]
    return {key: top[key] for key in keys if top.get(key) is not None}
