"""What a type allows, in the terms that Python annotations and JSON Schema share."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import JsonValue

from batteries.patterns.dispatch.tools import Argument, members_of

#: Aliases and references can describe billions of types in a few lines.
MAX_STEPS = 200_000


class Shape(NamedTuple):
    #: A name (or None), a value and a description for each value of a closed set, null included.
    values: Sequence[tuple[str | None, JsonValue, str]] = ()
    many: bool = False
    #: It also takes values that are not listed.
    open: bool = False


OPEN, NULL = Shape(open=True), Shape([(None, None, "")])


def either(shapes: Sequence[Shape]) -> Shape:
    """Join the shapes of a union. `T | list[T]` is a list, which can say all that the single value can."""
    lists = [shape for shape in shapes if shape.many]
    values = [value for shape in shapes for value in shape.values if shape.many or not lists or value[1] is None]
    return Shape(values, bool(lists), any(shape.open for shape in shapes))


def several(item: Shape) -> Shape:
    return OPEN if item.open or item.many else Shape([v for v in item.values if v[1] is not None], many=True)


def argument(name: str, description: str, shape: Shape, required: bool, default: JsonValue) -> Argument:
    members = () if shape.open else members_of(shape.values)
    return Argument.parse(
        {
            "name": name,
            "description": description,
            "required": required,
            "nullable": required and bool(members) and any(value is None for _, value, _ in shape.values),
            "default": default,
            "members": members,
            "many": shape.many and bool(members),
        }
    )
