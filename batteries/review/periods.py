"""What a monitor counts, for an experiment's own records and for each period of production."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.base.arrays import Codes, Mask, Rows
from batteries.base.errors import BadInput
from batteries.base.values import Value
from batteries.data import provenance
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.questions import answer_names
from batteries.engine.evaluate import outcome_names
from batteries.engine.pattern import Level, level_named, matching_level
from batteries.engine.study import Study
from batteries.review.experiment import Experiment

YES, NO = "yes", "no"
#: Kinds that put each record in one class. The last three are the shares that a certificate limits.
FAILED, CAUSE, MODEL, BACKEND, SERVER = "failed", "cause", "model", "backend", "server"
PICK, DOUBT = "pick", "doubt"
OUTCOME, OVERRULED, PICKED, ERROR, MISSED, REVIEW = "outcome", "overruled", "picked", "error", "missed", "review"
#: Kinds that are plain sums. `LEFT_OUT` counts lines by the reason.
CONFIDENCE, LEFT_OUT, SIZE = "confidence", "left out", "size"
OTHER_EXPERIMENT, OTHER_WORDING, NO_ITEMS = "experiment", "wording", "items"


class Key(NamedTuple):
    """One thing that is counted, such as ("pick", "intent", "BILLING")."""

    kind: str
    #: A question's key or a decision's name, if it is about one.
    subject: str
    member: str


#: Of the records, and of the lines that they came on.
ROWS, LINES, TEXTLESS = Key(SIZE, "", "rows"), Key(SIZE, "", "lines"), Key(SIZE, "", "lines without text")
#: The sum of each message's squared number of records: for new messages, and for those met in another period.
SQUARES, RECURRING = Key(SIZE, "", "squares"), Key(SIZE, "", "recurring squares")


class Variable(NamedTuple):
    """A class for each record, as an index into `members`, or -1 where it does not apply."""

    kind: str
    subject: str
    members: Sequence[str]
    codes: Codes | Rows

    @classmethod
    def flag(cls, kind: str, subject: str, part: Mask, whole: Mask) -> "Variable":
        return cls(kind, subject, (NO, YES), np.where(whole, part, -1).astype(np.int16))

    def counted(self, among: Mask | slice = slice(None)) -> Iterator[tuple[Key, int]]:
        """Count some of the records in each class, the empty ones too."""
        counts = np.bincount(self.codes[among] + 1, minlength=len(self.members) + 1)[1:].tolist()
        return ((Key(self.kind, self.subject, name), n) for name, n in zip(self.members, counts, strict=True))


def variables(study: Study, cuts: Mapping[str, float]) -> Iterator[Variable]:
    """Class a study's records in each way that is tested. A question is in doubt below its cut, by its key."""
    answered = study.run.source_codes >= 0
    yield Variable.flag(FAILED, "", ~answered, np.ones(len(study), bool))
    for column in study.columns.values():
        key = column.question.key
        yield Variable(PICK, key, answer_names(column.question), column.picked)
        yield Variable.flag(DOUBT, key, column.confidence < cuts.get(key, 0), column.answered)
    # Labels that were added because a record looked doubtful would overstate the error.
    picked = provenance.chosen_as(study.run.records, "picked")
    yield Variable.flag(PICKED, "", picked, picked)
    for decision in study.battery.policy.decisions:
        routed, truth, names = study.routed[decision.id], study.truth[decision.id], outcome_names(decision)
        yield Variable(OUTCOME, decision.name, names, np.where(answered, routed.outcome % len(names), -1))
        by_person = np.array([*(not outcome.automatic for outcome in decision.outcomes), False, False])
        judged = truth.scorable & ~picked & (routed.outcome >= 0)
        yield Variable.flag(ERROR, decision.name, truth.wrong(routed), judged & routed.automated)
        yield Variable.flag(MISSED, decision.name, routed.automated, judged & by_person[truth.right])
        yield Variable.flag(REVIEW, decision.name, by_person[routed.outcome], routed.outcome >= 0)


@dataclass
class Period:
    """One period's counts: a day in UTC, or the lines without a time that were added at once."""

    #: A date, or when the lines were added and their file's name. Ids sort in time.
    id: str
    counts: Counter[Key] = field(default_factory=Counter)
    #: The same without the further copies of a message that came very often.
    capped: Counter[Key] = field(default_factory=Counter)

    @staticmethod
    def untimed(added: datetime, file_name: str) -> str:
        """Make the id for lines without a time."""
        return f"{added.isoformat(timespec='microseconds')} {file_name}"

    @property
    def day(self) -> date:
        return date.fromisoformat(self.id[:10])

    @property
    def name(self) -> str:
        return self.id.partition(" ")[2] or self.id

    def of(self, kind: str, subject: str = "") -> dict[str, int]:
        """Give the counts of one kind and subject, by member."""
        return {key.member: n for key, n in self.counts.items() if key[:2] == (kind, subject) and n}

    def automated(self, decision: Decision) -> int:
        return sum(self.counts[Key(OUTCOME, decision.name, each.name)] for each in decision.outcomes if each.automatic)

    def confidence(self, key: str) -> float | None:
        """Give the mean confidence of a question's answers."""
        answers = sum(self.of(PICK, key).values())
        return self.counts[Key(CONFIDENCE, key, "")] / 100 / answers if answers else None

    def as_json(self) -> dict[str, object]:
        questions, decisions = (
            [*dict.fromkeys(k.subject for k in self.counts if k.kind == n)] for n in (PICK, OUTCOME)
        )
        return {
            "period": self.name,
            "records": self.counts[ROWS],
            "failed": self.of(FAILED).get(YES, 0),
            "causes": self.of(CAUSE),
            "models": self.of(MODEL),
            "outcomes": {name: self.of(OUTCOME, name) for name in decisions},
            "picks": {key: self.of(PICK, key) for key in questions},
            "confidence": {key: round(self.confidence(key) or 0, 4) for key in questions},
        }

    def add(self, other: "Period") -> None:
        self.counts.update(other.counts)
        self.capped.update(other.capped)


def pooled(periods: Iterable[Period], period_id: str = "") -> Period:
    total = Period(period_id)
    for period in periods:
        total.add(period)
    return total


Span = Literal["day", "week", "month"]


def grouped(periods: Iterable[Period], span: Span) -> list[Period]:
    """Pool days into weeks or months, each under its first day. Lines without a time stay apart."""
    groups: dict[str, list[Period]] = {}
    for period in periods:
        day = period.day
        first = {"day": day, "week": day - timedelta(day.weekday()), "month": day.replace(day=1)}[span]
        groups.setdefault(first.isoformat() if period.id == day.isoformat() else period.id, []).append(period)
    return [pooled(group, first) for first, group in groups.items()]


class Reference(Value):
    """All that a monitor needs of an experiment, which is small whatever the number of its records."""

    fingerprint: str
    name: str
    #: The whole battery, through which lines are read, and the experiment's level of it.
    battery: Battery
    level_name: str
    counts: tuple[tuple[Key, int], ...]
    #: By question key: the confidence that a quarter of the experiment's answers are below.
    cuts: Mapping[str, float]
    #: By the name of each certified decision.
    limits: Mapping[str, Limits]
    models: tuple[str, ...]
    #: Whether a server other than TypeSafe's answered, and whether any label was picked on purpose.
    other_server: bool
    has_picked: bool

    @classmethod
    def of(cls, experiment: Experiment, whole: Battery | None = None) -> "Reference":
        """Count an experiment. One of a single level needs the `whole` battery, as does one without its examples."""
        if whole:
            experiment = experiment.with_examples_of(whole)
        level = whole and matching_level(whole, experiment.battery)
        if experiment.level.detached and not level:
            raise BadInput("The experiment is of one level of a battery. Name that battery before the recording.")
        if experiment.lacks_examples and not whole:
            raise BadInput("The experiment leaves out its wording's examples. Name the battery before the recording.")
        study, in_sample = experiment.study, experiment.in_sample
        if not in_sample.all():
            study = study.take(np.flatnonzero(in_sample))
        answered = {c.question.key: c.confidence[c.answered] for c in study.columns.values() if c.answered.any()}
        cuts = {key: round(float(np.quantile(confidence, 0.25)), 2) for key, confidence in answered.items()}
        counts = [count for variable in variables(study, cuts) for count in variable.counted()]
        counts += [(Key(CONFIDENCE, key, ""), hundredths(confidence.sum())) for key, confidence in answered.items()]
        return cls(
            fingerprint=experiment.fingerprint,
            name=experiment.name,
            battery=whole if whole and level else experiment.battery,
            level_name=experiment.level.name,
            counts=(*counts, (ROWS, len(study))),
            cuts=cuts,
            limits={each.decision: each.limits for each in experiment.certificates},
            models=sorted({source.model for source in experiment.sources} - {""}),
            other_server=any(source.endpoint for source in experiment.sources),
            has_picked=experiment.picked > 0,
        )

    @cached_property
    def level(self) -> Level:
        return level_named(self.battery, self.level_name)

    @cached_property
    def has_levels(self) -> bool:
        """Whether its rows are drawn from a record's list of items, which a line without text does not have."""
        return self.level.battery is not self.battery

    @property
    def audited(self) -> list[Decision]:
        """The certified decisions, or else the first."""
        decisions = self.level.battery.policy.decisions
        return [decision for decision in decisions if decision.name in self.limits] or [decisions[0]]

    @property
    def frozen(self) -> Period:
        """The experiment's own counts."""
        return Period("", Counter(dict(self.counts)))

    def study(self, run: Run) -> Study:
        """Open the answers of some lines at the experiment's level."""
        return Study.of(self.battery, run).level(self.level_name)


def hundredths(total: float) -> int:
    """Give a sum of confidences as it is counted."""
    return round(total * 100)
