"""The `--local` option of the commands that ask."""

import sys
from argparse import _ActionsContainer

from batteries.backends import local
from batteries.backends.base import Backend
from batteries.backends.local import hub
from batteries.cli.common import tell
from batteries.design.battery import Battery

_BAR = 30


def add_argument(group: _ActionsContainer) -> None:
    group.add_argument(
        "--local",
        nargs="?",
        const=local.DEFAULT_MODEL,
        metavar="MODEL",
        help="answer on this machine, with no key: a small embedding model, or an entailment model's name or folder",
    )


def backend(name: str, battery: Battery | None = None) -> Backend:
    """Load a local model, and say which of a battery's questions it can only guess at."""
    loaded = local.load(name, download_bar())
    tell(f"Asking the local model {loaded.place}. It is not Jev, and its thresholds do not carry over.")
    if battery and (advice := local.advice(name, battery)):
        tell(advice)
    return loaded


def download_bar() -> hub.OnProgress:
    """Make the progress bar of a model's download."""
    drawn = -1

    def draw(done: int, total: int) -> None:
        nonlocal drawn
        if (filled := _BAR * done // total) != drawn:
            drawn, end = filled, "\r" if sys.stderr.isatty() and done < total else "\n"
            print(f"[{'#' * filled:<{_BAR}}] {hub.progress_words(done, total)}", end=end, file=sys.stderr)

    return draw
