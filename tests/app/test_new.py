import json

from playwright.sync_api import expect

from batteries.data.request import NEWEST_MODEL
from batteries.formats.original import Original
from batteries.store import sources, versions
from tests.formats.test_battery_files import MODULE, RECIPE, RULES, SECOND

GATE = "def gate(a: dict):\n    return 'hold' if a['cold'].at(0.7) else 'auto'\n"


def create(app, workspace, name):
    app.fill("Name", name)
    app.click("Create battery")
    expect(app.page.locator("h1")).to_have_text("Questions")
    saved = versions.load(workspace, workspace.preference("battery"))
    kept = sources.load(workspace, saved.id)
    workspace.release()
    assert saved.battery.name == name
    return saved.battery, kept


def test_pasted_code_is_previewed_and_saved_with_the_users_choices(app, workspace):
    app.open("new")
    app.fill("Or paste it", "class Broken")
    app.sees("Not valid Python at line 1")
    app.fill("Or paste it", MODULE + SECOND + GATE)
    app.sees("route() at line 4 is not imported")
    app.choose("The file has 2 batteries. Which one?", "Second")
    app.sees("If cold ≥ COLD (0.7): hold")
    app.main.get_by_test_id("stCheckbox").get_by_text("hold").click()
    app.settle()
    battery, kept = create(app, workspace, "Cold calls")
    assert [outcome.automatic for outcome in battery.policy.decision("gate").outcomes] == [False, True]
    assert kept.original == Original("battery.py", MODULE + SECOND + GATE, "Second")


def test_the_other_ways_to_start(app, workspace, tmp_path):
    recipe = RECIPE | {"questions": {"hot": {"type": "noul", "instructions": "Hot?"}}}
    (tmp_path / "recipe.json").write_text(json.dumps(recipe))
    (tmp_path / "rules.json").write_text(json.dumps(RULES))
    app.open("new")
    app.upload(tmp_path / "recipe.json")
    app.upload(tmp_path / "rules.json", app.main.get_by_test_id("stFileUploader").last)
    imported, _ = create(app, workspace, "Recipe")
    assert "page" in imported.policy.decisions[0].names

    def start(way):
        app.go("New battery")
        app.main.get_by_text(way, exact=True).click()
        app.settle()

    start("A copy")
    assert create(app, workspace, "Again")[0] == imported.replace(name="Again")
    start("From nothing")
    blank, _ = create(app, workspace, "Blank")
    assert (blank.model, blank.fields, len(blank.questions)) == (NEWEST_MODEL, (), 1)
    start("A sample")
    app.click("Add this sample")
    expect(app.page.locator("h1")).to_have_text("Questions")
    assert len(versions.names(workspace)) == 5


def test_a_pattern_starts_from_pasted_source(app, workspace):
    app.open("new")
    app.main.get_by_text("A pattern", exact=True).click()
    app.settle()
    app.fill("Or paste it", 'def dim(room: Literal["hall", "study"]):\n    """Dim the lights."""\n')
    app.click("Create battery")
    expect(app.page.locator("h1")).to_have_text("Pattern")
    battery = versions.load(workspace, workspace.preference("battery")).battery
    assert (battery.pattern.kind, battery.questions[1].names) == ("dispatch", ("hall", "study"))
