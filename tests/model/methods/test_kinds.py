"""A model of titles reads longer texts in passages, and each kind has its own ranker."""

import random
import re
from dataclasses import replace

import pytest

from mltc_toolkit import Classifier, Concept, Document, MltcError
from mltc_toolkit.model.description import describe
from mltc_toolkit.model.folder import read_model
from mltc_toolkit.model.soundness import check_state

WORDS = {
    f"t{n}": [f"{a}{'bcdfghjklmnp'[n] * 2}{b}" for a in "aeiou" for b in ("ar", "ond")]
    for n in range(12)
}
THESAURUS = [Concept(id=label, label=f"Subject {label}") for label in WORDS]
LETTER = "Dear reader we thank you for asking and hope that this answers what you wanted to know."
REPORT = "Results were obtained by methods described below, with tables given in an appendix here."


def titles(count, seed=0):
    chance = random.Random(seed)
    labels = chance.choices(list(WORDS), k=count)
    return [
        Document(id=f"title-{n}", text=" ".join(chance.sample(WORDS[label], 4)), labels=(label,))
        for n, label in enumerate(labels)
    ]


def texts(count, filler, seed=0, label_of=lambda label: label):
    """Each names its topic only far beyond the opening."""
    chance = random.Random(seed)
    found = []
    for n, label in enumerate(chance.choices(list(WORDS), k=count)):
        padding = [" ".join(chance.sample(filler.split(), 14)) + "." for _ in range(24)]
        topical = [" ".join(chance.sample(WORDS[label], 10)) + "." for _ in range(3)]
        numbers = " ".join(f"n{chance.randrange(10**6)}" for _ in range(5))  # or all were copies
        text = " ".join([*padding, *topical, numbers])
        found.append(Document(id=f"{filler[0]}{seed}-{n}", text=text, labels=(label_of(label),)))
    return found


def next_label(label):
    return f"t{(int(label[1:]) + 1) % len(WORDS)}"


def accuracy(model, documents):
    best = (found.labels[0].id for found in model.suggest(documents, top=1))
    return sum(label in d.labels for label, d in zip(best, documents, strict=True)) / len(documents)


def fitted(documents):
    return Classifier(thesaurus=THESAURUS, language="en", jobs=1).fit(documents)


def sizes(model, folder):
    model.save(folder)
    return [kind["documents"] for kind in describe(folder)["kinds"]]


@pytest.fixture(scope="module")
def of_titles(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds") / "titles"
    fitted(titles(700)).save(folder)
    return folder


def test_a_model_of_titles_reads_a_long_text_whole_and_names_the_passage(of_titles):
    model = Classifier.load(of_titles)
    documents = texts(20, LETTER)
    assert accuracy(model, documents) >= 0.9
    label = next(model.suggest(documents[:1], top=1, explain=True)).labels[0]
    assert label.explanation.passage in documents[0].text[1500:]
    assert set(label.explanation.passage.rstrip(".").split()) & set(WORDS[label.id])


def test_a_documents_labels_do_not_depend_on_the_kinds_beside_it(of_titles):
    model = Classifier.load(of_titles)
    mixed = [*titles(2, seed=1), *texts(2, LETTER), *titles(3, seed=2)[2:]]
    assert list(model.suggest(mixed, top=3)) == [next(model.suggest([d], top=3)) for d in mixed]


def test_a_small_kind_is_not_drowned_and_survives_saving(tmp_path):
    """The letters are indexed by other rules than the titles, which outnumber them."""
    model = fitted([*titles(700), *texts(60, LETTER, label_of=next_label)])
    assert sizes(model, tmp_path / "m") == [700, 60]
    state = read_model(tmp_path / "m")
    assert check_state(state).unchecked(state) == []
    loaded = Classifier.load(tmp_path / "m")
    letters = texts(30, LETTER, seed=1, label_of=next_label)
    assert accuracy(loaded, letters) >= 0.8 and accuracy(loaded, titles(50, seed=1)) >= 0.95
    assert loaded.predict(letters) == model.predict(letters)


def test_updates_add_kinds_and_keep_each_document_once(of_titles, tmp_path):
    letters = texts(50, LETTER, label_of=next_label)
    model = Classifier.load(of_titles).update(letters)
    assert accuracy(model, texts(30, LETTER, seed=1, label_of=next_label)) >= 0.8
    model.update(texts(25, LETTER, seed=2, label_of=next_label)).update(texts(30, REPORT))
    assert sizes(model, tmp_path / "m") == [700, 75, 30]
    assert accuracy(model, texts(20, REPORT, seed=1)) >= 0.8

    revised = replace(letters[0], labels=("t0", "t1"))
    model.update([revised, *titles(701, seed=5)[700:]], remove=[letters[1].id, "title-3"])
    assert sizes(model, tmp_path / "m") == [700, 74, 30]
    with pytest.raises(MltcError, match="no document"):
        model.update(remove=[letters[1].id])

    model.update(remove=[document.id for document in texts(30, REPORT)])
    assert sizes(model, tmp_path / "m") == [700, 74]


def test_a_kind_is_used_though_a_few_such_texts_stay_among_the_titles(tmp_path):
    short = titles(700)
    for row, report in zip(range(0, 700, 50), texts(14, REPORT), strict=True):
        short[row] = report
    model = fitted([*short, *texts(60, LETTER, label_of=next_label)])
    assert accuracy(model, texts(20, LETTER, seed=1, label_of=next_label)) >= 0.6


def test_long_texts_among_the_titles_keep_their_like_in_the_main_model(tmp_path):
    def read_whole(documents):
        found = model.suggest(documents, top=1, explain=True)
        return sum(not each.labels[0].explanation.passage for each in found) / len(documents)

    *strays, outlier = texts(120, REPORT)
    corpus = [*titles(3000), *strays, replace(outlier, text=outlier.text * 30)]
    random.Random(0).shuffle(corpus)
    assert sizes(fitted(corpus), tmp_path / "m") == [3120]
    state = read_model(tmp_path / "m")
    assert check_state(state).unchecked(state) == []
    model = Classifier.load(tmp_path / "m")
    reports, letters = texts(40, REPORT, seed=1), texts(20, LETTER, seed=1)
    assert read_whole(reports) >= 0.4 and read_whole(letters) == 0
    assert accuracy(model, [*reports, *letters]) >= 0.9
    assert read_whole([replace(each, text=each.text * 6) for each in reports[:10]]) == 0
    model.update(texts(30, REPORT, seed=2)).update(texts(50, LETTER))
    assert sizes(model, tmp_path / "m") == [3150, 50]
    assert read_whole(reports) >= 0.4 and read_whole(letters) == 0


def test_a_learned_text_goes_to_its_own_kind_whatever_its_style(of_titles):
    [odd] = texts(1, REPORT, seed=7)
    judged = replace(odd, labels=(next_label(odd.labels[0]),), rejected=odd.labels)
    model = Classifier.load(of_titles).update([*texts(40, LETTER), judged])
    model.update(texts(30, REPORT))
    assert odd.labels[0] not in [label.id for label in next(model.suggest([odd], top=12)).labels]


def test_a_text_whose_title_is_a_training_record_is_not_scored_by_that(caplog):
    """Only the titles tell the labels, and each occurs just once among the records."""
    codes = [f"{a}{b}{c}x" for a in "bcdfg" for b in "aeiou" for c in "lmnr"]
    records = [replace(d, text=code) for d, code in zip(titles(100), codes, strict=True)]
    full = [
        replace(d, id=d.text, title=d.text, text=f"{LETTER} {n} " * 12)
        for n, d in enumerate(records)
    ]
    others = [replace(d, id=f"other-{d.id}") for d in titles(1000, seed=1)]
    with caplog.at_level("INFO", "mltc_toolkit"):
        fitted([*others, *records, *full])
    assert float(re.search(r"of that kind: .*?nDCG@5 ([\d.]+)", caplog.text)[1]) < 0.5


def test_a_shareable_model_keeps_its_kinds(tmp_path):
    corpus = [*titles(300), *texts(70, LETTER, label_of=next_label)]
    options = {"shareable": True}
    Classifier(thesaurus=THESAURUS, language="en", options=options).fit(corpus).save(tmp_path / "m")
    letters = texts(20, LETTER, seed=1, label_of=next_label)
    assert accuracy(Classifier.load(tmp_path / "m"), letters) >= 0.6


def test_a_label_rejected_for_an_overlong_text_stays_away(of_titles):
    model = Classifier.load(of_titles)
    [letter] = texts(1, LETTER)
    model.update([replace(letter, labels=(next_label(letter.labels[0]),), rejected=letter.labels)])
    assert letter.labels[0] not in [
        label.id for label in next(model.suggest([letter], top=12)).labels
    ]


def test_a_rejection_holds_though_another_kind_learns_the_same_text(of_titles):
    [letter] = texts(1, LETTER, seed=9)
    judged = replace(letter, id="desk", labels=(next_label(letter.labels[0]),))
    model = Classifier.load(of_titles).update([replace(judged, rejected=letter.labels)])
    model.update([*texts(30, LETTER), letter])
    assert letter.labels[0] not in [
        each.id for each in next(model.suggest([letter], top=12)).labels
    ]


def test_a_corpus_whose_labels_are_all_recent_is_learned():
    old = [
        Document(
            id=f"old-{n}", text=f"{REPORT[:20]} n{n}", date=f"{1900 + n // 6}", none_applies=True
        )
        for n in range(660)
    ]
    recent = [replace(document, date="2020") for document in titles(70)]
    assert accuracy(fitted([*old, *recent]), titles(30, seed=1)) >= 0.7
