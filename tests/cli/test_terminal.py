"""What the commands send to a terminal."""

import json
import subprocess
import sys

import pytest

from batteries.formats.battery_json import write_json
from tests.support.stored import LATE, TEAM, battery_called

ESCAPE = "\x1b]0;owned\x07\x9b2J"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A battery and a recording with an escape sequence in every name, id and label."""
    monkeypatch.chdir(tmp_path)
    odd = LATE.replace(id="odd", key=f"odd{ESCAPE}", instructions=f"Is it not un{ESCAPE}known and late?")
    battery = battery_called(f"Parcels{ESCAPE}").replace(questions=[TEAM, odd])
    (tmp_path / "b.json").write_text(write_json(battery), encoding="utf-8")
    team = {"type": "choice", "choice": "post", "confidence": 0.8, "probabilities": {"post": 0.9, "billing": 0.1}}
    answers = {"team": team, odd.key: {"type": "noul", "noul": 0.5}}
    lines = [
        {"id": f"{n}{ESCAPE}", "state": {"text": f"parcel {n}"}, "expect": {"team": "post" if n else ESCAPE}}
        | {"model": f"jev{ESCAPE}", "answers": answers}
        for n in range(4)
    ]
    (tmp_path / "r.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.mark.parametrize(
    "commands",
    [
        ["run b.json r.jsonl --script r.jsonl --out o.jsonl"],
        ["lint b.json"],
        ["report b.json r.jsonl"],
        ["tune b.json r.jsonl --max-error 0.1"],
        ["tune b.json r.jsonl --max-error 0.1 --decision \x1b]0;owned"],
        ["add b.json r.jsonl", "workspace"],
    ],
)
def test_an_escape_in_a_name_or_label_is_shown_as_text(files, cli, workspace, commands):
    printed = "".join(part for command in commands for part in cli(*command.split())[1:])
    assert "\\x1b]0;owned" in printed and not {"\x1b", "\x07", "\x9b"} & set(printed)


def test_standard_output_gains_no_carriage_return_where_that_is_the_custom(files):
    program = "import sys; sys.stdout.reconfigure(newline='\\r\\n'); from batteries.cli import script; script()"
    command = [sys.executable, "-c", program, "export", "b.json", "--to", "curl"]
    written = subprocess.run(command, capture_output=True, check=True).stdout
    assert written.startswith(b"#!/bin/sh\n") and b"\r" not in written
