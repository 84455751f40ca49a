"""Reading a user's file as records, in the same way for the app, the command line and the API.

    read = read_file("tickets.csv", battery)                      # refuses whatever is in doubt
    shown = preview(source, roles, battery, options)              # the same steps, for a user who can be asked

`workflows.adding` saves the result.
"""

from dataclasses import dataclass, field
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.data.records import CONTENT, Records
from batteries.design.battery import Battery
from batteries.engine.describe import undecided_field_words
from batteries.engine.leaks import Leak, find_leaks, hold_back, sample_rows
from batteries.engine.pattern import RecordForm, levels_of, record_form
from batteries.formats.load import reading
from batteries.formats.records.build import Arranged, from_lines, from_table
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.options import MAX_BYTES, ReadOptions, Unclear, check_size
from batteries.formats.records.resolve import resolve_labels
from batteries.formats.records.roles import META, Roles, assign_roles, looks_like_labels
from batteries.formats.records.source import Source, read_source
from batteries.formats.records.table import Table

__all__ = ["Preview", "Read", "ReadOptions", "field_notes", "preview", "read_file", "read_records", "refuse_leaks"]

_DEFAULTS = ReadOptions()
_SEND_LABELS = "send labels"


@dataclass(frozen=True, eq=False)
class Read:
    """A file's records, ready to be asked about."""

    records: Records
    #: What was skipped, changed or guessed, as sentences for the user.
    notes: list[str]


@dataclass(eq=False)
class Preview:
    """What a file's records will be. A large table's are not made until they are needed."""

    rows: Records | Arranged
    #: What was skipped, changed or guessed, as sentences for the user.
    notes: list[str]
    #: The positions of the record lines that were skipped as empty.
    skipped: list[int] = field(default_factory=list)
    #: Whether the file holds answers, and they are to these very states.
    answered: bool = False

    def records(self) -> Records:
        """Make all of the records. They replace the table's columns, so that both are not kept."""
        self.rows = _all(self.rows)
        return self.rows


def read_file(
    path: Path | str, battery: Battery | None, options: ReadOptions = _DEFAULTS, *, resolve: bool = True
) -> Read:
    """Read the file at a path, as `read_records` does."""
    path = Path(path)
    with reading(path), path.open("rb") as stream:
        check_size(path.stat().st_size)
        return read_records(stream.read(MAX_BYTES + 1), path.name, battery, options, resolve=resolve)


def read_records(
    data: bytes, name: str, battery: Battery | None, options: ReadOptions = _DEFAULTS, *, resolve: bool = True
) -> Read:
    """Read a file's bytes. Nobody looks at a preview, so what is in doubt is refused, with the option to settle it.

    Without `resolve`, labels are not matched: the set that the records join knows better what they mean.
    """
    try:
        source = read_source(data, name, battery, options)
        roles = assign_roles(source, battery, options) if isinstance(source, Table) else {}
        found = preview(source, roles, battery, options)
        notes = found.notes + _unread_labels(source, roles, battery)
        del source  # making the records needs its room
        records, label_notes = resolve_labels(found.records(), battery, options) if resolve else (found.records(), [])
    except Unclear as error:
        raise BadInput(f"{error} Use {error.flags}.") from None
    if options.labels_in_state == "send":
        records.memo(CONTENT).latest(_SEND_LABELS, lambda: True)
    return Read(records, notes + label_notes + field_notes(battery, records))


def preview(source: Source, roles: Roles, battery: Battery | None, options: ReadOptions = _DEFAULTS) -> Preview:
    """Make records of a source, whose columns have `roles` if it is a table.

    Raises:
        Unclear: A number has two readings, or the state seems to give labels away, and `options` do not settle it.
    """
    notes, skipped, answered = list(source.notes), list[int](), False
    rows: Records | Arranged
    if isinstance(source, Table):
        rows = from_table(source, roles, battery, options, notes)
    else:
        (rows, skipped), answered = from_lines(source, battery, options, notes), source.answered
    if options.labels_in_state != "send" and (leaks := find_leaks(battery, rows.take(sample_rows(len(rows))))):
        if options.labels_in_state is None:
            raise Unclear(
                " ".join([*map(str, leaks[:3]), "Say whether the model should see that."]),
                "labels_in_state",
                "--labels-in-state hold-back to keep it as a label, or --labels-in-state send",
            )
        rows = _held_back(_all(rows), leaks, battery)
        notes += [f"{leak} It is held back." for leak in leaks]
        if answered:
            notes.append("The file's answers were given with that in view, so they do not fit these records.")
            answered = False
    if (finish := record_form(battery).finish) is not RecordForm().finish:
        given = _all(rows)
        rows, more = finish(given)
        notes, answered = notes + more, answered and rows is given
    return Preview(rows, notes, skipped, answered)


def refuse_leaks(battery: Battery, records: Records) -> None:
    """Refuse records that would give labels away, unless the user said to send them when they were read."""
    if not records.memo(CONTENT).latest(_SEND_LABELS, lambda: False) and (leaks := find_leaks(battery, records)):
        raise BadInput(f'{leaks[0]} Load the records with the battery, and labels_in_state="hold-back" or "send".')


def field_notes(battery: Battery | None, records: Records) -> list[str]:
    """Name the fields and values that will leave records undecided, if the battery's rules are about the records."""
    if battery is None or levels_of(battery)[0].battery is not battery:
        return []
    return undecided_field_words(battery, records)


def _all(rows: Records | Arranged) -> Records:
    return rows if isinstance(rows, Records) else rows.take(range(len(rows)))


def _held_back(records: Records, leaks: list[Leak], battery: Battery | None) -> Records:
    declared = [leak.field for leak in leaks if battery and not leak.edge and leak.field in battery.fields]
    if declared:
        raise BadInput(f"The battery sends the field “{declared[0]}”. To hold it back, remove it from the battery.")
    return hold_back(records, leaks)


def _unread_labels(source: Source, roles: Roles, battery: Battery | None) -> list[str]:
    if battery is None or not isinstance(source, Table):
        return []
    return [
        f'The column “{name}” looks like labels, but is not read as any. Use --label "{name}=KEY".'
        for name, role in roles.items()
        if role == META and looks_like_labels(source, name) and not ColumnHints(battery).pattern_meta(name)
    ]
