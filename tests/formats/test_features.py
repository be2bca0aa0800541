"""Corpora of ready-made features: ARFF, and the Extreme Classification Repository's format."""

import pytest

from mltc_toolkit.core.errors import InputError

HEADER = """% A comment
@RELATION 'toy: -C -2'
@attribute 'word count' NUMERIC
@attribute seen {0,1}
@attribute colour {red, 'dark, blue'} % three values would do too
@attribute x {0,1}
@attribute "y's" {0,1}
@data
"""
LABELS = """<labels xmlns="http://mulan.sourceforge.net/labels">
<label name="x"><label name="y's"/></label></labels>"""
EXPECTED = [
    (("x", "y's"), {"word count": 2.5, "seen": 1, "colour=dark, blue": 1}),
    ((), {"colour=red": 1}),
]


def content(documents):
    return [(document.labels, document.features) for document in documents]


@pytest.mark.parametrize(
    "rows",
    ["2.5, 1, 'dark, blue', 1, 1\n0,0,red,0,0\n", "{0 2.5,1 1,2 'dark, blue',3 1,4 1}\n{}\n"],
)
def test_dense_and_sparse_rows_with_either_way_to_name_labels(files, rows):
    assert content(files.documents("-", HEADER + rows)) == EXPECTED
    labels = files.thesaurus("labels.xml", LABELS)
    assert labels.concept(1).parents == ("x",)
    mulan = HEADER.replace(": -C -2", "") + rows
    assert content(files.documents("a.arff", mulan, labels)) == EXPECTED
    with pytest.raises(InputError, match="--thesaurus"):
        files.documents("a.arff", mulan)


def test_string_attributes_are_text(files):
    arff = "@relation 'a -C 1'\n@attribute x {0,1}\n@attribute body string\n@data\n1,'it\\'s 5%'\n"
    (found,) = files.documents("a.arff", arff)
    assert (found.text, found.labels, found.features) == ("it's 5%", ("x",), None)


def test_missing_values_are_counted(files, caplog):
    assert content(files.documents("a.arff", HEADER + "?,1,?,?,1\n")) == [(("y's",), {"seen": 1})]
    assert "missing values, read as zero: 3" in caplog.text


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,1,red,1", "4 values for 5"),
        ("1,,1,red,1,1", "empty"),
        ("nan,1,red,1,1", "finite number"),
        ("1,1,green,1,1", "one of red"),
        ("1,1,red,2,1", "'x' must be 0 or 1"),
        ("1,1,'red,1,1", "not closed"),
        ("{5 1}", "from 0 to 4"),
        ("{1 1,1 0}", "each index once"),
        ("{1 1", "expected"),
        ("{1 1}, {3}", "weights"),
    ],
)
def test_bad_arff_rows(files, row, message):
    with pytest.raises(InputError, match=f"line 9: .*{message}"):
        files.documents("a.arff", HEADER + row)


XC = "4 3 2\n0,1 0:0.5 2:1\n 1:2 2:0\n\n1\n"


def test_xc_rows_may_lack_labels_or_features(files):
    assert content(files.documents("train.txt", XC)) == [
        (("0", "1"), {"0": 0.5, "2": 1}),
        ((), {"1": 2}),
        ((), {}),
        (("1",), {}),
    ]


def test_a_list_names_xc_labels_by_position(files):
    assert files.documents("-", XC, files.thesaurus("a.txt", "x\ny\n"))[3].labels == ("y",)
    assert files.documents("-", XC, files.thesaurus("a.txt", "1\n0\n"))[3].labels == ("1",)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("", "promises 2 rows, but there are 1"),
        ("2 0:1", "line 3: a label"),
        ("0 3:1", "line 3: a feature"),
        ("0 1:1 1:2", "twice"),
        ("0 1:inf", "finite"),
        ("0 1:2:3", "expected"),
    ],
)
def test_bad_xc_rows(files, row, message):
    with pytest.raises(InputError, match=message):
        files.documents("train.txt", f"2 3 2\n0 0:1\n{row}")
