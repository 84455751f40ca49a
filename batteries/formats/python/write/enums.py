"""A Choice or Score as an enum."""

from collections.abc import Mapping

from batteries.base.ids import unused_name
from batteries.design.questions import Choice, Noul, Score
from batteries.formats.python.write.layout import INDENT, around, call, docstring, lines, literal, wrapped
from batteries.formats.python.write.module import Module
from batteries.formats.python.write.names import has_class_form, is_attribute, is_reserved


def first_users(module: Module) -> dict[str, Choice | Score]:
    """Find, for each enum, the first question that uses it."""
    users: dict[str, Choice | Score] = {}
    for question in module.battery.questions:
        if not isinstance(question, Noul):
            users.setdefault(module.names.enums[question.id], question)
    return users


def add_enum(module: Module, question: Choice | Score, doc: str | None, member_docs: Mapping[str, str]) -> None:
    """Add a question's enum. Only the class form has room for the docstrings."""
    name, is_score = module.names.enums[question.id], isinstance(question, Score)
    base = "enum.IntEnum" if is_score else "enum.Enum"
    values = {o.name: position if is_score else o.python_value for position, o in enumerate(question.options)}
    if has_class_form(question):
        block = [f"class {name}({base}):", *([*docstring(wrapped(doc, 1), 1), ""] if doc else [])]
        first_odd = next((member for member in values if not is_attribute(question, member)), None)
        for member, value in values.items():
            if member == first_odd:
                block.append(f"{INDENT}# The model sees members' names. vars() takes one that cannot be written bare.")
            target = member if is_attribute(question, member) else f"vars()[{literal(member)}]"
            block.append(f"{INDENT}{target} = {literal(value)}")
            block += docstring(wrapped(member_docs[member], 1), 1) if member in member_docs else []
        module.add(block, "enum")
        return

    stand_ins = {
        member: unused_name(f"member_{position}", values)
        for position, member in enumerate(values)
        if is_reserved(name, member)
    }
    if stand_ins:
        module.use("rename_member", here=True)
    members = literal({stand_ins.get(member, member): value for member, value in values.items()})
    renames = [
        f"rename_member({name}[{literal(stand_in)}], {literal(member)})" for member, stand_in in stand_ins.items()
    ]
    module.add([*lines(around(f"{name} = ", call(base, [literal(name), members]))), *renames], "enum")
