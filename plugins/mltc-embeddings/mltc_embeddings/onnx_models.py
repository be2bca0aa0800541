"""The feature and the retriever `embeddings`, which models of release 0.2.0 and earlier hold.

Their vectors came from an ONNX file, which may have no PyTorch weights beside it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from scipy import sparse

from mltc_embeddings.space import Neighbourhood, Space
from mltc_embeddings.vectors import PROBE, is_same_direction, unit
from mltc_toolkit.plugin import (
    Batch,
    Explanation,
    Feature,
    MltcError,
    Retriever,
    State,
    TrainingSet,
)

#: Far more than any text averages, so the rest of a long one need not be tokenized.
_CHARACTERS_PER_TOKEN = 32


@dataclass
class _Stored:
    name = "embeddings"

    model: str = ""
    file: str = "onnx/model.onnx"
    pooling: str = "mean"
    prefix: str = ""
    representation: str = "heading"
    tokens: int = 128
    neighbours: int = 20
    proposals: int = 8

    @classmethod
    def missing(cls) -> str | None:
        return None if find_spec("onnxruntime") else "pip install onnxruntime"

    def fit(self, training: TrainingSet) -> None:
        raise MltcError("'embeddings' only opens older models. Use --encoder NAME in its place.")

    def update(self, training: TrainingSet) -> None:
        added = self._embed(training.added.texts(self.representation))
        documents = np.concatenate((self._state["documents"][training.kept], added))
        known = dict(zip(self._names, self._state["names"], strict=True))
        new = [name for name in training.thesaurus.names if name not in known]
        known.update(zip(new, self._embed(new), strict=True))
        names = np.array([known[name] for name in training.thesaurus.names])
        self.load(self._state | {"documents": documents, "names": names}, training)

    def save(self) -> State:
        return self._state

    def load(self, state: State, training: TrainingSet) -> None:
        self._state = state
        self._names = training.thesaurus.names
        self._space = Space(state["documents"], state["names"], training)

    def _neighbourhood(self, batch: Batch) -> Neighbourhood:
        def search() -> Neighbourhood:
            texts = batch.texts(self.representation)
            vectors = self._embed(texts)
            vectors[[not text.strip() for text in texts]] = 0
            return Neighbourhood(self._space, vectors, self.neighbours)

        # The feature and the retriever each have a space, but of the same vectors.
        return batch.shared((_Stored, self.name, self.model), search)

    def _embed(self, texts: Sequence[str]) -> np.ndarray:
        embed = _open(self.model, self.file, self.tokens, self.pooling)
        probe = self._state["probe"]
        if not is_same_direction(embed(PROBE), probe):
            raise MltcError(f"The encoder '{self.model}' has changed since it was used in fit.")
        vectors = [embed(self.prefix + text) for text in texts]
        return np.array(vectors, np.int16).reshape(len(texts), len(probe))


@dataclass
class OnnxFeature(_Stored, Feature):
    """Only for older models. `--encoder` takes its place."""

    columns = Neighbourhood.columns

    def score(self, batch: Batch) -> np.ndarray:
        return self.by_column(self._neighbourhood(batch).values(batch))

    def explain(self, batch: Batch, label: int) -> Explanation:
        return self._neighbourhood(batch).explain(batch, label)


@dataclass
class OnnxRetriever(_Stored, Retriever):
    """Only for older models. `--encoder` takes its place."""

    def retrieve(self, batch: Batch, depth: int) -> sparse.csr_array:
        return self._neighbourhood(batch).candidates(batch, self.proposals)


@cache
def _open(model: str, file: str, tokens: int, pooling: str) -> Callable[[str], np.ndarray]:
    from onnxruntime import InferenceSession
    from tokenizers import Tokenizer

    try:
        session = InferenceSession(_locate(model, file), providers=["CPUExecutionProvider"])
        tokenizer = Tokenizer.from_file(_locate(model, "tokenizer.json"))
    except Exception as error:  # the libraries' errors share no narrower base
        raise MltcError(f"The encoder '{model}' cannot be loaded: {error}") from error
    tokenizer.no_padding()
    tokenizer.enable_truncation(tokens)
    inputs = [given.name for given in session.get_inputs()]
    outputs = [given.name for given in session.get_outputs()]
    wanted = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def embed(text: str) -> np.ndarray:
        start = text.lstrip()[: tokens * _CHARACTERS_PER_TOKEN]
        ids = np.array([tokenizer.encode(start).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        (output,) = session.run([wanted], {name: known[name] for name in inputs})[0]
        if output.ndim == 2:  # a vector for each token
            output = output[0] if pooling == "cls" else output.mean(axis=0)
        return unit(output)

    return embed


def _locate(model: str, file: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    folder = Path(model).expanduser()
    if folder.is_dir():
        return str(folder / file if (folder / file).is_file() else folder / Path(file).name)
    cached = try_to_load_from_cache(model, file)
    return cached if isinstance(cached, str) else hf_hub_download(model, file)
