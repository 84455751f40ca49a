from batteries.design import edits
from batteries.engine.study import Study
from batteries.patterns.sift.figures import Figures
from batteries.store import versions
from batteries.workflows.samples import install_sample
from tests.support.exported import loaded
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
