"""The audit: a queue of automated records to label, its mistakes, and the way on from them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import streamlit as st

from batteries.base.arrays import Rows
from batteries.base.words import counted
from batteries.review.audit import Audit, Result
from batteries.review.periods import Reference
from batteries.store.workspace import Workspace
from batteries.workflows import audit
from ui import address, buttons, menu, record_list, session
from ui.labeller import outbox
from ui.labeller.component import Json
from ui.labeller.queues import Labeller

QUEUE, MISTAKES, ALL = "To label", "Mistakes", "All records"
_ROWS_A_PAGE = 25


def draw(reference: Reference, connection: Json) -> None:
    audited, noun = audit.load(session.workspace(), reference), reference.level.noun
    st.caption(
        f"Automated {noun}s from the latest logs, drawn at random, with the model's answers hidden. "
        "Stop and look whenever you like: the test allows for that."
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        view, widget = address.choice("audit", (QUEUE, MISTAKES, ALL), QUEUE)
        if audited:
            st.pills("Show", (QUEUE, MISTAKES, ALL), required=True, label_visibility="collapsed", **widget)
        buttons.button(
            f"Draw {audit.DRAWN_AT_ONCE} more" if audited else f"Draw {counted(audit.DRAWN_AT_ONCE, noun)}",
            partial(audit.draw, session.workspace(), reference.fingerprint),
            key="draw",
            about=reference.fingerprint,
            type="secondary" if audited and len(audited.waiting) else "primary",
            icon=":material/casino:",
        )
    if audited is None:
        return
    # The first draw tells this audit from one that was forgotten.
    name, home = f"audit:{audited.draws[0].lot}", outbox.AUDIT + reference.fingerprint
    labeller = Labeller(session.current().saved.id, home, name, audited.queue, None, None, connection)
    if view == QUEUE:
        labeller.cards(audited.waiting)
    elif view == MISTAKES:
        mistakes(audited, audited.results)
    else:
        _table(labeller, audited)


def _table(labeller: Labeller, audited: Audit) -> None:
    """Draw every drawn record with its labels, to be corrected."""
    rows = audited.rows[audited.firsts]
    text = st.text_input("Find", placeholder="Find an id or text", label_visibility="collapsed", width=240)
    rows = rows[np.isin(audited.firsts, audited.records.search(text))]
    table = st.container()
    shown = rows[record_list.page_of(len(rows), _ROWS_A_PAGE, "audit")]
    with table:
        labeller.sheet(shown.tolist(), audited.queue.asked, count=len(rows), to_go=False)


def mistakes(audited: Audit, results: Sequence[Result]) -> None:
    """List the audited records that were wrongly automated."""
    rows: Rows = audited.rows[sorted({draw for result in results for draw in result.mistakes})]
    st.subheader("The audit's mistakes", anchor=False)
    columns = record_list.by_line(["Answered → labelled"], lambda row: [audited.differences(row)])
    record_list.draw(audited.study, rows, key="audit-mistakes", columns=columns, stored=False)
    if len(rows):
        st.caption(f"If a label is what is wrong, correct it under Audit, {ALL}.")
        way_on(audited.reference, has_labels=True)


def way_on(reference: Reference, *, has_labels: bool) -> None:
    """Lead to improving on the audit's records, and to certifying on today's traffic."""
    st.subheader("What next", anchor=False)
    steps: list[tuple[str, Callable[[Workspace, Reference], tuple[str, str]], str, str]] = [
        (
            "Improve on the audit",
            audit.add_to_set,
            "mistakes",
            "Adds the audited records to the experiment's set, with their labels and answers, and opens the mistakes.",
        ),
        (
            "Certify on recent records",
            audit.save_sample,
            "labels",
            "Saves a random sample of the latest logs as a set, to label. Then certify, freeze and ship again.",
        ),
    ]
    for label, save, view, words in steps if has_labels else steps[1:]:
        with st.container(horizontal=True, vertical_alignment="center"):
            go = partial(_go, partial(save, session.workspace(), reference), view)
            buttons.submit(label, go, key=f"on-to-{view}", about=reference.fingerprint, icon=":material/arrow_forward:")
            st.caption(words)


def _go(save: Callable[[], tuple[str, str]], view: str) -> None:
    record_set, run = save()
    session.choose_records(record_set)
    session.choose_run(run)
    st.switch_page(menu.script(view))
