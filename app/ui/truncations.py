"""Saying that text was cut to fit a local model, for the chosen run."""

import streamlit as st

from batteries.backends.local import cut_notice
from batteries.data.answers import LOCAL
from batteries.store import truncations
from ui import session
from ui.record_list import gist, page_of
from ui.text import plain

_SHOWN = 10


def for_run() -> None:
    now, workspace = session.current(), session.workspace()
    info = now.run_info
    if not (
        info and info.backend == LOCAL and (count := truncations.count(workspace, info.id)) and (records := now.records)
    ):
        return
    with st.expander(cut_notice(count), icon=":material/content_cut:"):
        table = st.container()
        found = truncations.listing(workspace, info.id, page_of(count, _SHOWN, "cuts"))
        cells = [(records.ids[row], cut, gist(records, row, 60)) for row, cut in found.items()]
        rows = [dict(zip(("Id", "Cut", "Record"), map(plain, row), strict=True)) for row in cells]
        table.table(rows, hide_index=True, border="horizontal", alt="Records that were cut to fit")
