"""Which labels a study shows, and which a certificate may rest on."""

import numpy as np

from batteries.base.arrays import Mask
from batteries.data.labels import Labels
from batteries.data.provenance import Chosen, chosen_as, design, has_provenance, learned_from, sealed, where
from batteries.design.policy import Decision
from batteries.engine.study import Study


def visible(study: Study) -> Study:
    """Hide the sealed labels. Their records still count in outcomes, but as unlabelled."""
    hidden = sealed(study.run.records)
    return study.with_labels(study.labels.only(~hidden)) if hidden.any() else study


def eligible(study: Study, decision: Decision) -> Mask:
    """Find the records that a certificate for a decision may rest on. `study` must have its sealed labels."""
    records = study.run.records
    unlearned = ~learned_from(study.battery, records)
    if not has_provenance(records):
        return unlearned
    scorable = study.truth[decision.id].scorable & unlearned
    if chosen_as(records, "picked").any():
        # A record that could be judged without its picked labels stays in: dropping it would drop the doubtful ones.
        scorable = scorable & study.with_labels(_without(study, "picked")).truth[decision.id].scorable
    now = design(study.battery)
    return scorable & ~where(records, lambda each: each.spent(now))


def corrected(study: Study, decision: Decision) -> Mask:
    """Find the records that a decision is judged on by a label that was changed beside the model's answer.

    A certificate can neither trust these nor drop them, since most were mistakes until then.
    """
    if not chosen_as(study.run.records, "corrected").any():
        return np.zeros(len(study), bool)
    others = study.with_labels(_without(study, "corrected"))
    own_label = others.labels.codes[decision.id] != study.labels.codes[decision.id]
    found: Mask = study.truth[decision.id].scorable & (own_label | ~others.truth[decision.id].scorable)
    return found


def _without(study: Study, how: Chosen) -> Labels:
    """Give a study's labels without those that were chosen in one way."""
    records, bindings = study.run.records, study.labels.bindings
    bound = {binding.column for binding in bindings.values()}
    # A label that is not in its subject's column comes from one that stands for several, such as a whole call.
    elsewhere = where(records, lambda each: any(each.chosen[key] == how for key in each.chosen.keys() - bound))
    codes = {}
    for subject, found in study.labels.codes.items():
        dropped = elsewhere
        if binding := bindings.get(subject):
            column = records.labels.get(binding.column)
            has_own = column.codes >= 0 if column else np.False_
            dropped = chosen_as(records, how, binding.column) | (elsewhere & ~has_own)
        codes[subject] = np.where(dropped, np.int16(-1), found)
    return Labels(codes, bindings)
