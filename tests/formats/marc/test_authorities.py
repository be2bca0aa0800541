import pytest

from mltc_toolkit import read_documents, read_thesaurus


def authority(marc, *lines, status="n"):
    return marc.record(*lines, leader=f"00000{status}z  a2200000n  4500")


@pytest.mark.parametrize("name", ["a.mrc", "a.xml", "a.json"])
def test_authority_records_are_a_thesaurus(marc, name):
    path = marc.write(
        name,
        authority(marc, "001 1", "003 XX", "040 __ $fsea", "150 __ $aShips", "550 __ $wh$aTugs"),
        authority(marc, "001 2", "150 __ $aTugs", "450 __ $aTowboats", "550 __ $aPorts"),
        authority(marc, "001 3", "150 __ $aPorts$zChile", "680 __ $iFor sea ports.$iSee$aDocks"),
        authority(marc, "001 4", "151 __ $aChile", "550 __ $wg$aVessels$0(XX)1"),
        authority(marc, "001 5", "150 __ $aBoats", "682 __ $iReplaced by$aShips", status="x"),
        authority(marc, "001 6", "180 __ $xHistory"),
    )
    thesaurus = read_thesaurus(path, strict=True)
    ships, tugs, ports, chile, boats = thesaurus
    assert (tugs.label, tugs.synonyms, tugs.parents) == ("Tugs", ("Towboats",), ("1",))
    assert (ports.label, ports.definition) == ("Ports--Chile", "For sea ports. See Docks")
    assert (ships.parents, chile.parents) == ((), ("1",))
    assert (boats.deprecated, boats.successors) == (True, ("1",))

    new = marc.write("new.xml", marc.record("245 00 $aA"))
    (record,) = marc.read(marc.enrich(new, "out.xml", [0, 2, 3], thesaurus))
    assert record[1:4] == [
        "650 _7 $81\\p$aShips$0(XX)1$2sea",
        "650 _7 $82\\p$aPorts$zChile$03$2sea",
        "651 _7 $83\\p$aChile$04$2sea",
    ]
    options = {"marc.machine-subjects": True}
    (document,) = read_documents("out.xml", thesaurus=thesaurus, options=options)
    assert document.labels == ("1", "3", "4")


def test_links_reach_other_files_and_never_a_part_of_a_heading(marc, tmp_path):
    (tmp_path / "all").mkdir()
    records = {"Fresh water": [], "Water": [], "Lakes": ["Fresh water"], "Brine": ["Salt water"]}
    for name, parents in records.items():
        links = [f"550 __ $wg$a{parent}" for parent in parents]
        marc.write(f"all/{name}.xml", authority(marc, f"150 __ $a{name}", *links))
    parents = {concept.id: concept.parents for concept in read_thesaurus("all")}
    assert parents == {"Fresh water": (), "Water": (), "Lakes": ("Fresh water",), "Brine": ()}


def test_the_publishers_samples(data):
    person, geology, park, enzyme = read_thesaurus(data / "formats/marc/authorities")
    assert person.id == "https://d-nb.info/gnd/1020118989"
    assert (person.label, person.synonyms) == (
        "Schneider, Birgit, 1971-",
        ("Schneider, B., 1971-",),
    )
    assert person.marc_field.startswith("600 17 $aSchneider, Birgit$d1971-$0")
    assert geology.id == "http://data.ub.uio.no/humord/c28807"
    assert geology.marc_field.endswith("$2humord")
    assert park.id == "http://id.loc.gov/authorities/subjects/sh2009007258"
    assert park.marc_field.startswith("651 #0 $aValley Forge National Historical Park (Pa.)")
    assert len(enzyme.synonyms) == 8 and enzyme.definition.startswith("A ketone oxidoreductase")
