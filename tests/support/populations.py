"""Populations in which a setting's true error is known, and repeated draws of labels from them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.certify import certify
from batteries.data.answers import SCRIPTED, Column, Run, Source
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option
from batteries.engine.study import Study
from batteries.formats.load import load_battery, load_run
from tests.support.builders import answer, compare, decision, policy

LIMITS = Limits(error=0.05)


def choice(key, size=4):
    return Choice(key=key, instructions=f"Which {key}?", options=[Option(name=f"O{n}") for n in range(size)])


def gate(question):
    """One confidence threshold in front of acting on a Choice."""
    route = decision("route", [(compare(answer(question.id, "confidence"), "<", "sure"), "review")], "auto")
    return Battery(name="Gate", questions=[question], policy=policy(route, sure=0.9))


def study_of(battery, answers, labels):
    """`answers` has a matrix and `labels` a column of codes for each question id."""
    size = len(next(iter(answers.values())))
    records = Records([f"r{n}" for n in range(size)], ['"text"'] * size, *([["{}"] * size] * 3))
    columns = {q: Column(battery.by_id[q], matrix, np.zeros(size, bool)) for q, matrix in answers.items()}
    run = Run(battery, records, columns, (Source(SCRIPTED, "simulated"),), np.zeros(size, np.int16), {})
    codes = {each.id: np.full(size, -1, np.int16) for each in battery.policy.decisions}
    return Study(battery, run, Labels(codes | {q: found.astype(np.int16) for q, found in labels.items()}, {}))


def choice_answers(random, size, error, shape=(0.35, 3.0)):
    """`error` gives the true chance of a mistake from the one that the model states."""
    doubt = (0.7 * random.beta(*shape, size)).round(2)
    pick = random.integers(4, size=size)
    probabilities = np.where(np.arange(4) == pick[:, None], 1 - doubt[:, None], doubt[:, None] / 3)
    label = np.where(random.random(size) < error(doubt), (pick + random.integers(1, 4, size)) % 4, pick)
    return np.column_stack([pick, (1 - doubt * 4 / 3).round(2), probabilities]), label


def noul_answers(random, size, chance, shape):
    value = random.beta(*shape, size).round(2)
    return np.column_stack([value, np.abs(2 * value - 1)]), random.random(size) < chance(value)


def one_gate(error, size=40_000):
    answers, labels = choice_answers(np.random.default_rng(1), size, error)
    return study_of(gate(choice("team")), {"team": answers}, {"team": labels})


def four_gates(size=40_000, *, calibrated=True):
    """Badly calibrated, two questions are overconfident, one is timid and one is wrong even when certain."""
    random = np.random.default_rng(2)
    route = decision(
        "route",
        [
            (compare(answer("hostile"), ">=", "hostile"), "escalate"),
            (compare(answer("refund"), ">=", "refund"), "review"),
            (compare(answer("team", "confidence"), "<", "team_sure"), "review"),
            (compare(answer("product", "confidence"), "<", "product_sure"), "review"),
        ],
        "auto",
    )
    questions = [
        *(Noul(key=key, instructions=f"{key}?") for key in ("hostile", "refund")),
        *map(choice, ("team", "product")),
    ]
    thresholds = {"hostile": 0.5, "refund": 0.5, "team_sure": 0.8, "product_sure": 0.8}
    battery = Battery(name="Four gates", questions=questions, policy=policy(route, **thresholds))
    made = {
        "hostile": noul_answers(random, size, lambda p: p if calibrated else 1 - (1 - p) ** 2.5, (0.05, 0.9)),
        "refund": noul_answers(random, size, lambda p: p if calibrated else p**2, (0.07, 0.6)),
        "team": choice_answers(random, size, lambda d: d if calibrated else np.minimum(2 * d, 0.75), (0.2, 2.5)),
        "product": choice_answers(random, size, lambda d: d if calibrated else 0.005 + d / 2, (0.2, 2.5)),
    }
    return study_of(battery, {q: pair[0] for q, pair in made.items()}, {q: pair[1] for q, pair in made.items()})


def rare_guards(guards, error, size=40_000):
    """The hardest kind for an order made from the tested answers: a threshold can shut out each doubtful record.

    `error` is about that of today's setting. Guards that a sample does not happen to trip stay where they are.
    """
    random, keys = np.random.default_rng(3), [f"guard{number}" for number in range(guards)]
    route = decision("route", [(compare(answer(key), ">=", key), "review") for key in keys], "auto")
    questions = [Noul(key=key, instructions=f"{key}?") for key in keys]
    battery = Battery(name="Guards", questions=questions, policy=policy(route, **dict.fromkeys(keys, 0.95)))
    tripped = random.random((guards, size)) < error / 0.82 / guards
    values = (random.uniform(0.7, 0.94, tripped.shape) * tripped).round(2)
    answers = {key: np.column_stack([value, abs(2 * value - 1)]) for key, value in zip(keys, values, strict=True)}
    return study_of(battery, answers, dict(zip(keys, random.random(values.shape) < values, strict=True)))


def recorded_queue(shared):
    folder = shared / "recordings/support_triage"
    battery = gate(load_battery(folder / "questions.json").by_key["queue"])
    return Study.of(battery, load_run(battery, folder / "recording.jsonl"))


def recorded_spam(shared):
    folder = shared / "recordings/sms_spam"
    rules = [
        (compare(answer("spam", "confidence"), "<", "sure"), "review"),
        (compare(answer("spam"), ">=", 0.5), "block"),
    ]
    battery = load_battery(folder / "questions.json").replace(
        policy=policy(decision("route", rules, "allow"), sure=0.9)
    )
    return Study.of(battery, load_run(battery, folder / "recording.jsonl"))


@dataclass(frozen=True)
class Draws:
    """Labelled and unlabelled records drawn with replacement, the same for every method."""

    population: Study
    labelled: int
    unlabelled: int = 0
    limits: Limits = LIMITS

    @cached_property
    def decision(self):
        return self.population.battery.policy.decisions[-1]

    def rows(self, seed):
        """The labelled rows come first."""
        return np.random.default_rng([7, seed]).integers(len(self.population), size=self.labelled + self.unlabelled)

    def study(self, seed):
        drawn = self.population.take(self.rows(seed))
        return Study(drawn.battery, drawn.run, drawn.labels.only(np.arange(len(drawn)) < self.labelled))

    def certified(self, seed):
        certificate = certify(self.study(seed), self.decision, self.limits).certificate
        return certificate and dict(certificate.thresholds)

    def score(self, settings):
        """Mean automation over the draws, counting 0 where there is no setting, and how many broke the limit."""
        automated, broken = 0.0, 0
        for setting in filter(None, settings):
            routed = self.population.route(setting)[self.decision.id]
            automated += routed.automated.mean()
            wrong = self.population.truth[self.decision.id].wrong(routed)
            broken += int(wrong.sum() > self.limits.error * routed.automated.sum())
        return automated / len(settings), broken
