"""LETOR reading and writing against scikit-learn, and the native rankers, on the 2002-2006 acts."""

import tempfile
from pathlib import Path

import numpy as np
from harness import parser, print_table, timed, toolkit
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

from mltc_toolkit.algebra.groups import group_of
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.evaluation import evaluate
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.formats import read_gold
from mltc_toolkit.formats.features.letor import read_letor, write_letor
from mltc_toolkit.registry import registry

MEASURES = ["P@5", "nDCG@5", "MAP"]


def extract(data: Path, folder: Path) -> tuple[FeatureTable, FeatureTable, Run]:
    """The paper's features for `train` and `test`, also as files in `folder`, and `test`'s gold."""
    acts = data / "eurlex57k" / "2002-2006"
    for part in ("train", "test"):
        toolkit(
            *("extract", acts / f"{part}.jsonl.gz", "--profiles", acts / "profiles.jsonl.gz"),
            *("--thesaurus", acts.parent / "eurovoc.ttl", "--quiet", "-o", folder / part),
        )
    train, test = (read_letor(InputFile(folder / part)) for part in ("train", "test"))
    return train, test, read_gold(acts / "test.jsonl.gz")


def quality(test: FeatureTable, scores: np.ndarray, gold: Run) -> list[float]:
    return list(evaluate(test.to_run(scores), gold, MEASURES).values())


def compare_files(table: FeatureTable, folder: Path) -> None:
    ours, theirs, qids = folder / "ours", str(folder / "theirs"), group_of(table.offsets) + 1
    tasks = {
        "Write": (
            lambda: write_letor(table, ours),
            lambda: dump_svmlight_file(
                table.values, table.grades, theirs, zero_based=False, query_id=qids
            ),
        ),
        "Read": (
            lambda: read_letor(InputFile(ours)),
            lambda: load_svmlight_file(ours, dtype=np.float32, query_id=True),
        ),
        "Read; scikit-learn without qids": (
            lambda: read_letor(InputFile(ours)),
            lambda: load_svmlight_file(ours, dtype=np.float32),
        ),
    }
    rows = []
    for task, both in tasks.items():
        own, other = (timed(work, repeats=3)[1] for work in both)
        rows.append((task, own, other, f"{other / own:.1f}"))
    print(f"{len(table.values):,} rows, {ours.stat().st_size / 1e6:.0f} MB\n")
    print_table(["Task", "mltc-toolkit (s)", "scikit-learn (s)", "Ratio"], rows)


def compare_rankers(train: FeatureTable, test: FeatureTable, gold: Run) -> None:
    def row(name: str) -> tuple[object, ...]:
        ranker = registry.create("ranker", name, Settings())
        ranker.train(train.take(np.arange(10)))  # loads the compiled code
        seconds = timed(lambda: ranker.train(train))[1]
        return name, seconds, *quality(test, ranker.score(test), gold)

    print_table(
        ["Ranker", "Training (s)", *MEASURES], map(row, ("adarank", "svmrank", "lambdamart"))
    )


def main() -> None:
    data = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        train, test, gold = extract(data, Path(folder))
        compare_files(train, Path(folder))
    compare_rankers(train, test, gold)


if __name__ == "__main__":
    main()
