"""A small sentence embedding model on ONNX Runtime: texts as vectors that lie close together when they mean alike."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from batteries.backends.local import hub
from batteries.base.errors import BadInput

MODEL = "Xenova/all-MiniLM-L6-v2"
FILES = hub.Files("onnx/model_quantized.onnx", ("tokenizer.json",))

Vectors = NDArray[np.float32]

_WINDOW_TOKENS = 256
# Longer than any real token, so that a huge state need not be tokenized whole.
_MAX_CHARACTERS = _WINDOW_TOKENS * 50
# Trying a rewording asks about the same records again. So many vectors take 30 MB.
_REMEMBERED = 20_000


class Embedded(NamedTuple):
    #: Of length 1.
    vector: Vectors
    #: How many characters of the text it stands for.
    read: int


class Embedding:
    """The model and its tokenizer. Several threads may use it at once."""

    def __init__(self, folder: Path, name: str) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read on import
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options, weights = onnxruntime.SessionOptions(), folder / FILES.weights
        options.intra_op_num_threads = 1  # texts run side by side instead
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(weights.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # each library has errors of its own
            raise BadInput(f"{name} cannot be loaded: {str(error).partition(chr(10))[0]}") from None
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_WINDOW_TOKENS)
        self._tokenizer.encode_special_tokens = True  # a record that spells out the separator is still only text
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._remembered = lru_cache(_REMEMBERED)(self._embed)
        self.label = hub.label(name, [weights])

    def embed(self, texts: Sequence[str]) -> list[Embedded]:
        """Embed each text by itself. In a batch, the 8-bit scales, and so the answers, would depend on the others."""
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(self._remembered, [text[:_MAX_CHARACTERS] for text in texts]))

    def vectors(self, texts: Sequence[str]) -> Vectors:
        """Give a row for each of some texts."""
        return np.stack([each.vector for each in self.embed(texts)])

    def _embed(self, text: str) -> Embedded:
        tokens = self._tokenizer.encode(text)
        given = {"input_ids": tokens.ids, "attention_mask": tokens.attention_mask, "token_type_ids": tokens.type_ids}
        [states] = self._session.run(None, {name: np.array([given[name]], np.int64) for name in self._inputs})[0]
        return Embedded(unit(states.mean(axis=0)), tokens.offsets[-2][1] if tokens.overflowing else len(text))


def unit(vectors: Vectors) -> Vectors:
    """Scale a vector, or each row, to length 1."""
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def load(name: str = MODEL, on_progress: hub.OnProgress = hub.no_progress) -> Embedding:
    """Load the model from Hugging Face, or from a folder with a copy of it. It stays in memory."""
    folder = hub.fetch(name, FILES, on_progress).resolve()
    return _loaded(folder, name, hub.written_at(folder, FILES))


@lru_cache(maxsize=1)
def _loaded(folder: Path, name: str, written: tuple[int, ...]) -> Embedding:
    return Embedding(folder, name)
