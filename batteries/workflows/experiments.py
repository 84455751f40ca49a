"""Experiments in the workspace: freezing one, importing a colleague's or a reply, and going back to one.

info = keep(workspace, study, saved, run_info, "Stricter refunds")
imported = import_file(workspace, Path("reply.json").read_bytes())
restored = restore_run(workspace, info.fingerprint)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC
from functools import partial

from batteries.analysis.certificate import Certificate
from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.words import counted
from batteries.data.answers import Run
from batteries.data.labels import plain_label
from batteries.data.provenance import EARLIER, sample_rows
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.edits import set_thresholds
from batteries.design.subjects import subject_name, subjects
from batteries.engine.pattern import levels_of, matching_level
from batteries.engine.study import Study
from batteries.review import files
from batteries.review.experiment import DETAIL_PARTS, Baseline, Detail, Experiment
from batteries.review.reply import Reply
from batteries.store import experiments, record_sets, runs, versions
from batteries.store.experiments import ExperimentInfo
from batteries.store.runs import RunInfo
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows import adding
from batteries.workflows.share import MAX_BATTERY_NAME, freeze_study


def of_battery(workspace: Workspace, battery_id: str) -> dict[str, ExperimentInfo]:
    """List one battery's experiments by fingerprint, newest first."""
    return {key: info for key, info in experiments.listing(workspace).items() if info.battery == battery_id}


def default_name(workspace: Workspace, saved: Saved) -> str:
    """Name a new experiment after its battery's version."""
    taken = [info.name for info in of_battery(workspace, saved.id).values()]
    return unused_name(f"{saved.battery.name[:MAX_BATTERY_NAME]}, version {saved.version}", taken)


def baselines(workspace: Workspace, battery_id: str, battery: Battery) -> dict[str, Callable[[], Battery]]:
    """Offer what a level's battery could be compared with, by name: experiments, settings, the reference thresholds.

    Each is read only when it is called, since an experiment may be large.
    """

    def frozen(fingerprint: str) -> Battery:
        return experiments.load(workspace, fingerprint).battery

    level = levels_of(battery)[0]
    found: dict[str, Callable[[], Battery]] = {
        f"experiment “{info.name}”": partial(frozen, info.fingerprint)
        for info in of_battery(workspace, battery_id).values()
        if info.level == (level.name if level.detached else "")
    }
    for name, values in versions.settings(workspace, battery_id).items():
        found[f"setting “{name}”"] = partial(set_thresholds, battery, values)
    if battery.policy.references != battery.policy.values:
        found["reference thresholds"] = partial(set_thresholds, battery, battery.policy.references)
    return found


def keep(
    workspace: Workspace,
    study: Study,
    saved: Saved,
    run: RunInfo,
    name: str,
    *,
    note: str = "",
    baseline: Baseline | None = None,
    certificates: Sequence[Certificate] = (),
) -> ExperimentInfo:
    """Freeze the study of a stored run, and keep it under a name that the battery's experiments do not have yet."""
    _check_name(workspace, saved.id, name)
    # A run that was brought in whole was answered at some unknown time before.
    answered_on = run.started_at.replace(tzinfo=UTC).astimezone().date() if run.place else None
    experiment = freeze_study(
        study, name, note=note, baseline=baseline, certificates=certificates, answered_on=answered_on
    )
    with workspace.writing():
        _check_name(workspace, saved.id, name)  # another tab may have taken it meanwhile
        if experiment.fingerprint in experiments.listing(workspace):
            raise BadInput(f"Another battery already has the experiment “{experiment.name}”. Choose another name.")
        endpoints = [source.endpoint for source in study.run.sources]
        return experiments.save(workspace, experiment, saved, run.record_set, run.id, endpoints)


def _check_name(workspace: Workspace, battery_id: str, name: str) -> None:
    if any(info.name == name.strip() for info in of_battery(workspace, battery_id).values()):
        raise BadInput(f"There is already an experiment named “{name}”. Choose another name.")


def with_replies(workspace: Workspace, experiment: Experiment) -> Experiment:
    """Attach the replies that the workspace has to an experiment."""
    return experiment.amended(replies=experiments.replies(workspace, experiment.fingerprint))


@dataclass(frozen=True)
class ImportResult:
    info: ExperimentInfo
    #: What was taken from the file.
    message: str
    #: What the file states and its answers do not bear out.
    mismatches: list[str] = field(default_factory=list)


def import_file(workspace: Workspace, data: bytes, shown: str | None = None) -> ImportResult:
    """Take in a reviewer's page, an experiment's JSON or a reply. `shown` is the fingerprint that the user has open."""
    found = files.read(data)
    with workspace.writing():
        if isinstance(found, Reply):
            return _import_reply(workspace, found, shown)
        if info := experiments.listing(workspace).get(found.experiment.fingerprint):
            return replace(_import_again(workspace, info, found.experiment), mismatches=found.mismatches)
        info = _install(workspace, found.experiment)
    return ImportResult(info, "Imported. Its figures were recomputed from its answers, and match.", found.mismatches)


def _import_reply(workspace: Workspace, reply: Reply, shown: str | None) -> ImportResult:
    info = experiments.listing(workspace).get(reply.experiment)
    if info is None:
        raise BadInput("This is a reply to another experiment, whose fingerprint is not in this workspace.")
    if shown not in (None, info.fingerprint):  # its verdict could be read as being about the one on show
        raise BadInput(f"This is a reply to another experiment, “{info.name}”. Open that one to import it.")
    known = with_replies(workspace, experiments.load(workspace, info.fingerprint))
    replies = known.with_reply(reply).replies
    experiments.set_replies(workspace, info.fingerprint, replies)
    return ImportResult(info, "That reply was already here." if replies == known.replies else "The reply is imported.")


def _install(workspace: Workspace, experiment: Experiment) -> ExperimentInfo:
    """Add an experiment with a battery, records and a run to work on."""
    run = _working_run(experiment, own_fields=_has_whole_records(experiment))
    change = f"Imported with the experiment “{experiment.name}”"
    saved, record_set = adding.add_battery(workspace, run.battery, change, experiment.name, run.records)
    experiments.set_replies(workspace, experiment.fingerprint, experiment.replies)
    return experiments.save(
        workspace, experiment, saved, record_set.id, runs.save(workspace, saved, record_set.id, run)
    )


def _import_again(workspace: Workspace, info: ExperimentInfo, incoming: Experiment) -> ImportResult:
    """Take whatever a file adds to an experiment that is already here."""
    known = with_replies(workspace, experiments.load(workspace, info.fingerprint))
    merged, noun, taken = known.merged(incoming), known.level.noun, []
    saved, record_set, run = versions.load(workspace, info.battery, info.version), info.record_set, info.run
    for part, words in DETAIL_PARTS.items():
        if added := merged.count_details(part) - known.count_details(part):
            taken.append(f"the {words} of {counted(added, noun)}")
    if merged.included != known.included:  # its set has placeholders for the parts that the first file lacked
        saved, record_set, run = _add_working_run(workspace, saved, merged)
    if merged.baseline and merged.baseline != known.baseline:
        taken.append(f"the version to compare with ({merged.baseline.name})")
    if taken:
        info = experiments.save(workspace, merged, saved, record_set, run, info.endpoints)
    if new := [reply for reply in merged.replies if reply not in known.replies]:
        experiments.set_replies(workspace, info.fingerprint, merged.replies)
        taken.append("1 reply" if len(new) == 1 else f"{len(new):,} replies")
    added_words = f"Taken from this file: {', '.join(taken)}." if taken else "This file adds nothing to it."
    return ImportResult(info, f"The experiment was already here. {added_words}")


def _add_working_run(workspace: Workspace, saved: Saved, experiment: Experiment) -> tuple[Saved, str, str]:
    """Give an imported battery a set and a run with the experiment's fuller records. The earlier set stays."""
    unedited = versions.load(workspace, saved.id).version == saved.version
    run = _working_run(experiment, own_fields=unedited and _has_whole_records(experiment))
    if unedited:
        saved = versions.save(workspace, saved, run.battery, f"Imported the experiment “{experiment.name}” again")
    record_set = record_sets.save(workspace, f"{experiment.name}, imported again", run.records)
    adding.use_records(workspace, versions.load(workspace, saved.id), record_set.id)
    return saved, record_set.id, runs.save(workspace, saved, record_set.id, run)


def _has_whole_records(experiment: Experiment) -> bool:
    return experiment.count_details("state") == experiment.count_details("meta") == experiment.size


def _working_run(experiment: Experiment, *, own_fields: bool) -> Run:
    """Make a run of an experiment's records. Its rules read the records' own fields, or else the precomputed ones."""
    study, details = experiment.study, {detail.row: detail for detail in experiment.details}
    battery = experiment.battery if own_fields else study.battery
    labels = [(subject, study.labels.codes[subject.id].tolist()) for subject in subjects(battery)]

    def record(row: int, bare: Record) -> Record:
        detail, name = details.get(row) or Detail(row=row), experiment.opaque_id(row)
        # Distinct, or the workspace would take all such records for copies of one.
        absent = f"(text left out: {name} of {experiment.fingerprint[:8]})"
        state = dict.fromkeys(battery.fields or ["text"], absent) if detail.state is None else detail.state
        expect = {subject_name(s): plain_label(s, codes[row]) for s, codes in labels if codes[row] >= 0}
        meta = dict(detail.meta or {}) | ({} if own_fields else bare.meta)
        # The author has seen these labels, and how each was chosen is not known, so they certify nothing here.
        return Record(detail.id or name, state, expect, meta, {"sealed": False, "seen": EARLIER} if expect else {})

    records = Records.of(record(row, bare) for row, bare in enumerate(study.run.records))
    return replace(study.run, battery=battery, records=records)


def frozen_battery(workspace: Workspace, info: ExperimentInfo, name: str) -> Battery:
    """Give the version that an experiment was frozen from, under the name that its battery has today."""
    return versions.load(workspace, info.battery, info.version).battery.replace(name=name)


@dataclass(frozen=True)
class RestoredRun:
    #: None if the answers could not be brought back.
    run: str | None
    #: What the user should know about them, if anything.
    note: str = ""


def restore_run(workspace: Workspace, fingerprint: str) -> RestoredRun:
    """Find an experiment's run. If it was deleted, store the experiment's own copy of the answers in its place."""
    with workspace.writing():
        info = experiments.listing(workspace).get(fingerprint)
        if info and info.run in runs.listing(workspace, info.battery):
            return RestoredRun(info.run)
        experiment = experiments.load(workspace, fingerprint)
        assert info is not None
        saved, run = versions.load(workspace, info.battery, info.version), experiment.study.run
        if matching_level(saved.battery, experiment.battery):
            cause = f"Its run was deleted, and the experiment has only the answers about {experiment.level.noun}s."
            return RestoredRun(None, f"{cause} Run the battery again.")
        if info.endpoints:
            sources = zip(run.sources, info.endpoints, strict=True)
            run = replace(run, sources=tuple(source._replace(endpoint=endpoint) for source, endpoint in sources))
        records = record_sets.load(workspace, record_sets.named(workspace, info.record_set))
        run_id = runs.start(workspace, saved, info.record_set, run.sources[0].backend)
        runs.add_columns(workspace, run_id, replace(run, battery=saved.battery), sample_rows(records)[: len(run)])
        experiments.set_run(workspace, fingerprint, run_id)
    note = "Its run had been deleted, so the answers came back from the experiment."
    if experiment.shortened:
        note += " Probabilities that no rule reads have two decimals."
    return RestoredRun(run_id, note)
