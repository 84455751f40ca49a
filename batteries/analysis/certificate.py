"""A certificate: what was shown about one decision, on what evidence, and when it stops holding."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

from pydantic import model_validator

from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.base.values import Value
from batteries.base.words import counted
from batteries.data.answers import BY_HAND, CAVEATS, Source
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.subjects import Subject
from batteries.engine.describe import number_words
from batteries.engine.study import Study


def as_percent(share: float) -> str:
    """A limit as it was typed: 5%, 2.5%."""
    return f"{number_words(share * 100)}%"


class Limits(Value):
    """The most that the user will accept. Each is a share."""

    #: Of automated records, those that are wrong.
    error: float
    #: Of records whose right outcome is handed to a person, those that are automated.
    missed: float | None = None
    #: Of decided records, those that are handed to a person.
    review: float | None = None
    confidence: float = 0.95

    @model_validator(mode="after")
    def _shares(self) -> Self:
        for name, share in (("error", self.error), ("missed escalations", self.missed), ("review load", self.review)):
            if share is not None and not 0 < share < 1:
                raise ValueError(f"The limit on {name} must be above 0 and below 1: 0.05 stands for 5%.")
        if not 0.5 <= self.confidence < 1:
            raise ValueError("The confidence must be at least 0.5 and below 1: 0.95 stands for 95%.")
        return self

    def words(self, automated: str = "automated records") -> str:
        parts = [f"at most {as_percent(self.error)} of {automated} are wrong"]
        if self.missed is not None:
            parts += [f"at most {as_percent(self.missed)} of records that need a person are automated"]
        if self.review is not None:
            parts += [f"at most {as_percent(self.review)} of records go to a person"]
        return ", and ".join(parts)


class Evidence(Value):
    """The counts behind a certificate, at its thresholds."""

    #: Records with an outcome, labelled or not, and those of them that are automated.
    decided: int
    automated: int
    #: Records whose labels were tested, those of them that are automated, and those that are wrong.
    tested: int
    scored: int
    wrong: int
    #: Tested records that need a person, those of them that are automated, and those that go to a person.
    due: int
    missed: int
    handed_over: int
    #: Records that would have been tested, but have only some of the labels needed.
    partly_labelled: int = 0
    #: The other records that put the candidates in order. With none, the tested records' own answers did.
    ordered_on: int
    candidates: int
    p_value: float


class Certificate(Value):
    #: The decision's name.
    decision: str
    limits: Limits
    #: Every threshold that the decision reads, itself or through an earlier decision.
    thresholds: Mapping[str, float]
    evidence: Evidence
    #: Whether the bound is a theorem. If not, it rests on simulation; see docs/statistics.md.
    exact: bool
    assumptions: tuple[str, ...]
    earlier_attempts: int = 0
    backend: str
    #: The model that answered, and the one that the battery named, which may be an alias.
    model: str
    named_model: str | None
    wording_fingerprint: str
    rules_fingerprint: str
    labels_fingerprint: str

    @property
    def source(self) -> Source:
        return Source(self.backend, self.model)

    def statement(self) -> str:
        evidence = self.evidence
        automated = "automated records" + " that can be judged" * bool(evidence.partly_labelled)
        share = evidence.automated / evidence.decided
        about = "nearly all" if 0.995 <= share < 1 else "under 1%" if share < 0.01 else f"about {share:.0%}"
        sentences = [
            f"For “{self.decision}”, with {as_percent(self.limits.confidence)} confidence, "
            f"{self.limits.words(automated)}; {about} are automated.",
            CAVEATS.get(self.backend),
            self.earlier_attempts and f"It follows {counted(self.earlier_attempts, 'earlier attempt')}.",
        ]
        return " ".join(sentence for sentence in sentences if sentence)

    def basis(self) -> str:
        """The evidence in one sentence."""
        evidence = self.evidence
        return (
            f"Of {counted(evidence.tested, 'tested record')}, {evidence.scored:,} are automated, "
            f"and {evidence.wrong:,} of those {'is' if evidence.wrong == 1 else 'are'} wrong."
        )

    def lapsed(self, study: Study) -> list[str]:
        """Why it no longer holds; empty if it stands. The study must have its sealed labels."""
        reasons = self.lapsed_by(study.battery)
        if [source[:2] for source in study.run.sources] != [self.source[:2]]:
            reasons += [f"The answers now come from {study.run.origin}, not from {self.source}."]
        if study.battery.wording_fingerprint == self.wording_fingerprint:
            reasons += ["Some answers are for other wording."] * bool(study.stale)
            # Labels are compared by position, which new options or outcomes would shift.
            same_rules = study.battery.rules_fingerprint == self.rules_fingerprint
            if same_rules and labels_fingerprint(study) != self.labels_fingerprint:
                reasons += ["The labels have changed."]
        return reasons

    def lapsed_by(self, battery: Battery) -> list[str]:
        """The reasons that a battery shows by itself, without answers or labels."""
        reasons = []
        if battery.wording_fingerprint != self.wording_fingerprint:
            reasons += ["The wording or the state's fields have changed."]
        if battery.rules_fingerprint != self.rules_fingerprint:
            reasons += ["The rules have changed."]
        if battery.model not in (self.named_model, self.model):
            reasons += [f"The battery now asks for {battery.model or 'the default model'}."]
        values = battery.policy.values
        return reasons + [
            f"The threshold {name} is {number_words(values[name])}, not {number_words(value)}."
            for name, value in self.thresholds.items()
            if values.get(name, value) != value
        ]


@dataclass(frozen=True)
class Shortfall:
    """Why nothing was certified."""

    reasons: tuple[str, ...]
    #: About how many more labels would do, if they are like those so far.
    more_labels: int | None = None
    #: The lowest error limit that these labels would pass.
    reachable_error: float | None = None
    #: No candidate keeps the limits even on these labels.
    out_of_reach: bool = False


@dataclass(frozen=True, eq=False)
class Attempt:
    """One request for a certificate, and the certificate or why there is none."""

    decision: Decision
    limits: Limits
    #: The records whose labels were used. With none, nothing was tested.
    tested: Rows
    result: Certificate | Shortfall
    #: The thresholds that the search could not move.
    kept: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def certificate(self) -> Certificate | None:
        return self.result if isinstance(self.result, Certificate) else None


def labels_fingerprint(study: Study) -> str:
    """Covers what the labels mean, so that it survives a new spelling, a new key or a reordered battery."""

    def digest(subject: Subject) -> str:
        return hashlib.sha256(study.labels.codes[subject.id].astype("<i2").tobytes()).hexdigest()

    questions = sorted((question.fingerprint, digest(question)) for question in study.battery.questions)
    return fingerprint([questions, [digest(decision) for decision in study.battery.policy.decisions]])


def obstacle(study: Study) -> str | None:
    """Why these answers can never be certified, whatever the labels say."""
    if any(source.backend == BY_HAND for source in study.run.sources):
        return "Answers set by hand are never certified. Run the battery on a backend first."
    if study.stale:
        keys = ", ".join(question.key for question in study.stale)
        return f"The answers to {keys} are for other wording. Run the battery again first."
    if len(study.run.sources) > 1:
        return f"The answers come from more than one model or backend ({study.run.origin}). Run them all on one."
    return None
