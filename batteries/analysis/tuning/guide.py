"""What to expect of a setting before any label is tested: the model's own doubt, and the labels that may be used."""

import numpy as np

from batteries.analysis.tuning.counting import Sample
from batteries.base.arrays import Codes, Mask, Rows
from batteries.data.answers import Column
from batteries.data.labels import Labels
from batteries.design.policy import Answer, Decision, find
from batteries.engine.study import Study, Truth

#: A search reads no more records than this. Its candidates are then counted on all of them.
MAX_SEARCHED = 4000
_IMAGINED, _MAX_DRAWS, _DRAWS_OF_MANY = 40_000, 32, 4
# Real labels and the model's own doubt weigh the same at this many labels.
_EVEN_AT = 300


def some(rows: Rows, size: int) -> Rows:
    """Choose up to `size` of the rows at random, the same ones every time."""
    return rows if len(rows) <= size else np.sort(np.random.default_rng(0).choice(rows, size, replace=False))


def guide(study: Study, decision: Decision, records: Mask, usable: Mask) -> Sample:
    """Judge records by labels drawn from their own probabilities, and by real labels where they are `usable`."""
    known = records & usable & study.truth[decision.id].scorable
    labelled = some(np.flatnonzero(known), MAX_SEARCHED)
    rows = np.concatenate([labelled, some(np.flatnonzero(records & ~known), MAX_SEARCHED - len(labelled))])
    draws = min(_IMAGINED // len(rows), _MAX_DRAWS) if len(rows) < MAX_SEARCHED else _DRAWS_OF_MANY
    imagined, real = _imagined(study, decision, rows, draws), Sample.labelled(study, decision, labelled, known).truth
    trust = len(labelled) / (len(labelled) + _EVEN_AT)
    weights = [(1 - trust) / draws, trust * len(rows) / max(len(labelled), 1)]
    return Sample(
        study,
        decision,
        rows,
        judged=np.concatenate([np.repeat(np.arange(len(rows)), draws), np.arange(len(labelled))]),
        truth=Truth(
            np.concatenate([imagined.right, real.right]),
            np.concatenate([imagined.scorable, real.scorable]),
            np.concatenate([imagined.misread, real.misread]),
        ),
        weights=np.repeat(weights, [len(rows) * draws, len(labelled)]),
    )


def _imagined(study: Study, decision: Decision, rows: Rows, draws: int) -> Truth:
    """Work out what is right if the model is calibrated and its answers are independent."""
    battery, random = study.battery, np.random.default_rng(0)
    needed = {answer.question for answer in find(Answer, battery.policy)}
    needed |= {question for outcome in decision.outcomes for question in battery.acts_on(decision, outcome)}
    codes = dict.fromkeys(study.labels.codes, np.full(len(rows) * draws, -1, np.int16))
    for question in (question.id for question in battery.questions if question.id in needed):
        codes[question] = _drawn(study.columns[question].take(rows), draws, random)
    return Study(battery, study.run.take(np.repeat(rows, draws)), Labels(codes, {})).truth[decision.id]


def _drawn(column: Column, draws: int, random: np.random.Generator) -> Codes:
    """Draw labels for each record, spread evenly over its distribution, which leaves little noise."""
    cumulative = column.probabilities.cumsum(axis=1)
    size = len(cumulative)
    strata = random.permuted(np.tile(np.arange(draws), (size, 1)), axis=1)
    points = (strata + random.random((size, 1))) / draws * cumulative[:, -1:]
    drawn: Codes = (points[:, :, None] >= cumulative[:, None, :-1]).sum(axis=2, dtype=np.int16).ravel()
    return drawn
