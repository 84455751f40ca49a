"""Telling apart things that have the same name."""

from collections import Counter
from collections.abc import Mapping

_TAG_LENGTH = 4


def distinct_names(names: Mapping[str, str]) -> dict[str, str]:
    """Give each id a text of its own: its name, with the start of the id added where the name is shared.

    `{"3fa9c1": "Triage", "77b0e2": "Triage"}` gives `Triage #3fa9` and `Triage #77b0`. Unlike a serial number, the
    tag is the same in every list, and never passes to another thing after a deletion.
    """
    tagged = _tag_repeats(names, names, _TAG_LENGTH)
    # Two ids may start alike, and a name may look like another's tagged one.
    return _tag_repeats(tagged, names, None)


def _tag_repeats(texts: Mapping[str, str], names: Mapping[str, str], length: int | None) -> dict[str, str]:
    counts = Counter(map(_appearance, texts.values()))
    return {
        key: f"{names[key]} #{key[:length]}" if counts[_appearance(text)] > 1 else text for key, text in texts.items()
    }


def _appearance(text: str) -> str:
    return " ".join(text.split()).casefold()
