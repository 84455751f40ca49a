"""Starting from a log or a capture: one of its wordings, with its records and answers."""

import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.design.imported import Imported
from batteries.formats.recording.joining import Joined
from batteries.workflows import editing, logs
from ui import buttons, memory, notices, session
from ui.text import plain, problem
from views.new import create, preview


def offer(found: list[Imported], data: bytes, file_name: str, key: str) -> None:
    """Preview a log's battery, and offer to save it with the log's records and answers. `key` identifies the file."""
    imported = found[0]
    if len(found) > 1:
        by_wording = {each.wording: each for each in found}
        imported = by_wording[
            st.selectbox("The log has several wordings. Which one?", by_wording, key=f"new:which:{key}")
        ]
    key, saving = f"{key}:{imported.identifier}", st.container()  # above the preview, which may be long
    preview.draw(Imported(imported.battery, unread=imported.unread), key)
    upload = st.file_uploader(
        "Records with labels (optional)", key="new:log-records", help="They are matched by their text, or else by id."
    )
    records = (upload.getvalue(), upload.name) if upload else None
    key = fingerprint([key, upload and upload.file_id])
    try:
        run, notes = _read(key, data, file_name, imported, records)
    except BadInput as error:
        problem(error)
        return

    def add() -> None:
        battery = imported.battery.replace(name=name.strip())
        create.go_to(logs.add_log(session.workspace(), battery, file_name, run).id, "results")

    with saving:
        with st.form(f"new:form:{key}", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            suggested = editing.suggest_name(session.workspace(), imported.battery.name)
            name = st.text_input("Name", suggested, key=f"new:name:{key}", width=360)
            buttons.submit("Create battery", add, key="create", about=key, place="create", form=True, type="primary")
        notices.show("create")
        labelled = sum(labels != "{}" for labels in run.records.expect)
        st.markdown(f"It comes with **{counted(len(run), 'record')}** and a run. Labelled: {labelled:,}.")
        if notes:
            st.warning("\n".join(f"- {plain(note)}" for note in notes))


@memory.kept(entries=1, doing="Reading the answers…")
def _read(key: str, _data: bytes, name: str, _imported: Imported, _records: tuple[bytes, str] | None) -> Joined:
    return logs.read_log(_data, name, _imported, _records)
