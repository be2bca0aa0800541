"""What the commands that read runs share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from mltc_toolkit.cli.common import optional_thesaurus
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.errors import InputError, MltcError

if TYPE_CHECKING:
    from mltc_toolkit.core.run import Run

RunFile = Annotated[
    Path, typer.Argument(metavar="RUN", help="Any system's TREC run; - is standard input.")
]
DevRun = Annotated[
    Path | None,
    typer.Option(
        metavar="RUN", help="The same system's run on labelled documents it was not trained on."
    ),
]
DevGold = Annotated[
    Path | None,
    typer.Option(metavar="GOLD", help="The dev run's labels: labelled documents or qrels."),
]


def dev_files(run: Path | None, gold: Path | None) -> tuple[Path, Path] | None:
    if (run is None) != (gold is None):
        raise MltcError("--dev-run and --dev-gold go together. Give both.")
    return (run, gold) if run and gold else None


@contextmanager
def naming(run: Path, gold: Path) -> Iterator[None]:
    """Says which two files an error is about."""
    try:
        yield
    except MltcError as error:
        raise MltcError(f"{run} and {gold}: {error}") from error


class RunReader:
    """Reads runs and gold labels. With a thesaurus, all get the first run's style of ids."""

    def __init__(
        self, inputs: Iterable[Path | None], thesaurus: Path | None, settings: Settings
    ) -> None:
        if [*inputs, thesaurus].count(Path("-")) > 1:
            raise MltcError("Only one input can be standard input (-). Put the others in files.")
        self.thesaurus = optional_thesaurus(thesaurus, settings)
        self._settings = settings
        self._first: tuple[Run, str] | None = None

    def run(self, path: Path) -> "Run":
        from mltc_toolkit.core.labels import spelled_like
        from mltc_toolkit.evaluation.matching import report_unknown_labels
        from mltc_toolkit.files.opening import InputFile
        from mltc_toolkit.formats.runs.trec import read_run

        file = InputFile(path, self._settings)
        run = read_run(file)
        if self.thesaurus is not None:
            report_unknown_labels(run, self.thesaurus, file.name, self._settings.strict)
            if self._first is None:
                self.thesaurus = spelled_like(self.thesaurus, Counter(run.label_ids))
        return self._matched(run, path)

    def gold(self, path: Path) -> "Run":
        from mltc_toolkit.formats import read_gold

        gold = read_gold(path, self._settings, self.thesaurus)
        if not len(gold.relevant().labels):
            raise InputError(
                path,
                None,
                "no document has a label",
                "Give labelled documents, or qrels with a grade of 1",
            )
        return self._matched(gold, path)

    def dev(self, run: Path, gold: Path) -> tuple["Run", "Run"]:
        """A run and its gold labels, on the documents that they share."""
        from mltc_toolkit.evaluation.judged import Judged

        whole, labels = self.run(run), self.gold(gold)
        with naming(run, gold):
            dev = Judged.shared(whole, labels)
        if unjudged := len(whole) - len(dev.run):
            log.warning("Documents of %s that %s lacks are left out: %d.", run, gold, unjudged)
        return dev.run, dev.gold

    def _matched(self, run: "Run", path: Path) -> "Run":
        from mltc_toolkit.evaluation.matching import report_foreign_labels, respelled

        if self.thesaurus is not None:
            run = respelled(run, self.thesaurus)
        if self._first is None:
            self._first = run, str(path)
        else:
            report_foreign_labels(self._first[0], run, self._first[1], str(path))
        return run
