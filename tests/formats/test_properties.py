"""Each parser reads back what was written, and answers damage with a message."""

import csv
import gzip
import io
import json
import unicodedata
import zipfile
from contextlib import suppress
from xml.sax.saxutils import escape, quoteattr

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import MltcError
from mltc_toolkit.core.thesaurus import Concept, Thesaurus
from mltc_toolkit.formats import read_documents, read_thesaurus
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.thesauri.writing import write_thesaurus

# Each example overwrites the file of the one before.
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

letters = st.sampled_from("ab ,;|\"'\\%{}[]<>&?=é€") | st.characters(categories=["L", "N", "S"])
names = (
    st.text(letters, min_size=1, max_size=8)
    .map(lambda text: " ".join(unicodedata.normalize("NFC", text).split()))
    .filter(lambda text: text and not text.startswith("<"))
)
texts = st.lists(names, min_size=1, max_size=3).map("\n".join)
uris = st.integers(0, 99).map("http://example.org/{}".format)
values = st.floats(allow_nan=False, allow_infinity=False).filter(bool)


def corpora(**fields):
    documents = st.builds(Document, id=names, date=st.dates().map(str), **fields)
    return st.lists(documents, min_size=1, max_size=4, unique_by=lambda document: document.id)


def tuples(items):
    return st.lists(items, max_size=3, unique=True).map(tuple)


@reusing_files
@given(
    corpora(text=texts, labels=tuples(names), features=st.none() | st.dictionaries(names, values))
)
def test_json_lines(files, corpus):
    write_documents(corpus, files.folder / "a.jsonl.gz")
    assert list(read_documents(files.folder / "a.jsonl.gz")) == corpus


@reusing_files
@given(st.lists(texts, min_size=1, max_size=5), st.sampled_from([None, 1]), st.booleans())
def test_a_json_array_cut_into_small_pieces(files, monkeypatch, items, indent, ascii):
    monkeypatch.setattr("mltc_toolkit.formats.files.json_values.CHUNK", 1)
    records = [{"text": text, "other": [-1.5e-7, None, True]} for text in items]
    found = files.documents("a.json", json.dumps(records, indent=indent, ensure_ascii=ascii))
    assert [document.text for document in found] == items


@reusing_files
@given(corpora(text=texts, labels=tuples(uris)), st.sampled_from(",;\t|"))
def test_tables(files, corpus, delimiter):
    stream = io.StringIO()
    rows = [(d.id, d.text, " ".join(d.labels), d.date) for d in corpus]
    csv.writer(stream, delimiter=delimiter).writerows([("id", "text", "labels", "date"), *rows])
    assert files.documents("a.csv", stream.getvalue()) == corpus


@reusing_files
@given(st.dictionaries(uris, names.filter(lambda name: '"' not in name), min_size=1))
def test_annif_tsv(files, pairs):
    corpus = files.documents("a.tsv", "".join(f"a {t}\t<{uri}>\n" for uri, t in pairs.items()))
    assert {document.labels[0]: document.text[2:] for document in corpus} == pairs
    found = files.thesaurus("a.tsv", "".join(f"<{uri}>\t{name}\n" for uri, name in pairs.items()))
    assert dict(zip(found.ids, found.names, strict=True)) == pairs


@reusing_files
@given(st.lists(names, min_size=1, max_size=5, unique=True), st.booleans())
def test_thesauri(files, ids, deprecated):
    concepts = [
        Concept(
            id=new, label=new, synonyms=(f"a{new}",), parents=tuple(ids[:at]), deprecated=deprecated
        )
        for at, new in enumerate(ids)
    ]
    write_thesaurus(Thesaurus.from_concepts(concepts), files.folder / "a.jsonl")
    assert list(read_thesaurus(files.folder / "a.jsonl")) == concepts
    labels = "".join(f"<label name={quoteattr(name)}/>" for name in ids)
    assert files.thesaurus("a.xml", f"<labels>{labels}</labels>").ids == ids


@reusing_files
@given(texts)
def test_tei(files, text):
    body = "".join(f"<p>{escape(line)}</p>" for line in text.split("\n"))
    assert files.documents("a.xml", f"<TEI.2><text>{body}</text></TEI.2>")[0].text == text


@reusing_files
@given(st.dictionaries(names.map("f{}".format), values, min_size=1, max_size=5), st.booleans())
def test_arff_and_xc(files, features, sparse):
    quoted = (name.replace("\\", "\\\\").replace("'", "\\'") for name in features)
    header = "".join(f"@attribute '{name}' real\n" for name in quoted)
    cells = list(enumerate(features.values()))
    row = ",".join(f"{at} {value}" if sparse else str(value) for at, value in cells)
    arff = f"@relation '-C 0'\n{header}@data\n" + (f"{{{row}}}" if sparse else row)
    assert files.documents("a.arff", arff)[0].features == features
    xc = "1 5 1\n0 " + " ".join(f"{at}:{value}" for at, value in cells)
    assert files.documents("a.txt", xc)[0].features == {str(at): value for at, value in cells}


@reusing_files
@given(
    st.dates().filter(lambda day: day.year >= 1000),
    st.sampled_from(["%d.%m.%Y", "%d/%m/%Y", "%Y/%m/%d", "%Y%m%d", "%d %B %Y", "%b %d, %Y"]),
)
def test_dates(files, day, pattern):
    record = json.dumps({"text": "a", "date": day.strftime(pattern)})
    assert files.documents("a.json", record, date_order="dmy")[0].date == day.isoformat()


def archives():
    book, sheet, archive = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    book.active.append(["text"])
    book.active.append(["one"])
    book.save(sheet)
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name in ("a.txt", "a.key"):
            writer.writestr(zipfile.ZipInfo(name), "one", zipfile.ZIP_DEFLATED)
    return {"a.xlsx": sheet.getvalue(), "a.zip": archive.getvalue()}


SKOS = b"http://www.w3.org/2004/02/skos/core#"
SOUND = {
    "a.jsonl": b'{"id": 1, "text": "a", "labels": [{"uri": "x"}], "date": "1 May 2004"}\n' * 2,
    "a.json": b'[{"celex_id": "3", "main_body": ["a"], "concepts": ["1"], "features": {"a": 1}}]',
    "concepts.json": b'{"1": {"label": "a", "parents": ["2"]}, "2": {"alt_labels": ["b"]}}',
    "a.csv": b'id,text,labels,date,parent\n1,"a,b","[\'x\']",13/1/2004,2\n2,c,x;y,2004-01-01,\n',
    "a.tsv": b"one\t<u:a> <u:b>\ntwo\t<u:a>\n",
    "vocabulary.tsv": b"<u:a>\tale\t1\n<u:b>\tbeer\n",
    "a.arff": b"@relation '-C 1'\n@attribute x {0,1}\n@attribute 'y' real\n@data\n1,2\n{1 3}\n",
    "xc.txt": b"2 3 2\n0,1 0:0.5 2:1\n1 1:2\n",
    "a.xml": b'<TEI.2 n="31999R1"><text><p>a &amp; b</p></text></TEI.2>',
    "labels.xml": b'<labels><label name="a"><label name="b"/></label></labels>',
    "a.ttl": b'@prefix s: <%s> . <u:a> a s:Concept ; s:prefLabel "a"@en ; s:broader <u:b> .' % SKOS,
    "a.jsonld": b'{"@context": {"s": "%s"}, "@graph": [{"@id": "u:a", "@type": "s:Concept"}]}'
    % SKOS,
    "a.csv.gz": gzip.compress("text\né\n".encode("utf-16"), mtime=0),
    **archives(),
}
junk = st.binary(max_size=3) | st.sampled_from([bytes([c]) for c in b"\"'{}[]<>,:\t\n 0-?\\"])


@pytest.mark.parametrize("name", SOUND)
@reusing_files
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 4), junk), min_size=1, max_size=3))
def test_damage_gives_a_message_or_something_that_can_be_written(files, name, edits):
    content = SOUND[name]
    for place, removed, inserted in edits:
        at = int(place * len(content))
        content = content[:at] + inserted + content[at + removed :]
    with suppress(MltcError):
        corpus = files.documents(name, content)
        write_documents(corpus, "-")
        assert len({document.id for document in corpus}) == len(corpus) > 0
    with suppress(MltcError):
        thesaurus = files.thesaurus(name, content)
        write_thesaurus(thesaurus, "-")
        assert len(set(thesaurus.ids)) == len(thesaurus) > 0
