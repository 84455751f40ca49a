"""Siftline's decision lines. They hold answers but no state, so they are joined to their records by id."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.words import counted
from batteries.data.answers import BY_HAND, LOCAL, RECORDED, SCRIPTED, Run, RunBuilder, Source
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.formats.recording import Line, LineReader
from batteries.formats.siftline.judge import names_for

_NOT_THE_SERVICE = (SCRIPTED, BY_HAND, LOCAL)


class RecipeName(msgspec.Struct, frozen=True):
    name: str
    version: int

    def __str__(self) -> str:
        return f"“{self.name}” version {self.version}"


class Evidence(msgspec.Struct, omit_defaults=True):
    probability: float | None = None
    score: float | None = None
    confidence: float | None = None
    probabilities: dict[str, float] | None = None


class DecisionLine(msgspec.Struct, rename="camel", kw_only=True):
    """One decision, with its keys in Siftline's order. What has a default is not needed to read a line."""

    format: Literal[1]
    id: str = ""
    record_id: str
    recipe: RecipeName
    model: str
    judged_at: str = ""
    trimmed: bool = False
    answers: dict[str, Any]
    questions: dict[str, Evidence]
    confidence: float = 0.0
    review: bool = False
    rule: str | None = None
    action: str | None = None
    usage: dict[str, int] = {}


@dataclass(frozen=True)
class Joined:
    run: Run
    notes: list[str]


def model_name(source: Source) -> str:
    """Name the model for a line, with the backend if that is not the service, since a line has no place for it."""
    return str(source) if source.backend in _NOT_THE_SERVICE else source.model or source.backend


def _source(model: str) -> Source:
    backend, _, rest = model.partition(" · ")
    return Source(backend, rest) if backend in _NOT_THE_SERVICE else Source(RECORDED, model.removeprefix(RECORDED))


def read_decisions(
    battery: Battery, records: Records, texts: Iterable[str], recipe: RecipeName | None = None
) -> Joined:
    """Read the lines of one recipe version, by default the first line's, since lines do not carry their wording."""
    rows = {name: row for row, name in enumerate(records.ids)}
    if len(rows) < len(records):
        raise BadInput(f"Two records have the id “{repeated(records.ids)}”, so a decision could belong to either.")
    names = names_for(battery)
    keys = {names[question.id]: question.key for question in battery.questions}
    reader, builder = LineReader(battery.questions), RunBuilder(battery)
    joined: set[int] = set()
    skipped: Counter[str] = Counter()
    for line in _parse(texts):
        recipe, row = recipe or line.recipe, rows.get(line.record_id)
        if line.recipe != recipe:
            skipped[f"made by {line.recipe}, which is another recipe than {recipe}"] += 1
        elif row is None:
            skipped["with a recordId that no record has"] += 1
        elif row in joined:
            skipped["about a record that an earlier line decided"] += 1
        else:
            joined.add(row)
            answers = {keys[name]: _answer(line, name) for name in line.questions if name in keys}
            builder.add(row, _source(line.model), *reader.read(Line(None, answers=answers)))
    notes = [f"Left out: {counted(number, 'line')} {why}." for why, number in skipped.items()]
    if not joined:
        raise BadInput(" ".join(["No decision line belongs to these records.", *notes]))
    run = builder.build(records)
    if not run.sources:
        raise BadInput(next(iter(run.errors.values()), "The decision lines answer none of this battery's questions."))
    return Joined(run, [*notes, *_gaps(run, len(joined))])


def _gaps(run: Run, joined: int) -> Iterator[str]:
    if joined < len(run):
        yield f"Unanswered: {counted(len(run) - joined, 'record')} with no decision line."
    for row, error in list(run.errors.items())[:1]:
        yield f"Failed: {counted(len(run.errors), 'record')}, first “{run.records.ids[row]}”. {error}"
    for column in run.columns.values():
        if lacking := joined - len(run.errors) - int(column.answered.sum()):
            yield f"No answer to “{column.question.key}” with its present options in {counted(lacking, 'line')}."


def _parse(texts: Iterable[str]) -> Iterator[DecisionLine]:
    decoder, number = msgspec.json.Decoder(DecisionLine), 0
    try:
        for text in texts:
            number += 1
            if text.strip():
                yield decoder.decode(text)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"Line {number} is not a Siftline decision: {error}.") from None
    except UnicodeDecodeError:
        raise BadInput("The decision lines are not Unicode text. Save them as UTF-8.") from None


def _answer(line: DecisionLine, name: str) -> msgspec.Raw:
    """Put a line's answer in the service's shape, to be checked like any other."""
    evidence = line.questions[name]
    if evidence.probability is not None:
        answer = {"type": "noul", "noul": evidence.probability}
    elif evidence.score is not None:
        answer = {"type": "score", **msgspec.to_builtins(evidence)}
    else:
        answer = {"type": "choice", "choice": line.answers.get(name), **msgspec.to_builtins(evidence)}
    return msgspec.Raw(msgspec.json.encode(answer))
