"""A shareable model holds nothing of any single document."""

import hashlib
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from mltc_toolkit import Classifier, MltcError
from mltc_toolkit.core.arrays import places
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.model.folder import read_model
from mltc_toolkit.model.soundness import check_state
from mltc_toolkit.text.tokenizer import Tokenizer, hashes

SECRET = "Xylophagous quetzals"


@pytest.fixture(scope="module")
def documents(corpus):
    first = corpus[0]
    return [replace(first, title=SECRET, text=f"{SECRET}. {first.text}"), *corpus[1:71]]


@pytest.fixture(scope="module")
def shareable(documents, examples, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shareable") / "model"
    model = Classifier(thesaurus=examples / "thesaurus.ttl", options={"shareable": True}, jobs=1)
    model.fit(documents).save(folder)
    return folder


def test_no_file_has_an_id_a_title_or_a_word_of_one_document(shareable, documents, stored_bytes):
    content = stored_bytes(shareable)
    texts = [text for document in documents for text in (document.id, document.title)]
    terms = Tokenizer(Settings(language="en"))([SECRET, "ferries"]).terms
    assert not any(text.encode() in content for text in [*texts, "ylophag"])
    assert not any(key.tobytes() in content for key in [*hashes(texts), *terms[:2]])
    assert terms[2].tobytes() in content


def test_no_array_has_a_value_for_each_document(shareable, documents):
    state = read_model(shareable)
    assert check_state(state).unchecked(state) == []
    rowwise = [value for _, value in places(state) if len(documents) in getattr(value, "shape", ())]
    assert len(rowwise) > 10
    for array in rowwise:
        assert array.nnz == 0 if sparse.issparse(array) else len(np.unique(array)) == 1


def test_a_label_of_one_document_has_no_classifier(shareable, documents):
    state = read_model(shareable)
    uses = [sum(label in d.labels for d in documents) for label in state["thesaurus"]["ids"]]
    weights = np.diff(state["learned"]["resources"]["linear"]["weights"][0].indptr)
    assert 1 in uses and ((weights > 0) == (np.array(uses) > 1)).all()


def test_it_labels_documents_and_refuses_to_take_any_in(cli, shareable, saved, corpus):
    model = Classifier.load(shareable, jobs=1)
    assert model.score(corpus[100:]) > 0.4
    report = " ".join(document.text for document in corpus if "ferries" in document.labels)
    assert "ferries" in model.predict([report * 3])[0]
    for change in (model.update, model.calibrate):
        with pytest.raises(MltcError, match="keeps no documents"):
            change(corpus[100:])
    with pytest.raises(MltcError, match="would keep it as an earlier version"):
        model.save(shutil.copytree(saved, "m"))
    assert "not shareable" in cli("fit", "absent.jsonl", "--shareable", "-o", "m", status=2).err


@pytest.mark.skipif(os.name != "posix", reason="needs symbolic links")
def test_it_opens_as_the_hubs_client_lays_it_out(shareable, corpus, tmp_path):
    """A snapshot holds links to files that are named after their hashes."""
    repository = tmp_path / "models--library--subjects"
    snapshot = repository / "snapshots" / ("a" * 40)
    snapshot.mkdir(parents=True)
    (repository / "blobs").mkdir()
    files = {path.name: path.read_bytes() for path in shareable.iterdir()}
    for name, content in (files | {"README.md": b"# Subjects", ".gitattributes": b"*.npy"}).items():
        blob = Path("../../blobs", hashlib.sha256(content).hexdigest())
        (snapshot / blob).write_bytes(content)
        (snapshot / name).symlink_to(blob)
    expected = Classifier.load(shareable).predict(corpus[100:105])
    assert Classifier.load(snapshot).predict(corpus[100:105]) == expected
    hub = pytest.importorskip("huggingface_hub")
    found = hub.snapshot_download(
        "library/subjects", revision="a" * 40, cache_dir=tmp_path, local_files_only=True
    )
    assert Path(found) == snapshot
