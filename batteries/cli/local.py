"""The `--local` option of the commands that ask."""

import sys
from argparse import _ActionsContainer

from batteries.backends import entailment, hub
from batteries.backends.base import Backend
from batteries.backends.local import Local
from batteries.cli.common import tell

_BAR = 30


def add_argument(group: _ActionsContainer) -> None:
    group.add_argument(
        "--local",
        nargs="?",
        const=hub.DEFAULT_MODEL,
        metavar="MODEL",
        help="answer with an open zero-shot model on this machine, by its name on Hugging Face or its folder",
    )


def backend(name: str) -> Backend:
    """Load a local model, with a progress bar if it must be downloaded."""
    drawn = -1

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        if (filled := _BAR * done // total) != drawn:
            drawn, end = filled, "\r" if sys.stderr.isatty() and done < total else "\n"
            print(f"[{'#' * filled:<{_BAR}}] {hub.words(done, total)}", end=end, file=sys.stderr)

    model = entailment.load(name.strip() or hub.DEFAULT_MODEL, draw)
    tell(f"Asking the local model {model.label}. It is not Jev, and its thresholds do not carry over.")
    return Local(model)
