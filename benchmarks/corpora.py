"""The corpora on which the default method is scored, and the files that its benchmarks share."""

import argparse
from dataclasses import dataclass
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

    def path(self, name: str) -> Path:
        (self.work / self.name).mkdir(parents=True, exist_ok=True)
        return self.work / self.name / name

    def model(self) -> Path:
        if not (model := self.path("default")).exists():
            toolkit("fit", *self.fitting, "-o", model)
        return model

    def run(self, name: str, *flags: object) -> Path:
        if not (run := self.path(f"{name}.trec")).exists():
            toolkit("predict", self.model(), self.dev, *flags, "--quiet", "-o", run)
        return run

    def omikuji_run(self) -> Path:
        if not (run := self.path("omikuji.trec")).exists():
            measure(*OMIKUJI, "fit", self.train, self.path("omikuji"))
            measure(*OMIKUJI, "predict", self.dev, self.path("omikuji"), run)
        return run


def parser_with_work(description: str | None) -> argparse.ArgumentParser:
    arguments = parser(description)
    arguments.add_argument("work", type=Path, help="a folder for models and runs; they are reused")
    return arguments


def corpora(given: argparse.Namespace) -> dict[str, Corpus]:
    data, work = given.data.resolve(), given.work.resolve()

    def corpus(name: str, folder: str, dev: str, thesaurus: str, language: str) -> Corpus:
        train, scored = (data / folder / f"{part}.jsonl.gz" for part in ("train", dev))
        concepts = data / folder / thesaurus if thesaurus else None
        return Corpus(name, train, scored, work, concepts, language)

    return {
        "tib-sid": corpus("TIB-SID", "tib-sid", "dev", "gnd.ttl.gz", "de,en"),
        "eurlex57k": corpus("EURLEX57K", "eurlex57k", "dev", "eurovoc.ttl", "en"),
        "ohsumed": corpus("Ohsumed", "ohsumed", "test", "", "en"),
    }
