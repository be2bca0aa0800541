"""Turns what a stage is given, be it a path or an object, into the object."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, islice
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard, Union

from mltc_toolkit import formats
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.errors import InputError, MltcError
from mltc_toolkit.core.labels import respell_run, spelled_like
from mltc_toolkit.core.progress import log
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.table import FeatureTable
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats import Location
from mltc_toolkit.formats.features.letor import LetorFile
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.given import RunLike, as_run
from mltc_toolkit.formats.runs.gold import resolved_gold
from mltc_toolkit.model.inputs import Concepts, as_documents, as_thesaurus
from mltc_toolkit.runs.evaluation.judged import Judged
from mltc_toolkit.runs.evaluation.matching import (
    only_current,
    report_foreign_labels,
    report_unknown_labels,
)

if TYPE_CHECKING:
    import pandas

#: Files or folders, `Document`s, or a table of documents such as a DataFrame.
DocumentsLike: TypeAlias = Location | Iterable[Any]
#: Labelled documents, a qrels file, a run of grades, or `{document: [label, ...]}`.
GoldLike: TypeAlias = DocumentsLike | Run
#: A LETOR file, a `FeatureTable`, or a DataFrame like that of its `to_pandas`.
TableLike: TypeAlias = Union[Location, FeatureTable, "pandas.DataFrame"]


def is_path(given: object) -> TypeGuard[Location]:
    return isinstance(given, str | PathLike)


def name_of(given: object, role: str) -> str:
    """What messages call an input: a file by its name, and an object by its role."""
    return str(given) if is_path(given) else role


def listed(given: Any) -> list[Any]:
    """A list, also from a single item or from a flag's comma-separated text."""
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    if isinstance(given, Iterable):
        return [part for item in given for part in listed(item)]
    return [given]


def optional_thesaurus(given: Concepts | None, settings: Settings) -> Thesaurus | None:
    return None if given is None else as_thesaurus(given, settings)


def stream_documents(
    given: DocumentsLike, settings: Settings, thesaurus: Thesaurus | None = None
) -> Iterator[Document]:
    """A string is always a path here, never a text."""
    is_table = hasattr(given, "shape")
    if is_path(given) or is_table:
        return formats.read_documents(given, settings, thesaurus)
    if not isinstance(given, Iterable):
        raise MltcError(f"Documents are paths or a list of Documents, not {type(given).__name__}.")
    items: Iterator[Any] = iter(given)
    first = list(islice(items, 1))
    if first and is_path(first[0]):
        return formats.read_documents(chain(first, items), settings, thesaurus)
    return as_documents(chain(first, items))


def as_rows(given: TableLike, settings: Settings, role: str = "the table") -> LetorFile:
    if is_path(given):
        return LetorFile.read(InputFile(given, settings), settings)
    if hasattr(given, "columns"):
        given = FeatureTable.from_pandas(given, grade="grade" if "grade" in given.columns else None)
    if not isinstance(given, FeatureTable):
        raise MltcError(f"Rows are a path or a FeatureTable, not {type(given).__name__}.")
    return LetorFile.of(given, role)


@contextmanager
def naming(run: str, gold: str) -> Iterator[None]:
    """Says which two inputs an error is about."""
    try:
        yield
    except MltcError as error:
        raise MltcError(f"{run} and {gold}: {error}") from error


def has_dev(dev_run: object, dev_gold: object) -> bool:
    if (dev_run is None) != (dev_gold is None):
        raise MltcError("--dev-run and --dev-gold go together. Give both.")
    return dev_run is not None


class RunReader:
    """Reads runs and gold labels. With a thesaurus, all get the first run's style of ids."""

    def __init__(
        self, inputs: Iterable[object], thesaurus: Concepts | None, settings: Settings
    ) -> None:
        paths = [str(given) for given in (*inputs, thesaurus) if is_path(given)]
        if paths.count("-") > 1:
            raise MltcError("Only one input can be standard input (-). Put the others in files.")
        self.thesaurus = optional_thesaurus(thesaurus, settings)
        self.settings = settings
        self._first: tuple[Run, str] | None = None

    def run(self, given: RunLike, role: str = "the run") -> Run:
        run = as_run(given, self.settings)
        name = name_of(given, role)
        if self.thesaurus is not None:
            report_unknown_labels(run, self.thesaurus, name, self.settings.strict)
            if self._first is None:
                self.thesaurus = spelled_like(self.thesaurus, Counter(run.label_ids))
        return self._matched(run, name)

    def gold(self, given: GoldLike, role: str = "the gold labels") -> Run:
        name = name_of(given, role)
        if is_path(given):
            gold = formats.read_gold(given, self.settings, self.thesaurus)
        elif isinstance(given, Run | Mapping) or _is_run_frame(given):
            gold = as_run(given, self.settings)
        else:
            gold = Run.from_documents(stream_documents(given, self.settings, self.thesaurus))
        if not len(gold.relevant().labels):
            remedy = "Give labelled documents, or qrels with a grade of 1"
            raise InputError(name, None, "no document has a label", remedy)
        if self.thesaurus is not None and not is_path(given):
            gold = resolved_gold(gold, self.thesaurus, self.settings)
        return self._matched(gold, name)

    def dev(self, run: RunLike, gold: GoldLike) -> tuple[Run, Run]:
        """A run and its gold labels, on the documents that they share."""
        run_name = name_of(run, "the dev run")
        gold_name = name_of(gold, "the dev gold")
        whole_run = self.run(run, run_name)
        whole_gold = self.gold(gold, gold_name)
        with naming(run_name, gold_name):
            dev = Judged.shared(whole_run, whole_gold)
        if unjudged := len(whole_run) - len(dev.run):
            log.warning(
                "Documents of %s that %s lacks are left out: %d.", run_name, gold_name, unjudged
            )
        return dev.run, dev.gold

    def current(self, run: Run) -> Run:
        """The run without the labels that the thesaurus, if any, lacks or deprecates."""
        return run if self.thesaurus is None else only_current(run, self.thesaurus)

    def current_ids(self, labels: Iterable[str], name: str) -> dict[str, str]:
        """Those of these labels that are `current`, each with its id in the runs."""
        # As a run with a document for each label, they are matched just as any run's labels are.
        each_alone = Run.from_dict({label: {label: 1.0} for label in labels})
        spelled = self.current(self.run(each_alone, name)).to_dict()
        return {label: identifier for label, ranking in spelled.items() for identifier in ranking}

    def _matched(self, run: Run, name: str) -> Run:
        if self.thesaurus is not None:
            run = respell_run(run, self.thesaurus)
        if self._first is None:
            self._first = run, name
        else:
            first_run, first_name = self._first
            report_foreign_labels(first_run, run, first_name, name)
        return run


def _is_run_frame(given: object) -> bool:
    return {"document", "label", "score"} <= set(map(str, getattr(given, "columns", ())))
