"""The vectors of a model's documents and labels, which the retriever and the feature share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from mltc_embeddings.encoder import Encoder, open_encoder
from mltc_embeddings.passages import passages
from mltc_embeddings.space import Neighbourhood, Space
from mltc_embeddings.vectors import cosine_matrix, unit
from mltc_toolkit.plugin import (
    Batch,
    Corpus,
    Document,
    MltcError,
    Resource,
    State,
    Thesaurus,
    TrainingSet,
    progress,
)

#: Documents, or labels, that are encoded between two steps of the progress bar.
_AT_ONCE = 256


@dataclass
class Encodings(Resource):
    """Documents and labels as the vectors of a pretrained sentence encoder."""

    name = "encoder"
    needs_labels = False
    scores_all_labels = True

    #: A folder, or a name on the Hugging Face Hub. `--encoder` sets it.
    model: str = ""
    #: Put before every text, in place of the publisher's prompts. E5 models expect `query: `.
    prefix: str = ""
    #: The most passages that are read of a document. A longer one is sampled evenly.
    passages: int = 500
    #: How many similar documents vote.
    neighbours: int = 20

    def __post_init__(self) -> None:
        if not self.model:
            raise MltcError(
                "Name the encoder, as in --encoder sentence-transformers/all-MiniLM-L6-v2."
            )
        for option in ("passages", "neighbours"):
            self.check(option, getattr(self, option) >= 1, "at least 1")

    @classmethod
    def missing(cls) -> str | None:
        return None if find_spec("sentence_transformers") else "pip install sentence-transformers"

    def fit(self, training: TrainingSet) -> None:
        encoder = open_encoder(self.model)
        self._revision = encoder.revision
        self._probe = encoder.probe
        self._documents = np.empty((0, len(encoder.probe)), np.int16)
        self._labels = np.empty((0, len(encoder.probe)), np.float32)
        self._label_texts: list[tuple[str, str]] = []
        self.update(training)

    def update(self, training: TrainingSet) -> None:
        added = training.added.documents
        encoded = [self._documents[training.kept]]
        with progress("Encoding documents", len(added)) as advance:
            for start in range(0, len(added), _AT_ONCE):
                documents = [added[row] for row in range(start, min(len(added), start + _AT_ONCE))]
                encoded.append(_wholes(self._read(documents, training, singly=False)))
                advance(len(documents))
        self._documents = np.concatenate(encoded)

        known = dict(zip(self._label_texts, self._labels, strict=True))
        self._label_texts = _label_texts(training.thesaurus)
        if new := tuple(text for text in self._label_texts if text not in known):
            vectors = _encode_labels(self._encoder, new, self.prefix, self.settings.cores)
            known.update(zip(new, vectors, strict=True))
        self._labels = np.array([known[text] for text in self._label_texts])
        self._space = Space(self._documents, self._labels, training)

    refit = update

    def save(self) -> State:
        return {
            "revision": self._revision,
            "probe": self._probe,
            "documents": self._documents,
            "labels": self._labels.astype(np.int16),
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self._revision = state["revision"]
        self._probe = state["probe"]
        self._documents = state["documents"]
        self._labels = state["labels"].astype(np.float32)
        self._label_texts = _label_texts(training.thesaurus)
        self._space = Space(self._documents, self._labels, training)

    def neighbourhood(self, batch: Batch) -> Neighbourhood:
        return batch.shared(
            (Neighbourhood, self.name),
            lambda: Neighbourhood(self._space, _wholes(self._vectors(batch)), self.neighbours),
        )

    def closeness(self, batch: Batch) -> np.ndarray:
        """Documents by labels: the cosine with the whole text plus that with its best passage.

        Each document's values are standard scores, since encoders differ in their range of cosines.
        """
        is_current = ~batch.training.thesaurus.deprecated

        def of_document(vectors: np.ndarray) -> np.ndarray:
            cosines = cosine_matrix(vectors, self._labels)
            summed = (cosines[0] + cosines[1:].max(axis=0))[is_current]
            scores = np.zeros(len(is_current), np.float32)
            scores[is_current] = (summed - summed.mean()) / max(summed.std(), 1e-6)
            return scores

        return batch.shared(
            (Encodings, self.name, "closeness"),
            lambda: np.array([of_document(vectors) for vectors in self._vectors(batch)]),
        )

    def closest_passage(self, batch: Batch, label: int) -> str:
        """Of the batch's first document, or "" if that has only one."""
        texts = passages(batch.documents[0].full_text, self.passages)
        cosines = cosine_matrix(self._vectors(batch)[0][1:], self._labels[[label]])
        return texts[cosines.argmax()] if len(texts) > 1 else ""

    @property
    def _encoder(self) -> Encoder:
        """It is loaded on first use, so a model opens and travels to workers without it."""
        has_moved = Path(self.model).is_absolute() and not Path(self.model).exists()
        name = os.environ.get("MLTC_ENCODER", self.model) if has_moved else self.model
        return open_encoder(name, self._revision, self._probe)

    def _vectors(self, batch: Batch) -> list[np.ndarray]:
        return batch.shared(
            (Encodings, self.name, "vectors"),
            lambda: self._read(batch.documents, batch.training, singly=True),
        )

    def _read(self, documents: Corpus, training: TrainingSet, singly: bool) -> list[np.ndarray]:
        """For each document, the vector of the whole and then those of its passages."""
        # The folds of one fit meet the same documents, and share the texts that keep this.
        known = training.texts.shared((Encodings, self.name), dict) if len(training.texts) else {}
        keys = list(map(_digest, documents))
        new = {key: each for key, each in zip(keys, documents, strict=True) if key not in known}
        pieces = {key: passages(each.full_text, self.passages) for key, each in new.items()}
        titles = {key: " ".join(each.title.split()) for key, each in new.items()}
        texts = [text for key in new for text in (titles[key], *pieces[key]) if text]
        vector_of = self._encode(list(dict.fromkeys(texts)), singly)
        for key in new:
            of_passages = np.array([vector_of[text] for text in pieces[key] or [""]])
            whole = unit(vector_of[titles[key]] + unit(of_passages.sum(axis=0)))
            known[key] = np.vstack((whole, of_passages)).astype(np.int16)
        return [known[key] for key in keys]

    def _encode(self, texts: list[str], singly: bool) -> dict[str, np.ndarray]:
        """Also gives zeros for the empty text."""
        vector_of = {"": np.zeros_like(self._probe)}
        if texts:
            cores = self.settings.cores
            vectors = self._encoder.encode(texts, cores, prefix=self.prefix, singly=singly)
            vector_of.update(zip(texts, vectors, strict=True))
        return vector_of


@lru_cache(maxsize=1)  # every fold asks for the same
def _encode_labels(
    encoder: Encoder, labels: tuple[tuple[str, str], ...], prefix: str, cores: int
) -> np.ndarray:
    """A label's vector lies midway between its name's and its definition's."""
    texts = sorted({name for name, _ in labels} | {text for _, text in labels if text}, key=_order)
    vector_of = {}
    with progress("Encoding labels", len(texts)) as advance:
        for start in range(0, len(texts), _AT_ONCE):
            part = texts[start : start + _AT_ONCE]
            vectors = encoder.encode(part, cores, as_queries=True, prefix=prefix)
            vector_of.update(zip(part, vectors, strict=True))
            advance(len(part))
    sums = [vector_of[name] + vector_of.get(definition, 0) for name, definition in labels]
    return unit(np.array(sums))


def _order(text: str) -> tuple[int, str]:
    """Texts of like length share a batch, which spares padding."""
    return len(text), text


def _label_texts(thesaurus: Thesaurus) -> list[tuple[str, str]]:
    return list(zip(thesaurus.names, thesaurus.definitions, strict=True))


def _wholes(vectors: Sequence[np.ndarray]) -> np.ndarray:
    return np.array([of_document[0] for of_document in vectors])


def _digest(document: Document) -> bytes:
    text = f"{document.title}\0{document.text}"
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()
