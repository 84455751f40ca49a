"""Times adding 10,000 records or labels to a large set: python -m tests.benchmarks.growing [RECORDS]"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from batteries.data.records import Record, Records
from batteries.formats.records.table import Table
from batteries.store import record_sets
from batteries.store.workspace import Workspace
from batteries.workflows import adding, growing, growth_plan, handing, labelling
from batteries.workflows.stored_study import StudyLoader
from tests.benchmarks.data import battery

ADDED = 10_000


@contextmanager
def timed(step):
    start, before = time.perf_counter(), os.times()
    yield
    cpu = sum(os.times()[:4]) - sum(before[:4])
    print(f"{step:<44}{time.perf_counter() - start:8.2f} s{cpu:8.2f} CPU s", flush=True)


def main():
    size, asked = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, battery(1)
    [queue] = asked.questions

    def tickets(rows):
        labels = [{"queue": name} for name in queue.names] + [{}] * 5
        return Records.of(Record(f"t{n}", {"text": f"Ticket number {n}"}, labels[n % 11]) for n in rows)

    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.at(Path(folder) / "workspace.duckdb")
        saved, record_set = adding.add_battery(workspace, asked, "Added", "Tickets", tickets(range(size)))
        records, more = record_sets.load(workspace, record_set), tickets(range(size, size + ADDED))
        ids = [f"t{n}" for n in range(0, size, max(size // ADDED, 1))]
        table = Table({"id": ids, "queue": ["billing"] * len(ids)})
        with timed("one label, for scale"):
            labelling.label(workspace, saved, record_set.id, [labelling.Edit(7, queue.id, None)], "random")
        for noun, make, content in (
            ("labels", growth_plan.plan_labels, table),
            ("records", growth_plan.plan_records, more),
        ):
            revision = record_sets.named(workspace, record_set.id).revision
            with timed(f"preview {ADDED:,} {noun}"):
                plan = make(workspace, saved, record_set.id, content)
            with timed("  save"):
                growing.save(workspace, saved, plan, "file", records_chosen="random", labels_chosen="random")
            with timed("  an open app catches up"):
                record_sets.catch_up(workspace, record_sets.named(workspace, record_set.id), records, revision)
            with timed("  undo"):
                growing.undo(workspace, record_set.id)
        loaded = StudyLoader(workspace).labelled(saved, record_sets.named(workspace, record_set.id))
        with timed("hand out 1,000"):
            handing.hand_out(workspace, record_set.id, handing.random_queue(asked, *loaded), 1000)
        workspace.release()
        (path := Path(folder) / "more.jsonl").write_text("".join(more.lines()))
        command = [Path(sys.executable).with_name("batteries"), "set", "add-records", "Tickets", path, "--yes"]
        environment = os.environ | {"BATTERIES_WORKSPACE": str(workspace.path)}
        with timed("batteries set add-records"):
            subprocess.run([*command, "--records-chosen=picked"], env=environment, check=True, capture_output=True)


if __name__ == "__main__":
    main()
