"""A battery and its run as Siftline's files, with what is lost on the way."""

import uuid
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import reduce
from typing import Any

import msgspec
import numpy as np

from batteries.base.arrays import Codes
from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.jsontext import pretty_json, to_json
from batteries.base.words import counted
from batteries.data.answers import Run
from batteries.data.labels import Labels
from batteries.data.provenance import sealed
from batteries.data.request import NEWEST_MODEL
from batteries.data.wire import write_answer
from batteries.design.battery import Battery
from batteries.design.models import is_alias
from batteries.design.questions import Choice, Noul, Question
from batteries.engine.pattern import chain_of, labels_of
from batteries.engine.requests import requests_for
from batteries.engine.study import Study
from batteries.formats.siftline import judge
from batteries.formats.siftline.accuracy import accuracies, lowest_words
from batteries.formats.siftline.decisions import DecisionLine, Evidence, RecipeName, model_name
from batteries.formats.siftline.recipe import Recipe
from batteries.formats.siftline.rules import Translation, translate

_VERSION = 1


@dataclass(frozen=True)
class SiftlineExport:
    #: Each file's text, by its name.
    files: dict[str, str]
    notes: list[str]


def write_siftline(battery: Battery, run: Run | None = None, labels: Labels | None = None) -> SiftlineExport:
    """Write Siftline's files. The rules come from the first decision, and sealed labels are always left out."""
    if chain_of(battery):
        raise BadInput("Siftline makes one request for a record, and this battery makes several.")
    decisions = battery.policy.decisions
    rules = translate(battery, decisions[0]) if decisions else Translation()
    model = (run.measured_model if run else None) or battery.model
    notes = []
    if model is None or is_alias(model):
        model = NEWEST_MODEL
        notes.append(f"Siftline needs a model version, and none was measured or chosen. The recipe names {model}.")
    names = judge.names_for(battery)
    questions = {names[question.id]: _body(question) for question in battery.questions}
    for question in battery.questions:
        notes += _changes(question, names[question.id], questions[names[question.id]])
    notes += rules.notes
    notes += [f"The decision “{other.name}” is left out: Siftline has one list of rules." for other in decisions[1:]]
    recipe = Recipe(1, battery.name, _VERSION, model, rules.review_threshold, questions)
    files = {
        "recipe.json": pretty_json(recipe) + "\n",
        "rules.json": pretty_json([match.rule for match in rules.matches]) + "\n",
    }
    if run is not None:
        labels = labels or labels_of(battery, run.records)
        judged = _Judged(Study(battery, run, labels.only(~sealed(run.records))), rules)
        files |= judged.files()
        notes += judged.notes()
    return SiftlineExport(files, notes)


def _body(question: Question) -> dict[str, Any]:
    """Write a question's body. Siftline takes no null or empty text, so a name stands in for what is missing."""
    body = {"type": question.kind, "instructions": question.instructions or question.key.replace("_", " ")}
    if isinstance(question, Noul):
        criteria = {side: text for side, text in (("true", question.true), ("false", question.false)) if text}
        return body | ({"criteria": criteria} if criteria else {})
    if isinstance(question, Choice):
        options = (question.options[position] for position in judge.label_order(question.names))
        return body | {"criteria": {option.name: option.description or option.name for option in options}}
    return body | {"criteria": question.body["criteria"]}


def _changes(question: Question, name: str, body: dict[str, Any]) -> Iterator[str]:
    key, caveat = question.key, "The model will see other wording than was measured."
    if name != key:
        yield f"“{key}” is named “{name}”, since Siftline takes only lower-case letters, digits and _."
    if not question.instructions:
        yield f"“{key}” has no instructions, which Siftline needs, so its key stands in. {caveat}"
    if isinstance(question, Choice):
        if not all(option.description for option in question.options):
            yield f"Options of “{key}” have no description, which Siftline needs, so their names stand in. {caveat}"
        if tuple(body["criteria"]) != question.names:
            yield f"Siftline moves the options of “{key}” that are whole numbers to the front. {caveat}"


class _Judged:
    """What Siftline would make of a run's answers."""

    def __init__(self, study: Study, rules: Translation) -> None:
        self.study, self.rules = study, rules
        self.names = judge.names_for(study.battery)
        self.answers = {question: judge.answers(column) for question, column in study.columns.items()}
        self.confidences = {question: judge.confidences(column) for question, column in study.columns.items()}
        self.lowest = reduce(np.minimum, self.confidences.values())
        self.complete = ~np.isnan(self.lowest)
        self.review = self.lowest < rules.review_threshold
        #: The position of the first rule that each record meets, or -1.
        self.match = np.full(len(study), -1)
        for position, match in enumerate(rules.matches):
            self.match[(self.match < 0) & ~self.review & np.isin(self.answers[match.question], match.codes)] = position

    def files(self) -> dict[str, str]:
        study, now = self.study, datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        records, fixtures, decisions = [], [], []
        taken: set[str] = set()
        for request in requests_for(study.battery, study.run.records):
            if request.problem:
                continue
            row, name = request.row, request.record_id
            name = name if name and name not in taken else unused_name(f"{name}_row{row + 1}", taken)
            taken.add(name)
            record = {"id": name, "state": msgspec.Raw(request.state)}
            records.append(to_json(record))
            if expect := self._plain(study.labels.codes, row):
                fixtures.append(to_json(record | {"expect": expect}))
            if self.complete[row]:
                decisions.append(to_json(self._line(row, name, now)))
        lines = {"records.jsonl": records, "fixtures.jsonl": fixtures, "decisions.jsonl": decisions}
        return {name: "\n".join(found) + "\n" for name, found in lines.items() if found}

    def _plain(self, codes: Mapping[str, Codes], row: int) -> dict[str, Any]:
        given = ((question, int(codes[question.id][row])) for question in self.study.battery.questions)
        return {self.names[question.id]: judge.plain_answer(question, code) for question, code in given if code >= 0}

    def _line(self, row: int, record_id: str, now: str) -> DecisionLine:
        battery, run = self.study.battery, self.study.run
        rule = self.rules.matches[self.match[row]].rule if self.match[row] >= 0 else None
        return DecisionLine(
            format=1,
            id=str(uuid.uuid4()),
            record_id=record_id,
            recipe=RecipeName(battery.name, _VERSION),
            model=model_name(run.sources[run.source_codes[row]]),
            judged_at=now,
            answers=self._plain(self.answers, row),
            questions={self.names[question.id]: self._evidence(question, row) for question in battery.questions},
            confidence=float(self.lowest[row]),
            review=bool(self.review[row]),
            rule=rule.id if rule else None,
            action=rule.action if rule else None,
            usage={"inputTokens": 0, "outputTokens": 0},
        )

    def _evidence(self, question: Question, row: int) -> Evidence:
        answer = write_answer(question, tuple(self.study.columns[question.id].matrix[row].tolist()))
        confidence = float(self.confidences[question.id][row])
        return Evidence(answer.get("noul"), answer.get("score"), confidence, answer.get("probabilities"))

    def notes(self) -> Iterator[str]:
        study = self.study
        if lacking := int((~self.complete).sum()):
            yield f"No decision line is written for {counted(lacking, 'record')} without every current answer."
        if study.battery.policy.decisions and self.complete.any():
            yield self._differences()
        if hidden := int(sealed(study.run.records).sum()):
            yield f"The sealed labels of {counted(hidden, 'record')} are left out of the fixtures and the accuracy."
        yield lowest_words(accuracies(study))

    def _differences(self) -> str:
        decision = self.study.battery.policy.decisions[0]
        ours = self.study.routed[decision.id]
        actions = [match.rule.action or judge.NO_ACTION for match in self.rules.matches]
        names = (*actions, self.rules.review, judge.NO_ACTION)
        table = np.array([decision.names.index(name) if name in decision.names else -1 for name in names])
        theirs = table[np.where(self.review, -2, self.match)]
        differs = self.complete & ((theirs != ours.outcome) | (theirs < 0))
        automatic = np.array([*(outcome.automatic for outcome in decision.outcomes), False])
        riskier = int((differs & automatic[theirs] & ~ours.automated).sum())
        total = counted(int(self.complete.sum()), "record")
        if not differs.any():
            return f"Siftline would decide all {total} as “{decision.name}” does ({self.study.run.origin})."
        words = f"Siftline would decide {int(differs.sum()):,} of {total} differently ({self.study.run.origin})."
        return f"{words} It would automate {riskier:,} that “{decision.name}” does not." if riskier else words
