"""What a certificate would take, foretold from the answers and the open labels. No sealed label is read."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from batteries.analysis.tuning.forecast import Forecast
from batteries.analysis.tuning.looks import ERROR_LIMITS, planned_sizes
from batteries.analysis.tuning.trial import MIN_LABELS, Trial
from batteries.base.arrays import Mask
from batteries.base.words import counted
from batteries.data import provenance

# Labels are enough at this part of the chance that any number of them has, which must itself be better than even.
_ENOUGH, _REACHABLE, _OUT_OF_REACH = 0.92, 0.6, 0.05
# Once they have a fair part of that chance, they are also enough at this many times as many.
_FAIR, _MAX_MARGIN = 0.75, 1.7
_LIKELY = 0.8
# The numbers of labels that are considered: this many steps up from where a flawless test first passes.
_STEP, _STEPS, _LATER_LOOKS, _MIN_MORE = 1.15, 38, 12, 10
_DRAWN_POINTS, _CANDIDATES_ROUTED = 10, 6


@dataclass(frozen=True)
class PlanPoint:
    """What to expect of an attempt with some number of fairly chosen labels."""

    labels: int
    #: The chance of a certificate, and the mean share automated, counting 0 where there is none.
    chance: float
    automated: float

    @property
    def if_certified(self) -> float:
        return self.automated / self.chance if self.chance else 0.0


@dataclass(frozen=True, eq=False)
class Plan:
    """The labels that a trial needs. Its figures are estimates, worked out when they are asked for."""

    trial: Trial
    #: Whether half of the labels to come are sealed, as in the app.
    sealing_half: bool = False
    #: Whether the attempt has been made with the present labels, so that only more can change its result.
    is_spent: bool = False
    #: Whether these limits have been certified already.
    is_met: bool = False
    _points: dict[int, PlanPoint] = field(default_factory=dict, repr=False)

    @property
    def labels(self) -> int:
        """The records whose labels can certify now."""
        return self.trial.supply.fair

    @cached_property
    def unlabelled(self) -> int:
        """The records that are left to label."""
        trial = self.trial
        return int(np.count_nonzero(trial.supply.decided & ~trial.study.truth[trial.decision.id].scorable))

    @cached_property
    def _open(self) -> Mask:
        supply = self.trial.supply
        return supply.spread(supply.labelled & ~supply.sealed) & ~provenance.chosen_as(
            self.trial.study.run.records, "picked"
        )

    @property
    def open_labels(self) -> int:
        """The records whose labels the forecast reads."""
        return int(np.count_nonzero(self._open))

    @cached_property
    def _forecast(self) -> Forecast:
        return self.trial.forecast_from(self._open)

    def with_more(self, more: int) -> PlanPoint:
        """Foretell an attempt after so many more labels from the random queue."""
        if more not in self._points:
            trial, (size, sizes) = self.trial, self._tested(more)
            prospect = self._forecast.prospect(sizes, trial.tested_limits, trial.risk(size))
            self._points[more] = PlanPoint(self.labels + more, prospect.chance, prospect.automated)
        return self._points[more]

    def _tested(self, more: int) -> tuple[int, list[float]]:
        """Give the records that would be tested, and how many of each group they stand for."""
        trial, supply = self.trial, self.trial.supply
        at_hand = min(more, int(np.count_nonzero(supply.waiting)))
        split = trial.split_of(supply.with_more(at_hand, sealing_half=self.sealing_half)) if at_hand else trial.split
        size, sizes = len(split.tested), trial.sizes(split)
        if more == at_hand:
            return size, sizes
        # Records that are still to be collected are taken to be like these.
        if (known := int(np.count_nonzero(supply.eligible)) + at_hand) and size:
            growth = 1 + (more - at_hand) / known
            return round(size * growth), [each * growth for each in sizes]
        shares = np.array([group.mean() for group in trial.groups.values()])
        return more // 2, list(shares * (more // 2))

    @cached_property
    def _steps(self) -> list[int]:
        """The numbers of further labels at which an attempt is considered."""
        trial = self.trial
        now = [] if self.is_spent else [0]
        if trial.series:
            size = max(look.size for look in trial.series) or len(trial.split.tested)  # 0.2.0 noted no size
            sizes = planned_sizes(trial.series, size, _LATER_LOOKS)
            more = (self._more_for(size) for size in sizes)
            return sorted({*now, *(max(each, _MIN_MORE) for each in more if each or self.is_spent)})
        fewest = math.log(1 - trial.limits.confidence) / math.log(1 - trial.limits.error)
        totals = (_rounded(max(fewest, self.labels) * _STEP**step) for step in range(_STEPS))
        return sorted({*now, *(total - self.labels for total in totals if total >= self.labels + _MIN_MORE)})

    def _more_for(self, size: int) -> int:
        """Estimate how many more labels bring the test to some size."""
        more = 0
        for _ in range(4):
            tested = self._tested(more)[0]
            if tested >= size:
                break
            more += _rounded((size - tested) * 1.02 * max((self.labels + more) / max(tested, 1), 1))
        return more

    @property
    def best_chance(self) -> float:
        """The chance that the limits can be certified at all."""
        return self.with_more(self._steps[-1]).chance

    @property
    def out_of_reach(self) -> bool:
        return self.open_labels >= MIN_LABELS and self.best_chance < _OUT_OF_REACH

    @cached_property
    def more_labels(self) -> int | None:
        """How many more labels make a certificate likely, or None if no number does."""
        if self.is_met:
            return 0
        if self.best_chance < _REACHABLE:
            return None
        steps, best = self._steps, self.best_chance
        fair = bisect_left(steps, True, key=lambda more: self.with_more(more).chance >= _FAIR * best)
        # Near a limit, the last few points of chance would take many times the labels.
        last = bisect_right(steps, (self.labels + steps[fair]) * _MAX_MARGIN - self.labels) - 1
        return steps[
            bisect_left(steps, True, fair, last, key=lambda more: self.with_more(more).chance >= _ENOUGH * best)
        ]

    @property
    def labels_needed(self) -> int | None:
        """The same, with those that there are."""
        return None if self.more_labels is None else self.labels + self.more_labels

    @property
    def more_records(self) -> int:
        """How many of `more_labels` need records that the set does not have."""
        return max((self.more_labels or 0) - self.unlabelled, 0)

    @cached_property
    def points(self) -> list[PlanPoint]:
        """The curve: from the present labels to a few times as many as are needed."""
        end = 4 * max(self.labels_needed or self.labels + self._steps[len(self._steps) // 3], 1)
        steps = [more for more in self._steps if self.labels + more <= end] or self._steps[:1]
        chosen = {*steps[:: -(-len(steps) // _DRAWN_POINTS)], steps[-1], self.more_labels or steps[0]}
        return [self.with_more(more) for more in sorted(chosen)]

    @cached_property
    def likely_error(self) -> float | None:
        """The lowest looser error limit that the present labels are likely to certify."""
        trial = self.trial

        def likely(error: float) -> bool:
            other = trial.at(error)
            risk = other.risk(len(other.split.tested))
            chance = self._forecast.prospect(trial.sizes(trial.split), other.tested_limits, risk).chance
            return chance >= _LIKELY and not other.hopeless

        looser = [error for error in ERROR_LIMITS if error > trial.limits.error]
        at = bisect_left(looser, True, key=likely) if len(trial.split.tested) else len(looser)
        return looser[at] if at < len(looser) else None

    @cached_property
    def needless(self) -> Mask | None:
        """The rows that no candidate with a chance would automate, or None if the limits need their labels too."""
        trial = self.trial
        if trial.limits.missed is not None or trial.limits.review is not None or not self.more_labels:
            return None
        decision, loosest = trial.decision.id, self._forecast.loosest_plausible(trial.limits.error)
        automated = np.zeros(len(trial.study), bool)
        for candidate in np.unique(np.linspace(loosest, 0, _CANDIDATES_ROUTED).round().astype(int)):
            automated |= trial.study.route(trial.frontier.setting(candidate), until=decision)[decision].automated
        return trial.supply.decided & ~automated

    def advice(self) -> str:
        """Say how many labels to add, or that none would do."""
        more, noun = self.more_labels, self.trial.study.noun
        if self.is_met:
            return "These limits have been certified, so they need no more labels."
        if more is None:
            if self.out_of_reach:
                return "That looks out of reach for this wording: the open labels give it almost no chance."
            furthest = self.with_more(self._steps[-1])
            return (
                f"No number of labels can be promised. Even {furthest.labels:,} like these would give a certificate "
                f"a chance of only about {furthest.chance:.0%}. Label more {noun}s for a better estimate."
            )
        point = self.with_more(more)
        gain = f"{_chance(point.chance)} chance of a certificate, which would automate about {point.if_certified:.0%}"
        if not more:
            return f"The {counted(self.labels, 'label')} should do: they give {gain}."
        advice = f"About {more:,} more randomly chosen labels, {point.labels:,} in all, give {gain}."
        if self.more_records:
            left = f"Only {self.unlabelled:,} are" if self.unlabelled else "None is"
            advice += f" {left} left to label, so add {counted(self.more_records, noun)}."
        return advice

    def sentences(self) -> list[str]:
        """Give the advice, and what it rests on."""
        if self.is_met:
            return [self.advice()]
        basis = (
            f"That is an estimate from the answers and {counted(self.open_labels, 'open label')}."
            if self.open_labels >= MIN_LABELS
            else "With so few open labels that is a rough guess, from the model's own probabilities."
        )
        if earlier := len(self.trial.series):
            basis += f" It allows for {counted(earlier, 'earlier attempt')}, after which the test is much stricter."
        return [self.advice(), basis]


def _chance(chance: float) -> str:
    rounded = round(chance * 20) * 5
    if rounded > 95:
        return "a 95% or better"
    return f"{'an' if 80 <= rounded < 90 else 'a'} {rounded}%"


def _rounded(count: float) -> int:
    """Round up to two significant digits, and to at least tens."""
    unit: int = 10 ** max(int(math.log10(max(count, 1))) - 1, 1)
    return math.ceil(count / unit) * unit
