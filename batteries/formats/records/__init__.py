"""Records from the files that people save: bytes to a source, a role for each column, then records."""

from pathlib import Path

from batteries.base.errors import BadInput
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.pattern import pattern_of
from batteries.formats.load import reading
from batteries.formats.records.build import Read, from_lines, from_table
from batteries.formats.records.options import MAX_BYTES, ReadOptions, Unclear, check_size
from batteries.formats.records.resolve import resolve_labels
from batteries.formats.records.roles import META, assign_roles, looks_like_labels
from batteries.formats.records.source import read_source
from batteries.formats.records.table import Table

__all__ = ["Read", "ReadOptions", "load_records", "read_file", "read_records"]

_DEFAULTS = ReadOptions()


def read_records(data: bytes, name: str, battery: Battery | None, options: ReadOptions = _DEFAULTS) -> Read:
    """With nobody to look at a preview, whatever is in doubt is refused, with the option that settles it."""
    try:
        source = read_source(data, name, battery, options)
        if isinstance(source, Table):
            read = _from_table(source, battery, options)
        else:
            read = from_lines(source, battery, options)
        records, notes = pattern_of(battery).records(read.records) if battery else (read.records, [])
        return resolve_labels(Read(records, [*read.notes, *notes]), battery, options)
    except Unclear as error:
        raise BadInput(f"{error} Use {error.flags}.") from None


def _from_table(table: Table, battery: Battery | None, options: ReadOptions) -> Read:
    roles = assign_roles(table, battery, options)
    arranged = from_table(table, roles, battery)
    unread = [
        f'The column “{name}” looks like labels, but is not read as any. Use --label "{name}=KEY".'
        for name, role in roles.items()
        if battery and not battery.pattern and role == META and looks_like_labels(table, name)
    ]
    return Read(arranged.records, arranged.notes + unread)


def read_file(path: Path | str, battery: Battery | None, options: ReadOptions = _DEFAULTS) -> Read:
    path = Path(path)
    with reading(path), path.open("rb") as stream:
        check_size(path.stat().st_size)
        return read_records(stream.read(MAX_BYTES + 1), path.name, battery, options)


def load_records(path: Path | str, battery: Battery | None, options: ReadOptions = _DEFAULTS) -> Records:
    return read_file(path, battery, options).records
