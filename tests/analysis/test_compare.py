"""Comparing two runs, and asking a sample again."""

import json
from dataclasses import replace

import pytest
from scipy import stats

from batteries.analysis import noise
from batteries.analysis.comparison import compare
from batteries.analysis.differences import diff_lines, differences
from batteries.analysis.pairing import pair_records
from batteries.base.errors import BadInput
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.edits import change_option, change_question, move_option, set_thresholds
from batteries.design.questions import Noul, Option, Score
from batteries.engine.study import Study
from tests.support.builders import run_of
from tests.support.evidence import BATTERY, REWORDED, ROWS, ROWS_AFTER, files, study_of

AFTER = change_question(BATTERY, "team", instructions=REWORDED)


def test_a_rewording(cli, tmp_path):
    paths = *files(tmp_path), *files(tmp_path, "after", ROWS_AFTER, AFTER)
    code, out, _ = cli("compare", *paths, "--json")
    found = json.loads(out)
    team, route = found["questions"]["team"], found["decisions"]["route"]
    assert code == 0 and found["differences"] == {"team": ["- Choice: Which team?", f"+ Choice: {REWORDED}"]}
    assert (team["fixed_ids"], team["broken_ids"], team["verdict"]) == (["r2", "r3"], ["r1"], "Could be chance")
    assert (route["changed_ids"], route["moves"]) == (["r2"], {"review": {"auto": 1}})
    assert (route["fixed_ids"], route["broken_ids"]) == (["r3"], ["r1"])
    assert found["questions"]["angry"]["verdict"] == "No difference"
    assert (route["scored_before"], route["scored_after"]) == (5, 6)
    assert "Fixed 2 (r2, r3), broken 1 (r1)" in cli("compare", *paths)[1]


def test_the_paired_test_gives_the_verdict():
    before, after = study_of(ROWS[3:4] * 12 + ROWS[1:2] * 2), study_of(ROWS_AFTER[3:4] * 12 + ROWS_AFTER[1:2] * 2)
    team = compare(before, after).questions["team"]
    assert team.p_value == pytest.approx(stats.binomtest(2, 14).pvalue) and team.verdict == "Better"
    assert compare(after, before).questions["team"].verdict == "Worse"


def test_handing_everything_to_a_person_is_not_called_better():
    rows = ROWS[5:6] * 10
    found = compare(study_of(rows), study_of(rows, set_thresholds(BATTERY, {"sure": 1})))
    assert found.decisions["route"].verdict == "Fewer mistakes, less automated"
    assert "sure (1)" in found.differences["route"][1]


def test_a_corrected_label_is_not_a_fixed_record():
    corrected = [row | {"expect": {"team": "bugs"}} if n == 3 else row | {"expect": {}} for n, row in enumerate(ROWS)]
    found = compare(study_of(), study_of(corrected))
    team = found.questions["team"]
    assert (team.judged, team.wrong_before, team.wrong_after, team.fixed) == (8, 2, 2, 0)
    assert "The labels differ for 1 record" in found.notes[0]


def test_a_label_sealed_in_either_run_is_hidden_in_both(cli, tmp_path):
    sealed = files(tmp_path, change=lambda row, line: line | {"provenance": {"sealed": row == 3}})
    others = files(tmp_path, "after", ROWS_AFTER, AFTER)
    for paths in ((*sealed, *others), (*others, *sealed)):
        team = json.loads(cli("compare", *paths, "--json")[1])["questions"]["team"]
        assert team["judged"] == 7 and "r3" not in team["fixed_ids"] + team["broken_ids"]


def test_moved_and_renamed_options_are_the_same_options():
    battery = change_option(move_option(BATTERY, "team", "bugs", -1), "team", "other", name="rest")
    rows = [row | {"team": [row["team"][n] for n in (1, 0, 2)]} for row in ROWS]
    team = compare(study_of(), study_of(rows, change_question(battery, "team", key="queue"))).questions["queue"]
    assert (team.judged, team.changed, team.wrong_after) == (8, 0, 3)


def test_an_inserted_rung_shifts_no_label():
    def study(levels, weights, label):
        rungs = [Option(name=f"LEVEL_{n}", description=level) for n, level in enumerate(levels)]
        battery = Battery(name="b", questions=[Score(key="s", options=rungs)])
        return study_of([{"s": weights, "expect": {"s": label}}], battery)

    change = compare(study(["low", "high"], [0, 1], 1), study(["low", "mid", "high"], [0, 0, 1], 2)).questions["s"]
    assert (change.judged, change.changed, change.wrong_before, change.wrong_after) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    ("before", "after", "pairs"),
    [
        ([("1", "a"), ("2", "b")], [("1", "b"), ("2", "c")], [(1, 0)]),
        ([("x", "a"), ("y", "a")], [("y", "a"), ("x", "a"), ("z", "a")], [(1, 0), (0, 1)]),
        ([("x", "a"), ("y", "b"), ("z", "a")], [("p", "a"), ("q", "a"), ("r", "a")], [(0, 0), (2, 1)]),
        ([("x", {"text": "a"})], [("x", {"text": "a", "plan": "pro"})], [(0, 0)]),
        ([("x", "a")], [("y", {"message": "a"})], [(0, 0)]),
        ([("x", {"body": "a", "plan": "pro"})], [("y", {"title": "b", "plan": "pro"})], []),
    ],
)
def test_records_are_paired_by_what_they_say(before, after, pairs):
    rows = pair_records(*(Records.of(Record(*record) for record in side) for side in (before, after)))
    assert list(zip(*rows, strict=True)) == pairs


def test_added_and_removed_questions_are_in_the_diff():
    fewer = Battery(name="Fewer", questions=BATTERY.questions[:1])
    assert diff_lines(differences(BATTERY, fewer))["angry"] == ["- Noul: Is the sender angry?"]
    assert list(compare(study_of(), study_of(ROWS, fewer)).questions) == ["team"]


def test_runs_that_cannot_be_compared(cli, tmp_path):
    first = files(tmp_path)
    code, _, error = cli("compare", *first, *files(tmp_path, "x", change=lambda row, line: line | {"state": "other"}))
    assert code == 2 and "no record in common" in error
    code, text, _ = cli("compare", *first, files(tmp_path, "after", battery=AFTER)[0], first[1])
    assert code == 1 and "After: Stale: 8 records" in text and "team: Nothing to compare" in text
    assert cli("compare", *first)[0] == cli("compare", *first, *first, "--repeat", 3)[0] == 2


def test_without_labels_changes_are_still_shown():
    before, after = ([row | {"expect": {}} for row in rows] for rows in (ROWS, ROWS_AFTER))
    team = compare(study_of(before), study_of(after)).questions["team"]
    assert (team.changed, team.p_value, team.verdict) == (3, None, "No labels to judge by")


@pytest.mark.parametrize("seed", range(8))
def test_shuffling_always_moves_a_choice_and_nothing_else(seed):
    team, angry = noise.shuffled(BATTERY, seed).questions
    assert team.names != BATTERY.questions[0].names and sorted(team.names) == sorted(BATTERY.questions[0].names)
    assert angry == BATTERY.questions[1]


def test_a_script_cannot_show_noise():
    with pytest.raises(BadInput, match="cannot show noise"):
        noise.ask_again(study_of(), lambda battery, _: run_of(battery, ROWS), 8)


def test_a_repeat_finds_the_record_that_flips(cli, tmp_path, standin):
    paths = files(tmp_path, change=lambda row, line: line | {"model": "jev-1.14.0"})
    answers = {line["state"]["text"]: line["answers"] for line in map(json.loads, paths[1].read_text().splitlines())}
    answers["record 0"] = answers["record 1"]
    standin.answer = lambda body: answers[body["state"]["text"]]
    for more in ([], ["--shuffle"]):
        found = json.loads(cli("compare", *paths, "--repeat", 100, "--json", *more)[1])
        assert (found["questions"]["team"]["changed_ids"], found["questions"]["team"]["broken"]) == (["r0"], 1)
    orders = [tuple(body["questions"]["team"]["criteria"]) for body in standin.answered]
    assert len(orders) == 16 and orders[0] == ("billing", "bugs", "other") != orders[-1]


def test_a_repeat_stops_at_the_spending_cap_and_compares_what_was_answered(cli, tmp_path, standin):
    paths = files(tmp_path, rows=ROWS * 50, change=lambda row, line: line | {"model": "jev-1.14.0"})
    code, out, error = cli("compare", *paths, "--repeat", 400, "--max-cost", 0.0005, "--json")
    assert code == 1 and "not all of the sample was asked" in error
    assert 0 < json.loads(out)["questions"]["team"]["compared"] == len(standin.answered) < 400


def test_another_model_s_answers_are_not_taken_for_noise(cli, tmp_path, standin):
    found = json.loads(cli("compare", *files(tmp_path), "--repeat", 5, "--json")[1])
    assert (found["records"], found["questions"]["team"]["changed"], len(standin.answered)) == (5, 0, 10)


def test_no_verdict_rests_on_labels_that_the_unlabelled_changes_could_overturn(cli, tmp_path):
    battery = Battery(name="Mail", questions=[Noul(key="spam", instructions="Is it spam?")])

    def verdict(fixed, unlabelled, known="{}"):
        studies = []
        for value in (0.1, 0.9):
            rows = [{"spam": value, "expect": {"spam": True}}] * fixed + [{"spam": value}] * unlabelled
            run = run_of(battery, [*rows, {"spam": 0.9, "expect": {"spam": True}}])
            records = run.records.with_labels(run.records.expect, [known] * fixed + ["{}"] * (unlabelled + 1))
            studies.append(Study.of(battery, replace(run, records=records)))
        found = compare(*studies).questions["spam"]
        return found.verdict, found.unlabelled

    picked = '{"chosen":{"spam":"picked"}}'
    assert verdict(0, 37) == ("Cannot tell yet", 37)
    assert verdict(10, 37) == ("Better", 37)
    assert verdict(10, 37, picked) == ("Cannot tell yet", 37)
    assert verdict(30, 7, picked) == ("Better", 7)
    assert verdict(10, 0, '{"sealed":true}') == ("No difference on the open labels", 0)

    unlabelled = [[row | {"expect": {}} if n else row for n, row in enumerate(rows)] for rows in (ROWS, ROWS_AFTER)]
    out = cli("compare", *files(tmp_path, rows=unlabelled[0]), *files(tmp_path, "after", unlabelled[1], AFTER))[1]
    assert "team: Cannot tell yet" in out and "Changed, but with no label: 3 (r1, r2, r3)" in out
