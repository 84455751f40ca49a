"""The `--local` option of the commands that ask."""

import sys
from argparse import _ActionsContainer

from batteries.backends import entailment, hub
from batteries.backends.base import Backend, truncation_notice
from batteries.backends.local import Cut, Local
from batteries.cli.common import tell
from batteries.data.records import Records

#: By row.
Cuts = dict[int, Cut]

_CUTS_SHOWN = 10
_BAR = 30


def add_argument(group: _ActionsContainer) -> None:
    group.add_argument(
        "--local",
        nargs="?",
        const=hub.DEFAULT_MODEL,
        metavar="MODEL",
        help="answer with an open zero-shot model on this machine, by its name on Hugging Face or its folder",
    )


def backend(name: str, cuts: Cuts) -> Backend:
    """`cuts` is filled as it answers."""
    drawn = -1

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        if (filled := _BAR * done // total) != drawn:
            drawn, end = filled, "\r" if sys.stderr.isatty() and done < total else "\n"
            print(f"[{'#' * filled:<{_BAR}}] {hub.words(done, total)}", end=end, file=sys.stderr)

    model = entailment.load(name.strip() or hub.DEFAULT_MODEL, draw)
    tell(f"Asking the local model {model.label}. It is not Jev, and its thresholds do not carry over.")
    return Local(model, lambda request, cut: cuts.setdefault(request.row, cut))


def tell_cuts(cuts: Cuts, records: Records) -> None:
    if cuts:
        tell(truncation_notice(len(cuts)))
    for row in sorted(cuts)[:_CUTS_SHOWN]:
        tell(f"Record {records.ids[row]}: {cuts[row]}")
