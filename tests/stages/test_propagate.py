from collections import Counter
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest

import mltc_toolkit as mt
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.label_pairs import PairTable

SETS = {"p1": "AB", "p2": "AB", "p3": "AC", "p4": "ABC", "p5": "A"}
PAIRS = Counter(pair for own in SETS.values() for pair in combinations_with_replacement(own, 2))
RUN = {"d": {"A": 0.2, "B": 0.5, "C": 0.3}}


@pytest.mark.parametrize("form", ["normalized", "transposed", "row"])
def test_pair_counts_stand_for_their_documents(form):
    from_documents = mt.propagate(RUN, cooccurrence={d: [*SETS[d]] for d in SETS}, form=form)
    assert mt.propagate(RUN, cooccurrence=PAIRS, form=form).to_dict() == from_documents.to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "A\tB\t3\nA\tC\t2\nB\tC\t1\n",
        "A B 3\nB A 3\nC  A  2\n\n# a comment\nB C 1",
        '\ufefffirst;second;Count\r\n"A";B;3\r\nA;C;2.0\r\nB;C;1\r\n',
        "Pairs\n\n,n,a,b\n0,3,A,B\n1,2,A,C\n2,1,B,C\n",
        "one\tother\tdocuments\nA\tB\t3\nA\tC\t2\nB\tC\t1\n",
        "label1,label2,count\nu:e/A,u:e/B,3\nA,C,2\nB,C,1\nA,unknown,9\n",
    ],
)
def test_files_of_pairs(cli, text):
    Path("pairs").write_text(text, "utf-8")
    Path("terms.tsv").write_text("".join(f"<u:e/{label}>\tname {label}\n" for label in "ABC"))
    mt.write_run(RUN, "run")
    cli("propagate", "run", "--cooccurrence", "pairs", "--thesaurus", "terms.tsv", "-o", "out")
    by_hand = {"A": 0.3667, "B": 0.3746, "C": 0.2588}
    assert mt.read_run("out").ranking(0) == pytest.approx(by_hand, abs=1e-4)


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("A B 3\nB A 4\n", (), "line 2: 'A' and 'B' already have the count 3"),
        ("A B 3\nA C -1\n", (), "line 2: the count '-1'"),
        ("A B 3\nA C\n", (), "line 2: has 2 values"),
        ("a,b,count\n", (), "No pair"),
        ("A B 3\n", ("--form", "row"), "own number of documents"),
    ],
)
def test_bad_pairs(cli, text, flags, message):
    Path("pairs").write_text(text)
    mt.write_run(RUN, "run")
    assert message in cli("propagate", "run", "--cooccurrence", "pairs", *flags, status=2).err


@pytest.mark.parametrize(
    "text",
    [
        "text,labels,weight\n" + "".join(f"Act,{'|'.join(own)},1\n" for own in SETS.values()),
        "".join(f"{d}\t{label}\t1\n" for d in SETS for label in SETS[d]),
    ],
)
def test_documents_and_qrels_of_three_columns_are_no_pairs(text, tmp_path):
    (tmp_path / "gold").write_text(text)
    assert PairTable.recognised(InputFile(tmp_path / "gold"), "ABC") is None


def test_a_runs_own_documents_are_counted_in_a_warning(cli):
    mt.write_run({"p1": {"A": 1}, "p2": {"B": 1}, "new": {"A": 1}}, "run")
    Path("gold.qrels").write_text("".join(f"{d} 0 {c} 1\n" for d in SETS for c in SETS[d]))
    assert "gold.qrels: 2 of 3" in cli("propagate", "run", "--cooccurrence", "gold.qrels").err
    dev = ("--dev-run", "run", "--dev-gold", "gold.qrels")
    assert "the dev run: 2 of 3" in cli("threshold", "run", *dev).err


def test_documents_that_only_share_their_numbers_are_no_leak(caplog):
    random = np.random.default_rng(0)
    own, other = random.random((2, 200, 20)) < 0.15
    run = mt.Run.from_array(own + random.normal(0, 0.7, own.shape))
    mt.propagate(run, cooccurrence=mt.Run.from_array(other))
    assert "also in" not in caplog.text
    mt.propagate(run, cooccurrence=mt.Run.from_array(own))
    assert "200 of 200" in caplog.text
