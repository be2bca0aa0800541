"""Documents and label names in one space, for the feature and the retriever."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

import numpy as np
from scipy import sparse

from mltc_embeddings.encoder import Encoder, open_encoder
from mltc_embeddings.vectors import centre, cosines, nearest, unit, whitened, whitening
from mltc_toolkit.plugin import Batch, MltcError, Profiles, State, progress

#: Its vector tells whether the encoder is still the one that a model was fitted with.
_PROBE = "The quick brown fox jumps over the lazy dog."


@dataclass
class EmbeddingSpace:
    """The options and the learning of both. It comes first among a component's bases."""

    name = "embeddings"

    #: A Hugging Face name or a folder.
    model: str = ""
    #: The ONNX file, within the model.
    file: str = "onnx/model.onnx"
    #: How the tokens' vectors become one.
    pooling: Literal["mean", "cls"] = "mean"
    #: Put before every text, for models that were trained with one.
    prefix: str = ""
    #: The document representation that is embedded.
    representation: Literal["heading", "text"] = "heading"
    #: How much of it is read.
    tokens: int = 128
    #: How many similar documents vote.
    neighbours: int = 20
    #: How many labels with documents, and how many without, it proposes for their names alone.
    proposals: int = 8

    def __post_init__(self) -> None:
        if not self.model:
            raise MltcError(
                "'embeddings' needs a model: --option embeddings.model=NAME, with a "
                "folder or a Hugging Face name such as Xenova/all-MiniLM-L6-v2."
            )
        self.check("tokens", 8 <= self.tokens <= 8192, "from 8 to 8192")
        for option in ("neighbours", "proposals"):
            self.check(option, getattr(self, option) >= 1, "at least 1")

    @classmethod
    def missing(cls) -> str | None:
        needed = ("onnxruntime", "tokenizers", "huggingface_hub")
        absent = [package for package in needed if find_spec(package) is None]
        return f"pip install {' '.join(absent)}" if absent else None

    def fit(self, profiles: Profiles) -> None:
        # A method fits again on overlapping documents, and scores the others in between.
        self._encoder.reserve(2 * len(profiles) + len(profiles.thesaurus))
        self._documents = self._embed_all(profiles.added.texts(self.representation), "documents")
        self._texts = list(profiles.thesaurus.names)
        self._names = self._embed_all(self._texts, "labels")
        self._arrange(profiles)

    def update(self, profiles: Profiles) -> None:
        added = self._embed_all(profiles.added.texts(self.representation), "documents")
        self._documents = np.concatenate((self._documents[profiles.kept], added))
        known = dict(zip(self._texts, self._names, strict=True))
        self._texts = list(profiles.thesaurus.names)
        new = [text for text in self._texts if text not in known]
        known.update(zip(new, self._embed_all(new, "labels"), strict=True))
        self._names = np.array([known[text] for text in self._texts])
        self._arrange(profiles)

    def save(self) -> State:
        probe = self._encoder.embed(_PROBE)
        return {"documents": self._documents, "names": self._names, "probe": probe}

    def load(self, state: State, profiles: Profiles) -> None:
        then, now = unit(state["probe"][None]), unit(self._encoder.embed(_PROBE)[None])
        # Other hardware rounds a quantized model's numbers differently.
        if then.shape != now.shape or cosines(then, now)[0] < 0.97:
            raise MltcError(
                f"The embedding model '{self.model}' has changed since it was used in fit. "
                "Restore it, or run fit again."
            )
        self._documents, self._names = state["documents"], state["names"]
        self._texts = list(profiles.thesaurus.names)
        self._arrange(profiles)

    def candidates(self, batch: Batch) -> sparse.csr_array:
        """Documents by labels: the votes of the nearest documents, and the nearest names."""
        proposed = self._votes(batch)
        # Labels without documents get places of their own, since no neighbour speaks for them.
        for group in filter(len, (self._used, self._unused)):
            places, _ = nearest(self._queries(batch), self._name_points[group], self.proposals)
            by_rank = np.broadcast_to(0.2 / np.arange(1, places.shape[1] + 1), places.shape)
            proposed += _matrix(group[places], by_rank, len(self._names))
        return proposed

    @property
    def _encoder(self) -> Encoder:
        return open_encoder(self.model, self.file, self.tokens, self.pooling)

    def _embed_all(self, texts: Sequence[str], what: str) -> np.ndarray:
        encoder, distinct = self._encoder, list(dict.fromkeys(texts))
        vectors = {}
        pool = ThreadPoolExecutor(self.settings.cores)
        try:
            with progress(f"Embedding {what}", len(distinct)) as advance:
                embedded = pool.map(encoder.embed, (self.prefix + text for text in distinct))
                for text, vector in zip(distinct, embedded, strict=True):
                    vectors[text] = vector
                    advance(1)
        finally:
            pool.shutdown(cancel_futures=True)  # Ctrl-C must not wait for the whole corpus
        return np.array([vectors[text] for text in texts], np.int16).reshape(-1, encoder.width)

    def _arrange(self, profiles: Profiles) -> None:
        """Place documents and names in one space. Each kind is centred on its own mean."""
        self._origin, self._whitening = centre(self._documents), whitening(self._documents)
        self._points = whitened(self._documents, self._origin, self._whitening)
        self._name_points = whitened(self._names, centre(self._names), self._whitening)
        self._name_points[profiles.thesaurus.deprecated] = 0
        self._centroids = unit(profiles.by_label @ self._points)
        self._used = np.flatnonzero(profiles.popularity)
        self._unused = np.flatnonzero((profiles.popularity == 0) & ~profiles.thesaurus.deprecated)

    def _queries(self, batch: Batch) -> np.ndarray:
        def embed() -> np.ndarray:
            encoder, texts = self._encoder, batch.texts(self.representation)
            vectors = np.array([encoder.embed(self.prefix + text) for text in texts])
            points = whitened(vectors, self._origin, self._whitening)
            points[[not text.strip() for text in texts]] = 0  # no text resembles nothing
            return points

        return batch.shared((type(self), self.name, "queries"), embed)

    def _nearest_documents(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        return batch.shared(
            (type(self), self.name, "documents"),
            lambda: nearest(self._queries(batch), self._points, self.neighbours),
        )

    def _votes(self, batch: Batch) -> sparse.csr_array:
        """Documents by labels: the share of the neighbours that carry each, the nearest first."""
        rows, similarities = self._nearest_documents(batch)
        weights = similarities.astype(np.float64).clip(min=0) ** 8
        weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-30)
        return _matrix(rows, weights, len(self._points)) @ batch.profiles.assigned


def _matrix(columns: np.ndarray, values: np.ndarray, width: int) -> sparse.csr_array:
    """From equally many columns and values for each row."""
    offsets = np.arange(len(columns) + 1) * columns.shape[1]
    parts = values.astype(np.float32).ravel(), columns.ravel().copy(), offsets
    return sparse.csr_array(parts, (len(columns), width))
