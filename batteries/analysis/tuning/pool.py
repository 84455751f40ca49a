"""The records that a certificate reads, and which of them are copies or belong to one conversation."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from batteries.base.arrays import Floats, Mask, Rows
from batteries.data.split import Hashes, conversations_of, twins_of
from batteries.engine.study import Study


@dataclass(frozen=True, eq=False)
class Pool:
    """All the decided records or, of very many, a random part. Every array has an entry for each of `rows`."""

    rows: Rows
    #: Those that were drawn whether labelled or not, and so show how frequent a text is.
    background: Mask
    texts: Hashes
    #: Equal for the turns of a conversation, and for the items of a list.
    conversations: Hashes
    #: How many copies of the same text come before a record. Labelled ones come first.
    copy_number: Rows
    #: The position in the pool of the first copy.
    original: Rows

    @classmethod
    def of(cls, study: Study, decided: Mask, labelled: Mask, preferred: Mask, size: int) -> "Pool":
        """Draw up to about `size` labelled records, and as many of any kind. A `preferred` copy is the first."""
        rows, background = _drawn(decided, labelled, size)
        run = study.run
        records = run.records if len(rows) == len(study) else run.records.take(rows)
        # What the model is not sent cannot make two records differ. A level's rows have fields of their own.
        narrowed = not run.whole and set(study.battery.fields or ()) < set(records.fields)
        texts = twins_of(records, (study.battery.fields or ()) if narrowed else ())
        order = np.lexsort((~labelled[rows], ~preferred[rows], texts))
        copy_number, original = np.empty(len(rows), np.intp), np.empty(len(rows), np.intp)
        copy_number[order] = _ranks(texts[order])
        original[order] = order[np.arange(len(rows)) - copy_number[order]]
        joined = conversations_of(records, study.record_rows(rows) if run.whole else None)
        conversations = texts if joined is None else _named_by_content(joined, texts)
        return cls(rows, background, texts, conversations, copy_number, original)

    @cached_property
    def first(self) -> Mask:
        """The first copy of each text."""
        first: Mask = self.copy_number == 0
        return first

    def one_per_conversation(self, among: Mask) -> tuple[Mask, Mask, int]:
        """Draw at most one record from each conversation, so that every record has the same chance.

        Each conversation is padded to the length of the longest, and one place in it is drawn. Returns the records
        drawn, apart from any of the longest conversation; that one; and its length. The longest sets the padding, so
        it is no fair draw itself.
        """
        drawn, longest = np.zeros(len(self.rows), bool), np.zeros(len(self.rows), bool)
        at = np.flatnonzero(among)
        at = at[np.lexsort((self.texts[at], self.conversations[at]))]
        places = _ranks(self.conversations[at])
        length = int(places.max(initial=0)) + 1
        if length == 1:
            return among, longest, 1
        drawn[at] = places == (uniform(self.conversations[at], 1) * length).astype(np.intp)
        longest = drawn & (self.conversations == self.conversations[at[places.argmax()]])
        return drawn & ~longest, longest, length

    def repeats(self, chance: Floats) -> Mask:
        """Draw, each with its chance, the copies that may be further arrivals of the same text.

        If every text is there five times, the log holds each arrival five times, and only every fifth copy is one.
        """
        times_logged = np.bincount(self.original)[self.first.nonzero()[0]].min(initial=len(self.rows) + 1)
        arrivals = ~self.first & (self.copy_number % times_logged == 0) & self.background
        coins = uniform(self.texts + (self.copy_number // times_logged).astype(np.uint64), 2)
        drawn: Mask = arrivals & (coins < chance)
        return drawn


def uniform(hashes: Hashes, purpose: int) -> Floats:
    """Turn hashes into random numbers from 0 to 1, unrelated between purposes (SplitMix64)."""
    mixed = hashes + np.uint64(purpose * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return np.asarray(((mixed ^ (mixed >> np.uint64(31))) >> np.uint64(11)) / 2.0**53)


def _drawn(decided: Mask, labelled: Mask, size: int) -> tuple[Rows, Mask]:
    rows = np.flatnonzero(decided)
    if len(rows) <= size:
        return rows, np.ones(len(rows), bool)
    coins = np.random.default_rng(0).random(len(decided))[rows]
    background = coins < size / len(rows)
    kept = background | (labelled[rows] & (coins * np.count_nonzero(labelled[rows]) < size))
    return rows[kept], background[kept]


def _ranks(ordered: Hashes) -> Rows:
    """Number the members of each run of equal values from 0."""
    at = np.arange(len(ordered))
    starts = np.ones(len(ordered), bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return at - np.maximum.accumulate(np.where(starts, at, 0))


def _named_by_content(conversations: Hashes, texts: Hashes) -> Hashes:
    """Name each conversation by the sum of its texts' hashes, so that no id or order of rows changes a draw."""
    distinct, codes = np.unique(conversations, return_inverse=True)
    names = np.zeros(len(distinct), np.uint64)
    np.add.at(names, codes, texts)
    return names[codes]
