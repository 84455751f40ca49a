"""Reading and writing recordings."""

import json
import random

import numpy as np
import pytest

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.data.answers import Source
from batteries.data.records import Record, Records
from batteries.data.wire import write_answer
from batteries.design.battery import Battery
from batteries.design.edits import change_option, change_question, move_option
from batteries.design.questions import Choice, Noul, Option
from batteries.formats.load import load_run
from batteries.formats.recording import read_recording, write_recording
from tests.benchmarks import data
from tests.support.builders import run_of
from tests.support.evidence import BATTERY, ROWS

RUN = run_of(BATTERY, ROWS)
LINES = list(write_recording(RUN))


def edited(row, **changes):
    return json.dumps(json.loads(LINES[row]) | changes)


def with_angry(row, value):
    return edited(row, answers=json.loads(LINES[row])["answers"] | {"angry": {"type": "noul", "noul": value}})


def test_a_run_reads_back_as_written():
    run = read_recording(BATTERY, LINES)
    assert list(run.records) == list(RUN.records)
    assert all(np.array_equal(run.columns[q].matrix, RUN.columns[q].matrix) for q in BATTERY.by_id)
    assert list(write_recording(run)) == LINES


@pytest.mark.parametrize("value", [-1, float("nan"), "high"])
def test_a_bad_answer_fails_its_record_alone(value):
    run = read_recording(BATTERY, [LINES[0], with_angry(1, value), LINES[2]])
    assert list(run.errors) == [1] and "“angry”" in run.errors[1]
    assert run.columns["team"].answered.tolist() == [True, False, True]


@pytest.mark.parametrize(
    "battery",
    [change_question(BATTERY, "team", instructions="Who?"), move_option(BATTERY, "team", "bugs", -1)],
)
def test_answers_to_other_wording_are_stale(battery):
    run = read_recording(battery, LINES)
    assert run.columns["team"].stale.all() and not run.columns["team"].answered.any()
    assert run.columns["angry"].answered.all()


def test_a_renamed_key_is_found_by_its_fingerprint():
    assert read_recording(change_question(BATTERY, "team", key="queue"), LINES).columns["team"].answered.all()


def test_answers_about_other_fields_are_stale():
    run = read_recording(BATTERY.replace(fields=("text",)), [LINES[0], edited(1, state={"text": "a", "plan": "b"})])
    assert run.columns["team"].stale.tolist() == [False, True]


@pytest.mark.parametrize(
    "unusual", [[], [with_angry(1, -1), edited(3, answers={}), edited(5, fingerprints={"team": "0"})]]
)
def test_lines_of_every_kind_read_together_as_they_do_alone(unusual):
    kinds = [
        *LINES,
        *unusual,
        LINES[1].replace('"choice":"bugs"', '"choice":"other"'),
        edited(2, answers=None, error={"status": 500}),
        edited(4, model="jev-1.14.0", backend="live", provenance={"sealed": True}),
        edited(6, fingerprints=None, expect=None, meta=None, state="a\nb \u2028 é", id=7),
    ]
    chosen = random.Random(0).choices(kinds, k=700)
    run, alone = read_recording(BATTERY, chosen), {text: read_recording(BATTERY, [text]) for text in kinds}
    for row, text in enumerate(chosen):
        one = alone[text]
        assert (run.records[row], run.source(row), run.errors.get(row)) == (
            one.records[0],
            one.source(0),
            one.errors.get(0),
        )
        for question, column in run.columns.items():
            assert column.numbers(row) == one.columns[question].numbers(0)
            assert column.stale[row] == one.columns[question].stale[0]
    assert set(run.sources) == {Source("scripted"), Source("live", "jev-1.14.0"), *alone[kinds[-1]].sources}


def test_columns_are_those_that_records_would_have():
    line = {"id": "a", "state": {"z": "é\n", "a": [1, 2.5]}, "expect": {"team": "007"}, "meta": {"n": 1.10}}
    read, built = read_recording(BATTERY, [json.dumps(line)]).records, Records.of([Record(**line)])
    assert (read.states, read.expect, read.meta, read.fields) == (built.states, built.expect, built.meta, built.fields)


def test_a_line_without_an_id_is_named_by_its_number():
    assert read_recording(BATTERY, ["\n", '{"state": "a"}\n'] * 200).records.ids[-2:] == ["398", "400"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "recording.jsonl"
    path.write_text("".join(LINES), encoding=encoding, newline="\r\n")
    assert list(write_recording(load_run(BATTERY, path))) == LINES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LINES[0][:40], "Line 301 is not a line of a recording"),
        ('{"answers": {}}', "Line 301 .* `state`"),
        ('{"state": null}', "Line 301 .* `state`"),
        ('{"state": "a", "expect": "billing"}', "Line 301 .*expect"),
        ('{"state": "a", "format": 2}', "Line 301 has format 2"),
        ('{"state": ' + "[" * 100_000, "Line 301 is not a line"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(text, message):
    with pytest.raises(BadInput, match=message):
        read_recording(BATTERY, [LINES[0]] * 300 + [text])


def test_an_empty_recording_is_refused():
    with pytest.raises(BadInput, match="empty"):
        read_recording(BATTERY, ["\n"])


@pytest.mark.parametrize("name", ['say "hi"', "a\\b", "a\nb", "class", "1mo", "_0", "é"])
def test_any_key_or_option_name_reads_back(name):
    for key, option in (name, "b"), ("q", name):
        battery = Battery(name="b", questions=[Choice(key=key, options=[Option(name="a"), Option(name=option)])])
        run = read_recording(battery, write_recording(run_of(battery, [{key: [1, 3]}])))
        assert run.columns[key].numbers(0) == (1, 0.5, 0.25, 0.75)


MADE_UP = data.run(600)


@pytest.mark.parametrize(
    "battery",
    [
        MADE_UP.battery,
        change_question(MADE_UP.battery, "queue", instructions="Who?"),
        change_question(MADE_UP.battery, "hostile", key="rude"),
        MADE_UP.battery.replace(questions=[Noul(key="new", instructions="New?"), *data.QUESTIONS[:5]]),
    ],
    ids=["the same", "reworded", "renamed", "added and removed"],
)
def test_usual_lines_read_as_they_do_one_by_one(battery):
    lines = list(write_recording(MADE_UP))
    # A blank line sends its whole batch the slow way.
    for texts in lines, [text for line in lines for text in (line, "\n")]:
        run = read_recording(battery, texts)
        assert list(run.records) == list(MADE_UP.records) and not run.errors
        for question, column in MADE_UP.current(battery).items():
            assert np.array_equal(run.columns[question].matrix, column.matrix, equal_nan=True)
            assert np.array_equal(run.columns[question].stale, column.stale)


def test_answers_are_written_by_column_as_they_are_one_by_one():
    for row, line in enumerate(write_recording(MADE_UP)):
        answers = {q.key: write_answer(q, MADE_UP.columns[q.id].numbers(row)) for q in data.QUESTIONS}
        assert f'"answers":{to_json(answers)}' in line


def test_a_recording_without_fingerprints_is_matched_by_its_legend():
    written = data.run(3)
    lines = [json.dumps(json.loads(line) | {"fingerprints": None}) for line in write_recording(written)]
    run = read_recording(change_option(written.battery, "severity", "low", description="Minor."), lines)
    assert run.columns["severity"].stale.all() and run.columns["effort"].answered.all()
