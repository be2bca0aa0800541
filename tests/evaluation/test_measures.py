import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

from mltc_toolkit.core.run import Run
from mltc_toolkit.errors import MltcError
from mltc_toolkit.evaluation import evaluate, paired_t_test, per_document, per_label
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats.runs.trec import read_qrels, read_run

TREC_EVAL = {
    "P@5": "P_5",
    "R@5": "recall_5",
    "nDCG@5": "ndcg_cut_5",
    "nDCG": "ndcg",
    "MAP": "map",
    "MAP@5": "map_cut_5",
    "MRR": "recip_rank",
    "RP": "Rprec",
    "P": "set_P",
    "R": "set_recall",
    "F1": "set_F",
}
labels = st.sampled_from(["9", "10", "a", "B", "é", "v#1", "c", "d"])


def runs(values):
    return st.fixed_dictionaries(dict.fromkeys("xyz", st.dictionaries(labels, values, min_size=1)))


@given(runs(st.integers(-2, 2).map(float)), runs(st.integers(0, 3)))
def test_tied_and_graded_runs_score_as_in_trec_eval(run, gold):
    expected = pytrec_eval.RelevanceEvaluator(gold, set(TREC_EVAL.values())).evaluate(run)
    for ours, theirs in TREC_EVAL.items():
        values = per_document(Run.from_dict(dict(reversed(run.items()))), Run.from_dict(gold), ours)
        assert values == pytest.approx([expected[document][theirs] for document in gold]), ours


def test_trec_evals_own_sample(data):
    folder = data / "formats" / "trec_eval"
    lines = (line.split() for line in (folder / "out.test.a").read_text().splitlines())
    expected = {name: value for name, _, value in lines}
    run = read_run(InputFile(folder / "results.test"))
    scores = evaluate(run, read_qrels(InputFile(folder / "qrels.test")), TREC_EVAL)
    assert {TREC_EVAL[name]: f"{value:.4f}" for name, value in scores.items()} == {
        name: expected[name] for name in TREC_EVAL.values()
    }


@given(runs(st.just(1)), runs(st.just(1)))
def test_set_measures_agree_with_scikit_learn(run, gold):
    binarizer = MultiLabelBinarizer().fit([*run.values(), *gold.values(), ["-", "+"]])
    predicted, true = (binarizer.transform(side[d] for d in "xyz") for side in (run, gold))
    used = {"labels": np.flatnonzero((predicted + true).sum(axis=0)), "zero_division": 0}
    expected = {
        "F1": metrics.f1_score(true, predicted, average="samples", **used),
        "microP": metrics.precision_score(true, predicted, average="micro", **used),
        "microR": metrics.recall_score(true, predicted, average="micro", **used),
        "microF1": metrics.f1_score(true, predicted, average="micro", **used),
        "macroF1": metrics.f1_score(true, predicted, average="macro", **used),
        "exact": metrics.accuracy_score(true, predicted),
        "countMAE": metrics.mean_absolute_error(true.sum(axis=1), predicted.sum(axis=1)),
        "countRMSE": metrics.root_mean_squared_error(true.sum(axis=1), predicted.sum(axis=1)),
        "countExact": metrics.accuracy_score(true.sum(axis=1), predicted.sum(axis=1)),
    }
    assert evaluate(Run.from_dict(run), Run.from_dict(gold), expected) == pytest.approx(expected)


def test_rp_divides_by_the_most_hits_possible_and_f1_judges_the_first_k():
    run = Run.from_dict({"d": {"a": 3, "x": 2, "b": 1}})
    gold = Run.from_dict({"d": {"a": 1, "b": 1, "unknown": 1}})
    assert evaluate(run, gold, ["RP@2", "RP@5", "F1@2", "microF1@1"]) == pytest.approx(
        {"RP@2": 1 / 2, "RP@5": 2 / 3, "F1@2": 2 / 5, "microF1@1": 2 / 4}
    )


def test_a_missing_document_scores_zero_but_two_empty_sets_have_an_f1_of_one():
    run = Run.from_dict({"unjudged": {"a": 1}, "d%201": {"a": 1}})
    gold = Run.from_dict({"d2": {"b": 1}, "d 1": {"a": 1}, "none": {}})
    assert per_document(run, gold, "P@1").tolist() == [0, 1, 0]
    assert per_document(run, gold, "F1").tolist() == [0, 1, 1]


def test_a_run_without_labels_scores_zero():
    run, gold = Run.from_dict({"d": {}}), Run.from_dict({"d": {"a": 1}})
    assert set(evaluate(run, gold, [*TREC_EVAL, "microP", "macroF1"]).values()) == {0}


def test_figures_by_label():
    run = Run.from_dict({"1": {"a": 1, "state%20aid": 1}, "2": {"a": 1}})
    gold = Run.from_dict({"1": {"state aid": 1}, "2": {"a": 1, "state aid": 1, "no": 0}})
    assert list(per_label(run, gold).items()) == [
        ("state%20aid", {"gold": 2, "predicted": 1, "correct": 1, "P": 1, "R": 0.5, "F1": 2 / 3}),
        ("a", {"gold": 1, "predicted": 2, "correct": 1, "P": 0.5, "R": 1, "F1": 2 / 3}),
    ]


@pytest.mark.parametrize("name", ["P@0", "P@", "P@x", "bleu", ""])
def test_an_unknown_measure_lists_the_known_ones(name):
    run = Run.from_dict({"d": {"a": 1}})
    with pytest.raises(MltcError, match=r"Known: .*nDCG"):
        evaluate(run, run, [name])


def test_t_tests_agree_with_scipy():
    values, baseline = np.random.default_rng(0).random((2, 40))
    for tails, alternative in ((1, "greater"), (2, "two-sided")):
        expected = stats.ttest_rel(values, baseline, alternative=alternative).pvalue
        assert paired_t_test(values, baseline, tails) == pytest.approx(expected)


def test_t_tests_without_variance_are_finite():
    ones, zeros = np.ones(3), np.zeros(3)
    assert paired_t_test(ones, ones) == paired_t_test(ones[:1], zeros[:1]) == 1
    assert (paired_t_test(ones, zeros, 1), paired_t_test(zeros, ones, 1)) == (0, 1)
