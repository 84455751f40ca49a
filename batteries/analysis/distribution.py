"""How one measure of a question is spread over the records, split by their labels."""

from dataclasses import dataclass

import numpy as np

from batteries.base.arrays import Codes, Rows
from batteries.design.policy import Answer, Policy, ThresholdRef, find, gives_name
from batteries.design.questions import Noul
from batteries.engine.study import Study

BINS = 20


@dataclass(frozen=True, eq=False)
class Distribution:
    """A histogram of one measure, stacked in three groups by the records' labels."""

    #: The options that the bars stand for, or else None and the top of a scale that starts at 0.
    names: tuple[str, ...] | None
    top: float
    #: The rarer or more troubling group comes first, and last those whose label is missing or sealed.
    groups: tuple[str, str, str]
    #: A row per group and a column per bar.
    counts: Rows
    #: Per record. An unanswered one is in no bar.
    bar: Codes
    group: Codes

    def rows(self, bar: int) -> Rows:
        """List the records of one bar, group by group."""
        rows = np.flatnonzero(self.bar == bar)
        return rows[np.argsort(self.group[rows], kind="stable")]

    def bar_name(self, bar: int) -> str:
        """Name a bar by its option or its range."""
        if self.names:
            return self.names[bar]
        return f"{bar * self.top / BINS:.2f} to {'' if bar == BINS - 1 else 'under '}{(bar + 1) * self.top / BINS:.2f}"


def distribution(study: Study, operand: Answer) -> Distribution:
    """Sort the records into bars by one measure of an answer, and into groups by their labels."""
    column, labels = study.columns[operand.question], study.labels.codes[operand.question]
    values, top = study.inputs.measure(operand), 1.0
    names = study.battery.named_by(operand).names if gives_name(operand) else None
    if names:
        bar = values
    else:
        if operand.measure == "position":
            top = len(study.battery.named_by(operand).names) - 1
        # Bins are closed below, like `>=`. The nudge keeps 0.35, which is 0.3499…, in the bin that starts there.
        bar = np.where(column.answered, np.minimum(values * (BINS / top) + 1e-9, BINS - 1), -1).astype(np.int16)

    if isinstance(column.question, Noul) and operand.measure == "value":
        groups, first = ("is true", "is false"), labels == 1
    elif operand.option is not None:
        owner = study.battery.named_by(operand)
        position = owner.positions[operand.option]
        name = f"{owner.names[position]} or higher" if operand.measure == "at_least" else owner.names[position]
        first = labels >= position if operand.measure == "at_least" else labels == position
        groups = f"is {name}", "is not"
    else:
        groups, first = ("wrong", "right"), labels != (column.top if operand.measure == "top" else column.picked)
    group = np.where(labels < 0, 2, ~first).astype(np.int16)
    bars = len(names) if names else BINS
    counts = np.bincount((bar + 1) * 3 + group, minlength=(bars + 1) * 3).reshape(-1, 3)[1:].T
    return Distribution(names, top, (*groups, "label unseen"), counts, bar, group)


def marks(policy: Policy, operand: Answer) -> dict[str, float]:
    """Give the thresholds that a measure is compared with, and their values."""
    comparisons = [c for decision in policy.decisions for c in decision.comparisons if operand in find(Answer, c)]
    return {found.name: policy.values[found.name] for found in find(ThresholdRef, tuple(comparisons))}
