import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.core.algebra.groups import members_of, offsets_of, reduce_groups
from mltc_toolkit.core.algebra.selection import rank_in_group
from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.run import Run, id_key

ids = st.text("ab9 #", min_size=1, max_size=3)
scores = st.sampled_from([-1.0, 0.0, 0.5, 2.0])
runs = st.dictionaries(ids, st.dictionaries(ids, scores, max_size=5), max_size=5)
groups = st.lists(st.lists(st.integers(-3, 3), max_size=4), max_size=5)


@given(runs)
def test_a_run_keeps_its_pairs_in_trec_order(pairs):
    found = Run.from_dict(pairs).to_dict()
    assert found == pairs
    for ranking in found.values():
        keys = [(score, id_key(label).encode()) for label, score in ranking.items()]
        assert keys == sorted(keys, reverse=True)


@given(runs, runs)
def test_scores_in_another_run_are_a_lookup(first, second):
    run = Run.from_dict(first)
    expected = [
        second.get(document, {}).get(label, -9)
        for document, ranking in run.to_dict().items()
        for label in ranking
    ]
    assert run.scores_in(Run.from_dict(second), -9).tolist() == expected


@given(runs)
def test_single_documents_concatenate_to_the_run(pairs):
    run = Run.from_dict(pairs)
    assert Run.concatenate(run.take(np.array([row])) for row in range(len(run))).to_dict() == pairs


@given(groups)
def test_group_operations_agree_with_loops(lists):
    values = np.array([value for group in lists for value in group], np.int64)
    offsets = offsets_of([len(group) for group in lists])
    assert reduce_groups(np.maximum, values, offsets).tolist() == [max(g, default=0) for g in lists]
    assert rank_in_group(values, offsets).tolist() == [
        sum(other > value for other in group) + group[:at].count(value)
        for group in lists
        for at, value in enumerate(group)
    ]
    members, _ = members_of(offsets, np.arange(len(lists))[::-1])
    assert values[members].tolist() == [value for group in lists[::-1] for value in group]


def test_cooccurrence_of_the_worked_example():
    sets = ["AB", "AB", "AC", "ABC", "A"]
    gold = Run.from_dict({str(at): dict.fromkeys(labels, 1) for at, labels in enumerate(sets)})
    counted = Cooccurrence.from_run(gold)
    assert counted.counts.tolist() == [5, 3, 2]
    assert counted.pairs.toarray().tolist() == [[0, 3, 2], [3, 0, 1], [2, 1, 0]]


def test_a_large_run_with_ties_is_in_trec_order_too():
    scores = np.random.default_rng(0).integers(5, size=(40, 60)).astype(float)
    labels = [f"label-{number}" for number in range(60)]
    for row, ranking in zip(
        scores, Run.from_array(scores, None, labels).to_dict().values(), strict=True
    ):
        expected = sorted(zip(row, labels, strict=True), reverse=True)
        assert [(score, label) for label, score in ranking.items()] == expected
