"""Reading tools from Python or JSON, and saying what was guessed or left out."""

import re

from batteries.base.errors import BadInput
from batteries.base.ids import repeated
from batteries.base.jsontext import to_json
from batteries.design.questions import Choice
from batteries.formats.python.read.source import MAX_BYTES, decode
from batteries.formats.text import parse_json, unfenced
from batteries.patterns.dispatch.from_python import read_functions
from batteries.patterns.dispatch.from_schema import read_schemas
from batteries.patterns.dispatch.tools import Tool


def read_tools(source: bytes) -> tuple[list[Tool], list[str]]:
    """Read tools from Python or JSON, with notes for the user."""
    if len(source) > MAX_BYTES:
        raise BadInput(f"The tools may take up to {MAX_BYTES:,} bytes; these take {len(source):,}.")
    source = unfenced(source)
    try:
        is_json = re.match(rb"[^\w#'\"@]*?[{\[]", source)
        tools, notes = read_schemas(parse_json(source)) if is_json else read_functions(decode(source))
        to_json([tool.model_dump() for tool in tools])  # Python lets a string hold what JSON cannot
    except (RecursionError, MemoryError):
        raise BadInput("The tools' types are nested too deeply to read.") from None
    except UnicodeEncodeError:
        raise BadInput("The tools hold an escape that is not a Unicode character.") from None
    if not tools:
        raise BadInput("There is no tool here. Give Python functions with docstrings, or a JSON list of tools.")
    if name := repeated(tool.name for tool in tools):
        raise BadInput(f"Two tools are named “{name}”.")
    return tools, notes + [note for tool in tools for note in _notes(tool)]


def _notes(tool: Tool) -> list[str]:
    notes = [
        f"{tool.name}.{a.name} has {len(a.members):,} values, over the limit of {Choice.max_options}, "
        "and gets no question."
        for a in tool.arguments
        if a.members and not a.closed
    ]
    if tool.missing:
        notes.append(tool.missing_words)
    if not tool.description:
        notes.append(f"{tool.name} has no description, so the model has only its name to go by.")
    return notes


def flag_words(tools: list[Tool]) -> str:
    flagged = ", ".join(tool.name for tool in tools if tool.destructive) or "none"
    return f"Taken to be destructive, from hints, names and descriptions: {flagged}. Check that on the Pattern page."
