"""Which records' labels a certificate tests, and which records put its candidates in order.

Nothing here depends on what a label says.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from batteries.analysis.tuning.looks import Look
from batteries.analysis.tuning.pool import Pool, uniform
from batteries.base.arrays import Mask, Rows
from batteries.data import provenance
from batteries.design.policy import Decision
from batteries.engine import sealing
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.study import Study

# From this many labels on, a quarter of them gains more by ordering the candidates than it would by testing them.
_PLENTY = 1500
# Recognising copies takes too long to read a million labels. Only a strict limit needs more, to allow some mistakes.
_POOL, _MIN_MISTAKES = 20_000, 60


@dataclass(frozen=True, eq=False)
class Supply:
    """The labels that could judge a decision. Masks are over the pool, unless they say otherwise."""

    #: Over the study: the records with an outcome, less those outside the sample. No threshold changes them.
    decided: Mask
    pool: Pool
    labelled: Mask
    #: Randomly chosen, and not seen under other wording or rules.
    eligible: Mask
    #: Not in view, and not used by an earlier attempt.
    sealed: Mask
    #: Left unlabelled by the random queue, as records that no candidate would automate.
    passed_over: Mask
    #: Passed over by the random queue, but labelled all the same. Their mistakes count even if they are not tested.
    displaced: Mask
    #: Judged by a label that was changed beside the model's answer, and so counted as if it were unknown.
    corrected: Mask
    #: In the whole study: the eligible records, and those that lack only a label for what is acted on.
    fair: int
    partly_labelled: int
    #: Whether some labels were drawn for one group. They are never sealed.
    has_group_labels: bool

    @classmethod
    def of(cls, study: Study, decision: Decision, size: int, by: str | None, earlier: Sequence[Look]) -> "Supply":
        records, truth = study.run.records, study.truth[decision.id]
        decided = ~study.inputs.lacking(decision) & ~provenance.outside_sample(records)
        design = provenance.design(study.battery)
        eligible = sealing.eligible(study, decision)
        # Labels drawn within one group are a random sample of that group.
        within = provenance.where(records, lambda each: by and each.within == by and not each.spent(design))
        eligible = (eligible | within) & truth.scorable & decided
        fair = _size(eligible)
        passed = provenance.where(records, lambda each: each.passed_over)
        passed_over = passed & ~truth.scorable
        pool = Pool.of(study, decided, truth.scorable | passed_over, eligible, size)

        # A recording goes on saying that its labels are sealed after an attempt has used them.
        sealed, eligible = provenance.sealed(records)[pool.rows], eligible[pool.rows]
        for look in earlier if sealed.any() else ():
            used = sealed & np.isin(pool.texts, look.texts)
            sealed &= ~used
            if look.design != design:
                eligible &= ~used
        partly_labelled = _size(decided & (truth.right != UNDECIDED) & ~truth.scorable)
        labelled = truth.scorable[pool.rows]
        passed_over = passed_over[pool.rows] & ~labelled[pool.original]
        displaced, corrected = passed[pool.rows] & labelled, sealing.corrected(study, decision)[pool.rows]
        masks = labelled, eligible, sealed, passed_over, displaced, corrected
        return cls(decided, pool, *masks, fair, partly_labelled, bool(within.any()))

    def with_more(self, count: int, *, sealing_half: bool) -> "Supply":
        """Imagine that the random queue has labelled more of the pool's records, or all if there are fewer."""
        pool, added = self.pool, np.zeros(len(self.labelled), bool)
        waiting = np.flatnonzero(self.waiting)
        added[pool.original[np.random.default_rng(0).permutation(waiting)[:count]]] = True
        added &= ~self.eligible
        sealed = self.sealed | (added & (uniform(pool.conversations, 4) < 0.5)) if sealing_half else self.sealed
        return replace(self, labelled=self.labelled | added, eligible=self.eligible | added, sealed=sealed)

    @property
    def waiting(self) -> Mask:
        """The records that the random queue has yet to reach."""
        return ~self.labelled & ~self.passed_over

    def coverage(self, study: Study, automated: Mask) -> dict[str, int]:
        """Count the sample's records that are decided, undecided and automated, as `Evidence` names them."""
        undecided = ~self.decided & traffic(study)
        counted = {"decided": self.decided, "undecided": undecided, "automated": automated & self.decided}
        return {name: _size(mask) for name, mask in counted.items()}

    def spread(self, chosen: Mask) -> Mask:
        """Turn a mask over the pool into one over the study."""
        mask = np.zeros(len(self.decided), bool)
        mask[self.pool.rows[chosen]] = True
        return mask


@dataclass(frozen=True, eq=False)
class LabelSplit:
    """The rows of a study by their part in one attempt."""

    #: Independent draws from the traffic.
    tested: Rows
    #: Labelled rows that count only where they break a limit. A row may be here many times.
    against: Rows
    #: Rows without a label to trust, which count as wrong where they are automated.
    passed_over: Rows
    #: All whose labels the attempt brings into view.
    used: Rows
    #: The records that put the candidates in order, and those of them whose labels may help.
    ordering: Mask
    usable: Mask
    #: The tested records of the longest conversation.
    longest: int


def split_labels(supply: Supply, free: int, groups: Rows, *, is_first: bool) -> LabelSplit:
    """Split the labels for a search of `free` thresholds. `groups` has a code for each record of the pool."""
    pool, eligible, sealed = supply.pool, supply.eligible, supply.sealed
    # A few sealed labels are no test set of their own.
    only_sealed = is_first and not supply.has_group_labels and 4 * _size(eligible & sealed) >= max(_size(eligible), 1)
    chosen = pool.first & eligible & sealed if only_sealed else pool.first & eligible
    used = chosen[pool.original] & supply.labelled

    others = _apart_from(pool, chosen) & ~supply.passed_over
    size, with_labels = _size(chosen), _size(others & pool.first & supply.labelled & ~sealed)
    if wanted := _held_out(size, _size(others & pool.first), with_labels, free, only_sealed=only_sealed):
        conversations = np.unique(pool.conversations[chosen])
        count = -(-wanted * len(conversations) // size)
        chosen = chosen & ~np.isin(pool.conversations, conversations[uniform(conversations, 3).argsort()[:count]])
        others = _apart_from(pool, chosen) & ~supply.passed_over
    tested, of_longest, longest = pool.one_per_conversation(chosen)

    # A further arrival of a text is as likely to be drawn as any other record of its group.
    labelled, passed = (np.bincount(groups, mask & pool.first) for mask in (eligible, supply.passed_over))
    drawn = np.bincount(groups, tested | of_longest) * (1 + passed / np.maximum(labelled, 1))
    chance = drawn / np.maximum(np.bincount(groups, pool.first & pool.background), 1)
    repeats = np.flatnonzero(pool.repeats(chance[groups]))
    repeats = np.where(supply.labelled[repeats], repeats, pool.original[repeats])
    repeats = repeats[supply.labelled[repeats]]
    used[repeats] = True
    against = np.concatenate([repeats, np.flatnonzero(of_longest), np.flatnonzero(supply.displaced & ~used)])
    unknown = [np.flatnonzero(supply.passed_over | (tested & supply.corrected)), against[supply.corrected[against]]]
    return LabelSplit(
        tested=pool.rows[tested & ~supply.corrected],
        against=pool.rows[against[~supply.corrected[against]]],
        passed_over=pool.rows[np.concatenate(unknown)],
        used=pool.rows[used],
        # With one candidate there is nothing to put in order, so any answers can say what to expect of it.
        ordering=supply.spread(others if free and others.any() else np.ones(len(others), bool)),
        usable=supply.spread(others & supply.labelled & ~sealed),
        longest=longest,
    )


def traffic(study: Study) -> Mask:
    """Find the rows that stand for the records to come: those of the sample that were asked about."""
    return ~provenance.outside_sample(study.run.records) & ~study.run.not_asked


def pool_size(error: float) -> int:
    """Give the number of labelled records that are read at most, for an error limit."""
    return max(round(_MIN_MISTAKES / error), _POOL)


def _held_out(size: int, others: int, with_labels: int, free: int, *, only_sealed: bool) -> int:
    """Give how many of `size` labelled records must join `others`, some `with_labels`, to order the candidates."""
    if not free:
        return 0
    enough = others >= min(max(size // 5, 30), 200)
    if size >= _PLENTY and not only_sealed and (free > 1 or not enough):
        return max(size // 4 - with_labels, 0)
    if enough:
        return 0
    wanted = max(size // 8, 20) if free == 1 else max(size // 6, 30)
    return max(min(wanted, -(-size // 3)) - others, 0)


def _apart_from(pool: Pool, chosen: Mask) -> Mask:
    """Find the records that are no copy of a chosen one, and share no conversation with one."""
    related = chosen[pool.original]
    return ~related & ~np.isin(pool.conversations, pool.conversations[chosen])


def _size(records: Mask) -> int:
    return int(np.count_nonzero(records))
