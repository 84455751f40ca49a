"""The stable split of records into a sealed half and an open half, which keeps related records together."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from batteries.base.arrays import Mask, Rows
from batteries.base.jsontext import as_text
from batteries.base.typed import loose
from batteries.data.records import Records

Hashes = NDArray[np.uint64]

#: Half of this is about the 29 faultless records that certify a 10% limit. Fewer labels are of more use in view.
MIN_TO_SEAL = 60
_CONVERSATIONS = {
    f"{name}{end}" for name in ("conversation", "thread", "session", "dialog", "dialogue", "chat") for end in ("", "id")
}
# These join records for a certificate alone: stored sets were split without them, and the halves must not move.
_CASES = {"convid", "ticketid", "caseid", "callid"}
# Stock replies such as "thanks" can chain most conversations into one family, which would leave nothing to split.
_LARGEST_FAMILY = 0.2


@dataclass(frozen=True, eq=False)
class Split:
    #: Equal for states that differ only in case, spacing or the names of their fields.
    twins: Hashes
    #: Equal for twins and for the turns of one conversation.
    families: Hashes

    @classmethod
    def of(cls, records: Records, fields: Collection[str] = ()) -> "Split":
        """Group some records, by their whole states or only by the `fields` that are sent."""
        return cls._of(records, twins_of(records, fields))

    def joined_by(self, more: Records, own: Callable[[], Records]) -> "Split":
        """Group records that join these. Each takes the family of its conversation or its copy, so no half moves.

        `own` reads the records of this split, which only conversations call for.
        """
        size, twins = len(self.twins), np.concatenate([self.twins, twins_of(more)])
        keys = [twins]
        if _conversation_ids(more):
            both = own().followed_by(more)
            keys = [self._of(both, twins).families, *_conversation_ids(both)]
        families = keys[0][size:].copy()
        for key in keys:
            kin = np.flatnonzero(np.isin(key[:size], key[size:]) & (key[:size] > 0))
            known = dict(zip(key[kin].tolist(), self.families[kin].tolist(), strict=True))
            families[:] = np.array(list(map(known.get, key[size:].tolist(), families.tolist())), np.uint64)
        return Split(twins[size:], families)

    @classmethod
    def _of(cls, records: Records, twins: Hashes) -> "Split":
        talks = [ids for ids in _conversation_ids(records) if (ids != ids[:1]).any()]  # one for all leaves no halves
        if not talks:
            return cls(twins, twins)
        families = _joined(twins, talks)
        if np.unique(families, return_counts=True)[1].max() > _LARGEST_FAMILY * len(records):
            families = np.where(np.any(talks, axis=0), _joined(np.zeros_like(twins), talks), twins)
        return cls(twins, families)


def twins_of(records: Records, fields: Collection[str] = ()) -> Hashes:
    """Hash each state, or only some of its fields, without regard to case, spacing or the fields' names."""
    states = map(msgspec.json.decode, records.states)
    texts = (_words(_only(state, fields)) for state in states) if fields else map(_words, states)
    return _hashes(_unspaced(text.casefold()) for text in texts)


def conversations_of(records: Records, parents: Rows | None = None) -> Hashes | None:
    """Number the conversations, or give None if there are none. Rows with the same one of `parents` are joined too."""
    talks = _conversation_ids(records, _CONVERSATIONS | _CASES)
    if parents is not None:
        talks.append(parents.astype(np.uint64) + np.uint64(1))
    if not talks:
        return None
    alone = ~np.arange(len(records), dtype=np.uint64)
    return np.where(np.any(talks, axis=0), talks[0] if len(talks) == 1 else _joined(np.zeros_like(alone), talks), alone)


def held_out(families: Hashes) -> Mask:
    """Find the sealed half. It reads the lowest bit, which taking a family's least hash leaves unbiased."""
    return (families & np.uint64(1)).astype(bool)


def _conversation_ids(records: Records, known: Collection[str] = _CONVERSATIONS) -> list[Hashes]:
    """Hash each column that names conversations, with 0 where it is blank."""
    names = [n for n in (*records.meta_columns, *records.fields) if loose(n).replace(" ", "") in known]
    return [
        np.append(_hashes(map(as_text, column.values)), np.uint64(0))[column.codes]
        for column in map(records.column, names)
    ]


def _unspaced(text: str) -> str:
    # A printable text has no whitespace but spaces, which are much quicker to remove.
    return text.replace(" ", "") if text.isprintable() else "".join(text.split())


def _only(state: Any, fields: Collection[str]) -> Any:
    return {name: value for name, value in state.items() if name in fields} if isinstance(state, dict) else state


def _words(state: Any) -> str:
    if isinstance(state, str):
        return state
    if isinstance(state, dict):
        return (
            "\0".join([_words(state[name]) for name in sorted(state)]) if len(state) != 1 else _words(*state.values())
        )
    return "\0".join(map(_words, state)) if isinstance(state, list) else as_text(state)


def _hashes(texts: Iterable[str]) -> Hashes:
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<u8")


def _joined(twins: Hashes, talks: list[Hashes]) -> Hashes:
    """Join records that share any hash but 0. A family is named after a conversation, so new turns do not move it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size, keys = len(twins), np.concatenate([twins, *talks])
    rows = np.tile(np.arange(size), len(talks) + 1)[keys > 0]
    distinct, nodes = np.unique(keys[keys > 0], return_inverse=True)
    links = coo_array((np.ones(len(rows), bool), (rows, size + nodes)), shape=(size + len(distinct),) * 2)
    count, components = connected_components(links, directed=False)
    family, none = components[:size], np.iinfo(np.uint64).max
    names = np.full(count, none, np.uint64)
    for talk in talks:
        np.minimum.at(names, family[talk > 0], talk[talk > 0])
    return np.where(names[family] == none, twins, names[family])
