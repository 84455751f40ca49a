"""The size of a reviewer's page, and how quickly it is written, opens and follows a slider.

`python -m tests.benchmarks.share [RECORDS…]`
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from batteries.engine.study import Study
from batteries.review import files
from batteries.review.experiment import Include
from batteries.review.freeze import freeze
from batteries.review.page import write_page
from tests.benchmarks import data
from tests.support.browser import chromium_path

# Each step is timed up to the start of the frame after the one that draws it.
_DRAG = """async () => {
    const [range, times] = [document.querySelector("[type=range]"), []];
    const frame = () => new Promise(requestAnimationFrame);
    for (let step = 10; step < 90; step++) {
        await frame();
        const start = performance.now();
        range.value = step;
        range.dispatchEvent(new Event("input"));
        await frame();
        times.push(performance.now() - start);
    }
    return times;
}"""


def timed(work, *arguments):
    start = time.perf_counter()
    return work(*arguments), time.perf_counter() - start


def measure(browser, path, size):
    run = data.run(size)
    experiment, freezing = timed(freeze, Study.of(run.battery, run), "Benchmark")
    bare = write_page(experiment.only(Include())).encode()
    text, writing = timed(write_page, experiment)
    path.write_text(text, encoding="utf-8")
    _, reading = timed(files.read, bare)
    page = browser.new_page()
    _, opening = timed(lambda: (page.goto(path.as_uri()), page.locator("body.ready").wait_for()))
    steps = page.evaluate(_DRAG)
    page.close()
    print(
        f"{size:,} records: {len(bare) / 1e6:.2f} MB, or {path.stat().st_size / 1e6:.2f} MB with all details; "
        f"frozen in {freezing:.2f} s, written in {writing:.2f} s, verified in {reading:.2f} s, "
        f"opens in {opening:.2f} s; a slider step takes {statistics.median(steps):.0f} ms (at worst {max(steps):.0f})"
    )


def main():
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        for size in map(int, sys.argv[1:] or (10_000, files.MAX_PAGE_RECORDS)):
            measure(browser, Path(folder) / "review.html", size)


if __name__ == "__main__":
    main()
