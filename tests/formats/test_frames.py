import gzip
import sys

import numpy as np
import pytest

from mltc_toolkit import Classifier, Document, MltcError, formats, read_documents, read_thesaurus

pd = pytest.importorskip("pandas")
pa = pytest.importorskip("pyarrow")

EXPECTED = [
    Document(id="1", text="Fares", labels=("a", "b"), date="2004-05-01", metadata={"pages": "3"}),
    Document(id="2", title="Roads", language="de"),
]


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "Doc ID": [1.0, 2.0],
            "Title": [None, "Roads"],
            "Abstract": ["Fares", np.nan],
            "Subjects": [np.array(["a", "b"]), None],
            "Date": pd.to_datetime(["2004-05-01", None]),
            "lang": [pd.NA, "ger"],
            "pages": [3, None],
        }
    )


def test_frames_are_read_as_tables_are(frame):
    for given in (frame, frame.set_index("Doc ID"), pa.Table.from_pandas(frame)):
        assert list(read_documents(given)) == EXPECTED


def test_options_and_indicator_columns():
    frame = pd.DataFrame({"Kurz": ["x", "y"], "a": [True, False], "b": [True, True]})
    found = read_documents(frame, options={"columns.text": "Kurz"})
    assert [(d.text, d.labels) for d in found] == [("x", ("a", "b")), ("y", ("b",))]
    with pytest.raises(MltcError, match=r"the DataFrame.*no column for the text among 'Kurz'"):
        list(read_documents(frame))


def test_parquet(files, frame, monkeypatch):
    content = frame.to_parquet()
    for name, saved in (("a.parquet", content), ("-", content), ("a.gz", gzip.compress(content))):
        assert files.documents(name, saved) == EXPECTED
    with pytest.raises(MltcError, match="Parquet file is damaged"):
        files.documents("a.parquet", content[:-20])
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    with pytest.raises(MltcError, match=r"mltc-toolkit\[parquet\]"):
        files.documents("a.parquet", content)


def test_a_datasets_class_numbers_become_their_names(tmp_path):
    datasets = pytest.importorskip("datasets")
    classes = datasets.Sequence(datasets.ClassLabel(names=["a", "b", "c"]))
    features = datasets.Features({"text": datasets.Value("string"), "labels": classes})
    dataset = datasets.Dataset.from_dict({"text": ["x", "y"], "labels": [[0, 1], [2]]}, features)
    dataset.to_parquet(path := tmp_path / "train.parquet")
    for given in (dataset, dataset.with_format("numpy"), dataset.to_iterable_dataset(), path):
        assert [d.labels for d in read_documents(given)] == [("a", "b"), ("c",)]
    with pytest.raises(MltcError, match="Choose one split of the dataset: 'train'"):
        list(read_documents(datasets.DatasetDict(train=dataset)))


def test_each_row_keeps_its_place_and_the_index_gives_ids():
    rows = {"text": ["Fares", "Fares", "Roads"], "category": ["a", "b", "c"]}
    frame = pd.DataFrame(rows, index=[7, 3, 5])
    assert [d.id for d in formats.read_documents(frame, each_row=True)] == ["7", "3", "5"]
    assert [(d.id, d.labels) for d in read_documents(frame)] == [("7", ("a", "b")), ("5", ("c",))]
    assert [d.id for d in read_documents(frame.set_axis(list("xyz")))] == ["x", "y", "z"]


def test_two_columns_of_labels_need_a_choice():
    frame = pd.DataFrame({"text": ["x", "y"], "tags": ["a, b", "b"], "topic": ["c", "d"]})

    def labels(given, **keywords):
        return [d.labels for d in read_documents(given, **keywords)]

    with pytest.raises(MltcError, match=r"'topic', 'tags'.*columns\.labels"):
        labels(frame)
    assert labels(frame, options={"columns.labels": "topic"}) == [("c",), ("d",)]
    assert labels(frame, thesaurus={"a": "ale", "b": "beer"}) == [("a", "b"), ("b",)]
    assert labels(frame.assign(topic=None)) == [("a", "b"), ("b",)]
    assert labels(frame.assign(labels="e")) == [("e",), ("e",)]


def test_a_thesaurus_in_memory():
    frame = pd.DataFrame({"id": ["a", "b"], "name": ["ale", "beer"], "description": ["Pale", None]})
    by_id = frame.set_index("id").rename_axis(None)
    for given in (frame, by_id, by_id["name"], {"a": "ale", "b": ["beer", "lager"]}):
        found = read_thesaurus(given)
        assert (found.ids, found.names) == (["a", "b"], ["ale", "beer"])
    assert read_thesaurus(frame).definitions == ["Pale", ""]


def test_a_classifier_answers_each_row():
    texts = ["ferry fares", "ferry fares", "road works"]
    frame = pd.DataFrame(
        {"text": texts, "tags": list("abc"), "topic": list("cba")}, index=[7, 3, 5]
    )
    model = Classifier(thesaurus={"a": "ferry", "b": "fares", "c": "road"}).fit([])
    assert len(model.predict(frame)) == 3
    assert [found.id for found in model.suggest(frame)] == ["7", "3", "5"]
