"""Planning, tuning and certifying a decision, for the app, the command line and the Python API.

goal = Goal(limits=Limits(error=0.05))
plan_run(workspace, whole, goal).labels_needed      # spends nothing
tune_run(workspace, whole, goal).certificate        # keeps the attempt, and unseals what it tested
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from batteries.analysis import slices
from batteries.analysis.certificate import Attempt, Certificate, Limits, Shortfall, labels_fingerprint, obstacle
from batteries.analysis.outlook import MAX_VOLUME, VOLUME, Prices
from batteries.analysis.slices import Findings
from batteries.analysis.tuning.certify import attempt
from batteries.analysis.tuning.fits import Fit
from batteries.analysis.tuning.guide import some
from batteries.analysis.tuning.looks import Look
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.shortfall import advised
from batteries.analysis.tuning.space import in_policy_order
from batteries.analysis.tuning.tradeoff import Point, tradeoff
from batteries.analysis.tuning.trial import Trial
from batteries.base.arrays import Rows
from batteries.base.errors import BadInput
from batteries.base.values import Value
from batteries.data import provenance
from batteries.data.split import MIN_TO_SEAL
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.policy import Decision
from batteries.engine.study import Study
from batteries.store import certificates, record_sets
from batteries.store.certificates import Stored
from batteries.store.workspace import Workspace, now
from batteries.workflows import labelling, standing
from batteries.workflows.estimate import estimate

_COSTED_RECORDS = 100


class Goal(Value):
    """What a user asks of a decision."""

    #: With none, the prices choose the cheapest setting, uncertified.
    limits: Limits | None = None
    #: Its name. None is the first.
    decision: str | None = None
    locked: tuple[str, ...] = ()
    #: A column, or a question's key, in each of whose groups the limits are to hold.
    by: str | None = None
    #: For the summary in counts and money.
    volume: int = Field(default=VOLUME, ge=1, le=MAX_VOLUME)
    prices: Prices | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if self.limits is None and self.prices is None:
            raise ValueError("Give an error limit, or prices.")
        return self

    @property
    def aim(self) -> Limits | Prices:
        aim = self.limits or self.prices
        assert aim
        return aim


@dataclass(frozen=True)
class Place:
    """The ids of the stored battery and set that a study is of. Both are empty for a recording."""

    battery: str = ""
    record_set: str = ""


RECORDING = Place()


@dataclass(frozen=True, eq=False)
class Tuned:
    """The result of tuning one decision."""

    decision: Decision
    #: Whether a setting was found. If so the battery has it; either way it names the model that answered.
    found: bool
    battery: Battery
    #: None if no certificate was asked for.
    attempt: Attempt | None
    #: The setting that looks best on the open labels. It is not certified.
    best_on_sample: Point | None
    best_sentences: list[str]
    #: Where the mistakes fall at the battery's thresholds.
    slices: Findings | None
    notes: list[str]

    @property
    def certificate(self) -> Certificate | None:
        return self.attempt.certificate if self.attempt else None


def decision_named(battery: Battery, name: str | None) -> Decision:
    """Find a decision by its name, or else give the first."""
    decisions = {decision.name: decision for decision in battery.policy.decisions}
    if not decisions:
        raise BadInput("The battery has no rules, so there are no thresholds to tune.")
    if name is not None and name not in decisions:
        raise BadInput(f"There is no decision “{name}”. The battery has {', '.join(decisions)}.")
    return decisions[name or next(iter(decisions))]


def tune_run(
    workspace: Workspace, whole: Study, goal: Goal, place: Place = RECORDING, *, uncertified: bool = False
) -> Tuned:
    """Search a decision's thresholds and, unless `uncertified`, certify them. `whole` has its sealed labels."""
    trial = trial_for(workspace, whole, goal, place)
    on_sample = tradeoff(trial.study, trial.decision, goal.aim, [*trial.locked, *trial.protected])
    best, notes = (on_sample.best, on_sample.notes) if on_sample else (None, [])
    said = on_sample.sentences(best) if on_sample and best else []
    made, setting = None, best.thresholds if best else None
    if goal.limits and not uncertified:
        made, trial = _attempt(workspace, whole, goal, place, trial)
        setting, notes = dict(made.certificate.thresholds) if made.certificate else None, list(made.notes)
    else:
        trial = replace(trial, fits=())  # they stand only in a certificate's way
        notes += protection_notes(trial)
        if best:
            _keep_fit(workspace, trial, best.thresholds)
        else:
            notes += [
                "No setting keeps the limits on the open labels."
                if on_sample
                else "There are no open labels to tune on."
            ]
            notes += filter(None, [obstacle(trial.study)])
    found = who_bears_errors(trial, setting or {}, made.tested if made else None)
    battery = with_setting(whole.battery, setting or {}, trial.study.run.measured_model)
    return Tuned(trial.decision, setting is not None, battery, made, best, said, found, notes)


def certify_run(workspace: Workspace, whole: Study, goal: Goal, place: Place = RECORDING) -> Attempt:
    """Attempt a certificate, keep the attempt, and unseal the labels that it used. A repeat spends nothing."""
    return _attempt(workspace, whole, goal, place, trial_for(workspace, whole, goal, place))[0]


def plan_run(workspace: Workspace, whole: Study, goal: Goal, place: Place = RECORDING) -> Plan:
    """Foretell what a certificate would take. It spends and unseals nothing."""
    if goal.limits is None:
        raise BadInput("A plan needs an error limit.")
    trial = trial_for(workspace, whole, goal, place)
    if trial.obstacle:
        raise BadInput(trial.obstacle)
    return plan_of(workspace, trial, place)


def plan_of(workspace: Workspace, trial: Trial, place: Place) -> Plan:
    """Plan a trial that has no obstacle."""
    repeated = repeat_of(workspace, trial)
    is_spent = repeated is not None and repeated.certificate is None
    is_met = (repeated is not None and not is_spent) or any(
        each.certificate
        and (each.look.decision[0], each.limits, each.certificate.by) == (trial.decision.id, trial.limits, trial.by)
        and not standing.lapsed(each, trial.study, place.record_set)
        for each in certificates.history(workspace, place.battery)
    )
    return Plan(trial, _seals_half(trial.study, place), is_spent, is_met)


def with_setting(battery: Battery, setting: Mapping[str, float], model: str | None) -> Battery:
    """Give a battery some thresholds, and pin it to the model that they were measured on, if that can be asked for."""
    return set_thresholds(battery, setting).replace(model=model or battery.model)


def trial_for(workspace: Workspace, whole: Study, goal: Goal, place: Place = RECORDING) -> Trial:
    """Set up an attempt, with all that the workspace knows of earlier ones."""
    study, decision = whole.deciding(decision_named(whole.battery, goal.decision).id)
    records, stored = standing.records_fingerprint(study), certificates.every(workspace)
    # Release 0.2.0 did not note which labels it tested, so its attempts are known by their battery or records.
    known = [s for s in stored if s.look.design or s.records == records or s.battery == (place.battery or None)]
    earlier = list({(each.look.test, *each.look.kept.items()): each.look for each in known}.values())  # less repeats
    own = [each for each in stored if not place.battery or each.battery == place.battery]
    read, alternatives = set(in_policy_order(study.battery, decision)), 1
    protected: dict[str, str] = {}
    for other, look in _standing_beside(whole, decision, own):
        protected |= dict.fromkeys(sorted(read & other.thresholds.keys()), other.decision)
        # The same labels chose those values, so any of that certificate's candidates might have been tested here.
        if read & other.thresholds.keys() - look.kept.keys():
            alternatives *= other.evidence.candidates
    limits, fits = goal.limits or Limits(error=0.05), certificates.fits(workspace)
    return Trial(study, decision, limits, goal.locked, goal.by, earlier, protected, alternatives, fits)


def repeat_of(workspace: Workspace, trial: Trial) -> Stored | None:
    """Find an earlier attempt that asked the same of the same labels, and whose result still fits the battery."""
    if not trial.earlier:
        return None
    values = trial.study.battery.policy.values
    for stored in reversed(certificates.every(workspace)):
        if stored.look.test == trial.test:
            certified = stored.certificate.thresholds if stored.certificate else values
            fixed = {**stored.look.kept, **{name: certified[name] for name in trial.protected}}
            if all(values.get(name) == value for name, value in fixed.items()):
                return stored
    return None


def protection_notes(trial: Trial) -> list[str]:
    """Say which thresholds stay for another decision's sake."""
    notes = []
    for decision in dict.fromkeys(trial.protected.values()):
        names = ", ".join(name for name, other in trial.protected.items() if other == decision)
        notes += [f"These thresholds stay as they are, so that the certificate for “{decision}” still holds: {names}."]
    return notes


def who_bears_errors(trial: Trial, setting: Mapping[str, float], revealed: Rows | None = None) -> Findings | None:
    """Compare slices at a setting, on the open labels and those of the `revealed` rows."""
    if trial.obstacle:
        return None
    supply, study = trial.supply, trial.study.at(set_thresholds(trial.study.battery, setting))
    pool, records = supply.pool, trial.study.run.records
    picked = provenance.chosen_as(records, "picked") & provenance.where(records, lambda each: not each.within)
    shown = (~supply.sealed | np.isin(pool.rows, [] if revealed is None else revealed)) & ~picked[pool.rows]
    # Only one record of each text and conversation counts, as the others say little more.
    judged = np.flatnonzero(shown & supply.labelled & pool.first)
    judged = judged[np.argsort(pool.texts[judged])]
    judged = judged[np.unique(pool.conversations[judged], return_index=True)[1]]
    counted = np.zeros(len(pool.rows), bool)
    counted[judged] = True
    columns = slices.record_columns(records if len(pool.rows) == len(study) else records.take(pool.rows))
    return slices.findings(study, trial.decision, columns, trial.limits.error, pool.rows, counted)


def goal_of(workspace: Workspace, battery_id: str) -> Goal | None:
    """Give the goal that was last set for a battery."""
    saved = workspace.preference(f"goal:{battery_id}")
    return Goal.parse(json.loads(saved)) if saved else None


def set_goal(workspace: Workspace, battery_id: str, goal: Goal) -> None:
    """Keep a battery's goal, which labelling then works towards."""
    workspace.prefer(f"goal:{battery_id}", goal.model_dump_json())


def with_outlook(certificate: Certificate, goal: Goal) -> Certificate:
    """Give a certificate's summary the goal's volume and prices, which are no part of what was tested."""
    outlook = certificate.outlook
    return certificate.replace(outlook=outlook and outlook.replace(volume=goal.volume, prices=goal.prices))


def _attempt(workspace: Workspace, whole: Study, goal: Goal, place: Place, trial: Trial) -> tuple[Attempt, Trial]:
    # In one transaction, so that two tabs cannot both make the first attempt, and no result outruns its unsealing.
    with workspace.writing():
        if len((latest := trial_for(workspace, whole, goal, place)).earlier) != len(trial.earlier):
            trial = latest
        study, repeated = trial.study, None if trial.obstacle else repeat_of(workspace, trial)
        half = _seals_half(study, place)
        made = _again(trial, repeated, sealing_half=half) if repeated else attempt(trial, sealing_half=half)
        made = replace(made, notes=(*made.notes, *protection_notes(trial)))
        if not len(made.tested):
            return made, trial
        if certificate := made.certificate:
            certificate = with_outlook(_with_model_cost(certificate, whole, study), goal)
            made = replace(made, result=certificate)
        stored = Stored(
            battery=place.battery,
            record_set=place.record_set,
            records=standing.records_fingerprint(study),
            limits=trial.limits,
            look=repeated.look if repeated else trial.look(passed=certificate is not None),
            certificate=certificate,
            shortfall=made.result if isinstance(made.result, Shortfall) else None,
            labelled=standing.pack_labelled(study),
            made_at=now(),
        )
        if not (repeated and _is_newest(workspace, stored)):
            certificates.add(workspace, stored)
        rows = np.unique(study.record_rows(made.tested))
        if place.record_set:
            labelling.unseal(workspace, whole.battery, place.record_set, rows)
        elif record_sets.listing(workspace):
            labelling.unseal_copies(workspace, whole.battery, whole.run.records.take(rows))
    return made, trial


def _keep_fit(workspace: Workspace, trial: Trial, setting: Mapping[str, float]) -> None:
    """Note that a setting was chosen on the open labels, so that they do not go on to certify it."""
    supply = trial.supply
    fit = Fit.of(trial.study.battery.policy.values, setting, supply.pool.texts[supply.labelled & ~supply.sealed])
    if fit.after and fit.texts:
        certificates.add_fit(workspace, fit)


def _is_newest(workspace: Workspace, stored: Stored) -> bool:
    """Tell whether the same result is already the battery's newest for the decision."""
    history = certificates.history(workspace, stored.battery)
    newest = next((each for each in history if each.look.decision == stored.look.decision), None)
    return newest is not None and all(
        getattr(newest, part) == getattr(stored, part) for part in ("record_set", "limits", "certificate", "shortfall")
    )


def _again(trial: Trial, stored: Stored, *, sealing_half: bool) -> Attempt:
    """Give an earlier attempt's result for the same labels, which may be in another order or among more records."""
    study, supply, decision = trial.study, trial.supply, trial.decision
    used = supply.pool.rows[np.isin(supply.pool.texts, stored.look.texts) & supply.labelled]
    result = stored.certificate or stored.shortfall
    assert result
    if isinstance(result, Certificate):
        automated = study.route(result.thresholds, until=decision.id)[decision.id].automated
        evidence = result.evidence.replace(**supply.coverage(study, automated))
        result = result.replace(evidence=evidence, labels_fingerprint=labels_fingerprint(study))
        if study.battery.model not in (result.named_model, result.model):
            result = result.replace(named_model=study.battery.model)
    else:  # later attempts may have changed what would help
        result = advised(result.reasons[0], trial, out_of_reach=result.out_of_reach, sealing_half=sealing_half)
    note = "This repeats an earlier attempt, so it has the same result and does not count as a new one."
    return Attempt(decision, trial.limits, used, result, (note,))


def _with_model_cost(certificate: Certificate, whole: Study, study: Study) -> Certificate:
    if certificate.outlook is None or certificate.outlook.model_cost is not None:
        return certificate
    sample = whole.run.records.take(some(np.arange(len(whole)), _COSTED_RECORDS))
    cost = estimate(whole.battery, sample, None).cost / len(sample) * len(whole) / len(study)
    return certificate.replace(outlook=certificate.outlook.replace(model_cost=cost or None))


def _standing_beside(whole: Study, decision: Decision, stored: Sequence[Stored]) -> list[tuple[Certificate, Look]]:
    """Find the newest certificate that the battery has the thresholds of, for each other decision that shares one."""
    policy, found = whole.battery.policy, []
    for other in policy.decisions:
        if other.id == decision.id or not set(policy.thresholds_of(other)) & set(policy.thresholds_of(decision)):
            continue
        for each in reversed(stored):
            certificate = each.certificate if each.look.decision[1] == other.name else None
            if certificate and not certificate.lapsed_by(whole.deciding(other.id)[0].battery):
                found.append((certificate, each.look))
                break
    return found


def _seals_half(study: Study, place: Place) -> bool:
    """Tell whether half of the labels to come will be sealed."""
    if place.record_set:
        return len(study.whole_run) >= MIN_TO_SEAL
    return bool(provenance.sealed(study.run.records).any())
