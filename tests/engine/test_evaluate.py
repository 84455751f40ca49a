import numpy as np
import pytest

from batteries.analysis.curves import Curves, scale_of
from batteries.analysis.distribution import distribution
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.design.policy import And, Compare, Constant, Earlier, Field, Minimum, Not, Or, Shown, ThresholdRef
from batteries.design.questions import Choice, Noul, Option, Score
from batteries.engine.describe import explain, wrong_words
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study, Tally
from tests.support.builders import answer, compare, decision, policy, run_of, triage_study

QUESTIONS = (
    Noul(key="angry", instructions="Is the writer angry?"),
    Choice(key="team", instructions="Which team?", options=[Option(name=name) for name in ("a", "b", "c")]),
    Score(key="harm", instructions="How bad?", options=[Option(name=name) for name in ("LOW", "MID", "HIGH")]),
)


def study_of(rules, rows):
    battery = Battery(name="test", questions=QUESTIONS, policy=rules)
    return Study.of(battery, run_of(battery, rows))


def outcomes(study, name="route", **thresholds):
    names = outcome_names(study.battery.policy.decision(name))
    return [names[code] for code in study.route(thresholds)[name].outcome]


def gate(condition, **thresholds):
    return policy(decision("route", [(condition, "review")], "auto"), **thresholds)


def test_recorded_triage_routes_as_the_plugin_does(shared):
    tally = triage_study(shared).tallies["route"]
    assert tally.outcomes == {"auto": 108, "review": 74, "escalate": 18}
    assert wrong_words(tally.wrong, tally.scored, tally.automated) == "3 of 108 automated records are wrong (2.8%)."


def test_the_first_matching_rule_wins_and_equality_passes():
    rules = [(compare(answer("angry"), ">=", "high"), "escalate"), (compare(answer("angry"), ">=", 0.3), "review")]
    study = study_of(policy(decision("route", rules, "auto"), high=0.7), [{"angry": v} for v in (0.7, 0.69, 0.3, 0.0)])
    assert outcomes(study) == ["escalate", "review", "review", "auto"]
    assert outcomes(study, high=0) == ["escalate"] * 4


def test_a_rung_rounds_half_to_even_and_is_not_the_most_probable():
    rows = [{"harm": [0.5, 0.5, 0]}, {"harm": [0, 0.5, 0.5]}, {"harm": [0.45, 0.15, 0.4]}]
    column = study_of(policy(), rows).columns["harm"]
    assert column.picked.tolist() == [round(0.5), round(1.5), 1]
    assert column.top.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        (compare(answer("angry", "confidence"), ">=", 0.6), True),
        (compare(answer("team", "pick"), "in", ["a", "c"]), False),
        (compare(answer("team", "probability", "c"), "==", 0.3), True),
        (compare(answer("team", "top_probability"), ">", 0.6), False),
        (compare(answer("harm", "at_least", "MID"), ">=", 0.75), True),
        (compare(answer("harm", "position"), "<", 1.0), False),
        (compare(Minimum(of=(answer("team", "confidence"), answer("angry"))), "<=", 0.1), True),
        (compare(Field(path="order.price"), "<=", Field(path="budget")), True),
        (compare(Field(path="plan"), "in", Constant(value=("pro", "007"))), True),
        (compare(Field(path="vip"), "==", Constant(value=True)), True),
        (Not(of=And(of=(compare(answer("angry"), "<", 0.5), compare(answer("team", "top"), "==", ["b"])))), False),
    ],
)
def test_each_operand(condition, holds):
    meta = {"order": {"price": "9"}, "budget": 10, "plan": "007", "vip": "yes"}
    row = {"angry": 0.1, "team": [0.1, 0.6, 0.3], "harm": [0.25, 0.5, 0.25], "meta": meta}
    assert outcomes(study_of(gate(condition), [row])) == ["review" if holds else "auto"]


def test_a_missing_answer_or_unreadable_field_is_undecided_even_behind_a_rule_that_matches():
    rules = [(compare(answer("angry"), ">=", 0.5), "escalate"), (compare(Field(path="price"), ">", 5), "review")]
    rows = [{"meta": {"price": 1}}, *({"angry": 0.9, "meta": {"price": p}} for p in (None, "cheap", "nan", True, "1"))]
    study = study_of(policy(decision("route", rules, "auto")), rows)
    assert outcomes(study) == ["undecided"] * 5 + ["escalate"]
    assert explain(study.inputs, "route", 0, {}).reason == "no answer to angry"
    assert explain(study.inputs, "route", 2, {}).reason == "no number in field price, which holds “cheap”"


def two_decisions():
    unsure = compare(answer("team", "confidence"), "<", "sure")
    route = decision("route", [(compare(answer("angry"), ">=", "angry"), "escalate"), (unsure, "review")], "auto")
    only_when = compare(Earlier(decision="route"), "==", ["auto"])
    tool = decision("tool", [(compare(answer("team", "pick"), "==", ["a"]), "refund")], "none", only_when=only_when)
    return policy(route, tool, angry=0.7, sure=0.5)


def test_a_later_decision_applies_only_under_its_condition():
    rows = [{"angry": 0, "team": [1, 0, 0]}, {"angry": 1, "team": [1, 0, 0]}, {"team": [1, 0, 0]}]
    assert outcomes(study_of(two_decisions(), rows), "tool") == ["refund", "not applicable", "undecided"]


def test_right_and_wrong():
    sure_of_a = {"angry": 0.1, "team": [1, 0, 0]}
    labels = [
        {"angry": False, "team": "a"},
        {"angry": False, "team": "b"},  # acts on a wrong answer
        {"angry": True, "team": "a"},  # should have been escalated
        {"angry": False, "team": "a", "route": "review"},  # the decision's own label wins
        {"team": "b"},
        {"route": "auto"},  # nothing to check the team against
    ]
    study = study_of(two_decisions(), [sure_of_a | {"expect": expect} for expect in labels])
    truth = study.truth["route"]
    assert truth.scorable.tolist() == [True] * 4 + [False] * 2
    assert truth.wrong(study.routed["route"]).tolist() == [False, True, True, True, False, False]


def test_a_slider_never_changes_the_right_outcome_but_a_request_does():
    study = study_of(two_decisions(), [{"angry": 0.9, "team": [1, 0, 0], "expect": {"angry": True, "team": "a"}}])
    loose = edits.set_thresholds(study.battery, {"angry": 1.5})
    assert Study.of(loose, study.run).tallies["route"].wrong == 1
    assert Study.of(edits.reset_references(loose), study.run).tallies["route"].wrong == 0


def test_answers_to_older_wording_are_stale_but_survive_a_new_key():
    study = study_of(two_decisions(), [{"angry": 0.1, "team": [1, 0, 0]}])
    renamed = Study.of(edits.change_question(study.battery, "angry", key="upset"), study.run)
    assert (renamed.stale, outcomes(renamed)) == ([], ["auto"])
    for edited in (
        edits.change_question(study.battery, "angry", true="shouts"),
        edits.move_option(study.battery, "team", "a", 1),
        study.battery.replace(fields=("message",)),
    ):
        stale = Study.of(edited, study.run)
        assert stale.stale and outcomes(stale) == ["undecided"]


def test_an_explanation_names_the_rule_and_fills_in_its_reason():
    rules = two_decisions()
    route = rules.decisions[0]
    reason = (
        "only ",
        Shown(operand=answer("team", "confidence"), spec=".2f"),
        " for ",
        Shown(operand=answer("team", "pick")),
    )
    route = route.replace(rules=[route.rules[0], route.rules[1].replace(reason=reason)])
    study = study_of(rules.replace(decisions=[route]), [{"angry": 0.1, "team": [0.2, 0.6, 0.2]}])
    why = explain(study.inputs, "route", 0, rules.values)
    assert (why.outcome, why.rule, why.reason) == ("review", "rule 2", "only 0.40 for b")
    assert [(check.holds, check.seen) for check in why.checks] == [
        (False, ["angry = 0.1"]),
        (True, ["team confidence = 0.4"]),
    ]


def random_rows(size):
    random = np.random.default_rng(7)
    return [
        {
            "angry": round(random.random(), 2),
            "team": random.random(3).tolist(),
            "harm": random.random(3).tolist(),
            "meta": {"price": int(random.integers(-5, 250))} if random.random() < 0.9 else {},
            "expect": {"angry": bool(random.random() < 0.3), "team": "abc"[random.integers(3)], "harm": 1},
        }
        for _ in range(size)
    ]


@pytest.mark.parametrize(
    "rules",
    [
        two_decisions(),
        gate(Or(of=(compare(answer("angry"), ">", "t"), compare(answer("team", "confidence"), "<=", "t"))), t=0.4),
        gate(compare(answer("angry"), "==", "t"), t=0.4),
        gate(Compare(left=ThresholdRef(name="t"), op="<", right=answer("harm", "position")), t=1),
        gate(compare(Minimum(of=(answer("angry"), ThresholdRef(name="t"))), ">=", "u"), t=0.4, u=0.3),
        gate(compare(Field(path="price"), ">=", "t"), t=100),
    ],
)
def test_a_curve_has_the_evaluators_counts_at_every_position(rules):
    study, last = study_of(rules, random_rows(150)), rules.decisions[-1]
    assert rules.thresholds_of(last)
    for name in rules.thresholds_of(last):
        grid = scale_of(study.inputs, name).grid
        for value, counts in zip(grid, Curves(study, last).along(study, name, grid), strict=True):
            tally = Tally.of(study.route({name: value})[last.id], study.truth[last.id])
            assert counts.sum(axis=1).tolist() == [*tally.rules, tally.not_applicable, tally.undecided]
            assert counts.sum(axis=0)[1:].tolist() == [tally.scored - tally.wrong, tally.wrong]


def test_a_bar_starts_where_a_threshold_of_that_value_passes():
    rows = [{"angry": n / 100, "expect": {"angry": n > 50}} for n in range(101)] + [{}]
    spread = distribution(study_of(policy(), rows), answer("angry"))
    assert spread.counts.sum(axis=0).tolist() == [5] * 19 + [6]
    assert spread.counts.sum(axis=1).tolist() == [50, 51, 0]
    assert spread.rows(7).tolist() == [35, 36, 37, 38, 39]
