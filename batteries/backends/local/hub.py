"""Finding a local model's files: in a folder, or downloaded once from Hugging Face."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from batteries.base.errors import BadInput, BatteriesError

#: Called with the bytes that have arrived, and their total.
OnProgress = Callable[[int, int], object]


def no_progress(done: int, total: int) -> None:
    """Show nothing of a download."""


@dataclass(frozen=True)
class Files:
    """The files that a kind of model needs, as patterns. Code and pickles are never among them."""

    weights: str
    #: Settings and vocabularies.
    others: tuple[str, ...]
    ignored: tuple[str, ...] = ()

    @property
    def patterns(self) -> dict[str, Any]:
        return {"allow_patterns": [*self.others, self.weights], "ignore_patterns": list(self.ignored)}

    def missing(self, name: str) -> BadInput:
        return BadInput(f"{name} has no weights in {self.weights}. Other formats can run code, and are not read.")


def is_copy(name: str, files: Files) -> bool:
    """Tell whether a name is that of a folder with such weights."""
    try:
        return any(Path(name).expanduser().glob(files.weights))
    except (ValueError, OSError, RuntimeError):
        return False


def find(name: str, files: Files) -> Path | None:
    """Find a model's folder, if it is on this machine. Nothing is sent."""
    from huggingface_hub import errors, snapshot_download

    try:
        if (folder := Path(name).expanduser()).is_dir():
            return folder
        folder = Path(snapshot_download(name, local_files_only=True, **files.patterns))
    except errors.LocalEntryNotFoundError:
        return None
    except (ValueError, OSError, RuntimeError):
        raise BadInput(f"“{name}” is neither a folder nor a model's name, such as owner/model.") from None
    return folder if any(folder.glob(files.weights)) else None  # another program may have fetched other files


def fetch(name: str, files: Files, on_progress: OnProgress) -> Path:
    """Find a model's folder, downloading it if need be. `on_progress` is called in this thread."""
    if folder := find(name, files):
        return folder
    from huggingface_hub import errors

    try:
        return _download(name, files, on_progress)
    except BatteriesError:
        raise
    except Exception as error:  # the hub's client lets through those of its HTTP and storage libraries
        cause = error.__cause__ if isinstance(error, errors.DryRunError) else error
        if getattr(getattr(cause, "response", None), "status_code", None) in (401, 403, 404):
            raise BadInput(
                f"“{name}” is no folder here, and Hugging Face does not offer it. "
                "Check the name; a private or gated model needs HF_TOKEN."
            ) from None
        reason = getattr(cause, "strerror", None) or "Hugging Face cannot be reached"
        raise BatteriesError(f"{name} could not be downloaded: {reason}. Try again, or name a folder.") from None


def label(name: str, weights: list[Path]) -> str:
    """Name a model with a hash of its weights, since a name or a folder can come to hold another.

    A folder's path is left out, since the label travels in recordings and reviews.
    """
    digest = hashlib.sha256()
    for file in weights:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    folder = Path(name).expanduser()
    return f"{folder.resolve().name if folder.is_dir() else name}@{digest.hexdigest()[:7]}"


def written_at(folder: Path, files: Files) -> tuple[int, ...]:
    """Give a value that changes when the weights in a folder do."""
    return tuple(file.stat().st_mtime_ns for file in sorted(folder.glob(files.weights)))


def progress_words(done: int, total: int) -> str:
    return f"Downloading the model: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"


def _download(name: str, files: Files, on_progress: OnProgress) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import tqdm

    arrived: dict[int, int] = {}

    class Silent(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self.counts_bytes = options.get("unit") == "B"
            super().__init__(*arguments, **options | {"disable": True})

        def update(self, n: int | None = 1) -> None:
            if self.counts_bytes:
                arrived[id(self)] = arrived.get(id(self), 0) + int(n or 0)

    listed = snapshot_download(name, dry_run=True, tqdm_class=Silent, **files.patterns)
    if not any(Path(file.filename).match(files.weights) for file in listed):
        raise files.missing(name)
    total = sum(file.file_size for file in listed if file.will_download) or 1
    outcome: list[Path | Exception] = []

    def work() -> None:
        try:
            outcome.append(Path(snapshot_download(name, tqdm_class=Silent, **files.patterns)))
        except Exception as error:
            outcome.append(error)

    # A daemon, so that Ctrl-C need not wait for it; in the app it goes on through a change of page.
    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive():
        on_progress(min(max([0, *arrived.values()]), total), total)
        thread.join(0.2)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    on_progress(total, total)
    return outcome[0]
