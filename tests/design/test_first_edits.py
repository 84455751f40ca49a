"""What a battery made from nothing does with its first question and first rule."""

from batteries.data.request import NEWEST_MODEL
from batteries.design import conditions, edits
from batteries.design.battery import Battery
from batteries.engine.describe import condition_words

BLANK = Battery(name="Blank", model=NEWEST_MODEL, questions=(edits.blank_question("noul", "question"),))
TEAM = edits.blank_question("choice", "team")


def with_a_rule(battery):
    return conditions.add_rule(conditions.add_decision(battery, "route"), "route")


def test_a_first_question_replaces_the_placeholder_only_while_it_is_unused():
    reworded = edits.change_question(BLANK, BLANK.questions[0].id, instructions="Is it urgent?")
    assert list(edits.add_question(BLANK, TEAM).by_key) == ["team"]
    [score] = edits.add_question(BLANK, edits.blank_question("score", "question")).questions
    assert (score.kind, score.key) == ("score", "question")
    for used in (reworded, with_a_rule(BLANK)):
        assert list(edits.add_question(used, TEAM).by_key) == ["question", "team"]


def test_the_first_rule_gates_a_choice_so_that_its_wrong_picks_count():
    battery = with_a_rule(edits.add_question(BLANK, TEAM, after=BLANK.questions[0].id))
    [decision] = battery.policy.decisions
    assert condition_words(battery, decision.rules[0].when) == "team confidence < team_confidence (0.8)"
    assert battery.acts_on(decision, decision.outcome(decision.default)) == (TEAM.id,)
