import json
from datetime import UTC, datetime

import pytest

from batteries.analysis.pairing import pair_records
from batteries.base.errors import BadInput
from batteries.engine.requests import main_requests
from batteries.formats.battery_json import from_document
from batteries.formats.load import read_batteries
from batteries.formats.recording import parse_lines, read_recording, recording_lines, write_recording
from batteries.formats.recording.logs import lines_to_keep
from batteries.formats.recording.secrets import error_text
from tests.support.logs import KEY, NOTES, QUESTIONS, SHAPES, exchange, lines_of, request, response, span

BATTERY = from_document(request("any"))


def values(run):
    return [run.columns["late"].numbers(row) and run.columns["late"].numbers(row)[0] for row in range(len(run))]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_run_and_battery_and_keeps_no_key(shape):
    text = SHAPES[shape]()
    lines = text.splitlines(keepends=True)
    run = read_recording(BATTERY, lines)
    assert [record.state for record in run.records] == [{"note": note} for note in NOTES]
    assert values(run) == list(NOTES.values())
    assert [source.model for source in run.sources] == ["jev-1.14.0"]
    assert KEY not in "".join([*write_recording(run), *lines_to_keep(lines)])
    [imported] = read_batteries(text.encode(), "traffic")
    assert (imported.battery.questions, imported.battery.fields) == (BATTERY.questions, ("note",))
    assert imported.battery.model == "jev-1.14.0"


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_is_checked_against_the_wording(shape):
    reworded = from_document({"late": {"type": "noul", "instructions": "Was the bus late? "}})
    run = read_recording(reworded, SHAPES[shape]().splitlines(keepends=True))
    assert run.columns["late"].stale.all()
    assert not run.columns["late"].answered.any()


def test_wording_ignores_what_the_model_does_not_see_but_not_the_order_of_options():
    asked = {"instructions": "Which?", "type": "choice", "criteria": {"a": None, "b": None}}
    answer = {"type": "choice", "choice": "a", "confidence": 1, "probabilities": {"a": 1, "b": 0}}
    bodies = [asked, asked | {"criteria": {"b": None, "a": None}}]
    lines = lines_of({"state": "x", "questions": {"q": body}, "answers": {"q": answer}} for body in bodies)
    assert read_recording(from_document({"q": asked}), lines).columns["q"].stale.tolist() == [False, True]


def test_responses_logged_apart_find_their_requests_by_id_in_any_order():
    asked = [{"request_id": note, "body": request(note)} for note in NOTES]
    answered = [{"request_id": note, "body": response(value)} for note, value in reversed(NOTES.items())]
    run = read_recording(BATTERY, lines_of(asked + answered))
    assert dict(zip((record.state["note"] for record in run.records), values(run), strict=True)) == NOTES
    with pytest.raises(BadInput, match="Line 4 is a response, and could answer any of 3"):
        read_recording(BATTERY, lines_of({"body": each["body"]} for each in asked + answered))


def test_a_span_that_repeats_its_childs_answers_is_not_counted_again():
    between = {"context": {"span_id": "b"}, "parent_id": "c", "attributes": {}}
    outer = {"context": {"span_id": "c"}, "attributes": {"output.value": json.dumps(response(0.9))}}
    assert values(read_recording(BATTERY, lines_of([span("x", 0.9, "a") | {"parent_id": "b"}, between, outer]))) == [
        0.9
    ]


def test_failures_are_told_without_the_key_and_a_retry_replaces_its_failure():
    refused = {"request": request("a"), "status": 401, "body": {"detail": {"message": f"Invalid API key: {KEY}"}}}
    busy = {"id": "r", "request": request("b"), "response": {"status": 429}}
    run = read_recording(BATTERY, lines_of([refused, busy, exchange("b", 0.5) | {"id": "r"}]))
    assert values(run) == [None, 0.5]
    assert list(run.errors) == [0]
    assert "Invalid API" in run.errors[0]
    assert KEY not in run.errors[0]


@pytest.mark.parametrize(
    "error",
    [
        f"401 for Bearer {KEY}",
        f"Request(url='x', headers={{'x-auth': '{KEY}'}})",
        f"https://gateway.example/v1?key={KEY} failed",
        f"https://me:{KEY}@gateway.example",
        {"message": "refused", "api_key": KEY},
    ],
)
def test_an_error_loses_its_key(error):
    assert KEY not in error_text(error)


def test_a_programs_other_output_is_passed_over():
    first, second = (json.dumps(exchange(*each)) for each in (("a", 0.1), ("b", 0.9)))
    text = f"{{\n  port: 3000,\n  env: 'prod'\n}}\n{first} took 3 ms\n[\n  'a', 'b'\n]\n{second}\n"
    assert values(read_recording(BATTERY, text.splitlines(keepends=True))) == [0.1, 0.9]
    with pytest.raises(BadInput, match="Line 1 is not a line"):
        read_recording(BATTERY, [f"{first}{second}\n"])


def test_an_unfinished_last_line_is_left_out_but_a_broken_one_before_it_is_named(caplog):
    lines = lines_of(exchange(*each) for each in NOTES.items())
    assert len(read_recording(BATTERY, [*lines, lines[0][:90]])) == 3
    assert "unfinished" in caplog.text
    with pytest.raises(BadInput, match="Line 2 is not a line"):
        read_recording(BATTERY, [lines[0], lines[1][:90] + "\n", lines[2]])


@pytest.mark.parametrize(
    "stamp",
    [{"ts": 1798761600}, {"timestamp": 1798761600000}, {"createdAt": "2027-01-01T01:00:00+01:00", "time": 0.3}],
)
def test_the_time_is_found(stamp):
    [(_, _, line)] = parse_lines(recording_lines(lines_of([exchange("a", 0.5) | stamp])))
    assert line.moment == datetime(2027, 1, 1, tzinfo=UTC)


def test_a_conversation_and_labels_are_kept_and_other_fields_are_not():
    more = {"session_id": "s", "label": {"late": True}, "meta": {"line": 7, "api_key": KEY}, "auth": KEY}
    [record] = read_recording(BATTERY, lines_of([exchange("a", 0.5) | more])).records
    assert (record.expect, record.meta) == ({"late": True}, {"conversation_id": "s", "line": 7})


YAML = b"""
questions:
  late: &asked
    type: noul
    instructions: Was the bus late?
    criteria: {yes: Ten minutes or more, False: On time}
  again: {<<: *asked, instructions: no}
  reply:
    type: choice
    criteria: {yes: , no: 2027-01-01, true: on, 1.10: x, null: y}
"""


@pytest.mark.parametrize("name", ["q.yaml", "pasted"])
def test_yaml_keeps_keys_as_typed(name):
    late, again, reply = read_batteries(YAML, name)[0].battery.questions
    assert (late.true, late.false) == ("Ten minutes or more", "On time")
    assert (again.instructions, again.true) == ("no", late.true)
    assert reply.body["criteria"] == {"yes": None, "no": "2027-01-01", "true": "on", "1.10": "x", "null": "y"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: 2\na: 3", "“a” appears twice, the second time on line 3"),
        ("k0: &k0 [x]\n" + "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}, *k{n}]\n" for n in range(40)), "aliases"),
        ("a: &a [*a]", "aliases"),
        ("a: !!python/object/apply:os.getcwd []", "has the tag"),
        ("a: [1\nb: 2", "Not valid YAML at line 2"),
        ("a: 1\n---\nb: 2", "single document"),
        ("a: .nan", "NaN"),
    ],
    ids=range(7),
)
def test_bad_yaml_is_refused_with_its_cause(text, message):
    with pytest.raises(BadInput, match=message):
        read_batteries(text.encode(), "q.yml")


def test_a_single_question_takes_the_files_name():
    [imported] = read_batteries(json.dumps(QUESTIONS["late"]).encode(), "late.json")
    assert imported.battery.questions == BATTERY.questions


def test_a_faulty_question_is_other_wording():
    faulty = {"late": {"type": "Noul", "instructions": "Was the bus late?"}}
    assert read_recording(BATTERY, lines_of([exchange("a", 0.5, faulty)])).columns["late"].stale.all()


def test_records_without_text_are_paired_by_id_alone_and_never_sent():
    first, second = (
        read_recording(BATTERY, lines_of({"id": name, **response(0.5)} for name in names)).records
        for names in ("ab", "cb")
    )
    assert [rows.tolist() for rows in pair_records(first, second)] == [[1], [1]]
    assert "without its text" in next(main_requests(BATTERY, first)).problem
