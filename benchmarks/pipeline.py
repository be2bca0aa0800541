"""The stages on the EU acts of 2002-2006: propagation, thresholds and whole methods.

The ranker is trained on train, whose run is also the dev run. Only test is scored.
"""

import tempfile
from collections.abc import Callable
from functools import cache, cached_property, partial
from pathlib import Path

from harness import parser, print_table, toolkit

import mltc_toolkit as mt

MEASURES = ["P@5", "R@5", "nDCG@5", "MAP"]
PROPAGATIONS = {
    "Default": {},
    "--form transposed": {"form": "transposed"},
    "--form row": {"form": "row"},
    "--depth 5": {"depth": 5},
    "--depth 20": {"depth": 20},
    "--depth all": {"depth": "all"},
    "Without --cooccurrence": {"cooccurrence": None},
}
THRESHOLDS = {
    "cutoff, learned": ("cutoff", {}),
    "dynamic": ("dynamic", {}),
    "dynamic, intercept=least-squares": ("dynamic", {"intercept": "least-squares"}),
    "f1": ("f1", {}),
    "f1, by-label=false": ("f1", {"by-label": False}),
}


class Acts:
    """The three parts, and what the benchmarks on them share."""

    def __init__(self, data: Path) -> None:
        self.thesaurus = mt.read_thesaurus(data / "eurlex57k" / "eurovoc.ttl")
        self.files = {
            part: data / "eurlex57k" / "2002-2006" / f"{part}.jsonl.gz"
            for part in ("profiles", "train", "test")
        }
        self.gold = {
            part: mt.Run.from_documents(mt.read_documents(path))
            for part, path in self.files.items()
        }
        self.table = cache(self._table)

    def _table(self, part: str) -> mt.FeatureTable:
        """The paper's features."""
        profiles = self.files["profiles"]
        return mt.extract(self.files[part], profiles=profiles, thesaurus=self.thesaurus)

    @cached_property
    def runs(self) -> dict[str, dict[str, mt.Run]]:
        """A weak and a strong ranking, each of train and of test."""
        ways = {
            "Feature 3 alone": {"feature": 3},
            "AdaRank": {"model": mt.train(self.table("train"))},
        }
        return {
            name: {part: mt.rank(self.table(part), **way) for part in ("train", "test")}
            for name, way in ways.items()
        }

    def scores(self, run: mt.Run, measures: list[str]) -> list[float]:
        scores = mt.evaluate(run, self.gold["test"], measures=measures)
        return [scores[measure] for measure in measures]


def propagation(acts: Acts) -> None:
    propagate = partial(mt.propagate, cooccurrence=acts.gold["profiles"])

    def column(runs: dict[str, mt.Run]) -> list[float]:
        tuned = {"dev_run": runs["train"], "dev_gold": acts.gold["train"]}
        propagated = [propagate(runs["test"], **flags) for flags in (*PROPAGATIONS.values(), tuned)]
        return [acts.scores(run, ["P@5"])[0] for run in (runs["test"], *propagated)]

    rows = zip(["None", *PROPAGATIONS, "Tuned"], *map(column, acts.runs.values()), strict=True)
    print_table(["P@5 by propagation", *acts.runs], rows)


def thresholds(acts: Acts) -> None:
    measures = ["F1", "microF1", "countMAE"]
    runs = acts.runs["AdaRank"]
    dev = {"dev_run": runs["train"], "dev_gold": acts.gold["train"]}
    sets = {"top": mt.threshold(runs["test"])}
    for title, (method, options) in THRESHOLDS.items():
        sets[title] = mt.threshold(runs["test"], method=method, options=options, **dev)
    rows = ([title, *acts.scores(run, measures)] for title, run in sets.items())
    print_table(["On AdaRank's run", *measures], rows)


def million_lines(acts: Acts) -> None:
    """The commands on the AdaRank run, repeated under new document ids."""
    with tempfile.TemporaryDirectory() as name:
        dev = Path(name, "dev.trec")
        large = Path(name, "million.trec")
        mt.write_run(acts.runs["AdaRank"]["train"], dev)
        lines = dev.read_text().splitlines(keepends=True)
        with large.open("w") as stream:
            for number in range(10**6):
                copy, line = divmod(number, len(lines))
                stream.write(f"{copy}-{lines[line]}")
        dev_flags = "--dev-run", dev, "--dev-gold", acts.files["train"]
        commands = {
            "propagate": ("propagate", "--cooccurrence", acts.files["profiles"]),
            "threshold --method f1": ("threshold", *dev_flags),
            "fuse, of two such runs": ("fuse", large),
        }
        output = "-q", "-o", Path(name, "output.trec")
        costs = {title: toolkit(*command, large, *output) for title, command in commands.items()}
    rows = ([title, f"{cost.seconds:.1f}"] for title, cost in costs.items())
    print_table(["A million lines", "Seconds"], rows)


def methods(acts: Acts) -> None:
    """Whole methods that learn from profiles and train, and stack rebuilt from stages."""
    labelled = [acts.files["profiles"], acts.files["train"]]
    test = acts.files["test"]
    extract = partial(mt.extract, thesaurus=acts.thesaurus, features="strong", normalize="none")
    ranker = mt.train(extract(labelled, folds=5), ranker="gbdt")
    runs = {"stack, from stages": mt.rank(extract(test, profiles=labelled), model=ranker)}
    for method in ("stack", "ltr", "ltr-paper"):
        model = mt.Classifier(method, thesaurus=acts.thesaurus).fit(labelled)
        runs[f"fit --method {method}"] = mt.Run.from_suggestions(model.suggest(test, top=100))
    rows = ([title, *acts.scores(run, MEASURES)] for title, run in runs.items())
    print_table(["Method", *MEASURES], rows)


def run_chosen(description: str | None, *studies: Callable[[Acts], None]) -> None:
    """Runs the studies that `--only` names, or else all of them."""
    by_name = {study.__name__: study for study in studies}
    arguments = parser(description)
    arguments.add_argument("--only", choices=by_name, nargs="+", default=list(by_name))
    given = arguments.parse_args()
    acts = Acts(given.data)
    for name in given.only:
        by_name[name](acts)


if __name__ == "__main__":
    run_chosen(__doc__, propagation, thresholds, million_lines, methods)
