"""Pasting or uploading records, and the preview that comes before saving them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.words import counted
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import RecordLines
from batteries.formats.records.options import MAX_BYTES
from batteries.formats.records.parquet import is_parquet
from batteries.formats.records.roles import ID, INSIDE, LABEL, META, NOULS, STATE, Role, Roles, suggest_roles
from batteries.formats.records.source import Source
from batteries.formats.records.table import Table, quoted
from batteries.store.versions import Saved
from batteries.workflows import adding
from batteries.workflows.recordings import upload_wording
from batteries.workflows.records import Preview, preview
from ui import buttons, notices, session
from ui.text import plain, problem
from views.records import draft as drafts
from views.records import grid, growing, reading
from views.records.draft import Draft

_PLACE = "records"


def draw() -> bool:
    """Draw the boxes for new records and their preview. Returns whether there is a preview."""
    draft = drafts.current()  # before the box is drawn, since a draft that was saved empties it
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.text_area(
            "Paste records",
            key=drafts.PASTED,
            on_change=drafts.prefer_paste,
            persist_state="session",
            height=88,
            placeholder="One message a line or a paragraph, spreadsheet cells, CSV or JSON; or labels beside their ids",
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
        _preview(draft, session.current().saved)
    return True


def _preview(draft: Draft, saved: Saved) -> None:
    heading = st.container(horizontal=True, vertical_alignment="bottom")
    title = heading.container(width="stretch", gap=None)
    if draft.name:
        title.caption(plain(draft.name))
    record_set = session.current().record_set
    purpose = growing.purpose(draft, saved.battery, record_set)
    source, found, plan, take_fields = None, None, None, False
    try:
        with reading.asking(draft):
            if record_set and purpose == growing.LABELS:
                plan = growing.labels_plan(draft, saved, record_set)
            else:
                source = reading.source(draft, saved.battery)
                found, take_fields = _read(draft, source, saved, is_new_set=purpose == growing.NEW_SET)
                if record_set and purpose == growing.MORE_RECORDS:
                    plan = growing.records_plan(draft, saved, record_set, found)
    except BadInput as error:
        problem(error)
    with heading, suppress(BadInput):  # a broken workbook has been refused above
        reading.controls(draft, record_lines=isinstance(source, RecordLines))
    title.subheader(f"Preview of {counted(len(found.rows), 'record')}" if found else "Preview", anchor=False)
    if found:
        with st.container():
            if found.notes:
                st.caption(plain(" ".join(found.notes)))
        grid.draw(found.rows, key=f"preview:{draft.id}", lines=5)
    del source  # a save needs its room
    if plan:
        if found and found.answered:
            st.caption("The file's answers are not added. To use them, upload it as a recording on the Run page.")
        growing.draw(draft, saved, plan)
    elif found and purpose == growing.NEW_SET:
        _saving(draft, saved, found, take_fields)
    else:
        buttons.button("Discard", drafts.discard, key="records-discard", about=draft.id)


def _read(draft: Draft, source: Source, saved: Saved, *, is_new_set: bool) -> tuple[Preview, bool]:
    """Draw the choices of roles and fields. Returns the preview, and whether the battery is to take its fields."""
    roles = _roles(draft, source, saved) if isinstance(source, Table) else {}
    take_fields = is_new_set and _takes_fields(draft, source, roles, saved)
    battery = saved.battery.replace(fields=()) if take_fields else saved.battery
    options = reading.options(draft)
    key = source, options, take_fields, battery.design_json, *roles.items()
    return draft.step("preview", key, lambda: preview(source, roles, battery, options)), take_fields


def _takes_fields(draft: Draft, source: Source, roles: Roles, saved: Saved) -> bool:
    default = adding.takes_fields(session.workspace(), saved, source, roles)
    if default is None or not saved.battery.fields:
        return bool(default)
    label = f"The battery sends {quoted(saved.battery.fields)}. Change it to send the state of these records instead."
    return reading.checkbox(
        draft,
        f"fields:{saved.id}",
        label,
        default,
        "Answers that the battery already has become stale: they are left out until you run it again.",
    )


def _roles(draft: Draft, table: Table, saved: Saved) -> Roles:
    """Draw a select box for each column, and return the roles."""
    choices = {"State: sent": STATE, "Id": ID, "Meta: not sent": META}
    choices |= {f"Label for {name}": Role("label", name) for name in ColumnHints(saved.battery).subjects}
    choices |= {"Label, no question yet": LABEL, "List of Nouls that hold": NOULS, "Stays in its object": INSIDE}
    chosen = {name: role for name, role in draft.roles.items() if name in table.columns and role in choices.values()}
    key = table, saved.battery.design_json, *chosen.items()
    roles = draft.step("roles", key, lambda: suggest_roles(table, saved.battery, chosen))
    reading.roles(draft, table, roles, choices)
    return roles


def _recording(draft: Draft, saved: Saved) -> adding.Recording | None:
    """Draw the choices about a recording's answers. Returns it if they are to be kept."""
    if not reading.checkbox(draft, "keep", "Keep its answers as a run", True):
        return None
    recording = adding.Recording(draft.data, reading.options(draft).encoding)
    wording = draft.step(
        "wording",
        (saved.id, saved.version),
        lambda: upload_wording(session.workspace(), saved, recording.data, recording.lines()),
    )
    if wording.stale and reading.checkbox(
        draft, f"wording:{saved.id}:{saved.version}", "It answers the present wording", False
    ):
        return replace(recording, same_wording=True)
    if wording.stale:
        st.warning(plain(" ".join(wording.notes)))
    elif wording.notes:
        st.caption(plain(" ".join(wording.notes)))
    return recording


def _saving(draft: Draft, saved: Saved, found: Preview, take_fields: bool) -> None:
    with st.container(gap="xsmall"):
        recording = _recording(draft, saved) if found.answered and not is_parquet(draft.data) else None
        sent = saved.battery.fields
        if recording and sent and not take_fields and set(found.rows.fields) != set(sent):
            st.warning(plain(f"Its answers will be stale: the model saw other fields than {quoted(sent)}."))
    taken = [each.name for each in session.current().record_sets.values()]
    default = unused_name(PurePath(draft.name).stem or "Pasted records", taken)

    def save(name: str) -> None:
        with st.spinner("Saving the records…"), draft.saving:
            draft.release_source()
            added = draft.addition.save(
                session.workspace(), saved, name, found, take_fields=take_fields, recording=recording
            )
            session.choose_records(added.record_set.id)
            if added.run_id:
                session.choose_run(added.run_id)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name",
            placeholder=default,
            key=f"records:name:{draft.id}",
            persist_state="session",
            width=280,
            max_chars=100,
        )
        buttons.submit(
            "Save records",
            lambda: save(name.strip() or default),
            key="records-save",
            about=draft.id,
            place=_PLACE,
            type="primary",
        )
        buttons.button("Discard", drafts.discard, key="records-discard", about=draft.id)
    notices.show(_PLACE)
