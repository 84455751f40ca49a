"""Runs of a sample or of the labelled records, and their accuracy."""

import json
from dataclasses import replace

import numpy as np
import pytest

from batteries.analysis.queues import random_order
from batteries.analysis.report import report
from batteries.base.errors import BadInput
from batteries.data import provenance
from batteries.data.counts import Counts
from batteries.design.edits import move_option
from batteries.engine.pattern import labels_of
from batteries.engine.study import Study
from batteries.formats.recording import read_recording, write_recording
from batteries.store import record_sets, runs, versions
from batteries.workflows import jobs
from batteries.workflows.accuracy import Picks, accuracy
from batteries.workflows.scope import Scope
from tests.support import evidence, sifting
from tests.support.running import BATTERY, live, parcels, write_inputs


def test_a_sample_is_the_start_of_the_random_queue_and_labelled_includes_sealed():
    records = parcels(100)
    assert set(Scope(sample=10).rows(records)) == set(random_order(100)[:10]) < set(Scope(sample=20).rows(records))
    assert Scope(sample=100).rows(records) is None
    labelled = records.with_labels(['{"late":true}'] * 4 + ["{}"] * 96, ['{"sealed":true}'] * 2 + ["{}"] * 98)
    assert Scope(labelled=True).rows(labelled).tolist() == [0, 1, 2, 3]
    assert set(Scope(labelled=True, sample=2).rows(labelled)) < {0, 1, 2, 3}
    with pytest.raises(BadInput, match="No record has a label"):
        Scope(labelled=True).rows(records.with_labels(["{}"] * 100, ["{}"] * 100))
    with pytest.raises(BadInput, match="at least 1"):
        Scope(sample=0)


def test_records_left_out_are_no_shortfall_and_are_asked_later_without_paying_twice(standin, workspace):
    records, saved = parcels(30), versions.create(workspace, BATTERY)
    record_set = record_sets.save(workspace, "Parcels", records).id
    job = jobs.start(workspace, saved, record_set, records, live(), scope=Scope(sample=10), name="Try").wait()
    assert (job.stopped, job.info.name, job.info.scope, len(standin.bodies)) == (None, "Try", "sample", 10)

    stored = runs.load(workspace, job.info, records)
    read_back = read_recording(BATTERY, write_recording(stored))
    saved_again = runs.save(workspace, saved, record_set, read_back)
    for run in stored, read_back, runs.load(workspace, runs.listing(workspace, saved.id)[saved_again], records):
        found = report(Study.of(BATTERY, run))
        assert (run.counts, found.not_asked, found.unanswered, found.complete) == (Counts(answered=10), 20, 0, True)

    job = jobs.resume(workspace, job.info, records, live(), widen=True).wait()
    assert (job.progress.counts, job.info.scope, len(standin.bodies)) == (Counts(answered=30), None, 30)
    assert not runs.load(workspace, job.info, records).not_asked.any()


def test_the_command_asks_a_sample_and_never_writes_it_over_a_fuller_recording(cli, standin, tmp_path):
    command, out = write_inputs(tmp_path, 50), tmp_path / "out.jsonl"
    assert cli(*command, "--sample", "10", "--estimate")[1].startswith("10 requests")
    code, _, said = cli(*command, "--sample", "10")
    assert code == 0 and "10 of 50 records answered" in said and "40 not asked" in said
    assert [json.loads(line).get("asked") for line in out.read_text().splitlines()].count(False) == 40
    assert cli(*command)[0] == 0 and len(standin.bodies) == 50
    whole = out.read_text()
    assert "answers more records" in cli(*command, "--sample", "5")[2] and out.read_text() == whole


def test_accuracy_leaves_out_sealed_labels_and_follows_options_that_have_moved():
    run = evidence.study_of(evidence.ROWS).run
    records = run.records.with_labels(run.records.expect, ['{"sealed":true}'] * 3 + ["{}"] * (len(run) - 3))
    questions = report(Study.of(run.battery, replace(run, records=records))).questions.values()
    expected = sum(q.labelled - q.wrong for q in questions), sum(q.labelled for q in questions)
    moved = move_option(run.battery, "team", run.battery.by_id["team"].options[0].id, 1)
    for battery in run.battery, moved:
        assert accuracy(Picks.of(run), battery, records, labels_of(battery, records)) == expected
    assert expected[1] < accuracy(Picks.of(run), moved, run.records, labels_of(moved, run.records)).labelled


def test_accuracy_counts_every_level():
    battery, run = sifting.sample()
    assert not np.any(provenance.sealed(run.records))
    study = Study.of(battery, run)
    questions = [q for name in ("Records", "Items", "Picks") for q in report(study.level(name)).questions.values()]
    found = accuracy(Picks.of(run), battery, run.records, study.labels)
    assert found == (sum(q.labelled - q.wrong for q in questions), sum(q.labelled for q in questions))
