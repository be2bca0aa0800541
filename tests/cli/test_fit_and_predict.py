import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mltc_toolkit import Classifier, read_documents

NAME = '=HYPERLINK("x") \x1b[31m'


@pytest.fixture(scope="module")
def fitted(examples, tmp_path_factory):
    documents = list(read_documents(examples / "documents.jsonl"))[:80]
    labels = [[NAME if label == "ferries" else label for label in d.labels] for d in documents]
    folder = tmp_path_factory.mktemp("models") / "model"
    Classifier().fit(documents, labels).save(folder)
    return folder


@pytest.fixture
def predict(cli, fitted, examples):
    return lambda *more, **how: cli(
        "predict", fitted, examples / "new-documents.jsonl", *more, **how
    )


def test_a_pipe_gets_json_lines(predict):
    first = json.loads(predict("--explain").out.splitlines()[0])
    assert list(first) == ["id", "labels"]
    assert list(first["labels"][0]) == ["id", "name", "score", "notation", "explanation"]
    explanation = first["labels"][0]["explanation"]
    assert list(explanation) == ["features", "words", "documents", "passage"]
    assert explanation["passage"] == ""  # only a long text has one


def test_the_extension_picks_the_format_and_all_formats_agree(predict):
    for name in ("p.jsonl", "p.csv", "p.trec"):
        predict("--top", 3, "-o", name)
    scores = [
        label["score"]
        for line in Path("p.jsonl").read_text().splitlines()
        for label in json.loads(line)["labels"]
    ]
    with Path("p.csv").open(newline="") as stream:
        assert [float(row["score"]) for row in csv.DictReader(stream)] == scores
    assert [float(line.split()[4]) for line in Path("p.trec").read_text().splitlines()] == scores
    assert len(scores) == 15


def test_a_cutoff_keeps_the_labels_that_reach_it(predict):
    everything, cut = (
        [json.loads(line)["labels"] for line in predict(*how).out.splitlines()]
        for how in (["--top", 99], ["--cutoff", 0.3])
    )
    assert cut == [[label for label in labels if label["score"] >= 0.3] for labels in everything]


def test_label_text_stays_text(predict):
    assert "\"'=HYPERLINK" in predict("--top", 60, "--format", "csv").out
    table = predict("--top", 60, "--format", "table").out
    assert "HYPERLINK" in table
    assert "\x1b" not in table


def test_a_run_cannot_hold_explanations(predict):
    assert "no place for explanations" in predict("--explain", "-o", "p.trec", status=2).err


def test_fit_reports_scores_and_reads_a_config(cli, examples):
    Path("c.toml").write_text('method = "ltr-lean"\nseed = 3\n[bm25]\nk1 = 2.0\nb = 0.1\n')
    result = cli(
        "fit",
        examples / "documents.jsonl",
        "--config",
        "c.toml",
        "--option",
        "bm25.b=0.5",
        "-o",
        "m",
    )
    assert "nDCG@5" in result.out
    state = json.loads(Path("m/manifest.json").read_text())["state"]
    assert (state["method"], state["seed"]) == ("ltr-lean", 3)
    assert state["components"]["scorer/bm25"]["options"] == {"k1": 2.0, "b": 0.5, "title_b": 0.65}
    Path("c.toml").write_text("sed = 3\n")
    assert "unknown key 'sed'" in cli("fit", "x", "--config", "c.toml", "-o", "m", status=2).err


def test_fit_does_not_write_over_other_files(cli, examples):
    Path("notes").mkdir()
    Path("notes/mine.txt").write_text("mine")
    assert "is not a model" in cli("fit", examples / "documents.jsonl", "-o", "notes", status=2).err


def test_documents_without_ids_are_added_and_replace_none(cli, examples):
    lines = [f"{d.text}\t<{d.labels[0]}>\n" for d in read_documents(examples / "documents.jsonl")]
    Path("a.tsv").write_text("".join(lines[:30]))
    Path("b.tsv").write_text("".join(lines[30:40]))
    cli("fit", "a.tsv", "--method", "ltr-lean", "-o", "m")
    assert (
        "10 added, 0 replaced, 1 removed; the model now has 39"
        in cli("update", "m", "b.tsv", "--remove", 2).err
    )


def test_update_to_another_folder_leaves_the_model(cli, fitted):
    shutil.copytree(fitted, "m")
    cli("update", "m", "--remove", "doc-001", "-o", "other")
    assert Path("m/manifest.json").read_bytes() == (fitted / "manifest.json").read_bytes()
    assert "no document 'doc-001'" in cli("update", "other", "--remove", "doc-001", status=2).err
    assert "nothing to update" in cli("update", "m", status=2).err


def test_updates_that_overlap_both_count(cli, fitted):
    shutil.copytree(fitted, "m")
    command = [sys.executable, "-m", "mltc_toolkit", "update", "m", "--remove"]
    updates = [subprocess.Popen([*command, f"doc-00{number}"]) for number in (1, 2)]
    assert [update.wait() for update in updates] == [0, 0]
    assert "now has 77" in cli("update", "m", "--remove", "doc-003").err


@pytest.mark.parametrize(
    "command",
    [
        "predict m train.jsonl -o train.jsonl",
        "predict m train.jsonl -o m/manifest.json",
        "predict m train.jsonl -o link.jsonl",
        "extract other.jsonl --profiles train.jsonl -o ./train.jsonl",
        "convert train.jsonl -o train.jsonl",
        "split train.jsonl -o .",
    ],
)
def test_no_output_replaces_an_input(cli, fitted, examples, command):
    shutil.copytree(fitted, "m")
    shutil.copy(examples / "documents.jsonl", "train.jsonl")
    Path("link.jsonl").symlink_to("train.jsonl")
    assert "would replace" in cli(*command.split(), status=2).err
    assert Path("train.jsonl").read_bytes() == (examples / "documents.jsonl").read_bytes()


@pytest.mark.parametrize(
    ("output", "message"), [("-", "standard output"), ("file/model", "file is not a folder")]
)
def test_an_impossible_destination_is_refused_before_any_work(cli, output, message):
    Path("file").write_text("")
    assert message in cli("fit", "absent.jsonl", "-o", output, status=2).err


def test_flags_that_would_mislead_are_named(predict):
    assert "fitted for 'en'" in predict("--language", "fi").err
    assert "writes no .xls " in predict("-o", "labels.xls", status=2).err


@pytest.mark.parametrize("titles", ["true", "false"])
def test_a_converted_files_row_numbers_replace_no_other_documents(cli, examples, titles):
    lines = [f"{d.text}\t<{d.labels[0]}>\n" for d in read_documents(examples / "documents.jsonl")]
    for name, part in {"a": lines[:30], "b": lines[30:33]}.items():
        Path(f"{name}.tsv").write_text("".join(part))
        cli("convert", f"{name}.tsv", "-o", f"{name}.jsonl")
    options = "--option", "ltr-lean.depth=all", "--option", f"keep-titles={titles}"
    cli("fit", "a.jsonl", "--method", "ltr-lean", *options, "-o", "m")
    assert "3 added, 0 replaced" in cli("update", "m", "b.jsonl").err
    assert "0 added, 3 replaced" in cli("update", "m", "b.jsonl").err
    assert (
        "0 added, 30 replaced, 0 removed; the model now has 33" in cli("update", "m", "a.jsonl").err
    )


def test_a_new_thesaurus_tells_the_new_documents_labels_apart(cli, fitted):
    Path("new.csv").write_text('text,labels\nFlu jabs,"Health, public"\n')
    Path("labels.txt").write_text("tourism\nHealth, public\n")
    result = cli("update", fitted, "new.csv", "--thesaurus", "labels.txt", "--strict", "-o", "m")
    assert "1 added, 0 replaced" in result.err


def test_split_reports_labels_that_the_thesaurus_lacks(cli, examples):
    Path("labels.txt").write_text("tourism\n")
    arguments = examples / "documents.jsonl", "--thesaurus", "labels.txt", "--strict", "-o", "parts"
    assert "not in the thesaurus" in cli("split", *arguments, status=2).err


def test_policy_and_language_flags_reach_the_output(cli, examples):
    cli("fit", "--thesaurus", examples / "thesaurus.ttl", "-o", "names")
    asked = "predict", "names", examples / "new-documents.jsonl", "--top", 3
    run = cli(*asked, "--only", "Ferries", "--format", "trec").out
    assert {line.split()[2].rpartition("/")[2] for line in run.splitlines()} == {"ferries"}
    assert "no names in 'xx'" in cli(*asked, "--label-language", "xx", status=2).err
