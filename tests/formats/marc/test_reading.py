import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Document, MltcError, read_documents, read_thesaurus
from mltc_toolkit.formats.marc import marc8

FIELDS = (
    "001 r1",
    "008 990802s2000    mau      b    001 0 ger  ",
    "035 __ $a(X)77",
    "084 __ $a380.10$a381.10$2sdnb",
    "082 04 $a382/.10$223",
    "100 1_ $aMüller, Jo,$d1964-",
    "245 14 $a\x98Die\x9c Fähre :$bein Bericht /$cvon Jo Müller.",
    "500 __ $aA note.",
    "505 00 $tHäfen --$rJo --$tSchiffe.",
    "520 __ $aÜber Fähren.",
    "650 _0 $aFerries$zNorway.",
    "650 _7 $aHäfen$0(DE-588)1$0http://x.org/1$2gnd",
    "650 _7 $81\\p$aLoneliness$2gnd",
    "651 _7 $aU.K.$2yso/eng",
    "883 0_ $81\\p$aother-program",
)


@pytest.mark.parametrize("name", ["a.mrc", "a.xml", "a.json"])
def test_every_form_gives_the_same_document(marc, name):
    marc.write(name, marc.record(*FIELDS)).rename("export")
    assert list(read_documents("export")) == [
        Document(
            id="r1",
            title="Die Fähre : ein Bericht",
            text="Über Fähren.\nHäfen -- Schiffe.",
            labels=("Ferries--Norway", "http://x.org/1", "U.K."),
            date="2000",
            language="de",
            metadata={"author": ("Müller, Jo",)},
        )
    ]


@pytest.mark.parametrize(
    ("options", "attribute", "expected"),
    [
        ({}, "labels", ("Ferries", "http://x.org/1", "U.K.")),
        ({"vocabulary": "lcsh"}, "labels", ("Ferries",)),
        ({"vocabulary": "yso"}, "labels", ("U.K.",)),
        (
            {"vocabulary": "gnd", "machine-subjects": True},
            "labels",
            ("http://x.org/1", "Loneliness"),
        ),
        ({"field": "084"}, "labels", ("380.10", "381.10")),
        ({"subjects": "082"}, "labels", ("382.10",)),
        ({"id": "035a"}, "id", "(X)77"),
        ({"text": "500"}, "text", "A note."),
    ],
)
def test_options_choose_the_fields(marc, options, attribute, expected):
    path = marc.write("a.mrc", marc.record(*FIELDS))
    (document,) = read_documents(path, thesaurus=marc.thesaurus, options={"marc": options})
    assert getattr(document, attribute) == expected


def test_an_export_s_subjects_serve_as_a_thesaurus(marc):
    path = marc.write("a.mrc", marc.record(*FIELDS), marc.record(*FIELDS))
    names = [(concept.id, concept.label) for concept in read_thesaurus(path, strict=True)]
    assert names == [("Ferries--Norway",) * 2, ("http://x.org/1", "Häfen"), ("U.K.", "U.K.")]


def test_date_and_language_come_from_other_fields_where_008_has_none(marc):
    fixed = "008 990802s19uu    mau      b    001 0 mul  "
    path = marc.write("a.mrc", marc.record(fixed, "041 1_ $afinswe$heng", "264 _1 $c[c1998?]"))
    (document,) = read_documents(path)
    assert (document.date, document.language) == ("1998", "fi")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_record_that_is_wrongly_marked_as_marc_8_is_not_misread(marc, encoding):
    title = "Grüße".encode(encoding)
    data = marc.record("245 00 $a" + "x" * len(title)).as_marc().replace(b"x" * len(title), title)
    Path("a.mrc").write_bytes(data[:9] + b" " + data[10:])
    options = {"input.encoding": encoding} if encoding != "utf-8" else {}
    assert next(read_documents("a.mrc", options=options)).title == "Grüße"
    if options:
        with pytest.raises(MltcError, match=r"record 1: .* neither MARC-8 nor UTF-8"):
            list(read_documents("a.mrc", strict=True))


def test_a_harvest_of_marcxml_is_read_without_its_deleted_records(marc):
    inside = marc.write("a.xml", marc.record("245 00 $aCod")).read_text()[12:-13]
    Path("page.xml").write_text(
        '<OAI-PMH><ListRecords><record><header status="deleted"><identifier>oai:1</identifier>'
        "</header></record><record><header><identifier>oai:2</identifier></header>"
        f"<metadata>{inside}</metadata></record></ListRecords></OAI-PMH>"
    )
    assert list(read_documents("page.xml", strict=True)) == [Document(id="oai:2", title="Cod")]


@pytest.mark.parametrize("name", ["a.mrc", "a.xml", "a.json"])
def test_records_are_whole_across_the_chunks_of_a_long_file(marc, name):
    records = [marc.record(f"001 r{n}", f"245 00 $a{'ü' * n}.") for n in range(500)]
    found = [(d.id, len(d.title)) for d in read_documents(marc.write(name, *records), strict=True)]
    assert found == [(f"r{n}", n + 1) for n in range(500)]


def test_marc_8_puts_diacritics_first_and_escapes_what_it_lacks():
    assert marc8.encode("à Łódź 船") == b"\xe1a \xa1\xe2od\xe2z &#x8239;"


@given(st.text(st.characters(categories=["L", "N"], max_codepoint=0x2000) | st.sampled_from(" -ệ")))
def test_marc_8_loses_nothing(text):
    decoded = marc8.decode(marc8.encode(text))
    assert unicodedata.normalize("NFC", decoded) == unicodedata.normalize("NFC", text)


def test_the_library_of_congress_s_samples(data):
    folder = data / "formats/marc"
    books = list(read_documents(folder / "loc-20.mrc", strict=True))
    assert (len(books), books[0].labels) == (20, ("Computer programming",))
    assert list(read_documents(folder / "loc-2.xml")) == list(read_documents(folder / "loc-2.json"))
    (old,) = read_documents(folder / "marc8.mrc", options={"marc.title": "240a"})
    assert old.title == "De la solitude à la communauté."
