"""Handing the head of a queue to a colleague, as a spreadsheet."""

import re

import streamlit as st

from batteries.analysis.queues import Queue
from batteries.base.arrays import Rows
from batteries.formats.sheet import MAX_ROWS
from batteries.store.record_sets import RecordSet
from batteries.workflows import handing
from ui import buttons, page, session


def draw(record_set: RecordSet, queue: Queue, order: Rows | None) -> None:
    """Offer a batch from the random queue, or from the one that has this `order`."""
    if not handing.can_hand_out(queue):
        return

    def make() -> tuple[str, bytes]:
        batch, data = handing.hand_out(session.workspace(), record_set.id, queue, size, order)
        name = re.sub(r"\W+", "-", record_set.name).strip("-").lower()[:60]
        return f"{name}-batch-{batch.id[:4]}.xlsx", data

    with st.popover("Hand to a colleague", icon=":material/table_view:", key="hand-out"):
        st.markdown(
            f"A spreadsheet of the next {'random' if order is None else 'most informative'} records, with a drop-down "
            "of the options. It has their ids and text, but no labels and none of the model's answers.",
            width=360,
        )
        size = st.number_input("Records in the batch", 1, MAX_ROWS, handing.DEFAULT_SIZE, step=50, key="batch-size")
        buttons.download("Download the batch", make, key="batch", about=order is None)
        page.next_step("records", "When it comes back, upload it on Records")
