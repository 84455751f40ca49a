"""How labels were chosen and whether they have been seen, which decides what a certificate may rest on.

The format is described in docs/labels.md.
"""

import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.jsontext import to_json
from batteries.data.records import CONTENT, Records, encode
from batteries.data.split import MIN_TO_SEAL, Hashes, conversations_of, held_out, twins_of
from batteries.design.battery import Battery

#: A label came with its record, was drawn by the random queue, or was added because of what the record is.
#: A "corrected" one was given or random, and was then changed with the model's answer in view.
Chosen = Literal["given", "random", "picked", "corrected"]
#: How records came to be labelled, or to be added: at random, with the model's answer hidden, or in any other way.
How = Literal["random", "picked"]
#: Stands for any wording and rules that have since been changed.
EARLIER = "earlier"
_HASHES_IN_A_LINE = 12


class Provenance(msgspec.Struct, frozen=True, omit_defaults=True):
    """What is known of one record's labels."""

    #: None for a record that says nothing about it.
    sealed: bool | None = None
    #: The `design` under which the record's labels were first open to view, or EARLIER.
    seen: str | None = None
    #: By `label_key`. Those left out were given.
    chosen: dict[str, Chosen] = {}
    #: Whether the random queue left the record out of its sample: because no setting in question would have automated
    #: it, or because a picked label had brought it into view and it could not be sealed.
    passed_over: bool = False
    #: The column, if its picked labels were drawn at random within one slice of that.
    within: str | None = msgspec.field(default=None, name="drawn_within")
    #: How the record itself was chosen, if it joined its set later. A picked one is no part of the set's sample.
    added_as: How | None = None

    def spent(self, under: str) -> bool:
        """Tell whether the labels were seen before the wording and rules became what they are."""
        return self.seen not in (None, under)

    def how_chosen(self, column: str, item: str | None = None) -> Chosen | None:
        """Say how a label was chosen. An item's goes by its column's, unless it has an entry of its own."""
        return self.chosen.get(label_key(column, item), self.chosen.get(column))

    def as_json(self, own_keys: Mapping[str, Any] | None = None) -> str:
        """Write it as a record carries it, beside any keys of the user's own."""
        return to_json({**msgspec.to_builtins(self), **(own_keys or {})})


_OUR_KEYS = {field.encode_name for field in msgspec.structs.fields(Provenance)}


def label_key(column: str, item: str | None) -> str:
    """Give the key in `Provenance.chosen` of a record's label, or of one item's label within it."""
    return column if item is None else f"{column}/{item}"


def own_keys(text: str) -> dict[str, Any]:
    """Give the keys of a record's provenance that are the user's own."""
    return {key: value for key, value in msgspec.json.decode(text).items() if key not in _OUR_KEYS}


def design(battery: Battery) -> str:
    """Fingerprint the wording and the rules: all that a user can fit to labels, apart from thresholds."""
    return fingerprint([battery.wording_fingerprint, battery.rules_fingerprint])


@dataclass(frozen=True, eq=False)
class ProvenanceColumn:
    """The distinct provenances of some records, as JSON and as values, and each record's index into them."""

    texts: list[str]
    distinct: list[Provenance]
    codes: Rows


def column_of(records: Records) -> ProvenanceColumn:
    """Decode the records' provenance, once for each distinct one."""
    return records.memo().latest(ProvenanceColumn, lambda: _decoded(records))


def _decoded(records: Records) -> ProvenanceColumn:
    texts, codes = encode(records.provenance)
    distinct = []
    for text in texts:
        try:
            distinct.append(msgspec.json.decode(text, type=Provenance))
        except msgspec.ValidationError as error:
            name = records.ids[records.provenance.index(text)]
            raise BadInput(f"The provenance of record “{name}” cannot be read: {error}.") from None
    return ProvenanceColumn(texts, distinct, codes)


def where(records: Records, test: Callable[[Provenance], object]) -> Mask:
    """Find the records whose provenance passes a test."""
    column = column_of(records)
    return np.array([bool(test(each)) for each in column.distinct], bool)[column.codes]


def has_provenance(records: Records) -> bool:
    """Tell whether any record says something about its labels."""
    return any(each != Provenance() for each in column_of(records).distinct)


def sealed(records: Records) -> Mask:
    """Find the records whose labels are hidden."""
    return where(records, lambda each: each.sealed)


def outside_sample(records: Records) -> Mask:
    """Find the records that were added because of what they are, and so say nothing of how frequent anything is."""
    return where(records, lambda each: each.added_as == "picked")


def sample_rows(records: Records) -> Rows:
    """List the rows of all records but those outside the sample."""
    return np.flatnonzero(~outside_sample(records))


def labelled(records: Records) -> Mask:
    """Find the records with any label, sealed or not."""
    found = np.zeros(len(records), bool)
    for column in records.labels.values():
        found |= column.codes >= 0
    return found


def chosen_as(records: Records, how: Chosen, column: str | None = None) -> Mask:
    """Find the records whose label in one column, or in any, was chosen in some way."""
    return where(records, lambda each: each.chosen.get(column) == how if column else how in each.chosen.values())


def with_columns_renamed(records: Records, names: Mapping[str, str]) -> list[str]:
    """Give the records' provenance once their label columns have other names, so that a picked label stays picked."""
    if all(old == new for old, new in names.items()):
        return records.provenance

    def renamed(key: str) -> str:
        old = next((old for old in names if key == old or key.startswith(label_key(old, ""))), None)
        return key if old is None else names[old] + key.removeprefix(old)

    column, texts = column_of(records), []
    for text, known in zip(column.texts, column.distinct, strict=True):
        chosen = {renamed(key): how for key, how in known.chosen.items()}
        texts.append(msgspec.structs.replace(known, chosen=chosen).as_json(own_keys(text)))
    return [texts[code] for code in column.codes.tolist()]


def first_seals(records: Records, families: Hashes, joined: int = 0) -> tuple[Mask, Mask]:
    """Find the labelled records that have no provenance yet, and those of them that are sealed on being saved.

    `joined` is the size of the set that they join. From there on it counts as it does for the random queue.
    """
    has_label = labelled(records)
    fresh = has_label & where(records, lambda each: each.sealed is None and not (each.seen or each.chosen))
    in_view = families[has_label & ~fresh & ~sealed(records)]
    is_enough = joined + int(has_label.sum()) >= MIN_TO_SEAL
    return fresh, fresh & held_out(families) & ~np.isin(families, in_view) & is_enough


def learning_from(battery: Battery, records: Records) -> Battery:
    """Note in a battery that its wording was chosen with some records' labels in view.

    A file of records says nothing of who has read it, so the battery carries that along.
    """
    hashes = np.union1d(_learned_hashes(battery), _short_hashes(battery, records)).astype(">u4").tobytes().hex()
    return battery.replace(learned_from=textwrap.wrap(hashes, _HASHES_IN_A_LINE * 8))


def learned_from(battery: Battery, records: Records) -> Mask:
    """Find the records that a battery's wording was chosen by, with their copies and conversations."""
    if not battery.learned_from:
        return np.zeros(len(records), bool)

    def find() -> Mask:
        found = np.isin(_short_hashes(battery, records), _learned_hashes(battery))
        conversations = conversations_of(records)
        return found if conversations is None else np.isin(conversations, conversations[found])

    return records.memo(CONTENT).latest(learned_from, find, (battery.learned_from, battery.fields))


def _short_hashes(battery: Battery, records: Records) -> Hashes:
    sent = battery.fields if len(records.fields) > 1 else ()  # a set's one field is sent under any name
    return twins_of(records, sent) >> np.uint64(32)


def _learned_hashes(battery: Battery) -> Hashes:
    return np.frombuffer(bytes.fromhex("".join(battery.learned_from)), ">u4").astype(np.uint64)
