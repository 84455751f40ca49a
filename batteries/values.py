"""The base of every immutable value, and the helpers that values share."""

import hashlib
import re
import secrets
from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any, Self

import msgspec
from pydantic import BaseModel, ConfigDict, JsonValue, ValidationError

from batteries.errors import BadInput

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
        """A changed copy. Unlike `model_copy`, it is validated and carries no cached properties over."""
        return self.parse({name: getattr(self, name) for name in type(self).model_fields} | changes)


def explain(error: ValidationError) -> str:
    """The first problem as one sentence. The input is left out, since it may be a record's text."""
    problem = error.errors(include_input=False)[0]
    if problem["type"] == "value_error":
        return str(problem["ctx"]["error"])
    place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part))
    return f"{place}: {problem['msg']}." if place else f"{problem['msg']}."


def with_id(data: Any, source: str) -> Any:
    """An id defaults to the first name, so battery files are readable and can leave ids out."""
    if isinstance(data, dict) and not data.get("id") and source in data:
        return data | {"id": data[source]}
    return data


def new_id() -> str:
    return secrets.token_hex(6)


def to_json(value: object) -> str:
    """Compact JSON with keys in their given order, which the model sees."""
    return msgspec.json.encode(value).decode()


def pretty_json(value: object) -> str:
    return msgspec.json.format(to_json(value), indent=2)


def as_text(value: object) -> str:
    return value if isinstance(value, str) else to_json(value)


def fingerprint(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()[:16]


def repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)


def unused_name(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}_{number}"
    return name


def loose(text: str) -> str:
    """A spelling under which `Delivery status ` and `delivery_status` are the same."""
    return re.sub(r"[\s_-]+", " ", text).strip().casefold()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)


def as_truth(value: object) -> bool | None:
    return _TRUTH.get(as_text(value).strip().casefold())
