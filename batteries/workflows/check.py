"""Checking: whether an experiment is whole and approved, and whether shipped code and production still match it.

checked = check(Path("experiment.json"), shipped=battery, recording=Path("last-week.jsonl"))
checked = check(Path("experiment.json"), logs=[Path("today.jsonl")])  # with the workspace's earlier logs and audit
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial, reduce
from pathlib import Path
from typing import Any

from batteries.analysis.certificate import as_percent
from batteries.analysis.report import left_out, undecided_notes
from batteries.base.errors import BadInput
from batteries.base.words import listed
from batteries.data.answers import Run
from batteries.design.battery import Battery
from batteries.design.withheld import STAND_INS_NOTICE, has_stand_ins
from batteries.engine.pattern import matching_level
from batteries.engine.sealing import visible
from batteries.formats.recording import parse_lines, read_recording
from batteries.formats.recording.joining import join_records
from batteries.formats.recording.reading import NO_LINES
from batteries.review import files
from batteries.review import periods as counts
from batteries.review.arrivals import Identifier, Ledger, in_batches
from batteries.review.counting import MAX_BEHIND, Counted, Kept, count_batch, tag
from batteries.review.drift import FALSE_ALARMS, TOLERANCE, Alarm, check_settings
from batteries.review.experiment import Experiment
from batteries.review.matching import departures
from batteries.review.periods import Period, Reference
from batteries.review.reply import latest_replies
from batteries.review.verdict import Verdict
from batteries.workflows.recordings import open_recording, read_records_file
from batteries.workflows.study import refuse_ambiguous


@dataclass(frozen=True)
class Findings:
    """What a check found: its failures, and what else a reader should know."""

    failures: list[str]
    notes: list[str]

    def __add__(self, other: "Findings") -> "Findings":
        return Findings(self.failures + other.failures, self.notes + other.notes)


@dataclass(frozen=True)
class Checked:
    """The result of a check."""

    experiment: Experiment
    #: Why it fails, and what else a reader should know.
    failures: list[str]
    notes: list[str]
    #: None if no answers were given.
    verdict: Verdict | None = None
    #: The ids of some records behind each alarm, by its words.
    records: dict[str, list[str]] = field(default_factory=dict)

    @property
    def passed(self) -> bool:
        return not self.failures

    def as_json(self) -> dict[str, Any]:
        """Give it as `batteries check --json` prints it."""
        verdict = self.verdict
        return {
            "experiment": self.experiment.fingerprint,
            "passed": self.passed,
            "verdict": verdict and verdict.state,
            "reason": verdict and verdict.reason,
            "failures": self.failures,
            "notes": self.notes,
            "records": self.records,
            "audit": [result.as_json() for result in verdict.audit] if verdict else [],
            "periods": [period.as_json() for period in verdict.periods] if verdict else [],
        }


def check(
    path: Path,
    *,
    shipped: Battery | None = None,
    recording: Path | None = None,
    records: Path | None = None,
    logs: Sequence[Path] | None = None,
    replies: Sequence[Path] = (),
    require_approval: bool = False,
    false_alarms: float = FALSE_ALARMS,
    tolerance: float = TOLERANCE,
    tell: Callable[[str], None] = lambda _: None,
) -> Checked:
    """Check the experiment in a file, and whichever of a battery and production's answers are given against it.

    A `recording` is judged by itself, with any text and labels of `records`. With `logs`, even none, they and any
    recording are added to the experiment's monitor in the workspace, and all that it has is judged. `path` may then be
    a stored experiment's name or fingerprint. `tell` hears of progress.
    """
    check_settings(false_alarms, tolerance)
    if records and (logs is not None or not recording):
        raise BadInput("Records are joined to one recording, which is then checked alone, without --monitor.")
    opened = files.load_experiment(path) if logs is None or path.exists() else _stored(str(path))
    experiment = reduce(files.attach_reply, replies, opened.experiment)
    findings = Findings(opened.mismatches, []) + _approval(experiment, require_approval)
    if shipped:
        experiment = experiment.with_examples_of(shipped)
        findings += _shipped(experiment, shipped)
    settings = {"false_alarms": false_alarms, "tolerance": tolerance}
    if logs is not None:
        judged = _monitored(experiment, shipped, [*filter(None, [recording]), *logs], settings, tell)
    elif recording:
        judged = _alone(Reference.of(experiment, shipped), recording, records, settings)
    else:
        only = [] if shipped else ["No battery or recording was given, so only the experiment itself was checked."]
        return Checked(experiment, findings.failures, findings.notes + only)
    return _with_verdict(experiment, findings, judged)


def _approval(experiment: Experiment, required: bool) -> Findings:
    """Fail on any reviewer's standing objection, and on silence too if approval is required."""
    if not experiment.replies:
        if required:
            return Findings(["Nobody has approved the experiment."], [])
        return Findings([], ["Nobody has approved the experiment. With --require-approval, that fails the check."])
    found = Findings([], [])
    for reply in latest_replies(experiment.replies):
        (found.notes if reply.verdict == "approve" else found.failures).append(f"{reply} {reply.comment}".strip())
    return found


def _shipped(experiment: Experiment, whole: Battery) -> Findings:
    level = matching_level(whole, experiment.battery)
    shipped = level.battery_like(experiment.battery) if level else whole
    failures = departures(experiment, shipped)
    if has_stand_ins(shipped):
        failures.append(STAND_INS_NOTICE)
    if level and shipped.pattern != experiment.battery.pattern:
        failures.append(f"The pattern's settings have changed, or something that its {level.noun}s depend on.")
    if failures:
        return Findings(failures, [])
    notes = ["The battery has the experiment's wording, options, model, rules and thresholds."]
    if shipped.model != experiment.model:
        notes.append(f"It does not pin {experiment.model}, which gave the answers, so they may change under it.")
    return Findings([], notes)


@dataclass(frozen=True)
class _Judged:
    """A verdict, with what was found in reading."""

    verdict: Verdict
    findings: Findings
    #: The ids of the periods that this check has brought lines to.
    fresh: set[str]
    behind: Callable[[Alarm], Sequence[Kept]]


def _with_verdict(experiment: Experiment, findings: Findings, judged: _Judged) -> Checked:
    """Fail on an alarm that stands, and on one that came and went in the new lines, which nobody has been told of."""
    verdict = judged.verdict
    news = {(alarm.key, alarm.rise) for alarm in verdict.history if alarm.last.id in judged.fresh}
    ended = {f"Since ended: {alarm}": alarm for alarm in verdict.past}
    untold = {words: alarm for words, alarm in ended.items() if (alarm.key, alarm.rise) in news}
    alarms = {str(alarm): alarm for alarm in verdict.alarms} | untold
    records = {words: [each.id for each in judged.behind(alarm)] for words, alarm in alarms.items()}
    records |= {str(result): result.ids for result in verdict.audit if result.broken}
    notes = [words for words in ended if words not in untold] + verdict.decisions
    notes += [str(result) for result in verdict.audit if not result.broken] + verdict.notes
    notes.append(
        f"The tests of the logs share a {as_percent(verdict.false_alarms)} chance of ever raising a false alarm."
    )
    findings += judged.findings + Findings([*verdict.findings, *untold], notes)
    return Checked(experiment, findings.failures, findings.notes, verdict, records)


def _alone(reference: Reference, path: Path, records: Path | None, settings: dict[str, float]) -> _Judged:
    """Count a recording as a monitor that has nothing else would, and store none of it."""
    periods, kept, stale, notes = dict[str, Period](), list[Kept](), dict[str, None](), list[str]()
    noted = 0
    for found in _batches(reference, path, records, periods):
        for period in found.periods.values():
            periods.setdefault(period.id, Period(period.id)).add(period)
        kept += found.kept
        if found.study:
            refuse_ambiguous(found.study, path)
            study = visible(found.study)
            stale |= dict.fromkeys(question.key for question in study.stale)
            if not notes:
                notes, noted = left_out(study) + undecided_notes(study), len(study.whole_run)
    verdict = Verdict(reference, [periods[key] for key in sorted(periods)], (), **settings)
    if noted < verdict.total.counts[counts.LINES]:
        notes = [f"Among {noted:,} of the lines: {note}" for note in notes]
    if stale:
        failures = [f"The recording's answers to {', '.join(stale)} are for other wording, options or fields."]
    elif counts.NO not in verdict.total.of(counts.FAILED):
        failures, notes = [f"No {reference.level.noun} of the recording has an answer to this experiment.", *notes], []
    else:
        failures = []
    notes.append("This judges the recording alone. With --monitor, earlier logs and the audit count too.")

    def behind(alarm: Alarm) -> list[Kept]:
        wanted = tag(alarm.key)
        found = [each for each in kept if alarm.first.id <= each.period <= alarm.last.id and wanted in each.tags]
        return list({each.twin: each for each in reversed(found)}.values())[:MAX_BEHIND]

    return _Judged(verdict, Findings(failures, notes), set(periods), behind)


def _batches(reference: Reference, path: Path, records: Path | None, so_far: Mapping[str, Period]) -> Iterator[Counted]:
    """Count a recording's lines, some at a time. With `records` to join them to, they are all one batch."""
    identifier, ledger = Identifier.for_file(reference, path.name, datetime.now(UTC).replace(tzinfo=None)), Ledger()
    given = read_records_file(records, reference.battery) if records else None
    with open_recording(reference.battery, path, ids=set(given.ids) if given else ()) as (texts, ties):

        def read(battery: Battery, lines: Iterable[str | bytes]) -> Run:
            run = read_recording(battery, lines, ties)
            return join_records(run, given).run if given else run

        parsed = ((text, line) for _, text, line in parse_lines(texts))
        for batch in [list(parsed)] if given else in_batches(parsed):
            yield count_batch(reference, ledger.unseen(identifier.arrivals(batch)), ledger, so_far, read)
        if not so_far:
            raise BadInput(NO_LINES)


def _stored(name: str) -> files.Opened:
    """Open a stored experiment by its name or fingerprint. The store is imported at need, since DuckDB loads slowly."""
    from batteries.store import experiments
    from batteries.store.workspace import Workspace
    from batteries.workflows.experiments import with_replies

    workspace = Workspace.at()
    found = [key for key, info in experiments.listing(workspace).items() if name in (key, info.name)]
    if len(found) > 1:
        raise BadInput(f"Several experiments are named “{name}”. Give one's fingerprint{listed(found)}.")
    if not found:
        raise BadInput(f"{name} is neither a file nor an experiment in the workspace.")
    return files.Opened(with_replies(workspace, experiments.load(workspace, found[0])), [])


def _monitored(
    experiment: Experiment,
    shipped: Battery | None,
    logs: Sequence[Path],
    settings: dict[str, float],
    tell: Callable[[str], None],
) -> _Judged:
    """Add logs to the experiment's monitor, and judge it. An experiment that the workspace lacks is imported."""
    from batteries.store import experiments, monitors
    from batteries.store.workspace import Workspace
    from batteries.workflows import monitor
    from batteries.workflows.experiments import import_file

    workspace, fingerprint, notes = Workspace.at(), experiment.fingerprint, []
    if missing := next((path for path in logs if not path.exists()), None):
        raise BadInput(f"There is no file {missing}.")
    is_stored = fingerprint in experiments.listing(workspace)
    if not logs and not monitors.reference(workspace, fingerprint):
        raise BadInput(f"The workspace {workspace.path} has no logs of this experiment. Name one after --monitor.")
    if is_stored and not shipped:
        reference = monitor.reference_of(workspace, fingerprint)
    else:
        reference = monitors.reference(workspace, fingerprint) or Reference.of(experiment, shipped)
    if not is_stored:
        import_file(workspace, files.write_experiment(experiment).encode())
        notes.append(f"The experiment has been imported into the workspace {workspace.path}.")
    added = [monitor.add_file(workspace, reference, path, lambda so_far: tell(str(so_far))) for path in logs]
    fresh = {period for each in added for period in each.periods}
    failures = []
    if any(each.left_out for each in added) and not any(each.new for each in added):
        failures.append("Every new line was left out.")
    verdict = monitor.judge(workspace, fingerprint, **settings)
    findings = Findings(failures, [*notes, *map(str, added)])
    return _Judged(verdict, findings, fresh, partial(monitor.behind, workspace, reference))
