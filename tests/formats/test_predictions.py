import json
import shutil
from pathlib import Path

import pytest

import mltc_toolkit as mt

EXPECTED = {"a": {"u:bus": 0.75, "u:tram": 0.25}, "b": {}}
LINES = "<u:bus>\tbuses\t0.7500\n<u:tram>\ttrams\t656.3\t0.2500\n"
RESULTS = [
    {"uri": "u:bus", "label": "buses", "notation": None, "score": 0.75},
    {"uri": "u:tram", "label": "trams", "notation": "656.3", "score": 0.25},
]
RECORDS = [{"document_id": "a", "results": RESULTS}, {"document_id": "b", "results": []}]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text):
    Path("run").write_text(text, "utf-8")
    return mt.read_run("run").to_dict()


def test_annif_index_on_a_folder():
    Path("texts").mkdir()
    for name, text in {"a.txt": "Buses", "a.annif": LINES, "b.txt": "?", "b.annif": ""}.items():
        Path("texts", name).write_text(text)
    assert mt.read_run("texts").to_dict() == EXPECTED
    assert mt.read_run(shutil.make_archive("all", "zip", "texts")).to_dict() == EXPECTED
    assert mt.read_run("texts/a.annif").to_dict() == {"a": EXPECTED["a"]}


@pytest.mark.parametrize(
    "text",
    [
        "".join(json.dumps({"text": "Buses", **record}) + "\n" for record in RECORDS),
        json.dumps(RECORDS, indent=2),
        f"Suggestions for texts/a.txt\n{LINES}Suggestions for C:\\texts\\b.txt\n",
    ],
    ids=["index on a file", "suggest-batch", "suggest"],
)
def test_annifs_other_forms(text):
    assert read(text) == EXPECTED


def test_records_without_ids_are_numbered_as_their_documents_are():
    assert list(read(json.dumps({"results": RESULTS}) + '\n\n{"results": []}\n')) == ["1", "2"]


def test_every_format_of_predict_is_the_same_run(cli):
    texts = {"=1+1": "Buses stop.", "two words": "Trams run.", "3": "Buses and trams."}
    labels = [["-bus"], ["tram, old"], ["-bus", "tram, old"]]
    model = mt.Classifier("svm").fit([*texts.values()] * 4, labels * 4)
    model.save("model")
    records = [json.dumps({"id": key, "text": text}) for key, text in texts.items()]
    Path("new.jsonl").write_text("\n".join(records))
    expected = mt.Run.from_suggestions(model.suggest(mt.read_documents("new.jsonl"), top=2))
    for name in ("out.trec", "out.jsonl", "out.csv", "out.csv.gz", "out.xlsx"):
        cli("predict", "model", "new.jsonl", "--top", 2, "-o", name)
        found = mt.read_run(name).to_dict()
        assert found == {key: pytest.approx(own) for key, own in expected.to_dict().items()}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"id": "a", "labels": ["bus"]}', "line 1: a label lacks its 'id' or its 'score'"),
        ('{"id": "a", "text": "Buses"}', "line 1: the record has no list"),
        ('{"id": "a", "labels": []}\n{"id": "a", "labels": []}', "line 2: the document 'a' occurs"),
        ('{"labels": [{"id": "bus", "score": NaN}]}', "not a finite number"),
        ("document;label;score\na;bus;0,5\n", "line 2: the score '0,5'"),
        ("document,label,score\na,bus,0,5\n", "line 2: has 4 cells"),
        ("document,label,score\na,bus,1\na,bus,2\n", "line 3: document 'a' already has"),
        ("document,label,score\n", "has none"),
        ("Suggestions for a.txt\nwarning: no model\n", "line 2: is not a suggestion"),
    ],
)
def test_mistakes_name_their_line(text, message):
    with pytest.raises(mt.MltcError, match=message):
        read(text)
