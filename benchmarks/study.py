"""Azarbonyad et al.'s study on the acts of 2002-2006, beside the paper's figures."""

import csv
import shutil
import tempfile
from pathlib import Path

from harness import parser, print_table, toolkit

from mltc_toolkit.experiments.ltr.claims import PAPER

#: Each column's heading, and the study's table and measure that it comes from.
COLUMNS = {
    "P@5": ("plain", "P@5"),
    "MAP": ("plain", "MAP"),
    "P@5, propagated": ("propagated", "P@5"),
    "F1, top five": ("plain-top", "F1"),
    "F1, dynamic": ("plain-dynamic", "F1"),
    "F1, shifted": ("plain-dynamic-f1", "F1"),
}


def read_table(study: Path, name: str) -> list[dict[str, str]]:
    with (study / "tables" / f"{name}.csv").open(newline="", encoding="utf-8") as stream:
        return list(csv.DictReader(stream))


def print_claims(study: Path) -> None:
    def signed(difference: str) -> str:
        return f"{float(difference):+.3f}".replace("-", "−") if difference else ""

    rows = []
    for row in read_table(study, "claims"):
        there = signed(row["In the paper"])
        here = signed(row["Here"])
        rows.append([row["Claim"], row["Measure"], there, here, row["Verdict"]])
    print_table(["The paper's claim", "Measure", "There", "Here", "Verdict"], rows)


def column(study: Path, table: str, measure: str) -> list[str]:
    """Each system's score, with the paper's in brackets."""
    cells = []
    for row in read_table(study, table):
        paper = PAPER.get(table, {}).get(row["System"], {}).get(measure)
        cells.append(f"{float(row[measure]):.3f}" + (f" ({paper:.3f})" if paper else ""))
    return cells


def print_scores(study: Path) -> None:
    systems = [row["System"] for row in read_table(study, "plain")]
    columns = (column(study, table, measure) for table, measure in COLUMNS.values())
    print_table(["System", *COLUMNS], zip(systems, *columns, strict=True))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--output", type=Path, help="keep the study here; one there resumes")
    arguments.add_argument("--images", type=Path, help="copy the plots to this folder")
    given = arguments.parse_args()
    corpus = given.data / "eurlex57k"
    files = [corpus / "2002-2006" / f"{part}.jsonl.gz" for part in ("profiles", "train", "test")]
    with tempfile.TemporaryDirectory() as scratch:
        study = given.output or Path(scratch)
        labels = "--thesaurus", corpus / "eurovoc.ttl"
        cost = toolkit("experiment", "ltr", *files, *labels, "-o", study)
        print_table(
            ["Minutes", "CPU minutes", "Peak MB"],
            [[f"{cost.seconds / 60:.1f}", f"{cost.cpu_seconds / 60:.1f}", round(cost.megabytes)]],
        )
        print_claims(study)
        print_scores(study)
        if given.images:
            for plot in sorted(study.glob("plots/*.svg")):
                shutil.copyfile(plot, given.images / f"study-{plot.name}")


if __name__ == "__main__":
    main()
