"""Fusion of stack's and Omikuji's runs on a corpus's dev set.

Learned fusion is fitted on one half of the dev documents and ranks the other, both ways round.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import measure, parser, print_table, toolkit

import mltc_toolkit as mt

MEASURES = ["RP@5", "nDCG@5", "nDCG@20"]
#: Each corpus's thesaurus and languages.
CORPORA = {"eurlex57k": ("eurovoc.ttl", "en"), "tib-sid": ("gnd.ttl.gz", "de,en")}


def fit_and_rank(corpus: Path, work: Path) -> list[Path]:
    train, dev = corpus / "train.jsonl.gz", corpus / "dev.jsonl.gz"
    thesaurus, language = CORPORA[corpus.name]
    labels = "--thesaurus", corpus / thesaurus, "--language", language
    toolkit("fit", train, *labels, "-q", "-o", work / "stack")
    toolkit("predict", work / "stack", dev, "--top", 50, "-q", "-o", work / "stack.trec")
    peer = sys.executable, Path(__file__).with_name("omikuji_peer.py")
    measure(*peer, "fit", train, work / "omikuji")
    measure(*peer, "predict", dev, work / "omikuji", work / "omikuji.trec")
    return [work / "stack.trec", work / "omikuji.trec"]


def learned(runs: list[mt.Run], gold: mt.Run) -> mt.Run:
    first_half = gold.document_ids[::2]
    in_first = [np.isin(run.document_ids, first_half) for run in runs]
    halves = [
        [run.take(np.flatnonzero(own == side)) for run, own in zip(runs, in_first, strict=True)]
        for side in (True, False)
    ]
    return mt.Run.concatenate(
        mt.fuse(scored, dev_run=dev, dev_gold=gold) for scored, dev in (halves, halves[::-1])
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--corpus", choices=CORPORA, default="eurlex57k")
    arguments.add_argument("--runs", nargs=2, type=Path, help="the two runs, if they are at hand")
    given = arguments.parse_args()
    corpus = given.data / given.corpus
    with tempfile.TemporaryDirectory() as work:
        runs = list(map(mt.read_run, given.runs or fit_and_rank(corpus, Path(work))))
    gold = mt.Run.from_documents(mt.read_documents(corpus / "dev.jsonl.gz"))
    rankings = {
        "stack": runs[0],
        "Omikuji": runs[1],
        "rrf": mt.fuse(runs),
        "sum": mt.fuse(runs, method="sum"),
        "learned": learned(runs, gold),
    }
    scores = mt.evaluate(rankings, gold, measures=MEASURES)
    rows = ([name, *(f"{scores[m][name]:.4f}" for m in MEASURES)] for name in rankings)
    print_table([given.corpus, *MEASURES], rows)


if __name__ == "__main__":
    main()
