"""The readers as Python callers see them: with plain arguments, which are checked."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mltc_toolkit import formats
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus
from mltc_toolkit.registry import registry


def read_documents(
    paths: formats.Location | Iterable[formats.Location],
    *,
    thesaurus: Thesaurus | formats.Location | None = None,
    language: str = "en",
    options: Mapping[str, Any] | None = None,
    strict: bool = False,
) -> Iterator[Document]:
    """Stream the documents of files and folders. Labels stay as the files spell them.

    A thesaurus helps to tell the labels in a table's cell apart, and names an ARFF file's labels.
    """
    settings = _settings(language, options, strict)
    if not isinstance(thesaurus, Thesaurus | None):
        thesaurus = formats.read_thesaurus(thesaurus, settings)
    return formats.read_documents(paths, settings, thesaurus)


def read_thesaurus(
    path: formats.Location,
    *,
    language: str = "en",
    options: Mapping[str, Any] | None = None,
    strict: bool = False,
) -> Thesaurus:
    """Read a thesaurus or a list of labels, with its names in one language."""
    return formats.read_thesaurus(path, _settings(language, options, strict))


def _settings(language: str, options: Mapping[str, Any] | None, strict: bool) -> Settings:
    checked = registry.options(options or {}, formats.READING)
    return Settings(language=language, options=checked, strict=strict)
