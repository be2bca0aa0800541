import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.scorers.base import Scorer
from mltc_toolkit.evidence.scorers.lucene import LuceneIndex
from mltc_toolkit.evidence.scorers.native import NativeIndex
from mltc_toolkit.formats.features.letor import read_letor
from mltc_toolkit.formats.files.opening import InputFile


def counts(densities, seed, terms=3000):
    random = np.random.default_rng(seed)
    present = random.random((len(densities), terms)) < np.array(densities)[:, None]
    return sparse.csr_array(present * random.geometric(0.3, present.shape).astype(np.float32))


def scorer(name):
    return registry.create("scorer", name, Settings())


LABELS = counts([0, *np.geomspace(0.001, 0.5, 30), 0], seed=0)
#: An empty document, short ones, and one far beyond Lucene's usual 1,024 clauses.
QUERIES = counts([0, 0.001, 0.02, 0.9], seed=1)


@pytest.mark.parametrize("short", [True, False])
@pytest.mark.parametrize("name", ["bm25", "dirichlet", "jelinek-mercer"])
def test_native_scores_are_lucenes(name, short):
    lucene = LuceneIndex(LABELS).scores(QUERIES, scorer(name), short)
    assert np.count_nonzero(lucene) > 40
    np.testing.assert_allclose(
        NativeIndex(LABELS).scores(QUERIES, scorer(name), short), lucene, 1e-5
    )


def test_threads_and_pickled_copies_get_their_own_indexes():
    parts = [LABELS[:size] for size in (1, 5, 9, 20)]  # the first has no text at all
    indexes = pickle.loads(pickle.dumps([LuceneIndex(part) for part in parts]))
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda index: index.scores(QUERIES, scorer("bm25"), False), indexes * 2)
    for part, scores in zip(parts * 2, found, strict=True):
        np.testing.assert_allclose(
            scores, NativeIndex(part).scores(QUERIES, scorer("bm25"), False), 1e-5
        )


def test_what_lucene_cannot_score():
    class Overlap(Scorer):
        name = "overlap"

    with pytest.raises(MltcError, match="'overlap' has no Lucene similarity"):
        LuceneIndex(LABELS).scores(QUERIES, Overlap(), False)
    with pytest.raises(MltcError, match="whole term counts"):
        LuceneIndex(LABELS / 2).scores(QUERIES, scorer("bm25"), False)


def test_extract_gives_the_same_rows_on_either_engine(cli):
    words = ["fish", "quota", "tariff", "wine", "beef", "export", "vessel"]
    with Path("documents.jsonl").open("w") as stream:
        for n in range(30):
            text = " ".join(words[n * step % 7] for step in range(1, 3 + n % 9))
            print(
                json.dumps({"title": words[n % 5], "text": text, "labels": [words[n % 4]]}),
                file=stream,
            )
    for engine in ("native", "lucene"):
        cli("extract", "documents.jsonl", "--normalize", "none", "--engine", engine, "-o", engine)
    native, lucene = (read_letor(InputFile(engine)).values for engine in ("native", "lucene"))
    assert np.count_nonzero(lucene[:, :24]) > 200
    np.testing.assert_allclose(native, lucene, 1e-5)
