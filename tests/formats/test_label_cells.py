"""What a label cell holds."""

import csv
import io
import json

import pytest

from mltc_toolkit.core.errors import InputError


def table(*rows):
    stream = io.StringIO()
    csv.writer(stream).writerows(rows)
    return stream.getvalue()


def labels(files, content, name="a.csv", **more):
    return [document.labels for document in files.documents(name, content, **more)]


@pytest.mark.parametrize(
    "cell",
    [
        "['a', 'b c']",
        "['a' 'b c']",
        "['a'\n 'b c']",
        "('a', 'b c')",
        "{'a', 'b c'}",
        "frozenset({'a', 'b c'})",
        "[u'a', u'b c']",
        "['a', None, nan, 'b c']",
        '["a", null, "b\\u0020c"]',
        "[np.str_('a'), np.str_('b c')]",
        "array(['a', 'b c'], dtype='<U3')",
        '[{"uri": "a", "score": null}, {"label": "b c"}]',
        '{a,"b c",NULL}',
        'c("a", "b c")',
        'list("a", "b c")',
        "[a, b c]",
        "WrappedArray(a, b c)",
        "Index(['a', 'b c'], dtype='object')",
        "dict_keys(['a', 'b c'])",
        "Set(a, b c)",
        "'a', 'b c'",
        "a|nan|b c",
    ],
)
def test_lists_as_programs_print_them(files, cell):
    assert labels(files, table(["text", "labels"], ["x", cell])) == [("a", "b c")]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("[11 12]", ("11", "12")),
        ("tensor([11, 12])", ("11", "12")),
        ("[11. 12.]", ("11", "12")),
        ("[np.int64(11), np.int64(12)]", ("11", "12")),
        ("[11.0, 12.0]", ("11", "12")),
        ("""["it's", 'a, b']""", ("it's", "a, b")),
        ("(untitled)", ("(untitled)",)),
        ("[a] and [b]", ("[a] and [b]",)),
        ("[]", ()),
        ("{}", ()),
    ],
)
def test_other_brackets(files, cell, expected):
    assert labels(files, table(["text", "labels"], ["x", cell])) == [expected]


def test_a_list_that_numpy_cut_short_is_refused(files):
    with pytest.raises(InputError, match="line 2: the list of labels was cut short"):
        labels(files, "text,labels\nx,['a' 'b' ... 'z']\n")


@pytest.mark.parametrize("cell", ["N/A", "nan", "NULL", "NA", "None", "#N/A", "\\N", "<NA>"])
def test_a_missing_value_is_no_label_unless_the_thesaurus_has_it(files, cell):
    content = f"text,labels\nx,{cell}\ny,a\n"
    assert labels(files, content, strict=True) == [(), ("a",)]
    known = files.thesaurus("list.json", json.dumps([cell, "a"]))
    assert labels(files, content, thesaurus=known) == [(cell,), ("a",)]


@pytest.mark.parametrize(
    "vectors",
    [
        ([0, 1, 0, 0], [1, 0, 0, 1]),
        (["0", "1", "0", "0"], ["1", "0", "0", "1"]),
        ([0.0, 1.0, 0.0, 0.0], [1.0, 0.0, 0.0, 1.0]),
        ([False, True, False, False], [True, False, False, True]),
        ("[0 1 0 0]", "[1. 0. 0. 1.]"),
        ([-1, 1, -1, -1], [1, -1, -1, 1]),
        ("0,1,0,0", "1 0 0 1"),
    ],
)
def test_vectors_need_the_labels_in_order(files, vectors):
    content = "".join(json.dumps({"text": "x", "labels": vector}) + "\n" for vector in vectors)
    with pytest.raises(InputError, match=r"line 1: the labels are a vector of 4.*--thesaurus"):
        labels(files, content, "-")
    with pytest.raises(InputError, match="the thesaurus has 2"):
        labels(files, content, "-", thesaurus=files.thesaurus("two.txt", "a\nb\n"))
    known = files.thesaurus("four.txt", "d\nc\nb\na\n")
    assert labels(files, content, "-", thesaurus=known) == [("c",), ("d", "a")]


def test_the_labels_0_and_1_are_no_vector(files):
    content = "".join(json.dumps({"text": "x", "labels": own}) + "\n" for own in ([0, 1], [1], [2]))
    assert labels(files, content, "-") == [("0", "1"), ("1",), ("2",)]
    assert labels(files, "text,label,spam,new\nx,0,1,0\ny,1,0,1\n") == [("0",), ("1",)]


@pytest.mark.parametrize(("yes", "no"), [("1", "0"), ("1.0", "0.0"), ("True", "False"), ("1", "")])
@pytest.mark.parametrize("options", [{}, {"labels": "a+b"}])
def test_a_column_for_each_label(files, yes, no, options):
    content = f",text,a,b,pages\n0,x,{yes},{no},1\n1,y,{yes},{yes},7\n2,z,{no},NaN,0\n"
    found = files.documents("a.csv", content, **options)
    assert [d.labels for d in found] == [("a",), ("a", "b"), ()]
    assert found[0].metadata == {"pages": "1"}


def test_the_thesaurus_says_which_columns_are_labels(files):
    known = files.thesaurus("list.txt", "a\nb\n")
    content = "text,a,b,open\nx,x,,1\ny,,x,0\n"
    assert labels(files, content, thesaurus=known) == [("a",), ("b",)]


def test_a_stray_word_among_indicators_is_refused(files):
    with pytest.raises(InputError, match=r"line 3: the column 'a' marks a label.*'maybe'"):
        labels(files, "text,a,b\nx,1,0\ny,maybe,1\nz,0,1\n")


@pytest.mark.parametrize("name", ["a.csv", "-"])
def test_a_row_for_each_text_and_label_in_any_order(files, name):
    content = "text,label\nFares,fares\nBoats,ferries\nFares,ferries\nLanes,roads\nLanes,roads\n"
    assert [(d.text, d.labels) for d in files.documents(name, content, strict=True)] == [
        ("Fares", ("fares", "ferries")),
        ("Boats", ("ferries",)),
        ("Lanes", ("roads",)),
        ("Lanes", ("roads",)),
    ]
    assert files.gold(name, "id,label\na,x\nb,x\na,y\n") == {"a": {"x": 1, "y": 1}, "b": {"x": 1}}


def test_copies_stay_apart_where_a_row_can_hold_several_labels(files):
    assert labels(files, "text,labels\nx,a\nx,b\ny,a;b\n") == [("a",), ("b",), ("a", "b")]


def test_one_faulty_vector_does_not_make_labels_of_the_others(files):
    content = "text,labels\nx,[0 1 0]\ny,[1 0 0]\nz,[1 0 7]\n"
    with pytest.raises(InputError, match="line 4: these labels are not 0s and 1s"):
        labels(files, content, thesaurus=files.thesaurus("three.txt", "a\nb\nc\n"))


def test_an_object_may_mark_each_label(files):
    content = '{"text": "x", "labels": {"a": 1, "b": 0}}\n{"text": "y", "labels": {"id": 1}}'
    assert labels(files, content, "a.jsonl") == [("a",), ("1",)]


def test_a_label_s_column_may_be_named_like_a_column_of_labels(files):
    known = files.thesaurus("two.txt", "class\ntax\n")
    content = "text,class,tax\nx,1,0\ny,0,1\n"
    assert labels(files, content, thesaurus=known) == [("class",), ("tax",)]


def test_rows_are_joined_although_the_first_has_no_label(files):
    rows = [{"text": text, "label": own} for text, own in (("z", None), ("x", "a"), ("x", "b"))]
    assert labels(files, json.dumps(rows), "a.json") == [(), ("a", "b")]


def test_dspace_s_subjects_keep_their_commas_and_lose_their_authority(files):
    content = 'id,dc.title,dc.subject[en]\n+,x,"Smith, John"\n+,y,Ships::sh85::600\n'
    found = files.documents("a.csv", content, strict=True)
    assert [(own.id, own.labels) for own in found] == [("1", ("Smith, John",)), ("2", ("Ships",))]


def test_a_stray_word_in_the_first_row_does_not_hide_the_indicators(files):
    with pytest.raises(InputError, match="line 2: the column 'a' marks a label"):
        labels(files, "text,a,b\nx,#DIV/0!,0\ny,0,1\nz,1,1\n")
