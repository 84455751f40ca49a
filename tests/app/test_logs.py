from playwright.sync_api import expect

from batteries.store import versions
from tests.support.logs import NOTES, ROUTED, exchange, lines_of

REWORDED = {"late": {"type": "noul", "instructions": "Was the bus early?"}}


def test_a_log_gives_a_battery_whose_rules_are_compared_with_the_programs(app, workspace, stored, tmp_path):
    logged = [exchange(*each) | {"outcome": "review" if each[1] > 0.4 else "auto"} for each in NOTES.items()]
    (log := tmp_path / "buses.jsonl").write_text("".join(lines_of([exchange("a", 0.1, REWORDED), *logged])))
    (labels := tmp_path / "labels.csv").write_text("note,late\nWaited an hour,yes\nA bit slow {maybe},no\n")
    app.open("new")
    app.upload(log)
    app.choose("The log has several wordings. Which one?", "2: late (3 requests; differs from 1 in late)")
    app.upload(labels, app.page.locator(".st-key-new-log-records"))
    app.sees("It comes with 3 records and a run. Labelled: 2.")
    app.double_click("Create battery")
    expect(app.page.locator("h1")).to_have_text("Results")
    app.sees("Was the bus late?")
    [battery_id] = [each for each, name in versions.names(workspace).items() if name == "buses"]
    saved = versions.load(workspace, battery_id)
    versions.save(workspace, saved, saved.battery.replace(policy=ROUTED.policy), "Added rules")
    app.go("Rules")
    app.sees("The rules differ from the logged outcome on 1 of 3 records.")
    app.page.get_by_text("The records that differ").click()
    app.settle()
    app.sees("1 record. Click one")
