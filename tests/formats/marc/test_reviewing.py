import io
import zipfile
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mltc_toolkit import Concept, Document, Thesaurus, read_documents
from mltc_toolkit.formats.marc.enriching import write_reviewed

IDS = [f"http://x.org/{number}" for number in range(4)]


def reviewed(marc, path, reviews, output="reviewed.xml", **options):
    with Path(output).open("wb") as stream:
        write_reviewed(marc.file(path, **options), stream, marc.thesaurus, reviews)
    return output


def test_verdicts_become_a_person_s_subjects(marc):
    records = [marc.record(f"001 {name}", "650 _0 $aCod.") for name in "ab"]
    path = marc.enrich(marc.write("a.xml", *records), "b.xml", [0, 1])
    changed, untouched = marc.read(reviewed(marc, path, {"a": Document(labels=(IDS[0], IDS[3]))}))
    assert changed[1:] == [
        "650 _0 $aCod.",
        "650 _7 $aFerries$0http://x.org/0$2local",
        "650 _7 $aLoneliness$0http://x.org/3$2local",
    ]
    assert untouched == marc.read(path)[1]


def test_a_rejected_subject_is_not_suggested_again(marc):
    path = marc.write("a.xml", marc.record("001 a", "245 00 $aA"))
    path = reviewed(marc, path, {"a": Document(rejected=(IDS[0],), unfinished=True)})
    (record,) = marc.read(marc.enrich(path, "b.xml", [0, 1]))
    assert [line for line in record if line[0] == "6"] == [f"650 _7 $81\\p$aPorts$0{IDS[1]}$2local"]


def test_one_number_of_a_field_can_be_rejected(marc):
    path = marc.write("a.xml", marc.record("001 a", "084 __ $a380.10$a381.10$a999$2sea"))
    review = Document(rejected=(IDS[0],), unfinished=True)
    (record,) = marc.read(reviewed(marc, path, {"a": review}, field="084"))
    assert record[1] == "084 __ $a381.10$a999$2sea"


verdicts = st.fixed_dictionaries({id: st.sampled_from(["accept", "reject", None]) for id in IDS})


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(st.lists(st.tuples(verdicts, st.booleans()), min_size=1, max_size=2))
def test_reading_a_reviewed_record_gives_the_last_review(marc, rounds):
    record = marc.record("001 a", "245 00 $aA", f"650 _7 $aFerries$0{IDS[0]}$2local")
    path, has = marc.enrich(marc.write("a.mrc", record), "b.mrc", [1, 2]), {IDS[0]}
    for number, (judged, unfinished) in enumerate(rounds):
        rejected = tuple(id for id in IDS if judged[id] == "reject")
        has = {id for id in IDS if judged[id] == "accept"} | (
            has - {*rejected} if unfinished else set()
        )
        review = Document(labels=tuple(has), rejected=rejected, unfinished=unfinished)
        path = reviewed(marc, path, {"a": review}, f"{number}.mrc")
        (found,) = read_documents(path, thesaurus=marc.thesaurus)
        assert (set(found.labels), found.rejected, found.unfinished) == (has, rejected, unfinished)
        assert found.none_applies == (not has and not unfinished)


def test_a_review_says_nothing_of_another_thesaurus(marc):
    path = marc.write("a.xml", marc.record("001 a", "245 00 $aA"))
    fish = Thesaurus.from_concepts([Concept(id="http://y.org/1", label="Cod")])
    (found,) = read_documents(reviewed(marc, path, {"a": Document()}), thesaurus=fish)
    assert not found.none_applies


def test_an_archive_gives_one_file_in_its_members_form(marc):
    with zipfile.ZipFile("a.zip", "w") as archive:
        for name in "ab":
            archive.write(marc.write(f"{name}.xml", marc.record(f"001 {name}", "245 00 $aA")))
    stream, reviews = io.BytesIO(), {"b": Document(labels=(IDS[0],))}
    form = write_reviewed(marc.file("a.zip"), stream, marc.thesaurus, reviews, only_reviewed=True)
    Path("out.xml").write_bytes(stream.getvalue())
    assert (form.suffix, [record[0] for record in marc.read("out.xml")]) == (".xml", ["001 b"])
