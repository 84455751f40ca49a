"""Finding the parts of a state that would tell the model a label, and holding them back.

A model that is shown the answer scores well, so every figure would be too good, and nothing else would reveal it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.base.typed import as_truth, loose
from batteries.data.field_values import as_number, is_blank
from batteries.data.labels import match_labels
from batteries.data.records import Record, Records
from batteries.data.request import state_for
from batteries.data.spellings import squashed
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.design.subjects import subject_name, subjects

#: The keys that lead to a value in a state. A number leads into a short list.
Path = tuple[str | int, ...]
Edge = Literal["start", "end"]
#: Texts by the row of the sample that has them.
Texts = dict[int, str]

#: How many records are looked at.
SAMPLE = 500
#: The share of a field's values that must name options, or agree with the labels.
_MIN_SHARE = 0.8
#: With fewer labels, a field can predict them all by chance.
_MIN_LABELS = 20
_MAX_LABEL_LENGTH = 60
#: How many tags in a row are looked at, in a list or at the edge of a text.
_MAX_TAGS = 4
_LABEL_AFFIX = re.compile(r"^(label|expect|expected|true|gold|correct|actual)[ .:]+|[ .:]+(label|expected|gold|truth)$")
_TRUTH_NAME = re.compile(r"labels?|(gold|ground truth)( \w+)?|correct \w+|\w+ (gold|truth)")
#: A few words that punctuation sets off from the rest of a text. `__label__` is how fastText marks a label.
_TAGS: dict[Edge, re.Pattern[str]] = {
    "start": re.compile(
        r"\s*(?:(?P<marked>__label__)|[\[(#]?)"
        r"(?P<tag>(?(marked)\S+|\w[\w /&-]{0,59}?))"
        r"(?(marked)\s+|\s*(?:[\]):|\t]|\s[-–—]\s|[-=]>)\s*)(?=\S)"
    ),
    "end": re.compile(
        r"\s*(?P<mark>\s[-–—/]+\s|[-=]+>|[→|\t\n#\[(,;:=]+)\s*"
        r"(?P<tag>\w[\w/&-]*(?: [\w&][\w/&-]*){0,4})"
        r"[\])]?\.?\s*$"
    ),
}


@dataclass(frozen=True)
class Leak:
    """A field, or the start or end of its text, that gives labels away."""

    path: Path
    edge: Edge | None
    #: The question or decision whose labels they are, if that is known.
    subject: str | None
    example: str
    #: If only some texts are tagged: the spellings of the tags. Other words at that edge belong to the text.
    tags: frozenset[str] | None = None

    @property
    def field(self) -> str:
        return ".".join(step for step in self.path if isinstance(step, str))

    def __str__(self) -> str:
        place = f"field “{self.field}”" if self.field else "text" if self.edge else "state"
        place = f"{self.edge} of the {place}" if self.edge else place
        labels = f"the labels of “{self.subject}”" if self.subject else "labels"
        return f"The {place}, such as “{self.example}”, seems to give {labels} away."


def sample_rows(size: int) -> range:
    """Choose the rows that `find_leaks` looks at, spread evenly through a set."""
    return range(0, size, size // SAMPLE + 1)


def find_leaks(battery: Battery | None, records: Records) -> list[Leak]:
    """Look through what would be sent of some records for whatever gives a label away."""
    sample = records.take(sample_rows(len(records)))
    fields: dict[Path, Texts] = defaultdict(dict)
    for row in range(len(sample)):
        for path, value in _leaves(_sent(battery, sample, row), ()):
            fields[path][row] = as_text(value).strip()
    evidence, leaks = _Evidence(battery, sample), list[Leak]()
    for path, texts in fields.items():
        # A state's only field is what the battery asks about, whatever it holds.
        if len(fields) > 1 and (whole := evidence.field_leak(path, texts)):
            leaks.append(whole)
        else:
            leaks += [leak for edge in _TAGS for leak in evidence.edge_leaks(path, texts, edge)]
    return leaks


def hold_back(records: Records, leaks: Sequence[Leak]) -> Records:
    """Take what leaks out of the states. It becomes a label, unless the record has that label; then it is meta."""

    # Later items of a list go first, so that the others keep their positions.
    leaks = sorted(leaks, key=lambda leak: -sum(step for step in leak.path if isinstance(step, int)))

    def without_leaks(record: Record) -> Record:
        root, expect, meta = {"state": record.state}, dict(record.expect), dict(record.meta)
        for leak in leaks:
            if not is_blank(value := _take(root, leak)):
                name = leak.subject or ("label" if leak.edge or not leak.field else leak.field)
                if name in expect:
                    meta[name if leak.edge else leak.field or name] = value
                else:
                    expect[name] = value
        return Record(record.id, root["state"], expect, meta, record.provenance)

    return Records.of(map(without_leaks, records))


def without_label_affix(name: str) -> str:
    """Spell a name loosely, and without the word that marks a label, as in `expected_queue`."""
    return _LABEL_AFFIX.sub("", loose(name))


def _sent(battery: Battery | None, records: Records, row: int) -> Any:
    """Give the part of a state that is sent, under the keys that the record has it."""
    state = msgspec.json.decode(records.states[row])
    if battery and battery.fields and isinstance(state, dict) and len(state) > 1:
        with suppress(BadInput):
            return msgspec.json.decode(state_for(battery, records, row))
    return state


def _leaves(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    """Walk a state. A list of several objects is a history or a set of candidates, where options' names belong."""
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif isinstance(value, list):
        if len(value) == 1 or (len(value) <= _MAX_TAGS and all(isinstance(item, str) for item in value)):
            for position, item in enumerate(value):
                yield from _leaves(item, (*path, position))
    elif not is_blank(value):
        yield path, value


def _tag(text: str, edge: Edge) -> re.Match[str] | None:
    if edge == "start":
        return _TAGS[edge].match(text)
    return _TAGS[edge].search(text, max(1, len(text) - 2 * _MAX_LABEL_LENGTH))


def _untagged(tag: re.Match[str], edge: Edge) -> str:
    return tag.string[tag.end() :] if edge == "start" else tag.string[: tag.start()]


def _take(root: dict[str, Any], leak: Leak) -> Any:
    """Remove a leak from the state under `root`, and give its value, or None if this state lacks it."""
    *steps, last = "state", *leak.path
    parent: Any = root
    try:
        for step in steps:
            parent = parent[step]
        value = parent[last]
    except (KeyError, IndexError, TypeError):
        return None
    if isinstance(parent, str):
        return None
    if leak.edge is None:
        return parent.pop(last)
    if not isinstance(value, str) or not (found := _tag(value, leak.edge)):
        return None
    if leak.tags is not None and squashed(found["tag"]) not in leak.tags:
        return None
    parent[last] = _untagged(found, leak.edge)
    return found["tag"]


def _are_tagged(texts: Texts, matches: list[re.Match[str]], edge: Edge) -> bool:
    """Tell tags with no options to go by: a few over and over, behind a mark that sentences do not have."""
    if edge == "start":
        return sum(bool(found["marked"]) for found in matches) * 2 > len(texts)
    tags = [found["tag"] for found in matches if found["mark"].strip() not in set(",;:#(")]
    tags = [tag for tag in tags if tag[0].isalpha() and len(tag.split()) <= 2]
    one_line = not any("\n" in text for text in texts.values())
    return one_line and len(tags) >= _MIN_SHARE * len(texts) and 1 < len(set(tags)) <= len(tags) / 2


class _Evidence:
    """What a battery and the labels of a sample say about a field."""

    def __init__(self, battery: Battery | None, sample: Records) -> None:
        found = subjects(battery) if battery else ()
        codes = match_labels(battery, sample).codes if battery else {}
        self._by_name = {squashed(subject_name(subject)): subject_name(subject) for subject in found}
        self._labels = {subject_name(subject): codes[subject.id].tolist() for subject in found}
        #: By subject: each option's position under its name. Numbers, yes and no fit too much to be evidence.
        self._options = {
            subject_name(subject): {
                squashed(name): position
                for position, name in enumerate(subject.names)
                if as_number(name) is None and as_truth(name) is None
            }
            for subject in found
            if not isinstance(subject, Noul)
        }
        self._questions = [question.key for question in battery.questions] if battery else []
        self._nouls = {squashed(each.key): each.key for each in found if isinstance(each, Noul)}

    def field_leak(self, path: Path, texts: Texts) -> Leak | None:
        """Judge a field by its name, by whether its values name options, and by whether they predict the labels."""
        if any(len(text) > _MAX_LABEL_LENGTH for text in texts.values()):
            return None
        key, example = next((step for step in reversed(path) if isinstance(step, str)), ""), next(iter(texts.values()))
        terse = all(len(text.split()) <= 3 for text in texts.values())
        if isinstance(path[-1], int) and len(texts) > 1 and len(set(texts.values())) == 1:
            return None
        subject = self._naming_options(texts, _MIN_SHARE * len(texts))
        if terse:
            named = self._by_name.get(squashed(key)) or self._by_name.get(squashed(without_label_affix(key)))
            subject = named or subject or self._predicted(texts)
        return Leak(path, None, subject, example) if subject or (terse and _TRUTH_NAME.fullmatch(loose(key))) else None

    def edge_leaks(self, path: Path, texts: Texts, edge: Edge) -> list[Leak]:
        """Judge the tags at one edge of a field's texts, from the outside in. Those outside a label go with it."""
        leaks: list[Leak] = []
        outer: list[Leak] = []
        for _ in range(_MAX_TAGS):
            matches = {row: found for row, text in texts.items() if (found := _tag(text, edge))}
            tags = {row: found["tag"] for row, found in matches.items()}
            if not tags:
                break
            leak = Leak(path, edge, self._naming_options(tags, _MIN_SHARE * len(texts)), next(iter(tags.values())))
            if leak.subject or (_are_tagged(texts, list(matches.values()), edge) and not self._unrelated(tags)):
                leaks, outer = [*leaks, *outer, leak], []
            elif subject := self._naming_options(tags, max(2, len(texts) / 4)):  # a set that is partly labelled
                options = frozenset(self._options.get(subject) or map(squashed, tags.values()))
                example = next(tag for tag in tags.values() if squashed(tag) in options)
                return [*leaks, *outer, Leak(path, edge, subject, example, options)]
            elif edge == "end" and sum(len(tag.split()) <= 2 for tag in tags.values()) >= _MIN_SHARE * len(texts):
                outer.append(leak)
            else:
                break
            texts = {row: _untagged(found, edge) for row, found in matches.items()}
        return leaks

    def _naming_options(self, texts: Texts, needed: float) -> str | None:
        """Find the subject whose options enough of the texts name, unless its labels show that they are not these."""
        spelled = {row: squashed(text) for row, text in texts.items()}
        distinct = set(spelled.values())
        if len(spelled) > 4 and len(distinct) == 1:
            return None  # what never varies tells nothing
        if (
            len(distinct) == 2 and len(texts) >= needed and (keys := distinct & self._nouls.keys())
        ):  # as with spam and ham
            return self._nouls[min(keys)]
        for subject, options in self._options.items():
            named = {row: options[text] for row, text in spelled.items() if text in options}
            labels = self._labels[subject]
            agreeing = [position == labels[row] for row, position in named.items() if labels[row] >= 0]
            if len(named) >= needed and sum(agreeing) >= _MIN_SHARE * len(agreeing):
                return subject
        return None

    def _predicted(self, texts: Texts) -> str | None:
        """Find the subject whose labels follow from the texts, as they do from a team's code."""
        for subject, labels in self._labels.items():
            blind, informed = _guessing_mistakes(texts, labels)
            if blind >= _MIN_LABELS / 2 and informed <= blind / 20:
                return subject
        return None

    def _unrelated(self, texts: Texts) -> bool:
        """Tell whether every question has labels to show that the texts, like signatures, say little about it."""
        mistakes = [_guessing_mistakes(texts, self._labels[key]) for key in self._questions]
        return bool(mistakes) and all(informed > blind * 0.8 for blind, informed in mistakes)


def _guessing_mistakes(texts: Texts, labels: list[int]) -> tuple[int, int]:
    """Count the mistakes of guessing the commonest label, without the texts and with them. Too few labels give none."""
    pairs = Counter((text, labels[row]) for row, text in texts.items() if labels[row] >= 0)
    commonest: dict[str, int] = {}
    for (text, _), count in pairs.most_common():
        commonest.setdefault(text, count)
    if pairs.total() < max(_MIN_LABELS, 4 * len(commonest)):
        return 0, 0
    by_label = Counter(label for _, label in pairs.elements())
    return pairs.total() - max(by_label.values()), pairs.total() - sum(commonest.values())
