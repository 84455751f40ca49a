"""What is sent for a record, and what that will cost."""

import os
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.data.records import Records
from batteries.design.battery import Battery
from batteries.design.questions import Question

NEWEST_MODEL = "jev-1.14.0"
DEFAULT_FIELD = "text"
MAIN_STAGE = "main"

# The price and the limits are published. The tokenizer is not, so token counts are estimates.
DOLLARS_PER_TOKEN = 0.042 / 1_000_000
OVERHEAD_TOKENS = 270
CHARACTERS_PER_TOKEN = 4.5
MAX_TOKENS = 64_000
MAX_TOKENS_WITH_ONE_QUESTION = 32_000


@dataclass(frozen=True, slots=True)
class Request:
    row: int
    record_id: str
    model: str
    #: Compact JSON.
    state: str
    questions: tuple[Question, ...]
    stage: str = MAIN_STAGE
    #: Why the record cannot be asked about, if it cannot. The runner fails it without sending anything.
    problem: str | None = None

    def body(self) -> dict[str, Any]:
        questions = {question.key: question.body for question in self.questions}
        return {"state": msgspec.json.decode(self.state), "model": self.model, "questions": questions}

    def tokens(self) -> int:
        return estimate_tokens(len(self.state) + sum(len(to_json(question.body)) for question in self.questions))

    def halves(self) -> list["Request"]:
        middle = len(self.questions) // 2
        return [replace(self, questions=half) for half in (self.questions[:middle], self.questions[middle:])]

    def parts(self) -> list["Request"]:
        """Requests that should each fit the service's limit. No split helps a state that is too large by itself."""
        hopeless = estimate_tokens(len(self.state)) > MAX_TOKENS_WITH_ONE_QUESTION
        if len(self.questions) == 1 or hopeless or self.tokens() <= MAX_TOKENS:
            return [self]
        return [part for half in self.halves() for part in half.parts()]


def estimate_tokens(characters: int) -> int:
    return OVERHEAD_TOKENS + round(characters / CHARACTERS_PER_TOKEN)


def model_for(battery: Battery) -> str:
    return battery.model or os.environ.get("TYPESAFE_DEFAULT_MODEL", "").strip() or "jev-latest"


def state_for(battery: Battery, records: Records, row: int) -> str:
    """The JSON that the model sees of a record: the battery's fields, in the battery's order."""
    if not battery.fields:
        return records.states[row]
    state = msgspec.json.decode(records.states[row])
    if len(battery.fields) == 1:
        # One text fills one field, whatever it was called when the records were read.
        if not isinstance(state, dict):
            return to_json({battery.fields[0]: state})
        if len(records.fields) == len(state) == 1:
            return to_json({battery.fields[0]: next(iter(state.values()))})
    for name in battery.fields:
        if not isinstance(state, dict) or name not in state:
            raise BadInput(f"The record has no field “{name}”, which the battery sends.")
    return to_json({name: state[name] for name in battery.fields})
