"""A battery's routing functions as decisions. Each is read whole or left out whole."""

import ast
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from batteries.design.policy import Compare, Decision, Earlier, Field, Policy, ThresholdRef, find
from batteries.design.policy_checks import check_policy
from batteries.formats.python.read.discovery import Found
from batteries.formats.python.read.expressions import parameters
from batteries.formats.python.read.flow import Case, Flow
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import (
    OWN,
    Class,
    External,
    Function,
    Instance,
    Unknown,
    Written,
    named,
)
from batteries.formats.python.read.questions import is_question
from batteries.formats.python.read.rules import Read, Writer
from batteries.formats.python.read.settings import construct
from batteries.formats.python.read.source import Unreadable, file_of, last_word, refused
from batteries.formats.python.read.subjects import Outline, Outlines, loop_that_asks
from batteries.formats.python.read.symbolic import Foreign, Symbolic
from batteries.formats.python.read.symbols import Cases, Measured, Record, Test
from batteries.formats.python.read.thresholds import Numbers

#: A parameter of one of these names is the record itself, not a field of it.
_WHOLE_RECORD = ("record", "meta", "state", "row")


class Router:
    """Reads one battery's functions as decisions. `listed` has the outcomes that an export gives for each."""

    def __init__(
        self,
        module: Module,
        outlines: Outlines,
        found: Found,
        all_found: list[Found],
        listed: Mapping[str, Sequence[str]],
        tests: Mapping[ast.expr, Outline | None],
    ) -> None:
        self.module, self.outlines, self.found, self.listed, self._all_found = (
            module,
            outlines,
            found,
            listed,
            all_found,
        )
        self.numbers = Numbers()
        self._subjects = {o: name for o in outlines.own if (name := o.answers_parameter(found, all_found))}
        requests = {asking.node for asking in found.askings if not asking.for_caller}
        askers = {o.name for o in outlines.own if not requests.isdisjoint(o.calls)}
        reading = askers | {o.name for o in self._subjects}
        self._candidates = {
            o.function: o
            for o in outlines.own
            if ((o in self._subjects or self._own_answers(o)) and (o.returns or o.branches))
            or (o.branches and (o.name in askers or o.callees & reading))
        }
        self.attempts: dict[Function, Read | Unreadable] = {}
        #: In an order in which each comes after those that it reads.
        self.read: dict[Function, Read] = {}
        #: Functions that are read only because a test of an answer is in them, or in what they call.
        self._callers: set[Function] = set()
        for function in self._candidates:
            self.attempt(function)
        for outline in dict.fromkeys(filter(None, tests.values())):
            self._reach(outline)

        helpers = self._helpers()
        self.left_out = {
            f: why
            for f, why in self.attempts.items()
            if isinstance(why, Unreadable) and f not in helpers | self._callers
        }
        #: Functions that are accounted for, as a decision or as a part of one.
        self.understood = {*self.read, *helpers}
        if not module.heap.exported:
            self.read = _standing_alone(self.read, helpers)

    def is_annotated(self, function: Function) -> bool:
        """Tell whether a function says that it takes this battery."""
        return any(map(self.found.is_a, self._candidates[function].annotations.values()))

    def attempt(self, function: Function) -> Read | None:
        if function in self._candidates and function not in self.attempts:
            self.attempts[function] = Unreadable(function.node.lineno, "it depends on its own outcome")
            try:
                with self.module.heap.budget.share(function.node.lineno):
                    self.attempts[function] = self.read[function] = self._read(self._candidates[function])
            except Unreadable as problem:
                self.attempts[function] = problem
        return self.read.get(function)

    def _helpers(self) -> set[Function]:
        return {helper for read in self.read.values() for helper in read.helpers}

    def _own_answers(self, outline: Outline) -> set[str]:
        """List the parameters that are each one answer. Where the function is called, the call says which."""
        return set() if outline.name in self.module.defaults.calls else outline.answer_parameters(self.found)

    def _reach(self, tested: Outline) -> None:
        """Read a function that tests an answer as a part of the nearest one that asks for it."""
        for outline in (tested, *self.outlines.above(tested)):
            if tested.function in self.read or tested.function in self._helpers():
                return
            if outline.asks and outline.function not in self._candidates and not file_of(outline.function.node):
                self._candidates[outline.function] = outline
                self._callers.add(outline.function)
                self.attempt(outline.function)
                return

    def _read(self, outline: Outline) -> Read:
        function, node = outline.function, outline.function.node
        for scope in () if function.is_method else (function.scope, self.module.scope):
            if isinstance(replaced := scope.names.get(node.name), Unknown):
                raise replaced.problem
        reader = _Reader(self)
        arguments = {each.arg: self._argument(outline, each, reader) for each in outline.parameters}
        found = reader.cases_of(function, dict(arguments), node)
        name = node.name
        match outline.returns:  # one that only hands the answers on lends its decision the name of the one that decides
            case [ast.Call(func)] if function in self._callers and any(
                h.node.name == last_word(func) for h in reader.helpers
            ):
                name = last_word(func)
        taken = [*self.found.asked, *(decision.name for read in self.read.values() for decision in read.decisions)]
        read = Writer(self.numbers, reader.heap, node).read(name, taken, found, self.listed.get(node.name, ()))
        read.arguments, read.helpers, read.asks = arguments, reader.helpers, reader.asks
        self._check(read.decisions, node.lineno)
        if not reader.answered and not any(find(Earlier, read.decision)):
            raise Foreign(node.lineno, "the answers that it reads are not seen to come from these questions")
        made = {comparison for decision in read.decisions for comparison in decision.comparisons}
        for code, values in reader.seen.items():
            conditions = tuple(value.condition for value in values if isinstance(value, Test))
            if not conditions or not made.isdisjoint(find(Compare, conditions)):
                read.kept.add(code)
        if not self.module.heap.exported:
            if paths := dict.fromkeys(each.path for each in find(Field, tuple(read.decisions))):
                read.notes.append(f"{name}() takes {', '.join(paths)} from each record's fields.")
            if reader.defaults:
                read.notes.append(
                    f"{name}() is read with the default of {', '.join(reader.defaults)}. If the program is given "
                    "other values, set the thresholds here to match."
                )
            read.notes += reader.notes
        return read

    def _check(self, decisions: list[Decision], line: int) -> None:
        needed = (*(decision for read in self.read.values() for decision in read.decisions), *decisions)
        self.module.heap.budget.spend(sum(50 + 100 * len(each.comparisons) for each in needed))
        used = dict.fromkeys(reference.name for reference in find(ThresholdRef, needed))
        try:
            policy = Policy.parse({"thresholds": [{"name": name, "value": 0} for name in used], "decisions": needed})
            check_policy(policy, self.found.battery.by_id)
        except ValueError as error:
            raise refused(line, error) from None

    def _argument(self, outline: Outline, parameter: ast.arg, reader: Symbolic) -> Any:
        name, default = parameter.arg, outline.function.defaults.get(parameter.arg)
        if self._subjects.get(outline) == name:
            return reader.answers()
        if name in self._own_answers(outline):
            reader.answered = True
            return reader.reply(self.found.asked[name])
        annotation = outline.annotations[name]
        if is_question(annotation) or any(other.is_a(annotation) for other in self._all_found):
            return _unknown(parameter, "is a second set of answers, and a decision reads one")
        if name in OWN and outline.function.is_method:
            return self.module.own_object(outline.function)
        # An empty default is no setting: it stands in for what a record lacks.
        if isinstance(default, Written | Instance | Unknown) or (isinstance(default, dict | tuple) and default):
            position = outline.parameters.index(parameter) - (outline.parameters[0].arg in OWN)
            return self.module.defaults.overriding(outline.name, name, position) or named(default, name)
        if settings := self.module.defaults.settings(parameter, annotation):
            return settings
        others = [other for other in self._candidates.values() if other is not outline]
        self.module.heap.budget.spend(len(others))
        sources = [other for other in others if other.name == name]
        if not sources and not self.module.heap.exported and (words := outline.compared_with(name)):
            sources = [other for other in others if words <= other.returned_words and name not in other.annotations]
            for other in sources:
                reader.notes[f"{outline.name}() takes “{name}” to be the outcome of {other.name}()."] = None
        if not sources:
            is_bool = annotation == External("builtins.bool")
            is_record = name in _WHOLE_RECORD and not self.module.heap.exported
            return Record() if is_record else Measured(Field(path=name), is_bool)
        if len(sources) == 1 and (earlier := self.attempt(sources[0].function)):
            return earlier.outcome
        which = " or ".join(f"{source.name}()" for source in sources)
        why = "which is not imported" if len(sources) == 1 else "and nothing says which"
        return _unknown(parameter, f"is the outcome of {which}, {why}")


def _standing_alone(read: dict[Function, Read], helpers: set[Function]) -> dict[Function, Read]:
    """Drop the functions that are a part of another, that decide nothing, or that repeat another."""
    earlier = {each.decision for one in read.values() for each in find(Earlier, tuple(one.decisions))}
    kept: dict[Function, Read] = {}
    for function, one in read.items():
        is_part = function in helpers and (one.is_predicate or function.node.name.startswith("_"))
        related = (other for f, other in kept.items() if f in one.helpers or other.helpers & one.helpers)
        had = [(each.rules, each.default) for other in related for each in other.decisions]
        new = [
            d for d in one.decisions if d.id in earlier or (d.rules and not is_part and (d.rules, d.default) not in had)
        ]
        if new:
            kept[function] = replace(one, decisions=new)
    return kept


def _unknown(parameter: ast.arg, why: str) -> Unknown:
    return Unknown(Unreadable(parameter.lineno, f"“{parameter.arg}” {why}"))


class _Reader(Symbolic):
    """Reads one function. A call of another is that decision's outcome, or else is read in place."""

    def __init__(self, router: Router) -> None:
        super().__init__(router.module, router.found, router.numbers)
        self._router = router
        self.helpers: set[Function] = set()

    def cases_of(self, function: Function, arguments: dict[str, Any], node: ast.expr | ast.stmt) -> list[Case]:
        outlines = self._router.outlines
        if loop := loop_that_asks(function.node, outlines.asks):
            raise Unreadable(loop.lineno, "it asks in a loop, and a decision reads one set of answers")
        if isinstance(self.found.askable, Class) and (hooks := self.found.askable.hooks):
            raise Unreadable(hooks[0].lineno, f"{hooks[0].name}() may change the answers before they are read")
        return self.within(function, node, Flow(self, function, arguments, outlines.asks).cases)

    def call(self, callee: Any, arguments: list[Any], keywords: dict[str, Any], node: ast.Call) -> Any:
        if isinstance(callee, Class):
            return construct(self, callee, arguments, keywords, node)
        if not isinstance(callee, Function):
            return super().call(callee, arguments, keywords, node)
        given = parameters(callee, arguments, keywords, node)
        is_returned = node in self._returned()
        earlier = None if is_returned else self._router.attempt(callee)
        is_known = earlier and earlier.result and not earlier.is_predicate
        if earlier and is_known and all(_same(given[n], v) for n, v in earlier.arguments.items()):
            if earlier.asks:
                self.answers(node)
            self.has_read = True
            return earlier.result
        given = {name: named(v, name) if v is callee.defaults.get(name) else v for name, v in given.items()}
        before = set(self.helpers), dict(self.notes)
        try:
            found = self.cases_of(callee, given, node)
        except Unreadable:
            self.helpers, self.notes = before
            raise
        self.helpers.add(callee)
        return found[0].value if len(found) == 1 else Cases(tuple((case.when, case.value) for case in found))

    def _returned(self) -> list[ast.expr | None]:
        """List the expressions whose value the present function may return as it is."""
        nodes = (node for function in self._calling[-1:] for node in self.budget.walk(function.node))
        found = [node.value for node in nodes if isinstance(node, ast.Return)]
        for each in found:  # which grows
            found += [each.body, each.orelse] if isinstance(each, ast.IfExp) else []
        return found


def _same(given: Any, expected: Any) -> bool:
    if isinstance(expected, Written):
        return isinstance(given, Written) and given.node is expected.node
    if isinstance(expected, Instance) and expected.by_default:
        return isinstance(given, Instance) and given.by_default and given.of is expected.of
    return given is expected or (not isinstance(expected, dict | tuple) and given == expected)
