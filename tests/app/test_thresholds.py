from playwright.sync_api import expect

from batteries.base.paths import shipped
from batteries.data.records import Record, Records
from batteries.design import edits
from batteries.engine.describe import wrong_words
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from batteries.store import record_sets, versions
from batteries.store.workspace import Workspace
from batteries.workflows import samples


def sample_study(**thresholds):
    folder = shipped("sample_data") / samples.FIRST_SAMPLE
    battery = edits.set_thresholds(load_battery(folder / "battery.json"), thresholds)
    return Study.of(battery, load_run(battery, folder / "recording.jsonl"))


def unseal(app):
    app.main.get_by_role("button", name="sealed").click()
    app.click("Unseal")
    app.page.locator("h1").click()
    app.settle()


def expect_counts(app, tally):
    for name, count in tally.outcomes.items():
        expect(app.page.locator(f'[data-outcome="{name}"] b')).to_have_text(f"{count:,}")
    expect(app.page.locator(".headline")).to_have_text(wrong_words(tally.wrong, tally.scored, tally.automated))


def test_counts_follow_a_drag_before_it_is_released(app):
    page = app.open("thresholds")
    app.sees("scripted")
    unseal(app)
    expect_counts(app, sample_study().tallies["route"])

    slider = page.get_by_role("slider", name="intent_confidence")
    box = slider.bounding_box()
    page.mouse.move(box["x"] + box["width"] * 0.8, box["y"] + box["height"] / 2)
    page.mouse.down()
    for share in (0.3, 0.55):
        page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2, steps=4)
        moved = sample_study(intent_confidence=float(slider.input_value()))
        expect_counts(app, moved.tallies["route"])
    app.sees("The thresholds are at this setting")
    page.mouse.up()
    changed = (moved.routed["route"].outcome != sample_study().routed["route"].outcome).sum()
    app.sees(f"{changed} records changed outcome")

    app.click("Save this setting")
    app.fill("Name of the setting", "bold")
    app.click("Save")
    page.keyboard.press("Escape")
    exact = page.get_by_label("intent_confidence, exact value")
    exact.fill("")
    exact.blur()
    app.sees("A threshold needs a number")
    app.fill("intent_confidence, exact value", "0")
    expect_counts(app, sample_study(intent_confidence=0).tallies["route"])
    app.choose("Compared with", "bold")
    app.click("Go back to it")
    expect_counts(app, moved.tallies["route"])


def test_a_slider_notices_what_was_added_elsewhere_but_keeps_to_its_own_records(app):
    page = app.open("thresholds")
    records = page.get_by_test_id("stSidebar").get_by_role("combobox", name="Records")
    mine = records.input_value()
    workspace = Workspace.at(app.folder / "workspace.duckdb")
    [battery] = versions.names(workspace)
    others = record_sets.save(workspace, "Others", Records.of([Record("1", "Hello")]))
    workspace.prefer(f"records:{battery}", others.id)
    workspace.release()
    app.fill("intent_confidence, exact value", "0.5")
    expect(records).to_have_value(mine)
    app.choose("Records", "Others (1)", page.get_by_test_id("stSidebar"))
    app.sees("has not been run on these records")


def test_the_keyboard_starts_each_page_at_its_title(app):
    page = app.open("thresholds")
    expect(page.get_by_role("heading", name="Thresholds")).to_be_focused()
    page.get_by_test_id("stSidebar").get_by_role("link", name="Rules").press("Enter")
    expect(page.get_by_role("heading", name="Rules", level=1)).to_be_focused()


def test_a_bar_lists_its_records_and_a_record_says_why(app):
    page, study = app.open("results"), sample_study()
    bar = page.locator(".js-plotly-plot").first.locator(".trace.bars").last.locator(".point").first
    expect(bar).to_be_in_viewport()
    page.wait_for_timeout(500)  # Plotly lays a chart out a second time, once it knows its margins
    bar.hover(force=True)
    expect(page.locator(".hoverlayer .legend")).to_contain_text("right")
    bar.click(force=True)
    intent = study.columns["intent"]
    app.sees(f"intent: {intent.question.names[0]}")
    app.sees(f"{(intent.picked == 0).sum()} records. Click one")
    page.get_by_role("grid").locator("td").first.click()
    app.sees("route →")
    app.main.get_by_text("Raw exchange").click()
    app.sees("Answers, in the service's shape")
