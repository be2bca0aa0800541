import numpy as np
import pytest
from scipy.stats import binomtest

import mltc_toolkit as mt
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.postprocess.precision import Outcomes, lowest_precision


def test_with_one_label_a_document_the_bound_is_clopper_and_pearson_s():
    correct = np.arange(200) < 185
    exact = binomtest(185, 200, alternative="greater").proportion_ci(0.95).low
    assert lowest_precision(np.ones(200), correct, 0.05) == pytest.approx(exact)


def test_labels_that_fail_together_count_for_little_more_than_one():
    correct = np.arange(200) < 185
    alone = lowest_precision(np.ones(200), correct, 0.05)
    assert lowest_precision(np.full(200, 8), 8 * correct, 0.05) == pytest.approx(alone)


def outcomes(random, documents, size, chance):
    """A document's labels share one score, and are all right or all wrong."""
    scores = random.random(documents)
    correct = random.random(documents) < chance(scores)
    offsets, labels = np.arange(documents + 1) * size, np.tile(np.arange(size), documents)
    run = Run([""] * documents, list("abcdefgh"), offsets, labels, scores.repeat(size))
    return Outcomes(run, correct.repeat(size))


@pytest.mark.parametrize("size", [1, 8])
def test_a_system_just_short_of_the_precision_passes_no_more_often_than_the_risk(size):
    random = np.random.default_rng(0)
    trials = (outcomes(random, 400, size, lambda scores: 0.799) for _ in range(300))
    assert np.mean([own.safe_cutoff(0.8, 0.9) is not None for own in trials]) <= 0.1


def test_the_cutoff_is_safe_and_near_the_true_one():
    # Above a cutoff c the precision is (1 + c) / 2, so 0.9 is reached at 0.8.
    random = np.random.default_rng(0)
    trials = (outcomes(random, 5000, 3, lambda scores: scores) for _ in range(100))
    cutoffs = np.array([own.safe_cutoff(0.9, 0.9).score for own in trials])
    assert binomtest(np.count_nonzero(cutoffs < 0.8), 100, 0.1, "greater").pvalue > 0.05
    assert np.median(cutoffs) < 0.86


def test_errors_at_the_very_top_do_not_end_the_search():
    found = outcomes(np.random.default_rng(0), 3000, 1, lambda scores: scores < 0.995)
    assert found.safe_cutoff(0.9, 0.99).labels == 3000


THESAURUS = [mt.Concept(id="top"), mt.Concept(id="low", parents=("top",)), mt.Concept(id="far")]
DEV = {f"d{n}": {"top": 9 - n / 1000, "low": 5, "far": 1} for n in range(300)}
GOLD = {f"d{n}": {"top": 1, "low": int(n % 4 > 0)} for n in range(300)}


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ({}, ["top", "low"]),
        ({"precision": 0.95}, ["top"]),
        ({"most_specific": True}, ["top"]),
        ({"exclude": "low"}, ["top"]),
        ({"only": "low"}, []),
    ],
)
def test_the_precision_is_that_of_what_the_policy_leaves(flags, expected, caplog):
    run, flags = {"new": {"top": 9, "low": 5, "far": 1}}, {"precision": 0.8} | flags
    chosen = mt.threshold(run, dev_run=DEV, dev_gold=GOLD, thesaurus=THESAURUS, **flags)
    assert list(chosen.ranking(0)) == expected
    assert ("No labels are given" in caplog.text and "Ask for 0.6" in caplog.text) != bool(expected)


def test_a_percentage_or_a_policy_without_a_thesaurus_is_refused():
    with pytest.raises(mt.MltcError, match=r"such as 0\.9, not 90"):
        mt.threshold(DEV, precision=90, dev_run=DEV, dev_gold=GOLD)
    with pytest.raises(mt.MltcError, match="need --thesaurus"):
        mt.threshold(DEV, exclude="top")
