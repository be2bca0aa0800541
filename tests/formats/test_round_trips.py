"""What the toolkit writes, it reads back unchanged."""

import io

from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats.documents.writing import TABLE_HEADER, table_row, write_documents
from mltc_toolkit.formats.files.spreadsheet import csv_writer, unguarded

DOCUMENTS = [
    Document(id="-17", title="+44 helpline", text="'=1", labels=("@home",), unfinished=True),
    Document(id="b", title="'Tis", text="été", rejected=("1",), none_applies=True),
    Document(id="c", title="No labels yet", text="x", rejected=("2",)),
    Document(id="d", text="y", labels=("Oslo, Norway", "a;b"), metadata={"by": ("Li", "Berg")}),
]


def test_json_lines(files):
    write_documents(DOCUMENTS, files.folder / "out.jsonl")
    assert files.documents("a.jsonl", (files.folder / "out.jsonl").read_bytes()) == DOCUMENTS


def test_csv(files):
    text = io.StringIO()
    writer = csv_writer(text)
    for row in (TABLE_HEADER, *map(table_row, DOCUMENTS)):
        writer.writerow(row)
    assert files.documents("a.csv", text.getvalue()) == DOCUMENTS


@given(st.text("'=-a ", min_size=1, max_size=4))
def test_the_apostrophe_of_any_cell_comes_off_again(cell):
    text = io.StringIO()
    csv_writer(text).writerow([cell])
    assert unguarded(text.getvalue().removesuffix("\r\n")) == cell


def test_labels_overrule_the_mark_that_none_applies(files):
    (found,) = files.documents("a.jsonl", '{"text": "a", "labels": ["b"], "none_applies": true}')
    assert not found.none_applies
