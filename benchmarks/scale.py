"""Ten times the documents, a million records, and 500,000 concepts: time and peak memory."""

import json
import multiprocessing
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import generated
from harness import Cost, megabytes_in, parser, print_table, toolkit

from mltc_toolkit import Document, Thesaurus, read_documents, read_thesaurus
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.thesauri.writing import write_thesaurus


@dataclass(frozen=True)
class Files:
    """The inputs, each made on first use and then kept in the work folder."""

    eurlex: Path
    work: Path
    given_model: Path | None
    #: Every size is divided by this.
    shrink: int

    @property
    def eurovoc(self) -> Path:
        return self.eurlex / "eurovoc.ttl"

    def real(self, part: str, size: int) -> Path:
        """Documents spread evenly over a part, and uncompressed, as the generated ones are."""

        def spread() -> Iterable[Document]:
            corpus = list(read_documents(self.eurlex / f"{part}.jsonl.gz"))
            return corpus[:: len(corpus) // size][:size]

        return self._kept(f"{part}-{size}.jsonl", lambda path: write_documents(spread(), path))

    def generated(self, part: str, size: int) -> Path:
        def write(path: Path) -> None:
            corpus = list(read_documents(self.eurlex / f"{part}.jsonl.gz"))
            stream = generated.documents(corpus, read_thesaurus(self.eurovoc))
            write_documents(islice(stream, size), path)

        return self._kept(f"generated-{part}-{size}.jsonl", write)

    def thesaurus(self, size: int) -> Path:
        def write(path: Path) -> None:
            concepts = generated.concepts(read_thesaurus(self.eurovoc), size)
            write_thesaurus(Thesaurus.from_concepts(concepts), path)

        return self._kept(f"generated-thesaurus-{size}.jsonl", write)

    def short(self, size: int, labels: int, seed: int = 0) -> tuple[Path, Path]:
        """Short records, and their thesaurus."""

        def write_records(path: Path) -> None:
            write_documents(generated.short_records(size, labels, seed), path)

        def write_subjects(path: Path) -> None:
            write_thesaurus(Thesaurus.from_concepts(generated.short_subjects(labels)), path)

        records = self._kept(f"short-{size}-{labels}-{seed}.jsonl", write_records)
        return records, self._kept(f"subjects-{labels}.jsonl", write_subjects)

    def model(self) -> Path:
        size = 45_000 // self.shrink
        return self.given_model or self._kept(
            f"model-{size}", lambda path: self.fit(self.real("train", size), path)
        )

    def fit(self, documents: Path, model: Path, *more: str) -> Cost:
        return toolkit("fit", documents, "--thesaurus", self.eurovoc, "-q", "-o", model, *more)

    def _kept(self, name: str, write: Callable[[Path], object]) -> Path:
        if not (self.work / name).exists():
            # A command's peak memory counts from its parent's, so this process must stay small.
            writer = multiprocessing.get_context("fork").Process(
                target=write, args=(self.work / name,)
            )
            writer.start()
            writer.join()
        return self.work / name


def streaming(files: Files) -> None:
    """The first tenth of 60,000 documents generated from the development set, and all of them."""
    profiles = files.eurlex / "2002-2006" / "profiles.jsonl.gz"
    commands = {
        "predict": ("predict", files.model()),
        "extract": ("extract", "--profiles", profiles, "--thesaurus", files.eurovoc),
    }
    sizes = 6_000 // files.shrink, 60_000 // files.shrink
    rows = []
    for name, command in commands.items():
        toolkit(*command, files.real("dev", 1), "-q", "-o", os.devnull)  # compiles the kernels
        costs = [
            toolkit(*command, files.generated("dev", n), "-q", "-o", os.devnull) for n in sizes
        ]
        for size, cost in zip(sizes, costs, strict=True):
            rows.append((name, f"{size:,}", *_figures(cost), *_growth(cost, costs[0])))
    print_table(("Command", "Generated documents", *_FIGURES, "Time ×", "Memory ×"), rows)


def fit(files: Files) -> None:
    """Each model is also scored on the real development set, which shows that it has learned."""
    small, medium, large = (size // files.shrink for size in (4_500, 45_000, 450_000))
    corpora = [
        (small, "real", files.real("train", small)),
        (medium, "real", files.real("train", medium)),
        (large, "generated", files.generated("train", large)),
    ]
    files.fit(files.real("train", 100), files.work / "model-100")  # compiles the kernels
    rows, costs = [], []
    for size, origin, documents in corpora:
        model = files.work / f"model-{size}"
        costs.append(cost := files.fit(documents, model))
        step = _growth(cost, costs[-2])[0] if len(costs) > 1 else ""
        stored = f"{megabytes_in(model):,.0f}"
        precision = _predict(files, model, 6_000 // files.shrink)[1]
        rows.append((f"{size:,} {origin}", *_figures(cost), step, stored, precision))
    print_table(("Documents", *_FIGURES, "Time × a step", "Model MB", "P@5"), rows)


def records(files: Files) -> None:
    """A million short records with 200,000 labels, and their first tenth."""
    labels, rows, costs = 200_000 // files.shrink, [], []
    scored, _ = files.short(2000, labels, seed=1)
    for size in (100_000 // files.shrink, 1_000_000 // files.shrink):
        (documents, subjects), model = files.short(size, labels), files.work / "model-short"
        costs.append(cost := toolkit("fit", documents, "--thesaurus", subjects, "-q", "-o", model))
        precision = _scored(model, scored, files.work)[1]
        figures = *_figures(cost), _growth(cost, costs[0])[0], f"{megabytes_in(model):,.0f}"
        rows.append((f"{size:,}", *figures, precision))
    print_table(("Short records", *_FIGURES, "Time ×", "Model MB", "P@5"), rows)


def thesaurus(files: Files) -> None:
    """One model with EuroVoc, and after `update` has given it the generated thesaurus."""
    size, documents = 500_000 // files.shrink, 6_000 // files.shrink
    large = files.work / f"model-with-{size}-concepts"
    update = toolkit("update", files.model(), "--thesaurus", files.thesaurus(size), "-o", large)
    print_table(("Command", *_FIGURES), [("update --thesaurus", *_figures(update))])
    rows, costs = [], []
    for name, model in (("EuroVoc", files.model()), (f"{size:,} generated concepts", large)):
        start = min(_predict(files, model, 1)[0].seconds for _ in range(2))
        cost, precision = _predict(files, model, documents)
        costs.append(cost)
        each = 1000 * (cost.seconds - start) / documents
        growth = _growth(cost, costs[0])[0]
        rows.append((name, *_figures(cost), growth, f"{start:.1f}", f"{each:.2f}", precision))
    columns = (*_FIGURES, "Time ×", "Start-up seconds", "Then ms a document", "P@5")
    print_table((f"predict, {documents:,} documents", *columns), rows)


def _predict(files: Files, model: Path, size: int) -> tuple[Cost, float]:
    return _scored(model, files.real("dev", size), files.work)


def _scored(model: Path, documents: Path, work: Path) -> tuple[Cost, float]:
    run = work / "run.trec"
    cost = toolkit("predict", model, documents, "--top", 5, "-q", "-o", run)
    scores = toolkit("evaluate", run, "--gold", documents, "-m", "P@5", "--json", "-q")
    return cost, json.loads(scores.output)[0]["P@5"]


_FIGURES = ("Seconds", "CPU seconds", "Peak MB")


def _figures(cost: Cost) -> tuple[str, str, str]:
    return f"{cost.seconds:,.1f}", f"{cost.cpu_seconds:,.1f}", f"{cost.megabytes:,.0f}"


def _growth(cost: Cost, before: Cost) -> tuple[str, str]:
    return f"{cost.seconds / before.seconds:.2f}", f"{cost.megabytes / before.megabytes:.2f}"


def main() -> None:
    parts = {part.__name__: part for part in (fit, records, streaming, thesaurus)}
    arguments = parser(__doc__)
    arguments.add_argument("work", type=Path, help="a folder for generated files; they are reused")
    arguments.add_argument("--part", action="append", choices=parts, help="default: all")
    arguments.add_argument("--model", type=Path, help="a model of the 45,000 training documents")
    arguments.add_argument("--shrink", type=int, default=1, help="divide every size by this")
    given = arguments.parse_args()
    files = Files(given.data / "eurlex57k", given.work, given.model, given.shrink)
    for part in given.part or parts:
        parts[part](files)


if __name__ == "__main__":
    main()
