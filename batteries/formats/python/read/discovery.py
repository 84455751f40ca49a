"""Which of a module's values are batteries, and what its calls say of their state and model."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.design.battery import Battery
from batteries.formats.python.read.declarations import unwrap
from batteries.formats.python.read.library import CLIENTS
from batteries.formats.python.read.module import Asking, Module
from batteries.formats.python.read.objects import KINDS, Applied, Class, EnumType, External, Made, Unknown
from batteries.formats.python.read.questions import LONE_KEY, Asked, is_question, is_sdk_question, read_questions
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


def discover(module: Module) -> tuple[list[Found], dict[str, str]]:
    """Find the batteries, and by name the reason for each that cannot be read."""
    found: dict[str, Found] = {}
    unread: dict[str, str] = {}
    for name, askable, line, askings in _candidates(module):
        name = unused_name(name, [*found, *unread])
        if len(found) + len(unread) == MAX_BATTERIES:
            raise BadInput(f"The module has more than {MAX_BATTERIES} batteries. Put yours in a file of its own.")
        try:
            if asked := read_questions(module.reader, askable, line, name if is_sdk_question(askable) else LONE_KEY):
                found[name] = _found(module, name, askable, line, asked, askings)
            elif isinstance(askable, Class):
                raise Unreadable(line, "no field is a question of a @dataclass or a pydantic model")
        except Unreadable as problem:
            if str(problem) not in unread.values() or name in module.defined:
                unread[name] = str(problem)
    return list(found.values()), unread


def _candidates(module: Module) -> Iterator[tuple[str, Any, int, list[Asking]]]:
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
            yield name, value, statement.lineno, askings
    for statement, value in module.loose:
        if is_question(value) or (isinstance(value, dict) and _looks_like(module, value, statement)):
            yield _name_for(value, ""), value, statement.lineno, []
    for askings in calls.values():
        value, first = askings[0].arguments["questions"], askings[0]
        if not isinstance(value, Unknown) or not value.from_caller:
            yield _name_for(value, first.within), value, first.node.lineno, askings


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
        entries = module.heap.budget.each(value.values())
        return any(is_question(entry) or (isinstance(entry, Unknown) and _asks(module, statement)) for entry in entries)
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


def _asks(module: Module, code: ast.stmt) -> bool:
    for node in module.heap.budget.walk(code):
        if isinstance(node, ast.Name | ast.Attribute):
            value = module.reader.attempt(node, module.scope)
            if is_question(value) or (isinstance(value, External) and value in KINDS):
                return True
    return False


def _found(module: Module, name: str, askable: Any, line: int, asked: list[Asked], askings: list[Asking]) -> Found:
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
    for asking in askings:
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
    if client is not None and not (asking.by_sdk and model is not None):
        if not isinstance(known(client), Made) or client.maker not in CLIENTS:
            raise Unreadable(line, "the client is not known")
        model = client.keywords.get("model")
    if "**" in arguments or not isinstance(model := module.heap.plain(model, line), str | None):
        raise Unreadable(line, "the model is not known")
    return model
