"""How labels were chosen and whether they have been seen, which decides what a certificate may rest on.

The format is described in docs/labels.md.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.jsontext import to_json
from batteries.data.records import Records, encode
from batteries.design.battery import Battery

#: A label came with its record, was drawn by the random queue, or was added because of what the record is.
Chosen = Literal["given", "random", "picked"]
#: Stands for any wording and rules that have since been changed.
EARLIER = "earlier"


class Provenance(msgspec.Struct, frozen=True, omit_defaults=True):
    #: None for a record that says nothing about it.
    sealed: bool | None = None
    #: The `design` under which the record's labels were first open to view, or EARLIER.
    seen: str | None = None
    #: By label column. Those left out were given.
    chosen: dict[str, Chosen] = {}

    def opened(self, under: str) -> "Provenance":
        return Provenance(False, self.seen or under, self.chosen)

    def spent(self, under: str) -> bool:
        """Whether the labels were seen before the wording and rules became what they are."""
        return self.seen not in (None, under)

    def over(self, text: str) -> str:
        """As JSON in place of `text`, keeping any keys of it that are not ours."""
        others = {key: value for key, value in msgspec.json.decode(text).items() if key not in self.__struct_fields__}
        return to_json(msgspec.to_builtins(self) | others)


def parse(text: str) -> Provenance:
    return msgspec.json.decode(text, type=Provenance)


def design(battery: Battery) -> str:
    """Changes with the wording or the rules: all that a user can fit to labels, apart from thresholds."""
    return fingerprint([battery.wording_fingerprint, battery.rules_fingerprint])


@dataclass(frozen=True, eq=False)
class _Column:
    distinct: list[Provenance]
    codes: Rows


def _column(records: Records) -> _Column:
    return records.memo().latest(_Column, lambda: _decoded(records))


def _decoded(records: Records) -> _Column:
    texts, codes = encode(records.provenance)
    distinct = []
    for text in texts:
        try:
            distinct.append(parse(text))
        except msgspec.ValidationError as error:
            name = records.ids[records.provenance.index(text)]
            raise BadInput(f"The provenance of record “{name}” cannot be read: {error}.") from None
    return _Column(distinct, codes)


def where(records: Records, test: Callable[[Provenance], object]) -> Mask:
    column = _column(records)
    return np.array([bool(test(each)) for each in column.distinct], bool)[column.codes]


def has_provenance(records: Records) -> bool:
    return any(each != Provenance() for each in _column(records).distinct)


def sealed(records: Records) -> Mask:
    return where(records, lambda each: each.sealed)


def labelled(records: Records) -> Mask:
    """Records with any label, sealed or not."""
    found = np.zeros(len(records), bool)
    for column in records.labels.values():
        found |= column.codes >= 0
    return found


def chosen_as(records: Records, how: Chosen, column: str | None = None) -> Mask:
    """Records whose label in one column, or in any, was drawn at random or was picked."""
    return where(records, lambda each: each.chosen.get(column) == how if column else how in each.chosen.values())
