"""Context routing and agent steps in a browser: from the sample, through an edit, to an export that runs."""

from batteries.data.records import Record, Records
from batteries.engine.pattern import pattern
from batteries.engine.study import Study
from batteries.patterns.context.catalogue import catalogue_of
from batteries.patterns.step.build import action_outcomes
from batteries.patterns.step.conversations import Conversations
from batteries.store import record_sets, versions
from batteries.workflows.samples import install_sample
from tests.support.patterned import SAMPLES, assert_gives_the_apps_results, sample_study, start


def open_sample(app, kind):
    app.open("new")
    switch(app, "A sample")
    app.main.locator(f"[class*='st-key-new-sample-{kind}']").get_by_role("button").click()
    app.settle()
    app.go("Pattern")


def switch(app, view):
    app.main.get_by_text(view, exact=True).click()
    app.settle()


def move(app, threshold, presses):
    slider = app.main.get_by_role("slider").nth(threshold)
    for key in presses:
        slider.press(key)
    app.page.wait_for_timeout(600)  # Streamlit holds a slider's value back for a moment
    app.settle()


def present_study(workspace, kind):
    sample = sample_study(kind)
    saved = next(key for key, name in versions.names(workspace).items() if name == sample.battery.name)
    study = Study.of(versions.load(workspace, saved).battery, sample.run)
    workspace.release()
    assert study.battery.policy.values != sample.battery.policy.values
    return study


def check_export(app, study, standin):
    app.go("Export")
    standin.script(SAMPLES / study.battery.pattern.kind / "recording.jsonl")
    assert_gives_the_apps_results(app.download("Download").read_text("utf-8"), study, standin, app.folder)


def test_context_routing(app, workspace, standin):
    open_sample(app, "context")
    switch(app, "Catalogue")
    app.fill("Mandatory files", "..\\secrets.txt")
    app.sees("climbs out of a folder")
    app.fill("Mandatory files", "START.md")
    app.fill("Paths, one to a line", "src\\sailings")
    app.type("![x](http://127.0.0.1:9/x)\n", into="Name")
    app.sees("![x]")
    switch(app, "Matches")
    app.sees("Run the battery again.")
    app.sees("0 of 113 requests classified, and 113 undecided.")
    switch(app, "Catalogue")
    app.main.get_by_role("button", name="Remove").nth(5).click()
    app.settle()
    switch(app, "Matches")
    move(app, 0, ["End"])

    study = present_study(workspace, "context")
    catalogue = catalogue_of(study.battery)
    assert (catalogue.mandatory, catalogue.bundles[0].paths) == (("START.md",), ("src/sailings",))
    for name, count in study.tallies["status"].outcomes.items():
        app.sees(f"{name} · {count}")
    check_export(app, study, standin)


def test_agent_step(app, workspace, standin):
    open_sample(app, "step")
    app.sees("The loop ends here.")
    second = f"{Conversations.of(sample_study('step').run.records).names[1]}: "
    app.main.locator("tbody tr").nth(1).click()
    app.sees(second)
    switch(app, "Actions")
    app.choose("What branch info does", "Hands over")
    switch(app, "Conversations")
    move(app, 3, ["End"])

    study = present_study(workspace, "step")
    assert action_outcomes(study.battery)["branch_info"] == "escalate"
    for name, each in pattern("step").report(study).figures["endings"].items():
        app.sees(f"{name} · {each['conversations']}")
    check_export(app, study, standin)


def test_whole_conversations_are_cut_into_turns(app, workspace):
    saved = versions.create(workspace, start("step", "track: Find a parcel").battery)
    messages = [{"role": role, "content": "…"} for role in ("user", "assistant", "tool", "assistant")]
    whole = record_sets.save(workspace, "Chats", Records.of([Record("c", {"messages": messages})]))
    workspace.prefer(f"records:{saved.id}", whole.id)
    workspace.release()
    app.open("pattern")
    app.double_click("Cut them into turns")
    app.settle()
    app.go("Records")
    sets = record_sets.listing(workspace)
    chosen = sets[workspace.preference(f"records:{saved.id}")]
    assert (chosen.name, chosen.size, [each.name for each in sets.values()].count(chosen.name)) == (
        "Chats, by turn",
        2,
        1,
    )


def test_a_catalogue_is_edited_in_a_hurry_and_in_two_tabs(app, workspace):
    saved = install_sample(workspace, "context")
    workspace.prefer("battery", saved.id)
    workspace.release()
    first, second, *_ = names = [need.name for need in catalogue_of(saved.battery).needs]
    app.slow = 0.4
    app.open("pattern")
    other = app.second_tab("pattern")
    for each in (app, other):
        switch(each, "Catalogue")

    app.double_click("Remove", after_redraw=True)
    app.settle()
    # The other tab still shows the first bundle, and edits the one below it.
    other.main.get_by_label("Paths, one to a line").nth(1).fill("src/mine")
    other.type("cabins\tWhere passengers sleep", into="Name")
    other.double_click("Add")
    other.settle()
    app.click("Undo")

    catalogue = catalogue_of(versions.load(workspace, saved.id).battery)
    assert sorted(need.name for need in catalogue.needs) == sorted([*names, "cabins"])
    paths = {bundle.name: bundle.paths for bundle in catalogue.bundles}
    assert (paths[first], paths[second]) == (catalogue_of(saved.battery).bundles[0].paths, ("src/mine",))
