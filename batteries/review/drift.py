"""What a newer run says about an experiment: exact one-sided tests, with one chance of a false alarm among them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from batteries.analysis.certificate import Limits, as_percent
from batteries.base.errors import BadInput
from batteries.base.words import counted, out_of, p_value
from batteries.data import provenance
from batteries.data.answers import Run
from batteries.design.policy import Decision
from batteries.engine.evaluate import Routed
from batteries.engine.sealing import visible
from batteries.engine.study import Study, Truth
from batteries.review.experiment import Experiment, Figures


@dataclass(frozen=True)
class Findings:
    failures: list[str]
    notes: list[str]


@dataclass(frozen=True)
class _Test:
    p: float
    #: What is said if it fails.
    finding: str


def examine(experiment: Experiment, run: Run, *, false_alarms: float = 0.01, tolerance: float = 0.02) -> Findings:
    """`false_alarms` bounds the chance that a run of independent records fails although nothing has changed.

    A share that has moved by no more than `tolerance` is never drift, however many records show it.
    """
    if not 0 < false_alarms < 1 or not 0 <= tolerance < 1:
        raise BadInput("The chance of a false alarm and the tolerance are shares below 1: 0.01 stands for 1%.")
    study = visible(Study.of(experiment.battery, run))
    if study.stale:
        keys = ", ".join(question.key for question in study.stale)
        return Findings([f"The recording's answers to {keys} are for other wording, options or fields."], [])
    failures, notes = [], [f"{label} It is left out." for label in study.labels.unmatched]
    known = {source.model for source in experiment.sources} - {""}
    if known and (others := sorted({source.model for source in run.sources} - known - {""})):
        failures += [f"The recording's model is {', '.join(others)}, not {', '.join(sorted(known))}."]
    # Labels that were added because a record looked doubtful would overstate the error.
    fair = ~provenance.chosen_as(run.records, "picked")
    tests: list[_Test] = []
    for decision in study.battery.policy.decisions:
        routed, truth = study.routed[decision.id], study.truth[decision.id]
        truth = replace(truth, scorable=truth.scorable & fair)
        then, now = experiment.figures[decision.name], Figures.of(routed, truth)
        tests += _drift(decision, then, now, tolerance)
        if certificate := experiment.certificate(decision):
            tests += _limits(routed, truth, certificate.limits)
        elif not experiment.picked:
            rise = _rise(now.wrong, now.scored, then.wrong, then.scored, tolerance)
            counts = f"{out_of(now.wrong, now.scored)}, against {out_of(then.wrong, then.scored)}"
            tests += [_Test(rise, f"More automated records of “{decision.name}” are wrong: {counts}")]
        notes += [
            f"“{decision.name}”: {out_of(now.automated, len(run))} automated, and "
            + (f"{out_of(now.wrong, now.scored)} wrong." if now.scored else "no labels to test its error on.")
        ]
    failures += [f"{t.finding} (p {p_value(t.p)})." for t in tests if t.p <= false_alarms / len(tests)]
    notes += [f"{counted(len(tests), 'test')} share a {as_percent(false_alarms)} chance of a false alarm."]
    return Findings(failures, notes)


def _drift(decision: Decision, then: Figures, now: Figures, tolerance: float) -> Iterator[_Test]:
    before, after = sum(then.outcomes.values()), sum(now.outcomes.values())
    for name in {**then.outcomes, **now.outcomes}:
        old, new = then.outcomes.get(name, 0), now.outcomes.get(name, 0)
        finding = f"“{decision.name}” has drifted: {name} is {out_of(new, after)}, and was {out_of(old, before)}"
        yield _Test(_rise(new, after, old, before, tolerance), finding)
        yield _Test(_rise(old, before, new, after, tolerance), finding)


def _rise(part: int, whole: int, other_part: int, other_whole: int, tolerance: float) -> float:
    """Fisher's exact test that the first share is the higher, which allows for the luck of both samples."""
    if not whole or not other_whole or part / whole - other_part / other_whole <= tolerance:
        return 1.0
    from scipy.stats import hypergeom  # it takes a second to import, and most checks find no shift to test

    return float(hypergeom.sf(part - 1, whole + other_whole, part + other_part, whole))


def _limits(routed: Routed, truth: Truth, limits: Limits) -> Iterator[_Test]:
    from scipy.special import bdtrc

    decision, outcomes = routed.decision, routed.outcome
    by_person = np.array([*(not outcome.automatic for outcome in decision.outcomes), False, False])
    due = truth.scorable & by_person[truth.right] & (outcomes >= 0)
    for limit, part, whole, what in (
        (limits.error, truth.wrong(routed), routed.automated & truth.scorable, "automated records are wrong"),
        (limits.missed, due & routed.automated, due, "records that need a person are automated"),
        (limits.review, by_person[outcomes], outcomes >= 0, "records go to a person"),
    ):
        if limit is not None:
            found, size = int(part.sum()), int(whole.sum())
            finding = f"The limit of {as_percent(limit)} on “{decision.name}” is broken: {out_of(found, size)} {what}"
            yield _Test(float(bdtrc(found - 1, size, limit)) if found else 1.0, finding)
