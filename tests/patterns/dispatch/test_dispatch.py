"""Calls, their outcomes and their scores, and the exported module."""

import inspect
import json
import runpy
from dataclasses import replace

import pytest

from batteries.design.edits import add_question, change_decision, change_option, change_question, set_thresholds
from batteries.design.policy import Field, Rule
from batteries.design.questions import Noul
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.formats.load import load_battery
from batteries.patterns.dispatch import PATTERN
from tests.support.builders import answer, compare, decision, run_of
from tests.support.dispatching import FILES
from tests.support.exported import loaded
from tests.support.patterned import (
    SAMPLES,
    assert_gives_the_apps_results,
    assert_passes_ruff_and_mypy,
    made_up_study,
    result_of,
    sample_study,
    start,
)
from tests.support.standin import made_up

LISTING = {
    "tool": [1, 0, 0],
    "list_files.kinds.image": 1,
    "list_files.kinds.text": 0,
    "list_files.order.stated?": 0,
    "list_files.order": [1, 1],
    "list_files.hidden.stated?": 0,
    "list_files.hidden": [1, 1],
    "delete_folder.folder": [1, 1],
}
IMAGES = {"kinds": ["image"]}


def study_of(*rows):
    battery = start("dispatch", FILES).battery
    return Study.of(battery, run_of(battery, [LISTING | row for row in rows]))


def labelled(arguments, tool="list_files"):
    return {"expect": {"call": {"tool": tool, "arguments": arguments}}}


@pytest.mark.parametrize(
    ("answers", "outcome", "arguments", "confidence", "weakest"),
    [
        ({}, "call", IMAGES, 1, None),
        ({"list_files.order.stated?": 1, "list_files.order": [1, 19]}, "call", IMAGES | {"order": 2}, 0.9, "order"),
        (
            {"list_files.hidden.stated?": 1, "list_files.hidden": [1, 3]},
            "confirm",
            IMAGES | {"hidden": False},
            0.5,
            "hidden",
        ),
        ({"list_files.order.stated?": 0.25}, "confirm", IMAGES, 0.5, "order"),
        ({"list_files.kinds.text": 0.75}, "confirm", {"kinds": ["image", "text"]}, 0.5, "kinds"),
        ({"list_files.kinds.image": 0}, "rephrase", {"kinds": []}, 1, None),
        ({"tool": [2, 1, 0]}, "rephrase", IMAGES, 0.5, None),
        ({"tool": [0, 0, 1]}, "rephrase", {}, 1, None),
        ({"tool": [0, 1, 0], "delete_folder.folder": [9, 1]}, "confirm", {"folder": "tmp"}, 0.8, "folder"),
        ({"tool": [0, 1, 0], "delete_folder.folder": [19, 1]}, "call", {"folder": "tmp"}, 0.9, "folder"),
    ],
)
def test_the_call_and_its_weakest_judgment(answers, outcome, arguments, confidence, weakest):
    result = result_of(study_of(answers), 0)
    assert [result[part] for part in ("outcome", "arguments", "confidence", "weakest")] == [
        outcome,
        arguments,
        confidence,
        weakest,
    ]
    assert result["missing"] == ["note"] * (result["tool"] == "delete_folder")


def test_a_destructive_tool_never_has_the_lower_bar():
    study = study_of({"tool": [0, 1, 0], "delete_folder.folder": [3, 1]})
    study = study.at(set_thresholds(study.battery, {"destructive_confidence": 0.1}))
    assert result_of(study, 0)["outcome"] == "confirm"


def test_a_reworded_question_leaves_no_call():
    study = study_of({})
    reworded = change_question(study.battery, "list_files.order", instructions="Other words?")
    assert result_of(Study.of(reworded, study.run), 0) is None


ARGUMENTS = {"kinds": ["text"], "order": 2, "hidden": False, "limit": 3}


@pytest.mark.parametrize(
    "expect",
    [
        {"call": {"tool": "list_files", "arguments": ARGUMENTS}},
        {
            "tool_calls": [
                {"id": "c", "type": "function", "function": {"name": "list_files", "arguments": json.dumps(ARGUMENTS)}}
            ]
        },
        {"call": {"type": "tool_use", "id": "t", "name": "list_files", "input": ARGUMENTS}},
        {"call": {"method": "tools/call", "params": {"name": "list_files", "arguments": ARGUMENTS}}},
        {"call": "list_files(kinds=['text'], order='OLDEST', hidden=False)"},
        {"call": json.dumps({"name": "List files", "args": {"Kinds": "TEXT", "order": "2", "hidden": "false"}})},
        {"tool": "list_files", "arguments": ARGUMENTS},
        {"tool": "list_files(kinds=['text'], order=2, hidden=False)"},
        {"call": {"tool": "list_files", "arguments": ARGUMENTS | {"order": 1}}, "list_files.order": "OLDEST"},
    ],
)
def test_each_spelling_of_a_call_labels_its_questions(expect):
    labels = study_of({"expect": expect}).labels
    assert [int(labels.codes[question][0]) for question in LISTING] == [0, 0, 1, 1, 1, 1, 1, -1]
    assert not labels.unmatched


@pytest.mark.parametrize(
    "label",
    [
        labelled({}, "list_folders"),
        labelled(IMAGES | {"ordre": 2}),
        labelled(IMAGES | {"order": 7}),
        labelled({"kinds": ["image", "video"]}),
        {"expect": {"call": [{"name": "list_files"}, {"name": "delete_folder"}]}},
        {"expect": {"call": {"tool": "list_files", "with": IMAGES}}},
    ],
)
def test_a_label_that_means_nothing_is_listed_and_never_a_mistake(label):
    study = study_of(label)
    assert [each.rows.tolist() for each in study.labels.unmatched] == [[0]]
    assert (study.tallies["dispatch"].scored, PATTERN.report(study).figures["calls"]["labelled"]) == (0, 0)


def test_whole_calls_are_scored_and_blamed():
    oldest = {"list_files.order.stated?": 1, "list_files.order": [0, 1]}
    study = study_of(
        labelled(IMAGES),
        labelled(IMAGES | {"order": 1}),  # the default
        labelled(IMAGES) | oldest | {"list_files.order": [1, 0]},
        labelled(IMAGES | {"order": 2}),
        labelled(IMAGES) | oldest,
        labelled({"kinds": ["image", "text"]}),
        labelled({"folder": "tmp"}, "delete_folder"),
        labelled({}, None),
        labelled({}),  # lacks a required argument
        {"expect": {"dispatch": "rephrase"}},
        {},
    )
    truth = study.truth["dispatch"]
    assert truth.scorable.tolist() == [True] * 8 + [False, True, False]
    assert truth.wrong(study.routed["dispatch"]).nonzero()[0].tolist() == [3, 4, 5, 6, 7, 9]
    figures = PATTERN.report(study).figures
    assert figures["calls"] == {"labelled": 8, "right": 3, "accuracy": 3 / 8}
    assert [tuple(part.values()) for part in figures["blame"]] == [
        ("list_files", "order", 2, 6, 1, 1),
        (None, None, 2, 8, 0, 0),
        ("list_files", "kinds", 1, 6, 0, 0),
    ]


def test_sealed_calls_are_in_no_figure():
    study = study_of(labelled(IMAGES), labelled({}, None))
    records = replace(study.run.records, provenance=["{}", '{"sealed":true}'])
    shown = visible(Study.of(study.battery, replace(study.run, records=records)))
    assert PATTERN.report(shown).figures["calls"] == {"labelled": 1, "right": 1, "accuracy": 1}
    assert (PATTERN.report(shown).figures["blame"], shown.tallies["dispatch"].wrong) == ([], 0)


def test_the_samples_scores_are_those_of_comparing_calls_as_python_would():
    study, functions = sample_study("dispatch"), runpy.run_path(str(SAMPLES / "dispatch/tools.py"))

    def effect(tool, arguments):
        if tool is None:
            return None
        bound = inspect.signature(functions[tool]).bind_partial(**arguments)
        bound.apply_defaults()
        return tool, {name: value for name, value in bound.arguments.items() if name not in ("item", "top")}

    results = [result_of(study, row) for row in range(len(study))]
    calls = [record.expect["call"] for record in study.run.records]
    right = [
        effect(r["tool"], r["arguments"]) == effect(c["tool"], c.get("arguments"))
        for r, c in zip(results, calls, strict=True)
    ]
    assert PATTERN.report(study).figures["calls"] == {
        "labelled": len(study),
        "right": sum(right),
        "accuracy": sum(right) / len(study),
    }
    wrong = sum(result["outcome"] == "call" and not same for result, same in zip(results, right, strict=True))
    assert study.tallies["dispatch"].wrong == wrong > 0
    for result in (result for result in results if result["outcome"] != "rephrase"):
        bar = 0.9 if result["tool"] in ("unlock_door", "delete_recordings") else 0.7
        assert (result["outcome"] == "call") == (result["confidence"] >= bar)


def test_the_sample_is_certified_without_lowering_the_bar_for_destructive_tools(cli):
    files = SAMPLES / "dispatch/battery.json", SAMPLES / "dispatch/recording.jsonl"
    code, out, _ = cli("tune", *files, "--max-error", "0.1", "--json")
    before, after = load_battery(files[0]).policy.values, json.loads(out)["thresholds"]
    assert code == 0 and after["call_confidence"] < before["call_confidence"]
    assert after["destructive_confidence"] >= before["destructive_confidence"]


AWKWARD = [
    {
        "name": 'class "x"\n{y}',
        "parameters": {
            "properties": {
                "a-b": {"type": ["string", "null"], "enum": ["1mo", "name", '"""', "", None]},
                "rate": {"enum": [0.5, -1, 1, True]},
                "ports": {"type": "array", "items": {"enum": [80, 443]}},
                "v": {"const": "v1"},
                "only": {"const": 3},
            },
            "required": ["a-b", "rate", "v", "text"],
        },
    },
    {"name": "none"},
]


def edited():
    battery = change_question(
        start("dispatch", FILES).battery, "list_files.order", key="sort order", instructions="Which first?"
    )
    battery = change_option(
        change_option(battery, "tool", "list_files", name="browse"), "list_files.hidden", "true", name="yes"
    )
    battery = add_question(battery, Noul(key="pushy", instructions="Does it argue for itself?"))
    mine = [
        Rule(when=compare(answer("pushy"), ">=", 0.9), outcome="confirm"),
        Rule(when=compare(Field(path="turn"), ">", 70), outcome="rephrase"),
    ]
    battery = change_decision(battery, "dispatch", lambda d: d.replace(name="assemble", rules=[*mine, *d.rules]))
    second = decision("log", [(compare(answer("pushy"), ">=", 0.5), "yes")], "no")
    policy = battery.policy.replace(decisions=(*battery.policy.decisions, second))
    return battery.replace(fields=("command", "turn"), policy=policy)


@pytest.mark.slow
def test_the_export_follows_the_battery_and_passes_ruff_and_mypy(standin, tmp_path):
    texts = []
    for made in (start("dispatch", AWKWARD).battery, edited()):
        battery = set_thresholds(made, {"tool_confidence": 0.3, "call_confidence": 0.2})
        states = [{name: n if name == "turn" else f"command {n}" for name in battery.fields} for n in range(80)]
        study = made_up_study(battery, [{"state": state} for state in states])
        assert all(study.tallies["dispatch"].outcomes.values())
        texts.append(PATTERN.module(battery, "Measured on nothing."))
        assert_gives_the_apps_results(texts[-1], study, standin, tmp_path)
    assert_passes_ruff_and_mypy(texts, tmp_path)


def test_the_export_makes_no_call_of_an_impossible_answer(standin, tmp_path):
    def too_sure(body):
        answers = {key: made_up(body["state"], question) for key, question in body["questions"].items()}
        return answers | {"delete_folder.folder": answers["delete_folder.folder"] | {"confidence": 7}}

    standin.answer = too_sure
    text = PATTERN.module(start("dispatch", FILES).battery, "")
    with loaded(text, tmp_path) as module, pytest.raises(module.BadReplyError, match="delete_folder"):
        module.call_for("delete the logs")


def test_a_renamed_tool_or_value_is_called_as_before():
    battery = edited()
    row = LISTING | {"list_files.hidden.stated?": 1, "list_files.hidden": [1, 0], "pushy": 0, "meta": {"turn": 1}}
    result = result_of(Study.of(battery, run_of(battery, [row])), 0)
    assert (result["tool"], result["arguments"]) == ("list_files", IMAGES | {"hidden": True})
