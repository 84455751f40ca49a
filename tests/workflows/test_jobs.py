import json
import logging
from pathlib import Path

import pytest

from batteries.backends import runner
from batteries.backends.coverage import coverage
from batteries.backends.pacing import Budget
from batteries.backends.runner import ask, replies_for
from batteries.backends.scripted import Script, Scripted
from batteries.base.errors import BatteriesError
from batteries.data.answers import BY_HAND, Run
from batteries.data.counts import Counts
from batteries.data.records import Record, Records
from batteries.formats.recording import write_recording
from batteries.store import deletion, record_sets, run_status, runs, scripts, versions
from batteries.store.cache import Cache
from batteries.workflows import jobs
from tests.support.running import BATTERY, LATE, TEAM, cached, live, only_for, parcels
from tests.support.standin import Response


def start(workspace, size, battery=BATTERY, backend=None, **options):
    saved, record_set = versions.create(workspace, battery), record_sets.save(workspace, "Parcels", parcels(size))
    backend = backend or cached(live(**options), workspace, record_set.id)
    return jobs.start(workspace, saved, record_set.id, parcels(size), backend)


def test_a_run_is_stored_with_its_usage_and_pins_the_model(standin, workspace):
    job = start(workspace, 20, BATTERY.replace(model=None)).wait()
    status = run_status.status(workspace, job.info.id)
    assert (status.counts.answered, status.counts.failed, status.from_cache, status.models) == (
        20,
        0,
        0,
        ["jev-1.14.0"],
    )
    assert status.input_tokens == job.progress.input_tokens > 20 * 270 and status.latency[0] > 0
    assert versions.load(workspace, job.info.battery).battery.model == job.pinned == "jev-1.14.0"
    assert json.loads(runs.exchange(workspace, job.info.id, 3).body)["model"] == "jev-1.14.0"
    assert workspace.rows("SELECT record_set, count(*) FROM cache GROUP BY ALL") == [(job.info.record_set, 60)]
    assert run_status.status(workspace, start(workspace, 20).wait().info.id).from_cache == 20


def test_cancel_and_resume_ask_each_record_once(standin, workspace):
    standin.latency = 0.05
    job = start(workspace, 60, concurrency=1)
    with pytest.raises(BatteriesError, match="already being run"):
        jobs.resume(workspace, job.info, parcels(60), live())
    while not job.progress.done:
        job.wait(0.05)
    job.cancel()
    assert job.wait().stopped == jobs.CANCELLED == runs.listing(workspace, job.info.battery)[job.info.id].stopped
    with pytest.raises(BatteriesError, match=standin.url):
        jobs.resume(workspace, job.info, parcels(60), Scripted())
    assert jobs.resume(workspace, job.info, parcels(60), live()).wait().stopped is None
    assert len(standin.bodies) == 60
    assert runs.load(workspace, job.info, parcels(60)).columns["late"].answered.all()


def test_retrying_asks_for_the_failed_records_alone(standin, workspace):
    standin.fault = only_for("parcel 4", Response(400, {"detail": "No"}))
    job = start(workspace, 10).wait()
    assert list(run_status.failures(workspace, job.info.id)) == [4]
    standin.fault = None
    assert jobs.resume(workspace, job.info, parcels(10), live(), retry=True).wait().progress.failed == 0
    assert len(standin.bodies) == 11 and run_status.status(workspace, job.info.id).answered == 10


def test_a_run_that_got_nowhere_leaves_nothing_behind(standin, workspace):
    standin.key = "another"
    job = start(workspace, 10).wait()
    assert "API key" in job.stopped and not runs.listing(workspace, job.info.battery)


def test_a_job_writes_nothing_to_a_run_that_was_deleted(standin, workspace):
    standin.latency = 0.05
    job = start(workspace, 200, concurrency=1)
    runs.delete(workspace, job.info.id)
    assert "deleted" in job.wait().stopped
    assert not workspace.rows("SELECT * FROM replies")


def test_a_key_that_the_server_quotes_is_kept_nowhere(standin, workspace, caplog):
    caplog.set_level(logging.DEBUG)
    reply = {"model": "jev-1.14.0", "answers": {"late": {"type": "noul", "noul": 1}}, "debug": standin.key}
    faults = {"parcel 0": Response(200, reply), "parcel 1": Response(400, {"detail": f"Not for {standin.key}"})}
    standin.fault = lambda body: faults[body["state"]["text"]]
    start(workspace, 2, BATTERY.replace(questions=[LATE])).wait()
    stored = str([workspace.rows(f"FROM {table}") for (table,) in workspace.rows("SHOW TABLES")])
    assert stored.count("[key]") == 2 and standin.key not in stored
    assert caplog.text and standin.key not in caplog.text and "parcel" not in caplog.text


@pytest.fixture
def scripted(standin):
    return Scripted(Script(write_recording(ask(BATTERY, parcels(3), live()))))


def test_a_script_makes_nothing_up_and_never_enters_the_cache(scripted, workspace):
    job = start(workspace, 5, backend=scripted).wait()
    run = runs.load(workspace, job.info, parcels(5))
    assert run.columns["late"].answered.tolist() == [True] * 3 + [False] * 2
    assert run.origin == "scripted · jev-1.14.0" and not Cache(workspace, scripted.place).size()


def line(record_id, text, late, **more):
    answers = {"late": {"type": "noul", "noul": late}}
    return json.dumps({"id": record_id, "state": {"text": text}, "answers": answers} | more)


def test_a_line_is_matched_by_state_and_the_id_breaks_ties():
    by_hand = Script([line("typed", "c", 0.9, backend=BY_HAND)])
    script = Script([line("1", "a", 0.1), line("2", "a", 0.2), line("1", "a", 0.3), line("3", "c", 0.4)])
    states = {"2": "a", "1": "a", "9": "a", "3": "c", "4": "d"}
    records = Records.of(Record(name, {"text": text}) for name, text in states.items())
    run = ask(BATTERY, records, Scripted(by_hand, script))
    assert [(run.columns["late"].numbers(row) or [None])[0] for row in range(5)] == [0.2, 0.1, 0.1, 0.9, None]
    assert run.origin == "by hand, scripted" and run.source(3).backend == BY_HAND


def test_the_newest_answers_set_by_hand_win(workspace):
    for late in (0.1, 0.2):
        scripts.add_by_hand(workspace, "battery", line("p0", "parcel 0", late))
    assert ask(BATTERY, parcels(1), Scripted(scripts.by_hand(workspace, "battery"))).columns["late"].value[0] == 0.2
    scripts.add_by_hand(workspace, "battery", line("typed", "parcel 0", 0.3))
    assert ask(BATTERY, parcels(1), Scripted(scripts.by_hand(workspace, "battery"))).columns["late"].value[0] == 0.3


def test_a_replay_is_the_same_by_column_by_request_and_stored_in_parts(workspace, monkeypatch):
    monkeypatch.setattr(runner, "CHUNK_ANSWERS", 6)
    lines = [line(n, f"parcel {n}", n / 10, model=f"jev-{n % 2}") for n in (6, 0, 3)]
    lines += [line(1, "parcel 1", 7), line(4, "parcel 4", 1, fingerprints={"late": "other"})]
    backend, records = Scripted(Script(lines)), parcels(7)
    job = start(workspace, 7, backend=backend).wait()
    by_request = Run.of(BATTERY, records, (reply for each in replies_for(BATTERY, records, backend) for reply in each))
    assert (job.progress.done, job.progress.failed) == (7, 1)
    for run in ask(BATTERY, records, backend), runs.load(workspace, job.info, records):
        assert list(write_recording(run)) == list(write_recording(by_request))
        assert run.columns["late"].answered.nonzero()[0].tolist() == [0, 3, 6]
        assert (run.columns["late"].stale.nonzero()[0].tolist(), list(run.errors)) == ([4], [1])


def test_a_stored_script_is_tied_to_the_wording_that_it_first_fitted(workspace, monkeypatch):
    monkeypatch.setattr(scripts, "_BATCH", 2)
    saved = versions.create(workspace, BATTERY)
    lines = [line(n, f"parcel {n}", 1) for n in range(5)]
    script_id = scripts.save(workspace, saved, "Log", Script([*lines[:2], "\n", *lines[2:]]))
    assert list(map(json.loads, scripts.load(workspace, saved, script_id).lines)) == list(map(json.loads, lines))
    for question, current in (LATE.replace(key="overdue"), True), (LATE.replace(instructions="Overdue?"), False):
        saved = versions.save(workspace, saved, BATTERY.replace(questions=[question]), "Edited")
        column = ask(saved.battery, parcels(5), Scripted(scripts.load(workspace, saved, script_id))).columns["late"]
        assert (column.answered.all(), column.stale.all()) == (current, not current)


def test_coverage_says_why_a_script_falls_short(scripted):
    found = coverage(BATTERY, parcels(5), scripted)
    assert (found.whole, found.reasons) == (3, ["It has no line with the exact state of some records, such as p3."])
    [reason] = coverage(BATTERY.replace(fields=["message"]), parcels(3), scripted).reasons
    assert reason.endswith("have the field “text”, but this battery sends the field “message”.")
    edited = [LATE.replace(instructions="Overdue?"), TEAM, LATE.replace(id="lost", key="lost", instructions="Lost?")]
    found = coverage(BATTERY.replace(questions=edited), parcels(3), scripted)
    assert (found.whole, found.answered) == (0, 3)
    assert found.reasons == ["Its answers are to other wording, and so stale, for late.", "It lacks answers to lost."]
    [reason] = coverage(BATTERY.replace(questions=edited[2:]), parcels(3), scripted).reasons
    assert reason.endswith("answers none of this battery’s questions. Its first line has late, team, tone.")


def test_failures_stay_until_a_retry_brings_an_answer(standin, workspace):
    standin.fault = lambda body: Response(400, {"detail": "No"})
    info = start(workspace, 3).wait().info
    failures, standin.fault, key, standin.key = run_status.failures(workspace, info.id), None, standin.key, "another"
    job = jobs.resume(workspace, info, parcels(3), live(), retry=True).wait()
    assert "API key" in job.stopped and job.progress.failed == 3
    assert run_status.failures(workspace, info.id) == failures and info.id in runs.listing(workspace, info.battery)
    standin.key, standin.fault = key, only_for("parcel 1", Response(400, {"detail": "Still no"}))
    job = jobs.resume(workspace, info, parcels(3), live(), retry=True).wait()
    assert job.progress.counts == Counts(answered=2, failed=1)
    assert "Still no" in run_status.failures(workspace, info.id)[1]


def test_a_script_that_has_nothing_for_a_failed_record_leaves_its_failure(workspace):
    info = start(workspace, 2, backend=Scripted(Script([line(n, f"parcel {n}", 7) for n in range(2)]))).wait().info
    job = jobs.resume(workspace, info, parcels(2), Scripted(Script([line(0, "parcel 0", 1)])), retry=True).wait()
    assert job.stopped is None and job.progress.counts == Counts(partly_answered=1, failed=1)


def test_every_result_is_counted_apart_wherever_the_run_is_kept(scripted, workspace):
    stale = line(4, "parcel 4", 1, fingerprints={"late": "other"})
    backend = Scripted(*scripted.scripts, Script([line(3, "parcel 3", 1), stale, line(5, "parcel 5", 7)]))
    job, expected = start(workspace, 8, backend=backend).wait(), Counts(3, 1, 1, 2, 1)
    assert job.progress.counts == run_status.status(workspace, job.info.id).counts == expected
    assert runs.load(workspace, job.info, parcels(8)).counts == ask(BATTERY, parcels(8), backend).counts == expected
    assert str(expected) == "3 answered, 1 partly answered, 1 stale, 2 unanswered, 1 failed"
    # The migration that brought the column works the same results out from the answers.
    migration = Path(runs.__file__).with_name("migrations").joinpath("010_runs.sql").read_text()
    workspace.execute("UPDATE replies SET result = 0")
    workspace.execute(migration[migration.index("UPDATE replies") :])
    assert run_status.status(workspace, job.info.id).counts == expected


@pytest.mark.parametrize("answers_as", ["jevcompat-mock-0.1", "typesafe-ai/jev"])
def test_a_name_that_may_not_be_askable_is_not_pinned(standin, workspace, answers_as):
    standin.models["jev-latest"] = answers_as
    job = start(workspace, 2, BATTERY.replace(model=None)).wait()
    assert job.progress.counts.answered == 2
    assert job.pinned is versions.load(workspace, job.info.battery).battery.model is None


def test_a_new_run_pays_for_no_unversioned_answer_that_a_stopped_one_has(standin, workspace):
    standin.models["jev-1.14.0"] = "laya-rl-agent"
    info = start(workspace, 30, budget=Budget(0.0002)).wait().info
    saved = versions.load(workspace, info.battery)
    for requests in (30, 60):
        jobs.start(workspace, saved, info.record_set, parcels(30), cached(live(), workspace)).wait()
        assert len(standin.bodies) == requests


def test_scripts_stay_while_any_set_uses_them(workspace):
    saved = versions.create(workspace, BATTERY)
    scratch = record_sets.save(workspace, "scratch", Records.of([Record("1", {"text": "scribble"})]))
    real = record_sets.save(workspace, "real", parcels(2))
    lines = [line(n, f"parcel {n}", 1) for n in range(3)]
    script_id = scripts.save(workspace, saved, "Log", Script([*lines, line(9, "scribble", 1)]), scratch.id)
    scripts.save(workspace, saved, "Of no other set", Script([line(1, "scrawl", 1)]), scratch.id)
    for text in ("parcel 0", "typed", "scribble"):
        scripts.add_by_hand(workspace, saved.id, line(0, text, 1), scratch.id)
    deletion.delete_records(workspace, scratch.id)
    assert list(scripts.listing(workspace, saved.id)) == [script_id]
    assert list(map(json.loads, scripts.load(workspace, saved, script_id).lines)) == list(map(json.loads, lines))
    assert list(scripts.hand_lines(workspace, saved.id)) == ['{"text":"parcel 0"}', '{"text":"typed"}']
    deletion.delete_records(workspace, real.id)
    assert not scripts.listing(workspace, saved.id)
    assert list(scripts.hand_lines(workspace, saved.id)) == ['{"text":"typed"}']
