"""When nothing is certified: why not, and what would help."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from batteries.analysis.certificate import Limits, Shortfall, as_percent
from batteries.analysis.tuning.counting import Counts
from batteries.analysis.tuning.looks import ERROR_LIMITS
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.sequence import p_values, rates, tail
from batteries.analysis.tuning.trial import Trial
from batteries.analysis.tuning.verdict import Verdict
from batteries.base.words import counted

# A setting that automates only a sliver of what the loosest does is no reason to label more.
_WORTHWHILE = 0.1
_SHOWN_AT, _MAX_NAMED = 0.05, 5


def before_testing(plan: Plan) -> Shortfall:
    """Say why a hopeless test is not run. No sealed label is read."""
    trial = plan.trial
    reasons = [f"{trial.hopeless} Nothing was tested or unsealed.", *_thin_groups(trial), plan.advice()]
    if plan.likely_error:
        reasons += [f"An error limit of {as_percent(plan.likely_error)} is likely to pass now."]
    return Shortfall(tuple(reasons), plan.more_labels, plan.likely_error, plan.out_of_reach, plan.more_records)


def after_testing(verdict: Verdict, *, sealing_half: bool) -> Shortfall:
    """Say why a test failed, and what would help."""
    trial = verdict.trial
    following = replace(trial, earlier=[*trial.earlier, trial.look(passed=False)])
    return advised(_failure(verdict), following, out_of_reach=_shown_to_break(verdict), sealing_half=sealing_half)


def advised(failure: str, following: Trial, *, out_of_reach: bool, sealing_half: bool) -> Shortfall:
    """Add advice to the reason for a failure. It is worked out for the next attempt, with the risk that that has."""
    plan = Plan(following, sealing_half=sealing_half, is_spent=True)
    reasons = [failure, *_thin_groups(following)]
    if out_of_reach:
        reasons += ["That is out of reach for this wording: every setting that automates much breaks a limit."]
    elif plan.more_labels is None:
        reasons += ["More labels may not help: the best setting could be very near a limit, or beyond it."]
    else:
        reasons += [plan.advice()]
    if reachable := _lowest_passing(following):
        reasons += [f"An error limit of {as_percent(reachable)} would be certified now."]
    if out_of_reach:
        return Shortfall(tuple(reasons), None, reachable, out_of_reach=True)
    return Shortfall(tuple(reasons), plan.more_labels, reachable, more_records=plan.more_records)


def _lowest_passing(trial: Trial) -> float | None:
    """Try the planned looser limits. Each has its own share of the risk, so trying them all costs none."""

    def passes(error: float) -> bool:
        other = trial.at(error)
        return not other.hopeless and Verdict(other).best is not None

    looser = [error for error in ERROR_LIMITS if error > trial.limits.error]
    at = bisect_left(looser, True, key=passes)
    return looser[at] if at < len(looser) else None


def _shown_to_break(verdict: Verdict) -> bool:
    """Tell whether every worthwhile candidate is significantly over some limit."""
    automated = verdict.trial.forecast.automated
    over = [
        (bad > 0) & (tail(np.maximum(bad - 1, 0), among, limit) >= 1 - _SHOWN_AT)
        for counts in verdict.found
        for bad, among, limit in rates(counts, verdict.trial.limits)
    ]
    return bool(np.any(over, axis=0)[automated >= _WORTHWHILE * automated.max()].all())


def _failure(verdict: Verdict) -> str:
    """Give the counts at the main start, in the group that did worst, beside those that would have passed."""
    trial = verdict.trial
    if trial.limits.missed is not None and not any(counts.due.any() for counts in verdict.found):
        return "No tested record needs a person, so nothing can be shown about missed escalations."
    start, limits = int(trial.prospect.risks.argmax()), trial.tested_limits
    worst = int(np.argmax([p_values([counts], limits)[start] for counts in verdict.found]))
    counts, risk = verdict.found[worst][np.array([start])], float(trial.prospect.risks[start])
    where = f", where “{trial.by}” is {list(trial.groups)[worst]}" if trial.by else ""
    failure = f"At the setting with the best chance{where}, {_failed_limit(counts, limits, risk, trial.study.noun)}"
    if further := counts.wrong[0] - verdict.independent[worst].wrong[start]:
        failure += f" Copies, and records that the queue passed over, count as {further:,.0f} of the wrong ones."
    return failure + trial.handicaps


def _failed_limit(counts: Counts, limits: Limits, risk: float, noun: str) -> str:
    phrases = [f"automated {noun}s are wrong"]
    if limits.missed is not None:
        phrases += [f"{noun}s that need a person are automated"]
    if limits.review is not None:
        phrases += [f"{noun}s go to a person"]
    every = rates(counts, limits)
    worst = int(np.argmax([tail(*rate)[0] for rate in every]))
    bad, among, limit = every[worst]
    allowed = bisect_left(range(int(bad[0]) + 1), True, key=lambda n: tail(np.array([n]), among, limit)[0] >= risk) - 1
    verdict = f"no more than {allowed:,} would have passed" if allowed >= 0 else "that is too few to pass"
    return f"{bad[0]:,.0f} of {among[0]:,.0f} {phrases[worst]}; {verdict}."


def _thin_groups(trial: Trial) -> Iterator[str]:
    """Name the groups in which no result could pass."""
    if not trial.by:
        return
    risk, error = trial.risk(len(trial.split.tested)), trial.tested_limits.error
    sizes = (counts.automated.max() for counts in trial.count(trial.split.tested, judged=False))
    thin = [
        f"{name} ({size:,.0f})" for name, size in zip(trial.groups, sizes, strict=True) if (1 - error) ** size > risk
    ]
    if thin:
        rest = f", and {counted(len(thin) - _MAX_NAMED, 'other')}" if len(thin) > _MAX_NAMED else ""
        yield f"These groups by “{trial.by}” have too few labels to test: {', '.join(thin[:_MAX_NAMED])}{rest}."
