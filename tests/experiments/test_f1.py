import csv
import json
from pathlib import Path

import pytest

from mltc_toolkit.experiments.f1_paper import data_set_of

QUICK = "--option", "br.penalty=1", "--jobs", "1"


@pytest.fixture
def corpus(examples, tmp_path):
    lines = (examples / "documents.jsonl").read_text(encoding="utf-8").splitlines(keepends=True)
    for name, part in ("train", lines[:80]), ("test", lines[80:110]):
        (tmp_path / f"{name}.jsonl").write_text("".join(part), encoding="utf-8")
    return "train.jsonl", "test.jsonl"


def table(name):
    with Path("out", name).open(encoding="utf-8", newline="") as stream:
        return {row["Model"]: row for row in csv.DictReader(stream)}


def test_the_tables_agree_with_fit_predict_and_evaluate(cli, corpus):
    more = "--methods", "br,crf", "--option", "crf.penalty=1", "--paper", "Bibtex"
    printed = cli("experiment", "f1", *corpus, "-o", "out", *more, *QUICK).out
    ablation, sizes = table("ablation.csv"), table("sizes.csv")

    assert [name for name in ablation if "paper" not in name] == ["BR", "CRF", "CRF without pairs"]
    assert ablation["BR (paper)"]["LSCG"] == "48.1"
    assert ablation["CRF"]["Standard"] == ""
    assert float(sizes["BR"]["% of size"]) < 100
    ours = f"{float(ablation['BR']['LSCG']):.1f}"
    assert ours in printed
    assert f"| {ours} |\n| BR (paper) |" in Path("out/report.md").read_text(encoding="utf-8")

    for column, stages in ("SG", "SG"), ("LSCG", "LSCG"), ("Standard", "none"):
        cli(
            "fit", corpus[0], "--method", "br", "--option", f"stages={stages}", *QUICK, "-o", column
        )
        cli("predict", column, corpus[1], "-o", "sets.trec")
        (scores,) = json.loads(
            cli("evaluate", "sets.trec", "--gold", corpus[1], "-m", "F1", "--json").out
        )
        assert float(ablation["BR"][column]) == pytest.approx(100 * scores["F1"], abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--methods", "svm"], "Known: br, pcc, crf, cbm"),
        (["--paper", "enron"], "Known: bibtex"),
        (["--option", "br.stages=L"], "The study varies br.stages"),
        (["--option", "penalty=1"], "ambiguous"),
        (["-o", "train.jsonl/out"], "cannot be made a folder"),
    ],
)
def test_mistakes(cli, corpus, arguments, message):
    assert message in cli("experiment", "f1", *corpus, "-o", "out", *arguments, status=2).err


def test_test_documents_need_labels(cli, corpus):
    Path("new.jsonl").write_text('{"text": "No labels here"}\n')
    assert "no labels" in cli("experiment", "f1", corpus[0], "new.jsonl", "-o", "out", status=2).err


@pytest.mark.parametrize(
    ("path", "name"),
    [("Bibtex-train.arff", "bibtex"), ("ohsumed/train.jsonl", "ohsumed"), ("otherwise.csv", None)],
)
def test_the_papers_data_set_is_guessed_from_whole_words(path, name):
    assert data_set_of(Path(path)) == name
