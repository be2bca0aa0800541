"""The pipeline of Wang et al. (2018): four stages, which all their models share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy import sparse

from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.learners.solvers.isotonic import Isotonic
from mltc_toolkit.model.methods.base import Method, Prediction, held_out_scores
from mltc_toolkit.model.methods.label_sets.decoding import Decoded, Decoder
from mltc_toolkit.model.methods.label_sets.model import Examples, Learner, SetModel
from mltc_toolkit.model.methods.label_sets.scaling import FeatureScaler
from mltc_toolkit.model.methods.label_sets.training import Trained, train
from mltc_toolkit.model.methods.validation import validation_folds
from mltc_toolkit.runs.postprocess.decision import Task
from mltc_toolkit.text.vectors import Vectorizer

MOST_LABELS = 1000
#: Training holds dense arrays of features by labels and of documents by labels.
MOST_WEIGHTS = 100_000_000
MOST_PAIRS = 30_000_000
_ALTERNATIVE = "Use --method stack for text, or --method svm for ready-made features"
_WORDS_SHOWN = 8
#: Fifths of the corpus are held out in turn until this many documents have been.
_ENOUGH_HELD_OUT = 800


@dataclass
class LabelSetMethod(Method):
    """The four stages, around the model that a subclass names."""

    takes_features = True
    probabilities = True
    model: ClassVar[type[SetModel]]

    #: L (elastic net and early stopping), S (support inference), C (calibration) and G (GFM).
    stages: str = "LSCG"
    #: The penalty's strength. Without it, held-out documents choose.
    penalty: float | None = None
    #: The share of L1 in the penalty of stage L.
    l1_ratio: float = 0.2
    #: Penalise a weight less, the more its feature alone says about its label.
    weighting: bool = True

    def __post_init__(self) -> None:
        given = self.stages.upper()
        in_order = "".join(letter for letter in "LSCG" if letter in given)
        self.check(
            "stages", given == (in_order or "NONE"), "none, or letters of LSCG in that order"
        )
        self.check("penalty", self.penalty is None or 1e-6 <= self.penalty <= 1e6, "1e-6 to 1e6")
        self.check("l1_ratio", 0 <= self.l1_ratio <= 0.99, "0 to 0.99")

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        trained = self.train(corpus, thesaurus, self.stages)
        log.info("Trained to a penalty of %.3g.", trained.strengths[-1])
        self.decode_by(trained, self.stages)
        if not self._scores_are_fair:
            return {}
        rows, decoded = trained.held_out(self._letters(self.stages))
        held_out = [replace(corpus[row], id=str(row)) for row in rows.tolist()]
        found = self._prediction(held_out, decoded, depth=5)
        return held_out_scores(found.ranking, found.decided, Run.from_documents(held_out))

    def train(self, corpus: Corpus, thesaurus: Thesaurus, stages: str) -> Trained:
        """The part of `fit` that only stage L affects. One result serves every `decode_by`."""
        y = self._learn_labels(corpus, thesaurus)
        self._is_single_label = Task.of(y.sum(axis=1)).is_single_label
        self._vectorizer = Vectorizer(self.settings)
        x = self._vectorizer.fit(corpus)
        weights = self._check_size(y, x.shape[1])
        self._scaler = FeatureScaler.fit(x)
        folds, self._scores_are_fair = validation_folds(corpus, self.settings)
        enough = math.ceil(_ENOUGH_HELD_OUT / len(folds[0].distinct))
        return train(
            self._learner(),
            Examples(self._scaler.apply(x), y, self.settings, self.weighting),
            folds[: min(enough, MOST_WEIGHTS // weights)],
            l1_ratio=self.l1_ratio if "L" in self._letters(stages) else 0,
            stop_early="L" in self._letters(stages),
            strength=self.penalty,
            smoothing=self._smoothing(y),
        )

    def decode_by(self, trained: Trained, stages: str) -> None:
        self._decoder = trained.decoder(self._letters(stages))

    def predict(self, documents: Corpus, depth: int) -> Prediction:
        return self._prediction(documents, self._decoder.decode(self._vectors(documents)), depth)

    def explain(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        x = self._vectors([document])
        names = self._vectorizer.words(document)
        added = x.data[:, None] * self._decoder.model.weights_for(x)
        columns = x.indices.tolist()
        explanations = []
        for label_id in label_ids:
            gains = added[:, self._label_ids.index(label_id)]
            reasons = [
                (names[columns[at]], float(gains[at]))
                for at in np.argsort(-gains, kind="stable")
                if gains[at] > 0 and columns[at] in names
            ][:_WORDS_SHOWN]
            if document.features is None:
                explanations.append(Explanation(words=[word for word, _ in reasons]))
            else:
                explanations.append(Explanation(features=dict(reasons)))
        return explanations

    def save(self) -> State:
        decoder = self._decoder
        return {
            "labels": self._label_ids,
            "is_single_label": self._is_single_label,
            "vectorizer": self._vectorizer.save(),
            "scaling": self._scaler.save(),
            "model": decoder.model.save(),
            "stages": decoder.stages,
            "seed": decoder.seed,
            "smoothing": decoder.smoothing,
            "calibration": decoder.calibration and decoder.calibration.save(),
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        self._label_ids = list(state["labels"])
        self._is_single_label = state["is_single_label"]
        self._vectorizer = Vectorizer(self.settings)
        self._vectorizer.load(state["vectorizer"])
        self._scaler = FeatureScaler.load(state["scaling"])
        calibration = state["calibration"] and Isotonic.load(state["calibration"])
        model = self.model.load(state["model"])
        self._decoder = Decoder(
            model, state["stages"], state["seed"], state["smoothing"], calibration
        )

    def _learner(self) -> Learner:
        raise NotImplementedError

    def _smoothing(self, y: np.ndarray) -> float:
        return 0.0

    def _letters(self, stages: str) -> str:
        return stages.upper().removeprefix("NONE")

    def _learn_labels(self, corpus: Corpus, thesaurus: Thesaurus) -> np.ndarray:
        """Documents by the labels in use, commonest first: the order of PCC's chain."""
        assigned = label_matrix(corpus, thesaurus)
        counts = assigned.sum(axis=0)
        used = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        if len(corpus) < 2 or not len(used):
            raise MltcError(f"The method '{self.name}' needs at least 2 documents and 1 label.")
        self._limit("labels", len(used), MOST_LABELS)
        self._limit("documents × labels", len(corpus) * len(used), MOST_PAIRS)
        self._label_ids = [thesaurus.ids[label] for label in used.tolist()]
        return assigned[:, used].toarray()

    def _check_size(self, y: np.ndarray, features: int) -> int:
        """Refuse what would not fit, and return the number of weights."""
        if not features:
            raise MltcError("The documents have no words or features to learn from.")
        self._limit("weights (features × labels)", features * y.shape[1], MOST_WEIGHTS)
        return features * y.shape[1]

    def _limit(self, what: str, count: int, most: int, remedy: str = _ALTERNATIVE) -> None:
        if count > most:
            raise MltcError(
                f"The method '{self.name}' takes at most {most:,} {what}, and this corpus has "
                f"{count:,}. {remedy}."
            )

    def _vectors(self, documents: Corpus) -> sparse.csr_array:
        return self._scaler.apply(self._vectorizer.transform(documents))

    def _prediction(self, documents: Corpus, decoded: Decoded, depth: int) -> Prediction:
        marginals, chosen = decoded
        ids = [document.id for document in documents]

        def run(mask: np.ndarray) -> Run:
            rows, labels = np.nonzero(mask)
            return Run.from_pairs(ids, self._label_ids, rows, labels, marginals[mask])

        places = np.clip(depth, 1, len(self._label_ids))
        lowest_ranked = np.sort(marginals, axis=1)[:, [-places]]
        ranking = run(chosen | (marginals >= lowest_ranked))
        decided = run(chosen).top(1) if self._is_single_label else run(chosen)
        return Prediction(ranking, decided)
