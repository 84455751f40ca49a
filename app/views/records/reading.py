"""How a draft is read: a control for each reading option, and a question wherever the file leaves one open."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import filterfalse
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.formats.records import ReadOptions, binary
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.objects import RecordLines
from batteries.formats.records.options import MAX_FOOTER_ROWS, Unclear
from batteries.formats.records.source import Source, lines_of, read_source
from ui.text import plain, shortened
from views.records.draft import Draft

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
_FOOTERS = {"No footer": 0, "The last row": 1} | {f"The last {n} rows": n for n in range(2, MAX_FOOTER_ROWS + 1)}
_ENCODINGS = {
    "Western Europe and the Americas": "cp1252",
    "Central Europe": "cp1250",
    "Baltic": "cp1257",
    "Cyrillic": "cp1251",
    "Greek": "cp1253",
    "Turkish": "cp1254",
    "Hebrew": "cp1255",
    "Arabic": "cp1256",
    "Thai": "cp874",
    "Japanese": "cp932",
    "Simplified Chinese": "gb18030",
    "Traditional Chinese": "cp950",
    "Korean": "cp949",
    "Old Mac, Roman": "mac_roman",
    "MS-DOS, Latin": "cp850",
    "Unicode (UTF-16)": "utf_16_le",
}
#: By field of ReadOptions: the control's label and its choices.
_CONTROLS: Mapping[str, tuple[str, Mapping[str, Any]]] = {
    "layout": ("Read as", _LAYOUTS),
    "header": ("Header", _HEADERS),
    "footer": ("Footer", _FOOTERS),
    "encoding": ("Encoding", _ENCODINGS),
}


def options(draft: Draft) -> ReadOptions:
    chosen: dict[str, Any] = {
        name: choices.get(draft.choices.get(name, "")) for name, (_, choices) in _CONTROLS.items()
    }
    if not draft.name:  # the draft itself made bytes of the pasted text
        chosen["encoding"] = "utf_8"
    return ReadOptions(**chosen, sheet=draft.choices.get("sheet"))


def source(draft: Draft, battery: Battery, heading: DeltaGenerator) -> Source | None:
    """None while a question is open. The controls go in `heading`, but for those that a question has been about."""
    hints, chosen = ColumnHints(battery), options(draft)
    key = chosen, fingerprint([battery.fields, hints.subjects, sorted(hints.members)])
    sheets = draft.step(
        "sheets", None, lambda: binary.sheet_names(draft.data) if binary.is_workbook(draft.data) else []
    )
    found, question, place = None, None, st.container()
    try:
        found = draft.step("source", key, lambda: read_source(draft.data, draft.name, battery, chosen))
    except Unclear as error:
        question = error
        draft.asked[error.option] = str(error)
    finally:  # after any other refusal too, which one of the controls may have caused
        with heading:
            _other_controls(draft, sheets, record_lines=isinstance(found, RecordLines))
        with place:
            for name in draft.asked:
                _question(draft, name, still_open=question is not None and question.option == name)
    return found


def _other_controls(draft: Draft, sheets: list[str], *, record_lines: bool) -> None:
    if len(sheets) > 1:
        _control(draft, "sheet", "Sheet", sheets, "The longest", 170)
    if binary.is_parquet(draft.data):
        return
    for name, width in ("layout", 220), ("header", 150), ("footer", 165):
        if name not in draft.asked and (not sheets if name == "layout" else not record_lines):
            _control(draft, name, _CONTROLS[name][0], list(_CONTROLS[name][1]), "Automatic", width)


def _question(draft: Draft, name: str, *, still_open: bool) -> None:
    """The control stays where it is once it is answered, so that another answer can be tried."""
    label, choices = _CONTROLS[name]
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        with st.container(width="stretch"):
            if still_open:
                st.warning(plain(draft.asked[name]), icon=":material/help:")
            elif name == "encoding":
                sample = draft.step("sample", options(draft).encoding, lambda: _beyond_ascii(draft))
                st.info(plain(f"Check that the letters are right: “{sample}”"), icon=":material/spellcheck:")
            else:
                st.info(plain(draft.asked[name]), icon=":material/check:")
        _control(draft, name, label, list(choices), "Choose one", 310)


def _beyond_ascii(draft: Draft) -> str:
    """Where an encoding first makes a difference, which may be far below the preview's first page."""
    line = ""
    with suppress(UnicodeError):  # a fault further up the file has been named already
        line = next(filterfalse(str.isascii, lines_of(draft.data, options(draft).encoding)), "")
    first = re.search("[^\0-\x7f]", line)
    return shortened(line[max(0, first.start() - 40) :] if first else line, 120)


def _control(draft: Draft, name: str, label: str, choices: list[str], placeholder: str, width: int) -> None:
    key = f"records:{name}:{draft.id}"

    def chose() -> None:
        draft.choices[name] = st.session_state[key]

    st.session_state[key] = draft.choices.get(name)
    st.selectbox(label, choices, index=None, placeholder=placeholder, key=key, on_change=chose, width=width)
