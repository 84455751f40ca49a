from playwright.sync_api import expect

from batteries.backends.runner import ask
from batteries.formats.load import load_run
from batteries.formats.recording import write_recording
from batteries.store import record_sets, versions
from tests.support.running import BATTERY, live, only_for, parcels
from tests.support.standin import Response, StandIn


def test_a_live_run_outlasts_its_tab_and_is_resumed_and_retried(app, workspace, standin):
    saved = versions.create(workspace, BATTERY.replace(model=None))
    workspace.prefer(f"records:{saved.id}", record_sets.save(workspace, "Parcels", parcels(300)).id)
    workspace.prefer("concurrency", "4")
    workspace.release()
    standin.latency, standin.fault = 1, only_for("parcel 0", Response(403, "<html>"))
    app.open("run")
    app.sees("The cache covers 0 of 900 answers.")
    app.main.get_by_role("button", name="Run 300 records").click()
    app.sees("a second")
    app.page.reload()
    app.main.get_by_role("button", name="Cancel").click()
    app.sees("It was cancelled.")
    standin.latency, standin.fault = 0, None
    app.main.get_by_role("button", name="Resume for").click()
    app.sees("The battery now names jev-1.14.0")
    app.click("Retry 1 failed record")
    app.sees("Finished: 300 of 300 records.")
    assert len(standin.bodies) == 301
    assert load_run(BATTERY, app.download("Download as a recording")).columns["tone"].answered.all()
    app.click("Run again")
    rows = app.main.get_by_role("grid", name="Past runs").get_by_role("row")
    expect(rows).to_have_count(3)
    expect(rows.nth(1)).to_contain_text("300 answered")
    app.settle()
    rows.nth(2).locator("td").first.press("Enter")
    expect(rows.nth(2)).to_contain_text("●")


def test_a_typed_key_stays_with_its_endpoint(app, workspace, standin):
    versions.create(workspace, BATTERY)
    workspace.release()
    app.open("run")
    with StandIn() as first, StandIn() as second:
        first.key = "typed-for-the-first"
        app.choose("Endpoint", "Another System One server")
        app.fill("Address", first.url)
        app.fill("API key", first.key)
        app.click("Test the connection")
        app.sees("jev-1.14.0 answered in")
        app.fill("Address", second.url)
        app.click("Test the connection")
        app.sees("The API key is missing")
    assert ["authorization" in headers for headers in second.headers] == [False]


def test_a_recording_brings_its_records_and_answers_are_set_by_hand(app, workspace, standin, tmp_path):
    versions.create(workspace, BATTERY)
    workspace.release()
    (tmp_path / "old.jsonl").write_text("".join(write_recording(ask(BATTERY, parcels(3), live()))))
    app.open("run")
    app.main.get_by_role("radio", name="Scripted").click()
    app.settle()
    app.upload(tmp_path / "old.jsonl")
    app.click("Use the recording’s 3 records")
    app.click("Run 3 records")
    app.sees("Finished: 3 of 3 records.")

    app.main.get_by_role("tab", name="Try one record").click()
    app.fill("text", "a new parcel")
    app.click("Ask")
    app.sees("The script has no current answers")
    app.main.get_by_role("radio", name="Set answers by hand").click()
    app.main.get_by_role("slider", name="late").press("End")
    app.settle()
    app.click("Keep for scripted runs")
    app.main.get_by_role("radio", name="Scripted answers").click()
    app.settle()
    app.click("Ask")
    app.sees("typed · by hand")
    expect(app.main.locator(".cards section", has_text="late")).to_contain_text("true")
    assert len(standin.bodies) == 3
