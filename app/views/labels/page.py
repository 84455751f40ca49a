"""Labels: say what the right answers are, one record at a time or in a table."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from batteries.analysis import queues
from batteries.analysis.queues import Progress, Queue
from batteries.base.arrays import Mask, Rows
from batteries.base.glossary import explained
from batteries.base.words import counted
from batteries.data.label_rows import LabelRows
from batteries.data.records import Records
from batteries.design.subjects import Subject, subject_name
from batteries.engine.pattern import level_named
from batteries.engine.study import Study
from batteries.store import additions, label_edits
from batteries.workflows import labelling
from ui import buttons, data, label_goal, page, record_list, sealing, session
from ui.labeller import component, outbox
from ui.labeller.queues import Labeller
from ui.text import plain, shortened
from views.labels import handing

RANDOM, INFORMATIVE, ALL = "Random", "Most informative", "All records"
QUEUES = {
    RANDOM: "Drawn at random, with the model's answer hidden. A certificate can rest on these labels.",
    INFORMATIVE: "The closest calls first. These labels find mistakes, but are not random: they cannot certify.",
    ALL: "Correct any label, though a sealed one stays hidden. A label added here is not random: it cannot certify.",
}
CARDS, TABLE = "One at a time", "Table"
_ROWS_A_PAGE, _SUBJECTS_A_PAGE, _MAX_EDITS_LISTED = 25, 5, 10


def progress(records: Records) -> None:
    """Say how many records are labelled, and how."""
    done = Progress.of(session.current().battery, records)
    kinds = {
        "came labelled": done.given,
        "randomly chosen": done.random,
        "not random": done.picked,
        "corrected": done.corrected,
        "sealed": done.sealed,
    }
    parts = [f"{count:,} {kind}" for kind, count in kinds.items() if count]
    st.markdown(f"**{done.labelled:,} of {counted(done.size, 'record')} labelled**", width="content")
    if parts:
        st.caption(
            " · ".join([*parts, f"{done.fair:,} can certify"]),
            help="A certificate needs randomly chosen labels that nobody had seen when the wording or rules last "
            f"changed.\n\n{explained('Not random', 'Certificate')}",
            width="content",
        )
    sealing.notice()


def choose_subjects(rows: LabelRows, level: str) -> Sequence[Subject]:
    """Ask what to label. By default it is every question."""
    every = {subject.id: subject for subject in rows.subjects}
    chosen = st.multiselect(
        "What to label",
        every,
        format_func=lambda subject: subject_name(every[subject]),
        placeholder="Every question; or choose questions and decisions",
        key=f"label_subjects:{session.current().saved.id}:{level}",
        persist_state="session",
        label_visibility="collapsed",
    )
    questions = session.current().battery.by_id
    return [every[name] for name in chosen if name in every] or [s for s in rows.subjects if s.id in questions]


def switch(label: str, options: list[str]) -> str:
    """Ask for one of a few options."""
    chosen = st.segmented_control(
        label,
        options,
        default=options[0],
        required=True,
        key=f"labels:{label}",
        persist_state="session",
        label_visibility="collapsed",
    )
    return chosen or options[0]


def answered_study() -> Study:
    """Give the level's study, or say that it has to be run first."""
    study = session.current().study
    if study is None or not any(column.answered.any() for column in study.columns.values()):
        page.empty("This queue needs answers to the present wording. The random queue does not.", "run", "Run it")
    page.origin(study.run)
    return study


def waiting(labeller: Labeller, study: Study | None, skipped: Mask | None) -> Rows:
    """Give the queue's rows that still lack a label, in its order, less those of any `skipped` records."""
    queue = labeller.queue
    if study is None:
        order = queues.sample_order(queue.rows.records)
        return queue.waiting(queue.rows.rows_of(order if skipped is None else order[~skipped[order]]))
    with st.container(), st.spinner("Finding the doubtful records…"):
        families = data.loader().families(session.current().record_sets[labeller.record_set])
        return queue.waiting(queues.informative_order(study, queue.asked, families))


def queue_table(labeller: Labeller, rows: Rows) -> None:
    """Draw the head of the queue. Its rows stay until they are replaced, so that none leaves from under the cursor."""
    key = f"_label_rows:{labeller.identity(len(labeller.queue.rows))}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Replace finished rows", icon=":material/refresh:", on_click=st.session_state.pop, args=(key, None))
        asked = page_of_subjects(labeller.queue.asked)
    shown = st.session_state[key] = st.session_state.get(key) or rows[:_ROWS_A_PAGE].tolist()
    labeller.sheet(shown, asked, count=len(rows), to_go=True)


def whole_table(labeller: Labeller) -> None:
    """Draw every row, or those that a search finds, a page at a time."""
    with st.container(horizontal=True, vertical_alignment="center"):
        text = st.text_input("Find", placeholder="Find an id or text", label_visibility="collapsed", width=240)
        earlier_edits(labeller)
        asked = page_of_subjects(labeller.queue.asked)
    rows = labeller.queue.rows.rows_of(labeller.queue.rows.records.search(text))
    table = st.container()
    shown = rows[record_list.page_of(len(rows), _ROWS_A_PAGE, "labels")]
    with table:
        labeller.sheet(shown.tolist(), asked, count=len(rows), to_go=False)


def page_of_subjects(asked: Sequence[Subject]) -> Sequence[Subject]:
    """Give as many subjects as fit across the table, with a pager for the rest."""
    if len(asked) > _SUBJECTS_A_PAGE:
        st.caption("More to label:", width="content")
    return asked[record_list.page_of(len(asked), _SUBJECTS_A_PAGE, "label subjects")]


def earlier_edits(labeller: Labeller) -> None:
    """List the last edits from any tab or day, each with its own Undo. Labels may be sealed, so none is shown."""
    added = additions.listing(session.workspace(), labeller.record_set)  # those are undone on Records, whole
    edits = label_edits.latest(session.workspace(), labeller.record_set, _MAX_EDITS_LISTED + len(added))
    edits = [edit for edit in edits if edit.id not in added][:_MAX_EDITS_LISTED]
    with st.popover("Earlier edits", icon=":material/history:", disabled=not edits):
        for edit in edits:
            first = shortened(labeller.queue.rows.records.ids[edit.rows[0]], 40)
            which = first if len(edit.rows) == 1 else counted(len(edit.rows), "record")
            words = plain(f"Undo {shortened(', '.join(sorted(edit.labels)), 60)} of {which}")
            undo = partial(labelling.undo, session.workspace(), labeller.record_set, edit.id)
            buttons.button(words, undo, key=f"undo-label-{edit.id}", type="tertiary")


def main() -> None:
    page.start("Labels", "What is the right answer for each record?")
    outbox.save_waiting()
    connection = outbox.connection()
    page.need_records()
    now = session.current()
    assert now.record_set
    saved, record_set = now.saved, now.record_set
    records, labels = data.loader().labelled(saved, record_set)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        page.choose_level()
        progress(records)
    level = level_named(saved.battery, session.current().level)
    rows = level.label_rows(records, labels)
    with st.container(horizontal=True, vertical_alignment="center"):
        name = switch("Queue", list(QUEUES))
        layout = TABLE if name == ALL else switch("Layout", [CARDS, TABLE])
        asked = choose_subjects(rows, level.name)
        batch_place = st.container(width="content")
    st.caption(QUEUES[name])
    study, skipped, within = None, None, None
    with st.container():  # always there, so that what comes and goes in it does not shift the labeller
        if name == INFORMATIVE:
            study = answered_study()
        elif name == RANDOM:
            narrowing = label_goal.draw()
            skipped, within = narrowing.skipped, narrowing.within
            skipping = None if within or skipped is None else labelling.Skipping(queues.sample_order(records), skipped)
            outbox.set_skipping(saved.id, record_set.id, skipping)
    queue = Queue(level, rows, asked, at_random=name == RANDOM and not within)
    answers = None if study is None else partial(component.answers, study)
    labeller = Labeller(saved.id, record_set.id, name, queue, answers, within, connection)
    if name == ALL:
        whole_table(labeller)
    else:
        order = waiting(labeller, study, skipped)
        if layout == TABLE:
            queue_table(labeller, order)
        else:
            labeller.cards(order)
        if not within:
            with batch_place:
                handing.draw(record_set, queue, None if name == RANDOM else order)
    page.next_step("records", "Add labels from a file")
    if unmatched := len(labels.unmatched):
        page.next_step("records", f"See the {counted(unmatched, 'label')} that nothing matches")
    if now.run_info:
        page.next_step("mistakes", "See where it is wrong")
    else:
        page.next_step("run", "Run the battery")


main()
