"""Tuning from start to finish, as the command line and the Python API do it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from batteries.analysis.certificate import Attempt, Certificate, Limits, obstacle
from batteries.analysis.tuning.certify import certify
from batteries.analysis.tuning.tradeoff import Point, Prices, tradeoff
from batteries.base.errors import BadInput
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.policy import Decision
from batteries.engine.study import Study


@dataclass(frozen=True, eq=False)
class Tuned:
    decision: Decision
    #: Whether a setting was found. If so the battery has it; either way it names the model that answered.
    found: bool
    battery: Battery
    #: None if no certificate was asked for.
    attempt: Attempt | None
    #: The setting that looks best on the open labels. It is not certified.
    best_on_sample: Point | None
    notes: list[str]

    @property
    def certificate(self) -> Certificate | None:
        return self.attempt.certificate if self.attempt else None

    def within(self, whole: Battery) -> "Tuned":
        """A level's battery is a part of the whole, which is what ships."""
        moved = set_thresholds(whole, self.battery.policy.values)
        return replace(self, battery=moved.replace(model=self.battery.model))


def decision_named(battery: Battery, name: str | None) -> Decision:
    """With no name, the first."""
    decisions = {decision.name: decision for decision in battery.policy.decisions}
    if not decisions:
        raise BadInput("The battery has no rules, so there are no thresholds to tune.")
    if name is not None and name not in decisions:
        raise BadInput(f"There is no decision “{name}”. The battery has {', '.join(decisions)}.")
    return decisions[name or next(iter(decisions))]


def tune(
    study: Study,
    decision: Decision,
    goal: Limits | Prices,
    locked: Collection[str],
    keep: Callable[[Attempt], Attempt],
    *,
    uncertified: bool = False,
) -> Tuned:
    """`keep` stores an attempt, and gives it back with the earlier ones counted."""
    on_sample = tradeoff(study, decision, goal, locked)
    best, notes = (on_sample.best, on_sample.notes) if on_sample else (None, [])
    attempt, setting = None, best.thresholds if best else None
    if isinstance(goal, Limits) and not uncertified:
        attempt = keep(certify(study, decision, goal, locked))
        setting, notes = dict(attempt.certificate.thresholds) if attempt.certificate else None, list(attempt.notes)
    elif not best:
        notes += ["No setting keeps the limits on the sample." if on_sample else "There are no open labels to tune on."]
        notes += filter(None, [obstacle(study)])
    battery = set_thresholds(study.battery, setting or {})
    pinned = battery.replace(model=study.run.measured_model or battery.model)
    return Tuned(decision, setting is not None, pinned, attempt, best, notes)
