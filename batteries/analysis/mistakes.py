"""Which records a question or decision got right and wrong. Reports count these, and pages open them."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from batteries.base.arrays import Codes, Floats, Mask, Rows
from batteries.design.policy import Answer, Decision, find
from batteries.design.subjects import Subject, member_names
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study


@dataclass(frozen=True, eq=False)
class Marked:
    """One question's answers, or one decision's outcomes, beside what they should have been."""

    study: Study
    subject: Subject
    #: What `right` and `actual` index into.
    names: tuple[str, ...]
    right: Codes
    actual: Codes
    #: Records with a current answer or an outcome, and those of them that have the labels to judge it by.
    given: Mask
    judged: Mask
    #: Among the judged. For a decision these are automated records alone.
    wrong: Mask

    @cached_property
    def confidence(self) -> Floats:
        """Each record's confidence. For a decision, that of the least confident answer that it reads."""
        subject, columns = self.subject, self.study.columns
        if not isinstance(subject, Decision):
            return columns[subject.id].confidence
        read = {answer.question for answer in find(Answer, subject.conditions)}
        return reduce(np.fmin, (columns[question].confidence for question in read), np.ones(len(self.study)))

    def worst_first(self, chosen: Mask) -> Rows:
        """Order the chosen rows: wrong before right, and then from the most confident down."""
        rows = np.flatnonzero(chosen)
        return rows[np.argsort(-self.confidence[rows] - 2 * self.wrong[rows], kind="stable")]

    def actual_words(self, row: int) -> str:
        """Name a row's answer or outcome, with a cross if it is wrong, and the cause if the name does not show it."""
        name = self.names[int(self.actual[row])]
        if not self.wrong[row]:
            return name
        if isinstance(self.subject, Decision) and self.actual[row] == self.right[row]:
            return f"{name}, but {misread_words(self.study, self.subject, row)} ✗"
        return f"{name} ✗"


def mark(study: Study, subject: Subject, within: Mask | None = None) -> Marked:
    """Mark each record as right or wrong for one question or decision. `within` narrows that to a slice."""
    inside = np.True_ if within is None else within
    if isinstance(subject, Decision):
        routed, truth = study.routed[subject.id], study.truth[subject.id]
        given = ~study.inputs.lacking(subject) & inside
        judged, wrong = given & truth.scorable, given & truth.wrong(routed)
        return Marked(study, subject, outcome_names(subject), truth.right, routed.outcome, given, judged, wrong)
    column, labels = study.columns[subject.id], study.labels.codes[subject.id]
    given = column.answered & inside
    judged = given & (labels >= 0)
    wrong = judged & (labels != column.picked)
    return Marked(study, subject, member_names(subject), labels, column.picked, given, judged, wrong)


def misread_words(study: Study, decision: Decision, row: int) -> str:
    """Say what is wrong with a row that has the right outcome: the answers which that outcome acts on."""
    outcome = decision.outcomes[study.truth[decision.id].right[row]]
    keys = [
        study.battery.by_id[question].key
        for question in study.battery.acts_on(decision, outcome)
        if study.labels.codes[question][row] not in (-1, study.columns[question].picked[row])
    ]
    # A pattern may check more than the labels of single questions, such as a whole call.
    return f"{' and '.join(keys) or 'an answer'} {'are' if len(keys) > 1 else 'is'} wrong"


def scored(marked: Marked) -> Mask:
    """Find the records that an error rate is a share of. A decision is judged on those that it automates."""
    if isinstance(marked.subject, Decision):
        return marked.judged & marked.study.routed[marked.subject.id].automated
    return marked.judged
