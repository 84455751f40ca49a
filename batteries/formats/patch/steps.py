"""A step of a patch: one change to the battery, and the ways in which a file might be made to say it."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple, TypeVar

from batteries.design.battery import Battery
from batteries.design.edits import with_question
from batteries.design.questions import Question
from batteries.formats.patch.source import Files

#: Each item stands for edits that have just been made. They are undone before the next is asked for.
Ways = Iterator[None]
Q = TypeVar("Q", bound=Question)


class Step(NamedTuple):
    change: Callable[[Battery], Battery]
    ways: Callable[[Files], Ways]


def question_step(ways: Callable[[Q, Q, Files], Ways], old: Q, new: Q) -> Step:
    return Step(partial(with_question, question=new), partial(ways, old, new))


def paired(now: Battery, wanted: Battery) -> list[tuple[Question, Question]]:
    """Pair each question in the file with what it is to be."""
    return [(old, new) for old in now.questions if type(new := wanted.by_id.get(old.id)) is type(old) and new]
