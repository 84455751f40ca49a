"""Tools from a JSON Schema tool list, as OpenAI, Anthropic and MCP write them."""

from collections.abc import Iterator
from typing import Any

from batteries.base.errors import BadInput
from batteries.patterns.dispatch.shapes import MAX_STEPS, NULL, OPEN, Shape, argument, either, several
from batteries.patterns.dispatch.tools import BOOLEANS, Argument, Tool, sounds_destructive

_WRAPPERS = ("tools", "functions", "result", "function", "function_declarations", "functionDeclarations")
_SCHEMAS = ("parameters", "input_schema", "inputSchema")


def read_schemas(document: Any) -> tuple[list[Tool], list[str]]:
    tools, notes = [], []
    for number, entry in enumerate(_entries(document), 1):
        if not isinstance(entry, dict):
            raise BadInput(f"Tool {number} is not a JSON object.")
        name = entry.get("name")
        schema = next((entry[key] for key in _SCHEMAS if entry.get(key) is not None), None)
        kind = entry.get("type")
        if schema is None and isinstance(kind, str) and kind not in ("function", "custom", "object"):
            notes.append(f"Tool {number} is the provider's own “{kind}”, and is left out.")
        elif not isinstance(name, str) or not name.strip():
            raise BadInput(f"Tool {number} has no “name”. Give a list of tools as OpenAI, Anthropic or MCP write it.")
        elif not isinstance(schema, dict | None):
            raise BadInput(f"The parameters of “{name}” are not a JSON Schema object.")
        else:
            description = _text(entry, "description") or _text(entry, "title")
            destructive = _hinted(entry.get("annotations"), sounds_destructive(name, description))
            arguments = _Schema(name, schema or {}).arguments()
            parts = {"name": name, "description": description, "destructive": destructive, "arguments": arguments}
            tools.append(Tool.parse(parts))
    return tools, notes


def _entries(document: Any) -> Iterator[Any]:
    if isinstance(document, list):
        for item in document:
            yield from _entries(item)
    elif isinstance(document, dict) and (key := next((key for key in _WRAPPERS if key in document), None)):
        yield from _entries(document[key])
    else:
        yield document


def _text(schema: Any, key: str) -> str:
    text = schema.get(key) if isinstance(schema, dict) else None
    return " ".join(text.split()) if isinstance(text, str) else ""


def _hinted(hints: Any, guess: bool) -> bool:
    """Tell whether a tool is destructive. In MCP, one that says it writes is, unless it says otherwise."""
    if not isinstance(hints, dict) or not hints.keys() & {"readOnlyHint", "destructiveHint"}:
        return guess
    return hints.get("readOnlyHint") is not True and hints.get("destructiveHint") is not False


class _Schema:
    def __init__(self, tool: str, root: dict[str, Any]) -> None:
        self._tool = tool
        self._root = root
        self._steps = 0

    def arguments(self) -> list[Argument]:
        root = self._resolved(self._root, ())[0]
        properties, required = root.get("properties") or {}, root.get("required") or []
        if not isinstance(properties, dict) or not isinstance(required, list):
            raise BadInput(f"In “{self._tool}”, “properties” must be an object and “required” a list.")
        found = []
        for name, given in properties.items():
            schema = self._resolved(given, ())[0]
            description = _text(schema, "description")
            found.append(argument(name, description, self._shape(given, ()), name in required, schema.get("default")))
        unlisted = [name for name in required if isinstance(name, str) and name not in properties]
        return found + [argument(name, "", OPEN, True, None) for name in dict.fromkeys(unlisted)]

    def _resolved(self, schema: Any, through: tuple[str, ...]) -> tuple[dict[str, Any], tuple[str, ...]]:
        """Follow a schema's references, and list them. One that loops or leaves the document says nothing."""
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise BadInput(f"The schema of “{self._tool}” is too intricate to read.")
        if not isinstance(schema, dict):
            return {}, through
        own = {key: value for key, value in schema.items() if key not in ("$ref", "allOf")}
        parts = list(schema["allOf"]) if isinstance(schema.get("allOf"), list) else []
        if isinstance(reference := schema.get("$ref"), str) and reference.startswith("#/") and reference not in through:
            target: Any = self._root
            for step in reference[2:].split("/"):
                target = target.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(target, dict) else None
            parts.append(target)
            through = (*through, reference)
        for part in parts:
            inherited, through = self._resolved(part, through)
            for key in ("properties", "required"):
                if isinstance(inherited.get(key), dict | list) and type(own.get(key)) is type(inherited[key]):
                    own[key] = inherited[key] | own[key] if isinstance(own[key], dict) else inherited[key] + own[key]
            own = inherited | own
        return own, through

    def _shape(self, given: Any, through: tuple[str, ...]) -> Shape:
        schema, through = self._resolved(given, through)
        listed = schema.get("type")
        types = [str(kind).lower() for kind in (listed if isinstance(listed, list) else [listed])]
        null = [NULL] if "null" in types or schema.get("nullable") is True else []
        types = [kind for kind in types if kind != "null"]
        if "const" in schema:
            shape = Shape([(None, schema["const"], _text(schema, "description") or _text(schema, "title"))])
        elif isinstance(schema.get("enum"), list):
            shape = Shape([(None, value, "") for value in schema["enum"]])
        elif isinstance(options := schema.get("anyOf") or schema.get("oneOf"), list):
            shape = either([self._shape(option, through) for option in options])
        elif types == ["boolean"]:
            shape = Shape(BOOLEANS)
        elif types == ["array"] and "prefixItems" not in schema:
            shape = several(self._shape(schema.get("items"), through))
        else:
            shape = OPEN if types else NULL
        return either([shape, *null])
