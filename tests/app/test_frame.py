"""What every page gets from the frame: a tab's own address, buttons that act once, Undo and downloads."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.stored import filled


def address(tab):
    return {name: values[0] for name, values in parse_qs(urlsplit(tab.page.url).query).items()}


def test_each_tab_keeps_its_own_battery_records_and_run_in_its_address(app, workspace):
    first, first_set = filled(workspace)
    second, second_set = filled(workspace)
    workspace.release()
    app.open(f"questions?battery={first.id}")
    mine = address(app)
    assert (mine["battery"], mine["records"]) == (first.id, first_set.id) and mine["run"]

    other = app.second_tab("rules")
    assert address(other) | {"question": "team"} == mine
    sidebar = other.page.get_by_test_id("stSidebar")
    other.choose("Records", f"{second_set.name} #{second_set.id[:4]} ({second_set.size})", sidebar)
    assert address(other) == {"battery": first.id, "records": second_set.id}
    other.choose("Battery", f"{second.battery.name} #{second.id[:4]}", sidebar)

    app.go("Rules")
    assert address(app) == mine
    app.page.go_back()
    expect(app.page.locator("h1")).to_have_text("Questions")
    app.settle()
    app.reload()
    assert address(app) == mine
    other.reload()
    assert address(other)["battery"] == second.id
    assert address(app.second_tab())["battery"] == second.id

    app.open("questions?battery=gone")
    app.sees("The battery that this address names is not in the workspace")
