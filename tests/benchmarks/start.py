"""Wall seconds from `batteries app` to a usable first page: python -m tests.benchmarks.start

The page is usable when it has been drawn whole, figures included, and a click would be handled at once.
"""

import compileall
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.benchmarks.app import opened
from tests.support.browser import ROOT, chromium_path

PROGRAM = Path(sys.executable).with_name("batteries")
_USABLE = """() => /(automated|checked) records/.test(document.body.textContent)
  && document.querySelector('[data-test-script-state="notRunning"]')"""


def start_up(browser, folder):
    """Time a start with a new workspace, and then with that one."""
    folder.mkdir()
    for name in ("first start", "next start"):
        with opened(browser, folder, lambda port: [PROGRAM, "app", "--no-browser", f"--port={port}"]) as app:
            started = time.perf_counter()
            app.start()
            app.page.goto(app.url, wait_until="commit")
            app.page.wait_for_function(f"() => document.body && ({_USABLE})()")
            yield name, time.perf_counter() - started


def main():
    for package in ("app", "batteries"):  # as installing a wheel does
        compileall.compile_dir(ROOT / package, quiet=1)
    taken = {}
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path())
        for turn in range(3):
            for name, seconds in start_up(browser, Path(scratch) / str(turn)):
                taken.setdefault(name, []).append(seconds)
    for name, seconds in taken.items():
        print(f"  {name:12}{statistics.median(seconds):5.2f} s ({min(seconds):.2f} to {max(seconds):.2f})")


if __name__ == "__main__":
    main()
