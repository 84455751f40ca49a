from playwright.sync_api import expect

from batteries.design import edits
from batteries.design.questions import Choice, Option
from batteries.store import versions
from batteries.workflows.samples import install_sample
from tests.app.test_thresholds import sample_study


def test_home_says_what_this_is_and_leads_on_from_nothing(app):
    page = app.open()
    app.sees("It came with made-up records")
    app.sees(f"{sample_study().tallies['route'].automated} of 369 records")
    assert page.locator(".st-key-menu a").count() == 11  # and Pattern, for a battery that has one
    for way, shown in (("Start from your code", "Your code or file"), ("Start from your records", "Your records")):
        app.go("Home")
        app.click(way)
        expect(app.main.get_by_role("radio", name=shown)).to_be_checked()
    app.click("Create battery")
    app.go("Home")
    expect(app.main.get_by_text("It came with made-up records")).to_have_count(0)
    app.double_click("Add records")
    expect(page.locator("h1")).to_have_text("Records")


def test_lists_settings_and_options_can_be_put_in_order(app, workspace):
    other, saved = install_sample(workspace, "support"), install_sample(workspace, "support")
    long = Choice(id="long", key="long", options=[Option(name=f"o{n}") for n in range(1, 31)])
    versions.save(workspace, other, edits.add_question(other.battery, long), "Added")
    versions.save_setting(workspace, saved, "bold")
    workspace.release()

    page = app.open(f"compare?battery={saved.id}")
    expect(app.box("Before")).to_have_value("Choose a run")

    ids = sorted(sample_study().run.records.ids)
    for title in ("Results", "Records"):
        app.go(title)
        app.main.get_by_role("columnheader", name="Id").first.focus()
        for first in (ids[-1], ids[0]):
            page.keyboard.press("Enter")
            app.settle()
            expect(app.main.get_by_role("grid").locator("td").first).to_have_text(first)
            expect(app.main.get_by_role("columnheader", name="Id").first).to_be_focused()

    app.go("Thresholds")
    app.choose("Compared with", "bold")
    app.click("Rename")
    app.type("brave\n", into="New name")
    expect(app.box("Compared with")).to_have_value("brave")
    app.click("Delete")
    expect(app.box("Compared with")).to_have_value("Reference thresholds")
    app.click("Undo")
    assert list(versions.settings(workspace, saved.id)) == ["brave"]
    workspace.release()

    app.open(f"questions?battery={other.id}&question=long")
    app.click("2", page.locator(".st-key-editor"))
    page.get_by_role("menuitem", name="Move to…").click()
    app.choose("Move to", "27: o27")
    expect(app.box("Name of option 27")).to_have_value("o2")
