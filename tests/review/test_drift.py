"""The guarantees of the drift tests and the audit, on few draws. tests/benchmarks/monitor.py makes many."""

from collections import Counter

import numpy as np
import pytest
from scipy.stats import fisher_exact

from batteries.analysis.sequential import first_broken, log_evidence, shares
from batteries.engine.study import Study
from batteries.formats.recording import read_recording
from batteries.review import files
from batteries.review.drift import find_alarms
from batteries.review.freeze import freeze
from batteries.review.periods import PICK, ROWS, Key, Reference
from tests.support import production
from tests.support.production import counted, day, text


@pytest.fixture(scope="module")
def reference():
    return Reference.of(production.experiment(500))


def alarms(reference, random, frozen, firsts, size=500):
    held_to = reference.replace(counts=tuple(counted(reference, *production.draw(random, frozen)).counts.items()))
    periods = [counted(reference, *production.draw(random, size, first), str(n)) for n, first in enumerate(firsts)]
    return find_alarms(held_to, periods)


def test_a_pick_that_doubles_is_caught_within_two_periods(reference):
    random = np.random.default_rng(0)
    assert sum(bool(alarms(reference, random, 3000, [0.08] * 5 + [0.16] * 2)) for _ in range(30)) >= 27


@pytest.mark.parametrize("frozen", [3000, 150])
@pytest.mark.slow
def test_steady_periods_raise_no_alarm_even_against_a_small_sample(reference, frozen):
    random = np.random.default_rng(1)
    assert not any(alarms(reference, random, frozen, [0.08] * 52) for _ in range(15))


def test_a_shift_is_tested_as_fisher_would_and_one_within_the_tolerance_is_not(reference):
    def period(first, size):
        return counted(reference, (np.arange(size) >= first).astype(int), np.ones(size), "1")

    def found(now, then):
        held_to = reference.replace(counts=tuple(period(*then).counts.items()))
        return [alarm for alarm in find_alarms(held_to, [period(*now)]) if alarm.rise]

    assert found((45, 100), (40, 300))[0].p == pytest.approx(fisher_exact([[45, 55], [40, 260]], "greater").pvalue)
    assert not found((510_000, 10**6), (500_000, 10**6))


def test_records_that_were_added_on_purpose_are_not_what_production_is_held_to():
    added = {"provenance": {"added_as": "picked"}}
    lines = day(0, 200) + day(1, 100, first=1, **added)
    study = Study.of(production.ROUTER, read_recording(production.ROUTER, text(lines).splitlines()))
    frozen = Reference.of(files.read(files.write_experiment(freeze(study, "Any")).encode()).experiment).frozen.counts
    picks = Counter(each["answers"]["team"]["choice"] for each in lines[:200])
    assert frozen[ROWS] == 200 and frozen[Key(PICK, "team", "team0")] == picks["team0"]


def test_the_evidence_has_a_mean_of_at_most_one_at_the_limit():
    """That is what makes it valid at any moment. It is exact here: every sequence of ten records is weighed."""
    sequences = (np.arange(2**10)[:, None] >> np.arange(10) & 1).astype(bool)
    chances = np.where(sequences, 0.2, 0.8).prod(axis=1)
    means = chances @ np.exp([log_evidence(wrong, 0.2) for wrong in sequences])
    assert means == pytest.approx(np.cumsum(shares(10, 500))) and shares(10**6, 500).sum() < 1


def test_the_audit_catches_a_doubled_error_early_or_late():
    random = np.random.default_rng(2)
    early = [first_broken(random.random(2000) < 0.1, 0.05, 0.05) for _ in range(100)]
    late = [first_broken(random.random(7000) < np.repeat([0.01, 0.1], [5000, 2000]), 0.05, 0.05) for _ in range(20)]
    assert np.median(early) <= 200 and min(late) > 5000 and np.median(late) < 5600


def test_skipping_any_records_never_adds_evidence():
    random = np.random.default_rng(3)
    wrong = random.random(500) < 0.1
    assert (log_evidence(wrong & (random.random(500) < 0.7), 0.05) <= log_evidence(wrong, 0.05) + 1e-9).all()
