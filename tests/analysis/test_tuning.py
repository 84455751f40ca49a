import itertools

import numpy as np
import pytest
from scipy.stats import binomtest

from batteries.analysis.certificate import Limits
from batteries.analysis.outlook import Prices
from batteries.analysis.tuning.certify import certify
from batteries.analysis.tuning.counting import Counts, Sample
from batteries.analysis.tuning.forecast import Forecast
from batteries.analysis.tuning.sequence import p_values, passed
from batteries.analysis.tuning.tradeoff import priced_harm, tradeoff
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import And, Earlier, Field, Minimum, ThresholdRef
from batteries.design.questions import Noul, Option, Score
from batteries.engine.study import Study
from tests.support import populations
from tests.support.builders import answer, compare, decision, policy, run_of
from tests.support.populations import LIMITS, choice

ANGRY = Noul(key="angry", instructions="Angry?")
LEVEL = Score(key="level", instructions="How bad?", options=[Option(name=name) for name in ("LOW", "MID", "HIGH")])
TEAM = choice("team", 2)


def study_with(decisions, rows, **thresholds):
    battery = Battery(name="Test", questions=[ANGRY, LEVEL, TEAM], policy=policy(*decisions, **thresholds))
    return Study.of(battery, run_of(battery, rows))


def random_rows(size):
    random = np.random.default_rng(0)
    for _ in range(size):
        angry, level, team = round(random.beta(0.2, 1), 2), random.dirichlet([1, 0.5, 0.2]), random.beta(3, 0.3)
        yield {
            "angry": angry,
            "level": level.tolist(),
            "team": [team, 1 - team],
            "meta": {"amount": int(random.integers(1000))} if random.random() < 0.95 else {},
            "expect": {
                "angry": bool(random.random() < angry),
                "level": LEVEL.names[random.choice(3, p=level)],
                "team": "O0" if random.random() < team else "O1",
            },
        }


@pytest.fixture(scope="module")
def tangled():
    """Thresholds in both directions, in an earlier decision, used twice, on a position, a field and in a minimum."""
    first = decision("route", [(compare(answer("angry"), ">", "anger"), "escalate")], "auto")
    unsure = Minimum(of=(answer("team", "confidence"), ThresholdRef(name="cap")))
    second = decision(
        "act",
        [
            (compare(answer("level", "position"), ">=", "severe"), "review"),
            (compare(ThresholdRef(name="amount"), "<=", Field(path="amount")), "review"),
            (And(of=(compare(unsure, ">=", "sure"), compare(answer("angry"), "<", "sure"))), "send"),
        ],
        "confirm",
        only_when=compare(Earlier(decision="route"), "==", ["auto"]),
    )
    return study_with([first, second], list(random_rows(600)), anger=0.5, severe=1.2, amount=800, sure=0.6, cap=0.9)


@pytest.fixture(scope="module")
def four():
    return populations.four_gates(4000)


def last(study):
    return study.battery.policy.decisions[-1]


def everything(study):
    decided = ~study.inputs.lacking(last(study))
    return Sample.labelled(study, last(study), np.flatnonzero(decided), decided)


def test_merged_counts_are_those_of_routing_every_record(tangled):
    random, act = np.random.default_rng(1), last(tangled)
    scales = {"anger": 1, "severe": 2, "amount": 1000, "sure": 1, "cap": 1}
    for free in (list(scales), ["sure"], ["cap", "amount"]):
        # On the grid, so that many records sit exactly on a threshold.
        settings = {name: (random.random(12) * scales[name]).round(2 if scales[name] < 9 else 0) for name in free}
        counts, truth = everything(tangled).count(settings), tangled.truth[act.id]
        for at in range(12):
            routed = tangled.route({name: values[at] for name, values in settings.items()})[act.id]
            assert counts.automated[at] == routed.automated.sum()
            assert counts.wrong[at] == truth.wrong(routed).sum()
            assert counts.handed_over[at] == ((routed.outcome >= 0) & ~routed.automated).sum()
            assert counts.missed[at] == (routed.automated & (truth.right == act.positions["review"])).sum()


def test_a_tangled_policy_is_certified_on_half_steps(tangled):
    attempt = certify(tangled, last(tangled), Limits(error=0.25))
    certificate, today = attempt.certificate, tangled.battery.policy.values
    routed = tangled.route(certificate.thresholds)["act"]
    assert certificate.evidence.automated == routed.automated.sum() > 100
    assert certificate.evidence.wrong <= tangled.truth["act"].wrong(routed)[attempt.tested].sum()
    assert certificate.thresholds["amount"] <= 800.005  # any higher, and all that it adds should have been reviewed
    assert all(value == today[name] or f"{value}"[-4] == "." for name, value in certificate.thresholds.items())
    assert any("also move “route”" in note for note in attempt.notes)


def test_the_search_matches_trying_a_whole_grid(four):
    guards, gates = (0.035, 0.065, 0.105, 0.155, 0.255, 0.405), (0.705, 0.805, 0.855, 0.905, 0.935, 0.965)
    grid = np.array(list(itertools.product(guards, guards, gates, gates)))
    counts = everything(four).count(dict(zip(four.battery.policy.values, grid.T, strict=True)))
    best = tradeoff(four, last(four), LIMITS).best
    assert best.wrong <= 0.05 * best.scored
    assert best.automated >= counts.automated[counts.wrong <= 0.05 * counts.scored].max() - 0.005 * len(four)

    prices = Prices(review=1, mistake=8, missed=20)
    cheapest = (counts.handed_over + priced_harm(prices)(counts)).min() / len(four)
    assert tradeoff(four, last(four), prices).best.cost <= cheapest * 1.01


def test_the_curve_rises_and_knows_today(four):
    found = tradeoff(four, last(four), LIMITS, locked=["refund"])
    tally = four.tallies["route"]
    assert (found.today.automated, found.today.wrong) == (tally.automated, tally.wrong)
    assert all(a.automated < b.automated and a.wrong <= b.wrong for a, b in itertools.pairwise(found.curve))
    assert {point.thresholds["refund"] for point in found.curve} == {0.5}


def calm(size, angry=0.0, is_angry=False):
    expect = {"angry": is_angry, "level": "LOW", "team": "O0"}
    return [{"angry": angry, "level": [1, 0, 0], "team": [1, 0], "expect": expect}] * size


GUARDED = decision(
    "route",
    [
        (compare(answer("angry"), ">=", "anger"), "escalate"),
        (compare(answer("team", "confidence"), "<", "sure"), "review"),
    ],
    "auto",
)


def test_thresholds_that_make_no_difference_stay():
    study = study_with([GUARDED], calm(300), anger=0.8, sure=0.6)
    assert certify(study, GUARDED, LIMITS).certificate.thresholds == {"anger": 0.8, "sure": 0.6}


def test_a_generous_limit_is_not_spent_on_switching_a_guard_off():
    study = study_with([GUARDED], calm(600) + calm(5, 0.9, True), anger=0.8, sure=0.6)
    assert certify(study, GUARDED, LIMITS).certificate.thresholds["anger"] == 0.8
    assert tradeoff(study, GUARDED, LIMITS).best.missed == 0


def test_a_guard_that_labels_cannot_judge_is_left_alone():
    route = decision("route", [(compare(answer("level", "confidence"), "<", "clear"), "review")], "auto")
    study = study_with([route], list(random_rows(300)), clear=0.4)
    attempt = certify(study, route, LIMITS)
    assert attempt.certificate.thresholds == {"clear": 0.4}
    assert "clear stays as it is" in attempt.notes[0]


def test_further_limits_are_kept(four):
    plain = certify(four, last(four), Limits(error=0.15)).certificate.evidence
    careful = certify(four, last(four), Limits(error=0.15, missed=0.1)).certificate.evidence
    assert careful.missed / careful.due < 0.1 < plain.missed / plain.due
    assert certify(four, last(four), Limits(error=0.15, review=0.3)).certificate.evidence.handed_over < 0.3 * 3000
    assert certify(four, last(four), Limits(error=0.02, review=0.1)).result.out_of_reach


def test_an_unknown_lock_is_refused(four):
    with pytest.raises(BadInput, match="no threshold “sure”"):
        certify(four, last(four), LIMITS, ["sure"])


def counts_of(scored, wrong):
    scored, wrong = np.array(scored, float), np.array(wrong, float)
    return Counts(np.full(len(scored), 1000.0), scored, 1000 - scored, scored, wrong, 0 * scored, 0 * scored)


def test_p_values_are_exact_binomial_tails():
    found = p_values([counts_of([59, 200, 0], [0, 4, 0])], LIMITS)
    exact = [binomtest(wrong, scored, 0.05, alternative="less").pvalue for wrong, scored in ((0, 59), (4, 200))]
    assert found == pytest.approx([*exact, 1])


def test_risk_is_handed_on_by_a_pass_and_lost_by_a_failure():
    p, shares = np.array([0.01, 0.04, 0.06, 0.0, 0.004]), np.array([0.5, 0.4, 0, 0, 0.1])
    assert passed(p, shares * 0.05).tolist() == [True, True, False, False, True]


@pytest.mark.parametrize("scored", [[0], [5, 9], [100, 400, 900]])
def test_the_starts_share_all_the_risk_and_no_more(scored):
    expected = counts_of(scored, np.array(scored) / 50)
    prospect = Forecast([expected], [expected.times(0)], 1).prospect([500], LIMITS, 0.04)
    assert prospect.risks.sum() == pytest.approx(0.04) and prospect.risks.min() >= 0
