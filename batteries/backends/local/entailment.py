"""An open entailment model, run on the processor: how strongly does a text support a statement?"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Event, Lock
from typing import Any

from batteries.backends.local import hub
from batteries.base.errors import BadInput, BatteriesError

INSTALL = 'python -m pip install ".[local]"'
_FILES = hub.Files("model*.safetensors", ("*.json", "*.txt", "*.model"), ignored=("*/*",))

#: A text and a statement.
Pair = tuple[str, str]

_BATCH_TOKENS = 2048
# For a model that states no limit of its own.
_DEFAULT_WINDOW = 512
# Longer than any real token, so that a huge state need not be tokenized whole.
_MAX_CHARACTERS_PER_TOKEN = 50


class Entailment:
    """A classifier with an “entailment” label, and its tokenizer."""

    def __init__(self, folder: Path, name: str) -> None:
        if not (weights := sorted(folder.glob(_FILES.weights))):
            raise _FILES.missing(name)
        try:
            self._tokenizer, self._model, self._entails = _read(folder, weights, name)
        except BadInput:
            raise
        except Exception as error:  # each library that reads a part has errors of its own
            raise BadInput(f"{name} cannot be loaded: {str(error).partition(chr(10))[0]}") from None
        self.label = hub.label(name, weights)
        positions = getattr(self._model.config, "max_position_embeddings", _DEFAULT_WINDOW)
        self._window = min(self._tokenizer.model_max_length, positions)
        #: The tokens that a text and a statement may have together.
        self.room: int = self._window - self._tokenizer.num_special_tokens_to_add(pair=True)
        self._lock = Lock()  # a tokenizer keeps its settings between calls, and a run and a trial may share it

    def token_ends(self, text: str) -> list[int]:
        """Find where each token ends, for at least one more token than can fit. The last ends with the text."""
        start = text[: self._window * _MAX_CHARACTERS_PER_TOKEN]
        with self._lock:
            found = self._tokenizer(start, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return [*(end for _, end in found["offset_mapping"][:-1]), len(start)]

    def log_odds(self, pairs: Sequence[Pair], stop: Event) -> dict[Pair, float] | None:
        """Give the log odds that each text entails its statement. None if `stop` is set first."""
        import torch

        distinct = list(dict.fromkeys(pairs))
        with self._lock:
            texts, statements = map(list, zip(*distinct, strict=True))
            encoded = self._tokenizer(texts, statements, truncation=True, max_length=self._window)
        odds: dict[Pair, float] = {}
        for batch in batches_by_length([len(tokens) for tokens in encoded["input_ids"]]):
            if stop.is_set():
                return None
            with self._lock, torch.inference_mode():
                inputs = {name: [rows[index] for index in batch] for name, rows in encoded.items()}
                logits = self._model(**self._tokenizer.pad(inputs, return_tensors="pt")).logits
                others = [label for label in range(logits.shape[1]) if label != self._entails]
                found = logits[:, self._entails] - logits[:, others].logsumexp(dim=1)
            odds.update(zip([distinct[index] for index in batch], found.tolist(), strict=True))
        return odds


def batches_by_length(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Group indexes by like lengths, since a batch is padded to its longest member."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[index] > _BATCH_TOKENS or lengths[index] > 1.5 * lengths[batch[0]]):
            yield batch
            batch = []
        batch.append(index)
    yield batch


def installed() -> bool:
    """Tell whether the `local` extra is installed."""
    return all(map(find_spec, ("torch", "transformers")))


def files() -> hub.Files:
    """Describe such a model's files, unless it could not be run anyway."""
    if not installed():
        raise BatteriesError(
            f"Any local model but the default needs the “local” extra. In Battery Designer's folder, run: {INSTALL}"
        )
    return _FILES


def load(name: str, on_progress: hub.OnProgress = hub.no_progress) -> Entailment:
    """Load a model by its name on Hugging Face, or its folder. The last one stays in memory."""
    folder = hub.fetch(name, files(), on_progress).resolve()
    return _loaded(folder, name, hub.written_at(folder, _FILES))


@lru_cache(maxsize=1)
def _loaded(folder: Path, name: str, written: tuple[int, ...]) -> Entailment:
    return Entailment(folder, name)


def _read(folder: Path, weights: list[Path], name: str) -> tuple[Any, Any, int]:
    import torch
    import transformers
    from safetensors.torch import load_file

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": True, "trust_remote_code": False}
    config = transformers.AutoConfig.from_pretrained(folder, **safely)
    entails = [int(index) for index, label in config.id2label.items() if label.lower().startswith("entail")]
    if len(entails) != 1 or config.num_labels < 2:
        raise BadInput(f"{name} is not a zero-shot model: it has no “entailment” label. Choose one trained for NLI.")
    if getattr(config, "quantization_config", None):
        raise BadInput(f"{name} is quantized. Choose its plain version.")
    # Given the tensors and the kind of attention, the library follows no setting to a pickle or a kernel.
    model, report = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(config)].from_pretrained(
        None,
        config=config,
        state_dict={key: tensor for file in weights for key, tensor in load_file(file).items()},
        dtype=torch.float32,
        attn_implementation="eager",
        output_loading_info=True,
    )
    if report["missing_keys"]:
        raise BadInput(f"{name} lacks some of its weights, so its answers would be random.")
    # A record that spells out the model's separator is still only text.
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, split_special_tokens=True, **safely)
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + len(tokenizer.added_tokens_decoder):
        raise BadInput(f"{name} lacks its tokenizer's files.")
    return tokenizer, model.eval(), entails[0]
