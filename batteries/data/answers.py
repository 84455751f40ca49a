"""Answers: one reply as it arrives, and a run of them as columns."""

import math
import re
from array import array
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from batteries.base.arrays import Codes, Floats, Mask, Rows
from batteries.base.memo import Memoized
from batteries.data.counts import Counts, Result
from batteries.data.records import Records
from batteries.data.request import Request
from batteries.design.battery import Battery
from batteries.design.models import is_jev_release
from batteries.design.questions import Noul, Question

#: One answer: its value, its confidence, then each option's probability in the order asked. The value is a Noul's
#: probability, the position of a Choice's pick, or a Score's position.
Numbers = tuple[float, ...]

LIVE, SCRIPTED, LOCAL = "live", "scripted", "local"
#: Answers that a user set in the app, and those of a recording that does not say where they came from.
BY_HAND, RECORDED = "by hand", "recorded"
CAVEATS = {
    SCRIPTED: "The answers were replayed from a script, not asked of the model.",
    LOCAL: "A local model gave the answers. It is not Jev, so its figures and thresholds do not carry over.",
    BY_HAND: "Some answers were set by hand, and say nothing about the model.",
}

_REQUEST_ID = re.compile(r"; request id [^;]*\.$")


class Source(NamedTuple):
    """Where an answer came from."""

    backend: str
    #: The model that answered, as the reply names it. Empty if none did.
    model: str = ""
    #: The address of the server that answered. Empty for TypeSafe's own, and where none is known.
    endpoint: str = ""

    def __str__(self) -> str:
        return f"{self.backend} · {self.model}" if self.model else self.backend


def caveats(sources: Iterable[Source]) -> list[str]:
    """Say what must be known wherever figures rest on answers that TypeSafe's service did not give."""
    sources = tuple(sources)
    backends = {source.backend for source in sources}
    endpoints = dict.fromkeys(source.endpoint for source in sources if source.endpoint)
    return [
        *(text for backend, text in CAVEATS.items() if backend in backends),
        *(f"Another server answered, not TypeSafe's own: {endpoint}." for endpoint in endpoints),
    ]


def models_of(sources: Iterable[Source]) -> set[str]:
    """Name the models that answered, apart from a local stand-in."""
    return {source.model for source in sources if source.model and source.backend != LOCAL}


def measured_model(battery: Battery, sources: Iterable[Source]) -> str | None:
    """Name the model to pin: the one that gave all the answers, if it is known that it can be asked for."""
    model, *others = models_of(sources) or [""]
    return model if not others and (model == battery.model or is_jev_release(model)) else None


def rows_by_cause(errors: Mapping[int, str]) -> dict[str, list[int]]:
    """Group failed rows by their error without its request id, the commonest cause first."""
    groups: dict[str, list[int]] = {}
    for row in sorted(errors):
        groups.setdefault(_REQUEST_ID.sub(".", errors[row]), []).append(row)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


@dataclass(slots=True)
class Reply:
    """What became of one request. A failed reply has an error and no answers."""

    request: Request
    source: Source
    #: Each question's answer, by its id.
    answers: dict[str, Numbers] = field(default_factory=dict)
    #: The ids of questions for which a script holds only an answer to other wording.
    stale: tuple[str, ...] = ()
    error: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float | None = None
    request_id: str | None = None
    #: The response as received, where there was one.
    body: str | None = None
    #: The record's further requests and their answers, as a recording's `stages`. The cost above includes theirs.
    stages: str | None = None
    #: A sentence on what the model left unread, if the request was too long for it.
    truncation: str | None = None

    @property
    def result(self) -> Result:
        if self.error is not None:
            return Result.FAILED
        if self.stale:
            return Result.STALE
        if len(self.answers) == len(self.request.questions):
            return Result.ANSWERED
        return Result.PARTLY_ANSWERED if self.answers or self.stages else Result.UNANSWERED


def width(question: Question) -> int:
    """Count the `Numbers` in an answer to a question."""
    return 2 if isinstance(question, Noul) else 2 + len(question.options)


@dataclass(frozen=True, eq=False)
class Column(Memoized):
    """One question's answers for every record. `question` has the wording that was asked."""

    question: Question
    #: A row of `Numbers` per record, all NaN where there is no answer.
    matrix: Floats
    #: Records whose only answer is to other wording.
    stale: Mask

    @classmethod
    def empty(cls, question: Question, size: int, stale: Mask | None = None) -> "Column":
        matrix = np.broadcast_to(np.nan, (size, width(question)))
        return cls(question, matrix, np.zeros(size, bool) if stale is None else stale)

    @cached_property
    def value(self) -> Floats:
        return np.ascontiguousarray(self.matrix[:, 0])

    @cached_property
    def confidence(self) -> Floats:
        return np.ascontiguousarray(self.matrix[:, 1])

    @property
    def probabilities(self) -> Floats:
        """A column per name in `answer_names`."""
        if isinstance(self.question, Noul):
            return np.column_stack([1 - self.value, self.value])
        return self.matrix[:, 2:]

    @cached_property
    def answered(self) -> Mask:
        return ~np.isnan(self.matrix[:, 0])  # `value` would keep a copy of the column

    @cached_property
    def picked(self) -> Codes:
        """What shipped code sees: a Noul cut at 0.5, a Choice's pick or a Score's rung."""
        # Like Python's round(), rint sends a half to the even neighbour.
        picked = self.value >= 0.5 if isinstance(self.question, Noul) else np.rint(self.value)
        return np.where(self.answered, picked, -1).astype(np.int16)

    @cached_property
    def top(self) -> Codes:
        """The most probable option: the first, on a tie."""
        if isinstance(self.question, Noul):
            return self.picked
        return np.where(self.answered, self.probabilities.argmax(axis=1), -1).astype(np.int16)

    @cached_property
    def top_probability(self) -> Floats:
        top: Floats = self.probabilities.max(axis=1)
        return top

    def numbers(self, row: int) -> Numbers | None:
        return tuple(self.matrix[row].tolist()) if self.answered[row] else None

    def take(self, rows: Rows) -> "Column":
        return Column(self.question, self.matrix[rows], self.stale[rows])


@dataclass(frozen=True, eq=False)
class Run:
    """One battery version's answers for one set of records."""

    #: The version that was asked.
    battery: Battery
    records: Records
    #: Each question's answers, by its id.
    columns: Mapping[str, Column]
    sources: tuple[Source, ...]
    #: Per record, an index into `sources`, or -1 if it has no answers.
    source_codes: Codes
    #: Why records failed, by row.
    errors: Mapping[int, str]
    #: The further requests of the records that have any, by row, as in `Reply` and as `to_json` writes them.
    stages: Mapping[int, str] = field(default_factory=dict)
    #: For the run of one level: the run that it was drawn from, and each row's record there.
    whole: tuple["Run", Rows] | None = None
    #: The records that it left out, if any.
    skipped: Mask | None = None

    @classmethod
    def of(cls, battery: Battery, records: Records, replies: Iterable[Reply]) -> "Run":
        builder = RunBuilder(battery)
        builder.add_replies(replies)
        return builder.build(records)

    def __len__(self) -> int:
        return len(self.records)

    @property
    def not_asked(self) -> Mask:
        """The rows that the run left out. They are no shortfall of its own."""
        if self.whole:
            return self.whole[0].not_asked[self.whole[1]]
        return np.zeros(len(self), bool) if self.skipped is None else self.skipped

    @property
    def of_items(self) -> bool:
        """Whether several of its rows belong to one record."""
        return self.whole is not None and bool((np.diff(self.whole[1]) == 0).any())

    def current(self, battery: Battery) -> dict[str, Column]:
        """Give a column for each question of another version. Answers to other wording are stale, never reused."""
        same_state = (battery.fields or self.records.fields) == (self.battery.fields or self.records.fields)
        same_state &= battery.text_state == self.battery.text_state
        by_wording = {column.question.fingerprint: column for column in self.columns.values()}
        columns = {}
        for question in battery.questions:
            own = self.columns.get(question.id)
            same = own if own and own.question.fingerprint == question.fingerprint else None
            same = same or by_wording.get(question.fingerprint)
            if same and same_state:
                columns[question.id] = same if same.question == question else Column(question, same.matrix, same.stale)
            else:
                columns[question.id] = Column.empty(question, len(self), own.answered | own.stale if own else None)
        return columns

    def results(self) -> Codes:
        """Give each record's `Result`. Answers in further stages are taken to be whole."""
        columns = self.columns.values()
        whole = np.all([column.answered for column in columns], axis=0)
        whole[list(self.stages)] = True
        results = np.full(len(self), Result.UNANSWERED, np.int16)
        results[self.source_codes >= 0] = Result.PARTLY_ANSWERED
        results[whole] = Result.ANSWERED
        results[np.any([column.stale for column in columns], axis=0)] = Result.STALE
        results[list(self.errors)] = Result.FAILED
        return results

    @property
    def counts(self) -> Counts:
        """What became of the records that were asked about."""
        return Counts.of(self.results()[~self.not_asked])

    def source(self, row: int) -> Source | None:
        return self.sources[self.source_codes[row]] if self.source_codes[row] >= 0 else None

    @property
    def origin(self) -> str:
        """The caption that goes on every chart and export."""
        return ", ".join(map(str, self.sources)) or "no answers"

    @property
    def models(self) -> set[str]:
        """The names of the models that answered, apart from a local stand-in."""
        return models_of(self.sources)

    @property
    def measured_model(self) -> str | None:
        """The model to pin: the one that gave all the answers, if its name is known to be one that can be asked for."""
        return measured_model(self.battery, self.sources)

    @property
    def endpoint(self) -> str | None:
        """The server that gave all the answers, unless that is TypeSafe's own or not known."""
        endpoints = {source.endpoint for source in self.sources if source.model and source.backend != LOCAL}
        return endpoints.pop() or None if len(endpoints) == 1 else None

    def take(self, rows: Rows) -> "Run":
        columns = {question: column.take(rows) for question, column in self.columns.items()}
        errors, stages = (
            {new: texts[old] for new, old in enumerate(rows.tolist()) if old in texts} if texts else {}
            for texts in (self.errors, self.stages)
        )
        whole, codes = self.whole and (self.whole[0], self.whole[1][rows]), self.source_codes[rows]
        skipped = None if self.skipped is None else self.skipped[rows]
        return Run(self.battery, self.records.take(rows), columns, self.sources, codes, errors, stages, whole, skipped)


class RunBuilder:
    """Gathers answers, in any order of rows, into flat buffers: a million of them make no Python objects."""

    def __init__(self, battery: Battery) -> None:
        self._battery = battery
        self._rows = array("q")
        self._codes = array("h")
        self._buffers = [(q.id, array("d"), (math.nan,) * width(q)) for q in battery.questions]
        self._stale = {question.id: array("q") for question in battery.questions}
        self._sources: dict[Source, int] = {}
        self._errors: dict[int, str] = {}
        self._stages: dict[int, str] = {}
        self._skipped = array("q")

    def skip(self, rows: Iterable[int]) -> None:
        """Mark rows as not asked."""
        self._skipped.extend(rows)

    def add(
        self,
        row: int,
        source: Source,
        answers: Mapping[str, Numbers],
        stale: Sequence[str],
        error: str | None,
        stages: str | None = None,
    ) -> None:
        if error is not None:
            self._errors[row] = error
        for question in stale:
            self._stale[question].append(row)
        if stages:
            self._stages[row] = stages
        if answers or stages:
            self._rows.append(row)
            self._codes.append(self._sources.setdefault(source, len(self._sources)))
            for question, buffer, missing in self._buffers:
                buffer.extend(answers.get(question, missing))

    def add_replies(self, replies: Iterable[Reply]) -> None:
        for reply in replies:
            self.add(reply.request.row, reply.source, reply.answers, reply.stale, reply.error, reply.stages)

    def add_many(self, rows: Rows, source: Source, matrices: Sequence[Floats]) -> None:
        """Add rows that have one source, with a matrix for each question."""
        code = self._sources.setdefault(source, len(self._sources))
        self._extend(rows, np.full(len(rows), code), matrices)

    def add_stages(self, stages: Mapping[int, str]) -> None:
        """Give some rows of `add_many` their further requests."""
        self._stages |= stages

    def add_columns(self, part: Run, rows: Rows) -> None:
        """Add a run of some of the records. `rows` says where each of them is in the whole."""
        codes = np.array([*(self._sources.setdefault(source, len(self._sources)) for source in part.sources), -1])
        self._extend(rows, codes[part.source_codes], [part.columns[question].matrix for question in self._stale])
        for question, stale in self._stale.items():
            stale.extend(rows[part.columns[question].stale].tolist())
        self._errors |= {int(rows[row]): error for row, error in part.errors.items()}
        self._stages |= {int(rows[row]): stages for row, stages in part.stages.items()}

    def _extend(self, rows: Rows, codes: Rows, matrices: Sequence[Floats]) -> None:
        if not len(rows):
            return
        self._rows.frombytes(rows.astype(np.int64).tobytes())
        self._codes.frombytes(codes.astype(np.int16).tobytes())
        for (_, buffer, _), matrix in zip(self._buffers, matrices, strict=True):
            buffer.frombytes(np.ascontiguousarray(matrix).data.cast("B"))

    def build(self, records: Records) -> Run:
        size, rows = len(records), np.asarray(self._rows, np.intp)
        in_order = np.array_equal(rows, np.arange(size))
        columns = {}
        for question, (_, buffer, missing) in zip(self._battery.questions, self._buffers, strict=True):
            matrix = np.asarray(buffer, np.float64).reshape(-1, len(missing))
            if not in_order:
                matrix, given = np.full((size, len(missing)), np.nan), matrix
                matrix[rows] = given
            stale = np.zeros(size, bool)
            stale[np.asarray(self._stale[question.id], np.intp)] = True
            columns[question.id] = Column(question, matrix, stale)
        codes = np.full(size, -1, np.int16)
        codes[rows] = self._codes
        skipped = np.isin(np.arange(size), np.asarray(self._skipped)) if self._skipped else None
        sources = tuple(self._sources)
        return Run(self._battery, records, columns, sources, codes, self._errors, self._stages, skipped=skipped)
