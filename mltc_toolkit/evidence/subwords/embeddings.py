"""Subword embeddings that documents and labels share, learned from the training set."""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.directions import MAX_DIMENSIONS, directions
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import batched
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.evidence.subwords.label_vectors import LabelVectors, NameBags, NameCounts
from mltc_toolkit.learners.solvers.dual_encoder import Assignments, DualEncoder
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.subwords import SIDES, Subwords, side_tokens
from mltc_toolkit.text.tokens import Tokens
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.index import Annotator, TermIndex
from mltc_toolkit.training.set import Change, TrainingSet

#: A label with at most this many documents is rare: classifiers have little to go on.
_RARE = 10
#: Epochs if all assignments were rare labels'. A corpus gets its share of them, within bounds.
_EPOCHS_IF_ALL_RARE, _FEWEST_EPOCHS, _MOST_EPOCHS = 20, 2, 10
#: Reading this many documents is cheap enough to do for any corpus.
_CHEAP = 20_000
#: Documents that choose the vocabulary, and how many of them are read at once.
_SAMPLE, _AT_ONCE = 20_000, 1000
#: Going on from a trained state takes this share of the epochs, and of the learning rate.
_GOING_ON = 0.6


def useful_epochs(training: TrainingSet) -> int:
    """Embeddings pay where labels are rare, and cost little where documents are few."""
    popularity = training.popularity
    rare_share = popularity[popularity <= _RARE].sum() / max(1, popularity.sum())
    epochs = round(max(_EPOCHS_IF_ALL_RARE * rare_share, _CHEAP / len(training)))
    return min(epochs, _MOST_EPOCHS) if epochs >= _FEWEST_EPOCHS else 0


@dataclass
class SubwordEmbeddings(Resource):
    """Vectors for documents and labels, from one table of subwords that `fit` trains."""

    name = "subwords"

    #: Passes over the documents. `auto` gives more where more labels are rare; 0 turns it off.
    epochs: int | Literal["auto"] = "auto"
    #: The length of a vector. Time and the model's size grow in step with it.
    dimensions: int = 256
    #: The most subwords that get a vector.
    vocabulary: int = 60_000

    def __post_init__(self) -> None:
        self.check("epochs", self.epochs == "auto" or self.epochs >= 0, "auto, or at least 0")
        self.check("dimensions", 8 <= self.dimensions <= MAX_DIMENSIONS, f"8 to {MAX_DIMENSIONS}")
        self.check("vocabulary", self.vocabulary >= 1, "at least 1")
        #: The index that the vocabulary was chosen for. Its folds share one.
        self._index: TermIndex | None = None
        self._names: NameBags | None = None

    @property
    def is_on(self) -> bool:
        """Whether it has any vectors. If not, none of its other members may be used."""
        return self._epochs > 0

    def annotators(self, training: TrainingSet) -> Mapping[Hashable, Annotator]:
        if training.index is not self._index:
            self._index = training.index
            self._epochs = useful_epochs(training) if self.epochs == "auto" else self.epochs
            if self.is_on:
                names = NameCounts.of(training)
                sample = _sample(training)
                self.subwords = Subwords.learn(sample, len(training), names.counts, self.vocabulary)
                self._names = names.bags(self.subwords)
        return {self._key: self.subwords.compact_bags} if self.is_on else {}

    def fit(self, training: TrainingSet) -> None:
        self.annotators(training)
        self._unseen_rows = training.hidden
        if self.is_on:
            self.encoder = DualEncoder.random(
                len(self.subwords), self.dimensions, self.settings.seed
            )
            self._learn(training, self._shuffled(training.visible, self._epochs), rate=1)

    def refit(self, training: TrainingSet) -> None:
        """The new rows are mixed with as many old ones, so that those are not forgotten."""
        if self.is_on:
            new = np.tile(self._unseen_rows, math.ceil(_GOING_ON * self._epochs))
            old = self._shuffled(np.delete(np.arange(len(training)), self._unseen_rows), 1)
            mixed = np.concatenate((new, np.resize(old, len(new))))
            self._learn(training, self._shuffled(mixed, 1), rate=_GOING_ON)
        self._names = self._index = None

    def update(self, training: TrainingSet, change: Change) -> None:
        """Only labels' own vectors learn: without the old texts, subwords would forget them."""
        if self.is_on:
            order = self._shuffled(np.arange(len(change.added)), self._epochs)
            self._learn(training, order, rate=_GOING_ON, subwords_move=False)

    def save(self) -> State:
        if not self.is_on:
            return {"epochs": 0}
        return {
            "epochs": self._epochs,
            "subwords": self.subwords.save(),
            "encoder": self.encoder.save(),
            "labels": self.labels.save(),
        }

    def load(self, state: State, training: TrainingSet) -> None:
        self._epochs = state["epochs"]
        if self.is_on:
            self.subwords = Subwords.load(state["subwords"])
            self.encoder = DualEncoder.load(state["encoder"])
            self.labels = LabelVectors.load(state["labels"], training)

    def training_bags(self, training: TrainingSet) -> sparse.csr_array:
        """A bag for each training document whose text is there: the last rows."""
        return training.index.annotation(self._key, self.subwords.compact_bags)

    def side_bags(self, batch: Batch, side: str) -> sparse.csr_array:
        return batch.shared((self._key, side), lambda: self.subwords.side_bags(batch, side))

    def queries(self, batch: Batch, side: str | None = None) -> np.ndarray:
        """The directions of the documents, or of one of their `SIDES`."""

        def embed() -> dict[str | None, np.ndarray]:
            sides = {own: self.encoder.embed(self.side_bags(batch, own)) for own in SIDES}
            whole = directions(np.add(*sides.values()))
            return {None: whole} | {own: directions(vectors) for own, vectors in sides.items()}

        return batch.shared((self._key, "queries"), embed)[side]

    def best_labels(self, batch: Batch, depth: int = 0) -> sparse.csr_array:
        """Documents by labels: the highest scores of labels with documents, best first."""
        depth = max(depth, LabelVectors.DEPTH)
        return batch.shared(
            (self._key, depth), lambda: self.labels.best_used(self.queries(batch), depth)
        )

    def word_vectors(self, batch: Batch) -> tuple[list[str], np.ndarray]:
        """The distinct words of a batch's one document, and each one's part of its vector."""

        def embed() -> tuple[list[str], np.ndarray]:
            text, (language,) = " ".join(batch.texts(side)[0] for side in SIDES), batch.languages
            words = list(dict.fromkeys(batch.tokenizer.words(text, language)))
            has = self.subwords.word_bags(words, batch.tokenizer, language)
            weights = sum(self.side_bags(batch, side).toarray()[0] for side in SIDES)
            shares = weights / has.sum(axis=0).clip(min=1)  # words with one subword split it
            return words, self.encoder.embed(with_values(has, shares[has.indices]))

        return batch.shared((self._key, "words"), embed)

    @property
    def _key(self) -> Hashable:
        return SubwordEmbeddings, self.name, self.vocabulary

    def _shuffled(self, rows: np.ndarray, times: int) -> np.ndarray:
        random = np.random.default_rng(self.settings.seed)
        return np.concatenate([random.permutation(rows) for _ in range(times)])

    def _learn(
        self, training: TrainingSet, order: np.ndarray, rate: float, subwords_move: bool = True
    ) -> None:
        """`order` has positions among the `training_bags`."""
        names = self._names
        if names is None or names.thesaurus is not training.thesaurus:
            names = NameCounts.of(training).bags(self.subwords)
        self.encoder = self.encoder.with_owners(np.flatnonzero(training.popularity))
        if len(order):
            bags = self.training_bags(training)
            with_text = slice(len(training) - bags.shape[0], None)
            examples = Assignments(
                documents=bags,
                assigned=training.assigned[with_text],
                rejected=training.rejected[with_text],
                names=names.bags,
                name_offsets=names.offsets,
                popularity=training.popularity,
            )
            self.encoder = self.encoder.trained(examples, order, self.settings, rate, subwords_move)
        self.labels = LabelVectors.of(self.encoder, names, training, self.settings.seed)


def _sample(training: TrainingSet) -> Iterator[Tokens]:
    """The subwords of documents that are spread evenly over the corpus."""
    documents = training.index.documents
    rows = range(0, len(documents), math.ceil(len(documents) / _SAMPLE))
    for part in batched(map(documents.__getitem__, rows), _AT_ONCE):
        yield side_tokens(AnalysedDocuments(part, training.tokenizer), "opening")
