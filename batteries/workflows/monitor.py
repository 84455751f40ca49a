"""Monitoring an experiment in production: adding logs to the workspace as they come, and judging them.

added = add_file(workspace, reference_of(workspace, fingerprint), Path("today.jsonl"))
verdict = judge(workspace, fingerprint)
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

import msgspec

from batteries.analysis.report import undecided_notes
from batteries.base.errors import BadInput
from batteries.base.words import counted
from batteries.formats.load import reading
from batteries.formats.recording import Line, parse_lines, recording_lines
from batteries.formats.recording.appended import BLANK
from batteries.formats.recording.lines import NOT_UNICODE
from batteries.formats.recording.reading import NO_LINES
from batteries.formats.recording.shapes import Hints
from batteries.formats.tail import Bookmark, Tail, garbled
from batteries.formats.text import unzipping
from batteries.review import periods as counts
from batteries.review.arrivals import Arrival, Identifier, in_batches
from batteries.review.counting import MAX_BEHIND, Kept, count_batch, tag
from batteries.review.drift import FALSE_ALARMS, TOLERANCE, WINDOWS, Alarm
from batteries.review.periods import Period, Reference, pooled
from batteries.review.verdict import State, Verdict
from batteries.store import backup, experiments, monitors, versions
from batteries.store.workspace import Workspace, now
from batteries.workflows import audit

#: How far ahead a line may be dated, as by a local time that is taken for UTC.
_CLOCK_SKEW = timedelta(days=1)


def reference_of(workspace: Workspace, fingerprint: str) -> Reference:
    """Give what a stored experiment's logs are held to."""
    if known := monitors.reference(workspace, fingerprint):
        return known
    experiment, info = experiments.load(workspace, fingerprint), experiments.listing(workspace)[fingerprint]
    whole = versions.load(workspace, info.battery, info.version).battery
    if experiment.with_examples_of(whole).lacks_examples:
        raise BadInput("The experiment leaves out its wording's examples. Import a file of it that has the text.")
    return Reference.of(experiment, whole)


@dataclass
class Added:
    """What became of one file's lines."""

    name: str
    new: int = 0
    #: Lines that had been added before, and those of another experiment or wording.
    known: int = 0
    left_out: int = 0
    #: Lines that are no record, and what is wrong with the first.
    unreadable: int = 0
    fault: str = ""
    #: The ids of the periods that gained lines.
    periods: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [f"{self.name}: {counted(self.new, 'new line')}"]
        if self.known:
            parts.append(f"{self.known:,} already counted")
        if self.left_out:
            parts.append(f"{self.left_out:,} left out")
        if self.unreadable:
            parts.append(f"{self.unreadable:,} that cannot be read")
        return " ".join(filter(None, [f"{'; '.join(parts)}.", self.fault, *self.notes]))


def add_file(
    workspace: Workspace, reference: Reference, path: Path, progress: Callable[[Added], None] | None = None
) -> Added:
    """Add a log from a file, as `add` does."""
    with reading(path), path.open("rb") as stream:
        return add(workspace, reference, stream, path.name, progress)


def add(
    workspace: Workspace,
    reference: Reference,
    stream: BinaryIO,
    name: str,
    progress: Callable[[Added], None] | None = None,
) -> Added:
    """Add those lines of a log that are new. They are saved a batch at a time, so a stopped call can be made again."""
    added, fingerprint = Added(name), reference.fingerprint
    identifier = Identifier.for_file(reference, name, now())
    try:
        with unzipping(stream, name) as plain:
            tail = Tail(plain)
            if stored := monitors.bookmark(workspace, fingerprint, tail.opening):
                mark, context, lines = msgspec.json.decode(stored, type=tuple[Bookmark, bytes, int])
                if tail.resume(mark):
                    identifier.context, added.known = context, lines
            for number, batch in enumerate(in_batches(_readable(tail, Hints.of(reference.battery), added))):
                if progress and number:
                    progress(added)
                _add_batch(workspace, reference, identifier.arrivals(batch), added)
    except UnicodeDecodeError:
        raise BadInput(NOT_UNICODE) from None
    lines = added.new + added.known + added.left_out
    if tail.lines and not lines:
        raise BadInput(added.fault or NO_LINES)
    with workspace.writing():
        if (place := tail.bookmark) and lines:
            stored = msgspec.json.encode([place, identifier.context, lines]).decode()
            monitors.set_bookmark(workspace, fingerprint, tail.opening, stored)
        monitors.drop_records(workspace, fingerprint, but_latest=WINDOWS[-1])
    return added


def _readable(tail: Tail, hints: Hints, added: Added) -> Iterator[tuple[str, Line]]:
    """Parse what can be parsed. One line that a crash has torn must not keep a log out for ever."""

    def pass_over(fault: str) -> None:
        added.unreadable, added.fault = added.unreadable + 1, added.fault or fault

    def whole() -> Iterator[str | bytes]:
        for text in tail:
            if is_garbled := garbled(text):
                pass_over(f"Line {tail.lines} is not JSON.")
            yield BLANK if is_garbled else text

    start, latest = tail.lines + 1, datetime.now(UTC) + _CLOCK_SKEW
    for number, given in enumerate(recording_lines(whole(), hints), start):
        try:
            for _, text, line in parse_lines([given], number):
                if (moment := line.moment) and moment > latest:  # its period would be the latest until then
                    raise BadInput(f"Line {number} is dated {moment.date()}, which is in the future.")
                yield text, line
        except BadInput as error:
            pass_over(str(error))


def _add_batch(workspace: Workspace, reference: Reference, arrivals: Sequence[Arrival], added: Added) -> None:
    with workspace.writing():
        if reference.fingerprint not in experiments.listing(workspace):
            raise BadInput("That experiment is no longer in the workspace.")
        ledger = monitors.ledger(workspace, reference.fingerprint, arrivals)
        if new := ledger.unseen(arrivals):
            ids = {arrival.period for arrival in new}
            earlier = {period.id: period for period in monitors.periods(workspace, reference.fingerprint, ids)}
            found = count_batch(reference, new, ledger, earlier)
            totals = [pooled([earlier.get(key) or Period(key), more], key) for key, more in found.periods.items()]
            monitors.add(workspace, reference, new, totals, found.kept)
            own = sum(period.counts[counts.LINES] for period in found.periods.values())
            added.new, added.left_out = added.new + own, added.left_out + len(new) - own
            added.periods |= ids
            if found.study and not added.notes:
                added.notes = undecided_notes(found.study)
    added.known += len(arrivals) - len(new)


def judge(
    workspace: Workspace, fingerprint: str, *, false_alarms: float = FALSE_ALARMS, tolerance: float = TOLERANCE
) -> Verdict:
    """Judge an experiment by all of its logs and its audit."""
    with workspace.writing():  # so that the verdict that is noted is of what is there
        reference = reference_of(workspace, fingerprint)
        results = audited.results if (audited := audit.load(workspace, reference)) else []
        verdict = Verdict(reference, monitors.periods(workspace, fingerprint), results, false_alarms, tolerance)
        if (false_alarms, tolerance) == (FALSE_ALARMS, TOLERANCE):
            monitors.set_verdict(workspace, fingerprint, verdict.state, verdict.reason)
    return verdict


class Status(NamedTuple):
    """A monitor's verdict, in brief."""

    fingerprint: str
    name: str
    state: State
    reason: str

    @property
    def is_alarm(self) -> bool:
        return self.state in ("drifted", "limit broken")


def status(workspace: Workspace, battery_id: str) -> Status | None:
    """Give the verdict on the battery's experiment that last had a log added. It is one query, unless that is news."""
    for fingerprint, name, state, reason in monitors.summaries(workspace, battery_id)[:1]:
        if state is None or reason is None:
            verdict = judge(workspace, fingerprint)
            state, reason = verdict.state, verdict.reason
        return Status(fingerprint, name, cast(State, state), reason)
    return None


def behind(workspace: Workspace, reference: Reference, alarm: Alarm) -> list[Kept]:
    """Give some of the records that an alarm is about."""
    return monitors.tagged(workspace, reference.fingerprint, tag(alarm.key), alarm.first.id, alarm.last.id, MAX_BEHIND)


def forget(workspace: Workspace, fingerprint: str) -> None:
    """Erase all that was taken from an experiment's logs, and its audit."""
    monitors.delete(workspace, fingerprint)
    backup.compact(workspace)
