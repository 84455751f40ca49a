"""A scripted run of 8 questions through the command line, the API and the app, beside a report on its recording."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from batteries.formats.load import load_battery
from batteries.store import scripts
from batteries.store.workspace import Workspace
from batteries.workflows.adding import add_battery
from batteries.workflows.recordings import load_script
from tests.benchmarks import data
from tests.benchmarks.app import opened, peak_megabytes, visit
from tests.benchmarks.report import measure
from tests.support.browser import chromium_path

PROGRAM = Path(sys.executable).with_name("batteries")
_API = """
import sys, batteries
battery = batteries.load_battery(sys.argv[1])
answers = batteries.run(battery, batteries.load_records(sys.argv[2], battery), script=sys.argv[3])
assert all(column.answered.all() for column in answers.columns.values())
"""


def fill_workspace(battery_path, recording, records_path):
    """As uploads would, but with no server to hold their bytes."""
    workspace, battery = Workspace.at(), load_battery(battery_path)
    script = load_script(battery, recording)
    records = script.records()
    with records_path.open("w", encoding="utf-8") as stream:
        stream.writelines(records.lines())
    saved, record_set = add_battery(workspace, battery, "Created", "Made up", records)
    scripts.save(workspace, saved, recording.name, script, record_set.id)
    workspace.release()


def in_the_app(folder, size):
    def run():
        app.main.get_by_role("button", name=f"Run {size:,} records").click()
        app.main.get_by_text(f"Finished: {size:,} of {size:,} records.").wait_for()

    with (
        sync_playwright() as playwright,
        opened(playwright.chromium.launch(executable_path=chromium_path()), folder) as app,
    ):
        app.context.set_default_timeout(600_000)
        app.start()
        steps = {"open Run": lambda: app.open("run"), "run": run, "open Results": lambda: visit(app, "Results")}
        for name, step in steps.items():
            started = time.perf_counter()
            step()
            print(f"  app: {name:25}{time.perf_counter() - started:6.1f} s     {peak_megabytes(app):6,.0f} MB so far")


def at_size(size):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["BATTERIES_WORKSPACE"] = str(folder / "workspace.duckdb")
        (battery, recording), records = data.write(folder, size), folder / "records.jsonl"
        fill_workspace(battery, recording, records)
        commands = {
            "batteries report": [PROGRAM, "report", battery, recording],
            "batteries run --script": [PROGRAM, "run", battery, records, "--script", recording],
            "batteries.run(script=)": [sys.executable, "-c", _API, battery, records, recording],
        }
        print(f"{size:,} records, 8 questions (target: under 2,000 MB)")
        for name, command in commands.items():
            seconds, megabytes = measure(command)
            print(f"  {name:30}{seconds:6.1f} CPU s {megabytes:6,.0f} MB", flush=True)
        in_the_app(folder, size)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    for size in parser.parse_args().records:
        at_size(size)


if __name__ == "__main__":
    main()
