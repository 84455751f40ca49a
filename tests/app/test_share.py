import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect

from batteries.base.paths import WORDS_SCRIPT, shipped
from batteries.base.words import percent
from batteries.design.edits import set_thresholds
from batteries.engine.study import Study, Tally
from batteries.formats.load import load_battery
from batteries.formats.results import stream_results
from batteries.review import files
from batteries.review.experiment import Include
from batteries.review.freeze import freeze
from batteries.review.page import ASSETS, write_page
from batteries.review.page.view import view_of
from batteries.review.summary import effect_words
from batteries.store import experiments, runs, versions
from batteries.workflows import adding
from batteries.workflows.share import freeze_recording
from batteries.workflows.study import whole_study
from tests.support import strategies
from tests.support.experiments import (
    MARKUP,
    labelled_at_random,
    refunds,
    reply_to,
    settings_for,
    with_rules,
    write_reply,
)


@pytest.fixture
def offline(browser):
    """A tab without a network, which must ask for nothing but its file and raise no error."""
    context = browser.new_context(offline=True)
    page, trouble = context.new_page(), []
    context.on("request", lambda request: request.url.startswith(("file:", "blob:")) or trouble.append(request.url))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    yield page
    context.close()
    assert not trouble


def shown_counts(page):
    """Records and wrong ones by rule, and the headline's automated, checked and wrong."""
    cells = [int(cell.replace(",", "") or 0) for cell in page.locator("#counts td:nth-child(n+3)").all_inner_texts()]
    words = page.locator(".headline").inner_text().replace(",", "")
    found = [re.search(pattern, words) for pattern in (r"^(\d+) of", r"the (\d+) checked", r"(\d+) \w+ wrong")]
    return cells[::2], sum(cells[1::2]), *(int(each[1]) if each else 0 for each in found)


def library_counts(study, setting):
    tally = Tally.of(study.route(setting)["route"], study.truth["route"])
    return tally.rules, tally.wrong, tally.automated, tally.scored, tally.wrong


def test_a_reviewer_moves_thresholds_offline_and_the_verdict_comes_back(app, workspace, offline):
    study = refunds(59)  # too few to seal
    battery = set_thresholds(study.battery, {"sure": 0.3})
    saved, _ = adding.add_battery(workspace, battery, "Created", "Tickets", study.run)
    workspace.release()

    app.open("share")
    app.fill("Name", "Surer")
    app.click("Freeze")
    app.sees("moves the threshold sure from 0.2 to 0.3")
    path = app.download("Save the reviewer's page")
    assert "SECRET" not in path.read_text(encoding="utf-8")
    experiment = files.load_experiment(path).experiment

    offline.goto(path.as_uri())
    expect(offline.locator("#setting")).to_contain_text("the proposed thresholds")
    for setting in settings_for(experiment, 25):
        for name, value in setting.items():
            offline.get_by_label(f"{name}, exact value").fill(repr(value))
            offline.keyboard.press("Tab")
        assert shown_counts(offline) == library_counts(study, setting), setting
    offline.get_by_role("button", name="Back to the proposal").press("Enter")
    expect(offline.locator("#setting")).to_be_focused()
    offline.get_by_label("anger", exact=True).fill("41")
    for typed in ("60", "-1", "1e308"):
        offline.get_by_label("anger, exact value").fill(typed)
        offline.keyboard.press("Enter")
        expect(offline.locator(".slider", has_text="anger").get_by_role("alert")).to_contain_text("from 0 to 1")
    proposal = saved.battery.policy.values | {"anger": 0.41}
    assert shown_counts(offline) == library_counts(study, proposal)
    expect(offline.locator("#setting")).to_contain_text("not the proposed thresholds")

    offline.locator("#rows button").first.click()
    offline.get_by_label("Comment on this record").fill("This one needs a person.")
    offline.get_by_label("Your name").fill("A reviewer")
    offline.get_by_role("radio", name="Approve").check()
    offline.get_by_role("button", name="Save the reply").click()
    expect(offline.locator("#saved")).to_contain_text("You have moved a threshold")
    offline.get_by_role("link", name="Propose these values").press("Enter")
    with offline.expect_download() as started:
        offline.get_by_role("button", name="Save the reply").click()
    started.value.save_as(app.folder / "reply.json")

    app.open(f"share?experiment={experiment.fingerprint}")
    app.upload(write_reply(app.folder / "other.json", reply_to(freeze(study, "Other"))))
    app.sees("reply to another experiment")
    app.upload(app.folder / "reply.json")
    app.sees("A reviewer proposed other thresholds")
    app.sees("This one needs a person.")
    app.click("Apply these thresholds")
    assert versions.load(workspace, saved.id).battery.policy.values == proposal
    workspace.release()
    app.click("Restore")
    assert versions.load(workspace, saved.id).battery == saved.battery
    workspace.release()

    app.upload(write_reply(app.folder / "wild.json", reply_to(experiment, "propose", "B", thresholds={"anger": 60})))
    app.sees("This cannot be applied")

    app.main.get_by_text("New experiment").click()
    app.fill("Name", "Surer")
    app.click("Freeze")
    app.sees("There is already an experiment named “Surer”")


def test_a_colleague_imports_the_page_and_text_stays_text(app, workspace, offline):
    experiment = freeze(refunds(), f"Name {MARKUP}", note=MARKUP).only(Include(text=True, columns=True, ids=True))
    path = app.folder / "review.html"
    path.write_text(write_page(experiment), encoding="utf-8")
    offline.goto(path.as_uri())
    offline.locator("#rows button").first.press("Enter")
    expect(offline.locator("#rows button").first).to_be_focused()
    expect(offline.locator(".open")).to_contain_text(MARKUP)
    expect(offline.locator("h1")).to_have_text(experiment.name)
    expect(offline.locator("img")).to_have_count(0)

    wrong = experiment.figures["route"].wrong
    path.write_text(write_page(experiment).replace(f'"wrong":{wrong}', '"wrong":0'), encoding="utf-8")
    offline.reload()
    expect(offline.locator("#trouble")).to_contain_text("do not follow from its answers")
    app.open("share")
    app.upload(path)
    app.sees(f"the file says 0 wrong, but its answers give {wrong}")
    app.go("Thresholds")
    app.sees(f"{wrong} of {experiment.figures['route'].scored} automated records")
    assert list(experiments.listing(workspace)) == [experiment.fingerprint]


def test_a_file_has_the_baseline_on_screen_and_a_second_click_does_nothing(app, workspace):
    study = refunds(59)
    saved, _ = adding.add_battery(workspace, set_thresholds(study.battery, {"sure": 0.3}), "Created", "Set", study.run)
    workspace.release()
    app.slow = 0.3
    app.open("share")
    for against in ("Nothing", "reference thresholds"):
        app.choose("Compared with", against)
        app.double_click("Freeze")
        app.sees("The file will hold")
        app.settle()
        assert len(experiments.listing(workspace)) == 1
        workspace.release()
        baseline = files.load_experiment(app.download("Save the reviewer's page")).experiment.baseline
        assert (baseline.name if baseline else "Nothing") == against
        if not baseline:
            app.click("Delete")
            app.double_click("Delete it")
            app.sees("Freeze a copy")
            app.settle()

    versions.save(workspace, saved, study.battery.replace(name="Renamed"), "Renamed")
    runs.delete(workspace, *runs.listing(workspace, saved.id))
    workspace.release()
    app.reload()
    app.double_click("Restore")
    expect(app.page.get_by_text("the answers came back")).to_be_visible()
    app.settle()
    assert versions.load(workspace, saved.id).battery == saved.battery.replace(name="Renamed")
    assert len(runs.listing(workspace, saved.id)) == 1


def test_imported_experiments_of_a_level_open_and_compare(app, workspace, offline):
    folder = shipped("sample_data") / "sift"
    items = whole_study(load_battery(folder / "battery.json"), folder / "recording.jsonl").level("Items")
    loose = items.at(set_thresholds(items.battery, dict.fromkeys(items.battery.policy.values, 0.05)))
    app.open("share")
    for name, study in (("Strict", items), ("Loose", loose)):
        path = app.folder / f"{name}.html"
        path.write_text(write_page(freeze(study, name).only(Include())), encoding="utf-8")
        app.upload(path)
        app.sees("Imported.")
    app.main.get_by_role("radio", name="Compare").click()
    app.settle()
    app.reload()
    expect(app.main.get_by_role("columnheader")).to_have_text(["", "Strict", "Loose"])
    assert "record" not in app.main.inner_text().replace("not recorded", "")
    app.go("Thresholds")
    app.sees(f"{len(items)} items")
    offline.goto(path.as_uri())
    expect(offline.locator(".headline")).to_contain_text(f"of {len(items)} items")


def test_a_reviewer_and_the_author_see_every_decision_that_a_proposal_moves(app, offline):
    folder = shipped("sample_data") / "support"
    experiment = freeze_recording(load_battery(folder / "battery.json"), folder / "recording.jsonl").only(Include())
    path = app.folder / "review.html"
    path.write_text(write_page(experiment), encoding="utf-8")
    setting = dict.fromkeys(experiment.battery.policy.values, 0.3) | {"bike_named": 0.999}
    said = [effect_words(effect, "record") for effect in experiment.effects_of(setting)]
    assert len(said) == 2
    offline.goto(path.as_uri())
    for name, value in setting.items():
        offline.get_by_label(f"{name}, exact value").fill(str(value))
        offline.keyboard.press("Tab")
    expect(offline.locator("#effects li")).to_have_text(said)
    app.open("share")
    app.upload(path)
    app.upload(write_reply(app.folder / "reply.json", reply_to(experiment, "propose", thresholds=setting)))
    expect(app.main.get_by_role("listitem").filter(has_text="the outcome changes")).to_have_text(said)


def test_results_are_listed_by_answer_and_downloaded(app, workspace):
    study = refunds(59)
    adding.add_battery(workspace, study.battery, "Created", "Tickets", study.run)
    workspace.release()
    app.open("results")
    app.choose("Answer", "true")
    app.sees(f"{study.columns['angry'].picked.sum()} records.")
    assert app.download("All results as CSV").read_bytes() == b"".join(stream_results(study, "csv"))


def test_a_browser_rounds_a_share_as_python_does(offline):
    offline.add_script_tag(path=WORDS_SCRIPT)
    shares = [part / whole for whole in (*range(1, 200), 288, 400, 2000, 4000) for part in range(whole + 1)]
    assert offline.evaluate("(shares) => JSON.parse(shares).map(percent)", json.dumps(shares)) == [
        *map(percent, shares)
    ]


def test_the_pages_evaluator_agrees_with_the_library(offline):
    offline.add_script_tag(path=ASSETS / "policy.js")
    evaluate = """async (text) => {
        const [view, settings] = JSON.parse(text);
        const columns = await Promise.all(view.columns.map(unpack));
        return settings.map((setting) => route(view.decisions, columns, new Map(Object.entries(setting)))
            .map(({ rule, wrong, counts }) => [[...rule], [...wrong], counts.automated, counts.scored]));
    }"""

    def expected(study: Study, routed):
        truth = study.truth[routed.decision.id]
        tally = Tally.of(routed, truth)
        return [routed.rule.tolist(), truth.wrong(routed).tolist(), tally.automated, tally.scored]

    @settings(max_examples=60)
    @given(st.data())
    def agrees(draw):
        battery = draw.draw(with_rules)
        study = labelled_at_random(battery, draw.draw(strategies.runs(battery, 12)))
        experiment = freeze(study, "Any").only(Include())
        assert not files.read(write_page(experiment).encode()).mismatches
        tried = settings_for(experiment, 5)
        found = offline.evaluate(evaluate, json.dumps([view_of(experiment), tried]))
        assert found == [[expected(study, routed) for routed in study.route(each).values()] for each in tried]

    agrees()
