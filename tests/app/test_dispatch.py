"""Tool dispatch in a browser: from the sample to an export that runs, and editing tools."""

from batteries.engine.study import Study
from batteries.patterns.dispatch.tools import tools_of
from batteries.store import versions
from batteries.workflows.samples import install_sample
from tests.support.patterned import SAMPLES, assert_gives_the_apps_results, sample_study


def test_the_samples_export_gives_the_apps_result_for_every_record(app, workspace, standin):
    sample = sample_study("dispatch")
    app.open("new")
    app.main.get_by_text("A sample", exact=True).click()
    app.settle()
    app.main.locator("[class*='st-key-new-sample-dispatch']").get_by_role("button").click()
    app.settle()

    app.go("Pattern")
    app.sees("whole calls are right")
    app.main.get_by_text("Tools", exact=True).click()
    app.settle()
    app.main.get_by_text("Destructive", exact=True).click()
    app.settle()
    app.main.get_by_text("Calls", exact=True).click()
    app.settle()
    saved = next(key for key, name in versions.names(workspace).items() if name == sample.battery.name)
    study = Study.of(versions.load(workspace, saved).battery, sample.run)
    workspace.release()
    outcomes = study.tallies["dispatch"].outcomes
    assert outcomes["confirm"] > sample.tallies["dispatch"].outcomes["confirm"]
    for name, count in outcomes.items():
        app.sees(f"{name} · {count}")

    app.go("Export")
    standin.script(SAMPLES / "dispatch/recording.jsonl")
    assert_gives_the_apps_results(app.download("Download").read_text("utf-8"), study, standin, app.folder)


def test_tools_are_reworded_pasted_and_removed(app, workspace):
    saved = install_sample(workspace, "dispatch")
    first = next(iter(tools_of(saved.battery)))
    workspace.release()
    app.open("pattern")
    app.main.get_by_text("Tools", exact=True).click()
    app.settle()
    app.fill("When to pick this tool", "My own words.")

    app.main.get_by_text("Add or update tools").click()
    app.settle()
    source = "Python functions, or a JSON list of tools"
    app.fill(source, "def broken(")
    app.click("Add")
    app.sees("Not valid Python at line 1")
    pasted = f"def {first}(on: bool):\n  'Theirs.'\ndef write_note(text: str):\n  '![x](http://127.0.0.1:9/x)'"
    app.box(source).fill(pasted)
    app.double_click("Add")
    app.settle()
    app.sees("Added 1 tool, and updated 1.")
    app.sees("write_note requires text")
    app.double_click("Remove", after_redraw=True)
    app.settle()

    battery = versions.load(workspace, saved.id).battery
    assert tools_of(battery).keys() == tools_of(saved.battery).keys()
    assert tools_of(battery)[first].questions == [f"{first}.on"]
    assert battery.by_id["tool"].option(first).description == "My own words."
