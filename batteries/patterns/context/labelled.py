"""A label that lists the bundles, or the flags, that hold. It labels each of their Nouls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from batteries.base.typed import loose
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.records import Coded, Records
from batteries.data.spellings import listed
from batteries.design.battery import Battery
from batteries.patterns.context.catalogue import Need, catalogue_of

_BUNDLES = ("bundles", "bundle", "matched bundles", "expected bundles")
_EVIDENCE = ("evidence", "flags", "evidence flags")
LIST_COLUMNS = (*_BUNDLES, *_EVIDENCE)


def match_lists(battery: Battery, records: Records, known: Bindings | None) -> Labels:
    """Match labels, lists included. A Noul's own label goes before a list, so that one bundle can be corrected."""
    labels = match_labels(battery, records, known)
    codes, read = dict(labels.codes), False
    for column, needs in _lists(battery, records):
        spellings = [_spellings(battery, need) for need in needs]
        every = set().union(*spellings)
        named = [_names(label) - ({"none"} - every) for label in column.values]
        for need, own in zip(needs, spellings, strict=True):
            # A label with no known name in it, such as "?", is not a list of bundles.
            table = [bool(names & own) if names & every or not names else -1 for names in named]
            said = np.array([*table, -1], np.int16)[column.codes]
            codes[need.question], read = np.where(codes[need.question] >= 0, codes[need.question], said), True
    return replace(labels, codes=codes) if read else labels


def unknown_names(battery: Battery, records: Records) -> list[str]:
    """Find the names that the lists have, and the catalogue lacks."""
    unknown: set[str] = set()
    for column, needs in _lists(battery, records):
        known = {"none"}.union(*(_spellings(battery, need) for need in needs))
        unknown |= set().union(*map(_names, column.values)) - known
    return sorted(unknown)


def _lists(battery: Battery, records: Records) -> Iterator[tuple[Coded, Sequence[Need]]]:
    """Find each column of lists, and what it may name. Records that were read for another battery have it in meta."""
    catalogue = catalogue_of(battery)
    for columns in (records.labels, records.meta_columns):
        for name in columns:
            if name not in battery.by_key and loose(name) in LIST_COLUMNS:
                yield columns[name], catalogue.bundles if loose(name) in _BUNDLES else catalogue.evidence


def _spellings(battery: Battery, need: Need) -> set[str]:
    return {loose(need.name), loose(need.question), loose(battery.by_id[need.question].key)}


def _names(label: Any) -> frozenset[str]:
    return listed([name for name, holds in label.items() if holds] if isinstance(label, dict) else label)
