import csv
import zipfile

from batteries.base.paths import shipped
from batteries.design.edits import set_thresholds
from batteries.formats.load import load_battery, load_run, read_batteries
from batteries.formats.original import Original
from batteries.formats.python.write import write_module
from batteries.store import sources, versions
from batteries.workflows.export import export
from batteries.workflows.samples import FIRST_SAMPLE, install_sample

SAMPLE = shipped("sample_data") / FIRST_SAMPLE


def pick(app, way):
    app.main.get_by_test_id("stRadio").get_by_text(way, exact=True).click()
    app.settle()


def test_downloads_are_what_the_library_exports(app, workspace):
    battery = install_sample(workspace, FIRST_SAMPLE).battery
    run = load_run(battery, SAMPLE / "recording.jsonl")
    workspace.release()
    app.open("export")
    app.sees(run.origin)
    assert app.download("Download").read_text(encoding="utf-8") == export(battery, "dataclass", run).text

    pick(app, "pytest file")
    app.choose("Records to pin", run.records.ids[2])
    app.page.keyboard.press("Escape")
    app.fill("Exported module, as imported", "not a module")
    app.sees("is not the name of a module")
    app.fill("Exported module, as imported", "shop.triage")
    expected = export(battery, "pytest", run, ids=[run.records.ids[2]], module="shop.triage")
    assert app.download("Download").read_text(encoding="utf-8") == expected.text

    pick(app, "Siftline")
    with zipfile.ZipFile(app.download("Download")) as archive:
        assert {"recipe.json", "rules.json"} < set(archive.namelist())
    pick(app, "Results")
    with app.download("Download").open(encoding="utf-8-sig", newline="") as table:
        assert [row["id"] for row in csv.DictReader(table)] == run.records.ids


def test_an_imported_module_is_offered_a_diff_before_any_run(app, workspace):
    text = write_module(load_battery(SAMPLE / "battery.json"))
    battery = read_batteries(text.encode(), "mine.py")[0].battery
    name = battery.policy.thresholds[0].name
    saved = versions.create(workspace, set_thresholds(battery, {name: 0.123}))
    sources.save(workspace, saved.id, sources.Source(Original("mine.py", text)))
    workspace.release()
    app.open("export")
    assert f"+{name.upper()} = 0.123" in app.download("Download").read_text(encoding="utf-8")
    pick(app, "Results")
    app.sees("There are no results yet.")


def test_a_download_has_what_was_just_typed_or_changed_in_another_tab(app, workspace):
    battery = install_sample(workspace, FIRST_SAMPLE).battery
    run = load_run(battery, SAMPLE / "recording.jsonl")
    workspace.release()
    app.slow = 0.6
    app.open("export")
    pick(app, "pytest file")
    app.type("shop.triage", into="Exported module, as imported")
    assert "import shop.triage as battery" in app.download("Download").read_text(encoding="utf-8")

    pick(app, "curl")
    app.type("3", into="Record to send")
    expected = export(battery, "curl", run, state=run.records[2].state)
    assert app.download("Download").read_text(encoding="utf-8") == expected.text

    pick(app, "SDK module")
    other = app.second_tab("questions")
    other.type("Which one, in other words?\t", into="Question (the enum's docstring)", delay=0)
    other.settle()
    downloaded = app.download("Download")
    assert downloaded.name.endswith("_sdk.py") and "in other words?" in downloaded.read_text(encoding="utf-8")
