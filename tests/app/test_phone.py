"""The reviewer's page on a phone's screen, in Chromium and in Firefox."""

import os

import pytest
from playwright.sync_api import expect

from batteries.base.paths import shipped
from batteries.design.edits import set_thresholds
from batteries.formats.load import load_battery
from batteries.review import files
from batteries.review.experiment import Baseline, Include
from batteries.review.page import write_page
from batteries.workflows.share import freeze_recording
from tests.support.experiments import reply_to
from tests.support.firefox import firefox, firefox_path, wait_for

WIDTH, HEIGHT = 390, 720
_BOX = "document.querySelector('{}').getBoundingClientRect().toJSON()"


@pytest.fixture
def shared_page(tmp_path):
    """An experiment with two decisions, its records' text and an earlier reply, and the path of its page."""
    folder = shipped("sample_data") / "support"
    battery = load_battery(folder / "battery.json")
    baseline = Baseline(name="In production", battery=set_thresholds(battery, {"refund": 0.2}))
    experiment = freeze_recording(battery, folder / "recording.jsonl", baseline=baseline, note="Fewer refunds by hand.")
    experiment = experiment.only(Include(text=True, columns=True, ids=True))
    experiment = experiment.with_reply(reply_to(experiment, "propose", "Earlier", thresholds={"guard": 0.01}))
    (tmp_path / "review.html").write_text(write_page(experiment), encoding="utf-8")
    return experiment, tmp_path / "review.html"


def assert_fits(evaluate):
    assert evaluate("document.documentElement.scrollWidth") <= WIDTH
    assert evaluate(_BOX.format(".cards"))["bottom"] <= HEIGHT
    assert evaluate(_BOX.format("#rows .text"))["width"] > 0.8 * WIDTH


def test_on_a_phone_the_result_comes_first_and_the_counts_stay_in_sight(browser, shared_page):
    experiment, path = shared_page
    with browser.new_context(viewport={"width": WIDTH, "height": HEIGHT}, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(path.as_uri())
        expect(page.locator("#rows .text").first).to_be_visible()
        assert_fits(page.evaluate)
        page.locator("#rows button").first.tap()
        expect(page.locator(".open td").last).to_be_visible()
        assert_fits(page.evaluate)

        slider, before = page.get_by_label("intent_confidence", exact=True), page.locator("#glance").inner_text()
        slider.evaluate("slider => slider.scrollIntoView({block: 'center'})")
        place = slider.bounding_box()
        slider.tap(position={"x": place["width"] - 12, "y": 20})
        expect(page.locator("#glance")).to_be_in_viewport(ratio=1)
        assert page.locator("#glance").inner_text() != before and slider.bounding_box() == place

        expect(page.locator("#replies")).to_contain_text(f"guard: {experiment.battery.policy.values['guard']} → 0.01")
        page.get_by_role("link", name="Try these values").tap()
        expect(page.locator("#proposing")).to_have_text("guard 0.01")
        page.get_by_role("link", name="Propose these values").tap()
        names = []
        for reviewer in ("A", "B", "B"):
            page.get_by_label("Your name").fill(reviewer)
            with page.expect_download() as started:
                page.get_by_role("button", name="Save the reply").tap()
            names.append(started.value.suggested_filename)
        assert names[0] != names[1] == names[2]


@pytest.mark.slow
def test_in_firefox_the_page_counts_alike_and_saves_a_reply(shared_page, tmp_path):
    if firefox_path() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Firefox is not on PATH")
    experiment, path = shared_page
    with firefox(tmp_path) as tab:
        tab.open(path, WIDTH, HEIGHT)
        wait_for(lambda: tab.evaluate("document.body.className") == "ready", "the page's script")
        assert tab.evaluate("byId('trouble').hidden")
        assert_fits(tab.evaluate)
        tab.click("[aria-label='intent_confidence']")
        moved = {"intent_confidence": float(tab.evaluate("byId('proposing').textContent").split()[1])}
        automated = experiment.study.route(moved)[experiment.decisions[0].id].automated.sum()
        assert tab.evaluate("document.querySelector('#glance b').textContent") == str(automated)
        tab.click("#rows button")
        tab.type(".open textarea", "Look")
        tab.click("#propose")
        tab.type("[name=reviewer]", "Zoë / QA")
        tab.click("form .primary")
        [saved] = wait_for(lambda: [f for f in tmp_path.glob("reply-*.json") if f.stat().st_size], "the reply")
        assert not tab.logged
    reply = files.attach_reply(experiment, saved).replies[-1]
    assert (reply.reviewer, reply.thresholds, reply.comments[0].text) == ("Zoë / QA", moved, "Look")
    assert saved.name.startswith(f"reply-{experiment.fingerprint[:8]}-Zoë-QA-")
