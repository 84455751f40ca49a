"""Runs a module for real, on the real plugin and SDK, to see what it sends and decides."""

import asyncio
import enum
import importlib.util
import itertools
import random
import sys
import textwrap
from types import SimpleNamespace

from flyteplugins.typesafe_ai import ask, compile_questions
from typesafe_sdk import ChoiceAnswer, NoulAnswer, ScoreAnswer

from batteries.design.questions import Choice, Noul
from batteries.engine.describe import explain
from batteries.engine.evaluate import outcome_names
from batteries.engine.study import Study
from batteries.formats.python.read import read_module
from tests.support.builders import run_of

IMPORTS = """\
import dataclasses, enum, json, textwrap, typing
from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal
from pydantic import BaseModel, ConfigDict, Field
from flyteplugins.typesafe_ai import Choice, Noul, Score, ask, ask_with_info
"""
ENUMS = '''
class Team(enum.Enum):
    """Which team
    takes it?"""

    BILLING = "billing"
    """money   matters"""
    TECH = "tech"
    OTHER = "other"
    """anything else"""

class Harm(enum.IntEnum):
    """How bad is it?"""

    NO_HARM = 0
    SOME = 1
    """a nuisance"""
    GRAVE = 2
'''
TICKET = """
@dataclass
class Ticket:
    team: Choice[Team]
    harm: Score[Harm]
    angry: Noul = field(metadata={"question": "Angry?"})
    spam: Noul = field(metadata={"question": "Spam?"})
"""
_numbers = itertools.count()


def source(*parts):
    return IMPORTS + ENUMS + "".join(map(textwrap.dedent, parts))


def execute(text, folder):
    """From a file, since the plugin reads member docstrings there."""
    path = folder / f"module_{next(_numbers)}.py"
    path.write_text(text, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def imported(text, name=None):
    found = {each.identifier: each for each in read_module(text).batteries}
    return found[name] if name else next(iter(found.values()))


def sent_by_plugin(askable):
    return {key: question.model_dump(mode="json") for key, question in compile_questions(askable).items()}


def sent_by_us(battery):
    return {question.key: question.body for question in battery.questions}


def in_order(value):
    """Dicts as lists, since the model sees the order of questions and options."""
    if not isinstance(value, dict):
        return value
    pairs = [(key, in_order(item)) for key, item in value.items()]
    return sorted(pairs) if isinstance(value.get("type"), str) else pairs


def random_study(battery, size=300, meta=lambda rng: {}):
    """Answers on the service's grid, so that many equal a threshold."""
    rng = random.Random(3)

    def given(question):
        if isinstance(question, Noul):
            return rng.randrange(21) / 20
        weights = [rng.choice([0, 1, 1, 3]) for _ in question.options]
        weights[rng.randrange(len(weights))] += rng.choice([1, 4, 16, 90])
        return weights

    rows = [{q.id: given(q) for q in battery.questions} | {"meta": meta(rng)} for _ in range(size)]
    return Study.of(battery, run_of(battery, rows))


def response(study, row):
    answers = {}
    for question in study.battery.questions:
        value, confidence, *weights = study.inputs.columns[question.id].matrix[row].tolist()
        if isinstance(question, Noul):
            answer = NoulAnswer(noul=value)
        elif isinstance(question, Choice):
            named = dict(zip(question.names, weights, strict=True))
            answer = ChoiceAnswer(choice=question.names[int(value)], confidence=confidence, probabilities=named)
        else:
            legend = dict(enumerate(question.body["criteria"]))
            answer = ScoreAnswer(
                score=value, confidence=confidence, probabilities=dict(enumerate(weights)), legend=legend
            )
        answers[question.key] = answer
    return SimpleNamespace(answers=answers)


def typed_answers(askable, study, **options):
    """Each record's answers, as the plugin hands them to routing code."""

    async def one(row):
        async def system_one(**_):
            return response(study, row)

        return await ask(askable, "text", client=SimpleNamespace(system_one=system_one), **options)

    async def every():
        return [await one(row) for row in range(len(study.run))]

    return asyncio.run(every())


def assert_decides_as(study, name, results):
    """`results` are what the original function returned. Every rule must have been tried."""
    decision = study.battery.policy.decision(name)
    outcomes = [outcome_names(decision)[code] for code in study.inputs.route()[name].outcome]
    assert outcomes == [_name(result[0] if isinstance(result, tuple) else result) for result in results]
    assert len(set(outcomes)) > 1
    for row, result in enumerate(results[:40]):
        if isinstance(result, tuple):
            assert explain(study.inputs, name, row, study.battery.policy.values).reason == result[1]


def _name(outcome):
    if isinstance(outcome, enum.Enum):
        return outcome.name
    return outcome if isinstance(outcome, str) else str(outcome).lower()
