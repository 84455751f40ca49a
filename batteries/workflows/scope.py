"""Which of a set's records a run asks about.

rows = Scope(labelled=True, sample=200).rows(records)
"""

from dataclasses import dataclass

import numpy as np

from batteries.analysis.queues import sample_order
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.data import provenance
from batteries.data.records import Records


@dataclass(frozen=True)
class Scope:
    """All the records, the labelled ones, or a random sample of either."""

    #: Sealed labels count, so that the run can serve a certificate.
    labelled: bool = False
    sample: int | None = None

    def __post_init__(self) -> None:
        if self.sample is not None and (not isinstance(self.sample, int) or self.sample < 1):
            raise BadInput(f"A sample is a whole number of records, at least 1, not {self.sample!r}.")

    def __str__(self) -> str:
        if self.sample is None:
            return "labelled" if self.labelled else "all"
        return "labelled sample" if self.labelled else "sample"

    def rows(self, records: Records) -> Rows | None:
        """Give the rows to ask about, or None for all of them.

        A sample is the start of the random queue's order. So two runs have the same one, a larger sample holds a
        smaller one, and its records are those that get labelled first.
        """
        if self == ALL:
            return None
        order = sample_order(records)
        if self.labelled:
            order = np.append(order, np.flatnonzero(provenance.outside_sample(records)))
            order = order[provenance.labelled(records)[order]]
            if not len(order):
                raise BadInput("No record has a label. Label some first, or run a sample.")
        rows = np.sort(order[: self.sample])
        return rows if len(rows) < len(records) else None


ALL = Scope()
