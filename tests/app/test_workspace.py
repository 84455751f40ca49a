from playwright.sync_api import expect

from batteries.backends import local
from batteries.data.records import Record, Records
from batteries.design.battery import Battery
from batteries.store import record_sets, versions
from tests.support.stored import LATE, filled


def test_back_up_delete_and_restore_over_a_damaged_file(app, workspace):
    filled(workspace)
    workspace.release()
    page = app.open("workspace")
    copy = app.download("Download a backup")

    records = page.locator(".st-key-stored-records")
    app.click("Rename", records)
    page.get_by_label("New name").filter(visible=True).fill("*Old* parcels")
    page.get_by_role("button", name="Save the name").click()
    expect(records).to_contain_text("*Old* parcels")
    app.settle()
    app.click("Delete", records)
    app.double_click("Delete for good")
    app.sees("Deleted “*Old* parcels”")
    app.stop()
    assert b"quokka" not in workspace.path.read_bytes()

    workspace.path.write_bytes(workspace.path.read_bytes()[:20_000])
    app.restart("workspace")
    app.sees("is damaged. It has been left as it is.")
    app.upload(copy)
    app.click("Restore")
    expect(records).to_contain_text("quokka set")
    app.sees("Replaced workspace of")


def test_a_local_run_says_what_it_is_and_what_was_cut(app, workspace):
    label = local.load("").place
    saved = versions.create(workspace, Battery(name="Parcels", questions=[LATE]))
    records = Records.of([Record("short", "It is a week late."), Record("long", "It is still not here. " * 120)])
    workspace.prefer(f"records:{saved.id}", record_sets.save(workspace, "Two", records).id)
    workspace.release()
    page = app.open("run")
    app.main.get_by_text("Local", exact=True).click()
    app.settle()
    app.click("Run 2 records")
    app.sees("Finished: 2 of 2 records.")
    app.main.get_by_text("Text was cut to fit the model for 1 record.").click()
    app.sees("The model read only the first")
    app.go("Results")
    assert f"local · {label}" in page.get_by_test_id("stMain").inner_text().replace("\u2060", "")


def test_two_sets_with_one_name_are_told_apart_where_one_is_deleted(app, workspace):
    saved, first = filled(workspace)
    second = record_sets.save(workspace, first.name, Records.of([Record("1", "Another")]))
    workspace.release()
    page = app.open("workspace")
    title = f"quokka set #{second.id[:4]}"
    row = page.locator(".st-key-stored-records [data-testid=stHorizontalBlock]").filter(has_text=title)
    app.click("Delete", row)
    expect(page.get_by_test_id("stPopoverBody")).to_contain_text(f"Delete “{title}”?")
    app.double_click("Delete for good", after_redraw=True)
    app.sees(f"Deleted “{title}”")
    assert list(record_sets.listing(workspace)) == [first.id] and saved.id in versions.names(workspace)
