import gzip
import io
import os
import threading
import zipfile

import pytest

from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.formats import read_documents
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.streams import CHUNK

TEXT = "Café – Zölle\n\n€ 5\n"
LINES = [(1, "Café – Zölle"), (3, "€ 5")]


def lines(files, content, name="file", **options):
    return list(InputFile(files.save(name, content), files.settings(**options)).lines())


@pytest.mark.parametrize("name", ["file", "-"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_usual_encoding_gives_the_same_lines(files, encoding, ending, name):
    content = TEXT.replace("\n", ending).encode(encoding)
    assert lines(files, content, name) == LINES
    assert lines(files, gzip.compress(content), name) == LINES


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [CHUNK - 2, CHUNK - 1, CHUNK, 3 * CHUNK])
def test_the_first_accent_may_come_late(files, encoding, before):
    text = "a" * before + "€ and more"
    assert lines(files, text.encode(encoding)) == [(1, text)]


def test_a_guessed_encoding_is_reported_with_its_option(files, caplog):
    content = "Привет".encode("cp1251")
    lines(files, content)
    assert "read as Windows-1252" in caplog.text and "input.encoding" in caplog.text
    assert lines(files, content, encoding="cp1251") == [(1, "Привет")]
    assert lines(files, "Привет".encode(), encoding="cp1251") == [(1, "Привет")]


def test_damaged_utf8_is_not_taken_for_another_encoding(files):
    with pytest.raises(InputError, match="line 4: not valid UTF-8"):
        lines(files, TEXT.encode() + b"bad \xff byte\n")


@pytest.mark.parametrize("option", [{"encoding": "rot13"}, {"delimiter": "ab"}, {"max_record": 0}])
def test_impossible_options_are_refused(files, option):
    with pytest.raises(MltcError, match="must be"):
        lines(files, "a", **option)


def test_missing_and_truncated_files(files):
    with pytest.raises(InputError, match="no such file"):
        list(read_documents(files.folder / "absent.jsonl"))
    with pytest.raises(InputError, match="cut short"):
        lines(files, gzip.compress(TEXT.encode())[:-9])


@pytest.mark.skipif(os.name != "posix", reason="needs mkfifo")
def test_a_named_pipe_is_recognised_and_read_whole(files):
    os.mkfifo(pipe := files.folder / "pipe")
    threading.Thread(target=pipe.write_text, args=['{"text": "a"}\n' * 9000], daemon=True).start()
    assert len(list(read_documents(pipe))) == 9000


def test_documents_stream_before_the_input_ends(files):
    path = files.save("-", '{"text": "a"}\n' * 100_000 + "broken")
    assert next(read_documents(path)).text == "a"


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.jsonl", '{"text": "'), ("a.csv", 'text\n"'), ("a.txt", ""), ("a.xml", "<TEI.2>")],
)
@pytest.mark.parametrize("filler", ["word ", "words\n"])
def test_an_endless_record_is_refused(files, name, start, filler):
    content = start + filler * 250_000 + ('"' if name == "a.csv" else "")
    with pytest.raises(InputError, match=r"longer than 1 million.*input\.max-record"):
        files.documents(name, content, max_record=1)


def test_excessive_compression_is_refused(files, monkeypatch):
    monkeypatch.setattr("mltc_toolkit.formats.files.opening._HARMLESS_SIZE", 100_000)
    content, archive = b"a" * 3_000_000, io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr("a.txt", content)
    for name, packed in (("a.txt.gz", gzip.compress(content)), ("a.zip", archive.getvalue())):
        with pytest.raises(InputError, match=r"input\.max-expansion"):
            files.documents(name, packed)
        assert len(files.documents(name, packed, max_expansion=2000)[0].text) == len(content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"label": ' + "[" * 100_000),
        ("a.xml", "<labels>" + "<label name='a'>" * 300),
        ("a.jsonld", '{"@id": "u:a", "u:p":' * 300 + "1" + "}" * 300),
        ("a.ttl", "<u:a> <u:p> " + "<<( <u:a> <u:p> " * 300),
    ],
    ids=["json", "xml", "json-ld", "turtle"],
)
def test_deep_nesting_is_refused(files, name, content):
    with pytest.raises(InputError, match="nested"):
        files.thesaurus(name, content)


@pytest.mark.parametrize("root", ["labels", "rdf:RDF"])
@pytest.mark.parametrize("definition", ['"<b/>"', '"&later;"', 'SYSTEM "other.txt"'])
def test_xml_entities_stand_only_for_plain_text(files, root, definition):
    files.save("other.txt", "text")
    with pytest.raises(InputError, match="entity 'e'"):
        files.thesaurus(
            "a.xml", f"<!DOCTYPE {root} [<!ENTITY e {definition}>]><{root}>&e;</{root}>"
        )


def test_a_json_ld_context_is_never_fetched(files):
    context = files.save("context.json", '{"@context": {}}')
    with pytest.raises(InputError, match="nothing is ever fetched"):
        files.thesaurus("a.jsonld", f'{{"@context": "{context.as_uri()}", "@id": "u:a"}}')
