"""A module that was exported for the SDK. Its rules read a dataclass that `read_answers` fills from the reply."""

import ast
from dataclasses import replace

from batteries.design.questions import Choice, Noul, Option
from batteries.formats.python.read.discovery import Found
from batteries.formats.python.read.exported import ExportedModule, code_of
from batteries.formats.python.read.module import Module
from batteries.formats.python.read.objects import Class, EnumType, Function
from batteries.formats.python.read.questions import Asked
from batteries.formats.python.write.carrying import ANSWER_TYPES, carried

_READER = "read_answers"


def with_typed_answers(module: Module, found: Found, exported: ExportedModule) -> Found | None:
    """Give the battery as its dataclass has it, unless the module's fixed code has been edited.

    The keys go to `exported`, and the function that fills the dataclass is taken out of `module`.
    """
    match module.scope.find(_READER):
        case Function(node=ast.FunctionDef(body=[_, ast.Return(ast.Call(ast.Name(name), [], keywords))])):
            holder = module.scope.find(name)
        case _:
            return None
    typed, keys = {}, {}
    for keyword in keywords:
        key, asked = _entry(module, found, str(keyword.arg), keyword.value)
        if asked is None:
            return None
        typed[asked.question.key], keys[asked.question.key] = asked, key
    if not isinstance(holder, Class) or list(keys.values()) != list(found.asked):
        return None
    kinds = {type(question).__name__ for question in found.battery.questions}
    written = {node.name: code_of(node) for node in module.tree.body if isinstance(node, ast.ClassDef)}
    if any(written.get(kind) != code_of(carried(ANSWER_TYPES).definitions[kind].node) for kind in kinds):
        return None
    module.functions = [function for function in module.functions if function.node.name != _READER]
    exported.keys = keys
    battery = found.battery.replace(name=name, questions=[asked.question for asked in typed.values()])
    return replace(found, askable=holder, asked=typed, battery=battery, askings=[], notes=[])


def _entry(module: Module, found: Found, attribute: str, code: ast.expr) -> tuple[str, Asked | None]:
    """Find the key that fills one field of the dataclass, and its question under the field's name."""
    match code:
        case ast.Call(ast.Name("Noul"), [ast.Attribute(ast.Subscript(_, ast.Constant(str(key))), "noul")]):
            vocabulary = None
        case ast.Call(ast.Attribute(_, "read"), [ast.Name(enum), ast.Subscript(_, ast.Constant(str(key)))]):
            vocabulary = module.scope.find(enum)
        case _:
            return "", None
    if key not in found.asked:
        return key, None
    question = found.asked[key].question.replace(id=attribute, key=attribute)
    if isinstance(question, Noul):
        return key, Asked(question, "typed")
    members = {member.name: member for member in vocabulary.members} if isinstance(vocabulary, EnumType) else {}
    if isinstance(question, Choice):
        fits = tuple(members) == question.names and all(type(each.value) in (str, int) for each in members.values())
    else:
        fits = [member.value for member in members.values()] == list(range(len(question.options)))
    if not fits:
        return key, None
    options = []
    for option, (name, member) in zip(question.options, members.items(), strict=True):
        if isinstance(question, Choice):
            options.append(option.replace(value=None if member.value == name else member.value))
        else:  # an undescribed rung is written out as its name
            is_name = option.description == name.replace("_", " ").lower()
            options.append(Option(name=name, description=None if is_name else option.description))
    return key, Asked(question.replace(enum=enum, options=options), "typed", members)
