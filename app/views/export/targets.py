"""Each way out of the Export page: its options, its download and a look at what is in it."""

import io
import zipfile
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.engine.pattern import chain_of
from batteries.formats.exports import export
from batteries.formats.python.read import threshold_diff
from batteries.formats.python.write.names import module_name
from batteries.formats.results import results_table, write_results
from batteries.formats.siftline import write_siftline
from batteries.store import sources
from ui import page, sealing, session
from ui.text import plain, problem

_HEIGHT = 600
# A longer text holds the browser up. The download is always whole.
_MAX_SHOWN = 60_000
_RECORDS_SHOWN = 2
_TABLES = {"csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}


class Way(NamedTuple):
    caption: str
    draw: Callable[[], None]


def ways_out() -> dict[str, Way]:
    now = session.current()
    source = sources.load(session.workspace(), now.saved.id)
    ways = {"Your module, patched": Way("Only the thresholds, as a diff", partial(_diff, *source))} if source else {}
    if now.battery.pattern:
        ways["Python module"] = Way("Does the pattern's whole job", partial(_export, "sdk"))
    else:
        ways["Dataclass module"] = Way("For flyteplugins-typesafe-ai", partial(_export, "dataclass"))
        ways["SDK module"] = Way("For typesafe-sdk, without Flyte", partial(_export, "sdk"))
    ways |= {
        "pytest file": Way("Pins outcomes, with no network", _pytest),
        "Flyte task": Way("Runs a large set on a cluster", partial(_export, "flyte")),
        "curl": Way("One request, from a shell", _curl),
        "JSON": Way("For the command line and CI", partial(_export, "json", "json")),
        "Siftline": Way("A recipe, rules and fixtures", _siftline),
        "Results": Way("A row for each record", _results),
    }
    one_request = ("pytest file", "Flyte task", "curl", "Siftline") if chain_of(now.battery) else ()
    return {name: way for name, way in ways.items() if name not in one_request}


def _download(file_name: str, data: str | Callable[[], bytes], notes: Sequence[str] = ()) -> None:
    st.download_button(
        plain(f"Download {file_name}"), data, file_name, type="primary", icon=":material/download:", on_click="ignore"
    )
    if notes:
        st.caption("  \n".join(map(plain, notes)))


def _preview(text: str, language: str) -> None:
    height: Any = _HEIGHT if text.count("\n") > 28 else "content"
    st.code(text[:_MAX_SHOWN], language, wrap_lines=True, height=height)
    if len(text) > _MAX_SHOWN:
        st.caption("This is only the beginning. Download the file for all of it.")


def _export(target: str, language: str = "python", **options: Any) -> None:
    now = session.current()
    try:
        exported = export(now.battery, target, now.study.run if now.study is not None else None, **options)
    except BadInput as error:
        problem(error)
        return
    _download(exported.file_name, exported.text, exported.notes)
    _preview(exported.text, language)


def _pytest() -> None:
    now = session.current()
    if now.study is None:
        page.empty("A pytest file pins the outcomes of answered records, so it needs a run.", "run", "Run the battery")
    records, name = st.columns([2, 1])
    ids = records.multiselect(
        "Records to pin",
        now.study.run.records.ids[:1000],
        accept_new_options=True,
        select_all=False,
        placeholder="One for each rule, or choose or type ids",
        key=f"pinned:{now.saved.id}",
        persist_state="session",
    )
    module = name.text_input(
        "Exported module, as imported",
        placeholder=module_name(now.battery),
        key=f"pinned-module:{now.saved.id}",
        persist_state="session",
    )
    _export("pytest", ids=ids, module=module.strip())


def _curl() -> None:
    records, state = session.current().records, None
    if records:
        number = st.number_input("Record to send", 1, len(records), None, placeholder="A placeholder", width=220)
        state = records[number - 1].state if number else None
    _export("curl", "bash", state=state)


def _diff(file_name: str, text: str) -> None:
    try:
        diff = threshold_diff(text, file_name, session.current().battery)
    except BadInput as error:
        problem(error)
        return
    if not diff:
        st.info(plain(f"{file_name} already has these thresholds."))
        page.next_step("thresholds", "Move a threshold")
        return
    _download("thresholds.diff", diff, [f"Apply it beside {file_name}, with: patch -p1 < thresholds.diff"])
    _preview(diff, "diff")


def _siftline() -> None:
    battery, study = session.current().battery, session.current().study
    if study is None:
        exported = write_siftline(battery)
    else:
        key = ("siftline", battery.model_dump_json())
        exported = study.remember(key, partial(write_siftline, battery, study.run, study.labels))
    _download(f"{module_name(battery)}_siftline.zip", partial(_zipped, exported.files), exported.notes)
    name = st.segmented_control(
        "File", exported.files, default="recipe.json", required=True, label_visibility="collapsed"
    )
    _preview(exported.files[name], "json")


def _zipped(files: dict[str, str]) -> bytes:
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def _results() -> None:
    page.choose_level()
    study = session.current().study
    if study is None:
        page.empty("There are no results yet.", "run", "Run the battery")
    kind = st.segmented_control(
        "Format", _TABLES, format_func=_TABLES.__getitem__, default="csv", required=True, label_visibility="collapsed"
    )
    note = f"{counted(len(study), 'record')}, with answers, outcomes and reasons. The file has these columns."
    _download(f"{module_name(study.battery)}_results.{kind}", partial(write_results, study, kind), [note])
    sealing.notice()
    # On its side, since there are far more columns than fit across a page.
    first = results_table(study.take(np.arange(min(len(study), _RECORDS_SHOWN))))
    examples = {
        f"Record {number}": ["" if value is None else as_text(value) for value in row.values()]
        for number, row in enumerate(first.to_pylist(), 1)
    }
    st.dataframe(
        {"Column": first.column_names, **examples},
        column_config=dict.fromkeys(examples, st.column_config.Column(width="medium")),
        hide_index=True,
        height=_HEIGHT if first.num_columns > 16 else "content",
        alt="The file's columns, with the first records as examples",
    )
