import pytest

from batteries.base.errors import BadInput
from batteries.design import edits, ranges
from batteries.design.battery import Battery
from batteries.design.policy import Field, Minimum
from batteries.formats.battery_json import from_document, to_document
from tests.engine.test_evaluate import QUESTIONS, gate
from tests.support.builders import answer, compare


def gated(left, value=0.5):
    return Battery(name="test", questions=QUESTIONS, policy=gate(compare(left, "<", "bar"), bar=value))


@pytest.mark.parametrize(
    ("left", "allowed"),
    [
        (answer("team", "confidence"), (0, 1)),
        (answer("harm", "position"), (0, 2)),
        (Minimum(of=(answer("angry"), answer("team", "confidence"))), (0, 1)),
        (Minimum(of=(answer("angry"), Field(path="amount"))), ranges.UNBOUNDED),
        (Field(path="amount"), ranges.UNBOUNDED),
    ],
)
def test_a_threshold_has_the_range_of_what_it_is_compared_with(left, allowed):
    assert ranges.threshold_range(gated(left), "bar") == allowed


@pytest.mark.parametrize("value", [60, -1, 1e308])
def test_an_impossible_probability_is_refused_when_entered_but_opens_when_stored(value):
    with pytest.raises(BadInput, match="“bar” must be from 0 to 1"):
        edits.enter_thresholds(gated(answer("angry")), {"bar": value})
    with pytest.raises(BadInput, match="must be from 0 to 1"):
        ranges.check_constant(gated(answer("angry")), compare(answer("angry"), "<", float(value)))
    stored = from_document(to_document(gated(answer("angry"), value)))
    assert stored.policy.values == {"bar": value}
    assert edits.enter_thresholds(stored, {"bar": 1}).policy.values == {"bar": 1}
