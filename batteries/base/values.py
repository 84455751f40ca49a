"""The base class of every immutable value."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from batteries.base.errors import BadInput

#: What the service takes as a state, a question's instructions or a description.
Content = str | dict[str, JsonValue] | list[JsonValue]


class Value(BaseModel):
    # Building a schema on first use keeps it out of the start-up of commands that never need it.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse(cls, data: object) -> Self:
        """Validate what a user supplied, raising BadInput."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise BadInput(explain(error)) from None

    def replace(self, **changes: Any) -> Self:
        """Make a changed copy. Unlike `model_copy`, it is validated and carries no cached properties over."""
        return self.parse({name: getattr(self, name) for name in type(self).model_fields} | changes)


def explain(error: ValidationError) -> str:
    """Put the first problem in one sentence. The input is left out, since it may be a record's text."""
    problem = error.errors(include_input=False)[0]
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
    return f"{place}: {problem['msg']}." if place else f"{problem['msg']}."


def with_id(data: Any, source: str) -> Any:
    """Default an id to the first name, so that battery files are readable and can leave ids out."""
    if isinstance(data, dict) and not data.get("id") and source in data:
        return data | {"id": data[source]}
    return data
