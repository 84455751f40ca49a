"""Which thresholds a search may move, and the values that it may give them."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from batteries.analysis.tuning.counting import Sample, comparisons, measured, thresholds_in
from batteries.base.arrays import Floats, Mask
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Compare, Decision, Field, find
from batteries.design.ranges import range_of
from batteries.engine.pattern import levels_of
from batteries.engine.study import Study

_MAX_LEVELS, _ENOUGH_STATED = 128, 30
# True labels are never in doubt, so these measures say nothing about what is right.
_DOUBT = ("confidence", "top_probability")


@dataclass(frozen=True)
class Freedom:
    """The thresholds that a decision reads, by what a search may do with them."""

    read: tuple[str, ...]
    free: tuple[str, ...]
    #: Not locked, but left alone, because nothing that the search can see would show the harm of loosening them.
    blind: tuple[str, ...]
    #: The names of other decisions that a free threshold moves.
    also_moved: tuple[str, ...]

    @property
    def kept(self) -> list[str]:
        return [name for name in self.read if name not in self.free]

    def notes(self) -> list[str]:
        return [
            *(f"The threshold {name} stays as it is: the labels cannot show what it guards." for name in self.blind),
            *(f"These thresholds also move “{name}”, which is not measured here." for name in self.also_moved),
        ]


def in_policy_order(battery: Battery, decision: Decision) -> tuple[str, ...]:
    """List the thresholds that can change a decision, in the order in which the policy declares them."""
    read = battery.policy.thresholds_of(decision)
    return tuple(name for name in battery.policy.values if name in read)


def unlocked(battery: Battery, decision: Decision, locked: Collection[str]) -> tuple[str, ...]:
    if unknown := [name for name in locked if name not in battery.policy.values]:
        known = ", ".join(battery.policy.values) or "none"
        raise BadInput(f"There is no threshold “{unknown[0]}” to lock. The battery has {known}.")
    return tuple(name for name in in_policy_order(battery, decision) if name not in locked)


def freedom(study: Study, decision: Decision, locked: Collection[str], usable: Mask) -> Freedom:
    """Sort a decision's thresholds into free and kept. `usable` has the records whose labels the search will see."""
    battery = study.battery
    names, read = unlocked(battery, decision, locked), comparisons(battery.policy, decision)
    judged = {answer.question for answer in find(Answer, tuple(read)) if answer.measure not in _DOUBT}
    judged |= {question for outcome in decision.outcomes for question in battery.acts_on(decision, outcome)}
    # Labels that state the right outcome show any threshold's effect. A lone threshold needs them only in the test.
    stated = study.labels.codes[decision.id] >= 0
    outcomes_labelled = np.count_nonzero(stated if len(names) == 1 else stated & usable) >= _ENOUGH_STATED

    def shows(comparison: Compare) -> bool:
        questions = {answer.question for answer in find(Answer, comparison)}
        return bool(outcomes_labelled or questions & judged or list(find(Field, comparison)))

    unseen = thresholds_in(tuple(c for c in read if c.op == "==" or not shows(c)))
    free = tuple(name for name in names if name not in unseen)
    others = (other for other in battery.policy.decisions if other.id != decision.id)
    return Freedom(
        read=in_policy_order(battery, decision),
        free=free,
        blind=tuple(name for name in names if name in unseen),
        also_moved=tuple(other.name for other in others if set(free) & set(in_policy_order(battery, other))),
    )


def levels(sample: Sample, name: str) -> Floats:
    """List today's value, and the half steps on either side of each value in the sample."""
    study, today = sample.study, sample.study.battery.policy.values[name]
    uses = [c for c in comparisons(study.battery.policy, sample.decision) if name in thresholds_in(c)]
    columns = [column[sample.rows] for comparison in uses for column in measured(study, comparison)[0]]
    seen = np.unique(np.concatenate([[], *columns]))
    low, high = range_of(study.battery, uses)
    per_unit = 100  # steps; more on a weighted sum whose whole range is narrow
    while 0 < (high - low) * per_unit < 50:
        per_unit *= 10
    # The nudge keeps 0.8099999999999999 with 0.81. Adding before dividing gives the double nearest to 0.845.
    steps = seen * per_unit
    above, below = (np.floor(steps + 0.5 + 1e-6) + 0.5) / per_unit, (np.ceil(steps - 0.5 - 1e-6) - 0.5) / per_unit
    found = np.union1d(above, below)
    found = found[(found > low) & (found < high)]  # beyond these, a rule could never fire, or always would
    if name in levels_of(study.battery)[0].raise_only():
        found = found[found > today]
    kept = np.linspace(0, len(found) - 1, min(len(found), _MAX_LEVELS)).round().astype(int)
    return np.union1d(found[kept], [today])
