from mltc_toolkit import Classifier, Concept
from mltc_toolkit.evidence.definitions.index import key_phrases

CONCEPTS = [
    Concept(id="a", label="Class A", definition="Ferries, harbours and other matters of shipping"),
    Concept(id="b", label="Class B", definition="Teachers, pupils and other matters of schooling"),
    Concept(id="c", label="Beekeeping"),
]


def best(model, text):
    return next(model.suggest([text], top=1, explain=True)).labels[0]


def test_key_phrases_lie_between_punctuation_and_short_words():
    assert key_phrases("Care of the sick, HIV (see also blood tests)") == [
        "Care",
        "sick",
        "HIV",
        "also blood tests",
    ]


def test_without_documents_a_definition_finds_its_label_and_names_still_count(tmp_path):
    Classifier(thesaurus=CONCEPTS, language="en").fit([]).save(tmp_path / "m")
    model = Classifier.load(tmp_path / "m")
    found = best(model, "The new ferry will leave the harbour at noon")
    assert found.id == "a" and {"ferry", "harbour"} <= set(found.explanation.words)
    assert best(model, "A teacher retires, and her pupils sing").id == "b"
    assert best(model, "Beekeeping for beginners").id == "c"
