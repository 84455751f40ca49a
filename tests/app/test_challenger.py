from batteries.store import versions
from tests.workflows.test_challenge import NEW, OLD, answer_as, shipped


def test_try_another_model_and_promote_it(app, standin, workspace):
    saved, _, run = shipped(workspace)
    workspace.release()
    answer_as(standin, run, right=True)

    app.open("compare")
    app.main.get_by_role("radio", name="Another model").click()
    app.type(NEW, into="Model")
    app.double_click("Try it")
    app.sees("the new model automates 400 of 400 records")
    app.sees("To certify that at most 15% of automated records are wrong")
    assert len(standin.bodies) <= 400 and versions.load(workspace, saved.id).battery.model == OLD
    workspace.release()
    other = app.second_tab("thresholds")
    other.sees("Certified.")

    app.double_click("Certify and promote")
    app.sees(f"Promoted live · {NEW}")
    assert versions.load(workspace, saved.id).battery.model == NEW
    workspace.release()
    app.open("thresholds")
    app.sees("Certified.")
