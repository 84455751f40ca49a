"""What the model is sent: the paths that questions point to, the request's size, and the model's name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import msgspec
import numpy as np

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.base.typed import loose
from batteries.base.values import Content
from batteries.base.words import counted
from batteries.data.field_values import lookup
from batteries.data.records import CONTENT, Record, Records
from batteries.data.request import NEWEST_MODEL, state_for
from batteries.data.token_limits import MAX_TOKENS, MAX_TOKENS_WITH_ONE_QUESTION, estimate_tokens
from batteries.design.battery import Battery
from batteries.design.examples import prose_in
from batteries.design.models import is_alias
from batteries.design.policy import Field, find
from batteries.design.questions import Noul, Question
from batteries.design.subjects import subject_name, subjects
from batteries.engine.pattern import record_form
from batteries.lint.finding import Finding, Part
from batteries.lint.phrases import strings

#: Records are checked by a sample: so many spread evenly through the set, and so many of the longest.
_SPREAD_RECORDS, _LONGEST_RECORDS = 200, 20
#: Our own rule of thumb for a state that probably holds more than its questions need.
_LONG_STATE_TOKENS = 8_000
_PATH = re.compile(r"`([^\W\d]\w*(?:\.\w+|\[\d+\])*)`")


@dataclass
class _Sample:
    #: The states as they would be sent.
    states: list[Any] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)
    longest: int = 0
    longest_id: str = ""
    problem: str | None = None


def _sample(battery: Battery, records: Records) -> _Sample:
    return records.memo(CONTENT).recent(
        (_Sample, battery.fields, battery.text_state), lambda: _take_sample(battery, records)
    )


def _take_sample(battery: Battery, records: Records) -> _Sample:
    sample = _Sample()
    lengths = np.fromiter(map(len, records.states), np.intp, len(records))
    longest = np.argpartition(-lengths, min(_LONGEST_RECORDS, len(records)) - 1)[:_LONGEST_RECORDS]
    for row in np.union1d(longest, np.linspace(0, len(records) - 1, _SPREAD_RECORDS, dtype=np.intp)).tolist():
        record = records[row]
        sample.records.append(record)
        try:
            sent = state_for(battery, records, row)
        except BadInput as error:
            sample.problem = sample.problem or f"Record “{record.id}” cannot be asked about. {error}"
            continue
        sample.states.append(msgspec.json.decode(sent))
        if (size := len(sent.encode())) > sample.longest:
            sample.longest, sample.longest_id = size, record.id
    return sample


def state_findings(battery: Battery, records: Records | None) -> Iterator[Finding]:
    """Check the model's name, and what would be sent of a sample of the records."""
    sample = _sample(battery, records) if records else _Sample()
    sent = battery.fields or (records.fields if records else ())
    if battery.model and is_alias(battery.model) and battery.policy.thresholds:
        message = f"“{battery.model}” will move to another model, and thresholds do not carry over."
        yield Finding("moving-model", message, f"Name a version, such as {NEWEST_MODEL}.", part="model")
    if sample.problem:
        fix = "Add the field to the records, or remove it from the state."
        yield Finding("missing-field", sample.problem, fix, part="state")
    if len(sent) > 1:
        labels = {loose(subject_name(subject)) for subject in subjects(battery)}
        for name in (name for name in sent if loose(name) in labels):
            message = f"The field “{name}” has the name of a question or decision, so it may give the answer away."
            yield Finding("label-in-state", message, "If it is a label, remove it from the state.", part="state")
    yield from _sizes(battery, sample)
    if sent or sample.states:
        for question in battery.questions:
            yield from _paths(battery, question, sent, sample)
    if sample.records:
        yield from _rule_fields(battery, sample)


def _sizes(battery: Battery, sample: _Sample) -> Iterator[Finding]:
    sizes = [len(to_json(question.body).encode()) for question in battery.questions]
    whose = f"With record “{sample.longest_id}”, the" if sample.longest else "The"
    for size, limit, what in (
        (sum(sizes), MAX_TOKENS, "request is"),
        (max(sizes), MAX_TOKENS_WITH_ONE_QUESTION, "state and the longest question are"),
    ):
        if (tokens := estimate_tokens(sample.longest + size)) > limit:
            message = f"{whose} {what} about {tokens:,} tokens; the service takes {limit:,}."
            fix = "Send fewer fields, cut long texts, or split the battery."
            yield Finding("too-large", message, fix, part="state")
            return
    if (tokens := estimate_tokens(sample.longest)) > _LONG_STATE_TOKENS:
        message = f"Record “{sample.longest_id}” sends about {tokens:,} tokens, and unrelated text costs accuracy."
        yield Finding("long-state", message, "Send only the parts that the questions are about.", part="state")


def _paths(battery: Battery, question: Question, sent: tuple[str, ...], sample: _Sample) -> Iterator[Finding]:
    """Check the paths in backticks. Options' descriptions are left alone: there, backticks usually mark a literal."""
    texts: dict[Part, Content | None] = {"instructions": question.instructions}
    if isinstance(question, Noul):
        texts |= {"true": prose_in(question.true), "false": prose_in(question.false)}
    literals = {"state", "true", "false", "null", *(() if isinstance(question, Noul) else question.names)}
    for part, content in texts.items():
        for path in dict.fromkeys(path for text in strings(content) for path in _PATH.findall(text)):
            steps = re.findall(r"\w+", path)
            if path in literals or path in sent:
                continue
            if steps[0] in sent:
                if not sample.states or any(_reaches(state, steps) for state in sample.states):
                    continue
                message = f"“{path}” is not in the state of the {counted(len(sample.states), 'record')} checked."
            elif path in battery.by_key and path != question.key:
                message = f"“{path}” is another question, whose key and answer the model never sees."
            else:
                has = f"has {', '.join(sent[:8])}{', …' if len(sent) > 8 else ''}" if sent else "has no fields"
                message = f"“{path}” is in backticks, but the state {has}."
            fix = "Point to a field that is sent. If it is not a path, use quotation marks."
            yield Finding("missing-path", message, fix, question=question.id, part=part)


def _reaches(value: Any, steps: list[str]) -> bool:
    for step in steps:
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and len(step) < 10 and int(step) < len(value):
            value = value[int(step)]
        else:
            return False
    return True


def _rule_fields(battery: Battery, sample: _Sample) -> Iterator[Finding]:
    form = record_form(battery)
    for decision in battery.policy.decisions:
        if not any(find(Field, decision.conditions)):
            continue
        sources = [form.rule_sources(decision.id, record) for record in sample.records]
        for position, condition in ((None, decision.only_when), *enumerate(rule.when for rule in decision.rules)):
            for path in dict.fromkeys(each.path for each in find(Field, condition)):
                if all(lookup(path, *each) is None for each in sources):
                    checked = counted(len(sample.records), "record")
                    message = f"The field “{path}” is missing from the {checked} checked, which leaves them undecided."
                    fix = "Correct the field's name, or add it to the records."
                    yield Finding("missing-field", message, fix, decision=decision.id, rule=position)
