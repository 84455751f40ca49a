import codecs
import csv
import io
import json
from collections import Counter
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from batteries.data.records import Record, Records
from batteries.design import edits
from batteries.design.policy import Field, Shown
from batteries.engine.describe import explain
from batteries.engine.study import Study
from batteries.formats import results
from batteries.formats.results import stream_results
from tests.support.builders import answer, compare, decision, policy, run_of, triage_study
from tests.support.tickets import BATTERY

REASON = (
    "to ",
    Shown(operand=answer("queue", "pick")),
    Shown(operand=answer("urgent"), spec=".1f"),
    Shown(operand=Field(path="plan")),
)
ROUTE = decision("route", [(compare(answer("urgent"), ">=", "cut"), "escalate")], "auto", default_reason=REASON)
ROUTED = BATTERY.replace(policy=policy(ROUTE, cut=0.5))
ROWS = [
    {"urgent": 0.12, "queue": [8, 1, 1], "expect": {"urgent": "yes"}, "meta": {"plan": "pro"}},
    {"urgent": 0.3, "queue": [1, 8, 1], "meta": {"plan": 2}},
    {},
]


def write_results(study, kind):
    return b"".join(stream_results(study, kind))


def rows(study):
    return [json.loads(line) for line in write_results(study, "jsonl").splitlines()]


def cells(study):
    return list(csv.DictReader(io.StringIO(write_results(study, "csv").decode("utf-8-sig"))))


def test_every_form_holds_the_published_outcomes(shared):
    study = triage_study(shared)
    assert pq.read_table(io.BytesIO(write_results(study, "parquet"))).to_pylist() == rows(study)
    for table in rows(study), cells(study):
        assert Counter(row["route.outcome"] for row in table) == {"auto": 108, "review": 74, "escalate": 18}
        assert sum(row["route.wrong"] in (True, "true") for row in table) == 3
        assert {row["model"] for row in table} == {"jev-1.13.0"}


def test_reasons_judgments_and_failures():
    study = Study.of(ROUTED, replace(run_of(ROUTED, ROWS), errors={2: "Timed out."}))
    found = rows(study)
    assert [row["route.reason"] for row in found[:2]] == [
        explain(study.inputs, "route", n, ROUTED.policy.values).reason for n in (0, 1)
    ]
    assert [(row["route.outcome"], row["route.wrong"], row["backend"], row["error"]) for row in found] == [
        ("auto", True, "scripted", None),
        ("auto", None, "scripted", None),
        ("undecided", None, None, "Timed out."),
    ]


def test_answers_to_older_wording_are_left_out():
    reworded = edits.change_question(ROUTED, "urgent", instructions="Can it wait?")
    first = rows(Study.of(reworded, run_of(ROUTED, ROWS)))[0]
    assert (first["urgent.answer"], first["urgent.stale"], first["queue.stale"]) == (None, True, False)


@pytest.mark.parametrize("form", [rows, cells])
def test_a_field_or_accent_that_only_a_later_batch_has_is_kept(monkeypatch, form):
    battery = BATTERY.replace(fields=())
    records = Records.of(Record(str(n), state) for n, state in enumerate([{}, {"a": "x"}, "plain", {"b": "é"}, {}]))
    study = Study.of(battery, replace(run_of(battery, [{}] * 5), records=records))
    whole = form(study)
    monkeypatch.setattr(results, "_BATCH", 2)
    assert form(study) == whole and (whole[2]["state"], whole[3]["state.b"]) == ("plain", "é")
    assert write_results(study, "csv").startswith(codecs.BOM_UTF8)


def test_no_cell_of_a_csv_is_a_formula():
    typed = ["=1+1", " @SUM(A1)", "-2+3", "a\n=b é"]
    records = Records.of(Record(text, {"text": text}) for text in typed)
    study = Study.of(BATTERY, replace(run_of(BATTERY, [{}] * 4), records=records))
    assert [row["state.text"] for row in rows(study)] == typed
    for column in "id", "state.text":
        assert [row[column] for row in cells(study)] == ["'=1+1", "' @SUM(A1)", "'-2+3", "a\n=b é"]
