from dataclasses import replace

import numpy as np
import pytest

from batteries.analysis.certificate import Certificate, Limits
from batteries.analysis.tuning.certify import certify
from batteries.analysis.tuning.tradeoff import tradeoff
from batteries.base.jsontext import to_json
from batteries.data import provenance
from batteries.data.answers import BY_HAND, LIVE, LOCAL, Source
from batteries.data.labels import Binding, Labels
from batteries.design import edits
from batteries.engine.study import Study
from batteries.store import certificates
from tests.support import populations
from tests.support.populations import LIMITS


@pytest.fixture(scope="module")
def study():
    return populations.one_gate(lambda doubt: doubt, 800)


def attempt(study, limits=LIMITS, locked=()):
    return certify(study, study.battery.policy.decisions[0], limits, locked)


def marked(study, provenance_of):
    records = replace(study.run.records, provenance=[to_json(provenance_of(row)) for row in range(len(study))])
    labels = Labels(study.labels.codes, {"team": Binding(column="team")})
    return Study(study.battery, replace(study.run, records=records), labels)


def spoiled(study, rows):
    """The same answers, with these records' labels made to disagree with them."""
    team = study.labels.codes["team"].copy()
    team[rows] = (study.columns["team"].picked[rows] + 1) % 4
    return Study(study.battery, study.run, replace(study.labels, codes=study.labels.codes | {"team": team}))


def answered_by(study, *sources):
    return Study(study.battery, replace(study.run, sources=sources), study.labels)


def test_without_provenance_every_label_is_tested_and_it_says_so(study):
    certificate = attempt(study).certificate
    assert certificate.evidence.tested == 800 and not certificate.exact
    assert "no provenance" in " ".join(certificate.assumptions) and "simulation" in " ".join(certificate.assumptions)
    assert "with 95% confidence, at most 5% of automated records are wrong; about" in certificate.statement()
    assert "from a script" in certificate.statement()
    assert "local model" in attempt(answered_by(study, Source(LOCAL, "small"))).certificate.statement()
    assert Certificate.model_validate_json(certificate.model_dump_json()) == certificate


def test_sealed_labels_are_tested_and_the_others_give_the_order(study):
    sealed = marked(study, lambda row: {"sealed": row % 2 == 1})
    made = attempt(sealed)
    assert made.tested.tolist() == list(range(1, 800, 2))
    assert made.certificate.exact and made.certificate.evidence.ordered_on == 400
    route = study.battery.policy.decisions[0]
    assert tradeoff(spoiled(sealed, made.tested), route, LIMITS) == tradeoff(sealed, route, LIMITS)


def test_picked_labels_and_those_seen_under_other_wording_are_not_tested(study):
    now = provenance.design(study.battery)
    kinds = [{"seen": now, "chosen": {"team": "picked"}}, {"seen": provenance.EARLIER}, {"seen": now}]
    assert attempt(marked(study, lambda row: kinds[row % 3])).tested.tolist() == list(range(2, 800, 3))
    assert "fair test" in attempt(marked(study, lambda row: kinds[row % 2])).result.reasons[0]


def test_unlabelled_records_make_the_bound_exact(study):
    certificate = attempt(Study(study.battery, study.run, study.labels.only(np.arange(800) < 500))).certificate
    assert certificate.exact and (certificate.evidence.tested, certificate.evidence.ordered_on) == (500, 300)


def test_a_locked_setting_is_one_exact_test(study):
    certificate = attempt(study, locked=["sure"]).certificate
    assert certificate.exact and certificate.thresholds == {"sure": 0.9} and certificate.evidence.candidates == 1
    assert "values of sure" in " ".join(certificate.assumptions)


def test_some_answers_are_never_certified(study):
    reworded = Study(edits.change_question(study.battery, "team", instructions="Who?"), study.run, study.labels)
    for other, reason in [
        (answered_by(study, Source(BY_HAND)), "by hand"),
        (answered_by(study, Source(LIVE, "jev-1"), Source(LIVE, "jev-2")), "more than one model"),
        (reworded, "other wording"),
        (Study(study.battery, study.run, study.labels.only(np.zeros(800, bool))), "No answered record has the labels"),
    ]:
        made = attempt(other)
        assert made.certificate is None and not len(made.tested) and reason in made.result.reasons[0]


def test_too_few_labels_say_how_many_more_and_what_limit_would_do():
    perfect = populations.one_gate(lambda doubt: 0, 200)
    short = attempt(perfect.take(np.arange(30))).result
    assert not short.out_of_reach and 29 <= short.more_labels <= 50
    assert attempt(perfect.take(np.arange(30 + short.more_labels))).certificate
    assert attempt(perfect.take(np.arange(30)), Limits(error=short.reachable_error)).certificate


def test_a_model_that_is_wrong_when_certain_is_out_of_reach():
    short = attempt(populations.one_gate(lambda doubt: 0.15, 1000)).result
    assert short.out_of_reach and short.more_labels is None and 0.15 <= short.reachable_error <= 0.2


def test_missed_escalations_cannot_be_bounded_without_any(study):
    assert "No tested record needs a person" in attempt(study, Limits(error=0.05, missed=0.1)).result.reasons[0]


def test_what_makes_a_certificate_lapse(study):
    certificate = attempt(study).certificate
    tuned = edits.set_thresholds(study.battery, certificate.thresholds)

    def lapsed(battery=tuned, of=study):
        return " ".join(certificate.lapsed(Study(battery, of.run, of.labels)))

    renamed = edits.change_question(tuned, "team", key="team").replace(name="Other", model="simulated")
    assert lapsed() == lapsed(renamed) == ""
    assert "threshold sure is 0.9" in lapsed(study.battery)
    assert "wording" in lapsed(edits.change_question(tuned, "team", instructions="Who?"))
    assert "fields" in lapsed(tuned.replace(fields=("subject",)))
    assert "rules" in lapsed(edits.change_decision(tuned, "route", lambda route: route.replace(default="review")))
    assert "asks for jev-2" in lapsed(tuned.replace(model="jev-2"))
    assert "come from live" in lapsed(of=answered_by(study, Source(LIVE, "simulated")))
    assert "labels" in lapsed(of=spoiled(study, [0, 1]))


def test_earlier_attempts_are_counted_failed_ones_too_but_not_repeats(study, workspace):
    def record(error, battery_id="b"):
        return certificates.record(workspace, study, attempt(study, Limits(error=error)), battery_id).certificate

    assert record(0.001) is None
    assert record(0.05).earlier_attempts == record(0.05).earlier_attempts == 1
    assert "follows 2 earlier attempts" in record(0.06, "a copy").statement()
    assert [bool(past.certificate) for past in certificates.history(workspace, "b", "route")] == [True, True, False]
    assert certificates.latest(workspace, "b")["route"].limits == LIMITS
