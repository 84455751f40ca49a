"""Sealed labels in the app: saying that there are some, and unsealing them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import streamlit as st

from batteries.base.glossary import explained
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.examples import FLATTERED_BY_EXAMPLES, example_rows
from batteries.design.battery import Battery
from batteries.store import versions
from batteries.store.workspace import Workspace
from batteries.workflows import labelling
from ui import buttons, session


def notice() -> None:
    """Say how many records' labels are sealed, and offer to unseal them, or to seal them again.

    It also counts the other records that are not scored: the wording's examples.
    """
    now = session.current()
    records = now.records
    if records is None or now.record_set is None:
        return
    if quoted := len(example_rows(now.battery, records)):
        st.caption(
            f"Left out: {counted(quoted, 'record')} quoted as examples",
            help=f"The wording gives away the answer to its examples and their copies. {FLATTERED_BY_EXAMPLES}",
            width="content",
        )
    shown = now.saved.id, now.record_set.id
    if size := int(np.count_nonzero(provenance.sealed(records))):
        with st.popover(f"Labels of {counted(size, 'record')} sealed", icon=":material/lock:", type="tertiary"):
            st.markdown(
                f"{explained('Sealed', 'Open')}\n\n"
                "These records count in outcomes, but **not as right or wrong**. "
                "A wording looks better than it is on the labels that you wrote it from, so some are kept back.\n\n"
                "Unsealed labels can certify the present wording and rules, but no later ones. "
                "After a run, unsealing cannot be undone.",
                width=380,
            )
            unseal = partial(_apply, labelling.unseal, *shown)
            buttons.button("Unseal", unseal, key="unseal", icon=":material/lock_open:")
    elif not now.runs and labelling.can_seal_again(session.workspace(), now.battery, now.record_set.id):
        buttons.button(
            "Seal again",
            partial(_apply, labelling.seal_again, *shown),
            key="seal",
            icon=":material/lock:",
            type="tertiary",
            help="These records have not been run yet, so their labels can still be a fair test.",
        )


def _apply(change: Callable[[Workspace, Battery, str], None], battery_id: str, record_set: str) -> None:
    # Labels are seen under the newest design, even if another tab has made it since the button was drawn.
    workspace = session.workspace()
    change(workspace, versions.load(workspace, battery_id).battery, record_set)
