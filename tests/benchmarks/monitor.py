"""The monitor's targets: catching drift and a broken limit, false alarms, and adding to a long history.

`PEERS=path/to/venv python -m tests.benchmarks.monitor [drift|audit|adding]`. Without PEERS, Evidently is left out.
Its version 0.7.23 needs a pandas older than 3.
"""

import argparse
import io
import os
import tempfile
import time
from pathlib import Path
from statistics import median

import numpy as np

from batteries.analysis.sequential import first_broken
from batteries.review import files
from batteries.review.drift import find_alarms
from batteries.review.periods import Reference, pooled
from batteries.store.workspace import Workspace
from batteries.workflows import monitor
from batteries.workflows.experiments import import_file
from tests.benchmarks import evidently_peer
from tests.benchmarks.mapie_peer import ask
from tests.support import production
from tests.support.production import counted, day, text

FROZEN, PERIOD, YEAR = 3000, 500, 52


def drift(options):
    reference, ours, drawn = Reference.of(production.experiment(FROZEN)), {}, []
    for seed in range(options.draws):
        random = np.random.default_rng(seed)
        frozen = production.draw(random, FROZEN)
        steady = [production.draw(random, PERIOD) for _ in range(YEAR)]
        shifted = [production.draw(random, PERIOD, 0.16) for _ in range(2)]
        drawn.append((frozen, steady + shifted))
        for name, result in _judged(reference, frozen, steady, shifted, daily=seed < options.draws // 4).items():
            ours.setdefault(name, []).append(result)
    for name, results in ours.items():
        print(f"{name}: {np.mean(results):.1%} of {len(results)} draws")
    if os.environ.get("PEERS") and (some := drawn[: options.peer_draws]):
        frozen, periods = map(np.array, zip(*some, strict=True))
        theirs = np.array(ask("drifted", evidently_peer.__file__, frozen=frozen, periods=periods))
        print(f"On the first {len(some)} draws: caught within two periods; any alarm in {YEAR} steady periods")
        caught, false = (np.mean(results[: len(some)]) for results in list(ours.values())[:2])
        print(f"  ours: {caught:.0%}; {false:.0%}")
        for name, found in (("picks", theirs[:, :, 0]), ("picks or confidence", theirs.any(axis=2))):
            caught, false = found[:, YEAR:].any(axis=1).mean(), found[:, :YEAR].any(axis=1).mean()
            print(f"  Evidently, on {name}: {caught:.0%}; {false:.0%}")


def _judged(reference, frozen, steady, shifted, *, daily):
    reference = reference.replace(counts=tuple(counted(reference, *frozen).counts.items()))

    def periods(draws, parts=1):
        split = [part for draw in draws for part in zip(*(np.array_split(each, parts) for each in draw), strict=True)]
        return [counted(reference, *part, f"{number:03}") for number, part in enumerate(split)]

    def caught(periods):
        return any(alarm.key.member == "team0" for alarm in find_alarms(reference, periods))

    every = periods(steady + shifted)
    found = {
        f"8% to 16% after {YEAR} steady periods, caught within two (target: 90%)": caught(every),
        f"Any alarm in {YEAR} steady periods (target: at most 5%)": bool(find_alarms(reference, every[:YEAR])),
        "8% to 16% from the start, caught within two periods": caught(every[YEAR:]),
    }
    if daily:
        days = periods(steady + shifted, 7)
        looks = ([*every[: n // 7], pooled(days[n // 7 * 7 : n + 1], "now")] for n in range(7 * 8))
        found |= {
            "Each period spread over 7 days, caught within 14": caught(days),
            f"Any alarm in those {7 * YEAR} steady days": bool(find_alarms(reference, days[: 7 * YEAR])),
            "Any alarm when the first 8 periods are looked at 7 times each": any(
                find_alarms(reference, s) for s in looks
            ),
        }
    return found


def audit(options):
    random, draws = np.random.default_rng(0), 10 * options.draws

    def stops(errors):
        return np.array([first_broken(random.random(len(errors)) < errors, 0.05, 0.05) or np.inf for _ in range(draws)])

    print(f"An error of 10% under a limit of 5%, in {draws} draws: the median labels until it is caught")
    print(f"  from the start (target: 200): {np.median(stops(np.full(2000, 0.1))):.0f}")
    print(f"  after 1,000 labels at 2%: {np.median(stops(np.repeat([0.02, 0.1], [1000, 2000]))) - 1000:.0f}")
    false = np.isfinite(stops(np.full(10_000, 0.05))).mean()
    print(f"False alarms at exactly 5%, looking after each of 10,000 labels (target: at most 5%): {false:.1%}")


def adding(options):
    with tempfile.TemporaryDirectory() as folder:
        document, days = files.write_experiment(production.experiment(FROZEN)).encode(), options.lines // 10_000
        spaces = [Workspace.at(Path(folder) / f"{name}.duckdb") for name in ("full", "a", "b", "c")]
        [fingerprint] = {import_file(each, document).info.fingerprint for each in spaces}
        reference = monitor.reference_of(spaces[0], fingerprint)
        log = Path(folder) / "log.jsonl"

        def timed(workspace, stream):
            start = time.process_time()
            added = monitor.add(workspace, reference, stream, "log.jsonl")
            monitor.judge(workspace, reference.fingerprint)
            return time.process_time() - start, added.new

        def grown(numbers):
            with log.open("a", encoding="utf-8") as stream:
                stream.writelines(text(day(number, 10_000)) for number in numbers)
            with log.open("rb") as stream:
                return timed(spaces[0], stream)

        def alone(workspace, number):
            return timed(workspace, io.BytesIO(text(day(number, 10_000)).encode()))

        print("CPU seconds to add lines and give the verdict: {1:,} at once {0:.1f}".format(*grown(range(days))))
        for name, results in (
            ("to none", [alone(each, 0) for each in spaces[1:]]),
            ("to those, as the same file grown", [grown([days + number]) for number in range(3)]),
            ("to those, as a new file", [alone(spaces[0], days + 3 + number) for number in range(3)]),
        ):
            assert all(new == 10_000 for _, new in results)
            print(f"  10,000 {name}: {median(seconds for seconds, _ in results):.2f}")
        for each in spaces:
            each.release()
        stored, logged = (path.stat().st_size / 1e6 for path in (spaces[0].path, log))
        print(f"The workspace takes {stored:.0f} MB, and the log {logged:.0f} MB")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (drift, audit, adding)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts)
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--peer-draws", type=int, default=20)
    parser.add_argument("--lines", type=int, default=1_000_000)
    options = parser.parse_args()
    for part in options.parts or parts:
        parts[part](options)
