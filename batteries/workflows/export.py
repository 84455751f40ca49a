"""Exporting: every way out for a battery and its results.

    for target in targets_of(battery):
        exported = export(battery, target, run)
        save(folder / exported.file_name, exported.content())

Each writer is imported when it is asked for, which keeps it out of the start-up of the others.
"""

import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.data.answers import Run, caveats
from batteries.data.labels import Labels
from batteries.design.battery import Battery
from batteries.design.withheld import STAND_INS_NOTICE, has_stand_ins
from batteries.engine.evaluate import Inputs
from batteries.engine.pattern import chain_of, pattern_of
from batteries.engine.requests import placeholder_state, request_for_state
from batteries.engine.study import Study
from batteries.formats.battery_json import write_json
from batteries.formats.exports import Backing, as_measured
from batteries.formats.original import Original
from batteries.formats.python.write.names import module_name
from batteries.workflows.study import open_study

if TYPE_CHECKING:
    from batteries.formats.patch import Patch

TABLES = ("csv", "jsonl", "parquet")
TARGETS = ("dataclass", "sdk", "pytest", "flyte", "curl", "json", "siftline", "diff", *TABLES)
#: These take a record to be one request.
_ONE_REQUEST = ("pytest", "flyte", "curl", "siftline")


@dataclass(frozen=True)
class Exported:
    """One file to download or save."""

    file_name: str
    #: Makes the file's bytes, piece by piece.
    content: Callable[[], Iterable[bytes]]
    #: Sentences for the user: what was measured and pinned, and what to beware of.
    notes: Sequence[str] = ()
    #: The file's text under its name, or for an archive that of each file in it. A table has none.
    files: Mapping[str, str] = field(default_factory=dict)
    #: False for a diff that lacks some of the battery's changes.
    is_whole: bool = True

    @classmethod
    def of_text(cls, file_name: str, text: str, notes: Sequence[str]) -> "Exported":
        return cls(file_name, lambda: [text.encode()], notes, {file_name: text})

    @property
    def text(self) -> str:
        """The file's text, or for an archive that of its first file."""
        if self.files:
            return next(iter(self.files.values()))
        if self.file_name.endswith(".parquet"):
            raise BadInput("Parquet is not text. Export csv or jsonl, or write it to a file.")
        return b"".join(self.content()).decode()


def targets_of(battery: Battery) -> list[str]:
    """List the targets that a battery has. A pattern's one module is `sdk`."""
    lacking = set(_ONE_REQUEST) if chain_of(battery) else set()
    if pattern_of(battery).has_module:
        lacking.add("dataclass")
    return [target for target in TARGETS if target not in lacking]


def export(
    battery: Battery,
    target: str,
    run: Run | None = None,
    *,
    state: object = None,
    ids: Sequence[str] = (),
    module: str | None = None,
    original: Original | None = None,
    level: str | None = None,
    backing: Backing | None = None,
) -> Exported:
    """Export a battery as a run measured it, or that run's results.

    Args:
        battery: The battery to ship.
        target: One of `TARGETS`.
        run: The answers behind it, whose model and server are pinned. The tables and pytest need them.
        state: For curl, the state to send in place of a placeholder.
        ids: For pytest, the records to pin in place of one for each rule.
        module: For pytest, the name under which the exported module is imported.
        original: For diff, the file to patch.
        level: For the tables, the level whose rows they hold.
        backing: For the modules and the Flyte task, the experiment and certificates that their logs name.
    """
    if target not in TARGETS:
        raise BadInput(f"A battery cannot be exported as “{target}”. Choose from {', '.join(TARGETS)}.")
    if target in _ONE_REQUEST and target not in targets_of(battery):
        raise BadInput("This battery makes several requests for a record. Export its Python module, which does so.")
    if target in TABLES:
        return export_results(open_study(battery, _needed(run, "A table has a row for each record"), level), target)
    if target != "json" and has_stand_ins(battery):
        raise BadInput(f"{STAND_INS_NOTICE} Get the battery from its author, or remove the stand-ins and run it again.")
    if target == "pytest":
        return _tests(battery, _needed(run, "A pytest file pins the outcomes of answered records"), ids, module)
    if target == "siftline":
        return export_siftline(battery, None if run is None else open_study(battery, run))
    if target == "diff":
        return _diff(battery, original)
    if target == "curl":
        return _curl(battery, run, state)
    if target == "flyte":
        return _task(battery, run, backing)
    if target == "json":
        measured = as_measured(battery, run)
        return Exported.of_text(f"{module_name(battery)}.json", write_json(measured.battery), measured.notes)
    return _module(battery, run, backing, for_plugin=target == "dataclass")


def _needed(run: Run | None, why: str) -> Run:
    if run is None:
        raise BadInput(f"{why}, so it needs a run or a recording.")
    return run


def _about_key(endpoint: str | None) -> list[str]:
    if not endpoint:
        return []
    return [f"The export asks {endpoint}. It sends TYPESAFE_API_KEY there only if TYPESAFE_BASE_URL names it too."]


def _module(battery: Battery, run: Run | None, backing: Backing | None, *, for_plugin: bool) -> Exported:
    measured = as_measured(battery, run, backing)
    suffix = "_sdk" if not for_plugin and "dataclass" in targets_of(battery) else ""
    notes = [*measured.notes, *_about_key(measured.endpoint)]
    return Exported.of_text(f"{module_name(battery)}{suffix}.py", measured.module(for_plugin=for_plugin), notes)


def _tests(battery: Battery, run: Run, ids: Sequence[str], module: str | None) -> Exported:
    from batteries.formats.python.write import pinned

    measured, stem = as_measured(battery, run), module_name(battery)
    inputs, module = Inputs(measured.battery, run.records, run.current(measured.battery)), module or stem
    rows = pinned.rows_named(inputs, ids) if ids else pinned.rows_for_each_rule(inputs)
    usage = f"The tests import the dataclass or SDK export as {module}, and pin {counted(len(rows), 'record')}."
    text = pinned.write_tests(inputs, rows, module, measured.notes)
    return Exported.of_text(f"test_{stem}.py", text, [*measured.notes, usage])


def _task(battery: Battery, run: Run | None, backing: Backing | None) -> Exported:
    from batteries.formats.python.write.flyte_task import task_file_name, write_task

    measured = as_measured(battery, run, backing)
    text = write_task(measured.battery, measured.notes, measured.endpoint, measured.under)
    return Exported.of_text(task_file_name(battery), text, measured.notes)


def _curl(battery: Battery, run: Run | None, state: object) -> Exported:
    from batteries.formats.python.write.curl import write_curl

    measured = as_measured(battery, run)
    request = request_for_state(measured.battery, placeholder_state(battery) if state is None else state)
    notes = [*measured.notes, *_about_key(measured.endpoint)]
    return Exported.of_text(f"{module_name(battery)}.sh", write_curl(request, measured.endpoint), notes)


def _diff(battery: Battery, original: Original | None) -> Exported:
    from batteries.formats.patch import make_patch

    if original is None:
        raise BadInput("A diff needs the module that the battery came from.")
    patch = make_patch(original, battery)
    exported = export_patch(patch)
    notes = [*(f"Not in the diff: {sentence}" for sentence in patch.left), *patch.notes, *exported.notes]
    return replace(exported, notes=notes, is_whole=not patch.left)


def export_patch(patch: "Patch") -> Exported:
    """Export a patch that is already made as a diff."""
    name = patch.before.name
    note = (
        f"Apply it beside {name}, with patch -p1 or git apply." if patch.changed else f"The diff for {name} is empty."
    )
    return Exported.of_text(f"{PurePath(name).stem}.diff", patch.diff, [note])


def export_siftline(battery: Battery, study: Study | None) -> Exported:
    """Export Siftline's files, with fixtures and decisions from a study that is already open."""
    from batteries.formats.siftline import write_siftline

    if study is None:
        written, notes = write_siftline(battery), []
    else:
        written, notes = write_siftline(battery, study.run, _clear_labels(study)), caveats(study.run.sources)
    file_name = f"{module_name(battery)}_siftline.zip"
    return Exported(file_name, partial(_zipped, written.files), [*notes, *written.notes], written.files)


def _clear_labels(study: Study) -> Labels:
    """Give a study's labels, for a file that holds them. An ambiguous one would be left out without a word."""
    if label := next((label for label in study.labels.unmatched if label.ambiguous), None):
        raise BadInput(f"{label} Say which on the Records page.")
    return study.labels


def _zipped(files: Mapping[str, str]) -> list[bytes]:
    import zipfile

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return [stream.getvalue()]


def export_results(study: Study, kind: str) -> Exported:
    """Export a study that is already open as one of `TABLES`."""
    from batteries.formats.results import stream_results

    _clear_labels(study)
    return Exported(f"{module_name(study.battery)}_results.{kind}", partial(stream_results, study, kind))
