"""From the line that New battery shows to a battery with its records and a run."""

import shlex
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from batteries.store import record_sets, versions
from tests.support.capturing import QUESTIONS
from tests.support.standin import Response

PROGRAM = f"""
from typesafe_sdk import TypeSafeClient

with TypeSafeClient() as client:
    client.system_one(state="Hello.", questions={{"greeting": {{"type": "noul", "instructions": "Is it a greeting?"}}}})
    for number in range(12):
        client.system_one(state={{"note": f"Pump {{number}} drips."}}, questions={QUESTIONS})
"""


def test_a_captured_program_becomes_a_battery_with_records_and_a_run(app, cli, standin, workspace, monkeypatch):
    monkeypatch.chdir(app.folder)
    Path("my_program.py").write_text(PROGRAM)
    standin.fault = lambda _: Response(529, {}, {"retry-after-ms": 1}) if len(standin.bodies) == 3 else None
    workspace.release()

    app.open("new")
    app.main.get_by_text("A running program").click()
    app.settle()
    line = app.main.get_by_test_id("stCode").inner_text().replace("-- python", f"-- {shlex.quote(sys.executable)}")
    done = subprocess.run(line, shell=True, capture_output=True, text=True)
    assert (done.returncode, "13 requests: 13 answered." in done.stderr) == (0, True), done.stderr
    with Path("capture.jsonl").open("a") as killed:
        killed.write('{"id":"0a1b2c3d-1","time":"20')

    app.upload(app.folder / "capture.jsonl")
    app.choose("The log has several wordings. Which one?", "2: leak, crew, harm (12 requests)")
    app.sees("12 records")
    app.fill("Name", "Repairs")
    app.click("Create battery")
    expect(app.page.locator("h1")).to_have_text("Results")
    battery = versions.load(workspace, workspace.preference("battery")).battery
    assert {question.key: question.body for question in battery.questions} == QUESTIONS
    assert (battery.name, battery.fields, battery.model) == ("Repairs", ("note",), "jev-1.14.0")

    assert cli("add", "capture.jsonl:1")[0] == 0
    assert {1, 12} <= {each.size for each in record_sets.listing(workspace).values()}
    workspace.release()
