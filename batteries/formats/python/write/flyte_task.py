"""A Flyte task file that asks a battery about a file of records, and writes a recording."""

from collections.abc import Sequence

from batteries.data.answers import LIVE
from batteries.design.battery import Battery
from batteries.formats.python.write.layout import around, docstring, lines, literal, wrapped
from batteries.formats.python.write.module import model_constant
from batteries.formats.python.write.names import module_name
from batteries.formats.python.write.sdk import questions_constant
from batteries.formats.recording import FORMAT
from batteries.formats.saving import MARK

_IMPORTS = """\
import asyncio
import json
from pathlib import Path
from typing import Any

import flyte
import typesafe_sdk as ts
from flyte.io import File"""

_ENVIRONMENT = """\
# The key's rate limit is shared, so batches times requests is what counts.
BATCHES_AT_ONCE = 4
REQUESTS_AT_ONCE = 8

env = flyte.TaskEnvironment(
    name="{name}",
    image=flyte.Image.from_debian_base().with_pip_packages("typesafe-sdk"),
    secrets=[flyte.Secret(key="TYPESAFE_API_KEY", as_env_var="TYPESAFE_API_KEY")],
    resources=flyte.Resources(cpu=1, memory="1Gi"),
)"""

# `state_for` and `answer` mirror `request.state_for` and `recording.write_recording`.
_TASKS = '''\
def state_for(state: Any) -> Any:
    """What the model sees of a record: the battery's fields, in the battery's order."""
    if not FIELDS:
        return state
    if len(FIELDS) == 1 and not isinstance(state, dict):
        return {FIELDS[0]: state}
    if len(FIELDS) == 1 and len(state) == 1:
        return {FIELDS[0]: next(iter(state.values()))}
    for name in FIELDS:
        if not isinstance(state, dict) or name not in state:
            raise LookupError(f"The record has no field {name}, which the battery sends.")
    return {name: state[name] for name in FIELDS}


async def answer(client: ts.AsyncTypeSafeClient, record: dict[str, Any]) -> dict[str, Any]:
    """One line of the recording. A record that fails gets an error, and the run goes on."""
    line = {name: record[name] for name in ("id", "state", "expect", "meta", "provenance") if name in record}
    try:
        line["state"] = state_for(record["state"])
        if FIELDS and isinstance(record["state"], dict) and len(record["state"]) > 1:
            unsent = {name: value for name, value in record["state"].items() if name not in FIELDS}
            line["meta"] = unsent | (record.get("meta") or {})
        response = await client.system_one(line["state"], QUESTIONS, model=MODEL)
    except (ts.TypeSafeAuthenticationError, ts.TypeSafePermissionDeniedError):
        raise  # every other record would fail in the same way
    except (ts.TypeSafeError, LookupError) as error:
        return line | {"error": str(error)}
    return line | STAMP | {"model": response.model, "answers": response.raw_http_response.json()["answers"]}


async def stored(text: str) -> File:
    file: File = File.new_remote()
    async with file.open("wb") as stream:
        await stream.write(text.encode())
    return file


@env.task(retries=2)
async def ask_batch(batch: File) -> File:
    records = [json.loads(line) for line in Path(await batch.download()).read_bytes().splitlines()]
    slots = asyncio.Semaphore(REQUESTS_AT_ONCE)

    async def in_turn(record: dict[str, Any]) -> str:
        async with slots:
            return json.dumps(await answer(client, record)) + "\\n"

    async with ts.AsyncTypeSafeClient() as client:
        return await stored("".join(await asyncio.gather(*map(in_turn, records))))


async def split(records: File, batch_size: int) -> list[File]:
    """Every line is checked here, before any request is paid for."""
    batches, batch = [], []
    with Path(await records.download()).open(encoding="utf-8-sig") as lines:
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                state = json.loads(line)["state"]
            except (ValueError, LookupError, TypeError):
                state = None
            if state is None:
                raise ValueError(f"Line {number} is not a record with a state. `batteries records` writes such lines.")
            batch.append(line)
            if len(batch) >= batch_size:
                batches.append(await stored("".join(batch)))
                batch = []
    return [*batches, await stored("".join(batch))] if batch else batches


@env.task
async def run(records: File, batch_size: int = 1000) -> File:
    """From record lines to a recording, in the same order."""
    slots = asyncio.Semaphore(BATCHES_AT_ONCE)

    async def in_turn(batch: File) -> File:
        async with slots:
            part: File = await ask_batch(batch)
        return part

    parts = await asyncio.gather(*map(in_turn, await split(records, batch_size)))
    recording: File = File.new_remote(file_name="recording.jsonl")
    async with recording.open("wb") as stream:
        for part in parts:
            await stream.write(Path(await part.download()).read_bytes())
    return recording'''


def task_file_name(battery: Battery) -> str:
    return f"{module_name(battery)}_task.py"


def write_task(battery: Battery, remarks: Sequence[str] = ()) -> str:
    stamp = {"format": FORMAT, "backend": LIVE, "fingerprints": {q.key: q.fingerprint for q in battery.questions}}
    about = [
        *wrapped(f"A Flyte task that asks {literal(battery.name)} about a file of records, {MARK}."),
        "",
        "    flyte create secret TYPESAFE_API_KEY",
        f"    flyte run {task_file_name(battery)} run --records records.jsonl",
        "",
        "`batteries records` writes the input, and `batteries report` reads the recording that comes out.",
        *(row for remark in remarks for row in wrapped(remark)),
    ]
    settings = [
        "\n".join(docstring(about)),
        _IMPORTS,
        "\n".join([model_constant(battery), *lines(around("FIELDS: list[str] = ", literal(list(battery.fields))))]),
        "\n".join(questions_constant(battery)),
        "# Goes on each answered line, so that answers to this wording are never taken for those to another.\n"
        + "\n".join(lines(around("STAMP: dict[str, Any] = ", literal(stamp)))),
        _ENVIRONMENT.format(name=module_name(battery)[:40]),
    ]
    return "\n\n".join(settings) + f"\n\n\n{_TASKS}\n"
