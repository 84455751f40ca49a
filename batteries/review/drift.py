"""What a newer run says about an experiment: exact one-sided tests, with one chance of a false alarm among them all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from batteries.analysis.certificate import Limits, as_percent
from batteries.analysis.report import left_out, undecided_notes
from batteries.base.arrays import Mask
from batteries.base.errors import BadInput
from batteries.base.words import counted, out_of, p_value
from batteries.data import provenance
from batteries.design.policy import Decision
from batteries.engine.evaluate import Routed, outcome_names
from batteries.engine.sealing import visible
from batteries.engine.study import Study, Truth, count
from batteries.review.experiment import Experiment
from batteries.review.figures import Figures

FALSE_ALARMS, TOLERANCE = 0.01, 0.02
#: A share of fewer judged records says too little to be shown.
_MIN_FOR_A_RATE = 20


@dataclass(frozen=True)
class Findings:
    """What a check found: its failures, and what else a reader should know."""

    failures: list[str]
    notes: list[str]

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(self.failures + other.failures, self.notes + other.notes)


@dataclass(frozen=True)
class _Test:
    p: float
    #: What is said if it fails.
    finding: str


def examine(
    experiment: Experiment, study: Study, *, false_alarms: float = FALSE_ALARMS, tolerance: float = TOLERANCE
) -> Findings:
    """Test newer answers for another model, records without answers, drift, and broken limits.

    `false_alarms` bounds the chance that a run of independent records fails although nothing has changed. A share that
    has moved by no more than `tolerance` is never drift, however many records show it.
    """
    if not 0 < false_alarms < 1 or not 0 <= tolerance < 1:
        raise BadInput("The chance of a false alarm and the tolerance are shares below 1: 0.01 stands for 1%.")
    study, noun = visible(study), experiment.level.noun
    if study.stale:
        keys = ", ".join(question.key for question in study.stale)
        return Findings([f"The recording's answers to {keys} are for other wording, options or fields."], [])
    answered, answered_then = _answered(study), _answered(experiment.study)
    if not answered.any():
        return Findings([f"No {noun} of the recording has an answer.", *left_out(study)], [])

    notes = left_out(study) + undecided_notes(study)
    lost, lost_then = int((~answered).sum()), int((~answered_then).sum())
    counts = f"{out_of(lost, len(study))}, against {out_of(lost_then, experiment.size)}"
    rise = _rise(lost, len(study), lost_then, experiment.size, tolerance)
    tests = [_Test(rise, f"More {noun}s failed or have no answer: {counts}")]
    # Labels that were added because a record looked doubtful would overstate the error.
    picked = provenance.chosen_as(study.run.records, "picked")
    if picked.any():
        notes.append(f"The labels of {counted(int(picked.sum()), noun)} were picked on purpose, and are left out.")
    frozen = {routed.decision.name: routed for routed in experiment.study.routed.values()}
    for decision in study.battery.policy.decisions:
        if decision.name not in frozen:
            continue
        routed, truth = study.routed[decision.id], study.truth[decision.id]
        truth = replace(truth, scorable=truth.scorable & ~picked)
        then, now = experiment.figures[decision.name], Figures.of(routed, truth)
        tests += _drift(
            decision, _outcomes(frozen[decision.name], answered_then), _outcomes(routed, answered), tolerance
        )
        if certificate := experiment.certificate(decision):
            tests += _limits(routed, truth, certificate.limits, noun)
        elif not experiment.picked:
            rise = _rise(now.wrong, now.scored, then.wrong, then.scored, tolerance)
            counts = f"{out_of(now.wrong, now.scored)}, against {out_of(then.wrong, then.scored)}"
            tests.append(_Test(rise, f"More automated {noun}s of “{decision.name}” are wrong: {counts}"))
        notes.append(f"“{decision.name}”: {out_of(now.automated, len(study))} automated, and {_mistakes(now)}.")
    failures = [f"{t.finding} (p {p_value(t.p)})." for t in tests if t.p <= false_alarms / len(tests)]
    notes.append(f"{counted(len(tests), 'test')} share a {as_percent(false_alarms)} chance of a false alarm.")
    return _sources(experiment, study) + Findings(failures, notes)


def _answered(study: Study) -> Mask:
    return study.run.source_codes >= 0


def _sources(experiment: Experiment, study: Study) -> Findings:
    """Fail on another model, and note another server."""
    found, sources = Findings([], []), study.run.sources
    known = {source.model for source in experiment.sources} - {""}
    if known and (others := sorted({source.model for source in sources} - known - {""})):
        found.failures.append(f"The recording's model is {', '.join(others)}, not {', '.join(sorted(known))}.")
    then, now = (any(source.endpoint for source in each) for each in (experiment.sources, sources))
    if then != now:
        side, other = ("experiment", "recording") if then else ("recording", "experiment")
        found.notes.append(f"The {side} names another server than TypeSafe's own, and the {other} does not.")
    return found


def _mistakes(figures: Figures) -> str:
    if not figures.scored:
        return "no labels to test its error on"
    if figures.scored < _MIN_FOR_A_RATE:
        return f"{figures.wrong:,} wrong among the {figures.scored:,} judged, too few for a rate"
    return f"{out_of(figures.wrong, figures.scored)} wrong"


def _outcomes(routed: Routed, among: Mask) -> dict[str, int]:
    """Count some records by the name of their outcome, undecided ones included."""
    names = outcome_names(routed.decision)
    return dict(zip(names, count(routed.outcome[among], len(names)).tolist(), strict=True))


def _drift(decision: Decision, then: dict[str, int], now: dict[str, int], tolerance: float) -> Iterator[_Test]:
    before, after = sum(then.values()), sum(now.values())
    for name in then | now:
        old, new = then.get(name, 0), now.get(name, 0)
        if old or new:
            finding = f"“{decision.name}” has drifted: {name} is {out_of(new, after)}, and was {out_of(old, before)}"
            yield _Test(_rise(new, after, old, before, tolerance), finding)
            yield _Test(_rise(old, before, new, after, tolerance), finding)


def _rise(part: int, whole: int, other_part: int, other_whole: int, tolerance: float) -> float:
    """Give the p-value of Fisher's exact test that the first share is the higher, allowing for the luck of both."""
    if not whole or not other_whole or part / whole - other_part / other_whole <= tolerance:
        return 1.0
    from scipy.stats import hypergeom  # it takes a second to import, and most checks find no shift to test

    return float(hypergeom.sf(part - 1, whole + other_whole, part + other_part, whole))


def _limits(routed: Routed, truth: Truth, limits: Limits, noun: str) -> Iterator[_Test]:
    """Test each certified limit with a one-sided exact binomial test."""
    from scipy.special import bdtrc

    decision, outcomes = routed.decision, routed.outcome
    by_person = np.array([*(not outcome.automatic for outcome in decision.outcomes), False, False])
    needs_person = truth.scorable & by_person[truth.right] & (outcomes >= 0)
    for limit, part, whole, what in (
        (limits.error, truth.wrong(routed), routed.automated & truth.scorable, f"automated {noun}s are wrong"),
        (limits.missed, needs_person & routed.automated, needs_person, f"{noun}s that need a person are automated"),
        (limits.review, by_person[outcomes], outcomes >= 0, f"{noun}s go to a person"),
    ):
        if limit is not None:
            found, size = int(part.sum()), int(whole.sum())
            finding = f"The limit of {as_percent(limit)} on “{decision.name}” is broken: {out_of(found, size)} {what}"
            yield _Test(float(bdtrc(found - 1, size, limit)) if found else 1.0, finding)
