"""Tuning four thresholds on 100,000 records, beside MAPIE on the same candidates.

PEERS names a virtual environment that holds MAPIE. `--million` adds 1,000,000 records by 8 questions.
"""

import argparse
import os
import resource
import time

import numpy as np

from batteries.analysis.tuning.certify import certify
from batteries.analysis.tuning.counting import Sample
from batteries.analysis.tuning.guide import guide
from batteries.analysis.tuning.search import harm_under, search
from batteries.analysis.tuning.sequence import p_values
from batteries.analysis.tuning.tradeoff import tradeoff
from batteries.engine.study import Study
from tests.benchmarks import data, mapie_peer
from tests.support import populations
from tests.support.populations import LIMITS

# MAPIE holds candidates times records in memory, so it gets the search's candidates in batches.
_BATCH = 300


def seconds(work, study):
    """The least CPU time of three, each on a study that has computed nothing yet."""
    taken = []
    for _ in range(3):
        fresh = Study(study.battery, study.run, study.labels)
        start = time.process_time()
        work(fresh, fresh.battery.policy.decisions[0])
        taken.append(time.process_time() - start)
    return min(taken)


def beside_mapie(size):
    study = populations.four_gates(size)
    route, names, everything = study.battery.policy.decisions[0], list(study.battery.policy.values), np.ones(size, bool)
    tried = np.unique(search(guide(study, route, everything, everything), names, harm_under(LIMITS)).tried, axis=0)
    batch = tried[np.random.default_rng(0).permutation(len(tried))[:_BATCH]]

    def test_batch(fresh, decision):
        sample = Sample.labelled(fresh, decision, np.arange(size), everything)
        return p_values([sample.count(dict(zip(names, batch.T, strict=True)))], LIMITS)

    columns = study.columns
    measures = [
        columns["hostile"].value,
        columns["refund"].value,
        *(columns[q].confidence for q in ("team", "product")),
    ]
    loosest = study.route(dict(zip(names, (2, 2, -1, -1), strict=True)))[route.id]
    given = {
        "measures": np.column_stack(measures),
        "right": ~study.truth[route.id].wrong(loosest),
        "limit": LIMITS.error,
    }
    print(
        f"{size:,} records, 4 thresholds" + ("" if "PEERS" in os.environ else " (PEERS is not set, so no peer is run)")
    )
    for what, work, candidates in (
        ("search and certify, among", lambda fresh, decision: certify(fresh, decision, LIMITS), tried),
        ("count and test on every record", test_batch, batch),
    ):
        ours = seconds(work, study)
        line = f"  {what} {len(candidates):,} candidates: {ours:.3f} CPU s"
        if "PEERS" in os.environ:
            parts = np.array_split(candidates, -(-len(candidates) // _BATCH))
            theirs = sum(mapie_peer.ask("clock", candidates=part, **given) for part in parts)
            line += f"; MAPIE {theirs:.2f} s, {theirs / ours:.0f} times as long (target: 10)"
        print(line, flush=True)


def growth():
    def both(study, decision):
        return certify(study, decision, LIMITS), tradeoff(study, decision, LIMITS)

    for size in (100_000, 1_000_000):
        taken = seconds(both, Study.of(data.battery(), data.run(size)))
        megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{size:,} records, 8 questions: curve and certificate {taken:.2f} CPU s, {megabytes:,.0f} MB in all")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    parser.add_argument("--million", action="store_true")
    options = parser.parse_args()
    beside_mapie(options.records)
    if options.million:
        growth()


if __name__ == "__main__":
    main()
