"""Large files of records: `batteries records` on each kind, then a CSV uploaded in Chromium, stored and labelled.

Times are the processor time of the command, or of the app's server.
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from playwright.sync_api import sync_playwright

from batteries.design.subjects import member_names
from batteries.store import versions
from batteries.store.workspace import Workspace
from tests.benchmarks import data
from tests.benchmarks.app import opened, peak_megabytes
from tests.benchmarks.report import measure
from tests.support.browser import chromium_path
from tests.support.tickets import write_battery

FILES = ("tickets.csv", "tickets.jsonl", "tickets.parquet", "tickets.txt")


def write_files(folder, size):
    """Each record has a text, a time of its own, and labels for eight questions. One in ten lacks the first label."""
    random = np.random.default_rng(0)
    text = "Hello, order {} from the café was charged twice and has still not come. Could you look into it?"
    labels = {
        q.key: pa.array(member_names(q)).take(random.integers(0, len(member_names(q)), size)) for q in data.QUESTIONS
    }
    labels["queue"] = pa.array(labels["queue"].to_pylist(), mask=np.arange(size) % 10 == 5)
    table = pa.table(
        {
            "id": [f"t{n}" for n in range(size)],
            "text": [text.format(n) for n in range(size)],
            "received": (np.datetime64("2026-01-01T00:00:00") + np.arange(size)).astype(str),
            **labels,
        }
    )
    pyarrow.csv.write_csv(table, folder / "tickets.csv")
    pyarrow.parquet.write_table(table, folder / "tickets.parquet")
    (folder / "tickets.txt").write_text("\n".join(table["text"].to_pylist()), encoding="utf-8")
    with (folder / "tickets.jsonl").open("wb") as stream:
        for batch in table.to_batches(10_000):
            lines = [
                {
                    "id": r.pop("id"),
                    "state": {"text": r.pop("text")},
                    "meta": {"received": r.pop("received")},
                    "expect": r,
                }
                for r in batch.to_pylist()
            ]
            stream.write(msgspec.json.Encoder().encode_lines(lines))


def on_the_command_line(folder, size):
    battery, out = write_battery(folder / "battery.json", data.battery()), folder / "out.jsonl"
    for file in FILES:
        program = Path(sys.executable).with_name("batteries")
        seconds, megabytes = measure([program, "records", folder / file, "--battery", battery, "--out", out])
        with out.open("rb") as lines:
            assert sum(1 for _ in lines) == size
        yield f"batteries records {file}", seconds, megabytes


def server_seconds(app):
    user, system = Path(f"/proc/{app.process.pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def in_the_app(browser, folder, size, file):
    workspace = Workspace.at(folder / "workspace.duckdb")
    versions.create(workspace, data.battery())
    workspace.release()
    os.environ["BATTERIES_WORKSPACE"] = str(workspace.path)
    with opened(browser, folder) as app:
        page = app.open("records")
        preview = f"Preview of {size:,} records"
        steps = [("upload and preview", lambda: app.upload(folder / file), preview)]
        if file != "tickets.jsonl":  # whose lines have no columns to give roles to
            steps += [("change a role", lambda: app.choose("legal", "Meta: not sent"), preview)]
            steps += [("change it back", lambda: app.choose("legal", "Label for legal"), preview)]
        steps += [
            ("type a name", lambda: app.fill("Name", "Tickets"), preview),
            ("store, and show Records", lambda: app.click("Save records"), "Label columns"),
            ("Labels", lambda: app.go("Labels"), "in this queue"),
            ("one label", lambda: page.keyboard.press("1"), "✓ Saved"),
            ("Records again", lambda: app.go("Records"), "Label columns"),
        ]
        for name, act, shown in steps:
            before = server_seconds(app)
            act()
            app.main.get_by_text(shown).first.wait_for(timeout=300_000)
            app.settle()
            yield name, server_seconds(app) - before, peak_megabytes(app)


def at_size(size, upload):
    """Seconds for each step."""
    print(f"{size:,} records, 8 questions (target: under 2,000 MB)", flush=True)
    taken = {}
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder, browser = Path(name), playwright.chromium.launch(executable_path=chromium_path())
        write_files(folder, size)
        for steps in on_the_command_line(folder, size), in_the_app(browser, folder, size, upload):
            for step, taken[step], megabytes in steps:
                print(f"  {step}: {taken[step]:.2f} CPU s, {megabytes:,.0f} MB", flush=True)
    return taken


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--upload", choices=FILES[:3], default=FILES[0])
    options = parser.parse_args()
    small, *_, large = [at_size(size, options.upload) for size in options.records] * 2
    if small is not large:
        worst = max(small, key=lambda step: large[step] / small[step])
        growth = large[worst] / small[worst]
        print(f"The step that grows most is {worst}: {growth:.1f} times (target for 10 times the records: 12)")


if __name__ == "__main__":
    main()
