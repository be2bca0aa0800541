import base64
import csv
import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_rel

from mltc_toolkit.cli.app import run
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.experiments.folder import StudyFolder
from mltc_toolkit.experiments.ltr.bench import Bench, System
from mltc_toolkit.experiments.ltr.outcomes import cross_validate
from mltc_toolkit.experiments.ltr.protocol import Partition
from mltc_toolkit.experiments.ltr.samples import draw
from mltc_toolkit.formats import read_documents
from mltc_toolkit.model.methods.baselines.svm import Svm
from mltc_toolkit.runs.reports.plots import Plot

SYSTEMS = ["svm", "jex", "bm25-titles", "ltr-lean", "ltr"]
SYSTEMS += ["ltr-svmrank", "ltr-lambdamart", "ltr+jex", "stack"]
VARIANTS = [
    f"{ranking}{threshold}"
    for ranking in ("plain", "propagated")
    for threshold in ("", "-dynamic", "-dynamic-f1")
]
ODD = "=<b>$a_1$&/%"
PLUGIN = f"""
from mltc_toolkit.evidence.feature import Feature
from mltc_toolkit.model.methods.baselines.jex import Jex
from mltc_toolkit.core.registry import hookimpl

class Odd(Jex):
    "A <script> of its own."
    name = {ODD!r}

class Parity(Feature):
    name = "_$parity$"
    def score(self, batch):
        return batch.labels % 2

@hookimpl
def register_methods(register):
    register(Odd)

@hookimpl
def register_features(register):
    register(Parity)
"""


@pytest.fixture(scope="module")
def study(examples, tmp_path_factory):
    """The whole study, with fewer trees."""
    folder = tmp_path_factory.mktemp("study")
    arguments = examples / "documents.jsonl", "--thesaurus", examples / "thesaurus.ttl"
    options = "--option", "lambdamart.trees=10", "--option", "gbdt.trees=30", "--jobs", 1
    with pytest.raises(SystemExit) as stop:
        run(list(map(str, ("experiment", "ltr", *arguments, *options, "-o", folder))))
    assert not stop.value.code
    return folder


@pytest.fixture
def records(examples):
    return list(map(json.loads, (examples / "documents.jsonl").read_text().splitlines()))[:80]


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a small study's time."""
    monkeypatch.setattr(Plot, "image", lambda plot, extension: b"<svg/>")


def write(records, name="docs.jsonl"):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def table(folder, name):
    with (Path(folder) / "tables" / f"{name}.csv").open(newline="", encoding="utf-8") as stream:
        return {next(iter(row.values())): row for row in csv.DictReader(stream)}


def results(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {p.relative_to(folder): p.read_bytes() for p in files if "steps" not in p.parts}


def trec_eval(folder, variant, system):
    gold = pytrec_eval.parse_qrel((folder / "runs/gold.qrels").read_text().splitlines())
    lines = (folder / "runs" / variant / f"{system}.trec").read_text().splitlines()
    measures = {"P_5", "recall_5", "map", "set_F"}
    found = pytrec_eval.RelevanceEvaluator(gold, measures).evaluate(pytrec_eval.parse_run(lines))
    return {m: np.array([found.get(d, {}).get(m, 0) for d in gold]) for m in measures}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_tables_are_what_trec_eval_makes_of_the_runs(study, variant):
    rows = table(study, variant)
    assert list(rows) == SYSTEMS
    columns = {"P@5": "P_5", "R@5": "recall_5", "MAP": "map"}
    for system, row in rows.items():
        expected = trec_eval(study, variant, system)
        for column, measure in ({"F1": "set_F"} if "dynamic" in variant else columns).items():
            # pytrec_eval reads scores in single precision, which ties a few deep in the lists.
            assert float(row[column]) == pytest.approx(expected[measure].mean(), abs=1e-4)


def test_the_p_values_are_scipys(study):
    ours, theirs = (trec_eval(study, "plain", system)["map"] for system in ("ltr", "jex"))
    expected = ttest_rel(ours, theirs, alternative="greater").pvalue
    assert float(table(study, "plain")["ltr"]["MAP p"]) == pytest.approx(expected, rel=1e-3)


def test_the_sweeps_pass_through_the_tables_figures(study):
    alpha, iterations = table(study, "alpha"), table(study, "iterations")
    for system in "svm", "jex", "ltr", "stack":
        plain, propagated = (table(study, name)[system]["P@5"] for name in ("plain", "propagated"))
        assert iterations["0"][system] == alpha["1.0"][system] == plain
        assert iterations["2"][system] == alpha["0.7"][system] == propagated
        groups = table(study, "label-count").values()
        total = sum(int(row["Documents"]) * float(row[system]) for row in groups)
        assert total / 90 == pytest.approx(float(plain), abs=1e-5)


def test_the_claims_are_judged_by_the_figures(study):
    claims, plain = table(study, "claims"), table(study, "plain")
    beaten = claims["ltr beats bm25-titles"]
    expected = float(plain["ltr"]["P@5"]) - float(plain["bm25-titles"]["P@5"])
    assert float(beaten["Here"]) == pytest.approx(expected, abs=1e-5)
    assert (beaten["In the paper"], beaten["Verdict"]) == ("0.0408", "Holds")
    assert claims["bm25-titles beats jex"]["Verdict"] == "The opposite holds"
    fewer_errors = claims["The dynamic threshold cuts ltr's label-count error"]
    assert float(fewer_errors["Here"]) < 0 and fewer_errors["Verdict"] == "Holds"


def test_the_report_holds_every_plot_and_needs_no_other_file(study):
    page = (study / "report.html").read_text("utf-8")
    links = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert all(link.startswith(("#", "data:")) for link in links)
    inside = {base64.b64decode(link.partition(",")[2]) for link in links if link[0] == "d"}
    assert inside == {path.read_bytes() for path in study.glob("plots/*.svg")}
    assert len(inside) == len(list(study.glob("plots/*.pdf"))) == 6
    assert len(table(study, "features")) == 28


def test_the_split_is_by_date_and_drops_the_labels_that_the_profiles_lack():
    def document(day, *labels):
        return Document(id=str(day), text=f"act{day}", date=f"2020-01-{day:02}", labels=labels)

    corpus = [document(30, "new"), document(29, "new", "old"), document(31)]
    corpus += [document(day, "old") for day in range(28, 0, -1)]
    split = Partition.of(*match_labels(corpus, None, Settings()), Settings())
    assert [d.id for d in split.profiles] == [str(day) for day in range(1, 22)]
    assert split.gold.to_dict() == {str(day): {"old": 1} for day in range(22, 30)}
    assert sorted(Counter(split.folds.tolist()).values()) == [1, 1, 2, 2, 2]

    copies = [replace(d, id=f"{d.id} again", date="2021") for d in corpus]
    split = Partition.of(*match_labels(corpus + copies, None, Settings()), Settings())
    assert Counter(d.text for d in split.profiles) == {f"act{day}": 2 for day in range(1, 22)}
    assert len({(d.text, fold) for d, fold in zip(split.scored, split.folds, strict=True)}) == 8


@pytest.mark.parametrize("system", [System("svm", ""), System("x", "", "svmrank", with_jex=True)])
def test_a_folds_labels_affect_nothing_that_is_scored_on_it(system, examples, tmp_path):
    corpus = list(read_documents(examples / "documents.jsonl"))
    split = Partition.of(*match_labels(corpus, None, Settings()), Settings())
    spoiled = [
        replace(document, labels=("sewage",)) if fold == 3 else document
        for document, fold in zip(split.scored, split.folds, strict=True)
    ]
    benches = [
        Bench(part, StudyFolder(tmp_path / name, "0"), Settings())
        for name, part in (("a", split), ("b", replace(split, scored=spoiled)))
    ]
    first, second = (cross_validate(bench, system) for bench in benches)
    for variant in VARIANTS:
        for fold, same in (3, True), (0, False):
            rows = split.rows((fold,))
            a, b = (outcome[variant].run.take(rows).to_dict() for outcome in (first, second))
            assert (a == b) == same
    # No row's features, JEX's among them, depend on a scored document's labels.
    assert np.array_equal(*(bench.table(system).values for bench in benches))


@given(st.lists(st.sets(st.sampled_from("abcd"), min_size=1), min_size=1, max_size=30))
def test_samples_grow_and_give_every_label_its_share(label_sets):
    pool = [Document(id=str(n), labels=tuple(sorted(s))) for n, s in enumerate(label_sets)]
    uses, before = Counter(label for labels in label_sets for label in labels), set()
    for size, sample in draw(*match_labels(pool, None, Settings()), [1, 3, 9], seed=0).items():
        drawn = Counter(label for document in sample for label in document.labels)
        assert all(drawn[label] >= min(size, count) for label, count in uses.items())
        assert before <= (before := {d.id for d in sample}) and len(sample) <= size * len(uses)


def test_an_interrupted_study_resumes_to_the_same_bytes(cli, records, monkeypatch):
    command = "experiment", "ltr", write(records), "--methods", "svm"
    cli(*command, "-o", "whole", "--jobs", 1)
    fits, fit = [], Svm.fit

    def counted(*arguments):
        fits.append(1)
        if len(fits) == 4:
            raise KeyboardInterrupt
        return fit(*arguments)

    monkeypatch.setattr(Svm, "fit", counted)
    cli(*command, "-o", "resumed", status=130)
    assert not Path("resumed/report.html").exists()
    next(Path("resumed/steps").rglob("*.blosc")).write_bytes(b"damaged")
    assert "Resuming" in cli(*command, "-o", "resumed", "--jobs", 2).err
    assert len(fits) == 4 + 5  # of seven, three were finished, and one of those was damaged
    assert results("resumed") == results("whole")


@pytest.mark.parametrize(
    ("change", "arguments", "trains"),
    [
        ({}, ["--option", "study.alpha=0.2"], False),
        ({}, ["--option", "study.candidates=10"], True),
        ({}, ["--option", "svm.c=0.1"], True),
        ({}, ["--seed", 1], True),
        ({"text": "Quite another text"}, [], True),
        ({"labels": ["sewage"]}, [], True),
    ],
)
def test_resuming_notices_changes(cli, records, undrawn, monkeypatch, change, arguments, trains):
    command = "experiment", "ltr", "docs.jsonl", "--methods", "svm"
    write(records[:30])
    cli(*command, "-o", "old")
    before = results("old")
    write([records[0] | change, *records[1:30]])
    cli(*command, *arguments, "-o", "new")
    if not trains:
        monkeypatch.delattr(Svm, "learn")
    cli(*command, *arguments, "-o", "old")
    assert results("old") == results("new") != before
    assert len(list(Path("old/steps").iterdir())) == 1


def test_only_an_earlier_studys_own_files_are_removed(cli, records, undrawn):
    cli("experiment", "ltr", write(records[:30]), "--methods", "svm,jex", "-o", "out")
    Path("out/runs/plain/mine.trec").write_text("mine")
    cli("experiment", "ltr", "docs.jsonl", "--methods", "svm", "-o", "out")
    assert {path.name for path in Path("out/runs/plain").iterdir()} == {"svm.trec", "mine.trec"}


def test_plugins_join_by_name_and_their_names_stay_text(cli, records, monkeypatch):
    Path("odd.py").write_text(PLUGIN)
    command = "experiment", "ltr", write(records, "<i>.jsonl"), "--plugin", "odd.py", "-o", "out"
    command += "--methods", f"{ODD},ltr", "--rankers", "", "--features", "_$parity$"
    cli(*command)
    assert list(table("out", "plain")) == [f"'{ODD}", "ltr", "ltr+features"]
    assert not re.search("<b>|<i>|<script", Path("out/report.html").read_text("utf-8"))
    assert r"=\textless{}b\textgreater{}\$a\_1\$\&/\%" in Path("out/tables/plain.tex").read_text()
    for plot, name in ("alpha", ODD), ("features", "_$parity$"):
        assert name in ElementTree.parse(f"out/plots/{plot}.svg").getroot().itertext()
    assert len(list(Path("out/runs/plain").glob("*.trec"))) == 3

    monkeypatch.setattr(Plot, "image", lambda plot, extension: b"<svg/>")
    before = table("out", "features")["_$parity$"]
    Path("odd.py").write_text(PLUGIN.replace("batch.labels % 2", "-(batch.labels % 2)"))
    cli(*command)
    assert table("out", "features")["_$parity$"] != before


def test_a_small_bare_corpus_gets_a_report_that_says_what_it_lacks(cli, records, undrawn):
    bare = [{"text": r["text"], "labels": ["ab"[n % 2]]} for n, r in enumerate(records[:20])]
    files = write(bare[:10], "1.jsonl"), write(bare[10:], "2.jsonl")
    options = "--option", "lambdamart.trees=2", "--option", "gbdt.trees=2"
    assert "bm25-titles is left out" in cli("experiment", "ltr", *files, *options, "-o", "out").err
    assert len(table("out", "plain")) == len(SYSTEMS) - 1
    page = Path("out/report.html").read_text("utf-8")
    for lack in "no dates", "no titles", "Without a thesaurus", "nothing to plot", "has too few":
        assert lack in page


@pytest.mark.parametrize(
    ("count", "arguments", "message"),
    [
        (19, [], "at least 20 labelled documents"),
        (30, ["--methods", "svn"], "Unknown method 'svn'"),
        (30, ["--methods", ""], "names no method"),
        (30, ["--rankers", "ada"], "Unknown ranker 'ada'"),
        (30, ["--features", "size"], "Unknown feature 'size'"),
        (30, ["--features", "names", "--methods", "svm"], "must name ltr"),
        (30, ["--option", "study.alpha=2"], "between 0 and 1"),
        (30, ["--option", "dynamic.intercept=f1"], "varies dynamic.intercept"),
        (30, ["-o", "."], "is not a study"),
        (30, ["-o", "docs.jsonl"], "would replace the input"),
    ],
)
def test_mistakes_are_refused_before_any_work(cli, records, count, arguments, message):
    result = cli("experiment", "ltr", write(records[:count]), "-o", "out", *arguments, status=2)
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["docs.jsonl"]
