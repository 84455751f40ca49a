"""A function's statements as ordered cases, of which the first that holds gives the result."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from batteries.formats.python.read.effects import bound_names, changed_by
from batteries.formats.python.read.library import CLIENTS
from batteries.formats.python.read.objects import Made, Scope
from batteries.formats.python.read.source import Unreadable, unreadable
from batteries.formats.python.read.symbolic import Symbolic
from batteries.formats.python.read.symbols import Truth, both, check_size, negation

MAX_RULES = 500
_LOGGING = ("debug", "info", "warning", "error")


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


_Step = ast.stmt | _Round


def cases(reader: Symbolic, steps: Sequence[_Step], scope: Scope) -> list[Case]:
    """List what statements return, and when. Unless the last case always holds, they can end without returning."""
    found: list[Case] = []
    waiting = list(reversed(steps))
    reader.budget.spend(len(waiting))
    while waiting and not _is_complete(found):
        match step := waiting.pop():
            case _Round():
                reader.bind(step.target, step.item, scope, naming=False)
            case ast.Return():
                found.append(Case(True, reader.value(step.value, scope) if step.value else None, step))
            case ast.If():
                found += _branch(reader, step, scope, waiting)
                if len(found) > MAX_RULES:
                    raise Unreadable(step.lineno, f"it comes to more than {MAX_RULES} rules")
            case _:
                following = _simple(reader, step, scope)
                reader.budget.spend(1 + len(following))
                waiting += reversed(following)
    return found


def completed(found: list[Case], node: ast.stmt) -> list[Case]:
    """Add the None that a function gives if it ends without returning."""
    return found if _is_complete(found) else [*found, Case(True, None, node)]


def _is_complete(found: list[Case]) -> bool:
    return bool(found) and found[-1].when is True


def _branch(reader: Symbolic, step: ast.If, scope: Scope, waiting: list[_Step]) -> list[Case]:
    """List the cases of an `if`. What is still to be read of it goes on `waiting`."""

    test = reader.truth(step.test, scope)
    if isinstance(test, bool):
        waiting += reversed(step.body if test else step.orelse)
        return []

    def side(steps: Sequence[_Step]) -> list[Case]:
        reader.budget.spend(len(scope.names))
        return cases(reader, steps, Scope(scope.parent, dict(scope.names)))

    def under(guard: Truth, inner: list[Case]) -> list[Case]:
        guarded = [Case(both(guard, case.when), case.value, case.node) for case in inner]
        for case in guarded:
            check_size(case.when, reader.budget, step.lineno)
        return guarded

    if not isinstance(step.body[-1], ast.Return) and bound_names(step, reader.budget):
        # What a branch assigns matters after it, so the rest of the function is read once for each side.
        taken = completed(side([*step.body, *reversed(waiting)]), step)
    else:
        taken = side(step.body)
    if _is_complete(taken):
        waiting += reversed(step.orelse)
        return under(test, taken)
    return under(test, taken) + under(negation(test), side(step.orelse))


def _simple(reader: Symbolic, step: ast.stmt, scope: Scope) -> list[_Step]:
    """Carry out a statement that does not branch. Returns the steps that it stands for."""
    match step:
        case ast.Pass() | ast.Expr(value=ast.Constant()) | ast.AnnAssign(value=None):
            return []
        case ast.Expr(value=ast.Call() as call) if _only_reports(call, reader):
            return []
        case ast.Assign(targets=[target], value=given) | ast.AnnAssign(target=target, value=ast.expr() as given):
            reader.bind(target, reader.value(given, scope), scope)
            return []
        case ast.For(orelse=[]):
            try:
                items = reader.heap.items(reader.value(step.iter, scope))
            except TypeError:
                raise unreadable(step, "is not a loop over constants") from None
            reader.budget.spend(len(items) * len(step.body))
            rounds: list[list[_Step]] = [[_Round(step.target, item), *step.body] for item in items]
            return [each for steps in rounds for each in steps]
        case ast.With(items=[item]) | ast.AsyncWith(items=[item]):
            if isinstance(client := reader.value(item.context_expr, scope), Made) and client.maker in CLIENTS:
                return [*([_Round(item.optional_vars, client)] if item.optional_vars else []), *step.body]
        case ast.Match():
            return list(_as_ifs(step))
    raise unreadable(step, "is not something that a rule can do")


def _only_reports(call: ast.Call, reader: Symbolic) -> bool:
    """Tell whether a statement is a print or a line for a log, which changes no outcome."""
    reports = getattr(call.func, "id", None) == "print" or getattr(call.func, "attr", None) in _LOGGING
    return reports and not bound_names(call, reader.budget) and not any(map(changed_by, reader.budget.walk(call)))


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
