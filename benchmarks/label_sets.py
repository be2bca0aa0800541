"""Instance F1, time and memory of the label-set methods on Bibtex and Ohsumed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import megabytes_in, parser, print_table, toolkit

import mltc_toolkit as mt

METHODS = "br", "pcc", "crf", "cbm"
COLUMNS = "F1", "nDCG@5", "Fit, s", "Fit, CPU s", "Fit, MB", "Predict, s", "Folder, MB"


@dataclass(frozen=True)
class Corpus:
    name: str
    train: Path
    test: Path
    thesaurus: Path | None = None

    @property
    def flags(self) -> Sequence[object]:
        return ("--thesaurus", self.thesaurus) if self.thesaurus else ()

    def percent(self, run: Path, measure: str) -> str:
        scores = mt.evaluate(run, self.test, measures=measure, thesaurus=self.thesaurus)
        return f"{100 * scores[measure]:.1f}"


def corpora(data: Path) -> list[Corpus]:
    bibtex = ("bibtex-train.arff", "bibtex-test.arff", "bibtex.xml")
    return [
        Corpus("Bibtex", *(data / "bibtex" / name for name in bibtex)),
        Corpus("Ohsumed", data / "ohsumed/train.jsonl.gz", data / "ohsumed/test.jsonl.gz"),
    ]


def costs(corpus: Corpus, methods: Sequence[str], folder: Path) -> Iterator[list[object]]:
    model = folder / "model"
    sets = folder / "sets.trec"
    ranking = folder / "ranking.trec"
    for method in methods:
        fit = toolkit("fit", corpus.train, *corpus.flags, "--method", method, "-qo", model)
        toolkit("predict", model, corpus.test, "--top", 5, "-qo", ranking)
        predict = toolkit("predict", model, corpus.test, "-qo", sets)
        yield [
            method,
            corpus.percent(sets, "F1"),
            corpus.percent(ranking, "nDCG@5"),
            *(round(cost) for cost in (fit.seconds, fit.cpu_seconds, fit.megabytes)),
            f"{predict.seconds:.1f}",
            f"{megabytes_in(model):.1f}",
        ]


def ablation(corpus: Corpus, methods: Sequence[str]) -> list[str]:
    """The table of scores and that of sizes, each headed by the corpus's name."""
    with TemporaryDirectory() as folder:
        inputs = corpus.train, corpus.test, *corpus.flags, "--methods", ",".join(methods)
        toolkit("experiment", "f1", *inputs, "--jobs", 1, "-qo", folder)
        report = Path(folder, "report.md").read_text(encoding="utf-8")
    tables = (block.strip() for block in report.split("\n\n") if block.startswith("|"))
    return [table.replace("Model", corpus.name, 1) for table in tables]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--ablation", action="store_true", help="run `experiment f1` instead")
    arguments.add_argument("--methods", choices=METHODS, nargs="+", default=METHODS)
    given = arguments.parse_args()
    if given.ablation:
        with ThreadPoolExecutor() as pool:  # nothing is timed, so each corpus takes a core
            found = pool.map(lambda corpus: ablation(corpus, given.methods), corpora(given.data))
        score_tables, size_tables = zip(*found, strict=True)
        print(*score_tables, *size_tables, sep="\n\n")
        return
    for corpus in corpora(given.data):
        with TemporaryDirectory() as folder:
            print_table([corpus.name, *COLUMNS], costs(corpus, given.methods, Path(folder)))


if __name__ == "__main__":
    main()
