"""The merge of the retrievers' rankings, against the same in plain Python."""

from collections import Counter

import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit import Concept, Document, MltcError, Thesaurus
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.candidates import fused
from mltc_toolkit.plugin import Batch, Retriever, TrainingSet

DOCUMENTS, LABELS = 12, 40


class Given(Retriever):
    name = "given"

    def __init__(self, scores, weight=1.0):
        self.scores, self.weight = scores, weight

    def retrieve(self, batch, depth):
        return self.scores


@pytest.fixture(scope="module")
def batch():
    thesaurus = Thesaurus.from_concepts(Concept(id=str(label)) for label in range(LABELS))
    profiles = TrainingSet.of([], thesaurus, Settings(jobs=1))
    return Batch([Document()] * DOCUMENTS, profiles, {})


@pytest.mark.parametrize("seed", range(10))
def test_it_is_reciprocal_rank_fusion_with_fillers_last(batch, seed):
    random = np.random.default_rng(seed)
    shape, count = (3, DOCUMENTS, LABELS), int(random.integers(1, 15))
    scores = random.normal(size=shape) * (random.random(shape) < random.random((DOCUMENTS, 1)) ** 2)
    weights, allowed = random.uniform(0.2, 2, 3), random.random(LABELS) < 0.8
    fillers = random.permutation(np.flatnonzero(allowed))[:count]
    forms = np.asarray, sparse.csr_array, sparse.coo_matrix
    retrievers = [Given(form(s), w) for form, s, w in zip(forms, scores, weights, strict=True)]
    found = fused(batch, retrievers, fillers, allowed, count, count)
    for row, labels in enumerate(np.split(found.indices, found.indptr[1:-1])):
        sums = Counter()
        for own, weight in zip(scores[:, row], weights, strict=True):
            ranking = [label for label in np.argsort(-own) if own[label] > 0 and allowed[label]]
            sums.update({label: weight / (5 + rank) for rank, label in enumerate(ranking[:count])})
        expected = dict.fromkeys([*(label for label, _ in sums.most_common()), *fillers])
        assert labels.tolist() == list(expected)[:count]


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (np.ones((DOCUMENTS, 3)), r"'given' gave scores of shape \(12, 3\)"),
        (np.full((DOCUMENTS, LABELS), np.nan), "'given' gave NaN"),
    ],
)
def test_a_faulty_retriever_is_named(batch, scores, message):
    with pytest.raises(MltcError, match=message):
        fused(batch, [Given(scores)], np.arange(3), np.ones(LABELS, bool), 3, 3)
