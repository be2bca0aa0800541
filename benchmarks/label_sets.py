"""Instance F1, time and memory of the label-set methods on Bibtex and Ohsumed."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import parser, print_table, toolkit

COLUMNS = "Method", "F1", "nDCG@5", "Fit, s", "Fit, CPU s", "Fit, MB", "Predict, s", "Folder, MB"


@dataclass(frozen=True)
class Split:
    train: Path
    test: Path
    flags: Sequence[object] = ()


def splits(data: Path) -> dict[str, Split]:
    bibtex, ohsumed = data / "bibtex", data / "ohsumed"
    labels = "--thesaurus", bibtex / "bibtex.xml"
    return {
        "bibtex": Split(bibtex / "bibtex-train.arff", bibtex / "bibtex-test.arff", labels),
        "ohsumed": Split(ohsumed / "train.jsonl.gz", ohsumed / "test.jsonl.gz"),
    }


def percent(run: Path, split: Split, measure: str) -> str:
    cost = toolkit("evaluate", run, "--gold", split.test, *split.flags, "-m", measure, "--json")
    return f"{100 * json.loads(cost.output)[0][measure]:.1f}"


def rows(split: Split, folder: Path) -> Iterator[list[object]]:
    model, sets, ranking = folder / "model", folder / "sets.trec", folder / "ranking.trec"
    for method in "br", "pcc", "crf", "cbm":
        fit = toolkit("fit", split.train, *split.flags, "--method", method, "-qo", model)
        predict = toolkit("predict", model, split.test, "-qo", sets)
        toolkit("predict", model, split.test, "--top", 5, "-qo", ranking)
        size = sum(file.stat().st_size for file in model.rglob("*") if file.is_file())
        yield [
            method,
            percent(sets, split, "F1"),
            percent(ranking, split, "nDCG@5"),
            *(round(cost) for cost in (fit.seconds, fit.cpu_seconds, fit.megabytes)),
            f"{predict.seconds:.1f}",
            f"{size / 1e6:.1f}",
        ]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--ablation", action="store_true", help="run `experiment f1` instead")
    given = arguments.parse_args()
    for name, split in splits(given.data).items():
        print(f"## {name}\n", flush=True)
        with TemporaryDirectory() as folder:
            if given.ablation:
                files = split.train, split.test, *split.flags
                cost = toolkit("experiment", "f1", *files, "-qo", folder)
                print(Path(folder, "report.md").read_text(encoding="utf-8"))
                print(f"{cost.seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU\n", flush=True)
            else:
                print_table(COLUMNS, rows(split, Path(folder)))


if __name__ == "__main__":
    main()
