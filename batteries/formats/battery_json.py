"""A battery as JSON: our own format, and the service's questions or request."""

import re
from typing import Any

from batteries.base.errors import BadInput
from batteries.base.ids import unused_name
from batteries.base.jsontext import pretty_json
from batteries.design.battery import Battery
from batteries.design.questions import Choice, Noul, Option, Question, Score
from batteries.engine.pattern import pattern_of

FORMAT = 1


def to_document(battery: Battery) -> dict[str, Any]:
    return {"format": FORMAT, **battery.model_dump(mode="json", exclude_none=True)}


def write_json(battery: Battery) -> str:
    return pretty_json(to_document(battery)) + "\n"


def from_document(document: Any, name: str = "battery") -> Battery:
    """Read a battery, a request, bare questions or one question. `name` is used when the document has none."""
    if not isinstance(document, dict) or not document:
        raise BadInput("A battery file holds a JSON object: a battery, a request, or questions under their keys.")
    if "format" in document and not isinstance(document["format"], dict):
        if not isinstance(document["format"], int | float):
            raise BadInput(f"A battery's “format” is a number, written without quotes: {FORMAT}.")
        if document["format"] != FORMAT:
            raise BadInput(
                f"The battery has format {document['format']}, and this release reads format {FORMAT}. "
                "Upgrade Battery Designer."
            )
        battery = Battery.parse({key: value for key, value in document.items() if key != "format"})
        pattern_of(battery)  # refuses a kind that this release lacks
        return battery
    if isinstance(document.get("type"), str):
        document = {re.sub(r"\W+", "_", name).strip("_") or "question": document}  # a single question
    inner = document.get("questions")
    if not isinstance(inner, dict) or isinstance(inner.get("type"), str):
        return Battery.parse({"name": name, "questions": questions_from(document)})
    state = document.get("state")
    fields = tuple(state) if isinstance(state, dict) else ()
    described = {"name": name, "model": document.get("model"), "fields": fields, "text_state": isinstance(state, str)}
    return Battery.parse(described | {"questions": questions_from(inner)})


def questions_from(bodies: dict[str, Any]) -> tuple[Question, ...]:
    return tuple(question_from(key, body) for key, body in bodies.items())


def question_from(key: str, body: Any) -> Question:
    """Read one question from its body in a request."""
    if not isinstance(body, dict) or body.get("type") not in ("noul", "choice", "score"):
        raise BadInput(f"The question “{key}” needs a “type” of noul, choice or score.")
    if extra := sorted(body.keys() - {"type", "instructions", "criteria"}):
        raise BadInput(f"The question “{key}” has “{extra[0]}”; the service takes type, instructions and criteria.")
    common, criteria = {"key": key, "instructions": body.get("instructions")}, body.get("criteria")
    try:
        if body["type"] == "noul":
            if criteria is not None and not (isinstance(criteria, dict) and criteria.keys() <= {"true", "false"}):
                raise BadInput("A Noul's criteria are an object with “true”, “false” or both.")
            return Noul.parse(common | (criteria or {}))
        if body["type"] == "choice":
            if not isinstance(criteria, dict):
                raise BadInput("A Choice's criteria are an object with a description, or null, for each option.")
            return Choice.parse(common | {"options": [{"name": n, "description": d} for n, d in criteria.items()]})
        if not isinstance(criteria, list) or not all(criteria):
            raise BadInput("A Score's criteria are a list with a description for each rung.")
        return Score.parse(common | {"options": _rungs(criteria)})
    except BadInput as error:
        raise BadInput(str(error) if f"“{key}”" in str(error) else f"In the question “{key}”: {error}") from None


def _rungs(descriptions: list[Any]) -> list[Option]:
    """Make rungs from descriptions. A request gives them no names, so short descriptions lend theirs."""
    short = all(isinstance(d, str) and re.fullmatch(r"[A-Za-z]\w*( \w+){0,2}", d, re.ASCII) for d in descriptions)
    rungs: list[Option] = []
    for position, description in enumerate(descriptions):
        name = description.upper().replace(" ", "_") if short else f"LEVEL_{position}"
        rungs.append(Option.parse({"name": unused_name(name, [r.name for r in rungs]), "description": description}))
    return rungs
