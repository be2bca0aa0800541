from pathlib import Path

import lightgbm
import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

import mltc_toolkit as mt
from mltc_toolkit.formats.features.letor import write_letor


def ranked(output):
    return [
        (line.split()[0], line.split()[2], float(line.split()[4])) for line in output.splitlines()
    ]


def test_train_shows_weights_and_rank_applies_them(cli, letor_files):
    shown = cli("train", "train", "--ranker", "svmrank", "-o", "model").out
    assert "second" in shown and "constant" not in shown
    pairs = Path("model").read_text().splitlines()[-1].split()
    weights = [float(pair.split(":")[1]) for pair in pairs]
    scores = {row[:2]: row[2] for row in ranked(cli("rank", "test", "--model", "model").out)}
    assert scores["d0", "l3"] == pytest.approx(letor_files.values[3] @ weights)
    assert cli("train", "train", "--ranker", "svmrank").out == Path("model").read_text()


def test_lightgbm_loads_our_model_and_we_load_its_own(cli, letor_files):
    cli(
        "train", "train", "--ranker", "lambdamart", "--option", "trees=3", "--jobs", 1, "-o", "ours"
    )
    booster = lightgbm.Booster(model_file="ours")
    booster.save_model("theirs")
    run = cli("rank", "test", "--model", "ours").out
    assert run == cli("rank", "test", "--model", "theirs").out
    assert sorted(row[2] for row in ranked(run)) == sorted(booster.predict(letor_files.values))
    Path("ours").write_text(Path("ours").read_text()[:900])
    assert "not a whole" in cli("rank", "test", "--model", "ours", status=2).err


def test_a_feature_by_name_or_id(cli, letor_files):
    by_name = ranked(cli("rank", "test", "--feature", "second").out)
    assert by_name == ranked(cli("rank", "test", "--feature", "2").out)
    assert by_name[0][2] == letor_files.values[: letor_files.offsets[1], 1].max()
    assert "first, second" in cli("rank", "test", "--feature", "0", status=2).err
    assert "exactly one" in cli("rank", "test", status=2).err


def test_narrow_rows_are_padded_and_unknown_features_refused(cli):
    Path("train").write_text("1 qid:1 1:1 5:1\n0 qid:1 1:0\n")
    cli("train", "train", "-o", "model")
    Path("test").write_text("0 qid:2 1:1 2:0\n0 qid:2 1:1\n")
    result = cli("rank", "test", "--model", "model")
    first, second = ranked(result.out)
    assert first[2] == second[2] > 0 and "count as 0" in result.err
    Path("test").write_text("0 qid:2 6:1\n")
    assert "has 6 features" in cli("rank", "test", "--model", "model", status=2).err
    from_zero = ("--option", "first-feature=0")
    assert "is '0'" in cli("rank", "train", "--model", "model", *from_zero, status=2).err


@pytest.mark.parametrize(
    ("names", "message"),
    [(["second", "first"], "feature 1 is 'second'"), (["first", "second"], "has 2 features")],
)
def test_other_features_are_refused(cli, letor_files, names, message):
    cli("train", "train", "-o", "model")
    write_letor(letor_files.select(names), "other")
    assert message in cli("rank", "other", "--model", "model", status=2).err
    assert message in cli("train", "train", "--validation", "other", status=2).err


def test_rows_without_labels_cannot_train(cli):
    Path("rows").write_text("0 qid:1 1:1\n0 qid:1 1:2\n1 qid:2 1:1\n")
    Path("model").write_text("old")
    assert "labelled documents" in cli("train", "rows", "-o", "model", status=2).err
    assert Path("model").read_text() == "old"


@pytest.mark.parametrize("scores", ["0.1\n5\n3e-1\n", "2\t0\t0.1\r\n1\t0\t5\r\n2\t0\t0.3\r\n"])
def test_scores_follow_the_files_own_row_order(cli, scores):
    Path("rows").write_text("1 qid:2 1:1 # a\n1 qid:1 1:1 # b\n0 qid:2 1:1 # c\n")
    Path("scores").write_text(scores)
    run = ranked(cli("rank", "rows", "--scores", "scores").out)
    assert run == [("2", "c", 0.3), ("2", "a", 0.1), ("1", "b", 5)]


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--scores", "1\n", "1 scores for 2 rows"),
        ("--scores", "1\nNaN\n", "line 2: the score is NaN"),
        ("--scores", "score\n1\n2\n", "line 1: 'score' is not a number"),
        ("--scores", "0.3 0.7\n0.2 0.8\n", "has 2 fields"),
        ("--scores", "1 0 1\n7 0 1\n", "line 2: scores qid 7"),
        ("--model", "", "is empty"),
        ("--model", "1 qid:1 1:1\n", "not a ranker's file"),
        ("--model", "## AdaRank\n", "the model is empty"),
        ("--model", "## AdaRank\n1:NaN\n", "finite weight"),
        ("--model", "## MART\n<ensemble><tree", "XML"),
        ("--model", "## MART\n<ensemble><tree weight='1'/></ensemble>", "one root"),
        ("--model", "## RankNet\n1 2\n0\n0 0 0.1\n", "neurons are missing"),
        ("--model", '## mltc-toolkit ranker: x\n## mltc-toolkit features: ["1"]\n', "ranker 'x'"),
        ("--model", "## mltc-toolkit ranker: x\n## mltc-toolkit features: [\n", "line 2"),
        (
            "--model",
            '## mltc-toolkit ranker: adarank\n## mltc-toolkit features: ["1", "2"]\n1:0.3',
            "1 weights for 2 features",
        ),
    ],
)
def test_bad_scores_and_models(cli, flag, text, message):
    Path("rows").write_text("1 qid:1 1:1\n0 qid:1 1:2\n")
    Path("given").write_text(text)
    error = cli("rank", "rows", flag, "given", status=2).err
    assert error.startswith("Error: given") and message in error


@pytest.mark.parametrize(
    ("model", "score"),
    [
        ("## AdaRank\n## Iteration = 500\n1:0.25 2:1 1:0.25", 4),
        ("## AdaRank\n2:Infinity 1:NaN", 3),
        ("## AdaRank\n1:0.5 2:Infinity 3:NaN", 1),
        ("## Linear Regression\n0:10 1:1", 12),
    ],
)
def test_ranklibs_linear_models_need_no_java(cli, monkeypatch, model, score):
    monkeypatch.delenv("MLTC_RANKLIB_JAR", raising=False)
    Path("rows").write_text("1 qid:1 1:2 2:3 3:9\n")
    Path("model").write_text(model)
    assert ranked(cli("rank", "rows", "--model", "model").out) == [("1", "1", score)]


PLUGIN = """
from mltc_toolkit.learners.rankers.base import Ranker
from mltc_toolkit.core.registry import hookimpl

class Column(Ranker):
    name = "column"
    def train(self, table, validation=None): self.column = 1
    def score(self, table): return table.values[:, self.column]
    def dumps(self): return str(self.column)
    def loads(self, text): self.column = int(text)

@hookimpl
def register_rankers(register): register(Column)
"""


def test_a_plugins_ranker_is_saved_and_found_again(cli, letor_files):
    Path("column.py").write_text(PLUGIN)
    cli("train", "train", "--ranker", "column", "--plugin", "column.py", "-o", "model")
    run = cli("rank", "test", "--model", "model", "--plugin", "column.py").out
    assert ranked(run) == ranked(cli("rank", "test", "--feature", "second").out)
    assert "--plugin" in cli("rank", "test", "--model", "model", status=2).err


def test_ohsumed_ranks_under_its_own_ids(cli, data):
    folder = data / "formats" / "letor"
    cli("train", folder / "ohsumed-fold1-train.txt", "-o", "model")
    run = ranked(cli("rank", folder / "ohsumed-fold1-test.txt", "--model", "model").out)
    rows = map(str.split, (folder / "ohsumed-fold1-test.txt").read_text().splitlines())
    assert sorted(row[:2] for row in run) == sorted((row[1][4:], row[-1]) for row in rows)


def test_a_ranker_that_uses_no_feature_gets_a_warning(cli):
    Path("rows").write_text("1 qid:1 1:1\n0 qid:1 1:0\n1 qid:2 1:1\n0 qid:2 1:0\n")
    assert "min-leaf-rows" in cli("train", "rows", "--ranker", "lambdamart").err
    assert "no feature" not in cli("train", "rows").err


def test_lightgbms_own_model_on_files_that_count_from_one_or_lack_a_feature(cli, letor_files):
    values, grades = letor_files.values[:, :3], letor_files.grades
    parameters = {"objective": "lambdarank", "verbosity": -1, "num_threads": 1}
    np.savetxt("one-based.query", letor_files.sizes, "%d")
    dump_svmlight_file(values, grades, "one-based", zero_based=False)
    booster = lightgbm.train(parameters, lightgbm.Dataset("one-based"), 5)
    booster.save_model("model")
    rank = ("rank", "one-based", "--model", "model")
    assert "--option letor.first-feature=0" in cli(*rank, status=2).err
    run = ranked(cli(*rank, "--option", "letor.first-feature=0").out)
    assert sorted(row[2] for row in run) == pytest.approx(sorted(booster.predict("one-based")))

    booster = lightgbm.train(
        parameters, lightgbm.Dataset(values, grades, group=letor_files.sizes), 5
    )
    booster.save_model("model")
    Path("sparse").write_text("0 qid:1 1:0.9 2:0.9\n0 qid:1 2:0.1\n")
    scores = [row[2] for row in ranked(cli("rank", "sparse", "--model", "model").out)]
    assert scores == pytest.approx(booster.predict(np.array([[0.9, 0.9, 0], [0, 0.1, 0]])))


@pytest.mark.parametrize(
    ("ranker", "options"), [("svmrank", {}), ("lambdamart", {"trees": 5}), ("gbdt", {"trees": 5})]
)
def test_selected_features_train_as_a_narrower_file_does_and_rank_whole_rows(
    cli, letor_files, ranker, options
):
    flags = ["--ranker", ranker, *(f"--option={key}={value}" for key, value in options.items())]
    shown = cli("train", "train", "--features", "1-3,-1", *flags, "--validation", "test", "-o", "m")
    assert "2   second" in shown.out and "first" not in shown.out
    train, test = (mt.read_letor(part).select(["second", "noise"]) for part in ("train", "test"))
    narrow = mt.train(train, ranker=ranker, options=options, validation=test)
    mt.write_run(mt.rank(test, model=narrow), "expected")
    assert cli("rank", "test", "--model", "m").out == Path("expected").read_text()
