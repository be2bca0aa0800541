"""What embeddings of subwords and n-grams of names see, which whole words do not."""

from dataclasses import replace

import numpy as np
import pytest

from mltc_toolkit import (
    Classifier,
    Concept,
    Document,
    Thesaurus,
    extract,
    read_documents,
    read_thesaurus,
)
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.subwords.embeddings import useful_epochs
from mltc_toolkit.learners.solvers.dual_encoder import SCALE
from mltc_toolkit.training.set import TrainingSet

ALONE = {"features": "subwords", "retrievers": "subwords,unused-subwords"}


@pytest.fixture(scope="module")
def documents(examples):
    return list(read_documents(examples / "documents.jsonl"))


def test_embeddings_alone_suggest_and_explain_by_words(documents, examples):
    model = Classifier(thesaurus=examples / "thesaurus.ttl", options=ALONE).fit(documents)
    found = next(model.suggest(["The ferries will sail from the harbour"], top=3, explain=True))
    ferries = next(label for label in found.labels if label.name == "Ferries")
    assert "ferries" in ferries.explanation.words and "the" not in ferries.explanation.words


def test_update_gives_a_new_concept_a_vector_from_its_names(documents, examples):
    thesaurus = read_thesaurus(examples / "thesaurus.ttl")
    model = Classifier(thesaurus=thesaurus, options=ALONE).fit(documents)
    added = [
        Concept(id="u:night", label="Night ferries"),
        Concept(id="u:meals", label="School meals"),
    ]
    model.update(thesaurus=Thesaurus.from_concepts([*thesaurus, *added]))
    for text, wanted in (("A ferry sails at night", "u:night"), ("Meals at school", "u:meals")):
        ranked = [label.id for label in next(model.suggest([text], top=100)).labels]
        assert next(label for label in ranked if label.startswith("u:")) == wanted


@pytest.mark.parametrize(
    ("labels", "words", "epochs"), [(20, 20, 0), (1000, 30_000, 4), (10_000, 10_000, 10)]
)
def test_embeddings_are_trained_where_labels_are_rare_or_neighbours_fail(labels, words, epochs):
    thesaurus = Thesaurus.from_concepts([Concept(id=f"l{n}", label=f"l{n}") for n in range(labels)])
    corpus = [Document(text=f"w{n % words}", labels=(f"l{n % labels}",)) for n in range(30_000)]
    assert useful_epochs(TrainingSet.of(corpus, thesaurus, Settings())) == epochs


@pytest.fixture(scope="module")
def extractor(documents, examples):
    thesaurus = read_thesaurus(examples / "thesaurus.ttl")
    labelled = [
        replace(each, labels=tuple(thesaurus.ids[thesaurus.find(label)] for label in each.labels))
        for each in documents
    ]
    plan = Plan.of(["subword-words", "coherence"], Settings(), candidates="all")
    return Extractor.fit(plan, TrainingSet.of(labelled, thesaurus, plan.settings))


def unit(vectors):
    return vectors / np.linalg.norm(vectors.astype(float), axis=-1, keepdims=True)


def test_each_label_finds_its_own_word(extractor):
    words = ["ferries", "schools", "libraries"]
    batch = extractor.batch([Document(title=" ".join([*words, "ferries"])), Document()])
    pairs = batch.rows == 0
    embeddings = extractor.components.resources["subwords"]
    alone = embeddings.queries(extractor.batch([Document(title=word) for word in words]))
    labels = embeddings.labels.vectors[embeddings.labels.rows[batch.labels[pairs]]]
    cosines = unit(alone) @ unit(labels).T
    odds = np.exp(SCALE * (cosines - 0.5))
    shares = odds / (1 + odds.sum(axis=1, keepdims=True))
    second, best = np.sort(cosines, axis=0)[-2:].clip(min=0)
    expected = {"best": best, "second": second, "won": [1 + np.log(2), 1, 1] @ shares}
    expected["start-best"] = cosines[:2].max(axis=0).clip(min=0)
    for column, values in expected.items():
        found = batch.column("subword-words", column)
        assert found[pairs] == pytest.approx(values, abs=0.03)
        assert not found[~pairs].any()
    winners = batch.labels[np.argsort(-batch.column("subword-words", "best-won"))[:3]]
    assert {"Ferries", "Schools"} <= {batch.training.thesaurus.names[n] for n in winners}


def test_coherence_is_the_cosine_with_the_likely_labels(extractor):
    batch = extractor.batch([Document(text="The ferries will sail from the harbour")])
    labels = extractor.components.resources["subwords"].labels
    vectors = unit(labels.vectors[labels.rows[batch.labels]])
    expected = vectors @ unit(batch.column("subwords", "softmax") @ vectors)
    assert batch.column("coherence", "subwords") == pytest.approx(expected, abs=0.03)


def test_a_name_is_found_inside_a_compound():
    names = "Dampfschiff", "Eisenbahn", "Luftverkehr"
    thesaurus = Thesaurus.from_concepts([Concept(id=name, label=name) for name in names])
    profiles = [Document(text=f"Buch {n}", labels=(name,)) for n, name in enumerate(names)]
    asked = Document(title="Die Donaudampfschifffahrtsgesellschaft")
    flags = {"features": "name-ngrams", "candidates": "all", "normalize": "none", "language": "de"}
    table = extract([asked], profiles=profiles, thesaurus=thesaurus, **flags)
    shares = table.to_run(table.values.max(axis=1)).ranking(0)
    assert shares["Dampfschiff"] > 0.6 and shares["Eisenbahn"] == shares["Luftverkehr"] == 0
