"""What a typed label most likely means, going by its spelling alone."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal

from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import as_truth, loose
from batteries.data.field_values import as_number
from batteries.design.examples import prose_in
from batteries.design.policy import Decision
from batteries.design.questions import Choice, Noul, Score
from batteries.design.subjects import Subject, member_ids

#: How to read a Score's numeric labels: as the rungs' names, or as positions counted from 0 or from 1.
Numbering = Literal["names", "from-0", "from-1"]


_UNKNOWN = {"", "?", "na", "n/a", "nan", "null", "unknown", "unsure", "maybe", "skip"}


def squashed(text: str) -> str:
    """Spell text so that `refundRequest`, `Refund request?` and full-width letters all come out the same."""
    if as_number(text) is not None:  # 1.5 is not 15
        return text
    return re.sub(r"[\s_.?!:-]+", "", unicodedata.normalize("NFKC", text)).casefold()


def listed(label: Any) -> frozenset[str]:
    """Give the names in a list, or in a cell such as `pin; new` or `['pin', 'new']`, spelled loosely."""
    items = map(as_text, label) if isinstance(label, list) else re.split(r"[,;|\n]", as_text(label))
    return frozenset(loose(item.strip("[]{}'\" ")) for item in items) - {""}


def guess(subject: Subject, labels: Sequence[Any], numbering: Numbering | None) -> Iterator[tuple[Any, str, bool]]:
    """Give each label that is clear or is ambiguous, its meaning or none, and whether it is a rung's number."""
    if isinstance(subject, Noul):
        yield from ((label, to_json(truth), False) for label, truth in _truths(subject, labels) if truth is not None)
        return
    members, spellings = member_ids(subject), _spellings(subject)

    def by_name(label: Any) -> int | None:
        label = label.get("name", label) if isinstance(label, dict) else label
        text = as_text(label[0] if isinstance(label, list) and len(label) == 1 else label)
        return next((found[key] for spell, found in spellings if (key := spell(text)) in found), None)

    numbers = whole_numbers(labels) if isinstance(subject, Score) else []
    if numbers and numbering is None:
        numbering = _numbering([(int(float(label)), by_name(label)) for label in numbers], len(members))
    for label in labels:
        is_number = bool(numbers and whole_numbers([label]))
        if numbering == "names" or not is_number:
            if (position := by_name(label)) is not None:
                yield label, members[position], is_number
        elif numbering is None:
            yield label, "", True
        elif 0 <= (rung := int(float(label)) - (numbering == "from-1")) < len(members):
            yield label, members[rung], True


def _truths(noul: Noul, labels: Sequence[Any]) -> Iterator[tuple[Any, bool | None]]:
    """Read yes and no, lists of the Nouls that hold, and the key against one other word, as in spam and ham."""
    key = loose(noul.key)

    def spelled(label: Any) -> str:
        return loose(unicodedata.normalize("NFKC", as_text(label)).rstrip(". "))

    words = {spelled(label) for label in labels if isinstance(label, str)}
    in_lists = any(isinstance(label, list) and key in listed(label) for label in labels)
    opposites = {f"not {key}", f"non {key}", f"no {key}"}
    if key in words and len(words) == 2:
        opposites |= {word for word in words - _UNKNOWN if key not in listed(word)}
    for label in labels:
        if isinstance(label, list):
            yield label, key in listed(label) if in_lists else None
        elif (truth := as_truth(as_text(label).rstrip(". "))) is not None:
            yield label, truth
        elif (word := spelled(label)) == key or word in opposites:
            yield label, word == key


def whole_numbers(labels: Sequence[Any]) -> list[Any]:
    """Keep the labels that are whole numbers, however they are spelled."""
    return [label for label in labels if (number := as_number(label)) is not None and number.is_integer()]


def _numbering(readings: list[tuple[int, int | None]], rungs: int) -> Numbering | None:
    """Find the one plausible way to read some numbers, each given with the rung that it names, if any."""
    numbers = {number for number, _ in readings}
    as_positions = all(0 <= number < rungs for number in numbers)
    if any(named is not None for _, named in readings):
        if as_positions and (0, None) in readings:
            return "from-0"
        return None if as_positions and any(number != named for number, named in readings) else "names"
    return None if rungs in numbers and 0 not in numbers else "from-0"


def _spellings(subject: Choice | Score | Decision) -> list[tuple[Callable[[str], str], dict[str, int | None]]]:
    """List ways to spell a label, strictest first, each with the members' positions: None where two are alike."""
    tiers: list[Sequence[str]] = [subject.names]
    if isinstance(subject, Choice):
        tiers.append([str(option.python_value) for option in subject.options])
    ways: list[tuple[Callable[[str], str], Sequence[str]]]
    ways = [(spell, tier) for spell in (str, loose, _whole, squashed) for tier in tiers]
    if not isinstance(subject, Decision):
        ways.append((loose, [as_text(prose_in(option.description) or "") for option in subject.options]))
    if isinstance(subject, Score):  # a rung named LEVEL_3 or "3 stars" answers to 3
        digits = [re.findall(r"\d+", name) for name in subject.names]
        if all(len(found) == 1 for found in digits):
            ways.append((_whole, [found[0] for found in digits]))
    spellings = []
    for spell, tier in ways:
        found: dict[str, int | None] = {}
        for position, text in enumerate(map(spell, tier)):
            found[text] = None if text in found else position
        found.pop("", None)
        spellings.append((spell, found))
    return spellings


def _whole(text: str) -> str:
    """Drop the ending of 3.0, which is how spreadsheets save 3."""
    return re.sub(r"(?<=\d)\.0+$", "", unicodedata.normalize("NFKC", text).strip())
