"""Runs under faults, kills and other users of the workspace."""

import json
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import replace

import pytest

from batteries.store import record_sets, runs, versions
from batteries.store.cache import Cache
from batteries.store.journal import StoredJournal
from batteries.workflows import jobs
from tests.support.running import BATTERY, HASTY, LATE, cached, live, parcels, write_inputs
from tests.support.standin import CUT_OFF, HANG, RESET, Response, made_up

pytestmark = pytest.mark.slow

FAULTS = [Response(429, headers={"retry-after-ms": 5}), Response(529), Response(500), HANG, RESET, CUT_OFF]


def spawn(arguments):
    program = "import sys; from batteries.cli import main; sys.exit(main())"
    return subprocess.Popen([sys.executable, "-c", program, *arguments], stderr=subprocess.PIPE, encoding="utf-8")


def saved_counts(process):
    for line in process.stderr:
        if found := re.match(r"Saved ([\d,]+) of", line):
            yield int(found[1].replace(",", ""))


def test_thousands_of_records_with_a_fifth_of_requests_failing(standin, workspace):
    chance, records = random.Random(1), parcels(3000)
    standin.fault = lambda body: chance.choice(FAULTS) if chance.random() < 0.2 else None
    saved, record_set = versions.create(workspace, BATTERY), record_sets.save(workspace, "Parcels", records)
    # So few attempts that some records fail.
    backend = cached(live(replace(HASTY, timeout=1, attempts=3)), workspace)
    job = jobs.start(workspace, saved, record_set.id, records, backend).wait()

    assert job.stopped is None and len(standin.bodies) > 3600
    assert workspace.rows("SELECT count(*), count(DISTINCT row) FROM replies") == [(3000, 3000)]
    run = runs.load(workspace, job.info, records)
    assert 0 < len(run.errors) < 60
    for row, record in enumerate(records):
        numbers = run.columns["late"].numbers(row)
        assert numbers is None if row in run.errors else numbers[0] == made_up(record.state, LATE.body)["noul"]
    assert workspace.rows("SELECT count(*) FROM answers") == [(3 * (3000 - len(run.errors)),)]


@pytest.mark.parametrize(
    ("answers_as", "options"), [("jev-1.14.0", []), ("laya-rl-agent", []), ("laya-rl-agent", ["--no-cache"])]
)
def test_kills_lose_nothing_that_was_reported_as_saved(standin, workspace, tmp_path, answers_as, options):
    size, chance, saved = 1000, random.Random(2), 0
    command, standin.models[BATTERY.model], standin.latency = [*write_inputs(tmp_path, size), *options], answers_as, 0.1
    for _ in range(3):
        with spawn([*command, "--concurrency", "2"]) as process:
            reported = saved_counts(process)
            latest = next(count for count in reported if count > saved)
            time.sleep(chance.random() ** 4)  # often just after a write, and sometimes at the next
            process.kill()
            saved = max([latest, *reported])
    standin.latency, standin.bodies = 0, []
    with spawn(command) as process:
        process.communicate()
    assert process.returncode == 0 and 0 < len(standin.bodies) <= size - saved
    assert all(json.loads(line)["answers"] for line in (tmp_path / "out.jsonl").read_text().splitlines())
    assert Cache(workspace, standin.url).size() == (3 * size if answers_as == BATTERY.model else 0)
    assert not StoredJournal(workspace, standin.url).size()


@pytest.mark.parametrize("answers_as", ["jev-1.14.0", "laya-rl-agent"])
def test_an_interrupted_command_pays_for_nothing_twice(standin, tmp_path, answers_as):
    standin.models[BATTERY.model] = answers_as
    command, standin.latency = write_inputs(tmp_path, 300), 0.1
    with spawn([*command, "--concurrency", "2"]) as process:
        next(saved_counts(process))
        process.send_signal(signal.SIGINT)
        assert "again to resume" in process.stderr.read()
    assert process.returncode == 130
    standin.latency = 0
    with spawn(command) as process:
        process.communicate()
    assert Counter(body["state"]["text"] for body in standin.bodies) == {f"parcel {n}": 1 for n in range(300)}


def test_the_command_line_works_while_a_job_writes(standin, workspace, tmp_path):
    standin.latency, records = 0.05, parcels(20_000)
    saved, record_set = versions.create(workspace, BATTERY), record_sets.save(workspace, "Parcels", records)
    job = jobs.start(workspace, saved, record_set.id, records, cached(live(concurrency=2), workspace))
    with spawn(write_inputs(tmp_path, 30, BATTERY.replace(model="jev-1.13.0"))) as process:
        said = process.stderr.read()
    assert process.returncode == 0 and job.running, said
    job.cancel()
    assert job.wait().stopped == jobs.CANCELLED
    assert Cache(workspace, standin.url).size() == 3 * (30 + job.progress.done)
