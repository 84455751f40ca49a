import itertools
import json

import pytest

from batteries.base.errors import BadInput
from batteries.design import conditions, edits
from batteries.design.battery import Battery, Origin
from batteries.design.conditions import Place
from batteries.design.merge import EditConflict, merge
from batteries.design.policy import Or
from batteries.formats.battery_json import from_document, write_json
from batteries.store import versions
from batteries.workflows import editing, settings
from tests.engine.test_evaluate import QUESTIONS, two_decisions
from tests.support.builders import answer

BATTERY = Battery(name="Test", questions=QUESTIONS, policy=two_decisions())
FIRST, SECOND = (rule.id for rule in BATTERY.policy.decisions[0].rules)


def inverted(rule_id):
    return lambda battery: conditions.change_at(battery, Place("route", rule_id), lambda c: c.replace(op=">"))


def rules(battery):
    return [(rule.id, rule.when.op) for rule in battery.policy.decisions[0].rules]


@pytest.fixture
def saved(workspace):
    return editing.create(workspace, BATTERY, "Created")


@pytest.fixture
def tabs(workspace, saved):
    return editing.Editor(workspace, saved), editing.Editor(workspace, saved)


def test_an_edit_reaches_its_rule_after_the_rules_were_moved(tabs):
    tabs[0].apply("Moved", lambda battery: conditions.move_rule(battery, "route", SECOND, -1))
    assert rules(tabs[1].apply("Edited", inverted(FIRST)).after.battery) == [(SECOND, "<"), (FIRST, ">")]


@pytest.mark.parametrize(
    ("theirs", "mine"),
    [
        (lambda b: conditions.delete_rule(b, "route", FIRST), inverted(FIRST)),
        (inverted(FIRST), lambda b: conditions.delete_rule(b, "route", FIRST)),
        (lambda b: conditions.extend(b, Place("route", FIRST), Or), inverted(FIRST)),
        (lambda b: b.replace(name="Theirs"), lambda b: b.replace(name="Mine")),
        (lambda b: edits.move_question(b, "team", 1), lambda b: edits.move_question(b, "team", -1)),
        (lambda b: edits.change_question(b, "team", key="x"), lambda b: edits.change_question(b, "harm", key="x")),
        (
            lambda b: edits.change_question(b, "angry", true={"a": 1, "b": 2}),
            lambda b: edits.change_question(b, "angry", true={"b": 2, "a": 1}),
        ),
    ],
)
def test_an_edit_that_meets_another_saves_nothing(workspace, tabs, theirs, mine):
    after = tabs[0].apply("Theirs", theirs).after
    with pytest.raises(EditConflict):
        tabs[1].apply("Mine", mine)
    assert versions.load(workspace, after.id) == after


UNRELATED = [
    lambda b: edits.change_option(b, "team", "b", description="bills"),
    lambda b: edits.change_option(b, "team", "b", name="billing"),
    lambda b: edits.add_option(b, "team", "new", after="a"),
    lambda b: edits.delete_option(b, "team", "c"),
    lambda b: edits.move_question(b, "harm", -2),
    lambda b: edits.rename_threshold(b, "sure", "bar"),
    lambda b: edits.enter_thresholds(b, {"sure": 0.65}),
    lambda b: conditions.change_rules(b, "route", lambda d: conditions.with_rule(d, FIRST, reason="rude")),
]


def test_unrelated_edits_add_up_and_each_can_be_undone_alone():
    for mine, theirs in itertools.permutations(UNRELATED, 2):
        both = merge(BATTERY, mine(BATTERY), theirs(BATTERY))
        assert both == mine(theirs(BATTERY))
        assert merge(mine(BATTERY), BATTERY, both) == theirs(BATTERY)


def test_a_patterns_spec_is_merged_by_key_and_name():
    def with_tools(*names, budget=1):
        return BATTERY.replace(pattern=Origin(kind="x", spec={"budget": budget, "tools": [{"name": n} for n in names]}))

    assert merge(with_tools(*"abc"), with_tools(*"ac", budget=2), with_tools(*"abcd")) == with_tools(*"acd", budget=2)


def test_undo_brings_back_a_rule_with_its_threshold_and_keeps_later_edits(workspace, tabs):
    tabs[0].apply("Tuned", lambda battery: edits.enter_thresholds(battery, {"angry": 0.62}))
    deletion = tabs[0].apply("Deleted", lambda battery: conditions.delete_rule(battery, "route", FIRST))
    tabs[1].apply("Renamed", lambda battery: battery.replace(name="Later"))
    undone = editing.undo(workspace, deletion).after.battery
    assert (undone.name, rules(undone), undone.policy.values["angry"]) == ("Later", rules(BATTERY), 0.62)


def test_ids_outlast_edits_in_the_workspace_and_are_in_no_file_or_fingerprint(workspace, tabs):
    tabs[0].apply("Edited", inverted(FIRST))
    saved = tabs[0].apply("Renamed", lambda battery: edits.rename_threshold(battery, "sure", "bar")).after
    stored = versions.load(workspace, saved.id).battery
    assert (rules(stored)[0], stored.policy.threshold_named("bar").id) == ((FIRST, ">"), "sure")

    document = json.loads(write_json(stored))
    written = [*document["policy"]["thresholds"], *document["policy"]["decisions"][0]["rules"]]
    assert not any("id" in part for part in written)
    reopened = from_document(document)
    assert reopened == stored and reopened.rules_fingerprint == stored.rules_fingerprint


def test_like_rules_get_ids_of_their_own():
    decision = BATTERY.policy.decisions[0]
    assert len({rule.id for rule in decision.replace(rules=decision.rules * 2).rules}) == 4


def test_a_path_taken_in_another_shape_leads_nowhere():
    joined = conditions.extend(BATTERY, Place("route", FIRST), Or)
    with pytest.raises(BadInput, match="changed in the meantime"):
        conditions.change_at(joined, Place("route", FIRST, shape="c"), lambda _: None)


def test_switching_a_measure_and_back_keeps_the_threshold_and_its_value(workspace, saved, tabs):
    def measure(name):
        history, left = editing.recent_versions(workspace, saved.id), answer("team", name)
        edit = tabs[0].apply("Edited", lambda b: conditions.measure_instead(b, Place("route", SECOND), left, history))
        return edit.after.battery.policy

    tuned = tabs[0].apply("Tuned", lambda battery: edits.enter_thresholds(battery, {"sure": 0.63})).after.battery.policy
    assert "sure" not in measure("top_probability").values
    measure("pick")
    back = measure("confidence")
    assert (back.decisions, back.values) == (tuned.decisions, tuned.values)


def test_a_setting_is_saved_once_and_follows_a_renamed_threshold(workspace, saved, tabs):
    for _ in range(2):
        settings.save(workspace, saved, "bold")
    moved = tabs[0].apply("Moved", lambda battery: edits.enter_thresholds(battery, {"sure": 0.9})).after
    for name in ("bold", " ", settings.REFERENCE):
        with pytest.raises(BadInput):
            settings.save(workspace, moved, name)
    tabs[0].apply("Renamed", lambda battery: edits.rename_threshold(battery, "sure", "bar"))
    assert versions.settings(workspace, saved.id) == {"bold": {"angry": 0.7, "bar": 0.5}}


def test_a_setting_is_renamed_and_deleted_without_costing_another(workspace, saved):
    for name in ("bold", "careful"):
        settings.save(workspace, saved, name)
    for taken in ("careful", " ", settings.REFERENCE):
        with pytest.raises(BadInput):
            settings.rename(workspace, saved.id, "bold", taken)
    assert settings.rename(workspace, saved.id, "bold", "bold") == "bold"
    assert settings.rename(workspace, saved.id, "bold", " brave ") == "brave"
    undo = settings.delete(workspace, saved.id, "careful")
    assert list(versions.settings(workspace, saved.id)) == ["brave"]
    with pytest.raises(BadInput, match="meantime"):
        settings.rename(workspace, saved.id, "careful", "timid")
    undo()
    assert versions.settings(workspace, saved.id) == dict.fromkeys(["careful", "brave"], saved.battery.policy.values)


def test_a_new_battery_is_offered_a_name_of_its_own(workspace, saved):
    assert [editing.suggest_name(workspace, name) for name in ("Test", "Other")] == ["Test 2", "Other"]
