"""What labels that were given beside the model's answers, and runs of only some records, can do to a certificate."""

from dataclasses import replace

import numpy as np
import pytest

from batteries.analysis.certificate import obstacle
from batteries.analysis.tuning.trial import Trial
from batteries.engine.study import Study
from tests.analysis.test_certificate import attempt, marked, spoiled
from tests.support import populations
from tests.support.populations import LIMITS


@pytest.fixture(scope="module")
def study():
    return populations.one_gate(lambda doubt: doubt, 800)


def test_making_every_mistake_agree_with_the_model_certifies_no_more(study):
    picked = study.columns["team"].picked
    wrong = study.labels.codes["team"] != picked
    agreeing = Study(study.battery, study.run, replace(study.labels, codes=study.labels.codes | {"team": picked}))

    def automated(each, chosen):
        known = marked(each, lambda row: {"sealed": row % 2 == 1, "chosen": chosen if wrong[row] else {}})
        certificate = attempt(known).certificate
        return certificate.evidence.automated if certificate else 0

    assert automated(agreeing, {"team": "corrected"}) <= automated(study, {}) < automated(agreeing, {})


def test_mistakes_that_a_pick_took_out_of_the_sealed_half_still_count(study):
    taken = np.argsort(-study.columns["team"].confidence)[:60]

    def provenance(passed_over):
        return lambda row: {"sealed": False, "passed_over": passed_over} if row in taken else {"sealed": row % 2 == 1}

    known = marked(spoiled(study, taken), provenance(True))
    assert set(taken) <= set(Trial(known, known.battery.policy.decisions[0], LIMITS, ()).split.against)
    assert attempt(known).certificate is None


def test_a_run_that_leaves_out_what_the_random_queue_passed_over_is_not_certified(study):
    known = marked(study, lambda row: {"passed_over": row == 0})

    def without(row):
        return Study(known.battery, replace(known.run, skipped=np.arange(len(known)) == row), known.labels)

    assert "Ask the other records" in obstacle(without(0))
    assert obstacle(without(1)) is None
