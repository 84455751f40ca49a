"""Times sealing, labelling and unsealing in a large set: python -m tests.benchmarks.labelling [RECORDS]"""

import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from batteries.analysis import queues
from batteries.data.labels import match_labels
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.questions import Noul
from batteries.store import bindings, record_sets, versions
from batteries.store.workspace import Workspace
from batteries.workflows import labelling


@contextmanager
def timed(step):
    start = time.perf_counter()
    yield
    print(f"{step:<40}{time.perf_counter() - start:8.3f} s")


def main():
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    spam = Noul(key="spam", instructions="Is it spam?")
    battery = Battery(name="Mail", questions=[spam])
    expect = [{"spam": True}, {"spam": False}, {}]
    records = Records.of(Record(f"m{n}", {"text": f"Message number {n}"}, expect[n % 3]) for n in range(size))
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.at(Path(folder) / "workspace.duckdb")
        saved = versions.create(workspace, battery)
        with timed("split and save"):
            record_set = record_sets.save(workspace, "Mail", records)
        with timed("attach to a battery"):
            bindings.attach(workspace, saved.id, battery, record_set.id)
        record_set = record_sets.listing(workspace)[record_set.id]
        with timed("load"):
            records = record_sets.load(workspace, record_set)
        for row in range(2, 14, 3):
            with timed("write one label"):
                labelling.label(workspace, saved, record_set.id, [labelling.Edit(row, spam.id, "true")], "random")
            with timed("  catch up, match and count"):
                records = record_sets.catch_up(workspace, record_set, records, record_set.revision)
                record_set = record_sets.listing(workspace)[record_set.id]
                match_labels(battery, records)
                queues.Progress.of(battery, records)
        with timed("unseal"):
            labelling.unseal(workspace, battery, record_set.id)
        with timed("reword"):
            versions.save(workspace, saved, battery.replace(questions=[spam.replace(instructions="Junk?")]), "Reword")
        workspace.release()


if __name__ == "__main__":
    main()
