"""Reads the files, folders and archives of one argument list as one stream of documents."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import chain, islice, repeat

from mltc_toolkit.core.corpus import Document, Numbered
from mltc_toolkit.core.progress import Problems
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.formats.base import Source
from mltc_toolkit.formats.choosing import choose, reads, recognise
from mltc_toolkit.formats.documents.ids import SeenIds
from mltc_toolkit.formats.documents.side_files import paired, with_side_file
from mltc_toolkit.formats.escaping import escape_id
from mltc_toolkit.formats.files.containers import members
from mltc_toolkit.formats.files.opening import InputFile
from mltc_toolkit.formats.files.unicode import clean, clean_name
from mltc_toolkit.formats.languages import iso_code
from mltc_toolkit.formats.plain import TextSource

Metadata = Mapping[str, str | tuple[str, ...]]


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
        self._clean_labels: set[str] = set()
        self._count = 0

    def read(self, file: InputFile, source: Source | None = None) -> Iterator[Document]:
        """The documents of a file or folder. A `source` is taken without asking."""
        before, file.problems = self._count, self.problems
        with nullcontext() if source else members(file) as inside:
            if inside is None:
                documents = self.prepared(source or choose(file, "documents")).documents(file)
                yield from map(self.finished, documents, repeat(file))
            else:
                for member, side in paired(inside):
                    for part in filter(None, (member, side)):
                        part.problems = self.problems
                    yield from map(self.finished, self._of_member(member, side), repeat(member))
        if self._count == before:
            self.problems.report()  # they may say why
            raise file.error(None, "it holds no documents")

    def _of_member(self, file: InputFile, side: InputFile | None) -> Iterable[Document]:
        source = TextSource() if side and file.suffix == ".txt" else recognise(file, "documents")
        # A README or a licence is text too, but only `.txt` files are taken as documents.
        stray = isinstance(source, TextSource) and file.suffix not in source.suffixes
        if source is None or not reads(source, "documents") or (stray and not file.options.format):
            self.problems.add("skipped files that hold no documents", file.name)
            return ()
        documents = iter(self.prepared(source).documents(file))
        if side is not None:
            return (with_side_file(document, side, source) for document in documents)
        first = list(islice(documents, 2))
        if len(first) == 1 and not first[0].id and file.suffix == ".json":
            return [replace(first[0], id=file.stem)]
        return chain(first, documents)

    def prepared(self, source: Source) -> Source:
        """The source, with what it needs to read for this stream."""
        source.thesaurus, source.problems = self._thesaurus, self.problems
        source.labels_only = self._labels_only
        self.formats[source.name] += 1
        return source

    def finished(self, document: Document, file: InputFile) -> Document:
        """A source's document as the stream gives it. Most need no change, and are not copied."""
        self._count += 1
        identifier, labels = document.id, document.labels
        title, text = document.title, document.text
        is_plain = identifier.isascii() and identifier.isprintable() and " " not in identifier
        if not (is_plain and identifier[:1] not in "#" and self._ids.add(identifier)):
            identifier = self._own_id(identifier, file)
        if not (title or text.strip() or document.features is not None or self._labels_only):
            self.problems.add("empty documents", f"'{identifier}' in {file.name}")
        if not (title.isascii() and text.isascii()):
            title, text = clean(title), clean(text)
        if not self._clean_labels.issuperset(labels) or len(labels) > len(set(labels)):
            labels = _clean_labels(labels)
            self._clean_labels.update(labels)
        language = document.language and iso_code(document.language)
        metadata = document.metadata and _clean_metadata(document.metadata)
        rejected = document.rejected and _clean_labels(document.rejected)
        if (
            identifier is document.id
            and title is document.title
            and text is document.text
            and type(labels) is tuple
            and labels == document.labels
            and language == document.language
            and metadata == document.metadata
            and rejected == document.rejected
            and not (labels and document.none_applies)
        ):
            return document
        return replace(
            document,
            id=identifier,
            title=title,
            text=text,
            labels=tuple(labels),
            language=language,
            metadata=metadata,
            rejected=rejected,
            none_applies=document.none_applies and not labels,
        )

    def _own_id(self, given: str, file: InputFile) -> str:
        """Ids must differ in a TREC run too."""
        identifier = repeated = clean(given).strip() or Numbered(self._count)
        while not self._ids.add(escape_id(identifier)):
            identifier = f"{identifier}~{self._count}"
        if identifier != repeated:
            renamed = "" if self.problems.strict else f" (now '{identifier}')"
            self.problems.add("repeated ids", f"'{repeated}' in {file.name}{renamed}")
        return identifier


def _clean_labels(labels: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(clean_name, labels))))


def _clean_metadata(given: Metadata) -> Metadata:
    for name, value in given.items():
        if not (type(value) is str and value.isalnum() and (name + value).isascii()):
            break
    else:
        return given
    values = (clean(v).strip() if isinstance(v, str) else _clean_labels(v) for v in given.values())
    return {clean(name): value for name, value in zip(given, values, strict=True) if value}
