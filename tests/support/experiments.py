"""Studies and settings for the tests of experiments."""

import json
import random
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from batteries.data.labels import Labels
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.policy import Answer, Compare, Constant, Field, find
from batteries.design.questions import Noul
from batteries.design.ranges import threshold_range
from batteries.design.subjects import member_names, subjects
from batteries.engine.study import Study
from batteries.review.reply import Reply
from tests.support import strategies
from tests.support.builders import answer, compare, decision, policy, run_of

MARKUP = "</script><img src=x onerror=document.title=1> ![x](http://127.0.0.1:9/x) $5 and $6 =1+1"

with_rules = strategies.batteries().filter(lambda battery: battery.policy.decisions)


def refunds(size=200, seed=0):
    """Its rules read fields, and everything private about a record has SECRET in it."""
    rules = [
        (Compare(left=Field(path="tier"), op="==", right=Constant(value="gold")), "review"),
        (compare(Field(path="amount"), ">", "limit"), "review"),
        (compare(answer("angry"), ">=", "anger"), "escalate"),
        (compare(answer("angry", "confidence"), "<", "sure"), "review"),
    ]
    battery = Battery(
        name="Refunds",
        fields=("text",),
        questions=[Noul(key="angry", instructions="Is the writer angry?")],
        policy=policy(decision("route", rules, "auto"), limit=600, anger=0.6, sure=0.2),
    )
    draw = random.Random(seed)
    values = [draw.randrange(101) / 100 for _ in range(size)]
    run = run_of(battery, [{"angry": value} for value in values])
    records = Records.of(
        Record(
            f"SECRET-ID-{row}",
            {"text": f"SECRET-TEXT-{row} {MARKUP}", "unsent": "SECRET-UNSENT"},
            {"angry": draw.random() < value if row else "SECRET-LABEL"},
            {
                "tier": draw.choice(["gold", "SECRET-TIER", "SECRET-TIER"]),
                "amount": draw.uniform(0, 900),
                "x": "SECRET-X",
            },
        )
        for row, value in enumerate(values)
    )
    return Study.of(battery, replace(run, records=records, errors={1: "SECRET-ERROR"}))


def labelled_at_random(battery, run):
    draw = np.random.default_rng(0)
    codes = {s.id: draw.integers(-1, len(member_names(s)), len(run)).astype(np.int16) for s in subjects(battery)}
    for each in battery.policy.decisions:
        codes[each.id][::2] = -1
    return Study(battery, run, Labels(codes, {}))


def settings_for(experiment, count, seed=0):
    """Random settings, many of them on an answer's exact value, one bit beside it, or at an end of the scale."""
    draw, study = random.Random(seed), experiment.study

    def value(name):
        if name in experiment.stops:
            return draw.choice(experiment.stops[name])
        read = list(find(Answer, tuple(study.battery.policy.comparisons_with(name))))
        seen = float(np.nan_to_num(draw.choice(study.inputs.measure(draw.choice(read))))) if read else 0.5
        beside = float(np.nextafter(seen, draw.choice([-1, 9]))) if seen else 1e-9
        chosen = draw.choice([seen, seen, beside, round(seen, 2), draw.randrange(101) / 100, draw.choice([0.0, 1.0])])
        return float(np.clip(chosen, *threshold_range(experiment.battery, name)))

    return [{name: value(name) for name in study.battery.policy.values} for _ in range(count)]


def reply_to(experiment, verdict="approve", reviewer="A reviewer", day=1, **more):
    made_at = datetime(2027, 1, day, tzinfo=UTC)
    return Reply(experiment=experiment.fingerprint, reviewer=reviewer, made_at=made_at, verdict=verdict, **more)


def write_reply(path, reply):
    path.write_text(json.dumps({"format": 1, "kind": "reply"} | reply.model_dump(mode="json")))
    return path
