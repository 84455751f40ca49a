"""Which wording a file without fingerprints was first read for, remembered beside the workspace."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from batteries.base.jsontext import to_json
from batteries.base.paths import workspace_path
from batteries.design.battery import Battery
from batteries.formats.recording.lines import Stamps
from batteries.formats.saving import save

#: A file is known by its start, so that a copy, or a long log that has grown, is still the same recording.
_KNOWN_BY_BYTES = 2**20


@contextmanager
def remembered(battery: Battery, recording: Path) -> Iterator[Stamps]:
    """Stamps to read the file with. Those that the reading adds are kept."""
    if not recording.is_file():  # a pipe can be read only once
        yield {}
        return
    with recording.open("rb") as stream:
        name = hashlib.sha256(stream.read(_KNOWN_BY_BYTES)).hexdigest()[:16]
    path, known = Path(f"{workspace_path()}.stamps", f"{name}.json"), Stamps()
    with suppress(OSError, msgspec.DecodeError):
        known = msgspec.json.decode(path.read_bytes(), type=Stamps)
    if reworded := [q.key for q in battery.questions if q.key in known and q.fingerprint not in known.values()]:
        logging.getLogger(__name__).warning(
            f"{recording.name} was first read with other wording for {', '.join(reworded)}, so those answers are "
            f"stale. If it does answer this wording, delete {path}"
        )
    yield (stamps := dict(known))
    if stamps != known:
        with suppress(OSError):  # a read-only home must not stop a report
            path.parent.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.parent.mkdir(0o700, exist_ok=True)
            save(path, [to_json(stamps)])
