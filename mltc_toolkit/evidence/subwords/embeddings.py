"""Subword embeddings that documents and labels share, learned from the training set."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.directions import MAX_DIMENSIONS, directions
from mltc_toolkit.core.algebra.groups import group_of
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, batched
from mltc_toolkit.core.parallel import map_threads
from mltc_toolkit.evidence.neighbours.pilot import neighbours_recall
from mltc_toolkit.evidence.resource import Resource
from mltc_toolkit.evidence.subwords.label_vectors import LabelVectors, NameBags, NameCounts
from mltc_toolkit.learners.solvers.dual_encoder import Assignments, DualEncoder
from mltc_toolkit.text.analysed import AnalysedDocuments
from mltc_toolkit.text.counts import TermCounts
from mltc_toolkit.text.subwords import SIDES, Subwords, side_tokens
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.shards import subset
from mltc_toolkit.training.texts import Annotator, Texts

#: A label with at most this many documents is rare: classifiers have little to go on.
_RARE = 10
#: Epochs if all assignments were rare labels'. A corpus gets its share of them, within bounds.
_EPOCHS_IF_ALL_RARE = 20
_FEWEST_EPOCHS = 2
_MOST_EPOCHS = 10
#: Epochs wherever the neighbours lead to less than this share of the true labels.
_EPOCHS_IF_NEEDED = 4
_ENOUGH_RECALL = 0.7
#: Reading this many documents is cheap enough to do for any corpus.
_CHEAP = 20_000
#: The automatic vocabulary has a subword for each so many documents, within bounds.
_DOCUMENTS_PER_SUBWORD = 6
_FEWEST_SUBWORDS = 60_000
_MOST_SUBWORDS = 300_000
#: So many documents choose the vocabulary, or more if they are short: as many as have this length.
_SAMPLE = 20_000
_SAMPLED_CHARACTERS = 20_000_000
#: Fine-tuning a trained encoder takes this share of the epochs, and of the learning rate.
_FINE_TUNING = 0.6


def useful_epochs(training: TrainingSet) -> int:
    """Embeddings pay where labels are rare or similar texts do not lead to them.

    They cost little where documents are few. All the folds of a corpus get the same answer.
    """

    def measure() -> int:
        popularity = training.popularity
        rare_share = popularity[popularity <= _RARE].sum() / max(1, popularity.sum())
        epochs = round(max(_EPOCHS_IF_ALL_RARE * rare_share, _CHEAP / len(training)))
        if epochs < _EPOCHS_IF_NEEDED and neighbours_recall(training) < _ENOUGH_RECALL:
            return _EPOCHS_IF_NEEDED
        return min(epochs, _MOST_EPOCHS) if epochs >= _FEWEST_EPOCHS else 0

    return training.texts.shared(useful_epochs, measure)


@dataclass
class SubwordEmbeddings(Resource):
    """Vectors for documents and labels, from one table of subwords that `fit` trains."""

    name = "subwords"

    #: Passes over the documents. `auto` gives more where they are likely to pay; 0 turns it off.
    epochs: int | Literal["auto"] = "auto"
    #: The length of a vector. Time and the model's size grow in step with it.
    dimensions: int = 256
    #: The most subwords that get a vector. `auto` is 60,000, and more from 360,000 documents on.
    vocabulary: int | Literal["auto"] = "auto"

    def __post_init__(self) -> None:
        self.check("epochs", self.epochs == "auto" or self.epochs >= 0, "auto, or at least 0")
        self.check("dimensions", 8 <= self.dimensions <= MAX_DIMENSIONS, f"8 to {MAX_DIMENSIONS}")
        self.check("vocabulary", self.vocabulary == "auto" or self.vocabulary >= 1, "at least 1")

    @property
    def is_on(self) -> bool:
        """Whether it has any vectors. If not, none of its other members may be used."""
        return self._epochs > 0

    def annotators(self, training: TrainingSet) -> list[Annotator]:
        if not self.epochs_for(training):
            return []
        return [_vocabulary(training, self.vocabulary).compact_bags]

    def fit(self, training: TrainingSet) -> None:
        self._epochs = self.epochs_for(training)
        if self.is_on:
            self.subwords = _vocabulary(training, self.vocabulary)
            seed = self.settings.seed
            self.encoder = DualEncoder.random(len(self.subwords), self.dimensions, seed)
            self._train(training, self._shuffled(np.arange(len(training)), self._epochs), rate=1)

    def refit(self, training: TrainingSet) -> None:
        """Experience replay: new rows are mixed with as many old ones, lest those be forgotten."""
        if self.is_on:
            held_out = np.arange(len(training.kept), len(training))
            new = np.tile(held_out, math.ceil(_FINE_TUNING * self._epochs))
            old = np.resize(self._shuffled(training.kept, 1), len(new))
            self._train(training, self._shuffled(np.concatenate((new, old)), 1), _FINE_TUNING)

    def update(self, training: TrainingSet) -> None:
        """Only labels' own vectors learn: without the old texts, subwords would forget them."""
        if self.is_on:
            added = np.arange(len(training) - len(training.kept))
            order = self._shuffled(added, self._epochs)
            self._train(training, order, _FINE_TUNING, subwords_move=False)

    def summarise(self, training: TrainingSet, summary: TrainingSet) -> None:
        """Its subwords are those of names or of several documents, and it keeps no rows."""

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

    def queries(self, batch: Batch, side: str | None = None) -> np.ndarray:
        """The directions of the documents, or of one of their `SIDES`."""

        def embed() -> dict[str | None, np.ndarray]:
            sums = {name: self.encoder.embed(self._side_bags(batch, name)) for name in SIDES}
            whole = directions(np.add(*sums.values()))
            return {None: whole} | {name: directions(vectors) for name, vectors in sums.items()}

        return batch.shared((SubwordEmbeddings, self.name, "queries"), embed)[side]

    def directions_of(self, batch: Batch, texts: list[str], offsets: np.ndarray) -> np.ndarray:
        """Of pieces of the documents. Document i has those from `offsets[i]` to the next."""
        languages = [batch.languages[row] for row in group_of(offsets).tolist()]
        bags = self.subwords.text_bags(texts, languages, batch.tokenizer)
        return directions(self.encoder.embed(bags))

    def best_labels(self, batch: Batch, depth: int = 0) -> sparse.csr_array:
        """Documents by labels: the highest scores of labels with documents, best first."""
        depth = max(depth, LabelVectors.DEPTH)
        return batch.shared(
            (SubwordEmbeddings, self.name, depth),
            lambda: self.labels.best_used(self.queries(batch), depth),
        )

    def word_vectors(self, batch: Batch) -> tuple[list[str], np.ndarray]:
        """The distinct words of a batch's one document, and each one's part of its vector."""

        def embed() -> tuple[list[str], np.ndarray]:
            text = " ".join(batch.texts(side)[0] for side in SIDES)
            language = batch.languages[0]
            words = list(dict.fromkeys(batch.tokenizer.words(text, language)))
            languages = [language] * len(words)
            word_bags = self.subwords.text_bags(words, languages, batch.tokenizer).sign()
            weights = sum(self._side_bags(batch, side).toarray()[0] for side in SIDES)
            shares = weights / word_bags.sum(axis=0).clip(min=1)  # words with one subword split it
            return words, self.encoder.embed(with_values(word_bags, shares[word_bags.indices]))

        return batch.shared((SubwordEmbeddings, self.name, "words"), embed)

    def epochs_for(self, training: TrainingSet) -> int:
        return useful_epochs(training) if self.epochs == "auto" else self.epochs

    def _side_bags(self, batch: Batch, side: str) -> sparse.csr_array:
        return batch.shared(
            (SubwordEmbeddings, self.name, side), lambda: self.subwords.side_bags(batch, side)
        )

    def _shuffled(self, rows: np.ndarray, times: int) -> np.ndarray:
        random = np.random.default_rng(self.settings.seed)
        return np.concatenate([random.permutation(rows) for _ in range(times)])

    def _train(
        self, training: TrainingSet, order: np.ndarray, rate: float, subwords_move: bool = True
    ) -> None:
        """`order` has positions among the rows whose texts are at hand."""
        names = _name_bags(training, self.subwords)
        self.encoder = self.encoder.with_owners(np.flatnonzero(training.popularity))
        # The softmax would teach that an unfinished document has no other labels.
        order = order[~training.unfinished[len(training) - len(training.text_rows) + order]]
        if len(order):
            with_text = slice(len(training) - len(training.text_rows), None)
            examples = Assignments(
                documents=training.texts.annotation(self.subwords.compact_bags),
                assigned=training.assigned[with_text],
                rejected=training.rejected[with_text],
                names=names.bags,
                name_offsets=names.offsets,
                popularity=training.popularity,
                bag_rows=training.text_rows,
            )
            self.encoder = self.encoder.trained(examples, order, self.settings, rate, subwords_move)
        self.labels = LabelVectors.of(self.encoder, names, training, self.settings.seed)


def _vocabulary(training: TrainingSet, size: int | Literal["auto"]) -> Subwords:
    """It is chosen without a look at any label, so all the folds share it."""
    texts = training.texts
    if size == "auto":
        size = min(max(len(texts) // _DOCUMENTS_PER_SUBWORD, _FEWEST_SUBWORDS), _MOST_SUBWORDS)

    def choose() -> Subwords:
        names = NameCounts.of(training)
        subwords = Subwords.learn(_sample(texts), len(texts), names.counts, size)
        texts.shared((NameBags, subwords), lambda: names.bags(subwords))
        return subwords

    return texts.shared((Subwords, size), choose)


def _name_bags(training: TrainingSet, subwords: Subwords) -> NameBags:
    return training.texts.shared(
        (NameBags, subwords), lambda: NameCounts.of(training).bags(subwords)
    )


def _sample(texts: Texts) -> Iterator[TermCounts]:
    """The subwords of documents that are spread evenly over the corpus."""
    step = min(math.ceil(len(texts) / _SAMPLE), 1 + texts.characters // _SAMPLED_CHARACTERS)
    sample = subset(texts.documents, np.arange(0, len(texts), step))

    def count(part: Corpus) -> TermCounts:
        return TermCounts.of(side_tokens(AnalysedDocuments(part, texts.tokenizer), "opening"))

    return map_threads(count, batched(sample, texts.batch_size), texts.tokenizer.settings)
