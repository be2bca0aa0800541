"""Azarbonyad et al.'s study on the acts of 2002-2006: its cost, and its tables."""

import csv
import shutil
import tempfile
from pathlib import Path

import numpy as np
from harness import parser, print_table, timed, toolkit
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC

from mltc_toolkit import read_documents
from mltc_toolkit.core.labels import label_matrix, match_labels
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.experiments.ltr.claims import PAPER
from mltc_toolkit.solvers.one_against_rest import OneAgainstRest
from mltc_toolkit.text.vectors import Vectorizer

RANKINGS = "P@5", "R@5", "F1@5", "MAP"
SETS = "P", "R", "F1", "countMAE"
TABLES = {
    "plain": RANKINGS,
    "propagated": RANKINGS,
    "plain-top": SETS,
    "plain-dynamic": SETS,
    "propagated-dynamic": SETS,
    "plain-dynamic-f1": SETS,
    "propagated-dynamic-f1": SETS,
}


def read_table(study: Path, name: str) -> list[dict[str, str]]:
    with (study / "tables" / f"{name}.csv").open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def print_beside_the_paper(study: Path, name: str) -> None:
    """The paper's figures are in brackets."""
    rows = []
    for row in read_table(study, name):
        paper = PAPER.get(name, {}).get(row["System"], {})
        cells = [
            f"{float(row[measure]):.3f}" + (f" ({paper[measure]:.3f})" if measure in paper else "")
            for measure in TABLES[name]
        ]
        rows.append([f"`{row['System']}`", *cells])
    print_table([name, *TABLES[name]], rows)


def compare_solvers(files: list[Path], labels: int = 64) -> None:
    """The `svm` baseline's solver and LinearSVC, on one core and a sample of the labels."""
    settings = Settings(jobs=1)
    train, thesaurus = match_labels(list(read_documents(files[:2])), None, settings)
    test, vectorizer = list(read_documents(files[2])), Vectorizer(settings)
    sample = np.random.default_rng(0).choice(len(thesaurus), labels, replace=False)
    x, y = vectorizer.fit(train), label_matrix(train, thesaurus)[:, sample]
    unseen, truth = vectorizer.transform(test), label_matrix(test, thesaurus)[:, sample].toarray()
    solver, held = OneAgainstRest(x, 1.0, 4, settings), np.arange(2000)

    def ours() -> np.ndarray:
        weights, intercepts, _ = solver.train(y, held, held, 50)
        return (unseen @ weights).toarray() + intercepts

    def theirs() -> np.ndarray:
        machines = (LinearSVC(dual=True, tol=0.1).fit(x, column) for column in y.T.toarray())
        return np.column_stack([machine.decision_function(unseen) for machine in machines])

    results = {"Ours, both trainings": timed(ours, repeats=2), "LinearSVC, one": timed(theirs)}
    print_table(
        ["Solver", "Seconds", "AUPRC"],
        (
            [name, seconds, average_precision_score(truth.ravel(), margins.ravel())]
            for name, (margins, seconds) in results.items()
        ),
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--output", type=Path, help="keep the study here; one there resumes")
    arguments.add_argument("--images", type=Path, help="copy the plots to this folder")
    arguments.add_argument("--solver", action="store_true", help="only compare the SVM solvers")
    given = arguments.parse_args()
    corpus = given.data / "eurlex57k"
    files = [corpus / "2002-2006" / f"{part}.jsonl.gz" for part in ("profiles", "train", "test")]
    if given.solver:
        compare_solvers(files)
        return
    with tempfile.TemporaryDirectory() as scratch:
        study = given.output or Path(scratch)
        command = "experiment", "ltr", *files, "--thesaurus", corpus / "eurovoc.ttl", "-o", study
        costs = {"Study": toolkit(*command), "Again, resumed": toolkit(*command)}
        print_table(
            ["", "Seconds", "CPU seconds", "Peak MB"],
            [
                [name, *map(round, (cost.seconds, cost.cpu_seconds, cost.megabytes))]
                for name, cost in costs.items()
            ],
        )
        for name in TABLES:
            print_beside_the_paper(study, name)
        for plot in sorted(study.glob("plots/*.svg")) if given.images else ():
            shutil.copyfile(plot, given.images / f"study-{plot.name}")


if __name__ == "__main__":
    main()
