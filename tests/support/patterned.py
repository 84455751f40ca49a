"""What the tests of the patterns share."""

import dataclasses
import json

import typesafe_sdk

from batteries.base.paths import shipped
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.requests import requests_for
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from batteries.formats.recording import read_recording
from batteries.patterns.common import outcomes_at
from batteries.patterns.context.advice import advice
from batteries.patterns.context.catalogue import catalogue_of
from batteries.patterns.dispatch.calls import Calls
from batteries.workflows.patterns import start_from
from tests.support.exported import loaded, tool
from tests.support.standin import made_up

SAMPLES = shipped("sample_data")


def start(kind, source):
    return start_from(kind, (source if isinstance(source, str) else json.dumps(source)).encode(), "mine.json")


def sample_study(kind):
    battery = load_battery(SAMPLES / kind / "battery.json")
    return Study.of(battery, load_run(battery, SAMPLES / kind / "recording.jsonl"))


def made_up_study(battery, records):
    """With the answers that the stand-in gives."""
    lines = (r | {"answers": {q.key: made_up(r["state"], q.body) for q in battery.questions}} for r in records)
    return Study.of(battery, read_recording(battery, map(json.dumps, lines)))


def result_of(study, row):
    """What the app shows for a record, in the form that the exported code returns, or None if it is undecided."""
    if study.battery.pattern.kind == "context":
        return advice(study, catalogue_of(study.battery), row)
    if study.battery.pattern.kind == "dispatch":
        return Calls(study).result(row)
    column = study.columns["action"]
    if study.routed["move"].outcome[row] == UNDECIDED or not column.answered[row]:
        return None
    outcomes = outcomes_at(study.routed.values(), row)
    return {
        "outcome": outcomes[study.battery.policy.decision("move").name],
        "action": column.question.names[column.picked[row]],
        "confidence": float(column.confidence[row]),
        "outcomes": outcomes,
    }


def assert_gives_the_apps_results(text, study, standin, folder):
    """The exported code sends the app's request for every record, and returns the app's result."""
    with loaded(text, folder) as module, typesafe_sdk.TypeSafeClient() as client:
        for record, request in zip(study.run.records, requests_for(study.battery, study.run.records), strict=True):
            if study.battery.pattern.kind == "context":
                result = module.classify(record.state, folder, 120, record.meta)
            elif study.battery.pattern.kind == "dispatch":
                result = dataclasses.asdict(module.call_for(**record.state, client=client))
            else:
                history, meta = record.state["history"], record.state | record.meta
                result = dataclasses.asdict(module.next_turn(history, meta["step"], meta=meta, client=client))
            assert standin.bodies[-1] == request.body()
            # As JSON, since True == 1.
            assert json.dumps(result) == json.dumps(result_of(study, request.row))


def assert_passes_ruff_and_mypy(texts, folder):
    names = [f"checked_{number}.py" for number in range(len(texts))]
    for name, text in zip(names, texts, strict=True):
        (folder / name).write_text(text, encoding="utf-8")
    for check in (["ruff", "check", "--isolated", "--extend-select=I,B,UP,SIM"], ["mypy", "--strict"]):
        code, output = tool(*check, *names, cwd=folder)
        assert code == 0, output
