"""The app in Chromium at 100,000 and 1,000,000 records by 8 questions: each page, a drag, and a slider's release.

The release is timed beside a bare Streamlit page that draws the same charts from constants.
"""

import argparse
import json
import os
import re
import statistics
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.benchmarks import data
from tests.benchmarks.report import measure
from tests.support.browser import App, chromium_path

PAGES = ("Questions", "Rules", "Records", "Run", "Results", "Mistakes", "Labels", "Compare", "Tune and certify")
PAGES += ("Share", "Export", "Workspace", "Thresholds")
SLIDER = "queue_confidence"

_BARE = """
import json, pathlib, streamlit as st, plotly.graph_objects as go
st.set_page_config(layout="wide")
st.title("Bare")
value = st.slider("queue_confidence", 0.0, 1.0, 0.8)
with st.grid(2):
    for number, figure in enumerate(json.loads(pathlib.Path("figures.json").read_text())):
        for note in figure["layout"]["annotations"]:
            note["text"] = note["text"].replace("queue_confidence 0.8", f"queue_confidence {value:g}")
        st.plotly_chart(go.Figure(figure), key=str(number))
"""
# From letting go of the mouse to the frame after the chart has its new mark.
_WATCH = """(name) => {
  const notes = () => [...document.querySelectorAll(".annotation-text")].map((note) => note.textContent);
  const mark = () => notes().find((text) => text.includes(name));
  const before = mark();
  window.redrawn = new Promise((done) => addEventListener("pointerup", () => {
    const start = performance.now();
    const look = () => (mark() && mark() !== before ? done(performance.now() - start) : requestAnimationFrame(look));
    look();
  }, { once: true, capture: true }));
}"""
# One step of the slider on every frame: how many frames come in a second, and on how many the counts changed.
_DRAG = """async (slider) => {
  const headline = slider.getRootNode().querySelector(".headline"), start = performance.now();
  let followed = 0;
  for (let frame = 0; frame < 120; frame++) {
    const before = headline.textContent;
    slider.value = 0.3 + Math.abs(60 - frame) / 100;
    slider.dispatchEvent(new Event("input"));
    followed += headline.textContent !== before;
    await new Promise(requestAnimationFrame);
  }
  return [120000 / (performance.now() - start), followed];
}"""
_SCRIPT_SECONDS = """() => { window.ran = new Promise((done) => addEventListener("click", () => {
  const start = performance.now(), app = document.querySelector('[data-testid="stApp"]');
  let started = false;
  const look = () => {
    const idle = app.dataset.testScriptState === "notRunning";
    started ||= !idle;
    return started && idle ? done((performance.now() - start) / 1000) : requestAnimationFrame(look);
  };
  look();
}, { once: true, capture: true })); }"""


@contextmanager
def opened(browser, folder, command=None):
    app = App(browser, folder)
    app.context.set_default_timeout(90_000)
    app.command = command or app.command
    try:
        yield app
    finally:
        app.close()


def seconds_after_click(app, target):
    app.page.evaluate(_SCRIPT_SECONDS)
    target.click()
    seconds = app.page.evaluate("window.ran")
    app.settle()
    return seconds


def visit(app, title):
    return seconds_after_click(app, app.link_to(title))


def peak_megabytes(app):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{app.process.pid}/status").read_text())[1]) / 1024


def release_milliseconds(app, track):
    page, taken = app.page, []
    for share in (0.3 + turn * 14 % 33 / 66 for turn in range(1, 34)):  # none twice, or its chart would be cached
        box = track.bounding_box()
        page.evaluate(_WATCH, SLIDER)
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)
        page.mouse.down()
        page.mouse.up()
        taken.append(page.evaluate("window.redrawn"))
        app.settle()
    return statistics.median(taken)


def bare_release(browser, folder, figures):
    (folder / "figures.json").write_text(json.dumps(figures))
    (folder / "bare.py").write_text(_BARE)
    options = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]
    command = [sys.executable, "-m", "streamlit", "run", "bare.py", *options]
    with opened(browser, folder, lambda port: [*command, f"--server.port={port}"]) as app:
        app.open()
        return release_milliseconds(app, app.page.get_by_test_id("stSlider").get_by_role("group").last)


def at_size(browser, folder, size):
    """Seconds for each step."""
    os.environ["BATTERIES_WORKSPACE"] = str(folder / "workspace.duckdb")
    print(f"{size:,} records, 8 questions", flush=True)
    taken = {}
    if not (folder / "workspace.duckdb").exists():
        taken["import"], megabytes = measure(
            [Path(sys.executable).with_name("batteries"), "add", *data.write(folder, size)]
        )
        print(f"  batteries add: {taken['import']:.1f} CPU s, {megabytes:,.0f} MB", flush=True)
    with opened(browser, folder) as app:
        app.start()
        started = time.perf_counter()
        page = app.open("thresholds")
        slider = page.get_by_role("slider", name=SLIDER)
        slider.wait_for()
        taken["first page"] = time.perf_counter() - started
        print(f"  first page: {taken['first page']:.1f} s, {peak_megabytes(app):,.0f} MB", flush=True)
        app.fill(f"{SLIDER}, exact value", "0.8")
        page.wait_for_timeout(2000)
        figures = page.evaluate(
            "[...document.querySelectorAll('.js-plotly-plot')].map(({data, layout}) => ({data, layout}))"
        )
        rate, followed = slider.evaluate(_DRAG)
        print(f"  drag: {rate:.0f} frames a second; the counts changed on {followed} of 120", flush=True)
        ours = release_milliseconds(app, slider)
        for title in PAGES:
            taken[title] = visit(app, title)
            print(f"  {title}: {taken[title]:.2f} s, {peak_megabytes(app):,.0f} MB so far", flush=True)
        print("  again: " + ", ".join(f"{title} {visit(app, title):.2f} s" for title in PAGES), flush=True)
        print(f"  peak memory: {peak_megabytes(app):,.0f} MB (target: under 2,000)")
    for figure in figures:
        figure["layout"].pop("template", None)
    bare = bare_release(browser, folder, figures)
    print(f"  release to redrawn charts: {ours:.0f} ms; bare page {bare:.0f} ms; {ours / bare:.2f} times (target: 1.5)")
    return taken


def main(arguments=()):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the workspaces there, and use them again")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser, root = playwright.chromium.launch(executable_path=chromium_path()), options.keep or Path(scratch)
        small, *_, large = [at_size(browser, root / str(size), size) for size in options.records] * 2
    if small is not large:
        growth = {step: large[step] / small[step] for step in small.keys() & large.keys()}
        worst = max(growth, key=growth.get)
        print(f"The step that grows most is {worst}: {growth[worst]:.1f} times (target for 10 times the records: 12)")


if __name__ == "__main__":
    main(sys.argv[1:])
