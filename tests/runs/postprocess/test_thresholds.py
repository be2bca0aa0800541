import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mltc_toolkit as mt
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.postprocess.dynamic import DynamicThreshold
from mltc_toolkit.runs.postprocess.expected_f1 import ExpectedF1
from mltc_toolkit.runs.postprocess.fixed import Cutoff, Top, best_cutoff

NAMES = ["top", "cutoff", "dynamic", "f1"]


def simulated(seed, transform=lambda odds: odds, documents=400):
    """A system whose scores are a transform of the true log-odds, and its gold labels."""
    random = np.random.default_rng(seed)
    odds = random.normal(random.uniform(-6, -1, (documents, 1)), 3, (documents, 30))
    truth = odds + random.logistic(size=odds.shape) > 0
    truth[np.arange(documents), odds.argmax(axis=1)] = True
    ids = [str(n) for n in range(documents)], [f"label {n}" for n in range(30)]
    rows, labels = np.nonzero(np.ones_like(truth))
    run = Run.from_pairs(*ids, rows, labels, transform(odds).ravel())
    return run, Run.from_pairs(*ids, *np.nonzero(truth), np.ones(truth.sum()))


def f1(threshold, run, gold):
    return evaluate(threshold.apply(run), gold, ["F1"])["F1"]


def held_out_f1(threshold, transform=lambda odds: odds):
    threshold.fit(*simulated(0, transform))
    return f1(threshold, *simulated(1, transform))


def test_a_given_cutoff_is_inclusive_and_is_not_fitted():
    run = Run.from_dict({"1": {"a": 0.5, "b": 0.4}, "2": {"a": 0.1}})
    cutoff = Cutoff(0.5)
    cutoff.fit(run, Run.from_dict({"1": {"a": 1, "b": 1}}))
    assert cutoff.apply(run).to_dict() == {"1": {"a": 0.5}, "2": {}}
    assert Cutoff(0.5, at_least=1).apply(run).to_dict() == {"1": {"a": 0.5}, "2": {"a": 0.1}}


def runs(values, min_size=0):
    ranking = st.dictionaries(st.sampled_from("abcde"), values, min_size=min_size)
    return st.fixed_dictionaries(dict.fromkeys("xyz", ranking)).map(Run.from_dict)


@pytest.mark.parametrize("measure", ["F1", "microF1", "accuracy"])
@given(runs(st.integers(-3, 3), min_size=1), runs(st.just(1)), st.integers(0, 2))
def test_no_score_is_a_better_cutoff_than_the_learned_one(measure, run, gold, at_least):
    def score(cutoff):
        return evaluate(Cutoff(cutoff, at_least).apply(run), gold, [measure])[measure]

    learned = best_cutoff(Judged.of(run, gold), at_least, measure)
    assert score(learned) == pytest.approx(max(map(score, set(run.scores))))


@pytest.mark.parametrize("intercept", ["f1", "least-squares"])
def test_the_dynamic_threshold_finds_the_gap_in_each_ranking(intercept):
    shapes = {"1": (9, 1, 1, 1), "2": (20, 20, 2, 2), "3": (1, 1, 1, 0.1)}
    run = Run.from_dict({d: dict(zip("abcd", s, strict=True)) for d, s in shapes.items()})
    gold = Run.from_dict({d: dict.fromkeys("abcd"[: int(d)], 1) for d in shapes})
    threshold = DynamicThreshold(intercept=intercept)
    threshold.fit(run, gold)
    assert threshold.apply(run).sizes.tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "transform", [lambda odds: odds, lambda odds: odds * 1e-9 - 500, lambda odds: np.exp(odds)]
)
def test_f1_comes_near_the_best_cutoff_on_true_odds_whatever_the_scale(transform):
    score = held_out_f1(ExpectedF1(), transform)
    assert score > held_out_f1(Cutoff(at_least=1)) - 0.01
    assert score > held_out_f1(Top()) + 0.1


@pytest.mark.parametrize("bias", [0, 4])
def test_a_set_is_the_top_of_its_ranking_and_overrated_labels_are_reranked_first(bias):
    def biased(odds):
        return odds + bias * (np.arange(30) % 2)

    dev_run, dev_gold = simulated(0, biased)
    run, gold = simulated(1, biased)
    chosen = mt.threshold(run, dev_run=dev_run, dev_gold=dev_gold)
    blind = mt.threshold(run, dev_run=dev_run, dev_gold=dev_gold, options={"f1.by-label": False})
    assert blind.to_dict() == run.top(blind.sizes).to_dict()
    if not bias:
        assert chosen.to_dict() == blind.to_dict()
        return
    assert evaluate(chosen, gold, ["F1"])["F1"] > evaluate(blind, gold, ["F1"])["F1"] + 0.05
    assert chosen.scores.mean() == pytest.approx(chosen.scores_in(gold).mean(), abs=0.05)


def test_f1_keeps_more_labels_when_the_run_lacks_gold_labels():
    run, gold = simulated(0)
    lacking = {d: {**labels, **dict.fromkeys("uvwxyz", 1)} for d, labels in gold.to_dict().items()}
    kept = []
    for truth in (gold, Run.from_dict(lacking)):
        threshold = ExpectedF1()
        threshold.fit(run, truth)
        kept.append(threshold.apply(run).sizes.mean())
    assert kept[1] > kept[0] + 0.5


def test_f1_gives_an_empty_set_only_if_the_dev_run_has_some():
    run = Run.from_dict({str(n): {"a": n % 2} for n in range(100)})
    for other, sizes in (({}, [0, 1]), ({"b": 1}, [1, 1])):
        threshold = ExpectedF1()
        threshold.fit(
            run, Run.from_dict({str(n): {"a": 1} if n % 2 else other for n in range(100)})
        )
        assert threshold.apply(run).sizes[:2].tolist() == sizes


@pytest.mark.parametrize("name", NAMES)
def test_a_loaded_threshold_gives_the_same_sets_in_any_batches(name):
    fitted, loaded = (registry.create("threshold", name, Settings()) for _ in range(2))
    fitted.fit(*simulated(0))
    json.dumps(fitted.save(), default=np.ndarray.tolist)
    loaded.load(fitted.save())
    run, _ = simulated(1, documents=60)
    singly = Run.concatenate(loaded.apply(run.take(np.array([row]))) for row in range(len(run)))
    assert singly.to_dict() == fitted.apply(run).to_dict()


any_runs = runs(st.floats(allow_nan=False, allow_infinity=False))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMES)
@given(any_runs, runs(st.just(1)), any_runs)
def test_any_dev_run_gives_subsets_of_any_run(name, dev, gold, run):
    threshold = registry.create("threshold", name, Settings())
    threshold.fit(dev, gold)
    chosen = threshold.apply(run)
    assert chosen.document_ids == run.document_ids
    assert chosen.scores_in(run, absent=np.nan).tolist() == chosen.scores.tolist()
    assert chosen.to_dict() == run.top(chosen.sizes).to_dict()
    assert len(threshold.apply(Run.from_dict({}))) == 0
