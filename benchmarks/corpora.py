"""The corpora on which the default method is scored, and the files that its benchmarks share."""

import argparse
import gzip
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from harness import OMIKUJI, measure, parser, toolkit

#: How many labels a run has for each document.
DEPTH = 50


@dataclass(frozen=True)
class Corpus:
    """A model or a run is made on first use, and then kept in `work`."""

    name: str
    train: Path
    dev: Path
    work: Path
    thesaurus: Path | None = None
    language: str = "en"

    @property
    def fitting(self) -> list[object]:
        """The arguments of `fit`."""
        thesaurus = ["--thesaurus", self.thesaurus] if self.thesaurus else []
        return [self.train, *thesaurus, "--language", self.language, "--quiet"]

    def first(self, count: int | None) -> "Corpus":
        """Only the first documents of both files, for a quick trial."""
        if count is None:
            return self
        part = replace(self, name=f"{self.name}-first-{count}")
        train = head(self.train, count, part.path("train.jsonl.gz"))
        dev = head(self.dev, count, part.path("dev.jsonl.gz"))
        return replace(part, train=train, dev=dev)

    def path(self, name: str) -> Path:
        (self.work / self.name).mkdir(parents=True, exist_ok=True)
        return self.work / self.name / name

    def model(self) -> Path:
        model = self.path("default")
        if not model.exists():
            toolkit("fit", *self.fitting, "-o", model)
        return model

    def run(self, name: str, *flags: object) -> Path:
        run = self.path(f"{name}.trec")
        if not run.exists():
            toolkit("predict", self.model(), self.dev, *flags, "--quiet", "-o", run)
        return run

    def omikuji_run(self) -> Path:
        run = self.path("omikuji.trec")
        if not run.exists():
            measure(*OMIKUJI, "fit", self.train, self.path("omikuji"))
            measure(*OMIKUJI, "predict", self.dev, self.path("omikuji"), run)
        return run


def head(source: Path, lines: int, target: Path) -> Path:
    if not target.exists():
        with gzip.open(source) as whole, gzip.open(target, "wb", compresslevel=6) as part:
            part.writelines(islice(whole, lines))
    return target


def parser_with_work(description: str | None) -> argparse.ArgumentParser:
    arguments = parser(description)
    arguments.add_argument("work", type=Path, help="a folder for models and runs; they are reused")
    return arguments


def corpora(given: argparse.Namespace) -> dict[str, Corpus]:
    data = given.data.resolve()
    work = given.work.resolve()

    def corpus(name: str, folder: str, dev: str, thesaurus: str, language: str) -> Corpus:
        train = data / folder / "train.jsonl.gz"
        scored = data / folder / f"{dev}.jsonl.gz"
        concepts = data / folder / thesaurus if thesaurus else None
        return Corpus(name, train, scored, work, concepts, language)

    return {
        "tib-sid": corpus("TIB-SID", "tib-sid", "dev", "gnd.ttl.gz", "de,en"),
        "eurlex57k": corpus("EURLEX57K", "eurlex57k", "dev", "eurovoc.ttl", "en"),
        "ohsumed": corpus("Ohsumed", "ohsumed", "test", "", "en"),
    }


def finna(given: argparse.Namespace) -> Corpus:
    """A million titles. Its models see no questions, so the larger file of those scores them."""
    folder = given.data.resolve() / "finna"
    titles = folder / "titles.jsonl.gz"
    questions = folder / "questions-train.jsonl.gz"
    return Corpus("Finna", titles, questions, given.work.resolve(), folder / "yso.tsv.gz", "fi")
