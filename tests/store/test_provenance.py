"""Provenance and undoable edits as 0.2.0 stored them, in JSON, after their move into columns."""

import json
from pathlib import Path

import duckdb
import pytest

from batteries.data import provenance
from batteries.store import label_edits, record_sets, versions
from batteries.workflows import labelling

RELEASE = Path(__file__).with_name("workspaces") / "0.2.0"
#: Its set with sealed, seen, picked and undoable labels and keys of the user's own, and that set's battery.
MIXED, BATTERY = "454d390573d0", "4524edc18b1b"
UNNOTED = {"sealed": False, "crm": {"seen": "x"}}


@pytest.fixture
def old(workspace):
    """A connection to the workspace's file, which is migrated when it is first used after that is closed."""
    with duckdb.connect(workspace.path) as connection:
        connection.execute(f"IMPORT DATABASE '{RELEASE}'")
        yield connection


def loaded(workspace):
    return record_sets.load(workspace, record_sets.listing(workspace)[MIXED])


def test_every_key_survives_and_open_labels_that_were_never_noted_as_seen_stop_certifying(old, workspace):
    query = "SELECT provenance FROM records WHERE record_set = ? ORDER BY row"
    before = [json.loads(text) for (text,) in old.execute(query, [MIXED]).fetchall()]
    old.close()
    assert before.count(UNNOTED) == 4
    wanted = [each | {"seen": provenance.EARLIER} if each == UNNOTED else each for each in before]
    assert [record.provenance for record in loaded(workspace)] == wanted

    saved = versions.load(workspace, BATTERY)
    first, *rest = saved.battery.questions
    reworded = saved.battery.replace(questions=[first.replace(instructions="Other words?"), *rest])
    versions.save(workspace, saved, reworded, "Reword")
    records = loaded(workspace)
    certifying = provenance.labelled(records) & provenance.where(records, lambda each: each.seen != provenance.EARLIER)
    assert certifying.tolist() == [each.get("sealed", False) for each in before]


def test_any_json_of_the_users_own_survives(old, workspace):
    own = {"a": None, "b": [1.0, 1e-7, 2**63, {"seen": None}], "Seen": "x", "": "é\n"}
    whole = {"sealed": True, "chosen": {'a/b~"c': "picked", "team": "given"}, **own}
    old.execute("UPDATE records SET provenance = ? WHERE record_set = ? AND row = 5", [json.dumps(whole), MIXED])
    old.close()
    assert loaded(workspace)[5].provenance == whole


def test_each_stored_edit_is_undone_to_what_it_replaced(old, workspace):
    # Three more edits of one record, as that release logged them: each with the whole record before it.
    odd = 'a/b~"*'
    steps = [({"team": "post"}, {}), ({"team": "post", odd: [1, "x"]}, {odd: "picked"}), ({odd: None}, {odd: "random"})]
    for revision, (expect, chosen) in enumerate(steps, 10):
        stamp = json.dumps({"sealed": True, "chosen": chosen})
        old.execute("INSERT INTO label_edits VALUES (?, ?, 5, ?, ?)", [MIXED, revision, json.dumps(expect), stamp])
    old.execute("UPDATE record_sets SET revision = 20 WHERE id = ?", [MIXED])
    query = "SELECT list((row, expect, provenance)) FROM label_edits WHERE record_set = ? GROUP BY revision"
    edits = old.execute(f"{query} ORDER BY revision DESC", [MIXED]).fetchall()
    old.close()

    assert len(edits) == 5
    for (replaced,) in edits:
        assert labelling.undo(workspace, MIXED) == sorted(row for row, _, _ in replaced)
        records = loaded(workspace)
        for row, expect, stamp in replaced:
            assert records[row].expect == {k: v for k, v in json.loads(expect).items() if v is not None}
            assert records[row].provenance.get("chosen", {}) == json.loads(stamp).get("chosen", {})
    assert not label_edits.latest(workspace, MIXED, 1)
