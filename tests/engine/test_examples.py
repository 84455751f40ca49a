"""A record that a wording quotes is never scored."""

import json
from dataclasses import replace

import pytest

import batteries
from batteries.analysis.comparison import compare
from batteries.backends.runner import ask
from batteries.data.examples import example_from, example_rows
from batteries.data.records import Record, Records
from batteries.design.examples import add_example, set_examples
from batteries.engine.study import Study
from batteries.formats.exports import save_battery
from batteries.store import record_sets, runs, versions
from batteries.workflows.stored_study import StudyLoader
from tests.support.examples import BARE, QUEUE, URGENT, WordOverlap, tickets


def quoting(*examples, **more):
    return BARE.replace(questions=[set_examples(QUEUE, {"shipping": examples}), URGENT], **more)


def test_copies_are_found_whatever_their_case_spacing_and_field_name():
    states = ["My  parcel\nis LATE", {"body": "my parcel is late"}, {"body": "my parcel is late!"}, {"body": 7}]
    records = Records.of(Record(str(n), state) for n, state in enumerate(states))
    assert example_rows(quoting("my parcel is late"), records).tolist() == [0, 1]


def test_of_several_fields_only_those_that_are_sent_count_and_the_longest_is_enough():
    states = [
        {"subject": subject, "body": "Where is my parcel?", "n": n} for n, subject in enumerate(["Hi", "Hi", "Yo"])
    ]
    records, fields = Records.of(Record(str(n), state) for n, state in enumerate(states)), ["body", "subject"]
    example = example_from(BARE.replace(fields=fields), records, 0)
    assert example == {"body": "Where is my parcel?", "subject": "Hi"}
    for quoted, rows in ((example, [0, 1]), ("where is my parcel?", [0, 1, 2]), ("Hi", [])):
        assert example_rows(quoting(quoted, fields=fields), records).tolist() == rows


def test_without_examples_no_state_is_read():
    class Unread(list):
        def __iter__(self):
            pytest.fail("a state was read")

    run = ask(BARE, tickets(6), WordOverlap())
    assert not len(Study.of(BARE, replace(run, records=replace(run.records, states=Unread()))).example_rows)


@pytest.fixture
def run():
    """Of its 300 records, t1 is an example, and t4 is a copy of that."""
    records = tickets(300)
    states = [records.states[1].upper().replace("TEXT", "text") if n == 4 else s for n, s in enumerate(records.states)]
    queue = set_examples(QUEUE, {"billing": ["invoice"], "shipping": ["my parcel n1"], "login": ["password"]})
    return ask(BARE.replace(questions=[queue, URGENT]), replace(records, states=states), WordOverlap())


def test_reports_and_certificates_leave_them_out_and_count_them(run, cli, tmp_path):
    report = batteries.report(run.battery, run)
    assert (report.examples, report.decisions["route"].scored) == (2, 298)
    assert "Left out, as the wording quotes them as examples: 2 records (t1, t4)." in report.notes
    assert any("the rest score better than new records will" in note for note in report.notes)
    tested = batteries.tune(run.battery, run, max_error=0.1).attempt.tested
    assert len(tested) and not {1, 4} & set(tested.tolist())

    save_battery(run.battery, tmp_path / "battery.json")
    batteries.save_run(run, tmp_path / "run.jsonl")
    _, out, _ = cli("report", tmp_path / "battery.json", tmp_path / "run.jsonl", "--json")
    assert json.loads(out)["examples"] == 2


def test_a_comparison_leaves_out_the_examples_of_either_side(run):
    other = BARE.replace(questions=[add_example(QUEUE, "login", "my password n2"), URGENT])
    before, after = Study.of(other, ask(other, run.records, WordOverlap())), Study.of(run.battery, run)
    for sides in ((before, after), (after, before)):
        change = compare(*sides).questions["queue"]
        assert change.judged == 297
        assert not {"t1", "t2", "t4"} & {*change.fixed_ids, *change.broken_ids}


def test_the_app_scores_none_of_them_but_keeps_their_labels(run, workspace):
    saved, record_set = versions.create(workspace, run.battery), record_sets.save(workspace, "Tickets", run.records)
    run_id = runs.save(workspace, saved, record_set.id, run)
    loader, info = StudyLoader(workspace), runs.listing(workspace, saved.id)[run_id]
    assert loader.study(saved, info, record_set).whole.labels.codes["queue"][:5].tolist() == [0, -1, 2, 0, -1]
    assert loader.labelled(saved, record_set)[1].codes["queue"][:5].tolist() == [0, 1, 2, 0, 1]
