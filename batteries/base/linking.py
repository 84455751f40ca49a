"""The file named after `batteries app`. It reaches the pages in the environment, so that no stored path is written."""

import json
import os
from pathlib import Path
from typing import NamedTuple

_VARIABLE = "_BATTERIES_LINK"


class Link(NamedTuple):
    #: The id of the file's battery.
    battery: str
    path: Path
    #: The modules beside it that may be written too.
    also: tuple[Path, ...] = ()


def link(given: Link) -> None:
    os.environ[_VARIABLE] = json.dumps([given.battery, *(str(each.absolute()) for each in (given.path, *given.also))])


def linked() -> Link | None:
    if _VARIABLE not in os.environ:
        return None
    battery, path, *also = json.loads(os.environ[_VARIABLE])
    return Link(battery, Path(path), tuple(map(Path, also)))
