"""How a draft is read: a control for each reading option, and a question wherever the file leaves one open."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from batteries.base.ids import fingerprint
from batteries.design.battery import Battery
from batteries.formats.records.hints import ColumnHints
from batteries.formats.records.options import MAX_FOOTER_ROWS, ReadOptions, Unclear
from batteries.formats.records.parquet import is_parquet
from batteries.formats.records.roles import INSIDE, Role, Roles
from batteries.formats.records.source import Source, detect_encoding, read_source
from batteries.formats.records.table import Table
from batteries.formats.records.workbook import is_workbook, sheet_names
from ui import inputs
from ui.record_list import page_of
from ui.text import plain, shortened
from views.records.draft import Draft

_ROLES_A_PAGE = 18
_SEPARATOR_LINE = "A certain line between records"
_LAYOUTS = {
    "One record a line": "lines",
    "A blank line between records": "paragraphs",
    "Two blank lines between records": "sections",
    _SEPARATOR_LINE: None,
    "All one record": "whole",
    "Cells between commas": "comma",
    "Cells between semicolons": "semicolon",
    "Cells between tabs": "tab",
    "Cells between bars": "bar",
    "JSON or JSON Lines": "json",
}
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


class _Control(NamedTuple):
    label: str
    #: The option's value for each of the control's texts.
    choices: Mapping[str, Any]
    width: int = 260


#: By field of ReadOptions.
_CONTROLS = {
    "layout": _Control("Read as", _LAYOUTS),
    "header": _Control("Header", {"Has a header": True, "No header": False}, 150),
    "footer": _Control("Footer", _FOOTERS, 165),
    "encoding": _Control("Encoding", _ENCODINGS, 200),
    "decimal_mark": _Control("Decimal mark", {"Point: 1,250.5": "point", "Comma: 1.250,5": "comma"}),
    "labels_in_state": _Control("Labels in the state", {"Hold back, as labels": "hold-back", "Send anyway": "send"}),
    "numbering": _Control(
        "The numbers are", {"Rung names": "names", "Counted from 0": "from-0", "Counted from 1": "from-1"}
    ),
}


def options(draft: Draft) -> ReadOptions:
    """Collect what the user has chosen."""
    chosen: dict[str, Any] = {name: each.choices.get(draft.choices.get(name, "")) for name, each in _CONTROLS.items()}
    if draft.choices.get("layout") == _SEPARATOR_LINE:
        chosen["separator_line"] = draft.choices.get("line", "").strip() or "---"
    return ReadOptions(**chosen, sheet=draft.choices.get("sheet"))


def source(draft: Draft, battery: Battery) -> Source:
    """Read the draft as far as its columns. It is read again only when something that matters to that changes."""
    hints, chosen = (
        ColumnHints(battery),
        replace(options(draft), decimal_mark=None, labels_in_state=None, numbering=None),
    )
    key = chosen, fingerprint([battery.fields, hints.subjects, sorted(hints.members), hints.form.meta_columns])
    return draft.step("source", key, lambda: read_source(draft.data, draft.name, battery, chosen))


@contextmanager
def asking(draft: Draft) -> Iterator[None]:
    """Draw here the question that ends the block, if one does, and those that have been answered."""
    place, unanswered = st.container(), None
    try:
        yield
    except Unclear as error:
        unanswered, draft.asked[error.option] = error.option, str(error)
    finally:  # after any other refusal too, which one of the answers may have caused
        with place:
            for name in draft.asked:
                _question(draft, name, still_open=name == unanswered)


def controls(draft: Draft, *, record_lines: bool) -> None:
    """Draw the controls that apply to this kind of file, but for those that stand beside a question."""
    names = [] if record_lines else ["header", "footer"]
    if is_parquet(draft.data):
        return
    if not is_workbook(draft.data):
        names = ["layout", *names]
        if draft.step("encoding", None, lambda: detect_encoding(draft.data)):
            names.append("encoding")
    elif len(sheets := draft.step("sheets", None, lambda: sheet_names(draft.data))) > 1:
        _draw(draft, "sheet", _Control("Sheet", dict.fromkeys(sheets), 170), "The longest")
    for name in names:
        if name not in draft.asked:
            _draw(draft, name, _CONTROLS[name], "Automatic")


def roles(draft: Draft, table: Table, present: Roles, choices: Mapping[str, Role]) -> None:
    """Draw a select box for each column's role. `choices` has the roles by their words."""
    words = {role: text for text, role in choices.items()}

    def chose(column: str, text: str) -> None:
        draft.roles[column] = choices[text]
        draft.forget_question("labels_in_state")

    boxes = st.container(horizontal=True)
    for column in list(present)[page_of(len(present), _ROLES_A_PAGE, f"roles:{draft.id}")]:
        first = next((value for value in table.columns[column] if value), "")
        boxes.selectbox(
            plain(shortened(column, 24)),
            [text for text, role in choices.items() if role != INSIDE or column in table.nested],
            help=plain(f"For example: {shortened(str(first))}"),
            width=max(150, 52 + 7 * min(len(words[present[column]]), 30)),
            **inputs.bind(f"records:role:{draft.id}:{column}", words[present[column]], partial(chose, column)),
        )


def checkbox(draft: Draft, name: str, label: str, default: bool, explanation: str | None = None) -> bool:
    """Draw a check box that the draft remembers."""
    ticked = draft.ticks.get(name, default)
    bound = inputs.bind(f"records:{name}:{draft.id}", ticked, lambda value: draft.ticks.update({name: value}))
    st.checkbox(plain(label), help=explanation, **bound)
    return ticked


def _question(draft: Draft, name: str, *, still_open: bool) -> None:
    """Draw a question beside its control, which stays once it is answered, so that another answer can be tried."""
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        with st.container(width="stretch"):
            if still_open:
                st.warning(plain(draft.asked[name]), icon=":material/help:")
            else:
                st.info(plain(draft.asked[name]), icon=":material/check:")
        _draw(draft, name, _CONTROLS[name]._replace(width=300), "Choose one")


def _draw(draft: Draft, name: str, control: _Control, placeholder: str) -> None:
    def bound(option: str, value: str | None) -> dict[str, Any]:
        return inputs.bind(f"records:{option}:{draft.id}", value, lambda chosen: draft.choices.update({option: chosen}))

    value = draft.choices.get(name)
    st.selectbox(
        control.label, control.choices, index=None, placeholder=placeholder, width=control.width, **bound(name, value)
    )
    if value == _SEPARATOR_LINE:
        st.text_input("Separator line", placeholder="---", width=130, **bound("line", draft.choices.get("line", "")))
