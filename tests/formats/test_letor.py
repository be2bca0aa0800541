import gzip
import json

import lightgbm
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_svmlight_file

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.formats.features import letor_rows
from mltc_toolkit.formats.features.letor import (
    LetorFile,
    encode_rows,
    letor_writer,
    read_letor,
    write_letor,
)
from mltc_toolkit.formats.files.opening import InputFile

FLOATS = st.floats(width=32, allow_nan=False, allow_infinity=False)


def one_row(values):
    row = np.array([values], np.float32)
    names = [f"f{column}" for column in range(len(values))]
    return FeatureTable(["d"], ["a"], np.array([0, 1]), np.array([0]), np.ones(1), row, names)


@pytest.fixture
def table():
    return FeatureTable(
        ["act 1", "no rows", "é"],
        ["unused", "http://example.org/v#a", "state aid"],
        np.array([0, 2, 2, 3]),
        np.array([1, 2, 1]),
        np.array([1, 0, 2], np.float32),
        np.array([[0.52, 0], [1 / 3, -1e-9], [12345678, 0]], np.float32),
        ["bm25", "depth"],
    )


@pytest.fixture(scope="module")
def parse(tmp_path_factory):
    path = tmp_path_factory.mktemp("letor") / "rows"

    def parse(text, **settings):
        path.write_bytes(text.encode())
        return LetorFile.read(InputFile(path), Settings(**settings))

    return parse


def test_rows_are_dense_with_ids_in_the_comment(table):
    assert encode_rows(table, 7).decode().splitlines() == [
        "1 qid:7 1:0.52 2:0 # act%201 http://example.org/v#a",
        "0 qid:7 1:0.3333333 2:-1e-09 # act%201 state%20aid",
        "2 qid:9 1:1.234568e+07 2:0 # é http://example.org/v#a",
    ]


@given(st.lists(FLOATS, min_size=1, max_size=40))
def test_numbers_are_written_as_printf_writes_them(values):
    values = np.float32([*values, 0.99999994, 9999999, 1e7, 1e-4, 9.9999997e-5, 100, 2.5]).tolist()
    written = [pair.split(":")[1] for pair in encode_rows(one_row(values)).decode().split()[2:-3]]
    assert written == [f"{value + 0.0:.7g}" for value in values]


@given(st.lists(FLOATS, min_size=1), st.sampled_from([".9g", "+.12E", ".60f", ".17g"]))
def test_numbers_are_read_as_python_reads_them(parse, values, form):
    pairs = " ".join(f"{number}:{value:{form}}" for number, value in enumerate(values, 1))
    assert parse(f"1 qid:1 {pairs}").table.values.tolist() == [values]


@given(st.lists(st.sampled_from([*"10.:-+e# \t\n\0é", "qid", "qid:", "1 qid:1 ", "2:3 "])))
def test_any_text_is_read_or_refused(parse, pieces):
    try:
        table = parse("".join(pieces)).table
    except InputError as error:
        assert error.file.endswith("rows")
    else:
        assert np.isfinite(table.values).all() and len(table.values) == table.offsets[-1]


@pytest.mark.parametrize(
    ("name", "dialect"), [("a", "letor"), ("a.gz", "letor"), ("a", "lightgbm")]
)
def test_round_trip(table, tmp_path, name, dialect):
    write_letor(table, tmp_path / name, {"candidates": 2}, dialect)
    read = read_letor(InputFile(tmp_path / name))
    assert read.feature_names == ["bm25", "depth"]
    assert read.to_run(read.grades).to_dict() == {
        "act 1": {"http://example.org/v#a": 1, "state aid": 0},
        "é": {"http://example.org/v#a": 2},
    }
    np.testing.assert_allclose(read.values, table.values, rtol=5e-7)
    assert json.loads((tmp_path / f"{name}.json").read_text())["settings"] == {"candidates": 2}


def test_the_side_file_survives_gzipping_the_rows(table, tmp_path):
    write_letor(table, tmp_path / "a")
    (tmp_path / "a.gz").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    assert read_letor(InputFile(tmp_path / "a.gz")).feature_names == ["bm25", "depth"]


def test_scikit_learn_and_lightgbm_read_our_files(table, tmp_path):
    write_letor(table, tmp_path / "a")
    values, grades, qids = load_svmlight_file(tmp_path / "a", query_id=True)
    np.testing.assert_allclose(values.toarray(), table.values, rtol=5e-7)
    assert (grades.tolist(), qids.tolist()) == ([1, 0, 2], [1, 1, 3])
    write_letor(table, tmp_path / "b", dialect="lightgbm")
    rows = lightgbm.Dataset(tmp_path / "b", params={"verbosity": -1}).construct()
    assert (rows.get_group().tolist(), rows.num_feature()) == ([2, 1], 2)


def test_a_failure_leaves_the_old_files_whole(table, tmp_path):
    write_letor(table, tmp_path / "a", dialect="lightgbm")
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    with (
        pytest.raises(MltcError, match="'f1' is nan for the document 'd'"),
        letor_writer(tmp_path / "a", ["f0", "f1"], {}, "lightgbm") as writer,
    ):
        for batch in (one_row([1, 2]), one_row([1, np.nan])):
            writer.write(batch, encode_rows(batch, 1, "lightgbm"))
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_lightgbm_needs_a_file(table):
    with pytest.raises(MltcError, match="-o FILE"):
        write_letor(table, None, dialect="lightgbm")


@pytest.mark.parametrize(
    ("extension", "text", "message"),
    [
        ("query", "2\n2\n", "covers 4 rows, but .* has 3"),
        ("query", "two\n", "line 1: 'two' is not a number"),
        ("ids", "d a\n", "covers 1 rows"),
        ("json", "[]", "does not describe"),
        ("json", '{"dialect": "lightgbm", "features": ["one"]}', "names only 1"),
    ],
)
def test_side_files_that_do_not_fit(table, tmp_path, extension, text, message):
    write_letor(table, tmp_path / "a", dialect="lightgbm")
    (tmp_path / f"a.{extension}").write_text(text)
    with pytest.raises(InputError, match=message):
        read_letor(InputFile(tmp_path / "a"))


def test_a_split_qid_is_one_document(parse, caplog):
    text = "1 qid:2 1:0.5\n1 qid:1 1:0.4\n0 qid:2 1:0.1"
    rows = parse(text)
    assert (rows.table.document_ids, rows.places.tolist()) == (["2", "1"], [0, 2, 1])
    assert "qid 2" in caplog.text and "line 3" in caplog.text
    with pytest.raises(MltcError, match="--strict"):
        parse(text, strict=True)


def test_absent_features_are_zero_in_any_layout(parse, monkeypatch):
    monkeypatch.setattr(letor_rows, "_BLOCK", 5)
    text = "\ufeff# header\r\n+1\tqid:a  1:.5\r\n\r\n-1 qid:a 3:2. 1:1E1#x\r 0.5 qid:b"
    rows = parse(text)
    assert rows.table.values.tolist() == [[0.5, 0, 0], [10, 0, 2], [0, 0, 0]]
    assert (rows.table.grades.tolist(), rows.lines.tolist()) == ([1, -1, 0.5], [2, 4, 5])


def test_counting_from_zero_is_asked_for_and_never_guessed(parse):
    table = parse("1 qid:2 1:7", options={"shared/letor": {"first_feature": 0}}).table
    assert (table.values.tolist(), table.feature_names) == ([[0, 7]], ["0", "1"])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 qid:1 0:3 1:7", "letor.first-feature=0"),
        ("1 qid:1 1:nan 2:0.3", "feature 1 has the value 'nan'"),
        ("1 qid:1 2:-inf", "feature 2 has the value '-inf'"),
        ("1 qid:1 1:1e39", "'1e39'"),
        ("1 qid:1 1:0,5", "'0,5'"),
        ("1 qid:1 1:1e", "'1e'"),
        ("1 qid:1 1: 5", "feature 1 has the value ''"),
        ("1 qid:1 1:1 1:2", "feature 1 occurs twice"),
        ("1 qid:1 99999999999999999999999:1", "above 10,000"),
        ("1 qid:1 bm25:1", "'bm25:1' is not"),
        ("1 qid: 1:1", "'qid:' is not"),
        ("1,2 qid:1 1:1", "the grade '1,2'"),
        ("1 1:1", "no qid"),
    ],
)
def test_faults_name_their_line(parse, line, message):
    with pytest.raises(InputError, match=message) as caught:
        parse(f"0 qid:1 1:1\n\n{line}\n")
    assert caught.value.line == 3


@pytest.mark.parametrize(
    ("comments", "expected"),
    [
        (["docid = x inc = 1", "docid = y inc = 1", "docid=x"], {"1": ["x", "y"], "2": ["x"]}),
        (["d a", "d b", "e a"], {"d": ["a", "b"], "e": ["a"]}),
        (["7555 rambo", "1370 rambo", "12 rocky"], {"1": ["7555", "1370"], "2": ["12"]}),
        (["x", "y", "x"], {"1": ["x", "y"], "2": ["x"]}),
        (["any note", "any note", "any note"], {"1": ["1", "2"], "2": ["1"]}),
        (["x", "", ""], {"1": ["1", "2"], "2": ["1"]}),
    ],
)
def test_comments_give_the_ids(parse, comments, expected):
    rows = parse("0 qid:1 1:3 #{}\n0 qid:1 1:2 #{}\n0 qid:2 1:1 #{}".format(*comments))
    run = rows.to_run(rows.feature("1")).to_dict()
    assert {document: list(labels) for document, labels in run.items()} == expected


@pytest.mark.parametrize("qids", ["112211", "112222", "111111"])
def test_joined_files_keep_their_documents_apart(parse, qids):
    comments = ["d a", "d b", "e a", "e b", "f a", "f b"]
    text = "".join(f"0 qid:{qid} 1:1 # {ids}\n" for qid, ids in zip(qids, comments, strict=True))
    assert parse(text).table.document_ids == ["d", "e", "f"]


def test_a_repeated_pair_cannot_be_ranked(parse):
    rows = parse("1 qid:1 1:1 #docid = x\n0 qid:1 1:2 #docid = y\n0 qid:1 1:3 #docid = x")
    with pytest.raises(InputError, match="line 3: repeats 'x' for '1' from line 1"):
        rows.to_run(rows.feature("1"))


def test_ohsumed_reads_as_in_scikit_learn(data):
    path = data / "formats" / "letor" / "ohsumed-fold1-test.txt"
    table = read_letor(InputFile(path))
    values, grades, qids = load_svmlight_file(path, dtype=np.float32, query_id=True)
    assert (table.values == values.toarray()).all() and (table.grades == grades).all()
    assert table.document_ids == [str(qid) for qid in np.unique(qids)]
