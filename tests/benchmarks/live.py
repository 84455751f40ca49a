"""Live runs against the stand-in at 100 ms, beside the bare official SDK and jevassert, and under a rate limit.

Each client has a process of its own. Rates are taken at the server, from the first request to the last reply, so they
leave start-up out. PEERS names a virtual environment that holds jevassert.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from tests.support.running import cached, parcels, write_inputs
from tests.support.standin import StandIn

LATENCY, IN_FLIGHT, ALLOWED_RATE = 0.1, 32, 100
OPTIONS = {name: f"The parcel is {name}." for name in ("late", "lost", "damaged", "fine", "unknown")}
BATTERY = Battery(
    name="Parcels",
    model="jev-1.14.0",
    questions=[Noul(key=f"noul_{n}", instructions=f"Does the text mention depot {n}?") for n in range(4)]
    + [
        Choice(
            key=f"choice_{n}",
            instructions=f"What became of the parcel on leg {n}?",
            options=[Option(name=name, description=text) for name, text in OPTIONS.items()],
        )
        for n in range(4)
    ],
)


def stored_job(size):
    """What the app does: every reply is cached and saved in a run."""
    from batteries.backends.endpoint import Endpoint
    from batteries.backends.live import Live
    from batteries.store import record_sets, versions
    from batteries.store.workspace import Workspace
    from batteries.workflows import jobs

    workspace, records = Workspace.at(), parcels(size)
    saved, record_set = versions.create(workspace, BATTERY), record_sets.save(workspace, "Parcels", records)
    backend = cached(Live(Endpoint.at(), IN_FLIGHT), workspace, record_set.id)
    job = jobs.start(workspace, saved, record_set.id, records, backend).wait()
    assert (job.progress.done, job.progress.failed) == (size, 0)


def bare_sdk(size):
    from typesafe_sdk import AsyncTypeSafeClient

    questions, waiting = {question.key: question.body for question in BATTERY.questions}, iter(parcels(size))

    async def work(client):
        for record in waiting:
            await client.system_one(state=record.state, questions=questions)

    async def together():
        async with AsyncTypeSafeClient(model=BATTERY.model) as client:
            await asyncio.gather(*(work(client) for _ in range(IN_FLIGHT)))

    asyncio.run(together())


def in_own_process(function):
    return lambda folder, size: [sys.executable, "-c", f"import tests.benchmarks.live as b; b.{function}({size})"]


def command_line(folder, size):
    return [str(Path(sys.executable).with_name("batteries")), *write_inputs(folder, size, BATTERY)]


def jevassert(folder, size):
    pack = folder / "parcels"
    pack.mkdir()
    questions = {
        question.key: {"type": question.kind, "instructions": question.instructions}
        | ({"options": OPTIONS} if isinstance(question, Choice) else {})
        for question in BATTERY.questions
    }
    about = {"spec": 0, "id": "parcels", "version": "1.0.0", "license": "CC0-1.0", "tested": BATTERY.model}
    state = {"description": "A parcel", "fields": ["text"]}
    (pack / "pack.yaml").write_text(
        json.dumps(about | {"description": "Parcels", "state": state, "questions": questions})
    )
    expect = {key: "unknown" if "options" in question else True for key, question in questions.items()}
    cases = ({"id": record.id, "state": record.state, "expect": expect} for record in parcels(size))
    (pack / "cases.jsonl").write_text("".join(f"{json.dumps(case)}\n" for case in cases))
    return [f"{os.environ['PEERS']}/bin/jevassert", "record", str(pack), "-o", str(folder / "out.jsonl")]


def measure(name, client, size, rate=None, in_windows=False):
    times = []
    with StandIn(LATENCY, rate) as server, tempfile.TemporaryDirectory() as folder:
        server.in_windows = in_windows
        server.fault = lambda body: times.append(time.monotonic())
        settings = {"TYPESAFE_BASE_URL": server.url, "TYPESAFE_API_KEY": server.key}
        settings["BATTERIES_WORKSPACE"] = f"{folder}/workspace.duckdb"
        done = subprocess.run(client(Path(folder), size), env=os.environ | settings, capture_output=True, text=True)
    assert done.returncode == 0 and len(server.answered) == size, done.stderr
    measured = size / (times[-1] - times[0] + LATENCY)
    best, of = (rate, "allowed") if rate else (IN_FLIGHT / LATENCY, f"ideal for {IN_FLIGHT} in flight")
    refused = f", {len(times) - size:,} requests refused" * bool(rate)
    print(f"{name:<40}{measured:6.1f} a second, {measured / best:.0%} of the rate {of}{refused}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=6000)
    size = parser.parse_args().records
    measure("Stored run, as in the app", in_own_process("stored_job"), size)
    measure("batteries run, default settings", command_line, size)
    measure("Bare official SDK", in_own_process("bare_sdk"), size)
    if "PEERS" in os.environ:
        measure("jevassert, default settings", jevassert, size // 4)
    else:
        print("PEERS is not set, so jevassert is not run.")
    for limit, in_windows in (("a token bucket", False), ("fixed windows", True)):
        measure(f"batteries run, {limit}", command_line, size // 3, ALLOWED_RATE, in_windows)


if __name__ == "__main__":
    main()
