"""How much more often one wording is right than another on the same records, and whether that could be chance."""

import math
from statistics import NormalDist

import numpy as np
from msgspec import Struct

from batteries.analysis.comparison import SIGNIFICANT
from batteries.analysis.metrics import paired_p_value
from batteries.base.arrays import Mask
from batteries.base.words import counted, percent
from batteries.data.split import Hashes

_Z_95 = NormalDist().inv_cdf(0.975)


class Gain(Struct, frozen=True):
    """A change in accuracy between two wordings."""

    records: int
    right_before: int
    right_after: int
    fixed: int
    broken: int
    #: The change in the share that is right, and its 95% interval.
    gain: float
    interval: tuple[float, float]
    #: Of the exact sign test, two-sided, on the families that changed. With no copies, that is McNemar's test.
    p_value: float

    @property
    def is_better(self) -> bool:
        return self.p_value <= SIGNIFICANT and self.interval[0] > 0

    @property
    def is_worse(self) -> bool:
        return self.p_value <= SIGNIFICANT and self.interval[1] < 0

    @property
    def verdict(self) -> str:
        if not self.fixed and not self.broken:
            return "No difference"
        return "Better" if self.is_better else "Worse" if self.is_worse else "Could be chance"

    def words(self) -> str:
        """State it in two sentences: the counts, then the shares."""
        low, high = (f"{100 * end:+.1f}" for end in self.interval)
        before, after = (percent(right / self.records) for right in (self.right_before, self.right_after))
        return (
            f"{self.verdict}: {self.fixed:,} fixed and {self.broken:,} broken, of {counted(self.records, 'record')}. "
            f"Accuracy {before} to {after}: {100 * self.gain:+.1f} points (95% interval {low} to {high})."
        )


def gain_of(right_before: Mask, right_after: Mask, families: Hashes) -> Gain:
    """Compare two wordings on at least one record. A family, such as a text with its copies, is one observation.

    The interval is Bonett and Price's for paired shares, which adds one fixed and one broken record to Wald's, with
    the variance taken over families.
    """
    change = right_after.astype(np.int64) - right_before
    family = np.unique(families, return_inverse=True)[1]
    net, sizes = np.bincount(family, change), np.bincount(family)
    padded_net, padded_sizes = np.append(net, [1, -1]), np.append(sizes, [1, 1])
    middle = float(padded_net.sum() / padded_sizes.sum())
    half = _Z_95 * math.sqrt(np.square(padded_net - middle * padded_sizes).sum()) / float(padded_sizes.sum())
    gain = float(change.mean())
    return Gain(
        records=len(change),
        right_before=int(right_before.sum()),
        right_after=int(right_after.sum()),
        fixed=int((change > 0).sum()),
        broken=int((change < 0).sum()),
        gain=gain,
        interval=(min(max(middle - half, -1.0), gain), max(min(middle + half, 1.0), gain)),
        p_value=paired_p_value(int((net > 0).sum()), int((net < 0).sum())),
    )
