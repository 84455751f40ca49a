"""Actions, the outcome of a turn, how conversations end, and the exported loop."""

import json

import pytest
import typesafe_sdk

from batteries.base.errors import BadInput
from batteries.design.edits import change_decision, change_option, set_thresholds
from batteries.design.policy import Field, Rule
from batteries.design.questions import Option
from batteries.engine.study import Study
from batteries.formats.load import read_batteries
from batteries.lint import lint
from batteries.patterns.step import PATTERN
from batteries.patterns.step.build import (
    action_outcomes,
    add_action,
    limit_of,
    remove_action,
    set_action_outcome,
    set_limit,
)
from batteries.patterns.step.conversations import Conversations, Endings
from tests.support.builders import compare, run_of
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

ACTING = {"action": [1, 0, 0, 0], "confidence": [0, 0, 1], "has_enough": 0, "made_progress": 1, "hostile": 0}
ENOUGH, SPINNING = {"has_enough": 0.6}, {"made_progress": 0.39}


def small():
    return start("step", "track: Find a parcel\nrefund: Pay back").battery


def study_of(*rows, battery=None):
    battery = battery or small()
    return Study.of(battery, run_of(battery, [ACTING | row for row in rows]))


def turn(conversation, step, answers=None):
    return {"meta": {"conversation": conversation, "step": step}} | (answers or {})


@pytest.mark.parametrize(
    "source",
    [
        "\ufefftrack: Find a parcel\r\n",
        {"track": "Find a parcel"},
        {"actions": {"track": {"description": "Find a parcel"}}},
        [{"name": "track", "description": "Find a parcel", "input_schema": {}}],
        [{"type": "function", "function": {"name": "track", "description": "Find a parcel"}}],
        'def track(order: str):\n    """Find a parcel"""',
    ],
)
def test_each_source_of_actions(source):
    battery = start("step", source).battery
    assert action_outcomes(battery) == {"track": "act", "answer_now": "answer", "hand_over": "escalate"}
    assert battery.by_id["action"].option("track").description == "Find a parcel"
    assert not lint(battery)


def test_roles_are_stated_or_guessed_from_whole_names():
    actions = ["FINAL_ANSWER", "answer_phone", "Hand to a human", {"name": "done", "outcome": "act"}]
    battery = start("step", {"actions": actions, "max_steps": 7}).battery
    assert (list(action_outcomes(battery).values()), limit_of(battery)) == (["answer", "act", "escalate", "act"], 7)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "empty"),
        ('// mine\n{"actions": ["a"]}', "Not valid JSON"),
        ("[]", "takes a list"),
        ({"actions": [{"description": "x"}]}, "Action 1"),
        ({"actions": ["a", "a"]}, "two options"),
        ({"actions": [{"name": "a", "outcome": "fly"}]}, "act, answer or escalate"),
        ({"actions": ["a"], "max_steps": 2.5}, "whole number"),
    ],
)
def test_bad_actions_are_refused_with_the_cause(source, message):
    with pytest.raises(BadInput, match=message):
        start("step", source)


@pytest.mark.parametrize(
    ("step", "answers", "outcome"),
    [
        (0, {}, "act"),
        (0, SPINNING, "act"),
        (1, SPINNING, "stop"),
        ("1", SPINNING | ENOUGH, "answer"),
        (3, {}, "act"),
        (4, {}, "stop"),
        (4, {"action": [0, 0, 1, 0]}, "answer"),
        (0, {"action": [0, 0, 0, 1]} | ENOUGH, "escalate"),
        (0, {"hostile": 0.7} | ENOUGH, "escalate"),
        (0, {"confidence": [3, 1, 0]}, "escalate"),
        (0, {"action": [1, 1, 0, 0]}, "escalate"),
        (None, {}, None),
    ],
)
def test_the_outcome_of_a_turn(step, answers, outcome):
    assert (result_of(study_of(turn("c", step, answers)), 0) or {}).get("outcome") == outcome


def test_the_editor_changes_rules():
    battery = set_limit(add_action(small(), Option(name="wait")), 2)
    for role in ("answer", "escalate", "act"):
        changed = set_action_outcome(battery, "refund", role)
        assert result_of(study_of(turn("c", 0, {"action": [0, 1, 0, 0, 0]}), battery=changed), 0)["outcome"] == role
        assert set_action_outcome(changed, "refund", "act") == battery
    without = set_action_outcome(remove_action(battery, "answer_now"), "wait", "answer")
    assert action_outcomes(without) == {"track": "act", "refund": "act", "hand_over": "escalate", "wait": "answer"}
    hostile = {"action": [0, 0, 0, 1], "hostile": 1}
    study = study_of(turn("c", 0, hostile), turn("c", 2), battery=without)
    assert [result_of(study, row)["outcome"] for row in (0, 1)] == ["escalate", "stop"]


def test_a_first_turn_is_judged_without_a_label_for_progress():
    expect = {"expect": {"action": "refund", "confidence": "HIGH", "has_enough": False, "hostile": False}}
    study = study_of(turn("c", 0, expect), turn("c", 1, expect))
    assert study.truth["move"].scorable.tolist() == [True, False]
    assert study.tallies["move"].wrong == 1


def test_where_conversations_end_follows_the_thresholds():
    wrong = {"expect": {"move": "escalate"}}
    study = study_of(
        *(turn("a", 2, ENOUGH | wrong), turn("b", 0, wrong), turn("a", 0), turn("a", 1, SPINNING)),
        *(turn("c", 0), turn("c", 2, ENOUGH), turn(None, 0, ENOUGH), turn(7, None)),
    )
    talks = Conversations.of(study.run.records)

    def ends(study):
        endings = Endings.of(study, talks)
        each = zip(talks.names, endings.codes, endings.turns, endings.wrong, strict=True)
        return {name: (endings.names[code], turns, wrong) for name, code, turns, wrong in each}

    assert ends(study) == {
        "a": ("stop", 2, False),
        "b": ("still acting", 1, True),
        "c": ("turn missing", 1, False),
        "7": ("undecided", 1, False),
        "r6": ("answer", 1, False),
    }
    assert ends(study.at(set_thresholds(study.battery, {"progress_from": 0.3})))["a"] == ("answer", 3, True)
    assert PATTERN.report(study).figures["endings"]["stop"] == {
        "conversations": 1,
        "mean_turns": 2,
        "with_a_wrong_turn": 0,
    }
    assert "step 0" in PATTERN.report(study_of(turn("c", 1))).lines[-1]


def edited():
    battery = change_option(
        set_action_outcome(small(), "refund", "escalate"), "action", "track", name='find "it" {now}'
    )
    mine = Rule(when=compare(Field(path="spent"), ">", 50), outcome="stop")
    battery = change_decision(
        battery,
        "move",
        lambda d: d.replace(
            name="turn", rules=[mine, *d.rules], outcomes=[o.replace(name=f"{o.name}!") for o in d.outcomes]
        ),
    )
    return set_thresholds(battery.replace(name="Turn", fields=("tier", "history")), {"hostile_from": 0.99})


@pytest.mark.slow
def test_the_sample_and_an_edited_battery_give_the_apps_results(server, tmp_path):
    server.script(SAMPLES / "step/recording.jsonl")
    records = [{"state": {"tier": "gold", "history": [n]}, "meta": {"step": n % 3, "spent": n}} for n in range(60)]
    studies = [sample_study("step"), made_up_study(edited(), records)]
    texts = [PATTERN.module(study.battery, "Measured on nothing.") for study in studies]
    for text, study in zip(texts, studies, strict=True):
        assert all(study.tallies["move"].outcomes.values())
        assert_gives_the_apps_results(text, study, server, tmp_path)
    assert_passes_ruff_and_mypy(texts, tmp_path)


def test_the_loop_ends_each_sample_conversation_where_the_app_does(server, tmp_path):
    server.script(SAMPLES / "step/recording.jsonl")
    study = sample_study("step")
    talks = Conversations.of(study.run.records)
    endings, followed = Endings.of(study, talks), 0
    with loaded(PATTERN.module(study.battery, ""), tmp_path) as module, typesafe_sdk.TypeSafeClient() as client:
        for talk in range(len(talks.names)):
            whole = study.run.records[talks.rows(talk)[-1]].state["history"]
            tools = dict.fromkeys(module.TOOL_ACTIONS, lambda history, whole=whole: whole[len(history) + 1]["content"])
            if endings.names[endings.codes[talk]] != "still acting":
                ending = module.run_agent(whole[0]["content"], tools, client=client)
                assert (ending.outcome, len(ending.turns)) == (endings.names[endings.codes[talk]], endings.turns[talk])
                assert ending.history == whole[: len(ending.history)]
                followed += 1
    assert followed > 50


def test_the_loop_runs_no_tool_without_a_sound_reply_and_always_ends(server, tmp_path):
    battery = change_decision(small(), "move", lambda d: d.replace(rules=[]))
    calls = []
    with loaded(PATTERN.module(battery, ""), tmp_path) as module:
        with pytest.raises(ValueError, match="no tool: refund"):
            module.run_agent("Hello", {"track": calls.append})
        assert not server.bodies
        tools = dict.fromkeys(module.TOOL_ACTIONS, calls.append)
        assert module.run_agent("Hello", tools).outcome == "stop"
        assert calls[1][-1] == {"role": "tool", "content": "null"}
        calls.clear()
        server.answer = lambda _: {}
        with pytest.raises(module.BadReplyError):
            module.run_agent("Hello", tools)
    assert not calls


def test_the_sample_is_its_actions_and_can_be_certified_and_shared(cli, tmp_path):
    study, folder = sample_study("step"), SAMPLES / "step"
    assert start("step", (folder / "actions.json").read_text("utf-8")).battery == study.battery
    assert len(study) >= 100 and not lint(study.battery, study.run.records) and not study.labels.unmatched
    code, out, _ = cli("tune", folder / "battery.json", folder / "recording.jsonl", "--max-error", "0.4", "--json")
    assert (code, json.loads(out)["certified"]) == (0, True)
    assert cli("share", folder / "battery.json", folder / "recording.jsonl", "--out", tmp_path / "review.html")[0] == 0


def test_the_exported_loop_is_read_back_without_notes_on_its_answer_types():
    battery = sample_study("step").battery
    [imported] = read_batteries(PATTERN.module(battery, "").encode(), "loop.py")
    assert imported.battery.wording_fingerprint == battery.wording_fingerprint
    assert not [note for note in imported.notes if note.startswith("read()")]
