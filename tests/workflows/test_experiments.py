"""Freezing, importing and restoring experiments in a workspace."""

from dataclasses import replace

import numpy as np
import pytest

from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.data.answers import LIVE, Source
from batteries.design.edits import set_thresholds
from batteries.engine.pattern import levels_of
from batteries.engine.sealing import visible
from batteries.engine.study import Study
from batteries.formats.load import load_battery
from batteries.review import files
from batteries.review.experiment import WITHHELD_ENDPOINT, Baseline, Include
from batteries.review.figures import figures_of
from batteries.review.freeze import freeze
from batteries.review.page import write_page
from batteries.store import experiments, record_sets, runs, versions
from batteries.workflows import adding
from batteries.workflows import experiments as workflow
from batteries.workflows.share import freeze_study
from batteries.workflows.study import whole_study
from tests.support.experiments import refunds, reply_to, write_reply

ALL = Include(text=True, columns=True, ids=True)
PRIVATE = "http://gateway.corp.example:8443"


def sample(name):
    folder = shipped("sample_data") / name
    return whole_study(load_battery(folder / "battery.json"), folder / "recording.jsonl")


def stored(workspace, study):
    saved, _ = adding.add_battery(workspace, study.battery, "Created", "Set", study.run)
    [run] = runs.listing(workspace, saved.id).values()
    return saved, run


def study_in(workspace, info):
    info = experiments.listing(workspace)[info.fingerprint]
    records = record_sets.load(workspace, record_sets.listing(workspace)[info.record_set])
    run = runs.load(workspace, runs.listing(workspace, info.battery)[info.run], records)
    return visible(Study.of(versions.load(workspace, info.battery).battery, run))


def take(workspace, experiment):
    return workflow.import_file(workspace, files.write_experiment(experiment).encode())


def test_an_experiment_outlives_changes_to_what_it_was_made_of(workspace):
    study = refunds()
    saved, run = stored(workspace, study)
    info = workflow.keep(workspace, study, saved, run, "Refunds")
    with pytest.raises(BadInput, match="already"):
        workflow.keep(workspace, study, saved, run, "Refunds", note="again")
    versions.save(workspace, saved, set_thresholds(study.battery, {"sure": 1}), "Moved")
    runs.delete(workspace, run.id)
    workspace.execute("UPDATE records SET expect = '{}'")
    loaded = experiments.load(workspace, info.fingerprint)
    assert loaded == freeze(study, "Refunds") and figures_of(loaded.study) == figures_of(study)


def test_restoring_brings_back_deleted_answers_once_and_keeps_the_name(workspace):
    study = refunds(59)
    study = Study.of(study.battery, replace(study.run, sources=(Source(LIVE, "jev-1.14.0", PRIVATE),)))
    saved, run = stored(workspace, study)
    info = workflow.keep(workspace, study, saved, run, "Refunds")
    assert workflow.restore_run(workspace, info.fingerprint) == workflow.RestoredRun(run.id)
    runs.delete(workspace, run.id)

    restored = workflow.restore_run(workspace, info.fingerprint)
    assert "came back" in restored.note and workflow.restore_run(workspace, info.fingerprint).run == restored.run
    back = study_in(workspace, info)
    assert np.array_equal(back.columns["angry"].matrix, study.columns["angry"].matrix, equal_nan=True)
    assert back.tallies == study.tallies and back.run.endpoint == PRIVATE
    assert workflow.frozen_battery(workspace, info, "Renamed") == study.battery.replace(name="Renamed")


def test_a_file_says_that_another_server_answered_but_not_which(workspace):
    study = refunds()
    study = Study.of(study.battery, replace(study.run, sources=(Source(LIVE, "jev-1.14.0", PRIVATE),)))
    experiment = freeze(study, "Refunds").only(ALL)
    page, text = write_page(experiment), files.write_experiment(experiment)
    assert "asked of another server" in page and "asked of the service" not in page
    assert "corp.example" not in page + text
    # Nor can a file bring an address in, to which an export would then send its key.
    imported = workflow.import_file(workspace, text.replace(WITHHELD_ENDPOINT, PRIVATE).encode())
    assert not imported.mismatches and study_in(workspace, imported.info).run.endpoint == WITHHELD_ENDPOINT


@pytest.mark.parametrize("include", [Include(), Include(text=True), ALL])
def test_a_colleague_gets_a_battery_records_and_a_run(workspace, include):
    study = refunds()
    experiment = freeze(study, "Refunds")
    text = write_page(experiment.with_reply(reply_to(experiment)).only(include))
    first, second = (workflow.import_file(workspace, text.encode()) for _ in range(2))
    assert first.message.startswith("Imported") and "adds nothing" in second.message
    theirs = study_in(workspace, first.info)
    assert len(versions.names(workspace)) == len(experiments.replies(workspace, experiment.fingerprint)) == 1
    assert theirs.tallies == study.tallies
    assert (theirs.battery == study.battery) == (include == ALL)
    assert theirs.run.records.ids[0] == ("SECRET-ID-0" if include.ids else "R001")


def test_a_second_file_adds_its_text_and_baseline_and_a_barer_one_takes_nothing_away(workspace):
    study = refunds()
    bare = freeze(study, "Refunds").only(Include())
    old = set_thresholds(study.battery, {"limit": 123.4})
    full = freeze(study, "Refunds", baseline=Baseline(name="old", battery=old))
    take(workspace, bare)

    said = take(workspace, full.only(Include(text=True))).message
    assert "the text of 200 records, the version to compare with (old)" in said
    assert "the other columns of 200 records" in take(workspace, full.only(Include(columns=True))).message
    last = take(workspace, bare)
    assert "adds nothing" in last.message and len(versions.names(workspace)) == 1
    merged = experiments.load(workspace, bare.fingerprint)
    assert merged.included == Include(text=True, columns=True)
    assert merged.before["route"].figures == figures_of(study.at(old))["route"]
    theirs = study_in(workspace, last.info)
    assert theirs.battery == study.battery and theirs.tallies == study.tallies
    assert "SECRET-TEXT-0" in theirs.run.records.states[0]


def test_a_second_file_brings_its_other_baseline(workspace):
    study = refunds()
    for name, limit in ("old", 123.4), ("older", 56.7):
        battery = set_thresholds(study.battery, {"limit": limit})
        frozen = freeze(study, "Refunds", baseline=Baseline(name=name, battery=battery))
        said = take(workspace, frozen.only(Include())).message
    merged = experiments.load(workspace, frozen.fingerprint)
    assert "the version to compare with (older)" in said and merged.baseline.name == "older"
    assert merged.before["route"].figures == figures_of(study.at(battery))["route"]


def test_a_second_file_leaves_the_colleagues_own_edits_alone(workspace):
    experiment = freeze(refunds(), "Refunds")
    info = take(workspace, experiment.only(Include())).info
    saved = versions.load(workspace, info.battery)
    edited = versions.save(workspace, saved, set_thresholds(saved.battery, {"sure": 0.9}), "Moved")
    theirs = study_in(workspace, take(workspace, experiment).info)
    assert theirs.battery == edited.battery and not theirs.tallies["route"].undecided


def test_a_reply_is_taken_once_and_only_for_the_experiment_on_show(workspace, tmp_path):
    one, other = freeze(refunds(), "One"), freeze(refunds(), "Other")
    reply = write_reply(tmp_path / "reply.json", reply_to(one)).read_bytes()
    with pytest.raises(BadInput, match="not in this workspace"):
        workflow.import_file(workspace, reply)
    take(workspace, one)
    with pytest.raises(BadInput, match="Open that one"):
        workflow.import_file(workspace, reply, other.fingerprint)
    said = [workflow.import_file(workspace, reply, one.fingerprint).message for _ in range(2)]
    assert said == ["The reply is imported.", "That reply was already here."]


@pytest.mark.parametrize("name", ["context", "dispatch", "sift", "step", "support"])
def test_every_level_of_every_sample_can_be_shared_and_imported(workspace, name):
    whole = sample(name)
    for level in levels_of(whole.battery):
        study = whole.level(level.name)
        page = write_page(freeze_study(study, level.name).only(Include()))
        imported = workflow.import_file(workspace, page.encode())
        assert not imported.mismatches and f"<h2>{level.noun.capitalize()}s</h2>" in page
        assert study_in(workspace, imported.info).level().tallies == visible(study).tallies


def test_another_level_is_no_baseline(workspace):
    whole = sample("sift")
    saved, run = stored(workspace, whole)
    items, picks = whole.level("Items"), whole.level("Picks")
    info = workflow.keep(workspace, items, saved, run, "Of items")
    assert list(workflow.baselines(workspace, saved.id, items.battery)) == ["experiment “Of items”"]
    assert not workflow.baselines(workspace, saved.id, picks.battery)
    with pytest.raises(BadInput, match="about items, so it cannot be compared with picks"):
        freeze_study(picks, "Of picks", baseline=Baseline(name="items", battery=items.battery))
    runs.delete(workspace, run.id)
    restored = workflow.restore_run(workspace, info.fingerprint)
    assert restored.run is None and "Run the battery again" in restored.note
