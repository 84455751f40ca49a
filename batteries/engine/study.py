"""A battery, a run and labels together, and what counts as right and wrong among them."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from batteries.base.arrays import Codes, Floats, Mask, Rows
from batteries.base.memo import Memoized, derived
from batteries.data.answers import Column, Run
from batteries.data.examples import example_rows
from batteries.data.labels import Labels
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Decision, find
from batteries.design.questions import Noul, Question
from batteries.engine.evaluate import UNDECIDED, Inputs, Routed, Thresholds, outcome_names
from batteries.engine.pattern import labels_of, level_named, level_of, levels_of, pattern_of

T = TypeVar("T")

#: The scopes of what is derived from the answers alone, and from answers and labels. No threshold affects either.
ANSWERS, EVIDENCE = "answers", "evidence"


@dataclass(frozen=True, eq=False)
class Truth:
    """What one decision should have done. No threshold's value affects it."""

    #: The right outcome, or UNDECIDED if the labels do not give one.
    right: Codes
    #: Records that can be judged. This depends on their labels alone.
    scorable: Mask
    #: Records for which an answer that the right outcome acts on is not its label.
    misread: Mask

    def wrong(self, routed: Routed) -> Mask:
        """Find the automated records that can be judged, and are wrong."""
        wrong: Mask = routed.automated & self.scorable & ((routed.outcome != self.right) | self.misread)
        return wrong


@dataclass(frozen=True)
class Tally:
    """One decision's counts."""

    #: By outcome name.
    outcomes: dict[str, int]
    #: For each rule, and last for the default.
    rules: list[int]
    undecided: int
    not_applicable: int
    automated: int
    #: Automated records that can be judged, and those of them that are wrong.
    scored: int
    wrong: int
    #: Records, automated or not, whose labels do not allow a judgment.
    unscorable: int

    @classmethod
    def of(cls, routed: Routed, truth: Truth) -> "Tally":
        """Count a decision's outcomes and mistakes."""
        decision = routed.decision
        *rules, not_applicable, undecided = count(routed.rule, len(decision.rules) + 3).tolist()
        by_outcome = count(routed.outcome, len(outcome_names(decision))).tolist()
        return cls(
            outcomes=dict(zip(decision.names, by_outcome, strict=False)),
            rules=rules,
            undecided=undecided,
            not_applicable=not_applicable,
            automated=int(np.count_nonzero(routed.automated)),
            scored=int(np.count_nonzero(routed.automated & truth.scorable)),
            wrong=int(np.count_nonzero(truth.wrong(routed))),
            unscorable=int(np.count_nonzero(~truth.scorable)),
        )


def count(codes: Codes, size: int) -> Rows:
    """Count how often each code occurs, with -2 and -1 in the last two places."""
    return np.roll(np.bincount(codes + 2, minlength=size), -2)


@dataclass(frozen=True, eq=False)
class Study(Memoized):
    """A run judged by its labels, from which every chart and report starts. `battery` may be newer than the run.

    It drops the labels of the battery's examples and their copies, so that nothing can score them.
    """

    battery: Battery
    run: Run
    labels: Labels

    def __post_init__(self) -> None:
        rows = self.example_rows
        if len(rows) and any((codes[rows] >= 0).any() for codes in self.labels.codes.values()):
            others = np.ones(len(self), bool)
            others[rows] = False
            object.__setattr__(self, "labels", self.labels.only(others))

    @property
    def example_rows(self) -> Rows:
        """The records that are examples in the battery's wording, or copies of one. They count as unlabelled."""
        return example_rows(self.battery, self.run.records)

    @classmethod
    def of(cls, battery: Battery, run: Run) -> "Study":
        """Match a run's labels to a battery by their spelling alone."""
        return cls(battery, run, labels_of(battery, run.records))

    def __len__(self) -> int:
        return len(self.run)

    def take(self, rows: Rows) -> "Study":
        """Narrow the study to some rows."""
        return Study(self.battery, self.run.take(rows), self.labels.take(rows))

    def level(self, name: str | None = None) -> "Study":
        """Give the study of one level, by default the first, with its sealed labels."""
        level = level_named(self.battery, name)
        return self if level.battery is self.battery else self.memo().latest(level.name, lambda: level.study(self))

    def deciding(self, decision_id: str) -> tuple["Study", Decision]:
        """Give the study of the level at which a decision is made, and the decision as it is there."""
        study = self.level(level_of(self.battery, decision_id).name)
        return study, study.battery.policy.decision(decision_id)

    @property
    def noun(self) -> str:
        """What one of its rows is called, such as "record" or "item"."""
        return levels_of(self.battery)[0].noun

    @property
    def whole_run(self) -> Run:
        """The run of the whole records, from which a level's was drawn."""
        return self.run.whole[0] if self.run.whole else self.run

    def record_rows(self, rows: Rows) -> Rows:
        """Give, for each of some rows, its record's row in `whole_run`."""
        return self.run.whole[1][rows] if self.run.whole else rows

    def at(self, battery: Battery) -> "Study":
        """Move to a battery that differs in its thresholds' values alone, keeping all that they do not affect."""
        return Study(battery, self.run, self.labels).sharing(self, ANSWERS, EVIDENCE)

    def with_labels(self, labels: Labels, run: Run | None = None) -> "Study":
        """Judge the same answers by other labels. `run` may be this study's run with those labels in its records."""
        return Study(self.battery, self.run if run is None else run, labels).sharing(self, ANSWERS)

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep a result while the answers and labels last. `key` must hold any thresholds that it depends on."""
        return self.memo(EVIDENCE).recent(key, compute)

    @derived(ANSWERS)
    def columns(self) -> Mapping[str, Column]:
        """The answers to the battery's present wording, by question id."""
        return self.run.current(self.battery)

    @property
    def stale(self) -> list[Question]:
        """The questions that have answers to other wording."""
        return [column.question for column in self.columns.values() if column.stale.any()]

    @derived(ANSWERS)
    def inputs(self) -> Inputs:
        """What the rules read."""
        inputs = Inputs(self.battery, self.run.records, self.columns)
        for decision in self.battery.policy.decisions:
            # Code cannot act on an answer that it does not have, even if no rule reads it.
            lacking = inputs.lacking(decision)
            for question in {q for outcome in decision.outcomes for q in self.battery.acts_on(decision, outcome)}:
                lacking |= ~self.columns[question].answered
        return inputs

    def route(self, thresholds: Thresholds | None = None, *, until: str | None = None) -> dict[str, Routed]:
        """Make the decisions, up to the one with the id `until`, with some thresholds at other values."""
        return self.inputs.route({**self.battery.policy.values, **(thresholds or {})}, until=until)

    @cached_property
    def routed(self) -> Mapping[str, Routed]:
        """Each decision's outcomes at the battery's own thresholds, by its id."""
        return self.memo(ANSWERS).latest("routed", self.route, self.battery.policy.values)

    @cached_property
    def tallies(self) -> Mapping[str, Tally]:
        """Each decision's counts at the battery's own thresholds, by its id."""

        def tally() -> dict[str, Tally]:
            return {decision: Tally.of(routed, self.truth[decision]) for decision, routed in self.routed.items()}

        return self.memo(EVIDENCE).latest("tallies", tally, self.battery.policy.values)

    @derived(EVIDENCE)
    def truth(self) -> Mapping[str, Truth]:
        """What each decision should have done, by its id."""
        policy = self.battery.policy
        read = {answer.question for answer in find(Answer, policy)}
        certain = {q: _certain(self.battery.by_id[q], self.labels.codes[q]) for q in read}
        implied = Inputs(self.battery, self.run.records, certain).route(policy.references)
        truth = {decision.id: self._truth(decision, implied[decision.id].outcome) for decision in policy.decisions}
        return {**truth, **pattern_of(self.battery).truth(self)}

    def _truth(self, decision: Decision, implied: Codes) -> Truth:
        stated = self.labels.codes[decision.id]
        right = np.where(stated >= 0, stated, implied)
        scorable, misread = right != UNDECIDED, np.zeros(len(self), bool)
        for position, outcome in enumerate(decision.outcomes):
            for question in self.battery.acts_on(decision, outcome):
                label, applies = self.labels.codes[question], right == position
                scorable &= ~(applies & (label < 0))
                misread |= applies & (label != self.columns[question].picked)
        return Truth(right, scorable, misread)


def _certain(question: Question, labels: Codes) -> Column:
    """Make the answers of a model that is always right and never in doubt."""
    size = 2 if isinstance(question, Noul) else len(question.options)
    table: Floats = np.column_stack(
        [np.arange(size), np.ones(size), *([] if isinstance(question, Noul) else [np.eye(size)])]
    )
    table = np.vstack([table, np.full(table.shape[1], np.nan)])
    # Each measure lies together in memory, so reading one copies nothing.
    return Column(question, table.T.take(labels, axis=1).T, np.zeros(len(labels), bool))
