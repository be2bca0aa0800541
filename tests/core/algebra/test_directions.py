import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.core.algebra.directions import InvertedFile, cosines, directions


def all_cosines(left, right):
    rows, columns = np.indices((len(left), len(right))).reshape(2, -1)
    return cosines(left, right, rows, columns).reshape(len(left), len(right))


def test_cosines_are_nearly_those_of_the_floats():
    vectors = np.random.default_rng(0).normal(size=(50, 256)) * np.logspace(-6, 6, 50)[:, None]
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    rounded = directions(vectors)
    assert np.abs(all_cosines(rounded, rounded) - units @ units.T).max() < 0.005
    assert not directions(np.zeros((1, 8))).any()


@given(st.integers(0, 1000), st.integers(0, 60), st.integers(0, 70), st.integers(1, 70))
def test_a_search_of_every_cluster_is_brute_force(seed, count, always, k):
    random = np.random.default_rng(seed)
    vectors = directions(random.normal(size=(20, 24)))[random.integers(0, 20, 60)]  # with ties
    biases = random.choice([-0.1, 0, 0.1], 60).astype(np.float32)
    rows, queries = random.permutation(60)[:count], directions(random.normal(size=(3, 24)))
    found = InvertedFile.build(vectors, rows, always, seed).search(queries, vectors, biases, k, 60)
    for query, scores in enumerate(all_cosines(queries, vectors) + biases):
        best = sorted(rows, key=lambda row: (scores[row], row), reverse=True)[:k]
        own = slice(*found.indptr[query : query + 2])
        assert found.indices[own].tolist() == best
        assert found.data[own].tolist() == scores[best].tolist()


def test_a_short_search_finds_most_of_the_nearest_and_always_visits_the_first_rows():
    random = np.random.default_rng(0)
    topics = random.normal(size=(60, 64))
    points = directions(topics[random.integers(0, 60, 3050)] + random.normal(size=(3050, 64)))
    vectors, queries, biases = points[:3000], points[3000:], np.zeros(3000, np.float32)
    index = InvertedFile.build(vectors, np.arange(3000), 10, seed=0)
    visited = index.search(queries, vectors, biases, 3000, visits=200).toarray() != 0
    assert visited.mean() < 0.1 and visited[:, :10].mean() > 0.99
    nearest = np.argsort(-all_cosines(queries, vectors), axis=1)[:, :10]
    assert np.take_along_axis(visited, nearest, axis=1).mean() > 0.95
    assert index.search(0 * queries, vectors, biases, 10, visits=200).nnz == 0
