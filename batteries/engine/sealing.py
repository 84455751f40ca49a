"""Which labels a study shows, and which a certificate may rest on."""

from collections.abc import Mapping

import numpy as np

from batteries.base.arrays import Mask
from batteries.data.labels import Labels
from batteries.data.provenance import chosen_as, design, has_provenance, sealed, where
from batteries.design.policy import Decision
from batteries.engine.study import Study


def visible(study: Study) -> Study:
    """Sealed records still count in outcomes, but as unlabelled."""
    hidden = sealed(study.run.records)
    return study.with_labels(study.labels.only(~hidden)) if hidden.any() else study


def eligible(study: Study, decision: Decision) -> Mask:
    """The records that a certificate for this decision may rest on. `study` must have its sealed labels."""
    records = study.run.records
    if not has_provenance(records):
        return np.ones(len(study), bool)
    # A record that could be judged without its picked labels stays in: dropping it would drop the doubtful ones.
    unpicked: Mapping[str, Mask] = {
        subject: ~chosen_as(records, "picked", binding.column) for subject, binding in study.labels.bindings.items()
    }
    if not all(kept.all() for kept in unpicked.values()):
        codes = {s: np.where(unpicked.get(s, True), found, np.int16(-1)) for s, found in study.labels.codes.items()}
        scorable = study.with_labels(Labels(codes, study.labels.bindings)).truth[decision.id].scorable
    else:
        scorable = np.ones(len(study), bool)
    if study.battery.pattern:  # it may read a label that no subject is bound to, such as a whole call
        bound = {binding.column for binding in study.labels.bindings.values()}
        scorable = scorable & ~where(
            records, lambda each: "picked" in (each.chosen[c] for c in each.chosen.keys() - bound)
        )
    now = design(study.battery)
    return scorable & study.truth[decision.id].scorable & ~where(records, lambda each: each.spent(now))
