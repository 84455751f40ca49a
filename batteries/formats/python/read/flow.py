"""A function's statements as ordered cases, of which the first that holds gives the result.

Code that cannot be read is passed over unless it may end the function. What it sets is unknown from then on, which
leaves the function out if an outcome depends on it.
"""

import ast
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from batteries.formats.python.read import classes
from batteries.formats.python.read.effects import changed_by, root
from batteries.formats.python.read.objects import (
    OWN,
    Changeable,
    External,
    Function,
    Instance,
    Scope,
    Unknown,
    is_scalar,
)
from batteries.formats.python.read.source import Unreadable, last_word, quoted, unreadable
from batteries.formats.python.read.state import State
from batteries.formats.python.read.symbolic import Symbolic
from batteries.formats.python.read.symbols import Fired, Symbol, Truth, both, check_size, is_field, negation

T = TypeVar("T", bound=ast.AST)

MAX_RULES = 500
_LOGGING = re.compile(r"p?print|_?log(ger|ging)?|debug|info|warn(ing)?|error|exception|critical", re.IGNORECASE)
_EXITS = ast.Return | ast.Raise | ast.Continue | ast.Break
_NOT_A_RULE = "is not something that a rule can do"


@dataclass(frozen=True)
class Case:
    when: Truth
    value: Any
    #: The statement that gives it.
    node: ast.stmt


@dataclass(frozen=True)
class _Round:
    """The start of one round of a loop."""

    target: ast.expr
    item: Any


@dataclass(frozen=True)
class _End:
    """The end of a round, or of the whole loop."""

    of_loop: bool


#: An Unknown stands where the function must not get to.
_Step = ast.stmt | _Round | _End | Unknown


class Flow:
    """Reads one call of a function. `asks` tells whether some code makes a request, itself or through a helper."""

    def __init__(
        self, reader: Symbolic, function: Function, arguments: dict[str, Any], asks: Callable[[ast.AST], bool]
    ) -> None:
        self._reader, self._budget, self._node, self._asks = reader, reader.budget, function.node, asks
        self._scope = Scope(function.scope, arguments)
        self._state = State(reader, self._scope)
        #: The code whose errors are caught.
        self._tried: set[ast.AST] = set()

    def cases(self) -> list[Case]:
        found = self._cases(self._node.body)
        return found if _is_complete(found) else [*found, Case(True, None, self._node)]

    def _cases(self, steps: Sequence[_Step]) -> list[Case]:
        """List what statements return, and when. Unless the last case always holds, they can end without returning."""
        found: list[Case] = []
        waiting = list(reversed(steps))
        self._budget.spend(len(waiting))
        while waiting and not _is_complete(found):
            match step := waiting.pop():
                case _Round():
                    self._reader.bind(step.target, step.item, self._scope, naming=False)
                case Unknown():
                    raise step.problem
                case _End():
                    pass
                case ast.Continue() | ast.Break():
                    _take_to_end(waiting, step)
                case ast.Return():
                    found.append(Case(True, step.value and self._reader.value(step.value, self._scope), step))
                case ast.If():
                    found += self._branch(step, waiting)
                    if len(found) > MAX_RULES:
                        raise Unreadable(step.lineno, f"it comes to more than {MAX_RULES} rules")
                case _:
                    following = self._simple(step)
                    self._budget.spend(1 + len(following))
                    waiting += reversed(following)
        return found

    def _branch(self, step: ast.If, waiting: list[_Step]) -> list[Case]:
        """List the cases of an `if`. What is still to be read of it goes on `waiting`."""
        try:
            test = self._reader.truth(step.test, self._scope)
        except Unreadable as problem:
            waiting += reversed(self._unsettled(step, problem))
            return []
        body: Sequence[_Step] = step.body
        orelse: Sequence[_Step] = step.orelse
        if isinstance(test, bool):
            waiting += reversed(body if test else orelse)
            return []
        if isinstance(step.body[-1], ast.Continue):
            body, orelse = body[:-1], [*orelse, *_take_to_end(waiting, step.body[-1])]

        def under(guard: Truth, inner: list[Case]) -> list[Case]:
            guarded = [Case(both(guard, case.when), case.value, case.node) for case in inner]
            for case in guarded:
                check_size(case.when, self._budget, step.lineno)
            return guarded

        taken, after = self._side(body)
        if _is_complete(taken):
            waiting += reversed(orelse)
            return under(test, taken)
        others, otherwise = self._side(orelse)
        self._state.merge(test, after, after if _is_complete(others) else otherwise, step)
        return under(test, taken) + under(negation(test), others)

    def _side(self, steps: Sequence[_Step]) -> tuple[list[Case], dict[str, Any]]:
        """Read one side of a branch. Returns its cases, and the variables as it leaves them."""
        before = self._scope.names
        self._budget.spend(len(before))
        self._scope.names = dict(before)
        try:
            return self._cases(steps), self._scope.names
        finally:
            self._scope.names = before

    def _unsettled(self, step: ast.If, problem: Unreadable) -> Sequence[_Step]:
        """Get past an `if` whose test cannot be read. Returns the side that a record with answers takes, if any."""
        reader = self._reader
        self._skip(step.test, problem)
        body_asks, else_asks = (self._asks(ast.Module(side, [])) for side in (step.body, step.orelse))
        is_ahead = not reader.answered and self._asks(self._node)
        if is_ahead and body_asks != else_asks:
            return self._past(step, step.body if body_asks else step.orelse)
        if not any(isinstance(node, _EXITS) for node in self._budget.walk(step)):
            answered = reader.answered
            taken = self._side(step.body)[1]
            reader.answered = answered
            self._state.merge(Unknown(problem), taken, self._side(step.orelse)[1], step)
            return []
        is_check = isinstance(step.body[-1], ast.Raise) and not reader.has_read
        if is_check or (is_ahead and isinstance(step.body[-1], _EXITS)):
            return self._past(step, step.orelse)
        raise problem

    def _past(self, step: ast.If, side: Sequence[_Step]) -> Sequence[_Step]:
        if not isinstance(step.body[-1], ast.Raise):
            self._reader.notes[
                f"On line {step.lineno}, {quoted(step)} is left out: the rules are for records that get answers."
            ] = None
        return side

    def _simple(self, step: ast.stmt) -> Sequence[_Step]:
        """Carry out a statement that does not branch. Returns the steps that it stands for."""
        reader, scope = self._reader, self._scope
        match step:
            case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None) | ast.Global():
                return []
            case ast.Import() | ast.ImportFrom():
                reader.module.follow_import(step, scope)
                return []
            case ast.FunctionDef() if not any(isinstance(n, ast.Nonlocal) or changed_by(n) for n in ast.walk(step)):
                scope.names[step.name] = classes.function(reader, step, scope, scope)
                return []
            case ast.Assert():
                return [
                    ast.copy_location(
                        ast.If(_at(step, ast.UnaryOp(ast.Not(), step.test)), [_at(step, ast.Raise())], []), step
                    )
                ]
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Expr():
                try:
                    self._act(step)
                except Unreadable as problem:
                    self._skip(step, problem)
                return []
            case ast.For() | ast.While():
                return self._loop(step)
            case ast.With() | ast.AsyncWith():
                targets = [([each.optional_vars], each.context_expr) for each in step.items if each.optional_vars]
                return [*(_at(step, ast.Assign(*each)) for each in targets), *step.body]
            case ast.Try() if not any(isinstance(n, _EXITS) for each in step.finalbody for n in ast.walk(each)):
                if handled := [each for each in step.handlers if not isinstance(each.body[-1], ast.Raise)]:
                    self._tried.update(self._budget.walk(ast.Module(step.body, [])))
                    reader.notes[
                        f"On line {handled[0].lineno}, what follows an error is left out: a record without answers "
                        "is undecided."
                    ] = None
                return [*step.body, *step.orelse, *step.finalbody]
            case ast.Match():
                return _as_ifs(step)
        raise unreadable(step, _NOT_A_RULE)

    def _loop(self, step: ast.For | ast.While) -> Sequence[_Step]:
        reader = self._reader
        if self._asks(step):  # only a retry gets here, and its first round is answered
            unknown = Unknown(unreadable(step, "asks in a loop, and a decision reads one set of answers"))
            first = [_Round(step.target, unknown)] if isinstance(step, ast.For) else []
            return [*first, *step.body, _End(of_loop=False), unknown, _End(of_loop=True)]
        try:
            if isinstance(step, ast.While) or step.orelse:
                raise unreadable(step, _NOT_A_RULE)
            try:
                items = reader.heap.items(reader.value(step.iter, self._scope))
            except TypeError:
                raise unreadable(step, "is not a loop over constants") from None
        except Unreadable as problem:
            if any(isinstance(node, ast.Return | ast.Raise) for node in self._budget.walk(step)):
                raise
            self._skip(step, problem)
            return []
        self._budget.spend(len(items) * len(step.body))
        rounds: list[list[_Step]] = [[_Round(step.target, item), *step.body, _End(of_loop=False)] for item in items]
        return [*(each for steps in rounds for each in steps), _End(of_loop=True)]

    def _act(self, step: ast.stmt) -> None:
        reader, scope = self._reader, self._scope
        match step:
            case ast.Assign([target], given) | ast.AnnAssign(target, _, ast.expr() as given):
                if isinstance(value := reader.attempt(given, scope), Unknown):
                    self._skip(given, value.problem)
                self._assign(target, value, step)
            case ast.AugAssign(target, op, given):
                old = reader.value(target, scope)
                new = reader.value(_at(step, ast.BinOp(target, op, given)), scope)
                if isinstance(old, list | dict | Fired):
                    self._change(old, new, step)
                else:
                    self._assign(target, new, step)
            case ast.Expr(ast.Call(ast.Attribute(owner, "append" | "extend" as how), [given], [])):
                old, value = reader.value(owner, scope), reader.attempt(given, scope)
                added = [value] if how == "append" else value
                if not {type(old), type(added)} <= {list, Fired}:
                    raise unreadable(step, _NOT_A_RULE)
                self._change(old, reader.combine(old, added, _at(step, ast.BinOp(owner, ast.Add(), given))), step)
            case ast.Expr(ast.Call(ast.Attribute(owner, "update"), arguments, keywords)):
                old = reader.value(owner, scope)
                added = reader.value(_at(step, ast.Call(_at(step, ast.Name("dict")), arguments, keywords)), scope)
                self._change(old, type(old)(old | added) if isinstance(old, dict) else None, step)
            case ast.Expr(given) if not _only_reports(step):
                reader.value(given, scope)
            case _:
                raise unreadable(step, _NOT_A_RULE)

    def _assign(self, target: ast.expr, value: Any, step: ast.stmt) -> None:
        reader, scope = self._reader, self._scope
        if not isinstance(target, ast.Subscript | ast.Attribute):
            reader.bind(target, value, scope)
            return
        match reader.value(target.value, scope), target:
            case dict() as old, ast.Subscript() if is_scalar(key := reader.value(target.slice, scope)):
                self._change(old, type(old)(old | {key: value}), step)
            case Instance() as made, ast.Attribute() if not made.of.hooks:
                self._change(made, replace(made, given=made.given | {target.attr: value}), step)
            case _:
                raise unreadable(step, _NOT_A_RULE)

    def _change(self, old: Any, new: Any, step: ast.stmt) -> None:
        if new is None or not self._state.owns(old):
            raise unreadable(step, _NOT_A_RULE)
        self._state.change(old, new, step)

    def _skip(self, code: ast.stmt | ast.expr, problem: Unreadable) -> None:
        """Pass over code that cannot be read. What it sets or changes is unknown, and a fault only if it is needed."""
        reader, scope = self._reader, self._scope
        nodes = list(self._budget.walk(code))
        if any(self._may_decide(node) for node in nodes):
            raise problem
        changed = [name for node in nodes if (name := root(changed_by(node)))]
        reader.module.effects.forget(code, scope, problem)
        scope.names |= {name: Unknown(problem) for name in changed if is_field(scope.find(name))}
        is_action = isinstance(code, ast.Expr | ast.For | ast.While) or any(name not in OWN for name in changed)
        if is_action and reader.has_read and not _only_reports(code):
            reader.notes[f"On line {code.lineno}, {quoted(code)} is left out: a rule only gives an outcome."] = None

    def _may_decide(self, node: ast.AST) -> bool:
        """Tell whether code may change an answer, or end the function because of one."""
        reader, scope = self._reader, self._scope

        def is_answer(code: ast.expr) -> bool:
            value = reader.attempt(code, scope) if not self._asks(code) else None
            return isinstance(value, Symbol) and not is_field(value)

        if isinstance(changed := scope.find(root(changed_by(node))), Symbol) and not isinstance(changed, Changeable):
            return not is_field(changed) and not isinstance(node, ast.AugAssign)
        match node:
            case ast.Yield() | ast.YieldFrom():
                return True
            case ast.Subscript(ctx=ast.Load()) if node in self._tried:
                return is_answer(node.slice)
            case ast.Call() if last_word(node.func) in ("exit", "abort"):
                return reader.has_read
            case ast.Call() if not _only_reports(node):
                callee = reader.module.effects.peek(node.func, scope)
                inner = self._budget.walk(callee.node) if isinstance(callee, Function) else ()
                is_plain = isinstance(callee, External) and callee.name.startswith("builtins.")
                if (node in self._tried and not is_plain) or any(isinstance(each, ast.Raise) for each in inner):
                    return any(map(is_answer, (*node.args, *(keyword.value for keyword in node.keywords))))
        return False


def _at(place: ast.stmt, made: T) -> T:
    return ast.copy_location(made, place)


def _is_complete(found: list[Case]) -> bool:
    return bool(found) and found[-1].when is True


def _take_to_end(waiting: list[_Step], jump: ast.Continue | ast.Break) -> list[_Step]:
    """Take out the steps that a `continue` or a `break` jumps over."""
    end, taken = _End(of_loop=isinstance(jump, ast.Break)), list[_Step]()
    while end not in taken[-1:]:
        if not waiting:
            raise unreadable(jump, _NOT_A_RULE)
        taken.append(waiting.pop())
    return taken


def _only_reports(code: ast.AST) -> bool:
    """Tell whether it is a print or a line for a log, which changes no outcome."""
    call = code.value if isinstance(code, ast.Expr) else code
    return isinstance(call, ast.Call) and any(_LOGGING.fullmatch(word) for word in (root(call), last_word(call.func)))


def _as_ifs(match: ast.Match) -> list[ast.stmt]:
    def test(pattern: ast.pattern) -> ast.expr:
        made: ast.expr
        match pattern:
            case ast.MatchValue():
                made = ast.Compare(match.subject, [ast.Eq()], [pattern.value])
            case ast.MatchSingleton():
                made = ast.Compare(match.subject, [ast.Is()], [ast.copy_location(ast.Constant(pattern.value), pattern)])
            case ast.MatchOr():
                made = ast.BoolOp(ast.Or(), [test(inner) for inner in pattern.patterns])
            case ast.MatchAs(pattern=None, name=None):
                made = ast.Constant(True)
            case _:
                raise Unreadable(pattern.lineno, "is not a pattern of plain values", pattern)
        return ast.copy_location(made, pattern)

    chain: list[ast.stmt] = []
    for case in reversed(match.cases):
        head = test(case.pattern)
        guarded = ast.copy_location(ast.BoolOp(ast.And(), [head, case.guard]), head) if case.guard else head
        chain = [ast.copy_location(ast.If(guarded, case.body, chain), head)]
    return chain
