"""Starting from a pasted or uploaded battery file."""

from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.design.imported import Imported
from batteries.formats.load import MAX_BYTES, read_batteries
from ui.text import problem
from views.new import create, preview

_MEGABYTES = MAX_BYTES // 1_000_000


def draw() -> None:
    given, result = st.columns([1, 2], gap="medium")
    with given:
        data, name = source("Battery file", "battery", "@dataclass\nclass Triage:\n    intent: Choice[Intent]\n    …")
    rules = None
    with result:
        if not data.strip():
            st.info(
                "Upload or paste a Python module, a request or its questions as JSON, a Siftline recipe, or a battery "
                "saved from here. Python is read, never run. You see the result before anything is saved."
            )
            return
        try:
            found = _read(data, name, None)
            if found[0].takes_rules and (rules := _rules(given)):
                found = _read(data, name, rules)
        except BadInput as error:
            problem(error)
            if Path(name).suffix.lower() not in ("", ".py"):
                st.caption("To start from a table of records, choose “Your records” above.")
            return
        name = name if "." in name else f"{name}.py"
        offer(found, f"Imported from {name}", name, fingerprint([data, name, rules]))


def source(label: str, name: str, placeholder: str) -> tuple[bytes, str]:
    """Ask for a file. Returns an upload and its name, or else pasted text and `name`."""
    upload = st.file_uploader(label, key=f"new:upload:{name}", max_upload_size=_MEGABYTES)
    pasted = st.text_area(
        "Or paste it",
        key=f"new:pasted:{name}",
        height=280,
        placeholder=placeholder,
        disabled=upload is not None,
        persist_state="session",
    )
    st.button("Read it", disabled=upload is not None)  # leaving the box is what sends its text
    return (upload.getvalue(), upload.name) if upload else (pasted.encode(), name)


def _rules(place: DeltaGenerator) -> bytes | None:
    upload = place.file_uploader("The recipe's rules.json", key="new:rules", max_upload_size=_MEGABYTES)
    return upload.getvalue() if upload else None


@st.cache_resource(max_entries=2, show_spinner="Reading…")
def _read(data: bytes, name: str, rules: bytes | None) -> list[Imported]:
    return read_batteries(data, name, rules)


def offer(found: list[Imported], summary: str, file_name: str, key: str) -> None:
    index = 0
    if len(found) > 1:
        index = st.selectbox(
            f"The file has {len(found)} batteries. Which one?",
            range(len(found)),
            format_func=lambda position: found[position].battery.name,
            key=f"new:which:{key}",
        )
    imported, key = found[index], f"{key}:{index}"
    saving = st.container()  # above the preview, which may be long
    battery = preview.draw(imported, key)
    with saving:
        module = (file_name, imported.source) if imported.source else None
        create.form(battery, summary, key=key, source=module)
