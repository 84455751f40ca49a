"""The wording that a recording without fingerprints is taken to answer."""

import hashlib
import json
import os
import threading

import pytest

from batteries.backends.runner import ask
from batteries.backends.scripted import Scripted
from batteries.formats.recording import write_recording
from batteries.store import scripts, versions
from batteries.workflows.recordings import load_run, read_upload, save_script, upload_wording
from tests.support.running import BATTERY, LATE, parcels, write_inputs

FIRST = BATTERY.replace(questions=[LATE])
REWORDED = BATTERY.replace(questions=[LATE.replace(instructions="Is it early?")])


def log(size, late=0.9, **more):
    answers = {"late": {"type": "noul", "noul": late}}
    return "".join(
        json.dumps({"state": {"text": f"parcel {n}"}, "answers": answers} | more) + "\n" for n in range(size)
    )


def lines(*numbers):
    every = log(max(numbers) + 1).splitlines(keepends=True)
    return "".join(every[number] for number in numbers).encode()


@pytest.fixture
def path(tmp_path, workspace):
    (tmp_path / "log.jsonl").write_text(log(200))
    return tmp_path / "log.jsonl"


@pytest.mark.parametrize(
    "later",
    [
        pytest.param(log(201).encode(), id="appended to"),
        pytest.param(log(900).encode(), id="grown past its opening"),
        pytest.param(log(20).encode(), id="its start"),
        pytest.param(lines(*range(50, 200)), id="its end"),
        pytest.param(lines(*range(150, 400)), id="rotated"),
        pytest.param(lines(*range(199, -1, -1)), id="sorted"),
        pytest.param(lines(*range(3, 200, 7)), id="filtered"),
        pytest.param(lines(201, 200, *range(200)), id="newest first"),
        pytest.param(log(200, expect={"late": True}).encode(), id="labelled"),
        pytest.param(log(200).replace("\n", "\r\n").encode("utf-16"), id="saved on Windows"),
    ],
)
def test_a_log_stays_stale_after_a_rewording_however_it_has_changed(path, later):
    assert load_run(FIRST, path).counts.answered == 200
    path.write_bytes(later)
    run = load_run(REWORDED, path)
    assert run.counts.stale == len(run)
    assert load_run(FIRST.replace(questions=[LATE.replace(key="overdue")]), path).counts.answered == len(run)


@pytest.mark.parametrize("alike", [range(5), range(195, 200), range(150)], ids=["start", "end", "most"])
def test_a_log_of_new_answers_is_another_recording(path, alike):
    load_run(FIRST, path)
    path.write_bytes(lines(*alike) + log(200, late=0.2).encode())
    assert load_run(REWORDED, path).counts.answered == len(alike) + 200


def test_commands_always_say_that_wording_is_assumed_and_how_to_correct_it(cli, path, tmp_path):
    replay = *write_inputs(tmp_path, 200, FIRST), "--script", path
    report = "report", tmp_path / "battery.json", path
    for command in (report, report, replay):
        code, _, said = cli(*command)
        assert code == 0 and "assumed to answer the present wording of late" in said
    write_inputs(tmp_path, 200, REWORDED)
    path.write_text(log(201))
    code, _, said = cli(*report)
    assert code == 1 and "earlier wording of late" in said and "--same-wording" in said
    assert cli(*replay)[0] == 1
    assert cli(*replay, "--same-wording")[0] == cli(*report)[0] == 0
    assert not list(tmp_path.glob("*.stamps"))


def test_a_recording_with_fingerprints_leaves_the_workspace_alone(cli, path, tmp_path, monkeypatch):
    path.write_text("".join(write_recording(load_run(FIRST, path))))
    monkeypatch.setenv("BATTERIES_WORKSPACE", str(tmp_path / "untouched/workspace.duckdb"))
    for command in ([*write_inputs(tmp_path, 3, FIRST), "--script", path], ["report", tmp_path / "battery.json", path]):
        code, _, said = cli(*command)
        assert code == 0 and "assumed" not in said
    assert not (tmp_path / "untouched").exists()


def test_a_workspace_that_cannot_be_used_does_not_stop_a_report(path, monkeypatch, caplog):
    monkeypatch.setenv("BATTERIES_WORKSPACE", str(path / "workspace.duckdb"))
    assert load_run(FIRST, path).counts.answered == 200
    assert "A rewording would go unnoticed" in caplog.text


def test_a_pipe_is_known_like_a_file(path, tmp_path):
    load_run(FIRST, path)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(log(15_000),), daemon=True).start()
    assert load_run(REWORDED, pipe).counts.stale == 15_000


@pytest.mark.parametrize("then", [log(200), log(200).rstrip(), log(15_000)], ids=["whole", "unended", "long"])
def test_the_ties_of_the_stamps_folder_are_carried_over(workspace, path, tmp_path, then):
    (folder := tmp_path / "workspace.duckdb.stamps").mkdir()
    name = hashlib.sha256(then.encode()[: 2**20]).hexdigest()[:16]
    (folder / f"{name}.json").write_text(json.dumps({"late": LATE.fingerprint}))
    (folder / "damaged.json").write_text("{")
    path.write_text(log(15_001))
    for _ in range(2):
        assert load_run(REWORDED, path).counts.stale == 15_001 and not folder.exists()
    assert load_run(REWORDED, path, same_wording=True).counts.stale == load_run(REWORDED, path).counts.stale == 0


def upload(workspace, saved, text, **options):
    return read_upload(workspace, saved, text.encode(), text.splitlines(), **options).counts


def test_an_upload_after_a_rewording_is_stale_unless_the_user_says_otherwise(workspace):
    saved, text = versions.create(workspace, FIRST), log(3)
    saved = versions.save(workspace, saved, FIRST.replace(name="Renamed"), "Renamed")
    assert upload_wording(workspace, saved, text.encode(), text.splitlines()).assumed == ["late"]
    saved = versions.save(workspace, saved, REWORDED, "Reworded")
    assert upload_wording(workspace, saved, text.encode(), text.splitlines()).stale == ["late"]
    assert upload(workspace, saved, text).stale == 3
    assert not workspace.rows("FROM recording_ties")
    assert upload(workspace, saved, text, same_wording=True).answered == upload(workspace, saved, text).answered == 3


def test_the_app_and_the_command_line_share_their_ties(workspace, path):
    upload(workspace, versions.create(workspace, FIRST), log(200))
    assert load_run(REWORDED, path).counts.stale == 200
    saved = versions.create(workspace, REWORDED)
    script_id = save_script(workspace, saved, "Log", path.read_bytes(), None)

    def replay():
        return ask(REWORDED, parcels(4), Scripted(scripts.load(workspace, saved, script_id))).counts

    assert replay().stale == 4
    scripts.tie_to_present_wording(workspace, saved, script_id)
    assert replay().answered == 4
