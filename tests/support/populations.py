"""Populations in which a setting's true error is known, and repeated draws of labels from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from batteries.analysis.certificate import Limits
from batteries.analysis.tuning.trial import Trial
from batteries.analysis.tuning.verdict import Verdict
from batteries.data.answers import SCRIPTED, Column, Run, Source
from batteries.data.labels import Labels
from batteries.data.records import Records
from batteries.data.split import Split, held_out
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


def texts(numbers, seed=0):
    return [f'"text {number} of {seed}"' for number in numbers]


def study_of(battery, answers, labels):
    """`answers` has a matrix and `labels` a column of codes for each question id."""
    size = len(next(iter(answers.values())))
    records = Records([f"r{n}" for n in range(size)], texts(range(size)), *([["{}"] * size] * 3))
    columns = {q: Column(battery.by_id[q], matrix, np.zeros(size, bool)) for q, matrix in answers.items()}
    run = Run(battery, records, columns, (Source(SCRIPTED, "simulated"),), np.zeros(size, np.int16), {})
    codes = {each.id: np.full(size, -1, np.int16) for each in battery.policy.decisions}
    return Study(battery, run, Labels(codes | {q: found.astype(np.int16) for q, found in labels.items()}, {}))


def choice_answers(random, size, error, shape=(0.35, 3.0)):
    """`error` gives the true chance of a mistake from the one that the model states."""
    doubt = (0.7 * random.beta(*shape, size)).round(2)
    return doubtful_answers(random, doubt, error(doubt))


def doubtful_answers(random, doubt, error):
    size = len(doubt)
    pick = random.integers(4, size=size)
    probabilities = np.where(np.arange(4) == pick[:, None], 1 - doubt[:, None], doubt[:, None] / 3)
    label = np.where(random.random(size) < error, (pick + random.integers(1, 4, size)) % 4, pick)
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


def recorded_clinc(shared):
    """CLINC150's answers, rebuilt from the counts of records and mistakes at each top probability."""
    top, records, wrong = np.loadtxt(shared / "recordings/clinc150/counts.csv", delimiter=",", skiprows=1).T
    top = np.repeat(top, records.astype(int))
    labels = np.concatenate([np.arange(size) < bad for size, bad in zip(records, wrong, strict=True)])
    rest = np.repeat((1 - top)[:, None] / 7, 7, axis=1)
    answers = np.column_stack([np.zeros(len(top)), top, top, rest])
    return study_of(gate(choice("intent", 8)), {"intent": answers}, {"intent": labels})


def overconfident(certain, floor, factor, size=40_000):
    """A share of the answers is `certain`. The true error is `floor` plus `factor` times the stated doubt."""
    random = np.random.default_rng(4)
    doubt = (0.01 + 0.6 * random.beta(0.6, 2.2, size)).round(2) * (random.random(size) >= certain)
    answers, labels = doubtful_answers(random, doubt, np.minimum(floor + factor * doubt, 0.75))
    return study_of(gate(choice("team")), {"team": answers}, {"team": labels})


def frequent_wrong_message(share, size=40_000):
    """The first rows are one message, which is answered wrongly with certainty. The others are nearly all right."""
    random, frequent = np.random.default_rng(5), np.arange(size) < share * size
    doubt = (0.7 * random.beta(0.35, 3.0, size)).round(2) * ~frequent
    answers, labels = doubtful_answers(random, doubt, np.where(frequent, 1, 0.002))
    answers[frequent], labels[frequent] = answers[0], labels[0]
    return study_of(gate(choice("team")), {"team": answers}, {"team": labels}), frequent


def conversations(lengths, chance_bad):
    """Turns whose conversation is either all wrong or all right, and the row at which each conversation starts."""
    random = np.random.default_rng(6)
    bad = np.repeat(random.random(len(lengths)) < chance_bad, lengths)
    answers, labels = doubtful_answers(random, (0.7 * random.beta(0.35, 3.0, len(bad))).round(2), bad)
    return study_of(gate(choice("team")), {"team": answers}, {"team": labels}), np.append(0, np.cumsum(lengths))


@dataclass(frozen=True, eq=False)
class Draws:
    """Records drawn with replacement, the same for every method. Each draw has a text of its own."""

    population: Study
    labelled: int
    unlabelled: int = 0
    limits: Limits = LIMITS
    #: The fewest and the most times that a draw is logged.
    logged: tuple[int, int] = (1, 1)
    #: The population's rows that are one and the same text.
    frequent: np.ndarray | None = None
    #: Where each conversation starts, if whole conversations are drawn.
    starts: np.ndarray | None = None
    #: Whether half of the labels are sealed, as in the app.
    sealed: bool = False

    @cached_property
    def decision(self):
        return self.population.battery.policy.decisions[-1]

    def rows(self, seed):
        """The labelled rows come first."""
        units = len(self.population) if self.starts is None else len(self.starts) - 1
        return np.random.default_rng([7, seed]).integers(units, size=self.labelled + self.unlabelled)

    def study(self, seed, labelled=None):
        """`labelled` gives the same records with another number of them labelled."""
        rows = self.rows(seed)
        draw, meta = np.arange(len(rows)), ["{}"] * len(rows)
        if self.starts is not None:
            draw = np.repeat(draw, np.diff(self.starts)[rows])
            rows = np.concatenate([np.arange(*self.starts[unit : unit + 2]) for unit in rows])
            meta = [f'{{"conversation":{number}}}' for number in draw.tolist()]
        numbers = np.arange(len(rows)) if self.frequent is None else np.where(self.frequent[rows], -1, draw)
        low, high = self.logged
        log = np.repeat(np.arange(len(rows)), np.random.default_rng([8, seed]).integers(low, high + 1, len(rows)))
        drawn = self.population.take(rows[log])
        has_label = draw[log] < (self.labelled if labelled is None else labelled)
        records = replace(drawn.run.records, states=texts(numbers[log].tolist(), seed), meta=[meta[at] for at in log])
        if self.sealed:
            hidden = held_out(Split.of(records).families) & has_label
            records = replace(records, provenance=['{"sealed":true}' if each else "{}" for each in hidden.tolist()])
        return Study(drawn.battery, replace(drawn.run, records=records), drawn.labels.only(has_label))

    def trial(self, seed, labelled=None, earlier=()):
        return Trial(self.study(seed, labelled), self.decision, self.limits, earlier=earlier)

    def certified(self, seed, labelled=None):
        """The thresholds that a first attempt certifies, if any."""
        trial = self.trial(seed, labelled)
        return None if trial.hopeless else Verdict(trial).setting

    def certified_at_last(self, seed, tries):
        """Label in equal steps, try after each, and stop at the first pass."""
        whole, looks = self.study(seed), []
        for step in range(1, tries + 1):
            labels = whole.labels.only(np.arange(len(whole)) < step * self.labelled // tries)
            trial = Trial(whole.with_labels(labels), self.decision, self.limits, earlier=looks[:])
            if not trial.hopeless:
                if setting := Verdict(trial).setting:
                    return setting
                looks.append(trial.look(passed=False))
        return None

    def truth(self, setting):
        """A setting's share automated, and its error, in the whole population."""
        routed = self.population.route(setting)[self.decision.id]
        wrong = self.population.truth[self.decision.id].wrong(routed)
        return routed.automated.mean(), wrong.sum() / max(routed.automated.sum(), 1)

    def score(self, settings):
        """Mean automation over the draws, counting 0 where there is no setting, and how many broke the limit."""
        truths = [self.truth(setting) for setting in filter(None, settings)]
        return sum(share for share, _ in truths) / len(settings), sum(error > self.limits.error for _, error in truths)
