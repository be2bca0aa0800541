import gzip
import sys

import numpy as np
import pytest

from mltc_toolkit import Document, MltcError, read_documents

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
