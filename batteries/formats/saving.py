"""Writing a file without ever leaving half of one."""

import shutil
from collections.abc import Iterable
from pathlib import Path

#: In the docstring of all the code that we write, which tells it from code that must not be overwritten.
MARK = "exported by Battery Designer"


def save(path: Path, parts: Iterable[str | bytes]) -> None:
    """Write a file, replacing the old one only once the new one is whole. Text is written as UTF-8."""
    encoded = (part.encode() if isinstance(part, str) else part for part in parts)
    if path.exists() and not path.is_file():  # a pipe or a device must be written to, not replaced
        with path.open("wb") as stream:
            stream.writelines(encoded)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("wb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            stream.writelines(encoded)
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)
