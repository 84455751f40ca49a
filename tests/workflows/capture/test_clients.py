"""Real clients under capture: live with a retry, then reported on, then replayed with no key."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from batteries.cli import main
from tests.support.capturing import lines
from tests.support.standin import KEY, Response

#: `npm install --prefix .venv/node @typesafe-ai/sdk` puts it there.
NODE_SDK = Path(sys.prefix) / "node/node_modules/@typesafe-ai/sdk"

SDK = """
from typesafe_sdk import TypeSafeClient

questions = {"leak": {"type": "noul", "instructions": "Is there a leak?"}}
with TypeSafeClient() as client:
    for note in ("The tap drips.", "The door sticks."):
        print(client.system_one(state={"note": note}, questions=questions).answers["leak"].noul)
"""
FLYTE = """
import asyncio
from dataclasses import dataclass, field

from flyteplugins.typesafe_ai import Noul, ask

@dataclass
class Repair:
    leak: Noul = field(metadata={"question": "Is there a leak?"})

for note in ("The tap drips.", "The door sticks."):
    print(asyncio.run(ask(Repair, {"note": note})).leak.value)
"""
PYDANTIC_AI = """
from typing import Literal

from pydantic import BaseModel, Field
from pydantic_ai import Agent

class Repair(BaseModel):
    crew: Literal["plumber", "joiner"] = Field(description="Who repairs this?")
    leak: bool = Field(description="Is there a leak?")

agent = Agent("typesafe:jev-latest", output_type=Repair)
for note in ("The tap drips.", "The door sticks."):
    print(agent.run_sync(note).output)
"""
NODE = f"""
const {{ TypeSafeClient, choice, noul, score }} = require({json.dumps(str(NODE_SDK))});
const questions = {{
  leak: noul("Is there a leak?"),
  crew: choice("Who repairs this?", {{ plumber: null, joiner: null }}),
  harm: score("How bad is it?", ["Cosmetic", "Stops work"]),
}};
(async () => {{
  for (const note of ["The tap drips.", "The door sticks."]) {{
    const {{ answers }} = await new TypeSafeClient().systemOne({{ state: {{ note }}, questions }});
    console.log(answers.leak.noul, answers.crew.choice, answers.harm.score);
  }}
}})();
"""


@pytest.fixture
def cli(capfd):
    """As the usual fixture, but with the output of the command that is captured."""
    return lambda *arguments: (main(list(map(str, arguments))), *capfd.readouterr())


@pytest.mark.slow
@pytest.mark.parametrize("program", [SDK, FLYTE, PYDANTIC_AI, NODE], ids=["sdk", "flyte", "pydantic-ai", "node"])
def test_a_client_is_captured_reported_on_and_replayed(program, cli, standin, out, tmp_path, monkeypatch):
    if program is NODE and not (shutil.which("node") and NODE_SDK.is_dir()):
        pytest.skip(f"needs node, and the JavaScript SDK in {NODE_SDK}")
    (tmp_path / "program").write_text(program)
    command = ["--", "node" if program is NODE else sys.executable, tmp_path / "program"]
    standin.fault = lambda _: Response(429, {}, {"retry-after-ms": 1}) if len(standin.bodies) == 1 else None

    code, printed, told = cli("capture", "--out", out, *command)
    assert (code, len(printed.splitlines())) == (0, 2), told
    assert "2 requests: 2 answered." in told
    assert [(line["state"], line["questions"]) for line in lines(out)] == [
        (body["state"], body["questions"]) for body in standin.bodies
    ]
    assert KEY not in out.read_text() + told

    monkeypatch.delenv("TYPESAFE_API_KEY")
    assert cli("capture", "--out", tmp_path / "again.jsonl", "--script", out, *command)[:2] == (0, printed)
    assert len(standin.bodies) == 3

    code, report, told = cli("report", out, out, "--json")
    assert code == 0, told
    assert [json.loads(report)[figure] for figure in ("records", "failed", "stale", "unanswered")] == [2, 0, 0, 0]
    assert json.loads(cli("compile", out)[1])["questions"] == standin.bodies[0]["questions"]
