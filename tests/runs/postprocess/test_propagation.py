import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.core.cooccurrence import Cooccurrence
from mltc_toolkit.core.run import Run
from mltc_toolkit.runs.evaluation import evaluate
from mltc_toolkit.runs.postprocess.propagation import FORMS, Propagation
from mltc_toolkit.runs.postprocess.tuning import tune_propagation


def gold(*sets):
    return Run.from_dict({str(n): dict.fromkeys(labels, 1) for n, labels in enumerate(sets)})


def counted(*sets):
    return Cooccurrence.from_run(gold(*sets))


def propagated(scores, counts, **settings):
    return Propagation(**settings).apply(Run.from_dict({"d": scores}), counts).ranking(0)


EXAMPLE = counted("AB", "AB", "AC", "ABC", "A")


@pytest.mark.parametrize("depth", [None, 10])
@pytest.mark.parametrize(
    ("form", "iterations", "expected"),
    [
        ("row", 1, (0.2531, 0.4186, 0.3283)),
        ("row", 2, (0.2748, 0.3783, 0.3469)),
        ("transposed", 1, (0.3470, 0.3936, 0.2594)),
        ("transposed", 2, (0.4070, 0.3495, 0.2435)),
        ("normalized", 1, (0.3125, 0.4160, 0.2715)),
        ("normalized", 2, (0.3667, 0.3746, 0.2588)),
    ],
)
def test_the_worked_example(form, iterations, expected, depth):
    result = propagated(
        {"A": 2, "B": 5, "C": 3}, EXAMPLE, form=form, iterations=iterations, depth=depth
    )
    assert [result[label] for label in "ABC"] == pytest.approx(expected, abs=6e-5)


LABELS = "ABCDEFG"
settings = st.fixed_dictionaries(
    {
        "alpha": st.sampled_from([0, 0.3, 0.7, 1]),
        "iterations": st.integers(1, 4),
        "depth": st.sampled_from([None, 1, 2, 10]),
        "form": st.sampled_from(FORMS),
    }
)
label_sets = st.lists(st.sets(st.sampled_from(LABELS[:-1])), min_size=1)


def rankings(scores):
    return st.dictionaries(st.sampled_from(LABELS), scores)


def by_the_formula(scores, sets, alpha, iterations, depth, form):
    assigned = np.array([[label in labels for label in LABELS] for labels in sets], float)
    pairs, counts = assigned.T @ assigned * (1 - np.eye(7)), assigned.sum(axis=0)
    divisors = {"row": counts[:, None], "transposed": counts, "normalized": pairs.sum(axis=0)}
    matrix = pairs / divisors[form].clip(min=1)
    ranked = sorted(scores.values(), reverse=True)
    floor = ranked[depth] if depth and depth < len(ranked) else min([0, *ranked])
    s = np.array([max(scores.get(label, floor) - floor, 0) for label in LABELS], float)
    for _ in range(iterations):
        s = alpha * s + (1 - alpha) * matrix @ s
        s /= s.sum() or 1
    return dict(zip(LABELS, s, strict=True))


@given(rankings(st.integers(-9, 9)), label_sets, settings)
def test_agrees_with_the_dense_formula(scores, sets, settings):
    expected = by_the_formula(scores, sets, **settings)
    result = propagated(scores, counted(*sets), **settings)
    assert result.keys() >= scores.keys()
    assert result == pytest.approx({label: expected[label] for label in result}, abs=1e-7)
    others = sorted((s for label, s in expected.items() if label not in scores and s), reverse=True)
    new = [score for label, score in result.items() if label not in scores]
    assert new == pytest.approx(others[: settings["depth"]])


@given(st.lists(rankings(st.floats(allow_nan=False, allow_infinity=False))), label_sets, settings)
def test_any_scores_stay_finite_and_documents_do_not_affect_each_other(documents, sets, settings):
    counts, run = counted(*sets), Run.from_dict({str(n): d for n, d in enumerate(documents)})
    together = Propagation(**settings).apply(run, counts)
    assert np.isfinite(together.scores).all()
    alone = [propagated(scores, counts, **settings) for scores in documents]
    assert list(together.to_dict().values()) == alone


def test_labels_without_a_score_come_last_in_their_input_order():
    result = propagated({"B": -1, "x": -2, "z": -3, "y": -4}, EXAMPLE, depth=1)
    assert list(result) == ["B", "A", "x", "z", "y"]
    assert len(set(np.float32(list(result.values())))) == 5


def test_the_runs_spelling_of_a_label_is_kept():
    result = propagated({"state%20aid": 1}, counted(["state aid", "tax"]))
    assert list(result) == ["state%20aid", "tax"]


def test_long_chains_do_not_overflow():
    result = propagated({"A": 1}, counted(LABELS), form="transposed", iterations=1000)
    assert list(result.values()) == pytest.approx([1 / 7] * 7)


def repeated(ranking, labels, times):
    run = Run.from_dict({str(n): ranking for n in range(times)})
    return run, gold(*[labels] * times)


@pytest.mark.parametrize("measure", ["P@2", "microP@2"])
def test_tuning_finds_a_gain_and_keeps_fixed_settings(measure):
    run, truth = repeated({"A": 1, "x": 0.9}, "AB", 9)
    tuned = tune_propagation(run, truth, counted("AB"), measure, {"form": "row"})
    assert (tuned.before, tuned.after, tuned.propagation.form) == (0.5, 1, "row")
    assert evaluate(tuned.propagation.apply(run, counted("AB")), truth, ["P@2"]) == {"P@2": 1}


def test_tuning_refuses_a_gain_that_could_be_chance():
    run, _ = repeated({"A": 1, "x": 0.9}, "AB", 9)
    tuned = tune_propagation(run, gold("AB", *["A"] * 8), counted("AB"), "P@2")
    assert tuned.after > tuned.before
    assert tuned.propagation.apply(run, counted("AB")).to_dict() == run.to_dict()


@pytest.mark.parametrize("measure", ["P@2", "countMAE"])
def test_tuning_leaves_a_run_that_it_cannot_improve(measure):
    run, truth = repeated({"A": 1, "x": 0.01}, "Ax", 1)
    tuned = tune_propagation(run, truth, EXAMPLE, measure)
    assert tuned.propagation.apply(run, EXAMPLE).to_dict() == run.to_dict()
