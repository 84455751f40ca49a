"""How one measure of a question is spread over the records, split by their labels."""

from dataclasses import dataclass

import numpy as np

from batteries.base.arrays import Codes, Mask, Rows
from batteries.design.policy import Answer, Policy, Sum, ThresholdRef, find, gives_name
from batteries.design.questions import Noul
from batteries.design.sums import bounds, measures
from batteries.engine.study import Study

BINS = 20


@dataclass(frozen=True, eq=False)
class Distribution:
    """A histogram of one measure, stacked in three groups by the records' labels."""

    #: The options that the bars stand for, or else None and the ends of a scale.
    names: tuple[str, ...] | None
    bottom: float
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
        start, end = (self.bottom + each * (self.top - self.bottom) / BINS for each in (bar, bar + 1))
        return f"{start:.2f} to {'' if bar == BINS - 1 else 'under '}{end:.2f}"


def distribution(study: Study, operand: Answer | Sum) -> Distribution:
    """Sort the records into bars by a measure or sum of answers, and into groups by their labels."""
    values = study.inputs.measure(operand)
    names = study.battery.named_by(operand).names if gives_name(operand) else None
    bottom, top = (round(end, 12) for end in bounds(operand, study.battery.by_id))
    top = top if top > bottom else bottom + 1
    if names:
        bar = values
    else:
        # Bins are closed below, like `>=`. The nudge keeps 0.35, which is 0.3499…, in the bin that starts there.
        place = np.clip((values - bottom) * (BINS / (top - bottom)) + 1e-9, 0, BINS - 1)
        bar = np.where(np.isnan(values), -1, place).astype(np.int16)
    groups, first, unseen = _by_outcome(study, operand) if isinstance(operand, Sum) else _by_label(study, operand)
    group = np.where(unseen, 2, ~first).astype(np.int16)
    bars = len(names) if names else BINS
    counts = np.bincount((bar + 1) * 3 + group, minlength=(bars + 1) * 3).reshape(-1, 3)[1:].T
    return Distribution(names, bottom, top, (*groups, "not checked"), counts, bar, group)


#: The names of two groups, the records of the first, and the records of neither.
_Groups = tuple[tuple[str, str], Mask, Mask]


def _by_label(study: Study, operand: Answer) -> _Groups:
    column, labels = study.columns[operand.question], study.labels.codes[operand.question]
    if isinstance(column.question, Noul) and operand.measure == "value":
        return ("is true", "is false"), labels == 1, labels < 0
    if operand.option is None:
        return ("wrong", "right"), labels != (column.top if operand.measure == "top" else column.picked), labels < 0
    owner = study.battery.named_by(operand)
    position = owner.positions[operand.option]
    name = f"{owner.names[position]} or higher" if operand.measure == "at_least" else owner.names[position]
    first = labels >= position if operand.measure == "at_least" else labels == position
    return (f"is {name}", "is not"), first, labels < 0


def _by_outcome(study: Study, total: Sum) -> _Groups:
    """Group by whether the first rule that reads a sum gives the right outcome, since a sum has no label."""
    decision = next(each for each in study.battery.policy.decisions if total in measures(each.conditions))
    outcome = next((rule.outcome for rule in decision.rules if total in measures(rule.when)), decision.default)
    truth, groups = study.truth[decision.id], (f"should be {decision.outcome(outcome).name}", "should not")
    return groups, truth.right == decision.positions[outcome], ~truth.scorable


def marks(policy: Policy, operand: Answer | Sum) -> dict[str, float]:
    """Give the thresholds that a measure is compared with, and their values."""
    comparisons = [c for decision in policy.decisions for c in decision.comparisons if operand in measures(c)]
    return {found.name: policy.values[found.name] for found in find(ThresholdRef, tuple(comparisons))}
