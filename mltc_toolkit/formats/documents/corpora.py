"""Reads the files, folders and archives of one argument list as one stream of documents."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from mltc_toolkit.core.corpus import Document, Numbered
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.files.containers import members
from mltc_toolkit.files.opening import InputFile
from mltc_toolkit.files.unicode import clean, clean_name
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.choosing import choose, reads, recognise
from mltc_toolkit.formats.documents.ids import SeenIds
from mltc_toolkit.formats.documents.plain import TextSource
from mltc_toolkit.formats.documents.sidecars import SIDECARS, with_sidecar
from mltc_toolkit.formats.languages import iso_code


class CorpusReader:
    """Gives every document clean text and an id of its own, whichever source read it."""

    def __init__(
        self, settings: Settings, thesaurus: Thesaurus | None, labels_only: bool = False
    ) -> None:
        self.problems = Problems(settings.strict)
        #: The number of files that each source read.
        self.formats: Counter[str] = Counter()
        self._thesaurus, self._labels_only = thesaurus, labels_only
        self._ids = SeenIds()
        self._count = 0

    def read(self, file: InputFile) -> Iterator[Document]:
        before = self._count
        with members(file) as inside:
            if inside is None:
                documents = self.prepared(choose(file, "documents")).documents(file)
                yield from (self.finished(document, file) for document in documents)
            else:
                yield from self._read_folder(inside)
        if self._count == before:
            raise file.error(None, "it holds no documents")

    def _read_folder(self, files: list[InputFile]) -> Iterator[Document]:
        names = {(file.path.parent, file.stem, file.suffix) for file in files}
        sidecars = {
            (file.path.parent, file.stem, file.suffix): file
            for file in files
            if file.suffix in SIDECARS and (file.path.parent, file.stem, ".txt") in names
        }
        files.reverse()
        while files:
            file = files.pop()  # so that what a file remembers of its start is freed
            if (file.path.parent, file.stem, file.suffix) in sidecars:
                continue
            keys = [(file.path.parent, file.stem, suffix) for suffix in SIDECARS]
            beside = [sidecars[key] for key in keys if key in sidecars and file.suffix == ".txt"]
            for document in self._member_documents(file, beside[0] if beside else None):
                yield self.finished(document, file)

    def _member_documents(self, file: InputFile, sidecar: InputFile | None) -> Iterator[Document]:
        if sidecar is not None:
            return iter([with_sidecar(file, sidecar, self.prepared(TextSource()))])
        source = recognise(file, "documents")
        # A README or a licence is text too, but only `.txt` files are taken as documents.
        stray = isinstance(source, TextSource) and file.suffix not in source.suffixes
        if source is None or not reads(source, "documents") or (stray and not file.options.format):
            self.problems.add("skipped files that hold no documents", file.name)
            return iter(())
        documents = iter(self.prepared(source).documents(file))
        first = list(islice(documents, 2))
        if len(first) == 1 and not first[0].id and file.suffix == ".json":
            return iter([replace(first[0], id=file.stem)])
        return chain(first, documents)

    def prepared(self, source: Source) -> Source:
        source.thesaurus, source.problems = self._thesaurus, self.problems
        source.labels_only = self._labels_only
        self.formats[source.name] += 1
        return source

    def finished(self, document: Document, file: InputFile) -> Document:
        self._count += 1
        identifier = clean(document.id).strip() or Numbered(self._count)
        if not self._ids.add(identifier):
            repeated = identifier
            while not self._ids.add(identifier := f"{identifier}~{self._count}"):
                continue
            renamed = "" if self.problems.strict else f" (now '{identifier}')"
            self.problems.add("repeated ids", f"'{repeated}' in {file.name}{renamed}")
        empty = not (document.title or document.text.strip() or document.features is not None)
        if empty and not self._labels_only:
            self.problems.add("empty documents", f"'{identifier}' in {file.name}")
        return Document(
            id=identifier,
            title=clean(document.title),
            text=clean(document.text),
            labels=tuple(dict.fromkeys(filter(None, map(clean_name, document.labels)))),
            date=document.date,
            features=document.features,
            language=document.language and iso_code(document.language),
            metadata=document.metadata,
            rejected=tuple(dict.fromkeys(filter(None, map(clean_name, document.rejected)))),
        )
