"""Pasting or uploading records, and the preview that comes before saving them."""

from pathlib import PurePath
from typing import Any

import streamlit as st

from batteries.battery import Battery
from batteries.errors import BadInput, BatteriesError
from batteries.formats.recording import read_recording
from batteries.formats.records import Read, ReadOptions
from batteries.formats.records.build import from_lines, from_table
from batteries.formats.records.clues import Clues
from batteries.formats.records.objects import RecordLines
from batteries.formats.records.options import MOST_BYTES
from batteries.formats.records.roles import ID, LABEL, META, NOULS, STATE, Role, Roles, suggest_roles
from batteries.formats.records.source import Source, read_source
from batteries.formats.records.table import Table, quoted
from batteries.records import Records
from batteries.request import requests_for
from batteries.store import record_sets, runs
from batteries.values import counted, fingerprint, unused_name
from panels.records import draft as drafts
from panels.records import grid
from panels.records.draft import Draft
from ui import session
from ui.record_list import page_of
from ui.text import plain, problem, shortened

_AUTOMATIC = "Automatic"
_LAYOUTS = {
    "One record a line": "lines",
    "Blank lines between records": "paragraphs",
    "Cells between commas": "comma",
    "Cells between semicolons": "semicolon",
    "Cells between tabs": "tab",
    "Cells between bars": "bar",
    "JSON or JSON Lines": "json",
}
_HEADERS = {"Has a header": True, "No header": False}
_ENCODINGS = {
    "UTF-8": "utf_8",
    "UTF-16": "utf_16_le",
    "Western": "cp1252",
    "Western (Mac)": "mac_roman",
    "Western (DOS)": "cp850",
    "Central European": "cp1250",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Japanese": "cp932",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
    "Korean": "cp949",
}
_ROLES_A_PAGE = 18


def draw() -> bool:
    """Whether there is something to preview."""
    left, right = st.columns([3, 2])
    left.text_area(
        "Paste records",
        key=drafts.PASTED,
        on_change=drafts.prefer_paste,
        persist_state="session",
        height=108,
        placeholder="One message a line, messages with blank lines between them, spreadsheet cells, CSV or JSON",
    )
    with right:
        st.file_uploader(
            "Or upload CSV, TSV, Excel, JSON, Parquet or text",
            key=drafts.uploader_key(),
            on_change=drafts.take_upload,
            max_upload_size=MOST_BYTES >> 20,
        )
    draft = drafts.current()
    if draft is None:
        left.button("Preview", icon=":material/preview:")  # leaving the box is what sends its text
        return False
    with st.container(border=True):
        _preview(draft, session.current().battery)
    return True


def _preview(draft: Draft, battery: Battery) -> None:
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    title = heading.container(width="stretch", gap=None)
    with heading:
        options = _reading_options(draft)
    names = fingerprint([battery.fields, Clues(battery).subjects, sorted(Clues(battery).members)])
    try:
        source = draft.step("source", (options, names), lambda: read_source(draft.data, draft.name, battery, options))
        st.session_state[f"_sheets:{draft.id}"] = source.sheets
        if len(source.sheets) > 1:
            with heading:
                _option("Sheet", {name: name for name in source.sheets}, draft)
        read, refit = _read(draft, source, battery)
    except BadInput as error:
        title.subheader("Preview", anchor=False)
        problem(error)
        st.button("Discard", on_click=drafts.discard)
        return
    if draft.name:
        title.caption(plain(draft.name))
    title.subheader(f"Preview of {counted(len(read.records), 'record')}", anchor=False)
    if notes := [*source.notes, *read.notes]:
        st.caption(plain(" ".join(notes)))
    grid.draw(read.records, key=f"preview:{draft.id}", lines=5)
    _saving(draft, source, read.records, refit)


def _option(label: str, choices: dict[str, Any], draft: Draft, width: int = 170) -> Any:
    key = f"records:{label}:{draft.id}"
    return choices.get(st.selectbox(label, [_AUTOMATIC, *choices], key=key, persist_state="session", width=width))


def _reading_options(draft: Draft) -> ReadOptions:
    sheets = st.session_state.get(f"_sheets:{draft.id}", ())
    sheet = st.session_state.get(f"records:Sheet:{draft.id}")
    return ReadOptions(
        layout=None if sheets else _option("Read as", _LAYOUTS, draft, 230),
        header=_option("First row", _HEADERS, draft, 150),
        encoding="utf_8" if not draft.name else None if sheets else _option("Encoding", _ENCODINGS, draft),
        sheet=sheet if sheet in sheets else None,
    )


def _read(draft: Draft, source: Source, battery: Battery) -> tuple[Read, bool]:
    """The records, and whether the battery is to take their fields."""
    content = source.content
    if isinstance(content, RecordLines):
        read = draft.step("read", source, lambda: from_lines(content, battery, ReadOptions()))
        misfit = next(requests_for(battery, read.records, [0])).problem is not None
        return read, _refit(draft, battery, misfit)
    suggested = draft.step("roles", source, lambda: suggest_roles(content, battery))
    roles = _roles(draft, content, suggested, battery)
    sent = sum(role == STATE for role in roles.values())
    refit = _refit(draft, battery, sent not in (0, len(battery.fields)))
    fitted = battery.replace(fields=()) if refit else battery
    return draft.step("read", (source, refit, *roles.items()), lambda: from_table(content, roles, fitted)), refit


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
    choices |= {f"Label for {name}": Role("label", name) for name in Clues(battery).subjects}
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


def _saving(draft: Draft, source: Source, records: Records, refit: bool) -> None:
    taken = [each.name for each in session.current().record_sets.values()]
    default = unused_name(PurePath(draft.name).stem or "Pasted records", taken)
    name, keep = f"records:name:{draft.id}", f"records:keep:{draft.id}"

    def save() -> None:
        try:
            called = st.session_state.get(name, "").strip() or default
            _save(called, records, source if st.session_state.get(keep) else None, refit)
        except BatteriesError as error:
            st.session_state["_records_refusal"] = str(error)
        else:
            drafts.discard()

    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_input("Name", placeholder=default, key=name, persist_state="session", width=280, max_chars=100)
        st.button("Save records", type="primary", on_click=save)
        st.button("Discard", on_click=drafts.discard)
        if isinstance(source.content, RecordLines) and source.content.answered and source.lines:
            st.checkbox("Keep its answers as a run", True, key=keep, persist_state="session")
    if refusal := st.session_state.pop("_records_refusal", None):
        problem(refusal)


def _save(name: str, records: Records, recording: Source | None, refit: bool) -> None:
    workspace, saved = session.workspace(), session.current().saved
    battery = saved.battery.replace(fields=records.shared_fields) if refit else saved.battery
    run = read_recording(battery, recording.lines()) if recording and recording.lines else None
    # The edit comes first: labels that are in view when the battery changes can no longer certify it.
    if refit:
        session.save_edit(saved.id, "Took the records' fields", lambda head: head.replace(fields=battery.fields))
    with workspace.writing():
        record_set = record_sets.save(workspace, name, records)
        session.choose_records(record_set.id)
        if run:
            session.choose_run(runs.save(workspace, session.current().saved, record_set.id, run))
