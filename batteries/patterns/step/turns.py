"""Cutting whole conversations into turns, and numbering turns that come without a step."""

from collections.abc import Iterator
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.jsontext import as_text
from batteries.base.words import counted
from batteries.data.field_values import lookup
from batteries.data.records import Record, Records
from batteries.formats.text import parse_json
from batteries.patterns.step.build import CONVERSATION, HISTORY, MAX_STEPS, STEP

_SPEAKERS = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}
_SPEAKERS |= dict.fromkeys(("tool", "function"), "tool")


def lack_steps(records: Records) -> int:
    return int((records.column(STEP).codes < 0).sum())


def cut(records: Records) -> tuple[Records, list[str]]:
    """The turns, and notes for the user. A record that has a step is a turn already."""
    if not (lacking := lack_steps(records)):
        return records, []
    turns = Records.of(turn for record in records for turn in _turns(record))
    if name := repeated(turns.ids):
        raise BadInput(f"Cutting would give two turns the id “{name}”. Give that record another.")
    made = len(turns) - len(records) + lacking
    notes = [f"Made {counted(made, 'turn')} of {counted(lacking, 'record')} without a step."]
    if "conversation_labels" in turns.meta_columns:
        notes.append("A whole conversation's labels fit no one turn, so they are kept in meta as conversation_labels.")
    return turns, notes


def _turns(record: Record) -> Iterator[Record]:
    if lookup(STEP, record.meta, record.state) is not None:
        yield record
        return
    messages, others = _messages(record)
    speakers = [_speaker(record, number, message) for number, message in enumerate(messages, 1)]
    name = as_text(lookup(CONVERSATION, record.meta) or record.id)
    # The agent chose a move before each of its own messages. Each message from the user starts its loop again.
    places, request, step, last = [], 0, 0, None
    for end, speaker in enumerate([*speakers, "assistant"]):
        if speaker == "user" and last != "user":
            request, step = request + 1, 0
        elif speaker == "tool" and (not request or last == "user"):
            raise _unclear(record, f"message {end + 1} is a tool's result that no call comes before")
        elif speaker == "assistant" and request and last != "assistant":
            places.append((end, request, step))
            step += 1
        last = last if speaker == "system" else speaker
    if not places or len(places) > 10 * MAX_STEPS:
        raise _unclear(record, f"it needs a message from the user, and at most {10 * MAX_STEPS:,} turns")
    if places[-1][0] == len(messages):  # it ends where a move is due, so it is one turn
        meta = record.meta | {CONVERSATION: name, STEP: places[-1][2]}
        yield Record(record.id, others | {HISTORY: messages}, record.expect, meta, record.provenance)
        return
    shared = record.meta | ({"conversation_labels": record.expect} if record.expect else {})
    shared = {"thread": name} | shared if request > 1 else shared  # which keeps them on one side of a split
    for end, number, step in places:
        conversation = f"{name}.{number}" if request > 1 else name
        meta = shared | {CONVERSATION: conversation, STEP: step}
        yield Record(f"{conversation}/{step}", others | {HISTORY: messages[:end]}, {}, meta)


def _messages(record: Record) -> tuple[list[Any], dict[str, Any]]:
    """The messages, and the state's other fields. A bare text is a request."""
    state = dict(record.state) if isinstance(record.state, dict) else {HISTORY: record.state}
    keys = [key for key in (HISTORY, "messages") if key in state] or list(state)
    if len(keys) != 1:
        raise _unclear(record, "its state needs one list of messages, under “history” or “messages”")
    messages = state.pop(keys[0])
    if isinstance(messages, str):
        listed = messages.lstrip().startswith("[{")  # as in a table's cell
        messages = parse_json(messages) if listed else [{"role": "user", "content": messages}]
    if not isinstance(messages, list):
        raise _unclear(record, f"its “{keys[0]}” is not a list of messages")
    return messages, state


def _speaker(record: Record, number: int, message: Any) -> str:
    speaker = _SPEAKERS.get(as_text(message.get("role")).lower()) if isinstance(message, dict) else None
    if speaker is None:
        raise _unclear(record, f"message {number} needs the “role” user, assistant, tool or system")
    blocks = message["content"] if isinstance(message.get("content"), list) else ()
    # Anthropic's format gives a tool's result to the user to say.
    return "tool" if any(isinstance(b, dict) and b.get("type") == "tool_result" for b in blocks) else speaker


def _unclear(record: Record, cause: str) -> BadInput:
    return BadInput(f"Record “{record.id}” cannot be cut into turns: {cause}.")
