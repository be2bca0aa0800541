"""Time, memory and model size from raw text: the default, faster settings, and peers."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from corpora import DEPTH, Corpus, corpora, parser_with_work
from harness import (
    OMIKUJI,
    RELEASE,
    ROOT,
    TOOLKIT,
    Cost,
    measure,
    megabytes_in,
    print_table,
    toolkit,
    unpacked,
)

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
                axes.plot(*place, "s" if name == "Omikuji" else "o")
                beside = 6, (1 if name == "Default" else -6)  # "Quick" may lie just below it
                axes.annotate(str(name), place, xytext=beside, textcoords="offset points")
            axes.set(xlabel=self.table.columns[column], xlim=(0, 1.25 * axes.get_xlim()[1]))
            axes.margins(y=0.1)
            axes.grid()
        figure.axes[0].set_ylabel(self.table.columns[-1])


def result(corpus: Corpus, fit: Cost, predictions: list[Cost], model: Path, run: Path) -> Result:
    scores = toolkit("evaluate", run, "--gold", corpus.dev, "-m", "nDCG@5", "--json", "--quiet")
    fastest = min(predictions, key=lambda cost: cost.seconds)
    return Result(fit, fastest, megabytes_in(model), json.loads(scores.output)[0]["nDCG@5"])


def ours(corpus: Corpus, name: str, options: Sequence[str] = (), source: Path = ROOT) -> Result:
    model, run = corpus.path(name), corpus.path(f"{name}.trec")
    shutil.rmtree(model, ignore_errors=True)
    flags = [f"--option={option}" for option in options]
    fit = measure(*TOOLKIT, "fit", *corpus.fitting, *flags, "-o", model, cwd=source)
    predicting = *TOOLKIT, "predict", model, corpus.dev, "--top", DEPTH, "--quiet", "-o", run
    return result(corpus, fit, [measure(*predicting, cwd=source) for _ in range(2)], model, run)


def omikuji(corpus: Corpus) -> Result:
    model, run = corpus.path("omikuji"), corpus.path("omikuji.trec")
    shutil.rmtree(model, ignore_errors=True)
    fit = measure(*OMIKUJI, "fit", corpus.train, model)
    predictions = [measure(*OMIKUJI, "predict", corpus.dev, model, run) for _ in range(2)]
    return result(corpus, fit, predictions, model / "trees", run)


def compile_kernels(small: Corpus, source: Path) -> None:
    """Numba does so once after installation, which is no part of the timings."""
    ours(small, "compiling", source=source)


def report(results: dict[str, Result]) -> None:
    peer, rows = results["Omikuji"], []
    for name, own in results.items():
        figures = [
            f"{own.fit.seconds:.1f}",
            f"{peer.fit.seconds / own.fit.seconds:.1f}",
            f"{own.fit.megabytes:,.0f}",
            f"{own.predict.seconds:.1f}",
            f"{peer.predict.seconds / own.predict.seconds:.1f}",
            f"{own.predict.megabytes:,.0f}",
            f"{own.model_megabytes:.0f}",
        ]
        rows.append([name, own.ndcg, *figures])
    costs = [f"{step}, {unit}" for step in ("fit", "predict") for unit in ("s", "speed-up", "MB")]
    print_table(["System", "nDCG@5", *costs, "Model, MB"], rows)


def plot(results: dict[str, Result], path: Path) -> None:
    shown = {name: results[name] for name in ("Default", *FASTER, "Omikuji")}
    rows = [[name, own.fit.seconds, own.predict.seconds, own.ndcg] for name, own in shown.items()]
    table = Table("", "", ["System", "Seconds to fit", "Seconds to predict", "nDCG@5"], rows)
    path.write_bytes(Trade(table).image("svg"))


def main() -> None:
    arguments = parser_with_work(__doc__)
    arguments.add_argument("--corpus", choices=("tib-sid", "eurlex57k"), action="append")
    arguments.add_argument("--plots", type=Path, help="a folder for the plots, such as docs/images")
    given = arguments.parse_args()
    compile_kernels(corpora(given)["ohsumed"], ROOT)
    for key in given.corpus or ("eurlex57k", "tib-sid"):
        corpus = corpora(given)[key]
        results = {"Default": ours(corpus, "default")}
        results |= {name: ours(corpus, name.lower(), options) for name, options in FASTER.items()}
        results["Omikuji"] = omikuji(corpus)
        if "," not in corpus.language:  # that release takes one language
            source = unpacked(RELEASE, corpus.path("release-source"))
            compile_kernels(corpora(given)["ohsumed"], source)
            results["Release 0.1.0"] = ours(corpus, "release", source=source)
        print(f"{corpus.name}\n")
        report(results)
        if given.plots:
            plot(results, given.plots / f"trade-{key}.svg")


if __name__ == "__main__":
    main()
