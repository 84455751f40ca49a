"""Starting points for other jobs than triage. Each builds an ordinary battery, and adds only what is its own."""

from collections.abc import Iterable, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from batteries.base.arrays import Mask
from batteries.base.errors import BadInput
from batteries.data.labels import Bindings, Labels, match_labels
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Question

if TYPE_CHECKING:
    from batteries.data.answers import Run
    from batteries.data.request import Request
    from batteries.design.imported import Imported
    from batteries.engine.study import Study, Truth

KINDS = ("dispatch", "context", "sift", "step")


class Chain(Protocol):
    """How a record becomes several requests: its main one, then up to one for each further stage."""

    #: The further stages in order, each with the battery's questions that its requests are made from.
    stages: Mapping[str, tuple[Question, ...]]
    #: Stands in for whatever they need of a record besides the state's fields.
    placeholder: Mapping[str, Any]

    def main(self, request: "Request", record: Record) -> "Request":
        """The plain request, cut down to the questions of no further stage. With none left, it is not sent."""

    def requests(self, stage: str, mains: Sequence["Request"], so_far: "Run") -> Iterable["Request"]:
        """`so_far` has a row for each of `mains`, with the earlier stages' answers."""

    def at_most(self, main: "Request", record: Record) -> Iterable["Request"]:
        """The further requests at their largest, for previews and estimates."""


class Pattern:
    """The package of each kind has one of these, named PATTERN. Its sample is the folder of the same name."""

    title: str
    #: One sentence on the job, and one on what `start` reads.
    summary: str
    source_help: str

    def start(self, source: bytes, file_name: str) -> "Imported":
        """A new battery from the user's tools, catalogue or the like."""
        return self.read(source, Path(file_name).stem.strip() or self.title)

    def read(self, source: bytes, name: str) -> "Imported":
        """`name` is for a source that gives the battery none."""
        raise NotImplementedError

    def result(self, study: "Study", row: int) -> dict[str, Any] | None:
        """What the exported code returns for a record, or None if the record is undecided."""
        raise NotImplementedError

    def module(self, battery: Battery, measured: str) -> str:
        """The Python that does the whole job. `measured` says where the answers behind its thresholds came from."""
        raise NotImplementedError

    def records(self, records: Records) -> tuple[Records, list[str]]:
        """Newly read records in the form that the pattern asks about, with notes for the user."""
        return records, []

    def chain(self, battery: Battery) -> Chain | None:
        """For a pattern that makes several requests for a record."""
        return None

    def levels(self, battery: Battery) -> Mapping[str, Battery]:
        """For a pattern whose decisions are not all about whole records: by name, the part that each level has."""
        return {}

    def project(self, study: "Study", level: str) -> "Study":
        """An ordinary study of one level, with its sealed labels. Ids and thresholds' names stay as they are."""
        raise NotImplementedError

    def part(self, battery: Battery, like: Battery) -> tuple[str, Battery] | None:
        """If `like` is a level's battery: that level, and what `battery` has there, in a form that compares with it."""
        return None

    def waiting(self, study: "Study") -> str | None:
        """A few words on what the present thresholds would ask, but the run did not."""
        return None

    def labels(self, battery: Battery, records: Records, known: Bindings | None) -> Labels:
        """For a pattern whose records may hold one label that stands for several, such as a whole call."""
        return match_labels(battery, records, known)

    def moot(self, battery: Battery, labels: Labels) -> Mapping[str, Mask]:
        """By question id: the records whose other labels show that they need none for it."""
        return {}

    def never_lowered(self, battery: Battery) -> tuple[str, ...]:
        """Thresholds that guard against costlier mistakes. The tuner counts all alike, so it may only raise them."""
        return ()

    def truth(self, study: "Study") -> Mapping[str, "Truth"]:
        """By decision id, wherever right and wrong take more than the policy's own definition."""
        return {}

    def figures(self, study: "Study") -> dict[str, Any]:
        """What a report adds for this pattern, as JSON."""
        return {}

    def report_lines(self, study: "Study") -> list[str]:
        """The same figures in words."""
        return []


def pattern(kind: str) -> Pattern:
    found: Pattern = import_module(f"batteries.patterns.{kind}").PATTERN
    return found


def pattern_of(battery: Battery) -> Pattern | None:
    return pattern(battery.pattern.kind) if battery.pattern else None


def labels_of(battery: Battery, records: Records, known: Bindings | None = None) -> Labels:
    """`match_labels`, with whatever the battery's pattern reads besides."""
    return (pattern_of(battery) or Pattern()).labels(battery, records, known)


def chain_of(battery: Battery) -> Chain | None:
    return (pattern_of(battery) or Pattern()).chain(battery)


def levels_of(battery: Battery) -> Mapping[str, Battery]:
    return (pattern_of(battery) or Pattern()).levels(battery)


def level_of(battery: Battery, decision_id: str) -> str | None:
    """The level at which a decision is made, if the battery has levels."""
    having = (
        name for name, part in levels_of(battery).items() if any(d.id == decision_id for d in part.policy.decisions)
    )
    return next(having, None)


def level_named(battery: Battery, wanted: str | None) -> str | None:
    """As a user typed it. With no name, the first level, if the battery has any."""
    levels = {name.lower(): name for name in levels_of(battery)}
    if wanted and wanted.lower() not in levels:
        raise BadInput(f"{battery.name} has no level “{wanted}”. It has {', '.join(levels) or 'none'}.")
    return levels[wanted.lower()] if wanted else next(iter(levels.values()), None)


def part_of(battery: Battery, like: Battery) -> tuple[str | None, Battery]:
    """The level that `like` is the battery of, and the same part of `battery`. Otherwise none, and all of it."""
    found = pattern_of(battery)
    same_kind = found and found is pattern_of(like) and levels_of(battery)
    return (found.part(battery, like) if found and same_kind else None) or (None, battery)
