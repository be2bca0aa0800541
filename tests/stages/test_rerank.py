import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Concept, Document, MltcError, read_run, rerank

RUN = {"d1": {"buses": 0.9, "ferries": 0.5, "trams": 0.1}, "d2": {"trams": 1.0}, "d3": {}}
DOCUMENTS = [Document(id=name, text=name, labels=("buses",)) for name in ("d3", "x", "d2", "d1")]


def never(document, concepts):
    pytest.fail("the scorer was called")


def test_the_scorer_gets_each_documents_best_concepts_once(tmp_path):
    thesaurus = [Concept(id=f"http://example.org/{name}", label=name.title()) for name in RUN["d1"]]
    calls = []

    def by_length(document, concepts):
        calls.append((document.text, document.labels, [concept.label for concept in concepts]))
        return [len(concept.label) for concept in concepts]

    output = tmp_path / "reranked.trec"
    run = rerank(RUN, DOCUMENTS, by_length, thesaurus=thesaurus, depth=2, output=output)
    assert calls == [("d1", (), ["Buses", "Ferries"]), ("d2", (), ["Trams"])]
    assert run.to_dict() == {
        "d1": {"ferries": 7, "buses": 5, "trams": 4},
        "d2": {"trams": 5},
        "d3": {},
    }
    assert read_run(output).ranking(0) == run.ranking(0)


@given(st.lists(st.sampled_from([-1e20, -1.0, 0.0, 1e-9, 1.0]), min_size=1, max_size=8))
def test_ties_and_the_rest_keep_the_runs_order(scores):
    labels = list("abcdefghij")
    run = {"d1": {label: -rank for rank, label in enumerate(labels)}}
    reranked = rerank(run, DOCUMENTS, lambda document, concepts: scores, depth=len(scores))
    head = sorted(labels[: len(scores)], key=lambda label: -scores[labels.index(label)])
    assert list(reranked.ranking(0)) == head + labels[len(scores) :]


@pytest.mark.parametrize("answer", [[1, 2], [1, 2, float("nan")], None, "yes", {"buses": 1}])
def test_a_wrong_answer_names_its_document(answer, tmp_path):
    with pytest.raises(MltcError, match="each of the 3 concepts of the document 'd1'"):
        rerank(RUN, DOCUMENTS, lambda document, concepts: answer, output=tmp_path / "run.trec")
    assert not list(tmp_path.iterdir())


def test_mistakes_are_found_before_the_first_call(tmp_path):
    with pytest.raises(MltcError, match="lack 1 of the run's 3, such as 'd3'"):
        rerank(RUN, DOCUMENTS[1:], never)
    with pytest.raises(MltcError, match="depth must be at least 1"):
        rerank(RUN, DOCUMENTS, never, depth=0)
    (path := tmp_path / "run.trec").write_text("d1 Q0 buses 1 0.9 tag\n")
    with pytest.raises(MltcError, match="would replace"):
        rerank(path, DOCUMENTS, never, output=path)
