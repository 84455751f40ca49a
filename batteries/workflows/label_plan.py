"""Labelling towards a certificate: how many labels it takes, and which records need none."""

from dataclasses import dataclass

import numpy as np

from batteries.analysis.slices import Slice, groups_by
from batteries.base.arrays import Mask
from batteries.base.errors import BadInput
from batteries.data import provenance
from batteries.engine.study import Study
from batteries.store.workspace import Workspace
from batteries.workflows.certify import Goal, Place, plan_run


@dataclass(frozen=True, eq=False)
class LabelPlan:
    """As much of a plan as labelling needs."""

    #: The limits, in words.
    goal: str
    #: The labels that can certify, and the records with any label, when the plan was made.
    labels: int
    labelled_records: int
    needed: int | None
    advice: str
    #: By record: those that no setting with a chance would automate. None if the limits need every record.
    needless: Mask | None

    def labels_after(self, labelled_records: int) -> int:
        """Estimate the labels that can certify once some number of records has any."""
        return max(self.labels + labelled_records - self.labelled_records, 0)


def towards(workspace: Workspace, whole: Study, goal: Goal, place: Place) -> LabelPlan:
    """Plan the labelling for a goal."""
    plan = plan_run(workspace, whole, goal, place)
    study, needless = plan.trial.study, plan.needless
    return LabelPlan(
        goal=plan.trial.limits.words(noun=study.noun),
        labels=plan.labels,
        labelled_records=int(np.count_nonzero(provenance.labelled(whole.run.records))),
        needed=plan.labels_needed,
        advice=plan.advice(),
        needless=None if needless is None else _records_with(study, needless) & ~_records_with(study, ~needless),
    )


def records_in(whole: Study, decision_id: str, part: Slice) -> Mask | None:
    """Find the records that have a row in a slice, or give None if the battery or the records have changed."""
    if all(decision.id != decision_id for decision in whole.battery.policy.decisions):
        return None
    study = whole.deciding(decision_id)[0]
    try:
        slicing = groups_by(study, part.column)
    except BadInput:
        return None
    return (
        _records_with(study, slicing.codes == slicing.names.index(part.value)) if part.value in slicing.names else None
    )


def _records_with(study: Study, rows: Mask) -> Mask:
    found = np.zeros(len(study.whole_run), bool)
    found[study.record_rows(np.flatnonzero(rows))] = True
    return found
