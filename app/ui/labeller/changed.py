"""Labelling, one at a time, the rows whose answer differs between two runs."""

from collections.abc import Sequence

import numpy as np

from batteries.analysis.pairing import Pairing
from batteries.analysis.queues import Queue, random_order
from batteries.base.arrays import Rows
from batteries.data.label_rows import LabelRows
from batteries.design.policy import Answer, Decision, find
from batteries.design.subjects import Subject
from batteries.engine.study import Study
from ui.labeller import component, opened
from ui.labeller.component import Json
from ui.labeller.opened import Home
from ui.labeller.queues import Labeller


def cards(pairing: Pairing, subject: Subject, unlabelled: Rows, home: Home | None) -> None:
    """Ask for the labels that would judge some rows. Each run's answer has a key."""
    home, connection = opened.connect(home)
    level, rows = opened.rows_like(pairing.after, home)
    if level is None or rows is None or not (asked := _judged_by(pairing.after, subject, rows)):
        return
    # Shuffled, so that those labelled so far are a fair sample of the changes.
    unlabelled = unlabelled[np.argsort(random_order(len(pairing.after))[unlabelled])]
    stored = opened.locate(pairing.after, unlabelled, rows)
    unlabelled, stored = unlabelled[stored >= 0], stored[stored >= 0]

    def answers(row: int, subject_id: str) -> list[Json]:
        paired = int(unlabelled[stored == row][0])
        after, before = (component.answers(study, paired, subject_id) for study in (pairing.after, pairing.before))
        if not (after and before) or after[0]["id"] == before[0]["id"]:
            return after
        return [after[0] | {"title": "After"}, before[0] | {"title": "Before"}]

    queue = Queue(level, rows, asked, at_random=False)
    labeller = Labeller(home.saved.id, home.record_set.id, f"changed:{subject.id}", queue, answers, None, connection)
    labeller.cards(queue.waiting(stored))


def _judged_by(study: Study, subject: Subject, rows: LabelRows) -> Sequence[Subject]:
    """List what must be labelled to judge a subject: for a decision, the questions that it reads and acts on."""
    wanted = {subject.id}
    if isinstance(subject, Decision):
        read = {answer.question for answer in find(Answer, tuple(study.battery.policy.behind(subject)))}
        acted_on = {question for outcome in subject.outcomes for question in study.battery.acts_on(subject, outcome)}
        wanted = read | acted_on or wanted
    return [each for each in rows.subjects if each.id in wanted]
