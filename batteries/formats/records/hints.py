"""What a column's name and values suggest about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.data.request import DEFAULT_FIELD
from batteries.data.spellings import squashed
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.design.subjects import subject_name, subjects
from batteries.engine.leaks import without_label_affix
from batteries.engine.pattern import RecordForm, record_form

#: How many rows a guess looks at.
SAMPLE = 1_000

TEXT_NAMES = re.compile(
    r"(text|message|body|content|sentence|utterance|comment|description|prompt|query|input|ticket|subject|state)s?"
)
LABEL_NAMES = re.compile(
    r"(label|intent|target|tag|topic|sentiment|annotation|bundle)s?|categor(y|ies)|class(es)?"
    r"|gold|(ground )?truth|expect(ed)?"
)
ID_SHAPE = re.compile(r"(?=.*\d)[\w#-]{1,100}")


def filled(values: Sequence[Any]) -> list[str]:
    """Sample a column from top to bottom, as text and without its blanks."""
    spread = values[:: len(values) // SAMPLE + 1]
    return [text for value in spread if value is not None and (text := as_text(value).strip())]


def is_prose(text: str) -> bool:
    """Tell whether a text is a sentence or more."""
    # Chinese and Japanese put no spaces between words.
    return len(text.split(maxsplit=3)) > 3 or bool(re.search(r"\s\S+[.?!]$|[\u3040-\u9fff]{6}", text))


def is_free_text(values: Sequence[Any]) -> bool:
    """Tell whether a good part of a column is sentences."""
    texts = [text for text in filled(values) if text[0] not in "[{" or text[-1] not in "]}"]
    return sum(map(is_prose, texts)) * 3 > len(texts)


def repeats(texts: Sequence[str]) -> bool:
    """Tell whether texts are a few short values over and over, as labels are."""
    return len(set(texts)) * 2 <= len(texts) and all(len(text) <= 60 for text in texts)


@dataclass(frozen=True)
class ColumnHints:
    """The words of a battery that may turn up in a file."""

    battery: Battery | None

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """The fields that the battery sends. A bare text takes one, whatever it is called."""
        if self.battery and self.battery.text_state:
            return (DEFAULT_FIELD,)
        return self.battery.fields if self.battery else ()

    @cached_property
    def form(self) -> RecordForm:
        return record_form(self.battery)

    @cached_property
    def subjects(self) -> list[str]:
        """The names of the questions and decisions."""
        return [subject_name(subject) for subject in subjects(self.battery)] if self.battery else []

    @cached_property
    def nouls(self) -> dict[str, str]:
        """The keys of the Nouls, by their loose spelling."""
        questions = self.battery.questions if self.battery else ()
        return {loose(question.key): question.key for question in questions if isinstance(question, Noul)}

    @cached_property
    def members(self) -> set[str]:
        """The names of all options and outcomes, spelled loosely."""
        found = subjects(self.battery) if self.battery else ()
        return {loose(name) for subject in found if not isinstance(subject, Noul) for name in subject.names}

    def subject(self, column: str) -> str | None:
        """Find the question or decision that a column is named after, as `Queue` and `expected_queue` are."""
        if column in self.subjects:
            return column
        by_spelling = {squashed(name): name for name in self.subjects}
        return by_spelling.get(squashed(column)) or by_spelling.get(squashed(without_label_affix(column)))

    def is_pattern_label(self, column: str) -> bool:
        """Tell whether the battery's pattern reads a column as labels for several questions."""
        return loose(column) in map(loose, self.form.label_columns)

    def pattern_meta(self, column: str) -> str | None:
        """Give the pattern's spelling of a column that it reads from meta, or None for any other column."""
        return next((name for name in self.form.meta_columns if loose(name) == loose(column)), None)

    def names_text(self, cell: str) -> bool:
        """Tell whether a cell is the heading of a column that could be sent."""
        return bool(TEXT_NAMES.fullmatch(loose(cell))) or loose(cell) in map(loose, self.fields)

    def names_column(self, cell: str) -> bool:
        """Tell whether a cell is a heading that we know."""
        if len(cell) > 100:
            return False
        if self.is_pattern_label(cell) or self.pattern_meta(cell):
            return True
        return loose(cell) == "id" or self.names_text(cell) or names_label(cell) or bool(self.subject(cell))


def names_label(column: str) -> bool:
    """Tell whether a column has a general name for labels, such as `category`."""
    return bool(LABEL_NAMES.fullmatch(loose(column)))
