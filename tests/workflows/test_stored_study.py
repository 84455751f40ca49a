"""A cached study must be the one that loading afresh gives, whatever has changed since."""

from collections import Counter

import numpy as np
import pytest

from batteries.data import provenance
from batteries.design.edits import set_thresholds
from batteries.engine.pattern import levels_of
from batteries.store import bindings, record_sets, runs, versions
from batteries.workflows import labelling
from batteries.workflows.labelling import Edit
from batteries.workflows.samples import install_sample
from batteries.workflows.stored_study import StudyLoader


class Keeper:
    """A cache that forgets nothing, and so shows any key that leaves something out."""

    def __init__(self):
        self.values, self.made = {}, Counter()

    def __call__(self, step, key, compute):
        if (step, key) not in self.values:
            self.values[step, key] = compute()
            self.made[step] += 1
        return self.values[step, key]


def opened(loader, battery_id):
    """What each level's studies say, visible and whole."""
    workspace = loader.workspace
    saved, [info] = versions.load(workspace, battery_id), runs.listing(workspace, battery_id).values()
    record_set = record_sets.listing(workspace)[info.record_set]
    return [
        (study.tallies, {s: codes.tolist() for s, codes in study.labels.codes.items()}, study.run.records.provenance)
        for level in levels_of(saved.battery)
        for study in loader.study(saved, info, record_set, level.name)
    ]


@pytest.mark.parametrize(
    ("sample", "question", "threshold"), [("support", 0, 0), ("sift", "fits", "keep_at")], ids=["plain", "levels"]
)
def test_the_cache_follows_labels_meanings_thresholds_and_wording(workspace, sample, question, threshold):
    saved, keeper = install_sample(workspace, sample), Keeper()
    [record_set] = record_sets.listing(workspace)
    battery = saved.battery
    question = battery.by_id.get(question) or battery.questions[0]
    threshold = threshold or battery.policy.thresholds[0].name
    reworded = [each.replace(instructions="Other words?") if each is question else each for each in battery.questions]

    def edit(changed):
        versions.save(workspace, versions.load(workspace, saved.id), changed, "Edit")

    def forget_column():
        known = bindings.load(workspace, saved.id, record_set)
        bindings.save(workspace, saved.id, record_set, known | {question.id: known[question.id].replace(column="none")})

    changes = [
        lambda: labelling.label(workspace, saved, record_set, [Edit(0, question.id, None)], "picked"),
        lambda: labelling.unseal(workspace, battery, record_set),
        lambda: edit(set_thresholds(battery, {threshold: 0.05})),
        forget_column,
        lambda: edit(battery.replace(questions=reworded)),
    ]
    before = opened(StudyLoader(workspace, keeper), saved.id)
    for change in changes:
        change()
        after = opened(StudyLoader(workspace, keeper), saved.id)
        assert after == opened(StudyLoader(workspace), saved.id) != before
        before = after
    assert (keeper.made["records"], keeper.made["answers"], keeper.made["unlabelled"]) == (1, 1, 2)


def test_a_visible_study_has_no_sealed_label(workspace):
    saved = install_sample(workspace, "support")
    [info], [record_set] = runs.listing(workspace, saved.id).values(), record_sets.listing(workspace).values()
    visible, whole = StudyLoader(workspace).study(saved, info, record_set)
    sealed = provenance.sealed(whole.run.records)
    assert np.max([codes[sealed] for codes in visible.labels.codes.values()]) == -1
    assert np.max([codes[sealed] for codes in whole.labels.codes.values()]) >= 0
