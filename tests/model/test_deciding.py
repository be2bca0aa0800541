"""A model's answers for each kind of task: one class, several subjects, a broader one, or none."""

import json
import logging
import random
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, get_scorer

import mltc_toolkit as mt

TOPICS = {
    "chess": "rook bishop gambit pawn checkmate castling",
    "go": "stones joseki atari komi goban tesuji",
    "birds": "finch heron plumage nesting warbler beak",
    "fungi": "spores mycelium truffle morel gills lichen",
}
PHRASES = ["a short guide to", "what every beginner should know of", "notes from the club on"]
TREE = [
    mt.Concept(id="games"),
    mt.Concept(id="nature"),
    *(mt.Concept(id=topic, parents=("games",)) for topic in ("chess", "go")),
    *(mt.Concept(id=topic, parents=("nature",)) for topic in ("birds", "fungi")),
]
#: The quickest features that can tell these topics apart.
QUICK = {"options": {"features": "linear,heuristic", "ranker": "gbdt"}, "language": "en"}


def about(topics, count, seed=0):
    """Documents of one topic each. Later ones have later dates."""
    chance = random.Random(seed)
    documents = []
    for number in range(count):
        topic = topics[number % len(topics)]
        words = [*chance.sample(TOPICS[topic].split(), 3), f"v{chance.randrange(10**6)}"]
        text = f"{chance.choice(PHRASES)} {' '.join(words)}"
        date = str(1800 + number)
        documents.append(mt.Document(id=f"{seed}-{number}", text=text, labels=(topic,), date=date))
    return documents


def unlabelled(documents, **more):
    return [replace(document, labels=(), **more) for document in documents]


@pytest.fixture(scope="module")
def training():
    return about(list(TOPICS), 120)


@pytest.fixture(scope="module")
def model(training):
    return mt.Classifier(thesaurus=TREE, **QUICK).fit(training)


def test_one_label_each_gives_one_label_even_between_two(model):
    assert list(map(len, model.predict(["rook gambit finch heron", "rook pawn"]))) == [1, 1]
    assert model.scores_["accuracy"] > 0.95


@pytest.mark.parametrize("method", ["ltr-lean", "svm", "br"])
def test_so_it_does_with_the_other_methods(method, training):
    model = mt.Classifier(method, language="en").fit(training[:40])
    assert len(model.predict(["rook gambit pawn finch heron beak"])[0]) == 1


def test_backing_off_gives_the_class_above_two_likely_ones(training, cli, tmp_path):
    games = enumerate(about(["chess", "go"], 60, seed=1))
    vague = [replace(document, text=f"board clock v{n} v{n + 1}") for n, document in games]
    mt.Classifier("svm", thesaurus=TREE).fit([*training, *vague]).save(tmp_path / "model")
    texts = ["rook gambit pawn", "board clock"]
    (tmp_path / "new.jsonl").write_text("\n".join(json.dumps({"text": text}) for text in texts))
    lines = cli("predict", "model", "new.jsonl", "--back-off", 0.7).out.splitlines()
    found = [[label["id"] for label in json.loads(line)["labels"]] for line in lines]
    assert found == [["chess"], ["games"]]
    assert (
        "--top" in cli("predict", "model", "new.jsonl", "--back-off", 0.7, "--top", 2, status=2).err
    )


def test_a_policy_gives_no_label_to_documents_about_other_things(model):
    texts = ["rook gambit pawn", "finch heron beak"]
    found = model.suggest(texts, policy=mt.Policy(only="games"))
    assert [[label.id for label in one.labels] for one in found] == [["chess"], []]
    ranked = model.suggest(texts, policy=mt.Policy(only="games"), top=1)
    assert [one.labels[0].decided for one in ranked] == [True, False]


def test_a_text_of_another_kind_gets_no_decided_label_unless_it_names_one(model, caplog):
    other = "thank you to every reader for a kind word from the heart"
    caplog.clear()
    assert model.predict([other, f"{other} fungi"]) == [[], ["fungi"]]
    assert "unlike those that it learned from: 1" in caplog.text
    [found] = model.suggest([other], top=2)
    assert found.doubts == ("unfamiliar",) and len(found.labels) == 2
    assert all(model.predict(about(list(TOPICS), 40, seed=1)))


def test_predicting_on_training_documents_is_counted(model, training, caplog):
    model.predict([*training[:7], *about(["go"], 3, seed=1)])
    assert "has learned from: 7." in caplog.text


def test_the_newest_documents_come_first_and_show_a_drift(model, training):
    renamed = [replace(document, labels=("go",)) for document in training[-12:]]
    drifting = mt.Classifier(**QUICK).fit([*training[:-12], *renamed])
    assert next(iter(drifting.scores_)).startswith("newest")
    assert drifting.scores_["newest F1"] == pytest.approx(3 / 12)
    assert drifting.scores_["F1"] > 0.9 and model.scores_["newest F1"] > 0.9


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (unlabelled(about(["birds", "fungi"], 80, seed=1)), [["chess"], []]),
        (unlabelled(about(["chess", "go"], 80, seed=1)), [["chess"], ["chess"]]),
    ],
    ids=["about other things", "awaiting labels"],
)
def test_unlabelled_documents_are_judged_by_resemblance(others, expected, caplog):
    documents = [replace(d, date="") for d in (*about(["chess", "go"], 20), *others)]
    model = mt.Classifier(thesaurus=["chess", "go"], **QUICK).fit(documents)
    second = "finch heron beak" if expected[1] == [] else "pawn bishop"
    assert model.predict(["rook gambit", second]) == expected
    assert model.scores_["nDCG@5"] > 0.9
    [warning] = [r for r in caplog.records if "80 documents without labels" in r.message]
    assert warning.levelno == logging.WARNING


def test_documents_that_say_that_none_applies_need_no_judging(caplog):
    none = unlabelled(about(["birds"], 20, seed=1), none_applies=True)
    waiting = unlabelled(about(["chess"], 60, seed=2))
    model = mt.Classifier(**QUICK).fit([*about(["chess", "go"], 20), *none, *waiting])
    assert model.predict(["rook gambit", "finch heron beak"]) == [["chess"], []]
    assert "without labels" not in caplog.text


@pytest.mark.parametrize(
    "value",
    [str, lambda topic: len(topic) * 5, lambda topic: topic == "go"],
    ids=["str", "int", "bool"],
)
def test_one_class_each_comes_back_in_its_own_type(value, training, tmp_path):
    texts = [document.text for document in training[:40]]
    y = np.array([value(document.labels[0]) for document in training[:40]])
    mt.Classifier("svm", language="en").fit(texts, y).save(tmp_path / "model")
    model = mt.Classifier.load(tmp_path / "model")
    new = ["joseki atari", "finch heron", "qwzx"]
    predicted = model.predict(new)
    assert predicted[:2].tolist() == [value("go"), value("birds")]
    assert {type(found) for found in predicted.tolist()} == {type(value("go"))}
    assert model.classes_.tolist() == np.unique(y).tolist()
    probabilities = model.predict_proba(new)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert model.classes_[probabilities.argmax(axis=1)].tolist() == predicted.tolist()
    truth = [value("go")] * 3
    assert model.score(new, truth) == pytest.approx(accuracy_score(truth, predicted.tolist()))


def test_a_binary_task_has_scikit_learns_scores(training):
    texts = [document.text for document in training]
    y = [int(document.labels == ("go",)) for document in training]
    model = mt.Classifier(**QUICK).fit(texts[:60], y[:60])
    for scorer in ("f1", "roc_auc"):
        assert get_scorer(scorer)(model, texts[60:], y[60:]) > 0.95


def test_padding_is_no_label_and_minus_one_marks_an_absent_one(training):
    pandas = pytest.importorskip("pandas")
    texts = [document.text for document in training[:20]]
    numbers = [[7, np.nan] if row % 4 else [5, 7] for row in range(20)]
    for padded in (numbers, np.array(numbers), pandas.DataFrame(numbers)):
        model = mt.Classifier("svm", language="en").fit(texts, padded)
        assert list(model.thesaurus_.ids) == ["5", "7"]
    signs = 2 * np.tile(np.eye(4, dtype=int), (5, 1)) - 1
    model = mt.Classifier("svm", language="en").fit(texts, signs)
    assert model.predict(["joseki atari"]).tolist() == [[0, 1, 0, 0]]


def test_several_labels_in_one_string_are_not_taken_for_a_class():
    with pytest.raises(mt.MltcError, match="'chess; go' looks like several labels"):
        mt.Classifier().fit(["a", "b", "c"], ["chess", "chess; go", "go"])


def test_a_runs_label_leads_to_its_concept():
    thesaurus = mt.Thesaurus.from_concepts([mt.Concept(id="http://e.org/3170", label="aid")])
    assert thesaurus["3170"].label == "aid"
    with pytest.raises(KeyError):
        thesaurus["3171"]


def test_the_language_is_found_without_being_asked_for():
    texts = [
        f"Das {thing} steht seit {n} Jahren hier." for thing in ("Haus", "Buch") for n in "345"
    ]
    model = mt.Classifier("svm").fit(texts, ["house"] * 3 + ["book"] * 3)
    assert model.predict(["Bücher", "Häuser"]).tolist() == ["book", "house"]


def test_the_page_on_data_frames_runs(examples, tmp_path, monkeypatch, capsys):
    pytest.importorskip("pandas")
    (tmp_path / "examples").mkdir()
    lines = (examples / "documents.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "examples/documents.jsonl").write_text("".join(lines[:50]))
    monkeypatch.chdir(tmp_path)
    page = (examples.parent / "docs/dataframes.md").read_text()
    code = "".join(block.partition("```")[0] for block in page.split("```python\n")[1:])
    exec(code.replace("180", "30").replace("240", "40"), {})
    assert "{'stack.measure': 'microF1', 'linear.c': " in capsys.readouterr().out
