from dataclasses import replace

import numpy as np
from playwright.sync_api import expect

from batteries.data import provenance
from batteries.store import bindings, certificates, record_sets, runs, versions
from tests.benchmarks import data


def store(workspace, run, saved=None, name="Tickets"):
    saved = saved or versions.create(workspace, run.battery)
    record_set = record_sets.save(workspace, name, run.records)
    bindings.attach(workspace, saved.id, run.battery, record_set.id)
    workspace.prefer(f"records:{saved.id}", record_set.id)
    runs.save(workspace, saved, record_set.id, run)
    return saved, record_set


def records_of(workspace, record_set):
    records = record_sets.load(workspace, record_sets.listing(workspace)[record_set.id])
    workspace.release()
    return records


def test_plan_then_fail_then_certify_then_lapse(app, workspace):
    saved, other = store(workspace, data.run(100, questions=1, start=5000), name="Others")
    _, tickets = store(workspace, data.run(400, questions=1), saved)
    hidden = int(provenance.sealed(records_of(workspace, tickets)).sum())

    app.open("tune")
    app.sees("The plan.")
    app.sees("Best on the open labels")
    app.fill("Wrong, at most %", "0.1")
    app.sees("No result could pass")
    expect(app.button("Certify")).to_be_disabled()

    app.fill("Wrong, at most %", "3")
    app.sees(f"Unseals and tests the labels of {hidden} records")
    app.double_click("Certify")
    app.sees("Not certified that at most 3%")
    app.reload()
    app.sees("would be certified now")
    expect(app.button("Certify")).to_be_disabled()
    assert certificates.count(workspace) == 1 and not provenance.sealed(records_of(workspace, tickets)).any()

    app.main.get_by_role("button", name="Set the limit to").click()
    app.settle()
    app.double_click("Certify", after_redraw=True)
    app.sees("It follows 1 earlier attempt")
    app.sees("Of 10,000 records, about")
    battery = versions.load(workspace, saved.id).battery
    assert battery.policy.values == certificates.history(workspace, saved.id)[0].certificate.thresholds
    assert battery.model == data.MODEL and certificates.count(workspace) == 2
    workspace.release()

    app.fill("Wrong, at most %", "40")
    expect(app.button("Try to replace the certificate")).to_be_enabled()
    app.main.locator(".scatterlayer").last.locator(".trace").first.locator(".point").first.click(force=True)
    app.sees("The setting you clicked")
    app.main.get_by_role("button", name="Use these, and end the certificate").click()
    app.sees("The certificate no longer holds")
    app.click("Go back to the certified thresholds")
    expect(app.main.get_by_text("Certified.", exact=True)).to_be_visible()
    app.go("Questions")
    app.sees("could no longer certify")

    app.open(f"tune?battery={saved.id}&records={other.id}")
    app.sees("It is for another set of records.")


def test_the_plan_and_a_thin_slice_lead_to_labelling(app, workspace):
    run = data.run(1500, questions=1)
    labels = [text if row < 160 else "{}" for row, text in enumerate(run.records.expect)]
    _, tickets = store(workspace, replace(run, records=replace(run.records, expect=labels)))
    workspace.release()

    app.open("tune")
    app.sees("more randomly chosen labels")
    app.click("Label more records")
    app.sees("160 of about")
    app.sees("that would go to a person anyway")

    app.go("Tune and certify")
    app.sees("Too few labels to know where")
    app.main.get_by_role("button", name="Certify each").click()
    app.settle()
    app.main.get_by_role("button", name="Label more where").click()
    app.sees("Only records where")
    app.settle()
    app.page.keyboard.press("1")
    app.sees("161 of 1,500 records labelled")
    within = provenance.where(records_of(workspace, tickets), lambda each: each.within)
    assert np.count_nonzero(within) == 1
    app.click("Label all records")
    expect(app.main.get_by_text("Only records where")).to_have_count(0)
