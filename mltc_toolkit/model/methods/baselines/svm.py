"""Azarbonyad et al.'s SVM baseline: one against the rest on TF-IDF, with Platt scaling."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.groups import group_of, reduce_groups
from mltc_toolkit.core.algebra.matrices import with_values
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.learners.solvers.logistic import fit_platt, sigmoid
from mltc_toolkit.learners.solvers.one_against_rest import OneAgainstRest
from mltc_toolkit.model.methods.baselines.base import Baseline
from mltc_toolkit.model.methods.validation import validation_folds
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.runs.postprocess.decision import Decision, Task
from mltc_toolkit.runs.postprocess.fixed import Cutoff
from mltc_toolkit.text.vectors import Vectorizer

#: A fifth of the documents, but no more than this, are held out for Platt scaling.
_HELD_OUT = 2000
#: Their best margins fit it. The others would only say that small probabilities are small.
_FITTED = 50


@dataclass
class Svm(Baseline):
    """One linear SVM for each label against all other documents, with Platt scaling."""

    name = "svm"
    takes_features = True
    probabilities = True

    #: The cost of an error.
    c: float = 1.0
    #: Passes over the documents without the held-out ones, and then as many over all.
    passes: int = 4

    def __post_init__(self) -> None:
        self.check("c", 1e-6 <= self.c <= 1e6, "1e-6 to 1e6")
        self.check("passes", self.passes >= 1, "at least 1")

    def learn(self, corpus: Corpus, assigned: sparse.csr_array) -> Mapping[str, float]:
        self._vectorizer = Vectorizer(self.settings)
        vectors = _unit_length(self._vectorizer.fit(corpus))
        (fold, *_), is_fair = validation_folds(corpus, self.settings, _HELD_OUT)
        machines = OneAgainstRest(vectors, self.c, self.passes, self.settings)
        self._weights, self._intercepts, margins = machines.train(
            assigned, fold.hidden, fold.distinct, _FITTED
        )
        task = Task.of(np.diff(assigned.indptr))
        scores = self._calibrate(margins, assigned[fold.distinct], task)
        return scores if is_fair else {}

    def vectors(self, documents: Corpus) -> sparse.csr_array:
        return _unit_length(self._vectorizer.transform(documents))

    def scores(self, vectors: sparse.csr_array) -> np.ndarray:
        return self._probabilities((vectors @ self._weights).toarray() + self._intercepts)

    def words(self, document: Document) -> Mapping[int, str]:
        return self._vectorizer.words(document)

    def decide(self, ranking: Run) -> Run:
        return self._cutoff.apply(ranking)

    def save(self) -> State:
        return super().save() | {
            "vectorizer": self._vectorizer.save(),
            "weights": self._weights,
            "intercepts": self._intercepts,
            "platt": self._platt,
            "cutoff": self._cutoff.save(),
        }

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        super().load(state, thesaurus)
        self._vectorizer = Vectorizer(self.settings)
        self._vectorizer.load(state["vectorizer"])
        self._cutoff: Threshold = Cutoff()
        self._cutoff.load(state["cutoff"])
        self._weights = state["weights"]
        self._intercepts = state["intercepts"]
        self._platt = state["platt"]

    def _calibrate(
        self, margins: sparse.csr_array, assigned: sparse.csr_array, task: Task
    ) -> dict[str, float]:
        """One sigmoid serves all labels: most have too few held-out documents for their own."""
        ids = [str(row) for row in range(margins.shape[0])]
        ranking = self.as_run(ids, margins)
        gold = self.as_run(ids, assigned)
        self._platt = fit_platt(ranking.scores, ranking.scores_in(gold) > 0)
        ranking = replace(ranking, scores=self._probabilities(ranking.scores))
        cutoff = Cutoff(at_least=0 if task.allows_none else 1)
        self._cutoff = Decision.fit(cutoff, task, ranking, gold, probabilities=True).threshold
        # The sets' scores would flatter a cutoff that was chosen on these same documents.
        return evaluate(ranking, gold, ["P@5", "RP@5", "nDCG@5"])

    def _probabilities(self, margins: np.ndarray) -> np.ndarray:
        slope, bias = self._platt
        return sigmoid(slope * margins.astype(np.float64) + bias)


def _unit_length(vectors: sparse.csr_array) -> sparse.csr_array:
    """Ready-made features come on any scale."""
    lengths = np.sqrt(reduce_groups(np.add, vectors.data.astype(np.float64) ** 2, vectors.indptr))
    divisors = np.where(lengths > 0, lengths, 1)
    values = vectors.data / divisors[group_of(vectors.indptr)]
    return with_values(vectors, values.astype(np.float32))
