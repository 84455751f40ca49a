"""What is sent for a record, and what that will cost."""

import os
from typing import Any, Self

import msgspec

from batteries.base.errors import BadInput
from batteries.base.jsontext import to_json
from batteries.data.logged import NO_STATE
from batteries.data.records import Records
from batteries.data.sent_state import fields_to_send, text_to_send
from batteries.data.token_limits import estimate_tokens, needs_split
from batteries.design.battery import Battery
from batteries.design.questions import Question

NEWEST_MODEL = "jev-1.14.0"
DEFAULT_FIELD = "text"
MAIN_STAGE = "main"

DOLLARS_PER_TOKEN = 0.042 / 1_000_000


class Request(msgspec.Struct, frozen=True, gc=False):
    """One state and the questions to ask about it. A struct is made several times faster than a frozen dataclass."""

    row: int
    record_id: str
    model: str
    #: Compact JSON.
    state: str
    questions: tuple[Question, ...]
    stage: str = MAIN_STAGE
    #: Why the record cannot be asked about, if it cannot. The runner fails it without sending anything.
    problem: str | None = None

    def replace(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)

    def body(self) -> dict[str, Any]:
        questions = {question.key: question.body for question in self.questions}
        return {"state": msgspec.json.decode(self.state), "model": self.model, "questions": questions}

    def _sizes(self) -> tuple[int, list[int]]:
        """Measure the state and each question, in bytes."""
        return len(self.state.encode()), [len(msgspec.json.encode(question.body)) for question in self.questions]

    def tokens(self) -> int:
        """Estimate the tokens that it will be billed for."""
        state, questions = self._sizes()
        return estimate_tokens(state + sum(questions))

    def halves(self) -> list["Request"]:
        middle = len(self.questions) // 2
        return [self.replace(questions=half) for half in (self.questions[:middle], self.questions[middle:])]

    def parts(self) -> list["Request"]:
        """Split it into requests that should each fit the service's limit."""
        return [part for half in self.halves() for part in half.parts()] if needs_split(*self._sizes()) else [self]


def model_for(battery: Battery) -> str:
    """Name the model to ask: the battery's, or else the SDK's default."""
    return battery.model or environment_model() or "jev-latest"


def environment_model() -> str | None:
    """Name the model that the environment asks for, if it does."""
    return os.environ.get("TYPESAFE_DEFAULT_MODEL", "").strip() or None


def state_for(battery: Battery, records: Records, row: int) -> str:
    """Give the JSON that the model sees of a record. A record that lacks it raises BadInput."""
    text = records.states[row]
    if text == NO_STATE:
        raise BadInput("The record was logged without its text, so there is nothing to send.")
    if not (battery.fields or battery.text_state):
        return text
    if len(battery.fields) == 1 and records.fields == battery.fields and text.startswith('{"'):
        return text  # it is already just what is sent, and decoding it would take most of a replay's time
    state, one_field_set = msgspec.json.decode(text), len(records.fields) == 1
    try:
        if battery.text_state:
            return to_json(text_to_send(state, one_field_set=one_field_set))
        return to_json(fields_to_send(state, battery.fields, one_field_set=one_field_set))
    except LookupError as error:
        raise BadInput(str(error)) from None
