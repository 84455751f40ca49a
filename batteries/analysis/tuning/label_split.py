"""Which records' labels a certificate tests, and which records put its candidates in order."""

from dataclasses import dataclass

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.guide import MAX_SEARCHED, some
from batteries.base.arrays import Mask
from batteries.data import provenance
from batteries.design.policy import Decision
from batteries.engine import sealing
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.study import Study

# From this many labels on, a quarter of them gains more by ordering the candidates than it would by testing them.
_PLENTY = 1500


@dataclass(frozen=True, eq=False)
class Roles:
    #: Records with an outcome. No threshold changes which they are.
    decided: Mask
    tested: Mask
    ordering: Mask
    #: Records whose labels may be used to order: never tested or sealed ones.
    usable: Mask
    #: Whether no tested record helps to order.
    independent: bool
    #: Labels that could be tested, but are open to view while others are sealed.
    set_aside: int
    #: Labelled records that are left out: picked or seen too early; lacking a label for what is acted on.
    ineligible: int
    partly_labelled: int


def roles(study: Study, decision: Decision, limits: Limits, free: int) -> Roles:
    """`free` is the number of thresholds to search. Nothing here depends on what a label says."""
    truth, sealed = study.truth[decision.id], provenance.sealed(study.run.records)
    decided = ~study.inputs.lacking(decision)
    eligible = sealing.eligible(study, decision) & truth.scorable & decided
    # A few sealed labels left over from an earlier test are not a test set of their own.
    only_sealed = 4 * _size(eligible & sealed) >= _size(eligible)
    tested = eligible & sealed if only_sealed else eligible.copy()

    size, others = _size(tested), _size(decided & ~tested)
    independent = others >= min(max(size // 5, 30), 200)
    if not independent and not _may_order_themselves(size, free, limits):
        lent = some(np.flatnonzero(tested), max(min(size // 3, MAX_SEARCHED) - others, 0))
    elif free and size >= _PLENTY and (free > 1 or not independent):
        spare_labels = _size(decided & truth.scorable & ~tested & ~sealed)
        lent = some(np.flatnonzero(tested & ~sealed), max(min(size // 4, MAX_SEARCHED) - spare_labels, 0))
    else:
        lent = np.empty(0, np.intp)
    tested[lent] = False
    independent |= bool(len(lent))
    return Roles(
        decided=decided,
        tested=tested,
        ordering=decided & ~tested if independent else decided,
        usable=~tested & ~sealed,
        independent=independent,
        set_aside=_size(eligible & ~sealed) if only_sealed else 0,
        ineligible=_size(decided & truth.scorable & ~eligible),
        partly_labelled=_size(decided & (truth.right != UNDECIDED) & ~truth.scorable),
    )


def _may_order_themselves(tested: int, free: int, limits: Limits) -> bool:
    """Each threshold can hide about one mistake by fitting the tested answers. That must vanish in the test's noise."""
    return free <= 1 or (limits.missed is None and limits.review is None and free**2 <= tested * limits.error)


def _size(records: Mask) -> int:
    return int(np.count_nonzero(records))
