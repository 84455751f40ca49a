"""Labels of a sift's items and picks: as people type them, and as the Labels page writes them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.engine.pattern import labels_of, level_named, pattern
from batteries.engine.sealing import eligible
from batteries.workflows import labelling
from batteries.workflows.labelling import Edit
from tests.support.sifting import sample
from tests.workflows.test_labelling import Bench

GEAR = [{"sku": "C1", "name": "Headlamp"}, {"sku": "C2", "name": "Tent, small"}, {"sku": "C3", "name": "Stove"}]


def matched(expect, items=GEAR):
    """The labels of one record's items and pick, and what the Records page would list."""
    battery = pattern("sift").read(json.dumps({"request": "Camping", "gear": GEAR}).encode(), "Gear").battery
    records = Records.of([Record("r", {"request": "Camping", "gear": items}, expect)])
    labels = labels_of(battery, records)
    fits, pick = (level_named(battery, name).label_rows(records, labels).labels for name in ("Items", "Picks"))
    return fits.codes["fits"].tolist(), int(pick.codes["pick"][0]), [each.typed for each in labels.unmatched]


@pytest.mark.parametrize(
    ("typed", "fits", "listed"),
    [
        (["Headlamp"], [1, 0, 0], []),
        ("C2; C1", [1, 1, 0], []),
        ("c3, headlamp", [1, 0, 1], []),
        ("Tent, small", [0, 1, 0], []),
        ("Tent, small; Stove", [0, 1, 1], []),
        ("['C2', 'C3']", [0, 1, 1], []),
        ([], [0, 0, 0], []),
        ("none", [0, 0, 0], []),
        ({"Stove": "yes", "C1": False}, [0, -1, 1], []),
        ({"C1": "perhaps", "C9": True, "C2": True}, [-1, 1, -1], ["perhaps", "C9"]),
        (["C1", "Kettle"], [-1, -1, -1], ["Kettle"]),
        (True, [-1, -1, -1], ["true"]),
    ],
)
def test_names_of_items_are_matched_or_listed(typed, fits, listed):
    assert matched({"fits": typed}) == (fits, -1, listed)


@pytest.mark.parametrize(
    ("typed", "place", "listed"),
    [("C2", 1, []), ("stove", 2, []), (["C1"], 0, []), ("None of these", 3, []), ("Kettle", -1, ["Kettle"])],
)
def test_the_name_of_a_pick_is_matched_or_listed(typed, place, listed):
    assert matched({"pick": typed})[1:] == (place, listed)


def test_a_name_that_two_items_share_is_listed():
    assert matched({"fits": ["Stove"]}, [*GEAR, {"sku": "C4", "name": "Stove"}]) == ([-1] * 4, -1, ["Stove"])


@pytest.fixture
def unlabelled(workspace):
    _, run = sample()
    return Bench(workspace, replace(run, records=replace(run.records, expect=["{}"] * len(run))))


def label(bench, how, *edits):
    return labelling.label(bench.workspace, bench.saved, bench.id, edits, how)


def test_the_rows_to_label_are_those_that_are_judged(workspace):
    bench = Bench(workspace, sample()[1])
    for name, subject in (("Records", "branch"), ("Items", "fits"), ("Picks", "pick")):
        rows, study = bench.queue([], name).rows, bench.study.level(name)
        assert [rows.shown(row).id for row in range(len(rows))] == study.run.records.ids
        assert (rows.labels.codes[subject] == study.labels.codes[subject]).all()
        order = np.array([5, 0, 3])
        assert rows.rows_of(order).tolist() == [n for r in order for n in np.flatnonzero(rows.record_rows == r)]


def test_items_and_picks_are_labelled_and_undone_like_any_label(unlabelled):
    bench = unlabelled
    first = label(bench, "random", Edit(0, "fits", "true", 3))
    label(bench, "random", Edit(0, "fits", "false", 1), Edit(0, "pick", "item 4"), Edit(1, "pick", "none_of_these"))
    assert bench.records[0].expect == {"fits": {"sds": True, "jigsaw": False}, "pick": "sds"}
    assert bench.study.level("Items").labels.codes["fits"][:5].tolist() == [-1, 0, -1, 1, -1]
    picks = bench.study.level("Picks")
    assert [picks.battery.by_id["pick"].names[code] for code in picks.labels.codes["pick"][:2]] == [
        "item 4",
        "none_of_these",
    ]
    bench.undo(first)
    assert bench.records[0].expect == {"fits": {"jigsaw": False}, "pick": "sds"}
    bench.undo()
    assert set(bench.records.expect) == {"{}"}


def test_correcting_one_item_keeps_the_rest_of_its_list_and_their_place_in_the_sample(workspace):
    bench = Bench(workspace, sample()[1])
    label(bench, "picked", Edit(0, "fits", "true", 2))
    assert bench.study.level("Items").labels.codes["fits"][:5].tolist() == [0, 0, 1, 1, 0]
    assert not provenance.chosen_as(bench.records, "picked").any()


def test_a_picked_item_alone_stays_out_of_a_certificate_until_the_random_queue_has_asked_again(unlabelled):
    bench = unlabelled

    def certifying(level, decision):
        study = bench.study.level(level)
        return np.flatnonzero(eligible(study, study.battery.policy.decision(decision))).tolist()

    label(bench, "picked", Edit(0, "fits", "true", 0), Edit(0, "fits", "true", 1))
    label(bench, "random", Edit(0, "fits", "true", 1), Edit(0, "fits", "true", 2), Edit(0, "branch", "lend"))
    assert certifying("Items", "sift") == [1, 2] and certifying("Records", "route") == [0]
    fits = bench.saved.battery.by_id["fits"]
    assert bench.queue([fits], "Items").lacking["fits"][:4].tolist() == [True, False, False, True]
