"""Which of a module's values are batteries, and what its calls say of their state and model."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.design.battery import Battery
from batteries.formats.python.read.declarations import unwrap
from batteries.formats.python.read.library import CLIENTS
from batteries.formats.python.read.module import Held, Module
from batteries.formats.python.read.objects import KINDS, Applied, Class, EnumType, External, Made, Unknown, is_payload
from batteries.formats.python.read.questions import (
    LONE_KEY,
    Asked,
    holds_questions,
    is_question,
    is_sdk_question,
    read_questions,
)
from batteries.formats.python.read.requests import Asking
from batteries.formats.python.read.source import Unreadable, refused

MAX_BATTERIES = 200


@dataclass(eq=False)
class Found:
    """A battery, before its rules are read."""

    askable: Any
    line: int
    asked: dict[str, Asked]
    battery: Battery
    askings: list[Asking] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lone(self) -> bool:
        return is_question(self.askable)

    def is_a(self, value: Any) -> bool:
        """Tell whether a value is this battery, or as an annotation admits its answers."""
        if isinstance(self.askable, Class):
            return any(value is each for each in self.askable.lineage)
        ours, theirs = unwrap(self.askable)[0], unwrap(value)[0]
        if self.lone and isinstance(ours, Applied) and isinstance(theirs, Applied):
            return ours.origin == theirs.origin and ours.arguments[0] is next(iter(theirs.arguments), None)
        return value is self.askable or (isinstance(ours, External) and ours == theirs)


@dataclass
class Discovery:
    found: list[Found] = field(default_factory=list)
    #: By name, the reason for each battery that cannot be read.
    unread: dict[str, str] = field(default_factory=dict)
    #: Likewise for questions that are put together somewhere, and not seen to be asked.
    lost: dict[str, str] = field(default_factory=dict)
    #: The code that wrote the questions of any of these.
    accounted: set[ast.AST] = field(default_factory=set)


@dataclass(eq=False)
class _Candidate:
    name: str
    askable: Any
    node: ast.stmt | ast.expr
    askings: list[Asking]
    is_constant: bool = False
    is_held: bool = False
    asked: list[Asked] = field(default_factory=list)

    @cached_property
    def wording(self) -> frozenset[tuple[str, str]]:
        return wording_of(self.asked)


def wording_of(asked: Iterable[Asked]) -> frozenset[tuple[str, str]]:
    return frozenset((each.question.key, each.question.fingerprint) for each in asked)


def discover(module: Module) -> Discovery:
    """Find the batteries, and the reason for each that cannot be read."""
    result, heap = Discovery(), module.heap
    read: dict[str, _Candidate] = {}

    def refuse(name: str, each: _Candidate, problem: Unreadable) -> None:
        result.accounted.update(heap.budget.walk(each.node))
        if each.is_constant or str(problem) not in (*result.unread.values(), *result.lost.values()):
            (result.lost if each.is_held else result.unread)[name] = str(problem)

    for each in (*_candidates(module), *_held(module)):
        name = unused_name(each.name, [*read, *result.unread, *result.lost])
        if len(read) + len(result.unread) + len(result.lost) == MAX_BATTERIES:
            raise BadInput(f"The module has more than {MAX_BATTERIES} batteries. Put yours in a file of its own.")
        askable, line = each.askable, each.node.lineno
        for entry in heap.budget.each(askable.values()) if isinstance(askable, dict) else ():
            result.accounted |= heap.expressions(entry)
        result.accounted |= heap.expressions(askable)
        try:
            each.asked = read_questions(module.reader, askable, line, name if is_sdk_question(askable) else LONE_KEY)
            if not each.asked and isinstance(askable, Class):
                raise Unreadable(line, "no field is a question of a @dataclass or a pydantic model")
        except Unreadable as problem:
            refuse(name, each, problem)
            continue
        # A function makes its questions anew each time that it is called.
        same = (other for other in read.values() if other.wording == each.wording)
        if not each.is_constant and (twin := next(same, None)) and (each.is_held or isinstance(askable, dict)):
            twin.askings += each.askings
        elif each.asked:
            read[name] = each
    wholes = {name: _whole_of(each, read) for name, each in read.items()}
    for name, each in read.items():
        try:
            if not wholes[name]:
                result.found.append(found := _found(module, name, each))
                parts = (part for part, whole in wholes.items() if whole == name and read[part].is_constant)
                found.notes += [f"{part} is taken to be a part of {name}, and no battery of its own." for part in parts]
        except Unreadable as problem:
            refuse(name, each, problem)
    return result


def _whole_of(part: _Candidate, read: dict[str, _Candidate]) -> str:
    """Name the battery that is put together from this one, if this one is not asked by itself."""
    if part.askings or not isinstance(part.askable, dict):
        return ""
    larger = [name for name, other in read.items() if part.wording < other.wording]
    wholes = [name for name in larger if not (part.is_constant and read[name].is_constant)]
    return max(wholes, key=lambda name: len(read[name].asked), default="")


def _held(module: Module) -> Iterator[_Candidate]:
    """List the questions that functions and classes put together, and else those that the module imports."""
    heap, seen = module.heap, {id(module.scope.names[name]) for name in module.defined}
    held = list(module.held)
    if not module.askings and not any(_looks_like(module, module.scope.names[n], s) for n, s in module.defined.items()):
        imports = (each for each in module.tree.body if isinstance(each, ast.ImportFrom))
        names = ((alias.asname or alias.name, each) for each in imports for alias in each.names)
        held += [Held(name, module.scope.find(name), statement) for name, statement in names]
    waiting, walked = held[::-1], set()
    while waiting:
        each = waiting.pop()
        value = each.value
        if id(value) in walked or is_question(value) or is_payload(value):
            continue
        walked.add(id(value))
        if id(value) not in seen and _looks_like(module, value, each.node):
            yield _Candidate(each.name or "questions", value, each.node, [], is_held=True)
        elif isinstance(value, dict | tuple) and not holds_questions(heap, value):
            inner = value.items() if isinstance(value, dict) else ((each.name, item) for item in value)
            waiting += [Held(str(key), item, each.node) for key, item in heap.budget.each(inner)][::-1]


def _candidates(module: Module) -> Iterator[_Candidate]:
    calls: dict[int, list[Asking]] = {}
    for asking in module.askings:
        if "questions" in asking.arguments:
            calls.setdefault(_identity(asking.arguments["questions"]), []).append(asking)
    nodes = module.heap.budget.walk(module.tree)
    used = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    seen = set()
    for name, statement in module.defined.items():
        value = module.scope.names[name]
        askings = calls.pop(_identity(value), [])
        # A question type that is used elsewhere is a part of a battery, not one itself.
        is_part = is_question(value) and (name in used or isinstance(value, External))
        if id(value) not in seen and (askings or (not is_part and _looks_like(module, value, statement))):
            seen.add(id(value))
            yield _Candidate(name, value, statement, askings, is_constant=True)
    for statement, value in module.loose:
        if is_question(value) or (isinstance(value, dict) and _looks_like(module, value, statement)):
            yield _Candidate(_name_for(value, ""), value, statement, [])
    for askings in calls.values():
        value, first = askings[0].arguments["questions"], askings[0]
        if not isinstance(value, Unknown) or not value.from_caller:
            yield _Candidate(_name_for(value, first.within), value, first.node, askings)


def _identity(askable: Any) -> int:
    """Identify a battery. `Choice[Intent]` is the same one wherever it is written."""
    if isinstance(askable, Applied) and askable.origin in KINDS and askable.arguments:
        return hash((askable.origin, id(askable.arguments[0])))
    return id(askable)


def _name_for(askable: Any, within: str) -> str:
    bare = unwrap(askable)[0]
    if isinstance(bare, Class):
        return bare.node.name
    if isinstance(bare, Applied) and bare.arguments and isinstance(bare.arguments[0], EnumType):
        return bare.arguments[0].members.__name__
    return within or "questions"


def _looks_like(module: Module, value: Any, statement: ast.stmt) -> bool:
    """Tell whether a value is meant as a battery, so that its faults are worth telling."""
    if is_question(value):
        return True
    if isinstance(value, dict):
        if is_payload(value):
            return False
        entries = module.heap.budget.each(value.values())
        is_vague = any(isinstance(entry, Unknown) for entry in entries)
        return holds_questions(module.heap, value) or (
            is_vague and (_asks(module, statement) or _is_named_so(statement))
        )
    if isinstance(value, Class):
        declared = [given.node for each in value.lineage for given in each.declared.values()]
        if any(_asks(module, node) for node in declared):
            return True
        try:
            return bool(read_questions(module.reader, value, statement.lineno))
        except Unreadable:
            words = (node.value for each in declared for node in ast.walk(each) if isinstance(node, ast.Constant))
            return "question" in words
    is_container = isinstance(getattr(statement, "value", None), ast.Dict | ast.DictComp | ast.BinOp | None)
    return isinstance(value, Unknown) and is_container and _asks(module, statement)


def _is_named_so(statement: ast.stmt) -> bool:
    """Tell whether a constant is named as questions are, and filled by calls."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Dict(_, values)) | ast.AnnAssign(ast.Name(name), _, ast.Dict(_, values)):
            return name.endswith("QUESTIONS") and all(isinstance(each, ast.Call) for each in values)
    return False


def writes_question(node: ast.Dict) -> bool:
    """Tell whether a dict is written as a question's body."""
    pairs = {
        getattr(key, "value", None): getattr(value, "value", None)
        for key, value in zip(node.keys, node.values, strict=True)
    }
    return pairs.get("type") in KINDS.values() and ("instructions" in pairs or "criteria" in pairs)


def _asks(module: Module, code: ast.stmt) -> bool:
    for node in module.heap.budget.walk(code):
        if isinstance(node, ast.Name | ast.Attribute):
            value = module.reader.attempt(node, module.scope)
            if is_question(value) or (isinstance(value, External) and value in KINDS):
                return True
        elif isinstance(node, ast.Dict):
            spread = (
                module.reader.attempt(v, module.scope) for k, v in zip(node.keys, node.values, strict=True) if not k
            )
            if writes_question(node) or any(holds_questions(module.heap, each) for each in spread):
                return True
    return False


def _found(module: Module, name: str, candidate: _Candidate) -> Found:
    askable, line, asked, askings = candidate.askable, candidate.node.lineno, candidate.asked, candidate.askings
    notes: list[str] = []
    state = _agreed("the state's fields", "each record's state is sent as it is", module, askings, _state, notes)
    model = _agreed("the model", "none is pinned", module, askings, _model, notes)
    try:
        shape = {"text_state": True} if state is str else {"fields": state or ()}
        battery = Battery.parse({"name": name, "model": model, **shape, "questions": [each.question for each in asked]})
    except BadInput as error:
        raise refused(line, error) from None
    return Found(askable, line, {each.question.key: each for each in asked}, battery, askings, notes)


def _agreed(what: str, so: str, module: Module, askings: list[Asking], read: Any, notes: list[str]) -> Any:
    """Give what every call says, or else None."""
    said = {}
    for asking in (each for each in askings if not each.is_assumed):
        try:
            said[read(module, asking)] = asking.node.lineno
        except Unreadable:
            notes.append(f"The call on line {asking.node.lineno} does not spell out {what}, so {so}.")
            return None
    if len(said) > 1:
        notes.append(f"The calls on lines {' and '.join(map(str, said.values()))} differ in {what}, so {so}.")
    return next(iter(said)) if len(said) == 1 else None


def _state(module: Module, asking: Asking) -> tuple[str, ...] | type[str]:
    """Give the fields of a call's state, or `str` if it is a bare text."""
    state = asking.arguments.get("state")
    if isinstance(state, str) or (isinstance(state, Unknown) and state.is_text):
        return str
    if isinstance(state, Unknown) and state.from_caller:
        return ()
    keys = list(state) if isinstance(module.heap.known(state), dict) else []  # type: ignore[arg-type]
    return tuple(map(str, module.heap.plain(keys, asking.node.lineno)))


def _model(module: Module, asking: Asking) -> str | None:
    """Find the model that a call asks. The SDK's call overrides its client, but the plugin's client wins."""
    known, arguments, line = module.heap.known, asking.arguments, asking.node.lineno
    model, client = arguments.get("model"), arguments.get("client")
    if client is not None and (asking.by_plugin or model is None):
        if not isinstance(known(client), Made) or client.maker not in CLIENTS:
            raise Unreadable(line, "the client is not known")
        model = client.keywords.get("model")
    if "**" in arguments or not isinstance(model := module.heap.plain(model, line), str | None):
        raise Unreadable(line, "the model is not known")
    return model
