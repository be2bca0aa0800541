import pickle
import tempfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Document, MltcError
from mltc_toolkit.training.shards import ShardedCorpus, subset


@given(st.lists(st.text(st.characters(exclude_categories=()))))
def test_any_text_comes_back(texts):
    documents = [Document(id=str(row), text=text) for row, text in enumerate(texts)]
    corpus = ShardedCorpus.read(iter(documents))
    assert list(corpus) == corpus[:] == documents


def test_it_is_a_sequence_across_shards_and_holds_no_text():
    documents = [Document(id=str(n), title="T", text="é\n" * (n % 7)) for n in range(2500)]
    corpus = ShardedCorpus.read(iter(documents))
    assert list(corpus.records) == [replace(document, text="") for document in documents]
    for index in (0, 1023, 1024, -1, slice(1020, 1030), slice(None, None, -401)):
        assert corpus[index] == documents[index]
    with pytest.raises(IndexError):
        corpus[2500]
    assert list(corpus) == pickle.loads(pickle.dumps(corpus)) == documents


def test_it_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    corpus = ShardedCorpus.read([Document(text="Ferry")])
    assert not list(tmp_path.iterdir()) and corpus[0].text == "Ferry"


def test_a_folder_that_cannot_be_written_gets_the_remedy(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))
    with pytest.raises(MltcError, match="Set TMPDIR"):
        ShardedCorpus.read([Document(text="Ferry")])


def test_a_subset_keeps_its_texts_on_disk():
    documents = [Document(id=f"d{n}", text=f"text {n}") for n in range(3000)]
    rows = np.array([0, 5, 1023, 1024, 2999])
    some = subset(ShardedCorpus.read(documents), rows)
    assert list(some) == some[:] == [documents[row] for row in rows]
    assert list(subset(some, np.array([1, 4]))) == [documents[5], documents[2999]]
    assert [record.text for record in some.records] == [""] * 5
