import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

from mltc_toolkit import Document, MltcError
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.training.splitting import Splitter, by_date

SETTINGS = Settings(jobs=1)
#: For each row, which text it has.
texts = st.lists(st.integers(0, 30), min_size=5, max_size=80).filter(lambda t: len(set(t)) >= 5)


def splitter_of(texts):
    return Splitter(np.array(list(map(texts.index, texts))))


def test_near_copies_are_those_that_comparing_all_pairs_finds():
    random, bags = np.random.default_rng(0), []
    for _ in range(60):
        words = [f"w{number}" for number in random.choice(3000, 120, replace=False)]
        bags += [set(words[shift : shift + 100]) for shift in (0, *random.choice([0, 1, 20], 2))]
    bags = [bags[row] for row in random.permutation(len(bags))]

    def weight(words):
        return sum(idf[word] for word in words)

    uses = {word: sum(word in bag for bag in bags) for word in set().union(*bags)}
    idf = {word: 1 + np.log((1 + len(bags)) / (1 + count)) for word, count in uses.items()}
    alike = [[weight(a & b) >= 0.9 * weight(a | b) for a in bags] for b in bags]
    groups = connected_components(np.array(alike))[1].tolist()
    found = Splitter.of_documents([Document(text=" ".join(sorted(bag))) for bag in bags], SETTINGS)
    assert found.originals.tolist() == list(map(groups.index, groups))
    assert 60 < len(found.distinct) < 100


def test_case_order_and_punctuation_make_no_new_text():
    given = ["Ferry fares rise.", "Road works", "FARES rise - ferry", "", "?!"]
    found = Splitter.of_documents([Document(text=text) for text in given], SETTINGS)
    assert found.originals.tolist() == [0, 1, 0, 3, 3]


def test_ready_made_features_are_copies_only_if_equal():
    rows = [{"a": 1, "b": 2}, {"a": 1, "b": 2.001}, {"b": 2, "a": 1}]
    found = Splitter.of_documents([Document(features=row) for row in rows], SETTINGS)
    assert found.originals.tolist() == [0, 1, 0]


@given(texts, st.integers(2, 5), st.integers(0, 9))
def test_folds_hold_out_each_text_once_with_all_its_copies(texts, count, seed):
    folds = splitter_of(texts).folds(count, seed)
    assert sorted(itertools.chain(*(fold.hidden for fold in folds))) == list(range(len(texts)))
    held = [sorted({texts[row] for row in fold.hidden}) for fold in folds]
    assert sorted(itertools.chain(*held)) == sorted(set(texts))
    assert held == [sorted(texts[row] for row in fold.distinct) for fold in folds]
    assert len(folds) == count and np.ptp(list(map(len, held))) <= 1


@pytest.mark.parametrize(
    ("wanted", "sizes"), [(7, [7]), (25, [20]), (40, [20, 20]), (999, [20] * 5)]
)
def test_only_as_many_folds_are_made_as_it_takes(wanted, sizes):
    assert [len(fold.hidden) for fold in Splitter(np.arange(100)).folds(5, 0, wanted)] == sizes


def test_folds_follow_the_seed():
    first, again, other = (Splitter(np.arange(50)).folds(5, s)[0].hidden for s in (1, 1, 2))
    assert first.tolist() == again.tolist() != other.tolist()


@given(texts, st.floats(0, 1))
def test_a_cut_keeps_the_order_and_puts_a_text_where_it_first_stands(texts, share):
    order = np.arange(len(texts))[::-1]
    first, rest = splitter_of(texts).cut(order, share)
    distinct = list(dict.fromkeys(texts[::-1]))
    early = distinct[: min(max(int(len(distinct) * share + 1e-9), 1), len(distinct) - 1)]
    assert first.tolist() == [row for row in order if texts[row] in early]
    assert rest.tolist() == [row for row in order if texts[row] not in early]


def test_too_few_texts_are_refused():
    with pytest.raises(MltcError, match="5 different texts; there are 2"):
        splitter_of([1, 2] * 9).folds(5, 0)
    with pytest.raises(MltcError, match="at least 2 different texts"):
        splitter_of([1] * 9).cut(np.arange(9), 0.5)


def test_undated_documents_come_first_and_ties_keep_their_order():
    dates = "2004-05", "", "2003", "2004-05", "2004-04-30"
    assert by_date([Document(date=date) for date in dates]).tolist() == [1, 2, 4, 0, 3]
