"""`batteries set`: add records and labels to a set in the workspace, hand some out, and ask about the new ones."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

from batteries.backends.base import Backend
from batteries.base.errors import BadInput, BatteriesError
from batteries.base.words import counted
from batteries.cli import DONE, FELL_SHORT, interrupts, local
from batteries.cli.common import check_out, tell, write_out
from batteries.cli.layout import aligned, show
from batteries.cli.numbers import positive
from batteries.cli.records import add_reading_arguments, open_records, reading_options
from batteries.cli.workspace import find
from batteries.data.answers import LIVE, LOCAL, SCRIPTED
from batteries.data.provenance import How
from batteries.formats.load import reading
from batteries.formats.records.by_id import read_table
from batteries.formats.records.options import MAX_BYTES, Unclear
from batteries.formats.records.table import quoted
from batteries.formats.saving import save
from batteries.store import additions, bindings, record_sets, run_status, runs, versions
from batteries.store.record_sets import RecordSet
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace
from batteries.workflows import growing, growth_plan, handing, jobs
from batteries.workflows.growth_plan import Plan
from batteries.workflows.live import live_backend
from batteries.workflows.stored_study import StudyLoader, recording_of

_MAX_LISTED = 20


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    added = {}
    for name, action, summary in (
        ("add-records", _add_records, "add a file's records, with any labels"),
        ("add-labels", _add_labels, "add labels by id, or take a batch back"),
        ("hand-out", _hand_out, "write the next records of the random queue as a spreadsheet to label"),
        ("run", _run, "ask about the records that the last run lacks"),
        ("history", _history, "list what has been added"),
        ("undo", _undo, "take an addition back"),
    ):
        each = added[name] = actions.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        each.set_defaults(action=action)
        each.add_argument("set", metavar="SET", help="its name or id, as `batteries workspace` lists them")
        each.add_argument("--battery", metavar="NAME", help="a battery in the workspace, if several use the set")
    added["add-records"].add_argument(
        "--records-chosen", choices=get_args(How), help=f"random: {growing.RECORDS_CHOSEN['random']}"
    )
    for each in added["add-records"], added["add-labels"]:
        each.add_argument("file", type=Path, metavar="FILE")
        each.add_argument("--labels-chosen", choices=get_args(How), help=f"random: {growing.LABELS_CHOSEN['random']}")
        each.add_argument("--yes", action="store_true", help="save; without it, only show what would change")
        add_reading_arguments(each)
    added["add-labels"].add_argument("--keep-labels", action="store_true", help="change no label that is there already")
    add = added["hand-out"].add_argument
    add("--out", type=Path, required=True, metavar="FILE.xlsx")
    add("--size", type=int, default=handing.DEFAULT_SIZE, metavar="N", help="records (%(default)s)")
    add("--ask", action="append", metavar="KEY", help="a question or decision to label (default: every question)")
    backends = added["run"].add_mutually_exclusive_group()
    backends.add_argument("--script", type=Path, metavar="RECORDING", help="replay these answers, and send nothing")
    local.add_argument(backends)
    added["run"].add_argument("--max-cost", type=positive, metavar="DOLLARS", help="stop before spending more")
    added["run"].add_argument("--out", type=Path, metavar="RECORDING", help="also write the whole run, with its labels")
    added["undo"].add_argument("addition", nargs="?", metavar="ID", help="as `history` lists them (default: the last)")


def run(options: Namespace) -> int:
    workspace = Workspace.at()
    if not workspace.path.exists():
        raise BadInput(f"There is no workspace at {workspace.path}. `batteries add` or the app makes one.")
    record_set = record_sets.named(workspace, find(workspace, "records", options.set))
    interrupts.report_change(
        lambda: list(additions.listing(workspace, record_set.id)), "The set was changed.", "The set is as it was."
    )
    try:
        code: int | None = options.action(workspace, record_set, options)
    except Unclear as error:
        raise BadInput(f"{error} Use {error.flags}.") from None
    return code or DONE


def _battery(workspace: Workspace, record_set: RecordSet, options: Namespace) -> Saved:
    """Find the battery whose questions the labels are for."""
    if options.battery:
        return versions.load(workspace, find(workspace, "battery", options.battery))
    users, names = bindings.batteries_of(workspace, record_set.id), versions.names(workspace)
    if len(users) != 1:
        listed = quoted(names[each] for each in users or names)
        raise BadInput(f"Say with --battery which battery it is for: {listed}.")
    return versions.load(workspace, users[0])


def _add_records(workspace: Workspace, record_set: RecordSet, options: Namespace) -> None:
    saved = _battery(workspace, record_set, options)
    records = open_records(options.file, saved.battery, options, resolve=False)
    plan = growth_plan.plan_records(workspace, saved, record_set.id, records, reading_options(options))
    _add(workspace, saved, plan, options, options.records_chosen)


def _add_labels(workspace: Workspace, record_set: RecordSet, options: Namespace) -> None:
    saved, how_to_read = _battery(workspace, record_set, options), reading_options(options)
    with reading(options.file), options.file.open("rb") as stream:
        table = read_table(stream.read(MAX_BYTES + 1), options.file.name, saved.battery, how_to_read)
    plan = growth_plan.plan_labels(workspace, saved, record_set.id, table, how_to_read)
    _add(workspace, saved, plan.adding_only() if options.keep_labels else plan, options, None)


def _add(workspace: Workspace, saved: Saved, plan: Plan, options: Namespace, records_chosen: How | None) -> None:
    """Show a plan, and carry it out if the options say all that it needs."""
    labels_chosen = growing.labels_chosen_in(plan, records_chosen) or options.labels_chosen
    for note in plan.notes:
        tell(note)
    show(_preview(plan))
    for warning in plan.warnings(labels_chosen):
        tell(warning)
    if plan.is_empty:
        tell("There is nothing to add.")
        return
    unsaid = []
    if len(plan.records) and not records_chosen:
        unsaid.append(_question("records", growing.RECORDS_CHOSEN))
    if not labels_chosen:
        unsaid.append(_question("labels", growing.LABELS_CHOSEN))
    if not options.yes:
        tell(" ".join(["Nothing was saved. Add --yes to save.", *unsaid]))
        return
    if unsaid:
        raise BadInput(" ".join(["Nothing was saved.", *unsaid]))
    name = options.file.name
    added = growing.save(workspace, saved, plan, name, records_chosen=records_chosen, labels_chosen=labels_chosen)
    tell(f"Added {growing.describe(added)}. `batteries set undo` takes that back.")


def _question(noun: str, choices: dict[How, str]) -> str:
    either = ", or ".join(f"--{noun}-chosen {how} ({words.rstrip('.')})" for how, words in choices.items())
    return f"Say how the {noun} were chosen: {either}."


def _preview(plan: Plan) -> Iterator[str]:
    yield from (f"{name}: {count:,}" for name, count in plan.counts().items())
    for title, (heading, *rows) in plan.tables(_MAX_LISTED).items():
        yield from ("", title, *aligned([heading, *rows]))


def _hand_out(workspace: Workspace, record_set: RecordSet, options: Namespace) -> None:
    if options.out.suffix.lower() != ".xlsx":
        raise BadInput("--out: a batch is an Excel workbook, so end its name with .xlsx.")
    if options.out.exists():  # it may be an earlier batch, with somebody's work in it
        raise BadInput(f"{options.out} already exists. Choose another name.")
    saved = _battery(workspace, record_set, options)
    records, labels = StudyLoader(workspace).labelled(saved, record_set)
    queue = handing.random_queue(saved.battery, records, labels, options.ask or ())
    with workspace.writing():
        handed = handing.hand_out(workspace, record_set.id, queue, options.size)
        save(options.out, [handed.data])
    size = counted(len(handed.batch.rows), "record")
    tell(f"Wrote {size} to {options.out}. Take it back with `batteries set add-labels`.")


def _run(workspace: Workspace, record_set: RecordSet, options: Namespace) -> int:
    check_out(options.out, options.script)
    saved, records = _battery(workspace, record_set, options), record_sets.load(workspace, record_set)
    name = SCRIPTED if options.script else LIVE if options.local is None else LOCAL
    own_runs = (each for each in runs.listing(workspace, saved.id).values() if each.record_set == record_set.id)
    info = next((each for each in own_runs if growing.can_continue(workspace, each, saved, name)), None)
    if left := len(run_status.rows_left(workspace, info.id, len(records), retry=True)) if info else len(records):
        backend = _backend(saved, record_set, options)
        if info and growing.is_elsewhere(info, backend):
            info, left = None, len(records)
        tell(f"Asking about {counted(left, 'record')} of {len(records):,}.")
        interrupts.report_with(lambda: "The answers so far are kept. Repeat the command to go on.")
        if info is None:
            job = jobs.start(workspace, saved, record_set.id, records, backend).wait()
        else:
            job = growing.ask_added(workspace, saved, info, records, backend).wait()
        if job.stopped:
            raise BatteriesError(f"The run stopped. {job.stopped}")
        info = job.info
    assert info
    counts = run_status.status(workspace, info.id).counts
    tell(f"Of {counted(len(records), 'record')}: {counts}.")
    if options.out:
        write_out(options.out, recording_of(workspace, info, records))
    return FELL_SHORT if counts.shortfalls() else DONE


def _backend(saved: Saved, record_set: RecordSet, options: Namespace) -> Backend:
    # Imported here, so that the other actions load no reader of recordings.
    from batteries.backends.scripted import Scripted
    from batteries.workflows.recordings import load_script

    if options.script:
        return Scripted(load_script(saved.battery, options.script))
    if options.local is not None:
        return local.backend(options.local, saved.battery)
    return live_backend(max_cost=options.max_cost, record_set=record_set.id, on_move=tell)


def _history(workspace: Workspace, record_set: RecordSet, _: Namespace) -> None:
    show(
        f"{each.id}  {each.added_at:%Y-%m-%d %H:%M} UTC  {each.chosen}  {growing.describe(each)}"
        for each in additions.listing(workspace, record_set.id).values()
    )


def _undo(workspace: Workspace, record_set: RecordSet, options: Namespace) -> None:
    tell(f"Took back {growing.describe(growing.undo(workspace, record_set.id, options.addition))}.")
