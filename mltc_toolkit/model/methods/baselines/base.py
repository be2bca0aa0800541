"""What the baselines share: each scores every label from one vector of terms."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import sparse

from mltc_toolkit.core.algebra.matrices import csr
from mltc_toolkit.core.algebra.products import largest_in_rows
from mltc_toolkit.core.component import State
from mltc_toolkit.core.corpus import Corpus, Document, batched
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.explanation import Explanation
from mltc_toolkit.core.labels import label_matrix
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.model.methods.base import Method, Prediction

#: Documents times labels in one dense block of scores.
_CELLS = 2_000_000
_WORDS_SHOWN = 8


class Baseline(Method):
    """A label is a column of `scores`. Only the labels of the training documents have one."""

    def learn(self, corpus: Corpus, assigned: sparse.csr_array) -> Mapping[str, float]:
        """`fit`, given the matrix of documents by labels."""
        raise NotImplementedError

    def vectors(self, documents: Corpus) -> sparse.csr_array:
        raise NotImplementedError

    def scores(self, vectors: sparse.csr_array) -> np.ndarray:
        """Vectors by labels. A label that scores 0 is not ranked."""
        raise NotImplementedError

    def evidence(self, vectors: sparse.csr_array) -> np.ndarray:
        """Like `scores`, but on one scale for all vectors."""
        return self.scores(vectors)

    def words(self, document: Document) -> Mapping[int, str]:
        """The document's word behind each column of its vector."""
        raise NotImplementedError

    def decide(self, ranking: Run) -> Run:
        """As in the paper, as many labels as the median training document has."""
        return ranking.top(self._set_size)

    def fit(self, corpus: Corpus, thesaurus: Thesaurus) -> Mapping[str, float]:
        assigned = label_matrix(corpus, thesaurus)
        if not assigned.nnz:
            raise MltcError("None of the documents to learn from has a label.")
        # In the order of their ids, tied labels are cut off as a run orders them.
        used = sorted(np.unique(assigned.indices).tolist(), key=thesaurus.ids.__getitem__)
        sizes = np.diff(assigned.indptr)
        self.label_ids = [thesaurus.ids[label] for label in used]
        self._set_size = int(np.median(sizes[sizes > 0]))
        self._largest_set = int(sizes.max())
        return self.learn(corpus, assigned[:, used])

    def predict(self, documents: Corpus, depth: int) -> Prediction:
        runs = []
        for batch in batched(documents, max(1, _CELLS // len(self.label_ids))):
            scores = sparse.csr_array(self.scores(self.vectors(batch)).astype(np.float32))
            best = largest_in_rows(scores, min(max(depth, self._largest_set), scores.shape[1]))
            runs.append(self.as_run([document.id for document in batch], best))
        ranking = Run.concatenate(runs)
        return Prediction(ranking, self.decide(ranking.top(self._largest_set)))

    def explain(self, document: Document, label_ids: Sequence[str]) -> list[Explanation]:
        vector = self.vectors([document])
        words = self.words(document)
        # A vector for each term alone, and then an empty one, show what each term adds.
        offsets = np.append(np.arange(vector.nnz + 1), vector.nnz)
        scores = self.evidence(csr(offsets, vector.indices, vector.data, vector.shape[1]))
        columns = vector.indices.tolist()
        explanations = []
        for label_id in label_ids:
            label = self.label_ids.index(label_id)
            gains = scores[:-1, label] - scores[-1, label]
            best = np.argsort(-gains, kind="stable")[:_WORDS_SHOWN]
            found = [words[columns[at]] for at in best if gains[at] > 0]
            explanations.append(Explanation(words=found))
        return explanations

    def save(self) -> State:
        return {"labels": self.label_ids, "set_sizes": [self._set_size, self._largest_set]}

    def load(self, state: State, thesaurus: Thesaurus) -> None:
        self.label_ids = list(state["labels"])
        self._set_size, self._largest_set = state["set_sizes"]

    def as_run(self, document_ids: Sequence[str], scores: sparse.csr_array) -> Run:
        cells = scores.tocoo()
        return Run.from_pairs(document_ids, self.label_ids, cells.row, cells.col, cells.data)
