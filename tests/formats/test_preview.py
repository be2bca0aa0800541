import io
import zipfile

import openpyxl

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.preview import preview

TABLE = b"Shelfmark;Annotation;Category;Tags;Date\nA 1;Fares rise.;gift;x;01/02/2024\n"


def test_a_table_that_cannot_be_read_yet_is_shown_and_corrected(files):
    shown = preview(InputFile.from_bytes("a.csv", TABLE))
    assert list(shown.examples) == ["Shelfmark", "Annotation", "Category", "Tags", "Date"]
    assert shown.examples["Annotation"] == "Fares rise."
    assert shown.fields == {"id": [], "title": [], "text": [], "labels": ["Tags"], "date": ["Date"]}
    assert shown.dates_are_ambiguous

    columns = {"id": "Shelfmark", "text": "Annotation", "labels": "none"}
    settings = files.settings(columns=columns, date_order="mdy")
    file = InputFile.from_bytes("a.csv", TABLE, settings)
    assert (preview(file).fields["labels"], preview(file).dates_are_ambiguous) == ([], False)
    metadata = {"Category": "gift", "Tags": "x"}
    assert list(read_documents(file, settings)) == [
        Document(id="A 1", text="Fares rise.", date="2024-01-02", metadata=metadata)
    ]


def test_sheets_are_listed(files):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me"])
    for row in (["title", "date"], ["Ferries", "13/02/2024"]):
        (book["Books"] if "Books" in book else book.create_sheet("Books")).append(row)
    book.save(stream)
    shown = preview(InputFile.from_bytes("a.xlsx", stream.getvalue()))
    assert (shown.sheets, shown.sheet, shown.date_order) == (["Sheet", "Books"], "Books", "dmy")


def test_the_name_of_a_file_in_memory_is_never_opened(files, monkeypatch):
    monkeypatch.chdir(files.folder)
    files.save("a.zip/b.txt", "on disk")
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("b.txt", "in memory")
    for name in ("a.zip", "-"):
        file = InputFile.from_bytes(name, stream.getvalue())
        assert [document.text for document in read_documents(file)] == ["in memory"]
        assert preview(file) is None
