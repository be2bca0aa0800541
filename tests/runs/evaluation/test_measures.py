import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer

import mltc_toolkit as mt
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.run import Run
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.trec import read_qrels, read_run
from mltc_toolkit.runs.evaluation import evaluate, per_document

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
        "macroP": metrics.precision_score(true, predicted, average="macro", **used),
        "macroR": metrics.recall_score(true, predicted, average="macro", **used),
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
    assert set(evaluate(run, gold, [*TREC_EVAL, "microP", "macroF1", "AUPRC"]).values()) == {0}


@given(runs(st.integers(-3, 3).map(float)), runs(st.just(1)))
def test_auprc_is_scikit_learns_average_precision_with_the_unranked_labels_missed(run, gold):
    pairs = [(label in gold[d], score) for d in run for label, score in run[d].items()]
    correct, scores = zip(*pairs, strict=True)
    recall = sum(correct) / sum(map(len, gold.values()))
    expected = recall and recall * metrics.average_precision_score(correct, scores)
    assert mt.evaluate(run, gold, measures="AUPRC")["AUPRC"] == pytest.approx(expected)


@pytest.mark.parametrize(("a", "b"), [(0.55, 1.5), (0.6, 2.6)])
def test_propensity_scored_measures_agree_with_napkinxc(a, b):
    napkin = pytest.importorskip("napkinxc.metrics")
    random, chances = np.random.default_rng(0), 0.8 ** np.arange(30)

    def draw(documents, fewest, most):
        sizes = random.integers(fewest, most + 1, documents)
        return [random.choice(30, n, False, chances / chances.sum()).tolist() for n in sizes]

    def named(lists):
        return {
            f"d{row}": {f"l{label}": len(own) - rank for rank, label in enumerate(own)}
            for row, own in enumerate(lists)
        }

    train, gold, run = [*draw(20, 1, 4), [29]], draw(200, 0, 7), draw(200, 0, 9)
    inverse = napkin.Jain_et_al_inverse_propensity(train, a, b)
    for name, theirs in ("PSP", napkin.psprecision_at_k), ("PSnDCG", napkin.psndcg_at_k):
        ours = mt.evaluate(
            named(run),
            named(gold),
            measures=[f"{name}@{k}" for k in range(1, 6)],
            train=named(train),
            options={} if a == 0.55 else {"propensity": {"a": a, "b": b}},
        )
        assert list(ours.values()) == pytest.approx(theirs(gold, run, inverse, k=5))


@given(runs(st.just(1)), runs(st.just(1)), st.dictionaries(labels, st.lists(labels, max_size=2)))
def test_hierarchical_measures_agree_with_brute_force(run, gold, parents):
    """The hierarchy may have several parents, loops, and gaps."""
    parents = {next(iter(gold["x"])): [], **parents}  # a thesaurus of other labels is refused

    def with_ancestors(own):
        grown = {*own, *(up for label in own for up in parents.get(label, ()) if up in parents)}
        return grown if grown == set(own) else with_ancestors(grown)

    predicted, true = (
        {(d, label) for d in side for label in with_ancestors(side[d])} for side in (run, gold)
    )
    both = len(predicted & true)
    expected = {
        "hP": both / len(predicted),
        "hR": both / len(true),
        "hF1": 2 * both / (len(predicted) + len(true)),
    }
    concepts = [mt.Concept(id=label, parents=tuple(up)) for label, up in parents.items()]
    ours = mt.evaluate(run, gold, measures=expected, thesaurus=concepts)
    assert dict(ours) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["P@0", "P@", "P@x", "bleu", ""])
def test_an_unknown_measure_lists_the_known_ones(name):
    run = Run.from_dict({"d": {"a": 1}})
    with pytest.raises(MltcError, match=r"Known: .*nDCG"):
        evaluate(run, run, [name])
