"""Reading a catalogue file."""

from typing import Any

from batteries.base.errors import BadInput
from batteries.design.imported import Imported
from batteries.formats.load import MAX_BYTES
from batteries.formats.text import parse_json
from batteries.patterns.context.build import build
from batteries.patterns.context.catalogue import Bundle, Catalogue, Flag

_SHAPE = 'A catalogue looks like {"bundles": [{"id": "billing", "description": "…", "paths": ["src/billing"]}]}.'
_EVIDENCE = {
    "needs_visual": "Does work on the request call for a look at a picture, a video or the screen?",
    "needs_code": "Does work on the request call for reading source code?",
}
_NAMES, _PATHS, _WORDING = ("id", "name"), ("paths", "files", "path"), ("description", "summary", "question")
_MANDATORY = ("mandatory", "mandatory_files", "always")
_KNOWN = {"name", "fields", "bundles", "evidence", "budget_seconds", *_MANDATORY}


def read_catalogue(source: bytes, name: str) -> Imported:
    """Build a battery from a catalogue, with notes on what was not read or is lacking."""
    if len(source) > MAX_BYTES:
        raise BadInput(f"A catalogue may have up to {MAX_BYTES:,} bytes.")
    document = parse_json(source)
    if isinstance(document, list):
        document = {"bundles": document}
    if not isinstance(document, dict) or "bundles" not in document:
        raise BadInput(f"There are no “bundles” here. {_SHAPE}")
    bundles, flags = _entries(document["bundles"], "bundle"), _entries(document.get("evidence", _EVIDENCE), "flag")
    catalogue = Catalogue.parse(
        {
            "bundles": [_bundle(name, entry) for name, entry in bundles],
            "mandatory": _texts(document, _MANDATORY),
            "evidence": [Flag.parse({"name": name}) for name, _ in flags],
        }
        | {key: document[key] for key in ("budget_seconds",) if key in document}
    )
    wording = {name: " ".join(_texts(entry, _WORDING)) for name, entry in (*bundles, *flags)}
    battery = build(document.get("name") or name, _texts(document, ("fields",)) or ["request"], catalogue, wording)

    unread = document.keys() - _KNOWN | {key for _, entry in bundles for key in entry} - {*_NAMES, *_PATHS, *_WORDING}
    lacks = {
        "Not read": sorted(unread),
        "Without paths": [bundle.name for bundle in catalogue.bundles if not bundle.paths],
        "Without a description, so the model has only the name to go by": [n for n, w in wording.items() if not w],
        "The model is sent these fields of a record, and no others": battery.fields,
    }
    return Imported(battery, [f"{words}: {', '.join(names)}." for words, names in lacks.items() if names])


def _entries(given: Any, noun: str) -> list[tuple[str, dict[str, Any]]]:
    """Read a list of objects or names, or an object that maps each name to its entry, paths or wording."""
    if isinstance(given, dict):
        return [
            (name, v if isinstance(v, dict) else {"description" if isinstance(v, str) else "paths": v})
            for name, v in given.items()
        ]
    if not isinstance(given, list):
        raise BadInput(f"The {noun}s are not a list. {_SHAPE}")
    entries = []
    for number, item in enumerate(given, 1):
        entry = item if isinstance(item, dict) else {"id": item}
        name = next((entry[key] for key in _NAMES if key in entry), None)
        if not isinstance(name, str):
            raise BadInput(f"{noun.capitalize()} {number} needs an “id” that is text.")
        entries.append((name.strip(), entry))
    return entries


def _texts(entry: dict[str, Any], keys: tuple[str, ...]) -> list[str]:
    texts: list[str] = []
    for key in (key for key in keys if entry.get(key) is not None):
        texts += entry[key] if isinstance(entry[key], list) else [entry[key]]
        if not all(isinstance(text, str) for text in texts):
            raise BadInput(f"“{key}” takes text, or a list of texts.")
    return texts


def _bundle(name: str, entry: dict[str, Any]) -> Bundle:
    try:
        return Bundle.parse({"name": name, "paths": _texts(entry, _PATHS)})
    except BadInput as error:
        raise BadInput(f"In the bundle “{name}”: {error}") from None
