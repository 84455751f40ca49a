"""How much of a difference is noise: a sample asked again, with the same wording or with its options shuffled."""

import random
from collections.abc import Callable

import numpy as np

from batteries.analysis.pairing import Pairing, pair
from batteries.base.errors import BadInput
from batteries.data.answers import BY_HAND, SCRIPTED, Run
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Question
from batteries.engine.pattern import labels_of
from batteries.engine.study import Study

NO_NOISE_IN_A_SCRIPT = "A script gives the same answer every time, so it cannot show noise. Choose a model to ask."


def shuffled(battery: Battery, seed: int = 0) -> Battery:
    """Put each Choice's options in another order. A Score's rungs stay, since their order is their meaning."""
    if not any(isinstance(question, Choice) for question in battery.questions):
        raise BadInput("The battery has no Choice, so it has no options to shuffle.")
    draw = random.Random(seed)

    def reordered(question: Question) -> Question:
        if not isinstance(question, Choice):
            return question
        options = list(question.options)
        while tuple(options) == question.options:
            draw.shuffle(options)
        return question.replace(options=options)

    return battery.replace(questions=[reordered(question) for question in battery.questions])


def ask_again(
    study: Study, ask: Callable[[Battery, Records], Run], size: int, *, shuffle: bool = False, seed: int = 0
) -> Pairing:
    """Pair a random sample of a study's answers with new ones. `ask` must go past any cache."""
    answered = np.flatnonzero(np.logical_or.reduce([column.answered for column in study.columns.values()]))
    if not len(answered):
        raise BadInput("No record has an answer to this wording, so there is nothing to repeat.")
    if size < 1:
        raise BadInput("A sample needs at least one record.")
    rows = np.sort(np.random.default_rng(seed).choice(answered, min(size, len(answered)), replace=False))
    sample = study.take(rows)

    def asked(battery: Battery) -> Study:
        run = ask(battery, sample.run.records)
        if any(source.backend in (SCRIPTED, BY_HAND) for source in run.sources):
            raise BadInput(NO_NOISE_IN_A_SCRIPT)
        return Study(battery, run, labels_of(battery, run.records, study.labels.bindings))

    again = asked(shuffled(study.battery, seed) if shuffle else study.battery)
    # Against another model's answers a flip would not be noise, so the model that answers now is asked twice.
    same_model = not again.run.sources or _models(again.run) == _models(sample.run)
    return pair(sample if same_model else asked(study.battery), again)


def _models(run: Run) -> set[str]:
    return {source.model for source in run.sources}
