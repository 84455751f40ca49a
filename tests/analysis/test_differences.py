import pytest

from batteries.analysis.differences import BEHAVIOUR, Move, diff_lines, differences, moved_thresholds
from batteries.design import edits
from tests.support.evidence import BATTERY


def _with_reason(battery):
    return edits.change_decision(battery, "route", lambda decision: decision.replace(default_reason="fine"))


def _with_references(battery):
    thresholds = [each.replace(reference=0.5) for each in battery.policy.thresholds]
    return battery.replace(policy=battery.policy.replace(thresholds=thresholds))


@pytest.mark.parametrize(
    ("edit", "kind", "line"),
    [
        (lambda b: b.replace(name="Other"), "notes", "+ Other"),
        (lambda b: b.replace(model="jev-9"), "model", "+ jev-9"),
        (lambda b: b.replace(fields=("body",)), "fields", "+ fields: body"),
        (lambda b: edits.change_question(b, "angry", instructions="Cross?"), "wording", "+ Noul: Cross?"),
        (lambda b: edits.change_question(b, "angry", key="cross"), "wording", "+ key: cross"),
        (lambda b: edits.change_option(b, "team", "bugs", description="Faults"), "wording", "+ bugs: Faults"),
        (lambda b: edits.change_option(b, "team", "bugs", value=7), "notes", "+ bugs = 7"),
        (lambda b: edits.move_question(b, "team", 1), "notes", "+ angry"),
        (lambda b: edits.set_thresholds(b, {"sure": 0.7}), "threshold", "+ team confidence < sure (0.7)"),
        (lambda b: edits.rename_threshold(b, "sure", "bar"), "notes", "+ review if team confidence < bar (0.6)"),
        (_with_references, "notes", "+ sure has the reference value 0.5"),
        (_with_reason, "notes", "+ reason: fine"),
    ],
)
def test_every_edit_shows_and_only_some_change_behaviour(edit, kind, line):
    found = differences(BATTERY, edit(BATTERY))
    assert any(line in lines for lines in diff_lines(found, [kind]).values())
    assert any(each.kind in BEHAVIOUR for each in found) == (kind in BEHAVIOUR)


def test_ids_are_no_difference():
    assert not differences(BATTERY, BATTERY.canonical)


def test_a_threshold_is_followed_through_a_rename():
    later = edits.set_thresholds(edits.rename_threshold(BATTERY, "sure", "bar"), {"bar": 0.7})
    assert moved_thresholds(BATTERY, later) == [Move("bar", 0.6, 0.7)]
