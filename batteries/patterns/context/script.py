"""The exported script's fixed code. It is copied as text, and the script itself defines the annotated names."""

# ruff: noqa: F821  (the exported module defines the annotated names)

import argparse
import json
import pathlib
import queue
import re
import sys
import threading
from collections.abc import Callable
from typing import Any

import typesafe_sdk as ts

from batteries.formats.python.write.carried.logs import AnswerLog
from batteries.patterns.context.paths import path_fault

FIELDS: list[str]
MANDATORY: list[str]
BUDGET_SECONDS: float
fetch: Callable[[Any, float], ts.SystemOneResponse | str]
log_reply: Callable[[AnswerLog, ts.SystemOneResponse | str, Any, object], None]
read_answers: Callable[[ts.SystemOneResponse], Any]
advise: Callable[[Any, object, object, pathlib.Path], dict[str, Any]]


def inside(root: pathlib.Path, paths: list[str], diagnostics: list[str]) -> list[str]:
    """Keep the paths that stay in the repository, with links followed. The others become diagnostics."""
    kept = []
    for path in dict.fromkeys(paths):
        try:
            fault = path_fault(path)
            if not fault and not (root / path.replace("\\", "/")).resolve().is_relative_to(root.resolve()):
                fault = "leads out of the repository"
        except (OSError, RuntimeError):
            fault = "cannot be followed"
        if fault:
            diagnostics.append(f"Rejected: {path!r} {fault}.")
        else:
            kept.append(path)
    return kept


def unavailable(cause: str, root: pathlib.Path) -> dict[str, Any]:
    """Give the advice for when there is no answer: no class is made up, and the mandatory files remain."""
    diagnostics = [cause]
    return {
        "status": "unavailable",
        "intent": None,
        "scope": None,
        "matched_bundles": [],
        "paths": [],
        "evidence": {"media_inspected": False},
        "mandatory": inside(root, MANDATORY, diagnostics),
        "diagnostics": diagnostics,
        "authorizes_work": False,
    }


def classify(
    state: Any, root: pathlib.Path, budget: float | None = None, meta: object = None, log_to: AnswerLog | None = None
) -> dict[str, Any]:
    """Give the advice for a state, within `budget` seconds. Rules that read a field look in `meta` first."""
    seconds = BUDGET_SECONDS if budget is None else budget
    # The SDK's timeout starts again with every byte received, so only a clock of our own keeps to the budget.
    replies: queue.SimpleQueue[ts.SystemOneResponse | str] = queue.SimpleQueue()
    threading.Thread(target=lambda: replies.put(fetch(state, seconds)), daemon=True).start()
    try:
        reply = replies.get(timeout=seconds)
    except queue.Empty:
        reply = f"No reply came within {seconds:g} seconds."
    if log_to:
        log_reply(log_to, reply, state, meta)
    return unavailable(reply, root) if isinstance(reply, str) else advise(read_answers(reply), state, meta, root)


def repository() -> pathlib.Path:
    here = pathlib.Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)


def read_input(file: pathlib.Path | None) -> tuple[dict[str, Any], dict[str, Any]]:
    """Give the state to send, and all that was given. Text fills the first field; the others default to empty text."""
    data = file.read_bytes() if file else sys.stdin.buffer.read()
    text, first = data.decode(json.detect_encoding(data)).strip(), (*FIELDS, "text")[0]
    try:
        given = json.loads(text) if text.startswith("{") else {first: text}
    except ValueError:
        # A request may well start by quoting some JSON. A broken object of ours must not be sent as if it were one.
        if re.search(rf'"{re.escape(first)}"\s*:', text):
            raise
        given = {first: text}
    state = {name: given.get(name, "") for name in FIELDS} or given
    if not next(iter(state.values()), None):
        raise ValueError
    return state, given


def main() -> int:
    parser = argparse.ArgumentParser(description="Advise which files to read for a request.")
    parser.add_argument("--input", type=pathlib.Path, metavar="FILE", help="default: standard input")
    parser.add_argument("--root", type=pathlib.Path, default=repository(), help="default: the repository you are in")
    parser.add_argument("--budget", type=float, default=BUDGET_SECONDS, metavar="SECONDS")
    parser.add_argument("--log", metavar="FILE", help="add the answers and outcomes to this file")
    parser.add_argument("--log-text", action="store_true", help="log the request as well")
    options = parser.parse_args()
    if not 0 < options.budget <= 600:
        parser.error("--budget takes up to 600 seconds")
    try:
        state, given = read_input(options.input)
    except (OSError, ValueError, RecursionError):
        cause = f"The input must be readable Unicode: a request as text, or a JSON object with the fields {FIELDS}."
        print(json.dumps(unavailable(cause, options.root)))
        return 2
    log_to = AnswerLog(options.log, options.log_text) if options.log else None
    advice = classify(state, options.root, options.budget, given, log_to)
    print(json.dumps(advice))
    return 3 if advice["intent"] is None else 0
