"""The manual's examples run as they are written, and its links lead somewhere."""

import ast
import asyncio
import re
import shlex
import shutil
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path

import pytest

import batteries
from batteries.base.jsontext import to_json
from batteries.formats.battery_json import from_document
from batteries.formats.text import parse_json
from batteries.review.files import load_experiment

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
#: The modules that examples import without showing their export, and the sample that each is made from.
MODULES = {"tool_calls": "dispatch", "agent_loop": "step", "tool_picker": "sift"}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)
    return [(language, text) for language, text in found if language in languages]


def examples(page):
    if page.name == "tutorial.md":  # its examples need the app's downloads, so tests/app/test_newcomer.py runs them
        return []
    runnable = blocks(page, "sh", "python")
    return [(kind, text) for kind, text in runnable if kind == "python" or re.search("^batteries ", text, re.MULTILINE)]


def named(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A checkout's samples, and the files that examples take a user to have."""
    samples = shutil.copytree(ROOT / "sample_data", tmp_path / "sample_data")
    battery = batteries.load_battery(samples / "support/battery.json")
    for name in ("battery.py", "triage.py"):
        (tmp_path / name).write_text(batteries.export(battery), encoding="utf-8")
    for name in ("run.jsonl", "recording.jsonl", "last-week.jsonl"):
        shutil.copy(samples / "support/recording.jsonl", tmp_path / name)
    shutil.copy(samples / "support/records.csv", tmp_path)
    shutil.copy(samples / "dispatch/tools.py", tmp_path)
    (tmp_path / "tickets.csv").write_text("subject,body,category\nBrakes,They squeal,x\nBill,Charged twice,y\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    for name in [name for name in sys.modules if (tmp_path / f"{name}.py").exists()]:
        del sys.modules[name]


def approve(folder):
    """Do as the reviewer does between two commands."""
    fingerprint = load_experiment(folder / "experiment.json").experiment.fingerprint
    reply = {"experiment": fingerprint, "reviewer": "Test", "made_at": datetime.now(UTC), "verdict": "approve"}
    (folder / "reply.json").write_text(to_json({"format": 1, "kind": "reply", **reply}))


def run_commands(text, cli, folder):
    variables = {}
    for line in filter(str.strip, text.replace("\\\n", " ").splitlines()):
        if assigned := re.fullmatch(r"(\w+)=(\S+)", line):
            variables[assigned[1]] = assigned[2]
            continue
        program, *arguments = shlex.split(re.sub(r"\$(\w+)", lambda found: variables[found[1]], line), comments=True)
        if "reply.json" in arguments:
            approve(folder)
        code, _, said = cli(*arguments)
        assert (program, code) == ("batteries", 0), f"{line}\n{said}"


def run_python(text, names, folder):
    for module, kind in MODULES.items():
        if f"from {module} import" in text:
            battery = batteries.load_battery(folder / "sample_data" / kind / "battery.json")
            (folder / f"{module}.py").write_text(batteries.export(battery, "sdk"), encoding="utf-8")
    if waiting := eval(compile(text, "example", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(waiting)


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=named)
def test_a_pages_examples_run_in_order(page, folder, cli, standin, workspace):
    names = {"TOOLS": defaultdict(lambda: dict)}
    for language, text in examples(page):
        if language == "sh":
            run_commands(text, cli, folder)
        else:
            run_python(text, names, folder)
    if page.name == "python.md":
        assert f"INTENT_CONFIDENCE = {names['tuned'].battery.policy.values['intent_confidence']}" in names["module"]


def test_the_documented_battery_is_valid():
    battery = from_document(parse_json(blocks(ROOT / "docs/formats.md", "json")[0][1]))
    assert [outcome.automatic for outcome in battery.policy.decisions[0].outcomes] == [False, True]


@pytest.mark.parametrize("page", PAGES, ids=named)
def test_links_lead_to_a_page_and_a_heading(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    prose = re.sub(r"(?s)```.*?```", "", page.read_text(encoding="utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{path}#{anchor}")
    assert not broken
