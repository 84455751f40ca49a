"""Logs wherever a recording or a battery is taken."""

import gzip
import json
from pathlib import Path

import pytest

import batteries
from batteries.formats.battery_json import from_document, write_json
from batteries.formats.load import read_batteries
from batteries.formats.records.options import ReadOptions
from batteries.store import record_sets, runs, scripts, versions
from batteries.store.run_status import status
from batteries.workflows import logs
from batteries.workflows.adding import Addition, Recording
from batteries.workflows.capture import replay_of
from batteries.workflows.recordings import save_script
from batteries.workflows.records import preview, read_source
from tests.support.logs import KEY, NOTES, ROUTED, SHAPES, exchange, lines_of, request, response

BATTERY = from_document(request("any"))
REWORDED = {"late": {"type": "noul", "instructions": "Was the bus early?"}}
LABELS = 'id,note,late\nb,"on the dot, café open",no\na,Waited an hour,yes\nc,A bit slow {maybe},yes\nd,Not asked,no\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        (tmp_path / name).write_text(content if isinstance(content, str) else "".join(lines_of(content)), "utf-8")
        return name

    write("battery.json", write_json(BATTERY))
    write("labels.csv", LABELS)
    return write


def by_id():
    return [{"id": 900 + n, "caseId": "abc"[n], **response(value)} for n, value in enumerate(NOTES.values())]


def report(cli, *arguments):
    code, out, error = cli("report", *arguments, "--json")
    return code, json.loads(out), error


@pytest.mark.parametrize(("log", "wet"), [("log_by_id", 2 / 3), ("log_exchanges", 2 / 3), ("log_spans", None)])
@pytest.mark.parametrize("battery", ["log_questions.json", "questions.yaml"])
def test_the_shared_logs_report(cli, shared, battery, log, wet):
    records = ["--records", shared / "inputs/log_records.jsonl"] if wet else []
    code, found, _ = report(cli, shared / "inputs" / battery, shared / f"inputs/{log}.jsonl", *records)
    assert (code, found["questions"]["wet"]["answered"], found["questions"]["wet"]["accuracy"]) == (0, 3, wet)


def test_a_real_exchange_serves_as_battery_and_recording(shared):
    path = shared / "recordings/wire/systemone_mixed_200.json"
    battery = batteries.load_battery(path)
    assert (battery.fields, battery.model) == (("subject", "body"), "jev-1.13.0")
    assert [column.answered.all() for column in batteries.load_run(battery, path).columns.values()] == [True] * 3


@pytest.mark.parametrize("log", [by_id(), SHAPES["spans"]()], ids=["by id", "by text"])
def test_records_give_a_log_its_labels(cli, write, log):
    code, found, error = report(cli, "battery.json", write("log.jsonl", log), "--records", "labels.csv")
    late = found["questions"]["late"]
    assert (code, late["labelled"], late["worst"]) == (0, 3, ["c"])
    assert "Not in the log, and so not in the figures: 1 record (d)" in error


def test_answers_without_ids_are_never_matched_by_position(cli, write):
    write("numbered.csv", "note,late\nx,yes\ny,no\nz,no\n")
    code, _, error = cli(
        "report", "battery.json", write("log.jsonl", map(response, NOTES.values())), "--records", "numbered.csv"
    )
    assert code == 2
    assert "No line has an id of one of the records" in error


def test_answers_by_id_serve_as_a_script(write):
    log = write("log.jsonl", ({key: part for key, part in line.items() if key != "id"} for line in by_id()))
    run = batteries.run(BATTERY, batteries.load_records("labels.csv", BATTERY), script=log)
    assert run.columns["late"].value[:3].tolist() == [0.02, 0.97, 0.45]
    assert not run.columns["late"].answered[3]


def test_wordings_are_listed_and_chosen_and_never_mixed(cli, write):
    write("log.jsonl", [exchange("a", 0.1, REWORDED), *(exchange(*each) for each in NOTES.items())])
    code, _, error = cli("report", "log.jsonl")
    assert code == 2
    assert "log.jsonl:1. 1: late (1 request). 2: late (3 requests; differs from 1 in late)." in error
    for arguments in ["log.jsonl:2"], ["log.jsonl:2", "log.jsonl"], ["battery.json", "log.jsonl:2"]:
        code, found, _ = report(cli, *arguments)
        assert (code, found["records"], found["stale"]) == (0, 3, 0)
    code, found, _ = report(cli, "battery.json", "log.jsonl")
    assert (code, found["questions"]["late"]["answered"], found["stale"]) == (1, 3, 1)
    assert "There is no wording 3" in cli("report", "battery.json", "log.jsonl:3")[2]


@pytest.mark.parametrize(
    "logged",
    [
        lambda o: {"outcomes": {"route": o}},
        lambda o: {"action": f"Route.{o.upper()}"},
        lambda o: {"decision": {"outcome": o}},
    ],
)
@pytest.mark.parametrize(("last", "differing"), [("auto", []), ("review", ["3"])])
def test_the_rules_are_compared_with_the_programs_outcomes(cli, write, logged, last, differing):
    outcomes = zip(NOTES.items(), ["review", "auto", last], strict=True)
    write("log.jsonl", [exchange(*each) | logged(outcome) | {"result": "ok"} for each, outcome in outcomes])
    write("battery.json", write_json(ROUTED))
    assert report(cli, "battery.json", "log.jsonl")[1]["decisions"]["route"]["logged"] == {
        "compared": 3,
        "differing": differing,
    }
    said = "3: logged as" if differing else "The rules agree with the logged outcome on every record"
    assert said in cli("report", "battery.json", "log.jsonl")[1]


def asked_three_times():
    """A program that ran with a bad key, then in other wording, and then as it is now."""
    failed = [{"request": request(note), "error": "Unauthorized"} for note in NOTES]
    return [*failed, *(exchange(note, 0.5, REWORDED) for note in NOTES), *(exchange(*each) for each in NOTES.items())]


def test_a_record_that_one_line_answers_is_neither_failed_nor_stale(cli, write):
    write("log.jsonl", [*asked_three_times(), {"request": request("Not asked"), "error": "busy"}])
    _, found, error = report(cli, "battery.json", "log.jsonl", "--records", "labels.csv")
    assert (found["records"], found["failed"], found["stale"], found["questions"]["late"]["worst"]) == (4, 1, 0, ["c"])
    assert "Left out: 6 lines" in error


@pytest.mark.parametrize("shape", ["pairs", "har"])
def test_a_gzipped_log_reads_as_the_plain_one(cli, write, workspace, shape):
    plain, zipped = write("log.1", SHAPES[shape]()), Path("log.1.gz")
    zipped.write_bytes(data := gzip.compress(Path(plain).read_bytes()))
    for battery in [], ["battery.json"]:
        expected = report(cli, *battery, plain, "--records", "labels.csv")[:2]
        assert report(cli, *battery, zipped, "--records", "labels.csv")[:2] == expected
    run = batteries.run(BATTERY, batteries.load_records("labels.csv", BATTERY), script=zipped)
    assert run.columns["late"].value[1:3].tolist() == [0.97, 0.45]
    replay_of(zipped)
    [imported] = read_batteries(data, zipped.name)
    assert logs.read_log(data, zipped.name, imported).run.counts.answered == 3
    saved = versions.create(workspace, BATTERY)
    assert scripts.size(workspace, save_script(workspace, saved, zipped.name, data, None)) == 3
    zipped.write_bytes(data[:-20])
    for battery in [], ["battery.json"]:
        assert "not a whole gzip file" in cli("report", *battery, zipped)[2]


def test_a_log_gives_a_battery_its_records_and_a_run(workspace):
    data = SHAPES["pairs"]().encode()
    [imported] = read_batteries(data, "log.jsonl")
    run, _ = logs.read_log(data, "log.jsonl", imported, (LABELS.encode(), "labels.csv"))
    saved = logs.add_log(workspace, imported.battery.replace(name="Buses"), "log.jsonl", run)
    [info] = runs.listing(workspace, saved.id).values()
    records = record_sets.load(workspace, record_sets.listing(workspace)[info.record_set])
    assert (saved.battery.name, status(workspace, info.id).answered, records.ids) == ("Buses", 3, ["a", "b", "c"])


@pytest.mark.parametrize("shape", [*SHAPES, "recording"])
def test_uploads_take_any_log_and_store_no_key(workspace, shape):
    plain = ({"state": {"note": note}, **response(value), "api_key": KEY} for note, value in NOTES.items())
    data = (SHAPES[shape]() if shape in SHAPES else "".join(lines_of(plain))).encode()
    saved = versions.create(workspace, BATTERY, "Created")
    script = scripts.load(workspace, saved, save_script(workspace, saved, "log", data, None))
    found = preview(read_source(data, "traffic.log", BATTERY, ReadOptions()), {}, BATTERY)
    added = Addition().save(workspace, saved, "Log", found, recording=Recording(data))
    assert (len(script.records()), status(workspace, added.run_id).answered) == (3, 3)
    assert KEY not in "".join([*script.lines, *record_sets.load(workspace, added.record_set).lines()])


def test_a_recording_with_more_keys_keeps_its_columns_and_lines_up_with_its_run(workspace):
    failed = {"id": "a", "state": {"note": "x"}, "error": "busy", "outcome": "review"}
    retried = {"id": "a", "state": {"note": "x"}, **response(0.9), "outcome": "auto", "channel": "app", "auth": KEY}
    data = "".join(lines_of([failed, retried, {"state": {"note": "y"}}])).encode()
    found = preview(read_source(data, "log.jsonl", BATTERY, ReadOptions()), {}, BATTERY)
    added = Addition().save(workspace, versions.create(workspace, BATTERY), "Log", found, recording=Recording(data))
    first, _ = record_sets.load(workspace, added.record_set)
    assert first.meta == {"channel": "app", "outcome": "auto", "logged outcome (outcome)": "auto"}
    assert status(workspace, added.run_id).answered == 1


def test_a_script_answers_from_the_line_that_can(write):
    run = batteries.run(
        BATTERY, batteries.load_records("labels.csv", BATTERY), script=write("log.jsonl", asked_three_times())
    )
    assert (run.columns["late"].value[1:3].tolist(), run.errors) == ([0.97, 0.45], {})
