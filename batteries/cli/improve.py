"""`batteries improve`: add typical labelled records to the wording as examples, if that is shown to help."""

import os
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from batteries.backends.base import Backend, RunStopped
from batteries.backends.local import embedding, is_embedding
from batteries.base.errors import BadInput
from batteries.base.jsontext import pretty_json
from batteries.base.words import counted, dollars
from batteries.cli import DONE, FELL_SHORT, local
from batteries.cli.common import check_out, open_battery, tell
from batteries.cli.in_place import original_at, patch_in_place
from batteries.cli.layout import show
from batteries.cli.numbers import positive
from batteries.cli.records import add_reading_arguments, open_records
from batteries.data.request import model_for
from batteries.design.battery import Battery
from batteries.formats.exports import battery_text, save_battery
from batteries.workflows import improve
from batteries.workflows.live import live_backend
from batteries.workflows.rewording import OnProgress

_SECONDS_BETWEEN_LINES = 2.0


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("battery", type=Path, metavar="BATTERY")
    add("records", type=Path, metavar="RECORDS", help="labelled; sealed labels are not read")
    add(
        "--out",
        type=Path,
        metavar="BATTERY",
        required=True,
        help="written only if it is better: a .json or .py file, or the module that was read, which is patched",
    )
    add("--question", metavar="KEY", help="default: each that has labels")
    local.add_argument(parser)
    add("--max-cost", type=positive, metavar="DOLLARS", help="stop before spending more than this")
    add(
        "--token-budget",
        type=int,
        default=improve.TOKEN_BUDGET,
        metavar="N",
        help="the most that examples may add to a question (%(default)s)",
    )
    add("--json", action="store_true", help="print the result as JSON")
    add_reading_arguments(parser)


def run(options: Namespace) -> int:
    battery = open_battery(options.battery)
    if not (original := original_at(options.out, options.battery)):
        _check_out(options, battery)
    rewordings = improve.rewordings_of(battery, open_records(options.records, battery, options), options.question)
    backend = _backend(options)
    model = _embedding(options.local or "")
    proposals = [improve.propose(each, token_budget=options.token_budget, embed=model.vectors) for each in rewordings]
    _announce(proposals, backend, is_live=options.local is None)
    try:
        outcome = improve.improve(proposals, backend, _progress_lines())
    except RunStopped as error:
        tell(f"Stopped: {error} Nothing was written.")
        if options.json:
            print(pretty_json({"improved": False, "stopped": str(error)}))
        return FELL_SHORT
    if outcome.improved and original:
        patch_in_place(options.battery, original, outcome.battery)
    elif outcome.improved:
        save_battery(outcome.battery, options.out)
    if options.json:
        print(pretty_json(outcome.document()))
    else:
        _show(outcome)
    spent = f" The test cost {dollars(outcome.cost)}." if options.local is None else ""
    tell((f"Wrote {options.out}." if outcome.improved else "Nothing was written.") + spent)
    return DONE if outcome.improved else FELL_SHORT


def _check_out(options: Namespace, battery: Battery) -> None:
    """Refuse an --out that cannot be written, before anything is paid for."""
    out: Path = options.out
    check_out(out, options.battery, options.records)
    if out.is_dir() or not os.access(out.resolve().parent, os.W_OK):
        raise BadInput(f"--out: {out} cannot be written.")
    battery_text(battery, out)


def _backend(options: Namespace) -> Backend:
    if options.local is not None:
        return local.backend(options.local)
    return live_backend(max_cost=options.max_cost, on_move=tell)


def _embedding(name: str) -> embedding.Embedding:
    """Load the model that chooses examples: the one that `--local` names if it is a copy of that, or the default."""
    return embedding.load(name if name.strip() and is_embedding(name) else embedding.MODEL, local.download_bar())


def _announce(proposals: Sequence[improve.Proposal], backend: Backend, *, is_live: bool) -> None:
    for proposal in proposals:
        rewording = proposal.rewording
        if proposal.obstacle:
            continue
        line = f"“{rewording.question.key}”: using {len(rewording):,} of {counted(rewording.available, 'open label')}."
        if is_live:
            # Imported here, so that a local model does not load DuckDB.
            from batteries.store.cache import Cache
            from batteries.store.workspace import Workspace

            estimate = proposal.estimate(Cache(Workspace.at(), backend.place))
            line += f" Asking {model_for(rewording.battery)} at {backend.place}: up to {estimate}"
        tell(line)


def _progress_lines() -> OnProgress:
    told = time.monotonic()

    def note(done: int, total: int) -> None:
        nonlocal told
        if time.monotonic() - told >= _SECONDS_BETWEEN_LINES:
            told = time.monotonic()
            tell(f"Answered {done:,} of up to {total:,}")

    return note


def _show(outcome: improve.Improved) -> None:
    for improvement in outcome.questions.values():
        if improvement.improved:
            show(improvement.diff)
    for improvement in outcome.questions.values():
        show(improvement.sentences())
    show(outcome.notes)
