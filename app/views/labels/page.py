"""Labels: say what the right answers are, one record at a time or in a table."""

import streamlit as st

from batteries.analysis.queues import Progress
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.design.subjects import Subject, subject_name, subjects
from batteries.engine.pattern import chain_of, levels_of
from ui import page, sealing, session
from views.labels import single, table
from views.labels.labelling_queue import ALL, INFORMATIVE, RANDOM, LabellingQueue

QUEUES = {
    RANDOM: "Drawn at random, with the model's answer hidden. A certificate can rest on these labels.",
    INFORMATIVE: "The closest calls first. These labels help to find mistakes, but never enter a certificate.",
    ALL: "Correct any label; a sealed one is replaced unseen. A label added here counts as picked, not as random.",
}
SINGLE, TABLE = "One at a time", "Table"


def progress(records: Records) -> None:
    done = Progress.of(session.current().battery, records)
    kinds = {"came labelled": done.given, "drawn at random": done.random, "picked": done.picked}
    parts = [f"{count:,} {kind}" for kind, count in kinds.items() if count]
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        st.markdown(f"**{done.labelled:,} of {counted(done.size, 'record')} labelled**", width="content")
        if parts:
            st.caption(
                " · ".join([*parts, f"{done.fair:,} can certify"]),
                help="A certificate rests on labels that were not picked, and were not in view when the wording or "
                "rules last changed.",
                width="content",
            )
        sealing.notice()


def choose_subjects() -> list[Subject]:
    now = session.current()
    # What is asked of items is labelled by a list in the record, which one answer here would overwrite.
    later = {q.id for asked in chain.stages.values() for q in asked} if (chain := chain_of(now.battery)) else set()
    battery = levels_of(now.battery)[0].battery
    if later >= battery.by_id.keys():
        page.empty("The labels of items and picks come with the records.", "records", "Add labelled records")
    every = {subject.id: subject for subject in subjects(battery)}
    chosen = st.multiselect(
        "What to label",
        every,
        format_func=lambda subject: subject_name(every[subject]),
        placeholder="Every question; or choose questions and decisions",
        key=f"label_subjects:{now.saved.id}",
        persist_state="session",
        label_visibility="collapsed",
    )
    return [every[subject] for subject in chosen if subject in every] or list(battery.questions)


def switch(label: str, options: list[str]) -> str:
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


def main() -> None:
    page.start("Labels", "What is the right answer for each record?")
    records, now = page.need_records(), session.current()
    assert now.record_set
    progress(records)
    with st.container(horizontal=True, vertical_alignment="center"):
        queue = switch("Queue", list(QUEUES))
        layout = switch("Layout", [SINGLE, TABLE]) if queue != ALL else TABLE
        asked = choose_subjects()
    st.caption(QUEUES[queue])
    study = now.study if queue == INFORMATIVE else None
    if queue == INFORMATIVE:
        if study is None or not any(column.answered.any() for column in study.columns.values()):
            page.empty("This queue needs answers to the present wording. The random queue does not.", "run", "Run it")
        page.origin(study.run)
    desk = LabellingQueue(now.saved, now.record_set, records, queue, asked, study)
    (single if layout == SINGLE else table).draw(desk)
    if unmatched := len(desk.labels.unmatched):
        page.next_step("records", f"Give a meaning to {counted(unmatched, 'label')} that nothing matches")
    if now.run_info:
        page.next_step("mistakes", "See where it is wrong")
    else:
        page.next_step("run", "Run the battery")


main()
