"""Testing a trial's candidates on its labels, with a bound that survives the search."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from batteries.analysis.certificate import METHOD, Certificate, Evidence, as_percent, labels_fingerprint
from batteries.analysis.outlook import Outlook, Rates
from batteries.analysis.tuning.counting import Counts
from batteries.analysis.tuning.label_split import traffic
from batteries.analysis.tuning.sequence import p_values, passed
from batteries.analysis.tuning.trial import Trial
from batteries.base.arrays import Floats
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.answers import RECORDED
from batteries.engine.evaluate import NOT_APPLICABLE


@dataclass(frozen=True, eq=False)
class Verdict:
    """What the tested labels say of a trial. Whoever shows any of it keeps the look, and unseals the labels."""

    trial: Trial

    @cached_property
    def independent(self) -> list[Counts]:
        """Each group's counts on the independent records."""
        return self.trial.count(self.trial.split.tested)

    @cached_property
    def found(self) -> list[Counts]:
        """Each group's counts as they are tested."""
        trial = self.trial
        against, unknown = trial.count(trial.split.against), trial.count(trial.split.passed_over, judged=False)
        return [
            counts.with_faults(
                known.wrong + other.automated, known.missed + other.automated, known.handed_over + other.handed_over
            )
            for counts, known, other in zip(self.independent, against, unknown, strict=True)
        ]

    @cached_property
    def p_values(self) -> Floats:
        return p_values(self.found, self.trial.tested_limits)

    @cached_property
    def best(self) -> int | None:
        """The loosest candidate that passes."""
        passing = np.flatnonzero(passed(self.p_values, self.trial.prospect.risks))
        return int(passing[-1]) if len(passing) else None

    @property
    def setting(self) -> dict[str, float] | None:
        """Every threshold that the decision reads, if a candidate passes."""
        if self.best is None:
            return None
        setting = self.trial.study.battery.policy.values | self.trial.frontier.setting(self.best)
        return {name: setting[name] for name in self.trial.thresholds.read}

    def certificate(self) -> Certificate | None:
        """Write the certificate, if a candidate passes."""
        trial, best, setting = self.trial, self.best, self.setting
        if best is None or setting is None:
            return None
        study, split = trial.study, trial.split
        battery, (source,) = study.battery, study.run.sources
        counts, found = _total(self.independent), _total(self.found)
        automated = study.route(setting, until=trial.decision.id)[trial.decision.id].automated
        evidence = Evidence(
            **trial.supply.coverage(study, automated),
            tested=len(split.tested),
            scored=int(counts.scored[best]),
            wrong=int(counts.wrong[best]),
            further_wrong=int(found.wrong[best] - counts.wrong[best]),
            due=int(counts.due[best]),
            missed=int(counts.missed[best]),
            handed_over=int(counts.handed_over[best]),
            partly_labelled=trial.supply.partly_labelled,
            ordered_on=int(np.count_nonzero(split.ordering)) if trial.thresholds.free else 0,
            candidates=len(counts),
            p_value=float(self.p_values[best]),
        )
        today = {name: battery.policy.values[name] for name in setting}
        certified = _rates(trial, setting)
        return Certificate(
            decision=trial.decision.name,
            limits=trial.limits,
            thresholds=setting,
            evidence=evidence,
            exact=True,
            assumptions=tuple(_assumptions(trial, evidence)),
            earlier_attempts=len(trial.series),
            backend=source.backend,
            model=source.model,
            endpoint=source.endpoint,
            named_model=battery.model,
            wording_fingerprint=battery.wording_fingerprint,
            rules_fingerprint=battery.rules_fingerprint,
            labels_fingerprint=labels_fingerprint(study),
            method=METHOD,
            risk_share=trial.share(len(split.tested)) / trial.alternatives,
            by=trial.by,
            noun=study.noun,
            outlook=certified
            and Outlook(certified=certified, before=None if today == setting else _rates(trial, today)),
        )


def _total(groups: list[Counts]) -> Counts:
    return Counts(*np.sum([counts.table for counts in groups], axis=0))


def _rates(trial: Trial, setting: Mapping[str, float]) -> Rates | None:
    """Estimate what a setting does to the traffic, from every row that the attempt used, copies included."""
    study, decision, used = trial.study, trial.decision, trial.split.used
    routed, truth = study.route(setting, until=decision.id)[decision.id], study.truth[decision.id]
    sample = traffic(study)
    automated, judged = routed.automated[sample].mean(), routed.automated[used]
    if automated and not judged.any():
        return None
    for_a_person = np.array([*(not outcome.automatic for outcome in decision.outcomes), False, False])
    wrong, missed = truth.wrong(routed)[used], judged & for_a_person[truth.right[used]]
    return Rates(
        automated=automated,
        by_hand=(~routed.automated & (routed.rule != NOT_APPLICABLE))[sample].mean(),
        wrong=automated * wrong.sum() / max(judged.sum(), 1),
        missed=automated * missed.sum() / max(judged.sum(), 1),
    )


def _assumptions(trial: Trial, evidence: Evidence) -> Iterator[str]:
    study, split, supply, noun = trial.study, trial.split, trial.supply, trial.study.noun
    yield f"The {noun}s to come are like these, and the labels are right."
    if not supply.pool.first.all():
        yield (
            "Copies of a text count once if it is right, and every time if it is wrong. "
            "Being wrong does not make a record more likely to be logged again."
        )
    if split.longest > 1:
        yield (
            f"The {trial.parts} may be wrong together, so at most one of each was tested, and all had the same chance. "
            f"The longest has {split.longest:,} with labels; the certificate says nothing of longer ones."
        )
    if not provenance.has_provenance(study.run.records):
        yield (
            "Nothing says how the labels were chosen. The tested ones are assumed to be randomly chosen, "
            "and not used to write the wording or the rules."
        )
    if not supply.spread(supply.sealed)[split.tested].all():
        yield (
            "The tested labels were not sealed. It is assumed that nobody used them to choose the thresholds before "
            "tuning, the limits, or when to make the first attempt."
        )
    if trial.thresholds.free:
        others = counted(evidence.ordered_on, f"other {noun}")
        yield f"The settings to test were chosen on {others}, so the search does not flatter the result."
    else:
        yield "Only one setting was tested, so no search flatters the result."
    if trial.tested_limits != trial.limits:
        yield f"It passed at {as_percent(trial.tested_limits.error)}, the nearest limit planned for a later attempt."
    if supply.partly_labelled:
        yield f"It leaves out {counted(supply.partly_labelled, noun)} with no label for an answer that is acted on."
    if examples := len(study.example_rows):
        yield f"It leaves out {counted(examples, noun)} that the wording quotes as examples, copies included."
    if study.run.sources[0].backend == RECORDED:
        yield "The recording does not say which backend gave its answers."
