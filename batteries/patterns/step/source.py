"""Reading an agent's actions: a JSON file of them, a plain list, or the tools that tool dispatch reads."""

import re
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.jsontext import to_json
from batteries.base.typed import loose
from batteries.data.field_values import as_number
from batteries.design.imported import Imported
from batteries.design.questions import Option
from batteries.formats.option_list import read_options
from batteries.formats.python.read.source import MAX_BYTES, decode
from batteries.formats.text import parse_json
from batteries.patterns.dispatch.source import read_tools
from batteries.patterns.step.build import ACT, ANSWER, ESCALATE, build

_DEFAULT_LIMIT = 4
#: Whole names only: a tool such as `answer_phone` or `escalate_ticket` is work to be done.
_SOUNDS_LIKE = {
    ANSWER: r"(final )?(answer|reply|respond)( now)?|finish|done",
    ESCALATE: r"escalate|hand ?(over|off)|(escalate|hand|hand ?(over|off)|transfer) to (a )?(human|person|staff)",
}
_ADDED = {
    ANSWER: ("answer_now", "Reply to the user with what is already known"),
    ESCALATE: ("hand_over", "Pass the conversation to a person: it is unsafe, or no other action fits"),
}
_WORDS = {ANSWER: "answer", ESCALATE: "hand over"}


def read_actions(source: bytes, name: str) -> Imported:
    if len(source) > MAX_BYTES:
        raise BadInput(f"The actions may take up to {MAX_BYTES:,} bytes; these take {len(source):,}.")
    document = _document(source)
    entries = document["actions"]
    if isinstance(entries, dict):
        entries = [{"name": n} | (v if isinstance(v, dict) else {"description": v}) for n, v in entries.items()]
    if not isinstance(entries, list) or not entries:
        raise BadInput('“actions” takes a list such as [{"name": "look_up_order", "description": "…"}].')
    actions, leads_to = [], {}
    for number, item in enumerate(entries, 1):
        entry = item if isinstance(item, dict) else {"name": item}
        if not isinstance(entry.get("name"), str):
            raise BadInput(f"Action {number} needs a “name” that is text.")
        actions.append(Option.parse({"name": entry["name"].strip(), "description": entry.get("description") or None}))
        leads_to[actions[-1].id] = _outcome(entry)

    notes = []
    for outcome, (wanted, description) in _ADDED.items():
        if taken := [action for action in leads_to if leads_to[action] == outcome]:
            notes.append(f"Taken to {_WORDS[outcome]}: {', '.join(taken)}.")
        else:
            actions.append(Option(name=unused_name(wanted, leads_to), description=description))
            leads_to[actions[-1].id] = outcome
            notes.append(f"Added the action {actions[-1].name}, since none was there to {_WORDS[outcome]}.")
    notes.append("Every other action runs a tool. Check that on the Pattern page.")
    limit = as_number(document.get("max_steps", _DEFAULT_LIMIT)) or 0
    return Imported(build(document.get("name") or name, actions, leads_to, limit), notes)


def _document(source: bytes) -> dict[str, Any]:
    if not re.search(rb"(?m)^[^\w\n\"]*(async +)?def \w+\(", source):
        # A bracket at the start of any line, so that JSON under a comment is refused and not taken for a list.
        if not re.search(rb"(?m)^[^\w\n]*?[{\[]", source):
            return {"actions": [option.model_dump() for option in read_options(decode(source))]}
        parsed = parse_json(source)
        if isinstance(parsed, dict) and "actions" in parsed:
            return parsed
        items = parsed.values() if isinstance(parsed, dict) else parsed if isinstance(parsed, list) else ()
        if all(isinstance(item, str) or (isinstance(item, dict) and "name" in item) for item in items):
            return {"actions": parsed}
    return {"actions": [{"name": tool.name, "description": tool.description} for tool in read_tools(source)[0]]}


def _outcome(entry: dict[str, Any]) -> str:
    sounds = (outcome for outcome, words in _SOUNDS_LIKE.items() if re.fullmatch(words, loose(entry["name"])))
    outcome = entry.get("outcome") or next(sounds, ACT)
    if outcome not in (ACT, ANSWER, ESCALATE):
        raise BadInput(f"The “outcome” of “{entry['name']}” is {to_json(outcome)}. Write act, answer or escalate.")
    return str(outcome)
