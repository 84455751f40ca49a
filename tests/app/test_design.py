import json
import re

from playwright.sync_api import expect

from batteries.engine.describe import condition_words
from tests.engine.test_evaluate import QUESTIONS, two_decisions


def open_question(app, key):
    app.main.get_by_role("radio", name=key).first.click()
    app.settle()


def rule_box(app, number):
    return app.page.locator('.st-key-rules [class*="st-key-rule-"]').nth(number - 1)


def option_menu(app, number, action):
    app.click(str(number), app.page.locator(".st-key-editor"))
    app.page.get_by_role("menuitem", name=action).click()
    app.settle()


def test_every_edit_lands_on_its_own_row(app, stored):
    page = app.open("questions")
    open_question(app, "team")
    page.get_by_label("Docstring of option 1").fill("first")
    page.get_by_label("Docstring of option 3").fill("third")
    page.get_by_label("Docstring of option 3").blur()
    app.settle()
    option_menu(app, 2, "Delete")
    app.click("Add an option")
    app.fill("Name of option 3", "d")
    app.fill("Docstring of option 3", "fourth")
    app.click("Duplicate")
    app.fill("Docstring of option 1", "only in the copy")

    original, copy = stored().by_key["team"], stored().by_key["team_2"]
    assert original.body["criteria"] == {"a": "first", "c": "third", "d": "fourth"}
    assert copy.body["criteria"] == {"a": "only in the copy", "c": "third", "d": "fourth"}
    assert json.loads(page.locator("code.language-json").inner_text())["questions"]["team_2"] == copy.body

    page.get_by_role("tab", name="History").click()
    app.settle()
    page.get_by_role("button", name="Page 2").click()
    app.settle()
    app.click("Restore", page.locator(".st-key-version-1"))
    assert stored().questions == QUESTIONS


def test_a_refused_edit_is_explained_and_kept(app, stored):
    page = app.open("questions")
    app.click("Delete")
    app.sees("“angry” is read by rule 1 of “route”")
    app.fill("Key", "team")
    app.sees("Two questions or decisions are named “team”")
    app.go("Rules")
    app.go("Questions")
    expect(page.get_by_label("Key", exact=True)).to_have_value("team")
    app.fill("Key", "upset")

    page.get_by_text("Structured (JSON) wording").click()
    app.settle()
    app.fill("Counts as true", '{"signs": ["shouting"')
    app.sees("Not valid JSON")
    # No blur: a pause in the typing saves it.
    page.get_by_label("Counts as true").fill('{"signs": ["shouting"]}')
    expect(page.locator("code.language-json")).to_contain_text("shouting")
    expect(page.get_by_label("Counts as true")).to_have_value('{"signs": ["shouting"]}')
    assert stored().by_key["upset"].true == {"signs": ["shouting"]}

    open_question(app, "harm")
    app.click("Paste a list")
    app.fill("One rung to a line", "\n".join(f"rung_{n}" for n in range(11)))
    app.click("Replace the list")
    expect(page.get_by_text("the service takes 10")).to_be_visible()
    assert page.get_by_label("One rung to a line", exact=True).input_value().count("\n") == 10


def test_a_long_list_is_pasted_and_users_text_stays_text(app, stored):
    nasty = "![x](http://127.0.0.1:9/x) $5 and $6 :smile: -> <b>"
    app.open("questions")
    open_question(app, "team")
    app.click("Paste a list")
    app.fill("One option to a line", "\n".join(["a", *(f"intent_{n}: about {n}" for n in range(76))]))
    app.click("Replace the list")
    app.sees("77 options")
    app.fill("Key", nasty)
    app.go("Rules")
    assert nasty in rule_box(app, 2).inner_text().replace("\u2060", "")
    assert len(stored().by_id["team"].options) == 77


def test_the_keyboard_keeps_its_place_in_the_editors(app, stored):
    page = app.open("rules")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
            app.settle()

    def focused(label):
        expect(page.locator(":focus")).to_have_accessible_name(re.compile(label))

    page.get_by_role("button", name="Add a rule").focus()
    press("Enter")
    focused("What")
    page.get_by_role("button", name="More").focus()
    press("Enter", "ArrowDown", "Enter")
    focused("More")
    page.get_by_role("combobox", name="Then").fill("hold")
    press("Enter", "Tab")
    focused("Reason")
    press("Tab", "Enter")
    focused("Move up")
    decision = stored().policy.decisions[0]
    assert (decision.rules[1].when.kind, decision.outcome(decision.rules[1].outcome).name) == ("or", "hold")

    app.go("Questions")
    open_question(app, "team")
    page.get_by_role("button", name="Add an option").focus()
    press("Enter")
    focused("Name of option 4")
    page.keyboard.type("rest")
    press("Tab")
    assert stored().by_key["team"].names[-1] == "rest"
    page.get_by_role("button", name="Paste a list").focus()
    press("Enter")
    expect(page.get_by_label("One option to a line", exact=True)).to_be_visible()
    expect(page.get_by_test_id("stPopoverBody")).to_be_focused()
    press("Tab", "Tab")
    focused("One option to a line")


def test_the_rule_editor_reaches_fields_minimums_and_lists(app, stored):
    app.open("rules")
    app.click("Add a rule")
    rule = rule_box(app, 3)

    def reads():
        battery = stored()
        return condition_words(battery, battery.policy.decisions[0].rules[2].when)

    app.choose("What", "The lowest of…", rule)
    assert reads() == "the lowest of (angry confidence, team confidence) < lowest (0.8)"
    app.fill("Threshold", "", rule)
    app.sees("This needs a number")
    app.fill("Threshold", "0", rule)
    assert stored().policy.values == {"angry": 0.7, "sure": 0.5, "lowest": 0}
    app.choose("What", "harm", rule)
    app.choose("Measure", "probability of at least", rule)
    app.choose("Option", "MID", rule)
    assert reads() == "probability that harm is MID or higher ≥ harm_at_least (0.8)"
    app.choose("What", "A record's field", rule)
    app.choose("With", "Text", rule)
    app.fill("Text", "pro", rule)
    app.choose("Comparison", "is none of", rule)
    assert reads() == "field field is none of “pro”"
    app.click("Move up", rule)
    app.click("Delete rule")
    assert stored().policy == two_decisions()
