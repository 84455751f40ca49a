import json

from playwright.sync_api import expect

from batteries.backends.runner import ask
from batteries.formats.load import load_run
from batteries.formats.recording import write_recording
from batteries.store import record_sets, run_status, runs, versions
from tests.support.running import BATTERY, LATE, live, only_for, parcels
from tests.support.standin import Response, StandIn


def prepare(workspace, size, battery=BATTERY):
    saved = versions.create(workspace, battery)
    workspace.prefer(f"records:{saved.id}", record_sets.save(workspace, "Parcels", parcels(size)).id)
    return saved


def test_a_live_run_outlasts_its_tab_and_is_resumed_and_retried(app, workspace, standin):
    prepare(workspace, 300, BATTERY.replace(model=None))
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
    app.sees("Of 300 records: 299 answered, 1 failed. The battery now names jev-1.14.0")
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


def test_the_run_button_does_what_it_said_whatever_another_tab_does(app, workspace, standin):
    saved = prepare(workspace, 4, BATTERY.replace(model="english"))
    record_sets.save(workspace, "Many", parcels(200))
    workspace.release()
    standin.models, app.slow = {"english": "laya-rl-agent"}, 0.3
    app.open("run")
    other = app.second_tab("run")
    with StandIn() as elsewhere:
        other.choose("Records", "Many (200)", within=other.page.get_by_test_id("stSidebar"))
        other.choose("Endpoint", "Another System One server")
        other.fill("Address", elsewhere.url)
        app.double_click("Run 4 records")
        app.sees("Finished: 4 of 4 records.")
        app.sees("The server answered as laya-rl-agent, an alias")
    assert (len(standin.bodies), elsewhere.bodies) == (4, [])

    app.settle()
    versions.save(workspace, saved, saved.battery.replace(questions=[LATE.replace(instructions="Early?")]), "Reworded")
    app.click("Run again")
    app.sees("Nothing was run")
    standin.fault = lambda body: Response(422, {"detail": "Not allowed"})
    app.click("Run 4 records")
    app.sees("Of 4 records: 0 answered, 4 failed.")
    app.sees("4 failed records, for 1 cause")
    expect(app.main.get_by_text("See whether the rewording helped")).to_have_count(0)
    standin.fault, standin.key = None, "another"
    app.click("Retry 4 failed records")
    app.sees("The run stopped. The API key")
    app.sees("Of 4 records: 0 answered, 4 failed.")
    app.sees("Not allowed")
    assert [run_status.status(workspace, run).counts.failed for run in runs.listing(workspace, saved.id)] == [4, 0]


def test_each_record_has_its_own_answers_by_hand_and_an_old_recording_is_stale(app, workspace, tmp_path):
    saved = prepare(workspace, 4, BATTERY.replace(questions=[LATE.replace(instructions="Early?")]))
    versions.save(workspace, saved, BATTERY.replace(questions=[LATE]), "Reworded")
    workspace.release()
    app.open("run")
    app.main.get_by_role("radio", name="Scripted").click()
    app.settle()
    app.main.get_by_role("tab", name="Try one record").click()
    for choice in ("A stored record", "Set answers by hand"):
        app.main.get_by_role("radio", name=choice).click()
        app.settle()
    slider = app.main.get_by_role("slider", name="late")
    for number, key in ((1, "End"), (2, "ArrowRight")):
        app.fill("Record number", str(number))
        expect(slider).to_have_value("0")
        slider.press(key)
        app.click("Keep for scripted runs")
        app.sees(f"The script answers {number} of 4 records")
    app.reload()
    app.main.get_by_role("tab", name="Try one record").click()
    for choice in ("A stored record", "Set answers by hand"):
        app.main.get_by_role("radio", name=choice).click()
        app.settle()
    expect(slider).to_have_value("1")
    app.fill("Record number", "2")
    expect(slider).to_have_value("0.01")
    app.double_click("Forget")
    app.sees("kept for 1 record")
    app.click("Undo")
    app.click("Run 4 records")
    app.sees("Of 4 records: 2 answered, 2 unanswered.")

    answers = {"late": {"type": "noul", "noul": 0.5}}
    lines = [json.dumps({"state": record.state, "answers": answers}) for record in parcels(4)]
    (tmp_path / "log.jsonl").write_text("\n".join(lines))
    app.upload(tmp_path / "log.jsonl")
    app.click("Run again")
    app.sees("Of 4 records: 2 answered, 2 stale.")
    app.click("It answers the present wording")
    app.sees("The script answers 4 of 4 records")
    app.sees("It is assumed to answer the present wording of late.")
