"""Starting a battery from a pattern."""

from pathlib import Path

from batteries.design.imported import Imported
from batteries.engine.pattern import pattern


def start_from(kind: str, source: bytes, file_name: str) -> Imported:
    """Build a battery from the user's tools, catalogue or the like, named after their file if they give no name."""
    chosen = pattern(kind)
    return chosen.read(source, Path(file_name).stem.strip() or chosen.title)
