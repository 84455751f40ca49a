"""Users' text stays text. Streamlit reads labels, captions and messages as Markdown, so it goes through `plain`."""

import re
from datetime import UTC, datetime

import streamlit as st

# Streamlit finds emoji codes, links and arrows after escapes are resolved; a word joiner breaks them up unseen.
_SHORTCUTS = re.compile(r"(:(?=[\w/+-]+:|//)|www(?=\.)|@|(?<!\S)[<>~-](?=[=>-]))")
# All ASCII punctuation, but for an underscore inside a word: it is no markup, and a screen reader would say its escape.
_MARKUP = re.compile(r"[!-/:-@\[-^`{-~]|(?<![^\W_])_|_(?![^\W_])")


def plain(text: object) -> str:
    """Escape text for Markdown."""
    joined = _SHORTCUTS.sub("\\1\u2060", " ".join(str(text).splitlines()))
    return _MARKUP.sub(r"\\\g<0>", joined)


def literal(markdown: str) -> str:
    """Undo `plain`, for a label that is drawn as it is."""
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown).replace("\u2060", "")


def problem(error: object) -> None:
    st.error(plain(error), icon=":material/error:")


def shortened(text: str, length: int = 160) -> str:
    line = " ".join(text[: length * 4].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def when(moment: datetime) -> str:
    """Write a time from the workspace in this machine's zone."""
    return f"{moment.replace(tzinfo=UTC).astimezone():%d %b %H:%M:%S}"
