"""Adding production logs, the verdict on them, and the audit."""

import gzip
import io
import json

import numpy as np
import pytest

from batteries.base.errors import BadInput
from batteries.base.paths import shipped
from batteries.data import provenance
from batteries.design.subjects import member_ids
from batteries.engine.pattern import levels_of
from batteries.formats.exports import Backing
from batteries.formats.load import load_battery
from batteries.review import files
from batteries.review.periods import ROWS, grouped
from batteries.store import backup, deletion, experiments, monitors, record_sets, runs, versions
from batteries.workflows import audit, monitor, samples, share
from batteries.workflows.check import check
from batteries.workflows.experiments import import_file, keep
from batteries.workflows.export import export
from batteries.workflows.labelling import Edit
from batteries.workflows.stored_study import StudyLoader
from batteries.workflows.study import whole_study
from tests.support import production
from tests.support.exported import loaded
from tests.support.production import NAMES, day, text, without


@pytest.fixture(scope="module")
def frozen():
    return production.experiment()


class Monitor:
    def __init__(self, workspace, info):
        self.workspace, self.info, self.key = workspace, info, info.fingerprint
        self.reference = monitor.reference_of(workspace, self.key)

    def add(self, lines, name="log.jsonl"):
        data = lines if isinstance(lines, bytes) else text(lines).encode()
        return monitor.add(self.workspace, self.reference, io.BytesIO(data), name)

    @property
    def verdict(self):
        return monitor.judge(self.workspace, self.key)

    @property
    def audit(self):
        return audit.load(self.workspace, self.reference)

    def label(self, draws, *, wrong):
        picks = self.audit.study.columns["team"].picked
        return [audit.label(self.workspace, self.key, Edit(n, "team", NAMES[picks[n] - wrong])) for n in draws]


@pytest.fixture
def watched(workspace, frozen):
    return Monitor(workspace, import_file(workspace, files.write_experiment(frozen).encode()).info)


@pytest.mark.parametrize("missing", [(), ("time",), ("time", "id"), ("state", "id"), ("state", "id", "time")])
def test_a_log_that_grows_is_rotated_or_overlaps_is_counted_once(watched, missing):
    lines = without(day(0, 300) + day(1, 300), *missing)
    data = text(lines).encode()
    half_written = data[: len(text(lines[:200])) + 50]
    assert [watched.add(each).new for each in (half_written, half_written, lines[:400])] == [200, 0, 200]
    rotated = watched.add(gzip.compress(text(lines[:450]).encode()), "log.jsonl.1.gz")
    assert (rotated.new, rotated.known) == (50, 400)
    # Bare answers cannot be known again away from their place in a file.
    assert watched.add(lines[450 if len(missing) == 3 else 350 :]).new == 150
    assert watched.verdict.total.counts[ROWS] == 600 and watched.verdict.state == "holding"


def test_a_grown_file_is_read_from_where_it_ended_unless_it_is_another(watched, monkeypatch):
    lines, parsed, ledger = day(0, 120), [], monitors.ledger
    watched.add(lines[:100])
    monkeypatch.setattr(monitors, "ledger", lambda *given: parsed.append(len(given[2])) or ledger(*given))
    watched.add(lines)
    watched.add(lines[:1] + day(1, 200))
    assert parsed == [20, 201]


@pytest.mark.parametrize(("encoding", "missing"), [("utf-8-sig", ()), ("utf-16", ("time",))])
def test_a_line_is_the_same_in_any_spelling_and_with_labels(watched, encoding, missing):
    lines = without(day(0, 50), *missing)
    watched.add(lines)
    labelled = json.loads(json.dumps([each | {"expect": {"team": "team1"}} for each in lines]), parse_int=float)
    again = "".join(json.dumps(each, separators=",:", sort_keys=True) + "\r\n" for each in labelled)
    assert watched.add(again.encode(encoding)).known == 50


def test_a_torn_line_is_passed_over_and_a_file_of_nothing_else_is_refused(watched):
    lines = text(day(0, 10)).splitlines(keepends=True)
    added = watched.add("".join([*lines[:4], lines[4][:70], *lines[5:]]).encode())
    assert (added.new, added.unreadable) == (8, 1) and "Line 5" in str(added)
    for data, name in (
        (b"id,text\n1,hello\n", "a.csv"),
        (b"\x1f\x8b\x08", "a.gz"),
        (b"\xff\xd8\xff\xe0\n" * 9, "a.jpg"),
    ):
        with pytest.raises(BadInput):
            watched.add(data, name)
    assert watched.verdict.total.counts[ROWS] == 8


def test_the_verdict_follows_a_shift_in_one_pick_and_its_end(watched):
    watched.add(day(0, 60))
    assert watched.verdict.state == "too little to say"
    watched.add(day(1) + day(2))
    assert watched.verdict.state == "holding"
    watched.add(day(3, first=0.4))
    verdict = watched.verdict
    assert verdict.state == "drifted" and verdict.reason.startswith("“team” has drifted: team0 is 2")
    behind = monitor.behind(watched.workspace, watched.reference, verdict.alarms[0])
    assert len(behind) == 50 and all('"choice": "team0"' in each.line and "0-3-" in each.id for each in behind)
    assert monitor.status(watched.workspace, watched.info.battery)[2:] == (verdict.state, verdict.reason)
    watched.add(day(4) + day(7))
    assert monitor.status(watched.workspace, watched.info.battery).state == "holding"
    assert watched.verdict.past[0].when == "2026-01-08"
    assert [week.counts[ROWS] for week in grouped(watched.verdict.periods, "week")] == [2060, 500]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda lines: [*lines[1:], lines[0] | {"model": "jev-9"}], "The model is jev-9, not jev-0.0.0, for 1 record"),
        (lambda lines: [each | {"outcomes": {"route": "auto"}} for each in lines], "by other rules or thresholds"),
        (lambda lines: lines[50:] + [each | {"answers": None, "error": "429"} for each in lines[:50]], "50 of 500"),
        (lambda lines: [each for each in lines if not 0.9 < each["answers"]["team"]["confidence"] <= 1], "less sure"),
    ],
)
def test_another_model_other_rules_failures_and_doubt_are_drift(watched, change, said):
    watched.add(change(day(0)))
    assert watched.verdict.state == "drifted" and said in " ".join(watched.verdict.findings)
    assert ("429" in " ".join(watched.verdict.notes)) == (said == "50 of 500")


def test_lines_of_another_wording_or_experiment_are_not_pooled(watched):
    other = day(1, first=0.9, experiment="abc") + day(2, first=0.9, fingerprints={"team": "0" * 16})
    added = watched.add(day(0, experiment=watched.key) + other)
    assert (added.new, added.left_out) == (500, 1000) and watched.verdict.state == "holding"
    notes = " ".join(watched.verdict.notes)
    assert "another experiment, abc" in notes and "500 lines with answers to other wording" in notes
    assert "No line after 2026-01-05" in notes


def test_copies_raise_no_alarm_and_hide_none(watched):
    def again(lines, number):
        return [each | {"time": later["time"]} for each, later in zip(lines, day(number, len(lines)), strict=True)]

    storm = day(0, 1, seed=5) * 400
    watched.add(day(0) + again(storm, 0))
    batch = day(0, 60, first=0.2, seed=6)
    watched.add([each for number in range(40, 70) for each in again(batch, number)])
    assert not watched.verdict.history
    watched.add(day(70, first=0.3) + again(storm, 70))
    assert "team0" in watched.verdict.reason


@pytest.mark.slow
def test_check_gives_the_pages_verdict(watched, frozen, cli, tmp_path):
    share.save(frozen, path := tmp_path / "e.json")
    (log := tmp_path / "log.jsonl").write_text(text(day(0) + day(1, first=0.4)))
    alone, stored = (json.loads(cli("check", path, *more, log, "--json")[1]) for more in ((), ["--monitor"]))
    assert alone["verdict"] == watched.verdict.state == "drifted" and alone["reason"] == watched.verdict.reason
    assert all(alone[key] == stored[key] for key in ("passed", "verdict", "reason", "failures", "periods"))
    assert alone["periods"][1]["records"] == 500 and alone["records"][alone["reason"]]

    # An alarm that came and went between two checks fails the next one, and no later one.
    log.write_text(text(day(2) + day(3, model="jev-9") + day(4) + day(5)))
    code, out, _ = cli("check", "Router", "--monitor", log)
    assert code == 1 and "Holding" in out and "  Since ended: The model is jev-9" in out
    assert cli("check", path, log)[0] == 1 and cli("check", frozen.fingerprint, "--monitor", log)[0] == 0
    audit.draw(watched.workspace, watched.key)
    watched.label(range(10), wrong=True)
    code, out, _ = cli("check", path, "--monitor")
    assert code == 1 and "Limit broken" in out and watched.audit.draws[0].id in out


def test_check_imports_an_experiment_only_to_monitor_it(workspace, frozen, tmp_path):
    share.save(frozen, path := tmp_path / "e.json")
    (log := tmp_path / "log.jsonl").write_text(text(day(0)))
    assert check(path, recording=log).passed and not workspace.path.exists()
    for logs in ([], [tmp_path / "absent.jsonl"]):
        with pytest.raises(BadInput):
            check(path, logs=logs)
    assert not experiments.listing(workspace)
    assert check(path, logs=[log]).verdict.state == "holding" and frozen.fingerprint in experiments.listing(workspace)


def test_the_audit_draws_automated_records_blind_and_follows_their_labels(watched):
    watched.add(without(day(0), "state"))
    with pytest.raises(BadInput, match="with text"):
        audit.draw(watched.workspace, watched.key)
    watched.add(day(1, expect={"team": "team3"}, provenance={"sealed": True}))
    audit.draw(watched.workspace, watched.key)
    assert watched.audit.study.routed["route"].automated.all() and len(watched.audit.waiting) == 25
    assert 'team3"}' not in "".join(each.line for each in watched.audit.draws)

    edits = watched.label([9, 3, 8, 5, 7], wrong=True)
    [result] = watched.verdict.audit
    assert watched.verdict.state == "limit broken" and (result.mistakes, result.skipped) == ([3, 5, 7, 8, 9], 5)
    audit.undo(watched.workspace, watched.key, edits[0])
    audit.label(watched.workspace, watched.key, Edit(9, "team", "team0"), edits[0])  # sent again after a reload
    watched.label([3, 5], wrong=False)
    assert watched.verdict.state == "holding" and watched.verdict.audit[0].mistakes == [7, 8]
    assert "may be chance" in str(watched.verdict.audit[0])


def test_one_wrong_message_logged_again_and_again_is_asked_once_and_breaks_nothing(watched):
    storm = production.line("storm", 0, 1)
    watched.add([storm | {"time": each["time"]} for each in day(0, 300)] + day(0, 300))
    audit.draw(watched.workspace, watched.key, 40)
    [first] = [n for n in watched.audit.waiting.tolist() if watched.audit.draws[n].id == "storm"]
    watched.label([first], wrong=True)
    watched.label(watched.audit.waiting.tolist(), wrong=False)
    assert watched.verdict.audit[0].mistakes == [first] and watched.verdict.state == "holding"


def test_the_audit_draws_evenly_from_a_day_that_came_in_parts(watched):
    lines = day(0, 6000)
    for end in (1500, 3000, 6000):
        watched.add(lines[:end])
    audit.draw(watched.workspace, watched.key, 600)
    places = [int(each.id.rpartition("-")[2]) for each in watched.audit.draws]
    assert all(110 < count < 190 for count in np.bincount(np.array(places) // 1500))


def opened(watched, record_set, run):
    workspace, battery = watched.workspace, watched.info.battery
    found = runs.listing(workspace, battery)[run], record_sets.listing(workspace)[record_set]
    return StudyLoader(workspace).study(versions.load(workspace, battery), *found).visible


def test_the_way_on_is_picked_records_to_learn_from_and_a_sample_to_certify_on(watched):
    watched.add(day(0, 300))
    audit.draw(watched.workspace, watched.key)
    for labelled in (4, 4, 7):
        watched.label(range(labelled), wrong=True)
        grown = opened(watched, *audit.add_to_set(watched.workspace, watched.reference))
        assert grown.tallies["route"].wrong == provenance.outside_sample(grown.run.records).sum() == labelled
        assert len(grown) == 3000 + labelled and grown.columns["team"].answered.all()
    sample = opened(watched, *audit.save_sample(watched.workspace, watched.reference))
    assert sample.tallies["route"].outcomes["review"] and not sample.tallies["route"].scored
    assert 250 < len(sample) < 275 and not set(sample.run.records.ids) & set(watched.audit.records.ids)


def test_requests_that_fail_together_all_count_in_a_log_without_text(watched, tmp_path):
    with loaded(export(production.ROUTER, "sdk").text, tmp_path) as module:
        for _ in range(200):
            module.AnswerLog(tmp_path / "log.jsonl").append(module.LogEntry("Hello", error="CancelledError"))
    assert monitor.add_file(watched.workspace, watched.reference, tmp_path / "log.jsonl").new == 200


@pytest.mark.slow
def test_an_exported_modules_own_log_is_monitored(watched, standin, tmp_path):
    answers = iter(day(0, 40) + day(1, 40, first=1))
    standin.answer = lambda _: next(answers)["answers"]
    code = export(production.ROUTER, "sdk", backing=Backing(watched.key, {})).text
    with loaded(code, tmp_path) as module:
        for number in range(80):
            module.ask_router(f"Text {number}", log_to=module.AnswerLog(tmp_path / "log.jsonl", text=number % 2 == 0))
    assert monitor.add_file(watched.workspace, watched.reference, tmp_path / "log.jsonl").new == 80
    kinds = {alarm.key.kind for alarm in watched.verdict.alarms}
    assert "team0" in " ".join(watched.verdict.findings) and not kinds & {"overruled", "failed"}


def test_another_programs_log_is_monitored(watched):
    def pair(line):
        request = {"state": line["state"], "questions": {"team": production.ROUTER.questions[0].body}}
        response = {"model": line["model"], "answers": line["answers"]}
        return {"timestamp": line["time"], "request": request | {"api_key": "hunter2"}, "response": response}

    lines = list(map(pair, day(0, 150) + day(1, 150)))
    torn = text(lines[:200]) + text(lines[200:201])[:90] + "\n" + text(lines[201:])
    assert [watched.add(each).new for each in (lines[:100], torn.encode())] == [100, 199]
    assert len(watched.verdict.periods) == 2 and watched.verdict.state == "holding"
    assert "hunter2" not in repr(watched.workspace.rows("FROM monitor_records"))


def test_a_line_at_the_stroke_of_midnight_is_known_again(watched):
    days = [[day(n, 1)[0] | {"time": f"2026-01-0{n + 5}T00:00:00Z"}, *day(n, 9, seed=1)] for n in range(4)]
    assert [watched.add(each).new for each in (days[0] + days[1] + days[2], days[2] + days[3])] == [30, 10]


@pytest.mark.slow
@pytest.mark.parametrize(
    "delete",
    [
        lambda workspace, info: experiments.delete(workspace, info.fingerprint),
        lambda workspace, info: deletion.delete_battery(workspace, info.battery),
        lambda workspace, info: deletion.delete_records(workspace, info.record_set),
        lambda workspace, info: monitor.forget(workspace, info.fingerprint),
    ],
)
def test_deleting_takes_the_monitor_along_and_a_backup_brings_it_back(watched, delete, tmp_path):
    workspace = watched.workspace
    watched.add(day(0, 200))
    audit.draw(workspace, watched.key)
    watched.label(range(6), wrong=True)
    backup.back_up(workspace, tmp_path / "backup.duckdb")
    delete(workspace, watched.info)
    assert not any(workspace.rows(f"FROM {table}") for table in monitors.TABLES)
    backup.restore(workspace, tmp_path / "backup.duckdb")
    assert watched.verdict.state == "limit broken" and watched.add(day(0, 200)).new == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["support", "dispatch", "context", "sift", "step"])
def test_each_level_of_each_sample_is_monitored_and_audited(workspace, name):
    """Its own recording is the log, and its own labels are the audit's, so the mistakes must be the experiment's."""
    saved, recording = samples.install_sample(workspace, name), shipped("sample_data") / name / "recording.jsonl"
    [run] = runs.listing(workspace, saved.id).values()
    whole = whole_study(saved.battery, recording)
    for level in (level for level in levels_of(saved.battery) if level.battery.policy.decisions):
        study = whole.level(level.name)
        watched = Monitor(workspace, keep(workspace, study, saved, run, level.name))
        watched.add(recording.read_bytes())
        assert not watched.verdict.alarms and watched.verdict.total.counts[ROWS] == len(study)
        audit.draw(workspace, watched.key, 12)
        drawn, given = watched.audit, level.label_rows(whole.run.records, whole.labels)
        own = [study.run.records.ids.index(drawn.study.run.records.ids[row]) for row in drawn.rows.tolist()]
        for number, row in enumerate(own):
            for subject in drawn.queue.asked:
                if (code := given.labels.codes[subject.id][row]) >= 0:
                    members = member_ids(next(each for each in given.subjects if each.id == subject.id))
                    audit.label(workspace, watched.key, Edit(number, subject.id, members[code]))
        [decision], [result] = watched.reference.audited, watched.verdict.audit
        truth = study.truth[decision.id]
        assert result.judged == truth.scorable[own].sum() > 0
        assert result.mistakes == np.flatnonzero(truth.wrong(study.routed[decision.id])[own]).tolist()
        assert len(opened(watched, *audit.add_to_set(workspace, watched.reference))) == len(whole)  # it has them all


@pytest.mark.slow
def test_audited_items_of_one_list_join_the_set_as_one_record(workspace):
    saved, recording = samples.install_sample(workspace, "sift"), shipped("sample_data") / "sift/recording.jsonl"
    [run], whole = runs.listing(workspace, saved.id).values(), whole_study(saved.battery, recording)
    watched = Monitor(workspace, keep(workspace, whole.level("Items"), saved, run, "Items"))
    watched.add(b"".join(recording.read_bytes().splitlines(keepends=True)[:5]))
    drawn, [subject] = audit.draw(workspace, watched.key), watched.audit.queue.asked
    for number in range(drawn):
        audit.label(workspace, watched.key, Edit(number, subject.id, member_ids(subject)[0]))
    assert drawn > 5 and len(opened(watched, *audit.add_to_set(workspace, watched.reference))) == len(whole)


def test_the_samples_log_holds_for_three_days_and_then_drifts(tmp_path):
    folder = samples.sample_log().parent
    share.save(
        share.freeze_recording(load_battery(folder / "battery.json"), folder / "recording.jsonl"), tmp_path / "e.json"
    )
    verdict = check(tmp_path / "e.json", recording=samples.sample_log()).verdict
    assert verdict.reason.startswith("“intent” has drifted: UNLOCK")
    assert min(alarm.last.id for alarm in verdict.history) >= verdict.periods[3].id


def test_a_line_dated_in_the_future_does_not_end_a_present_alarm(watched):
    stray = day(0, 1, seed=1)[0] | {"time": "2099-01-01T00:00:00Z"}
    added = watched.add([*day(0, first=0.4), stray])
    assert (added.new, added.unreadable) == (500, 1) and "Line 501 is dated 2099-01-01" in str(added)
    assert watched.verdict.state == "drifted"
