"""LETOR files, the rankers and the evaluation of trees, each beside a peer, on the 2002-2006 acts.

RankLib is the build that `make java-test` fetches, or else the one that the toolkit finds.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
from harness import print_table, timed
from pipeline import Acts, run_chosen
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

import mltc_toolkit as mt

MEASURES = ["P@5", "nDCG@5", "MAP"]
RANKERS = {name: {"ranker": name} for name in ("adarank", "svmrank", "lambdamart", "gbdt")}
RANKLIB = {
    "ranklib:adarank": {"ranker": "ranklib:adarank"},
    "ranklib:adarank, enqueue=true": {
        "ranker": "ranklib:adarank",
        "options": {"enqueue": True},
    },
}


def print_ratios(peer: str, tasks: dict[str, tuple]) -> None:
    rows = []
    for task, (our_work, peers_work) in tasks.items():
        _, seconds = timed(our_work)
        _, peer_seconds = timed(peers_work)
        rows.append((task, seconds, peer_seconds, f"{peer_seconds / seconds:.1f}"))
    print_table(["Task", "mltc-toolkit (s)", f"{peer} (s)", "Ratio"], rows)


def files(acts: Acts) -> None:
    table = acts.table("train")
    with tempfile.TemporaryDirectory() as folder:
        ours = Path(folder, "ours")
        theirs = f"{folder}/theirs"
        dump = partial(dump_svmlight_file, zero_based=False, query_id=table.rows + 1)
        read = partial(mt.read_letor, ours)
        load = partial(load_svmlight_file, ours, dtype=np.float32)
        tasks = {
            "Write": (
                partial(mt.write_letor, table, ours),
                partial(dump, table.values, table.grades, theirs),
            ),
            "Read": (read, partial(load, query_id=True)),
            "Read; scikit-learn without qids": (read, load),
        }
        mt.write_letor(table.take(np.arange(10)), ours)  # loads the compiled code
        read()
        print_ratios("scikit-learn", tasks)
        print(f"The file has {len(table.values):,} rows and {ours.stat().st_size / 1e6:.0f} MB.\n")


def rankers(acts: Acts) -> None:
    table = acts.table("train")
    alone = mt.rank(acts.table("test"), feature=3)
    rows = [["Feature 3 alone", "", *acts.scores(alone, MEASURES)]]
    for flags in RANKERS.values():
        mt.train(table.take(np.arange(10)), **flags)  # loads the compiled code
    jar = next(Path(sys.prefix, "ranklib-for-tests").rglob("*.jar"), None)
    for title, flags in (RANKERS | RANKLIB).items():
        ranker, seconds = timed(partial(mt.train, table, ranklib_jar=jar, **flags))
        run = mt.rank(acts.table("test"), model=ranker)
        rows.append([title, f"{seconds:.2f}", *acts.scores(run, MEASURES)])
    print_table(["Ranker", "Training (s)", *MEASURES], rows)


def trees(acts: Acts) -> None:
    """How gbdt, and so the default method, evaluates its trees, on one thread."""
    ranker = mt.train(acts.table("train"), ranker="gbdt").ranker
    table = acts.table("test")
    booster = lightgbm.Booster(model_str=ranker.dumps())
    predict = partial(booster.predict, num_threads=1)
    few = table.values[:200]
    tasks = {
        f"Score {len(table.values):,} rows": (
            partial(ranker.score, table),
            partial(predict, table.values, raw_score=True),
        ),
        f"Explain {len(few)} rows": (
            partial(ranker.contributions, few),
            partial(predict, few, pred_contrib=True),
        ),
    }
    ranker.contributions(few)  # loads the compiled code
    sample = table.take(np.arange(100))
    difference = np.abs(ranker.score(sample) - predict(sample.values, raw_score=True)).max()
    print_ratios("LightGBM", tasks)
    print(
        f"The model has {booster.num_trees()} trees. "
        f"On {len(sample.values):,} rows, the scores differ by at most {difference:.1e}.\n"
    )


if __name__ == "__main__":
    run_chosen(__doc__, files, rankers, trees)
