"""The tutorial on Banking77, from nothing to shipped code, by the links that each page offers."""

import csv
import random
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from batteries.store import versions
from tests.support import exported

CONFUSED, WITH = "top_up_failed", "top_up_reverted"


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


def test_banking77_from_nothing(app, standin, shared, workspace, tmp_path):
    path = shared / "datasets/banking77.csv"
    with path.open(encoding="utf-8", newline="") as stream:
        labels = {row["text"].strip(): row["category"] for row in csv.DictReader(stream)}
    standin.answer = model(labels)
    workspace.release()

    def follow(link, title):
        expect(app.main.get_by_role("link", name=link)).to_be_in_viewport()
        app.main.get_by_role("link", name=link).click()
        expect(page.locator("h1")).to_have_text(title)
        app.settle()

    def run(link):
        follow(link, "Run")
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
    follow("Word the question", "Questions")
    run("Run the battery")
    assert list(standin.bodies[0]["questions"]) == ["category"]

    follow("See the results", "Results")
    app.sees("The 15 commonest of 77 answers")
    commonest = page.locator(".trace.bars").first.locator(".point").first
    commonest.hover(force=True)
    expect(page.locator(".hoverlayer").first).to_contain_text(WITH)
    commonest.click(force=True)
    app.sees(f"category: {WITH}")
    follow("See where it is wrong", "Mistakes")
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
    follow("See whether the rewording helped", "Compare")
    expect(app.main.locator("td", has_text="Better")).to_have_count(1)

    follow("Write the rules", "Rules")
    app.click("Start with this rule")
    app.sees("If category confidence < category_confidence")
    follow("Move the thresholds", "Thresholds")
    follow("Let the tuner", "Tune and certify")
    app.click("Certify")
    follow("Send it for review", "Share")
    app.fill("Name", "First gate")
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

    follow("Ship the code", "Export")
    app.sees("at most 5% of automated records are wrong")
    code = app.download("Download").read_text(encoding="utf-8")
    app.stop()
    battery = versions.load(workspace, workspace.preference("battery")).battery
    states, measured = [{"text": text} for text in list(labels)[::100]], standin.bodies[-1]["questions"]
    with exported.loaded(code, tmp_path) as module:
        answers = list(ThreadPoolExecutor(1).map(lambda state: exported.ask(module, battery, state), states))
        outcomes = [module.route(each) for each in answers]
    assert standin.bodies[-1]["questions"] == measured
    gate = battery.policy.values["category_confidence"]
    assert outcomes == ["review" if each.category.confidence < gate else "auto" for each in answers]
    assert set(outcomes) == {"auto", "review"}
