"""Every place where a module writes a question or tests an answer, found without understanding it.

Whatever the reader makes of the module, each of these is either in what was imported or named in a note.
"""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator

from batteries.formats.python.read.answers import METHODS, NAMES
from batteries.formats.python.read.discovery import writes_question
from batteries.formats.python.read.effects import root
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import KINDS, OWN, External, Function, Scope
from batteries.formats.python.read.questions import is_question
from batteries.formats.python.read.source import FunctionNode, last_word
from batteries.formats.python.read.subjects import Outline, Outlines

_TYPES = ("Choice", "Score", "Noul")
#: The names of an answer's measures that little else has. Any other is one only if it is read of a question.
_TELLING = {"noul", "confidence", "probabilities", "choice"}
_TESTS = {method for _, method in METHODS}


def written_questions(module: Module) -> list[ast.expr]:
    """Find where questions are written. A helper that returns one stands for those that its calls make."""
    nodes = list(module.heap.budget.walk(module.tree))

    def writes(node: ast.AST) -> bool:
        match node:
            case ast.Call(func, arguments, keywords):
                maker = module.effects.peek(func, module.scope)
                is_type = last_word(func) in _TYPES or (isinstance(maker, External) and maker in KINDS)
                first = getattr(arguments[0], "value", None) if arguments else None
                is_worded = any(k.arg in ("instructions", "criteria", None) for k in keywords)
                return is_type and (is_worded or (isinstance(first, str) and "?" in first))
            case ast.Dict():
                return writes_question(node)
        return False

    found = {node for node in nodes if isinstance(node, ast.expr) and writes(node)}
    for function in (node for node in nodes if isinstance(node, FunctionNode)):
        inside = found.intersection(module.heap.budget.walk(function)) if found else set()
        returned = {getattr(node, "value", None) for node in function.body if isinstance(node, ast.Return)}
        if inside and inside <= returned and (calls := module.defaults.calls.get(function.name)):
            found = found - inside | {call for _, call in calls}
    entries = (entry for node in nodes if isinstance(node, ast.Dict) for entry in node.values)
    types = (
        entry
        for entry in entries
        if isinstance(entry, ast.Subscript) and last_word(entry.value) in (*_TYPES, "Annotated")
    )
    found |= {entry for entry in types if is_question(module.reader.attempt(entry, module.scope))}
    return sorted(found, key=lambda node: (node.lineno, node.col_offset))


def answer_tests(module: Module, outlines: Outlines, keys: Collection[str]) -> dict[ast.expr, Outline | None]:
    """Find the tests of an answer, each with the function that it is in, if any."""
    nothing = ast.arguments([], [], None, [], [], None, [])
    whole = Outline(module, Function(ast.FunctionDef("", nothing, module.tree.body, []), Scope(), {}, False))
    inside = {node for function in module.functions for node in module.heap.budget.walk(function.node)}
    whole.nodes = [node for node in whole.nodes if node not in inside]
    whole.asks = any(not asking.within for asking in module.askings)
    trace = _Trace(module, outlines, keys)
    # An export's own classes read the reply.
    trace.follow(
        [each for each in outlines.all if not each.function.is_method]
        if module.heap.exported
        else [whole, *outlines.all]
    )
    tests = sorted(trace.tests.items(), key=lambda item: (item[0].lineno, item[0].col_offset))
    return {test: None if outline is whole else outline for test, outline in tests}


class _Trace:
    """Follows an answer's measures through variables, arguments and results, in any order and by names alone."""

    def __init__(self, module: Module, outlines: Outlines, keys: Collection[str]) -> None:
        self._budget, self._outlines, self._keys = module.heap.budget, outlines, keys
        self.tests: dict[ast.expr, Outline] = {}
        #: The variables that hold a measure, and the functions that return one.
        self._names: dict[Outline, set[str]] = defaultdict(set)
        self._giving: set[str] = set()
        self._named: dict[str, list[Outline]] = defaultdict(list)

    def follow(self, outlines: list[Outline]) -> None:
        for outline in outlines:
            self._named[outline.name].append(outline)
        waiting = dict.fromkeys(each for each in outlines if not each.words.isdisjoint(NAMES | _TESTS))
        while waiting:
            reached = list(self._visit(waiting.popitem()[0]))
            waiting |= {each: None for each in reached if each in self._named[each.name]}

    def _visit(self, outline: Outline) -> Iterator[Outline]:
        """Note a function's tests. Yields the functions that a measure newly reaches."""
        carrying: set[ast.AST] = set()
        called = {call.func for call in outline.calls}
        for node in self._budget.each(reversed(outline.nodes)):  # which has a node's parts before the node
            if test := self._test(node, carrying):
                if test not in self.tests or len(outline.nodes) < len(self.tests[test].nodes):
                    self.tests[test] = outline
            elif (node not in called and self._is_measure(node, outline)) or any(
                part in carrying for part in ast.iter_child_nodes(node)
            ):
                carrying.add(node)
                yield from self._spread(node, outline, carrying)

    def _test(self, node: ast.AST, carrying: set[ast.AST]) -> ast.expr | None:
        match node:
            case ast.Compare(left, _, others) if not carrying.isdisjoint([left, *others]):
                return None if getattr(others[0], "value", ...) is None else node
            case ast.Call(ast.Attribute(_, method), [_]) if method in _TESTS:
                return node
            case ast.Subscript(_, key) | ast.Call(ast.Attribute(_, "get"), [key, *_]) if key in carrying:
                return node
            case ast.Match(subject) if subject in carrying:
                return subject
        return None

    def _is_measure(self, node: ast.AST, outline: Outline) -> bool:
        match node:
            case ast.Name(name):
                return name in self._names[outline]
            case ast.Call(func) if last_word(func) in self._giving:
                return True
        owner, word = _step(node)
        if word not in NAMES or owner is None:
            return False
        is_of_question = (_step(owner)[1] or last_word(owner)) in self._keys
        return word in _TELLING or is_of_question or (word == "score" and outline.asks)

    def _spread(self, node: ast.AST, outline: Outline, carrying: set[ast.AST]) -> Iterator[Outline]:
        reached: list[tuple[Outline, str]] = []
        match node:
            case ast.Return() if outline.name not in self._giving:
                self._giving.add(outline.name)
                yield from (*self._outlines.callers[outline.name], *self._named[""])
            case ast.Assign(targets, given) if given in carrying:
                reached = [(outline, name) for target in targets for name in _names(target)]
            case (
                ast.AnnAssign(target, _, given)
                | ast.AugAssign(target, _, given)
                | ast.NamedExpr(target, given)
                | ast.For(target, given)
                | ast.comprehension(target, given)
                | ast.Call(ast.Attribute(target, "append"), [given])
            ) if given in carrying:
                reached = [(outline, name) for name in _names(target)]
            case ast.Call(func, arguments, keywords):
                for callee in self._named.get(last_word(func), ()):
                    names = [each.arg for each in callee.parameters if each.arg not in OWN]
                    pairs = [*zip(names, arguments, strict=False), *((k.arg or "", k.value) for k in keywords)]
                    reached += [(callee, name) for name, given in pairs if given in carrying]
        for each, name in reached:
            if name not in self._names[each]:
                self._names[each].add(name)
                yield each


def _step(node: ast.AST) -> tuple[ast.expr | None, str]:
    """Split `a.b`, `a["b"]` or `a.get("b")` into a and b."""
    match node:
        case (
            ast.Attribute(owner, word)
            | ast.Subscript(owner, ast.Constant(str(word)))
            | ast.Call(ast.Attribute(owner, "get"), [ast.Constant(str(word)), *_])
        ):
            return owner, word
    return None, ""


def _names(target: ast.expr) -> list[str]:
    if isinstance(target, ast.Tuple | ast.List):
        return [name for part in target.elts for name in _names(part)]
    return [] if root(target) in OWN else [root(target)]
