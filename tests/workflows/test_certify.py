from dataclasses import replace

import numpy as np
import pytest

from batteries.analysis.certificate import Limits
from batteries.analysis.outlook import Prices
from batteries.analysis.slices import findings, meta_columns
from batteries.analysis.tuning.looks import Look
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.trial import Trial
from batteries.data import provenance
from batteries.design import edits
from batteries.design.battery import Battery
from batteries.engine.study import Study
from batteries.store import bindings, certificates, record_sets, versions
from batteries.workflows import label_plan, standing
from batteries.workflows.certify import Goal, Place, certify_run, plan_run, tune_run
from tests.benchmarks import data
from tests.support import populations
from tests.support.builders import answer, compare, decision, policy
from tests.support.populations import Draws


def goal(error=0.05, **others):
    return Goal(limits=Limits(error=error), **others)


def flat(error, size):
    return populations.one_gate(lambda doubt: error, size)


def labelled_to(study, size):
    return study.with_labels(study.labels.only(np.arange(len(study)) < size))


def with_records(study, **columns):
    return Study(study.battery, replace(study.run, records=replace(study.run.records, **columns)), study.labels)


def with_wrong(study, wrong):
    team = ((study.columns["team"].picked + wrong) % 4).astype(np.int16)
    return study.with_labels(replace(study.labels, codes=study.labels.codes | {"team": team}))


def every_nth_wrong(size, n):
    return with_wrong(flat(0, size), np.arange(size) % n == 0)


def test_a_repeat_gives_the_same_certificate_and_spends_nothing(workspace):
    study = populations.one_gate(lambda doubt: doubt, 800)
    first = tune_run(workspace, study, goal())
    shuffled = study.take(np.random.default_rng(0).permutation(800))
    assert tune_run(workspace, study, goal()).certificate == first.certificate
    assert tune_run(workspace, study.at(first.battery), goal()).certificate == first.certificate
    assert certificates.count(workspace) == 1 and plan_run(workspace, study, goal()).more_labels == 0
    again = tune_run(workspace, shuffled, goal(volume=50)).certificate
    assert again.statement() == first.certificate.statement() and again.lapsed(shuffled.at(first.battery)) == []
    assert again.outlook_sentences()[0].startswith("Of 50 records")

    looser = tune_run(workspace, shuffled, goal(0.1)).certificate
    assert "follows 1 earlier attempt, and allows for that" in looser.statement()
    assert first.certificate.risk_share == 0.8 and looser.risk_share < 0.02


def test_after_a_failure_the_advice_is_true(workspace):
    study = labelled_to(every_nth_wrong(12_000, 36), 250)
    failed = certify_run(workspace, study, goal(locked=["sure"]))
    advice, tally = failed.result, study.tallies["route"]
    assert f"{tally.wrong} of {tally.scored} automated records are wrong; no more than" in advice.reasons[0]
    assert int(advice.reasons[0].split("no more than ")[1].split()[0]) < tally.wrong
    assert not advice.out_of_reach and not advice.more_records
    assert certify_run(workspace, study, goal(locked=["sure"])).result == advice and certificates.count(workspace) == 1
    assert certify_run(workspace, study, goal(advice.reachable_error, locked=["sure"])).certificate
    assert certify_run(
        workspace, labelled_to(every_nth_wrong(12_000, 36), 250 + advice.more_labels), goal(locked=["sure"])
    ).certificate


def test_one_mistake_in_twenty_is_not_called_out_of_reach(workspace):
    for size in (20, 200):
        advice = certify_run(workspace, every_nth_wrong(size, 20), goal(locked=["sure"])).result
        assert not advice.out_of_reach and "out of reach" not in " ".join(advice.reasons)


def test_a_hopeless_test_is_not_run_and_a_plan_spends_nothing(workspace):
    study = Draws(flat(0, 5000), 55, 2000, sealed=True).study(0)
    made, plan = certify_run(workspace, study, goal()), plan_run(workspace, study, goal())
    assert not len(made.tested) and "Nothing was tested or unsealed" in made.result.reasons[0]
    assert plan.labels == 55 and made.result.more_labels == plan.more_labels > 100
    assert certificates.count(workspace) == 0


def test_fresh_records_after_a_failure_share_its_risk_but_after_a_success_do_not(workspace):
    def fresh(error, seed):
        return certify_run(workspace, Draws(flat(error, 5000), 600).study(seed), goal(locked=["sure"]))

    assert len(fresh(0.07, 0).tested)
    assert fresh(0, 1).certificate.earlier_attempts == 1
    assert fresh(0, 2).certificate.earlier_attempts == 0


def test_a_pass_at_a_looser_limit_does_not_give_the_failed_one_its_risk_back(workspace):
    def fresh(error, seed, limit):
        return certify_run(workspace, Draws(flat(error, 5000), 600).study(seed), goal(limit, locked=["sure"]))

    assert not fresh(0.07, 0, 0.05).certificate and fresh(0.07, 0, 0.2).certificate
    assert fresh(0, 1, 0.2).certificate.earlier_attempts == 0
    assert fresh(0, 2, 0.05).certificate.earlier_attempts == 2


def test_a_renamed_decision_keeps_its_earlier_attempts(workspace):
    study = flat(0.01, 600)
    assert certify_run(workspace, study, goal()).certificate.risk_share == 0.8
    renamed = policy(
        decision("triage", [(compare(answer("team", "confidence"), "<", "sure"), "review")], "auto"), sure=0.9
    )
    answers, labels = {"team": study.run.columns["team"].matrix}, {"team": study.labels.codes["team"]}
    again = populations.study_of(study.battery.replace(name="Other", policy=renamed), answers, labels)
    certificate = certify_run(workspace, again, goal(0.1)).certificate
    assert certificate.earlier_attempts == 1 and certificate.risk_share < 0.02


@pytest.mark.parametrize("locked", [(), ("sure",)])
def test_labels_cannot_certify_the_setting_that_was_best_on_them(workspace, locked):
    draws = Draws(populations.one_gate(lambda doubt: doubt, 5000), 600)
    study = draws.study(0)
    fitted = tune_run(workspace, study, goal(0.03), uncertified=True).battery
    shuffled = study.take(np.random.default_rng(0).permutation(600)).at(fitted)
    refused = certify_run(workspace, shuffled, goal(0.1, locked=locked))
    assert "Put back sure to 0.9" in refused.result.reasons[0] and certificates.count(workspace) == 0
    assert certify_run(workspace, draws.study(1).at(fitted), goal(0.1, locked=locked)).certificate
    assert certify_run(workspace, study, goal(0.1, locked=locked)).certificate.earlier_attempts == 0


def test_sealed_labels_can_certify_the_setting_that_was_best_on_the_open_ones(workspace):
    study = Draws(populations.one_gate(lambda doubt: doubt, 5000), 1000, sealed=True).study(0)
    fitted = tune_run(workspace, study, goal(0.03), uncertified=True).battery
    assert certificates.fits(workspace)
    assert certify_run(workspace, study.at(fitted), goal(0.1, locked=["sure"])).certificate


def test_messages_of_one_ticket_count_as_one(workspace):
    study = with_records(flat(0, 300), meta=[f'{{"Ticket ID":{row // 10}}}' for row in range(300)])
    assert "turns of a conversation count as one" in certify_run(workspace, study, goal()).result.reasons[0]


def test_an_attempt_without_a_size_does_not_put_a_limit_out_of_reach():
    study = every_nth_wrong(200, 100)
    released = Look(series="old", test="old", decision=("route", "route"), error=0.05, passed=True)
    plan = Plan(Trial(study, study.battery.policy.decisions[0], Limits(error=0.05), earlier=[released]))
    assert plan.more_labels > 0 and not plan.out_of_reach


def test_a_plan_says_what_holds_it_back(workspace):
    copied = Draws(flat(0, 5000), 5, logged=(25, 25)).study(0)
    assert "like these would give a certificate a chance" in plan_run(workspace, copied, goal(0.02)).advice()
    study = every_nth_wrong(600, 15)
    assert len(certify_run(workspace, study, goal(locked=["sure"])).tested)
    assert "allows for 1 earlier attempt" in plan_run(workspace, study, goal()).sentences()[-1]


def test_sealed_labels_that_a_recording_has_used_cannot_certify_other_wording(workspace):
    study = Draws(flat(0.01, 5000), 800, sealed=True).study(0)
    study = with_records(
        study, provenance=[p.replace("{}", '{"seen":"earlier"}') for p in study.run.records.provenance]
    )
    assert certify_run(workspace, study, goal()).certificate
    ruled = edits.change_decision(study.battery, "route", lambda route: route.replace(rules=route.rules * 2))
    assert "fair test" in certify_run(workspace, Study(ruled, study.run, study.labels), goal()).result.reasons[0]


@pytest.mark.parametrize("in_app", [True, False])
def test_every_way_in_unseals_what_it_tests_and_pins_the_model(workspace, in_app):
    run = data.run(600, questions=1)
    saved, record_set = versions.create(workspace, run.battery), record_sets.save(workspace, "Tickets", run.records)
    bindings.attach(workspace, saved.id, run.battery, record_set.id)

    def stored():
        return record_sets.load(workspace, record_sets.listing(workspace)[record_set.id])

    assert "The sealed labels of" in standing.cost_of_edit(run.battery, stored())
    study = Study.of(run.battery, replace(run, records=stored()) if in_app else run)
    tuned = tune_run(workspace, study, goal(0.15), Place(saved.id, record_set.id) if in_app else Place())
    assert tuned.battery.model == data.MODEL and tuned.certificate.outlook.model_cost > 0
    assert not provenance.sealed(stored()).any()
    assert "600 records could no longer certify" in standing.cost_of_edit(run.battery, stored())


def test_new_labels_leave_a_certificate_standing_and_other_records_are_called_that(workspace):
    whole = flat(0.01, 900)
    tuned = tune_run(workspace, labelled_to(whole, 600), goal(), Place("battery", "set"))
    (stored,), whole = certificates.history(workspace, "battery"), whole.at(tuned.battery)
    assert standing.lapsed(stored, whole, "set") == []
    assert standing.lapsed(stored, labelled_to(whole, 599), "set") == ["The labels have changed."]
    assert standing.lapsed(stored, with_wrong(whole, 1), "set") == ["The labels have changed."]
    assert standing.lapsed(stored, whole.take(np.arange(100, 900)), "other") == [standing.ANOTHER_SET]
    assert standing.lapsed(stored, whole.take(np.arange(100)), "other") == [standing.ANOTHER_SET]


def test_a_later_decision_leaves_the_earlier_certificate_standing(workspace):
    study = populations.one_gate(lambda doubt: doubt, 1200)
    unsure = [(compare(answer("team", "confidence"), "<", "sure"), "review")]
    rules = policy(decision("route", unsure, "auto"), decision("reply", unsure, "auto"), sure=0.9)
    battery = Battery(name="Two", questions=study.battery.questions, policy=rules)
    study = populations.study_of(
        battery, {"team": study.run.columns["team"].matrix}, {"team": study.labels.codes["team"]}
    )
    first = tune_run(workspace, study, goal())
    second = tune_run(workspace, study.at(first.battery), goal(0.2, decision="reply"))
    assert second.certificate.thresholds == first.certificate.thresholds != {"sure": 0.9}
    assert "so that the certificate for “route” still holds" in " ".join(second.notes)
    assert second.certificate.risk_share == 0.8 / first.certificate.evidence.candidates
    assert tune_run(workspace, study.at(second.battery), goal()).certificate == first.certificate
    cheapest = tune_run(
        workspace, study.at(second.battery), Goal(decision="reply", prices=Prices(review=9, mistake=1, missed=1))
    )
    assert first.certificate.lapsed_by(cheapest.battery) == []


@pytest.fixture(scope="module")
def languages():
    """One language in ten is wrong 19% of the time, a rare one is as good as the rest, and all are under 5%."""
    rows = np.arange(3000)
    language = np.where(rows % 10 == 0, "tr", np.where(rows % 101 == 0, "is", "en"))
    wrong = np.random.default_rng(0).random(3000) < np.where(language == "tr", 0.19, 0.01)
    return with_records(with_wrong(flat(0, 3000), wrong), meta=[f'{{"language":"{each}"}}' for each in language])


def test_a_slice_that_bears_the_errors_is_named_and_fails_a_certificate_by_group(workspace, languages):
    tuned = tune_run(workspace, languages, goal())
    assert tuned.certificate and [(each.column, each.value) for each in tuned.slices.worse] == [("language", "tr")]
    assert [each.value for each in tuned.slices.thin] == ["is"]
    by_language = tune_run(workspace, languages, goal(by="language"))
    assert not by_language.found and "too few labels to test: is (" in " ".join(by_language.attempt.result.reasons)

    common = languages.take(np.flatnonzero(np.arange(3000) % 101))
    assert not tune_run(workspace, common, goal(by="language")).found
    assert (
        "holds in each group by “language”"
        in tune_run(workspace, common, goal(0.4, by="language")).certificate.statement()
    )
    assert tune_run(workspace, common, goal(0.15, by="team")).certificate.by == "team"


def test_looking_at_many_even_slices_seldom_names_one():
    study, random = flat(0.05, 1500), np.random.default_rng(0)
    route = study.battery.policy.decisions[0]
    named = 0
    for _ in range(40):
        columns = meta_columns(
            [dict(zip("abc", row, strict=True)) for row in random.integers(20, size=(1500, 3)).tolist()]
        )
        named += bool(findings(study, route, columns).worse)
    assert named <= 3


def test_labels_drawn_within_a_slice_certify_only_by_its_column(workspace, languages):
    rows = np.arange(3000)
    extra = (rows >= 1000) & (rows % 10 == 0)
    marks = ['{"chosen":{"team":"picked"},"drawn_within":"language"}' if each else "{}" for each in extra]
    bound = replace(languages.labels.only((rows < 1000) | extra), bindings={"team": bindings.Binding(column="team")})
    study = with_records(languages.with_labels(bound), provenance=marks)
    assert [plan_run(workspace, study, goal(by=by)).labels for by in (None, "language")] == [1000, 1200]
    (turkish,) = tune_run(workspace, study, goal(), uncertified=True).slices.worse
    assert label_plan.records_in(study, "route", turkish).tolist() == (rows % 10 == 0).tolist()
