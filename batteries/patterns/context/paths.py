"""Which paths a catalogue may hold. The exported script carries a copy of this function's source."""

import re


def path_fault(path: str) -> str | None:
    """Say why a path, on any system, may name something outside the repository. None if it cannot."""
    parts = [part.strip() for part in re.split(r"[/\\]", path)]
    if not path.strip() or not path.isprintable():
        return "is empty or has a control character"
    if not parts[0] or parts[0][0] in "~$%" or ":" in path:
        return "does not start at the top of the repository"
    if any(re.fullmatch(r"\.[. ]*\.", part) for part in parts):  # Windows drops trailing dots and spaces
        return "climbs out of a folder"
    if any(re.fullmatch(r"(?i)(con|prn|aux|nul|com\d|lpt\d)[. ]*", part) for part in parts):
        return "names a Windows device"
    if "*" in path or "?" in path:
        return "has a wildcard, which could match anything; name the folder instead"
    return None
