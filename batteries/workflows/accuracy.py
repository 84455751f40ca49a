"""A run's accuracy in one figure, for lists of runs. It never reads a sealed label.

    accuracy(Picks.of(run), battery, records, labels)

`Picks` is small and needs no labels, so a list can keep one for each run and score them again after every label.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from batteries.analysis.pairing import pair_subjects, translate
from batteries.base.arrays import Codes
from batteries.base.words import percent
from batteries.data import provenance
from batteries.data.answers import Run
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Question
from batteries.design.subjects import member_ids
from batteries.engine.pattern import levels_of
from batteries.engine.study import Study


class Accuracy(NamedTuple):
    """Of the answers that have an open label, at every level, how many are that label."""

    right: int
    labelled: int

    @property
    def share(self) -> str:
        return percent(self.right / self.labelled) if self.labelled else ""

    def __str__(self) -> str:
        return f"{self.share} ({self.right:,} of {self.labelled:,})" if self.labelled else ""


@dataclass(frozen=True, eq=False)
class Picks:
    """What a run picked for each question, under the wording that it was asked with."""

    battery: Battery
    #: By question id, a code for each row of its level: -1 without an answer, and for the wording's own examples.
    codes: dict[str, tuple[Question, Codes]]

    @classmethod
    def of(cls, run: Run) -> "Picks":
        whole, codes = Study.of(run.battery, run), {}
        for level in levels_of(run.battery):
            study = whole.level(level.name)
            for question in level.battery.questions:
                column = study.columns[question.id]
                picked = column.picked.copy()
                picked[study.example_rows] = -1
                codes[question.id] = column.question, picked
        return cls(run.battery, codes)


def accuracy(picks: Picks, battery: Battery, records: Records, labels: Labels) -> Accuracy:
    """Score a run by the present labels, which are matched to the present `battery`."""
    asked_as = {new.id: old.id for old, new in pair_subjects(picks.battery, battery)}
    is_open, right, labelled = ~provenance.sealed(records), 0, 0
    for level in levels_of(battery):
        rows = level.label_rows(records, labels)
        for subject in rows.subjects:
            question, picked = picks.codes.get(asked_as.get(subject.id, subject.id), (None, None))
            if question is None or picked is None or len(picked) != len(rows):
                continue
            wanted = rows.labels.codes[subject.id]
            if member_ids(subject) != member_ids(question):
                wanted = translate(wanted, subject, question)
            scored = is_open[rows.record_rows] & (wanted >= 0) & (picked >= 0)
            right += int(np.count_nonzero(scored & (picked == wanted)))
            labelled += int(np.count_nonzero(scored))
    return Accuracy(right, labelled)
