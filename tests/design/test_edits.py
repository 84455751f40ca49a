import pytest

from batteries.base.errors import BadInput
from batteries.design import conditions, edits
from batteries.design.battery import Battery
from batteries.design.conditions import Place
from batteries.design.policy import And, Constant, Earlier, Or
from batteries.design.questions import Option
from batteries.engine.describe import condition_words
from batteries.formats.option_list import read_options
from tests.engine.test_evaluate import QUESTIONS, two_decisions
from tests.support.builders import answer, compare, decision, policy


@pytest.fixture
def battery():
    return Battery(name="test", questions=QUESTIONS, policy=two_decisions())


def words(battery, decision=0, rule=0):
    return condition_words(battery, battery.policy.decisions[decision].rules[rule].when, values=False)


def test_rules_follow_a_rename_and_a_move(battery):
    edited = edits.change_option(edits.change_question(battery, "team", key="queue"), "team", "a", name="billing")
    edited = edits.rename_threshold(edits.move_option(edited, "team", "a", 2), "sure", "bar")
    assert (words(edited, 1), words(edited, 0, 1)) == ("queue is billing", "queue confidence < bar")


@pytest.mark.parametrize(
    ("delete", "message"),
    [
        (lambda b: edits.delete_question(b, "team"), "“team” is read by rule 2 of “route” and rule 1 of “tool”"),
        (lambda b: edits.set_options(b, "team", QUESTIONS[1].options[1:]), "“a” is read by rule 1 of “tool”"),
        (lambda b: edits.delete_decision(b, "route"), "“route” is read by the condition of “tool”"),
        (lambda b: edits.delete_threshold(b, "sure"), "“sure” is read by rule 2 of “route”"),
        (lambda b: edits.delete_outcome(b, "route", "review"), "“review” is the outcome of rule 2"),
    ],
)
def test_deleting_what_a_rule_reads_names_the_rule(battery, delete, message):
    with pytest.raises(BadInput, match=message):
        delete(battery)


@pytest.mark.parametrize(
    ("question", "size", "message"),
    [
        ("harm", 1, "at least two rungs"),
        ("harm", 11, "takes 10"),
        ("team", 1, "two options"),
        ("team", 256, "takes 255"),
    ],
)
def test_the_services_limits_are_refused(question, size, message):
    with pytest.raises(BadInput, match=message):
        edits.set_options(Battery(name="t", questions=QUESTIONS), question, [Option(name=f"o{n}") for n in range(size)])


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        (compare(answer("angry", "pick"), "==", ["a"]), "“angry” has no pick"),
        (compare(answer("team", "pick"), ">=", ["a"]), "only a Score's rungs have an order"),
        (compare(answer("team", "pick"), "==", ["z"]), "“z” is not one of a, b, c"),
        (compare(answer("angry"), ">=", "missing"), "no threshold “missing”"),
        (compare(answer("angry"), "==", Constant(value="yes")), "only a record's field"),
        (compare(Earlier(decision="route"), "==", ["auto"]), "not an earlier decision"),
    ],
)
def test_a_rule_that_does_not_fit_is_refused_with_its_place(condition, message):
    with pytest.raises(BadInput, match=f"In rule 1 of “route”: .*{message}"):
        Battery.parse(
            {"name": "t", "questions": QUESTIONS, "policy": policy(decision("route", [(condition, "a")], "b"))}
        )


def test_fingerprints_tell_wording_rules_and_thresholds_apart(battery):
    def prints(each):
        return (
            each.wording_fingerprint != battery.wording_fingerprint,
            each.rules_fingerprint != battery.rules_fingerprint,
        )

    assert prints(edits.set_thresholds(battery, {"sure": 0.9})) == (False, False)
    assert prints(edits.move_question(battery, "team", -1)) == (False, False)
    assert prints(edits.change_option(battery, "team", "b", description="bills")) == (True, False)
    assert prints(conditions.add_rule(battery, "route")) == (False, True)


def test_thresholds_come_and_go_with_their_comparisons(battery):
    rule = battery.policy.decisions[0].rules[1].id
    added = conditions.extend(battery, Place("route", rule), Or)
    assert words(added, 0, 1) == "team confidence < sure or angry ≥ angry_cutoff"
    nested = conditions.extend(added, Place("route", rule, (0,)), And)
    assert words(nested, 0, 1) == "(team confidence < sure and angry ≥ angry_cutoff_2) or angry ≥ angry_cutoff"
    flat = conditions.extend(added, Place("route", rule, (0,)), Or)
    assert len(flat.policy.decisions[0].rules[1].when.of) == 3
    assert conditions.change_at(added, Place("route", rule, (1,)), lambda _: None) == battery


def test_only_a_change_of_logic_resets_the_reference(battery):
    moved = edits.set_thresholds(battery, {"sure": 0.9})
    reworded = conditions.change_rules(moved, "route", lambda d: conditions.with_rule(d, d.rules[0].id, reason="rude"))
    assert reworded.policy.references["sure"] == 0.5
    assert conditions.add_rule(moved, "route").policy.references["sure"] == 0.9


@pytest.mark.parametrize(
    "text", ["a: first\r\n\r\nb c\r\n", "- a: first\n- b c", "a\tfirst\nb c\t", '{"a": "first", "b c": null}']
)
def test_a_pasted_list(text):
    assert [(option.name, option.description) for option in read_options(text)] == [("a", "first"), ("b c", None)]


def test_a_paste_keeps_the_options_that_it_names(battery):
    edited = edits.merge_options(battery, "team", read_options("z, a"), keep_others=False)
    assert (edited.by_id["team"].names, words(edited, 1)) == (("z", "a"), "team is a")
    with pytest.raises(BadInput, match="“a” is in the list twice"):
        read_options("a: x\na: y")


def test_listed_texts_that_look_like_numbers_stay_text():
    assert Constant.parse({"value": ["007", "12"]}).value == ("007", "12")
    assert Constant.parse({"value": [7, 1.5]}).value == (7.0, 1.5)
