"""Starting from a pasted or uploaded battery file."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.linking import linked
from batteries.base.names import distinct_names
from batteries.design.imported import Imported
from batteries.formats.load import MAX_BYTES, read_batteries
from batteries.formats.original import Original, original_of
from batteries.formats.python.read import among
from batteries.store.sources import Source
from batteries.workflows import originals
from ui import file_update, session
from ui.text import plain, problem
from views.new import create, from_log, preview

_MEGABYTES = MAX_BYTES // 1_000_000


def draw() -> None:
    given, result = st.columns([1, 2], gap="medium")
    with given:
        data, name = source("Battery file", "battery", "@dataclass\nclass Triage:\n    intent: Choice[Intent]\n    …")
        beside = _modules() if re.search(rb"^(from|import) \S", data[:MAX_BYTES], re.MULTILINE) else {}
    rules = None
    with result:
        if not data.strip():
            st.info(
                "Upload or paste a Python module, a log of requests and answers, questions as JSON or YAML, a "
                "Siftline recipe, or a battery saved from here. Python is read, never run. You see the result before "
                "anything is saved."
            )
            return
        try:
            found = _read(data, name, None, beside)
            if found[0].takes_rules and (rules := _rules(given)):
                found = _read(data, name, rules, beside)
        except BadInput as error:
            problem(error)
            if Path(name).suffix.lower() not in ("", ".py"):
                st.caption("To start from a table of records, choose “Your records” above.")
            return
        if found[0].wording:
            from_log.offer(found, data, name, fingerprint([data, name]))
            return
        original = original_of(found[0], data, name, rules, beside)
        key = fingerprint([data, name, rules, beside])
        offer(found, f"Imported from {original.name if original else name}", original, key)


def source(label: str, name: str, placeholder: str) -> tuple[bytes, str]:
    """Ask for a file. Returns an upload and its name, or else pasted text and `name`."""
    upload = st.file_uploader(label, key=f"new:upload:{name}")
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


def _modules() -> dict[str, bytes]:
    label = "Your own modules that it imports, if they hold wording or thresholds"
    uploads = st.file_uploader(label, "py", True, key="new:modules", max_upload_size=_MEGABYTES)
    return {upload.name: upload.getvalue() for upload in uploads}


def _rules(place: DeltaGenerator) -> bytes | None:
    upload = place.file_uploader("The recipe's rules.json", key="new:rules", max_upload_size=_MEGABYTES)
    return upload.getvalue() if upload else None


@st.cache_resource(max_entries=2, show_spinner="Reading…")
def _read(data: bytes, name: str, rules: bytes | None, beside: dict[str, bytes]) -> list[Imported]:
    return read_batteries(data, name, rules, among(beside))


def offer(found: list[Imported], summary: str, original: Original | None, key: str) -> None:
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
        original = original and replace(original, identifier=imported.identifier)
        if original and (earlier := originals.earlier_imports(session.workspace(), imported)):
            with st.container(border=True):
                _offer_update(earlier, original, key)
            st.caption("Or start a separate battery:")
        create.form(battery, summary, key=key, source=Source(original, imported.battery) if original else None)


def _offer_update(earlier: list[str], original: Original, key: str) -> None:
    """Offer the file as a new version of a battery that came from it."""
    names, chosen = distinct_names(session.current().batteries), earlier[0]
    if earlier[1:]:
        chosen = st.selectbox(
            "Which battery came from it?", earlier, format_func=names.__getitem__, key=f"new:of:{key}"
        )
    st.markdown(f"**This looks like {plain(names[chosen])}.** A new version keeps its records, labels and runs.")
    if (link := linked()) and link.battery == chosen:
        st.caption(plain(f"It follows {link.path}, so change that file instead."))
        return
    try:
        update = originals.update_from(session.workspace(), chosen, original)
    except BadInput as error:
        problem(error)
        return
    file_update.draw(update, partial(create.go_to, chosen))
