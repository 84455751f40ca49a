"""A function's cases as a decision's rules, outcomes and reasons."""

import ast
import enum
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from batteries.base.errors import BadInput
from batteries.design.policy import Decision, Earlier, Not, Outcome, Reason, Rule, Shown, ThresholdRef, find
from batteries.design.policy_checks import RESERVED_OUTCOMES
from batteries.formats.python.read.flow import MAX_RULES, Case
from batteries.formats.python.read.heap import Heap
from batteries.formats.python.read.objects import Function, Unknown
from batteries.formats.python.read.source import FunctionNode, Unreadable, refused, unreadable
from batteries.formats.python.read.symbols import Cases, Picked, Test, Text, both, check_size, negation
from batteries.formats.python.read.thresholds import Numbers

_NOT_APPLICABLE = RESERVED_OUTCOMES[1]


@dataclass
class Read:
    """A function that became a decision."""

    decision: Decision
    outcome: Picked
    #: What a call of it gives, if it is called with `arguments`.
    result: Any
    #: The statements whose reason spells out a number, by the threshold's provisional name.
    spelled: list[tuple[str, ast.stmt]]
    arguments: dict[str, Any] = field(default_factory=dict)
    asks: bool = False
    #: The functions that were read in place.
    helpers: set[Function] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    @property
    def is_predicate(self) -> bool:
        return all(isinstance(value, bool) for value in self.outcome.values.values())


class Writer:
    """Turns a function's cases into rules."""

    def __init__(self, numbers: Numbers, heap: Heap, node: FunctionNode) -> None:
        self._numbers, self._heap, self._node = numbers, heap, node
        self._values: dict[str, Any] = {}
        self._spelled: list[tuple[str, ast.stmt]] = []

    def read(self, name: str, found: list[Case], listed: Sequence[str]) -> Read:
        """Turn cases into a decision. `listed` has outcomes that it has even if no rule gives them."""
        flat = []
        for case in (each for given in found for each in self._expanded(given) if each.when is not False):
            flat.append(case)
            if len(flat) > MAX_RULES:
                raise Unreadable(case.node.lineno, f"it comes to more than {MAX_RULES} rules")
            if case.when is True:
                break
        pairs = {isinstance(case.value, tuple) for case in flat}
        only_when, values = None, {}
        if len(flat) > 1 and _parts(flat[0])[0] == _NOT_APPLICABLE:
            skip = flat.pop(0).when
            only_when, values = skip.of if isinstance(skip, Not) else negation(skip), {None: _NOT_APPLICABLE}
        rules = [{"when": case.when, "outcome": self._outcome(case), "reason": self._reason(case)} for case in flat]
        default = rules.pop()
        self._values |= {outcome: outcome for outcome in listed if outcome not in self._values}
        try:
            decision = Decision.parse(
                {"name": name, "only_when": only_when, "rules": [Rule.parse(rule) for rule in rules]}
                | {"outcomes": [Outcome.parse({"name": outcome}) for outcome in self._values]}
                | {"default": default["outcome"], "default_reason": default["reason"]}
            )
        except BadInput as error:
            raise refused(self._node.lineno, error) from None
        outcome = Picked(Earlier(decision=decision.id), self._values | values)
        hidden = Unknown(Unreadable(self._node.lineno, f"{self._node.name}() gives a reason, which a rule cannot read"))
        result = hidden if len(pairs) > 1 else (outcome, hidden) if True in pairs else outcome
        return Read(decision, outcome, result, self._spelled)

    def _expanded(self, case: Case) -> Iterator[Case]:
        """Make a case for each constant that a result can be."""
        check_size(case.when, self._heap.budget, case.node.lineno)
        is_pair = isinstance(case.value, tuple) and len(case.value) == 2
        parts = [self._heap.known(part) for part in (case.value if is_pair else [case.value])]
        for index, part in enumerate(parts):
            if options := _options(part):
                for applies, value in options:
                    whole = (*parts[:index], value, *parts[index + 1 :]) if is_pair else value
                    yield from self._expanded(Case(both(case.when, applies), whole, case.node))
                return
        yield case

    def _outcome(self, case: Case) -> str:
        value = _parts(case)[0]
        if not isinstance(value, str | enum.Enum | bool | None):
            raise unreadable(case.node, "is not a string, an enum member or an (outcome, reason) pair")
        name = value.name if isinstance(value, enum.Enum) else value if isinstance(value, str) else str(value).lower()
        if type(self._values.setdefault(name, value)) is not type(value):
            raise unreadable(case.node, f"gives a second outcome that would be named “{name}”")
        return name

    def _reason(self, case: Case) -> Reason:
        reason = _parts(case)[1]
        if not isinstance(reason, Text | None) and type(reason) is not str:
            raise unreadable(case.node, "has a reason that is not a string")
        parts = reason.parts if isinstance(reason, Text) else (reason or "",)
        self._heap.budget.spend_text(sum(len(part) if isinstance(part, str) else 200 for part in parts))
        # "below 0.85" would go on saying so after the threshold has moved.
        bare = [(ref, self._numbers.written[ref.name]) for ref in dict.fromkeys(find(ThresholdRef, case.when))]
        spellings = [repr(float(number)) for _, number in bare]  # type: ignore[arg-type]
        for (reference, number), spelling in zip(bare, spellings, strict=True):
            pieces = [re.split(spelled(spelling), part) if isinstance(part, str) else [part] for part in parts]
            if not number.name and spellings.count(spelling) == 1 and sum(map(len, pieces)) == len(parts) + 1:
                shown = Shown(operand=reference)
                parts = tuple(p for each in pieces for p in ([each[0], shown, each[1]] if each[1:] else each) if p)
                self._spelled.append((reference.name, case.node))
        return parts if any(isinstance(part, Shown) for part in parts) else "".join(map(str, parts))


def spelled(number: str) -> str:
    """Make a pattern for a number on its own in a text."""
    return rf"(?<![\w.]){re.escape(number)}(?!\w|\.\d)"


def _parts(case: Case) -> tuple[Any, Any]:
    return case.value if isinstance(case.value, tuple) and len(case.value) == 2 else (case.value, None)


def _options(value: Any) -> list[tuple[Any, Any]]:
    match value:
        case Cases():
            return list(value.cases)
        case Test():
            return [(value.condition, True), (True, False)]
        case Picked():
            groups: dict[object, list[Any]] = {}
            for member, each in value.values.items():
                groups.setdefault((type(each), each) if isinstance(each, str | None) else id(each), []).append(member)
            *first, last = groups.values()
            return [*((value.among(group), value.values[group[0]]) for group in first), (True, value.values[last[0]])]
    return []
