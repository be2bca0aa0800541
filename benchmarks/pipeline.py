"""The stages on the EU acts of 2002-2006: propagation, thresholds and whole methods.

The ranker is trained on train, whose run is also the dev run. Only test is scored.
"""

import tempfile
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

    def scores(self, run: mt.Run, measures: list[str], part: str = "test") -> list[float]:
        scores = mt.evaluate(run, self.gold[part], measures=measures)
        return [scores[measure] for measure in measures]


def propagation(acts: Acts) -> None:
    propagate = partial(mt.propagate, cooccurrence=acts.gold["profiles"])

    def column(runs: dict[str, mt.Run]) -> list[float]:
        tuned = {"dev_run": runs["train"], "dev_gold": acts.gold["train"]}
        spread = (propagate(runs["test"], **flags) for flags in (*PROPAGATIONS.values(), tuned))
        return [*acts.scores(runs["test"], ["P@5"]), *(acts.scores(r, ["P@5"])[0] for r in spread)]

    rows = zip(["None", *PROPAGATIONS, "Tuned"], *map(column, acts.runs.values()), strict=True)
    print_table(["P@5 by propagation", *acts.runs], rows)


def thresholds(acts: Acts) -> None:
    measures, plain = ["F1", "microF1", "countMAE"], acts.runs["AdaRank"]
    spread = {p: mt.propagate(run, cooccurrence=acts.gold["profiles"]) for p, run in plain.items()}
    for heading, runs in (("AdaRank run", plain), ("Propagated AdaRank run", spread)):
        dev = {"dev_run": runs["train"], "dev_gold": acts.gold["train"]}
        sets = {"top": mt.threshold(runs["test"])} | {
            title: mt.threshold(runs["test"], method=method, options=options, **dev)
            for title, (method, options) in THRESHOLDS.items()
        }
        rows = ([title, *acts.scores(run, measures)] for title, run in sets.items())
        print_table([heading, *measures], rows)


def million_lines(acts: Acts) -> None:
    """The commands on the AdaRank run, repeated under new document ids."""
    with tempfile.TemporaryDirectory() as name:
        dev, large = Path(name, "dev.trec"), Path(name, "million.trec")
        mt.write_run(acts.runs["AdaRank"]["train"], dev)
        lines = dev.read_text().splitlines(keepends=True)
        with large.open("w") as stream:
            stream.writelines(f"{n // len(lines)}-{lines[n % len(lines)]}" for n in range(10**6))
        commands = {
            "propagate": ("propagate", "--cooccurrence", acts.files["profiles"]),
            "threshold --method f1": (
                "threshold",
                "--dev-run",
                dev,
                "--dev-gold",
                acts.files["train"],
            ),
            "fuse, of two such runs": ("fuse", large),
        }
        output = "-q", "-o", Path(name, "output.trec")
        costs = {title: toolkit(*command, large, *output) for title, command in commands.items()}
    rows = ([title, f"{cost.seconds:.1f}"] for title, cost in costs.items())
    print_table(["A million lines", "Seconds"], rows)


def methods(acts: Acts) -> None:
    """Whole methods that learn from profiles and train, and stack rebuilt from stages."""
    labelled, test = [acts.files["profiles"], acts.files["train"]], acts.files["test"]
    extract = partial(mt.extract, thesaurus=acts.thesaurus, features="strong", normalize="none")
    ranker = mt.train(extract(labelled, folds=5), ranker="gbdt")
    runs = {"stack, from stages": mt.rank(extract(test, profiles=labelled), model=ranker)}
    for method in ("stack", "ltr", "ltr-paper"):
        model = mt.Classifier(method, thesaurus=acts.thesaurus).fit(labelled)
        runs[f"fit --method {method}"] = mt.Run.from_suggestions(model.suggest(test, top=100))
    print_table(["Method", *MEASURES], ([n, *acts.scores(r, MEASURES)] for n, r in runs.items()))


def main() -> None:
    studies = {s.__name__: s for s in (propagation, thresholds, million_lines, methods)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=studies, nargs="+", default=list(studies))
    given = arguments.parse_args()
    acts = Acts(given.data)
    for name in given.only:
        studies[name](acts)


if __name__ == "__main__":
    main()
