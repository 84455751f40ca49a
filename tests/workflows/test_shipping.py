from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.design.edits import set_thresholds
from batteries.formats.exports import Backing
from batteries.store import versions
from batteries.workflows import experiments
from batteries.workflows.shipping import certificate_fingerprint, stored_backing
from tests.support.experiments import refunds
from tests.workflows.test_experiments import stored


def test_an_experiment_backs_only_the_battery_and_run_that_it_was_frozen_from(workspace):
    study = refunds(59)
    saved, run = stored(workspace, study)
    backing = Backing(experiments.keep(workspace, study, saved, run, "Refunds").fingerprint)
    moved = versions.save(workspace, saved, set_thresholds(study.battery, {"sure": 1}), "Moved")
    assert stored_backing(workspace, moved, run.id, []) == stored_backing(workspace, saved, "other", []) == Backing()
    assert stored_backing(workspace, versions.save(workspace, moved, saved.battery, "Undone"), run.id, []) == backing


def test_a_certificate_has_one_name_with_and_without_its_servers_address(workspace):
    study = refunds(600)
    certificate = certify(study, study.battery.policy.decisions[0], Limits(error=0.4)).certificate
    named = stored_backing(workspace, stored(workspace, study)[0], None, [certificate]).certificates
    assert named == {"route": certificate_fingerprint(certificate.replace(endpoint="https://elsewhere.invalid"))}
    assert named["route"] != certificate_fingerprint(certificate.replace(limits=Limits(error=0.5)))
