"""Finding a local model's files: in a folder, or downloaded once from Hugging Face."""

import threading
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from batteries.base.errors import BadInput, BatteriesError

DEFAULT_MODEL = "MoritzLaurer/deberta-v3-xsmall-zeroshot-v1.1-all-33"
INSTALL = 'python -m pip install ".[local]"'
WEIGHTS = "model*.safetensors"
# Settings, vocabularies and weights. Code and pickles are never fetched.
_FILES: dict[str, Any] = {"allow_patterns": ["*.json", "*.txt", "*.model", WEIGHTS], "ignore_patterns": ["*/*"]}

#: Called with the bytes that have arrived, and their total.
OnProgress = Callable[[int, int], object]


def installed() -> bool:
    return all(map(find_spec, ("torch", "transformers")))


def find(name: str) -> Path | None:
    """The model's folder if it is on this machine. Nothing is sent."""
    if not installed():
        raise BatteriesError(f"A local model needs the “local” extra. In Battery Designer's folder, run: {INSTALL}")
    from huggingface_hub import errors, snapshot_download

    try:
        if (folder := Path(name).expanduser()).is_dir():
            return folder
        return Path(snapshot_download(name, local_files_only=True, **_FILES))
    except errors.LocalEntryNotFoundError:
        return None
    except (ValueError, OSError, RuntimeError):
        raise BadInput(f"“{name}” is neither a folder nor a model's name, such as {DEFAULT_MODEL}.") from None


def fetch(name: str, on_progress: OnProgress) -> Path:
    """The model's folder, downloaded if need be. `on_progress` is called in this thread."""
    if folder := find(name):
        return folder
    from huggingface_hub import errors

    try:
        return _download(name, on_progress)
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


def words(done: int, total: int) -> str:
    return f"Downloading the model: {done / 1e6:,.0f} of {total / 1e6:,.0f} MB"


def no_weights(name: str) -> BadInput:
    return BadInput(f"{name} has no weights in safetensors files. Other formats can run code, and are not read.")


def _download(name: str, on_progress: OnProgress) -> Path:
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

    files = snapshot_download(name, dry_run=True, tqdm_class=Silent, **_FILES)
    if not any(Path(file.filename).match(WEIGHTS) for file in files):
        raise no_weights(name)
    total = sum(file.file_size for file in files if file.will_download) or 1
    outcome: list[Path | Exception] = []

    def work() -> None:
        try:
            outcome.append(Path(snapshot_download(name, tqdm_class=Silent, **_FILES)))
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
