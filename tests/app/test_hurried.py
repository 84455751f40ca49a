"""The editors in two tabs, under someone who does not wait for a slow server."""

import pytest
from playwright.sync_api import expect

from batteries.design import edits
from batteries.design.questions import Option
from batteries.store import versions
from tests.app.test_design import open_question, rule_box


@pytest.fixture
def app(app):
    app.slow = 0.5
    return app


def operators(battery):
    return [(rule.when.left.question, rule.when.op) for rule in battery.policy.decisions[0].rules]


def test_typing_over_another_tabs_wording_saves_nothing_until_the_user_chooses(app, workspace, stored):
    app.open("questions")
    other = app.second_tab("questions")
    app.fill("Question", "Theirs?")
    other.type("Mine", into="Question")
    other.sees("Another tab changed this to “Theirs?”")
    other.type(" too?")
    other.settle()
    expect(other.box("Question")).to_have_value("Mine too?")
    assert stored().by_id["angry"].instructions == "Theirs?"
    other.click("Keep mine")
    assert stored().by_id["angry"].instructions == "Mine too?"

    # The redraw that brings the other tab's wording arrives while this one is typing over the old.
    with workspace.reading():  # the app cannot have the file meanwhile
        app.type("shouts", into="Counts as true")
        app.type("Is the", into="Question")
    workspace.release()
    app.type(" writer really that angry today?", delay=60)
    app.sees("Another tab changed this to “Mine too?”")
    app.settle()
    app.click("Take theirs")
    expect(app.box("Question")).to_have_value("Mine too?")
    assert (stored().by_id["angry"].instructions, stored().by_id["angry"].true) == ("Mine too?", "shouts")


def test_a_rule_is_edited_wherever_it_went_and_deleted_once_with_undo(app, stored):
    app.open("rules")
    other = app.second_tab("rules")
    other.click("Edit", rule_box(other, 1))
    app.click("Edit", rule_box(app, 2))
    app.click("Move up")
    other.choose("Comparison", "<")
    assert operators(stored()) == [("team", "<"), ("angry", "<")]

    app.type("0.63\n", into="Threshold")
    app.settle()
    before = stored().policy
    app.choose("Measure", "top probability")
    app.choose("Measure", "confidence")
    assert stored().policy.decisions == before.decisions and stored().policy.values == {"angry": 0.7, "sure": 0.63}
    app.fill("Threshold", "60")
    app.sees("“sure” must be from 0 to 1")
    app.type("hold\tthen ask\t", into="Then")
    app.settle()
    route = stored().policy.decisions[0]
    assert (route.outcome(route.rules[0].outcome).name, route.rules[0].reason) == ("hold", "then ask")

    app.click("Edit", rule_box(app, 2))
    app.double_click("Delete rule")
    app.settle()
    assert operators(stored()) == [("team", "<")]
    other.type("too late\t", into="Reason")
    other.sees("Reason: “too late” is not saved")
    other.go("Questions")
    other.sees("Reason: “too late” is not saved")
    app.double_click("Undo", after_redraw=True)
    app.settle()
    assert stored().policy.decisions[0] == route

    app.page.get_by_role("tab", name="Named thresholds").click()
    app.type("anger\t0.65\n", into="Threshold name", within=app.page.locator(".st-key-threshold-angry"))
    app.settle()
    assert stored().policy.values == {"anger": 0.65, "sure": 0.63}


def test_what_is_typed_ahead_on_the_questions_page_lands_where_it_was_meant(app, workspace, stored):
    [saved] = [versions.load(workspace, each) for each in versions.names(workspace)]
    many = [Option(name=f"{'virtual' if n in (40, 50) else 'card'}_{n}") for n in range(74)]
    versions.save(workspace, saved, edits.merge_options(saved.battery, "team", many, keep_others=True), "Pasted")
    workspace.release()
    app.open("questions?question=team")
    app.type("sender\nchannel\n", into="State fields")
    app.type("virtual", into="Find an option")
    app.type("plastic\tA card that can be held, and that takes a while to describe.\t", into="Name of option 44")
    app.button("Add an option").click()
    app.type("other things\tAll the rest")
    app.box("Docstring of option 78").wait_for()
    app.settle()
    assert stored().fields == ("sender", "channel")
    described = {option.name: option.description for option in stored().by_id["team"].options if option.description}
    assert described == {
        "plastic": "A card that can be held, and that takes a while to describe.",
        "other things": "All the rest",
    }
    assert len(stored().by_id["team"].options) == 78

    app.type("rest", into="Name of option 78")
    app.settle()
    app.reload()
    assert stored().by_id["team"].names[-1] == "rest"

    app.type("a bad edit\t", into="Docstring of option 3")
    app.page.get_by_role("tab", name="History").click()
    app.sees("a bad edit")
    app.settle()
    app.double_click("Undo edit")
    app.settle()
    team = stored().by_id["team"]
    assert (team.options[2].description, team.names[-1]) == (None, "rest")

    open_question(app, "harm")
    app.click("Duplicate")
    app.click("Duplicate")
    for after_redraw in (False, True):
        app.double_click("Delete", after_redraw=after_redraw)
        app.settle()
        open_question(app, "harm")
    assert len(stored().questions) == 3


def test_creating_and_saving_happen_once_however_often_they_are_clicked(app, workspace):
    app.open("thresholds")
    app.type("0.55\n", into="intent_confidence, exact value")
    app.settle()
    app.type("60\n", into="intent_confidence, exact value")
    app.sees("must be from 0 to 1")
    app.click("Save this setting")
    app.type("bold", into="Name of the setting")
    app.double_click("Save")
    expect(app.page.get_by_text("Saved as “bold”")).to_be_visible()
    app.page.keyboard.press("Escape")
    app.settle()
    app.type("0.45\n", into="intent_confidence, exact value")
    app.go("New battery")
    app.main.get_by_text("From nothing", exact=True).click()
    app.type("Only one\n\n", into="Name")
    expect(app.page.locator("h1")).to_have_text("Questions")
    app.go("New battery")
    app.double_click("Create battery")
    expect(app.page.locator("h1")).to_have_text("Questions")
    app.settle()
    sample, *_ = names = versions.names(workspace)
    assert list(names.values())[1:] == ["Only one", "My battery"]
    assert versions.settings(workspace, sample)["bold"]["intent_confidence"] == 0.55
    assert versions.load(workspace, sample).battery.policy.values["intent_confidence"] == 0.45


def test_a_double_click_deletes_one_decision_which_undo_brings_back(app, stored):
    app.open("rules")
    for _ in range(2):
        app.click("Add a decision")
    before = stored().policy.decisions
    app.double_click("Delete decision", after_redraw=True)
    app.settle()
    assert stored().policy.decisions == before[:-1]
    app.click("Undo")
    assert stored().policy.decisions == before
