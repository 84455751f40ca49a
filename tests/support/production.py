"""A router with twelve picks, and its production logs."""

import json
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.data.answers import Column, Run
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Option
from batteries.engine.study import Study
from batteries.formats.recording import read_recording
from batteries.review.freeze import freeze
from batteries.review.periods import LINES, ROWS, SQUARES, Period, variables
from tests.support.builders import answer, compare, decision, policy

NAMES = [f"team{number}" for number in range(12)]
MODEL = "jev-0.0.0"
START = datetime(2026, 1, 5, tzinfo=UTC)
ROUTER = Battery(
    name="Router",
    fields=("text",),
    questions=[Choice(key="team", instructions="Which team?", options=[Option(name=name) for name in NAMES])],
    policy=policy(
        decision("route", [(compare(answer("team", "confidence"), "<", "sure"), "review")], "auto"), sure=0.7
    ),
)


def shares(first=0.08):
    return [first, *[(1 - first) / 11] * 11]


def draw(random, size, first=0.08):
    """Each record's pick and its probability."""
    return random.choice(12, size, p=shares(first)), np.maximum(1 - random.beta(0.6, 3, size), 0.51).round(2)


def line(name, pick, top):
    probabilities = dict.fromkeys(NAMES, 0) | {NAMES[pick]: top, NAMES[pick - 1]: round(1 - top, 2)}
    team = {"type": "choice", "choice": NAMES[pick], "confidence": round((12 * top - 1) / 11, 2)}
    return {
        "id": name,
        "state": {"text": f"Message {name}"},
        "model": MODEL,
        "fingerprints": {"team": ROUTER.questions[0].fingerprint},
        "answers": {"team": team | {"probabilities": probabilities}},
    }


def day(number, size=500, first=0.08, seed=0, **parts):
    """One day's lines, as objects. `parts` go into each."""
    picks, tops = draw(np.random.default_rng([seed, number]), size, first)
    start, step = START + timedelta(number, 1), timedelta(seconds=86_000 / size)
    return [
        line(f"{seed}-{number}-{row}", pick, top) | {"time": (start + row * step).isoformat()} | parts
        for row, (pick, top) in enumerate(zip(picks.tolist(), tops.tolist(), strict=True))
    ]


def without(lines, *keys):
    return [{key: value for key, value in each.items() if key not in keys} for each in lines]


def text(lines):
    return "".join(json.dumps(each) + "\n" for each in lines)


def experiment(size=3000, limit=0.05):
    """An experiment whose answers are all right, certified unless `limit` is None."""
    lines = [each | {"expect": {"team": each["answers"]["team"]["choice"]}} for each in day(0, size, seed=99)]
    study = Study.of(ROUTER, read_recording(ROUTER, text(lines).splitlines()))
    if limit is None:
        return freeze(study, "Router")
    certificate = certify(study, ROUTER.policy.decisions[0], Limits(error=limit), ["sure"]).certificate
    return freeze(study, "Router", certificates=[certificate])


def counted(reference, picks, tops, period_id=""):
    """Count a draw as a period of distinct messages, without writing its lines."""
    size, confidence = len(picks), ((12 * tops - 1) / 11).round(2)
    matrix = np.column_stack([picks, confidence, np.zeros((size, 12))])
    blank = ["{}"] * size
    columns = {"team": Column(ROUTER.questions[0], matrix, np.zeros(size, bool))}
    run = Run(ROUTER, Records(blank, blank, blank, blank, blank), columns, (), np.zeros(size, np.int16), {})
    found = Counter(dict(pair for each in variables(Study.of(ROUTER, run), reference.cuts) for pair in each.counted()))
    found.update(dict.fromkeys([ROWS, LINES, SQUARES], size))
    return Period(period_id, found, found)
