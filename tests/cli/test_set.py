"""`batteries set`."""

import json

import pytest

from tests.workflows.test_growing import TEAM, Bench, answered, as_csv, mail, sheet_rows


@pytest.fixture
def bench(workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Bench(workspace, answered(mail(0, 6)))


def test_corrections_are_shown_first_and_saved_only_with_how_they_were_chosen(cli, bench, tmp_path):
    (tmp_path / "fixes.csv").write_text("id,spam\nm0,no\nm1,no\nm9,yes\n")
    command = "set", "add-labels", "Inbox", "fixes.csv"
    code, out, err = cli(*command)
    assert code == 0 and "Changed labels: 1\nUnchanged labels: 1\nUnmatched: 1" in out and "Nothing was saved" in err
    code, _, err = cli(*command, "--yes")
    assert code == 2 and "--labels-chosen picked" in err and bench.records[0].expect == {"spam": True}
    assert cli(*command, "--yes", "--labels-chosen", "picked")[0] == 0 and bench.records[0].expect == {"spam": False}
    assert "picked  1 label from fixes.csv" in cli("set", "history", "Inbox")[1]
    assert cli("set", "undo", "Inbox")[0] == 0 and bench.records[0].expect == {"spam": True}
    assert cli("set", "undo", "Inbox")[0] == 2


def test_records_are_added_asked_about_and_written_out(cli, bench, tmp_path, standin):
    (tmp_path / "more.csv").write_text("id,text\nm5,message 5\nm6,message 6\nm7,message 7\n")
    code, out, _ = cli("set", "add-records", "Inbox", "more.csv", "--records-chosen", "random", "--yes")
    assert code == 0 and out.startswith("New records: 2\nRecords already there: 1\n")
    assert "Asking about 2 records of 8." in cli("set", "run", "Inbox", "--out", "run.jsonl")[2]
    assert "Asking" not in cli("set", "run", "Inbox")[2]
    assert sorted(body["state"]["text"] for body in standin.bodies) == ["message 6", "message 7"]
    lines = [json.loads(line) for line in (tmp_path / "run.jsonl").read_text().splitlines()]
    assert all(line["answers"] for line in lines) and lines[7]["provenance"] == {"added_as": "random"}


def test_a_batch_goes_out_and_comes_back_without_a_question(cli, bench, tmp_path):
    command = "set", "hand-out", "Inbox", "--size", 2, "--ask", "team", "--out", "batch.xlsx"
    assert cli(*command)[0] == 0 and "already exists" in cli(*command)[2]
    heading, *rows = sheet_rows((tmp_path / "batch.xlsx").read_bytes())
    (tmp_path / "back.csv").write_bytes(as_csv([heading, *([*row[:2], "billing", row[3]] for row in rows)]))
    assert cli("set", "add-labels", "Inbox", "back.csv", "--yes")[0] == 0
    assert bench.codes(TEAM).count(1) == 2
