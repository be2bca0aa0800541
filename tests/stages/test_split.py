import json
from pathlib import Path

import mltc_toolkit as mt


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write(path, documents):
    Path(path).write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


def test_split_cuts_by_date_and_deals_the_rest(cli):
    write(
        "all.jsonl",
        [{"id": year, "text": "x", "date": str(year)} for year in range(2009, 1999, -1)],
    )
    cli("split", "all.jsonl", "-o", "parts")
    ids = {part: [r["id"] for r in records(f"parts/{part}.jsonl")] for part in ("train", "test")}
    assert ids == {"train": ["2007", "2009"], "test": ["2008"]}
    assert len(records("parts/profiles.jsonl")) == 7


def test_a_random_split_follows_its_seed(cli, examples):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        cli("split", examples / "documents.jsonl", "--by", "random", "--seed", seed, "-o", name)
    assert records("a/test.jsonl") == records("b/test.jsonl") != records("c/test.jsonl")


def test_split_keeps_copies_in_one_part(examples):
    documents = list(mt.read_documents(examples / "documents.jsonl"))[:40]
    copies = [mt.Document(id=f"copy-{d.id}", title=d.title, text=d.text) for d in documents]
    for part in mt.split([*documents, *copies], by="random"):
        assert len(part) == 2 * len({document.text for document in part}) > 0
