"""What a user says about label columns: which question each labels, what a label means, and new Choices from them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from sys import intern
from typing import Any

import msgspec

from batteries.base.ids import new_id, unused_name
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.data.field_values import as_number
from batteries.data.labels import Binding, Bindings, bind, typed_labels
from batteries.data.records import Coded, Records
from batteries.data.spellings import Numbering
from batteries.design.battery import Battery
from batteries.design.edits import free_name
from batteries.design.questions import Choice, Option
from batteries.design.subjects import Subject, subject_name, subjects


def labelled_by(battery: Battery, bindings: Bindings, column: str) -> list[Subject]:
    """List the questions and decisions that a column labels."""
    return [each for each in subjects(battery) if each.id in bindings and bindings[each.id].column == column]


def set_subjects(battery: Battery, records: Records, known: Bindings, column: str, chosen: Sequence[str]) -> Bindings:
    """Let a column label the questions or decisions with these ids, and no others."""
    bindings = dict(known)
    before = labelled_by(battery, known, column)
    for subject in before:
        if subject.id not in chosen:
            # Bound to an empty column, or it would find this one again by its name.
            bindings[subject.id] = Binding(column=unused_name(subject_name(subject), records.labels))
    for subject_id in set(chosen) - {subject.id for subject in before}:
        bindings[subject_id] = Binding(column=column)
    return bind(battery, typed_labels(records), bindings)


def set_meaning(known: Bindings, subject: Subject, typed: Any, member: str) -> Bindings:
    """Say which option or outcome a typed label means. An empty `member` says that it means nothing."""
    binding = known[subject.id]
    return {**known, subject.id: binding.replace(meanings={**binding.meanings, to_json(typed): member})}


def set_numbering(
    battery: Battery, records: Records, known: Bindings, score: Subject, numbering: Numbering
) -> Bindings:
    """Read all of one Score's numbers afresh."""
    binding = known[score.id]
    words = {
        typed: member for typed, member in binding.meanings.items() if as_number(msgspec.json.decode(typed)) is None
    }
    afresh = bind(battery, typed_labels(records), {**known, score.id: binding.replace(meanings=words)}, numbering)[
        score.id
    ]
    # A number that this reading leaves over must not be guessed by another reading later.
    return {**known, score.id: afresh.replace(meanings=dict.fromkeys(binding.meanings, "") | dict(afresh.meanings))}


def can_make_choice(column: Coded) -> bool:
    """Tell whether a column's labels would make a Choice with an allowed number of options."""
    if len(column.values) > 4 * Choice.max_options or any(isinstance(value, list | dict) for value in column.values):
        return False
    return 2 <= len(_options(column)) <= Choice.max_options


def _options(column: Coded) -> dict[str, Option]:
    """Make options by loose spelling, so that `Billing` and `billing ` are one. The first spelling names it."""
    names = {loose(as_text(value)): as_text(value).strip() for value in reversed(column.values)}
    return {key: Option(id=new_id(), name=names[key]) for key in sorted(names)}


def choice_from(battery: Battery, name: str, column: Coded) -> tuple[Choice, Binding]:
    """Make a question with an option for each label, and the binding of the column to it."""
    options = _options(column)
    key = free_name(battery, re.sub(r"\W+", "_", name).strip("_").lower() or "label")
    instructions = f"Which {loose(name)} fits the record best?"
    choice = Choice.parse({"id": new_id(), "key": key, "instructions": instructions, "options": list(options.values())})
    meanings = {to_json(value): options[loose(as_text(value))].id for value in column.values}
    return choice, Binding(column=name, meanings=meanings)


def meta_as_labels(records: Records, name: str) -> Records:
    """Move one column of the records from their meta to their labels."""
    expect, meta = [], []
    for labels_text, meta_text in zip(records.expect, records.meta, strict=True):
        labels, rest = msgspec.json.decode(labels_text), msgspec.json.decode(meta_text)
        if name in rest:
            labels[name] = rest.pop(name)
        expect.append(intern(to_json(labels)))
        meta.append(intern(to_json(rest)))
    return replace(records, expect=expect, meta=meta)
