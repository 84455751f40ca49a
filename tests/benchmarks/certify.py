"""Do certificates keep their promise, and how much do they automate? Seeded draws, beside MAPIE on the same ones.

PEERS names a virtual environment that holds MAPIE. The recorded answers are read from ../shared, if it is there.
"""

import argparse
import itertools
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import bdtr

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import attempt
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.tradeoff import tradeoff
from tests.benchmarks import mapie_peer
from tests.support import populations
from tests.support.populations import Draws

_SHARED = Path(__file__).parents[3] / "shared"
#: MAPIE's candidates: every hundredth for one threshold, and five values each for four.
_GUARD, _SURE = (0.025, 0.05, 0.1, 0.25, 0.5), (0.6, 0.75, 0.85, 0.9, 0.95)
_LEVELS = {"sure": np.arange(101) / 100, "hostile": _GUARD, "refund": _GUARD, "team_sure": _SURE, "product_sure": _SURE}
_RARE = (0.5, 0.75, 0.8, 0.85, 0.95)
_RISK, _NAIVE_DRAWS = 0.05, 100
_SHARE, _SHARE_ALONE = "Share of that", "Share with none unlabelled"


def flat(error):
    return populations.one_gate(lambda doubt: error)


def first_try_cases():
    """Each one's name and draws, and what release 0.2.0 automated if its bound was exact there."""
    if _SHARED.is_dir():
        queue = populations.recorded_queue(_SHARED)
        yield "Recorded triage `queue`", Draws(queue, 200), None
        yield "Recorded triage `queue`", Draws(queue, 200, 500), 0.435
        yield "Recorded triage `queue`", Draws(queue, 500), None
        yield "Recorded SMS `spam`", Draws(populations.recorded_spam(_SHARED), 200), None
    good, bad = populations.four_gates(), populations.four_gates(calibrated=False)
    yield "Four thresholds, calibrated", Draws(good, 500), None
    yield "Four thresholds, badly calibrated", Draws(bad, 500), None
    yield "Four thresholds, badly calibrated", Draws(bad, 3000), 0.413
    yield (
        "One threshold, four times as wrong",
        Draws(populations.one_gate(lambda d: np.minimum(4 * d, 0.75)), 1000),
        None,
    )
    yield "Flat 2% error", Draws(flat(0.02), 500), None
    yield "Flat 2% error", Draws(flat(0.02), 2000), 0.998
    yield "Flat 5.3% error", Draws(flat(0.053), 500), None
    yield "Four rare guards", Draws(populations.rare_guards(4, 0.06), 320), None


def first_try(name, draws, before, seeds, few):
    ours = [draws.certified(seed) for seed in seeds]
    automated, broken = draws.score(ours)
    _, naive = draws.score([best_on_sample(draws, seed) for seed in seeds[:_NAIVE_DRAWS]])
    return broken <= _RISK * len(seeds) and automated >= 0.9 * (before or 0), {
        "Answers": name,
        "Labels": labels_words(draws),
        "Certified": f"{np.mean([bool(one) for one in ours]):.1%}",
        "Automated": f"{automated:.1%}",
        "By 0.2.0, if exact": f"{before:.1%}" if before else "",
        "Limit broken": f"{broken / len(seeds):.1%}",
        "Ours : MAPIE": beside_mapie(draws, ours[: len(few)], few)[0],
        "Broken, best on sample": f"{naive / len(seeds[:_NAIVE_DRAWS]):.0%}",
    }


def overconfident_cases():
    for certain, floor, factor, limit in (
        (1 / 3, 0.08, 1.5, 0.15),
        (1 / 2, 0.08, 3, 0.15),
        (1 / 2, 0.06, 2, 0.15),
        (1 / 3, 0.04, 2, 0.1),
        (1 / 2, 0.03, 1.5, 0.1),
        (1 / 2, 0.01, 2, 0.05),
    ):
        name = f"{certain:.0%} certain; wrong {floor:.0%} + {factor} × doubt"
        yield name, Draws(populations.overconfident(certain, floor, factor), 200, 500, Limits(error=limit))
    if _SHARED.is_dir():
        yield "Recorded CLINC150", Draws(populations.recorded_clinc(_SHARED), 200, 500, Limits(error=0.03))


def overconfident(name, draws, seeds, few):
    ours, alone = [draws.certified(seed) for seed in seeds], [replace(draws, unlabelled=0).certified(s) for s in few]
    (automated, broken), automated_alone = draws.score(ours), draws.score(alone)[0]
    hindsight, (peer, twice) = best_single_start(draws, seeds), beside_mapie(draws, ours[: len(few)], few)
    return broken <= _RISK * len(seeds) and twice, {
        "Answers": name,
        "Limit": f"{draws.limits.error:.0%}",
        "Automated": f"{automated:.1%}",
        "Best start in hindsight": f"{hindsight:.1%}",
        _SHARE: f"{automated / hindsight:.0%}",
        _SHARE_ALONE: f"{automated_alone / hindsight:.0%}",
        "Limit broken": f"{broken / len(seeds):.1%}",
        "Ours : MAPIE": peer,
    }


def dependent_cases():
    """The error is just over the limit at every threshold, unless the name says otherwise."""
    over = flat(0.055)
    if _SHARED.is_dir():
        yield (
            "Recorded triage `queue`, 200 logged 5 times",
            Draws(populations.recorded_queue(_SHARED), 200, logged=(5, 5)),
        )
    yield "200 records logged 5 times", Draws(over, 200, logged=(5, 5))
    yield "200 records logged 1 to 9 times", Draws(over, 200, logged=(1, 9))
    population, frequent = populations.frequent_wrong_message(0.053)
    yield "One wrong message is 5.3% of 300", Draws(population, 300, frequent=frequent)
    yield (
        "The same of 400, logged 3 times, half sealed",
        Draws(population, 400, logged=(3, 3), frequent=frequent, sealed=True),
    )
    lengths = np.random.default_rng(0).integers(1, 9, 20_000)
    turns, starts = populations.conversations(lengths, 0.0098 * lengths)
    yield "300 conversations of 1 to 8 turns; long ones err more", Draws(turns, 300, starts=starts)
    lengths = np.where(np.arange(20_000) % 20, 1, 12)
    turns, starts = populations.conversations(lengths, 0.145 * (lengths > 1))
    yield "1,000 conversations; 1 in 20 has 12 turns, and only those err", Draws(turns, 1000, starts=starts)


def dependent(name, draws, seeds, few):
    ours = [draws.certified(seed) for seed in seeds]
    automated, broken = draws.score(ours)
    naive = draws.score([every_row_binomial(draws, seed) for seed in few])[1]
    return broken <= _RISK * len(seeds), {
        "Records": name,
        "Automated": f"{automated:.1%}",
        "Limit broken": f"{broken / len(seeds):.1%}",
        "Broken by one test of every row": f"{naive / len(few):.0%}",
    }


def tries_cases():
    yield "Flat 5.5% error; a try after every 40 labels up to 800", Draws(flat(0.055), 800), in_steps
    yield "Flat 6.3% error; 300 labels at 5%, then the looser limit advised", Draws(flat(0.063), 300), looser_limit


def in_steps(draws, seed):
    return draws.certified_at_last(seed, 20), draws.limits.error


def looser_limit(draws, seed):
    made = attempt(trial := draws.trial(seed))
    if not made.certificate and (error := made.result.reachable_error):
        looks = [trial.look(passed=False)] if len(made.tested) else []
        made = attempt(replace(trial, limits=Limits(error=error), earlier=looks))
    return made.certificate and made.certificate.thresholds, made.limits.error


def tries(name, draws, process, seeds, few):
    ends = [process(draws, seed) for seed in seeds]
    broken = sum(draws.truth(setting)[1] > limit for setting, limit in ends if setting)
    return broken <= _RISK * len(seeds), {
        "Process": name,
        "Certified": f"{np.mean([bool(setting) for setting, _ in ends]):.1%}",
        "Limit broken": f"{broken / len(seeds):.1%}",
    }


def plan_cases():
    if _SHARED.is_dir():
        yield "Recorded triage `queue`", Draws(populations.recorded_queue(_SHARED), 0, 500)
    overconfident = populations.overconfident(1 / 2, 0.06, 2)
    yield "50% certain; wrong 6% + 2 × doubt", Draws(overconfident, 120, 600, Limits(error=0.15), sealed=True)


def plan(name, draws, seeds, few):
    counts, sufficed = [], 0
    for seed in seeds:
        if needed := Plan(draws.trial(seed), sealing_half=draws.sealed).labels_needed:
            unlabelled = max(draws.labelled + draws.unlabelled - needed, 0)
            sufficed += bool(replace(draws, labelled=needed, unlabelled=unlabelled).certified(seed))
            counts.append(needed)
    return sufficed >= 0.7 * len(seeds), {
        "Answers": name,
        "Limit": f"{draws.limits.error:.0%}",
        "Labels at the start": f"{draws.labelled}, half sealed" if draws.sealed else f"{draws.labelled}",
        "A count is given": f"{len(counts) / len(seeds):.1%}",
        "Median count": f"{np.median(counts):,.0f}",
        "It suffices, of all draws": f"{sufficed / len(seeds):.1%}",
    }


def labels_words(draws):
    return f"{draws.labelled:,} + {draws.unlabelled:,} unlabelled" if draws.unlabelled else f"{draws.labelled:,}"


def beside_mapie(draws, ours, seeds):
    """Both methods' automation on the same draws, and whether ours is at least double."""
    if "PEERS" not in os.environ:
        return "–", True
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
    mine, theirs = draws.score(ours)[0], draws.score([None if at is None else settings[at] for at in chosen])[0]
    return f"{mine:.1%} : {theirs:.1%}", mine >= 2 * theirs


def best_single_start(draws, seeds):
    """The mean automation of a fixed sequence with all the risk and all the labels, from the start that does best."""
    study, decision = draws.population, draws.decision.id
    automated = np.array([study.route({"sure": level})[decision].automated for level in np.arange(99.5, -1, -1) / 100])
    wrong = study.truth[decision].wrong(study.route({"sure": -1})[decision])
    shares, reached = automated.mean(axis=1), np.zeros(len(automated))
    for seed in seeds:
        rows = draws.rows(seed)[: draws.labelled]
        drawn = automated[:, rows]
        passes = bdtr((drawn & wrong[rows]).sum(axis=1), drawn.sum(axis=1), draws.limits.error) <= _RISK
        failures = np.append(np.flatnonzero(~passes), len(passes))
        reached += passes * shares[failures[np.searchsorted(failures, np.arange(len(passes)))] - 1]
    return reached.max() / len(seeds)


def every_row_binomial(draws, seed):
    """Today's setting, if one binomial test that takes every row as independent passes it."""
    study = draws.study(seed)
    tally = study.tallies[draws.decision.id]
    return study.battery.policy.values if bdtr(tally.wrong, tally.scored, draws.limits.error) <= _RISK else None


def best_on_sample(draws, seed):
    best = tradeoff(draws.study(seed), draws.decision, draws.limits).best
    return best and best.thresholds


_TABLES = {
    "first": (first_try_cases, first_try),
    "overconfident": (overconfident_cases, overconfident),
    "dependent": (dependent_cases, dependent),
    "tries": (tries_cases, tries),
    "plan": (plan_cases, plan),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--peer-draws", type=int, default=300, help="the first draws, on which methods are compared")
    parser.add_argument("--table", choices=_TABLES, action="append", help="default: all")
    parser.add_argument("--only", default="", help="run the cases whose names match this regular expression")
    options = parser.parse_args()
    seeds, few = range(options.draws), range(min(options.peer_draws, options.draws))
    print(f"95% confidence. {len(seeds):,} draws; methods are compared on the first {len(few)}.")
    for table in options.table or _TABLES:
        (cases, measure), rows = _TABLES[table], []
        for case in (case for case in cases() if re.search(options.only, case[0])):
            met, cells = measure(*case, seeds, few)
            if not rows:
                print(f"\n| {' | '.join(cells)} | Target |")
            print(f"| {' | '.join(cells.values())} | {'met' if met else 'MISSED'} |", flush=True)
            rows.append(cells)
        for column in (_SHARE, _SHARE_ALONE) if table == "overconfident" and rows else ():
            print(f"{column}, on average: {np.mean([float(row[column][:-1]) for row in rows]):.0f}% (target: 70%)")


if __name__ == "__main__":
    main()
