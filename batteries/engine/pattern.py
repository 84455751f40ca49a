"""What a pattern may change about a battery, and the levels that every battery has.

The base classes here describe a plain battery, so callers never ask which pattern they have:

    for level in levels_of(battery):
        print(level.name, report(study.level(level.name)))

A pattern is the package `batteries.patterns.KIND`, with a `Pattern` named PATTERN. It is imported on first use.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from batteries.base.arrays import Mask
from batteries.base.errors import BadInput
from batteries.data.answers import Run
from batteries.data.label_rows import LabelRows
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.records import Record, Records
from batteries.data.request import Request
from batteries.design.battery import Battery
from batteries.design.imported import Imported
from batteries.design.questions import Question
from batteries.design.subjects import subjects

if TYPE_CHECKING:
    from batteries.engine.study import Study, Truth


@dataclass(frozen=True, eq=False)
class Level:
    """The rows that some of a battery's decisions are about. A plain battery has one level: its records."""

    #: The part of the battery that is asked and decided here. If there is one level, it is the battery itself.
    battery: Battery
    name: str = "Records"
    #: What one row is called.
    noun: str = "record"
    #: Whether it was taken out of a larger battery, as in an experiment, and so cannot be asked by itself.
    detached: bool = False

    def study(self, whole: "Study") -> "Study":
        """Make an ordinary study of these rows, with their sealed labels. `Study.level` calls this."""
        return whole

    def battery_like(self, other: Battery) -> Battery:
        """Give this level's battery in a form that compares with the same level's from another time."""
        return self.battery

    def label_rows(self, records: Records, labels: Labels) -> LabelRows:
        """Give what there is to label at this level, from the whole records and their labels."""
        return LabelRows(subjects(self.battery), records, labels)

    def irrelevant(self, labels: Labels) -> Mapping[str, Mask]:
        """Find, by question id, the rows whose other labels show that they need none for it."""
        return {}

    def raise_only(self) -> tuple[str, ...]:
        """Name the thresholds that guard against costlier mistakes, which the tuner would count like any other."""
        return ()


class Chain(Protocol):
    """How a record becomes several requests: its main one, then up to one for each further stage."""

    #: The further stages in order, each with the battery's questions that its requests are made from.
    stages: Mapping[str, tuple[Question, ...]]
    #: Stands in for whatever they need of a record besides the state's fields.
    placeholder: Mapping[str, Any]

    def main(self, request: "Request", record: Record) -> "Request":
        """Cut the plain request down to the questions of no further stage. With none left, it is not sent."""

    def requests(self, stage: str, mains: Sequence["Request"], so_far: "Run") -> Iterable["Request"]:
        """Make a stage's requests. `so_far` has a row for each of `mains`, with the earlier stages' answers."""

    def at_most(self, main: "Request", record: Record) -> Iterable["Request"]:
        """Make the further requests at their largest, for previews and estimates."""

    def unanswered(self, study: "Study") -> str | None:
        """Say in a few words what the present thresholds would ask, but the run did not."""


@dataclass(frozen=True)
class RecordForm:
    """What is particular to a pattern's records. Columns' names match whatever their case and spacing."""

    #: Columns of labels that stand for several, such as a whole call. They are kept as labels under their own name.
    label_columns: tuple[str, ...] = ()
    #: Columns that the pattern reads, such as a record's list. Unless the battery sends them, they are meta.
    meta_columns: tuple[str, ...] = ()
    #: Takes a JSON value, or a whole text that is not JSON. Gives its cells by column if it is one record, or None.
    #: Without it, a record that holds a list would be taken for a list of records.
    one_record: Callable[[Any], dict[str, Any] | None] | None = None
    #: Puts newly read records in the form that is asked about, with notes for the user.
    finish: Callable[[Records], tuple[Records, list[str]]] = lambda records: (records, [])
    #: Lists the objects in which the decision with an id may find a record's fields.
    rule_sources: Callable[[str, Record], Sequence[Any]] = lambda _, record: (record.meta, record.state)


@dataclass(frozen=True)
class PatternReport:
    """What a pattern adds to a report, as JSON and in words."""

    figures: dict[str, Any]
    lines: list[str]


class Pattern:
    """How a kind of battery differs from a plain one. Its sample is the folder of the kind's name."""

    title = "Plain"
    #: One sentence on the job, and one on what `read` takes.
    summary = ""
    source_help = ""
    #: Whether `module` writes one.
    has_module = False

    def read(self, source: bytes, name: str) -> Imported:
        """Build a battery from the user's tools, catalogue or the like. `name` is for a source that gives none."""
        raise NotImplementedError

    def record_form(self, battery: Battery) -> RecordForm:
        """Say how its records are read from a file."""
        return RecordForm()

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        """Match the records' labels, of which one may stand for several, such as a whole call."""
        return match_labels(battery, records, known)

    def chain(self, battery: Battery) -> Chain | None:
        """Give the further requests, if a record takes more than one."""
        return None

    def levels(self, battery: Battery) -> Sequence[Level]:
        """List the levels, of which there is at least one. Ids and thresholds' names are the same in all."""
        return (Level(battery),)

    def truth(self, study: "Study") -> Mapping[str, "Truth"]:
        """Judge, by id, the decisions whose right and wrong take more than the policy's own definition."""
        return {}

    def report(self, study: "Study") -> PatternReport | None:
        """Work out the figures that are particular to the pattern."""
        return None

    def module(
        self, battery: Battery, measured: str, endpoint: str | None = None, under: Mapping[str, object] | None = None
    ) -> str | None:
        """Write the Python that does the whole job, in place of the plain modules.

        `measured` says where the answers behind its thresholds came from, and `endpoint` is the server to ask.
        `under` has the experiment and certificates that its log names.
        """
        return None


_PLAIN = Pattern()


def kinds() -> tuple[str, ...]:
    """List the names of the patterns, in the order in which they are offered."""
    names: tuple[str, ...] = import_module("batteries.patterns").KINDS
    return names


def pattern(kind: str) -> Pattern:
    """Find a pattern by its name."""
    if kind not in kinds():
        raise BadInput(f"There is no pattern “{kind}”. This release has {', '.join(kinds())}.")
    found: Pattern = import_module(f"batteries.patterns.{kind}").PATTERN
    return found


def pattern_of(battery: Battery) -> Pattern:
    """Find the pattern that a battery was built from, or else the plain one."""
    return pattern(battery.pattern.kind) if battery.pattern else _PLAIN


def record_form(battery: Battery | None) -> RecordForm:
    """Say how a battery's records are read from a file."""
    return pattern_of(battery).record_form(battery) if battery else RecordForm()


def labels_of(battery: Battery, records: Records, known: Bindings | None = None) -> Labels:
    """Match the records' labels to a battery, as its pattern reads them."""
    return pattern_of(battery).labels(battery, records, known)


def chain_of(battery: Battery) -> Chain | None:
    """Give a battery's further requests, if a record takes more than one."""
    return pattern_of(battery).chain(battery)


def levels_of(battery: Battery) -> Sequence[Level]:
    """List a battery's levels, of which there is at least one."""
    return pattern_of(battery).levels(battery)


def level_of(battery: Battery, decision_id: str) -> Level:
    """Find the level at which a decision is made."""
    levels = levels_of(battery)
    deciding = (level for level in levels if any(each.id == decision_id for each in level.battery.policy.decisions))
    return next(deciding, levels[0])


def level_named(battery: Battery, name: str | None) -> Level:
    """Find a level by the name that a user typed, or else give the first."""
    levels = {level.name.lower(): level for level in levels_of(battery)}
    if not name:
        return next(iter(levels.values()))
    if name.lower() not in levels:
        raise BadInput(f"{battery.name} has no level “{name}”. It has {', '.join(levels)}.")
    return levels[name.lower()]


def matching_level(battery: Battery, frozen: Battery) -> Level | None:
    """Find the level of `battery` that `frozen` was detached from. None means that the two compare as wholes."""
    wanted = levels_of(frozen)[0]
    if not wanted.detached or pattern_of(battery) is not pattern_of(frozen):
        return None
    level = level_named(battery, wanted.name)
    return None if level.detached else level
