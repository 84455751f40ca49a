"""Labels on the command line, where no workspace remembers what they mean."""

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text, to_json
from batteries.base.typed import loose
from batteries.base.words import counted
from batteries.data.labels import Binding, bind, counting_notes, typed_labels, with_plain_labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.subjects import member_ids, member_names, subject_name, subjects
from batteries.engine.pattern import labels_of
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.options import ReadOptions, Unclear
from batteries.formats.records.roles import find_subject
from batteries.formats.records.table import quoted

_MAX_NOTES = 20


def resolve_labels(records: Records, battery: Battery | None, options: ReadOptions) -> tuple[Records, list[str]]:
    """Write what the user said about labels into the records, and give notes on those that still mean nothing."""
    if battery is None:
        if options.numbering or options.meanings:
            raise BadInput("Labels can only be given a meaning with a battery.")
        return records, []
    # With every meaning bound first, a pattern adds what only it can read.
    bindings = bind(battery, typed_labels(records), stated_meanings(battery, records, options), options.numbering)
    labels = labels_of(battery, records, bindings)
    if ambiguous := next((label for label in labels.unmatched if label.ambiguous), None):
        raise Unclear(str(ambiguous), "numbering", "--score-numbers names, from-0 or from-1")
    notes = [
        f"{label} It is on {counted(len(label.rows), 'record')}: {quoted((records.ids[row] for row in label.rows), 5)}."
        for label in labels.unmatched[:_MAX_NOTES]
    ]
    if (more := len(labels.unmatched) - _MAX_NOTES) > 0:
        notes.append(f"{counted(more, 'other label')} matched nothing.")
    if not options.numbering:
        notes += counting_notes(battery, records, labels.bindings)
    if options.numbering or options.meanings:
        records = with_plain_labels(battery, records, labels)
    return records, notes


def stated_meanings(battery: Battery, records: Records, options: ReadOptions) -> dict[str, Binding]:
    """Bind the labels whose meanings the user has stated."""
    known: dict[str, Binding] = {}
    for name, typed, meant in options.meanings:
        name = find_subject(name, ColumnHints(battery))
        subject = next(subject for subject in subjects(battery) if subject_name(subject) == name)
        members = dict(zip(member_names(subject), member_ids(subject), strict=True))
        member = members.get(meant) or {loose(text): member for text, member in members.items()}.get(loose(meant))
        if member is None:
            raise BadInput(f"“{name}” has no “{meant}”. It has {quoted(members)}.")
        values = records.labels[name].values if name in records.labels else []
        meanings = {to_json(value): member for value in values if loose(as_text(value)) == loose(typed)}
        if not meanings:
            raise BadInput(f"No record has the label “{typed}” for “{name}”.")
        earlier = known[subject.id].meanings if subject.id in known else {}
        known[subject.id] = Binding(column=name, meanings={**earlier, **meanings})
    return known
