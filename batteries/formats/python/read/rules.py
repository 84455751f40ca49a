"""A function's cases as decisions: their rules, outcomes and reasons."""

import ast
import enum
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.design.policy import (
    Condition,
    Decision,
    Earlier,
    Not,
    Or,
    Outcome,
    Reason,
    Rule,
    Shown,
    ThresholdRef,
    find,
)
from batteries.design.policy_checks import RESERVED_OUTCOMES
from batteries.formats.python.read.flow import MAX_RULES, Case
from batteries.formats.python.read.heap import Heap
from batteries.formats.python.read.objects import Function, Instance, Unknown, is_scalar
from batteries.formats.python.read.source import FunctionNode, Unreadable, refused, unreadable
from batteries.formats.python.read.state import Unset
from batteries.formats.python.read.symbols import (
    Cases,
    Picked,
    Symbol,
    Test,
    Text,
    Truth,
    both,
    check_size,
    given,
    implied,
    is_field,
    negation,
)
from batteries.formats.python.read.thresholds import Numbers

_NOT_APPLICABLE = RESERVED_OUTCOMES[1]


#: The keys under which a result usually has its outcome, and its reason.
_OUTCOME = re.compile("outcome|decision|action|route|verdict|tier", re.IGNORECASE)
_REASON = re.compile("reason|why|explanation|rationale|message|detail", re.IGNORECASE)


@dataclass
class Read:
    """A function that became a decision, or one for each outcome that its result holds."""

    decisions: list[Decision]
    outcome: Picked
    #: What a call of it gives, if it is called with `arguments`. None if such a call must be read in place.
    result: Any
    #: The statements whose reason spells out a number, by the threshold's provisional name.
    spelled: list[tuple[str, ast.stmt]]
    notes: list[str]
    arguments: dict[str, Any] = field(default_factory=dict)
    asks: bool = False
    #: The functions that were read in place.
    helpers: set[Function] = field(default_factory=set)
    #: The expressions that were read, but for tests that no rule has.
    kept: set[ast.expr] = field(default_factory=set)

    @property
    def decision(self) -> Decision:
        return self.decisions[0]

    @property
    def is_predicate(self) -> bool:
        return all(isinstance(value, bool) for value in self.outcome.values.values())


class Writer:
    """Turns a function's cases into rules."""

    def __init__(self, numbers: Numbers, heap: Heap, node: FunctionNode) -> None:
        self._numbers, self._heap, self._node = numbers, heap, node
        self._values: dict[str, Any] = {}
        self._spelled: list[tuple[str, ast.stmt]] = []
        self._notes: dict[str, None] = {}

    def read(self, name: str, taken: list[str], found: list[Case], listed: Sequence[str]) -> Read:
        """Turn cases into decisions. `listed` has outcomes that the first has even if no rule gives them."""
        columns = self._columns(found)
        reason, chosen = self._roles(columns)
        decisions: list[Decision] = []
        for key in chosen:
            reasons = columns[reason] if reason is not None and not decisions else [None] * len(found)
            pairs = zip(found, columns[key], reasons, strict=True)
            wanted = f"{name}_{key + 1 if isinstance(key, int) else key}" if decisions else name
            cases = [Case(case.when, (outcome, why), case.node) for case, outcome, why in pairs]
            decision, picked = self._decision(
                unused_name(wanted, [*taken, *(d.name for d in decisions)]), cases, listed
            )
            if not decisions:
                outcome = picked
            decisions.append(decision)
        self._note_others({key: column for key, column in columns.items() if key not in (*chosen, reason)})
        shapes = {
            len(leaf) if isinstance(leaf, tuple) else None if _parts(leaf) is None else -1
            for c in found
            for leaf in self._leaves(c.value)
        }
        hidden = Unknown(Unreadable(self._node.lineno, f"{self._node.name}() gives a reason, which a rule cannot read"))
        result = outcome if shapes == {None} else (outcome, hidden) if (shapes, reason) == ({2}, 1) else None
        return Read(decisions, outcome, result, self._spelled, list(self._notes))

    def _note_others(self, columns: dict[Any, list[Any]]) -> None:
        others = {key: column for key, column in columns.items() if self._varies(column)}
        if not others:
            return
        note = f"{self._node.name}() also gives {', '.join(map(_called, others))}, which no rule keeps."
        leaves = ((key, leaf) for key, column in others.items() for each in column for leaf in self._leaves(each))
        causes = (f" For {_called(key)}: {leaf.problem}." for key, leaf in leaves if type(leaf) is Unknown)
        self._notes[note + next(causes, "")] = None

    def _columns(self, found: list[Case]) -> dict[Any, list[Any]]:
        """Take apart results that are tuples, dicts or objects: under each key, what each case has there."""
        leaves = (
            self._heap.known(leaf)
            for case in found
            for leaf in self._leaves(case.value)
            if not isinstance(leaf, Unknown)
        )
        keys = list(dict.fromkeys(key for leaf in leaves for key in _parts(leaf) or ())) or [0]

        def under(value: Any, key: Any) -> Any:
            self._heap.budget.spend()
            if isinstance(value, Cases):
                return Cases(tuple((applies, under(each, key)) for applies, each in value.cases))
            if isinstance(value, Picked) and any(map(_parts, value.values.values())):
                return value.map(lambda each: under(each, key))
            if (parts := _parts(value)) is None:
                return value if key == keys[0] or isinstance(value, Unknown) else None
            if isinstance(value, Instance) and (problem := value.of.changing.get(key) or value.of.changing.get("")):
                return Unknown(problem)
            return parts.get(key)

        return {key: [under(case.value, key) for case in found] for key in keys}

    def _roles(self, columns: dict[Any, list[Any]]) -> tuple[Any, list[Any]]:
        """Choose the key of the reason, if any, and those of the outcomes, with the main one first."""
        leaves = {key: [leaf for each in column for leaf in self._leaves(each)] for key, column in columns.items()}

        def is_reason(key: Any) -> bool:
            if not all(isinstance(leaf, str | Text | Unknown | None) for leaf in leaves[key]):
                return False
            if not isinstance(key, int):
                return bool(_REASON.search(str(key)))
            return key > 0 and (
                len(columns) == 2
                or any(
                    isinstance(leaf, Text) or " " in str(leaf) for leaf in leaves[key] if not isinstance(leaf, Unknown)
                )
            )

        def is_outcome(key: Any) -> bool:
            known = [leaf for leaf in leaves[key] if not isinstance(leaf, Unknown)]
            are_names = all(isinstance(leaf, str | enum.Enum | bool | None) for leaf in known)
            if len(known) < len(leaves[key]) and not any(isinstance(leaf, Unset) for leaf in leaves[key]):
                return are_names and is_main(key)  # which refuses the function, with the cause
            return are_names and self._varies(columns[key])

        def is_main(key: Any) -> bool:
            return key == 0 or bool(_OUTCOME.search(str(key)))

        reason = next(filter(is_reason, columns), None)
        chosen = sorted((key for key in columns if key != reason and is_outcome(key)), key=lambda key: not is_main(key))
        if reason == 1 and len(columns) == 2 and not chosen and not all(map(is_scalar, leaves[0])):
            return None, [1]
        return reason, chosen or [next((key for key in columns if is_main(key)), next(iter(columns)))]

    def _leaves(self, value: Any) -> Iterator[Any]:
        """List all that a value can be."""
        self._heap.budget.spend()
        if options := _options(value):
            for _, each in options:
                yield from self._leaves(each)
        else:
            yield value

    def _varies(self, column: list[Any]) -> bool:
        """Tell whether a part of a result depends on the record, and is not just an earlier decision's outcome."""
        first = column[0]
        if not all(each is first or (each == first and (is_scalar(each) or not each)) for each in column):
            return True
        if isinstance(first, Picked) and isinstance(first.operand, Earlier):
            return any(member != value for member, value in first.values.items())
        return isinstance(first, Symbol | Unknown) and not is_field(first)

    def _decision(self, name: str, found: list[Case], listed: Sequence[str]) -> tuple[Decision, Picked]:
        flat: list[Case] = []
        known: dict[Condition, bool] = {}
        self._values = {}
        for case in found:
            for when, pair in self._expanded(case.value, known | implied(case.when, True), case):
                narrowed = both(given(case.when, implied(when, True)), when)
                flat.append(Case(narrowed, pair, case.node))
                check_size(narrowed, self._heap.budget, case.node.lineno)
                if len(flat) > MAX_RULES:
                    raise Unreadable(case.node.lineno, f"it comes to more than {MAX_RULES} rules")
            known |= implied(case.when, False)
        flat = [case for case in flat if case.when is not False]
        only_when, values = None, {}
        if len(flat) > 1 and flat[0].value[0] == _NOT_APPLICABLE:
            skip = flat.pop(0).when
            only_when, values = skip.of if isinstance(skip, Not) else negation(skip), {None: _NOT_APPLICABLE}
        rules = [{"when": case.when, "outcome": self._outcome(case), "reason": self._reason(case)} for case in flat]
        default = rules.pop()
        while rules and not self._heap.exported and rules[-1] | {"when": True} == default:
            rules.pop()
        self._values |= {outcome: outcome for outcome in listed if outcome not in self._values}
        try:
            decision = Decision.parse(
                {"name": name, "only_when": only_when, "rules": [Rule.parse(rule) for rule in rules]}
                | {"outcomes": [Outcome.parse({"name": outcome}) for outcome in self._values]}
                | {"default": default["outcome"], "default_reason": default["reason"]}
            )
        except BadInput as error:
            raise refused(self._node.lineno, error) from None
        return decision, Picked(Earlier(decision=decision.id), self._values | values)

    def _expanded(
        self, pair: tuple[Any, Any], known: dict[Condition, bool], case: Case
    ) -> Iterator[tuple[Truth, tuple[Any, Any]]]:
        """List the constants that an outcome and its reason can be, given what is known to hold by then."""
        self._heap.budget.spend(1 + len(known))
        for index, part in enumerate(pair):
            for condition, value in _options(part):
                check_size(condition, self._heap.budget, case.node.lineno)
                applies = given(condition, known)
                if not _is_possible(known | implied(applies, False)):
                    applies = applies is not False
                if applies is not False:
                    narrowed = (pair[0], value) if index else (value, pair[1])
                    for inner, whole in self._expanded(narrowed, known | implied(applies, True), case):
                        yield both(applies, inner), whole
                if applies is True:
                    break
                known = known | implied(applies, False)
            if _options(part):
                return
        yield True, pair

    def _outcome(self, case: Case) -> str:
        value = None if isinstance(case.value[0], Unset) else self._heap.local(case.value[0], case.node.lineno)
        if not isinstance(value, str | enum.Enum | bool | None):
            raise unreadable(case.node, "gives no outcome: a fixed string, an enum member, True, False or None")
        name = value.name if isinstance(value, enum.Enum) else value if isinstance(value, str) else str(value).lower()
        if type(self._values.setdefault(name, value)) is not type(value):
            raise unreadable(case.node, f"gives a second outcome that would be named “{name}”")
        return name

    def _reason(self, case: Case) -> Reason:
        reason = None if isinstance(case.value[1], Unset) else case.value[1]
        if not isinstance(reason, Text | None) and type(reason) is not str:
            why = reason.problem if isinstance(reason, Unknown) else unreadable(case.node, "has no string for it")
            self._notes[f"A reason of {self._node.name}() is left out: {why}."] = None
            return ""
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


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, tuple):
        return dict(enumerate(value))
    return value.given if isinstance(value, Instance) else value if isinstance(value, dict) else None


def _called(key: Any) -> str:
    return f"item {key + 1}" if isinstance(key, int) else f"“{key}”"


def _is_possible(known: dict[Condition, bool]) -> bool:
    """Tell whether each `or` that is known to hold still has a part that can."""
    lists = (each for each, holds in known.items() if holds and isinstance(each, Or))
    return all(any(given(part, known) is not False for part in each.of) for each in lists)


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
