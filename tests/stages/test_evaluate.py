import csv
import io
import json
import re
from html import unescape
from pathlib import Path

import pytest

import mltc_toolkit as mt

RECORDS = [
    {
        "id": "d1",
        "title": "<b>Fares",
        "labels": ["a", "c"],
        "language": "en",
        "date": "2004-05",
    },
    {"id": "d2", "labels": ["b"], "language": "de", "metadata": {"author": ["Ek", "Roe"]}},
    {"id": "d3", "labels": ["c"], "language": "en", "date": "2004", "metadata": {"author": "Roe"}},
]
RUNS = {
    "old": {"d1": {"x": 0.9, "a": 0.2}, "d2": {"x": 0.6}, "d3": {"x": 0.7, "c": 0.1}},
    "new": {"d1": {"a": 0.9, "c": 0.8}, "d2": {"b": 0.6, "c": 0.3}, "d3": {"a": 0.7, "c": 0.5}},
}
TRAIN = {"t1": {"a": 1, "b": 1}, "t2": {"a": 1}, "t3": {"a": 1, "x": 1, "c": 0}}
GOLD = {record["id"]: dict.fromkeys(record["labels"], 1) for record in RECORDS}
BOTH = ("evaluate", "old", "new", "--gold", "gold.jsonl")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    def write(name, lines):
        Path(name).write_text("".join(f"{line}\n" for line in lines))

    def pairs(scores):
        return [(d, label, value) for d, own in scores.items() for label, value in own.items()]

    monkeypatch.chdir(tmp_path)
    write("gold.jsonl", (json.dumps({"text": "Some text"} | record) for record in RECORDS))
    write("terms.jsonl", (json.dumps({"id": key, "label": f"<{key}>"}) for key in "abcx"))
    for name, run in RUNS.items():
        write(name, (f"{d} Q0 {label} 1 {score} r" for d, label, score in pairs(run)))
    for name, grades in ("train.qrels", TRAIN), ("gold.qrels", GOLD):
        write(name, (f"{d} 0 {label} {grade}" for d, label, grade in pairs(grades)))


def test_paths_and_objects_give_the_commands_output(cli):
    flags = ("--intervals", "--test", "randomisation", "--holm", "--by", "language", "--json")
    keywords = {"intervals": True, "test": "randomisation", "holm": True, "by": "language"}
    printed = cli(*BOTH, *flags).out
    for runs, gold in (["old", "new"], "gold.jsonl"), (RUNS, mt.read_documents("gold.jsonl")):
        assert mt.evaluate(runs, gold, **keywords).to_text("json") == printed


def test_a_run_alone_gives_numbers_and_several_give_them_by_name():
    alone = mt.evaluate(RUNS["new"], gold=GOLD, measures=["P@1", "microR"])
    assert alone == {"P@1": 2 / 3, "microR": 1}
    assert alone["p@1"] == 2 / 3 and "MAP" not in alone
    assert "0.667" in repr(alone) and "0.667</td>" in alone._repr_html_()
    assert mt.evaluate(["new"], GOLD, measures="P@1")["P@1"] == {"new": 2 / 3}
    frame = mt.evaluate(RUNS, GOLD, measures="P@1").to_pandas()
    assert frame.set_index("run")["P@1"].to_dict() == {"old": 0, "new": 2 / 3}


@pytest.mark.parametrize(
    "source", [{"gold": "gold.jsonl"}, {"gold": GOLD, "documents": "gold.jsonl"}]
)
def test_fields_group_documents(source):
    found = mt.evaluate("new", **source, measures="P@1", by=["language", "date", "author"]).by
    assert {
        field: {name: (group.documents, group["P@1"]) for name, group in groups.items()}
        for field, groups in found.items()
    } == {
        "language": {"de": (1, 1), "en": (2, 0.5)},
        "date": {"2004": (2, 0.5), "(none)": (1, 1)},
        "author": {"Ek": (1, 1), "Roe": (2, 0.5), "(none)": (1, 1)},
    }


def test_a_band_ranks_its_labels_alone_but_counts_pairs_as_they_were_assigned():
    measures = "RP@1,microR@1,microP"
    found = mt.evaluate("new", GOLD, measures=measures, train=TRAIN, by="frequency", bands=(0, 1))
    assert {
        name: (own.documents, *own.values()) for name, own in found.by["frequency"].items()
    } == {
        "0": (2, 1, 0, 2 / 3),
        "1": (1, 1, 1, 1),
        "2+": (1, 1, 1, 1 / 2),
    }


def test_csv_is_one_table_with_every_group(cli):
    flags = ("-m", "P@1", "--by", "frequency", "--train", "train.qrels", "--intervals")
    cli(*BOTH, *flags, "-o", "scores.csv")
    printed = cli(*BOTH, *flags, "--format", "csv").out
    assert Path("scores.csv").read_bytes().decode() == printed
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert [row["group"] for row in rows if row["run"] == "new"] == ["all", "0", "1-5"]
    assert (rows[1]["P@1"], rows[1]["P@1 low"], rows[1]["P@1 high"]) == ("0.666667", "0.0", "1.0")


@pytest.mark.parametrize(
    ("form", "row"),
    [("markdown", "| new | 1.000 ▲ |"), ("latex", r"new & 1.000\rlap{$\uparrow$} \\")],
)
def test_papers_tables_mark_significant_gains(cli, form, row):
    Path("old").write_text("d1 Q0 x 1 1 r\n")
    assert row in cli(*BOTH, "-m", "R@2", "--format", form).out.splitlines()


@pytest.mark.parametrize("test", ["t", "randomisation"])
def test_any_run_can_be_the_baseline(cli, test):
    flags = ("--gold", "gold.qrels", "-m", "MAP", "--test", test, "--json")
    first = json.loads(cli("evaluate", "new", "old", *flags).out)
    named = json.loads(cli("evaluate", "old", "new", "--baseline", "./new", *flags).out)
    assert named == first[::-1] and "p_values" in named[0]
    assert "against new" in cli(*BOTH, "--baseline", "new").out


def test_the_best_score_of_each_measure_can_be_bold():
    result = mt.evaluate(RUNS, GOLD, measures="P@1,countMAE@1", mark_best=True)
    assert "| old | 0.000 | **0.333** |" in result.to_text("markdown")
    assert r"new & \textbf{0.667} & \textbf{0.333}" in result.to_text("latex")


def test_documents_without_labels_count_in_sets_but_not_in_rankings():
    run = {"1": {"a": 1}, "2": {"a": 1}, "3": {}, "4": {}}
    gold = {"1": ["a"], "2": [], "3": [], "4": []}
    assert mt.evaluate(run, gold, measures="nDCG@5,accuracy") == {"nDCG@5": 1, "accuracy": 0.75}


def test_mistakes_are_named_down_to_the_measures_cutoff():
    def mistakes(measures):
        result = mt.evaluate("old", GOLD, measures=measures, per_document=True)
        first = json.loads(result.to_text("json"))[0]["per_document"]["d1"]
        return first["missed"], first["wrong"]

    assert mistakes("F1") == (["c"], ["x"])
    assert mistakes("P@1") == (["c", "a"], ["x"])


def test_figures_by_label():
    run = {"1": {"a": 1, "state aid": 1}, "2": {"a": 1}}
    gold = {"1": {"state aid": 1}, "2": {"a": 1, "state aid": 1, "no": 0}}
    found = json.loads(mt.evaluate(run, gold, per_label=True).to_text("json"))
    assert list(found[0]["per_label"].items()) == [
        ("state%20aid", {"gold": 2, "predicted": 1, "correct": 1, "P": 1, "R": 0.5, "F1": 2 / 3}),
        ("a", {"gold": 1, "predicted": 2, "correct": 1, "P": 0.5, "R": 1, "F1": 2 / 3}),
    ]


def test_rankings_get_no_measure_of_sets_unless_it_is_asked_for(cli):
    Path("long").write_text("".join(f"d1 Q0 l{at} 1 {at} r\n" for at in range(20)))
    arguments = ("evaluate", "long", "--gold", "gold.qrels")
    assert "microF1" not in cli(*arguments).out
    deeper = {document: {**scores, "y": 0.01} for document, scores in RUNS["new"].items()}
    assert list(mt.evaluate([RUNS["new"], deeper], GOLD))[-1] == "MAP"
    assert list(mt.evaluate(RUNS, GOLD))[-1] == "macroF1"
    assert "long looks like a ranking. F1 counts all" in cli(*arguments, "-m", "F1").err
    assert "ranking." not in cli(*arguments, "-m", "F1@5,MAP,AUPRC").err


def test_the_report_shows_the_mistakes_as_text_and_needs_no_other_file(cli):
    Path("new").write_text("d1 Q0 a 1 25 r\n")
    cli(*BOTH, "--thesaurus", "terms.jsonl", "--report", "report.html")
    page = Path("report.html").read_text("utf-8")
    assert not re.search(r'<[abcx]>|<script|(src|href)="(?!data:|#)', page)
    assert page.count("<img") == 3 and "new is left out" in page
    rows = [list(map(unescape, re.findall(r"<td[^>]*>([^<]*)", row))) for row in page.split("<tr>")]
    assert ["<b>", "<x>", "1"] in rows
    assert ["d1: <b>Fares", "0.50", "<c>", "<x>"] in rows
    # From the score 0.2, one of old's four labels is correct, and it is one of four gold labels.
    assert ["old", "0.200", "0.250", "0.250"] in rows


@pytest.mark.parametrize("gold", ["gold.qrels", "labels.csv"])
def test_a_report_needs_no_texts_and_no_hit(cli, gold):
    Path("labels.csv").write_text("id,labels\nd1,a\nd2,b\n")
    Path("old").write_text("d1 Q0 x 1 1 r\n")
    result = cli("evaluate", "old", "--gold", gold, "--report", "report.html")
    assert "<td>d1</td>" in Path("report.html").read_text("utf-8")
    assert "empty" not in result.err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("-m", "PSP@5"), "--train"),
        (("-m", "hF1"), "--thesaurus"),
        (("--by", "frequency"), "--train"),
        (("--by", "journal"), "Known: frequency, author, date, language."),
        (("--gold", "gold.qrels", "--by", "language"), "--documents"),
        (("--bands", "5,5"), "rising"),
        (("--baseline", "other"), "one of the runs, old, new,"),
        (("--bands", "few"), "whole numbers"),
        (("--resamples", 5), "100 to"),
        (("--option", "propensity.a=-1"), "propensity.a"),
        (("--json", "--format", "csv"), "Give one"),
        (("--per-label", "--per-document", "--format", "csv"), "one table"),
        (("--report", "old"), "would replace"),
        (("--report", "same", "-o", "same"), "same"),
    ],
)
def test_a_mistake_gets_one_message(cli, flags, message):
    assert message in cli(*BOTH, *flags, status=2).err


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs/evaluation.md").read_text("utf-8")
    [example] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(example, {})
