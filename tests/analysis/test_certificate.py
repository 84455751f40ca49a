import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from batteries.analysis.certificate import Certificate, Limits
from batteries.analysis.outlook import Outlook, Prices, Rates
from batteries.analysis.tuning.certify import certify
from batteries.analysis.tuning.tradeoff import tradeoff
from batteries.base.jsontext import to_json
from batteries.data import provenance
from batteries.data.answers import BY_HAND, LIVE, LOCAL, Source
from batteries.data.labels import Binding, Labels
from batteries.design import edits
from batteries.engine.study import Study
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


def test_without_other_records_some_labels_give_the_order_and_are_not_tested(study):
    certificate = attempt(study).certificate
    assert (certificate.evidence.tested, certificate.evidence.ordered_on) == (700, 100) and certificate.exact
    assert "how the labels were chosen" in " ".join(certificate.assumptions)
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


def test_unlabelled_records_give_the_order_so_that_every_label_is_tested(study):
    certificate = attempt(Study(study.battery, study.run, study.labels.only(np.arange(800) < 500))).certificate
    assert certificate.exact and (certificate.evidence.tested, certificate.evidence.ordered_on) == (500, 300)


def test_a_locked_setting_is_one_exact_test(study):
    certificate = attempt(study, locked=["sure"]).certificate
    assert certificate.exact and certificate.thresholds == {"sure": 0.9} and certificate.evidence.candidates == 1
    assert "thresholds before tuning" in " ".join(certificate.assumptions)


def test_some_answers_are_never_certified(study):
    reworded = Study(edits.change_question(study.battery, "team", instructions="Who?"), study.run, study.labels)
    for other, reason in [
        (answered_by(study, Source(BY_HAND)), "by hand"),
        (answered_by(study, Source(LIVE, "jev-1"), Source(LIVE, "jev-2")), "more than one model"),
        (reworded, "older wording"),
        (Study(study.battery, study.run, study.labels.only(np.zeros(800, bool))), "No answered record has the labels"),
    ]:
        made = attempt(other)
        assert made.certificate is None and not len(made.tested) and reason in made.result.reasons[0]


def test_too_few_labels_say_how_many_more_and_what_limit_would_do():
    perfect = populations.one_gate(lambda doubt: 0, 5000)
    short = attempt(perfect.take(np.arange(30))).result
    assert "No result could pass" in short.reasons[0] and not len(attempt(perfect.take(np.arange(30))).tested)
    assert not short.out_of_reach and short.more_records == short.more_labels
    assert attempt(perfect.take(np.arange(30 + short.more_labels))).certificate
    assert attempt(perfect.take(np.arange(30)), Limits(error=short.reachable_error)).certificate


def test_a_model_that_is_wrong_when_certain_is_out_of_reach():
    short = attempt(populations.one_gate(lambda doubt: 0.15, 1000)).result
    assert short.out_of_reach and short.more_labels is None and 0.15 <= short.reachable_error <= 0.25


def test_missed_escalations_cannot_be_bounded_without_any(study):
    few = study.take(np.arange(300))
    assert "No tested record needs a person" in attempt(few, Limits(error=0.05, missed=0.1)).result.reasons[0]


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


def test_a_certificate_names_its_server_but_keeps_the_address_out_of_its_words(study):
    gateway = Source(LIVE, "jev-1.14.0", "https://gateway.example")
    certificate = attempt(answered_by(study, gateway)).certificate
    assert certificate.source == gateway and "Another server answered" in certificate.statement()
    assert "gateway" not in " ".join([certificate.statement(), *certificate.assumptions])
    assert not certificate.answered_by([gateway._replace(endpoint="")])
    assert "not from live · jev-1.14.0 at https://gateway.example" in " ".join(certificate.lapsed(study))


def test_the_statement_says_what_share_of_records_it_covers(study):
    column = study.run.columns["team"]
    failed = replace(column, matrix=np.where(np.arange(800)[:, None] < 200, np.nan, column.matrix))
    certificate = attempt(Study(study.battery, replace(study.run, columns={"team": failed}), study.labels)).certificate
    assert "covers only the 75.0% of records that have an outcome: 200 failed" in certificate.statement()
    assert certificate.outlook.certified.automated == certificate.evidence.automated / 800
    assert "covers only" not in attempt(study).certificate.statement()


def test_the_tuner_counts_the_automated_out_of_all_records(study):
    column = study.run.columns["team"]
    failed = replace(column, matrix=np.where(np.arange(800)[:, None] < 200, np.nan, column.matrix))
    partial = Study(study.battery, replace(study.run, columns={"team": failed}), study.labels)
    found = tradeoff(partial, study.battery.policy.decisions[0], LIMITS)
    assert found.today.decided == 600
    assert found.sentences(found.today)[0].startswith(f"{partial.tallies['route'].automated} of 800 (")


def test_the_summary_counts_and_prices_a_volume():
    now = Rates(automated=0.6, by_hand=0.4, wrong=0.012, missed=0.002)
    before = Rates(automated=0.8, by_hand=0.2, wrong=0.08, missed=0)
    prices = Prices(review=2, mistake=10, missed=50)
    outlook = Outlook(certified=now, before=before, volume=5000, prices=prices, model_cost=0.0001)
    assert outlook.sentences(0.05, "ticket") == [
        "Of 5,000 tickets, about 3,000 are automated, and 2,000 go to a person instead of all 5,000.",
        "About 60 of the automated ones are wrong, and at most 150.",
        "Asking the model costs about $0.50.",
        "The thresholds before tuning automate about 4,000, with about 400 wrong and no guarantee.",
        "At your prices, reviews and mistakes cost about 5,000, against 10,000 for doing all by hand and 6,000 before "
        "tuning.",
    ]


def test_a_certificate_of_the_first_method_opens_and_says_so():
    file = Path(__file__).parents[1] / "store/files/0.2.0/experiment.json"
    (stored,) = json.loads(file.read_text(encoding="utf-8"))["certificates"]
    certificate = Certificate.parse(stored)
    assert "method of 0.2.0" in certificate.statement() and "method of 0.2.0" in certificate.method_words()
    assert certificate.outlook_sentences() == []
    assert certificate.answered_by([certificate.source._replace(endpoint="https://gateway.example")])
    assert certificate.model_dump(exclude_defaults=True).keys() <= stored.keys()
