"""Do certificates keep their promise, and how much do they automate? Seeded draws, beside MAPIE on the same ones.

PEERS names a virtual environment that holds MAPIE. The recorded answers are read from ../shared, if it is there.
"""

import argparse
import itertools
import os
import re
from pathlib import Path

import numpy as np
from scipy.stats import binomtest

from batteries.analysis.tuning.tradeoff import tradeoff
from tests.benchmarks import mapie_peer
from tests.support import populations
from tests.support.populations import Draws

_SHARED = Path(__file__).parents[3] / "shared"
#: MAPIE's candidates: every hundredth for one threshold, and five values each for four.
_GUARD, _SURE = (0.025, 0.05, 0.1, 0.25, 0.5), (0.6, 0.75, 0.85, 0.9, 0.95)
_LEVELS = {"sure": np.arange(101) / 100, "hostile": _GUARD, "refund": _GUARD, "team_sure": _SURE, "product_sure": _SURE}
_RARE = (0.5, 0.75, 0.8, 0.85, 0.95)


def cases():
    """Each one's name, its draws, and whether labels are scarce."""
    if _SHARED.is_dir():
        queue = populations.recorded_queue(_SHARED)
        yield "Recorded triage `queue`", Draws(queue, 200), True
        yield "Recorded triage `queue`", Draws(queue, 200, 500), True
        yield "Recorded triage `queue`", Draws(queue, 500), False
        yield "Recorded SMS `spam`", Draws(populations.recorded_spam(_SHARED), 200), False
    good, bad = populations.four_gates(), populations.four_gates(calibrated=False)
    yield "Four thresholds, calibrated", Draws(good, 500), True
    yield "Four thresholds, badly calibrated", Draws(bad, 500), True
    yield "Four thresholds, badly calibrated", Draws(bad, 3000), False
    yield "One threshold, overconfident", Draws(populations.one_gate(lambda d: np.minimum(4 * d, 0.75)), 1000), False
    flat = populations.one_gate(lambda doubt: 0.02)
    yield "Flat 2% error", Draws(flat, 500), False
    yield "Flat 2% error", Draws(flat, 2000), False
    yield "Flat 5.3% error", Draws(populations.one_gate(lambda doubt: 0.053), 500), False
    yield "Four rare guards", Draws(populations.rare_guards(4, 0.06), 320), False


def mapie(draws, seeds):
    study, decision = draws.population, draws.decision
    levels = {name: _LEVELS.get(name, _RARE) for name in study.battery.policy.values}
    settings = [dict(zip(levels, values, strict=True)) for values in itertools.product(*levels.values())]
    automated, wrong = [], np.zeros(len(study), bool)
    for setting in settings:
        routed = study.route(setting)[decision.id]
        automated.append(routed.automated)
        wrong |= study.truth[decision.id].wrong(routed)  # in these policies, whatever the setting
    rows = [draws.rows(seed)[: draws.labelled] for seed in seeds]
    chosen = mapie_peer.ask("choose", automated=automated, right=~wrong, draws=rows, limit=draws.limits.error)
    return [None if number is None else settings[number] for number in chosen]


def best_on_sample(draws, seed):
    best = tradeoff(draws.study(seed), draws.decision, draws.limits).best
    return best and best.thresholds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--peer-draws", type=int, default=300, help="the first draws, on which methods are compared")
    parser.add_argument("--only", default="", help="run the cases whose names match this regular expression")
    options = parser.parse_args()
    few = range(min(options.peer_draws, options.draws))
    print(f"Limit 5% at 95% confidence. {options.draws:,} draws; methods are compared on the first {len(few)}.")
    print(
        "| Answers | Labels | Certified | Automated | Limit broken | Automated, ours : MAPIE | MAPIE broken |", end=""
    )
    print(" Best on sample broken | Target |")
    for name, draws, scarce in cases():
        if not re.search(options.only, name):
            continue
        ours = [draws.certified(seed) for seed in range(options.draws)]
        automated, broken = draws.score(ours)
        met = binomtest(broken, len(ours), 0.05, alternative="greater").pvalue > 0.05
        peer = ["–", "–"]
        if "PEERS" in os.environ:
            (mine, _), (theirs, their_broken) = draws.score(ours[: len(few)]), draws.score(mapie(draws, few))
            met &= mine >= (2 * theirs if scarce else theirs - 0.05)
            peer = [f"{mine:.1%} : {theirs:.1%}", f"{their_broken / len(few):.1%}"]
        _, naive_broken = draws.score([best_on_sample(draws, seed) for seed in few])
        labels = f"{draws.labelled:,}" + f" + {draws.unlabelled:,} unlabelled" * bool(draws.unlabelled)
        shares = [f"{share:.1%}" for share in (np.mean([bool(one) for one in ours]), automated, broken / len(ours))]
        cells = [name, labels, *shares, *peer, f"{naive_broken / len(few):.0%}", "met" if met else "MISSED"]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
