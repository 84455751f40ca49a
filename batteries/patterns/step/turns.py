"""Cutting whole conversations into turns, and numbering turns that come without a step."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any, NamedTuple, overload

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.jsontext import as_text, to_json
from batteries.base.words import counted
from batteries.data.field_values import lookup
from batteries.data.records import Record, Records
from batteries.formats.text import parse_json
from batteries.patterns.step.build import CONVERSATION, HISTORY, MAX_STEPS, STEP
from batteries.patterns.step.messages import MESSAGE_KEYS, SPEAKERS, read_transcript

_MAX_TURNS = 10 * MAX_STEPS


class _Move(NamedTuple):
    """A place in a conversation at which the agent chose what to do."""

    messages_before: int
    #: Which of the user's requests it serves, from 1, and which step of that request it is, from 0.
    request: int
    step: int


class _Prefix(NamedTuple):
    """A state as the start of its whole conversation's JSON, and the brackets that close it."""

    whole: str
    end: int
    closing: str

    def text(self) -> str:
        return self.whole[: self.end] + self.closing


class _States(Sequence[str]):
    """The turns' states, each made when it is read. Held all at once, they grow as the square of a conversation."""

    def __init__(self, prefixes: list[_Prefix]) -> None:
        self._prefixes = prefixes

    def __len__(self) -> int:
        return len(self._prefixes)

    @overload
    def __getitem__(self, rows: int) -> str: ...
    @overload
    def __getitem__(self, rows: slice) -> list[str]: ...
    def __getitem__(self, rows: int | slice) -> str | list[str]:
        if isinstance(rows, slice):
            return [prefix.text() for prefix in self._prefixes[rows]]
        return self._prefixes[rows].text()


def count_without_step(records: Records) -> int:
    return int((records.column(STEP).codes < 0).sum())


def cut(records: Records) -> tuple[Records, list[str]]:
    """Cut the records that have no step into turns, with notes for the user. The others are turns already."""
    if not (lacking := count_without_step(records)):
        return records, []
    states: list[_Prefix] = []

    def every_turn() -> Iterator[Record]:
        for record in records:
            for turn, state in _turns(record):
                states.append(state)
                yield turn

    turns = replace(Records.of(every_turn()), states=_States(states))
    if name := repeated(turns.ids):
        raise BadInput(f"Cutting would give two turns the id “{name}”. Give that record another.")
    made = len(turns) - len(records) + lacking
    notes = [f"Made {counted(made, 'turn')} of {counted(lacking, 'record')} without a step."]
    if "conversation_labels" in turns.meta_columns:
        notes.append("A whole conversation's labels fit no one turn, so they are kept in meta as conversation_labels.")
    return turns, notes


def _turns(record: Record) -> Iterator[tuple[Record, _Prefix]]:
    """Give each turn with its state. The state inside the turn only has to name the fields."""
    if lookup(STEP, record.meta, record.state) is not None:
        yield record, _entire(record.state)
        return
    messages, others = _messages(record)
    moves, state = _moves(record, messages), others | {HISTORY: messages}
    name = as_text(lookup(CONVERSATION, record.meta) or record.id)
    if moves[-1].messages_before == len(messages):  # it ends where a move is due, so it is one turn
        meta = record.meta | {CONVERSATION: name, STEP: moves[-1].step}
        yield Record(record.id, state, record.expect, meta, record.provenance), _entire(state)
        return

    meta, several_requests = record.meta, moves[-1].request > 1
    if record.expect:
        meta = meta | {"conversation_labels": record.expect}
    if several_requests:
        meta = {"thread": name} | meta  # which keeps them on one side of a split
    whole, fields, closing = to_json(state), dict.fromkeys(state), "]}"
    bracket = len(to_json(others | {HISTORY: []})) - len(closing) - 1
    ends = list(accumulate((len(to_json(message)) + len(",") for message in messages), initial=bracket))
    for move in moves:
        conversation = f"{name}.{move.request}" if several_requests else name
        turn = Record(f"{conversation}/{move.step}", fields, {}, meta | {CONVERSATION: conversation, STEP: move.step})
        yield turn, _Prefix(whole, ends[move.messages_before], closing)
        # No rule can read a list, and one such as a request's tools is long, so only the first turn keeps it.
        meta = {key: value for key, value in meta.items() if not isinstance(value, list)}


def _entire(state: Any) -> _Prefix:
    text = to_json(state)
    return _Prefix(text, len(text), "")


def _moves(record: Record, messages: list[Any]) -> list[_Move]:
    """Find the move before each of the agent's messages, and one at the end if it is due."""
    speakers = [_speaker(record, number, message) for number, message in enumerate(messages, 1)]
    moves, request, step, last = [], 0, 0, None
    for end, speaker in enumerate([*speakers, "assistant"]):
        if speaker == "user" and last != "user":  # each new request starts the agent's loop again
            request, step = request + 1, 0
        elif speaker == "tool" and (not request or last == "user"):
            raise _unclear(record, f"message {end + 1} is a tool's result that no call comes before")
        elif speaker == "assistant" and request and last != "assistant":
            moves.append(_Move(end, request, step))
            step += 1
        last = last if speaker == "system" else speaker
    if not moves or len(moves) > _MAX_TURNS:
        raise _unclear(record, f"it needs a message from the user, and at most {_MAX_TURNS:,} turns")
    return moves


def _messages(record: Record) -> tuple[list[Any], dict[str, Any]]:
    """Give a record's messages, and its state's other fields. A text that is no transcript is a request."""
    state = dict(record.state) if isinstance(record.state, dict) else {HISTORY: record.state}
    keys = [key for key in MESSAGE_KEYS if key in state] or list(state)
    if len(keys) != 1:
        raise _unclear(record, "its state needs one list of messages, under “history” or “messages”")
    messages = state.pop(keys[0])
    if isinstance(messages, str) and "".join(messages[:100].split()).startswith("[{"):  # as in a table's cell
        try:
            messages = parse_json(messages)
        except BadInput as error:
            raise BadInput(f"The messages of record “{record.id}” cannot be read. {error}") from None
    elif isinstance(messages, str):
        messages = read_transcript(messages) or [{"role": "user", "content": messages}]
    if not isinstance(messages, list):
        raise _unclear(record, f"its “{keys[0]}” is not a list of messages")
    return messages, state


def _speaker(record: Record, number: int, message: Any) -> str:
    speaker = SPEAKERS.get(as_text(message.get("role")).lower()) if isinstance(message, dict) else None
    if speaker is None:
        raise _unclear(record, f"message {number} needs the “role” user, assistant, tool or system")
    blocks = message["content"] if isinstance(message.get("content"), list) else ()
    # Anthropic's format gives a tool's result to the user to say.
    return "tool" if any(isinstance(b, dict) and b.get("type") == "tool_result" for b in blocks) else speaker


def _unclear(record: Record, cause: str) -> BadInput:
    return BadInput(f"Record “{record.id}” cannot be cut into turns: {cause}.")
