"""That the bound holds as people use it. The seeded draws are a quick version of tests/benchmarks/certify.py."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import bdtr
from scipy.stats import binomtest

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning import looks
from batteries.analysis.tuning.looks import ERROR_LIMITS, Look
from batteries.analysis.tuning.plan import Plan
from batteries.analysis.tuning.pool import Pool
from batteries.analysis.tuning.trial import Trial
from batteries.analysis.tuning.verdict import Verdict
from batteries.engine.study import Study
from tests.benchmarks import certify as benchmark
from tests.support import populations
from tests.support.populations import LIMITS, Draws


def flat(error):
    return populations.one_gate(lambda doubt: error, 10_000)


def kept_promise(draws, times):
    automated, broken = draws.score([draws.certified(seed) for seed in range(times)])
    assert binomtest(broken, times, 0.05, alternative="greater").pvalue > 0.05
    return automated


def with_records(study, **columns):
    return Study(study.battery, replace(study.run, records=replace(study.run.records, **columns)), study.labels)


def trial_of(study, **options):
    return Trial(study, study.battery.policy.decisions[0], options.pop("limits", LIMITS), **options)


def test_logging_every_record_five_times_changes_nothing():
    once, five = (Verdict(Draws(flat(0.02), 600, logged=(n, n)).trial(0)) for n in (1, 5))
    assert once.setting == five.setting is not None
    assert once.found[0].table[:, once.best] == pytest.approx(five.found[0].table[:, five.best])


def test_case_spacing_and_fields_that_are_not_sent_make_no_new_record():
    study = flat(0).take(np.arange(200))
    spellings = ['"Where is my parcel"', '"where is  my PARCEL "']
    assert "No result could pass" in trial_of(with_records(study, states=spellings * 100)).hopeless
    stamped = with_records(study, states=[f'{{"text":"Hi","at":{n}}}' for n in range(200)], fields=("text", "at"))
    assert not trial_of(stamped).hopeless
    narrowed = study.battery.replace(fields=("text",))
    assert (
        "Copies count once" in trial_of(Study(narrowed, replace(stamped.run, battery=narrowed), study.labels)).hopeless
    )


@pytest.mark.parametrize("frequent_one", ["sealed", "open", "labelled once"])
def test_a_frequent_wrong_message_counts_as_often_as_it_arrives(frequent_one):
    population, frequent = populations.frequent_wrong_message(0.1, 1000)
    states = np.where(frequent, '"again"', population.run.records.states).tolist()
    sealed = np.where(frequent, frequent_one != "open", np.arange(1000) % 2)
    study = with_records(population, states=states, provenance=['{"sealed":true}' if s else "{}" for s in sealed])
    if frequent_one == "labelled once":
        study = study.with_labels(study.labels.only(~frequent | (np.arange(1000) == 7)))
    verdict = Verdict(trial_of(study, locked=["sure"]))
    assert verdict.setting is None and 0.1 < verdict.found[0].wrong[0] / verdict.found[0].scored[0] < 0.2
    assert Verdict(trial_of(study.take(np.arange(99, 1000)), locked=["sure"])).setting


def test_counting_several_arrivals_as_one_only_raises_a_p_value():
    """Where every text is frequent, the pool takes its frequency for repeated logging, and divides by it."""
    wrong, right = np.mgrid[:40, 1:3000:7].reshape(2, -1)
    for limit, times in itertools.product((0.005, 0.05, 0.3), (2, 3, 10)):
        merged = bdtr(wrong, wrong + right, limit)
        assert (bdtr(times * wrong, times * (wrong + right), limit) <= merged)[merged <= 0.4].all()


def test_every_turn_has_the_same_chance_whatever_its_conversations_length():
    lengths = np.tile([1, 2, 6], 3000)
    conversation = np.repeat(np.arange(len(lengths)), lengths)
    study = populations.one_gate(lambda doubt: 0, len(conversation))
    study = with_records(study, meta=[f'{{"thread_id":{n}}}' for n in conversation.tolist()])
    every = np.ones(len(study), bool)
    drawn, _, longest = Pool.of(study, every, every, every, len(study)).one_per_conversation(every)
    assert longest == 6 and np.bincount(conversation[drawn]).max() == 1
    assert [drawn[lengths[conversation] == n].mean() for n in (1, 2, 6)] == pytest.approx([1 / 6] * 3, abs=0.02)


def test_one_long_conversation_is_not_certified():
    study = with_records(flat(0).take(np.arange(500)), meta=['{"conversation":"only"}'] * 500)
    assert "turns of a conversation count as one" in trial_of(study).hopeless


def test_no_record_that_orders_the_candidates_is_kin_to_a_tested_one():
    turns, starts = populations.conversations(np.tile([1, 3, 5], 500), 0.01)
    trial = Draws(turns, 200, 20, starts=starts, logged=(1, 2)).trial(0)
    records, split = trial.study.run.records, trial.split
    ordering = np.flatnonzero(split.ordering)
    for column in (records.states, records.meta):
        assert len(ordering) and not {column[row] for row in ordering} & {column[row] for row in split.tested}


def test_the_order_of_the_rows_changes_neither_the_test_nor_its_name():
    turns, starts = populations.conversations(np.tile([1, 2], 500), 0.01)
    study = Draws(turns, 400, starts=starts).study(0)
    trials = [trial_of(each) for each in (study, study.take(np.random.default_rng(0).permutation(len(study))))]
    first, second = ({trial.study.run.records.states[row] for row in trial.split.tested} for trial in trials)
    assert first == second and trials[0].test == trials[1].test


def test_a_record_that_the_queue_passed_over_counts_as_wrong_where_it_is_automated():
    study = populations.one_gate(lambda doubt: doubt > 0.2, 1500)
    doubtful = study.columns["team"].confidence < 0.8
    study = study.with_labels(study.labels.only(~doubtful & (np.arange(1500) < 1000)))
    marks = ['{"passed_over":true}' if each else "{}" for each in doubtful & (np.arange(1500) < 1000)]
    loose = study.at(study.battery.replace(policy=populations.policy(*study.battery.policy.decisions, sure=0.1)))
    assert Verdict(trial_of(loose, locked=["sure"])).setting, "unmarked, the sample looks flawless"
    assert Verdict(trial_of(with_records(loose, provenance=marks), locked=["sure"])).setting is None
    assert Verdict(trial_of(with_records(study, provenance=marks))).setting["sure"] > 0.7


def test_any_run_of_attempts_shares_one_risk():
    series, spent = [], 0
    for size, error in [
        (100, 0.05),
        *itertools.product((100, 110, 160, 400, 1000, 9000), (0.0005, 0.07, *ERROR_LIMITS)),
    ] * 2:
        spent += looks.share_of(series, size, error)
        series.append(Look("series", str(len(series)), ("d", "d"), error, size=size))
    assert 0.9 < spent < 1


def test_a_look_has_its_share_whichever_others_were_taken():
    first, *others = (Look("s", "t", ("d", "d"), error, size=n) for n, error in [(200, 0.05), (300, 0.05), (200, 0.1)])
    assert looks.share_of([first], 700, 0.05) == looks.share_of([first, *others], 700, 0.05)
    assert [looks.tested_limit([first], error) for error in (0.05, 0.07, 0.1)] == [0.05, 0.06, 0.1]
    assert looks.tested_limit([], 0.07) == 0.07


@pytest.mark.slow
def test_the_limit_holds_with_copies_conversations_and_a_frequent_message():
    for _, draws in benchmark.dependent_cases():
        kept_promise(draws, 30)


@pytest.mark.slow
def test_the_limit_holds_over_twenty_tries():
    draws = Draws(flat(0.06), 800)
    assert draws.score([draws.certified_at_last(seed, 20) for seed in range(20)])[1] <= 2


@pytest.mark.slow
def test_the_first_try_keeps_its_automation(shared):
    assert kept_promise(Draws(populations.recorded_queue(shared), 200, 500), 150) > 0.36
    assert kept_promise(Draws(populations.four_gates(20_000, calibrated=False), 3000), 15) > 0.9 * 0.413
    assert kept_promise(Draws(flat(0.02), 2000), 10) > 0.9 * 0.998


@pytest.mark.slow
def test_overconfident_answers_get_most_of_the_best_start():
    cases = [draws for _, draws in benchmark.overconfident_cases()]
    assert np.mean([kept_promise(draws, 40) / benchmark.best_single_start(draws, range(40)) for draws in cases]) > 0.7


def test_many_thresholds_cannot_fit_a_few_records():
    kept_promise(Draws(populations.rare_guards(12, 0.12, 10_000), 120), 15)


@pytest.mark.slow
def test_the_plans_count_of_labels_mostly_suffices():
    for name, draws in benchmark.plan_cases():
        met, figures = benchmark.plan(name, draws, range(30), None)
        assert met, figures


def test_the_plan_reads_no_sealed_label_and_rises_with_labels():
    trial = Draws(flat(0.02), 200, 2000, sealed=True).trial(0)
    study, hidden = trial.study, trial.supply.spread(trial.supply.sealed)
    spoiled = np.where(hidden, (study.labels.codes["team"] + 1) % 4, study.labels.codes["team"])
    other = study.with_labels(replace(study.labels, codes=study.labels.codes | {"team": spoiled}))
    plan, same = Plan(trial, sealing_half=True), Plan(trial_of(other), sealing_half=True)
    assert plan.points == same.points and plan.advice() == same.advice() and trial.hopeless == same.trial.hopeless
    assert plan.points[0].labels == 200 and plan.points[0].automated < 0.5 < plan.points[-1].automated
    assert Plan(trial).labels_needed < plan.labels_needed, "labels that are sealed by half count by half"


def test_only_records_that_no_hopeful_setting_automates_are_needless():
    draws = Draws(populations.overconfident(0.5, 0.005, 3, 10_000), 400, 600, sealed=True)
    trial = draws.trial(0)
    needless, confidence = Plan(trial).needless, trial.study.columns["team"].confidence
    assert 0.1 < needless.mean() < 0.5 and confidence[needless].max() < confidence[~needless].min()
    assert draws.truth({"sure": confidence[needless].max()})[1] > 0.05
    assert Plan(replace(trial, limits=Limits(error=0.05, review=0.6))).needless is None
