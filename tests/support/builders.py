"""Short ways to write policies and runs in tests."""

from batteries.data.answers import SCRIPTED, Reply, Run, Source
from batteries.data.records import Record, Records
from batteries.data.wire import noul_numbers, numbers_from
from batteries.design.policy import (
    Answer,
    Compare,
    Constant,
    Decision,
    Named,
    Not,
    Or,
    Outcome,
    Policy,
    Rule,
    Threshold,
    ThresholdRef,
)
from batteries.engine.requests import requests_for
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run


def answer(question, measure="value", option=None):
    return Answer(question=question, measure=measure, option=option)


def compare(left, op, right):
    """On the right, text names a threshold and a list names options."""
    if isinstance(right, str):
        right = ThresholdRef(name=right)
    elif isinstance(right, list):
        right = Named(ids=tuple(right))
    elif isinstance(right, int | float):
        right = Constant(value=right)
    return Compare(left=left, op=op, right=right)


def decision(name, rules, default, **more):
    names = dict.fromkeys([*(outcome for _, outcome in rules), default])
    return Decision(
        name=name,
        outcomes=[Outcome(name=outcome) for outcome in names],
        rules=[Rule(when=when, outcome=outcome) for when, outcome in rules],
        default=default,
        **more,
    )


def policy(*decisions, **thresholds):
    return Policy(thresholds=[Threshold(name=n, value=v) for n, v in thresholds.items()], decisions=decisions)


def run_of(battery, rows):
    """Each row maps question ids to a Noul's value or a list of weights, and may have `expect` and `meta`."""
    records = Records.of(
        Record(f"r{n}", {"text": f"record {n}"}, row.get("expect", {}), row.get("meta", {}))
        for n, row in enumerate(rows)
    )

    def numbers(question, given):
        return numbers_from(question, given) if isinstance(given, list) else noul_numbers(given)

    replies = [
        Reply(request, Source(SCRIPTED), {q.id: numbers(q, row[q.id]) for q in battery.questions if q.id in row})
        for request, row in zip(requests_for(battery, records), rows, strict=True)
    ]
    return Run.of(battery, records, replies)


def triage_battery(shared):
    """The recorded triage questions, with the policy of the module beside them."""
    unclear = compare(answer("queue", "pick"), "==", ["unknown"])
    route = decision(
        "route",
        [
            (compare(answer("urgency", "rung"), ">=", ["LEVEL_3"]), "escalate"),
            (Or(of=(compare(answer("refund_request"), ">=", "refund"), unclear)), "review"),
            (Not(of=compare(answer("queue", "confidence"), ">=", "queue_confidence")), "review"),
        ],
        "auto",
    )
    battery = load_battery(shared / "recordings/support_triage/questions.json")
    return battery.replace(policy=policy(route, refund=0.6, queue_confidence=0.85))


def triage_study(shared):
    battery = triage_battery(shared)
    return Study.of(battery, load_run(battery, shared / "recordings/support_triage/recording.jsonl"))
