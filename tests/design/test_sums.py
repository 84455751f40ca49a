"""A weighted sum as an operand."""

import itertools
import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from batteries.analysis.curves import Curves, scale_of
from batteries.analysis.distribution import distribution, marks
from batteries.analysis.tuning.counting import Sample
from batteries.analysis.tuning.space import levels
from batteries.base.errors import BadInput
from batteries.data.answers import Column
from batteries.data.records import Record, Records
from batteries.design import ranges
from batteries.design.battery import Battery
from batteries.design.policy import Field, Sum, Term
from batteries.design.questions import Noul, Option, Score
from batteries.design.sums import minus, over, plus, simplified, spelled, times
from batteries.engine.describe import condition_words, explain
from batteries.engine.evaluate import Inputs
from batteries.engine.study import Study
from batteries.formats.python.write import write_module
from batteries.formats.siftline.rules import translate
from batteries.lint.policy import policy_findings
from tests.support.builders import answer, compare, decision, policy, run_of
from tests.support.exported import loaded
from tests.support.strategies import Scope

QUESTIONS = [
    Score(key="fit", instructions="Fit?", options=[Option(name=name) for name in ("NO", "LOOSELY", "CLOSELY")]),
    Noul(key="advert", instructions="An advert?"),
]
FIT, ADVERT = answer("fit", "position"), answer("advert")
MERIT = plus(over(times(FIT, 0.7), 2), times(minus(1, ADVERT), 0.3))
BALANCE = minus(times(FIT, 3), times(ADVERT, 2))


def gated(left, op=">=", right="accept", value=0.55):
    rules = policy(decision("route", [(compare(left, op, right), "accept")], "review"), accept=value)
    return Battery(name="Talks", questions=QUESTIONS, policy=rules)


def inputs_of(battery, pairs):
    """Each pair is a position and a probability."""
    columns = {}
    for question, values in zip(QUESTIONS, np.array(pairs).T, strict=True):
        matrix = run_of(battery, [{"fit": [1, 1, 1], "advert": 0.5}]).columns[question.id].matrix.repeat(len(pairs), 0)
        matrix[:, 0] = values
        columns[question.id] = Column(question, matrix, np.zeros(len(pairs), bool))
    return Inputs(battery, Records.of(Record(str(n), "") for n in range(len(pairs))), columns)


def test_the_evaluator_and_the_export_agree_with_a_users_module_at_the_boundary(shared, tmp_path):
    route = runpy.run_path(str(shared / "inputs/weighted_sum.py"))["route"]
    pairs = list(itertools.product(np.arange(201) / 100, np.arange(101) / 100))
    expected = [route({"fit": SimpleNamespace(score=x), "advert": SimpleNamespace(noul=y)}) for x, y in pairs]
    # The same sum in another order rounds otherwise for some of them.
    assert expected != ["accept" if 0.35 * x - 0.3 * y + 0.3 >= 0.55 else "review" for x, y in pairs]
    battery = gated(MERIT)
    assert [("accept", "review")[code] for code in inputs_of(battery, pairs).route()["route"].outcome] == expected
    with loaded(write_module(battery), tmp_path) as module:
        answers = (SimpleNamespace(fit=SimpleNamespace(position=x), advert=SimpleNamespace(value=y)) for x, y in pairs)
        assert list(map(module.route, answers)) == expected


_NUMBERS = st.sampled_from([1, -1, 2, 3, 0.1, 0.7, -0.3])
_STEPS = {"+": plus, "-": minus, "*": times, "/": over}
_EXPRESSIONS = st.recursive(
    st.sampled_from([("x", FIT), ("y", ADVERT)]),
    lambda inner: st.builds(
        lambda left, step: (f"({left[0]} {step[0]} {step[1][0]})", _STEPS[step[0]](left[1], step[1][1])),
        inner,
        st.tuples(st.sampled_from("+-"), inner) | st.tuples(st.sampled_from("+-*/"), _NUMBERS.map(lambda n: (n, n))),
    ),
    max_leaves=6,
)


@given(_EXPRESSIONS)
def test_arithmetic_rounds_exactly_as_python_does(expression):
    text, total = expression
    pairs = np.random.default_rng(0).random((20, 2)).round(2).tolist()
    assert inputs_of(gated(total), pairs).measure(total).tolist() == [eval(text, {"x": x, "y": y}) for x, y in pairs]


@given(Scope(QUESTIONS[1:], [], [], fields=False).sums())
def test_simplifying_and_spelling_a_sum_change_no_bit(total):
    simple, inputs = simplified(total), inputs_of(gated(total), [(0, 0.13), (0, 0.71)])
    assert inputs.measure(simple).tolist() == inputs.measure(total).tolist()
    assert not isinstance(simple, Sum) or simplified(simple) == simple
    text = " ".join(spelled(total, lambda each: repr(inputs.measure(each)[0].item()), repr, "*/"))
    assert eval(text) == inputs.measure(total)[0]


def test_a_sum_is_worded_explained_and_exported_as_it_was_written():
    battery, words = gated(MERIT), "0.7 × fit position ÷ 2 + 0.3 × (1 - advert)"
    assert condition_words(battery, battery.policy.decisions[0].rules[0].when) == f"{words} ≥ accept (0.55)"
    [check] = explain(inputs_of(battery, [(1, 0.5)]), "route", 0, battery.policy.values).checks
    assert check.seen == ["fit position = 1", "advert = 0.5", f"{words} = 0.5"]
    code = "weighted_sum = 0.7 * t.fit.position / 2 + 0.3 * (1 - t.advert.value)\n    if weighted_sum >= ACCEPT:"
    assert code in write_module(battery)


def test_a_long_sum_is_exported_with_a_term_on_each_line():
    text = write_module(gated(Sum(terms=[Term(weight=-0.125, of=FIT)] * 6)))
    assert "weighted_sum = (\n        -0.125 * t.fit.position\n        - 0.125 * t.fit.position\n" in text


def test_a_threshold_ranges_over_what_its_sum_can_be():
    battery = gated(BALANCE, value=4)
    assert ranges.threshold_range(battery, "accept") == (-2, 6)
    assert scale_of(inputs_of(battery, [(1, 1)]), "accept").grid[[0, -1]].tolist() == [-2, 6]
    assert (
        ranges.threshold_range(gated(Sum(terms=[Term(weight=w, of=ADVERT) for w in (0.7, 0.2, 0.1)])), "accept")[1] == 1
    )
    with pytest.raises(BadInput, match="from -2 to 6"):
        ranges.check_thresholds(battery, {"accept": 7})


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gated(times(answer("fit", "rung"), 2)), "of numbers only"),
        (lambda: gated(times(times(FIT, 1e300), 1e300)), "must stay within"),
        (lambda: gated(MERIT, right=Field(path="amount")), "cannot be compared with a record's field"),
        (lambda: over(FIT, 0), "divided by zero"),
        (lambda: Sum(terms=[Term()]), "at least one answer"),
    ],
)
def test_a_sum_that_makes_no_sense_is_refused(make, message):
    with pytest.raises((ValueError, BadInput), match=message):
        make()


def test_lint_knows_what_a_sum_can_reach():
    def found(*arguments, **more):
        return [finding.check for finding in policy_findings(gated(*arguments, **more))]

    assert (found(BALANCE, value=6), found(BALANCE, value=6.5)) == ([], ["never-fires"])
    assert found(BALANCE, "==") == ["exact-number"]


def test_siftline_names_the_sum_that_it_leaves_out():
    battery = gated(times(ADVERT, 2))
    assert "Siftline has no weighted sums" in translate(battery, battery.policy.decisions[0]).notes[0]


def test_the_threshold_is_marked_on_the_chart_of_the_sum_alone():
    battery = gated(BALANCE, value=2)
    rows = [{"fit": [0, 0, 1], "advert": 0.0, "expect": {"fit": "CLOSELY", "advert": False}}]
    rows += [{"fit": [1, 0, 0], "advert": 1.0}, {"advert": 1.0}]
    spread = distribution(Study.of(battery, run_of(battery, rows)), BALANCE)
    assert (spread.bar.tolist(), spread.group.tolist()) == ([19, 0, -1], [0, 2, 2])
    assert (spread.groups[0], spread.bar_name(0)) == ("should be accept", "-2.00 to under -1.60")
    assert (marks(battery.policy, BALANCE), marks(battery.policy, FIT)) == ({"accept": 2}, {})


@pytest.mark.parametrize("total", [BALANCE, times(BALANCE, 0.001)])
def test_sliders_and_the_tuner_follow_the_whole_range_of_a_sum(total):
    battery, random = gated(total, value=0), np.random.default_rng(0)
    rows = [{"fit": (random.random(3) ** 3).tolist(), "advert": round(random.random(), 2)} for _ in range(200)]
    study, route = Study.of(battery, run_of(battery, rows)), battery.policy.decisions[0]
    values, grid = study.inputs.measure(total), scale_of(study.inputs, "accept").grid
    accepted = Curves(study, route).along(study, "accept", grid)[:, 0].sum(axis=1)
    assert accepted.tolist() == (values >= grid[:, None]).sum(axis=1).tolist()
    tried = levels(Sample.labelled(study, route, np.arange(200), np.ones(200, bool)), "accept")
    assert len(tried) > 50 and tried[0] < np.quantile(values, 0.05) < 0 < np.quantile(values, 0.95) < tried[-1]
