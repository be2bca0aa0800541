"""When a record's subject is a concept, and how a concept is written."""

import io
import zipfile

import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mltc_toolkit import Classifier, Concept, Thesaurus, read_documents, read_thesaurus
from mltc_toolkit.formats.marc.learning import with_learned_fields
from mltc_toolkit.formats.marc.subjects import Subject, from_line

GND = "https://d-nb.info/gnd/"
FAST = "http://id.worldcat.org/fast/"
MESH = "http://id.nlm.nih.gov/mesh/"
LCSH = "http://id.loc.gov/authorities/subjects/"
YKL = "http://urn.fi/URN:NBN:fi:au:ykl:"


def thesaurus_of(names):
    return Thesaurus.from_concepts(Concept(id=id, label=name) for id, name in names.items())


def concepts_of(marc, lines, thesaurus):
    path = marc.write("a.xml", marc.record("245 00 $aA", *lines))
    (document,) = read_documents(path, thesaurus=thesaurus)
    found = map(thesaurus.find, document.labels)
    return [thesaurus.uris[label] for label in found if label is not None]


@pytest.mark.parametrize(
    ("line", "uri", "name", "is_same"),
    [
        ("689 00 $aHafen$Ds$0(DE-588)40-1", f"{GND}40-1", "Port", True),
        ("689 02 $aHafen$Ds", f"{GND}40-1", "Hafen", True),
        ("689 01 $aHafen$Af", f"{GND}40-1", "Hafen", False),
        ("600 17 $aBach$0(DE-588)11X$2gnd", f"{GND}11X", "Bach, J. S.", True),
        ("650 _7 $aHafen$0(DE-588)40-1$2gnd", "40-1", "Port", True),
        ("650 _7 $aHafen$0(DE-588)40-2$2gnd", f"{GND}40-1", "Hafen", False),
        ("650 _7 $aHafen$2local", f"{GND}40-1", "Hafen", False),
        ("650 _4 $aHafen", f"{GND}40-1", "Hafen", False),
        ("655 _7 $aAtlas$0(DE-588)40-1$2gnd-content", f"{GND}40-1", "Atlas", False),
        ("650 _0 $aCalm$0(DLC)77", f"{FAST}77", "Ports", False),
        ("650 _7 $aCalm$0(DLC)77$2fast", f"{FAST}77", "Ports", False),
        ("650 _0 $aCalm$0(DLC)77", "http://x.org/77", "Ports", False),
        ("650 _7 $aCalm$0http://y.org/77$2y", "77", "Ports", False),
        ("650 _7 $aHäfen$0(X)77$2eurovoc", "http://eurovoc.europa.eu/77", "ports", True),
        ("650 _7 $aPorts$0http://y.org/1$2local", "http://x.org/1", "Ports", False),
        ("650 _7 $aHarbors$0(OCoLC)fst00000077$2fast", f"{FAST}77", "Ports", True),
        ("655 _7 $aMaps$0(OCoLC)fst00000077$2fast", f"{FAST}77", "Maps", True),
        ("650 12 $aX$0https://id.nlm.nih.gov/mesh/D01", f"{MESH}D01", "Gout", True),
        ("650 12 $aGout$xdiet therapy$0(DNLM)D01Q02", f"{MESH}D01", "Gout", True),
        ("650 _0 $aHarbors$0(DLC)sh 8501 ", f"{LCSH}sh8501", "Ports", True),
        ("650 _7 $aX$0(uri) https://x.org/1/$2sea", "http://x.org/1", "Ports", True),
        ("648 _7 $a1989$2sea", "http://x.org/1989", "Ports", False),
        ("650 _7 $aMars$gPlanet$2sea", "x:1", "Mars <Planet>", True),
        ("650 _7 $aMars$gPlanet$2sea", "x:1", "Mars", False),
        ("600 10 $aLee, Ann,$d1901-1990,$edepicted.", "x:1", "Lee, Ann, 1901-1990", True),
        ("650 _0 $aVitamin D", "x:1", "Vitamin D.", True),
    ],
)
def test_a_subject_is_a_concept_by_its_vocabulary_and_identifier(marc, line, uri, name, is_same):
    assert concepts_of(marc, [line], thesaurus_of({uri: name})) == ([uri] if is_same else [])


@pytest.mark.parametrize("number", ["", "$0http://x.org/1"])
def test_the_longest_heading_that_the_thesaurus_has_counts(marc, number):
    names = {"http://x.org/1": "Ports", "http://x.org/2": "Ports--Chile--History"}
    line = f"650 _0 $aPorts{number}$zChile$xHistory$vMaps."
    assert concepts_of(marc, [line], thesaurus_of(names)) == ["http://x.org/2"]
    assert concepts_of(marc, [line.replace("Chile", "Peru")], thesaurus_of(names)) == [*names][:1]


def test_a_classification_is_read_from_its_own_field(marc):
    auxiliary = Concept(id=f"{YKL}form-58.1", notation="58.1")
    birds = Concept(id=f"{YKL}58.1", label="Linnut", notation="58.1")
    classes = Thesaurus.from_concepts([auxiliary, birds])
    assert concepts_of(marc, ["084 __ $a58.1$2ykl"], classes) == [f"{YKL}58.1"]
    assert not concepts_of(marc, ["084 __ $a58.1$2bkl", "650 _7 $alinnut$2yso/fin"], classes)


def test_numbers_that_may_be_of_an_unknown_classification_are_pointed_out(marc, caplog):
    assert not concepts_of(marc, ["084 __ $a380.10$2sea"], marc.thesaurus)
    assert "marc.vocabulary=CODE" in caplog.text and "084 ## $a380.10$2sea" in caplog.text


SPELLINGS = [
    "650 _7 $aHafen$0(DE-588)40-1$0(uri) https://portal.example/find?q=idn=0401$2gnd",
    f"650 _7 $0(DE-101)0401$0{GND}40-1$aHafen$2gnd",
    "650 _7 $aHafen$2gnd",
    "689 00 $aHafen$Ds$0(DE-588)40-1",
    "650 _7 $aMaps.$2fast$0(OCoLC)fst00000077",
    f"650 _7 $aMaps$2fast$0{FAST}77",
    "650 _0 $aVitamin D.",
    "650 _0 $aVitamin D",
    "651 |7 $a<<Der>> Mars$gPlanet$2gnd",
    "650 _7 $aMars$gGott$2gnd",
]
LABELS = [f"{GND}40-1", f"{FAST}77", "Vitamin D", "Der Mars (Planet)", "Mars (Gott)"]


def test_one_subject_is_one_label_however_it_is_spelled(marc):
    (together,) = read_documents(marc.write("a.xml", marc.record("245 00 $aA", *SPELLINGS)))
    assert list(together.labels) == LABELS
    apart = marc.write("b.xml", *(marc.record("245 00 $aA", line) for line in SPELLINGS))
    assert list(read_thesaurus(apart, strict=True).ids) == LABELS
    learned = Classifier("bm25-titles").fit(apart).thesaurus_
    assert sorted(learned.ids) == sorted(LABELS)
    assert learned.names[learned.index[f"{GND}40-1"]] == "Hafen"


@given(st.lists(st.tuples(st.sampled_from("agxz"), st.text("a$ä-", min_size=1)), min_size=1))
def test_a_subject_s_line_loses_nothing(heading):
    subject = Subject("650", " 7", tuple(heading), ("(X)1",), "sea")
    assert from_line(subject.line) == subject


def written(marc, thesaurus, training, labels, own=(), **options):
    path = marc.write("t.xml", *(marc.record("245 00 $aA", *lines) for lines in training))
    documents = list(read_documents(path, thesaurus=thesaurus)) if training else []
    thesaurus = Thesaurus.load(with_learned_fields(thesaurus, documents).save())
    new = marc.write("a.xml", marc.record("245 00 $aB", *own))
    (record,) = marc.read(marc.enrich(new, "b.xml", labels, thesaurus, **options))
    assert marc.read(marc.enrich("b.xml", "c.xml", labels, thesaurus, **options)) == [record]
    new_fields = (line for line in record if "\\p" in line and line[:3] != "883")
    return [line[:7] + line.partition("\\p")[2] for line in new_fields]


def test_each_subject_goes_back_as_the_training_records_had_it(marc):
    names = ["Ports--Chile--History", "Chile", "Lee, Ann, 1901-1990", "Tides--Chile--1900-1950"]
    thesaurus = Thesaurus.from_concepts(Concept(id=name) for name in names)
    lines = ["650 _0 $aPorts$zChile$xHistory$vMaps.", "651 _0 $aChile."]
    training = [[*lines, "600 10 $aLee, Ann,$d1901-1990.$9local"], ["650 _0 $aChile"], lines]
    assert written(marc, thesaurus, training, range(4)) == [
        "600 10 $aLee, Ann,$d1901-1990.",
        "650 _0 $aPorts$zChile$xHistory",
        "650 _0 $aTides$zChile$y1900-1950",
        "651 _0 $aChile.",
    ]


def test_a_library_that_uses_chains_gets_a_new_chain(marc):
    thesaurus = thesaurus_of({f"{GND}1-1": "Port", f"{GND}2-2": "Kiel", f"{GND}3-3": "Ton (Musik)"})
    port = "689 00 $aHafen$Ds$0(DE-588)1-1$0https://portal.example/find?q=1$BGND-1"
    training = [[port, "689 01 $aKiel$Dg$0(DE-588)2-2"]]
    assert written(marc, thesaurus, training, range(3), own=["689 00 $aKiel$Dg"]) == [
        "689 10 $aHafen$Ds$0(DE-588)1-1",
        "689 11 $aTon$gMusik$Ds$0(DE-588)3-3",
    ]
    full = [f"689 {chain}0 $aX$Az" for chain in range(10)]
    assert written(marc, thesaurus, training, [1], own=full) == ["651 _7 $aKiel$0(DE-588)2-2$2gnd"]


@pytest.mark.parametrize("training", [[], [["084 __ $a58.1$2ykl"]]])
def test_a_class_is_written_as_its_number(marc, training):
    classes = [Concept(id=YKL + n, label=f"Class {n}", notation=n) for n in ("58.1", "58.2", "59")]
    found = written(
        marc, Thesaurus.from_concepts(classes), training, range(3), ["084 __ $a59$2ykl"]
    )
    assert found == [f"084 __ $a{number}$0{YKL}{number}$2ykl" for number in ("58.1", "58.2")]


def test_a_renamed_concept_keeps_its_field_and_takes_the_new_name(marc):
    path = marc.write("t.xml", marc.record("245 00 $aA", "651 _7 $aBurma$0http://x.org/1$2sea"))
    model = Classifier(thesaurus=thesaurus_of({"http://x.org/1": "Burma"})).fit(path)
    model.update(thesaurus=thesaurus_of({"http://x.org/1": "Myanmar"}))
    assert written(marc, model.thesaurus_, [], [0]) == ["651 _7 $aMyanmar$0http://x.org/1$2sea"]


def test_every_gnd_subject_of_real_records_is_read_once(data):
    path, expected = data / "formats/marc/alma.zip", {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            for record in pymarc.parse_xml_to_array(io.BytesIO(archive.read(name))):
                fields = record.get_fields("600", "610", "611", "630", "648", "650", "651", "689")
                numbers = {number for field in fields for number in field.get_subfields("0")}
                gnd = {GND + number[8:] for number in numbers if number.startswith("(DE-588)")}
                expected[record["001"].data] = sorted(gnd)
    documents = read_documents(path, options={"marc.vocabulary": "gnd"})
    found = {one.id: sorted(label for label in one.labels if GND in label) for one in documents}
    assert found == expected and sum(map(len, found.values())) > 100
