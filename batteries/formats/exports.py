"""Every way out for a battery. The Export page and `batteries export` both come through here."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.base.words import counted
from batteries.data.answers import Run, caveats
from batteries.design.battery import Battery
from batteries.design.models import is_alias
from batteries.engine.evaluate import Inputs
from batteries.engine.pattern import chain_of, levels_of, pattern_of
from batteries.engine.requests import placeholder_state, request_for_state
from batteries.engine.study import Study
from batteries.formats.battery_json import write_json
from batteries.formats.python.write import pinned
from batteries.formats.python.write.flyte_task import task_file_name, write_task
from batteries.formats.python.write.names import module_name
from batteries.formats.python.write.plugin import plugin_module
from batteries.formats.python.write.sdk import sdk_module
from batteries.formats.saving import save

TARGETS = ("dataclass", "sdk", "flyte", "json", "curl", "pytest")


_CURL = """\
#!/bin/sh
base="${{TYPESAFE_BASE_URL:-https://api.typesafe.ai}}"
curl --silent --show-error --fail-with-body "${{base%/}}/v1/systemone" \\
  --header "Authorization: Bearer ${{TYPESAFE_API_KEY:?is not set}}" \\
  --header "Content-Type: application/json" \\
  --data-binary @- <<'REQUEST'
{body}
REQUEST
"""


@dataclass(frozen=True)
class Exported:
    file_name: str
    text: str
    #: Sentences for the user: what was measured and pinned, and what to beware of.
    notes: list[str]


def export(
    battery: Battery,
    target: str,
    run: Run | None = None,
    *,
    state: object = None,
    ids: Sequence[str] = (),
    module: str | None = None,
) -> Exported:
    """`state` is what curl sends. `ids` are the records that pytest pins, and `module` is what it imports."""
    if target not in TARGETS:
        raise BadInput(f"A battery cannot be exported as “{target}”. Choose from {', '.join(TARGETS)}.")
    notes = [*_about_run(battery, run), *_about_model(battery, run)]
    if run is not None and run.measured_model:
        battery = battery.replace(model=run.measured_model)
    stem = module_name(battery)
    if target == "json":
        return Exported(f"{stem}.json", write_json(battery), notes)
    if target in ("dataclass", "sdk"):
        return Exported(f"{stem}.py", _module(battery, target, notes), notes)
    if chain_of(battery):
        raise BadInput("Sift and pick makes several requests for a record. Export its Python module, which does so.")
    if target == "flyte":
        return Exported(task_file_name(battery), write_task(battery, notes), notes)
    if target == "curl":
        request = request_for_state(battery, placeholder_state(battery) if state is None else state)
        return Exported(f"{stem}.sh", _CURL.format(body=pretty_json(request.body())), notes)
    if run is None:
        raise BadInput("A pytest file pins the outcomes of answered records, so it needs a run or a recording.")
    inputs, module = Inputs(battery, run.records, run.current(battery)), module or stem
    rows = pinned.rows_named(inputs, ids) if ids else pinned.telling_rows(inputs)
    usage = f"The tests import the dataclass or SDK export as {module}, and pin {counted(len(rows), 'record')}."
    return Exported(f"test_{stem}.py", pinned.write_tests(inputs, rows, module, notes), [*notes, usage])


def _module(battery: Battery, target: str, notes: Sequence[str]) -> str:
    if own := pattern_of(battery).module(battery, " ".join(notes)):
        return own
    return (plugin_module if target == "dataclass" else sdk_module)(battery, notes).text()


def _about_run(battery: Battery, run: Run | None) -> list[str]:
    if run is None or not run.sources:
        return ["No measured run stands behind this export."]
    notes = [f"Measured on {counted(int((run.source_codes >= 0).sum()), 'record')} ({run.origin})."]
    notes += caveats(run.sources)
    study = Study.of(battery, run)
    levels = [study.level(level.name).columns for level in levels_of(battery)]
    columns = {question: column for level in levels for question, column in level.items()}.values()
    if keys := [column.question.key for column in columns if column.stale.any() or not column.answered.any()]:
        notes.append(f"The present wording of {', '.join(keys[:8])}{', …' * (len(keys) > 8)} was not measured.")
    return notes


def _about_model(battery: Battery, run: Run | None) -> list[str]:
    measured = run.measured_model if run is not None else None
    model, notes = measured or battery.model, []
    if measured and battery.model and measured != battery.model:
        notes.append(f"The battery asks for {battery.model}, but {measured} gave the answers, so that is pinned.")
    if run is not None and len(run.models) > 1:
        notes.append("More than one model answered, so none of them is pinned.")
    if not model:
        notes.append("No model version is pinned, so the answers may change with the service's next release.")
    elif is_alias(model):
        notes.append(f"Only the alias {model} is known. It moves with the service's releases, and the answers with it.")
    return notes


def save_battery(battery: Battery, path: Path | str) -> None:
    """As Python or JSON, by the extension."""
    path = Path(path)
    match path.suffix.lower():
        case ".py":
            text = _module(battery, "dataclass", ())
        case ".json":
            text = write_json(battery)
        case _:
            raise BadInput(f"{path}: a battery is written as Python or JSON, so its name ends in .py or .json.")
    save(path, [text])
