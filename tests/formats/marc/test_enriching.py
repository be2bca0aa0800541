import io
import json
import logging
import re
import shutil
import subprocess
from datetime import date
from pathlib import Path

import numpy as np
import pymarc
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mltc_toolkit import Concept, MltcError, Suggestion, Suggestions, Thesaurus, __version__
from mltc_toolkit.formats.marc.provenance import Signature

SUFFIXES = [".mrc", ".xml", ".json"]
MADE = f"$amltc-toolkit {__version__} coast$c0.750$d{date.today():%Y%m%d}"
SIGNED = "$umltc-toolkit:model/c1"


def subjects(lines):
    return [line for line in lines if line[0] in "06" and line > "049"]


@pytest.mark.parametrize("target", SUFFIXES)
@pytest.mark.parametrize("source", SUFFIXES)
def test_subjects_are_added_in_their_place_and_linked_to_their_provenance(marc, source, target):
    before = [
        "001 a",
        "906 __ $ax",
        "245 00 $81\\u$aÖl ",
        "650 _0 $aCod.",
        "700 1_ $aJo",
        "985 __ $ay",
    ]
    path = marc.write(f"in{source}", marc.record(*before))
    assert marc.read(marc.enrich(path, f"out{target}", [2, 0], vocabulary="sea", agency="X-1")) == [
        [
            *before[:4],
            "650 _7 $82\\p$aŻegluga <&> 船$0http://x.org/2$2sea",
            "650 _7 $83\\p$aFerries$0http://x.org/0$2sea",
            before[4],
            f"883 0_ $82\\p{MADE}$qX-1{SIGNED}",
            f"883 0_ $83\\p{MADE}$qX-1{SIGNED}",
            before[5],
        ]
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, "650 _7 $81\\p$aFerries$0http://x.org/0$2local"),
        ({"vocabulary": "lcsh", "field": "651"}, "651 _0 $81\\p$aFerries$0http://x.org/0"),
        ({"vocabulary": "ykl", "field": "084"}, "084 __ $81\\p$a380.10$0http://x.org/0$2ykl"),
        ({"vocabulary": "23/ger", "field": "082"}, "082 04 $81\\p$a380.10$223/ger"),
        ({"field": "653"}, "653 __ $81\\p$aFerries"),
    ],
)
def test_each_field_gets_its_own_indicators_and_subfields(marc, options, expected):
    output = marc.enrich(
        marc.write("a.mrc", marc.record("001 a", "245 00 $aA")), "b.mrc", **options
    )
    assert subjects(marc.read(output)[0]) == [expected]
    assert marc.enrich(output, "c.mrc", **options).read_bytes() == output.read_bytes()


@pytest.mark.parametrize(
    ("own", "is_same"),
    [
        ("650 _7 $aFähren$0http://x.org/0$2other", True),
        ("650 _7 $aFähren$0(X-1)0$2sea/ger", True),
        ("650 _7 $aferries.$2sea", True),
        ("651 _4 $aFerries", True),
        ("689 00 $aFähren$Ds$0http://x.org/0", True),
        ("650 _0 $aFerries.", False),
        ("653 __ $aFerries", False),
        ("655 _7 $aFerries$2lcgft", False),
    ],
)
def test_a_subject_that_the_record_has_is_not_repeated(marc, own, is_same):
    output = marc.enrich(marc.write("a.mrc", marc.record(own)), "b.mrc", vocabulary="sea")
    assert len(subjects(marc.read(output)[0])) == (1 if is_same else 2)


def test_a_second_run_replaces_only_its_own_subjects_of_that_thesaurus(marc):
    others = ["650 _7 $81\\p$aPorts$2sea", "883 0_ $81\\p$aother-program"]
    classes = Thesaurus.from_concepts([Concept(id="http://y.org/9", label="Cod")])
    marc.enrich(marc.write("a.mrc", marc.record(*others)), "b.mrc", [0, 1], vocabulary="sea")
    marc.enrich("b.mrc", "c.mrc", [0], classes, vocabulary="fish")
    assert marc.read(marc.enrich("c.mrc", "d.mrc", [3], vocabulary="sea"))[0] == [
        others[0],
        "650 _7 $83\\p$aCod$0http://y.org/9$2fish",
        "650 _7 $82\\p$aLoneliness$0http://x.org/3$2sea",
        others[1],
        f"883 0_ $83\\p{MADE}{SIGNED}",
        f"883 0_ $82\\p{MADE}{SIGNED}",
    ]


def test_a_cataloguer_s_changes_outlast_the_next_run(marc):
    kept, orphan = "650 _7 $81\\p$aPorts$0http://x.org/1$2local", f"883 0_ $82\\p{MADE}"
    path = marc.write("a.mrc", marc.record(kept, f"883 1_ $81\\p{MADE}", orphan))
    assert marc.read(marc.enrich(path, "b.mrc", []))[0] == [kept, f"883 1_ $81\\p{MADE}"]


def headings(marc, path):
    return [re.search(r"\$a([^$]*)", line)[1] for line in subjects(marc.read(path)[0])]


@pytest.mark.parametrize("ids", [("http://y.org/0", "http://y.org/1"), ("0", "1")])
def test_two_local_models_in_folders_of_one_name_keep_each_other_s_subjects(marc, ids):
    fish = Thesaurus.from_concepts(
        [Concept(id=ids[0], label="Cod"), Concept(id=ids[1], label="Eel")]
    )
    other = {"signature": Signature("coast", "c2")}
    marc.enrich(marc.write("a.mrc", marc.record("245 00 $aA")), "b.mrc", [0, 1])
    marc.enrich("b.mrc", "c.mrc", [0], fish, other)
    marc.enrich("c.mrc", "d.mrc", [1], fish, other)
    assert headings(marc, marc.enrich("d.mrc", "e.mrc", [3], run=other)) == [
        *("Ferries", "Ports", "Eel", "Loneliness")
    ]


def test_a_run_replaces_within_its_scope(marc):
    marc.enrich(marc.write("a.mrc", marc.record("245 00 $aA")), "b.mrc", [0, 1])
    marc.enrich("b.mrc", "c.mrc", [3], run={"scope": np.array([False, True, False, True])})
    assert headings(marc, "c.mrc") == ["Ferries", "Loneliness"]
    marc.enrich("c.mrc", "d.mrc", [0], field="084")
    assert headings(marc, "d.mrc") == ["380.10", "Ferries", "Loneliness"]


def test_subjects_without_a_model_s_identity_are_known_by_its_name_and_thesaurus(marc):
    record = marc.record(
        "650 _7 $81\\p$aPorts$0http://x.org/1$2local",
        "650 _7 $82\\p$aCod$0http://y.org/1$2local",
        "650 _7 $83\\p$aLoneliness$0http://x.org/3$2local",
        "883 0_ $81\\p$amltc-toolkit 0.3.0 coast",
        "883 0_ $82\\p$amltc-toolkit 0.3.0 coast",
        "883 0_ $83\\p$amltc-toolkit 0.3.0 moods",
    )
    output = marc.enrich(marc.write("a.mrc", record), "b.mrc")
    assert headings(marc, output) == ["Cod", "Loneliness", "Ferries"]


def test_unlikely_subjects_and_doubted_records_are_held_back(marc, caplog):
    caplog.set_level(logging.INFO, "mltc_toolkit")
    ids = marc.thesaurus.ids
    labels = [Suggestion(ids[0], "", 0.51, True), Suggestion(ids[1], "", 0.49, True)]

    def suggest(documents):
        doubts = {"a": (), "b": ("unknown-language:fi",)}
        return (Suggestions(one.id, labels, doubts[one.id]) for one in documents)

    path = marc.write("a.mrc", *(marc.record(f"001 {name}", "245 00 $aA") for name in "ab"))
    records = marc.read(marc.enrich(path, "b.mrc", run={"suggest": suggest}))
    assert [len(subjects(lines)) for lines in records] == [1, 0]
    assert re.search(r"held back: 2 that .* and 1 that .* doubts\. --cutoff", caplog.text)
    asked = {"suggest": suggest, "holds_unlikely": False, "holds_doubted": False}
    records = marc.read(marc.enrich(path, "b.mrc", run=asked))
    assert [len(subjects(lines)) for lines in records] == [2, 2]
    with pytest.raises(MltcError, match="calibrate"):
        marc.enrich(path, "c.mrc", run={"probabilities": False})


@pytest.mark.parametrize(
    "tags",
    [
        "245 600 NEW 700 946 024",
        "245 500 NEW 946 024",
        "906 245 NEW 700 985",
        "245 700 NEW 689 964 655",
        "245 650 NEW 651 856 500",
    ],
)
def test_new_subjects_stand_beside_the_others(marc, tags):
    lines = [f"{tag} __ $ax" for tag in tags.split() if tag != "NEW"]
    (record,) = marc.read(marc.enrich(marc.write("a.xml", marc.record(*lines)), "b.xml"))
    found = ["NEW" if "Ferries" in line else line[:3] for line in record if line[:3] != "883"]
    assert found == tags.split()


def test_a_clean_run_leaves_no_side_file_and_counts_are_true(marc, caplog):
    caplog.set_level(logging.INFO, "mltc_toolkit")
    whole = marc.record("245 00 $aCod").as_marc()
    full = marc.record(*[f"520 __ $a{'x' * 9975}"] * 10).as_marc()
    Path("a.mrc").write_bytes(whole + b"0x" + whole[2:] + full)
    marc.enrich("a.mrc", "b.mrc")
    assert "Wrote 3 records, 1 of them with 1 new subjects; 2 were copied unchanged" in caplog.text
    marc.enrich("a.mrc", "o.xml")
    assert "Wrote 2 records, 2 of them with 2 new subjects." in caplog.text
    assert Path("o.xml.unconverted.mrc").exists()
    Path("a.mrc").write_bytes(whole)
    marc.enrich("a.mrc", "o.xml")
    assert not Path("o.xml.unconverted.mrc").exists()


def test_marc_8_and_irregular_fields_keep_their_bytes(marc):
    data = marc.record("245 00 $acafXX$bYYYYYYY", "500 __ $aZ").as_marc()
    data = data.replace(b"XX", b"\xe2e").replace(b"YYYYYYY", b"\x1b(NA\x1b(B")
    data = data[:9] + b" " + data[10:].replace(b"  \x1faZ", b"\x1faZZ\x1f")
    Path("a.mrc").write_bytes(data)
    output = marc.enrich("a.mrc", "b.mrc", [2]).read_bytes()
    assert output[9:10] == b" "
    assert data[data.index(b"\x1e") : -1] + b" 7\x1f81\\p\x1fa\xe7Zegluga <&> &#x8239;" in output
    assert marc.enrich("b.mrc", "c.mrc", []).read_bytes() == data
    (record,) = pymarc.parse_xml_to_array(str(marc.enrich("b.mrc", "c.xml", [2])))
    assert (record.leader[9], record.title, record["650"]["a"]) == ("a", "café а", "Żegluga <&> 船")


DAMAGE = {
    "length": lambda data: b"0x" + data[2:],
    "directory": lambda data: data[:30] + b"9" + data[31:],
    "cut short": lambda data: data[:-9],
    "encoding": lambda data: data.replace(b"Cod", b"C\xffd"),
}


@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_record_is_named_and_copied_through(marc, caplog, damage, place):
    parts = [marc.record(f"001 r{n}", "245 00 $aCod and more").as_marc() for n in range(3)]
    parts[place] = DAMAGE[damage](parts[place])
    Path("a.mrc").write_bytes(b"".join(parts))
    before, damaged, after = marc.enrich("a.mrc", "b.mrc").read_bytes().partition(parts[place])
    assert damaged and f"damaged records: 1, such as a.mrc, record {place + 1}:" in caplog.text
    assert [r["650"]["a"] for r in pymarc.MARCReader(before + after)] == ["Ferries"] * 2
    assert len(marc.read(marc.enrich("a.mrc", "b.xml"))) == 2
    assert Path("b.xml.unconverted.mrc").read_bytes() == damaged


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 200), st.integers(0, 3), st.binary(max_size=3))
def test_no_damage_loses_a_byte(marc, place, removed, inserted):
    whole = marc.record("001 a", "245 00 $aÖl and cod$bfish", "650 _0 $aCod.").as_marc()
    middle = whole[: place % len(whole)] + inserted + whole[place % len(whole) + removed :]
    Path("a.mrc").write_bytes(whole + middle + whole)
    output = marc.enrich("a.mrc", "b.mrc", []).read_bytes()

    def content(data):
        """Padding and a second terminator are no part of a record."""
        return re.sub(b"\x1d+", b"\x1d", data.translate(None, b"\r\n\t \x00\x1a\xef\xbb\xbf"))

    assert content(output) == content(whole + middle + whole)


def test_damaged_xml_and_json_records_are_copied_through(marc, caplog):
    records = [marc.record(f"001 {name}", "245 00 $aCod") for name in "ab"]
    xml = marc.write("a.xml", *records)
    xml.write_text(xml.read_text().replace('tag="245"', 'tag="24"', 1))
    output = marc.enrich(xml, "b.xml").read_text()
    assert ('tag="24"' in output, output.count("<record"), output.count("Ferries")) == (True, 2, 1)
    values = [{"_id": 7.5, **record.as_dict()} for record in records]
    del values[1]["fields"][1]["245"]["ind1"]
    Path("a.json").write_text("\n".join(map(json.dumps, values)))
    first, second = json.loads(marc.enrich("a.json", "b.json").read_text())
    assert (first["_id"], len(first["fields"]), second) == (7.5, 4, values[1])
    assert "a.json, line 2: field 245 lacks an indicator" in caplog.text


def test_holdings_and_full_records_pass_unchanged(marc, caplog):
    holdings = marc.record("001 h", leader="00000nx  a2200000 i 4500")
    full = marc.record("001 f", *[f"520 __ $a{'x' * 9970}"] * 10)
    path = marc.write("a.mrc", holdings, full)
    assert marc.enrich(path, "b.mrc").read_bytes() == path.read_bytes()
    assert "record 2: it is too long for ISO 2709" in caplog.text


def test_a_harvest_is_written_in_its_last_state(marc, caplog):
    def harvested(name, title):
        record = pymarc.record_to_xml(marc.record(f"001 {name}", f"245 00 $a{title}")).decode()
        header = f"<header><identifier>{name}</identifier></header>"
        return f"<record>{header}<metadata>{record}</metadata></record>"

    pages = [
        harvested("a", "Old") + harvested("b", "Gone") + harvested("a", "New"),
        '<record><header status="deleted"><identifier>b</identifier></header></record>'
        "<resumptionToken>3</resumptionToken>",
    ]
    Path("pages").mkdir()
    for number, page in enumerate(pages):
        request = f'<request resumptionToken="{number}"/>'
        Path(f"pages/{number}.xml").write_text(f"<OAI-PMH>{request}<List>{page}</List></OAI-PMH>")
    (record,) = marc.read(marc.enrich("pages", "out.mrc"))
    assert (record[1], len(subjects(record))) == ("245 00 $aNew", 1)
    assert "partial harvests" in caplog.text


def test_other_documents_cannot_become_marc(marc):
    Path("a.jsonl").write_text('{"text": "Cod"}')
    with pytest.raises(MltcError, match="holds no MARC records"):
        marc.enrich("a.jsonl", "b.mrc")
    assert not Path("b.mrc").exists()


@pytest.mark.parametrize("target", SUFFIXES)
@pytest.mark.parametrize("sample", ["loc-20.mrc", "marc8.mrc", "loc-2.xml", "loc-2.json"])
def test_the_samples_make_a_round_trip(marc, data, sample, target):
    path = data / "formats/marc" / sample
    before, after = marc.read(path), marc.read(marc.enrich(path, f"out{target}", [0, 1]))
    assert [[line for line in lines if "\\p" not in line] for lines in after] == before
    assert {sum("\\p" in line for line in lines) for lines in after} == {4}
    if sample.endswith(".mrc") and target == ".mrc":
        assert marc.enrich("out.mrc", "back.mrc", []).read_bytes() == path.read_bytes()


@pytest.mark.skipif(not shutil.which("yaz-marcdump"), reason="install yaz")
@pytest.mark.parametrize(
    ("target", "form"), [(".mrc", "marc"), (".xml", "marcxml"), (".json", "json")]
)
@pytest.mark.parametrize("sample", ["loc-20.mrc", "marc8.mrc", "loc-2.xml", "loc-2.json"])
def test_yaz_reads_what_pymarc_reads(marc, data, sample, target, form):
    output = marc.enrich(data / "formats/marc" / sample, f"out{target}", [0, 1])
    parts = [output]
    if form == "json":  # yaz takes one record a file
        lines = output.read_text().splitlines()[1:-1]
        parts = [Path(f"{number}.json") for number in range(len(lines))]
        for part, line in zip(parts, lines, strict=True):
            part.write_text(line.removesuffix(","))
    recode = ["-f", "marc8", "-t", "utf8"] if form == "marc" and ".mrc" in sample else []
    command = ["yaz-marcdump", "-i", form, "-o", "marcxml", *recode, *parts]
    done = subprocess.run(command, capture_output=True, check=True)
    assert not done.stderr and b"<!--" not in done.stdout
    records = b"".join(re.findall(rb"<record.*?</record>", done.stdout, re.S))
    found = pymarc.parse_xml_to_array(io.BytesIO(b"<c>" + records + b"</c>"), normalize_form="NFC")
    assert [list(map(marc.line, record.fields)) for record in found] == marc.read(output)
