import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.data.answers import LIVE, Source
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.questions import Option, Score
from batteries.engine.study import Study
from batteries.formats.exports import save_battery
from batteries.formats.load import load_battery, read_batteries
from batteries.formats.python.write import write_module
from batteries.formats.recording import write_recording
from batteries.review import files
from batteries.review.freeze import freeze
from batteries.review.matching import departures
from batteries.workflows import share
from batteries.workflows.check import check
from tests.benchmarks import data
from tests.support import evidence, strategies
from tests.support.builders import answer, compare, decision, policy
from tests.support.experiments import refunds, reply_to, with_rules, write_reply


@pytest.fixture
def folder(tmp_path, monkeypatch):
    run = data.run(1500)
    monkeypatch.chdir(tmp_path)
    save_battery(run.battery, "battery.json")
    (tmp_path / "run.jsonl").write_text("".join(write_recording(run)), encoding="utf-8")
    return tmp_path


def test_from_tuning_to_an_approved_check(cli, folder):
    tuning = ("--max-error", 0.2, "--out", "tuned.py", "--experiment", "e.json")
    assert cli("tune", "battery.json", "run.jsonl", *tuning)[0] == 0
    experiment = files.load_experiment(folder / "e.json").experiment
    assert experiment.certificates and not experiment.details
    assert experiment.baseline.battery == load_battery("battery.json")
    assert cli("share", "e.json", "--out", "review.html")[0] == 0
    assert "**Certified.**" in cli("share", "review.html")[1]

    code, out, _ = cli("check", "review.html", "tuned.py", "run.jsonl")
    assert code == 0 and "Nobody has approved" in out
    assert cli("check", "e.json", "tuned.py", "--require-approval")[0] == 1
    code, out, _ = cli("check", "e.json", "battery.json")
    assert code == 1 and "The threshold" in out

    objection = write_reply(folder / "no.json", reply_to(experiment, "changes", comment="Too bold."))
    code, out, _ = cli("check", "e.json", "tuned.py", "--reply", objection)
    assert code == 1 and "asked for changes" in out and "Too bold." in out
    approval = write_reply(folder / "yes.json", reply_to(experiment, day=2))
    assert cli("share", "e.json", "--reply", objection, "--reply", approval, "--out", "e.json")[0] == 0
    assert cli("check", "e.json", "run.jsonl", "--require-approval")[0] == 0


def test_no_experiment_is_written_without_a_setting(cli, folder):
    assert cli("tune", "battery.json", "run.jsonl", "--max-error", 0.0001, "--experiment", "e.json")[0] == 1
    assert not (folder / "e.json").exists()


def test_text_comes_only_on_request_and_from_the_right_recording(cli, folder):
    text = json.loads((folder / "run.jsonl").read_text(encoding="utf-8").partition("\n")[0])["state"]["text"]

    def holds_text(name):
        return text in (folder / name).read_text(encoding="utf-8")

    assert cli("share", "battery.json", "run.jsonl", "--out", "bare.html")[0] == 0 and not holds_text("bare.html")
    code, _, error = cli("share", "bare.html", "--with-text", "--out", "full.html")
    assert code == 2 and "Name its recording" in error
    assert cli("share", "bare.html", "run.jsonl", "--with-text", "--out", "full.html")[0] == 0
    assert holds_text("full.html")
    assert cli("share", "full.html", "--out", "again.json")[0] == 0 and not holds_text("again.json")
    (folder / "other.jsonl").write_text("".join(write_recording(data.run(1500, seed=5))), encoding="utf-8")
    assert cli("share", "bare.html", "other.jsonl", "--with-text", "--out", "full.html")[0] == 2


def test_bad_input_and_changed_files(cli, folder):
    cli("share", "battery.json", "run.jsonl", "--out", "e.json")
    foreign = write_reply(folder / "reply.json", reply_to(freeze(refunds(), "Other")))
    (folder / "empty.json").touch()
    for arguments, message in [
        (("share", "battery.json", "--out", "r.html"), "name a recording"),
        (("share", "e.json", "--out", "run.jsonl"), "the name ends in"),
        (("share", "battery.json", "run.jsonl", "--out", "battery.json"), "would overwrite"),
        (("share", "e.json", "--reply", foreign), "another experiment"),
        (("check", "battery.json"), "neither an experiment"),
        (("check", foreign), "This is a reply"),
        (("share", "e.json", "--level", "items"), "are frozen"),
        (("check", "empty.json"), "is empty"),
        (("check", "missing.json"), "No such file"),
    ]:
        code, _, error = cli(*arguments)
        assert code == 2 and message in error
    document = json.loads((folder / "e.json").read_text(encoding="utf-8"))
    document["figures"]["route"]["wrong"] = 0
    (folder / "e.json").write_text(json.dumps(document))
    assert cli("check", "e.json", "battery.json")[0] == cli("share", "e.json", "--out", "r.html")[0] == 1


def test_a_page_that_is_too_long_is_refused_before_the_answers_are_read(cli, folder, monkeypatch):
    cli("share", "battery.json", "run.jsonl", "--out", "e.json")
    monkeypatch.setattr(files, "MAX_PAGE_RECORDS", 1499)
    (folder / "unreadable.jsonl").write_text("not a record\n" * 1500)
    damaged = json.loads((folder / "e.json").read_text(encoding="utf-8")) | {"answers": {}}
    (folder / "e.json").write_text(json.dumps(damaged))
    for source in (["battery.json", "unreadable.jsonl"], ["e.json"]):
        code, _, error = cli("share", *source, "--out", "review.html")
        assert code == 2 and "up to 1,499 records" in error


def _swap_rules(battery):
    return edits.change_decision(battery, "route", lambda d: d.replace(rules=d.rules[::-1]))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda b: edits.change_question(b, "hostile", instructions="Rude?"), "The wording of “hostile” has changed."),
        (lambda b: edits.move_option(b, "queue", "bugs", 1), "The options of “queue” are in another order."),
        (lambda b: edits.change_option(b, "queue", "bugs", name="faults"), "bugs is gone, faults is new"),
        (lambda b: edits.delete_question(b, "repeat"), "“repeat” is missing"),
        (lambda b: b.replace(model="jev-9"), "The model is jev-9"),
        (lambda b: b.replace(fields=("body",)), "fields are body"),
        (_swap_rules, "rule 1 is “review if"),
        (lambda b: edits.set_thresholds(b, {"refund": 0.61}), "is 0.61, not 0.6."),
    ],
)
def test_each_departure_of_a_python_battery_has_its_reason(change, reason):
    run = data.run(20)
    [imported] = read_batteries(write_module(change(run.battery)).encode(), "battery.py")
    [said] = departures(freeze(Study.of(run.battery, run), "Any"), imported.battery)
    assert reason in said


def test_what_changes_no_request_or_outcome_is_no_departure():
    run = data.run(20)
    battery = edits.rename_threshold(run.battery, "refund", "money").replace(name="Other", model=data.MODEL)
    battery = edits.change_decision(
        battery, "route", lambda d: d.replace(default_reason="fine", outcomes=d.outcomes[::-1])
    )
    assert not departures(freeze(Study.of(run.battery, run), "Any"), edits.move_question(battery, "refund", 1))


@settings(max_examples=30)
@given(st.data())
@pytest.mark.slow
def test_an_exported_module_matches_its_experiment(draw):
    battery = draw.draw(with_rules)
    experiment = freeze(Study.of(battery, draw.draw(strategies.runs(battery, 2))), "Any")
    assert not departures(experiment, read_batteries(write_module(battery).encode(), "battery.py")[0].battery)


@pytest.fixture
def examine(certified, tmp_path):
    share.save(certified, tmp_path / "e.json")

    def checked(run):
        (tmp_path / "run.jsonl").write_text("".join(write_recording(run)), encoding="utf-8")
        return check(tmp_path / "e.json", recording=tmp_path / "run.jsonl")

    return checked


@pytest.fixture(scope="module")
def certified():
    run = data.run(2000, questions=1)
    study = Study.of(run.battery, run)
    certificate = certify(study, run.battery.policy.decisions[0], Limits(error=0.1)).certificate
    return freeze(
        study.at(edits.set_thresholds(run.battery, certificate.thresholds)), "Any", certificates=[certificate]
    )


@pytest.mark.slow
def test_new_records_like_the_old_ones_rarely_fail(examine):
    failed = [bool(examine(data.run(400, questions=1, seed=seed)).failures) for seed in range(1, 41)]
    assert sum(failed) <= 1


def test_a_broken_limit_drift_and_another_model_each_fail(examine):
    run = data.run(1000, questions=1, seed=1)
    mislabelled = replace(run.records, expect=run.records.expect[:700] + run.records.expect[:699:-1])
    [failure] = examine(replace(run, records=mislabelled)).failures
    assert "The limit of 10% on “route” is broken" in failure
    picked = replace(mislabelled, provenance=["{}"] * 700 + ['{"chosen":{"queue":"picked"}}'] * 300)
    assert not examine(replace(run, records=picked)).failures

    doubtful = run.take(np.argsort(run.columns["queue"].confidence)[:600])
    unlabelled = replace(doubtful, records=replace(doubtful.records, expect=["{}"] * 600))
    assert "has drifted: review" in " ".join(examine(unlabelled).failures)
    assert "jev-9" in examine(replace(run, sources=(Source(LIVE, "jev-9"),))).failures[0]


def test_every_command_refuses_ambiguous_score_labels_alike(cli, tmp_path):
    battery = Battery(
        name="Moods",
        questions=[Score(key="mood", options=[Option(name=name) for name in "123"])],
        policy=policy(
            decision("route", [(compare(answer("mood", "confidence"), "<", "sure"), "review")], "auto"), sure=0.5
        ),
    )
    plain = evidence.files(tmp_path, "plain", [{"mood": [1, 8, 1], "expect": {}}] * 2, battery)
    paths = evidence.files(tmp_path, "run", [{"mood": [1, 8, 1], "expect": {"mood": n}} for n in ("1", "2")], battery)
    assert cli("share", *plain, "--out", tmp_path / "e.json")[0] == 0
    commands = [
        ("report", *paths),
        ("share", *paths),
        ("check", tmp_path / "e.json", *paths),
        ("compare", *plain, *paths),
    ]
    results = {cli(*command) for command in commands}
    [(code, out, error)] = results
    assert code == 2 and not out and "--score-numbers" in error


def test_report_and_check_name_the_field_and_value_that_leave_records_undecided(cli, tmp_path):
    study = refunds(40)
    save_battery(study.battery, tmp_path / "battery.json")
    lines = [json.loads(line) for line in write_recording(study.run)]
    paths = tmp_path / "battery.json", tmp_path / "run.jsonl"
    paths[1].write_text("".join(json.dumps(line) + "\n" for line in lines))
    assert cli("share", *paths, "--out", tmp_path / "e.json")[0] == 0
    lines[5]["meta"]["amount"] = "about ten"
    paths[1].write_text("".join(json.dumps(line) + "\n" for line in lines))
    for command in (("report", *paths), ("check", tmp_path / "e.json", *paths)):
        assert re.search("amount.*about ten", cli(*command)[1])


def test_a_certified_page_leads_with_its_outlook_and_keeps_the_servers_address_out(cli, folder):
    run = replace(data.run(1500), sources=(Source(LIVE, data.MODEL, "http://gateway.corp.example"),))
    (folder / "run.jsonl").write_text("".join(write_recording(run)), encoding="utf-8")
    assert cli("tune", "battery.json", "run.jsonl", "--max-error", 0.2, "--experiment", "review.html")[0] == 0
    opened, page = files.load_experiment(folder / "review.html"), (folder / "review.html").read_text(encoding="utf-8")
    [certificate] = opened.experiment.certificates
    assert not opened.mismatches and "Another server answered" in page and "corp.example" not in page
    assert page.index(certificate.outlook_sentences()[0]) < page.index("An AI model answers")
    assert certificate.outlook_sentences()[0] in cli("share", "review.html")[1]
