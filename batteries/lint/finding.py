"""One piece of advice, and the field that it is about."""

from dataclasses import dataclass
from typing import Literal

from batteries.design.battery import Battery
from batteries.design.questions import Noul

Part = Literal["key", "instructions", "true", "false", "description", "options", "state", "model"]


@dataclass(frozen=True)
class Finding:
    """A weakness, what to do about it, and where in the battery it is."""

    #: The name of the check that made it, such as "double-negative".
    check: str
    message: str
    fix: str
    #: Questions, options and decisions are given by id, and a rule by its position from 0.
    question: str | None = None
    option: str | None = None
    part: Part | None = None
    decision: str | None = None
    rule: int | None = None
    threshold: str | None = None

    def place(self, battery: Battery) -> str:
        """Say where it is, in the user's names."""
        if self.question is not None:
            question = battery.by_id[self.question]
            if self.option is not None and not isinstance(question, Noul):
                return f"{question.key}, {question.noun} {question.option(self.option).name}"
            return f"{question.key}, {self.part}"
        if self.decision is not None:
            name = battery.policy.decision(self.decision).name
            return name if self.rule is None else f"{name}, rule {self.rule + 1}"
        return f"threshold {self.threshold}" if self.threshold else str(self.part)
