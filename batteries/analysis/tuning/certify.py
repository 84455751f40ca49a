"""Making one attempt at a certificate."""

from collections.abc import Collection

import numpy as np

from batteries.analysis.certificate import Attempt, Limits, Shortfall
from batteries.analysis.tuning import shortfall
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.trial import Trial
from batteries.analysis.tuning.verdict import Verdict
from batteries.design.policy import Decision
from batteries.engine.study import Study


def attempt(trial: Trial, *, sealing_half: bool = False) -> Attempt:
    """Test a trial unless it is hopeless. `sealing_half` is as for a `Plan`, and changes only the advice."""
    decision, limits, untested = trial.decision, trial.limits, np.empty(0, np.intp)
    if trial.obstacle:
        return Attempt(decision, limits, untested, Shortfall((trial.obstacle,)))
    notes = tuple(trial.thresholds.notes())
    if trial.hopeless:
        return Attempt(decision, limits, untested, shortfall.before_testing(Plan(trial, sealing_half)), notes)
    verdict = Verdict(trial)
    result = verdict.certificate() or shortfall.after_testing(verdict, sealing_half=sealing_half)
    return Attempt(decision, limits, trial.split.used, result, notes)


def certify(study: Study, decision: Decision, limits: Limits, locked: Collection[str] = ()) -> Attempt:
    """Make a first attempt, and keep no record of it. Users' attempts go through `workflows.certify`."""
    return attempt(Trial(study, decision, limits, locked))
