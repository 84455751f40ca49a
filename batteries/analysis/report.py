"""Where a battery is wrong, as plain values. A figure that the labels cannot give is None, with a note saying why."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from msgspec import Struct

from batteries.analysis import metrics
from batteries.analysis.agreement import agreement
from batteries.analysis.metrics import Bin, Gate, share, wilson
from batteries.analysis.mistakes import Marked, mark, scored
from batteries.base.arrays import Codes, Floats, Mask, Rows
from batteries.base.words import counted, listed
from batteries.data.answers import Column, rows_by_cause
from batteries.data.examples import FLATTERED_BY_EXAMPLES
from batteries.data.provenance import sealed
from batteries.design.policy import Decision
from batteries.design.questions import Noul, Question, Score
from batteries.engine.describe import condition_words, rule_names, undecided_field_words
from batteries.engine.evaluate import NOT_APPLICABLE, Routed
from batteries.engine.sealing import visible
from batteries.engine.study import Study, Tally, Truth, count

#: How many records a note or a list of mistakes names, and how many notes there are of one kind.
_MAX_NAMED = 5

#: Counts by the right name and then the actual one. Pairs that never occur are left out.
Confusion = dict[str, dict[str, int]]


class OptionReport(Struct, frozen=True):
    #: Records that have it as their label, as their answer, and as both.
    labelled: int
    picked: int
    right: int
    precision: float | None
    recall: float | None


class QuestionReport(Struct, frozen=True):
    kind: str
    answered: int
    stale: int
    #: Records with both a label and a current answer. Every figure below is about these.
    labelled: int
    wrong: int
    #: Of what shipped code sees: a Noul cut at 0.5, a Choice's pick or a Score's rounded position.
    accuracy: float | None
    accuracy_interval: tuple[float, float] | None
    #: A Score's accuracy by its most probable rung.
    accuracy_most_probable: float | None
    ece: float | None
    brier: float | None
    options: dict[str, OptionReport]
    confusion: Confusion
    reliability: list[Bin]
    coverage: list[Gate]
    #: The ids of the records that are most confidently wrong.
    worst: list[str]
    notes: list[str]


class RuleReport(Struct, frozen=True):
    name: str
    condition: str
    outcome: str
    records: int
    #: Of the records that it automates: those that can be judged, and the mistakes that it lets through.
    scored: int
    wrong: int


class LoggedReport(Struct, frozen=True):
    """The rules beside the outcomes that the program itself logged."""

    compared: int
    #: The ids of the records on which they differ.
    differing: list[str]


class DecisionReport(Struct, frozen=True):
    outcomes: dict[str, int]
    undecided: int
    not_applicable: int
    automated: int
    #: Automated records that can be judged, and those of them that are wrong.
    scored: int
    wrong: int
    #: Wrong records that have the right outcome, but act on a wrong answer.
    misread: int
    unscorable: int
    error: float | None
    error_interval: tuple[float, float] | None
    confusion: Confusion
    rules: list[RuleReport]
    worst: list[str]
    notes: list[str]
    logged: LoggedReport | None = None


class Report(Struct, frozen=True):
    battery: str
    origin: str
    records: int
    #: Records whose request failed, that have an answer to other wording, and that have no answer at all.
    failed: int
    stale: int
    unanswered: int
    unmatched_labels: int
    #: Records whose labels are kept for a certificate. They count in outcomes, but not as right or wrong.
    sealed: int
    #: Records that are examples in the wording, or copies of one. They too count only in outcomes.
    examples: int
    questions: dict[str, QuestionReport]
    decisions: dict[str, DecisionReport]
    notes: list[str]
    #: Records that a run of a sample, or of the labelled records, left out.
    not_asked: int = 0

    @property
    def complete(self) -> bool:
        return not (self.failed or self.stale)


def report(study: Study) -> Report:
    """Score every question and decision of a study, without its sealed labels."""
    study = visible(study)
    battery, (failed, stale, unanswered) = study.battery, _gaps(study)
    return Report(
        battery=battery.name,
        origin=study.run.origin,
        records=len(study),
        failed=_size(failed),
        stale=_size(stale),
        unanswered=_size(unanswered),
        unmatched_labels=sum(len(label.rows) for label in study.labels.unmatched),
        sealed=_size(sealed(study.run.records)),
        examples=len(study.example_rows),
        questions={question.key: question_report(study, question) for question in battery.questions},
        decisions={decision.name: decision_report(study, decision) for decision in battery.policy.decisions},
        notes=left_out(study) + undecided_notes(study) + sealed_note(study),
        not_asked=_size(study.run.not_asked),
    )


def question_report(study: Study, question: Question, within: Mask | None = None) -> QuestionReport:
    """Score one question, on all the records or on those of a slice."""
    marked, column = mark(study, question, within), study.columns[question.id]
    judged = marked.judged
    labels, labelled, wrong = marked.right[judged], _size(judged), _size(marked.wrong)
    table = metrics.crosstab(labels, marked.actual[judged], len(marked.names))
    probability, happened = forecast(column, marked.right)
    bins = metrics.reliability(probability[judged], happened[judged])
    # A Noul's two options have the same error, which by convention is counted once.
    squared = metrics.squared_errors(column.probabilities[judged], labels) / (1 + isinstance(question, Noul))
    stale = _size(column.stale if within is None else column.stale & within)
    options = _options(marked.names, table)
    return QuestionReport(
        kind=question.kind,
        answered=_size(marked.given),
        stale=stale,
        labelled=labelled,
        wrong=wrong,
        accuracy=share(labelled - wrong, labelled),
        accuracy_interval=wilson(labelled - wrong, labelled),
        accuracy_most_probable=share(_size(happened & judged), labelled) if isinstance(question, Score) else None,
        ece=metrics.calibration_error(bins),
        brier=float(squared.mean()) if labelled else None,
        options=options,
        confusion=confusion(marked.names, table),
        reliability=bins,
        coverage=metrics.gates(column.confidence[judged], marked.wrong[judged]),
        worst=_worst(marked),
        notes=_question_notes(marked, options, stale),
    )


def forecast(column: Column, labels: Codes) -> tuple[Floats, Mask]:
    """Give the probability whose calibration is measured, and whether it came true."""
    if isinstance(column.question, Noul):
        return column.value, labels == 1
    return column.top_probability, labels == column.top


def confusion(names: Sequence[str], table: Rows) -> Confusion:
    """Name the cells of a cross-tabulation that are not empty."""
    cells: Confusion = {}
    for down, across in np.argwhere(table).tolist():
        cells.setdefault(names[down], {})[names[across]] = int(table[down, across])
    return cells


def _options(names: Sequence[str], table: Rows) -> dict[str, OptionReport]:
    # With one class of labels no pick of it can be wrong, so its precision would be a false 100%.
    varied = np.count_nonzero(table.sum(axis=1)) > 1
    counts = zip(names, table.sum(axis=1).tolist(), table.sum(axis=0).tolist(), table.diagonal().tolist(), strict=True)
    return {
        name: OptionReport(labelled, picked, right, share(right, picked) if varied else None, share(right, labelled))
        for name, labelled, picked, right in counts
    }


def _question_notes(marked: Marked, options: dict[str, OptionReport], stale: int) -> list[str]:
    noun = marked.study.noun
    if not marked.given.any():
        return ["Its answers are stale: they are to older wording." if stale else f"No {noun} has an answer to it."]
    if not marked.judged.any():
        return ["Its labels are missing or sealed, so its accuracy is not known."]
    present = {name: option for name, option in options.items() if option.labelled}
    if len(present) == 1:
        return [f"Every label is “{next(iter(present))}”, so this cannot show that it tells the cases apart."]
    name, weakest = min(present.items(), key=lambda item: item[1].right / item[1].labelled)
    missed, interval = weakest.labelled - weakest.right, wilson(weakest.right, weakest.labelled)
    if interval and interval[1] < 1 - _size(marked.wrong) / _size(marked.judged):
        return [f"Its accuracy hides that it misses {missed:,} of {counted(weakest.labelled, noun)} labelled “{name}”."]
    return []


def decision_report(study: Study, decision: Decision, within: Mask | None = None) -> DecisionReport:
    """Score one decision, on all the records or on those of a slice."""
    noun = study.noun
    marked, routed, truth = mark(study, decision, within), study.routed[decision.id], study.truth[decision.id]
    if within is None:
        tally = study.tallies[decision.id]
    else:
        sliced = Truth(truth.right[within], truth.scorable[within], truth.misread[within])
        tally = Tally.of(Routed(decision, routed.rule[within]), sliced)
    names = rule_names(decision)
    conditions = [*(condition_words(study.battery, rule.when) for rule in decision.rules), "otherwise"]
    outcomes = [decision.outcome(o).name for o in (*(rule.outcome for rule in decision.rules), decision.default)]
    by_rule = (count(routed.rule[chosen], len(names)).tolist() for chosen in (scored(marked), marked.wrong))
    table = metrics.crosstab(marked.right[marked.judged], marked.actual[marked.judged], len(marked.names))
    notes = [f"No {noun} goes to “{name}”." for name, records in tally.outcomes.items() if not records]
    if len(notes) > 2:
        notes = [f"{len(notes)} of the {len(tally.outcomes)} outcomes get no {noun}."]
    if (
        undecided := tally.undecided - _size(study.run.not_asked if within is None else study.run.not_asked & within)
    ) > 0:
        notes.append(f"Undecided, for lack of an answer or a field: {counted(undecided, noun)}.")
    if tally.unscorable:
        notes.append(f"Labels are missing or sealed for {counted(tally.unscorable, noun)}.")
    if len(decision.outcomes) > 1 and np.count_nonzero(table[:NOT_APPLICABLE].sum(axis=1)) == 1:
        only = marked.names[int(table[:NOT_APPLICABLE].sum(axis=1).argmax())]
        notes.append(f"“{only}” is the only right outcome among the labels, so the others are untested.")
    logged = None
    if within is None and (found := agreement(study, decision)):
        logged = LoggedReport(found.compared, [study.run.records.ids[row] for row in found.differing.tolist()])
        notes.append(found.words(noun))
        for row in found.differing[:_MAX_NAMED].tolist():
            ours, [theirs] = marked.names[routed.outcome[row]], found.logged.at([row])
            notes.append(f"{study.run.records.ids[row]}: logged as “{theirs}”, and the rules give “{ours}”.")
    return DecisionReport(
        outcomes=tally.outcomes,
        undecided=tally.undecided,
        not_applicable=tally.not_applicable,
        automated=tally.automated,
        scored=tally.scored,
        wrong=tally.wrong,
        misread=_size(marked.wrong & (marked.right == marked.actual)),
        unscorable=tally.unscorable,
        error=share(tally.wrong, tally.scored),
        error_interval=wilson(tally.wrong, tally.scored),
        confusion=confusion(marked.names, table),
        rules=[RuleReport(*row) for row in zip(names, conditions, outcomes, tally.rules, *by_rule, strict=False)],
        worst=_worst(marked),
        notes=notes,
        logged=logged,
    )


def left_out(study: Study) -> list[str]:
    """Say what is not scored, and which records that concerns."""
    _, stale, unanswered = _gaps(study)
    errors, unmatched = study.run.errors, study.labels.unmatched
    causes = rows_by_cause(errors)
    notes = [f"Failed: {_named(study, rows)}. {cause}" for cause, rows in islice(causes.items(), _MAX_NAMED)]
    if len(causes) > _MAX_NAMED:
        notes.append(f"In all, {counted(len(errors), study.noun)} failed, for {len(causes):,} causes.")
    if stale.any():
        keys = ", ".join(question.key for question in study.stale)
        notes.append(f"Stale: {_named(study, np.flatnonzero(stale))}. The answers to {keys} are to older wording.")
    if unanswered.any():
        notes.append(f"Unanswered: {_named(study, np.flatnonzero(unanswered))}.")
    if len(study.example_rows):
        named = _named(study, study.example_rows)
        notes += [f"Left out, as the wording quotes them as examples: {named}.", FLATTERED_BY_EXAMPLES]
    if not_asked := _size(study.run.not_asked):
        notes.append(f"Not asked: {counted(not_asked, study.noun)}. The figures say nothing of them.")
    notes += [f"{label} Left unlabelled: {_named(study, label.rows)}." for label in unmatched[:_MAX_NAMED]]
    if len(unmatched) > _MAX_NAMED:
        notes.append(f"In all, {len(unmatched):,} different labels match nothing.")
    if len({source.model for source in study.run.sources} - {""}) > 1:
        notes.append("More than one model answered, and the figures mix them.")
    return notes


def undecided_notes(study: Study) -> list[str]:
    """Name each field that leaves records undecided, with a value that cannot be read."""
    if any(tally.undecided for tally in study.tallies.values()):
        return undecided_field_words(study.battery, study.run.records)
    return []


def sealed_note(*studies: Study) -> list[str]:
    """Say how many labels are sealed in any of some studies of the same records, if any are."""
    hidden = _size(np.logical_or.reduce([sealed(study.run.records) for study in studies]))
    if not hidden:
        return []
    return [f"Sealed: the labels of {counted(hidden, studies[0].noun)} are kept for a certificate, and left out."]


def _named(study: Study, rows: Rows | Sequence[int]) -> str:
    """Count and name some records, as in "7 records (a, b, c, d, e, …)"."""
    return counted(len(rows), study.noun) + listed(
        [study.run.records.ids[row] for row in rows[: _MAX_NAMED + 1]], _MAX_NAMED
    )


def _gaps(study: Study) -> tuple[Mask, Mask, Mask]:
    """Find the records that failed, have a stale answer, or were asked about and have none."""
    failed, stale, answered = np.zeros((3, len(study)), bool)
    failed[list(study.run.errors)] = True
    for column in study.columns.values():
        stale |= column.stale
        answered |= column.answered
    return failed, stale, ~(failed | stale | answered | study.run.not_asked)


def _worst(marked: Marked) -> list[str]:
    return [marked.study.run.records.ids[row] for row in marked.worst_first(marked.wrong)[:_MAX_NAMED]]


def _size(mask: Mask) -> int:
    return int(np.count_nonzero(mask))
