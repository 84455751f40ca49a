"""Searching a decision's thresholds and testing the result, with a bound that survives the search."""

from collections.abc import Collection, Iterator

import numpy as np

from batteries.analysis.certificate import (
    Attempt,
    Certificate,
    Evidence,
    Limits,
    Shortfall,
    labels_fingerprint,
    obstacle,
)
from batteries.analysis.tuning.counting import Counts, Sample
from batteries.analysis.tuning.guide import guide
from batteries.analysis.tuning.label_split import Roles, roles
from batteries.analysis.tuning.search import Frontier, harm_under, search
from batteries.analysis.tuning.sequence import choose, p_values
from batteries.analysis.tuning.shortfall import shortfall
from batteries.analysis.tuning.space import Freedom, freedom, unlocked
from batteries.base.words import counted
from batteries.data import provenance
from batteries.data.answers import RECORDED
from batteries.design.policy import Decision
from batteries.engine.study import Study


def plan(study: Study, decision: Decision, limits: Limits, locked: Collection[str] = ()) -> Roles | str:
    """What an attempt would test, or why there is nothing to test. It looks at no sealed label's value."""
    free = len(unlocked(study.battery, decision, locked))
    if reason := obstacle(study):
        return reason
    if not any(outcome.automatic for outcome in decision.outcomes):
        return f"Every outcome of “{decision.name}” is handed to a person, so there is nothing to certify."
    found = roles(study, decision, limits, free)
    if found.tested.any():
        return found
    if not found.decided.any():
        return f"No record has all the answers and fields that “{decision.name}” reads."
    if found.ineligible:
        return (
            f"None of the {counted(found.ineligible, 'labelled record')} is a fair test: their labels were picked, or "
            "seen before the last change to wording or rules. Label more records from the random queue."
        )
    return f"No answered record has the labels to judge “{decision.name}” by. Label some from the random queue."


def certify(study: Study, decision: Decision, limits: Limits, locked: Collection[str] = ()) -> Attempt:
    """`study` must have its sealed labels. Whoever shows the result marks the tested records as seen."""
    parts = plan(study, decision, limits, locked)
    if isinstance(parts, str):
        return Attempt(decision, limits, np.empty(0, np.intp), Shortfall((parts,)))
    tested = np.flatnonzero(parts.tested)
    thresholds = freedom(study, decision, locked, parts.ordering & parts.usable)
    ordering = guide(study, decision, parts.ordering, parts.usable)
    frontier = search(ordering, thresholds.free, harm_under(limits))
    expected = frontier.counts.times(len(tested) / len(ordering.rows))
    found = Sample.labelled(study, decision, tested, parts.tested).count(frontier.settings)
    kept = {name: study.battery.policy.values[name] for name in thresholds.kept}
    notes = thresholds.notes()
    if (best := choose(expected, found, limits)) is not None:
        certificate = _certificate(study, decision, limits, parts, thresholds, frontier, found, best)
        return Attempt(decision, limits, tested, certificate, kept, tuple(notes))
    if parts.set_aside:
        notes += [
            f"Only sealed labels were tested. With those unsealed, another attempt also tests the other "
            f"{parts.set_aside:,}."
        ]
    return Attempt(decision, limits, tested, shortfall(expected, found, limits), kept, tuple(notes))


def _certificate(
    study: Study,
    decision: Decision,
    limits: Limits,
    parts: Roles,
    thresholds: Freedom,
    frontier: Frontier,
    found: Counts,
    best: int,
) -> Certificate:
    battery, (source,) = study.battery, study.run.sources
    setting = battery.policy.values | frontier.setting(best)
    evidence = Evidence(
        decided=int(parts.decided.sum()),
        automated=int(study.route(setting, until=decision.id)[decision.id].automated.sum()),
        tested=int(found.decided[best]),
        scored=int(found.scored[best]),
        wrong=int(found.wrong[best]),
        due=int(found.due[best]),
        missed=int(found.missed[best]),
        handed_over=int(found.handed_over[best]),
        partly_labelled=parts.partly_labelled,
        ordered_on=int(parts.ordering.sum()) if parts.independent else 0,
        candidates=len(found),
        p_value=float(p_values(found, limits)[best]),
    )
    return Certificate(
        decision=decision.name,
        limits=limits,
        thresholds={name: setting[name] for name in thresholds.read},
        evidence=evidence,
        exact=parts.independent or not thresholds.free,
        assumptions=tuple(_assumptions(study, parts, thresholds, evidence)),
        backend=source.backend,
        model=source.model,
        named_model=battery.model,
        wording_fingerprint=battery.wording_fingerprint,
        rules_fingerprint=battery.rules_fingerprint,
        labels_fingerprint=labels_fingerprint(study),
    )


def _assumptions(study: Study, parts: Roles, thresholds: Freedom, evidence: Evidence) -> Iterator[str]:
    records = study.run.records
    yield "The tested records are independent draws from the records to come, and their labels are right."
    if study.run.of_items:
        yield (
            "Here each item counts as a record. Items of one list share a request and may be wrong together, "
            "in which case the confidence is overstated."
        )
    if not provenance.has_provenance(records):
        yield (
            "The labels have no provenance, so all of them are taken to be randomly chosen, "
            "and not to have been used to write the wording or the rules."
        )
    if (parts.tested & ~provenance.sealed(records)).any():
        chosen = f"The limits and the values of {', '.join(thresholds.kept)}" if thresholds.kept else "The limits"
        yield f"The tested labels were not sealed. {chosen} are taken not to have been fitted to them."
    if not thresholds.free:
        yield "One setting was tested, so the bound is exact."
    elif parts.independent:
        yield f"The candidates were put in order on {evidence.ordered_on:,} other records, so the bound is exact."
    else:
        yield (
            "For want of other records, the candidates were put in order on the tested records' answers, without "
            "their labels. The bound then rests on simulation, not on proof."
        )
    if parts.partly_labelled:
        yield f"It leaves out {counted(parts.partly_labelled, 'record')} with no label for what is acted on."
    if undecided := len(study) - evidence.decided:
        yield f"It leaves out {counted(undecided, 'record')} without an answer or field that the decision reads."
    if study.run.sources[0].backend == RECORDED:
        yield "The recording does not say which backend gave its answers."
