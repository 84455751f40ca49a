from functools import partial

import pytest

from batteries.base.errors import BadInput, BatteriesError
from batteries.design import edits
from batteries.design.drafts import WordingPart, changed_parts
from batteries.design.examples import add_example, examples_of, prose_of, set_prose
from batteries.design.merge import EditConflict
from batteries.design.questions import Option
from batteries.store import deletion, question_drafts, versions
from batteries.workflows import drafting
from batteries.workflows.drafting import DraftEditor
from batteries.workflows.editing import Editor
from tests.support.examples import BARE, with_examples


def changing(change, *arguments, question="queue"):
    return lambda battery: edits.with_question(battery, change(battery.by_id[question], *arguments))


describing, adding = partial(changing, set_prose), partial(changing, add_example)


class Tabs:
    """Each call looks at the workspace afresh, as a redraw does."""

    def __init__(self, workspace, battery=BARE):
        self.workspace, self.id = workspace, versions.create(workspace, battery).id

    @property
    def saved(self):
        return versions.load(self.workspace, self.id)

    @property
    def queue(self):
        return self.saved.battery.by_id["queue"]

    def drafts(self, question="queue"):
        return list(question_drafts.listing(self.workspace, self.id, question).values())

    def edit(self, change):
        Editor(self.workspace, self.saved).apply("Edited", change)

    def start(self, *changes, question="queue", like=None):
        editor = DraftEditor(self.workspace, self.saved, drafting.start(self.workspace, self.id, question, like))
        for change in changes:
            editor.apply("", change)
        return editor

    def open(self, position=0, question="queue"):
        return DraftEditor(self.workspace, self.saved, self.drafts(question)[position])


@pytest.fixture
def tabs(workspace):
    return Tabs(workspace)


def test_a_draft_is_no_version_until_it_is_kept_and_keeping_can_be_undone(tabs):
    tabs.start(describing("billing", "Money."), adding("login", "Locked out"))
    assert (tabs.saved.version, tabs.saved.battery) == (1, BARE)

    seen = tabs.open()
    undo = seen.keep()
    assert (tabs.queue, tabs.saved.version, tabs.drafts()) == (seen.question, 2, [])
    with pytest.raises(EditConflict, match="already kept or discarded"):
        seen.keep()

    undo()
    assert tabs.saved.battery == BARE and tabs.open().question == seen.question


def test_a_draft_is_stored_exactly(workspace):
    tabs = Tabs(workspace, with_examples())
    prose = {"z": 1, "a": [1.5, None, "é"]}
    editor = tabs.start(describing("shipping", prose), adding("billing", {"b": "1", "a": "2"}))
    assert tabs.open().question.fingerprint == editor.question.fingerprint != tabs.queue.fingerprint


def test_a_draft_follows_the_battery_in_all_that_it_does_not_change(tabs):
    tabs.start(adding("billing", "Charged twice"), describing("login", "Passwords."))
    tabs.edit(describing("billing", "Money."))
    tabs.edit(partial(edits.delete_option, question_id="queue", option_id="login"))
    tabs.edit(partial(edits.add_option, question_id="queue", option_id="other"))
    tabs.edit(lambda battery: edits.change_question(battery, "queue", key="team"))

    editor = tabs.open()
    assert editor.draft.conflicts(editor.present) == []
    editor.keep()
    assert (tabs.queue.key, tabs.queue.names) == ("team", ("billing", "shipping", "NEW"))
    assert (prose_of(tabs.queue, "billing"), examples_of(tabs.queue, "billing")) == ("Money.", ("Charged twice",))


def test_keep_overwrites_another_rewording_only_once_that_has_been_shown(tabs):
    unaware = tabs.start(describing("billing", "Mine."))
    tabs.edit(describing("billing", "Theirs."))
    unaware.apply("", describing("login", "Typed meanwhile."))
    with pytest.raises(EditConflict, match="Nothing was kept"):
        unaware.keep()
    assert prose_of(tabs.queue, "billing") == "Theirs."

    warned = tabs.open()
    assert warned.draft.conflicts(warned.present) == [WordingPart("prose", "billing")]
    warned.keep()
    assert [prose_of(tabs.queue, member) for member in ("billing", "login")] == ["Mine.", "Typed meanwhile."]


def test_two_tabs_on_one_draft_are_merged_and_neither_keeps_or_discards_what_it_has_not_seen(tabs):
    one, other = tabs.start(), tabs.open()
    one.apply("", describing("billing", "Money."))
    other.apply("", adding("billing", "Charged twice"))
    with pytest.raises(EditConflict):
        other.apply("", describing("billing", "Invoices."))
    for action in (one.keep, one.discard):
        with pytest.raises(EditConflict, match="changed the draft"):
            action()
    assert list(changed_parts(tabs.queue, tabs.open().question).values()) == ["Money.", ("Charged twice",)]


@pytest.mark.parametrize("ending", ["keep", "discard"])
def test_typing_in_a_draft_that_another_tab_has_ended_brings_it_back(tabs, ending):
    typing = tabs.start(describing("billing", "Money."))
    getattr(tabs.open(), ending)()
    tabs.start(describing("shipping", "Parcels."))
    typing.apply("", describing("billing", "Money matters."))
    assert [draft.name for draft in tabs.drafts()] == ["Draft 1", "Draft 2"]
    assert prose_of(tabs.open(1).question, "billing") == "Money matters." != prose_of(tabs.queue, "billing")


def test_an_untouched_draft_is_used_again_and_a_changed_one_is_copied(tabs):
    assert tabs.start().draft.id == tabs.start().draft.id
    with pytest.raises(BadInput, match="no changes"):
        tabs.open().keep()
    first = tabs.start(describing("billing", "Money."))
    second = tabs.start(describing("login", "Passwords."), like=first.draft)
    assert changed_parts(first.question, second.question) == {("prose", "login"): "Passwords."}
    undo = tabs.open(0).discard()
    assert len(tabs.drafts()) == 1
    undo()
    undo()
    assert sorted(draft.name for draft in tabs.drafts()) == ["Draft 1", "Draft 2"]


def test_a_draft_changes_only_wording(tabs):
    editor = tabs.start()
    pasted = partial(edits.merge_options, question_id="queue", keep_others=True)
    with pytest.raises(BadInput, match="only wording"):
        editor.apply("", partial(pasted, pasted=[Option(name="other")]))
    editor.apply("", adding("login", "Locked out"))
    editor.apply("", partial(pasted, pasted=[Option(name="login", description="Passwords.")]))
    assert editor.question.option("login").description == {"description": "Passwords.", "examples": ["Locked out"]}


def test_a_name_that_the_battery_has_since_taken_is_left_out(tabs):
    def renaming(option):
        return lambda battery: edits.change_option(battery, "queue", option, name="money")

    tabs.start(renaming("billing"), describing("login", "Passwords."))
    tabs.edit(renaming("shipping"))
    assert changed_parts(tabs.queue, tabs.open().question) == {("prose", "login"): "Passwords."}


def test_a_noul_can_trade_its_question_for_criteria(tabs):
    emptied = changing(lambda question: question.replace(instructions=None), question="urgent")
    tabs.start(describing("true", "Work has stopped.", question="urgent"), emptied, question="urgent")
    tabs.edit(lambda battery: edits.change_question(battery, "urgent", key="pressing"))
    tabs.open(question="urgent").keep()
    kept = tabs.saved.battery.by_key["pressing"]
    assert (kept.instructions, kept.true) == (None, "Work has stopped.")


def test_edits_of_the_battery_can_be_set_aside_as_a_draft(tabs, workspace):
    earlier = tabs.queue
    tabs.edit(describing("billing", "Money."))
    tabs.edit(lambda battery: edits.change_question(battery, "queue", key="team"))
    reworded = tabs.queue
    assert drafting.can_set_aside(reworded, earlier)
    drafting.set_aside(Editor(workspace, tabs.saved), earlier)
    assert (tabs.queue.key, tabs.queue.fingerprint, tabs.open().question) == ("team", earlier.fingerprint, reworded)
    tabs.edit(partial(edits.move_option, question_id="queue", option_id="billing", by=1))
    assert not drafting.can_set_aside(tabs.queue, earlier)


def test_drafts_go_with_their_battery(tabs, workspace):
    editor = tabs.start(adding("login", "Locked out"))
    deletion.delete_battery(workspace, tabs.id)
    with pytest.raises(BatteriesError, match="no longer in the workspace"):
        editor.apply("", describing("login", "Passwords."))
    assert question_drafts.questions(workspace) == []
