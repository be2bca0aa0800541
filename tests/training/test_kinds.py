import numpy as np
import pytest

from mltc_toolkit.training.kinds import Lengths, longer_groups


def lengths(random, usual, count, spread=0.6):
    return (usual * random.lognormal(0, spread, count)).astype(int)


@pytest.mark.parametrize("usual", [50, 1000, 4000])
@pytest.mark.parametrize("spread", [0.3, 0.7, 1.0])
def test_the_tail_of_one_distribution_is_no_kind(usual, spread):
    assert longer_groups(lengths(np.random.default_rng(0), usual, 50_000, spread)) == []


def test_a_file_of_texts_is_told_from_those_scattered_among_titles():
    random = np.random.default_rng(0)
    titles = lengths(random, 50, 20_000, 0.4)
    titles[::10] = 1500
    scattered, block = longer_groups(np.concatenate([titles, lengths(random, 1500, 200, 0.3)]))
    assert scattered.tolist() == list(range(0, 20_000, 10))
    assert block.tolist() == list(range(20_000, 20_200))


def test_a_few_strays_among_titles_are_no_kind_and_do_not_raise_the_limit():
    titles = np.full(10_000, 50)
    titles[::50] = 1500
    assert longer_groups(titles) == []
    assert Lengths.of(titles) == Lengths(usual=50, limit=300)
