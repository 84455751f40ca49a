"""The Monitor page, from a log to a broken limit and on to its mistakes."""

from playwright.sync_api import expect

from batteries.review import files
from batteries.workflows.experiments import import_file
from tests.support import production
from tests.support.production import day, text


def test_logs_are_added_once_and_an_audit_leads_to_the_mistakes(app, workspace, tmp_path):
    import_file(workspace, files.write_experiment(production.experiment(1000)).encode())
    workspace.release()
    log, page = tmp_path / "log.jsonl", app.open("monitor")
    log.write_text(text(day(0, 300)))
    app.upload(log)
    app.sees("Holding.")
    log.write_text(text(day(0, 300) + day(1, 300, first=0.5)))
    app.click("Add logs")
    app.upload(log, page)
    app.sees("300 new lines; 300 already counted")
    app.sees("“team” has drifted: team0")
    app.sees("Some of these records")

    app.main.get_by_text("Audit", exact=True).click()
    app.double_click("Draw 25 records")
    app.sees("25 records in this queue")
    app.type("team11\n" * 8)
    app.sees("Limit broken.")
    app.reload()
    app.sees("17 records in this queue")
    app.main.get_by_text("Findings", exact=True).click()
    app.sees("→ team11")
    app.click("Improve on the audit")
    expect(page.locator("h1")).to_have_text("Mistakes")
    expect(page.get_by_test_id("stSidebar").get_by_role("combobox", name="Records")).to_have_value("Router (1,008)")


def test_the_sample_has_something_to_monitor(app):
    app.open("monitor")
    app.double_click("Freeze the sample, and add its log")
    app.sees("“intent” has drifted: UNLOCK")
    app.click("Start again")
    app.click("Forget them")
    app.sees("Add the sample's log")
