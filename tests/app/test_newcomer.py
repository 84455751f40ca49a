"""A new user's first jobs, by the links that each page offers."""

import csv
import os
import random
import re
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from batteries.analysis.queues import random_order
from tests.support.browser import ROOT

CONFUSED, WITH = "top_up_failed", "top_up_reverted"
#: The tutorial's key for each intent of the sample.
KEYS = {"UNLOCK": "1", "BIKE_FAULT": "1", "END_RIDE": "1", "CHARGE": "2", "MEMBERSHIP": "2", "SIGN_IN": "3"}


def follow(app, link, title):
    expect(app.main.get_by_role("link", name=link)).to_be_in_viewport()
    app.main.get_by_role("link", name=link).click()
    expect(app.page.locator("h1")).to_have_text(title)
    app.settle()


def keys_for(tickets):
    """What a reader presses for the first 150 tickets of the random queue."""
    with (ROOT / "sample_data/support/records.csv").open(encoding="utf-8", newline="") as stream:
        intents = {row["ticket"]: row["intent"] for row in csv.DictReader(stream)}
    return "".join(KEYS[intents[tickets[row]]] for row in random_order(len(tickets))[:150])


def test_the_tutorial_goes_from_unlabelled_tickets_to_an_audit(app, tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", tutorial, re.DOTALL | re.MULTILINE))
    page, screens, settle = app.page, [], app.settle

    def settle_and_read():
        settle()
        screens.append(page.locator("body").inner_text())

    def choose(text):
        page.get_by_text(text, exact=True).click()
        app.settle()

    app.settle = settle_and_read
    app.open()
    app.main.get_by_text("Start from your records").click()
    app.fill("Name", "Inbox")
    app.click("Create battery")
    tickets, _ = app.download("tickets.txt"), app.download("next-week.txt")
    app.upload(tickets)
    app.click("Save records")

    follow(app, "Write a question", "Questions")
    app.click("Add a question")
    choose("Choice: one of several")
    app.type("team\t")
    app.click("Paste a list")
    app.fill("One option to a line", blocks["text"])
    app.click("Replace the list")
    follow(app, "Run the battery", "Run")
    app.click("Run 240 records")
    expect(app.main.get_by_text("Finished: 240 of 240 records.")).to_be_visible(timeout=120_000)
    app.settle()

    follow(app, "See the results", "Results")
    follow(app, "Label some records", "Labels")
    expect(page.get_by_text("Pasted options into team")).to_have_count(0)  # its Undo would pass for the labels' own
    app.type(keys_for(tickets.read_text(encoding="utf-8").splitlines()), delay=20)
    app.sees("150 of 240 records labelled")
    app.go("Questions")
    app.click("Improve")
    app.click("Open Improved 1")
    app.sees(re.compile(r"(5[5-9]|6[0-4])\.\d% to [89]\d\.\d%"))
    app.click("Keep")
    app.click("Ask the kept wording on 240 records")
    app.sees("Write the rules")

    app.go("Rules")
    app.click("Start with this rule")
    follow(app, "Move the thresholds", "Thresholds")
    app.go("Tune and certify")
    app.fill("Wrong, at most %", "20")
    app.click("Certify")
    app.sees(re.search("^> (.*)", tutorial, re.MULTILINE)[1])

    follow(app, "Send it for review", "Share")
    app.click("Freeze")
    review = app.context.new_page()
    review.goto(app.download("Save the reviewer's page").as_uri())
    review.get_by_label("Your name").fill("A reviewer")
    review.get_by_role("radio", name="Approve").check()
    with review.expect_download() as started:
        review.get_by_role("button", name="Save the reply").click()
    started.value.save_as(tmp_path / "reply.json")
    app.upload(tmp_path / "reply.json")
    app.sees("A reviewer approved")

    follow(app, "Ship the code", "Export")
    choose("SDK module")
    app.download("Download inbox_sdk.py")
    (tmp_path / "router.py").write_text(blocks["python"], encoding="utf-8")
    activated = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    routed = subprocess.check_output(blocks["sh"].splitlines()[-1].split(), cwd=tmp_path, env=activated, text=True)
    assert len(re.findall("^(auto|review) (operations|billing|accounts) ", routed, re.MULTILINE)) == 126

    follow(app, "Monitor what it logs", "Monitor")
    app.upload(tmp_path / "inbox.jsonl")
    app.sees("“team” has drifted: accounts")
    choose("Audit")
    app.click("Draw 25 records")
    app.type("3")
    app.sees("The audit of “route” has")
    assert [name for name in re.findall(r"\*\*(.+?)\*\*", tutorial) if name not in "\n".join(screens)] == []


def model(labels):
    """Right as often as it claims to be, except on one option until that has a description."""

    def answer(body):
        text, options = body["state"]["text"].strip(), body["questions"]["category"]["criteria"]
        chance, right = random.Random(text), labels[text]
        other = chance.choice([name for name in options if name != right])
        sure = max(0.51, round(chance.betavariate(5, 0.5), 2))
        if right == CONFUSED and not options[CONFUSED]:
            pick, second = WITH, right
        else:
            pick, second = (right, other) if chance.random() < sure else (other, right)
        spread = dict.fromkeys(options, 0.0) | {pick: sure, second: round(1 - sure, 2)}
        return {"category": {"type": "choice", "choice": pick, "confidence": sure, "probabilities": spread}}

    return answer


def test_banking77_from_its_labels_to_a_better_wording(app, standin, shared, workspace):
    path = shared / "datasets/banking77.csv"
    with path.open(encoding="utf-8", newline="") as stream:
        labels = {row["text"].strip(): row["category"] for row in csv.DictReader(stream)}
    standin.answer = model(labels)
    workspace.release()

    def run(link):
        follow(app, link, "Run")
        app.click("Run 3,080 records")
        expect(app.main.get_by_text("Finished: 3,080 of 3,080 records.")).to_be_visible(timeout=120_000)
        app.sees("Run again")

    app.page.set_viewport_size({"width": 1280, "height": 800})
    page = app.open("new")
    app.main.get_by_text("Your records").click()
    app.click("Create battery")
    expect(page.locator("h1")).to_have_text("Records")
    app.settle()
    app.upload(path)
    app.click("Save records")
    expect(app.main.get_by_role("link", name="Write a question")).to_have_count(0)
    app.click("Build a Choice")
    follow(app, "Word the question", "Questions")
    run("Run the battery")
    assert list(standin.bodies[0]["questions"]) == ["category"]

    follow(app, "See the results", "Results")
    app.sees("The 15 commonest of 77 answers")
    commonest = page.locator(".trace.bars").first.locator(".point").first
    commonest.hover(force=True)
    expect(page.locator(".hoverlayer").first).to_contain_text(WITH)
    commonest.click(force=True)
    app.sees(f"category: {WITH}")
    follow(app, "See where it is wrong", "Mistakes")
    app.main.get_by_role("grid").get_by_text(CONFUSED).first.click()
    app.click("Reword these two options")
    expect(page.get_by_label("Docstring of option")).to_have_count(2)
    expect(page.get_by_label("Docstring of option").first).to_be_focused()
    page.keyboard.type("The money never arrived.")
    page.keyboard.press("Tab")
    app.click("Try")
    app.sees("Better: ")
    app.settle()
    app.click("Keep")
    run("Ask the present wording")
    follow(app, "See whether the rewording helped", "Compare")
    expect(app.main.locator("td", has_text="Better")).to_have_count(1)
