"""The rules for rankers, and for the thresholds that cut their rankings."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.runs.postprocess.base import Threshold
from mltc_toolkit.testing.rules import RESTORES, expect, expect_finite, expect_same, rule, stored
from mltc_toolkit.testing.samples import table


def check_ranker(name: str, settings: Settings) -> None:
    def new(jobs: int = 1) -> Ranker:
        return registry.create("ranker", name, replace(settings, jobs=jobs))

    ranker = new()
    training = table(40, seed=1)
    test = table(12, seed=2)
    with rule("`train` must learn from a table, and leave it as it is."):
        given = deepcopy(training)
        ranker.train(given)
        expect(np.array_equal(given.values, training.values), "other values")
        expect(np.array_equal(given.grades, training.grades), "other grades")
    with rule("`score` must give an array with a finite number for each row."):
        expected = ranker.score(test)
        expect(isinstance(expected, np.ndarray), f"a {type(expected).__name__}")
        expect_finite(expected, test.grades.shape)
    with rule("`score` must not look at the grades, and give the same numbers every time."):
        expect_same(ranker.score(replace(test, grades=0 * test.grades)), expected)
    with rule("Higher scores must go to the relevant rows, on an easy table."):
        relevant = expected[test.grades > 0].mean()
        others = expected[test.grades == 0].mean()
        expect(relevant > others, f"their mean is {relevant:.4g}, and the others' {others:.4g}")
    with rule("A document's scores must not depend on the other documents in the table."):
        alone = [ranker.score(test.take(np.array([row]))) for row in range(len(test))]
        expect_same(np.concatenate(alone), expected)
    with rule("`weights` must give None or a number for each feature."):
        if (weights := ranker.weights()) is not None:
            expect_finite(weights, test.values.shape[1:])
    with rule("`contributions` must give None or a number for each row and feature."):
        if (shares := ranker.contributions(test.values)) is not None:
            expect_finite(shares, test.values.shape)
    with rule("`loads` must restore the text that `dumps` returned."):
        text = ranker.dumps()
        expect(isinstance(text, str), f"a {type(text).__name__}")
        loaded = new()
        with stored({"ranker": text}) as state:
            loaded.loads(state["ranker"])
        expect_same(loaded.score(test), expected)
    with rule("`loads` must raise ValueError for a damaged text."):
        for damaged in ("", "not a model"):
            with suppress(ValueError, MltcError):
                new().loads(damaged)
                expect(False, f"it took {damaged!r}")
    with rule("The same table and `settings.seed` must give the same scores, on any cores."):
        other = new(jobs=2)
        other.train(training)
        expect_same(other.score(test), expected)
    with rule("`train` must take a validation table, which it may ignore."):
        other.train(table(30, seed=3), table(10, seed=4))
        expect_finite(other.score(test), test.grades.shape)
    with rule("`train` must forget an earlier `train`: methods train once for each fold."):
        other.train(training)
        expect_same(other.score(test), expected)


def check_threshold(name: str, settings: Settings) -> None:
    def fitted(seed: int, threshold: Threshold | None = None) -> Threshold:
        threshold = threshold or registry.create("threshold", name, settings)
        dev = table(40, seed)
        threshold.fit(_ranking(dev), dev.to_run(dev.grades).relevant())
        return threshold

    run = _ranking(table(12, seed=2))
    run = run.where(run.rows != 3)  # one document has no labels
    with rule("`fit` must learn from a run and its gold labels."):
        threshold = fitted(1)
    with rule(
        "`apply` must keep every document, one without labels too, and choose among its labels, "
        "whatever the sign of their scores."
    ):
        for given in (run.rescored(100 * run.scores - 70), run):
            chosen = threshold.apply(given)
            expect_same(list(chosen.document_ids), list(given.document_ids))
            expect_finite(chosen.scores, chosen.labels.shape)
            expect(np.isfinite(chosen.scores_in(given, np.nan)).all(), "a label that the run lacks")
        expected = chosen.to_dict()
    with rule("A run must get the same labels every time."):
        expect_same(threshold.apply(run).to_dict(), expected)
    with rule("A document's labels must not depend on the other documents in the run."):
        alone = (threshold.apply(run.take(np.array([row]))) for row in range(len(run)))
        expect_same(Run.concatenate(alone).to_dict(), expected)
    with rule("The same run and `settings.seed` must teach the same, whatever was fitted before."):
        expect_same(fitted(1, fitted(3)).apply(run).to_dict(), expected)
    with rule("Unless `learns` is true, `apply` must work without `fit`."):
        unfitted = registry.create("threshold", name, settings)
        if not unfitted.learns:
            expect_same(unfitted.apply(run).to_dict(), expected)
    with rule(RESTORES), stored(threshold.save()) as state:
        loaded = registry.create("threshold", name, settings)
        loaded.load(state)
        expect_same(loaded.apply(run).to_dict(), expected)


def _ranking(rows: FeatureTable) -> Run:
    return rows.to_run(rows.values[:, :2].mean(axis=1))
