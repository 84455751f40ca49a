"""Everything else that a user waits for: each command on small and awkward inputs, and edits in a large battery."""

import json
import os
import sys
import tempfile
import time
from itertools import chain
from pathlib import Path

from playwright.sync_api import sync_playwright

import batteries
from batteries.base.paths import shipped
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.formats.exports import save_battery
from batteries.store.workspace import Workspace
from batteries.workflows import adding
from tests.benchmarks import data
from tests.benchmarks.app import opened, seconds_after_click, visit
from tests.benchmarks.report import measure
from tests.benchmarks.start import start_up
from tests.support.browser import chromium_path
from tests.support.builders import answer, compare, decision, policy

SAMPLE = shipped("sample_data") / "support"
PROGRAM = Path(sys.executable).with_name("batteries")


def large_battery():
    """200 questions, the first a Choice of 255 options, and 20 rules."""
    options = [Option(name=f"topic_{n}", description=f"The message is about matter number {n}.") for n in range(255)]
    nouls = [Noul(key=f"sign_{n}", instructions=f"Does the message mention product line {n}?") for n in range(199)]
    rules = [(compare(answer(f"sign_{n}"), ">=", f"cut_{n}"), "review") for n in range(20)]
    return Battery(
        name="Large",
        fields=("text",),
        questions=[Choice(key="topic", instructions="What is it about?", options=options), *nouls],
        policy=policy(decision("route", rules, "auto"), **{f"cut_{n}": 0.5 for n in range(20)}),
    )


def long_records():
    return Records.of(Record(str(n), {"text": f"Message {n} goes on and on. " * 1100}) for n in range(1000))


def commands(folder):
    battery, recording = SAMPLE / "battery.json", SAMPLE / "recording.jsonl"
    for name in ("large.json", "large.py"):
        save_battery(large_battery(), folder / name)
    (folder / "long.jsonl").write_text("".join(json.dumps({"state": r.state}) + "\n" for r in long_records()))
    big = data.write(folder / "big", 100_000)
    yield "--help", ["--help"]
    yield "compile, sample", ["compile", battery]
    yield "lint, sample", ["lint", battery]
    yield "records, sample", ["records", SAMPLE / "records.csv", "--battery", battery]
    yield "run --script, sample", ["run", battery, SAMPLE / "records.csv", "--script", recording]
    yield "report, sample", ["report", battery, recording]
    yield "compare, sample", ["compare", battery, recording, battery, recording]
    yield "tune, sample", ["tune", battery, recording, "--max-error", "0.1"]
    yield "share, sample", ["share", battery, recording, "--out", folder / "review.html"]
    for target in ("dataclass", "sdk", "flyte", "pytest", "curl", "siftline", "csv", "parquet"):
        yield f"export {target}, sample", ["export", battery, "--to", target, "--recording", recording]
    yield "export dataclass, 200 questions", ["export", folder / "large.json", "--to", "dataclass"]
    yield "compile from Python, 200 questions", ["compile", folder / "large.py"]
    yield "lint, 200 questions", ["lint", folder / "large.json"]
    yield "records, 1,000 of 30,000 characters", ["records", folder / "long.jsonl"]
    yield "run --script, 100,000 by 8", ["run", *big, "--script", big[1]]
    yield "compare, 100,000 by 8", ["compare", *big, *big]
    yield "tune, 100,000 by 8", ["tune", *big, "--max-error", "0.05"]
    yield "export csv, 100,000 by 8", ["export", big[0], "--to", "csv", "--recording", big[1]]


def through_the_api(battery_file, records_file, recording):
    """CPU seconds of each call, in a process that has made it before, as in a notebook."""
    taken = {}

    def timed(call, *arguments, **options):
        started = time.process_time()
        result = call(*arguments, **options)
        taken[call.__name__] = time.process_time() - started
        return result

    for _ in range(2):
        battery = timed(batteries.load_battery, battery_file)
        records = timed(batteries.load_records, records_file, battery)
        timed(batteries.run, battery, records, script=recording)
        answers = timed(batteries.load_run, battery, recording)
        timed(batteries.report, battery, answers)
        timed(batteries.tune, battery, answers, 0.1)
        timed(batteries.export, battery, "dataclass", answers)
    return ", ".join(f"{name} {seconds:.3f}" for name, seconds in taken.items())


def in_the_app(browser, folder):
    workspace = Workspace.at(folder / "workspace.duckdb")
    adding.add_battery(workspace, large_battery(), "Created", "Long", long_records())
    workspace.release()
    with opened(browser, folder) as app:
        page = app.open("run")
        for title in ("Records", "Rules", "Export", "Questions"):
            yield f"open {title}", visit(app, title)
        for turn in range(2):
            page.get_by_label("Name of option 2", exact=True).fill(f"renamed_{turn}")
            seconds = seconds_after_click(app, page.locator("h1"))
        yield "rename one of 255 options", seconds


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["BATTERIES_WORKSPACE"] = str(folder / "commands.duckdb")
        for name, arguments in commands(folder):
            seconds, megabytes = measure([PROGRAM, *arguments], repeats=1 if "100,000" in name else 3)
            print(f"  batteries {name:40}{seconds:6.2f} CPU s {megabytes:6.0f} MB", flush=True)
        big = folder / "big" / "battery.json", *[folder / "big" / "recording.jsonl"] * 2
        sample = SAMPLE / "battery.json", SAMPLE / "records.csv", SAMPLE / "recording.jsonl"
        print(f"Python API, sample: {through_the_api(*sample)}\nPython API, 100,000 by 8: {through_the_api(*big)}")
        del os.environ["BATTERIES_WORKSPACE"]
        print("The app: starting on the sample, then with 200 questions and records of 30,000 characters:")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium_path())
            for name, seconds in chain(start_up(browser, folder / "start"), in_the_app(browser, folder)):
                print(f"  {name:50}{seconds:6.2f} s", flush=True)


if __name__ == "__main__":
    main()
