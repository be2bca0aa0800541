"""Time, memory and model size from raw text: the default, faster settings, and peers."""

import compileall
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from corpora import DEPTH, Corpus, corpora, finna, parser_with_work
from harness import OMIKUJI, ROOT, TOOLKIT, Cost, measure, megabytes_in, print_table, score

from mltc_toolkit.runs.reports.plots import Plot
from mltc_toolkit.runs.reports.tables import Table, number

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FASTER = {
    "Quick": ["held-out=3000", "subwords.epochs=0", "ranker=gbdt", "candidates=32"],
    "Quickest": [
        *("held-out=3000", "ranker=gbdt", "candidates=24"),
        "features=neighbours-text,neighbours-title,names,popularity",
        "retrievers=neighbours-text,neighbours-title,names",
    ],
}
PEERS = ("PECOS", "Omikuji")
SYSTEMS = ("Default", *FASTER, *PEERS)


@dataclass(frozen=True)
class Result:
    fit: Cost
    predict: Cost
    model_megabytes: float
    ndcg: float


class Trade(Plot):
    """Accuracy against the time of `fit`, and against that of `predict`."""

    def draw(self, figure: "Figure") -> None:
        figure.set_size_inches(7.6, 3.3)
        for column, axes in enumerate(figure.subplots(1, 2, sharey=True), 1):
            for name, *figures in self.table.rows:
                place = number(figures[column - 1]), number(figures[-1])
                axes.plot(*place, "s" if name in PEERS else "o")
                beside = 6, (1 if name == "Default" else -6)  # "Quick" may lie just below it
                axes.annotate(str(name), place, xytext=beside, textcoords="offset points")
            axes.set(xlabel=self.table.columns[column], xlim=(0, 1.25 * axes.get_xlim()[1]))
            axes.margins(y=0.1)
            axes.grid()
        figure.axes[0].set_ylabel(self.table.columns[-1])


def result(corpus: Corpus, fit: Cost, predicting: Sequence[object], model: Path) -> Result:
    """`predicting` is a command that ends with the run that it writes."""
    predictions = [measure(*predicting) for _ in range(2)]
    fastest = min(predictions, key=lambda cost: cost.seconds)
    ndcg = score(Path(str(predicting[-1])), corpus.dev, "nDCG@5")
    return Result(fit, fastest, megabytes_in(model), ndcg)


def run_toolkit(corpus: Corpus, name: str) -> Result:
    model = corpus.path(name.lower())
    run = corpus.path(f"{name.lower()}.trec")
    shutil.rmtree(model, ignore_errors=True)
    flags = [f"--option={option}" for option in FASTER.get(name, ())]
    fit = measure(*TOOLKIT, "fit", *corpus.fitting, *flags, "-o", model)
    predicting = *TOOLKIT, "predict", model, corpus.dev, "--top", DEPTH, "--quiet", "-o", run
    return result(corpus, fit, predicting, model)


def run_peer(corpus: Corpus, name: str, command: Sequence[object]) -> Result:
    folder = corpus.path(name.lower())
    run = corpus.path(f"{name.lower()}.trec")
    shutil.rmtree(folder, ignore_errors=True)
    fit = measure(*command, "fit", corpus.train, folder)
    model = folder / "trees" if name == "Omikuji" else folder  # not Omikuji's training file
    return result(corpus, fit, (*command, "predict", corpus.dev, folder, run), model)


def report(title: str, results: dict[str, Result]) -> None:
    """× is how many times as fast as the first peer that ran, or else the first system."""
    baseline = next(results[name] for name in (*PEERS, *results) if name in results)
    rows = []
    for name, found in results.items():
        fit = figures(found.fit, baseline.fit)
        predict = figures(found.predict, baseline.predict)
        rows.append([name, found.ndcg, *fit, *predict, f"{found.model_megabytes:.0f}"])
    costs = "CPU s", "×", "MB"
    print_table([title, "nDCG@5", "fit, s", *costs, "predict, s", *costs, "Model, MB"], rows)


def figures(cost: Cost, baseline: Cost) -> list[str]:
    return [
        f"{cost.seconds:.1f}",
        f"{cost.cpu_seconds:.1f}",
        f"{baseline.seconds / cost.seconds:.2f}",
        f"{cost.megabytes:,.0f}",
    ]


def plot(results: dict[str, Result], path: Path) -> None:
    rows = [
        [name, found.fit.seconds, found.predict.seconds, found.ndcg]
        for name, found in results.items()
    ]
    table = Table("", "", ["System", "Seconds to fit", "Seconds to predict", "nDCG@5"], rows)
    path.write_bytes(Trade(table).image("svg"))


def main() -> None:
    compared = {"eurlex57k": SYSTEMS, "tib-sid": SYSTEMS, "finna": ("Default", "PECOS")}
    arguments = parser_with_work(__doc__)
    arguments.add_argument("--corpus", choices=compared, action="append", help="default: all")
    arguments.add_argument("--system", choices=SYSTEMS, action="append", help="default: all")
    arguments.add_argument("--first", type=int, help="use only so many documents of each file")
    arguments.add_argument("--plots", type=Path, help="a folder for the plots, such as docs/images")
    arguments.add_argument(
        "--pecos", type=Path, default=ROOT / "build/pecos", help="what make pecos made"
    )
    given = arguments.parse_args()
    pecos = given.pecos / "bin/python"
    if "PECOS" in (given.system or SYSTEMS) and not pecos.exists():
        arguments.error(f"{pecos} is missing. Run `make pecos`, or choose others with --system.")
    peers = {"PECOS": (pecos, ROOT / "benchmarks/pecos_peer.py"), "Omikuji": OMIKUJI}
    every_corpus = corpora(given) | {"finna": finna(given)}

    # What installing does, lest the timings include compiling bytecode or kernels.
    compileall.compile_dir(ROOT / "mltc_toolkit", quiet=1)
    run_toolkit(every_corpus["eurlex57k"].first(1500), "Default")
    for key in given.corpus or compared:
        corpus = every_corpus[key].first(given.first)
        results = {}
        for name in given.system or compared[key]:
            if name in peers:
                results[name] = run_peer(corpus, name, peers[name])
            else:
                results[name] = run_toolkit(corpus, name)
        report(corpus.name, results)
        if given.plots and key != "finna":
            plot(results, given.plots / f"trade-{key}.svg")


if __name__ == "__main__":
    main()
