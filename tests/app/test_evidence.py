"""The Mistakes and Compare pages."""

from dataclasses import replace

from playwright.sync_api import expect

from batteries.data.records import Record, Records
from batteries.design.edits import change_question, set_thresholds
from batteries.store import bindings, record_sets, runs, versions
from tests.support.builders import run_of
from tests.support.evidence import BATTERY, REWORDED, ROWS, ROWS_AFTER
from tests.support.standin import KEY, StandIn


def fill(workspace, *, rows=ROWS, text=None, reworded=False):
    saved, run = versions.create(workspace, BATTERY), run_of(BATTERY, rows)
    if text:
        run = replace(
            run, records=Records.of(Record(f"r{n}", {"text": text}, row["expect"]) for n, row in enumerate(ROWS))
        )
    record_set = record_sets.save(workspace, "Tickets", run.records)
    bindings.attach(workspace, saved.id, BATTERY, record_set.id)
    workspace.prefer(f"records:{saved.id}", record_set.id)
    runs.save(workspace, saved, record_set.id, run)
    if reworded:
        saved = versions.save(workspace, saved, change_question(BATTERY, "team", instructions=REWORDED), "Reworded")
        runs.save(workspace, saved, record_set.id, run_of(saved.battery, ROWS_AFTER))
    workspace.prefer(f"backend:{saved.id}", "live")
    workspace.release()


def click_cell(app, table, row, column):
    app.main.get_by_role("grid").nth(table).locator("tbody tr").nth(row).locator("td").nth(column).click()
    app.settle()


def listed_ids(app):
    return app.main.get_by_role("grid", name="Records", exact=True).locator("td:first-child")


def view(app, name):
    app.main.get_by_text(name, exact=True).click()
    app.settle()


def test_cells_open_their_records(app, workspace):
    fill(workspace)
    app.open("mistakes")
    app.sees("2 of 5 automated records are wrong")
    click_cell(app, 0, 0, 3)
    app.sees("Records with right outcome escalate and outcome auto")
    expect(listed_ids(app)).to_have_text(["r5"])

    view(app, "team · 3 wrong")
    click_cell(app, 0, 0, 2)
    app.sees("Records with label billing and answer bugs")
    expect(listed_ids(app)).to_have_text(["r3", "r2"])
    click_cell(app, 1, 0, 0)
    app.sees("r3 · ")
    expect(app.main.locator(".state")).to_be_in_viewport()

    view(app, "Options")
    click_cell(app, 0, 1, 4)
    app.sees("Records with answer bugs and another label")
    view(app, "Calibration")
    app.main.locator(".scatterlayer .point").first.click(force=True)
    app.sees("Records with top probability from 0.5 to 0.6")

    app.choose("Slice by", "channel")
    click_cell(app, 0, 1, 0)
    app.sees("Where channel is chat: 2 of 3")


def test_a_table_by_keyboard(app, workspace):
    fill(workspace)
    page = app.open("mistakes")
    view(app, "team · 3 wrong")

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        app.settle()

    page.get_by_role("radio", name="Confusion").focus()
    press("Tab", "ArrowRight", "ArrowRight", "Enter")
    expect(listed_ids(app)).to_have_text(["r3", "r2"])
    press("Tab")
    expect(page.get_by_role("button", name="Reword these two options")).to_be_focused()
    press("Tab", "ArrowUp", "Enter", "Enter")
    expect(listed_ids(app)).to_have_text(["r2", "r3"])
    press("ArrowDown", "Enter")
    app.sees("r2 · ")
    press("Shift+Tab", "Shift+Tab", "Enter")
    app.sees("All mistakes")


def test_a_list_shows_long_text_whole_and_as_text(app, workspace):
    text = "<img src=x> " + "x" * 120 + " and so on" * 15
    fill(workspace, text=text)
    app.open("mistakes")
    listed = app.main.get_by_role("grid", name="Records")
    expect(listed.locator("td").last).to_have_text(text)
    assert listed.evaluate("table => table.offsetWidth <= table.parentNode.clientWidth + 1")


def test_another_list_starts_at_its_first_page(app, workspace):
    fill(workspace, rows=[ROWS[0], ROWS[3]] * 150)
    app.open("mistakes")
    app.main.get_by_role("radio", name="team").click()
    app.settle()
    app.main.get_by_role("button", name="Next page").click()
    expect(listed_ids(app)).not_to_have_count(50)
    click_cell(app, 0, 0, 1)
    expect(listed_ids(app)).to_have_count(50)


def test_a_rewording_shows_its_diff_and_what_it_fixed(app, workspace):
    fill(workspace, reworded=True)
    app.open("compare")
    app.sees(f"+ Choice: {REWORDED}")
    app.sees("older wording")
    click_cell(app, 0, 0, 2)
    app.sees("team: fixed records")
    expect(listed_ids(app)).to_have_text(["r2", "r3"])
    click_cell(app, 0, 1, 4)
    app.sees("route: changed records")
    expect(listed_ids(app)).to_have_text(["r2"])

    saved = versions.load(workspace, *versions.names(workspace))
    versions.save(workspace, saved, set_thresholds(saved.battery, {"sure": 0.1}), "Moved")
    workspace.release()
    app.reload()
    app.sees("Thresholds: angry 0.8, sure 0.1.")
    app.sees("4 of 7 → 3 of 7")
    view(app, "Each run's own")
    app.reload()
    app.sees("Thresholds: angry 0.8, sure 0.6.")
    app.sees("2 of 5 → 2 of 6")


def test_a_sample_is_really_asked_again(app, workspace, monkeypatch):
    fill(workspace)
    with StandIn() as server:
        monkeypatch.setenv("TYPESAFE_BASE_URL", server.url)
        monkeypatch.setenv("TYPESAFE_API_KEY", KEY)
        app.open("compare")
        view(app, "Noise")
        app.reload()
        app.sees("It stops at the Run page's spending cap, $5.00.")
        app.double_click("Repeat a sample")
        app.settle()
        for button in ("Repeat a sample", "Shuffle its options"):
            app.click(button)
        app.sees("With the options shuffled")
        assert len(server.answered) == 3 * 2 * len(ROWS)  # twice each, since the stored run was scripted
