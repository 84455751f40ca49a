"""Each target of the Export page: its options, its download and a look at what is in it."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np
import streamlit as st

from batteries.base.errors import BadInput
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.data.request import state_for
from batteries.formats.python.write.names import module_name
from batteries.formats.results import results_table
from batteries.store import sources
from batteries.workflows.export import Exported, export, export_results, export_siftline, targets_of
from batteries.workflows.shipping import stored_backing
from ui import buttons, certificate, linked_file, page, sealing, session
from ui.text import plain, problem
from views.export import patch

_HEIGHT = 600
# A longer text holds the browser up. The download is always whole.
_MAX_SHOWN = 60_000
_RECORDS_SHOWN = 2
_TABLES = {"csv": "CSV", "jsonl": "JSON Lines", "parquet": "Parquet"}


class Target(NamedTuple):
    title: str
    caption: str
    draw: Callable[[], None]


def targets() -> dict[str, Target]:
    """List what the tab's battery can be exported as, by the workflow's names."""
    now = session.current()
    available, source = targets_of(now.battery), sources.load(session.workspace(), now.saved.id)
    if "dataclass" in available:
        sdk = Target("SDK module", "For typesafe-sdk, without Flyte", partial(_text, "sdk"))
    else:
        sdk = Target("Python module", "Does the pattern's whole job", partial(_text, "sdk"))
    every = {
        "dataclass": Target("Dataclass module", "For flyteplugins-typesafe-ai", partial(_text, "dataclass")),
        "sdk": sdk,
        "pytest": Target("pytest file", "Pins outcomes, with no network", _pytest),
        "flyte": Target("Flyte task", "Runs a large set on a cluster", partial(_text, "flyte")),
        "curl": Target("curl", "One record, from a shell", _curl),
        "json": Target("JSON", "For the command line and CI", partial(_text, "json", "json")),
        "siftline": Target("Siftline", "A recipe, rules and fixtures", _siftline),
        "csv": Target("Results", "A row for each record", _results),
    }
    if source:
        draw = partial(patch.draw, source, _download, _preview)
        patched = {"diff": Target("Your file, patched", "Only what you changed here", draw)}
        every = patched | every if source.original.is_python or linked_file.link() else every | patched
    return {name: target for name, target in every.items() if name in available}


def _made(make: Callable[[], Exported]) -> Exported | None:
    """Make an export, or say why that cannot be done."""
    try:
        return make()
    except BadInput as error:
        problem(error)
        return None


def _download(exported: Exported, *more_notes: str) -> None:
    """Draw the button. The file that it gives is that of the rerun after the click, so it has all that was typed."""
    name = exported.file_name
    label = plain(f"Download {name}")
    buttons.download(label, lambda: (name, exported.content()), key="export", about=name, type="primary")
    if notes := [*exported.notes, *more_notes]:
        st.caption("  \n".join(map(plain, notes)))


def _preview(text: str, language: str) -> None:
    height: Any = _HEIGHT if text.count("\n") > 28 else "content"
    st.code(text[:_MAX_SHOWN], language, wrap_lines=True, height=height)
    if len(text) > _MAX_SHOWN:
        st.caption("This is only the beginning. Download the file for all of it.")


def _export(target: str, **options: Any) -> Exported:
    now = session.current()
    standing = [each for each in certificate.latest().values() if not certificate.lapsed(each)]
    backing = stored_backing(session.workspace(), now.saved, now.run_info.id if now.run_info else None, standing)
    return export(now.battery, target, now.study.run if now.study is not None else None, backing=backing, **options)


def _text(target: str, language: str = "python", **options: Any) -> None:
    if exported := _made(partial(_export, target, **options)):
        _download(exported)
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
    _text("pytest", ids=ids, module=module.strip())


def _curl() -> None:
    now, state = session.current(), None
    if (records := now.records) and (
        number := st.number_input("Record to send", 1, len(records), None, placeholder="A placeholder", width=220)
    ):
        try:
            state = msgspec.json.decode(state_for(now.battery, records, number - 1))
        except BadInput as error:
            problem(error)
            return
    _text("curl", "bash", state=state)


def _siftline() -> None:
    battery, study = session.current().battery, session.current().study
    make: Callable[[], Exported] = partial(export_siftline, battery, study)
    if study is not None:
        make = partial(study.remember, ("siftline", battery.model_dump_json()), make)
    if not (exported := _made(make)):
        return
    _download(exported)
    name = st.segmented_control(
        "File", exported.files, default="recipe.json", required=True, label_visibility="collapsed"
    )
    _preview(exported.files[name], "json")


def _results() -> None:
    page.choose_level()
    study = session.current().study
    if study is None:
        page.empty("There are no results yet.", "run", "Run the battery")
    kind = st.segmented_control(
        "Format", _TABLES, format_func=_TABLES.__getitem__, default="csv", required=True, label_visibility="collapsed"
    )
    note = f"{counted(len(study), study.noun)}, with answers, outcomes and reasons. The file has these columns."
    if not (exported := _made(partial(export_results, study, kind))):
        return
    _download(exported, note)
    sealing.notice()
    # On its side, since there are far more columns than fit across a page.
    first = results_table(study.take(np.arange(min(len(study), _RECORDS_SHOWN))))
    examples = {
        f"{study.noun.capitalize()} {number}": ["" if value is None else as_text(value) for value in row.values()]
        for number, row in enumerate(first.to_pylist(), 1)
    }
    st.dataframe(
        {"Column": first.column_names, **examples},
        column_config=dict.fromkeys(examples, st.column_config.Column(width="medium")),
        hide_index=True,
        height=_HEIGHT if first.num_columns > 16 else "content",
        alt="The file's columns, with the first rows as examples",
    )
