"""The rule that a task's labels call for, on simulated systems whose true odds are known."""

import json

import numpy as np
import pytest
from scipy.special import expit, softmax

import mltc_toolkit as mt
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.runs.postprocess.decision import Decision, Task

TREE = [
    mt.Concept(id="7"),
    mt.Concept(id="79", parents=("7",)),
    mt.Concept(id="79.1", parents=("79",)),
    mt.Concept(id="79.2", parents=("79",)),
    mt.Concept(id="78", parents=("7",)),
    mt.Concept(id="5"),
]


def as_runs(probabilities, truth):
    return mt.Run.from_array(probabilities), mt.Run.from_array(np.where(truth, 1, np.nan))


def independent(seed, mean):
    random = np.random.default_rng(seed)
    probabilities = expit(random.normal(mean, 2, (2000, 5)))
    return as_runs(probabilities, random.random(probabilities.shape) < probabilities)


def exclusive(seed):
    random = np.random.default_rng(seed)
    probabilities = softmax(random.normal(0, 1, (500, 5)), axis=1)
    return as_runs(probabilities, random.multinomial(1, probabilities))


def decision_for(run, gold, measure="auto", name="auto"):
    task = Task.of(gold.sizes, measure)
    threshold = task.threshold(name, Settings(), probabilities=True)
    fitted = Decision.fit(threshold, task, run, gold, probabilities=True)
    stored = json.loads(json.dumps(fitted.save(), default=np.ndarray.tolist))
    return Decision.load(stored, Settings())


@pytest.mark.parametrize("measure", ["auto", "F1", "microF1"])
def test_where_every_document_has_one_label_the_best_one_is_given(measure):
    run, _ = exclusive(1)
    chosen = decision_for(*exclusive(0), measure).apply(run)
    assert chosen.to_dict() == run.top(1).to_dict()


def test_a_threshold_that_the_user_has_set_is_not_overruled():
    run, gold = exclusive(0)
    assert set(decision_for(run, gold, name="top").apply(run).sizes) == {5}


def test_the_stage_learns_the_task_from_its_dev_run():
    dev_run, dev_gold = exclusive(0)
    run, _ = exclusive(1)
    chosen = mt.threshold(run, dev_run=dev_run, dev_gold=dev_gold)
    assert chosen.to_dict() == run.top(1).to_dict()


def test_each_measure_is_best_served_by_its_own_sets():
    measures = ["F1", "microF1", "accuracy"]
    run, gold = independent(1, mean=-2)
    sets = {measure: decision_for(*independent(0, -2), measure).apply(run) for measure in measures}
    for measure, scores in mt.evaluate(sets, gold, measures=measures).items():
        assert max(scores, key=scores.get) == measure


def test_where_most_documents_have_no_label_micro_f1_is_near_its_best():
    run, gold = independent(1, mean=-5.5)
    assert np.mean(gold.sizes == 0) > 0.85
    chosen = decision_for(*independent(0, -5.5)).apply(run)
    cutoffs = [run.where(run.scores > cutoff) for cutoff in np.arange(0.05, 0.6, 0.05)]
    ours, *others = mt.evaluate([chosen, *cutoffs], gold, measures="microF1")["microF1"].values()
    assert ours > max(others) - 0.02


def test_one_document_without_labels_does_not_make_the_uncertain_ones_empty():
    run, gold = exclusive(0)
    labels = gold.to_dict() | {"1": {}, "2": {"0": 1, "1": 1}}
    chosen = decision_for(run, mt.Run.from_dict(labels)).apply(run)
    assert chosen.sizes.min() == 1


@pytest.mark.parametrize(
    ("probability", "policy", "expected"),
    [
        (0.35, {}, {"79.1": 0.4}),
        (0.65, {}, {"79": 0.7}),
        (0.8, {}, {"7": 0.85}),
        (0.9, {}, {}),
        (0.25, {"exclude": "79.1"}, {"79.2": 0.3}),
        (0.35, {"exclude": "79.1"}, {"79": 0.7}),
        (0.8, {"only": "79"}, {}),
    ],
)
def test_backing_off_adds_up_the_classes_below(probability, policy, expected):
    run = {"d": {"79.1": 0.4, "79.2": 0.3, "78": 0.15, "5": 0.1, "unknown": 0.05}, "e": {}}
    chosen = mt.threshold(run, back_off=probability, thesaurus=TREE, **policy).to_dict()
    assert chosen == {"d": pytest.approx(expected), "e": {}}


def test_backing_off_combines_subjects_that_can_hold_together():
    run = {"d": {"79.1": 0.6, "79.2": 0.6, "5": 0.9}}
    chosen = mt.threshold(run, back_off=0.8, thesaurus=TREE)
    assert chosen.ranking(0) == pytest.approx({"79": 1 - 0.4 * 0.4})


def test_backing_off_refuses_scores_that_are_no_probabilities():
    with pytest.raises(mt.MltcError, match="--dev-run"):
        mt.threshold({"d": {"78": 12}}, back_off=0.7, thesaurus=TREE)
