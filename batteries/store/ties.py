"""The wording that recordings without fingerprints were first read for. It holds keys and hashes, and no text."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from batteries.base.jsontext import to_json
from batteries.base.paths import workspace_path
from batteries.store import versions
from batteries.store.versions import Saved
from batteries.store.workspace import Workspace, now

#: Marks the ties that release 0.2.0 made. It knew a recording by a hash of its first megabyte.
_BY_FILE = "file:"
#: A recording is known by the hashes of its first lines, each of this many characters.
HASH_LENGTH = 8
#: Fewer lines at the end of one recording and the start of another may be alike by chance.
_MIN_OVERLAP = 10


def find(workspace: Workspace, known_by: str, opening: bytes) -> dict[str, str]:
    """Give the ties of the recording whose first lines have these hashes, or of one that it was made from.

    `opening` is the first megabyte of its file.
    """
    _carry_over(workspace)
    query = """
        SELECT ties FROM recording_ties WHERE starts_with($1, known_by) OR starts_with(known_by, $1)
        ORDER BY known_by = $1 DESC, least(length(known_by), length($1)) DESC, saved_at DESC LIMIT 1
    """
    if found := workspace.rows(query, known_by):
        return dict(json.loads(found[0][0]))
    query = """
        SELECT known_by, ties FROM recording_ties
        WHERE contains(known_by, left($1, $2)) OR contains($1, left(known_by, $2)) ORDER BY saved_at DESC
    """
    for earlier, ties in workspace.rows(query, known_by, HASH_LENGTH):
        if _is_rearranged(earlier, known_by):
            return dict(json.loads(ties))
    by_file = dict(workspace.rows("SELECT known_by, ties FROM recording_ties WHERE starts_with(known_by, ?)", _BY_FILE))
    matches = [by_file[name] for name in _file_hashes(opening) if name in by_file] if by_file else []
    return dict(json.loads(matches[-1])) if matches else {}


def save(workspace: Workspace, known_by: str, ties: dict[str, str]) -> None:
    workspace.execute("INSERT OR REPLACE INTO recording_ties VALUES (?, ?, ?)", known_by, to_json(ties), now())


def reworded_keys(workspace: Workspace, saved: Saved) -> set[str]:
    """Give every key, past or present, of the questions that an earlier version of a battery worded otherwise."""
    query = """
        SELECT min(version) FROM battery_versions WHERE battery = ? AND version < ?
        GROUP BY json_extract_string(body, '$.questions')
    """
    present = {question.id: question for question in saved.battery.questions}
    keys, reworded = {question.id: {question.key} for question in present.values()}, set()
    for (version,) in workspace.rows(query, saved.id, saved.version):
        for question in versions.load(workspace, saved.id, version).battery.questions:
            if question.id in present:
                keys[question.id].add(question.key)
                if question.fingerprint != present[question.id].fingerprint:
                    reworded.add(question.id)
    return {key for question in reworded for key in keys[question]}


def _is_rearranged(earlier: str, later: str) -> bool:
    """Tell whether a log is an earlier one that was sorted, filtered, added to anywhere, or cut at its start.

    Sharing some lines is not enough: another wording often gets the same answer.
    """
    before, after = (set(re.findall("." * HASH_LENGTH, hashes)) for hashes in (earlier, later))
    starts = range(0, len(earlier) - _MIN_OVERLAP * HASH_LENGTH + 1, HASH_LENGTH)
    return before <= after or after <= before or any(later.startswith(earlier[at:]) for at in starts)


def _file_hashes(opening: bytes) -> Iterator[str]:
    """Hash a file as it was before and after each line's end, since it may have grown since it was tied."""
    digest, start = hashlib.sha256(), 0
    for end in [*(end for found in re.finditer(rb"[\r\n]\0?", opening) for end in found.span()), len(opening)]:
        digest.update(opening[start:end])
        start = end
        yield _BY_FILE + digest.hexdigest()[:16]


def _carry_over(workspace: Workspace) -> None:
    """Take in the ties that release 0.2.0 kept in a folder beside the workspace, and remove it."""
    chosen = workspace_path()  # the folder lay beside a link to the workspace, not beside its target
    folder = Path(f"{chosen if chosen.resolve() == workspace.path else workspace.path}.stamps")
    if not (files := list(folder.glob("*.json"))):
        return
    with workspace.writing():
        for file in files:
            with suppress(OSError, msgspec.DecodeError):  # that release passed over such a file too
                save(workspace, _BY_FILE + file.stem, msgspec.json.decode(file.read_bytes(), type=dict[str, str]))
    with suppress(OSError):
        for file in files:
            file.unlink()
        folder.rmdir()
