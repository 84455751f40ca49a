"""Comparing two runs, tables of results, freezing, sharing and checking, at 100,000 and 1,000,000 records by 8."""

import argparse
import os
import sys
import tempfile
from itertools import islice
from pathlib import Path

from playwright.sync_api import sync_playwright

from batteries.formats.load import load_battery, load_run
from batteries.review.files import MAX_PAGE_RECORDS
from batteries.store import runs
from batteries.store.workspace import Workspace
from batteries.workflows import adding
from tests.benchmarks import data
from tests.benchmarks.app import opened, peak_megabytes
from tests.benchmarks.report import measure
from tests.support.browser import chromium_path

PROGRAM = Path(sys.executable).with_name("batteries")


def recordings(folder, size):
    """The battery, a recording, and two more in which a tenth of the answers differ: one has another order."""
    battery, first, second, reordered = (
        folder / name for name in ("battery.json", "recording.jsonl", "second.jsonl", "reordered.jsonl")
    )
    if not first.exists():
        data.write(folder, size)
    if not second.exists():
        with first.open("rb") as source, second.open("wb") as same, reordered.open("wb") as other:
            while lines := list(islice(source, 10)):
                mark = b',"answers":'
                lines[0] = lines[0].partition(mark)[0] + mark + lines[-1].partition(mark)[2]
                same.writelines(lines)
                other.writelines(reversed(lines))
    return battery, first, second, reordered


def commands(folder, size):
    battery, first, second, reordered = recordings(folder, size)
    experiment = folder / "experiment.json"
    yield "compare", ["compare", battery, first, battery, second]
    yield "compare, in another order", ["compare", battery, first, battery, reordered]
    for kind in ("csv", "jsonl", "parquet"):
        yield f"export {kind}", ["export", battery, "--to", kind, "--recording", first, "--out", folder / f"out.{kind}"]
    yield "share, as JSON", ["share", battery, first, "--out", experiment]
    yield "share, as a summary", ["share", experiment]
    if size <= MAX_PAGE_RECORDS:
        yield "share, as a page", ["share", experiment, "--out", folder / "review.html"]
    yield "check", ["check", experiment, battery]
    yield "check, with a recording", ["check", experiment, battery, first]


def fill_workspace(folder, size):
    path, first, second, _ = recordings(folder, size)
    battery, workspace = load_battery(path), Workspace.at(folder / "workspace.duckdb")
    saved, record_set = adding.add_battery(workspace, battery, "Created", "Benchmark", load_run(battery, first))
    runs.save(workspace, saved, record_set.id, load_run(battery, second))
    workspace.release()


def server_seconds(app):
    user, system = Path(f"/proc/{app.process.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def results(app):
    """This and the next two name each step once it is done."""
    app.open("results")
    yield "Results, as the first page"
    app.main.get_by_text("hostile", exact=True).first.click()
    yield "Results, another question"
    app.download("All results as CSV")
    yield "Results, downloaded"


def comparing(app):
    app.open("compare")
    yield "Compare, as the first page"
    app.main.locator("td", has_text="route").first.click()
    yield "Compare, another row"


def sharing(app):
    app.open("share")
    yield "Share, as the first page"
    app.click("Freeze")
    app.sees("Not reviewed")
    yield "Share, frozen"
    app.main.get_by_text("The records' text").click()
    yield "Share, with the text"
    app.download("Save as JSON")
    yield "Share, saved as JSON"


def in_the_app(folder, size):
    """The server's CPU seconds for each step, and its peak memory so far. Each page gets a new server."""
    if not (folder / "workspace.duckdb").exists():
        fill_workspace(folder, size)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        for steps in (results, comparing, sharing):
            with opened(browser, folder) as app:
                app.context.set_default_timeout(300_000)
                app.start()
                spent = server_seconds(app)
                for name in steps(app):
                    app.settle()
                    before, spent = spent, server_seconds(app)
                    yield name, spent - before, peak_megabytes(app)


def at_size(folder, size, parts):
    os.environ["BATTERIES_WORKSPACE"] = str(folder / "workspace.duckdb")
    if "commands" in parts:
        for name, arguments in commands(folder, size):
            yield f"batteries {name}", *measure([PROGRAM, *arguments])
    if "app" in parts:
        yield from in_the_app(folder, size)


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--only", nargs=1, choices=("commands", "app"), default=("commands", "app"))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the data there, and use it again")
    options, smallest = parser.parse_args(arguments), {}
    with tempfile.TemporaryDirectory() as scratch:
        for size in options.records:
            print(f"{size:,} records, 8 questions (targets: under 2,000 MB, and 12 times for 10 times the records)")
            for name, seconds, megabytes in at_size((options.keep or Path(scratch)) / str(size), size, options.only):
                growth = f"{seconds / smallest[name]:6.1f} times" if smallest.get(name) else ""
                smallest.setdefault(name, seconds)
                print(f"  {name:40}{seconds:6.2f} CPU s {megabytes:6,.0f} MB{growth}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
