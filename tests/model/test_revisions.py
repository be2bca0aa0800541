"""Which documents a model holds after `fit` and `update`, and with which labels."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, Document, MltcError
from mltc_toolkit.model.folder import read_model


def held(folder):
    """Each stored document's id and labels."""
    state = read_model(Path(folder))
    training = state["learned"]["training"]
    rows = training["assigned"].tolil().rows
    labels = [{state["thesaurus"]["ids"][label] for label in row} for row in rows]
    assert len(set(training["ids"])) == len(labels)
    return dict(zip(training["ids"], labels, strict=True))


def write(name, *documents):
    keys = "id", "title", "text", "labels"
    lines = (json.dumps({key: getattr(document, key) for key in keys}) for document in documents)
    Path(name).write_text("\n".join(lines))
    return name


@pytest.fixture
def updated(saved, tmp_path):
    """The documents that the saved model holds after some updates."""

    def after(*updates, **how):
        model = Classifier.load(saved, jobs=1)
        for documents in updates:
            model.update(documents, **how)
        model.save(tmp_path / "updated")
        return held(tmp_path / "updated")

    return after


def test_records_that_come_again_without_labels_keep_theirs(saved, corpus, updated):
    bare = [replace(document, labels=()) for document in corpus[:20]]
    revised = [replace(document, text=f"{document.text} Corrected.") for document in bare]
    without_ids = [replace(document, id="") for document in bare]
    assert updated(bare, without_ids, revised) == held(saved)
    assert not updated(bare[:1], force=True)[bare[0].id]
    assert not updated([replace(bare[0], none_applies=True)])[bare[0].id]


def test_another_text_with_a_known_id_is_kept_beside_it_unless_forced(saved, corpus, updated):
    january, february = (replace(document, id="thesis") for document in corpus[50:52])
    corrected = replace(february, text=f"{february.text} Corrected.", labels=("ferries",))
    found = updated([january], [february], [corrected])
    assert found == held(saved) | {"thesis": set(january.labels), "thesis~2": {"ferries"}}
    assert updated([january], [february], force=True) == held(saved) | {
        "thesis": set(february.labels)
    }


def test_a_repeated_id_is_one_document_in_whichever_row(cli, saved, corpus):
    first = replace(corpus[50], id="k1")
    again = replace(first, text=f"{first.text} Corrected.", labels=("ferries",))
    cli("update", saved, write("a.jsonl", first, corpus[51], corpus[52], again), "-o", "m")
    cli("update", "m", write("b.jsonl", first, again))
    assert {key: labels for key, labels in held("m").items() if "k1" in key} == {"k1": {"ferries"}}


def test_in_fit_a_correction_replaces_its_record(cli, corpus):
    correction = replace(corpus[3], labels=("ferries",))
    namesake = replace(corpus[50], id=corpus[4].id)
    files = write("export.jsonl", *corpus[:30]), write("later.jsonl", correction, namesake)
    cli("fit", *files, "--method", "ltr-lean", "-o", "m")
    found = held("m")
    assert len(found) == 31 and found[corpus[3].id] == {"ferries"}
    assert found[corpus[4].id] == set(corpus[4].labels)


def test_labels_of_another_vocabulary_are_refused_or_take_none_away(saved, corpus, updated):
    foreign = replace(corpus[0], labels=("Fähre",))
    with pytest.raises(MltcError, match="No label of the documents is in the thesaurus"):
        updated([foreign])
    assert updated([foreign, corpus[1]]) == held(saved)


def test_an_unfinished_review_teaches_only_its_verdicts(saved, corpus, updated):
    known = next(document for document in corpus if len(document.labels) > 2)
    review = replace(known, labels=(), rejected=known.labels[:1], unfinished=True)
    assert updated([review])[known.id] == set(known.labels[1:])

    model = Classifier.load(saved, jobs=1)

    def scores():
        found = model.suggest(corpus[50:60], top=30)
        return [{label.id: label.score for label in each.labels} for each in found]

    before = scores()
    rankings = [list(ranking) for ranking in before]
    model.update(
        Document(id=new.id, title=new.title, text=new.text, rejected=(ranking[1],), unfinished=True)
        for new, ranking in zip(corpus[50:60], rankings, strict=True)
    )
    after = scores()
    assert not any(ranking[1] in now for ranking, now in zip(rankings, after, strict=True))
    unjudged = [
        sum(found.get(ranking[0], 0) for ranking, found in zip(rankings, state, strict=True))
        for state in (before, after)
    ]
    assert unjudged[1] > 0.9 * unjudged[0]
