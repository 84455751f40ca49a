"""The fields that the item template and the overruling rule name."""

import pytest

from batteries.backends.endpoint import Endpoint
from batteries.backends.live import Live
from batteries.backends.runner import ask
from batteries.base.errors import BadInput
from batteries.engine.study import Study
from batteries.patterns.sift import PATTERN, build
from batteries.patterns.sift.known_fields import KnownFields
from batteries.patterns.sift.overruling import Limit, limit_of, set_limit
from batteries.patterns.sift.plan import Plan
from tests.support.sifting import result_of, sample


@pytest.mark.parametrize(("typed", "number"), [("8", 8), (" $8 ", 8), ("7.5", 7.5), ("1.1250", 1.125)])
def test_a_number_limits_the_pick(typed, number):
    battery, run = sample()
    battery = set_limit(battery, Limit.typed("item.fee", ">", typed))
    assert limit_of(battery) == ("fee", ">", number) == Limit.typed("fee", ">", limit_of(battery).bound_text)
    study = Study.of(battery, run)
    picks = [result for row in range(12) if (result := result_of(study, row))["picked"]]
    assert picks and all((each["selected"] is None) == (each["picked"]["fee"] > number) for each in picks)


@pytest.mark.parametrize(
    ("item_field", "bound", "message"),
    [
        ("fea", "budget", "No item has the field “fea”. They have id, name, use, fee."),
        ("fee", "budgte", "No record has the field “budgte”"),
        ("name", "10", "No item has a number in its field “name”"),
        ("fee", "1,250", "not clear as a number"),
        ("fee", "", "needs a field of the item, and a number"),
    ],
)
def test_a_limit_that_could_never_be_decided_is_refused(item_field, bound, message):
    battery, run = sample()
    with pytest.raises(BadInput, match=message):
        KnownFields(Plan(battery), run.records).check_limit(Limit.typed(item_field, ">", bound))


def test_the_counts_add_up_and_name_a_field_that_is_lacking():
    battery, run = sample()
    report = PATTERN.report(Study.of(set_limit(battery, Limit("fee", ">", "budgte")), run))
    pick = report.figures["pick"]
    assert sum(pick["outcomes"].values()) + pick["unanswered"] + pick["undecided"] == len(run)
    assert f"{len(run)} undecided (T-01 has no number in field budgte)" in report.lines[-1]


def test_a_template_that_gives_blanks_is_refused_and_sends_nothing(standin):
    battery, run = sample()
    known = KnownFields(Plan(battery), run.records)
    known.check_template("{name}: {use}")
    with pytest.raises(BadInput, match="No item has the field “ues”"):
        known.check_template("{name}: {ues}")
    asked = ask(build.set_description(battery, "{nmae}: {ues}"), run.records.take([0]), Live(Endpoint.at()))
    assert "would be blank" in asked.errors[0] and not standin.bodies
