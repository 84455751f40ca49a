"""A battery and its file, edited on both sides."""

import json
import os

import pytest

from batteries.base.errors import BadInput
from batteries.base.linking import linked
from batteries.base.paths import shipped
from batteries.design import edits
from batteries.design.merge import EditConflict
from batteries.formats.load import import_battery, load_battery
from batteries.formats.original import Original, open_original
from batteries.formats.python.write import write_module
from batteries.store import record_sets, runs, sources, versions
from batteries.workflows import originals
from batteries.workflows.editing import Editor
from batteries.workflows.stored_study import StudyLoader
from tests.support.oracle import TICKET, source

TEXT = source(
    TICKET,
    """
    SURE = 0.85  # measured in spring

    def route(t: Ticket):
        if t.angry.at(0.5) or t.team.value is Team.OTHER:
            return "escalate"
        return "auto" if t.team.certain(SURE) else "review"
    """,
)


class Pair:
    """A file and its battery."""

    def __init__(self, workspace, path, text=TEXT):
        self.workspace, self.path = workspace, path
        path.write_bytes(text.encode())
        self.id = originals.take_up(workspace, path, open_original(path).batteries[0])[0].id

    @property
    def saved(self):
        return versions.load(self.workspace, self.id)

    def in_app(self, edit, *arguments, **changes):
        Editor(self.workspace, self.saved).apply("Edit", lambda battery: edit(battery, *arguments, **changes))

    def in_file(self, old, new):
        assert old.encode() in self.path.read_bytes()
        self.path.write_bytes(self.path.read_bytes().replace(old.encode(), new.encode()))

    def follow(self, keep=None):
        if update := originals.follow(self.workspace, self.id, self.path):
            originals.accept(self.workspace, update, keep)
        return self.saved.battery

    def patch(self):
        return originals.patch_for(self.workspace, self.saved)

    def write(self, patch=None, also=()):
        originals.write_back(self.workspace, self.id, patch or self.patch(), self.path, also)


@pytest.fixture
def pair(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(originals, "_SETTLE_SECONDS", 0)
    return Pair(workspace, tmp_path / "triage.py")


def test_an_edit_in_the_file_is_a_new_version_with_the_same_ids(pair):
    before = pair.saved.battery
    pair.in_file("angry", "cross")
    pair.in_file("BILLING", "MONEY")
    pair.in_file("SURE = 0.85", "SURE = 0.9")
    pair.in_file('TECH = "tech"', 'SALES = "sales"')
    after = pair.follow()
    assert [q.id for q in after.questions] == [q.id for q in before.questions] and after.by_id["angry"].key == "cross"
    assert [(o.id, o.name) for o in after.by_key["team"].options][:2] == [("BILLING", "MONEY"), ("SALES", "SALES")]
    sure = after.policy.threshold_named("SURE")
    assert (sure.value, sure.reference, pair.saved.version) == (0.9, 0.85, 2)
    assert not pair.patch().diff and not pair.patch().left


def test_an_edit_to_a_comment_is_no_version_but_is_kept_by_the_next_patch(pair):
    pair.in_file("spring", "autumn")
    pair.follow()
    assert pair.saved.version == 1
    pair.in_app(edits.set_thresholds, {"SURE": 0.7})
    pair.write()
    assert pair.path.read_text() == TEXT.replace("0.85  # measured in spring", "0.7  # measured in autumn")
    assert originals.follow(pair.workspace, pair.id, pair.path) is None


def test_edits_on_both_sides_are_joined(pair):
    pair.in_app(edits.change_option, "team", "TECH", name="IT", description="Computers")
    pair.in_app(
        edits.change_decision, "route", lambda d: d.replace(outcomes=[o.replace(automatic=False) for o in d.outcomes])
    )
    pair.in_file("money   matters", "Bills")
    joined = pair.follow()
    assert joined.by_key["team"].body["criteria"] == {"BILLING": "Bills", "IT": "Computers", "OTHER": "anything else"}
    assert not any(outcome.automatic for outcome in joined.policy.decisions[0].outcomes)
    pair.write()
    assert import_battery(pair.path).battery.wording_fingerprint == joined.wording_fingerprint
    pair.in_file("Computers", "Laptops")
    assert pair.follow().by_key["team"].option("TECH").description == "Laptops"


@pytest.mark.parametrize(("keep", "wins"), [("file", "Junk?"), ("app", "Unwanted?")])
def test_one_thing_changed_on_both_sides_waits_for_a_choice_and_history_keeps_both(pair, keep, wins):
    pair.in_app(edits.change_question, "spam", instructions="Unwanted?")
    pair.in_app(edits.set_thresholds, {"SURE": 0.6})
    pair.in_file("Spam?", "Junk?")
    pair.in_file("Angry?", "Cross?")
    with pytest.raises(EditConflict, match=r"Both triage\.py and the app have changed spam\."):
        pair.follow()
    battery = pair.follow(keep)
    assert (battery.by_key["spam"].instructions, battery.by_key["angry"].instructions) == (wins, "Cross?")
    assert battery.policy.values["SURE"] == 0.6
    every = (versions.load(pair.workspace, pair.id, n + 1).battery for n in range(pair.saved.version))
    assert {each.by_key["spam"].instructions for each in every} == {"Spam?", "Junk?", "Unwanted?"}
    assert ("Unwanted?" in pair.patch().diff) == (keep == "app")


def test_edits_that_make_no_battery_together_are_a_conflict(pair):
    pair.in_app(edits.delete_question, "spam")
    pair.in_file("t.angry.at", "t.spam.at")
    with pytest.raises(EditConflict):
        pair.follow()
    assert "spam" in pair.follow("file").by_key


def test_a_diff_that_was_applied_by_hand_is_no_conflict(pair):
    pair.in_app(edits.add_option, "team", "made up", after="BILLING")
    pair.in_app(edits.set_thresholds, {"SURE": 0.6})
    before = pair.saved
    pair.path.write_text(pair.patch().after.text)
    assert pair.follow() == before.battery and pair.saved.version == before.version and not pair.patch().diff


def test_another_branch_and_back_keeps_what_was_not_written(pair):
    pair.in_app(edits.change_question, "spam", instructions="Unwanted?")
    before = pair.saved.battery
    pair.path.write_text(
        TEXT.replace("    harm: Score[Harm]\n", "").replace("class Ticket", "class Case").replace(": Ticket", ": Case")
    )
    assert list(pair.follow().by_key) == ["team", "angry", "spam"]
    pair.path.write_text(TEXT)
    assert pair.follow() == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TEXT[: TEXT.index("Angry?")], "Not valid Python at line"),
        ("", "has no battery"),
        (None, "No such file"),
        ("from typesafe_sdk import Noul\nQ = {'wet': Noul(instructions='Wet?')}\n", "none of the questions"),
    ],
)
def test_a_file_that_cannot_be_read_changes_nothing(pair, text, cause):
    pair.path.unlink() if text is None else pair.path.write_text(text)
    with pytest.raises(BadInput, match=cause):
        pair.follow()
    pair.path.write_text(TEXT)
    pair.follow()
    assert pair.saved.version == 1


def test_half_a_save_is_waited_out(pair, monkeypatch):
    pair.path.write_text(TEXT[: TEXT.index("def route")])
    monkeypatch.setattr(originals, "sleep", lambda _: pair.path.write_text(TEXT.replace("Spam?", "Junk?")))
    assert pair.follow().policy.decisions and pair.saved.version == 2


def test_a_file_that_changed_after_the_patch_was_shown_is_not_written(pair):
    pair.in_app(edits.set_thresholds, {"SURE": 0.6})
    shown = pair.patch()
    pair.in_file("spring", "autumn")
    with pytest.raises(BadInput, match="changed since this patch was made"):
        pair.write(shown)
    assert pair.path.read_text() == TEXT.replace("spring", "autumn")
    pair.path.unlink()
    with pytest.raises(BadInput, match="changed since"):
        pair.write(shown)
    assert not pair.path.exists()


def test_writing_keeps_a_link_and_the_mode_and_twice_is_once(workspace, tmp_path):
    (real := tmp_path / "real.py").touch(0o750)
    (tmp_path / "triage.py").symlink_to(real)
    pair = Pair(workspace, tmp_path / "triage.py")
    pair.in_app(edits.add_option, "team", "new")
    shown = pair.patch()
    pair.write(shown)
    pair.write(shown)
    assert pair.path.is_symlink() and real.stat().st_mode & 0o777 == 0o750 and real.read_text().count("NEW =") == 1


def test_a_read_only_file_is_not_replaced(pair, monkeypatch):
    pair.in_app(edits.set_thresholds, {"SURE": 0.6})
    monkeypatch.setattr(os, "access", lambda *_: False)  # root may write anything
    with pytest.raises(BadInput, match="read-only"):
        pair.write()


def test_a_module_beside_the_file_is_followed_and_written_only_if_it_was_named(workspace, tmp_path):
    (wording := tmp_path / "wording.py").write_text('WET = "Is it wet?"\n')
    text = "from typesafe_sdk import Noul\nfrom wording import WET\nQ = {'wet': Noul(instructions=WET)}\n"
    pair = Pair(workspace, tmp_path / "triage.py", text)
    wording.write_bytes('\ufeffWET = "Is it damp?"\r\n'.encode())
    assert pair.follow().by_key["wet"].instructions == "Is it damp?"
    pair.in_app(edits.change_question, "wet", instructions="Is it soaked?")
    assert pair.patch().diff.startswith("--- a/wording.py")
    with pytest.raises(BadInput, match=r"also changes wording\.py"):
        pair.write()
    pair.write(also=[wording])
    assert (wording.read_bytes().decode(), pair.path.read_text()) == ('\ufeffWET = "Is it soaked?"\r\n', text)


def test_a_moved_file_keeps_its_battery_and_a_copy_gets_its_own(pair, tmp_path):
    assert Pair(pair.workspace, tmp_path / "copy.py").id != pair.id
    pair.path.unlink()
    assert Pair(pair.workspace, tmp_path / "moved.py").id == pair.id


def test_an_upload_is_recognised_even_if_an_earlier_release_stored_it(workspace):
    first = Original("battery.py", TEXT)
    saved = versions.create(workspace, first.batteries[0].battery.replace(name="Mine"))
    workspace.execute(
        "INSERT INTO battery_sources (battery, file_name, text) VALUES (?, 'battery.py', ?)", saved.id, TEXT
    )
    again = Original("triage.py", TEXT.replace("Spam?", "Junk?"), "Ticket")
    assert originals.earlier_imports(workspace, again.batteries[0]) == [saved.id]
    battery = originals.accept(workspace, originals.update_from(workspace, saved.id, again)).battery
    assert (battery.name, battery.by_key["spam"].instructions) == ("Mine", "Junk?")
    assert sources.load(workspace, saved.id).original == again


def test_the_app_command_opens_on_the_files_battery(cli, workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("batteries.cli.app.serve", lambda _: None)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    (path := tmp_path / "triage.py").write_text(TEXT)
    assert "the new battery “Ticket”" in cli("app", path)[2] and "again the battery" in cli("app", path)[2]
    assert linked() == (workspace.preference("battery"), path, ()) and len(versions.names(workspace)) == 1
    assert cli("app", tmp_path / "none.py")[0] == cli("app", path, tmp_path / "none.py")[0] == 2


def test_adding_a_file_again_adds_to_its_battery(cli, pair, tmp_path):
    answers = {"angry": {"type": "noul", "noul": 0.9}}
    (log := tmp_path / "log.jsonl").write_text(json.dumps({"state": "Hi", "model": "jev-1.14.0", "answers": answers}))
    pair.in_file("Spam?", "Junk?")
    assert "triage.py has a new version of “Ticket”" in cli("add", pair.path, log)[2]
    pair.in_app(edits.change_question, "angry", instructions="Cross?")
    assert cli("add", pair.path, log)[0] == 0
    assert [run.version for run in runs.listing(pair.workspace, pair.id).values()] == [2, 2]
    pair.in_file("Angry?", "Livid?")
    code, _, told = cli("add", pair.path, log, "--same-wording")
    assert code == 2 and "Both triage.py and the app have changed angry" in told and pair.saved.version == 3
    assert cli("add", pair.path, log, "--same-wording", "--new")[0] == 0 and len(versions.names(pair.workspace)) == 2


def test_labels_and_answers_follow_a_question_that_is_renamed_in_the_file(cli, workspace, tmp_path):
    sample, path = shipped("sample_data") / "support", tmp_path / "support.py"
    path.write_text(text := write_module(load_battery(sample / "battery.json")))
    assert cli("add", path, sample / "recording.jsonl")[0] == 0
    [battery_id] = versions.names(workspace)

    def study():
        [info], saved = runs.listing(workspace, battery_id).values(), versions.load(workspace, battery_id)
        return StudyLoader(workspace).study(saved, info, record_sets.listing(workspace)[info.record_set], None).whole

    before = study()
    path.write_text(text.replace("wants_refund", "refund_asked").replace("FURIOUS", "LIVID"))
    originals.accept(workspace, originals.follow(workspace, battery_id, path))
    after = study()
    assert "refund_asked" in after.battery.by_key and not after.stale and after.tallies == before.tallies
    assert all((after.labels.codes[key] == codes).all() for key, codes in before.labels.codes.items())
    assert (after.labels.codes["wants_refund"] >= 0).any() and (after.labels.codes["mood"] == 2).any()
