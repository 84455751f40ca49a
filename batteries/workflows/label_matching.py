"""What a file's labels mean, by the battery's names and by what the set that they join has settled."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from batteries.base.jsontext import to_json
from batteries.base.typed import loose
from batteries.data.labels import Binding, Bindings, Labels, bind, counting_notes, typed_labels
from batteries.data.records import Records
from batteries.data.spellings import Numbering, whole_numbers
from batteries.design.battery import Battery
from batteries.design.questions import Score
from batteries.design.subjects import Subject, member_ids, subject_name, subjects
from batteries.engine.pattern import labels_of, record_form
from batteries.formats.records.options import ReadOptions, Unclear
from batteries.formats.records.resolve import stated_meanings
from batteries.store import bindings, record_sets
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace


class Label(NamedTuple):
    """One label of a file, matched to the battery."""

    #: Its name in the file's records.
    column: str
    typed: Any
    #: None for a pattern's own column, or one that labels no question yet.
    subject: Subject | None
    #: None if it is kept as typed.
    member: str | None
    is_matched: bool


class LeftOut(NamedTuple):
    """A row or label of the file that cannot be used."""

    record: str
    reason: str


def match_to_set(
    workspace: Workspace,
    saved: Saved,
    target: RecordSet,
    records: Records,
    options: ReadOptions,
    spelled: Bindings | None = None,
) -> tuple[list[list[Label]], list[LeftOut], list[str]]:
    """Give each record's labels, those that match nothing, and notes. `spelled` is what a batch's options meant."""
    battery = saved.battery
    known = dict(spelled or stated_meanings(battery, records, options))
    own, values = bindings.load(workspace, saved.id, target.id), record_sets.label_values(workspace, target.id)
    found = _read_labels(battery, records, known, own, values, options.numbering)
    if ambiguous := next((label for label in found.unmatched if label.ambiguous), None):
        raise Unclear(str(ambiguous), "numbering", "--score-numbers names, from-0 or from-1")
    columns = {name: column.at(range(len(records))) for name, column in records.labels.items()}
    by_column: dict[str, Subject] = {}
    for subject in subjects(battery):
        if subject.id in found.bindings:
            by_column.setdefault(found.bindings[subject.id].column, subject)
    whole = [name for name in columns if loose(name) in map(loose, record_form(battery).label_columns)]
    unmatched, faulty = [], set()
    for label in found.unmatched:
        binding = found.bindings.get(label.subject.id)
        names = [binding.column] if binding and binding.column in columns else whole
        faulty |= {(at, name) for at in label.rows.tolist() for name in names}
        unmatched += [LeftOut(records.ids[at], str(label)) for at in label.rows.tolist()]
    labels: list[list[Label]] = [[] for _ in range(len(records))]
    for name, typed in columns.items():
        about = by_column.get(name)
        members = [*member_ids(about), None] if about else [None]
        # A pattern may read more from such a label than the one subject's member, so it stays as typed.
        codes = found.codes[about.id].tolist() if about else [-1] * len(typed)
        meanings = found.bindings[about.id].meanings if about else {}
        for at, (value, code) in enumerate(zip(typed, codes, strict=True)):
            if value is not None:
                member = members[code] if meanings.get(to_json(value)) else None
                labels[at].append(Label(name, value, about, member, (at, name) not in faulty))
    return labels, unmatched, [] if options.numbering or spelled else counting_notes(battery, records, found.bindings)


def _read_labels(
    battery: Battery,
    records: Records,
    known: dict[str, Binding],
    own: Bindings,
    own_values: Mapping[str, Sequence[Any]],
    numbering: Numbering | None,
) -> Labels:
    """Match labels by what is `known`, then by today's names, then by what the set's `own` labels mean."""
    typed = typed_labels(records)
    for subject in subjects(battery):
        if subject.id in own and own[subject.id].column in typed and subject_name(subject) not in typed:
            known.setdefault(subject.id, Binding(column=own[subject.id].column))
    guessed = bind(battery, typed, known, numbering)
    for subject in subjects(battery):
        if subject.id not in guessed or subject.id not in own:
            continue
        binding, kept = guessed[subject.id], own[subject.id]
        meanings = {**kept.meanings, **binding.meanings}
        if isinstance(subject, Score) and not numbering:
            meanings |= _numbers_as_in_set(kept, own_values.get(kept.column, ()), typed.get(binding.column, ()))
        stated = known[subject.id].meanings if subject.id in known else {}
        guessed[subject.id] = binding.replace(meanings={**meanings, **stated})
    return labels_of(battery, records, guessed)


def _numbers_as_in_set(binding: Binding, stored: Sequence[Any], labels: Sequence[Any]) -> dict[str, str]:
    """Read a Score's numbers as the set reads them. Unless that has none, one that it lacks is ambiguous."""
    meant = {int(float(number)): binding.meanings.get(to_json(number), "") for number in whole_numbers(stored)}
    return {to_json(number): meant.get(int(float(number)), "") for number in whole_numbers(labels)} if meant else {}
