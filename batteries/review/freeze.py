"""Making an experiment from a study."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from batteries.analysis.certificate import Certificate
from batteries.base.arrays import Floats, Rows
from batteries.base.errors import BadInput, BatteriesError
from batteries.base.jsontext import to_json
from batteries.data import provenance
from batteries.data.answers import Column, Run
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.policy import Answer, ThresholdRef, find
from batteries.design.questions import Choice
from batteries.design.subjects import subjects
from batteries.design.withheld import has_examples
from batteries.engine.evaluate import Inputs
from batteries.engine.study import Study
from batteries.review.experiment import Baseline, Detail, Experiment, check_reviewable
from batteries.review.fields import Precomputed, comparisons_of_fields, stops_of
from batteries.review.figures import figures_of
from batteries.review.packing import pack

#: Past either of these, only a sample of the records keeps its text, columns and id.
MAX_DETAILED, MAX_DETAIL_BYTES = 10_000, 4_000_000
#: Past both of these, in all and for each record, probabilities that no rule reads are shortened.
_MAX_ANSWER_BYTES, _MAX_ANSWER_BYTES_EACH = 2_000_000, 200


def freeze(
    study: Study,
    name: str,
    *,
    note: str = "",
    baseline: Baseline | None = None,
    certificates: Sequence[Certificate] = (),
    answered_on: date | None = None,
    unsealed: Rows | None = None,
) -> Experiment:
    """Make an experiment of a study, with private details, which `Experiment.only` takes out.

    `certificates` must stand. Sealed labels stay out, but for those in `unsealed`, which one has just tested.
    Records that were picked to be added stay out too: production is held against an experiment's shares.
    """
    hidden = provenance.sealed(study.run.records)
    if unsealed is not None:
        hidden[unsealed] = False
    if len(sample := provenance.sample_rows(study.run.records)) < len(study):
        study, hidden = study.take(sample), hidden[sample]
    battery, records = study.battery, study.run.records
    check_reviewable(battery, len(study))
    baseline = baseline and baseline.comparable(battery)
    if study.stale:
        keys = ", ".join(question.key for question in study.stale)
        raise BadInput(f"The answers to {keys} are for other wording. Run the battery again first.")
    if not any(column.answered.any() for column in study.columns.values()):
        raise BadInput("No record has an answer to this battery, so there is nothing to review.")
    study = study.with_labels(study.labels.only(~hidden))

    # The study's own inputs may date from before a threshold moved.
    all_inputs = [Inputs(battery, records, study.columns)]
    if baseline and _answers_suffice(baseline.battery, battery, records.fields):
        all_inputs.append(Inputs(baseline.battery, records, study.run.current(baseline.battery)))
    precomputed, stops = Precomputed([inputs.battery for inputs in all_inputs]), stops_of(all_inputs)
    fields = {name: c for inputs in reversed(all_inputs) for name, c in precomputed.columns(inputs, stops).items()}
    answers = {question: pack(column.matrix) for question, column in study.columns.items()}
    shortened = sum(map(len, answers.values())) > max(_MAX_ANSWER_BYTES, _MAX_ANSWER_BYTES_EACH * len(study))
    if shortened:
        answers = {question: pack(_shortened(column, all_inputs)) for question, column in study.columns.items()}
    experiment = Experiment.parse(
        {
            "name": name.strip(),
            "note": note.strip(),
            "frozen_on": date.today(),
            "answered_on": answered_on,
            "battery": battery,
            "wording": battery.wording_fingerprint if has_examples(battery) else None,
            "certificates": certificates,
            "figures": figures_of(study),
            "baseline": baseline,
            "size": len(study),
            "sealed": int(hidden.sum()),
            "picked": int((provenance.chosen_as(records, "picked") & ~hidden).sum()),
            "quoted": len(study.example_rows),
            "outside_sample": pack(outside) if (outside := provenance.outside_sample(records)).any() else "",
            "shortened": shortened,
            "sources": study.run.sources,
            "stops": stops,
            "answered_by": pack(study.run.source_codes),
            "answers": answers,
            "labels": {subject.id: pack(study.labels.codes[subject.id]) for subject in subjects(battery)},
            "fields": {name: pack(column) for name, column in fields.items()},
        }
    )
    if figures_of(experiment.study) != experiment.figures:
        raise BatteriesError("This battery's figures depend on more than its answers, labels and rules can carry.")
    if baseline and len(all_inputs) > 1:
        experiment = _measured(experiment, baseline)
    return experiment.amended(details=_details(experiment, records))


def with_baseline(experiment: Experiment, baseline: Baseline) -> Experiment:
    """Measure another baseline on a frozen experiment, whose records' fields are no longer at hand."""
    baseline = baseline.comparable(experiment.battery)
    own, needed = Precomputed([experiment.battery]), comparisons_of_fields(baseline.battery)
    values = baseline.battery.policy.values
    at_stops = (values[t.name] in experiment.stops.get(t.name, ()) for t in find(ThresholdRef, tuple(needed)))
    if Precomputed([experiment.battery, baseline.battery]).names != own.names or not all(at_stops):
        raise BadInput(
            "The baseline reads the records' fields in a way that the experiment did not work out. "
            "Share the battery and its recording instead."
        )
    changed = experiment.replace(baseline=baseline)
    suffice = _answers_suffice(baseline.battery, experiment.battery, experiment.battery.fields)
    return _measured(changed, baseline) if suffice else changed


def with_details(experiment: Experiment, run: Run) -> Experiment:
    """Add the private parts again, from the recording that the experiment was made of."""
    own = experiment.study.columns
    if len(sample := provenance.sample_rows(run.records)) < len(run):
        run = run.take(sample)
    if not all(np.array_equal(c.matrix[:, :2], own[q].matrix[:, :2], equal_nan=True) for q, c in run.columns.items()):
        raise BadInput("The recording does not have the experiment's answers, so its records may be other ones.")
    return experiment.amended(details=_details(experiment, run.records))


def _measured(experiment: Experiment, baseline: Baseline) -> Experiment:
    figures = {name: before.figures for name, before in experiment.routed_by(baseline.battery).items()}
    return experiment.amended(baseline=baseline.replace(figures=figures))


def _answers_suffice(baseline: Battery, battery: Battery, sent: tuple[str, ...]) -> bool:
    """Tell whether the battery asks all that the baseline's rules read, about the same fields."""
    asked = {question.fingerprint for question in battery.questions}
    read = {answer.question for answer in find(Answer, baseline.policy)}
    read.update(q for d in baseline.policy.decisions for o in d.outcomes for q in baseline.acts_on(d, o))
    same_state = (baseline.fields or sent) == (battery.fields or sent)
    return same_state and all(baseline.by_id[question].fingerprint in asked for question in read)


def _shortened(column: Column, all_inputs: Sequence[Inputs]) -> Floats:
    """Cut the probabilities that no rule reads to two decimals. Rounding down leaves the top option as it is."""
    if not isinstance(column.question, Choice):
        return column.matrix
    probabilities = column.probabilities
    kept = probabilities == column.top_probability[:, None]
    for battery in (inputs.battery for inputs in all_inputs):
        for answer in find(Answer, battery.policy):
            if answer.option and battery.by_id[answer.question].fingerprint == column.question.fingerprint:
                kept[:, battery.named_by(answer).positions[answer.option]] = True
    lower = np.minimum(np.floor(probabilities * 100 + 1e-9) / 100, probabilities)
    return np.column_stack([column.matrix[:, :2], np.where(kept, probabilities, lower)])


def _details(experiment: Experiment, records: Records) -> list[Detail]:
    """Choose the records that keep their private parts: wrong and changed ones, then a fixed shuffle of the rest."""
    study, order = experiment.study, np.random.default_rng(0).permutation(experiment.size)
    notable = [study.truth[decision].wrong(routed) for decision, routed in study.routed.items()]
    notable += [before.changed for before in experiment.before.values()]
    details, room = [], MAX_DETAIL_BYTES
    for row in order[np.argsort(~np.any(notable, axis=0)[order], kind="stable")][:MAX_DETAILED].tolist():
        detail = _detail(row, records[row], experiment.battery.fields)
        text = to_json(detail).encode()
        if (size := len(text) + 5 * text.count(b"<")) <= room:  # a page spells each < in six bytes
            room -= size
            details.append(Detail.parse(detail))
    return sorted(details, key=lambda detail: detail.row)


def _detail(row: int, record: Record, sent: tuple[str, ...]) -> dict[str, object]:
    """Split a record into its private parts. The text is what the model saw. Other fields count as columns."""
    state, meta = record.state, record.meta
    if sent and isinstance(state, dict):
        meta = {name: value for name, value in state.items() if name not in sent} | meta
        state = {name: state[name] for name in sent if name in state}
    return {"row": row, "id": record.id, "state": state, "meta": meta}
