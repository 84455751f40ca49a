"""Labelling, one at a time, the rows whose answer differs between two runs."""

import numpy as np

from batteries.analysis.pairing import Pairing
from batteries.analysis.queues import Queue, random_order
from batteries.base.arrays import Rows
from batteries.design.subjects import Subject, judged_by
from ui.labeller import component, opened
from ui.labeller.component import Json
from ui.labeller.opened import Home
from ui.labeller.queues import Labeller


def cards(pairing: Pairing, subject: Subject, unlabelled: Rows, home: Home | None) -> None:
    """Ask for the labels that would judge some rows. Each run's answer has a key."""
    home, connection = opened.connect(home)
    level, rows = opened.rows_like(pairing.after, home)
    if level is None or rows is None or not (asked := judged_by(pairing.after.battery, [subject], rows.subjects)):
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
