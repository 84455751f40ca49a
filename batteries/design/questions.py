"""The three kinds of question, and the body that each has in a request."""

from collections.abc import Mapping
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from batteries.base.ids import fingerprint, repeated
from batteries.base.values import Content, Value, with_id


class Option(Value):
    """An enum member: one option of a Choice or one rung of a Score."""

    id: str = ""
    name: str
    #: A Choice member's value in Python, if it is not its name. The model never sees it.
    value: str | int | None = None
    description: Content | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, data: Any) -> Any:
        return with_id(data, "name")

    @model_validator(mode="after")
    def _named(self) -> Self:
        if not self.name.strip():
            raise ValueError("An option needs a name.")
        return self

    @property
    def python_value(self) -> str | int:
        return self.name if self.value is None else self.value


class _Question(Value):
    id: str = ""
    key: str
    instructions: Content | None = None

    @model_validator(mode="before")
    @classmethod
    def _default_id(cls, data: Any) -> Any:
        return with_id(data, "key")

    @model_validator(mode="after")
    def _keyed(self) -> Self:
        if not self.key.strip():
            raise ValueError("A question needs a key.")
        return self

    def _criteria(self) -> object:
        raise NotImplementedError

    @cached_property
    def body(self) -> dict[str, Any]:
        """The question as the Flyte plugin sends it."""
        parts = {"type": type(self).__name__.lower(), "instructions": self.instructions, "criteria": self._criteria()}
        return {name: part for name, part in parts.items() if part is not None}

    @cached_property
    def fingerprint(self) -> str:
        """A hash of all that the model sees: the wording and the order of options, but not the key."""
        return fingerprint(self.body)


class Noul(_Question):
    kind: Literal["noul"] = "noul"
    true: Content | None = None
    false: Content | None = None

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.instructions or self.true or self.false):
            raise ValueError(f"The Noul “{self.key}” needs a question, or criteria for true or false.")
        return self

    def _criteria(self) -> object:
        return None if self.true is None and self.false is None else {"true": self.true, "false": self.false}


class _Enumerated(_Question):
    #: The service's limit on options, and what they are called.
    max_options: ClassVar[int]
    noun: ClassVar[str]

    #: The enum's class name. Left empty, exports make one from the key.
    enum: str = ""
    options: tuple[Option, ...]

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        kind = type(self).__name__
        if len(self.options) > self.max_options:
            raise ValueError(
                f"The {kind} “{self.key}” would have {len(self.options)} {self.noun}s; "
                f"the service takes {self.max_options}."
            )
        if name := repeated(self.names) or repeated(option.id for option in self.options):
            raise ValueError(f"The {kind} “{self.key}” has two {self.noun}s named “{name}”.")
        if self.enum and not self.enum.isidentifier():
            raise ValueError(f"“{self.enum}” cannot name an enum. Use letters, digits and _, starting with a letter.")
        return self

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(option.name for option in self.options)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        """Each option's position, by its id."""
        return {option.id: position for position, option in enumerate(self.options)}

    def option(self, option_id: str) -> Option:
        return self.options[self.positions[option_id]]


class Choice(_Enumerated):
    max_options: ClassVar[int] = 255
    noun: ClassVar[str] = "option"

    kind: Literal["choice"] = "choice"

    @model_validator(mode="after")
    def _distinct_values(self) -> Self:
        if value := repeated(repr(option.python_value) for option in self.options):
            raise ValueError(f"Two options of “{self.key}” have the value {value}, so Python would drop one of them.")
        return self

    def _criteria(self) -> object:
        return {option.name: option.description for option in self.options}


class Score(_Enumerated):
    max_options: ClassVar[int] = 10
    noun: ClassVar[str] = "rung"

    kind: Literal["score"] = "score"

    def _criteria(self) -> object:
        # The service refuses a null level, so the plugin sends an undescribed rung's name.
        return [option.description or option.name.replace("_", " ").lower() for option in self.options]


Question = Annotated[Noul | Choice | Score, Field(discriminator="kind")]


def answer_names(question: Question) -> tuple[str, ...]:
    """List what a question can come out as. Label and answer codes index into this."""
    return ("false", "true") if isinstance(question, Noul) else question.names
