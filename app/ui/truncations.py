"""Saying which of the chosen run's records were too long for the model."""

import streamlit as st

from batteries.backends.base import truncation_notice
from batteries.store import truncations
from ui import session
from ui.record_list import gist, page_of
from ui.text import plain

_SHOWN = 10


def for_run() -> None:
    """Draw their count, which opens to a list of them. With none, draw nothing."""
    now, workspace = session.current(), session.workspace()
    info = now.run_info
    if not (info and (count := _count(info.id, info.revision)) and (records := now.records)):
        return
    with st.expander(truncation_notice(count), icon=":material/content_cut:"):
        table = st.container()
        found = truncations.listing(workspace, info.id, page_of(count, _SHOWN, "truncations"))
        cells = [(records.ids[row], unread, gist(records, row, 60)) for row, unread in found.items()]
        rows = [dict(zip(("Id", "What was read", "Record"), map(plain, row), strict=True)) for row in cells]
        table.table(rows, hide_index=True, border="horizontal", alt="Records that were cut to fit")


@st.cache_resource(max_entries=16, show_spinner=False)
def _count(run_id: str, revision: int) -> int:
    return truncations.count(session.workspace(), run_id)
