"""Azarbonyad et al.'s study on the acts of 2002-2006: its cost, and its tables beside the paper's."""

import csv
import shutil
import tempfile
from pathlib import Path

from harness import parser, print_table, toolkit

from mltc_toolkit.experiments.ltr.claims import PAPER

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


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--output", type=Path, help="keep the study here; one there resumes")
    arguments.add_argument("--images", type=Path, help="copy the plots to this folder")
    given = arguments.parse_args()
    corpus = given.data / "eurlex57k"
    files = [corpus / "2002-2006" / f"{part}.jsonl.gz" for part in ("profiles", "train", "test")]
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
