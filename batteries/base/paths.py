"""Where things are on disk."""

import os
from pathlib import Path
from typing import Literal

#: The script that writes figures in a browser as `words` does.
WORDS_SCRIPT = Path(__file__).with_name("words.js")


def shipped(folder: Literal["app", "sample_data"]) -> Path:
    """Find a folder that is inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[1]
    return package / folder if (package / folder).is_dir() else package.parent / folder


def workspace_path() -> Path:
    import platformdirs  # most commands never look for the workspace

    chosen = os.environ.get("BATTERIES_WORKSPACE")
    return Path(chosen).expanduser() if chosen else platformdirs.user_data_path("battery-designer") / "workspace.duckdb"
