import json
from pathlib import Path

import numpy as np
import pytest

from mltc_toolkit import MltcError
from mltc_toolkit.evidence.extraction.sets import expand_features
from mltc_toolkit.formats.features.letor import read_letor
from mltc_toolkit.formats.files.opening import InputFile


def table(path):
    return read_letor(InputFile(path))


def records(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def write(path, documents):
    Path(path).write_text("".join(json.dumps(document) + "\n" for document in documents))
    return path


@pytest.fixture
def extract(cli, examples):
    cli("split", examples / "documents.jsonl", "-o", ".")
    labels = ("--profiles", "profiles.jsonl", "--thesaurus", examples / "thesaurus.ttl")
    return lambda *more, documents="test.jsonl", **how: cli(
        "extract", documents, *labels, *more, **how
    )


def test_the_papers_features_have_the_papers_numbers(extract):
    assert "Candidate recall: 1.000" in extract("-o", "paper.letor").err
    paper = table("paper.letor")
    assert len(paper.feature_names) == 28
    assert [paper.feature_names[number - 1] for number in (1, 3, 11, 18, 25, 28)] == [
        *(
            "dirichlet:title:label-title",
            "bm25:title:label-title",
            "jelinek-mercer:title:ancestors",
        ),
        *("bm25:text:label-text", "popularity", "depth"),
    ]
    assert (paper.values.min(), paper.values.max()) == (0, 1)
    extract("--features", "lean", "-o", "lean.letor")
    extract("--features", "15,18,21,popularity", "-o", "named.letor")
    for name in ("lean.letor", "named.letor"):
        assert np.array_equal(table(name).values, paper.values[:, [14, 17, 20, 24]])


def test_a_minus_sign_excludes_features_wherever_it_stands(extract):
    extract("--features=-25,paper,-bm25,-dirichlet,-jelinek-mercer", "-o", "rest.letor")
    assert list(table("rest.letor").feature_names) == ["parents", "children", "depth"]


def test_an_exclusion_that_matches_nothing_is_refused():
    with pytest.raises(MltcError, match="'-lineaar' excludes nothing"):
        expand_features(["strong", "-lineaar"])


def test_label_features_of_a_diamond(cli):
    concepts = [("a", []), ("b", ["a"]), ("c", ["a"]), ("d", ["b", "c"])]
    write(
        "t.jsonl", [{"id": name, "label": name, "parents": parents} for name, parents in concepts]
    )
    write("p.jsonl", [{"text": "x", "labels": list(labels)} for labels in ("abcd", "bd", "d")])
    write("d.jsonl", [{"id": "new", "text": "y"}])
    cli("extract", "d.jsonl", "--profiles", "p.jsonl", "--thesaurus", "t.jsonl", "--features",
        "25,26,27,28", "--normalize", "none", "--candidates", "all", "-o", "f")  # fmt: skip
    assert table("f").values.tolist() == [[1, 0, 2, 0], [2, 1, 1, 1], [1, 1, 1, 1], [3, 2, 0, 2]]


@pytest.mark.parametrize("features", ["paper", "strong"])
def test_rows_never_depend_on_the_gold_labels(extract, features):
    write("bare.jsonl", [{**record, "labels": []} for record in records("test.jsonl")])
    extract("--features", features, "--candidates", 10, "-o", "a")
    extract("--features", features, "--candidates", 10, "-o", "b", documents="bare.jsonl")
    graded, bare = (Path(name).read_text().splitlines() for name in "ab")
    assert [line[1:] for line in graded] == [line[1:] for line in bare]
    assert len(graded) == 450
    assert {line[0] for line in graded} == {"0", "1"}


def test_sum_scaling(extract):
    extract("--features", "lean", "--normalize", "sum", "-o", "f")
    rows = table("f")
    sums = np.add.reduceat(rows.values, rows.offsets[:-1])
    assert set(sums.round(4).ravel().tolist()) <= {0, 1}


def test_without_profiles_it_cuts_and_leaves_the_gold_labels(cli, examples):
    cli("extract", examples / "documents.jsonl", "-o", "f.letor")
    ids = [record["id"] for record in records(examples / "documents.jsonl")]
    assert list(table("f.letor").document_ids) == ids[210:]
    for name, expected in (("f.letor.qrels", ids[210:]), ("f.letor.profiles.qrels", ids[:210])):
        assert {line.split()[0] for line in Path(name).read_text().splitlines()} == set(expected)


def test_a_document_of_the_profiles_is_refused_and_the_output_stays(extract):
    Path("f").write_text("old")
    assert "also in the profiles" in extract("-o", "f", documents="profiles.jsonl", status=2).err
    assert Path("f").read_text() == "old"


def test_an_empty_document_gets_finite_rows(extract):
    write("empty.jsonl", [{"id": "e", "text": ""}, {"id": "odd", "text": "zzzz ???"}])
    extract("--features", "paper,strong", "--candidates", 5, "-o", "f", documents="empty.jsonl")
    assert np.diff(table("f").offsets).tolist() == [5, 5]


def test_a_run_becomes_a_feature(extract):
    first, second = (record["id"] for record in records("test.jsonl")[:2])
    Path("run").write_text(
        f"{first} Q0 ferries 1 0.5 r\n{second} Q0 ferries 1 -1 r\n{second} Q0 bridges 2 -3 r\n"
    )
    result = extract("--features", "25", "--normalize", "none", "--run-feature", "x=run", "-o", "f")
    assert "documents that the run of 'x' lacks: 43" in result.err
    rows = table("f")
    scores = rows.to_run(rows.select(["x"]).values[:, 0]).to_dict()
    assert [scores[first][label] for label in ("ferries", "bridges")] == [0.5, 0]
    assert [scores[second][label] for label in ("ferries", "bridges", "tourism")] == [-1, -3, -4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--features", "bm26"], "Unknown feature 'bm26'"),
        (["--candidates", "0"], "--candidates takes"),
        (["--option", "bm25.b=2"], "bm25.b must be from 0 to 1"),
        (["--run-feature", "run"], "NAME=RUN"),
    ],
)
def test_mistakes(extract, arguments, message):
    assert message in extract(*arguments, status=2).err


def test_candidate_recall_on_eu_law(cli, data):
    acts = data / "eurlex57k"
    result = cli(
        "extract", acts / "2002-2006/test.jsonl.gz", "--features", "3", "-o", "f",
        "--profiles", acts / "2002-2006/profiles.jsonl.gz", "--thesaurus", acts / "eurovoc.ttl",
    )  # fmt: skip
    assert "Candidate recall: 0.92" in result.err
    cli("rank", "f", "--feature", 1, "-o", "run")
    scores = cli(
        "evaluate", "run", "--gold", acts / "2002-2006/test.jsonl.gz", "-m", "P@5", "--json"
    )
    assert json.loads(scores.out)[0]["P@5"] == pytest.approx(0.53, abs=0.01)
