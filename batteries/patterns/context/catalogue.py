"""The catalogue is the pattern's spec. The ids of its questions and decisions follow from it."""

from collections.abc import Iterable
from typing import ClassVar, Self

from pydantic import Field, field_validator, model_validator

from batteries.base.ids import repeated
from batteries.base.typed import loose
from batteries.base.values import Value
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul
from batteries.patterns.common import require
from batteries.patterns.context.paths import path_fault

#: The ids of the two Choices and of the decision on them.
INTENT, SCOPE, STATUS = "intent", "scope", "status"
#: Always false in the advice: a flag says that evidence is needed, not that it was seen.
INSPECTED = "media_inspected"
MAX_BUNDLES = 200


def _inside(paths: Iterable[str]) -> tuple[str, ...]:
    for path in paths:
        if fault := path_fault(path):
            raise ValueError(f"The path “{path}” {fault}.")
    return tuple(dict.fromkeys(path.strip().replace("\\", "/") for path in paths))


class Need(Value):
    """Something that a request may need. It has a Noul, and a decision on that Noul."""

    noun: ClassVar[str]
    #: The catalogue's key for its kind.
    group: ClassVar[str]
    #: The ids of its decision's outcomes. Only the first puts it in the advice.
    yes: ClassVar[str]
    no: ClassVar[str]

    name: str

    @model_validator(mode="after")
    def _listable(self) -> Self:
        if not loose(self.name) or any(mark in self.name for mark in ",;|\n"):
            raise ValueError(f"Every {self.noun} needs a name, without , ; or |, which separate names in a label.")
        return self

    @property
    def question(self) -> str:
        return f"{self.noun}:{self.name}"

    @property
    def decision(self) -> str:
        return f"decision:{self.name}"


class Bundle(Need):
    """Files that are read together."""

    noun, group, yes, no = "bundle", "bundles", "open", "skip"

    paths: tuple[str, ...] = ()
    _paths = field_validator("paths")(_inside)


class Flag(Need):
    """A kind of evidence, such as a screenshot."""

    noun, group, yes, no = "flag", "evidence", "flag", "clear"


class Catalogue(Value):
    bundles: tuple[Bundle, ...]
    mandatory: tuple[str, ...] = ()
    evidence: tuple[Flag, ...] = ()
    budget_seconds: float = Field(default=12, gt=0, le=600)
    _mandatory = field_validator("mandatory")(_inside)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not 0 < len(self.bundles) <= MAX_BUNDLES or len(self.evidence) > MAX_BUNDLES:
            raise ValueError(f"A catalogue has from 1 to {MAX_BUNDLES} bundles, and no more flags than that.")
        if name := repeated([loose(INSPECTED), *(loose(need.name) for need in self.needs)]):
            raise ValueError(f"The name “{name}” is taken. Each bundle and flag needs its own.")
        return self

    @property
    def needs(self) -> tuple[Need, ...]:
        return (*self.bundles, *self.evidence)

    @property
    def questions(self) -> list[str]:
        return [INTENT, SCOPE, *(need.question for need in self.needs)]

    @property
    def decisions(self) -> list[str]:
        return [STATUS, *(need.decision for need in self.needs)]


def catalogue_of(battery: Battery) -> Catalogue:
    """Read a battery's catalogue, or raise BadInput if the battery lacks a question or decision for it."""
    assert battery.pattern
    catalogue = Catalogue.parse(battery.pattern.spec)
    require(battery, dict.fromkeys(catalogue.questions, Noul) | {INTENT: Choice, SCOPE: Choice}, catalogue.decisions)
    return catalogue
