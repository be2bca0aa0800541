import pytest

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.labels import label_matrix, match_labels, resolve_labels
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Concept, Thesaurus

BASE = "http://example.org/v#"
THESAURUS = Thesaurus.from_concepts(
    [
        Concept(id=BASE + "1", label="State aid"),
        Concept(id=BASE + "2", label="Fish"),
        Concept(id=BASE + "3", label="Fish", deprecated=True, successors=(BASE + "2",)),
        Concept(id=BASE + "4", label="Cod", deprecated=True, successors=(BASE + "3",)),
        Concept(id=BASE + "5", label="Gone", deprecated=True),
    ]
)


def matched(*labels, thesaurus=THESAURUS, settings=None):
    corpus = [Document(id=str(number), labels=(label,)) for number, label in enumerate(labels)]
    corpus, thesaurus = match_labels(corpus, thesaurus, settings or Settings())
    return [document.labels[0] for document in corpus], corpus, thesaurus


@pytest.mark.parametrize(
    ("given", "spelled"),
    [
        ([BASE + "1", BASE + "2", "1"], [BASE + "1", BASE + "2", BASE + "1"]),
        (["1", "2", "state aid"], ["1", "2", "1"]),
        (["fish", "fish", "FISH", "1"], ["fish", "fish", "fish", "State aid"]),
    ],
)
def test_labels_take_the_spelling_that_the_documents_mostly_use(given, spelled):
    assert matched(*given)[0] == spelled


def test_documents_may_give_uris_for_bare_ids():
    bare = Thesaurus.from_concepts([Concept(id="1"), Concept(id="2")])
    assert matched(BASE + "1", thesaurus=bare)[2].ids == [BASE + "1", BASE + "2"]


def test_a_shared_segment_or_part_of_a_name_matches_nothing():
    ids = ["http://a.example/1", "http://b.example/1", "TCP/IP"]
    thesaurus = Thesaurus.from_concepts(Concept(id=identifier) for identifier in ids)
    assert thesaurus.find("1") is None and thesaurus.find("IP") is None


def test_unknown_labels_stay_as_gold_and_are_counted(files, caplog):
    labels, corpus, thesaurus = matched("1", "u:zzz")
    assert labels == ["1", "u:zzz"]
    assert label_matrix(corpus, thesaurus).sum(axis=1).tolist() == [1, 0]
    assert "labels not in the thesaurus: 1, such as 'u:zzz'" in caplog.text
    with pytest.raises(MltcError, match="u:zzz"):
        matched("1", "u:zzz", settings=Settings(strict=True))
    with pytest.raises(MltcError, match="No label of the documents is in the thesaurus"):
        matched("u:zzz")


def test_deprecated_labels_are_not_learned_but_can_pass_to_their_heirs(files, caplog):
    _, corpus, thesaurus = matched("3", "4", "5")
    assert label_matrix(corpus, thesaurus).nnz == 0
    assert "labels.successors=true" in caplog.text
    assert matched("3", "4", "5", settings=files.settings(successors=True))[0] == ["2", "2", "5"]


def test_labels_follow_their_ids_when_a_vocabulary_grows(files):
    for vocabulary in ("<u:b>\tbeer\n", "<u:a>\tale\n<u:b>\tbeer\n"):
        _, corpus, thesaurus = matched("u:b", thesaurus=files.thesaurus("v.tsv", vocabulary))
        assert [thesaurus.names[at] for at in label_matrix(corpus, thesaurus).indices] == ["beer"]


@pytest.mark.parametrize("name", ["qrels.test", "gold.txt", "gold.tsv", "-"])
def test_qrels_are_told_by_their_content(files, name):
    assert files.gold(name, "d1\t0\ta\t1\nd1\t0\tb\t0\n") == {"d1": {"a": 1, "b": 0}}


def test_gold_gets_one_spelling_and_keeps_its_grades(files):
    qrels = "d1 0 1 1\nd1 0 State%20aid 2\nd2 0 2 0\nd2 0 zzz 1\n"
    assert files.gold("-", qrels, THESAURUS) == {"d1": {"1": 2}, "d2": {"2": 0, "zzz": 1}}


def test_gold_documents_need_labels_but_no_text(files, caplog):
    assert files.gold("a.csv", "id,labels\na,x;y\nb,\n") == {"a": {"x": 1, "y": 1}, "b": {}}
    assert not caplog.text
    with pytest.raises(InputError, match="no document has a label"):
        files.gold("a.jsonl", '{"text": "a"}')


CLASSES = Thesaurus.from_concepts(
    [
        Concept(id="1", label="Ferries", notation="004.1", synonyms=("Boats", "Transport")),
        Concept(id="2", label="Roads", notation="004.10", names={"sv": ("Vägar", "Gator")}),
        Concept(id="3", label="U.S.", notation="1", synonyms=("Transport", "Roads")),
    ]
)


@pytest.mark.parametrize(
    ("label", "position"),
    [
        ("004.1", 0),
        ("004.10", 1),
        ("boats", 0),
        ("Vägar", 1),
        ("gator.", 1),
        ("Ferries.", 0),
        ("U.S.", 2),
        ("Roads", 1),
        ("Transport", None),
        ("4.1", None),
    ],
)
def test_a_label_matches_where_one_concept_fits(label, position):
    assert CLASSES.find(label) == position


def test_outputs_follow_notations_and_names():
    assert matched("004.1", "004.10", "1", thesaurus=CLASSES)[2].ids == ["004.1", "004.10", "1"]
    assert matched("Ferries.", "Vägar", thesaurus=CLASSES)[0] == ["Ferries", "Vägar"]


def test_labels_resolve_from_their_counts_alone(files, caplog):
    thesaurus, ids = resolve_labels({"1": 5, "state aid": 1, "zzz": 3}, THESAURUS, Settings())
    assert (thesaurus.ids[1], ids) == ("2", {"1": "1", "state aid": "1", "zzz": "zzz"})
    assert "labels not in the thesaurus: 3" in caplog.text


def test_rejected_labels_are_respelled_too():
    corpus, _ = match_labels([Document(labels=("1",), rejected=("FISH",))], THESAURUS, Settings())
    assert corpus[0].rejected == ("2",)
