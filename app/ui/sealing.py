"""Sealed labels in the app: saying that there are some, and unsealing them."""

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.words import counted
from batteries.data import provenance
from batteries.store import seals
from ui import session


def mark_seen(rows: Rows) -> None:
    """Unseal the records behind rows of the page's study."""
    now = session.current()
    whole = now.study.run.whole if now.level and now.study is not None else None
    _unseal(np.unique(whole[1][rows]) if whole else rows)


def _unseal(rows: Rows) -> None:
    """Their labels can certify the present wording and rules, but no later ones."""
    now = session.current()
    if now.record_set:
        seals.see(session.workspace(), now.record_set.id, rows, provenance.design(now.battery))
        session.refresh()


def notice() -> None:
    """How many labels are sealed, and the way to unseal them. It draws nothing if there is nothing to say."""
    now = session.current()
    records = now.records
    if records is None or now.record_set is None:
        return
    if size := int(np.count_nonzero(hidden := provenance.sealed(records))):
        with st.popover(f"Labels of {counted(size, 'record')} sealed", icon=":material/lock:", type="tertiary"):
            st.markdown(
                "These records count in outcomes, but **not as right or wrong**.\n\n"
                "A wording fitted to the labels on screen looks better on them than it is. Sealed labels stay out of "
                "sight, so that a certificate has a fair test.\n\n"
                "Once unsealed they can still certify the present wording and rules, but no later ones. "
                "After a run, that cannot be undone.",
                width=380,
            )
            st.button(
                "Unseal", icon=":material/lock_open:", key="unseal", on_click=lambda: _unseal(np.flatnonzero(hidden))
            )
    elif not now.runs and seals.can_seal_again(session.workspace(), now.record_set.id, provenance.design(now.battery)):
        st.button(
            "Seal again",
            icon=":material/lock:",
            type="tertiary",
            help="These records have not been run yet, so their labels can still be a fair test.",
            on_click=_seal_again,
            args=(now.record_set.id,),
        )


def _seal_again(record_set: str) -> None:
    seals.seal_again(session.workspace(), record_set, provenance.design(session.current().battery))
    session.refresh()
