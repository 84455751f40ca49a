"""Adding records to a battery in the workspace, as the Records page does."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from batteries.base.errors import BadInput
from batteries.data.request import state_for
from batteries.formats.load import load_battery
from batteries.formats.records.roles import suggest_roles
from batteries.formats.records.source import read_source
from batteries.formats.records.table import Table
from batteries.store import record_sets, runs, versions
from batteries.workflows import adding
from batteries.workflows.adding import Addition, Recording
from batteries.workflows.records import ReadOptions, preview
from tests.support.tickets import BATTERY, write_battery


def add(workspace, saved, data, addition=None, **wording):
    """With every choice left at its default."""
    battery = saved.battery
    source = read_source(data, "", battery, ReadOptions())
    roles = suggest_roles(source, battery) if isinstance(source, Table) else {}
    take = adding.takes_fields(workspace, saved, source, roles) is True
    found = preview(source, roles, battery.replace(fields=()) if take else battery)
    recording = Recording(data, **wording)
    return (addition or Addition()).save(workspace, saved, "Set", found, take_fields=take, recording=recording)


def columns(workspace, added):
    info = runs.listing(workspace, added.saved.id)[added.run_id]
    return runs.load(workspace, info, record_sets.load(workspace, added.record_set)).current(added.saved.battery)


def logged(*states):
    lines = (
        {"state": state, "answers": {"urgent": {"type": "noul", "noul": n / 10}}} for n, state in enumerate(states)
    )
    return "\n".join(map(json.dumps, lines)).encode()


def test_a_pasted_line_does_not_name_the_field_for_good(workspace, shared):
    folder = shared / "recordings/support_triage"
    saved = versions.create(workspace, load_battery(folder / "battery.py"))
    pasted = add(workspace, saved, b"I was charged twice")
    table = add(workspace, pasted.saved, (folder / "records.csv").read_bytes())
    recorded = add(workspace, table.saved, (folder / "recording.jsonl").read_bytes())
    battery = recorded.saved.battery
    assert columns(workspace, recorded)[battery.by_key["queue"].id].answered.sum() == 200
    assert (
        record_sets.load(workspace, table.record_set).states == record_sets.load(workspace, recorded.record_set).states
    )
    assert state_for(battery, record_sets.load(workspace, pasted.record_set), 0) == '{"message":"I was charged twice"}'


def test_a_field_that_the_battery_came_with_is_kept(workspace):
    saved = versions.create(workspace, BATTERY.replace(fields=["text"]))
    assert add(workspace, saved, b"message,queue\nLost card,billing\n").saved == saved


def test_a_battery_that_sends_bare_text_takes_no_fields(workspace):
    saved = versions.create(workspace, BATTERY.replace(text_state=True))
    assert add(workspace, saved, b"message,queue\nLost card,billing\n").saved == saved


def test_an_old_recording_is_stale_after_a_rewording_unless_the_user_says_otherwise(workspace):
    first, data = versions.create(workspace, BATTERY.replace(fields=["text"])), logged({"text": "a"}, {"text": "b"})
    questions = [q.replace(instructions="Can it wait?") if q.key == "urgent" else q for q in BATTERY.questions]
    saved = versions.save(workspace, first, first.battery.replace(questions=questions), "Reworded")
    urgent = saved.battery.by_key["urgent"].id
    assert columns(workspace, add(workspace, saved, data))[urgent].stale.all()
    assert columns(workspace, add(workspace, saved, data, same_wording=True))[urgent].answered.all()


def test_answers_stay_with_their_records_when_empty_ones_are_skipped(workspace):
    added = add(workspace, versions.create(workspace, BATTERY), logged({"text": "a"}, {"text": ""}, {"text": "c"}))
    assert columns(workspace, added)[BATTERY.by_key["urgent"].id].value.tolist() == [0, 0.2]


def test_a_second_click_saves_nothing_more(workspace):
    saved, addition = versions.create(workspace, BATTERY), Addition()
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: add(workspace, saved, logged({"text": "a"}), addition), range(2))
    assert first is second and len(record_sets.listing(workspace)) == len(runs.listing(workspace, saved.id)) == 1


def test_a_save_that_fails_leaves_the_battery_as_it_was(workspace, monkeypatch):
    def full(*_):
        raise BadInput("The disk is full.")

    saved = versions.create(workspace, BATTERY)
    monkeypatch.setattr(runs, "save", full)
    with pytest.raises(BadInput, match="full"):
        add(workspace, saved, logged({"text": "a"}))
    assert versions.load(workspace, saved.id).version == 1 and not record_sets.listing(workspace)


def test_the_command_tells_namesakes_apart_and_keeps_a_recording_stale(cli, workspace, tmp_path):
    (path := tmp_path / "log.jsonl").write_bytes(logged({"text": "a"}))
    assert "Added “Tickets” with 1 record" in cli("add", write_battery(tmp_path / "a.json", BATTERY), path)[2]
    questions = [q.replace(instructions="Can it wait?") if q.key == "urgent" else q for q in BATTERY.questions]
    reworded = write_battery(tmp_path / "b.json", BATTERY.replace(questions=questions))
    told = cli("add", reworded, path)[2]
    assert "“Tickets #" in told and "“log #" in told and "stale" in told
    assert "stale" not in cli("add", reworded, path, "--same-wording")[2]
