"""Which certificates and labels stand, and what an edit would cost them."""

import numpy as np

from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.records import Records
from batteries.design.battery import Battery


def cost_of_edit(battery: Battery, records: Records) -> str | None:
    """Say how many records' labels could no longer certify after a change of wording or rules, if any."""
    design = provenance.design(battery)
    in_view = provenance.where(records, lambda each: each.seen == design and "picked" not in each.chosen.values())
    if not (lost := int(np.count_nonzero(in_view & provenance.labelled(records)))):
        return None
    sealed = int(np.count_nonzero(provenance.sealed(records)))
    left = f"The sealed labels of {counted(sealed, 'record')} still could." if sealed else "None would be left."
    return (
        f"After a change of wording or rules, the labels of {counted(lost, 'record')} that are in view could no longer "
        f"certify, even if you take the change back. {left}"
    )
