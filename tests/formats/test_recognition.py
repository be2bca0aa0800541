"""Which source takes a file, and which of a record's fields wins."""

import gzip
import json
import random

import pytest

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.label_pairs import PairTable
from mltc_toolkit.formats.runs.predictions import read_run


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("key", ["recitals", "main_body"])
@pytest.mark.parametrize("at", [0, 1])
def test_a_key_of_eurlex_never_replaces_a_stated_text(files, key, at):
    records = [{"text": "Ferry"}, {"text": "Road"}]
    records[at][key] = "Whereas"
    assert [d.text for d in files.documents("a.jsonl", lines(*records))] == ["Ferry", "Road"]


def test_an_act_with_a_text_of_its_own_keeps_it(files):
    acts = lines({"main_body": ["a", "b"]}, {"text": "Ferry", "recitals": "Whereas"})
    assert [d.text for d in files.documents("a.jsonl", acts)] == ["a\nb", "Ferry"]


@pytest.mark.parametrize(
    "record",
    [
        {"metadata": {"label": "draft"}, "text": "Ferry", "labels": []},
        {"@id": "u:a", "text": "Ferry", "note": "about skos and more"},
        {"@id": "u:a", "text": "Ferry", "note": "skos:Concept"},
        {"document_id": "d1", "text": "Ferry", "metadata": {"label": "draft"}},
        {"text": "Ferry", "leader": "Li", "fields": [{"law": "yes"}]},
        {"note": "see __label__x", "text": "Ferry"},
    ],
)
def test_json_documents_are_not_taken_for_other_formats(files, record):
    assert [(d.text, d.labels) for d in files.documents("-", lines(record))] == [("Ferry", ())]


@pytest.mark.parametrize("name", ["a.xml", "a.dat", "-"])
@pytest.mark.parametrize(
    "content",
    [
        '<?xml version="1.0"?>\n<list>\n<a>x, y</a>\n<a>z, w</a>\n</list>\n',
        '<list xmlns="u:a">\n<a>x</a>\n</list>\n',
        "<list>\n<a>x</a>\n</list>\n",
        "<!-- a note -->\n<list/>\n",
        "<!DOCTYPE html>\n<p>x",
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1\0\0\0\1",
        random.Random(0).randbytes(300),
        "%!PS-Adobe-3.0\n",
    ],
    ids=range(8),
)
def test_xml_and_binary_files_are_never_text(files, name, content):
    for read in (files.documents, files.thesaurus, files.gold):
        with pytest.raises(InputError, match="not a known format"):
            read(name, content)


def test_neither_a_name_nor_an_option_makes_them_text(files):
    for name in ("a.txt", "a.csv"):
        with pytest.raises(InputError, match=r"not a known format.*root <list>"):
            files.documents(name, '<?xml version="1.0"?>\n<list>text</list>')
    with pytest.raises(InputError, match="it is not text"):
        files.documents("a.txt", bytes(range(256)), format="lines")
    assert files.documents("a.txt", "<i>Homo</i> erectus")[0].text == "<i>Homo</i> erectus"


@pytest.mark.parametrize("name", ["train.txt", "a.tsv", "-"])
def test_fasttext(files, name):
    text = "__label__ferries __label__fares Fares rise.\nRoads close.\t__label__roads\nNone yet\n"
    assert [(d.text, d.labels) for d in files.documents(name, text)] == [
        ("Fares rise.", ("ferries", "fares")),
        ("Roads close.", ("roads",)),
        ("None yet", ()),
    ]
    assert len(files.documents(name[:5] + ".txt", "Put __label__ before it.\nThen train.")) == 1


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("test.tsv", "query-id\tcorpus-id\tscore\nd1\ta\t1\nd1\tb\t2\n"),
        ("test.csv", "query-id,corpus-id,score\r\nd1,a,1\r\nd1,b,2\r\n"),
        ("test.tsv", "d1\ta\t1\nd1\tb\t2\n"),
        ("test.csv", ",qid,docno,label,iteration\n0,d1,a,1,0\n1,d1,b,2,0\n"),
        ("test.csv", "relevance,id,label\n1,d1,a\n2,d1,b\n"),
        ("a.qrels", "d1 a 1\nd1 b 2\n"),
        ("-", "d1 a 1\nd1 b 2\n"),
    ],
)
def test_qrels_of_three_columns(files, name, content):
    assert files.gold(name, content) == {"d1": {"b": 2, "a": 1}}


def test_an_annif_corpus_is_not_qrels_for_having_four_words(files):
    assert files.documents("a.tsv", "Windows 10 update\t12\n")[0].labels == ("12",)


@pytest.mark.parametrize("name", ["a.tsv", "-"])
def test_annif_takes_any_uri_without_brackets(files, name):
    corpus = "Flu\tnews:sci.med news:sci.bio\nCars\tnews:rec.autos\n"
    assert files.documents(name, corpus)[0].labels == ("news:sci.med", "news:sci.bio")
    table = "text,subject_uris\nFlu,news:sci.med news:sci.bio\n"
    assert files.documents("a.csv", table)[0].labels == ("news:sci.med", "news:sci.bio")
    assert files.thesaurus("v.tsv", "news:sci.med\tmedicine\n").names == ["medicine"]


@pytest.mark.parametrize("title", ["My corpus\t\n", "My corpus\n\n", "Export\t\nof May\t\n\t\n"])
def test_a_title_above_an_annif_corpus_is_no_document(files, caplog, title):
    corpus = "Flu\t<u:a>\nCars\t<u:b>\n"
    assert files.documents("a.tsv", title + corpus) == files.documents("a.tsv", corpus)
    assert "titles above the documents" in caplog.text


def test_an_unlabelled_first_line_stays_among_others_of_its_kind(files):
    assert len(files.documents("a.tsv", "One\t\nFlu\t<u:a>\nTwo\t\nCars\t<u:b>\n")) == 4


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("name", ["a.tsv", "-"])
def test_stray_quotation_marks_do_not_join_rows(files, name, strict):
    table = (
        'id\ttitle\ttext\tlabels\n1\t"Quiet lanes\tRoads close.\troads\n'
        '2\tFerry\tFares rise.\tferries\n3\tPipe of 12"\tNew main.\tsewage'
    )
    found = files.documents(name, table, strict=strict)
    assert [(d.title, d.labels) for d in found] == [
        ('"Quiet lanes', ("roads",)),
        ("Ferry", ("ferries",)),
        ('Pipe of 12"', ("sewage",)),
    ]
    with pytest.raises(InputError, match="line 2: a quotation mark joins 3 lines"):
        files.documents("a.csv", table.replace("\t", ","))


def test_a_quoted_cell_may_hold_tabs_and_lines(files):
    assert files.documents("a.tsv", 'id\ttext\tlabels\n1\t"a\tb\nc"\tx\n')[0].text == "a\tb\nc"


def test_a_formats_own_fields_beat_its_metadata(files):
    metadata = {"id": "77", "label": "draft"}
    record = {"document_id": "d1", "text": "Ferry", "subjects": [{"uri": "u:a"}]}
    unlabelled = {"text": "Road", "metadata": metadata}
    assert files.documents("-", lines(unlabelled, record | {"metadata": metadata})) == [
        Document(id="1", text="Road", metadata=metadata),
        Document(id="d1", text="Ferry", labels=("u:a",), metadata=metadata),
    ]
    table = "id,label,text,subject_uris,document_id\n77,draft,Ferry,<u:a>,d1\n"
    assert files.documents("a.csv", table) == [
        Document(id="d1", text="Ferry", labels=("u:a",), metadata=metadata)
    ]


def test_metadata_fills_what_no_record_states(files):
    record = {"text": "Ferry", "metadata": {"id": "77", "tags": ["a"], "year": 2004}}
    assert files.documents("-", lines(record)) == [
        Document(id="77", text="Ferry", labels=("a",), date="2004")
    ]


@pytest.mark.parametrize(
    "content",
    [
        lines({"text": "Flu", "metadata": {"date": "01/02/2024"}}),
        "text,subject_uris,date\nFlu,<u:a>,01/02/2024\n",
    ],
)
def test_an_ambiguous_date_among_metadata_is_no_date(files, content):
    (found,) = files.documents("-", content, strict=True)
    assert (found.date, found.metadata) == ("", {"date": "01/02/2024"})


def test_dspace(files):
    table = (
        "id,collection,dc.title[en_US],dc.title,dc.description.abstract[],dc.subject[en_US],"
        "dc.subject.lcsh,dc.date.accessioned,dc.date.issued[en],dc.language.iso[en_US],"
        "dc.contributor.author,dc.contributor.author[fi]\n"
        'a,1/2,Ferries,,Fares rise.||Again.,a||b,"Oslo, Norway",2020-01-01,2004-05,en_US,X||Y,Z\n'
        "b,1/2,,Roads,,,c,2020-01-01,,ger,,\n"
    )
    first, second = files.documents("a.csv", table)
    assert first == Document(
        id="a",
        title="Ferries",
        text="Fares rise.\nAgain.",
        labels=("a", "b", "Oslo, Norway"),
        date="2004-05",
        language="en",
        metadata={
            "collection": "1/2",
            "dc.date.accessioned": "2020-01-01",
            "dc.contributor.author": ("X", "Y", "Z"),
        },
    )
    assert (second.title, second.labels, second.language) == ("Roads", ("c",), "de")


@pytest.mark.parametrize(
    ("given", "code"),
    [("de", "de"), ("ger", "de"), ("deu", "de"), ("de-DE", "de"), ("German", "de"), ("smn", "smn")],
)
def test_languages_get_their_shortest_code(files, given, code):
    assert files.documents("-", lines({"text": "a", "language": given}))[0].language == code


def test_what_only_looks_like_a_language_or_a_rejection_is_metadata(files):
    (found,) = files.documents("a.csv", "text,language,rejected\na,Python,no\n")
    assert found == Document(id="1", text="a", metadata={"language": "Python", "rejected": "no"})


def test_every_unread_key_is_listed_once_wherever_it_appears(files, caplog):
    records = [{"text": "a", "n": 1}] * 6000 + [{"text": "b", "late": {"deep": 1}}]
    files.save("folder/a.jsonl.gz", gzip.compress(lines(*records).encode()))
    files.save("folder/b.jsonl", lines(records[0]))
    list(read_documents(files.folder / "folder"))
    assert caplog.text.count("Not read") == 1 and "Not read: 'n', 'late'" in caplog.text


def test_many_files_in_windows_1252_give_one_warning(files, caplog):
    paths = [files.save(f"folder/{n}.txt", "Café".encode("cp1252")) for n in range(35)]
    for given in (files.folder / "folder", paths):
        caplog.clear()
        assert {d.text for d in read_documents(given, files.settings(strict=True))} == {"Café"}
        assert caplog.text.count("Windows-1252") == 1 and ": 35, such as" in caplog.text


def test_whole_numbers_saved_as_floats(files):
    found = files.documents("a.csv", "id,text,label\n1.0,a,7.0\n2.0,b,\n")
    assert [(d.id, d.labels) for d in found] == [("1", ("7",)), ("2", ())]
    assert [d.id for d in files.documents("a.csv", "id,text\n1.0,a\n1.1,b\n")] == ["1.0", "1.1"]
    concepts = files.thesaurus("a.csv", "id,label,parent\n1.0,a,\n2.0,b,1.0\n")
    assert [(c.id, c.parents) for c in concepts] == [("1", ()), ("2", ("1",))]


@pytest.mark.parametrize(
    "start", ["Prefix notation: <a> first", "Base <b>jumping</b>", "@relation x", "Part 1 page 3"]
)
def test_prose_that_starts_like_a_format_is_prose(files, start):
    assert files.documents("a.txt", f"{start}\nIt was night.")[0].text.startswith(start)


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("=LDR  00000nam a2200000 a 4500\n=245  10$aFerries\n", "MarcEdit"),
        ("000000001 LDR   L 00000nam^^2200000^a^4500\n", "Aleph"),
        ("Scopus\nEXPORT DATE: 1 May 2024\n\n@ARTICLE{a,\n\ttitle = {Ferries}\n}\n", "BibTeX"),
        ('@string{jf = "Journal of Ferries"}\n', "BibTeX"),
        ("RT Journal Article\nSR Print\nT1 Ferries\n", "RefWorks"),
        ("%A Li\n%T Ferries\n%D 2020\n", "Refer"),
        ("1. J Ships. 2020.\n\nFerries.\n\nPMID: 12\n\n\n2. J Roads. 2021.\n", "PubMed's text"),
        ("% Mine\n@book{li2020,\n title = {Ferries}\n}\n", "BibTeX"),
        ("format-version: 1.2\n\n[Term]\nid: GO:1\n", "OBO"),
        ("d1 Q0 a 1 0.5 mine\n", "a TREC run"),
        ("<records>\n<record>x</record>\n</records>", "XML"),
    ],
)
def test_records_in_a_format_that_is_not_read_are_refused_by_name(files, content, named):
    for read in (files.documents, files.thesaurus):
        with pytest.raises(InputError, match=rf"not a known format.*\({named}"):
            read("export.txt", content)
    assert len(files.documents("export.txt", content, format="text")) == 1


def test_stray_quotation_marks_in_other_tables(files):
    with pytest.raises(InputError, match="line 2: a quotation mark joins 3 lines"):
        files.documents("a.csv", 'text,labels\n"Lanes,roads\nFerry,ferries\nPipe 12",sewage\n')
    short_row = 'id\ttext\tlabels\n1\t"Lanes\n2\tFerry\tferries\n3\tPipe 12"\tsewage\n'
    assert len(files.documents("a.tsv", short_row)) == 3


def test_a_file_of_damaged_records_says_how_they_are_damaged(files, caplog):
    with pytest.raises(InputError, match="holds no documents"):
        files.documents("a.xml", '<record><datafield tag="245">1</datafield></record>')
    assert "is not a field of MARCXML" in caplog.text


def test_excel_s_line_for_the_delimiter_costs_no_pair_of_labels(files):
    path = files.save("pairs.csv", "sep=;\na;b;count\ncafe\u0301;roads;12\nbuses;roads;3\n")
    found = PairTable.recognised(InputFile(path), []).read()
    assert found == {("café", "roads"): 12, ("buses", "roads"): 3}


def test_a_missing_count_makes_no_header_of_the_first_pair(files):
    path = files.save("pairs.tsv", "a\tb\tNaN\nb\tc\t3\na\tc\t4\n")
    with pytest.raises(InputError, match="line 1: the count 'NaN'"):
        PairTable.recognised(InputFile(path), "abc").read()


def test_accents_are_composed_in_tables_of_gold_labels_and_of_scores(files):
    rows, expected = "\nd1,cafe\u0301,1\n", {"d1": {"café": 1}}
    assert files.gold("a.csv", "query-id,corpus-id,score" + rows) == expected
    run = read_run(InputFile(files.save("b.csv", "document,label,score" + rows)))
    assert run.to_dict() == expected


def test_annif_s_vocabulary_as_a_spreadsheet_saves_it(files):
    assert files.thesaurus("v.tsv", '<u:a>\tflu\n<u:b>\t"cars\tvans"\n').names[1] == "cars vans"


@pytest.mark.parametrize("above", ["sep=,\n", "Judgements of May\n\n"])
def test_a_line_above_the_header_of_gold_labels(files, above):
    assert files.gold("a.csv", f"{above}query-id,corpus-id,score\nd1,a,1\n") == {"d1": {"a": 1}}
