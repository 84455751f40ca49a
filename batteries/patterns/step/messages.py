"""Recognising one conversation in what a user pastes: a chat request, a list of messages or a transcript."""

import re
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.typed import loose
from batteries.patterns.step.build import HISTORY

#: The keys under which a conversation has its messages.
MESSAGE_KEYS = (HISTORY, "messages")
#: Who speaks, by each name that a message's `role` or a transcript gives them.
SPEAKERS = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "agent", "ai"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation"), "tool"),
}
#: "User:", "**Assistant:**" or "Tool (track):" at the start of a line.
_SPEAKER_MARK = re.compile(rf"^[ \t*#>]*({'|'.join(SPEAKERS)})(?: ?\([^()\n]*\))?\**:\**[ \t]*", re.I | re.M)
#: The key with which a log of messages tells its conversations apart.
_CONVERSATION_KEY = re.compile(r"(conversation|thread|session|chat|dialog(ue)?) ?(id)?")


def one_conversation(given: Any) -> dict[str, Any] | None:
    """Give the columns of the one conversation that a JSON value or a text is, or None if it is something else."""
    if isinstance(given, str):
        given = read_transcript(given)
    if _are_messages(given):
        return {HISTORY: given} if _belong_together(given) else None
    if isinstance(given, dict) and not isinstance(given.get("state"), dict | list):
        for key in MESSAGE_KEYS:
            if _are_messages(given.get(key)):
                return {HISTORY if name == key else name: value for name, value in given.items()}
    return None


def read_transcript(text: str) -> list[dict[str, str]] | None:
    """Split a transcript into messages. Give None unless it starts with a speaker, and has more than one."""
    if not _SPEAKER_MARK.match(text := text.lstrip()):
        return None
    _, *parts = _SPEAKER_MARK.split(text)
    speakers, contents = [SPEAKERS.get(name.lower(), name) for name in parts[::2]], parts[1::2]
    if len(set(speakers)) == 1:  # a list of requests, each of which starts with "User:"
        return None
    return [{"role": speaker, "content": content.strip()} for speaker, content in zip(speakers, contents, strict=True)]


def _belong_together(given: list[Any]) -> bool:
    """Tell a conversation from a table of requests, which has one speaker.

    Raises BadInput for the messages of several conversations.
    """
    rows = [row for row in given if isinstance(row, dict)]
    if len(rows) > 1 and all(row.get("role") == rows[0]["role"] for row in rows):
        return False
    for key in rows[0]:
        if _CONVERSATION_KEY.fullmatch(loose(key)) and any(row.get(key, rows[0][key]) != rows[0][key] for row in rows):
            raise BadInput(
                f"By their “{key}”, these messages belong to several conversations. "
                "Give each conversation its own list of messages, one list to a line."
            )
    return True


def _are_messages(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict) and _is_message(value[0])


def _is_message(value: dict[str, Any]) -> bool:
    # A table of requests may have a column "role" too, for the requester's.
    return isinstance(value.get("role"), str) and value["role"].lower() in SPEAKERS and "content" in value
