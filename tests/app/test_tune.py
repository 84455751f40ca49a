from playwright.sync_api import expect

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.data.provenance import sealed
from batteries.engine.study import Study
from batteries.store import bindings, certificates, record_sets, runs, versions
from tests.benchmarks import data


def test_fail_then_certify_then_lapse(app, workspace):
    run = data.run(1000, questions=1)
    saved = versions.create(workspace, run.battery)
    record_set = record_sets.save(workspace, "Tickets", run.records)
    bindings.attach(workspace, saved.id, run.battery, record_set.id)
    workspace.prefer(f"records:{saved.id}", record_set.id)
    runs.save(workspace, saved, record_set.id, run)
    hidden = int(sealed(record_sets.load(workspace, record_set)).sum())
    workspace.release()

    app.open("tune")
    app.sees("Best on the sample")
    app.sees(f"Unseals and tests the labels of {hidden} records")
    app.fill("Wrong, at most %", "0.1")
    app.click("Certify")
    app.sees("Not certified that at most 0.1%")

    app.fill("Wrong, at most %", "15")
    app.click("Certify")
    expected = certify(Study.of(run.battery, run), run.battery.policy.decisions[0], Limits(error=0.15)).certificate
    app.sees(expected.replace(earlier_attempts=1).statement())
    assert versions.load(workspace, saved.id).battery.policy.values == expected.thresholds
    assert certificates.latest(workspace, saved.id)["route"].evidence == expected.evidence
    workspace.release()

    app.main.locator(".scatterlayer .trace").first.locator(".point").first.click(force=True)
    app.sees("The setting you clicked")
    app.click("Use these thresholds")
    app.sees("The certificate has lapsed")
    app.open("tune")
    app.click("Go back to the certified thresholds")
    expect(app.main.get_by_text("Certified.", exact=True)).to_be_visible()
