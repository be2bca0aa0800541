"""Turns texts into vectors with an ONNX model, and remembers the latest."""

import threading
from collections import OrderedDict
from functools import cache
from pathlib import Path

import numpy as np

from mltc_embeddings.vectors import unit
from mltc_toolkit.plugin import MltcError

#: Vectors that are kept while documents stream by. `fit` reserves room for its whole corpus.
_REMEMBERED = 4096
#: Far more than any text averages, so the rest of a long one need not be tokenized.
_CHARACTERS_PER_TOKEN = 32


class Encoder:
    def __init__(self, model: str, file: str, tokens: int, pooling: str) -> None:
        import onnxruntime
        import tokenizers

        self._model, self._tokens, self._pooling = model, tokens, pooling
        self._capacity = _REMEMBERED
        self._recent: OrderedDict[bytes, np.ndarray] = OrderedDict()
        self._lock = threading.Lock()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the callers' threads fill the cores
        options.log_severity_level = 4  # errors are raised, and need not be printed as well
        paths = _locate(model, "tokenizer.json"), _locate(model, file)
        try:
            tokenizer = tokenizers.Tokenizer.from_file(paths[0])
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=tokens)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                paths[1], options, ["CPUExecutionProvider"]
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise MltcError(f"The embedding model '{model}' cannot be read: {error}") from error
        self._inputs = [given.name for given in self._session.get_inputs()]
        outputs = [given.name for given in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        # A model that is no text encoder, or takes fewer tokens, fails here and not an hour later.
        self.width = len(self.embed("a " * tokens))

    def reserve(self, texts: int) -> None:
        """Remember at least this many vectors from now on."""
        self._capacity = max(self._capacity, texts)

    def embed(self, text: str) -> np.ndarray:
        """A vector of `vectors.unit`, as int16."""
        start = text.lstrip()[: self._tokens * _CHARACTERS_PER_TOKEN]
        ids = np.array(self._tokenizer.encode(start).ids, np.int32)
        key = ids.tobytes()
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
                return self._recent[key]
        vector = unit(self._run(ids)).astype(np.int16)
        with self._lock:
            self._recent[key] = vector
            if len(self._recent) > self._capacity:
                self._recent.popitem(last=False)
        return vector

    def _run(self, ids: np.ndarray) -> np.ndarray:
        # One text at a time: a quantized model scales its numbers over the whole batch, which
        # would make a text's vector depend on the others. Nor is time spent on padding.
        row = ids[None].astype(np.int64)
        known = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": 0 * row}
        try:
            given = {name: known[name] for name in self._inputs if name in known}
            (output,) = self._session.run([self._output], given)[0]
        except Exception as error:
            raise MltcError(
                f"The model '{self._model}' cannot embed a text of {len(ids)} tokens. Name a "
                f"sentence encoder, or lower embeddings.tokens. ONNX Runtime says: {error}"
            ) from error
        if output.ndim == 1:
            return output
        return output[0] if self._pooling == "cls" else output.mean(axis=0)


#: One for each process, so that a feature holds no session and can be sent to a worker.
_shared = cache(Encoder)
_opening = threading.Lock()


def open_encoder(model: str, file: str, tokens: int, pooling: str) -> Encoder:
    with _opening:
        return _shared(model, file, tokens, pooling)


def _locate(model: str, file: str) -> str:
    """A file of a folder, or of a Hugging Face model. One that was fetched needs no network."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        for path in (folder / file, folder / Path(file).name):
            if path.is_file():
                return str(path)
        raise MltcError(
            f"The folder '{model}' has no {file}. It needs tokenizer.json and the ONNX file that "
            "--option embeddings.file names."
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(model, file)
        return cached if isinstance(cached, str) else hf_hub_download(model, file)
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise MltcError(
            f"The embedding model '{model}' is not a folder, and its {file} could not be fetched "
            f"from Hugging Face: {cause}"
        ) from error
