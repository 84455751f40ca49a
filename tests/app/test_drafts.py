"""Rewording on the Questions page: drafts, Try, examples and Improve."""

import pytest
from playwright.sync_api import expect

from batteries.backends.runner import ask
from batteries.data.records import Records
from batteries.design.examples import all_examples, prose_of
from batteries.store import bindings, question_drafts, record_sets, runs, versions
from tests.support.examples import BARE, TOPICS, WordOverlap, tickets

SEALED = range(0, 90, 2)


def model(body):
    """Picks the option whose description has a record's topic, and otherwise the first."""
    topic, answers = body["state"]["text"].split()[1], {}
    for key, question in body["questions"].items():
        if question["type"] == "noul":
            answers[key] = {"type": "noul", "noul": 0.1}
            continue
        options = question["criteria"]
        pick = next((name for name, described in options.items() if topic in str(described)), "billing")
        spread = dict.fromkeys(options, 0.0) | {pick: 1.0}
        answers[key] = {"type": "choice", "choice": pick, "confidence": 1.0, "probabilities": spread}
    return answers


class Stored:
    """A battery that has been run, and that gets all but its billing tickets wrong."""

    def __init__(self, workspace):
        records = Records.of(tickets(90, provenance=lambda number: {"sealed": number in SEALED}))
        self.workspace, saved = workspace, versions.create(workspace, BARE.replace(model="jev-1.14.0"))
        self.id, record_set = saved.id, record_sets.save(workspace, "Tickets", records)
        bindings.attach(workspace, saved.id, saved.battery, record_set.id)
        workspace.prefer(f"records:{saved.id}", record_set.id)
        runs.save(workspace, saved, record_set.id, ask(saved.battery, records, WordOverlap()))
        workspace.release()

    def read(self):
        """Give the battery's version, its Choice, and that question's drafts."""
        saved, drafts = versions.load(self.workspace, self.id), question_drafts.questions(self.workspace)
        self.workspace.release()
        return saved.version, saved.battery.by_id["queue"], [question for *_, question in drafts]


@pytest.fixture
def battery(workspace, standin):
    standin.answer = model
    return Stored(workspace)


def asked_numbers(standin):
    return {int(body["state"]["text"].rpartition("n")[2]) for body in standin.bodies}


def pick(tab, name):
    tab.main.get_by_role("radio", name=name).click()
    tab.settle()


def test_a_hurried_rewording_is_drafted_tried_and_kept_on_one_page(app, battery, standin):
    app.slow = 0.4
    page = app.open("questions")
    app.sees("Wrong 30")
    app.button("New draft").click()
    app.type("Where a parcel is.", into="Docstring of option 2", delay=150)
    app.settle()
    version, _, [draft] = battery.read()
    assert (version, prose_of(draft, "shipping")) == (1, "Where a parcel is.")

    app.reload()
    app.sees("is not in the battery yet")
    app.sees("45 labelled records: 90 requests, about $0.00")
    app.type("A lost password.", into="Docstring of option 3")
    app.double_click("Try")
    app.sees("Better: 30 fixed and 0 broken, of 45 records.")
    app.sees("Trying it cost $0.00")
    assert len(standin.bodies) == 90 and not asked_numbers(standin) & set(SEALED)
    app.settle()
    pick(app, "Fixed 30")
    app.click("Open")
    expect(app.main.locator(".state")).to_contain_text("my parcel n1")

    other = app.second_tab("questions")
    other.fill("Docstring of option 2", "Theirs.")
    app.click("Keep")
    app.sees("Nothing was kept: another tab has just reworded the same part.")
    app.sees("Keeping it replaces the docstring of shipping.")
    assert prose_of(battery.read()[1], "shipping") == "Theirs."
    pick(other, "Draft 1")
    app.double_click("Keep anyway", after_redraw=True)
    app.settle()
    version, kept, drafts = battery.read()
    assert (version, prose_of(kept, "shipping"), drafts) == (3, "Where a parcel is.", [])
    assert "draft=" not in page.url

    other.fill("Docstring of option 1", "Typed late.")
    version, _, [draft] = battery.read()
    assert (version, prose_of(draft, "billing")) == (3, "Typed late.")
    app.click("Ask the kept wording on 90 records")
    app.sees("Finished: 90 records answered.")
    app.click("Back to the list")
    app.fill("Docstring of option 3", "Out of habit.")
    app.click("Make my edits a draft")
    _, restored, drafts = battery.read()
    assert restored == kept and prose_of(drafts[-1], "login") == "Out of habit."
    app.sees("Wrong 0")


def test_examples_come_from_records_or_from_improve_and_the_cap_holds(app, battery, standin, workspace):
    page = app.open("mistakes")
    pick(app, "queue")
    app.click("Reword this question")
    app.sees("is not in the battery yet")
    app.go("Mistakes")
    app.main.get_by_role("grid", name="Records", exact=True).get_by_text("my parcel n1", exact=True).click()
    app.click("Add as an example of queue: shipping")
    app.sees("Examples are record text.")
    app.main.get_by_role("link", name="An example of queue: shipping, in Draft 1").click()
    app.sees("is not in the battery yet")
    app.settle()
    app.click("Add as example")
    app.type("Lost my password\n", into="Examples of option 2")
    page.get_by_role("button", name="Remove my parcel n1", exact=True).click()
    app.settle()
    assert all_examples(battery.read()[2][0]) == {"shipping": ("my parcel n7", "Lost my password")}
    app.click("Undo")
    assert "my parcel n1" in all_examples(battery.read()[2][0])["shipping"]
    expect(app.box("Docstring of option 2")).to_have_value("")

    pick(app, "The battery")
    app.click("Improve")
    test = app.main.get_by_role("button", name="Test them, for at most about $0.00")
    expect(test).to_be_visible(timeout=120_000)
    assert not standin.bodies
    test.click()
    app.sees("30 fixed and 0 broken")
    app.click("Open Improved 1")
    page.get_by_role("tab", name="Drafts").click()
    app.click("Try all")
    expect(app.main.get_by_role("row").filter(has_text="Draft 1")).to_contain_text("of 43")
    app.settle()
    app.click("Side by side")
    expect(page.get_by_role("dialog")).to_contain_text("13 fixed and 0 broken")
    page.keyboard.press("Escape")
    app.click("Keep")
    assert set(all_examples(battery.read()[1])) == set(TOPICS) and not asked_numbers(standin) & set(SEALED)

    workspace.prefer("spending cap", "0")
    workspace.release()
    app.open("questions")
    pick(app, "Draft 1")
    app.fill("Docstring of option 1", "Money.")
    app.sees("more than the spending cap of $0.00")
    expect(app.button("Try")).to_be_disabled()
    app.click("Discard")
    assert battery.read()[2] == []
