"""Rewrites inputs in the toolkit's own formats, and says what was understood."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.labels import match_labels
from mltc_toolkit.core.progress import Problems, log, progress
from mltc_toolkit.core.run import Run
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus, fold_name
from mltc_toolkit.formats.choosing import reads, recognise
from mltc_toolkit.formats.documents.corpora import CorpusReader
from mltc_toolkit.formats.documents.writing import write_documents
from mltc_toolkit.formats.files.containers import is_container
from mltc_toolkit.formats.files.names import extension
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.runs.trec import write_qrels
from mltc_toolkit.formats.thesauri.reading import thesaurus_from
from mltc_toolkit.formats.thesauri.writing import write_thesaurus

_PARTS = {"title": "a title", "text": "text", "labels": "labels", "date": "a date"}


def holds_only_concepts(file: InputFile) -> bool:
    source = None if is_container(file) else recognise(file, "documents", "concepts")
    return source is not None and reads(source, "concepts") and not reads(source, "documents")


def convert_documents(
    files: Sequence[InputFile], output: Path | None, settings: Settings, thesaurus: Thesaurus | None
) -> None:
    as_qrels = output is not None and extension(output) == ".qrels"
    reader = CorpusReader(settings, thesaurus, labels_only=as_qrels)
    documents: Iterable[Document] = reader.read_all(files)
    if thesaurus is not None:
        documents, _ = match_labels(list(documents), thesaurus, settings)
    census = _Census()
    if as_qrels:
        write_qrels(Run.from_documents(census.counting(documents)), output)
    else:
        write_documents(census.counting(documents), output)
    formats = (f"{name} ({_count(number, 'file')})" for name, number in reader.formats.items())
    log.info("Read as: %s.", ", ".join(formats))
    census.report(thesaurus)
    reader.problems.report()


def convert_thesaurus(files: Sequence[InputFile], output: Path | None, settings: Settings) -> None:
    problems = Problems(settings.strict)
    thesaurus = thesaurus_from(files, problems)
    write_thesaurus(thesaurus, output)
    parents = thesaurus.parents.sum(axis=1)
    synonyms = sum(len(thesaurus.synonyms(label)) for label in range(len(thesaurus)))
    log.info(
        "%s, %s of them deprecated, with %s.",
        _count(len(thesaurus), "concept"),
        f"{thesaurus.deprecated.sum():,}",
        _count(synonyms, "synonym"),
    )
    if defined := sum(map(bool, thesaurus.definitions)):
        log.info("%s with a definition.", _count(defined, "concept"))
    log.info(
        "Hierarchy: %s; %s with no parent, %s with several.",
        _count(thesaurus.depths.max() + 1, "level"),
        _count((parents == 0).sum(), "concept"),
        f"{(parents > 1).sum():,}",
    )
    groups = {"scheme": thesaurus.schemes.ids, "collection": thesaurus.collections.ids}
    if found := [_count(len(ids), noun) for noun, ids in groups.items() if ids]:
        log.info("Concepts are grouped in %s.", " and ".join(found))
    problems.report()


class _Census:
    def __init__(self) -> None:
        self._documents = 0
        self._having: Counter[str] = Counter()
        self._labels: Counter[str] = Counter()
        self._languages: Counter[str] = Counter()
        self._metadata: Counter[str] = Counter()
        self._dates: set[str] = set()
        self._features: set[str] = set()

    def counting(self, documents: Iterable[Document]) -> Iterator[Document]:
        with progress("Converting") as advance:
            for document in documents:
                self._documents += 1
                self._having.update(part for part in _PARTS if getattr(document, part))
                self._labels.update(document.labels)
                self._languages.update([document.language] if document.language else ())
                self._metadata.update(document.metadata.keys())
                self._dates.add(document.date)
                self._features.update(document.features or ())
                advance(1)
                yield document

    def report(self, thesaurus: Thesaurus | None) -> None:
        having = (f"{self._having[part]:,} with {words}" for part, words in _PARTS.items())
        log.info("%s: %s.", _count(self._documents, "document"), ", ".join(having))
        if dates := sorted(filter(None, self._dates)):
            log.info("Dates: %s to %s.", dates[0], dates[-1])
        for what, counts in (("Languages", self._languages), ("Metadata", self._metadata)):
            if counts:
                shown = (f"{name} ({number:,})" for name, number in counts.most_common(12))
                log.info("%s: %s.", what, ", ".join(shown))
        if self._features:
            log.info("%s in use.", _count(len(self._features), "feature"))
        if not self._labels:
            return
        log.info(
            "%s, %.2f for each labelled document; %s used only once.",
            _count(len(self._labels), "distinct label"),
            self._labels.total() / self._having["labels"],
            f"{sum(uses == 1 for uses in self._labels.values()):,}",
        )
        spellings = Counter(map(fold_name, self._labels))
        if alike := [label for label in self._labels if spellings[fold_name(label)] > 1]:
            some = ", ".join(f"'{label}'" for label in sorted(alike, key=fold_name)[:6])
            log.warning("These labels differ only in case, but count as different: %s.", some)
        log.info("Most frequent:")
        for label, uses in self._labels.most_common(10):
            at = None if thesaurus is None else thesaurus.find(label)
            name = label if thesaurus is None or at is None else thesaurus.names[at]
            log.info("%9s  %s", f"{uses:,}", label if name == label else f"{label} ({name})")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
