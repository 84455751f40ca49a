"""The main job, by hand in the browser: questions, records, run, rules, thresholds, share, export."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect

from batteries.base.paths import shipped
from batteries.design.edits import set_thresholds
from batteries.design.policy import Or
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from tests.app.test_design import rule_box
from tests.app.test_thresholds import expect_counts, unseal
from tests.support import exported
from tests.support.builders import answer, compare, decision, policy


@dataclass
class Job:
    """Files, and the names that the same three rules use in them."""

    folder: Path
    questions: Path
    score: str
    rung: str
    noul: str
    choice: str
    unclear: str

    def expected(self):
        unclear = compare(answer(self.choice, "pick"), "==", [self.unclear])
        rules = [
            (compare(answer(self.score, "rung"), ">=", [self.rung]), "escalate"),
            (Or(of=(compare(answer(self.noul), ">=", f"{self.noul}_cutoff"), unclear)), "review"),
            (compare(answer(self.choice, "confidence"), "<", f"{self.choice}_confidence"), "review"),
        ]
        thresholds = {f"{self.noul}_cutoff": 0.6, f"{self.choice}_confidence": 0.85}
        battery = load_battery(self.questions).replace(policy=policy(decision("route", rules, "auto"), **thresholds))
        return Study.of(battery, load_run(battery, self.folder / "recording.jsonl"))


@pytest.fixture
def triage(shared):
    folder = shared / "recordings/support_triage"
    job = Job(folder, folder / "questions.json", "urgency", "LEVEL_3", "refund_request", "queue", "unknown")
    tally = job.expected().tallies["route"]
    assert (tally.outcomes, tally.wrong) == ({"auto": 108, "review": 74, "escalate": 18}, 3)
    return job


@pytest.fixture
def sample(tmp_path):
    folder = shipped("sample_data") / "support"
    (tmp_path / "sample.json").write_text(
        json.dumps(json.loads((folder / "battery.json").read_text()) | {"policy": {}})
    )
    return Job(folder, tmp_path / "sample.json", "mood", "FURIOUS", "wants_refund", "intent", "OTHER")


def build_rules(app, job):
    page = app.page
    app.go("Rules")
    app.click("Add a decision")
    app.click("Add a rule")
    rule = rule_box(app, 1)
    app.choose("What", job.score, rule)
    app.choose("Which", job.rung, rule)
    rule.get_by_role("combobox", name="Then").fill("escalate")
    page.get_by_role("option", name="escalate").click()
    app.settle()

    app.click("Add a rule")
    rule = rule_box(app, 2)
    app.choose("What", job.noul, rule)
    app.fill("Threshold", "0.6", rule)
    app.click("More", rule)
    page.get_by_role("menuitem", name="Or…").click()
    app.settle()
    second = rule.locator('[class*="st-key-part-"]').last
    app.choose("What", job.choice, second)
    app.choose("Which", job.unclear, second)

    app.click("Add a rule")
    rule = rule_box(app, 3)
    app.choose("What", job.choice, rule)
    app.choose("Measure", "confidence", rule)
    app.fill("Threshold", "0.85", rule)


@pytest.mark.parametrize(("files", "backend"), [("triage", "Scripted"), ("triage", "Live"), ("sample", "Scripted")])
def test_the_whole_job(app, standin, request, tmp_path, files, backend):
    job = request.getfixturevalue(files)
    study = job.expected()
    standin.script(job.folder / "recording.jsonl")

    page = app.open("new")
    app.upload(job.questions)
    app.click("Create battery")
    app.go("Records")
    app.fill("Paste records", (job.folder / "records.csv").read_text(encoding="utf-8"))
    app.click("Save records")
    app.go("Run")
    app.main.get_by_role("radio", name=backend).click()
    app.settle()
    if backend == "Scripted":
        app.upload(job.folder / "recording.jsonl")
    app.click(f"Run {len(study)} records")
    app.sees(f"Finished: {len(study)} of {len(study)} records.")
    assert len(standin.bodies) == (len(study) if backend == "Live" else 0)

    build_rules(app, job)
    app.go("Thresholds")
    unseal(app)
    expect_counts(app, study.tallies["route"])

    app.go("Share")
    app.fill("Name", "First gate")
    app.click("Freeze")
    review, tally = app.context.new_page(), study.tallies["route"]
    review.goto(app.download("Save the reviewer's page").as_uri())
    expect(review.locator("body")).to_contain_text(f"{tally.wrong} of {tally.scored} checked")
    review.close()
    app.go("Thresholds")

    asked, name = len(standin.bodies), f"{job.choice}_confidence"
    for _ in range(5):
        page.get_by_role("slider", name=name).press("ArrowLeft")
    moved = Study.of(set_thresholds(study.battery, {name: 0.8}), study.run)
    app.sees(f"{name} 0.85 → 0.8)")
    assert len(standin.bodies) == asked
    app.restart("thresholds")
    expect(page.get_by_role("slider", name=name)).to_have_value("0.8")
    expect_counts(app, moved.tallies["route"])

    app.go("Questions")
    page.get_by_role("tab", name="Request").click()
    app.settle()
    previewed = json.loads(page.locator("code.language-json").inner_text())
    app.go("Export")
    standin.bodies.clear()
    with exported.loaded(app.download("Download").read_text(encoding="utf-8"), tmp_path) as module:
        battery = study.battery.replace(fields=study.run.records.fields)
        shipped_outcomes = list(
            ThreadPoolExecutor(1).map(lambda r: module.route(exported.ask(module, battery, r.state)), study.run.records)
        )
    assert standin.bodies[0] == previewed
    names = outcome_names(study.battery.policy.decisions[0])
    assert shipped_outcomes == [names[code] for code in moved.routed["route"].outcome]
