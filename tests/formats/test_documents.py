import gzip
import io
import json
import unicodedata
import zipfile
from dataclasses import asdict
from datetime import datetime

import openpyxl
import pytest

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.documents.ids import SeenIds

CLEAN = [
    Document(id="a", title="Café", text='Fish, "new"', labels=("x", "y z"), date="2024-02-01"),
    Document(id="b", title="Zoll", text="Duty; up", labels=("x",), date="2023-12-25"),
]
CSV = (
    'id,title,text,labels,date\na,Café,"Fish, ""new""",x;y z,2024-02-01\n'
    "b,Zoll,Duty; up,x,2023-12-25\n"
)
RECORDS = [{key: value for key, value in asdict(d).items() if value} for d in CLEAN]
JSON_LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


SAVED = {
    "clean.csv": CSV,
    "excel.csv": CSV.replace("\n", "\r\n").encode("utf-8-sig"),
    "windows.csv": CSV.encode("cp1252"),
    "decomposed.csv": unicodedata.normalize("NFD", CSV),
    "titled.csv": "Subjects,,,,\n\n" + CSV.replace("\nb", "\n,,,,\n\nb"),
    "joined.csv": CSV.replace("\nb", "\n\ufeffid,title,text,labels,date\nb"),
    "european.csv": "sep=;\n Doc ID ;TITLE;Abstract;Subjects;Publication date\n"
    'a;Café;"Fish, ""new""";x|y z;1.2.2024\nb;Zoll;"Duty; up";x;25.12.2023\n',
    "american.csv": CSV.replace("2024-02-01", "2/1/24").replace("2023-12-25", "12/25/23 9:30 AM"),
    "pandas.csv": ",id,title,text,labels,date\n"
    '0,a,Café,"Fish, ""new""","[\'x\', \'y z\']",2024-02-01 00:00:00\n'
    "1,b,Zoll,Duty; up,['x'],2023-12-25 00:00:00\n",
    "numbered.tsv": "id\ttitle\ttext\tlabel 1\tlabel 2\tdate\n"
    'a\tCafé\tFish, "new"\tx\ty z\t1 February 2024\nb\tZoll\tDuty; up\tx\t\tDec 25, 2023\n',
    "long.csv": CSV.replace(
        "x;y z,2024-02-01", 'x,2024-02-01\na,Café,"Fish, ""new""",y z,2024-02-01'
    ),
    "lines.jsonl": JSON_LINES,
    "packed.jsonl.gz": gzip.compress(JSON_LINES.encode()),
    "array.json": json.dumps(RECORDS, indent=2).encode("utf-16"),
    "wrapped.json": json.dumps({"documents": RECORDS}),
    "archive.zip": zipped({"__MACOSX/._a": "x", "folder/docs.csv": CSV}),
    "book.xlsx": workbook(
        Notes=[["Read me first"]],
        Acts=[
            ["Acts"],
            [],
            ["ID", "Title", "Text", "Labels", "Date"],
            ["a", "Café", 'Fish, "new"', "x\ny z", datetime(2024, 2, 1)],
            ["b", "Zoll", "Duty; up", "x", 45285],
        ],
    ),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("saved_as", [None, "-", "export.dat", "export.txt"])
def test_a_file_as_people_save_it_gives_the_clean_result(files, name, saved_as):
    assert files.documents(saved_as or name, SAVED[name]) == CLEAN


def labels(files, *cells, **more):
    table = "text,labels\n" + "".join(f'a,"{cell}"\n' for cell in cells)
    return [document.labels for document in files.documents("a.csv", table, **more)]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("<u:a> <u:b>", ("u:a", "u:b")),
        ("http://e.org/a http://e.org/b", ("http://e.org/a", "http://e.org/b")),
        ("1118 2173", ("1118", "2173")),
        ("a||b ; a;", ("a", "b")),
        ("a, b", ("a", "b")),
        ("['a' 'b c']", ("a", "b c")),
        ("[1, 2]", ("1", "2")),
        ("state\u00a0aid", ("state aid",)),
        ("", ()),
    ],
)
def test_label_cells(files, cell, expected):
    assert labels(files, cell) == [expected]


def test_a_comma_belongs_to_the_name_where_the_file_or_thesaurus_shows_it(files):
    assert labels(files, "Oslo, Norway", "a;b") == [("Oslo, Norway",), ("a", "b")]
    known = files.thesaurus("list.txt", "Oslo, Norway\nfish\ntrade\n")
    assert labels(files, "Oslo, Norway, fish", "fish trade", thesaurus=known) == [
        ("Oslo, Norway", "fish"),
        ("fish", "trade"),
    ]


@pytest.mark.parametrize(
    ("cell", "separator", "expected"),
    [("a, b", "none", ("a, b",)), ("a b", "space", ("a", "b"))],
)
def test_an_unclear_separator_names_the_option(files, caplog, cell, separator, expected):
    labels(files, cell)
    assert f"input.label-separator={separator}" in caplog.text
    assert labels(files, cell, label_separator=separator) == [expected]


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2004", "2004"),
        ("2004.0", "2004"),
        ("2004/5", "2004-05"),
        ("05/2004", "2004-05"),
        ("20040501", "2004-05-01"),
        ("2004-05-01T23:00:00+02:00", "2004-05-01"),
        ("13/05/2004", "2004-05-13"),
        ("1-May-04", "2004-05-01"),
        ("Saturday, May 1st, 2004", "2004-05-01"),
        ("Sept. 2004", "2004-09"),
        ("2004-02-30", ""),
        ("soon", ""),
    ],
)
def test_dates_become_iso(files, caplog, written, iso):
    assert files.documents("-", json.dumps({"text": "a", "date": written}))[0].date == iso
    assert ("unreadable dates: 1" in caplog.text) == (not iso)


def test_an_ambiguous_date_names_the_option(files):
    table = "text,date\na,01/02/2024\n"
    with pytest.raises(InputError, match=r"line 2: the date '01/02/2024'.*input\.date-order"):
        files.documents("a.csv", table)
    assert files.documents("a.csv", table, date_order="mdy")[0].date == "2024-01-02"


def test_unusual_columns_are_named_by_options(files, caplog):
    table = "Nr;Kurz;Lang;Thema;Autor\n7;a;b;c;d\n8;e;f;g;h\n"
    with pytest.raises(InputError, match=r"'Kurz', 'Lang'.*columns\.text"):
        files.documents("-", table)
    first, _ = files.documents(
        "-", table, columns={"id": "nr", "text": "Kurz+Lang", "labels": "Thema"}
    )
    assert first == Document(id="7", text="a\nb", labels=("c",), metadata={"Autor": "d"})
    assert "Not read: 'Autor'" in caplog.text
    with pytest.raises(InputError, match="no column named 'Nummer'"):
        files.documents("-", table, columns={"id": "Nummer", "text": "Kurz"})


def test_tab_separated_text_may_start_with_a_quotation(files):
    found = files.documents("a.tsv", 'text\tlabels\n"Aid" is up\tx\n"Open\ty\n')
    assert [document.text for document in found] == ['"Aid" is up', '"Open']


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,labels\na,b\nc,d,e\n", "line 3: the row has 3 cells"),
        ("a.csv", 'text,labels\na,b\n"c,d\ne,f\n', "line 3: a cell opens with a quotation"),
        ("a.csv", "text,labels\n", "holds no documents"),
        ("a.jsonl", '{"text": "a"}\n\n{"text": "b"\n{"text": "c"}\n', "line 3: not valid JSON"),
        ("a.json", '[\n{"text": "a"}\n', "it ends too soon"),
        ("a.jsonl", '{"text": {"en": "a"}}', "'text' must be text"),
        ("a.jsonl", '{"text": "a", "labels": {"x": "y"}}', "labels must be a list"),
        ("a.jsonl", '{"story": "a"}', "no column for the text among 'story'"),
        ("a.ttl", "<u:a> <u:b> <u:c> .", "holds a thesaurus"),
        ("a.tsv", "<u:a>\tale\n", "holds a thesaurus"),
        ("gold.txt", "d1 0 a 1\n", "holds gold labels"),
        ("a.rtf", "{\\rtf1 Ferry}", "not a known format"),
        ("a.docx", zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "Word document"),
        ("a.epub", zipped({"mimetype": "", "META-INF/container.xml": ""}), "EPUB"),
        ("a.xml", "<xml><records><record><titles/></record></records></xml>", "EndNote's XML"),
        ("a.xlsx", zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_bad_input_says_where_and_why(files, name, content, message):
    with pytest.raises(InputError, match=message):
        files.documents(name, content)


def test_missing_ids_count_across_files(files):
    paths = [files.save(name, '{"text": "a"}\n\n{"text": "b"}\n') for name in ("a", "b")]
    assert [document.id for document in read_documents(paths)] == ["1", "2", "3", "4"]


def test_repeated_ids_and_empty_documents_are_kept_and_counted(files, caplog):
    table = "id,text\na,one\nb,\na,two\na,three\n"
    found = files.documents("a.csv", table)
    assert [(d.id, d.text) for d in found] == [
        ("a", "one"),
        ("b", ""),
        ("a~3", "two"),
        ("a~4", "three"),
    ]
    assert "repeated ids: 2" in caplog.text and "empty documents: 1" in caplog.text
    with pytest.raises(MltcError, match="--strict allows no empty documents: 'b'"):
        files.documents("a.csv", table, strict=True)


def test_seen_ids_are_remembered_after_they_are_packed(monkeypatch):
    monkeypatch.setattr(SeenIds, "RECENT", 7)
    seen = SeenIds()
    assert all(seen.add(f"doc {number}") for number in range(100))
    assert not any(seen.add(f"doc {number}") for number in range(100))


def test_json_numbers_keep_their_spelling_and_half_characters_are_replaced(files):
    (found,) = files.documents("-", '{"id": 1.10, "text": "a\\ud83d", "labels": [7], "date": NaN}')
    assert found == Document(id="1.10", text="a\ufffd", labels=("7",))


@pytest.mark.parametrize(
    "text",
    ["Title, date, and more\nare given here.", "1.\tWhereas\n2.\tAnd", "Yes, we do.\nNo, not."],
)
@pytest.mark.parametrize("name", ["note.txt", "-"])
def test_prose_is_one_document(files, name, text):
    assert [document.text for document in files.documents(name, text)] == [text]


def test_a_format_can_be_forced(files):
    assert [d.text for d in files.documents("a.csv", "a,b\n\nc\n", format="lines")] == ["a,b", "c"]


def test_annif_tsv_skips_blank_lines_and_reports_tabless_ones(files, caplog):
    corpus = "first text\t<u:a>\n\nno tab here\n"
    assert [document.labels for document in files.documents("a.tsv", corpus)] == [("u:a",), ()]
    assert "a.tsv, line 3" in caplog.text
    with pytest.raises(MltcError, match="line 3"):
        files.documents("a.tsv", corpus, strict=True)


def test_annif_json(files):
    record = {
        "document_id": "a",
        "text": "b",
        "metadata": {"title": "c"},
        "subjects": [{"uri": "u:a", "label": "ale"}, {"label": "beer"}],
    }
    assert files.documents("-", json.dumps(record)) == [
        Document(id="a", title="c", text="b", labels=("u:a", "beer"))
    ]


def test_a_folder_and_its_zip_give_the_same_documents(files, caplog):
    members = {
        "a.txt": "one",
        "a.tsv": "\ufeff<u:a>\tale\r\n",
        "a.key": "ale\n",
        "b.txt": "two",
        "b.key": "state aid\n\nbeer\n",
        "c.txt": "three",
        "c.json": '{"subjects": [{"uri": "u:c"}]}',
        "more/d.json": '{"text": "four"}',
        "more/e.txt": "five",
        "README.md": "About this corpus",
        ".hidden.txt": "no",
    }
    for name, content in members.items():
        files.save(f"corpus/{name}", content)
    found = list(read_documents(files.folder / "corpus"))
    assert [(d.id, d.text, d.labels) for d in found] == [
        ("a", "one", ("u:a",)),
        ("b", "two", ("state aid", "beer")),
        ("c", "three", ("u:c",)),
        ("d", "four", ()),
        ("e", "five", ()),
    ]
    assert "skipped files that hold no documents: 1" in caplog.text
    assert files.documents("corpus.zip", zipped(members)) == found


def test_a_workbook_cannot_expand_entities(files):
    with zipfile.ZipFile(io.BytesIO(workbook(Acts=[["text"], ["one"]]))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    sheet = "xl/worksheets/sheet1.xml"
    parts[sheet] = b'<!DOCTYPE worksheet [<!ENTITY e "x">]>' + parts[sheet]
    with pytest.raises(InputError, match="damaged"):
        files.documents("a.xlsx", zipped(parts))


def test_jrc_acquis(files):
    act = """<?xml version="1.0" encoding="ISO-8859-2"?><!DOCTYPE TEI.2 SYSTEM "tei2.dtd">
    <TEI.2 n="31999R0001"><teiHeader date.created="2006-05-14"><fileDesc><titleStmt>
    <title>JRC-ACQUIS 31999R0001 Polish</title><title>Cło</title></titleStmt></fileDesc>
    <textClass><classCode scheme="eurovoc">1118</classCode></textClass></teiHeader>
    <text><body><div><p>One <hi>&amp;</hi> two</p><p>Three</p></div></body></text></TEI.2>"""
    assert files.documents("act.xml", act.encode("iso-8859-2")) == [
        Document(
            id="31999R0001", title="Cło", text="One & two\nThree", labels=("1118",), date="1999"
        )
    ]


def test_eurlex57k(files):
    title = "Decision of 9\u00a0May 2013"
    act = {"celex_id": "32013D1", "concepts": ["7"], "title": title, "header": "a"}
    act |= {"recitals": "b", "main_body": ["c", "d"], "attachments": ""}
    assert files.documents("act.json", json.dumps(act)) == [
        Document(id="32013D1", title=title, text="a\nb\nc\nd", labels=("7",), date="2013-05-09")
    ]
