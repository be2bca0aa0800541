"""Published corpora and thesauri, as they were published."""

from dataclasses import replace

from mltc_toolkit.core.settings import Settings
from mltc_toolkit.formats import read_documents, read_gold, read_thesaurus

FINNISH = Settings(language="fi")


def test_annif_formats_agree(data):
    folder = data / "formats/annif"
    corpora = [list(read_documents(folder / f"documents.{e}")) for e in ("tsv", "csv", "jsonl")]
    assert corpora[0] == corpora[1] == corpora[2] and len(corpora[0]) == 6404
    for name, suffixes, size in (("subjects", "tsv csv", 125), ("yso-archaeology", "ttl rdf", 130)):
        one, other = (
            # Only the TSV does not say which language its names are in.
            [replace(c, names={}) for c in read_thesaurus(folder / f"{name}.{e}", FINNISH)]
            for e in suffixes.split()
        )
        assert one == other and len(one) == size
    texts = list(read_documents(folder / "fulltext"))
    assert len(texts) == 28 and all(text.labels[0].startswith("http") for text in texts)


def test_eurlex57k_as_published_equals_its_json_lines(data):
    published = list(read_documents(data / "formats/eurlex57k/dev"))
    lines = {act.id: act for act in read_documents(data / "eurlex57k/dev.jsonl.gz")}
    assert len(published) == 20
    for act in published:
        assert (act.labels, act.date) == (lines[act.id].labels, lines[act.id].date)
        assert act.full_text.split() == lines[act.id].full_text.split()


def test_eurovoc_as_json_equals_its_skos(data):
    as_json = read_thesaurus(data / "formats/eurlex57k/EURLEX57K.json")
    as_skos = read_thesaurus(data / "eurlex57k/eurovoc.ttl")
    order = [as_skos.find(identifier) for identifier in as_json.ids]
    assert len(as_json) == len(as_skos) == 7201
    assert [as_skos.names[at] for at in order] == as_json.names
    assert (as_skos.parents[order][:, order] != as_json.parents).nnz == 0


def test_other_samples(data):
    assert len(read_thesaurus(data / "formats/skos/stw.ttl.gz")) == 6244
    assert [act.date for act in read_documents(data / "formats/jrc-acquis")] == ["1958"] * 4
    assert len(read_gold(data / "formats/trec_eval/qrels.test")) == 3
    labels = read_thesaurus(data / "bibtex/bibtex.xml")
    for path in ("bibtex/bibtex-test.arff", "formats/xc/bibtex-test.txt.gz"):
        entries = list(read_documents(data / path, None, labels))
        assert len(entries) == 2515
        assert len({name for entry in entries for name in entry.features}) == 1836
        assert {label for entry in entries for label in entry.labels} == set(labels.ids)
