"""Starting points for other jobs than triage. Each builds an ordinary battery, and adds only what is its own."""

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any

from batteries.arrays import Mask
from batteries.battery import Battery
from batteries.labels import Bindings, Labels, match_labels
from batteries.records import Records

if TYPE_CHECKING:
    from batteries.analysis.study import Study, Truth
    from batteries.formats.load import Imported

KINDS = ("dispatch", "context", "sift", "step")


class Pattern:
    """The package of each kind has one of these, named PATTERN. Its sample is the folder of the same name."""

    title: str
    #: One sentence on the job, and one on what `start` reads.
    summary: str
    source_help: str

    def start(self, source: bytes, file_name: str) -> "Imported":
        """A new battery from the user's tools, catalogue or the like."""
        raise NotImplementedError

    def result(self, study: "Study", row: int) -> dict[str, Any] | None:
        """What the exported code returns for a record, or None if the record is undecided."""
        raise NotImplementedError

    def module(self, battery: Battery, measured: str) -> str:
        """The Python that does the whole job. `measured` says where the answers behind its thresholds came from."""
        raise NotImplementedError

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
