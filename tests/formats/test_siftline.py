"""Siftline's files, against a plain rendering of its rules that handles one record at a time."""

import json
import math
import random
import re
import shutil
import subprocess

import pytest

from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.data.labels import match_labels
from batteries.data.records import Record, Records
from batteries.data.request import NEWEST_MODEL
from batteries.design.battery import Battery
from batteries.design.policy import And, Not, Or
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.formats.battery_json import to_document
from batteries.formats.load import load_battery, load_run
from batteries.formats.recording import read_recording
from batteries.formats.siftline import accuracies, is_recipe, read_decisions, read_recipe, write_siftline
from batteries.formats.siftline.judge import unrounded_gate
from tests.support.builders import answer, compare, decision, policy, run_of, triage_study

RECIPE = {
    "format": 1,
    "name": "greenhouse",
    "version": 1,
    "model": "jev-1.14.0",
    "reviewThreshold": 0.7,
    "questions": {
        "pest": {"type": "noul", "instructions": "Is a pest reported?"},
        "bay": {"type": "choice", "instructions": "Which bay?", "criteria": {"yard": "Out", "12": "East", "3": "West"}},
        "wilt": {"type": "score", "instructions": "How wilted?", "criteria": ["Upright", "Drooping", "Collapsed"]},
    },
}


def rule(name, question, comparator, value, action):
    return {"id": name, "condition": {"question": question, "comparator": comparator, "value": value}, "action": action}


RULES = [
    rule("outside", "bay", "is", "yard", None),
    rule("dying", "wilt", "atLeast", 2, "water"),
    rule("bugs", "pest", "is", True, "spray"),
]


def js_keys(mapping):
    whole = [key for key in mapping if key.isdigit() and str(int(key)) == key]
    return sorted(whole, key=int) + [key for key in mapping if key not in whole]


def judge(recipe, rules, reply):
    """The parts of Siftline's decision that follow from one reply."""
    plain, confidences = {}, []
    for name, question in recipe["questions"].items():
        given = reply[name]
        if question["type"] == "noul":
            plain[name] = given["noul"] >= 0.5
            confidences.append(math.floor(abs(2 * given["noul"] - 1) * 100 + 0.5) / 100)
            continue
        choice = question["type"] == "choice"
        keys = js_keys(question["criteria"]) if choice else range(len(question["criteria"]))
        plain[name] = max(keys, key=lambda key: given["probabilities"][str(key)])
        confidences.append(given["confidence"])
    review = min(confidences) < recipe["reviewThreshold"]
    result = {"answers": plain, "confidence": min(confidences), "review": review, "rule": None, "action": None}
    for each in [] if review else rules:
        test = each["condition"]
        found, value = plain[test["question"]], test["value"]
        match test["comparator"]:
            case "is":
                holds = found == value
            case "isOneOf":
                holds = found in value
            case "atLeast":
                holds = found >= value
            case "atMost":
                holds = found <= value
        if holds:
            return result | {"rule": each["id"], "action": each["action"]}
    return result


def outcome_of(judged):
    return "review" if judged["review"] else judged["action"] or "no action"


def random_reply(rng):
    """Many ties, picks that are not the first of them, and Nouls with up to four decimals."""

    def spread(keys):
        shares = rng.sample(rng.choice([(0.4, 0.4, 0.2), (0.45, 0.15, 0.4), (1, 0, 0), (0.5, 0.5, 0)]), 3)
        return {"probabilities": dict(zip(keys, shares, strict=True)), "confidence": rng.randint(50, 100) / 100}

    bay, wilt = spread(["yard", "12", "3"]), spread("012")
    top = max(bay["probabilities"].values())
    return {
        "pest": {"type": "noul", "noul": rng.choice([rng.randint(0, 100) / 100, rng.randint(0, 400) / 400])},
        "bay": {"type": "choice", "choice": rng.choice([k for k, p in bay["probabilities"].items() if p == top])} | bay,
        "wilt": {"type": "score", "score": sum(int(k) * p for k, p in wilt["probabilities"].items())} | wilt,
    }


def random_rules(rng):
    tests = [("pest", "is", truth) for truth in (True, False)]
    tests += [("bay", "is", "3"), ("bay", "is", "yard"), ("bay", "isOneOf", ["12", "yard"])]
    tests += [("wilt", comparator, level) for comparator in ("is", "atLeast", "atMost") for level in range(3)]
    return [rule(f"r{n}", *rng.choice(tests), rng.choice(["water", "spray", None])) for n in range(rng.randint(0, 4))]


def recorded(battery, replies, **more):
    lines = [{"id": f"r{n}", "state": f"note {n}", "model": "jev-1.14.0", "answers": r} for n, r in enumerate(replies)]
    return read_recording(battery, [json.dumps(line | more) for line in lines])


def outcomes(battery, run):
    routed = next(iter(Study.of(battery, run).routed.values()))
    return [outcome_names(routed.decision)[code] for code in routed.outcome]


def parsed(export, name):
    text = export.files[name]
    return [json.loads(line) for line in text.splitlines()] if name.endswith("jsonl") else json.loads(text)


@pytest.mark.parametrize("seed", range(30))
def test_a_recipe_routes_as_siftline_does_and_leaves_as_it_came(seed):
    rng = random.Random(seed)
    recipe = RECIPE | {"reviewThreshold": [0, 1, 0.7, 0.755, 0.5, *(rng.randint(1, 99) / 100,) * 25][seed]}
    rules, replies = random_rules(rng), [random_reply(rng) for _ in range(300)]
    battery, _ = read_recipe(recipe, rules)
    run, expected = recorded(battery, replies), [judge(recipe, rules, reply) for reply in replies]
    assert outcomes(battery, run) == list(map(outcome_of, expected))

    export = write_siftline(battery, run)
    lines = parsed(export, "decisions.jsonl")
    assert [{key: line[key] for key in expected[0]} for line in lines] == expected
    assert [judge(parsed(export, "recipe.json"), parsed(export, "rules.json"), r) for r in replies] == expected
    assert export.notes[0].startswith("Siftline would decide all 300 records as")
    back = read_decisions(battery, run.records, export.files["decisions.jsonl"].splitlines())
    assert outcomes(battery, back.run) == outcomes(battery, run)
    assert back.run.origin == run.origin
    assert back.notes == []


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
def test_the_gate_stops_what_javascript_rounding_stops():
    script = "console.log(JSON.stringify([...Array(10001).keys()].map(n => Math.round(Math.abs(2*(n/1e4)-1)*100)/100)))"
    rounded = json.loads(subprocess.run(["node", "-e", script], capture_output=True, check=True).stdout)
    for threshold in [step / 100 for step in range(101)] + [0.333, 0.705]:
        gate = unrounded_gate(threshold)
        assert [abs(2 * (n / 1e4) - 1) < gate for n in range(10001)] == [value < threshold for value in rounded]


def test_only_a_nouls_confidence_is_rounded_before_the_gate():
    sure = random_reply(random.Random(0))
    sure |= {key: sure[key] | {"confidence": 1} for key in ("bay", "wilt")} | {"pest": {"type": "noul", "noul": 1}}
    replies = [sure | {"bay": sure["bay"] | {"confidence": 0.697}}, sure | {"pest": {"type": "noul", "noul": 0.8485}}]
    battery, _ = read_recipe(RECIPE, [])
    assert outcomes(battery, recorded(battery, replies)) == ["review", "no action"]


def test_the_documents_come_back_as_written():
    export = write_siftline(read_recipe(RECIPE, RULES)[0])
    assert (parsed(export, "recipe.json"), parsed(export, "rules.json"), export.notes) == (RECIPE, RULES, [])
    assert list(parsed(export, "recipe.json")) == list(RECIPE)
    assert export.files["recipe.json"] == json.dumps(parsed(export, "recipe.json"), indent=2) + "\n"


def test_a_record_without_an_answer_that_no_rule_reads_is_undecided():
    battery, _ = read_recipe(RECIPE, RULES[:1])
    reply = random_reply(random.Random(0))
    del reply["pest"]
    assert outcomes(battery, recorded(battery, [reply])) == ["undecided"]


def test_recipes_are_told_from_other_battery_files():
    assert is_recipe(RECIPE)
    assert is_recipe({"format": 1, "questions": {}})
    noul = RECIPE["questions"]["pest"]
    ours, request = to_document(read_recipe(RECIPE)[0]), {"model": "m", "state": "", "questions": RECIPE["questions"]}
    assert not any(map(is_recipe, [ours, request, RULES, None, {"format": noul, "questions": noul}]))


@pytest.mark.parametrize(
    ("change", "rules", "cause"),
    [
        ({"reviewThreshold": 70}, [], "reviewThreshold"),
        ({"name": " "}, [], "text that is not blank"),
        ({"threshold": 0.7}, [], "unknown field `threshold`"),
        ({"questions": {}}, [], "at least one question"),
        ({}, {"rules": RULES}, "not a list of Siftline rules"),
        ({}, RULES * 2, "Two rules have the id “outside”"),
        ({}, [rule("a", "mould", "is", True, None)], "rule “a”: the recipe has no question “mould”"),
        ({}, [rule("a", "bay", "atLeast", 1, None)], "is or isOneOf"),
        ({}, [rule("a", "bay", "isOneOf", "yard", None)], "takes a list"),
        ({}, [rule("a", "bay", "is", 3, None)], "3 is not an answer"),
        ({}, [rule("a", "wilt", "is", 3, None)], "3 is not an answer"),
        ({}, [rule("a", "wilt", "is", True, None)], "true is not an answer"),
        ({}, [rule("a", "pest", "is", 1, None)], "1 is not an answer"),
    ],
)
def test_faulty_documents_are_refused_with_the_cause(change, rules, cause):
    with pytest.raises(BadInput, match=cause):
        read_recipe(RECIPE | change, rules)


def test_names_that_mean_something_here_are_kept_apart():
    recipe = RECIPE | {"questions": {"route": RECIPE["questions"]["pest"]}}
    battery, notes = read_recipe(recipe, [rule("a", "route", "is", True, "undecided")])
    [only] = battery.policy.decisions
    assert (only.name, only.names) == ("route_2", ("review", "undecided_2", "no action"))
    assert any("undecided_2" in note for note in notes)


def sample_study():
    battery = load_battery(shipped("sample_data") / "support/battery.json")
    return Study.of(battery, load_run(battery, shipped("sample_data") / "support/recording.jsonl"))


@pytest.mark.parametrize("real", [False, True])
def test_the_count_of_records_decided_differently(request, real):
    if real:
        shared = request.getfixturevalue("shared")
        study, path = triage_study(shared), shared / "recordings/support_triage/recording.jsonl"
    else:
        study, path = sample_study(), shipped("sample_data") / "support/recording.jsonl"
    export = write_siftline(study.battery, study.run)
    recipe, rules = parsed(export, "recipe.json"), parsed(export, "rules.json")
    theirs = [judge(recipe, rules, json.loads(line)["answers"]) for line in path.read_text("utf-8").splitlines()]
    differ = sum(outcome_of(a) != b for a, b in zip(theirs, outcomes(study.battery, study.run), strict=True))
    assert differ
    assert any(f"decide {differ} of {len(study)} records differently" in note for note in export.notes)
    assert any("one confidence gate" in note for note in export.notes)
    fixtures = parsed(export, "fixtures.jsonl")
    right = [
        sum(f["expect"][q] == t["answers"][q] for f, t in zip(fixtures, theirs, strict=True))
        for q in recipe["questions"]
    ]
    assert f"{min(right)} of {len(study)}" in export.notes[-1]


def test_accuracy_matches_the_published_figures(shared):
    shares = {each.key: each.share for each in accuracies(triage_study(shared))}
    assert shares == {"refund_request": 0.985, "queue": 0.87, "urgency": 0.59}


def test_scripted_answers_stay_marked_as_scripted():
    study = sample_study()
    lines = write_siftline(study.battery, study.run).files["decisions.jsonl"].splitlines()
    assert json.loads(lines[0])["model"] == "scripted"
    assert read_decisions(study.battery, study.run.records, lines).run.origin == "scripted"


def test_what_siftline_cannot_hold_is_changed_and_named():
    questions = [
        Noul(key="Is Wet?", instructions="Is it wet?", true="Water is seen"),
        Choice(key="is_wet", options=[Option(name="b"), Option(name="7", description="Seven")]),
        Score(key="9", instructions="How deep?", options=[Option(name=name) for name in ("DRY", "ANKLE", "KNEE")]),
    ]
    wet, deep = compare(answer("Is Wet?"), ">=", 0.8), compare(answer("9", "top"), "==", ["ANKLE"])
    rules = [(And(of=(wet, deep)), "review"), (Not(of=And(of=(deep, Not(of=wet)))), "pump"), (Or(of=(deep,)), "mop")]
    battery = Battery(name="b", questions=questions, policy=policy(decision("d", rules, "no action")))
    run = run_of(battery, [{"Is Wet?": 0.9, "is_wet": [1, 0], "9": [0, 1, 0]}, {"Is Wet?": 0.9}])
    export = write_siftline(battery, run)
    recipe = parsed(export, "recipe.json")
    assert list(recipe["questions"]) == ["is_wet_2", "is_wet", "q_9"]
    assert "null" not in export.files["recipe.json"]
    tests = [(*each["condition"].values(), each["action"]) for each in parsed(export, "rules.json")]
    assert tests == [
        ("q_9", "is", 0, "pump"),
        ("q_9", "is", 2, "pump"),
        ("is_wet_2", "is", True, "pump"),
        ("q_9", "is", 1, "mop"),
    ]
    said = " ".join(export.notes)
    for words in ("names jev-1.14.0", "no instructions", "no description", "whole numbers", "cuts a Noul at 0.5"):
        assert words in said
    assert re.search(r"Rule 1 \(.*\) is left out", said)
    assert "1 of 1 record differently (scripted). It would automate 1" in said
    assert (len(parsed(export, "records.jsonl")), len(parsed(export, "decisions.jsonl"))) == (2, 1)
    assert (
        read_decisions(battery, run.records, export.files["decisions.jsonl"].splitlines()).run.columns["9"].top[0] == 1
    )


def test_fixtures_hold_no_sealed_or_hidden_label():
    battery, _ = read_recipe(RECIPE)
    replies = [random_reply(random.Random(0))] * 2
    run = recorded(battery, replies, expect={"pest": "yes", "wilt": "Drooping"}, provenance={"sealed": True})
    for labels in (None, match_labels(battery, run.records)):
        export = write_siftline(battery, run, labels)
        assert "fixtures.jsonl" not in export.files
        assert "no accuracy" in export.notes[-1]
    run = recorded(battery, replies, expect={"pest": "yes", "wilt": "Drooping"})
    export = write_siftline(battery, run, match_labels(battery, run.records).only([False, True]))
    assert export.files["fixtures.jsonl"] == '{"id":"r1","state":"note 1","expect":{"pest":true,"wilt":1}}\n'


@pytest.mark.parametrize("alias", ["jev-latest", "~typesafe/jev-latest"])
def test_a_recipe_never_names_an_alias(alias):
    export = write_siftline(read_recipe(RECIPE)[0].replace(model=alias))
    assert parsed(export, "recipe.json")["model"] == NEWEST_MODEL


def test_the_decision_line_in_siftlines_guide_is_read_and_written_alike(shared):
    text = next(shared.glob("background/004_*")).read_text("utf-8")
    line = next(line for line in text.splitlines() if line.startswith('{"format":1'))
    theirs = json.loads(line)
    questions = {
        "category": RECIPE["questions"]["bay"]
        | {"criteria": {n: n for n in theirs["questions"]["category"]["probabilities"]}},
        "wants_human": RECIPE["questions"]["pest"],
        "urgency": RECIPE["questions"]["wilt"],
    }
    battery, _ = read_recipe(
        RECIPE | {"questions": questions}, [rule("escalate", "wants_human", "is", True, "escalations")]
    )
    run = read_decisions(battery, Records.of([Record("msg-1", "text")]), [line]).run
    [ours] = parsed(write_siftline(battery, run), "decisions.jsonl")
    own = {key: theirs[key] for key in ("id", "recipe", "judgedAt", "usage")}
    assert json.dumps(ours | own) == json.dumps(theirs)


@pytest.fixture
def files(tmp_path):
    battery, _ = read_recipe(RECIPE, RULES)
    rng = random.Random(1)
    replies = [random_reply(rng) for _ in range(20)]
    for name, text in write_siftline(battery, recorded(battery, replies, expect={"wilt": 1})).files.items():
        (tmp_path / name).write_text(text, "utf-8")
    paths = [tmp_path / name for name in ("recipe.json", "fixtures.jsonl", "decisions.jsonl")]
    return paths, [judge(RECIPE, RULES, reply) for reply in replies]


def test_the_command_writes_a_recording_and_reports_the_lowest_accuracy(cli, files, tmp_path):
    paths, expected = files
    out, saved = tmp_path / "recording.jsonl", tmp_path / "battery.json"
    options = ["--rules", tmp_path / "rules.json", "--out", out, "--battery-out", saved]
    code, printed, _ = cli("siftline", *paths, *options, "--json")
    right = sum(each["answers"]["wilt"] == 1 for each in expected)
    assert (code, json.loads(printed)["accuracy"]) == (0, right / 20)
    battery = load_battery(saved)
    assert outcomes(battery, load_run(battery, out)) == list(map(outcome_of, expected))
    code, printed, _ = cli("siftline", *paths, "--min-accuracy", "0.99")
    assert code == 1
    assert f"{right} of 20" in printed


def test_lines_that_do_not_belong_are_counted_and_bad_ones_named(cli, files):
    paths, _ = files
    lines = [json.loads(line) for line in paths[2].read_text("utf-8").splitlines()]
    lines[0]["recipe"]["version"] = 2
    lines[1]["recordId"] = "stranger"
    lines[2]["questions"]["pest"]["probability"] = 7
    del lines[3]["questions"]["bay"]["probabilities"]["yard"]
    paths[2].write_text("\n\n".join(map(json.dumps, [*lines, lines[5]])))
    code, _, told = cli("siftline", *paths)
    assert code == 1
    for words in (
        "version 2, which is another recipe",
        "no record has",
        "earlier line",
        "2 records with no",
        "first “r2”",
        "to “bay”",
    ):
        assert words in told
    code, _, told = cli("siftline", paths[0], paths[1], paths[1])
    assert code == 2
    assert "fixtures.jsonl: Line 1 is not a Siftline decision" in told
