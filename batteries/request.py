"""What is sent for a record, and what that will cost."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from batteries.battery import Battery
from batteries.errors import BadInput
from batteries.patterns import chain_of
from batteries.questions import Question
from batteries.records import Record, Records
from batteries.values import to_json

NEWEST_MODEL = "jev-1.14.0"
DEFAULT_FIELD = "text"
MAIN_STAGE = "main"

# The price and the limits are published. The tokenizer is not, so token counts are estimates.
DOLLARS_PER_TOKEN = 0.042 / 1_000_000
OVERHEAD_TOKENS = 270
CHARACTERS_PER_TOKEN = 4.5
MOST_TOKENS = 64_000
MOST_TOKENS_WITH_ONE_QUESTION = 32_000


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
        hopeless = estimate_tokens(len(self.state)) > MOST_TOKENS_WITH_ONE_QUESTION
        if len(self.questions) == 1 or hopeless or self.tokens() <= MOST_TOKENS:
            return [self]
        return [part for half in self.halves() for part in half.parts()]


def estimate_tokens(characters: int) -> int:
    return OVERHEAD_TOKENS + round(characters / CHARACTERS_PER_TOKEN)


def dollars(amount: float) -> str:
    """Whole runs can cost less than a cent."""
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${max(amount, 0.0001):.4f}"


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


def main_requests(battery: Battery, records: Records, rows: Iterable[int] | None = None) -> Iterator[Request]:
    """One for each record."""
    model, chain = model_for(battery), chain_of(battery)
    for row in range(len(records)) if rows is None else rows:
        try:
            state, problem = state_for(battery, records, row), None
        except BadInput as error:
            state, problem = records.states[row], str(error)
        request = Request(row, records.ids[row], model, state, battery.questions, problem=problem)
        yield chain.main(request, records[row]) if chain else request


def requests_for(battery: Battery, records: Records, rows: Iterable[int] | None = None) -> Iterator[Request]:
    """All that a run may send. A request that depends on earlier answers is given at its largest."""
    mains, chain = main_requests(battery, records, rows), chain_of(battery)
    if chain is None:
        yield from mains
        return
    for main in mains:
        later = [] if main.problem else list(chain.at_most(main, records[main.row]))
        yield from [main] * bool(main.questions or not later) + later


def request_for_state(battery: Battery, state: object) -> Request:
    return requests_for_state(battery, state)[0]


def requests_for_state(battery: Battery, state: object) -> list[Request]:
    """For a state that belongs to no set of records."""
    if not isinstance(state, str | dict | list):
        raise BadInput("A state is a JSON string, object or array.")
    requests = list(requests_for(battery, Records.of([Record("1", state)])))
    if problem := requests[0].problem:
        raise BadInput(problem)
    return requests


def placeholder_state(battery: Battery) -> dict[str, Any]:
    chain = chain_of(battery)
    return {**dict.fromkeys(battery.fields or (DEFAULT_FIELD,), "…"), **(chain.placeholder if chain else {})}
