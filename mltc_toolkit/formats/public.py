"""The readers as Python callers see them: with plain arguments, which are checked."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mltc_toolkit import formats
from mltc_toolkit.core.corpus import Document
from mltc_toolkit.core.registry import registry
from mltc_toolkit.core.settings import Settings
from mltc_toolkit.core.thesaurus import Thesaurus


def read_documents(
    paths: formats.Location | Iterable[formats.Location] | Any,
    *,
    thesaurus: Thesaurus | formats.Location | Any = None,
    language: str = "en",
    options: Mapping[str, Any] | None = None,
    strict: bool = False,
) -> Iterator[Document]:
    """Stream the documents of files, folders, archives or a data frame.

    Args:
        paths: One path or several; or a pandas or Polars `DataFrame`, a Hugging Face `Dataset` or
            an Arrow `Table`, whose columns are read as a CSV file's are.
        thesaurus: Helps to tell the labels in a cell apart, and names the labels of indicator
            vectors and of ARFF files. Labels stay as the input spells them.
        language: The language of the thesaurus's names, if it is given as a path.
        options: The readers' options, such as `{"columns.text": "Abstract"}`.
        strict: Stop at problems that are otherwise counted in a warning.

    Returns:
        The documents, each with an id of its own. The input is read as they are taken.

    Examples:
        >>> next(read_documents("examples/documents.jsonl")).id
        'doc-001'
    """
    settings = _settings(language, options, strict)
    if not isinstance(thesaurus, Thesaurus | None):
        thesaurus = formats.read_thesaurus(thesaurus, settings)
    return formats.read_documents(paths, settings, thesaurus)


def read_thesaurus(
    path: formats.Location | Any,
    *,
    language: str = "en",
    options: Mapping[str, Any] | None = None,
    strict: bool = False,
) -> Thesaurus:
    """Read a thesaurus or a list of labels.

    Args:
        path: A file, or a folder or archive of several; or a data frame, or `{id: name}`.
        language: One code, several with commas between them, or `"auto"`. A concept's `label` is
            in the first of them that it has a name in, or else in any; `names` has all languages.
        options: The readers' options, such as `{"columns.concept-name": "Term"}`.
        strict: Stop at problems that are otherwise counted in a warning.

    Returns:
        The thesaurus. Iterating over it gives its concepts.

    Examples:
        >>> len(read_thesaurus("examples/thesaurus.ttl"))
        58
    """
    return formats.read_thesaurus(path, _settings(language, options, strict))


def _settings(language: str, options: Mapping[str, Any] | None, strict: bool) -> Settings:
    checked = registry.options(options or {}, formats.READING)
    return Settings(language=language, options=checked, strict=strict)
