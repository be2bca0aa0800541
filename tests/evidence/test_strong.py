from dataclasses import replace

import pytest

from mltc_toolkit import Concept, Document, Thesaurus
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.extractor import Extractor
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.training.set import TrainingSet

THESAURUS = Thesaurus.from_concepts(
    [
        Concept(id="food", label="food"),
        Concept(id="fish", label="sea fish (food)", synonyms=("cod",), parents=("food",)),
        Concept(id="wine", label="red wine", parents=("food",)),
        Concept(id="tax", label="tax"),
    ]
)
CORPUS = [
    Document(id="1", title="cod quota", text="cod nets", labels=("fish", "tax"), date="2001"),
    Document(id="2", title="cod boats", text="nets at sea", labels=("fish", "tax"), date="2002"),
    Document(id="3", title="grapes", text="red wine and cod", labels=("wine",), date="2010"),
]


def values(document, corpus=CORPUS):
    plan = Plan.of(["strong", "popularity"], Settings(), normalization="none")
    extractor = Extractor.fit(plan, TrainingSet.of(corpus, THESAURUS, Settings()))
    table = extractor.table([document])
    rows = zip(table.labels, table.values.tolist(), strict=True)
    return {THESAURUS.ids[at]: dict(zip(table.feature_names, row, strict=True)) for at, row in rows}


def test_neighbours_vote_for_their_labels():
    found = values(replace(CORPUS[2], id="new"))
    assert found["wine"]["neighbours-text:closest"] == pytest.approx(1)
    assert found["wine"]["neighbours-text:rank"] == 1
    assert found["fish"]["neighbours-text:rank"] == 0.5
    assert found["wine"]["neighbours-text:broad"] + found["fish"][
        "neighbours-text:broad"
    ] == pytest.approx(1)


def test_names_match_by_phrase_synonym_and_share():
    found = values(Document(id="new", title="Cod", text="wine that is red, sea fish and food"))
    fish, wine = found["fish"], found["wine"]
    assert (fish["names:title-name"], fish["names:title-any"]) == (0, 1)
    assert fish["names:text-name"] == pytest.approx(1)
    assert (fish["names:phrases"], fish["names:first"]) == (2, 1)
    assert (wine["names:phrases"], wine["names:text-name"]) == (0, pytest.approx(1))
    assert found["food"]["popularity"] == 0, "a label without documents is proposed by its name"


def test_support_comes_from_companions_and_relatives():
    found = values(Document(id="new", title="cod quota", text="nets food"))
    assert found["tax"]["support:given-max"] > 0 == found["wine"]["support:given-max"]
    assert found["food"]["support:child"] > found["wine"]["support:sibling"] > 0
    assert found["tax"]["support:sibling"] == 0


def test_recency_prefers_labels_in_use_and_marks_a_missing_date():
    late = values(Document(id="new", text="cod", date="2011"))
    assert late["wine"]["recency:gap"] < late["fish"]["recency:gap"]
    assert late["wine"]["recency:near"] > late["fish"]["recency:near"]
    assert values(Document(id="new", text="cod"))["wine"]["recency:gap"] == -1
