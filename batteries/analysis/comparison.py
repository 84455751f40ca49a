"""Whether a change helped: what became of each record between two runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from msgspec import Struct

from batteries.analysis.differences import DESIGN, diff_lines, differences
from batteries.analysis.metrics import crosstab, paired_p_value
from batteries.analysis.mistakes import Marked, mark, scored
from batteries.analysis.pairing import Pairing, pair, pair_subjects, translate
from batteries.analysis.report import Confusion, left_out, sealed_note
from batteries.base.arrays import Mask
from batteries.base.words import counted, out_of
from batteries.data import provenance
from batteries.design.subjects import subject_name
from batteries.engine.study import Study

SIGNIFICANT = 0.05
CANNOT_TELL = "Cannot tell yet"


@dataclass(frozen=True, eq=False)
class Shift:
    """One question or decision in both runs. Each mask is over the paired records."""

    before: Marked
    after: Marked
    #: Records with an answer or outcome in both runs, and those of them for which it differs.
    compared: Mask
    changed: Mask
    #: Compared records that both runs can be judged on.
    judged: Mask

    @property
    def name(self) -> str:
        return subject_name(self.after.subject)

    @property
    def fixed(self) -> Mask:
        return self.judged & self.before.wrong & ~self.after.wrong

    @property
    def broken(self) -> Mask:
        return self.judged & ~self.before.wrong & self.after.wrong

    @cached_property
    def unlabelled(self) -> Mask:
        """The changed records that a label would show to be fixed, broken or neither.

        Sealed ones are not among them: they are a random half, so the others speak for them. Nor are examples.
        """
        unjudged = self.changed & ~self.judged
        for study in (self.before.study, self.after.study):
            unjudged &= ~provenance.sealed(study.run.records)
            unjudged[study.example_rows] = False
        return unjudged


class Change(Struct, frozen=True):
    """The counts of a `Shift`, as `batteries compare --json` gives them."""

    compared: int
    changed: int
    judged: int
    #: The judged records that each run's mistakes are a share of. For a decision, those that the run automates.
    scored_before: int
    scored_after: int
    wrong_before: int
    wrong_after: int
    fixed: int
    broken: int
    #: Of McNemar's exact test on the fixed and broken records. None if nothing can be judged.
    p_value: float | None
    verdict: str
    #: A decision's automated records, among those compared.
    automated_before: int | None
    automated_after: int | None
    #: The changed records, counted by what they were and then by what they became.
    moves: Confusion
    fixed_ids: list[str]
    broken_ids: list[str]
    changed_ids: list[str]
    #: Changed records that lack the labels to judge them by.
    unlabelled: int
    unlabelled_ids: list[str]

    def mistakes(self) -> tuple[str, str]:
        """Word the mistakes before and after, each out of the records that a report would score."""
        return f"{self.wrong_before:,} of {self.scored_before:,}", f"{self.wrong_after:,} of {self.scored_after:,}"

    def automation(self) -> tuple[str, str]:
        """Word how many are automated before and after, each out of all that were compared."""
        return out_of(self.automated_before or 0, self.compared), out_of(self.automated_after or 0, self.compared)

    def of_new_model(self, noun: str) -> str:
        """Say what another model does to a decision whose rules and thresholds are the same."""
        said = (
            f"Under today’s thresholds the new model automates {self.automated_after:,} of "
            f"{counted(self.compared, noun)}, against {self.automated_before:,} now."
        )
        if not self.judged:
            return f"{said} There are no open labels to count its mistakes by."
        before, after = self.mistakes()
        return f"{said} Of those checked, {after} are wrong, against {before} now."


class Comparison(Struct, frozen=True):
    """Two runs, question by question and decision by decision. It is the JSON of `batteries compare`."""

    origin_before: str
    origin_after: str
    #: The records that both runs have.
    records: int
    only_before: int
    only_after: int
    differences: dict[str, list[str]]
    questions: dict[str, Change]
    decisions: dict[str, Change]
    notes: list[str]
    #: False if any shared record failed or has a stale answer.
    complete: bool


def compare(before: Study, after: Study) -> Comparison:
    """Compare two studies on the records that they share."""
    return summarise(pair(before, after))


def shifts(pairing: Pairing, only: str | None = None) -> Iterator[Shift]:
    """Follow the records through each question and decision that both runs have, or through the one named."""
    for old, new in pair_subjects(pairing.before.battery, pairing.after.battery):
        if only in (None, subject_name(new)):
            before, after = mark(pairing.before, old), mark(pairing.after, new)
            compared = before.given & after.given
            changed = compared & (translate(before.actual, old, new) != after.actual)
            yield Shift(before, after, compared, changed, before.judged & after.judged)


def summarise(pairing: Pairing) -> Comparison:
    """Count what was fixed, broken and changed between two paired runs."""
    before, after = pairing.before, pairing.after
    found = {shift.name: _change(shift) for shift in shifts(pairing)}
    notes = _notes(pairing)
    if not found:
        notes.append("The batteries have no question or decision in common.")
    return Comparison(
        origin_before=before.run.origin,
        origin_after=after.run.origin,
        records=len(after),
        only_before=pairing.only_before,
        only_after=pairing.only_after,
        differences=diff_lines(differences(before.battery, after.battery), (*DESIGN, "threshold")),
        questions={name: change for name, change in found.items() if name in after.battery.by_key},
        decisions={name: change for name, change in found.items() if name not in after.battery.by_key},
        notes=notes,
        complete=not any(study.run.errors or study.stale for study in (before, after)),
    )


def _change(shift: Shift) -> Change:
    before, after, ids = shift.before, shift.after, shift.after.study.run.records.ids
    masks = shift.fixed, shift.broken, shift.changed, shift.unlabelled
    fixed, broken, changed, unlabelled = ([ids[row] for row in np.flatnonzero(mask).tolist()] for mask in masks)
    judged = int(shift.judged.sum())
    p_value = paired_p_value(len(fixed), len(broken)) if judged else None
    automated_before, automated_after = (_automated(side, shift.compared) for side in (before, after))
    verdict = _verdict(shift, p_value) if shift.compared.any() else "Nothing to compare"
    if automated_before is not None and automated_after is not None and verdict in ("Better", "Worse"):
        # Handing records to a person removes mistakes without anything having improved.
        verdict = "Fewer mistakes" if verdict == "Better" else "More mistakes"
        if automated_before != automated_after:
            verdict += f", {'less' if automated_after < automated_before else 'more'} automated"
    return Change(
        compared=int(shift.compared.sum()),
        changed=len(changed),
        judged=judged,
        scored_before=int((scored(before) & shift.judged).sum()),
        scored_after=int((scored(after) & shift.judged).sum()),
        wrong_before=int((before.wrong & shift.judged).sum()),
        wrong_after=int((after.wrong & shift.judged).sum()),
        fixed=len(fixed),
        broken=len(broken),
        p_value=p_value,
        verdict=verdict,
        automated_before=automated_before,
        automated_after=automated_after,
        moves=_moves(shift),
        fixed_ids=fixed,
        broken_ids=broken,
        changed_ids=changed,
        unlabelled=len(unlabelled),
        unlabelled_ids=unlabelled,
    )


def _automated(marked: Marked, among: Mask) -> int | None:
    routed = marked.study.routed.get(marked.subject.id)
    return int((routed.automated & among).sum()) if routed else None


def _verdict(shift: Shift, p_value: float | None) -> str:
    """Judge a change, but claim nothing that its unlabelled records could overturn."""
    if p_value is None:
        return "No labels to judge by"
    fixed, broken, unlabelled = (int(mask.sum()) for mask in (shift.fixed, shift.broken, shift.unlabelled))
    if p_value > SIGNIFICANT:
        if unlabelled:
            return CANNOT_TELL
        if fixed or broken:
            return "Could be chance"
        return "No difference on the open labels" if (shift.changed & ~shift.judged).any() else "No difference"
    # A random sample speaks for the unlabelled records. Picked ones may be just those that one run got wrong.
    picked = provenance.chosen_as(shift.after.study.run.records, "picked")
    if unlabelled and (picked & (shift.fixed | shift.broken)).any():
        ahead, behind_at_worst = max(fixed, broken), min(fixed, broken) + unlabelled
        if ahead <= behind_at_worst or paired_p_value(ahead, behind_at_worst) > SIGNIFICANT:
            return CANNOT_TELL
    return "Better" if fixed > broken else "Worse"


def _moves(shift: Shift) -> Confusion:
    before, after = shift.before, shift.after
    old, new = (side.actual[shift.changed] % len(side.names) for side in (before, after))
    counts = crosstab(old, new, max(len(before.names), len(after.names)))
    moves: Confusion = {}
    for was, became in np.argwhere(counts).tolist():
        moves.setdefault(before.names[was], {})[after.names[became]] = int(counts[was, became])
    return moves


def _notes(pairing: Pairing) -> list[str]:
    notes, noun = [], pairing.after.noun
    for side, study, alone in (
        ("Before", pairing.before, pairing.only_before),
        ("After", pairing.after, pairing.only_after),
    ):
        if alone:
            notes.append(f"{side}: left out, since the other run lacks them: {counted(alone, noun)}.")
        notes += [f"{side}: {note}" for note in left_out(study)]
    if pairing.relabelled:
        notes.append(
            f"The labels differ for {counted(pairing.relabelled, noun)}. Both runs are checked against the second's."
        )
    return notes + sealed_note(pairing.before, pairing.after)
