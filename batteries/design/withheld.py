"""A battery without the text of its examples, for readers who may not see records.

    shared = withhold_examples(battery)
    assert restore_examples(shared, [battery]) == battery

Each member's examples give way to one stand-in that holds their digest. Two batteries are therefore equal without
their examples just when they are equal with them.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from batteries.base.ids import fingerprint
from batteries.base.words import counted
from batteries.design.battery import Battery
from batteries.design.examples import Example, all_examples, set_examples

STAND_INS_NOTICE = (
    "The battery has stand-ins for examples that were left out of a review, so its wording is not what was measured."
)

_STAND_IN = re.compile(r"\([\d,]+ examples? left out: [0-9a-f]{16}\)")


def has_examples(battery: Battery) -> bool:
    """Tell whether any question has examples, or stand-ins for them."""
    return any(_lists(battery))


def has_example_text(battery: Battery) -> bool:
    """Tell whether any question has an example that is no stand-in."""
    return not all(_is_stand_in(example) for examples in _lists(battery) for example in examples)


def has_stand_ins(battery: Battery) -> bool:
    """Tell whether any examples were left out, so that this is not the wording that was measured."""
    return any(_is_stand_in(example) for examples in _lists(battery) for example in examples)


def withhold_examples(battery: Battery) -> Battery:
    """Put stand-ins in the place of the examples. Doing so again changes nothing."""
    return _mapped(battery, lambda examples: [_stand_in(examples)])


def restore_examples(battery: Battery, sources: Iterable[Battery]) -> Battery:
    """Put back the examples whose stand-ins match those of some other batteries."""
    known = {_stand_in(found): found for source in sources for found in _lists(source) if _stand_in(found) != found[0]}
    return _mapped(battery, lambda examples: known.get(_stand_in(examples), examples))


def _lists(battery: Battery) -> Iterator[tuple[Example, ...]]:
    return (examples for question in battery.questions for examples in all_examples(question).values())


def _is_stand_in(example: Example) -> bool:
    return isinstance(example, str) and bool(_STAND_IN.fullmatch(example))


def _stand_in(examples: Sequence[Example]) -> str:
    if len(examples) == 1 and _is_stand_in(examples[0]):
        return str(examples[0])
    return f"({counted(len(examples), 'example')} left out: {fingerprint(examples)})"


def _mapped(battery: Battery, change: Callable[[Sequence[Example]], Sequence[Example]]) -> Battery:
    """Change each member's examples. A battery in which nothing changes is given back itself."""
    questions = tuple(
        set_examples(question, {member: change(found) for member, found in all_examples(question).items()})
        for question in battery.questions
    )
    return battery if questions == battery.questions else battery.replace(questions=questions)
