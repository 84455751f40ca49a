from dataclasses import replace

import pytest

from batteries.backends.endpoint import Endpoint
from batteries.backends.live import Live
from batteries.backends.runner import ask
from batteries.data.records import Record, Records
from batteries.design import edits
from batteries.engine.study import Study
from batteries.patterns.sift.figures import Figures
from batteries.patterns.sift.overruling import Limit, set_limit
from batteries.patterns.sift.plan import ONE_LEVEL, spec_of
from batteries.store import versions
from batteries.workflows.adding import add_battery
from batteries.workflows.samples import install_sample
from tests.support.browser import ENTRY_OF_TAB
from tests.support.exported import loaded
from tests.support.patterned import start
from tests.support.sifting import called, comparable, result_of, sample, serve_sample, unanswered


def test_from_the_sample_to_an_export_that_agrees(app, workspace, standin):
    saved = install_sample(workspace, "sift")
    workspace.prefer("battery", saved.id)
    workspace.release()
    battery, run = sample()
    app.open("pattern")
    app.sees(Figures(Study.of(battery, run)).lines["Sift"])

    app.go("Thresholds")
    app.main.get_by_text("Items", exact=True).click()
    app.settle()

    def keep_at(value):
        box = app.main.locator("input[type=number]").first
        box.fill(str(value))
        box.press("Enter")
        app.settle()
        return Study.of(edits.set_thresholds(battery, {"keep_at": value}), run)

    app.sees(unanswered(keep_at(0.3)))
    study = keep_at(0.6)

    app.go("Export")
    serve_sample(standin)
    expected = [comparable(result_of(study, row)) for row in range(len(run))]
    assert None not in expected
    with loaded(app.download("Download").read_text("utf-8"), app.folder) as module:
        assert versions.load(workspace, saved.id).battery.policy.values["keep_at"] == module.KEEP_AT == 0.6
        assert list(map(comparable, called(module, run.records))) == expected


def test_the_stages_are_set_up_in_a_hurry(app, workspace):
    saved = install_sample(workspace, "sift")
    workspace.prefer("battery", saved.id)
    workspace.release()
    app.slow = 0.4
    app.open("pattern")
    app.main.get_by_text("Stages", exact=True).click()
    app.settle()
    app.fill("The model sees an item as", "{name}: {ues}")
    app.sees("No item has the field “ues”")
    for _ in ("off", "on"):
        app.main.get_by_text("Sift", exact=True).click()
        app.settle()
    app.type("budgte\n", into="a number or field")
    app.sees("No record has the field “budgte”")
    app.type("8", into="a number or field")
    app.double_click("Save the rule")
    app.settle()
    app.sees("The rule is saved.")

    expected = set_limit(saved.battery, Limit("fee", ">", 8.0))
    battery = versions.load(workspace, saved.id).battery
    assert (battery.questions, battery.policy, spec_of(battery)) == (
        expected.questions,
        expected.policy,
        spec_of(expected),
    )


@pytest.mark.parametrize("level", ["Items", "Picks"])
def test_a_level_by_itself_opens_on_every_page(level, app, workspace):
    """That is what an imported experiment is."""
    part = Study.of(*sample()).level(level)
    saved, _ = add_battery(workspace, part.battery, "Imported", "Rows", replace(part.run, whole=None))
    workspace.prefer("battery", saved.id)
    workspace.release()
    app.open()
    app.go("Thresholds")
    app.sees(f"{len(part)} {part.noun}s")
    titles = [text.splitlines()[-1] for text in app.page.locator(".st-key-menu a").all_inner_texts()]
    assert {"Pattern", "Labels", "Ship"} < set(titles)
    for title in [*(title for title in titles if title != "Ship"), *ENTRY_OF_TAB]:
        app.go(title)
        errors = app.main.locator("[data-testid=stAlertContentError], [data-testid=stException]").all_inner_texts()
        # The preview of a request says why there is none.
        assert not [error for error in errors if title != "Questions" or ONE_LEVEL not in error], title


def test_an_empty_list_is_not_called_unanswered(app, workspace, standin):
    battery = start("sift", ["saw", "drill"]).battery
    records = Records.of(Record(str(len(items)), {"request": "Cut", "items": items}) for items in ([], ["saw"]))
    saved, _ = add_battery(workspace, battery, "Made", "Two", ask(battery, records, Live(Endpoint.at())))
    workspace.prefer("battery", saved.id)
    workspace.release()
    app.open("pattern")
    app.sees("The list is empty, so nothing was asked.")
    assert "unanswered" not in app.main.inner_text().lower()
    app.go("Run")
    app.sees("2 answered")
