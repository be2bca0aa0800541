"""The rules for analyzers, representations and scorers."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace

import numpy as np

from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.scorers.base import Postings
from mltc_toolkit.testing.features import check_feature
from mltc_toolkit.testing.rules import ON_THREADS, expect, expect_finite, expect_same, rule
from mltc_toolkit.testing.samples import NEW, THESAURUS, TRAINING
from mltc_toolkit.text.analyzers import Analyzer
from mltc_toolkit.text.representations import DocumentRepresentation, LabelRepresentation
from mltc_toolkit.training.set import TrainingSet


def check_analyzer(name: str, settings: Settings) -> None:
    texts = [document.full_text for document in NEW]

    def analyse(analyzer: Analyzer, text: str) -> list[str]:
        words = analyzer.words(text)
        expect(isinstance(words, list), f"`words` returned a {type(words).__name__}")
        terms = list(map(analyzer.term, words))
        for found in (*words, *terms):
            expect(isinstance(found, str), repr(found))
        return terms

    first = registry.create("analyzer", name, settings)
    second = registry.create("analyzer", name, settings)
    with rule("`words` must give a list of strings for any text, and `term` a string for each."):
        expected = {text: analyse(first, text) for text in texts}
        expect(any(map(any, expected.values())), "no text has a term")
    with rule("A text's terms must be the same every time, whatever was analysed before it."):
        expect_same({text: analyse(second, text) for text in texts[::-1]}, expected)
    with rule(ON_THREADS), ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda text: analyse(first, text), texts)
        expect_same(dict(zip(texts, found, strict=True)), expected)


def check_representation(name: str, settings: Settings) -> None:
    representation = registry.create("representation", name, settings)
    with rule("It must be a DocumentRepresentation or a LabelRepresentation."):
        expect(isinstance(representation, DocumentRepresentation | LabelRepresentation), "neither")
    if isinstance(representation, LabelRepresentation):
        with rule("It must give one text, or one row of counts, for each concept."):
            counts = representation.counts(TrainingSet.of(TRAINING, THESAURUS, settings)).counts
            expect_same(counts.shape[0], len(THESAURUS), "rows")
        check_feature(f"bm25:text:{name}", settings)
        return
    with rule("`text` must give a string for any document, an empty one too."):
        for document in NEW:
            text = representation.text(document)
            expect(isinstance(text, str), repr(text))
    with rule("`text` must depend on nothing but the document, and not on its labels."):
        for document in NEW:
            unlabelled = replace(document, labels=())
            expect_same(representation.text(unlabelled), representation.text(document))
    check_feature(f"bm25:{name}:label-text", settings)


def check_scorer(name: str, settings: Settings) -> None:
    scorer = registry.create("scorer", name, settings)
    # Three labels. One term is in all of them, and each of the others in one.
    postings = Postings(
        count=np.array([1.0, 2, 400, 1, 600]),
        length=np.array([1.0, 3, 984, 3, 984]),
        labels_with_term=np.array([3, 3, 3, 1, 1]),
        collection_count=np.array([403.0, 403, 403, 1, 600]),
        labels=3,
        tokens=1004,
    )
    for short_query in (False, True):
        with rule("`weights` must give a finite number for each match."):
            given = deepcopy(postings)
            expect_finite(scorer.weights(given, short_query), (5,))
        with rule("`weights` must leave the postings as they are."):
            expect_same(vars(given), vars(postings))
        with rule("`weights` must take postings without a match, as when no label has a parent."):
            none = np.empty(0)
            expect_finite(scorer.weights(Postings(none, none, none, none, 0, 0), short_query), (0,))
    check_feature(f"{name}:text:label-text", settings)
