import json
from dataclasses import replace

import pytest

import batteries
from batteries.analysis.certificate import Limits
from batteries.base.errors import BadInput
from batteries.design.edits import set_thresholds
from batteries.formats.recording import write_recording
from batteries.store import bindings, certificates, record_sets, runs, versions
from batteries.workflows import certify, challenge, growing, jobs, standing
from batteries.workflows.certify import Goal, Place
from batteries.workflows.editing import Editor
from batteries.workflows.stored_study import StudyLoader
from tests.benchmarks import data
from tests.support.running import live

OLD, NEW = "jev-1.13.0", "jev-1.14.0"
GOAL = Goal(limits=Limits(error=0.15))


def answer_as(standin, run, *, right):
    """Have the stand-in pick each record's label, or else a wrong option, with confidence."""
    pairs = zip(run.records.states, run.records.expect, strict=True)
    by_text = {json.loads(state)["text"]: json.loads(expect)["queue"] for state, expect in pairs}

    def answer(body):
        label, names = by_text[body["state"]["text"]], list(body["questions"]["queue"]["criteria"])
        pick = label if right or len(body["state"]["text"]) % 4 else names[names.index(label) - 1]
        shares = {name: float(name == pick) for name in names}
        return {"queue": {"type": "choice", "choice": pick, "confidence": 1.0, "probabilities": shares}}

    standin.answer = answer


def shipped(workspace, size=400):
    """A certified battery that names the old model."""
    run = data.run(size, questions=1)
    run = replace(run, sources=(run.sources[0]._replace(backend="live", model=OLD),))
    saved = versions.create(workspace, run.battery.replace(model=OLD))
    tickets = record_sets.save(workspace, "Tickets", run.records)
    bindings.attach(workspace, saved.id, saved.battery, tickets.id)
    workspace.prefer(f"records:{saved.id}", tickets.id)
    runs.save(workspace, saved, tickets.id, run)
    made = certify.certify_run(workspace, chosen_study(workspace, saved.id), GOAL, Place(saved.id, tickets.id))
    saved = versions.save(workspace, saved, set_thresholds(saved.battery, made.certificate.thresholds), "Certified")
    return saved, tickets, run


def chosen_study(workspace, battery_id):
    info = next(iter(runs.listing(workspace, battery_id).values()))
    tickets = record_sets.listing(workspace)[info.record_set]
    return StudyLoader(workspace).study(versions.load(workspace, battery_id), info, tickets).whole


def standing_models(workspace, saved, tickets):
    study, history = chosen_study(workspace, saved.id), certificates.history(workspace, saved.id)
    return [s.certificate.model for s in history if s.certificate and not standing.lapsed(s, study, tickets.id)]


def challenger(workspace, saved, tickets, run):
    job = jobs.start(workspace, saved, tickets.id, run.records, live(), challenger=jobs.Challenger(NEW)).wait()
    info, tickets = (
        runs.listing(workspace, saved.id, challengers=True)[job.info.id],
        record_sets.listing(workspace)[tickets.id],
    )
    return info, StudyLoader(workspace).study(challenge.as_asked(saved, info), info, tickets).whole


@pytest.mark.slow
def test_a_challenger_changes_nothing_until_it_is_certified_and_promoted_at_once(standin, workspace):
    saved, tickets, run = shipped(workspace)
    answer_as(standin, run, right=True)
    info, whole = challenger(workspace, saved, tickets, run)
    assert {body["model"] for body in standin.bodies} == {NEW}
    assert versions.load(workspace, saved.id) == saved and standing_models(workspace, saved, tickets) == [OLD]

    goal = challenge.goal_for(workspace, saved.id, saved.battery.policy.decisions[0])
    assert goal.limits == GOAL.limits
    made = challenge.promote(Editor(workspace, saved), info, whole, goal)
    promoted = versions.load(workspace, saved.id)
    assert (promoted.version, promoted.battery.model) == (saved.version + 1, NEW)
    assert promoted.battery.policy.values == made.certificate.thresholds
    assert standing_models(workspace, saved, tickets) == [NEW] and workspace.preference(f"run:{saved.id}") == info.id
    with pytest.raises(BadInput, match="already been promoted"):
        challenge.promote(Editor(workspace, promoted), info, whole, None)


@pytest.mark.slow
def test_a_challenger_that_is_not_certified_leaves_the_battery_and_its_certificate(standin, workspace):
    saved, tickets, run = shipped(workspace)
    answer_as(standin, run, right=False)
    info, whole = challenger(workspace, saved, tickets, run)
    assert challenge.promote(Editor(workspace, saved), info, whole, GOAL).certificate is None
    assert versions.load(workspace, saved.id) == saved and standing_models(workspace, saved, tickets) == [OLD]

    moved = versions.save(workspace, saved, set_thresholds(saved.battery, {"queue_confidence": 0.123}), "Moved")
    with pytest.raises(BadInput, match="has just changed"):
        challenge.promote(Editor(workspace, saved), info, whole, None)
    challenge.promote(Editor(workspace, moved), info, whole.at(info.asking(moved.battery)), None)
    assert versions.load(workspace, saved.id).battery == moved.battery.replace(model=NEW)
    assert standing_models(workspace, saved, tickets) == []


def test_a_promoted_run_is_continued_only_for_its_own_model(standin, workspace):
    run = data.run(5, questions=1)
    saved = versions.create(workspace, run.battery.replace(model=OLD))
    answer_as(standin, run, right=True)
    info, whole = challenger(workspace, saved, record_sets.save(workspace, "Tickets", run.records), run)
    challenge.promote(Editor(workspace, saved), info, whole, None)
    assert growing.can_continue(workspace, info, versions.load(workspace, saved.id), "live")
    assert not growing.can_continue(workspace, info, saved, "live")


def test_a_challenger_does_not_pin_a_battery_that_names_no_model(standin, workspace):
    run = data.run(5, questions=1)
    saved = versions.create(workspace, run.battery.replace(model=None))
    challenger(workspace, saved, record_sets.save(workspace, "Tickets", run.records), run)
    assert versions.load(workspace, saved.id) == saved and not runs.listing(workspace, saved.id)


@pytest.mark.slow
def test_the_commands_try_compare_and_promote_another_model(standin, cli, tmp_path):
    run, (battery, old, new) = (
        data.run(300, questions=1),
        (tmp_path / name for name in ("b.json", "1.jsonl", "2.jsonl")),
    )
    batteries.save_battery(run.battery.replace(model=OLD), battery)
    old.write_text("".join(write_recording(run)), encoding="utf-8")
    answer_as(standin, run, right=True)
    assert cli("run", battery, old, "--model", NEW, "--out", new)[0] == 0
    assert batteries.load_battery(battery).model == OLD
    assert (
        "route: Under today’s thresholds the new model automates 300 of 300"
        in cli("compare", battery, old, battery, new)[1]
    )
    assert cli("tune", battery, new, "--max-error", "0.05", "--out", battery)[0] == 0
    assert batteries.load_battery(battery).model == NEW
