"""An open entailment model, run on the processor: how strongly does a text support a statement?"""

import hashlib
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from threading import Event, Lock
from typing import Any

from batteries.backends import hub
from batteries.base.errors import BadInput

#: A text and a statement.
Pair = tuple[str, str]

_BATCH_TOKENS = 2048
# For a model that states no limit of its own.
_USUAL_WINDOW = 512
# Longer than any real token, so that a huge state need not be tokenized whole.
_MAX_CHARACTERS_PER_TOKEN = 50


class Entailment:
    def __init__(self, folder: Path, name: str) -> None:
        if not (weights := sorted(folder.glob(hub.WEIGHTS))):
            raise hub.no_weights(name)
        try:
            self._tokenizer, self._model, self._entails = _read(folder, weights, name)
        except BadInput:
            raise
        except Exception as error:  # each library that reads a part has errors of its own
            raise BadInput(f"{name} cannot be loaded: {str(error).partition(chr(10))[0]}") from None
        #: The name and a hash of the weights, since a name or a folder can come to hold another model.
        self.label = f"{name}@{_digest(weights)}"
        positions = getattr(self._model.config, "max_position_embeddings", _USUAL_WINDOW)
        self._window = min(self._tokenizer.model_max_length, positions)
        #: The tokens that a text and a statement may have together.
        self.room: int = self._window - self._tokenizer.num_special_tokens_to_add(pair=True)
        self._lock = Lock()  # a tokenizer keeps its settings between calls, and a run and a trial may share it

    def token_ends(self, text: str) -> list[int]:
        """Where each token ends in the text, for at least one more token than can fit. The last ends with the text."""
        start = text[: self._window * _MAX_CHARACTERS_PER_TOKEN]
        with self._lock:
            found = self._tokenizer(start, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        return [*(end for _, end in found["offset_mapping"][:-1]), len(start)]

    def log_odds(self, pairs: Sequence[Pair], stop: Event) -> dict[Pair, float] | None:
        """That each text entails its statement. None if `stop` is set first."""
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
    """Indexes, with like lengths together: a batch is padded to its longest member."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and ((len(batch) + 1) * lengths[index] > _BATCH_TOKENS or lengths[index] > 1.5 * lengths[batch[0]]):
            yield batch
            batch = []
        batch.append(index)
    yield batch


def load(name: str, on_progress: hub.OnProgress = lambda done, total: None) -> Entailment:
    """By its name on Hugging Face, or its folder. The last one stays in memory."""
    folder = hub.fetch(name, on_progress).resolve()
    written = tuple(file.stat().st_mtime_ns for file in sorted(folder.glob(hub.WEIGHTS)))
    # A folder's path is left out of the label, which travels in recordings and reviews.
    return _loaded(folder, folder.name if Path(name).expanduser().is_dir() else name, written)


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


def _digest(files: list[Path]) -> str:
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()[:7]
