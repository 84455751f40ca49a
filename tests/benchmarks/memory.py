"""The server's peak memory over a long, seeded walk through the app, at 1,000,000 records by 8 questions."""

import argparse
import random
import shutil
import sys
import tempfile
import time
from itertools import count
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from batteries.store import record_sets, runs, versions
from batteries.store.workspace import Workspace
from tests.benchmarks import evidence
from tests.benchmarks.app import opened, peak_megabytes
from tests.support.browser import chromium_path

_numbers = count()


def add_challenger(path):
    workspace = Workspace.at(path)
    [battery], [record_set] = versions.names(workspace), record_sets.listing(workspace).values()
    if not runs.listing(workspace, battery, challengers=True):
        *_, oldest = runs.listing(workspace, battery).values()
        run = runs.load(workspace, oldest, record_sets.load(workspace, record_set))
        runs.challenge(workspace, runs.save(workspace, versions.load(workspace, battery), record_set.id, run), None)
    workspace.release()


def go(app, title):
    app.link_to(title).click()
    app.page.get_by_role("heading", name="Battery Designer" if title == "Home" else title, level=1).wait_for()
    app.settle()


def pick(app, name):
    app.main.get_by_role("radio", name=name).click()
    app.settle()


def download(app, name):
    """Fetch a file, and say how large it was."""
    path = app.download(name)
    megabytes = path.stat().st_size / 2**20
    path.unlink()
    return f"a file of {megabytes:,.0f} MB"


def freeze(app):
    if not app.button("Freeze").count():
        app.main.get_by_text("New experiment").first.click()
        app.settle()
    app.click("Freeze")
    app.sees("Not reviewed")
    return download(app, "Save as JSON")


def add_records(app):
    lines = (f"new-{number},Where is parcel {number}?" for number in (next(_numbers) for _ in range(3)))
    app.fill("Paste records", "\n".join(["id,text", *lines]))
    for option in ("More records for", "At random"):
        app.main.get_by_text(option).first.click()
        app.settle()
    app.click("Add to the set")
    app.sees("Ask the")


def show_figures(app):
    if app.button("Show the figures").count():
        app.click("Show the figures")


#: Each step's page, and what is done there.
STEPS = {
    "compare": ("Compare", lambda app: pick(app, "Two runs")),
    "freeze": ("Share", freeze),
    "results": ("Results", lambda app: download(app, "All results as CSV")),
    "challenger": ("Compare", lambda app: pick(app, "Another model")),
    "add": ("Records", add_records),
    "recording": ("Run", lambda app: download(app, "Download as a recording")),
    "backup": ("Workspace", lambda app: download(app, "Download a backup")),
    "home": ("Home", show_figures),
    "tune": ("Tune and certify", None),
    "reload": (None, lambda app: app.reload() and None),
    **{title.lower(): (title, None) for title in ("Questions", "Rules", "Mistakes", "Labels", "Thresholds", "Export")},
}


def walk(app, steps):
    """Print each step's peak, and give the highest."""
    app.context.set_default_timeout(300_000)
    app.open()
    highest = peak_megabytes(app)
    for name in steps:
        Path(f"/proc/{app.process.pid}/clear_refs").write_text("5")  # starts the peak afresh
        (title, act), started = STEPS[name], time.perf_counter()
        if title:
            go(app, title)
        note = act(app) if act else None
        peak, held = peak_megabytes(app), psutil.Process(app.process.pid).memory_info().rss / 2**20
        seconds, highest = time.perf_counter() - started, max(highest, peak)
        print(f"  {name:12}{seconds:5.0f} s, peak {peak:5,.0f} MB, then {held:5,.0f} MB  {note or ''}", flush=True)
    return highest


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=2, help="each has every step once, in an order of its own")
    parser.add_argument("--steps", nargs="+", choices=STEPS, help="take these instead")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the workspace there, and use it again")
    options = parser.parse_args(arguments)
    shuffled = random.Random(options.seed).sample
    steps = options.steps or [name for _ in range(options.rounds) for name in shuffled(list(STEPS), len(STEPS))]
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        original = (options.keep or Path(scratch)) / str(options.records) / "workspace.duckdb"
        if not original.exists():
            evidence.fill_workspace(original.parent, options.records)
        add_challenger(original)
        shutil.copy(original, scratch)
        print(f"{options.records:,} records, 8 questions, three runs", flush=True)
        with opened(playwright.chromium.launch(executable_path=chromium_path()), Path(scratch)) as app:
            print(f"Peak memory: {walk(app, steps):,.0f} MB (target: under 2,000)")


if __name__ == "__main__":
    main(sys.argv[1:])
