import numpy as np
import pytest

from mltc_toolkit.training.kinds import longer_groups


def lengths(random, usual, count, spread=0.6):
    return (usual * random.lognormal(0, spread, count)).astype(int)


@pytest.mark.parametrize("usual", [50, 1000, 4000])
@pytest.mark.parametrize("spread", [0.3, 0.7, 1.0])
def test_the_tail_of_one_distribution_is_no_kind(usual, spread):
    assert longer_groups(lengths(np.random.default_rng(0), usual, 50_000, spread)) == []


def test_a_file_of_texts_is_told_from_those_scattered_among_titles():
    random = np.random.default_rng(0)
    titles = lengths(random, 50, 20_000, 0.4)
    titles[::100] = 1500
    scattered, block = longer_groups(np.concatenate([titles, lengths(random, 1500, 200, 0.3)]))
    assert scattered.tolist() == list(range(0, 20_000, 100))
    assert block.tolist() == list(range(20_000, 20_200))
