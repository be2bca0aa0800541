"""Reads the files, folders and archives of one argument list as one stream of documents."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

from mltc_toolkit.core.corpus import Document, Numbered
from mltc_toolkit.core.errors import InputError
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.choosing import choose, reads, recognise
from mltc_toolkit.formats.documents.ids import SeenIds
from mltc_toolkit.formats.documents.side_files import paired, with_side_file
from mltc_toolkit.formats.escaping import escape_id
from mltc_toolkit.formats.files.containers import members
from mltc_toolkit.formats.files.harvest import Harvest
from mltc_toolkit.formats.files.html_text import plain_text
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean, clean_name
from mltc_toolkit.formats.languages import iso_code
from mltc_toolkit.formats.plain import TextSource
from mltc_toolkit.formats.unread import unread_format

Metadata = Mapping[str, str | tuple[str, ...]]


class _Part(NamedTuple):
    """The documents of one file, as its source gives them."""

    file_name: str
    documents: Iterable[Document]
    has_markup: bool


class CorpusReader:
    """Gives every document clean text and an id of its own, whichever source read it."""

    def __init__(
        self, settings: Settings, thesaurus: Thesaurus | None, labels_only: bool = False
    ) -> None:
        self.problems = Problems(settings.strict)
        #: The number of files that each source read.
        self.formats: Counter[str] = Counter()
        self._thesaurus = thesaurus
        self._labels_only = labels_only
        self._harvest = Harvest()
        self._ids = SeenIds()
        self._clean_labels: set[str] = set()
        self._count = 0

    def read(self, file: InputFile, source: Source | None = None) -> Iterator[Document]:
        """The documents of a file or folder. A `source` is taken without asking."""
        return self.read_all([file], source)

    def read_all(
        self, files: Iterable[InputFile], source: Source | None = None
    ) -> Iterator[Document]:
        harvest = self._harvest
        file = None
        for file in files:
            pages = harvest.pages
            document = None
            for name, documents, has_markup in self._parts(file, source):
                for document in documents:
                    if harvest.reading:
                        harvest.hold(harvest.reading, (document, name))
                        continue
                    if harvest.is_holding:
                        yield from self._harvested()
                    yield self._finished(document, name, has_markup)
            if document is None and harvest.pages == pages:  # a page may hold only deletions
                raise self._emptiness(file)
        yield from self._harvested()
        for name in harvest.unfinished_pages():
            self.problems.add("partial harvests, which stop at a resumptionToken", name)
        if file is not None and not self._count:
            raise self._emptiness(file)

    def prepared(self, source: Source) -> Source:
        """The source, with what it needs to read for this stream."""
        source.thesaurus = self._thesaurus
        source.problems = self.problems
        source.labels_only = self._labels_only
        self.formats[source.name] += 1
        return source

    def finished(self, document: Document, file: InputFile) -> Document:
        """A source's document as the stream would give it."""
        return self._finished(document, file.name, has_markup=True)

    def _parts(self, file: InputFile, source: Source | None) -> Iterator[_Part]:
        self._adopt(file)
        with nullcontext() if source else members(file) as inside:
            if inside is None:
                source = self.prepared(source or choose(file, "documents"))
                yield _Part(file.name, source.documents(file), source.may_have_markup)
                return
            for member, side in paired(inside):
                self._adopt(member)
                if found := self._source_of_member(member, side):
                    documents = self._of_member(self.prepared(found), member, side)
                    yield _Part(member.name, documents, found.may_have_markup)

    def _adopt(self, file: InputFile) -> None:
        file.problems = self.problems
        file.harvest = self._harvest

    def _source_of_member(self, file: InputFile, side: InputFile | None) -> Source | None:
        source = TextSource() if side and file.suffix == ".txt" else recognise(file, "documents")
        # A README or a licence is text too, but only `.txt` files are taken as documents.
        is_stray = isinstance(source, TextSource) and file.suffix not in source.suffixes
        if source and reads(source, "documents") and (file.options.format or not is_stray):
            return source
        if source is None and (named := unread_format(file)):
            self.problems.add(
                "skipped files in a format that is not read", f"{file.name} ({named})"
            )
        else:
            self.problems.add("skipped files that hold no documents", file.name)
        return None

    def _of_member(
        self, source: Source, file: InputFile, side: InputFile | None
    ) -> Iterable[Document]:
        documents = iter(source.documents(file))
        if side is not None:
            self._adopt(side)
            return (with_side_file(document, side, source) for document in documents)
        if file.suffix != ".json":
            return documents
        first = list(islice(documents, 2))
        if len(first) == 1 and not first[0].id:
            return [replace(first[0], id=file.stem)]
        return chain(first, documents)

    def _harvested(self) -> Iterator[Document]:
        for document, name in self._harvest.release():
            yield self._finished(document, name, has_markup=True)

    def _emptiness(self, file: InputFile) -> InputError:
        self.problems.report()  # they may say why
        return file.error(None, "it holds no documents")

    def _finished(self, document: Document, file_name: str, has_markup: bool) -> Document:
        """Most documents need no change, and are not copied."""
        self._count += 1
        changes: dict[str, Any] = {}
        identifier = document.id
        if not (_is_plain(identifier) and self._ids.add(identifier)):
            identifier = self._distinct_id(identifier, file_name)
            changes["id"] = identifier
        title = document.title
        text = document.text
        if has_markup and ("<" in title or "&" in title or "<" in text or "&" in text):
            title = plain_text(title)
            text = plain_text(text)
        if not (title.isascii() and text.isascii()):
            title = clean(title)
            text = clean(text)
        if title is not document.title or text is not document.text:
            changes.update(title=title, text=text)
        if not (title or text.strip() or document.features is not None or self._labels_only):
            self.problems.add("empty documents", f"'{identifier}' in {file_name}")
        if not self._are_clean(document.labels):
            changes["labels"] = _clean_labels(document.labels)
            self._clean_labels.update(changes["labels"])
        if document.language and (language := iso_code(document.language)) != document.language:
            changes["language"] = language
        if document.metadata and not _is_clean_metadata(document.metadata):
            changes["metadata"] = _clean_metadata(document.metadata)
        if document.rejected:
            changes["rejected"] = _clean_labels(document.rejected)
        if document.none_applies and document.labels:
            changes["none_applies"] = False
        return replace(document, **changes) if changes else document

    def _are_clean(self, labels: tuple[str, ...]) -> bool:
        is_tuple = type(labels) is tuple
        return is_tuple and self._clean_labels.issuperset(labels) and len(labels) == len({*labels})

    def _distinct_id(self, given: str, file_name: str) -> str:
        """Ids must differ in a TREC run too."""
        wanted = clean(given).strip() or Numbered(self._count)
        identifier = wanted
        while not self._ids.add(escape_id(identifier)):
            identifier = f"{identifier}~{self._count}"
        if identifier != wanted:
            renamed = "" if self.problems.strict else f" (now '{identifier}')"
            self.problems.add("repeated ids", f"'{wanted}' in {file_name}{renamed}")
        return identifier


def _is_plain(identifier: str) -> bool:
    """Whether an id needs neither cleaning nor escaping."""
    is_one_word = identifier.isascii() and identifier.isprintable() and " " not in identifier
    return is_one_word and identifier[:1] not in ("", "#")


def _clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean_name, labels))))


def _is_clean_metadata(metadata: Metadata) -> bool:
    for name, value in metadata.items():
        if not (type(value) is str and value.isalnum() and (name + value).isascii()):
            return False
    return True


def _clean_metadata(metadata: Metadata) -> Metadata:
    cleaned = {
        clean(name): clean(value).strip() if isinstance(value, str) else _clean_labels(value)
        for name, value in metadata.items()
    }
    return {name: value for name, value in cleaned.items() if value}
