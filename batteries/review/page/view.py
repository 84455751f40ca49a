"""What the script of the reviewer's page works from: the policy as data, and every number that it compares."""

from typing import Any

from numpy.typing import ArrayLike

from batteries.analysis.curves import scale_of
from batteries.analysis.distribution import distribution, marks
from batteries.charts.style import outcome_colours
from batteries.design.policy import (
    And,
    Answer,
    Compare,
    Condition,
    Constant,
    Decision,
    Earlier,
    Field,
    Minimum,
    Named,
    Not,
    Operand,
    Or,
    Sum,
    ThresholdRef,
    reading,
)
from batteries.design.policy import Reading as How
from batteries.design.ranges import UNBOUNDED, threshold_range
from batteries.design.sums import measures
from batteries.engine.describe import condition_words, operand_words
from batteries.engine.evaluate import outcome_names
from batteries.review.experiment import Experiment
from batteries.review.packing import pack
from batteries.review.summary import any_reason

MAX_CHARTS = 24


def view_of(experiment: Experiment) -> dict[str, Any]:
    """Gather what the page's script needs to route, count and chart the records at any thresholds."""
    view, policy = _View(experiment), experiment.battery.policy
    return {
        "noun": experiment.level.noun,
        "decisions": [view.decision(position) for position in range(len(policy.decisions))],
        "first": policy.decisions.index(experiment.decisions[0]),
        "thresholds": [view.threshold(name) for name in policy.values],
        "charts": view.charts(),
        "columns": list(view.columns),
    }


class _View:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.study = experiment, experiment.study
        #: Packed columns, each with its position. Equal ones are held once.
        self.columns: dict[str, int] = {}

    def column(self, numbers: ArrayLike) -> int:
        """Keep a column, and give its position."""
        return self.columns.setdefault(pack(numbers), len(self.columns))

    def decision(self, position: int) -> dict[str, Any]:
        """Describe a decision: worded as it was written, and evaluated on the precomputed fields."""
        experiment, battery = self.experiment, self.experiment.battery
        written, working = battery.policy.decisions[position], self.study.battery.policy.decisions[position]
        truth, before = self.study.truth[working.id], experiment.before.get(written.name)
        steps = [(condition_words(battery, r.when, values=False), r.reason, r.outcome) for r in written.rules]
        return {
            "name": written.name,
            "outcomes": _outcomes(written),
            "applies": working.only_when and self.condition(working.only_when),
            "conditions": [self.condition(rule.when) for rule in working.rules],
            "rules": [
                {"words": words, "reason": any_reason(battery, reason), "outcome": written.positions[outcome]}
                for words, reason, outcome in [*steps, ("", written.default_reason, written.default)]
            ],
            "thresholds": battery.policy.thresholds_of(written),
            "lacking": self.column(self.study.inputs.lacking(working)),
            "right": self.column(truth.right),
            "scorable": self.column(truth.scorable),
            "misread": self.column(truth.misread),
            "before": before
            and {"outcome": self.column(before.routed.outcome), "names": outcome_names(before.routed.decision)},
        }

    def condition(self, condition: Condition) -> list[Any]:
        match condition:
            case And() | Or():
                return [condition.kind, *map(self.condition, condition.of)]
            case Not():
                return ["not", self.condition(condition.of)]
            case Compare(right=Named(ids=ids)):
                positions = self.study.battery.named_by(condition.left).positions
                right = [["number", positions[member]] for member in ids]
            case Compare(right=Constant(value=tuple(values))):
                right = [["number", value] for value in values]
            case Compare():
                right = [self.operand(condition.right, reading(condition))]
        return [condition.op, self.operand(condition.left, reading(condition)), *right]

    def operand(self, operand: Operand, how: How) -> list[Any]:
        match operand:
            case Answer() | Field() | Sum():
                return ["column", self.column(self.study.inputs.measure(operand, how))]
            case ThresholdRef():
                return ["threshold", operand.name]
            case Earlier():
                return ["earlier", [each.id for each in self.study.battery.policy.decisions].index(operand.decision)]
            case Minimum():
                return ["minimum", *(self.operand(part, how) for part in operand.of)]
        return ["number", float(self.study.inputs.operand(operand, how, {}, {}))]

    def threshold(self, name: str) -> dict[str, Any]:
        battery, scale = self.experiment.battery, scale_of(self.study.inputs, name)
        limits = threshold_range(battery, name)
        compared = [condition_words(battery, each, values=False) for each in battery.policy.comparisons_with(name)]
        return {
            "name": name,
            "value": battery.policy.values[name],
            "stops": self.experiment.stops.get(name) or sorted({*scale.grid.tolist(), battery.policy.values[name]}),
            "free": name not in self.experiment.stops,
            "limits": None if limits == UNBOUNDED else limits,
            "used": list(dict.fromkeys(compared)),
        }

    def charts(self) -> list[dict[str, Any]]:
        battery, charts = self.study.battery, []
        gates = tuple(c for name in battery.policy.values for c in battery.policy.comparisons_with(name))
        for operand in list(dict.fromkeys(measures(gates)))[:MAX_CHARTS]:
            spread = distribution(self.study, operand)
            charts.append(
                {
                    "title": operand_words(battery, operand),
                    "thresholds": list(marks(battery.policy, operand)),
                    "bottom": spread.bottom,
                    "top": spread.top,
                    "groups": spread.groups,
                    "counts": spread.counts.tolist(),
                }
            )
        return charts


def _outcomes(decision: Decision) -> list[dict[str, Any]]:
    """Describe a decision's outcomes. The last two stand for "not applicable" and "undecided"."""
    automatic = [*(outcome.automatic for outcome in decision.outcomes), None, None]
    columns = zip(outcome_names(decision), outcome_colours(decision), automatic, strict=True)
    return [{"name": name, "colour": colour, "automatic": is_automatic} for name, colour, is_automatic in columns]
