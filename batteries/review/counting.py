"""Counting a batch of production lines by period, and choosing the few that are kept whole."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np

from batteries.base.arrays import Mask, Rows
from batteries.data.answers import Run, rows_by_cause
from batteries.data.records import encode
from batteries.design.battery import Battery
from batteries.engine.evaluate import UNDECIDED, outcome_names
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.formats.recording import Line, parse_line, read_recording
from batteries.formats.recording.logs import RecordingLines
from batteries.formats.recording.secrets import without_secrets
from batteries.review import periods as counts
from batteries.review.arrivals import Arrival, Ledger
from batteries.review.periods import Key, Period, Reference, Variable

#: Of each period, a random sample of about this many records is kept, and the first few of each class.
SAMPLE, _EXAMPLES = 1000, 5
#: The most records that are shown behind an alarm.
MAX_BEHIND = 50
#: Further copies of a message in one period are left out of `Period.capped`.
_MAX_COPIES = 5
_MAX_CAUSES, _MAX_NAME = 10, 200
#: Spreads the keys of one line's items evenly: 2⁶⁴ divided by the golden ratio.
_STRIDE = np.uint64(0x9E3779B97F4A7C15)


class Kept(NamedTuple):
    """A production record that is kept whole."""

    period: str
    #: As good as random, so that the lowest ones are a random sample.
    lot: int
    #: Equal for copies.
    twin: int
    #: Its line, without labels, and which of that line's rows it is.
    line: str
    position: int
    #: The `tag` of each class that it is in.
    tags: list[str]
    #: Whether it is in the random sample, and whether a person could audit it.
    sampled: bool
    auditable: bool

    @property
    def id(self) -> str:
        return str(parse_line(self.line).id)


def tag(key: Key) -> str:
    return "\n".join(key)


def run_of(reference: Reference, kept: Iterable[Kept]) -> Run:
    """Read the lines of some kept records."""
    return read_recording(reference.battery, RecordingLines(each.line for each in kept))


def study_of(reference: Reference, kept: Sequence[Kept], run: Run | None = None) -> tuple[Study, Rows]:
    """Open some kept records, and give each one's row. `run` has their lines, if those have been read."""
    study = reference.study(run or run_of(reference, kept))
    starts = np.searchsorted(study.record_rows(np.arange(len(study))), np.arange(len(kept)))
    return study, starts + np.array([each.position for each in kept], np.intp)


@dataclass
class Counted:
    """What a batch adds."""

    periods: dict[str, Period] = field(default_factory=dict)
    kept: list[Kept] = field(default_factory=list)
    #: Of the lines that do not name another experiment, if there are any.
    study: Study | None = None

    def period(self, period_id: str) -> Period:
        return self.periods.get(period_id) or self.periods.setdefault(period_id, Period(period_id))


def count_batch(
    reference: Reference,
    arrivals: Sequence[Arrival],
    ledger: Ledger,
    earlier: Mapping[str, Period],
    read: Callable[[Battery, RecordingLines], Run] = read_recording,
) -> Counted:
    """Count new arrivals, apart from those of another experiment or wording. `earlier` has the periods so far."""
    found, own = Counted(), []
    for arrival in arrivals:
        if (named := arrival.line.experiment) not in (None, "", reference.fingerprint):
            found.period(arrival.period).counts[Key(counts.LEFT_OUT, counts.OTHER_EXPERIMENT, str(named)[:16])] += 1
        elif reference.has_levels and arrival.line.state is None:
            found.period(arrival.period).counts[Key(counts.LEFT_OUT, counts.NO_ITEMS, "")] += 1
        else:
            own.append(arrival)
    if own:
        found.study = reference.study(read(reference.battery, RecordingLines(each.text for each in own)))
        batch = _Batch(reference, own, visible(found.study), ledger)
        period_ids, codes = encode([arrival.period for arrival in own])
        for code, period_id in enumerate(period_ids):
            batch.count(found.period(period_id), codes == code)
            found.kept += batch.keep(earlier.get(period_id) or Period(period_id), codes == code)
    return found


class _Batch:
    """Some lines, and the rows of their study. A line has several rows if the experiment is about items."""

    def __init__(self, reference: Reference, arrivals: Sequence[Arrival], study: Study, ledger: Ledger) -> None:
        self._arrivals, self._study = arrivals, study
        self._lines = lines = study.record_rows(np.arange(len(study)))
        self._positions = np.arange(len(study)) - np.searchsorted(lines, lines)
        self._stale = np.zeros(len(arrivals), bool)
        for column in study.columns.values():
            self._stale[lines[column.stale]] = True
        entered = [(1, False) if old else ledger.enter(each) for each, old in zip(arrivals, self._stale, strict=True)]
        self._copy, self._recurring = map(np.array, zip(*entered, strict=True))
        self._textless = np.array([arrival.line.state is None for arrival in arrivals])
        logged = [arrival.line.outcomes for arrival in arrivals]
        self._variables = [*_with_logged(counts.variables(study, reference.cuts), study, logged), *_origins(study)]
        automated = np.any([study.routed[decision.id].automated for decision in reference.audited], axis=0)
        overruled = [each.codes >= 0 for each in self._variables if each.kind == counts.OVERRULED]
        self._auditable = automated & ~self._textless[lines] & ~np.any(overruled, axis=0)

    def count(self, period: Period, lines: Mask) -> None:
        """Add some of the lines to a period."""
        period.counts[Key(counts.LEFT_OUT, counts.OTHER_WORDING, "")] += int((lines & self._stale).sum())
        lines = lines & ~self._stale
        capped = lines & (self._copy <= _MAX_COPIES)
        for total, chosen in ((period.counts, lines), (period.capped, capped)):
            rows = chosen[self._lines]
            total.update({key: n for variable in self._variables for key, n in variable.counted(rows) if n})
            total[counts.ROWS] += int(rows.sum())
        period.counts.update({counts.LINES: int(lines.sum()), counts.TEXTLESS: int((lines & self._textless).sum())})
        for column in self._study.columns.values():
            confidence = np.nansum(column.confidence[lines[self._lines]])
            period.counts[Key(counts.CONFIDENCE, column.question.key, "")] += counts.hundredths(confidence)
        # The kth copy takes its message's square from (k - 1)² to k².
        squares = np.bincount(self._lines, minlength=len(lines)) ** 2 * (2 * self._copy - 1)
        period.capped[counts.SQUARES] += int(squares[capped & ~self._recurring].sum())
        period.capped[counts.RECURRING] += int(squares[capped & self._recurring].sum())

    def keep(self, earlier: Period, lines: Mask) -> Iterator[Kept]:
        """Choose among some lines of one period. The sample thins as the period grows, but keeps its lowest lots."""
        rows = np.flatnonzero((lines & ~self._stale)[self._lines])
        arrivals = [self._arrivals[line] for line in self._lines[rows].tolist()]
        offsets = self._positions[rows].astype(np.uint64) * _STRIDE
        lots = np.array([arrival.key for arrival in arrivals], np.uint64) + offsets
        twins = np.array([arrival.twin for arrival in arrivals], np.uint64) + offsets
        sampled = lots / 2.0**64 * (earlier.counts[counts.ROWS] + len(rows)) < SAMPLE
        chosen, is_first = sampled.copy(), self._copy[self._lines[rows]] == 1
        tags = []
        for variable in self._variables:
            codes, keys = variable.codes[rows], [key for key, _ in variable.counted(slice(0))]
            tags.append(np.array([*map(tag, keys), ""], object)[codes])
            for code in np.unique(codes[codes >= 0]).tolist():
                wanted = max(_EXAMPLES - earlier.counts[keys[code]], 0)
                chosen[np.flatnonzero((codes == code) & is_first)[:wanted]] = True
        for place, own_tags in zip(np.flatnonzero(chosen).tolist(), np.array(tags).T[chosen].tolist(), strict=True):
            row, lot = rows[place], int(lots[place])
            yield Kept(
                earlier.id,
                lot,
                int(twins[place]),
                _to_keep(arrivals[place]),
                int(self._positions[row]),
                list(filter(None, own_tags)),
                bool(sampled[place]),
                bool(self._auditable[row]),
            )


def _to_keep(arrival: Arrival) -> str:
    """Write a line with an id, if only its time, and without keys or labels, which may be sealed."""
    line = arrival.line
    stand_in = str(line.time) if line.moment else f"{arrival.key:016x}"[:8]
    bare: Line = msgspec.structs.replace(
        line,
        id=stand_in if line.id is None else line.id,
        expect=None,
        meta=without_secrets(line.meta),
        error=line.failure,
        provenance=None,
        fingerprints=dict(line.wording) or None,
        questions=msgspec.Raw(b"null"),
    )
    return msgspec.json.encode(bare).decode()


def _with_logged(variables: Iterator[Variable], study: Study, logged: Sequence[object]) -> Iterator[Variable]:
    """Hold the outcomes to those that production logged, which stand in where a line lacks a field that rules read."""
    decisions = {decision.name: decision for decision in study.battery.policy.decisions}
    for variable in variables:
        if variable.kind != counts.OUTCOME or not any(logged) or study.run.whole:
            yield variable
            continue
        decision = decisions[variable.subject]
        names, ours = outcome_names(decision), study.routed[decision.id].outcome
        positions = {name: position for position, name in enumerate(decision.names)}
        said = (each.get(decision.name) if isinstance(each, dict) else None for each in logged)
        theirs = np.array([positions.get(str(name), -1) for name in said], np.int16)
        stands_in = (theirs >= 0) & (ours == UNDECIDED) & (variable.codes >= 0)
        yield Variable(counts.OUTCOME, decision.name, names, np.where(stands_in, theirs, variable.codes))
        differs = (theirs >= 0) & (ours != UNDECIDED) & (theirs != ours)
        yield Variable.flag(counts.OVERRULED, decision.name, differs, differs)


def _origins(study: Study) -> Iterator[Variable]:
    """Class records by the model, backend and server that answered, and by the commonest causes of failure."""
    run = study.run
    for kind in (counts.MODEL, counts.BACKEND):
        named, by_source = encode([getattr(source, kind)[:_MAX_NAME] for source in run.sources])
        yield Variable(kind, "", named, np.append(by_source, -1)[run.source_codes])
    elsewhere = np.array([*(bool(source.endpoint) for source in run.sources), False])[run.source_codes]
    yield Variable.flag(counts.SERVER, "", elsewhere, run.source_codes >= 0)
    causes = dict(islice(rows_by_cause(run.errors).items(), _MAX_CAUSES))
    codes: Rows = np.full(len(run), -1)
    for code, rows in enumerate(causes.values()):
        codes[rows] = code
    names, distinct = encode([cause[:_MAX_NAME] for cause in causes])
    yield Variable(counts.CAUSE, "", names, np.append(distinct, -1)[codes])
