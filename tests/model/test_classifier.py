import random
import signal
import threading
from contextlib import contextmanager
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone

from mltc_toolkit import Classifier, Concept, Document, MltcError, Run, Thesaurus, read_documents
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.progress import display
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.evidence.extraction.plan import Plan
from mltc_toolkit.evidence.recency import Recency
from mltc_toolkit.learners.rankers.classifier_trees import ClassifierTrees
from mltc_toolkit.model.methods.held_out import Folds, HeldOut
from mltc_toolkit.training.set import TrainingSet


@pytest.fixture(scope="module")
def corpus(examples):
    return list(read_documents(examples / "documents.jsonl"))


@pytest.fixture(scope="module")
def folder(corpus, examples, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "stack"
    Classifier(thesaurus=examples / "thesaurus.ttl").fit(corpus[:250]).save(path)
    return path


@pytest.fixture
def model(folder):
    return Classifier.load(folder)


def ranking(model, text, top=5):
    return [label.id for label in next(model.suggest([text], top=top)).labels]


def test_it_labels_new_documents_far_better_than_chance(model, corpus):
    assert model.score(corpus[250:]) > 0.55
    assert model.scores_["F1"] == pytest.approx(model.score(corpus[250:]), abs=0.12)


def test_probabilities_add_up_to_about_the_number_of_true_labels(model, corpus):
    expected = sum(
        label.score for found in model.suggest(corpus[250:], top=60) for label in found.labels
    )
    assert expected == pytest.approx(sum(len(d.labels) for d in corpus[250:]), rel=0.2)


def test_no_training_row_sees_its_own_labels(corpus):
    """Each document gets a label of its own, which only a leak could give any documents."""
    own = [replace(d, labels=(*d.labels, d.title)) for d in corpus[:60]]
    own, thesaurus = match_labels(own, None, Settings())
    plan = Plan.of(["strong", "popularity"], Settings(), normalization="none")
    training = TrainingSet.of(own, thesaurus, Settings())
    folds = Folds(plan.splitter(training).folds(5, seed=0), newest=np.empty(0, int))
    fitted, _ = HeldOut.of(plan, training, folds)
    table, held = fitted.rows_of(np.arange(60)), fitted.documents
    columns = ["popularity", "neighbours-text:closest", "neighbours-title:closest", "linear:text"]
    evidence = table.to_run(abs(table.select(columns).values).sum(axis=1)).to_dict()
    assert [evidence[d.id].get(d.title, 0) for d in held] == [0] * 60
    assert sum(d.title in evidence[d.id] for d in held) > 50


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_does_not_wait_for_the_trees(corpus, monkeypatch, jobs):
    trees, interrupted = [], threading.Event()

    def interrupt(*_):
        interrupted.set()
        raise KeyboardInterrupt

    @contextmanager
    def bar(description, total):
        def grow(steps):
            trees.append(total)
            if len(trees) == 3:
                signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
                assert interrupted.wait(60)

        yield grow if description == "Growing trees" else lambda steps: None

    monkeypatch.setattr(ClassifierTrees, "rounds", lambda *_: 20_000)
    handler, token = signal.signal(signal.SIGINT, interrupt), display.set(bar)
    try:
        with pytest.raises(KeyboardInterrupt):
            Classifier(jobs=jobs).fit(corpus[:40])
    finally:
        signal.signal(signal.SIGINT, handler)
        display.reset(token)
    assert 3 <= len(trees) < 20_000


def test_documents_with_many_labels_get_enough_candidates():
    draw = random.Random(0)
    topics = [draw.randrange(3) for _ in range(60)]
    texts = [f"{['rail', 'fish', 'tax'][topic]} case{at}" for at, topic in enumerate(topics)]
    labels = [[f"{topic}-{at}" for at in range(70)] for topic in topics]
    assert Classifier().fit(texts, labels).score(texts, labels) > 0.95


@pytest.mark.parametrize("method", ["stack", "ltr", "ltr-lean"])
@pytest.mark.parametrize("size", [5, 50])
def test_plain_lists_without_titles_dates_or_thesaurus(corpus, method, size, tmp_path):
    texts, labels = [d.text for d in corpus[:size]], [d.labels for d in corpus[:size]]
    model = clone(Classifier(method)).fit(texts, labels)
    predicted = model.predict([*texts, ""])
    assert all(predicted[:-1]) and not predicted[-1]
    assert set(labels[0]) & set(ranking(model, texts[0], 10))
    model.save(tmp_path / "model")
    assert Classifier.load(tmp_path / "model").predict([*texts, ""]) == predicted


def test_a_script_without_spaces():
    topics = {"fish": "漁業漁船水産資源", "rail": "鉄道列車駅舎線路", "tax": "税金課税申告所得"}
    draw = random.Random(0)
    labels = [[draw.choice(list(topics))] for _ in range(50)]
    texts = [
        "".join(f"{topics[own][at : at + 2]}について" for at in draw.sample([0, 2, 4, 6], 2))
        for (own,) in labels
    ]
    model = Classifier(language="ja").fit(texts, labels)
    assert model.predict(["新しい列車と線路", "所得の申告"]) == [["rail"], ["tax"]]


def test_a_label_without_documents_is_suggested_by_its_name(model, examples):
    bees = list(read_documents(examples / "new-documents.jsonl"))[-1]
    assert "beekeeping" in ranking(model, bees, 3)


def test_an_explanation_names_features_words_and_documents(model, corpus):
    text = "The ferry timetable changes: fewer crossings to the island in winter."
    best = next(model.suggest([text], top=1, explain=True)).labels[0]
    assert best.id == "ferries"
    strongest = next(iter(best.explanation.features))
    assert strongest in ("linear", "names", "neighbours-text", "subwords")
    assert "ferry" in best.explanation.words
    ferries = {d.id: d.title for d in corpus if "ferries" in d.labels}
    assert (
        [ferries[d.id] for d in best.explanation.documents]
        == [d.title for d in best.explanation.documents]
        != []
    )


def test_a_model_can_leave_out_ids_and_titles(corpus, tmp_path, stored_bytes):
    model = Classifier("ltr-lean", options={"keep_titles": False}).fit(corpus[:40])
    model.update(corpus[40:42], remove=[corpus[0].id]).save(tmp_path / "m")
    stored = stored_bytes(tmp_path / "m")
    assert corpus[1].labels[0].encode() in stored
    assert not any(d.id.encode() in stored or d.title.encode() in stored for d in corpus[:42])


def test_added_documents_teach_and_removed_ones_are_forgotten(model):
    text = "Gribbles and teredo bore into the groynes."
    assert "libraries" not in ranking(model, text)
    added = [
        Document(id=f"new{at}", text=f"{text} Case {at}.", labels=("libraries",)) for at in range(4)
    ]
    assert ranking(model.update(added), text)[0] == "libraries"
    moved = [replace(document, labels=("tidal-power",)) for document in added]
    assert ranking(model.update(moved), text)[0] == "tidal-power"
    assert "libraries" not in ranking(model, text)
    assert "tidal-power" not in ranking(model.update(remove=[d.id for d in added]), text)


def test_a_changed_thesaurus_adds_renames_and_removes(model, corpus, tmp_path):
    before = [model.predict([d]) for d in corpus[250:] if "ferries" not in ranking(model, d, 15)]
    others = [d for d in corpus[250:] if "ferries" not in ranking(model, d, 15)]
    kept = [c for c in model.thesaurus_ if not c.id.endswith("/ferries")][::-1]
    kept = [replace(c, label="Visitors") if c.id.endswith("/tourism") else c for c in kept]
    new = Concept(id="http://example.org/topics/airships", label="Airships")
    model.update(thesaurus=Thesaurus.from_concepts([new, *kept])).save(tmp_path / "m")
    model = Classifier.load(tmp_path / "m")
    assert "airships" in ranking(
        model, Document(id="a", title="Airships", text="Airships moor here."), 3
    )
    assert "ferries" not in ranking(model, "The ferry timetable and ferry fares", 60)
    assert model.thesaurus_.names[model.thesaurus_.index["tourism"]] == "Visitors"
    same = [model.predict([d]) == old for d, old in zip(others, before, strict=True)]
    assert np.mean(same) > 0.7


def test_a_renamed_concept_is_not_trusted_as_its_old_name_was():
    def mention(word, labels):
        return [Document(text=f"{word} case{n} note{n % 3}", labels=labels) for n in range(10)]

    def precision():
        table = model._model.method._extractor.table([Document(text="cod pike haddock")])
        return table.to_run(table.select(["names:text-precision"]).values[:, 0]).ranking(0)

    concepts = [Concept(id=name) for name in ("cod", "pike", "tax")]
    corpus = mention("cod", ("cod",)) + mention("pike", ("tax",))
    model = Classifier(thesaurus=concepts).fit(corpus)
    assert precision()["cod"] > 0.9
    model.update(thesaurus=[Concept(id="cod", label="haddock"), *concepts[1:]])
    assert precision()["cod"] == pytest.approx(precision()["pike"], abs=0.1)


def test_rejected_labels_are_not_given_to_that_text_again(model, corpus, tmp_path):
    document = corpus[260]
    wrong = tuple(ranking(model, document, 3))
    similar = replace(document, text=f"{document.text} Councillors will discuss it on Monday.")

    def total(model):
        return sum(score for label, score in scores(model, [similar]) if label in wrong)

    before = total(model)
    model.update([replace(document, labels=("libraries",), rejected=wrong)]).save(tmp_path / "m")
    model = Classifier.load(tmp_path / "m")
    pasted = replace(document, id="other", text=document.text.upper())
    assert not {*wrong} & {*ranking(model, pasted, 60)}
    assert total(model) < 0.8 * before
    assert {*wrong} <= {*ranking(model.update(remove=[document.id]), document, 10)}


def test_without_a_thesaurus_an_update_may_bring_new_labels(corpus):
    model = Classifier("ltr-lean").fit(
        [d.text for d in corpus[:50]], [d.labels for d in corpus[:50]]
    )
    model.update(["gribbles in groynes"] * 3, [["woodworm"]] * 3)
    model.update(remove=[53])
    assert "woodworm" in ranking(model, "gribbles in groynes")


def scores(model, documents):
    return [(s.id, s.score) for found in model.suggest(documents, top=5) for s in found.labels]


def test_the_former_thesaurus_undoes_a_partial_one(model, corpus, examples, tmp_path, caplog):
    before = model.score(corpus[250:])
    model.update(thesaurus=["ferries", "tourism"]).save(tmp_path / "m")
    assert "brings them back" in caplog.text
    model = Classifier.load(tmp_path / "m")
    assert {label for own in model.predict(corpus[250:]) for label in own} <= {"ferries", "tourism"}
    model.update(thesaurus=examples / "thesaurus.ttl")
    # The labels are trained again, so those near the threshold may fall on its other side.
    assert model.score(corpus[250:]) == pytest.approx(before, abs=0.04)


def test_an_interrupted_update_changes_nothing(model, corpus, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    before = scores(model, corpus[250:])
    monkeypatch.setattr(Recency, "update", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.update(corpus[250:], remove=[corpus[0].id])
    assert scores(model, corpus[250:]) == before


def test_documents_read_without_ids_replace_none(corpus, tmp_path, caplog):
    model = Classifier().fit([d.text for d in corpus[:30]], [d.labels for d in corpus[:30]])
    (tmp_path / "new.tsv").write_text("gribbles\t<woodworm>\nteredo\t<woodworm>\n")
    with caplog.at_level("INFO", "mltc_toolkit"):
        unrelated = Document(id="31", text="groynes", none_applies=True)
        model.update([*read_documents(tmp_path / "new.tsv"), unrelated])
    assert "3 added, 0 replaced" in caplog.text


def test_a_loaded_model_can_be_fitted_again_as_it_was(corpus, tmp_path):
    options = {"features": ["linear", "names"], "linear": {"c": 2}}
    model = Classifier(options=options).fit(corpus[:40])
    model.save(tmp_path / "m")
    again = clone(Classifier.load(tmp_path / "m"))
    assert again.options == {"stack.features": "linear,names", "linear.c": 2}
    assert scores(again.fit(corpus[:40]), corpus[40:50]) == scores(model, corpus[40:50])


def test_options_of_parts_that_the_model_lacks_are_reported(corpus, caplog):
    Classifier(options={"bm25.b": 0.1, "linear.c": 1, "input.sheet": "a"}).fit(corpus[:50])
    assert caplog.messages == ["This model does not use 'bm25', so its options have no effect."]


def test_rows_of_a_table_become_documents(corpus):
    rows = [
        Document(id=at, title=None, text=d.text, labels=[len(d.labels[0])], date=date(2020, 1, 1))
        for at, d in enumerate(corpus[:20])
    ]
    texts, labels = [d.text for d in rows], [[str(d.labels[0])] for d in rows]
    plain = [Document(text=text, date="2020-01-01") for text in texts]
    model = Classifier(thesaurus=range(40)).fit(rows)
    assert next(model.suggest(rows)).id == "0"
    assert scores(model, rows) == scores(clone(model).fit(plain, labels), plain)


def test_the_readers_check_their_options_and_take_a_thesaurus_by_name(tmp_path):
    table, labels = tmp_path / "a.csv", tmp_path / "labels.txt"
    table.write_text('text,labels\none,"a, b"\ntwo,"a, c"\n')
    labels.write_text("a, b\na\nc\n")
    assert [d.labels for d in read_documents(table, thesaurus=labels)] == [("a, b",), ("a", "c")]
    for options in ({"label-separator": "none"}, {"input": {"label_separator": "none"}}):
        assert [d.labels for d in read_documents(table, options=options)] == [("a, b",), ("a, c",)]
    with pytest.raises(MltcError, match="Unknown option"):
        read_documents(table, options={"input.encodng": "cp1252"})


def test_documents_without_labels_teach_that_none_applies(corpus):
    labels = [[label for label in d.labels if label in ("ferries", "tourism")] for d in corpus]
    model = Classifier(options={"threshold": "cutoff"}).fit(corpus[:250], labels[:250])
    assert model.predict(corpus[250:]).count([]) > 30


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.predict("one text"), "Pass a list"),
        (lambda m: m.update(["a", "b"], [["x"]]), "one list of labels for each"),
        (lambda m: m.update(["a"], [[0, 1, 0]]), "zeros and ones"),
        (lambda m: m.update(remove=["nobody"]), "no document 'nobody'"),
        (lambda m: m.predict([Document(id="1", features={"a": 1})]), "needs text"),
        (lambda m: m.predict([Document(id="1", text="a", date="spring")]), "date 'spring'"),
        (lambda m: m.update(["a", "b"], np.eye(2)), "zeros and ones"),
        (lambda m: m.update(["a", "b"], sparse.eye_array(2)), "zeros and ones"),
        (lambda m: m.update(["a", "b"], "xy"), "one list of labels for each"),
        (lambda m: m.update([Document(text="a", labels="ferries")]), "takes a list of labels"),
        (lambda m: m.update(thesaurus=[]), "no concepts"),
        (lambda m: m.update(thesaurus=["a", "a"]), "Two concepts have the id 'a'"),
        (lambda m: m.predict(["a", None]), "Document 2 is a NoneType"),
        (lambda m: m.predict(np.array([["a"], ["b"]])), "not a table"),
        (lambda m: m.predict([Document(text=float("nan"))]), "not a string"),
        (lambda m: m.suggest(["a"], top=0), "at least 1"),
        (lambda m: m.suggest(["a"], cutoff=50), "from 0 to 1"),
        (lambda m: m.score(["a"]), "has a label to score"),
        (lambda m: Classifier(seed=None).fit([]), "seed must be"),
        (lambda m: Classifier(jobs=-1).fit([]), "jobs must be"),
        (lambda m: Classifier(options={"candidates": 10**30}).fit([]), "a whole number"),
        (lambda m: Classifier("ltr").fit(["a"] * 9, [["x"]] * 9), "2 different texts"),
        (lambda m: Classifier().predict(["a"]), "no model yet"),
        (lambda m: Classifier("ltr").fit(["a"], [["x"]]), "at least 5 labelled"),
        (lambda m: Classifier(options={"speed": 1}).fit([]), "Unknown option 'speed'"),
    ],
)
def test_mistakes(model, call, message):
    with pytest.raises(MltcError, match=message):
        call(model)


@pytest.mark.parametrize("choices", [{}, {"top": 7}, {"cutoff": 0.2}])
def test_rank_gives_the_labels_and_scores_of_suggest(model, corpus, choices):
    ranked = Run.concatenate(list(model.rank(corpus, **choices)))
    assert ranked.to_dict() == Run.from_suggestions(model.suggest(corpus, **choices)).to_dict()
