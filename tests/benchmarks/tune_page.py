"""The Tune page in Chromium with 30 thresholds: the time from the click to the goal's fields, and to the whole page.

`--beside CHECKOUT` times another checkout too, which has its own `.venv`.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from batteries.base.jsontext import pretty_json, to_json
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.formats.battery_json import to_document
from batteries.formats.recording import write_recording
from tests.benchmarks import data
from tests.benchmarks.app import opened
from tests.benchmarks.evidence import server_seconds
from tests.support import populations
from tests.support.browser import ROOT, chromium_path
from tests.support.builders import answer, compare, decision, policy

MARKS = {"goal": "Wrong, at most %", "Certify": "No certificate yet", "curve": "Click a point"}
# The seconds from the click to the first frame that has each text.
_WATCH = """(marks) => { window.seen = new Promise((done) => addEventListener("click", () => {
  const start = performance.now(), seen = {};
  const look = () => {
    const text = document.querySelector('[data-testid="stMain"]').textContent;
    for (const name in marks) if (text.includes(marks[name])) seen[name] ??= (performance.now() - start) / 1000;
    return Object.keys(marks).every((name) => name in seen) ? done(seen) : requestAnimationFrame(look);
  };
  look();
}, { once: true, capture: true })); }"""


def thirty_thresholds(size):
    """A labelled run: twelve rare hazards, each with a level to escalate and one to review, and six Choices."""
    random = np.random.default_rng(0)
    hazards, choices = [f"hazard{n}" for n in range(12)], [f"choice{n}" for n in range(6)]
    rules = [
        *((compare(answer(key), ">=", f"{key}_high"), "escalate") for key in hazards),
        *((compare(answer(key), ">=", f"{key}_low"), "review") for key in hazards),
        *((compare(answer(key, "confidence"), "<", f"{key}_sure"), "review") for key in choices),
    ]
    values = {f"{key}_{level}": value for key in hazards for level, value in (("high", 0.8), ("low", 0.4))}
    values |= {f"{key}_sure": 0.7 for key in choices}
    questions = [*(Noul(key=key, instructions=f"{key}?") for key in hazards), *map(populations.choice, choices)]
    rules = policy(decision("route", rules, "auto"), **values)
    battery = Battery(name="Thirty", fields=("text",), questions=questions, policy=rules)
    made = {key: populations.noul_answers(random, size, lambda p: p, (0.03, 1.5)) for key in hazards}
    made |= {key: populations.choice_answers(random, size, lambda doubt: doubt, (0.1, 3.0)) for key in choices}
    run = populations.study_of(battery, *({key: pair[side] for key, pair in made.items()} for side in (0, 1))).run
    labels = [made[key][1].tolist() for key in hazards] + [[f"O{n}" for n in made[key][1]] for key in choices]
    expect = [to_json(dict(zip(made, row, strict=True))) for row in zip(*labels, strict=True)]
    return replace(run, records=replace(data.run(size, 1).records, expect=expect))


def fill_workspace(folder, checkout, size):
    run, battery, recording = thirty_thresholds(size), folder / "battery.json", folder / "recording.jsonl"
    folder.mkdir(parents=True)
    battery.write_text(pretty_json(to_document(run.battery)), encoding="utf-8")
    recording.write_text("".join(write_recording(run)), encoding="utf-8")
    command = [checkout / ".venv/bin/batteries", "add", battery, recording]
    environment = {"BATTERIES_WORKSPACE": str(folder / "workspace.duckdb")}
    subprocess.run(command, env=environment, cwd=folder, check=True, capture_output=True)


def visit(browser, folder, checkout):
    """Go from Thresholds to Tune on a new server. Gives the seconds to each mark, and the server's CPU seconds."""
    streamlit = [checkout / ".venv/bin/python", "-m", "streamlit", "run", checkout / "app/main.py"]
    with opened(browser, folder, lambda port: [*streamlit, f"--server.port={port}", "--server.headless=true"]) as app:
        app.open("thresholds")
        spent = server_seconds(app)
        app.page.evaluate(_WATCH, MARKS)
        app.page.get_by_role("link", name="Tune and certify", include_hidden=True).first.dispatch_event("click")
        seen = app.page.evaluate("window.seen")
        app.settle()
        return seen | {"the server's CPU": server_seconds(app) - spent}


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[3000, 100_000])
    parser.add_argument("--beside", type=Path, nargs="+", default=[], metavar="CHECKOUT")
    parser.add_argument("--times", type=int, default=1, help="give the median of so many visits")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the workspaces there, and use them again")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        for size in options.records:
            print(f"{size:,} records, 30 thresholds", flush=True)
            for checkout in (ROOT, *options.beside):
                folder = (options.keep or Path(scratch)) / f"{checkout.name}-{size}"
                if not folder.exists():
                    fill_workspace(folder, checkout, size)
                visits = [visit(browser, folder, checkout) for _ in range(options.times)]
                taken = (f"{name} {statistics.median(each[name] for each in visits):.2f} s" for name in visits[0])
                print(f"  {checkout.name}: {', '.join(taken)}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
