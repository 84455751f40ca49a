"""Adding a draft's records or labels to the chosen set: what would change, how they were chosen, and Undo."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.provenance import How
from batteries.design.battery import Battery
from batteries.formats.records import by_id
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.roles import ID, LABEL, META, NOULS, Role
from batteries.formats.records.table import Table
from batteries.formats.records.workbook import is_workbook, sheet_names
from batteries.formats.sheet import LABELS_SHEET
from batteries.store import additions
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.workflows import growing, growth_plan
from batteries.workflows.growth_plan import Plan
from batteries.workflows.records import Preview
from ui import buttons, inputs, notices, session, table
from ui.text import plain, shortened, when
from views.records import draft as drafts
from views.records import reading
from views.records.draft import Draft

NEW_SET, MORE_RECORDS, LABELS = "A new set", "More records", "Labels by id"
_PLACE = "records"
_MAX_LISTED, _MAX_ADDITIONS_LISTED = 200, 10


def purpose(draft: Draft, battery: Battery, record_set: RecordSet | None) -> str:
    """Ask what the draft is to become. Ids beside labels, with no text to send, are taken for labels."""
    if record_set is None:
        return NEW_SET
    guess = draft.step("purpose", None, lambda: LABELS if _has_only_labels(draft, battery) else NEW_SET)
    chosen, name = draft.choices.get("purpose", guess), shortened(record_set.name, 30)
    words = {NEW_SET: NEW_SET, MORE_RECORDS: f"More records for “{name}”", LABELS: f"Labels by id for “{name}”"}

    def chose(value: str) -> None:
        draft.choices["purpose"] = value
        draft.roles.clear()
        draft.asked.clear()

    bound = inputs.bind(f"records:purpose:{draft.id}:{name}", chosen, chose)
    st.segmented_control("Save as", words, format_func=lambda each: plain(words[each]), required=True, **bound)
    return chosen


def _has_only_labels(draft: Draft, battery: Battery) -> bool:
    try:
        if is_workbook(draft.data) and LABELS_SHEET in sheet_names(draft.data):
            return True
        try:
            source = reading.source(draft, battery)
        except BadInput:  # a last row without its label looks like a footer
            source = _table(draft, battery)
    except BadInput:
        return False
    return isinstance(source, Table) and by_id.has_only_labels(source, battery)


def _table(draft: Draft, battery: Battery) -> Table:
    options = reading.options(draft)
    read = partial(by_id.read_table, draft.data, draft.name, battery, options)
    return draft.step("table", (options, battery.design_json), read)


def labels_plan(draft: Draft, saved: Saved, record_set: RecordSet) -> Plan:
    """Draw the columns' roles, unless the draft is a batch, and plan its labels."""
    workspace, found, options = session.workspace(), _table(draft, saved.battery), reading.options(draft)
    roles = None
    if growth_plan.batch_in(workspace, record_set.id, found) is None:
        hints = ColumnHints(saved.battery)
        choices = {"Id": ID, "Not used": META} | {f"Label for {name}": Role("label", name) for name in hints.subjects}
        choices |= {"List of Nouls that hold": NOULS} | ({"The whole label": LABEL} if hints.form.label_columns else {})
        suggest = partial(growth_plan.suggested_roles, workspace, saved, record_set.id, found)
        suggested = draft.step("label roles", (found, saved.id, record_set.id), suggest)
        chosen = {name: role for name, role in draft.roles.items() if role in choices.values()}
        roles = {name: chosen.get(name) or suggested.get(name, META) for name in found.columns}
        reading.roles(draft, found, roles, choices)
    plan = partial(growth_plan.plan_labels, workspace, saved, record_set.id, found, options, roles)
    return draft.step("plan", (found, roles, *_state(saved, record_set)), plan)


def records_plan(draft: Draft, saved: Saved, record_set: RecordSet, found: Preview) -> Plan:
    """Plan adding the records of a preview."""
    options = reading.options(draft)
    return draft.step(
        "plan",
        (found, options, *_state(saved, record_set)),
        lambda: growth_plan.plan_records(session.workspace(), saved, record_set.id, found.records(), options),
    )


def _state(saved: Saved, record_set: RecordSet) -> tuple[object, ...]:
    return saved.id, saved.version, record_set.id, record_set.revision


def draw(draft: Draft, saved: Saved, plan: Plan) -> None:
    """Draw what a plan would change, the questions that it leaves open, and the button that carries it out."""
    if plan.notes:
        st.caption(plain(" ".join(plan.notes)))
    with st.container(horizontal=True, gap="large"):
        for name, count in plan.counts().items():
            st.metric(name, f"{count:,}", width="content")
    for title, (heading, *rows) in plan.tables(_MAX_LISTED).items():
        st.markdown(f"**{title}**")
        table.choose(heading, rows, key=(plan.id, title), alt=title, max_rows=5, whole_rows=True)
    if plan.of_kind("changed", "sealed") and reading.checkbox(
        draft, "keep labels", "Only add labels: keep those that records already have", False
    ):
        plan = plan.adding_only()
    with st.container(horizontal=True, gap="large"):
        records_chosen = _ask(draft, "records", growing.RECORDS_CHOSEN) if len(plan.records) else None
        labels_chosen = None
        if records_chosen or not len(plan.records):
            known = growing.labels_chosen_in(plan, records_chosen)
            labels_chosen = known or _ask(draft, "labels", growing.LABELS_CHOSEN)
    if plan.batch:
        drawn = "random, so its labels can" if labels_chosen == "random" else "not random, so its labels cannot"
        st.caption(f"This is a batch of {counted(len(plan.batch.rows), 'record')} that is {drawn} certify.")
    for warning in plan.warnings(labels_chosen):
        st.warning(plain(warning))

    def add() -> None:
        with st.spinner("Adding…"), draft.saving:
            name = draft.name or "pasted text"
            how = {"records_chosen": records_chosen, "labels_chosen": labels_chosen}
            draft.grown = added = growing.save(session.workspace(), saved, plan, name, **how)
        notices.offer_undo(f"Added {growing.describe(added)}.", partial(undo, added.record_set, added.id))

    with st.container(horizontal=True, vertical_alignment="center"):
        buttons.submit(
            "Add to the set",
            add,
            key="records-grow",
            about=(plan.id, len(plan.changes), records_chosen, labels_chosen),
            place=_PLACE,
            type="primary",
            disabled=plan.is_empty or not labels_chosen,
        )
        buttons.button("Discard", drafts.discard, key="records-discard", about=draft.id)
        if plan.is_empty or not labels_chosen:
            st.caption("There is nothing to add." if plan.is_empty else "First say how they were chosen.")
    notices.show(_PLACE)


def _ask(draft: Draft, noun: str, choices: Mapping[How, str]) -> How | None:
    """Ask how the records or the labels were chosen. Neither answer is safe to assume."""
    name = f"{noun} chosen"
    chosen = next((how for how in choices if how == draft.choices.get(name)), None)
    st.radio(
        f"How were the {noun} chosen?",
        choices,
        index=None,
        format_func={"random": "At random", "picked": "Not at random"}.get,
        captions=list(choices.values()),
        width=420,
        **inputs.bind(f"records:{name}:{draft.id}", chosen, lambda how: draft.choices.update({name: how})),
    )
    return chosen


def undo(record_set: str, addition_id: str) -> None:
    """Take an addition back, and say so."""
    notices.close_offer()
    notices.say(f"Took back {growing.describe(growing.undo(session.workspace(), record_set, addition_id))}.")


def history(record_set: RecordSet) -> None:
    """List what has been added to a set, from any tab or day, each with its own Undo."""
    if listed := list(additions.listing(session.workspace(), record_set.id).values()):
        with st.popover(counted(len(listed), "addition"), icon=":material/history:", type="tertiary"):
            for each in listed[:_MAX_ADDITIONS_LISTED]:
                words = plain(f"Undo {shortened(growing.describe(each), 70)} ({each.chosen}, {when(each.added_at)})")
                buttons.button(words, partial(undo, record_set.id, each.id), key=f"undo-{each.id}", type="tertiary")
