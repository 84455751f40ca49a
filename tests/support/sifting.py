"""What the tests of sift and pick share."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import typesafe_sdk as ts

from batteries.base.paths import shipped
from batteries.data.answers import Source
from batteries.design.questions import Noul
from batteries.engine.evaluate import UNDECIDED
from batteries.engine.pattern import chain_of
from batteries.formats.load import load_battery, load_run
from batteries.formats.recording import stage_of
from batteries.patterns.common import outcomes_at
from batteries.patterns.sift.passage import Passage
from batteries.patterns.sift.plan import BRANCH, ITEMS, PICKED, PICKS, RECORDS, RESULT, ROUTE, fields_of

SAMPLE = shipped("sample_data") / "sift"
BATTERY, RECORDING = SAMPLE / "battery.json", SAMPLE / "recording.jsonl"


def sample():
    battery = load_battery(BATTERY)
    return battery, load_run(battery, RECORDING)


def serve_sample(standin):
    """The stand-in answers exactly the requests that the recording holds."""
    known = {}
    for line in map(json.loads, RECORDING.read_text(encoding="utf-8").splitlines()):
        for part in (line, *line.get("stages", ())):
            known[json.dumps(part["state"])] = part["answers"]
    standin.answer = lambda body: known[json.dumps(body["state"])]


def result_of(study, row):
    """What the app makes of a record, in the form that the exported function returns, or None if it is undecided."""
    passage = Passage(study, row)
    plan, alone, figures = passage.plan, passage.study, passage.figures
    once = [alone.routed[decision.id] for decision in plan.decisions(RECORDS)]
    once += [figures.picks.routed[decision.id] for decision in plan.decisions(PICKS)]
    sifted = [passage.items.routed[decision.id] for decision in plan.decisions(ITEMS)]
    if (
        (plan.reads_list and passage.shortlist is None)
        or any(UNDECIDED in routed.outcome for routed in (*once, *sifted))
        or any(len(each.answers) < len(each.request.questions) for each in passage.exchanges)
    ):
        return None

    def answer(question):
        code = int(alone.columns[question.id].picked[0])
        return bool(code) if isinstance(question, Noul) else question.names[code]

    route = None
    if ROUTE in plan.levels:
        branch, unsure = answer(plan.choice(BRANCH)), bool(figures.unsure[0])
        route = {"branch": branch, "taken": plan.fallback if unsure else branch, "unsure": unsure}
    items = plan.items(alone.run.records[0]) if plan.reads_list else []
    picked = None if passage.picked is None else items[passage.picked]
    stands = any(r.decision.id == RESULT and r.outcome[0] == r.decision.positions.get(PICKED) for r in once)
    return {
        "judged": {question.key: answer(question) for question in plan.judged if question.id != BRANCH},
        "route": route,
        "sifted": [outcomes_at(sifted, n) for n in range(len(items)) if plan.per_item],
        "shortlist": [items[n] for n in passage.shortlist or () if items],
        "picked": picked,
        "selected": picked if stands else None,
        "outcomes": outcomes_at(once, 0),
        "evidence": [stage_of(*exchange) for exchange in passage.exchanges],
    }


def called(module, records, own_client=False):
    """Each record's result, or None where the tool refuses it."""

    async def one(record, client):
        try:
            return await module.sift_and_pick(fields_of(record), client=None if own_client else client)
        except ValueError:
            return None

    async def every():
        async with ts.AsyncTypeSafeClient() as client:
            return [await one(record, client) for record in records]

    with ThreadPoolExecutor(1) as thread:  # in a browser test, this one has an event loop already
        return thread.submit(asyncio.run, every()).result()


def comparable(result):
    """Without the source of the answers, which only the app knows in full."""
    if result is None:
        return None
    evidence = [{k: v for k, v in stage.items() if k not in Source._fields} for stage in result["evidence"]]
    return result | {"evidence": evidence}


def unanswered(study):
    return chain_of(study.battery).unanswered(study)
