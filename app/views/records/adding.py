"""Pasting or uploading records, and the preview that comes before saving them."""

from pathlib import PurePath

import streamlit as st

from batteries.base.errors import BadInput, BatteriesError
from batteries.base.ids import unused_name
from batteries.base.words import counted
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.engine.requests import requests_for
from batteries.formats.recording import read_recording
from batteries.formats.records import ReadOptions
from batteries.formats.records.binary import is_parquet
from batteries.formats.records.build import Arranged, from_lines, from_table
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import RecordLines
from batteries.formats.records.options import MAX_BYTES
from batteries.formats.records.roles import ID, LABEL, META, NOULS, STATE, Role, Roles, suggest_roles
from batteries.formats.records.source import Source, lines_of
from batteries.formats.records.table import Table, quoted
from batteries.store import record_sets, runs
from batteries.store.adding import use_records
from ui import session
from ui.record_list import page_of
from ui.text import plain, problem, shortened
from views.records import draft as drafts
from views.records import grid, reading
from views.records.draft import Draft

_ROLES_A_PAGE = 18


def draw() -> bool:
    """Whether there is something to preview."""
    draft = drafts.current()  # before the box is drawn, since a draft that was saved empties it
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_area(
            "Paste records",
            key=drafts.PASTED,
            on_change=drafts.prefer_paste,
            persist_state="session",
            height=88,
            placeholder="One message a line or a paragraph, spreadsheet cells, CSV or JSON",
        )
        st.button("Preview", icon=":material/preview:")  # leaving the box is what sends its text
        st.file_uploader(
            "Or upload CSV, TSV, Excel, JSON, Parquet or text",
            key=drafts.uploader_key(),
            on_change=drafts.take_upload,
            max_upload_size=MAX_BYTES >> 20,
            width=400,
        )
    if draft is None:
        return False
    with st.container(border=True):
        _preview(draft, session.current().battery)
    return True


def _preview(draft: Draft, battery: Battery) -> None:
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    title = heading.container(width="stretch", gap=None)
    if draft.name:
        title.caption(plain(draft.name))
    try:
        source = reading.source(draft, battery, heading)
        found = None if source is None else _read(draft, source, battery)
    except BadInput as error:
        problem(error)
        found = None
    if found is None:
        title.subheader("Preview", anchor=False)
        st.button("Discard", on_click=drafts.discard)
        return
    records, notes, refit = found
    title.subheader(f"Preview of {counted(len(records), 'record')}", anchor=False)
    with st.container():
        if notes:
            st.caption(plain(" ".join(notes)))
    grid.draw(records, key=f"preview:{draft.id}", lines=5)
    answered = isinstance(source, RecordLines) and source.answered and not is_parquet(draft.data)
    _saving(draft, refit, answered)


def _read(draft: Draft, source: Source, battery: Battery) -> tuple[Records | Arranged, list[str], bool]:
    """The records, the notes on them, and whether the battery is to take their fields."""
    if isinstance(source, RecordLines):
        read = draft.step("read", source, lambda: from_lines(source, battery, ReadOptions()))
        misfit = next(requests_for(battery, read.records, [0])).problem is not None
        return read.records, read.notes, _refit(draft, battery, misfit)
    suggested = draft.step("roles", source, lambda: suggest_roles(source, battery))
    roles = _roles(draft, source, suggested, battery)
    sent = sum(role == STATE for role in roles.values())
    refit = _refit(draft, battery, sent not in (0, len(battery.fields)))
    fitted = battery.replace(fields=()) if refit else battery
    arranged = draft.step("read", (source, refit, *roles.items()), lambda: from_table(source, roles, fitted))
    return arranged, arranged.notes, refit


def _refit(draft: Draft, battery: Battery, misfit: bool) -> bool:
    if not battery.fields:
        return True
    return misfit and st.checkbox(
        plain(f"The battery sends {quoted(battery.fields)}. Change it to send the state of these records instead."),
        key=f"records:refit:{draft.id}",
        persist_state="session",
        help="Answers that the battery already has become stale.",
    )


def _roles(draft: Draft, table: Table, suggested: Roles, battery: Battery) -> Roles:
    """A select box for each column."""
    choices = {"State: sent": STATE, "Id": ID, "Meta: not sent": META}
    choices |= {f"Label for {name}": Role("label", name) for name in ColumnHints(battery).subjects}
    choices |= {"Label, no question yet": LABEL, "List of Nouls that hold": NOULS}
    words = {role: text for text, role in choices.items()}
    roles = {name: draft.roles[name] if draft.roles.get(name) in words else role for name, role in suggested.items()}

    def chose(column: str, key: str) -> None:
        draft.roles[column] = choices[st.session_state[key]]

    boxes = st.container(horizontal=True)
    for column in list(roles)[page_of(len(roles), _ROLES_A_PAGE, f"roles:{draft.id}")]:
        key = f"records:role:{draft.id}:{column}"
        st.session_state[key] = words[roles[column]]
        first = next((value for value in table.columns[column] if value), "")
        boxes.selectbox(
            plain(shortened(column, 24)),
            choices,
            key=key,
            on_change=chose,
            args=(column, key),
            help=plain(f"For example: {shortened(str(first))}"),
            width=max(150, 52 + 7 * min(len(words[roles[column]]), 30)),
        )
    return roles


def _saving(draft: Draft, refit: bool, answered: bool) -> None:
    taken = [each.name for each in session.current().record_sets.values()]
    default = unused_name(PurePath(draft.name).stem or "Pasted records", taken)
    name, keep = f"records:name:{draft.id}", f"records:keep:{draft.id}"

    def save() -> None:
        called, with_run = st.session_state.get(name, "").strip() or default, answered and st.session_state[keep]
        try:
            with st.spinner("Saving the records…"), draft.saving:
                if not draft.saved:
                    _save(draft, called, refit, with_run)
        except BatteriesError as error:
            st.session_state["_records_refusal"] = str(error)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", placeholder=default, key=name, persist_state="session", width=280, max_chars=100)
        st.button("Save records", type="primary", on_click=save)
        st.button("Discard", on_click=drafts.discard)
        if answered:
            st.checkbox("Keep its answers as a run", True, key=keep, persist_state="session")
    if refusal := st.session_state.pop("_records_refusal", None):
        problem(refusal)


def _save(draft: Draft, name: str, refit: bool, with_run: bool) -> None:
    workspace, saved, records = session.workspace(), session.current().saved, draft.take_records()
    battery = saved.battery.replace(fields=records.shared_fields) if refit else saved.battery
    run = read_recording(battery, lines_of(draft.data, reading.options(draft).encoding)) if with_run else None
    # The edit comes first: labels that are in view when the battery changes can no longer certify it.
    if refit:
        session.save_edit(saved.id, "Took the records' fields", lambda head: head.replace(fields=battery.fields))
        saved = session.current().saved
    # Streamlit may end this run at any use of the session, so there is none until the records are stored.
    with workspace.writing():
        record_set = record_sets.save(workspace, name, records)
        use_records(workspace, saved, record_set.id)
        if run:
            workspace.prefer(f"run:{saved.id}", runs.save(workspace, saved, record_set.id, run))
    draft.close()
    session.refresh()
