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
    "650 _7 $aHäfen$0(DE-1)1$0http://x.org/1$2gnd",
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


def write_as(marc, title, encoding, mark=b" "):
    stored = marc8.encode(title) if encoding == "marc-8" else title.encode(encoding)
    blank = "x" * len(stored)
    data = marc.record(f"245 00 $a{blank}").as_marc().replace(blank.encode(), stored)
    Path("a.mrc").write_bytes(data[:9] + mark + data[10:])


@pytest.mark.parametrize("mark", [b" ", b"a"])
@pytest.mark.parametrize(
    "title", ["Grüße", "Pääkaupungin yöliikenne", "Köln", "Hände", "Le café", "résumé", "På sjön"]
)
def test_latin_1_is_read_or_the_message_names_the_option(marc, title, mark):
    write_as(marc, title, "latin-1", mark)
    with pytest.raises(MltcError, match=r"record 1: .*input\.encoding"):
        list(read_documents("a.mrc", strict=True))
    assert next(read_documents("a.mrc", options={"input.encoding": "latin-1"})).title == title


@pytest.mark.parametrize("encoding", ["marc-8", "utf-8"])
@pytest.mark.parametrize("title", ["Pääkaupungin yö", "Dvořák", "Señor", "Kṛṣṇa", "Việt", "Łódź"])
def test_true_marc_8_and_unmarked_utf_8_are_read(marc, title, encoding):
    write_as(marc, title, encoding)
    assert next(read_documents("a.mrc", strict=True)).title == title


def test_the_original_script_is_read_too(marc):
    lines = "245 10 $6880-01$aTetsudo", "880 10 $6245-01$a鉄道", "880 __ $6520-00/$1$a駅の本"
    (document,) = read_documents(marc.write("a.xml", marc.record(*lines, "880 __ $6260-02$a東京")))
    assert (document.title, document.text) == ("Tetsudo 鉄道", "駅の本")


@pytest.mark.parametrize("name", ["a.mrc", "a.xml"])
def test_unimarc_is_refused_by_name(marc, name):
    path = marc.write(name, marc.record("001 u", "100 __ $a20200101d", "200 1_ $aLes ports"))
    with pytest.raises(MltcError, match="UNIMARC"):
        list(read_documents(path))


@pytest.mark.parametrize("name", ["a.json", "a.xml"])
@pytest.mark.parametrize("leader", ["cam a22     uu 4500", "00000cam a2200000", "0 cam a22 4500"])
def test_xml_and_json_need_no_whole_leader(marc, name, leader):
    path = marc.write(name, marc.record("245 00 $aCod"))
    path.write_text(path.read_text().replace("00000nam a2200000 i 4500", leader.removeprefix("0 ")))
    assert [document.title for document in read_documents(path, strict=True)] == ["Cod"]
    assert marc.enrich(path, "b.mrc").read_bytes()[5:12] == b"cam a22"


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
