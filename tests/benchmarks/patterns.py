"""Processor time and peak memory of each pattern's own analysis, and of `batteries report`, on its sample repeated."""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import msgspec

from batteries.base.paths import shipped
from batteries.design.edits import set_thresholds
from batteries.engine.pattern import kinds, levels_of, pattern
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from tests.benchmarks.report import measure
from tests.support import patterned, sifting

SAMPLES = shipped("sample_data")
#: The records that a page lists at a time.
PAGE = 50


def write(kind, size, path):
    """Each copy of a record has its own id, state, meta and conversation, so that nothing is saved by repetition."""
    sample = (SAMPLES / kind / "recording.jsonl").read_bytes().splitlines()
    with path.open("wb") as stream:
        for row, line in enumerate(map(msgspec.json.decode, islice(cycle(sample), size))):
            mark = f" ({row // len(sample)})"
            line["id"] += mark
            line["meta"] = line.get("meta", {}) | {"row": row}
            if kind == "step":
                line["meta"]["conversation"] += mark
                line["state"]["history"][0]["content"] += mark
            else:
                for part in (line, *line.get("stages", ())):
                    part["state"][next(iter(part["state"]))] += mark
            stream.write(msgspec.json.encode(line) + b"\n")


def analyse(kind, recording):
    """Prints each step's time, and the peak memory so far."""

    def timed(name, work):
        start = time.process_time()
        result, peak = work(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        show(name, time.process_time() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
        return result

    found, battery = pattern(kind), load_battery(SAMPLES / kind / "battery.json")
    run = timed("read the recording", lambda: load_run(battery, recording))
    study = timed("labels", lambda: Study.of(battery, run))
    timed("right and wrong", lambda: study.tallies)
    if len(levels := levels_of(battery)) > 1:
        timed("levels", lambda: [study.level(level.name).tallies for level in levels])
    timed("figures", lambda: found.report(study).figures)
    result_of = sifting.result_of if kind == "sift" else patterned.result_of
    timed(f"results of {PAGE} records", lambda: [result_of(study, row) for row in range(min(PAGE, len(study)))])
    moved = study.at(set_thresholds(battery, {name: value - 0.1 for name, value in battery.policy.values.items()}))
    timed("figures at other thresholds", lambda: found.report(moved).figures)


def show(name, seconds, megabytes):
    print(f"  {name:28}{seconds:7.2f} s{megabytes:8,.0f} MB", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--kinds", nargs="+", choices=kinds(), default=kinds())
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder) / "recording.jsonl"
        for kind in options.kinds:
            for size in options.records:
                write(kind, size, recording)
                print(f"{kind}: {size:,} records, in a file of {recording.stat().st_size / 2**20:,.0f} MB", flush=True)
                with ProcessPoolExecutor(1) as process:  # for a peak memory of its own
                    process.submit(analyse, kind, recording).result()
                command = [Path(sys.executable).with_name("batteries"), "report", SAMPLES / kind / "battery.json"]
                show("batteries report", *measure([*command, recording]))


if __name__ == "__main__":
    main()
