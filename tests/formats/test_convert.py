import csv
import io
import json

from mltc_toolkit.formats.files.spreadsheet import csv_writer

PLUGIN = """
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.registry import hookimpl
from mltc_toolkit.formats.base import Source

class Shouting(Source):
    name = "shouting"

    def recognises(self, file):
        return next(file.lines())[1].startswith("text")

    def documents(self, file):
        return (Document(id="", text=line.upper()) for _, line in file.lines())

@hookimpl
def register_sources(register):
    register(Shouting)
"""


def test_documents_are_rewritten_and_described(cli, files):
    files.save("a.csv", "Text,Topics,Year\none,x/y,2001\ntwo,x/Y,2003\n")
    result = cli("convert", "a.csv", "--option", "label-separator=/")
    assert json.loads(result.out.splitlines()[0]) == {
        "id": "1",
        "text": "one",
        "labels": ["x", "y"],
        "date": "2001",
    }
    for fact in ("table (1 file)", "2 documents", "2001 to 2003", "2  x", "only in case"):
        assert fact in result.err


def test_a_qrels_name_gives_qrels(cli, files):
    files.save("a.csv", "id,labels\nd 1,x\n")
    cli("convert", "a.csv", "-o", "gold.qrels")
    assert (files.folder / "gold.qrels").read_text() == "d%201 0 x 1\n"


def test_a_converted_thesaurus_converts_to_itself(cli, examples):
    first = cli("convert", examples / "thesaurus.ttl", "-o", "a.jsonl")
    assert "58 concepts" in first.err
    assert cli("convert", "a.jsonl", "--kind", "thesaurus").out == (
        cli("convert", examples / "thesaurus.ttl", "--kind", "thesaurus").out
    )


def test_a_failure_leaves_the_output_as_it_was(cli, files):
    output = files.save("out.jsonl", "before")
    files.save("a.jsonl", '{"text": "a"}\n{"text": \n')
    assert "a.jsonl, line 2" in cli("convert", "a.jsonl", "-o", output, status=2).err
    assert output.read_text() == "before"


def test_a_misleading_output_name_is_refused(cli, examples):
    assert ".jsonl" in cli("convert", examples / "documents.jsonl", "-o", "a.csv", status=2).err


def test_a_plugin_wins_over_the_built_ins_and_may_look_into_a_pipe(cli, files):
    files.save("-", "text,labels\na,b\n")
    result = cli("convert", "-", "--plugin", files.save("shouting.py", PLUGIN))
    assert [json.loads(line)["text"] for line in result.out.splitlines()] == ["TEXT,LABELS", "A,B"]


def test_text_stays_text_in_a_spreadsheet():
    stream = io.StringIO(newline="")
    csv_writer(stream).writerow(["=1+1", " @a", "-b", "\tc", 'd,"e"\r=f', -0.5, 3])
    stream.seek(0)
    assert list(csv.reader(stream)) == [["'=1+1", "' @a", "'-b", "'\tc", 'd,"e"\r=f', "-0.5", "3"]]


def test_converting_keeps_every_field(cli, files):
    document = {"id": "a", "text": "b", "labels": ["c"], "rejected": ["d"], "language": "de"}
    document["metadata"] = {"type": "Book", "by": ["X", "Y"]}
    assert json.loads(cli("convert", files.save("a.json", json.dumps(document))).out) == document
    concept = {"id": "a", "label": "ship", "synonyms": ["boat"], "parents": []}
    concept["names"] = {"de": ["", "Boot"], "en": ["ship", "boat"]}
    concept |= {"schemes": ["s"], "collections": ["c"], "types": ["t"]}
    path = files.save("b.json", json.dumps(concept))
    assert json.loads(cli("convert", path, "--kind", "thesaurus").out) == concept
    german = json.loads(cli("convert", path, "--kind", "thesaurus", "--language", "de").out)
    assert german["synonyms"] == ["Boot", "boat"]
