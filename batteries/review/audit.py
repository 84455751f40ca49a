"""An audit: automated production records, drawn at random and labelled blind, held to the certified limit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from batteries.analysis.certificate import as_percent
from batteries.analysis.queues import Queue
from batteries.analysis.sequential import first_broken
from batteries.base.arrays import Rows
from batteries.base.words import counted, out_of
from batteries.data.records import Records
from batteries.design.questions import answer_names
from batteries.design.subjects import judged_by
from batteries.engine.pattern import labels_of
from batteries.engine.study import Study
from batteries.review.counting import Kept
from batteries.review.drift import broken_limit
from batteries.review.periods import ERROR, Reference

#: A share of fewer judged records says too little to be shown.
_MIN_FOR_A_RATE = 20


def wrong_among(wrong: int, judged: int) -> str:
    """Say how many records are wrong, as a rate if there are enough."""
    if judged < _MIN_FOR_A_RATE:
        return f"{wrong:,} wrong among the {judged:,} checked, too few for a rate"
    return f"{out_of(wrong, judged)} wrong"


@dataclass(frozen=True)
class Result:
    """What an audit shows of one decision."""

    decision: str
    #: None without a certificate.
    limit: float | None
    judged: int
    #: The draws that are wrong, and their ids.
    mistakes: list[int]
    ids: list[str]
    #: Draws without the labels to judge them, although a later one has. The test takes them for right.
    skipped: int
    broken: bool
    #: How many were judged and wrong in the stretch that shows the limit to be broken, or else in all.
    shown_by: tuple[int, int]
    noun: str

    def as_json(self) -> dict[str, object]:
        counts = {"judged": self.judged, "wrong": len(self.mistakes), "skipped": self.skipped}
        return {"decision": self.decision, "limit": self.limit, **counts, "broken": self.broken}

    def __str__(self) -> str:
        judged, wrong = self.shown_by
        if self.broken and self.limit:
            stretch = "the audit" if judged == self.judged else "a stretch of the audit"
            return f"{broken_limit(ERROR, self.decision, self.limit, out_of(wrong, judged), self.noun)} in {stretch}."
        if not judged:
            return f"No {self.noun} of “{self.decision}” has been audited, so the share that is wrong is not known."
        words = f"The audit of “{self.decision}” has {wrong_among(wrong, judged)}."
        if self.limit is None:
            words += " There is no certified limit to test."
        elif wrong <= self.limit * judged and judged < _MIN_FOR_A_RATE:
            words += f" Label more to test the limit of {as_percent(self.limit)}."
        elif wrong > self.limit * judged:
            words += f" That is over the limit of {as_percent(self.limit)}, but may be chance: label more."
        else:
            words += f" That is within the limit of {as_percent(self.limit)}."
        if self.skipped:
            words += f" It would miss any mistake in the {counted(self.skipped, self.noun)} passed over."
        return words


@dataclass(frozen=True, eq=False)
class Audit:
    """The records drawn so far, in order."""

    reference: Reference
    draws: Sequence[Kept]
    #: With a line for each draw and the labels given, and each draw's row in it.
    study: Study
    rows: Rows

    @cached_property
    def queue(self) -> Queue:
        """What a person is asked, which is what the certificate's own labels had to say."""
        level, whole = self.reference.level, self.reference.battery
        rows = level.label_rows(self.records, labels_of(whole, self.records))
        return Queue(level, rows, judged_by(level.battery, self.reference.audited, rows.subjects), at_random=True)

    @property
    def waiting(self) -> Rows:
        """The rows that still need a label, in order."""
        return self.queue.waiting(self.rows[self.firsts])

    @property
    def records(self) -> Records:
        return self.study.whole_run.records

    def differences(self, row: int) -> str:
        """Say which of a row's answers are not its labels."""
        found = []
        for question, column in self.study.columns.items():
            pick, label, names = (
                column.picked[row],
                self.study.labels.codes[question][row],
                answer_names(column.question),
            )
            if pick != label and min(pick, label) >= 0:
                found.append(f"{column.question.key}: {names[pick]} → {names[label]}")
        return "; ".join(found)

    @cached_property
    def firsts(self) -> Rows:
        """The draws that are no copy of an earlier one."""
        return np.sort(np.unique(np.array([each.twin for each in self.draws], np.uint64), return_index=True)[1])

    @cached_property
    def results(self) -> list[Result]:
        return list(self._results())

    def _results(self) -> Iterator[Result]:
        """Test in the order of drawing, whatever the order of labelling.

        The evidence is then never more than if every draw had its right label, whichever were skipped, and why.
        """
        decisions, firsts = self.reference.audited, dict[tuple[int, str], int]()
        again = np.array([firsts.setdefault((d.twin, d.period), n) != n for n, d in enumerate(self.draws)], bool)
        for decision in decisions:
            routed, truth = self.study.routed[decision.id], self.study.truth[decision.id]
            wrong, limits = truth.wrong(routed)[self.rows], self.reference.limits.get(decision.name)
            # A wrong message counts once in a period, since it may be one arrival that was logged again.
            draws = np.flatnonzero(routed.automated[self.rows] & ~(wrong & again))
            judged, wrong = truth.scorable[self.rows][draws], wrong[draws]
            end = limits and first_broken(wrong, limits.error, (1 - limits.confidence) / len(decisions))
            stretch = slice(None)
            if limits and end and wrong.sum() <= 1.5 * limits.error * judged.sum():
                excess = np.append(0, np.cumsum(wrong[:end] - 1.5 * limits.error))
                stretch = slice(int(excess[:-1].argmin()), end)
            yield Result(
                decision.name,
                limits.error if limits else None,
                int(judged.sum()),
                draws[wrong].tolist(),
                [self.study.run.records.ids[row] for row in self.rows[draws[wrong]].tolist()],
                int((~np.trim_zeros(judged, "b")).sum()),
                bool(end),
                (int(judged[stretch].sum()), int(wrong[stretch].sum())),
                self.reference.level.noun,
            )
