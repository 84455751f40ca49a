"""What the tests of sift and pick share."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import typesafe_sdk as ts

from batteries.base.paths import shipped
from batteries.data.answers import Source
from batteries.engine.pattern import chain_of
from batteries.formats.load import load_battery, load_run
from batteries.patterns.sift.plan import fields_of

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


def called(module, records):
    """Each record's result, or None where the tool refuses it."""

    async def one(record, client):
        try:
            return await module.sift_and_pick(fields_of(record), client=client)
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
