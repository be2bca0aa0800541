from mltc_toolkit import Concept, Document, Thesaurus, extract
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.lemmas.feature import LemmaMatches
from mltc_toolkit.training.set import TrainingSet

THESAURUS = Thesaurus.from_concepts(Concept(id=n, label=n) for n in ("mouse", "goose", "cat"))


def corpus(*pairs):
    return [
        Document(id=str(n), text=text, labels=(label,)) for n, (text, label) in enumerate(pairs)
    ]


def test_a_name_is_found_in_a_form_that_has_another_stem():
    profiles = corpus(("one", "mouse"), ("two", "goose"), ("three", "cat"))
    flags = {"features": "lemmas", "candidates": "all", "normalize": "none", "language": "en"}
    table = extract(
        [Document(text="Mice fear mice")], profiles=profiles, thesaurus=THESAURUS, **flags
    )
    assert table.to_run(table.values[:, 0]).ranking(0) == {"mouse": 2, "goose": 0, "cat": 0}


def test_lemmas_suit_a_corpus_only_where_stems_miss_true_labels():
    def suits(*pairs):
        return LemmaMatches().suits(TrainingSet.of(corpus(*pairs * 5), THESAURUS, Settings()))

    assert suits(("Of mice", "mouse"), ("Wild geese", "goose"))
    assert not suits(("Of cats", "cat"), ("A wild goose", "goose"))
