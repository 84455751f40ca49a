"""The wordings that a log's requests were asked in, each as a battery."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.formats.battery_json import questions_from
from batteries.formats.recording.appended import BLANK
from batteries.formats.recording.lines import Line
from batteries.formats.recording.logs import log_lines

#: A program that makes up its options for each record has as many wordings as requests.
MAX_LISTED = 20

_Key = frozenset[tuple[str, str]]


@dataclass
class _Wording:
    #: Its place among the log's wordings, in order of appearance, which a log that grows does not change.
    number: int
    questions: bytes
    requests: int = 0
    model: str | None = None
    #: The fields of its states, or the type of those that are no objects.
    shapes: dict[tuple[str, ...] | type, None] = field(default_factory=dict)

    def add(self, line: Line) -> None:
        self.requests += 1
        if line.answers and line.backend in (None, "live"):
            self.model = line.model or self.model
        if line.state is not None and len(self.shapes) < 2:
            self.shapes[tuple(line.state) if isinstance(line.state, dict) else type(line.state)] = None

    def battery(self, name: str) -> Battery:
        shape = next(iter(self.shapes)) if len(self.shapes) == 1 else None
        described = {"name": name, "model": self.model, "fields": shape if isinstance(shape, tuple) else ()}
        questions = questions_from(msgspec.json.decode(self.questions))
        return Battery.parse(described | {"text_state": shape is str, "questions": questions})


def _key(line: Line) -> _Key:
    return frozenset(line.wording) if line.questions else frozenset()


def log_batteries(texts: Iterable[str | bytes], name: str, wanted: str = "") -> list[Imported]:
    """Give a battery for each of a log's commonest wordings and the one numbered `wanted`, in order of appearance."""
    found = dict[_Key, _Wording]()
    for _, _, line in log_lines(texts):
        if key := _key(line):
            if key not in found:
                found[key] = _Wording(len(found) + 1, bytes(line.questions))
            found[key].add(line)
    if not found:
        raise BadInput(
            "No line has the questions that were asked, so this gives no battery. "
            "If it holds records or a recording, name a battery too: Python, JSON or YAML."
        )
    ranked = sorted(found.items(), key=lambda item: (str(item[1].number) != wanted, -item[1].requests))
    listed = sorted(ranked[:MAX_LISTED], key=lambda item: item[1].number)
    batteries, unread, before = list[Imported](), dict[str, str](), list[_Key]()
    for key, wording in listed:
        number = str(wording.number)
        notes = [f"This is wording {number} of the {len(found):,} in the log."] if len(found) > 1 else []
        try:
            battery = wording.battery(name)
        except BadInput as error:
            unread[number] = f"Wording {number} cannot be read. {error}"
            continue
        summary = f"{number}: {_keys(q.key for q in battery.questions)} ({counted(wording.requests, 'request')}"
        summary += f"{_difference(key, before, batteries)})"
        batteries.append(Imported(battery, notes, identifier=number, unread=unread, wording=summary))
        before.append(key)
    if not batteries:
        raise BadInput(" ".join(unread.values()))
    return batteries


def _difference(key: _Key, before: list[_Key], batteries: list[Imported]) -> str:
    """Say what tells a wording from an earlier one that has the same keys."""
    for other, imported in zip(before, batteries, strict=True):
        if dict(other).keys() == dict(key).keys():
            return f"; differs from {imported.identifier} in {_keys(sorted(dict(key - other)))}"
    return ""


def _keys(keys: Iterable[str]) -> str:
    names = list(keys)
    return ", ".join([*names[:6], "…"] if names[6:] else names)


def in_wording(texts: Iterable[str | bytes], number: str) -> Iterator[str]:
    """Give the recording's lines of the wording with this number, and blanks in place of the others."""
    numbers, written = dict[_Key, str](), 0
    for place, text, line in log_lines(texts):
        if (key := _key(line)) and numbers.setdefault(key, str(len(numbers) + 1)) == number:
            yield from [BLANK] * (place - written - 1)
            yield text
            written = place
    if not written:
        raise BadInput(f"There is no wording {number}. The log has {counted(len(numbers), 'wording')}.")
