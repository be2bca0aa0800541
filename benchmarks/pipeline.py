"""The six stages on the EU acts of 2002-2006: ranking, propagation and thresholds.

The ranker is trained on `train`, whose run is also the dev run. Only `test` is scored.
"""

import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from harness import Cost, parser, print_table, toolkit

PARTS = ("train", "test")
#: Each ranking's name, and the name of its runs.
RANKINGS = {"Feature 3 alone": "feature3", "AdaRank": "adarank"}
PROPAGATIONS = {
    "Default": (),
    "`--form transposed`": ("--form", "transposed"),
    "`--form row`": ("--form", "row"),
    "`--depth 5`": ("--depth", 5),
    "`--depth 20`": ("--depth", 20),
    "`--depth all`": ("--depth", "all"),
}
THRESHOLDS = {
    "`top`": ("top",),
    "`cutoff`, learned": ("cutoff",),
    "`dynamic`": ("dynamic",),
    "`dynamic`, `intercept=least-squares`": ("dynamic", "--option", "intercept=least-squares"),
    "`f1`": ("f1",),
    "`f1`, `by-label=false`": ("f1", "--option", "by-label=false"),
}


@dataclass(frozen=True)
class Pipeline:
    data: Path
    folder: Path

    def documents(self, part: str) -> Path:
        return self.data / "eurlex57k" / "2002-2006" / f"{part}.jsonl.gz"

    def gold(self, part: str) -> Path:
        return self.folder / f"{part}.qrels"

    def run(self, name: str, part: str) -> Path:
        return self.folder / f"{name}.{part}.trec"

    def dev(self, name: str) -> tuple[object, ...]:
        return "--dev-run", self.run(name, "train"), "--dev-gold", self.gold("train")

    def propagate(self, source: Path, output: Path, *flags: object) -> Cost:
        counts = "--cooccurrence", self.gold("profiles")
        return toolkit("propagate", source, *counts, *flags, "-o", output, "-q")

    def scores(self, run: Path, part: str, *measures: str) -> list[float]:
        flags = "--gold", self.gold(part), "-m", ",".join(measures), "--json", "-q"
        (report,) = json.loads(toolkit("evaluate", run, *flags).output)
        return [report[measure] for measure in measures]


def rank(pipeline: Pipeline) -> None:
    letor = {part: pipeline.folder / f"{part}.letor" for part in PARTS}
    model = pipeline.folder / "adarank.txt"
    thesaurus = pipeline.data / "eurlex57k" / "eurovoc.ttl"
    sources = "--profiles", pipeline.documents("profiles"), "--thesaurus", thesaurus
    for part in ("profiles", *PARTS):
        toolkit("convert", pipeline.documents(part), "-o", pipeline.gold(part), "-q")
    for part in PARTS:
        toolkit("extract", pipeline.documents(part), *sources, "-o", letor[part], "-q")
    toolkit("train", letor["train"], "--ranker", "adarank", "-o", model, "-q")
    for part in PARTS:
        toolkit("rank", letor[part], "--feature", 3, "-o", pipeline.run("feature3", part), "-q")
        toolkit("rank", letor[part], "--model", model, "-o", pipeline.run("adarank", part), "-q")
    measures = "P@5", "R@5", "nDCG@5", "MAP"
    rows = (
        [title, *pipeline.scores(pipeline.run(name, "test"), "test", *measures)]
        for title, name in RANKINGS.items()
    )
    print_table(["Ranking", *measures], rows)


def propagation(pipeline: Pipeline) -> None:
    output = pipeline.folder / "propagated.trec"
    titles = ["None", *PROPAGATIONS, "Without `--cooccurrence`", "Tuned"]
    columns = []
    for name in RANKINGS.values():
        source = pipeline.run(name, "test")
        column = pipeline.scores(source, "test", "P@5")
        for flags in PROPAGATIONS.values():
            pipeline.propagate(source, output, *flags)
            column += pipeline.scores(output, "test", "P@5")
        toolkit("propagate", source, "-o", output, "-q")
        column += pipeline.scores(output, "test", "P@5")
        pipeline.propagate(source, output, *pipeline.dev(name))
        column += pipeline.scores(output, "test", "P@5")
        source = pipeline.run(name, "train")
        pipeline.propagate(source, output, *pipeline.dev(name))
        for run in (source, output):
            column += pipeline.scores(run, "train", "P@5")
        columns.append(column)
    titles += ["Dev run, none", "Dev run, tuned"]
    print_table(["P@5 by propagation", *RANKINGS], zip(titles, *columns, strict=True))


def thresholds(pipeline: Pipeline) -> None:
    output = pipeline.folder / "sets.trec"
    measures = "F1", "microF1", "countMAE"
    for part in PARTS:
        pipeline.propagate(pipeline.run("adarank", part), pipeline.run("propagated", part))
    for name, heading in (("adarank", "AdaRank run"), ("propagated", "Propagated AdaRank run")):
        rows = []
        for title, flags in THRESHOLDS.items():
            dev = () if flags == ("top",) else pipeline.dev(name)
            source = pipeline.run(name, "test")
            toolkit("threshold", source, "--method", *flags, *dev, "-o", output, "-q")
            rows.append([title, *pipeline.scores(output, "test", *measures)])
        print_table([heading, *measures], rows)


def million_lines(pipeline: Pipeline) -> None:
    """The AdaRank run, repeated under new document ids."""
    large, output = pipeline.folder / "million.trec", pipeline.folder / "output.trec"
    lines = pipeline.run("adarank", "test").read_text().splitlines(keepends=True)
    with large.open("w") as stream:
        stream.writelines(f"{n // len(lines)}-{lines[n % len(lines)]}" for n in range(1_000_000))
    costs = {
        "`propagate`": pipeline.propagate(large, output),
        "`threshold --method f1`": toolkit(
            "threshold", large, "--method", "f1", *pipeline.dev("adarank"), "-o", output, "-q"
        ),
    }
    print_table(
        ["A million lines", "Seconds", "CPU seconds", "Peak MB"],
        (
            [title, f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", round(cost.megabytes)]
            for title, cost in costs.items()
        ),
    )


def main() -> None:
    data = parser(__doc__).parse_args().data
    with tempfile.TemporaryDirectory() as folder:
        for study in (rank, propagation, thresholds, million_lines):
            study(Pipeline(data, Path(folder)))


if __name__ == "__main__":
    main()
