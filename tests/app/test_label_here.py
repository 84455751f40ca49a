"""Labelling a record on the page where it is open, and partial runs."""

import pytest
from playwright.sync_api import expect

from batteries.analysis import queues
from batteries.data import provenance
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.design.edits import change_question
from batteries.design.questions import Choice, Noul, Option
from batteries.store import runs, versions
from batteries.workflows import adding
from batteries.workflows.samples import FIRST_SAMPLE, install_sample
from tests.app.test_labels import labels, saved, stored
from tests.support import sifting
from tests.support.builders import run_of

SPAM = Battery(name="Mail", questions=[Noul(key="spam", instructions="Is it spam?")])


def rows(app):
    return app.main.get_by_role("grid", name="Records", exact=True).locator("tbody tr")


def add(workspace, battery, answers):
    added = adding.add_battery(workspace, battery, "Created", "Mail", answers)
    workspace.release()
    return added


def test_a_corrected_mistake_stays_open_and_in_its_place_and_can_be_undone(app, workspace):
    values = [0.99, 0.9, 0.8, 0.1]
    add(workspace, SPAM, run_of(SPAM, [{"spam": value, "expect": {"spam": False}} for value in values]))
    page = app.open("mistakes")
    app.main.get_by_role("gridcell", name="3 ✗").click()
    app.settle()
    rows(app).nth(1).click()
    expect(page.get_by_role("button", name="spam: false", exact=True)).to_be_visible()
    page.keyboard.press("=")
    saved(page)
    app.sees("2 of 4 (50.0%) labelled answers are wrong")
    app.sees("Records with label false and answer true")
    expect(rows(app)).to_have_count(3)
    expect(rows(app).nth(1)).to_have_attribute("aria-selected", "true")
    expect(page.get_by_role("button", name="spam: true", exact=True)).to_be_visible()
    assert stored(workspace)[1].provenance["chosen"] == {"spam": "corrected"}

    with workspace.reading():  # a key typed before the next record has come is for that record
        rows(app).nth(2).click()
        page.keyboard.press("=")
    workspace.release()
    app.sees("1 of 4 (25.0%) labelled answers is wrong")
    assert [record.expect["spam"] for record in stored(workspace)] == [False, True, True, False]
    page.keyboard.press("Control+z")
    app.sees("2 of 4 (50.0%) labelled answers are wrong")
    assert "chosen" not in stored(workspace)[2].provenance
    app.click("Update the list")
    expect(rows(app)).to_have_count(2)

    app.go("Records")
    rows(app).nth(3).click()
    page.get_by_role("button", name="spam: false", exact=True).click()
    page.keyboard.press("y")
    saved(page)
    assert stored(workspace)[3].expect == {"spam": True} and "chosen" not in stored(workspace)[3].provenance


def test_compare_gives_no_verdict_until_the_changes_are_labelled(app, workspace):
    def answers(battery, value):
        return run_of(battery, [{"spam": 0.1, "expect": {"spam": False}}] + [{"spam": value}] * 8)

    first, record_set = add(workspace, SPAM, answers(SPAM, 0.2))
    second = versions.save(workspace, first, change_question(SPAM, "spam", instructions="Unwanted?"), "Reworded")
    workspace.prefer(f"run:{first.id}", runs.save(workspace, second, record_set.id, answers(second.battery, 0.9)))
    workspace.release()
    page = app.open("compare")
    app.sees("cannot tell yet. 8 changed records have no label.")
    app.main.get_by_text("Label the changed records").click()
    expect(page.locator(".labeller .card")).to_be_visible()
    page.keyboard.type("========")
    saved(page)
    app.sees("better. 8 records fixed and 0 broken.")
    assert provenance.chosen_as(stored(workspace), "picked").sum() == 8


def test_keys_that_run_past_the_records_in_the_browser_wait_for_the_next(app, workspace):
    names = ["card_arrival", "card_not_working", "top_up_failed", *(f"other_{letter}" for letter in "abcdefghij")]
    battery = Battery(name="Bank", questions=[Choice(key="intent", options=[Option(name=name) for name in names])])
    add(workspace, battery, Records.of(Record(f"m{n}", f"text {n}") for n in range(50)))
    page = app.open("labels")
    expect(page.locator(".labeller .card")).to_be_visible()
    with workspace.reading():
        page.keyboard.type("t\n" * 40 + "cnw\ncard1x")
        page.keyboard.press("Backspace")
        page.keyboard.type("card2")
        app.sees("16 keys waiting")
    workspace.release()
    saved(page)
    found = labels(workspace)
    typed = [found[row]["intent"] for row in queues.random_order(50)[: len(found)]]
    assert typed == ["top_up_failed"] * 40 + ["card_not_working", "card_arrival", "card_not_working"]


def test_an_item_is_labelled_where_it_is_open(app, workspace):
    battery, run = sifting.sample()
    add(workspace, battery, run)
    page = app.open("results")
    app.main.get_by_text("Items", exact=True).click()
    app.main.get_by_role("grid", name="Items", exact=True).locator("tbody tr").nth(1).click()
    page.get_by_role("button", name="fits: false").click()
    page.keyboard.press("y")
    saved(page)
    assert stored(workspace)[0].expect["fits"]["jigsaw"] is True
    assert stored(workspace)[0].provenance["chosen"] == {"fits/jigsaw": "corrected"}


@pytest.mark.slow
def test_a_named_sample_is_listed_with_its_accuracy_and_the_rest_is_asked_later(app, workspace):
    install_sample(workspace, FIRST_SAMPLE)
    size = len(stored(workspace))
    app.open("run")
    app.main.get_by_text("Sample", exact=True).click()
    app.fill("Sample size", "20")
    app.type("First try", into="Name of the next run")
    app.click("Run 20 records")
    app.sees(f"The other {size - 20} were not asked.")
    listed = app.main.get_by_role("grid", name="Past runs").locator("tbody tr").first
    expect(listed).to_contain_text("First try")
    expect(listed).to_contain_text("% (")
    expect(listed).to_contain_text(f"sample: 20 answered, {size - 20} not asked")
    expect(app.main.get_by_text("unfinished")).to_have_count(0)
    app.fill("Name of the chosen run", "Second thoughts")
    app.click(f"Ask the other {size - 20} records")
    expect(listed).to_contain_text(f"{size} answered")
    expect(listed).to_contain_text("Second thoughts")
