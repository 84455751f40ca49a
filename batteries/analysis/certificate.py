"""A certificate: what was shown about one decision, on what evidence, and when it stops holding."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Final, Literal, Self

from pydantic import model_validator

from batteries.analysis.outlook import Outlook
from batteries.base.arrays import Rows
from batteries.base.ids import fingerprint
from batteries.base.values import Value
from batteries.base.words import counted, p_value, percent
from batteries.data.answers import BY_HAND, Source, caveats
from batteries.data.provenance import where
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.subjects import Subject
from batteries.engine.describe import number_words
from batteries.engine.study import Study

#: That of release 0.2.0, and the one that docs/statistics.md describes.
FIRST_METHOD: Final = 1
METHOD: Final = 2


def as_percent(share: float) -> str:
    """Write a limit as it was typed: 5%, 2.5%."""
    return f"{number_words(share * 100)}%"


class Limits(Value):
    """The worst that the user will accept. Each is a share."""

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

    def words(self, automated: str = "", noun: str = "record") -> str:
        """State the limits. `automated` replaces the words for what the error is a share of."""
        parts = [f"at most {as_percent(self.error)} of {automated or f'automated {noun}s'} are wrong"]
        if self.missed is not None:
            parts += [f"at most {as_percent(self.missed)} of {noun}s that need a person are automated"]
        if self.review is not None:
            parts += [f"at most {as_percent(self.review)} of {noun}s go to a person"]
        return ", and ".join(parts)


class Evidence(Value):
    """The counts behind a certificate, at its thresholds."""

    #: Records with an outcome, labelled or not, and those of them that are automated.
    decided: int
    automated: int
    #: Independent records whose labels were tested, those of them that are automated, and those that are wrong.
    tested: int
    scored: int
    wrong: int
    #: Tested records that need a person, those of them that are automated, and those that go to a person.
    due: int
    missed: int
    handed_over: int
    #: Records that would have been tested, but have only some of the labels needed.
    partly_labelled: int = 0
    #: The other records that put the candidates in order.
    ordered_on: int
    candidates: int
    p_value: float
    #: Records without an outcome, because they failed or lack an answer or a field.
    undecided: int = 0
    #: Further mistakes that the test counted, such as the copies of a wrong record.
    further_wrong: int = 0


class Certificate(Value):
    """What was shown about one decision. Fields that 0.2.0 lacked have defaults, which fingerprints leave out."""

    #: The decision's name.
    decision: str
    limits: Limits
    #: Every threshold that the decision reads, itself or through an earlier decision.
    thresholds: Mapping[str, float]
    evidence: Evidence
    #: Whether the bound is a theorem. Only the first method made any that are not.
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
    method: Literal[1, 2] = FIRST_METHOD
    #: As in `Source`. The first method did not record it.
    endpoint: str = ""
    #: The part of one minus the confidence that this attempt was given.
    risk_share: float = 1.0
    #: The column in each of whose groups the limits hold.
    by: str | None = None
    #: What one row is called.
    noun: str = "record"
    outlook: Outlook | None = None

    @property
    def source(self) -> Source:
        return Source(self.backend, self.model, self.endpoint)

    def answered_by(self, sources: Sequence[Source]) -> bool:
        """Tell whether answers come from the one source that was certified."""
        if self.method == FIRST_METHOD:
            sources = [source._replace(endpoint="") for source in sources]
        return list(sources) == [self.source]

    def statement(self) -> str:
        """State the promise, with all that limits it."""
        evidence, noun = self.evidence, self.noun
        automated = f"automated {noun}s that can be checked" if evidence.partly_labelled else ""
        share = evidence.automated / evidence.decided
        about = "nearly all" if 0.995 <= share < 1 else "under 1%" if share < 0.01 else f"about {share:.0%}"
        sentences = [
            f"For “{self.decision}”, with {as_percent(self.limits.confidence)} confidence, "
            f"{self.limits.words(automated, noun)}; {about} are automated."
        ]
        if self.by:
            sentences += [f"The limit holds in each group by “{self.by}”."]
        if evidence.undecided:
            covered = percent(evidence.decided / (evidence.decided + evidence.undecided))
            sentences += [
                f"That covers only the {covered} of {noun}s that have an outcome: "
                f"{evidence.undecided:,} failed, or lack an answer or a field."
            ]
        sentences += caveats([Source(self.backend)])
        if self.endpoint:  # its address is private, and the statement is shared
            sentences += ["Another server answered, not TypeSafe's own."]
        earlier = f"It follows {counted(self.earlier_attempts, 'earlier attempt')}"
        if self.earlier_attempts:
            sentences += [f"{earlier}." if self.method == FIRST_METHOD else f"{earlier}, and allows for that."]
        if self.method == FIRST_METHOD:
            sentences += ["It was made by the method of 0.2.0, which did not allow for copies or repeated attempts."]
        return " ".join(sentences)

    def basis(self) -> str:
        """Give the evidence in one sentence."""
        evidence = self.evidence
        further = evidence.further_wrong
        return (
            f"Of {counted(evidence.tested, f'tested {self.noun}')}, {evidence.scored:,} are automated, "
            f"and {evidence.wrong:,} of those {'is' if evidence.wrong == 1 else 'are'} wrong"
            + (f"; copies and the like count as {further:,} more wrong." if further else ".")
        )

    def method_words(self) -> str:
        """Say which method made it, for a reader who knows statistics."""
        tests = (
            f"Method: Learn-then-Test, with exact binomial tests of {counted(self.evidence.candidates, 'setting')} "
            f"in a fixed order; this one has p {p_value(self.evidence.p_value)}."
        )
        if self.method == FIRST_METHOD:
            return f"{tests} That is the method of 0.2.0, which took every row as independent."
        return f"{tests} All attempts share one chance of a lucky pass; this had {self.risk_share * 100:.2g}% of it."

    def outlook_sentences(self) -> list[str]:
        """Say what it means for a volume of records. One by the first method says nothing."""
        return self.outlook.sentences(self.limits.error, self.noun) if self.outlook else []

    def lapsed(self, study: Study, size: int | None = None) -> list[str]:
        """List why it does not hold; nothing if it stands. The study must have its sealed labels.

        `size` is the number of rows that the study had then, if more have been added.
        """
        reasons = self.lapsed_by(study.battery)
        if not self.answered_by(study.run.sources):
            reasons += [f"The answers now come from {_named(study.run.sources)}, not from {_named([self.source])}."]
        if study.battery.wording_fingerprint == self.wording_fingerprint:
            if study.stale:
                reasons += ["Some answers are stale: they are to older wording."]
            # Labels are compared by position, which new options or outcomes would shift.
            same_rules = study.battery.rules_fingerprint == self.rules_fingerprint
            if same_rules and labels_fingerprint(study, size) != self.labels_fingerprint:
                reasons += ["The labels have changed."]
        return reasons

    def lapsed_by(self, battery: Battery) -> list[str]:
        """List the reasons that a battery shows by itself, without answers or labels."""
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


def _named(sources: Sequence[Source]) -> str:
    named = (f"{source} at {source.endpoint}" if source.endpoint else str(source) for source in sources)
    return ", ".join(named) or "nowhere"


@dataclass(frozen=True)
class Shortfall:
    """Why nothing was certified, and what would help."""

    reasons: tuple[str, ...]
    #: About how many more labels would do, if they are like those so far.
    more_labels: int | None = None
    #: The lowest error limit that the next attempt would pass on these labels.
    reachable_error: float | None = None
    #: The labels show that no worthwhile candidate keeps the limits.
    out_of_reach: bool = False
    #: How many of `more_labels` need records that the set does not have.
    more_records: int = 0


@dataclass(frozen=True, eq=False)
class Attempt:
    """One request for a certificate, and the certificate or why there is none."""

    decision: Decision
    limits: Limits
    #: The records whose labels were used. With none, nothing was tested and no risk was spent.
    tested: Rows
    result: Certificate | Shortfall
    notes: tuple[str, ...] = ()

    @property
    def certificate(self) -> Certificate | None:
        return self.result if isinstance(self.result, Certificate) else None


def labels_fingerprint(study: Study, size: int | None = None) -> str:
    """Fingerprint what the labels mean, which survives a new spelling, a new key or a reordered battery."""

    def digest(subject: Subject) -> str:
        return hashlib.sha256(study.labels.codes[subject.id][:size].astype("<i2").tobytes()).hexdigest()

    questions = sorted((question.fingerprint, digest(question)) for question in study.battery.questions)
    return fingerprint([questions, [digest(decision) for decision in study.battery.policy.decisions]])


def obstacle(study: Study) -> str | None:
    """Say why these answers can never be certified, whatever the labels say, if so."""
    if any(source.backend == BY_HAND for source in study.run.sources):
        return "Answers set by hand are never certified. Run the battery on a backend first."
    if study.stale:
        keys = ", ".join(question.key for question in study.stale)
        return f"The answers to {keys} are stale: they are to older wording. Run the battery again first."
    if (study.run.not_asked & where(study.run.records, lambda each: each.passed_over)).any():
        return "The run leaves out records that the random queue passed over. Ask the other records first."
    if len(study.run.sources) > 1:
        sources = _named(study.run.sources)
        return f"The answers come from more than one model or backend ({sources}). Run them all on one."
    return None
