"""An experiment: a battery, its answers and labels, frozen together. The format is described in docs/sharing.md."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cached_property, reduce
from typing import Literal, Self

import msgspec
import numpy as np
from pydantic import Field, JsonValue, field_serializer, field_validator, model_validator

from batteries.analysis.certificate import Certificate
from batteries.base.arrays import Codes, Floats, Mask
from batteries.base.errors import BadInput
from batteries.base.ids import fingerprint
from batteries.base.jsontext import to_json
from batteries.base.memo import Memoized, derived
from batteries.base.values import Content, Value
from batteries.data.answers import Column, Run, Source, width
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.policy import Decision
from batteries.design.questions import Noul, Question
from batteries.design.subjects import member_names, subject_name, subjects
from batteries.design.withheld import has_examples, has_stand_ins, restore_examples, withhold_examples
from batteries.engine.evaluate import Routed
from batteries.engine.pattern import Level, levels_of
from batteries.engine.study import Study, Truth
from batteries.review.effects import Effect, worst_first
from batteries.review.fields import Precomputed
from batteries.review.figures import Figures, figures_of
from batteries.review.packing import damaged, unpack
from batteries.review.reply import Reply

#: Records times the numbers in their answers.
MAX_NUMBERS = 400_000_000
#: Stands for the address of a server that is not TypeSafe's, which may be private. No .invalid name resolves, so code
#: that is exported from a colleague's experiment sends its key nowhere until the address is filled in.
WITHHELD_ENDPOINT = "https://address-left-out.invalid"
#: What the fingerprint leaves out.
_UNCOVERED = {"frozen_on", "answered_on", "figures", "baseline", "replies", "details", "stops", "fields"}


def check_reviewable(battery: Battery, size: int, fields: int = 0) -> None:
    """Refuse a battery that decides nothing, or more records than an experiment holds."""
    if not battery.policy.decisions:
        raise BadInput("The battery has no rules, so there is nothing to review.")
    if size * (fields + sum(map(width, battery.questions))) > MAX_NUMBERS:
        raise BadInput(f"An experiment holds up to {MAX_NUMBERS:,} numbers. Use fewer records.")


class Baseline(Value):
    """What the proposal would replace."""

    name: str
    battery: Battery
    #: By decision name. Empty if the experiment's answers are not enough to route by its rules.
    figures: Mapping[str, Figures] = {}

    @field_validator("battery")
    @classmethod
    def _without_hashes(cls, battery: Battery) -> Battery:
        return _without_record_hashes(battery)

    def comparable(self, battery: Battery) -> "Baseline":
        """Give it the examples of a battery in the form that they have there, as text or as stand-ins."""
        own = self.battery
        alike = withhold_examples(own) if has_stand_ins(battery) else restore_examples(own, [battery])
        return self if alike is own else self.replace(battery=alike)


def _without_record_hashes(battery: Battery) -> Battery:
    """Drop what would let a reader test whether a text is among the records."""
    return battery.replace(learned_from=()) if battery.learned_from else battery


DetailPart = Literal["state", "meta", "id"]
#: What each is called, in the order of `Include`.
DETAIL_PARTS: Mapping[DetailPart, str] = {"state": "text", "meta": "other columns", "id": "ids"}


class Detail(Value):
    """What is private about one record."""

    row: int = Field(ge=0)
    id: str | None = None
    state: Content | None = None
    meta: Mapping[str, JsonValue] | None = None


@dataclass(frozen=True)
class Include:
    """The private parts that leave the workspace."""

    text: bool = False
    columns: bool = False
    ids: bool = False


@dataclass(frozen=True, eq=False)
class BaselineRouting:
    """One decision under the baseline, judged by the proposal's right outcomes so that the two can be compared."""

    routed: Routed
    figures: Figures
    changed: Mask


class Experiment(Value, Memoized):
    """A proposal with all the evidence for it, from which every figure can be worked out again."""

    name: str = Field(max_length=200)
    note: str = Field(default="", max_length=20_000)
    frozen_on: date
    answered_on: date | None = None
    battery: Battery
    #: The battery's `wording_fingerprint`, if it has examples. The experiment's fingerprint then covers their
    #: stand-ins, so that a file may hold either those or the text.
    wording: str | None = Field(default=None, exclude_if=lambda wording: wording is None)
    certificates: tuple[Certificate, ...] = ()
    #: By decision name.
    figures: Mapping[str, Figures] = {}
    baseline: Baseline | None = None
    replies: tuple[Reply, ...] = ()
    size: int = Field(gt=0)
    #: Records whose labels were sealed, and so left out, and records whose labels were not chosen at random.
    sealed: int = 0
    picked: int = 0
    #: Records that are not scored, because the examples quote them.
    quoted: int = Field(default=0, exclude_if=lambda quoted: not quoted)
    #: A packed column that marks any records which were added on purpose, and so are no sample of the traffic.
    outside_sample: str = Field(default="", exclude_if=lambda packed: not packed)
    #: Whether probabilities that no rule reads were cut to two decimals.
    shortened: bool = False
    sources: tuple[Source, ...]
    #: The only values at which a threshold on a field gives exact counts.
    stops: Mapping[str, tuple[float, ...]] = {}
    #: Packed columns: each record's source, answers by question id, labels by subject id, and precomputed fields.
    answered_by: str
    answers: Mapping[str, str]
    labels: Mapping[str, str]
    fields: Mapping[str, str] = {}
    details: tuple[Detail, ...] = ()

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if not self.name.strip():
            raise ValueError("An experiment needs a name.")
        check_reviewable(self.battery, self.size, len(self.fields))
        if any(detail.row >= self.size for detail in self.details):
            raise ValueError("The experiment has details of a record that it does not hold.")
        if len({detail.row for detail in self.details}) < len(self.details):
            raise ValueError("The experiment has the details of one record twice.")
        return self

    @field_validator("battery")
    @classmethod
    def _without_hashes(cls, battery: Battery) -> Battery:
        return _without_record_hashes(battery)

    @field_validator("sources")
    @classmethod
    def _without_addresses(cls, sources: tuple[Source, ...]) -> tuple[Source, ...]:
        """Keep that another server answered, but not its address: no file gives one away, or brings one in."""
        return tuple(source._replace(endpoint=WITHHELD_ENDPOINT) if source.endpoint else source for source in sources)

    @field_validator("certificates")
    @classmethod
    def _certified_without_addresses(cls, certificates: tuple[Certificate, ...]) -> tuple[Certificate, ...]:
        return tuple(each.replace(endpoint=WITHHELD_ENDPOINT) if each.endpoint else each for each in certificates)

    @field_serializer("sources")
    def _written_sources(self, sources: tuple[Source, ...]) -> list[tuple[str, ...]]:
        """Leave out an empty endpoint, which is optional in the format and so must not change the fingerprint."""
        return [tuple(source) if source.endpoint else source[:2] for source in sources]

    @derived("fingerprint")
    def fingerprint(self) -> str:
        """A digest of the proposal and its evidence. It is the same whatever is included, and against any baseline."""
        routes = [routed.rule.astype("<i2").tobytes() for routed in self.study.routed.values()]
        # A formatter may sort the file's keys. Only in the wording does their order matter.
        battery = withhold_examples(self.battery) if self.wording else self.battery
        covered = self.model_dump(mode="json", exclude=_UNCOVERED, exclude_defaults=True)
        covered["battery"] = battery.model_dump(mode="json", exclude_defaults=True)
        frozen = msgspec.json.encode(covered, order="sorted")
        return fingerprint([frozen, battery.wording_fingerprint, routes])

    @property
    def lacks_examples(self) -> bool:
        """Whether its battery has stand-ins for the examples that were measured."""
        return self.wording not in (None, self.battery.wording_fingerprint)

    @property
    def in_sample(self) -> Mask:
        """The records that show how frequent things are."""
        if not self.outside_sample:
            return np.ones(self.size, bool)
        found: Mask = unpack(self.outside_sample, self.size, "the sample") == 0
        return found

    @property
    def model(self) -> str | None:
        """The model that shipped code should ask for."""
        return self.study.run.measured_model or self.battery.model

    @property
    def included(self) -> Include:
        """The private parts that it has of at least one record."""
        return Include(*(self.count_details(part) > 0 for part in DETAIL_PARTS))

    def count_details(self, part: DetailPart) -> int:
        """Count the records of which it has one private part."""
        return sum(getattr(detail, part) is not None for detail in self.details)

    @cached_property
    def level(self) -> Level:
        """The level that it is about, which says what one of its rows is called."""
        return levels_of(self.battery)[0]

    def opaque_id(self, row: int) -> str:
        """Name a record by its place alone, such as R042."""
        return f"R{row + 1:0{len(str(self.size))}}"

    def certificate(self, decision: Decision) -> Certificate | None:
        return next((each for each in self.certificates if each.decision == decision.name), None)

    @property
    def decisions(self) -> list[Decision]:
        """The decisions as a reviewer should meet them: those that move, worst first, then by their mistakes.

        Among those that do not move, a certified one leads, since the review is about it.
        """
        moved = {effect.decision: position for position, effect in enumerate(self.effects)}

        def rank(decision: Decision) -> tuple[int, bool, int]:
            wrong = self.figures[decision.name].wrong
            return moved.get(decision.name, len(moved)), self.certificate(decision) is None, -wrong

        return sorted(self.battery.policy.decisions, key=rank)

    @property
    def effects(self) -> list[Effect]:
        """What the proposal does to each decision that moves against the baseline, worst first."""
        return worst_first(
            Effect(name, before.figures, self.figures[name], int(before.changed.sum()))
            for name, before in self.before.items()
        )

    def effects_of(self, thresholds: Mapping[str, float]) -> list[Effect]:
        """Work out what other thresholds would do to each decision that moves, worst first."""
        study = self.study

        def effects() -> Iterator[Effect]:
            for key, routed in study.route(thresholds).items():
                name, changed = routed.decision.name, routed.outcome != study.routed[key].outcome
                yield Effect(name, self.figures[name], Figures.of(routed, study.truth[key]), int(changed.sum()))

        return study.remember(("effects", *thresholds.items()), lambda: worst_first(effects()))

    def only(self, include: Include) -> "Experiment":
        """Leave out the other private parts. Examples and comments quote records, so they go with the text."""
        dropped = {"state": not include.text, "meta": not include.columns, "id": not include.ids}
        blank = {part: None for part, drop in dropped.items() if drop}
        left = any(getattr(detail, part) is not None for detail in self.details for part in dropped.keys() - blank)
        details = [detail.model_copy(update=blank) for detail in self.details] if left else []
        replies = self.replies if include.text else [reply.replace(comments=()) for reply in self.replies]
        shared = self.amended(details=details, replies=replies)
        # Without `wording`, the fingerprint covers any examples themselves, as part of the wording that was reviewed.
        if include.text or (self.wording is None and has_examples(self.battery)):
            return shared
        return shared._with_batteries(withhold_examples)

    def with_examples_of(self, *sources: Battery) -> "Experiment":
        """Put back those of the examples that were left out which some other batteries have."""
        return self._with_batteries(lambda battery: restore_examples(battery, sources))

    def _with_batteries(self, change: Callable[[Battery], Battery]) -> "Experiment":
        """Swap examples and their stand-ins, in the battery and the baseline alike."""
        battery, baseline = change(self.battery), self.baseline
        if baseline and (changed := change(baseline.battery)) is not baseline.battery:
            baseline = baseline.replace(battery=changed)
        if battery is self.battery and baseline is self.baseline:
            return self
        return self.replace(battery=battery, baseline=baseline).sharing(self, "fingerprint")

    def with_reply(self, reply: Reply) -> "Experiment":
        """Attach a reply, once. One that does not fit this experiment is refused."""
        if reply.experiment != self.fingerprint:
            raise BadInput(
                f"This is a reply to another experiment. It names the fingerprint {reply.experiment[:16]}, "
                f"and “{self.name}” has {self.fingerprint}."
            )
        if unknown := sorted(reply.thresholds.keys() - self.battery.policy.values.keys()):
            raise BadInput(f"The reply sets “{unknown[0]}”, which is not a threshold of the experiment.")
        if any(comment.row >= self.size for comment in reply.comments):
            raise BadInput("The reply comments on a record that the experiment does not hold.")
        same = [each for each in self.replies if (each.reviewer, each.made_at) == (reply.reviewer, reply.made_at)]
        others = [each for each in self.replies if each not in same]
        fullest = max([reply, *same], key=lambda each: len(each.comments))
        return self.amended(replies=sorted([*others, fullest], key=lambda each: each.made_at))

    def merged(self, other: "Experiment") -> "Experiment":
        """Add what another file of this experiment has: details, examples, replies, and its baseline for this one's."""
        batteries = [part.battery for each in (self, other) for part in (each, each.baseline) if part]
        own_file, other = self.with_examples_of(*batteries), other.with_examples_of(*batteries)
        details = {detail.row: detail for detail in other.details}
        for own in self.details:
            known = {part: value for part, value in own if value is not None}
            details[own.row] = details.get(own.row, own).model_copy(update=known)
        # The precomputed fields and their stops were worked out for one baseline.
        base = other if other.baseline and other.baseline != own_file.baseline else own_file
        merged = base.amended(
            details=[details[row] for row in sorted(details)], replies=self.replies, frozen_on=self.frozen_on
        )
        return reduce(Experiment.with_reply, other.replies, merged)

    def amended(self, **changes: object) -> "Experiment":
        """Replace parts that the study does not depend on, keeping what has been computed."""
        scopes = ["study"]
        if changes.keys() <= _UNCOVERED:
            scopes.append("fingerprint")
        if "baseline" not in changes:
            scopes.append("before")
        return self.replace(**changes).sharing(self, *scopes)

    @cached_property
    def precomputed(self) -> Precomputed:
        return Precomputed([self.battery, *([self.baseline.battery] if self.baseline else [])])

    @derived("study")
    def study(self) -> Study:
        """The study of the packed columns. Its battery reads the precomputed fields, and its records hold no more."""
        battery, size = self.precomputed.battery(self.battery), self.size
        fields = {name: unpack(text, size, f"the field {name}") for name, text in self.fields.items()}
        empty = ["{}"] * size
        records = Records([""] * size, empty, empty, _objects(fields) if fields else empty, empty)
        columns = {question.id: self._column(question) for question in battery.questions}
        answered_by = self._codes(self.answered_by, len(self.sources), "the sources")
        codes = {
            s.id: self._codes(self.labels.get(s.id, ""), len(member_names(s)), f"the labels of “{subject_name(s)}”")
            for s in subjects(battery)
        }
        return Study(battery, Run(battery, records, columns, self.sources, answered_by, {}), Labels(codes, {}))

    @derived("before")
    def before(self) -> Mapping[str, BaselineRouting]:
        """How the baseline routes the records, by the name of each decision that it has too."""
        return self.routed_by(self.baseline.battery) if self.baseline and self.baseline.figures else {}

    def routed_by(self, baseline: Battery) -> dict[str, BaselineRouting]:
        """Route the records by another battery's rules, for each decision that both have by name."""
        study = self.study
        working = self.precomputed.battery(baseline).replace(fields=self.battery.fields)
        earlier = {each.decision.name: each for each in Study(working, study.run, Labels({}, {})).routed.values()}
        found = {}
        for decision in study.battery.policy.decisions:
            if routed := earlier.get(decision.name):
                truth, names = study.truth[decision.id], routed.decision.names
                # An outcome that the baseline lacks gets a code that it never gives.
                codes = [names.index(name) if name in names else len(names) for name in decision.names]
                table = np.array([*codes, -2, -1], np.int16)
                figures = Figures.of(routed, Truth(table[truth.right], truth.scorable, truth.misread))
                found[decision.name] = BaselineRouting(
                    routed, figures, table[study.routed[decision.id].outcome] != routed.outcome
                )
        return found

    def recounted(self) -> "Experiment":
        """Replace the stated figures by those that the answers and labels give."""
        baseline = self.baseline and self.baseline.replace(figures={n: b.figures for n, b in self.before.items()})
        return self.amended(figures=figures_of(self.study), baseline=baseline)

    def _column(self, question: Question) -> Column:
        what = f"the answers to “{question.key}”"
        flat = unpack(self.answers.get(question.id, ""), self.size * width(question), what)
        matrix = flat.reshape(self.size, -1, order="F")
        top = 1 if isinstance(question, Noul) else len(question.options) - 1
        column = Column(question, matrix, np.zeros(self.size, bool))
        if (flat < -0.5).any() or (np.rint(column.value) > top).any() or np.isnan(matrix[column.answered]).any():
            raise damaged(what)
        return column

    def _codes(self, text: str, members: int, what: str) -> Codes:
        codes = unpack(text, self.size, what)
        if not np.isin(codes, np.arange(-1, members)).all():
            raise damaged(what)
        return codes.astype(np.int16)


def _objects(columns: Mapping[str, Floats]) -> list[str]:
    """Write each row as a JSON object. Few rows differ, and each is written once."""
    rows = np.column_stack(list(columns.values()))
    # As bytes, since no NaN equals another.
    _, firsts, codes = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    texts = [to_json(dict(zip(columns, row, strict=True))) for row in rows[firsts].tolist()]
    return [texts[code] for code in codes.tolist()]
