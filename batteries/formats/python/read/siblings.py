"""Finding the modules that lie beside a file: in its folder or package, or among the files uploaded with it."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath

from batteries.formats.python.read.source import MAX_BYTES

#: Takes a path from the file's folder. Gives the file that is there, if any, under the one path that it always has.
Beside = Callable[[str], tuple[str, bytes] | None]

PACKAGE = "__init__.py"
_MAX_LEVELS = 8


def in_folder(file: Path) -> Beside:
    """Find files in a file's folder, or in the package that the folder is a part of. No link leads out of it."""
    root = folder = file.parent.resolve()
    while root != root.parent and (root.parent / PACKAGE).is_file():
        root = root.parent

    def find(path: str) -> tuple[str, bytes] | None:
        try:
            found = (folder / path).resolve()
            if not found.is_relative_to(root) or not found.is_file() or found == folder / file.name:
                return None
            with found.open("rb") as stream:
                return Path(os.path.relpath(found, folder)).as_posix(), stream.read(MAX_BYTES + 1)
        except (OSError, RuntimeError):  # the second is a loop of links
            return None

    return find


def among(files: Mapping[str, bytes]) -> Beside:
    """Find files by their paths, or else by their names, since an upload has lost its folder."""

    def name(path: str) -> tuple[str, ...]:
        return PurePosixPath(path).parts[-2 if path.endswith(PACKAGE) else -1 :]

    def find(path: str) -> tuple[str, bytes] | None:
        found = [path] if path in files else [each for each in files if name(each) == name(path)]
        return (found[0], files[found[0]]) if len(found) == 1 else None

    return find


def paths_of(dotted: str, importer: str) -> Iterator[str]:
    """List where a module may be, for an import in the file at `importer`. A relative name begins with its dots."""
    parts = [part for part in dotted.split(".") if part]
    if level := len(dotted) - len(dotted.lstrip(".")):
        starts = [PurePosixPath(importer).parent.joinpath(*[".."] * (level - 1))]
    else:
        starts = [PurePosixPath(*[".."] * up) for up in range(_MAX_LEVELS)]
    for start in starts:
        place = start.joinpath(*parts)
        yield Path(os.path.normpath(place / PACKAGE)).as_posix()
        if parts:
            yield Path(os.path.normpath(f"{place}.py")).as_posix()
