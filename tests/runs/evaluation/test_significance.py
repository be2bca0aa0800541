import json
import os
import subprocess
import sys
from importlib.util import find_spec
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import mltc_toolkit as mt
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.evaluation.significance import holm, paired_t_test

RANX = """
import json, sys
from ranx import Qrels, Run, compare

gold, *runs = json.load(sys.stdin)
runs = [Run(run, name=name) for name, run in zip("ab", runs)]
measures = ["precision@2", "ndcg@3", "map"]
report = compare(Qrels(gold), runs, measures, stat_test="fisher", n_permutations=2000)
print(json.dumps([report.comparisons["a", "b"][measure]["p_value"] for measure in measures]))
"""


def sample(documents, labels=8, seed=0):
    """Gold labels, a weak run and a better one."""
    random = np.random.default_rng(seed)
    true = random.random((documents, labels)) < 2 / labels
    true[np.arange(documents), random.integers(labels, size=documents)] = True
    gold = {f"d{d}": {f"l{at}": 1 for at in np.flatnonzero(own)} for d, own in enumerate(true)}

    def run(skill):
        scores = random.random(true.shape) + skill * true
        return {
            f"d{d}": {f"l{at}": own[at] for at in np.argsort(-own)[:4]}
            for d, own in enumerate(scores)
        }

    return gold, run(0.2), run(0.35)


def test_t_tests_agree_with_scipy():
    values, baseline = np.random.default_rng(0).random((2, 40))
    for tails, alternative in ((1, "greater"), (2, "two-sided")):
        expected = stats.ttest_rel(values, baseline, alternative=alternative).pvalue
        assert paired_t_test(values, baseline, tails) == pytest.approx(expected)


def test_t_tests_without_variance_are_finite():
    ones, zeros = np.ones(3), np.zeros(3)
    assert paired_t_test(ones, ones) == paired_t_test(ones[:1], zeros[:1]) == 1
    assert (paired_t_test(ones, zeros, 1), paired_t_test(zeros, ones, 1)) == (0, 1)


@pytest.mark.skipif(not find_spec("ranx"), reason="needs ranx")
def test_the_randomisation_test_agrees_with_ranx(tmp_path):
    gold, *runs = sample(32, seed=2)
    # Without its compiler, ranx starts in seconds.
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "IR_DATASETS_HOME": str(tmp_path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", RANX], input=json.dumps([gold, *runs]), env=environment, text=True
    )
    theirs = json.loads(printed)
    ours = mt.evaluate(
        runs, gold, measures="P@2,nDCG@3,MAP", test="randomisation", resamples=20_000
    )
    assert all(0.01 < p < 0.9 for p in theirs)
    for p, expected in zip(ours.p_values.values(), theirs, strict=True):
        assert p["run 2"] == pytest.approx(expected, abs=3.5 * (expected / 2000) ** 0.5)


@pytest.mark.parametrize("one_tailed", [False, True])
def test_pooled_measures_get_the_p_value_of_all_possible_swaps(one_tailed):
    gold, *runs = sample(7, seed=3)
    # AUPRC mixes runs by their pairs' places, so these scores are places already.
    for run in runs:
        order = sorted(score for own in run.values() for score in own.values())
        run.update({d: {label: order.index(s) for label, s in run[d].items()} for d in run})
    signs = {"microF1@2": 1, "macroF1@2": 1, "macroP": 1, "AUPRC": 1, "countMAE@2": -1}

    def gains(swapped):
        mixed = [
            {d: runs[side ^ s][d] for d, s in zip(gold, swapped, strict=True)} for side in (0, 1)
        ]
        old, new = (evaluate(Run.from_dict(run), Run.from_dict(gold), signs) for run in mixed)
        return [sign * (new[name] - old[name]) for name, sign in signs.items()]

    every = np.array([gains(swapped) for swapped in product((0, 1), repeat=len(gold))])
    every = every if one_tailed else np.abs(every)
    runs[1] = {d: {label: 100 * s for label, s in own.items()} for d, own in runs[1].items()}
    ours = mt.evaluate(
        runs, gold, measures=signs, test="randomisation", one_tailed=one_tailed, resamples=8000
    )
    expected = (every >= every[0] - 1e-12).mean(axis=0)
    assert [p["run 2"] for p in ours.p_values.values()] == pytest.approx(expected, abs=0.02)


def test_intervals_agree_with_scipys_bootstrap():
    gold, run, _ = sample(150)
    hits = np.array([len(run[d].keys() & gold[d].keys()) for d in gold])
    sizes = np.array([len(own) for own in gold.values()])
    statistics = {
        "R": lambda hits, sizes, axis: (hits / sizes).mean(axis),
        "microF1": lambda hits, sizes, axis: 2 * hits.sum(axis) / (sizes + 4).sum(axis),
    }
    ours = mt.evaluate(run, gold, measures=statistics, intervals=True, resamples=5000).intervals
    for name, statistic in statistics.items():
        theirs = stats.bootstrap(
            (hits, sizes), statistic, paired=True, method="percentile", random_state=0
        )
        assert ours[name] == pytest.approx(tuple(theirs.confidence_interval), abs=0.004)


def test_an_interval_holds_the_macro_score_of_a_long_tail():
    gold, _, run = sample(600, labels=1500)
    found = mt.evaluate(run, gold, measures="macroF1,macroR", intervals=True, resamples=200)
    for name, (low, high) in found.intervals.items():
        assert low < found[name] < high


def test_resampling_depends_on_the_seed_but_not_on_cores_or_other_measures():
    gold, *runs = sample(50)

    def found(measures, **more):
        result = mt.evaluate(
            runs, gold, measures=measures, intervals=True, test="randomisation", **more
        )
        return result.intervals["MAP"], result.p_values["MAP"]

    assert found("MAP", jobs=1) == found("macroF1,MAP", jobs=2) != found("MAP", seed=1)


def test_holms_correction_of_a_worked_example():
    assert holm(np.array([0.01, 0.04, 0.03, 0.005])) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@given(st.lists(st.floats(0, 1), min_size=1, max_size=6))
def test_holms_correction_is_the_closure_of_bonferronis(p_values):
    subsets = [np.flatnonzero(mask) for mask in product((0, 1), repeat=len(p_values))][1:]
    p = np.array(p_values)
    expected = [
        max(min(1, len(s) * p[s].min()) for s in subsets if at in s) for at in range(len(p))
    ]
    assert holm(p) == pytest.approx(expected)


def test_holms_family_is_every_test_of_a_table(caplog):
    gold, old, new = sample(50)
    given = {"runs": [old, new, old], "gold": gold, "measures": "P@2,MAP,microF1"}
    plain, corrected = (mt.evaluate(**given, holm=on).p_values for on in (False, True))
    assert list(plain) == ["P@2", "MAP"]
    least = min(plain, key=lambda name: plain[name]["run 2"])
    assert corrected[least] == {"run 2": pytest.approx(4 * plain[least]["run 2"]), "run 3": 1}
    mt.evaluate(**given, holm=True, test="randomisation", resamples=100)
    assert "Raise --resamples" in caplog.text
