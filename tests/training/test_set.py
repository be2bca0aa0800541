from dataclasses import replace

import numpy as np
import pytest

from mltc_toolkit import Concept, Document, MltcError, Thesaurus
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.testing.rules import stored
from mltc_toolkit.testing.samples import ADDED, NEW, REMOVED, THESAURUS, TRAINING
from mltc_toolkit.training.batch import Batch
from mltc_toolkit.training.set import TrainingSet
from mltc_toolkit.training.texts import TEXT, Field

SETTINGS = Settings(jobs=1)


def counted(corpus, thesaurus=THESAURUS):
    training = TrainingSet.of(corpus, thesaurus, SETTINGS)
    training.field(TEXT)
    return training


def labels_of(matrix, thesaurus=THESAURUS):
    return [{thesaurus.ids[label] for label in np.flatnonzero(row)} for row in matrix.toarray()]


def frequencies(training):
    """The number of documents with each term, whichever column it has."""
    field = training.field(TEXT)
    pairs = zip(field.vocabulary.terms.tolist(), field.frequencies.tolist(), strict=True)
    return {term: count for term, count in pairs if count}


def test_a_fold_knows_what_the_other_documents_alone_would_teach():
    whole = counted(TRAINING)
    fold, others = whole.without(np.arange(10)).without(np.arange(10)), counted(TRAINING[20:])
    assert labels_of(fold.assigned) == labels_of(others.assigned)
    assert fold.popularity.tolist() == others.popularity.tolist()
    assert frequencies(fold) == frequencies(others) != frequencies(whole)
    assert fold.documents == fold.added.documents == TRAINING[20:]
    assert labels_of(whole.assigned) == [set(document.labels) for document in TRAINING]


def test_the_whole_set_follows_its_fold_with_the_held_out_rows_last():
    whole = counted(TRAINING)
    after = whole.as_successor_of(whole.without(np.arange(10)))
    assert after.documents == [*TRAINING[10:], *TRAINING[:10]]
    assert labels_of(after.assigned) == [set(document.labels) for document in after.documents]
    assert (after.kept.tolist(), after.added.documents) == (list(range(50)), TRAINING[:10])
    assert frequencies(after) == frequencies(whole)


def test_dropping_the_texts_leaves_other_sets_as_they_were():
    whole = counted(TRAINING)
    with pytest.raises(MltcError, match="a model does not keep"):
        whole.without_texts().field("title")
    assert whole.field("title").counts.shape[0] == len(TRAINING)


def test_labels_that_play_new_ones_lose_their_documents_in_the_view_alone():
    whole, ports = counted(TRAINING), THESAURUS.index["ports"]
    view = whole.without_labels(np.array([ports]))
    assert labels_of(view.assigned) == [set(d.labels) - {"ports"} for d in TRAINING]
    assert view.renewed.tolist() == [ports] and whole.popularity[ports] > 0


def test_an_update_after_loading_equals_a_new_set():
    with stored(counted(TRAINING).save()) as state:
        loaded = TrainingSet.load(state, THESAURUS, SETTINGS)
        updated = loaded.updated(ADDED, REMOVED, THESAURUS)
        gone = {*REMOVED, *(document.id for document in ADDED)}
        kept = [document for document in TRAINING if document.id not in gone]
        new = counted([*kept, *ADDED])
        assert [TRAINING[row] for row in updated.kept] == kept
        assert (updated.ids, updated.titles) == (new.ids, new.titles)
        assert updated.days.tolist() == new.days.tolist()
        assert labels_of(updated.assigned) == labels_of(new.assigned)
        assert frequencies(updated) == frequencies(new)
        with pytest.raises(MltcError, match="a model does not keep"):
            updated.field(Field("title"))


def test_a_retired_concepts_documents_go_to_its_successor_and_can_come_back():
    concepts = [Concept(id=name) for name in ("trams", "rail", "canals")]
    before = Thesaurus.from_concepts(concepts)
    trams = replace(concepts[0], deprecated=True, successors=("rail",))
    after = Thesaurus.from_concepts([trams, concepts[1], replace(concepts[2], deprecated=True)])
    given = [{"trams"}, {"trams", "rail"}, {"canals"}]
    corpus = [Document(id=str(row), labels=tuple(own)) for row, own in enumerate(given)]
    moved = counted(corpus, before).updated([], [], after)
    assert moved.assigned.toarray().tolist() == [[0, 1, 0], [0, 1, 0], [0, 0, 0]]
    assert labels_of(moved.updated([], [], before).assigned, before) == given


def test_a_label_that_is_both_given_and_rejected_counts_as_given():
    corpus = [Document(id="a"), Document(id="b", labels=("ports",), rejected=("ports", "sea"))]
    training = counted(corpus)
    assert labels_of(training.rejected) == [set(), {"sea"}]
    assert not training.without(np.array([1])).rejected.nnz


def test_without_ids_and_titles_it_still_knows_its_documents():
    training = counted(TRAINING).anonymous()
    assert not any(training.ids) and not any(training.titles)
    assert training.has([TRAINING[7].id, "other"]).tolist() == [True, False]


@pytest.mark.parametrize("key", ["text", ("tokens", "text"), ("text", False), "fuse"])
def test_a_plugins_shared_value_never_meets_the_toolkits(key):
    profiles = counted(TRAINING)
    first, second = Batch(NEW, profiles, {}), Batch(NEW, profiles, {})
    vectors = first.vectors("text")
    assert first.shared(key, lambda: "own") == second.shared(key, lambda: "own") == "own"
    assert first.shared(key, lambda: "computed again") == "own"
    assert vectors.nnz and not (second.vectors("text") != vectors).nnz
