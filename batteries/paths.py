"""Where the app and the samples are: inside the package in a wheel, and beside it in a checkout."""

from pathlib import Path
from typing import Literal


def shipped(folder: Literal["app", "sample_data"]) -> Path:
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder
