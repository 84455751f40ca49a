"""Siftline's measure of a recipe: the accuracy of its worst question."""

from collections.abc import Sequence
from dataclasses import dataclass

from batteries.engine.study import Study
from batteries.formats.siftline.judge import answers


@dataclass(frozen=True)
class Accuracy:
    key: str
    #: Records with both a label and an answer, those sent to review included.
    asserted: int
    matched: int

    @property
    def share(self) -> float:
        return self.matched / self.asserted


def accuracies(study: Study) -> list[Accuracy]:
    """Work out Siftline's accuracy for each question that has labels."""
    found = []
    for question in study.battery.questions:
        labels, column = study.labels.codes[question.id], study.columns[question.id]
        if (asserted := (labels >= 0) & column.answered).any():
            matched = asserted & (labels == answers(column))
            found.append(Accuracy(question.key, int(asserted.sum()), int(matched.sum())))
    return found


def lowest_words(found: Sequence[Accuracy]) -> str:
    if not found:
        return "No answered record has a label, so there is no accuracy to report."
    worst = min(found, key=lambda accuracy: accuracy.share)
    return (
        f"Lowest accuracy, as Siftline measures it: {worst.matched:,} of {worst.asserted:,} ({worst.share:.1%}), "
        f"on “{worst.key}”."
    )
